// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An Ethernet port with RoCE. The network device owns the link, and its IP addresses are the
 * GIDs.
 */

#include <linux/etherdevice.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <hermon/net.h>
#include "../queue.h"

#define SELF_HOP_LIMIT	1

static void init(struct hermon_ib_port *port)
{
	port->pkeys = 1;
	port->needs_twin = hermon_can(port->ib->caps, CAN_ROCE_V2);
}

static void get_immutable(struct hermon_ib_port *port, struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = hermon_port_gids(port->hw);
	immutable->pkey_tbl_len = port->pkeys;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE | RDMA_CORE_PORT_RAW_PACKET;
	if (hermon_can(port->ib->caps, CAN_ROCE_V2))
		immutable->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
}

static enum ib_mtu largest_path_mtu(const struct hermon_eth_link *link)
{
	return max(iboe_get_mtu(link->mtu), IB_MTU_256);
}

static int query_port(struct hermon_ib_port *port, struct ib_port_attr *attr)
{
	struct hermon_eth_link link = hermon_eth_link(port->hw);

	attr->state = link.up ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = link.up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = largest_path_mtu(&link);
	attr->active_width = link.megabits >= SPEED_40000 ? IB_WIDTH_4X : IB_WIDTH_1X;
	attr->active_speed = link.megabits == SPEED_56000 ? IB_SPEED_FDR : IB_SPEED_QDR;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	/* Without this, the provider derives MACs from GIDs. */
	attr->ip_gids = true;
	attr->max_vl_num = 1;
	attr->gid_tbl_len = hermon_port_gids(port->hw);
	attr->pkey_tbl_len = port->pkeys;
	attr->max_msg_sz = 1U << port->ib->caps->log_message_bytes;
	return 0;
}

/* ib_cm announces itself on each port. */
static int modify_port(struct hermon_ib_port *port, int mask, struct ib_port_modify *change)
{
	return 0;
}

/* The core keeps this table itself. */
static int query_gid(struct hermon_ib_port *port, int index, union ib_gid *gid)
{
	return -EOPNOTSUPP;
}

static int query_pkey(struct hermon_ib_port *port, u16 index, u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return index ? -EINVAL : 0;
}

/* The provider writes the core's index into address vectors, so the adapter's is the same. */
static int add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct hermon_roce_gid gid = {
		.v2 = attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP,
		.ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)&attr->gid),
	};
	struct hermon_ib *ib = to_ib(attr->device);
	int err = rdma_read_gid_l2_fields(attr, &gid.vlan, NULL);

	if (err)
		return err;
	memcpy(gid.gid, &attr->gid, sizeof(gid.gid));
	return hermon_eth_add_gid(hermon_ib_port(ib, attr->port_num)->hw, attr->index, &gid);
}

static int del_gid(const struct ib_gid_attr *attr, void **context)
{
	hermon_eth_remove_gid(hermon_ib_port(to_ib(attr->device), attr->port_num)->hw, attr->index);
	return 0;
}

static struct net_device *get_netdev(struct hermon_ib_port *port)
{
	return hermon_net_get(port->ib->hdev, port->number);
}

/* The core checks a source GID against the address's own port, which need not be the QP's. */
static bool is_own_address(struct hermon_ib_port *port, const struct rdma_ah_attr *attr)
{
	const struct ib_gid_attr *gid = rdma_ah_read_grh(attr)->sgid_attr;

	return attr->type == RDMA_AH_ATTR_TYPE_ROCE && gid && gid->port_num == port->number;
}

static int encode_ah(struct hermon_ib_port *port, struct hermon_ah *ah,
		     const struct rdma_ah_attr *attr)
{
	struct hw_address *address = &ah->av.address;
	u32 priority = rdma_ah_get_sl(attr) % ETH_PRIORITIES;
	u16 vlan;
	int err;

	if (!is_own_address(port, attr))
		return -EINVAL;
	err = rdma_read_gid_l2_fields(attr->grh.sgid_attr, &vlan, ah->source_mac);
	if (err)
		return err;
	hermon_encode_grh(address, attr);
	hw_put(&ah->av, AV_PRIORITY, priority);
	hw_put(address, ADDRESS_MAC_INDEX,
	       hermon_eth_mac_index(port->hw, ether_addr_to_u64(ah->source_mac)));
	memcpy(ah->ethernet.mac, attr->roce.dmac, ETH_ALEN);
	if (is_multicast_ether_addr(ah->ethernet.mac))
		hw_put(address, ADDRESS_LID, AV_MULTICAST_LID);
	if (vlan < VLAN_N_VID) {
		hw_put(&ah->av, AV_TAGGED, 1);
		ah->ethernet.tag = cpu_to_be16(priority << VLAN_PRIO_SHIFT | vlan);
	}
	return 0;
}

static void decode(const struct hw_address *address, const u8 *mac, u32 priority,
		   struct rdma_ah_attr *attr)
{
	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	hermon_decode_grh(address, attr);
	memcpy(attr->roce.dmac, mac, ETH_ALEN);
	rdma_ah_set_sl(attr, priority);
}

static void decode_ah(const struct hermon_ah *ah, struct rdma_ah_attr *attr)
{
	decode(&ah->av.address, ah->ethernet.mac, hw_get(&ah->av, AV_PRIORITY), attr);
}

