// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An Ethernet port's tables of MACs and VLANs, which all functions share. A RoCE path
 * names an entry of each, so an entry never moves. The physical function's MAC is the first.
 */

#include <hermon/hw/qp.h>
#include "private.h"

static int write_macs(struct hermon_port *port)
{
	lockdep_assert_held(&port->lock);
	return hermon_port_set(port, SETTING_MACS, port->eth->tables.macs,
			       sizeof(port->eth->tables.macs));
}

int hermon_eth_write_macs(struct hermon_port *port)
{
	int err;

	mutex_lock(&port->lock);
	err = write_macs(port);
	mutex_unlock(&port->lock);
	return err;
}

/* Among this function's entries, from @first on. */
static int find_mac(const struct hermon_port *port, u32 first, u64 mac)
{
	const struct hermon_port_tables *tables = &port->eth->tables;
	u32 i;

	for (i = first; i < port->macs; i++)
		if (READ_ONCE(tables->macs[i]) == cpu_to_be64(mac | MAC_VALID) &&
		    !READ_ONCE(tables->mac_owners[i]))
			return i;
	return -ENOENT;
}

static int set_mac(struct hermon_port *port, u32 index, u64 entry)
{
	__be64 *macs = port->eth->tables.macs, old = macs[index];
	int err = 0;

	WRITE_ONCE(macs[index], cpu_to_be64(entry));
	if (macs[index] != old)
		err = write_macs(port);
	if (err && entry)
		WRITE_ONCE(macs[index], old);
	return err;
}

static int enter_mac(struct hermon_port *port, u32 function, u64 mac, u32 spare)
{
	struct hermon_port_tables *tables = &port->eth->tables;
	u32 i, index = 0, free = 0;
	int err;

	for (i = port->macs - 1; i; i--) {
		if (!tables->macs[i]) {
			index = i;
			free++;
		}
	}
	if (free <= spare)
		return -ENOSPC;
	WRITE_ONCE(tables->mac_owners[index], function);
	err = set_mac(port, index, mac | MAC_VALID);
	return err ? err : index;
}

/* The administrator must still find an entry for a virtual function's new address. */
static int add_mac(struct hermon_port *port, u64 mac, bool own)
{
	if (own)
		return set_mac(port, 0, mac | MAC_VALID);
	return enter_mac(port, 0, mac, !!port->hdev->vfs);
}

static void remove_mac(struct hermon_port *port, u32 index)
{
	if (index)
		set_mac(port, index, 0);
}

/* A freed entry stays valid until it is needed for another VLAN. */
static int enter_vlan(struct hermon_port *port, u16 vlan, u32 spare)
{
	struct hermon_port_tables *tables = &port->eth->tables;
	__be32 entry = cpu_to_be32(vlan | VLAN_VALID);
	u32 i, index = 0, free = 0;
	int err;

	for (i = port->vlans - 1; i >= VLAN_FIRST_INDEX; i--) {
		free += !tables->vlan_users[i];
		if (tables->vlans[i] == entry ||
		    (!tables->vlan_users[i] && tables->vlans[index] != entry))
			index = i;
	}
	if (!index || (!tables->vlan_users[index] && free <= spare))
		return -ENOSPC;
	if (tables->vlans[index] != entry) {
		tables->vlans[index] = entry;
		err = hermon_port_set(port, SETTING_VLANS, tables->vlans, sizeof(tables->vlans));
		if (err) {
			tables->vlans[index] = 0;
			return err;
		}
	}
	tables->vlan_users[index]++;
	return index;
}

static int add_vlan(struct hermon_port *port, u16 vlan)
{
	return enter_vlan(port, vlan, 0);
}

static void remove_vlan(struct hermon_port *port, u32 index)
{
	port->eth->tables.vlan_users[index]--;
}

/* On InfiniBand the firmware's management agent counts. */
static u32 get_counter_set(struct hermon_port *port, bool for_frames)
{
	u32 set = for_frames * HERMON_MAX_PORTS + port->number - 1;

	if (port->ops->type != HERMON_LINK_ETHERNET || set + 1 >= port->hdev->caps.counter_sets)
		return PATH_NO_COUNTER_SET;
	return set;
}

const struct hermon_table_ops hermon_own_tables = {
	add_mac, remove_mac, add_vlan, remove_vlan, get_counter_set,
};

/* The first one stays for good, since datagram QPs name its index. */
int hermon_eth_set_own_mac(struct hermon_port *port, u64 mac)
{
	struct hermon_port_tables *tables = &port->eth->tables;
	bool first = !tables->macs[tables->first_mac];
	int index = tables->own_mac;

	mutex_lock(&port->lock);
	if (tables->macs[index] != cpu_to_be64(mac | MAC_VALID)) {
		index = find_mac(port, 0, mac);
		if (index != tables->first_mac)
			index = port->tables->add_mac(port, mac, true);
		if (index >= 0 && tables->own_mac != tables->first_mac)
			port->tables->remove_mac(port, tables->own_mac);
	}
	if (index >= 0)
		tables->own_mac = index;
	if (index >= 0 && first)
		tables->first_mac = index;
	mutex_unlock(&port->lock);
	return min(index, 0);
}

int hermon_eth_add_mac(struct hermon_port *port, u64 mac)
{
	int index;

	mutex_lock(&port->lock);
	index = port->tables->add_mac(port, mac, false);
	mutex_unlock(&port->lock);
	return index;
}

void hermon_eth_release_mac(struct hermon_port *port, u32 index)
{
	mutex_lock(&port->lock);
	port->tables->remove_mac(port, index);
	mutex_unlock(&port->lock);
}

u32 hermon_eth_mac_index(const struct hermon_port *port, u64 mac)
{
	int index = find_mac(port, 0, mac);

	return index < 0 ? port->eth->tables.first_mac : index;
}

static bool mac_is_taken(struct hermon_port *port, u32 function, u64 mac)
{
	const struct hermon_port_tables *tables = &port->eth->tables;
	u32 i;

	for (i = 0; i < port->macs; i++)
		if (tables->macs[i] == cpu_to_be64(mac | MAC_VALID) &&
		    tables->mac_owners[i] != function)
			return true;
	return false;
}

bool hermon_eth_mac_is_taken(struct hermon_port *port, u32 function, u64 mac)
{
	bool taken;

	mutex_lock(&port->lock);
	taken = mac_is_taken(port, function, mac);
	mutex_unlock(&port->lock);
	return taken;
}

int hermon_eth_claim_mac(struct hermon_port *port, u32 function, u64 mac, u32 spare)
{
	int index;

	mutex_lock(&port->lock);
	index = mac_is_taken(port, function, mac) ? -EADDRINUSE :
						    enter_mac(port, function, mac, spare);
	mutex_unlock(&port->lock);
	return index;
}

int hermon_eth_claim_vlan(struct hermon_port *port, u16 vlan, u32 spare)
{
	int index;

	mutex_lock(&port->lock);
	index = enter_vlan(port, vlan, spare);
	mutex_unlock(&port->lock);
	return index;
}

void hermon_eth_release_vlan(struct hermon_port *port, u32 index)
{
	mutex_lock(&port->lock);
	remove_vlan(port, index);
	mutex_unlock(&port->lock);
}
