// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An Ethernet port of a card without RoCE. It keeps its number, because user space writes
 * port numbers straight into WQEs. It carries nothing and stays down, but gives each
 * answer without which some consumer would refuse the whole adapter.
 */

#include "../device.h"

#define LINK_LOCAL_PREFIX	cpu_to_be64(0xfe80ULL << 48)

static void init(struct hermon_ib_port *port)
{
	port->pkeys = 0;
}

static void get_immutable(struct hermon_ib_port *port, struct ib_port_immutable *immutable)
{
	/* For libibumad. */
	immutable->gid_tbl_len = 1;
	immutable->pkey_tbl_len = 1;
	/* rdma_cm asks port 1 alone whether an adapter has ib_cm, which in turn needs a QP1. */
	if (port->number == 1) {
		immutable->core_cap_flags = RDMA_CORE_CAP_IB_MAD | RDMA_CORE_CAP_IB_CM;
		immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	}
}

static int query_port(struct hermon_ib_port *port, struct ib_port_attr *attr)
{
	attr->state = IB_PORT_DOWN;
	attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = IB_MTU_256;
	attr->active_mtu = IB_MTU_256;
	attr->active_width = IB_WIDTH_1X;
	attr->active_speed = IB_SPEED_SDR;
	attr->gid_tbl_len = 1;
	attr->pkey_tbl_len = 1;
	return 0;
}

/* ib_cm announces itself on each port. */
static int modify_port(struct hermon_ib_port *port, int mask, struct ib_port_modify *change)
{
	return 0;
}

/* For the SRP target. Ports' GUIDs follow the node's. */
static int query_gid(struct hermon_ib_port *port, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = LINK_LOCAL_PREFIX;
	gid->global.interface_id = cpu_to_be64(hermon_node(port->ib->hdev)->guid + port->number);
	return 0;
}

static int query_pkey(struct hermon_ib_port *port, u16 index, u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return index ? -EINVAL : 0;
}

/* sysfs shows counters for every port, and programs read them all. */
static int process_mad(struct hermon_ib_port *port, int flags, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out)
{
	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_FAILURE;
	*out = (struct ib_mad){ .mad_hdr = in->mad_hdr };
	out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static struct net_device *get_netdev(struct hermon_ib_port *port)
{
	return NULL;
}

const struct hermon_link hermon_link_none = {
	.layer = IB_LINK_LAYER_ETHERNET,
	.init = init,
	.get_immutable = get_immutable,
	.query_port = query_port,
	.modify_port = modify_port,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.process_mad = process_mad,
	.get_netdev = get_netdev,
};
