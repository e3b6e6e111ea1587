// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a virtual function is told about the adapter and its ports, and may say about a port. */

#include <rdma/ib_smi.h>
#include <hermon/hw/mcg.h>
#include "private.h"

#define DEV(field)	HW_OF(hw_dev_cap, field)
#define PORT(field)	HW_OF(hw_query_port, field)

#define NO_FUNCTION		0xff
#define LKEYS_APART		256
#define LEAST_LOG_MCG_BYTES	6
#define PRIVILEGES		(IB_PORT_SM | IB_PORT_DEVICE_MGMT_SUP)

int hermon_vf_query_fw(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hw_query_fw *box = request->out;

	hw_put(box, FW_MAJOR, vf->hdev->id.major);
	hw_put(box, FW_MINOR, vf->hdev->id.minor);
	hw_put(box, FW_SUBMINOR, vf->hdev->id.subminor);
	hw_put(box, FW_FUNCTION, NO_FUNCTION);
	return 0;
}

int hermon_vf_query_adapter(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hw_query_adapter *box = request->out;
	u32 *words = hw_bytes(box, ADAPTER_BOARD_ID);

	memcpy(words, vf->hdev->id.board_id, ADAPTER_BOARD_ID_BYTES);
	swab32_array(words, ADAPTER_BOARD_ID_BYTES / sizeof(u32));
	return 0;
}

static u32 reserved_lkey(const struct hermon_vf *vf)
{
	return vf->hdev->caps.reserved_lkey + vf->function * LKEYS_APART;
}

/* The limits of single objects, the sizes of their entries, and the features that it may use. */
static const u32 shown_caps[] = {
	DEV(DEV_LOG_SRQ_WQES), DEV(DEV_LOG_QP_WQES), DEV(DEV_LOG_RESERVED_QPS), DEV(DEV_LOG_QPS),
	DEV(DEV_LOG_RESERVED_SRQS), DEV(DEV_LOG_SRQS), DEV(DEV_LOG_CQES), DEV(DEV_LOG_RESERVED_CQS),
	DEV(DEV_LOG_CQS), DEV(DEV_LOG_MPTS), DEV(DEV_LOG_RESERVED_EQS), DEV(DEV_LOG_EQS),
	DEV(DEV_LOG_RESERVED_MTTS), DEV(DEV_LOG_RESERVED_MPTS), DEV(DEV_LOG_REQUESTER_DEPTH),
	DEV(DEV_LOG_RESPONDER_DEPTH), DEV(DEV_LOG_LSO_BYTES), DEV(DEV_LOG_RSS_QPS),
	DEV(DEV_ACK_DELAY), DEV(DEV_PORTS), DEV(DEV_LOG_MESSAGE_BYTES), DEV(DEV_STATIC_RATES),
	DEV(DEV_RESERVED_UARS), DEV(DEV_LOG_UAR_MEGABYTES), DEV(DEV_LOG_SMALLEST_PAGE),
	DEV(DEV_SEND_SGES), DEV(DEV_SEND_WQE_BYTES), DEV(DEV_RECV_SGES), DEV(DEV_RECV_WQE_BYTES),
	DEV(DEV_LOG_MCGS), DEV(DEV_RESERVED_PDS), DEV(DEV_LOG_PDS), DEV(DEV_RESERVED_XRCDS),
	DEV(DEV_LOG_XRCDS), DEV(DEV_COUNTER_SETS), DEV(DEV_RDMARC_BYTES), DEV(DEV_QPC_BYTES),
	DEV(DEV_AUXC_BYTES), DEV(DEV_ALTC_BYTES), DEV(DEV_EQC_BYTES), DEV(DEV_CQC_BYTES),
	DEV(DEV_SRQC_BYTES), DEV(DEV_CMPT_BYTES), DEV(DEV_MTT_BYTES), DEV(DEV_DMPT_BYTES),

	CAN_RC, CAN_UC, CAN_UD, CAN_XRC, CAN_SRQ, CAN_CHECKSUM, CAN_COUNT_BAD_PKEYS,
	CAN_COUNT_BAD_QKEYS, CAN_MIX_PORTS, CAN_LONG_LSO_HEADER, CAN_MIGRATE, CAN_ATOMICS,
	CAN_CHECK_AV_PORT, CAN_MULTICAST, CAN_ROCE, CAN_RSS_TOEPLITZ, CAN_RSS_XOR, CAN_RSS_UDP,
	CAN_LOOP_BACK_UNICAST, CAN_KEEP_FCS, CAN_COUNTER_SETS, CAN_EQE_64, CAN_CQE_64,
	CAN_CHECK_LOOPBACK, CAN_LOCAL_INVALIDATE, CAN_REMOTE_INVALIDATE, CAN_RESERVED_LKEY,
	CAN_FAST_REGISTER, CAN_SKIP_OUTER_TAG,
};

