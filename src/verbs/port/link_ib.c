// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An InfiniBand port. Its attributes and tables live in the firmware's management agent. */

#include "../device.h"

static void init(struct hermon_ib_port *port)
{
	port->pkeys = hermon_port_pkeys(port->hw);
}

static void get_immutable(struct hermon_ib_port *port, struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = hermon_port_gids(port->hw);
	immutable->pkey_tbl_len = port->pkeys;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
}

/* FDR and FDR10 both read as QDR in the base field. */
static int read_speed(struct hermon_ib_port *port, const struct hw_smp_port_info *info,
		      struct ib_port_attr *attr)
{
	union hw_smp_data data;
	int err;

	attr->active_speed = attr->state == IB_PORT_DOWN ? IB_SPEED_SDR :
							   hw_get(info, PORT_INFO_SPEED);
	if (attr->state != IB_PORT_DOWN && attr->port_cap_flags & IB_PORT_EXTENDED_SPEEDS_SUP &&
	    hw_get(info, PORT_INFO_EXTENDED_SPEED) == PORT_INFO_SPEED_FDR)
		attr->active_speed = IB_SPEED_FDR;
	if (attr->active_speed != IB_SPEED_QDR)
		return 0;
	err = hermon_smp_get(port->hw, SMP_ATTR_VENDOR_PORT_INFO, port->number, &data);
	if (!err && hw_get(&data.vendor_port_info, VENDOR_PORT_INFO_FDR10))
		attr->active_speed = IB_SPEED_FDR10;
	return err == -EOPNOTSUPP ? 0 : err;
}

/* Never cached: a link that trains, or counts a bad key, raises no event. */
static int query_port(struct hermon_ib_port *port, struct ib_port_attr *attr)
{
	union hw_smp_data data;
	const struct hw_smp_port_info *info = &data.port_info;
	int err;

	err = hermon_smp_get(port->hw, IB_SMP_ATTR_PORT_INFO, port->number, &data);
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
	attr->gid_tbl_len = hermon_port_gids(port->hw);
	attr->pkey_tbl_len = port->pkeys;
	attr->max_msg_sz = 1U << port->ib->caps->log_message_bytes;
	return read_speed(port, info, attr);
}

static int modify_port(struct hermon_ib_port *port, int mask, struct ib_port_modify *change)
{
	return hermon_port_change_capabilities(port->hw, change->set_port_cap_mask,
					       change->clr_port_cap_mask,
					       mask & IB_PORT_RESET_QKEY_CNTR);
}

static int query_gid(struct hermon_ib_port *port, int index, union ib_gid *gid)
{
	return hermon_port_read_gid(port->hw, index, &gid->global.subnet_prefix,
				    &gid->global.interface_id);
}

static int query_pkey(struct hermon_ib_port *port, u16 index, u16 *pkey)
{
	return hermon_port_read_pkey(port->hw, index, pkey);
}

/* The fastest limit that the card has and that does not exceed @rate. */
static u32 encode_rate(const struct hermon_caps *caps, enum ib_rate rate)
{
	enum ib_rate candidate, best = IB_RATE_PORT_CURRENT;

	/* The field cannot express FDR and later, which need no limit on these links. */
	if (rate < IB_RATE_2_5_GBPS || rate > IB_RATE_120_GBPS)
		return 0;
	for (candidate = IB_RATE_2_5_GBPS; candidate <= IB_RATE_120_GBPS; candidate++)
		if (caps->static_rates & BIT(candidate + ADDRESS_RATE_OFFSET) &&
		    ib_rate_to_mult(candidate) <= ib_rate_to_mult(rate) &&
		    ib_rate_to_mult(candidate) > ib_rate_to_mult(best))
			best = candidate;
	return best ? best + ADDRESS_RATE_OFFSET : 0;
}

static void encode_address(struct hermon_ib_port *port, struct hw_address *address,
			   const struct rdma_ah_attr *attr)
{
	hw_put(address, ADDRESS_LID, rdma_ah_get_dlid(attr));
	hw_put(address, ADDRESS_PATH_BITS, rdma_ah_get_path_bits(attr));
	hw_put(address, ADDRESS_RATE, encode_rate(port->ib->caps, rdma_ah_get_static_rate(attr)));
	hermon_encode_grh(address, attr);
}

static void decode_address(const struct hw_address *address, struct rdma_ah_attr *attr)
{
	u32 rate = hw_get(address, ADDRESS_RATE);

	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_dlid(attr, hw_get(address, ADDRESS_LID));
	rdma_ah_set_path_bits(attr, hw_get(address, ADDRESS_PATH_BITS));
	rdma_ah_set_static_rate(attr, rate > ADDRESS_RATE_OFFSET ? rate - ADDRESS_RATE_OFFSET : 0);
	hermon_decode_grh(address, attr);
}

static int encode_ah(struct hermon_ib_port *port, struct hermon_ah *ah,
		     const struct rdma_ah_attr *attr)
{
	encode_address(port, &ah->av.address, attr);
	hw_put(&ah->av, AV_SL, rdma_ah_get_sl(attr));
	return 0;
}

static void decode_ah(const struct hermon_ah *ah, struct rdma_ah_attr *attr)
{
	decode_address(&ah->av.address, attr);
	rdma_ah_set_sl(attr, hw_get(&ah->av, AV_SL));
}

static void encode_path(struct hermon_ib_port *port, struct hw_qp_path *path,
			const struct rdma_ah_attr *attr)
{
	encode_address(port, &path->address, attr);
	hw_put(path, PATH_SL, rdma_ah_get_sl(attr));
}

static void decode_path(const struct hw_qp_path *path, struct rdma_ah_attr *attr)
{
	decode_address(&path->address, attr);
	rdma_ah_set_sl(attr, hw_get(path, PATH_SL));
}

static int address_self(struct hermon_ib_port *port, struct rdma_ah_attr *attr)
{
	struct ib_port_attr link = {};
	int err = query_port(port, &link);

	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_dlid(attr, link.lid);
	return err;
}

/* The subnet manager's agent is the physical function's alone. */
static void get_virtual_immutable(struct hermon_ib_port *port, struct ib_port_immutable *immutable)
{
	get_immutable(port, immutable);
	immutable->core_cap_flags &= ~RDMA_CORE_CAP_IB_SMI;
}

static void prepare_virtual(struct hermon_ib_port *port, struct hermon_ib_qp *qp,
			    struct hermon_qp_transition *transition, const struct ib_qp_attr *attr,
			    int mask)
{
	/* mlx4 maps a P_Key index by this bit, even in a command that takes no port. */
	hw_put(&transition->box.context.primary, PATH_SECOND_PORT, port->number == 2);
	hermon_count_qp(port, transition);
}

#define INFINIBAND_OPS				\
	.layer = IB_LINK_LAYER_INFINIBAND,	\
	.has_lids = true,			\
	.init = init,				\
	.query_port = query_port,		\
	.modify_port = modify_port,		\
	.query_gid = query_gid,			\
	.query_pkey = query_pkey,		\
	.get_netdev = hermon_ipoib_interface,	\
	.encode_ah = encode_ah,			\
	.decode_ah = decode_ah,			\
	.encode_path = encode_path,		\
	.decode_path = decode_path,		\
	.address_self = address_self

const struct hermon_link hermon_link_ib = {
	INFINIBAND_OPS,
	.get_immutable = get_immutable,
	.process_mad = hermon_process_mad,
};

const struct hermon_link hermon_link_virtual_ib = {
	INFINIBAND_OPS,
	.get_immutable = get_virtual_immutable,
	.process_mad = hermon_answer_counters,
	.prepare = prepare_virtual,
};
