// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A virtual function's ports. The physical function's driver keeps their tables. */

#include <linux/etherdevice.h>
#include <hermon/hw/qp.h>
#include "private.h"

static int add_entry(struct hermon_port *port, enum hermon_res_kind kind, u64 value)
{
	u32 index;
	int err = hermon_remote_alloc(port->hdev, kind, RES_RESERVE_AND_BACK, port->number, value,
				      &index);

	if (err)
		return err == -ENOMEM ? -ENOSPC : err;
	return index < PORT_TABLE_ENTRIES ? index : -EPROTO;
}

static int add_mac(struct hermon_port *port, u64 mac, bool own)
{
	struct hermon_port_tables *tables = &port->eth->tables;
	int index = add_entry(port, RES_MAC, mac);

	if (index < 0)
		return own && index == -ENOSPC ? -EPERM : index;
	WRITE_ONCE(tables->macs[index], cpu_to_be64(mac | MAC_VALID));
	tables->mac_users[index]++;
	return index;
}

static void remove_mac(struct hermon_port *port, u32 index)
{
	struct hermon_port_tables *tables = &port->eth->tables;

	hermon_remote_free(port->hdev, RES_MAC, RES_RESERVE_AND_BACK, port->number,
			   be64_to_cpu(tables->macs[index]) & ~MAC_VALID);
	if (!--tables->mac_users[index])
		WRITE_ONCE(tables->macs[index], 0);
}

static int add_vlan(struct hermon_port *port, u16 vlan)
{
	int index = add_entry(port, RES_VLAN, vlan);

	if (index >= 0)
		port->eth->tables.vlans[index] = cpu_to_be32(vlan);
	return index;
}

static void remove_vlan(struct hermon_port *port, u32 index)
{
	hermon_remote_free(port->hdev, RES_VLAN, RES_RESERVE_AND_BACK, port->number,
			   be32_to_cpu(port->eth->tables.vlans[index]));
}

/* The port's management agent counts all functions together, so InfiniBand needs a set too. */
static u32 get_counter_set(struct hermon_port *port, bool for_frames)
{
	const struct hermon_caps *caps = &port->hdev->caps;
	u32 set;

	if (!caps->counter_sets ||
	    hermon_remote_alloc(port->hdev, RES_COUNTER, RES_RESERVE, 0, 0, &set))
		return PATH_NO_COUNTER_SET;
	return set < caps->no_counter_set ? set : PATH_NO_COUNTER_SET;
}

static const struct hermon_table_ops remote_tables = {
	add_mac, remove_mac, add_vlan, remove_vlan, get_counter_set,
};

static int query(struct hermon_port *port)
{
	struct hw_query_port box;
	u64 last_mac = port->mac;
	u8 random[ETH_ALEN];
	int err;

	err = hermon_port_query(port, &box);
	if (err)
		return err;
	port->gids = clamp_t(u32, hw_get(&box, PORT_OWN_GIDS), 1, PORT_TABLE_ENTRIES);
	port->pkeys = clamp_t(u32, hw_get(&box, PORT_OWN_PKEYS), 1, port->pkeys);
	/* mlx4 leaves the choice to the function, unless its administrator has made one. */
	eth_random_addr(random);
	if (!port->mac)
		port->mac = last_mac ? last_mac : ether_addr_to_u64(random);
	return 0;
}

int hermon_virtual_ports_query(struct hermon_dev *hdev)
{
	struct hermon_port *port;
	int err;

	for_each_port(hdev, port) {
		err = query(port);
		if (err)
			return err;
	}
	hermon_ports_choose_ops(hdev, &remote_tables);
	return 0;
}