int hermon_vf_query_dev_cap(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hw_dev_cap *box = request->out;

	hermon_copy_fields(box, &vf->hdev->caps.raw, shown_caps);
	hw_put(box, DEV_RESERVED_LKEY, reserved_lkey(vf));
	hw_put(box, DEV_LOG_GROUP_MEMBERS, ilog2(hermon_mcg_function_members(vf->hdev)));
	/* We provide these, whatever the firmware does. */
	hw_store(box, CAN_STEER_UNICAST, 1);
	hw_store(box, CAN_STEER_MULTICAST, 1);
	hw_store(box, CAN_PORT_CHANGE_EVENT, 1);
	return 0;
}

/* Sizes, and no addresses. */
int hermon_vf_query_hca(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hermon_dev *hdev = vf->hdev;
	u32 group_bytes = sizeof(struct hw_mcg) +
			  hermon_mcg_function_members(hdev) * sizeof(__be32);
	struct hw_init_hca *box = request->out;

	hw_put(box, HCA_LOG_QPS, ilog2(hermon_table_slots(hdev, RESOURCE_QPS)));
	hw_put(box, HCA_LOG_SRQS, ilog2(hermon_table_slots(hdev, RESOURCE_SRQS)));
	hw_put(box, HCA_LOG_CQS, ilog2(hermon_table_slots(hdev, RESOURCE_CQS)));
	hw_put(box, HCA_LOG_MPTS, ilog2(hermon_table_slots(hdev, RESOURCE_KEYS)));
	hw_put(box, HCA_LOG_RESPONDER_DEPTH, hermon_log_responder_depth(hdev));
	hw_put(box, HCA_CQE_64, hermon_can(&hdev->caps, CAN_CQE_64));
	hw_put(box, HCA_EQE_64, hermon_can(&hdev->caps, CAN_EQE_64));
	hw_put(box, HCA_LOG_UARS, hdev->caps.uars.log_max);
	hw_put(box, HCA_STEER_UNICAST, 1);
	hw_put(box, HCA_LOG_MCG_BYTES, max_t(u32, ilog2(group_bytes), LEAST_LOG_MCG_BYTES));
	return 0;
}

static int describe_port(struct hermon_vport *vport, struct hw_function_port *box)
{
	if (!vport)
		return -EINVAL;
	hw_put(box, FUNCTION_PORT, vport->sw->number);
	/* No function may use QP0, so there is no such tunnel, and what goes there is dropped. */
	hw_put(box, FUNCTION_QP0_PROXY, hermon_proxy_qpn(vport, 0));
	hw_put(box, FUNCTION_QP0_TUNNEL, hermon_proxy_qpn(vport, 0) + PROXY_QPS);
	hw_put(box, FUNCTION_QP1_PROXY, hermon_proxy_qpn(vport, 1));
	hw_put(box, FUNCTION_QP1_TUNNEL, hermon_proxy_qpn(vport, 1) + PROXY_QPS);
	return 0;
}

