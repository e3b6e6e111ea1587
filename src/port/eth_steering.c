// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Leads an Ethernet port's frames to one QP. The client says what it wants as a whole;
 * this works out what has changed, and tells the adapter in its mode of steering.
 */

#include <linux/etherdevice.h>
#include <hermon/hw/mcg.h>
#include "private.h"

#define BROADCAST	GENMASK_ULL(47, 0)
#define GROUP_BIT	BIT_ULL(40)

struct address {
	struct hlist_node link;
	u64 mac;
	/* Where it leads, or 0 if it could not be moved to a new QP. */
	u32 qpn;
	bool wanted;
	/* It has an entry of the MAC table, other than the port's own. */
	bool listed;
	u8 index;
};

struct steering {
	int (*add)(struct hermon_port *port, struct address *address);
	void (*remove)(struct hermon_port *port, struct address *address);
	/* Called after each round of changes, with the old mode still in the state. */
	int (*set_mode)(struct hermon_port *port, enum hermon_rx_mode mode);
};

static int change_entry(struct hermon_port *port, struct address *address, bool attach)
{
	struct hermon_mcg_member member = { .qpn = address->qpn, .ethernet = true };
	struct hw_mcg_ethernet_key key = {
		.port = port->number, .kind = address->mac & GROUP_BIT ? 0 : MCG_KEY_UNICAST,
	};

	u64_to_ether_addr(address->mac, key.mac);
	if (attach)
		return hermon_mcg_attach(port->hdev, (const u8 *)&key, member);
	return hermon_mcg_detach(port->hdev, (const u8 *)&key, member);
}

static int add_entry(struct hermon_port *port, struct address *address)
{
	return change_entry(port, address, true);
}

static void remove_entry(struct hermon_port *port, struct address *address)
{
	change_entry(port, address, false);
}

static int listen(struct hermon_port *port, enum hermon_rx_mode mode)
{
	struct hermon_listener *listener = &port->eth->rx.listener;
	int err;

	if (port->eth->rx.mode == RX_LISTED) {
		listener->qpn = port->eth->rx.qpn;
		listener->port = port->number;
	}
	err = hermon_mcg_listen(port->hdev, listener, mode);
	return mode == RX_LISTED ? 0 : err;
}

static void note_removal(struct hermon_port *port, struct address *address)
{
	port->eth->rx.groups_changed |= !!(address->mac & GROUP_BIT);
}

static int note_addition(struct hermon_port *port, struct address *address)
{
	note_removal(port, address);
	return 0;
}

static int filter_multicast(struct hermon_port *port, u8 operation, u64 value)
{
	return hermon_command(port->hdev, .op = CMD_SET_MCAST_FLTR, .op_mod = operation,
			      .in_mod = port->number, .value = value);
}

/* The filter can only be emptied and filled again, and is off meanwhile. */
static int list_groups(struct hermon_port *port)
{
	struct address *address;
	unsigned int i;
	int err;

	err = filter_multicast(port, MCAST_FILTER_ADD, BROADCAST | MCAST_FILTER_CLEAR);
	hash_for_each(port->eth->rx.addresses, i, address, link)
		if (!err && address->mac & GROUP_BIT && address->mac != BROADCAST)
			err = filter_multicast(port, MCAST_FILTER_ADD, address->mac);
	return err;
}

static int set_receive_qp(struct hermon_port *port, enum hermon_rx_mode mode)
{
	struct hermon_rx_state *rx = &port->eth->rx;
	struct hw_receive_qp box = {};
	int err;

	if (mode == rx->mode && !rx->groups_changed)
		return 0;
	hw_put(&box, RECEIVE_BASE_QP, rx->qpn);
	hw_put(&box, RECEIVE_UNKNOWN_VLAN, VLAN_UNKNOWN_INDEX);
	hw_put(&box, RECEIVE_PROMISCUOUS, mode == RX_ALL);
	hw_put(&box, RECEIVE_PROMISCUOUS_QP, rx->qpn);
	hw_put(&box, RECEIVE_MULTICAST_MODE, RECEIVE_ALL_MULTICAST);
	hw_put(&box, RECEIVE_MULTICAST_QP, rx->qpn);
	err = hermon_port_set(port, SETTING_RECEIVE_QP, &box, sizeof(box));
	if (!err)
		err = filter_multicast(port, MCAST_FILTER_DISABLE, 0);
	/* If the filter stays off, too much is received, which does no harm. */
	if (!err && mode == RX_LISTED && !list_groups(port))
		filter_multicast(port, MCAST_FILTER_ENABLE, 0);
	rx->groups_changed = err;
	return err;
}

static const struct steering *steering_of(const struct hermon_port *port)
{
	static const struct steering by_port = { note_addition, note_removal, set_receive_qp };
	static const struct steering by_group = { add_entry, remove_entry, listen };

	return hermon_steering(port->hdev) == STEERING_A0 ? &by_port : &by_group;
}

