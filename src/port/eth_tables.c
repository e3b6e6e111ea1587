// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An Ethernet port's tables of MACs, VLANs and GIDs. A RoCE path names an entry of each,
 * so an entry never moves. The port's own MAC is the first.
 */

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

/* From @first on. */
static int find_mac(const struct hermon_port *port, u32 first, u64 entry)
{
	u32 i;

	for (i = first; i < port->macs; i++)
		if (READ_ONCE(port->eth->tables.macs[i]) == cpu_to_be64(entry))
			return i;
	return -ENOSPC;
}

static int set_mac(struct hermon_port *port, int index, u64 entry)
{
	__be64 *macs = port->eth->tables.macs, old;
	int err = 0;

	if (index < 0)
		return index;
	mutex_lock(&port->lock);
	old = macs[index];
	WRITE_ONCE(macs[index], cpu_to_be64(entry));
	if (macs[index] != old)
		err = write_macs(port);
	if (err && entry)
		WRITE_ONCE(macs[index], old);
	mutex_unlock(&port->lock);
	return err;
}

int hermon_eth_set_own_mac(struct hermon_port *port, u64 mac)
{
	return set_mac(port, 0, mac | MAC_VALID);
}

int hermon_eth_add_mac(struct hermon_port *port, u64 mac)
{
	return set_mac(port, find_mac(port, 1, 0), mac | MAC_VALID);
}

void hermon_eth_remove_mac(struct hermon_port *port, u64 mac)
{
	set_mac(port, find_mac(port, 1, mac | MAC_VALID), 0);
}

u32 hermon_eth_mac_index(const struct hermon_port *port, u64 mac)
{
	return max(find_mac(port, 0, mac | MAC_VALID), 0);
}

/*
 * A QP can outlive its GID, and must not stray into another VLAN. So a GID keeps its
 * VLAN's entry until its own index is used again.
 */
static int enter_vlan(struct hermon_port *port, u16 vlan)
{
	struct hermon_port_tables *tables = &port->eth->tables;
	__be32 entry = cpu_to_be32(vlan | VLAN_VALID);
	int err, free = -ENOSPC;
	u32 i;

	for (i = VLAN_FIRST_INDEX; i < port->vlans; i++) {
		if (tables->vlans[i] == entry)
			return i;
		if (free < 0 && !memchr(tables->vlan_of, i, sizeof(tables->vlan_of)))
			free = i;
	}
	if (free < 0)
		return free;
	tables->vlans[free] = entry;
	err = hermon_port_set(port, SETTING_VLANS, tables->vlans, sizeof(tables->vlans));
	if (!err)
		return free;
	tables->vlans[free] = 0;
	return err;
}

/* Without RoCE v2 the entries are bare GIDs, so @gids is then packed. */
static int write_gid(struct hermon_port *port, u32 index, const struct hermon_roce_gid *gid)
{
	bool typed = hermon_can(&port->hdev->caps, CAN_ROCE_V2);
	size_t stride = typed ? sizeof(struct hw_typed_gid) : sizeof(gid->gid);
	void *gids = port->eth->tables.gids;
	struct hw_typed_gid entry = {};

	memcpy(entry.words, gid->gid, sizeof(gid->gid));
	hw_put(&entry, GID_VERSION, gid->v2 ? ROCE_V2 : 0);
	hw_put(&entry, GID_IS_IPV6, gid->v2 && !gid->ipv4);
	memcpy(gids + index * stride, &entry, stride);
	return hermon_port_set(port, typed ? SETTING_TYPED_GIDS : SETTING_GIDS, gids,
			       PORT_TABLE_ENTRIES * stride);
}

void hermon_eth_remove_gid(struct hermon_port *port, u32 index)
{
	mutex_lock(&port->lock);
	write_gid(port, index, &(struct hermon_roce_gid){});
	mutex_unlock(&port->lock);
}

int hermon_eth_add_gid(struct hermon_port *port, u32 index, const struct hermon_roce_gid *gid)
{
	u8 *vlan_index = &port->eth->tables.vlan_of[index];
	int result;

	mutex_lock(&port->lock);
	*vlan_index = 0;
	result = gid->vlan < VLAN_N_VID ? enter_vlan(port, gid->vlan) : 0;
	if (result >= 0) {
		*vlan_index = result;
		result = write_gid(port, index, gid);
	}
	mutex_unlock(&port->lock);
	if (result)
		hermon_eth_remove_gid(port, index);
	return result;
}

u32 hermon_eth_vlan_index(const struct hermon_port *port, u32 gid_index)
{
	return port->eth->tables.vlan_of[gid_index];
}