int hermon_vf_query_func_cap(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hw_function_caps *box = request->out;
	struct hermon_dev *hdev = vf->hdev;
	const struct hermon_caps *caps = &hdev->caps;

	if (request->op_mod == FUNC_CAP_PORT)
		return describe_port(hermon_vport(vf, request->in_mod), request->out);
	if (request->op_mod || !vf->end_eq)
		return -EINVAL;
	hw_put(box, FUNCTION_ETHERNET, 1);
	hw_put(box, FUNCTION_RDMA, 1);
	hw_put(box, FUNCTION_HAS_QUOTAS, 1);
	hw_put(box, FUNCTION_HAS_LKEY, 1);
	hw_put(box, FUNCTION_PORTS, caps->ports);
	hw_put(box, FUNCTION_LARGE_ENTRIES, hermon_can(caps, CAN_CQE_64) ||
	       hermon_can(caps, CAN_EQE_64));
	hw_put(box, FUNCTION_FIRST_EQ, vf->first_eq);
	hw_put(box, FUNCTION_END_EQ,
	       request->in_mod & FUNC_CAP_ANY_EQS ? vf->end_eq : rounddown_pow_of_two(vf->end_eq));
	hw_put(box, FUNCTION_LKEY, reserved_lkey(vf));
	hw_put_capped(box, FUNCTION_QPS, hermon_function_ceiling(hdev, RESOURCE_QPS));
	hw_put_capped(box, FUNCTION_CQS, hermon_function_ceiling(hdev, RESOURCE_CQS));
	hw_put_capped(box, FUNCTION_SRQS, hermon_function_ceiling(hdev, RESOURCE_SRQS));
	hw_put_capped(box, FUNCTION_KEYS, hermon_function_ceiling(hdev, RESOURCE_KEYS));
	hw_put_capped(box, FUNCTION_MTTS, hermon_function_ceiling(hdev, RESOURCE_MTTS));
	hw_put_capped(box, FUNCTION_GROUPS, hermon_function_ceiling(hdev, RESOURCE_GROUPS));
	return 0;
}

int hermon_vf_query_port(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 fields[] = {
		PORT(PORT_MAX_MTU), PORT(PORT_AUTONEG), PORT(PORT_ETHERNET_MTU),
		PORT(PORT_RATES_AND_TABLES), PORT(PORT_LANES), PORT(PORT_LOG_VLANS),
		PORT(PORT_LOG_MACS), PORT(PORT_TRANSCEIVER),
	};
	struct hermon_vport *vport = hermon_vport(vf, request->in_mod);
	struct hw_query_port real, *box = request->out;
	bool ethernet;
	int err;

	if (!vport || request->op_mod)
		return -EINVAL;
	err = hermon_vf_command(vf, .op = CMD_QUERY_PORT, .in_mod = request->in_mod,
				HERMON_OUT(real));
	if (err)
		return err;
	ethernet = vport->sw->link->ethernet;
	hermon_copy_fields(box, &real, fields);
	hw_put(box, PORT_LINK_UP, READ_ONCE(vport->up));
	hw_put(box, PORT_ETHERNET, ethernet);
	hw_put(box, PORT_INFINIBAND, !ethernet);
	hw_put(box, PORT_OWN_PKEYS, ethernet ? 1 : HERMON_VF_PKEYS);
	hw_put(box, PORT_OWN_GIDS, ethernet ? hermon_eth_function_gids(vf->hdev) : 1);
	hw_put64(box, PORT_MAC, vport->settings.mac);
	return 0;
}

/* The port keeps the physical function's MTU. The function may well be set up first. */
static int set_ethernet(struct hermon_vport *vport, u32 setting, const void *in)
{
	const struct hw_port_general *general = in;
	struct hermon_port *port = vport->sw->port;
	u32 mtu = hermon_eth_link(port).mtu;
	int err;

	if (setting == SETTING_GIDS) {
		err = hermon_eth_set_gids(port, vport->vf->function, in);
		if (err == -EADDRINUSE)
			hermon_vf_warn(vport->vf, "port %u: it wants a GID that another function has",
				       vport->sw->number);
		return err;
	}
	if (setting != SETTING_GENERAL)
		return -EPERM;
	if (hw_get(general, GENERAL_APPLY_FRAME) &&
	    hw_get(general, GENERAL_FRAME_BYTES) > mtu + HERMON_FRAME_OVERHEAD)
		hermon_vf_warn(vport->vf, "port %u: its MTU is above the port's %u; longer frames are lost",
			       vport->sw->number, mtu);
	return 0;
}

