// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's counters where no management agent has them: for RoCE, and in a virtual function. */

#include <rdma/ib_pma.h>
#include "../device.h"

static __be32 saturated(u64 count)
{
	return cpu_to_be32(min_t(u64, count, U32_MAX));
}

/* Data is counted in words. If the firmware has no counters, they read as 0. */
static void fill_counters(struct hermon_ib_port *port, __be16 attribute, void *data)
{
	struct ib_pma_portcounters_ext *wide = data;
	struct ib_pma_portcounters *narrow = data;
	struct hw_counter_set set = {};

	hermon_port_read_counter_set(port->hw, &set);
	if (attribute == IB_PMA_PORT_COUNTERS_EXT) {
		wide->port_xmit_data = cpu_to_be64(hw_get64(&set, COUNTER_TX_BYTES) / sizeof(u32));
		wide->port_rcv_data = cpu_to_be64(hw_get64(&set, COUNTER_RX_BYTES) / sizeof(u32));
		wide->port_xmit_packets = cpu_to_be64(hw_get64(&set, COUNTER_TX_FRAMES));
		wide->port_rcv_packets = cpu_to_be64(hw_get64(&set, COUNTER_RX_FRAMES));
	} else {
		narrow->port_xmit_data = saturated(hw_get64(&set, COUNTER_TX_BYTES) / sizeof(u32));
		narrow->port_rcv_data = saturated(hw_get64(&set, COUNTER_RX_BYTES) / sizeof(u32));
		narrow->port_xmit_packets = saturated(hw_get64(&set, COUNTER_TX_FRAMES));
		narrow->port_rcv_packets = saturated(hw_get64(&set, COUNTER_RX_FRAMES));
	}
}

int hermon_answer_counters(struct hermon_ib_port *port, int flags, const struct ib_wc *wc,
			   const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out)
{
	struct ib_pma_mad *reply = (struct ib_pma_mad *)out;
	__be16 attribute = in->mad_hdr.attr_id;

	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;
	*out = (struct ib_mad){ .mad_hdr = in->mad_hdr };
	out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	if (attribute == IB_PMA_CLASS_PORT_INFO)
		((struct ib_class_port_info *)reply->data)->capability_mask =
			IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
	else if (attribute == IB_PMA_PORT_COUNTERS || attribute == IB_PMA_PORT_COUNTERS_EXT)
		fill_counters(port, attribute, reply->data);
	else
		out->mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

void hermon_count_qp(struct hermon_ib_port *port, struct hermon_qp_transition *transition)
{
	struct hw_qp_mailbox *box = &transition->box;

	if (transition->to != QP_STATE_RTR)
		return;
	hw_put(&box->context.primary, PATH_COUNTER_SET, hermon_port_counter_set(port->hw));
	hw_put(box, QP_OPTIONAL, hw_get(box, QP_OPTIONAL) | TAKE_COUNTER_SET);
}