static struct address *find(struct hermon_rx_state *rx, u64 mac)
{
	struct address *address;

	hash_for_each_possible(rx->addresses, address, link, mac)
		if (address->mac == mac)
			return address;
	return NULL;
}

static bool needs_listing(const struct hermon_rx_filter *filter, u64 mac)
{
	return mac != filter->own && !(mac & GROUP_BIT);
}

static int add(struct hermon_port *port, u64 mac, bool listed)
{
	struct address *address = kzalloc(sizeof(*address), GFP_KERNEL);
	int err;

	if (!address)
		return -ENOMEM;
	address->mac = mac;
	address->qpn = port->eth->rx.qpn;
	address->listed = listed;
	err = listed ? hermon_eth_add_mac(port, mac) : 0;
	if (err < 0)
		goto free;
	address->index = err;
	err = steering_of(port)->add(port, address);
	if (err)
		goto unlist;
	hash_add(port->eth->rx.addresses, &address->link, mac);
	return 0;

unlist:
	if (listed)
		hermon_eth_release_mac(port, address->index);
free:
	kfree(address);
	return err;
}

static void remove_unwanted(struct hermon_port *port)
{
	struct hlist_node *next;
	struct address *address;
	unsigned int i;

	hash_for_each_safe(port->eth->rx.addresses, i, next, address, link) {
		if (address->wanted) {
			address->wanted = false;
			continue;
		}
		if (address->qpn)
			steering_of(port)->remove(port, address);
		if (address->listed)
			hermon_eth_release_mac(port, address->index);
		hash_del(&address->link);
		kfree(address);
	}
}

/* Counts the port's own address and broadcast too. */
static u64 address_at(const struct hermon_rx_filter *filter, u32 i)
{
	if (i >= 2)
		return filter->addresses[i - 2];
	return i ? BROADCAST : filter->own;
}

static int set_mode(struct hermon_port *port, enum hermon_rx_mode mode)
{
	int err = steering_of(port)->set_mode(port, mode);

	if (!err)
		port->eth->rx.mode = mode;
	return err;
}

/* One by one, so that each address leads nowhere only for a moment. The caller mends failures. */
static void move_to(struct hermon_port *port, u32 qpn)
{
	struct hermon_rx_state *rx = &port->eth->rx;
	enum hermon_rx_mode mode = rx->mode;
	struct address *address;
	unsigned int i;

	set_mode(port, RX_LISTED);
	rx->qpn = qpn;
	set_mode(port, mode);
	hash_for_each(rx->addresses, i, address, link) {
		steering_of(port)->remove(port, address);
		address->qpn = qpn;
		if (steering_of(port)->add(port, address))
			address->qpn = 0;
	}
}

int hermon_eth_filter(struct hermon_port *port, const struct hermon_rx_filter *filter)
{
	struct hermon_rx_state *rx = &port->eth->rx;
	enum hermon_rx_mode mode = filter->mode;
	u32 i;
	int err;

	/* Only A0 steering needs that filter, whose state after a reset is unknown. */
	if (!rx->qpn) {
		err = filter_multicast(port, MCAST_FILTER_DISABLE, 0);
		if (err)
			return err;
	}
	if (rx->qpn && rx->qpn != filter->qpn)
		move_to(port, filter->qpn);
	rx->qpn = filter->qpn;
	for (i = 0; i < 2 + filter->count; i++) {
		struct address *address = find(rx, address_at(filter, i));

		if (address && address->qpn)
			address->wanted = address->listed == needs_listing(filter, address->mac);
	}
	remove_unwanted(port);
	err = hermon_eth_set_own_mac(port, filter->own);
	if (err)
		return err;
	for (i = 0; i < 2 + filter->count; i++) {
		u64 mac = address_at(filter, i);

		if (!find(rx, mac) && add(port, mac, needs_listing(filter, mac)))
			mode = max_t(u32, mode, mac & GROUP_BIT ? RX_ALL_MULTICAST : RX_ALL);
	}
	return set_mode(port, mode);
}

/* A0 steering cannot be undone, but a closed port receives nothing. */
void hermon_eth_unfilter(struct hermon_port *port)
{
	remove_unwanted(port);
	if (hermon_steering(port->hdev) != STEERING_A0)
		set_mode(port, RX_LISTED);
	port->eth->rx.qpn = 0;
}

int hermon_eth_filter_vlans(struct hermon_port *port, const unsigned long *vlans)
{
	struct hw_vlan_filter box = {};
	unsigned int vlan;

	/* The filter is the whole port's. */
	if (hermon_shares_ports(port->hdev))
		return 0;
	for (vlan = 0; vlan < VLAN_N_VID; vlan++)
		if (!vlans || test_bit(vlan, vlans))
			box.words[ARRAY_SIZE(box.words) - 1 - vlan / 32] |= cpu_to_be32(BIT(vlan % 32));
	return hermon_command(port->hdev, .op = CMD_SET_VLAN_FLTR, .in_mod = port->number,
			      HERMON_IN(box));
}
