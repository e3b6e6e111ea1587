// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An Ethernet port: its settings, its link and its counters. */

#include <rdma/ib_verbs.h>
#include <hermon/obj/eth.h>
#include "private.h"

u64 hermon_eth_burned_mac(const struct hermon_port *port)
{
	return port->mac;
}

u32 hermon_eth_max_mtu(const struct hermon_port *port)
{
	return port->max_eth_mtu;
}

static int set_general(struct hermon_port *port, const struct hermon_eth_settings *settings)
{
	struct hw_port_general box = {};

	hw_put(&box, GENERAL_APPLY_FRAME, 1);
	hw_put(&box, GENERAL_FRAME_BYTES, settings->mtu + HERMON_FRAME_OVERHEAD);
	hw_put(&box, GENERAL_APPLY_SEND_PAUSE, port->hdev->caps.port_owner);
	hw_put(&box, GENERAL_SEND_PAUSE, settings->send_pause);
	hw_put(&box, GENERAL_SEND_PFC, settings->pfc);
	hw_put(&box, GENERAL_APPLY_OBEY_PAUSE, port->hdev->caps.port_owner);
	hw_put(&box, GENERAL_OBEY_PAUSE, settings->obey_pause);
	hw_put(&box, GENERAL_OBEY_PFC, settings->pfc);
	if (hermon_can(&port->hdev->caps, CAN_ROCE_V2)) {
		hw_put(&box, GENERAL_APPLY_ROCE, 1);
		hw_put(&box, GENERAL_ROCE, GENERAL_ROCE_V1_AND_V2);
	}
	return hermon_port_set(port, SETTING_GENERAL, &box, sizeof(box));
}

int hermon_eth_configure(struct hermon_port *port, const struct hermon_eth_settings *settings)
{
	int err;

	mutex_lock(&port->lock);
	err = set_general(port, settings);
	if (!err)
		port->eth->link.mtu = settings->mtu;
	mutex_unlock(&port->lock);
	return err;
}

static u32 megabits_of(u32 speed)
{
	static const u16 speeds[] = {
		[0x00] = 10000, [0x01] = 10000, [0x02] = 1000, [0x04] = 100, [0x08] = 20000,
		[0x20] = 56000, [0x40] = 40000,
	};

	return speed < ARRAY_SIZE(speeds) ? speeds[speed] : 0;
}

/* Virtual functions need the link whatever the physical function's interface does. */
static bool is_held_open(const struct hermon_port *port)
{
	return port->hdev->vfs;
}

static void read_link(struct hermon_port *port)
{
	struct hermon_eth_link *link = &port->eth->link;
	struct hw_query_port box = {};
	bool was_up = link->up;
	int err = 0;

	lockdep_assert_held(&port->lock);
	if (port->eth->open || is_held_open(port))
		err = hermon_command(port->hdev, .op = CMD_QUERY_PORT, .in_mod = port->number,
				     HERMON_OUT(box));
	if (err && !hermon_failed(port->hdev)) {
		queue_delayed_work(system_long_wq, &port->eth->link_work, HZ);
		return;
	}
	if (port->eth->carrier != hw_get(&box, PORT_LINK_UP)) {
		WRITE_ONCE(port->eth->carrier, !port->eth->carrier);
		hermon_port_announce(port, PORT_EVENT_CARRIER);
	}
	link->up = port->eth->carrier && port->eth->open;
	link->autoneg = hw_get(&box, PORT_AUTONEG);
	link->transceiver = hw_get(&box, PORT_TRANSCEIVER);
	link->megabits = link->up ? megabits_of(hw_get(&box, PORT_SPEED) & PORT_SPEED_BITS) : 0;
	WRITE_ONCE(port->up, port->eth->carrier);
	hermon_sensing_resume(port);
	if (link->up != was_up)
		hermon_port_announce(port, link->up ? PORT_EVENT_ACTIVE : PORT_EVENT_DOWN);
}

static void follow_link(struct work_struct *work)
{
	struct hermon_port *port = container_of(work, struct hermon_eth_port, link_work.work)->port;

	mutex_lock(&port->lock);
	read_link(port);
	mutex_unlock(&port->lock);
}

struct hermon_eth_link hermon_eth_link(struct hermon_port *port)
{
	struct hermon_eth_link link;

	mutex_lock(&port->lock);
	link = port->eth->link;
	mutex_unlock(&port->lock);
	return link;
}

bool hermon_eth_has_carrier(const struct hermon_port *port)
{
	return READ_ONCE(port->eth->carrier);
}

static int init_port(struct hermon_port *port)
{
	int err = hermon_command(port->hdev, .op = CMD_INIT_PORT, .in_mod = port->number);

	/* Opening a port may change the clock's rate. */
	if (!err)
		hermon_query_clock(port->hdev);
	return err;
}

static int set_open(struct hermon_port *port, bool open, bool physically)
{
	int err = 0;

	mutex_lock(&port->lock);
	if (physically && open)
		err = init_port(port);
	else if (physically && port->eth->open)
		hermon_command(port->hdev, .op = CMD_CLOSE_PORT, .in_mod = port->number);
	port->eth->open = open && !err;
	read_link(port);
	mutex_unlock(&port->lock);
	return err;
}