static void encode_path(struct hermon_ib_port *port, struct hw_qp_path *path,
			const struct rdma_ah_attr *attr)
{
	u32 vlan_index = hermon_eth_vlan_index(port->hw, attr->grh.sgid_index);
	u8 source[ETH_ALEN] = {};

	/* If the address has just gone, the QP carries nothing anyway. */
	rdma_read_gid_l2_fields(attr->grh.sgid_attr, NULL, source);
	hermon_encode_grh(&path->address, attr);
	hw_put(&path->address, ADDRESS_MAC_INDEX,
	       hermon_eth_mac_index(port->hw, ether_addr_to_u64(source)));
	hw_put(path, PATH_ETHERNET, 1);
	hw_put(path, PATH_PRIORITY, rdma_ah_get_sl(attr));
	hw_put(path, PATH_FORCE_PRIORITY, 1);
	hw_put(path, PATH_TAGGED, !!vlan_index);
	hw_put(path, PATH_FORCE_VLAN, !!vlan_index);
	hw_put(path, PATH_VLAN_INDEX, vlan_index);
	memcpy(path->mac, attr->roce.dmac, ETH_ALEN);
}

static void decode_path(const struct hw_qp_path *path, struct rdma_ah_attr *attr)
{
	decode(&path->address, path->mac, hw_get(path, PATH_PRIORITY), attr);
}

static bool allows(struct hermon_ib_port *port, const struct hermon_ib_qp *qp,
		   const struct ib_qp_attr *attr, int mask)
{
	struct hermon_eth_link link;

	if (mask & IB_QP_ALT_PATH || (mask & IB_QP_AV && !is_own_address(port, &attr->ah_attr)))
		return false;
	/* Each port has its own tables, whose indexes the path holds. */
	if (qp->has_path && qp->port != port->number && !(mask & IB_QP_AV))
		return false;
	if (!(mask & IB_QP_PATH_MTU))
		return true;
	/* A packet that is too long for the port would be lost silently. */
	link = hermon_eth_link(port->hw);
	return attr->path_mtu <= largest_path_mtu(&link);
}

static void prepare_datagrams(struct hermon_ib_port *port, struct hermon_ib_qp *qp,
			      struct hermon_qp_transition *transition)
{
	bool special = hermon_ib_qp_is_special(qp) && !qp->is_proxy;
	struct hw_qp_mailbox *box = &transition->box;
	struct hw_qpc *context = &box->context;

	if (qp->kernel && transition->to == QP_STATE_INIT)
		qp->kernel->type = special ? QPT_ROCE_GSI : QPT_ROCE_UD;
	if (transition->to != QP_STATE_RTR)
		return;
	if (special) {
		hw_put(&context->primary, PATH_KEEP_SOURCE_MAC, 1);
		hw_put(context, QPC_ROCE_VERSION, qp->is_twin ? ROCE_V2 : 0);
		return;
	}
	hw_put(&context->primary.address, ADDRESS_HAS_GRH, 1);
	hw_put(&context->primary, PATH_ETHERNET, 1);
	hw_put(&context->primary.address, ADDRESS_MAC_INDEX, hermon_eth_mac_index(port->hw, 0));
	hw_put(box, QP_OPTIONAL, hw_get(box, QP_OPTIONAL) | TAKE_PRIMARY_PATH);
}

/* The adapter takes the UDP port one step after the peer, from which it is made. */
static void prepare_connection(struct hermon_ib_qp *qp, struct hermon_qp_transition *transition,
			       const struct ib_qp_attr *attr, int mask)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(&attr->ah_attr);
	struct hw_qpc *context = &transition->box.context;

	if (transition->to == QP_STATE_RTR)
		qp->udp_port = 0;
	if (mask & IB_QP_AV && grh->sgid_attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP) {
		hw_put(context, QPC_ROCE_VERSION, ROCE_V2);
		if (transition->to == QP_STATE_RTR)
			qp->udp_port = rdma_get_udp_sport(grh->flow_label, qp->ibqp.qp_num,
							  attr->dest_qp_num);
	}
	if (transition->from == QP_STATE_RTR)
		hw_put(context, QPC_UDP_PORT, qp->udp_port);
}

static void prepare(struct hermon_ib_port *port, struct hermon_ib_qp *qp,
		    struct hermon_qp_transition *transition, const struct ib_qp_attr *attr, int mask)
{
	struct hw_qp_mailbox *box = &transition->box;

	if (qp->ibqp.qp_type == IB_QPT_RAW_PACKET) {
		hermon_eth_context(&box->context, port->number);
		hermon_eth_receive_context(port->ib->hdev, &box->context, false);
		hw_put(&box->context, QPC_KEEP_FCS, !!(qp->create_flags & IB_QP_CREATE_SCATTER_FCS));
	} else if (hermon_ib_qp_is_datagram(qp)) {
		prepare_datagrams(port, qp, transition);
	} else {
		prepare_connection(qp, transition, attr, mask);
	}
	hermon_count_qp(port, transition);
}

static int address_self(struct hermon_ib_port *port, struct rdma_ah_attr *attr)
{
	const struct ib_gid_attr *gid = rdma_get_gid_attr(&port->ib->ibdev, port->number, 0);

	if (IS_ERR(gid))
		return PTR_ERR(gid);
	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_move_grh_sgid_attr(attr, (union ib_gid *)&gid->gid, 0, SELF_HOP_LIMIT, 0, gid);
	return rdma_read_gid_l2_fields(gid, NULL, attr->roce.dmac);
}

const struct hermon_link hermon_link_roce = {
	.layer = IB_LINK_LAYER_ETHERNET,
	.raw_packets = true,
	.init = init,
	.get_immutable = get_immutable,
	.query_port = query_port,
	.modify_port = modify_port,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.process_mad = hermon_answer_counters,
	.get_netdev = get_netdev,
	.encode_ah = encode_ah,
	.decode_ah = decode_ah,
	.encode_path = encode_path,
	.decode_path = decode_path,
	.allows = allows,
	.prepare = prepare,
	.address_self = address_self,
};

const struct ib_device_ops hermon_roce_ops = {
	.add_gid = add_gid,
	.del_gid = del_gid,
};
