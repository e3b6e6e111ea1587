// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An Ethernet port's table of GIDs. The physical function's come first, then each virtual one's. */

#include <net/ipv6.h>
#include "private.h"

#define LEAST_OWN_GIDS		16U
#define MOST_FUNCTION_GIDS	32U

/* Without RoCE v2 the entries are bare GIDs, so the table is then packed. */
static size_t stride_of(const struct hermon_port *port)
{
	return hermon_can(&port->hdev->caps, CAN_ROCE_V2) ? sizeof(struct hw_typed_gid) :
							     sizeof(struct in6_addr);
}

static struct in6_addr *gid_at(struct hermon_port *port, u32 index)
{
	lockdep_assert_held(&port->lock);
	return (void *)port->eth->tables.gids + index * stride_of(port);
}

static int write_gids(struct hermon_port *port)
{
	bool typed = stride_of(port) == sizeof(struct hw_typed_gid);

	return hermon_port_set(port, typed ? SETTING_TYPED_GIDS : SETTING_GIDS, gid_at(port, 0),
			       PORT_TABLE_ENTRIES * stride_of(port));
}

static int write_gid(struct hermon_port *port, u32 index, const struct hermon_roce_gid *gid)
{
	struct hw_typed_gid entry = {};

	memcpy(entry.words, gid->gid, sizeof(gid->gid));
	hw_put(&entry, GID_VERSION, gid->v2 ? ROCE_V2 : 0);
	hw_put(&entry, GID_IS_IPV6, gid->v2 && !gid->ipv4);
	memcpy(gid_at(port, index), &entry, stride_of(port));
	return write_gids(port);
}

void hermon_eth_remove_gid(struct hermon_port *port, u32 index)
{
	mutex_lock(&port->lock);
	write_gid(port, index, &(struct hermon_roce_gid){});
	mutex_unlock(&port->lock);
}

/*
 * A QP can outlive its GID, and must not stray into another VLAN. So a GID keeps its
 * VLAN's entry until its own index is used again.
 */
int hermon_eth_add_gid(struct hermon_port *port, u32 index, const struct hermon_roce_gid *gid)
{
	u8 *vlan_index = &port->eth->tables.vlan_of[index];
	int result;

	mutex_lock(&port->lock);
	if (*vlan_index)
		port->tables->remove_vlan(port, *vlan_index);
	*vlan_index = 0;
	result = gid->vlan < VLAN_N_VID ? port->tables->add_vlan(port, gid->vlan) : 0;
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

u32 hermon_eth_function_gids(const struct hermon_dev *hdev)
{
	return clamp((PORT_TABLE_ENTRIES - LEAST_OWN_GIDS) / max(hdev->vfs, 1U), 1U,
		     MOST_FUNCTION_GIDS);
}

u32 hermon_eth_first_gid(const struct hermon_port *port, u32 function)
{
	return port->gids + (function - 1) * hermon_eth_function_gids(port->hdev);
}

static int owner_of(struct hermon_port *port, const struct in6_addr *gid)
{
	u32 i;

	for (i = 0; i < PORT_TABLE_ENTRIES && !ipv6_addr_any(gid); i++)
		if (ipv6_addr_equal(gid_at(port, i), gid))
			return i < port->gids ? 0 :
			       (i - port->gids) / hermon_eth_function_gids(port->hdev) + 1;
	return -ENOENT;
}

u32 hermon_eth_gid_owner(struct hermon_port *port, const struct in6_addr *gid)
{
	int owner;

	mutex_lock(&port->lock);
	owner = owner_of(port, gid);
	mutex_unlock(&port->lock);
	return max(owner, 0);
}

struct in6_addr hermon_eth_gid(struct hermon_port *port, u32 index)
{
	struct in6_addr gid;

	mutex_lock(&port->lock);
	gid = *gid_at(port, index);
	mutex_unlock(&port->lock);
	return gid;
}

/* A GID that the function had before the physical one took it too does not block the others. */
static bool may_have(struct hermon_port *port, u32 function, u32 index, const struct in6_addr *gid)
{
	int owner = owner_of(port, gid);

	return owner < 0 || owner == function || ipv6_addr_equal(gid_at(port, index), gid);
}

int hermon_eth_set_gids(struct hermon_port *port, u32 function, const struct in6_addr *gids)
{
	u32 first = hermon_eth_first_gid(port, function);
	u32 count = hermon_eth_function_gids(port->hdev);
	bool changed = false;
	int err = 0;
	u32 i;

	mutex_lock(&port->lock);
	for (i = 0; gids && i < count; i++)
		if (!may_have(port, function, first + i, &gids[i]))
			err = -EADDRINUSE;
	for (i = 0; i < count && !err; i++) {
		struct in6_addr gid = gids ? gids[i] : (struct in6_addr){};

		changed |= !ipv6_addr_equal(gid_at(port, first + i), &gid);
		*gid_at(port, first + i) = gid;
	}
	if (changed)
		err = write_gids(port);
	mutex_unlock(&port->lock);
	return err;
}