static void close_port(struct hermon_port *port, bool physically)
{
	struct hermon_dev *hdev = port->hdev;
	struct hermon_port *other;

	set_open(port, false, physically);
	/* Older firmware has now dropped the other port's address too. */
	for_each_port(hdev, other)
		if (physically && other != port && other->eth &&
		    !hermon_can(&hdev->caps, CAN_CLOSE_ONE_PORT))
			hermon_eth_write_macs(other);
}

int hermon_eth_open(struct hermon_port *port)
{
	return set_open(port, true, !is_held_open(port));
}

void hermon_eth_close(struct hermon_port *port)
{
	close_port(port, !is_held_open(port));
}

int hermon_eth_retrain(struct hermon_port *port)
{
	close_port(port, true);
	return set_open(port, true, true);
}

int hermon_eth_set_vxlan_port(struct hermon_dev *hdev, u16 udp_port)
{
	struct hw_config_dev box = {};

	hw_put(&box, CONFIG_APPLY_VXLAN_PORT, 1);
	hw_put(&box, CONFIG_VXLAN_PORT, udp_port);
	return hermon_command(hdev, .op = CMD_CONFIG_DEV, HERMON_IN(box));
}

int hermon_eth_read_stats(struct hermon_port *port, struct hw_eth_stats *stats, bool clear)
{
	if (!port->hdev->caps.port_owner)
		return -EOPNOTSUPP;
	return hermon_command(port->hdev, .op = CMD_DUMP_ETH_STATS, HERMON_OUT(*stats),
			      .in_mod = port->number | (clear ? ETH_STATS_CLEAR : 0));
}

int hermon_eth_read_pause_stats(struct hermon_port *port, struct hw_pause_stats *stats, bool clear)
{
	if (!hermon_can(&port->hdev->caps, CAN_COUNT_PAUSE))
		return -EOPNOTSUPP;
	return hermon_command(port->hdev, .op = CMD_DUMP_ETH_STATS, HERMON_OUT(*stats),
			      .in_mod = port->number | ETH_STATS_PAUSE | (clear ? ETH_STATS_CLEAR : 0));
}

u32 hermon_eth_source_counter_set(const struct hermon_port *port)
{
	return port->eth->source_counter_set;
}

/* The first of these commands turns a dual-protocol port to Ethernet. */
static int configure(struct hermon_port *port)
{
	struct hermon_dev *hdev = port->hdev;
	struct hw_port_vxlan vxlan = {};
	struct hw_config_dev roce = {};
	int err;

	hw_put(&vxlan, VXLAN_APPLY_ENABLE, 1);
	hw_put(&vxlan, VXLAN_APPLY_STEERING, 1);
	hw_put(&vxlan, VXLAN_ENABLE, 1);
	hw_put(&vxlan, VXLAN_BY_OUTER_MAC, 1);
	hw_put(&roce, CONFIG_APPLY_ROCE_PORT, 1);
	hw_put(&roce, CONFIG_ROCE_PORT, ROCE_V2_UDP_DPORT);

	err = set_general(port, &HERMON_ETH_DEFAULTS);
	if (!err && hermon_offloads_vxlan(hdev))
		err = hermon_port_set(port, SETTING_VXLAN, &vxlan, sizeof(vxlan));
	if (!err && hermon_can(&hdev->caps, CAN_ROCE_V2))
		err = hermon_command(hdev, .op = CMD_CONFIG_DEV, HERMON_IN(roce));
	return err;
}

static void stop(struct hermon_port *port)
{
	cancel_delayed_work_sync(&port->eth->link_work);
	kvfree(port->eth);
	port->eth = NULL;
}

static int start(struct hermon_port *port)
{
	struct hermon_eth_port *eth = kvzalloc(sizeof(*eth), GFP_KERNEL);
	int err;

	if (!eth)
		return -ENOMEM;
	eth->port = port;
	eth->link.mtu = ETH_DATA_LEN;
	INIT_DELAYED_WORK(&eth->link_work, follow_link);
	hash_init(eth->rx.addresses);
	eth->source_counter_set = PATH_NO_COUNTER_SET;
	if (hermon_shares_ports(port->hdev) && hermon_can(&port->hdev->caps, CAN_CHECK_LOOPBACK))
		eth->source_counter_set = port->tables->get_counter_set(port, true);
	port->eth = eth;
	/* A datagram QP names this entry, even if the interface has never been up. */
	err = hermon_eth_set_own_mac(port, port->mac);
	if (err)
		stop(port);
	return err;
}

static int hold_open(struct hermon_port *port)
{
	int err;

	if (!is_held_open(port))
		return 0;
	err = init_port(port);
	mod_delayed_work(system_long_wq, &port->eth->link_work, 0);
	return err;
}

static void let_close(struct hermon_port *port)
{
	if (is_held_open(port))
		hermon_command(port->hdev, .op = CMD_CLOSE_PORT, .in_mod = port->number);
}

/* The firmware's management agent lives on, and may report changes that mean nothing here. */
static bool event(struct hermon_port *port, const struct hw_eqe *eqe)
{
	if (!eqe || hw_get(eqe, EQE_TYPE) == EVENT_PORT_STATE)
		mod_delayed_work(system_long_wq, &port->eth->link_work, 0);
	return true;
}

const struct hermon_port_ops hermon_eth_port_ops = {
	.type = HERMON_LINK_ETHERNET,
	.configure = configure,
	.start = start,
	.stop = stop,
	.open = hold_open,
	.close = let_close,
	.event = event,
};