/* On InfiniBand the function only gets its own view of the capability mask. */
int hermon_vf_set_port(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hermon_vport *vport = hermon_vport(vf, request->in_mod & U8_MAX);
	const struct hw_set_port *box = request->in;
	u32 setting = request->in_mod >> BITS_PER_BYTE;

	if (!vport)
		return -EINVAL;
	if (vport->sw->link->ethernet && request->op_mod == SET_PORT_ETHERNET)
		return set_ethernet(vport, setting, request->in);
	if (vport->sw->link->ethernet || request->op_mod || setting ||
	    hw_get(box, SET_PORT_CAPABILITIES) & PRIVILEGES)
		return -EPERM;
	vport->capabilities = hw_get(box, SET_PORT_CAPABILITIES);
	return 0;
}

static void show_pkeys(struct hermon_vport *vport, __be16 *pkeys)
{
	u32 index;
	int real;

	mutex_lock(&vport->sw->lock);
	for (index = 0; index < HERMON_VF_PKEYS; index++) {
		real = hermon_vport_real_pkey(vport, index);
		pkeys[index] = cpu_to_be16(real < 0 ? 0 : vport->sw->pkeys[real]);
	}
	mutex_unlock(&vport->sw->lock);
}

static void show_port_info(struct hermon_vport *vport, struct hw_smp_port_info *info)
{
	u32 own = vport->capabilities;

	hw_put64(info, PORT_INFO_M_KEY, 0);
	hw_put(info, PORT_INFO_CAPABILITIES,
	       own ? own : hw_get(info, PORT_INFO_CAPABILITIES) & ~PRIVILEGES);
	hw_put(info, PORT_INFO_STATE, READ_ONCE(vport->up) ? IB_PORT_ACTIVE : IB_PORT_DOWN);
}

static int get_attribute(struct hermon_vport *vport, __be16 attribute, u32 block,
			 union hw_smp_data *data)
{
	bool by_port = attribute == IB_SMP_ATTR_PORT_INFO || attribute == SMP_ATTR_VENDOR_PORT_INFO;
	int err;

	static_assert(HERMON_VF_PKEYS == SMP_PKEYS_PER_BLOCK);
	if (attribute == IB_SMP_ATTR_PKEY_TABLE && !block && vport->sw->link->ethernet)
		data->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	else if (attribute == IB_SMP_ATTR_PKEY_TABLE && !block)
		show_pkeys(vport, data->pkeys);
	if (attribute == IB_SMP_ATTR_GUID_INFO && !block)
		data->guids[0] = cpu_to_be64(vport->settings.port_guid);
	if (attribute == IB_SMP_ATTR_PKEY_TABLE || attribute == IB_SMP_ATTR_GUID_INFO)
		return 0;
	if (!by_port && attribute != IB_SMP_ATTR_NODE_INFO && attribute != IB_SMP_ATTR_NODE_DESC &&
	    attribute != IB_SMP_ATTR_SL_TO_VL_TABLE)
		return -EOPNOTSUPP;
	err = hermon_smp_get(vport->sw->port, attribute, by_port ? vport->sw->number : 0, data);
	if (!err && attribute == IB_SMP_ATTR_PORT_INFO)
		show_port_info(vport, &data->port_info);
	if (!err && attribute == IB_SMP_ATTR_NODE_INFO) {
		hw_put64(&data->node_info, NODE_INFO_GUID, vport->settings.node_guid);
		hw_put64(&data->node_info, NODE_INFO_PORT_GUID, vport->settings.port_guid);
	}
	return err;
}

/* Only the Gets that the verbs need, and only of the function's own view. */
int hermon_vf_mad_ifc(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hermon_vport *vport = hermon_vport(vf, request->in_mod & U8_MAX);
	const struct ib_smp *asked = request->in;
	struct ib_smp *answer = request->out;
	int err;

	if (!vport || request->op_mod & MAD_IFC_NETWORK_VIEW ||
	    asked->mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	    asked->method != IB_MGMT_METHOD_GET)
		return -EPERM;
	memcpy(answer, asked, sizeof(struct ib_mad_hdr));
	answer->method = IB_MGMT_METHOD_GET_RESP;
	err = get_attribute(vport, asked->attr_id, be32_to_cpu(asked->attr_mod),
			    (void *)answer->data);
	answer->status = cpu_to_be16(err ? IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB : 0);
	return err == -EOPNOTSUPP ? 0 : err;
}
