// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The firmware holds the management agents but does not listen to the wire. So
 * every request for them arrives on QP0 or QP1 and is passed on with MAD_IFC.
 */

#include <linux/bitfield.h>
#include "device.h"

static bool is_subnet_class(const struct ib_mad_hdr *header)
{
	return header->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static bool is_for_firmware(const struct ib_mad_hdr *header)
{
	bool get_or_set = header->method == IB_MGMT_METHOD_GET ||
			  header->method == IB_MGMT_METHOD_SET;

	if (is_subnet_class(header))
		return (get_or_set || header->method == IB_MGMT_METHOD_TRAP_REPRESS) &&
		       header->attr_id != IB_SMP_ATTR_SM_INFO;
	return get_or_set && (header->mgmt_class == IB_MGMT_CLASS_PERF_MGMT ||
			      header->mgmt_class == IB_MGMT_CLASS_CONG_MGMT ||
			      header->mgmt_class == MAD_CLASS_VENDOR_1 ||
			      header->mgmt_class == MAD_CLASS_VENDOR_2);
}

/* The firmware needs this to build the trap for a wrong key. */
static void describe_arrival(void *box, const struct ib_wc *wc, const struct ib_grh *grh)
{
	hw_put(box, ARRIVAL_QP, wc->qp->qp_num);
	hw_put(box, ARRIVAL_SOURCE_QP, wc->src_qp);
	hw_put(box, ARRIVAL_SL, wc->sl);
	hw_put(box, ARRIVAL_PATH_BITS, wc->dlid_path_bits);
	hw_put(box, ARRIVAL_PKEY_INDEX, wc->pkey_index);
	if (grh && wc->wc_flags & IB_WC_GRH) {
		hw_put(box, ARRIVAL_HAS_GRH, 1);
		memcpy(box + hw_offset(ARRIVAL_GRH), grh, sizeof(*grh));
	}
}

static int ask_firmware(struct hermon_ib *ib, int flags, u32 port, const struct ib_wc *wc,
			const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out)
{
	__be32 box[MAD_WITH_ARRIVAL_BYTES / sizeof(__be32)] = {};
	struct hermon_cmd cmd = {
		.op = CMD_MAD_IFC, .in_mod = port, HERMON_IN(box),
		.out = out, .out_bytes = MAD_BYTES, .expect = { STATUS_BAD_MAD },
	};

	memcpy(box, in, MAD_BYTES);
	/* Without a completion it is the kernel that asks. */
	if (!wc || flags & IB_MAD_IGNORE_MKEY)
		cmd.op_mod |= MAD_IFC_SKIP_M_KEY;
	if (!wc || flags & IB_MAD_IGNORE_BKEY)
		cmd.op_mod |= MAD_IFC_SKIP_B_KEY;
	if (wc) {
		cmd.op_mod |= MAD_IFC_WITH_ARRIVAL;
		cmd.in_mod |= FIELD_PREP(MAD_IFC_SOURCE_LID, ib_lid_cpu16(wc->slid));
		describe_arrival(box, wc, grh);
	}
	return hermon_cmd_run(ib->fw, &cmd);
}

static void after_smp(struct hermon_ib *ib, u32 port, const struct ib_smp *request,
		      struct ib_smp *response)
{
	if (!(response->status & ~IB_SMP_DIRECTION)) {
		if (request->method == IB_MGMT_METHOD_SET)
			hermon_port_saw_set(ib, port, request, response);
		if (request->attr_id == IB_SMP_ATTR_NODE_DESC) {
			mutex_lock(&ib->description_lock);
			memcpy(response->data, ib->ibdev.node_desc, sizeof(response->data));
			mutex_unlock(&ib->description_lock);
		}
	}
	if (request->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		response->status |= IB_SMP_DIRECTION;
}

/* sysfs shows counters for every port. Programs give up on a device if one cannot be read. */
static int answer_for_unusable(const struct ib_mad *in, struct ib_mad *out)
{
	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_FAILURE;
	*out = (struct ib_mad){ .mad_hdr = in->mad_hdr };
	out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static int process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_bytes, u16 *out_pkey_index)
{
	const struct ib_mad_hdr *header = &in->mad_hdr;
	struct hermon_ib *ib = to_ib(ibdev);
	int err;

	if (!hermon_port_usable(ib, port))
		return answer_for_unusable(in, out);
	/* No port has LID 0: this is our own firmware's trap. */
	if (header->method == IB_MGMT_METHOD_TRAP && wc && !wc->slid) {
		hermon_trap_forward(ib, port, in);
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	}
	if (!is_for_firmware(header))
		return IB_MAD_RESULT_SUCCESS;

	err = ask_firmware(ib, flags, port, wc, grh, in, out);
	/* A malformed request, or one with the wrong key, gets no reply. */
	if (err == -EBADMSG || (!err && header->method == IB_MGMT_METHOD_TRAP_REPRESS))
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	if (err)
		return IB_MAD_RESULT_FAILURE;
	if (is_subnet_class(header))
		after_smp(ib, port, (const struct ib_smp *)in, (struct ib_smp *)out);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops hermon_mad_ops = {
	.process_mad = process_mad,
};
