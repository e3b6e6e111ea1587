// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Port attributes and tables, which live in the firmware's management agent.
 *
 * A port that can only do Ethernet keeps its number, because user space writes
 * port numbers straight into WQEs. It carries nothing and stays down.
 */

#include "device.h"

#define LINK_LOCAL_PREFIX	cpu_to_be64(0xfe80ULL << 48)

/*
 * The core reads a table one entry at a time, so keep the last block until a
 * Set or an event may have changed it.
 */
static int read_cached(struct hermon_ib *ib, u32 number, struct hermon_smp_cache *cache,
		       __be16 attribute, u32 modifier)
{
	struct hermon_port *port = hermon_port(ib, number);
	u32 generation = atomic_read(&port->generation);
	int err;

	lockdep_assert_held(&port->lock);
	if (cache->generation == generation && cache->modifier == modifier)
		return 0;
	err = hermon_smp_get(ib->fw, number, attribute, modifier, cache->data);
	/* The agent's table may be shorter than QUERY_PORT says. */
	if (err == -EOPNOTSUPP)
		memset(cache->data, 0, sizeof(cache->data));
	else if (err)
		return err;
	cache->generation = generation;
	cache->modifier = modifier;
	return 0;
}

static int query_gid(struct ib_device *ibdev, u32 number, int index, union ib_gid *gid)
{
	struct hermon_ib *ib = to_ib(ibdev);
	struct hermon_port *port = hermon_port(ib, number);
	int err;

	/* The SRP target refuses a whole adapter if one port has none. GUIDs follow the node's. */
	if (!hermon_port_usable(ib, number)) {
		gid->global.subnet_prefix = LINK_LOCAL_PREFIX;
		gid->global.interface_id = cpu_to_be64(be64_to_cpu(ibdev->node_guid) + number);
		return 0;
	}
	mutex_lock(&port->lock);
	err = read_cached(ib, number, &port->info, IB_SMP_ATTR_PORT_INFO, number) ?:
	      read_cached(ib, number, &port->guids, IB_SMP_ATTR_GUID_INFO,
			  index / SMP_GUIDS_PER_BLOCK);
	if (!err) {
		gid->global.subnet_prefix =
			cpu_to_be64(hw_get64(port->info.data, PORT_INFO_GID_PREFIX));
		gid->global.interface_id = ((__be64 *)port->guids.data)[index % SMP_GUIDS_PER_BLOCK];
	}
	mutex_unlock(&port->lock);
	return err;
}

static int query_pkey(struct ib_device *ibdev, u32 number, u16 index, u16 *pkey)
{
	struct hermon_ib *ib = to_ib(ibdev);
	struct hermon_port *port = hermon_port(ib, number);
	int err;

	if (!hermon_port_usable(ib, number)) {
		*pkey = IB_DEFAULT_PKEY_FULL;
		return index ? -EINVAL : 0;
	}
	if (index >= hermon_port_caps(ib->fw, number)->pkeys)
		return -EINVAL;
	mutex_lock(&port->lock);
	err = read_cached(ib, number, &port->pkeys, IB_SMP_ATTR_PKEY_TABLE,
			  index / SMP_PKEYS_PER_BLOCK);
	if (!err)
		*pkey = be16_to_cpu(((__be16 *)port->pkeys.data)[index % SMP_PKEYS_PER_BLOCK]);
	mutex_unlock(&port->lock);
	return err;
}

/* FDR and FDR10 both read as QDR in the base field. */
static int read_speed(struct hermon_ib *ib, u32 number, const void *info, struct ib_port_attr *attr)
{
	__be32 vendor_info[IB_SMP_DATA_SIZE / sizeof(__be32)];
	int err;

	attr->active_speed = attr->state == IB_PORT_DOWN ? IB_SPEED_SDR :
							   hw_get(info, PORT_INFO_SPEED);
	if (attr->state != IB_PORT_DOWN && attr->port_cap_flags & IB_PORT_EXTENDED_SPEEDS_SUP &&
	    hw_get(info, PORT_INFO_EXTENDED_SPEED) == PORT_INFO_SPEED_FDR)
		attr->active_speed = IB_SPEED_FDR;
	if (attr->active_speed != IB_SPEED_QDR)
		return 0;
	err = hermon_smp_get(ib->fw, number, SMP_ATTR_VENDOR_PORT_INFO, number, vendor_info);
	if (!err && hw_get(vendor_info, VENDOR_PORT_INFO_FDR10))
		attr->active_speed = IB_SPEED_FDR10;
	return err == -EOPNOTSUPP ? 0 : err;
}

static void describe_unusable(struct ib_port_attr *attr)
{
	attr->state = IB_PORT_DOWN;
	attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = IB_MTU_256;
	attr->active_mtu = IB_MTU_256;
	attr->active_width = IB_WIDTH_1X;
	attr->active_speed = IB_SPEED_SDR;
	attr->gid_tbl_len = 1;
	attr->pkey_tbl_len = 1;
}

/* Never cached: a link that trains, or counts a bad key, raises no event. */
static int query_port(struct ib_device *ibdev, u32 number, struct ib_port_attr *attr)
{
	__be32 info[IB_SMP_DATA_SIZE / sizeof(__be32)];
	struct hermon_ib *ib = to_ib(ibdev);
	int err;

	if (!hermon_port_usable(ib, number)) {
		describe_unusable(attr);
		return 0;
	}
	err = hermon_smp_get(ib->fw, number, IB_SMP_ATTR_PORT_INFO, number, info);
	if (err)
		return err;
	attr->state = hw_get(info, PORT_INFO_STATE);
	attr->phys_state = hw_get(info, PORT_INFO_PHYS_STATE);
	attr->lid = hw_get(info, PORT_INFO_LID);
	attr->lmc = hw_get(info, PORT_INFO_LMC);
	attr->sm_lid = hw_get(info, PORT_INFO_SM_LID);
	attr->sm_sl = hw_get(info, PORT_INFO_SM_SL);
	attr->port_cap_flags = hw_get(info, PORT_INFO_CAPABILITIES);
	attr->max_mtu = hw_get(info, PORT_INFO_MTU_CAP);
	attr->active_mtu = hw_get(info, PORT_INFO_MTU);
	attr->active_width = hw_get(info, PORT_INFO_WIDTH);
	attr->max_vl_num = hw_get(info, PORT_INFO_VL_CAP);
	attr->init_type_reply = hw_get(info, PORT_INFO_INIT_REPLY);
	attr->subnet_timeout = hw_get(info, PORT_INFO_SUBNET_TIMEOUT);
	attr->bad_pkey_cntr = hw_get(info, PORT_INFO_BAD_PKEYS);
	attr->qkey_viol_cntr = hw_get(info, PORT_INFO_BAD_QKEYS);
	attr->gid_tbl_len = hermon_port_caps(ib->fw, number)->gids;
	attr->pkey_tbl_len = hermon_port_caps(ib->fw, number)->pkeys;
	attr->max_msg_sz = 1U << ib->caps->log_message_bytes;
	return read_speed(ib, number, info, attr);
}

static int modify_port(struct ib_device *ibdev, u32 number, int mask, struct ib_port_modify *change)
{
	struct hermon_ib *ib = to_ib(ibdev);
	struct hermon_port *port = hermon_port(ib, number);
	u32 capabilities;
	int err;

	if (mask & ~IB_PORT_RESET_QKEY_CNTR)
		return -EOPNOTSUPP;
	/* ib_cm refuses a whole adapter if it cannot announce itself on one port. */
	if (!hermon_port_usable(ib, number))
		return 0;
	mutex_lock(&port->lock);
	capabilities = hermon_port_caps(ib->fw, number)->capabilities;
	capabilities = (capabilities | change->set_port_cap_mask) & ~change->clr_port_cap_mask;
	err = hermon_port_set_capabilities(ib->fw, number, capabilities, mask);
	mutex_unlock(&port->lock);
	return err;
}

static int port_immutable(struct ib_device *ibdev, u32 number, struct ib_port_immutable *port)
{
	struct hermon_ib *ib = to_ib(ibdev);

	/* libibumad refuses a whole adapter if one port lacks either table. */
	port->gid_tbl_len = 1;
	port->pkey_tbl_len = 1;
	/* rdma_cm asks port 1 alone whether an adapter has ib_cm, which in turn needs a QP1. */
	if (number == 1) {
		port->core_cap_flags = RDMA_CORE_CAP_IB_MAD | RDMA_CORE_CAP_IB_CM;
		port->max_mad_size = IB_MGMT_MAD_SIZE;
	}
	if (!hermon_port_usable(ib, number))
		return 0;
	port->gid_tbl_len = hermon_port_caps(ib->fw, number)->gids;
	port->pkey_tbl_len = hermon_port_caps(ib->fw, number)->pkeys;
	port->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	port->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static enum rdma_link_layer link_layer(struct ib_device *ibdev, u32 number)
{
	return hermon_port_usable(to_ib(ibdev), number) ? IB_LINK_LAYER_INFINIBAND :
							  IB_LINK_LAYER_ETHERNET;
}

int hermon_port_read_sl_to_vl(struct hermon_ib *ib, u32 number)
{
	__be32 data[IB_SMP_DATA_SIZE / sizeof(__be32)];
	int err = hermon_smp_get(ib->fw, number, IB_SMP_ATTR_SL_TO_VL_TABLE, 0, data);

	if (!err)
		WRITE_ONCE(hermon_port(ib, number)->sl_to_vl, hw_get64(data, HW_WORD(0)));
	/* Without the table, everything goes on lane 0. */
	return err == -EOPNOTSUPP ? 0 : err;
}

static int read_port(struct hermon_ib *ib, u32 number)
{
	struct hermon_port *port = hermon_port(ib, number);
	__be32 data[IB_SMP_DATA_SIZE / sizeof(__be32)];
	int err;

	err = hermon_smp_get(ib->fw, number, IB_SMP_ATTR_PORT_INFO, number, data);
	if (err)
		return err;
	port->lid = hw_get(data, PORT_INFO_LID);
	port->gid_prefix = hw_get64(data, PORT_INFO_GID_PREFIX);
	return hermon_port_read_sl_to_vl(ib, number);
}

int hermon_ports_init(struct hermon_ib *ib)
{
	u32 number;
	int err = 0;

	for (number = 1; number <= ib->caps->ports && !err; number++) {
		mutex_init(&hermon_port(ib, number)->lock);
		/* The empty caches are of generation 0. */
		atomic_set(&hermon_port(ib, number)->generation, 1);
		if (hermon_port_usable(ib, number))
			err = read_port(ib, number);
	}
	return err;
}

const struct ib_device_ops hermon_port_ops = {
	.query_port = query_port,
	.modify_port = modify_port,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.get_port_immutable = port_immutable,
	.get_link_layer = link_layer,
};
