// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that a virtual function may send, and their way in and out of its memory. */

#include <hermon/hw/srq.h>
#include "private.h"

/* After a copy that failed, a function waits so many times as long as it held the firmware. */
#define PENALTY		4

static int do_nothing(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	return 0;
}

static int run_bare(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	return hermon_vf_command(vf, .op = request->op);
}

static enum hermon_vf_kind kind_of(enum hermon_opcode op)
{
	switch (op) {
	case CMD_HW2SW_MPT:
		return VF_KEY;
	case CMD_HW2SW_EQ:
		return VF_EQ;
	case CMD_HW2SW_CQ:
		return VF_CQ;
	case CMD_HW2SW_SRQ:
		return VF_SRQ;
	default:
		return VF_QP;
	}
}

static int disable(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	enum hermon_vf_kind kind = kind_of(request->op);
	struct hermon_vf_object *object = hermon_vf_find_enabled(vf, kind, request->in_mod);
	int err = object ? hermon_vf_disable(vf, object) : -EPERM;

	/* An EQ has no life before or after. */
	return err || kind != VF_EQ ? err : hermon_vf_free(vf, object);
}

#define IN(type)	.in_bytes = sizeof(struct type)
#define OUT(type)	.out_bytes = sizeof(struct type)

static const struct command {
	enum hermon_opcode op;
	hermon_vf_handler *handle;
	u16 in_bytes, out_bytes;
} commands[] = {
	{ CMD_ALLOC_RES, hermon_vf_alloc_res },
	{ CMD_FREE_RES, hermon_vf_free_res },
	{ CMD_WRITE_MTT, hermon_vf_write_mtt, HERMON_MAILBOX_BYTES },
	{ CMD_SW2HW_MPT, hermon_vf_enable_key, IN(hw_mpt) },
	{ CMD_HW2SW_MPT, disable },
	{ CMD_QUERY_MPT, hermon_vf_query_key, OUT(hw_mpt) },

	{ CMD_RST2INIT_QP, hermon_vf_enable_qp, IN(hw_qp_mailbox) },
	{ CMD_INIT2INIT_QP, hermon_vf_modify_qp, IN(hw_qp_mailbox) },
	{ CMD_INIT2RTR_QP, hermon_vf_modify_qp, IN(hw_qp_mailbox) },
	{ CMD_RTR2RTS_QP, hermon_vf_modify_qp, IN(hw_qp_mailbox) },
	{ CMD_RTS2RTS_QP, hermon_vf_modify_qp, IN(hw_qp_mailbox) },
	{ CMD_SQERR2RTS_QP, hermon_vf_modify_qp, IN(hw_qp_mailbox) },
	{ CMD_SQD2SQD_QP, hermon_vf_modify_qp, IN(hw_qp_mailbox) },
	{ CMD_SQD2RTS_QP, hermon_vf_modify_qp, IN(hw_qp_mailbox) },
	{ CMD_RTS2SQD_QP, hermon_vf_modify_qp },
	{ CMD_2ERR_QP, hermon_vf_modify_qp },
	{ CMD_2RST_QP, disable },
	{ CMD_QUERY_QP, hermon_vf_query_qp, OUT(hw_qp_mailbox) },
	{ CMD_QP_ATTACH, hermon_vf_attach, HERMON_GID_BYTES },
	{ CMD_PROMISC, hermon_vf_promisc },

	{ CMD_SW2HW_CQ, hermon_vf_enable_cq, IN(hw_cqc) },
	{ CMD_MODIFY_CQ, hermon_vf_modify_cq, IN(hw_cqc) },
	{ CMD_HW2SW_CQ, disable },
	{ CMD_QUERY_CQ, hermon_vf_query_cq, OUT(hw_cqc) },
	{ CMD_SW2HW_SRQ, hermon_vf_enable_srq, IN(hw_srqc) },
	{ CMD_ARM_SRQ, hermon_vf_arm_srq },
	{ CMD_HW2SW_SRQ, disable },
	{ CMD_QUERY_SRQ, hermon_vf_query_srq, OUT(hw_srqc) },
	{ CMD_SW2HW_EQ, hermon_vf_enable_eq, IN(hw_eqc) },
	{ CMD_MAP_EQ, hermon_vf_map_eq },
	{ CMD_HW2SW_EQ, disable },
	{ CMD_QUERY_EQ, hermon_vf_query_eq, OUT(hw_eqc) },

	{ CMD_QUERY_FW, hermon_vf_query_fw, OUT(hw_query_fw) },
	{ CMD_QUERY_DEV_CAP, hermon_vf_query_dev_cap, OUT(hw_dev_cap) },
	{ CMD_QUERY_ADAPTER, hermon_vf_query_adapter, OUT(hw_query_adapter) },
	{ CMD_QUERY_HCA, hermon_vf_query_hca, OUT(hw_init_hca) },
	{ CMD_QUERY_FUNC_CAP, hermon_vf_query_func_cap, OUT(hw_function_caps) },
	{ CMD_QUERY_PORT, hermon_vf_query_port, OUT(hw_query_port) },
	{ CMD_QUERY_IF_STAT, hermon_vf_query_counters, OUT(hw_counter_set) },
	{ CMD_MAD_IFC, hermon_vf_mad_ifc, MAD_BYTES, MAD_BYTES },
	{ CMD_SET_PORT, hermon_vf_set_port, HERMON_MAILBOX_BYTES },
	{ CMD_SYNC_TPT, run_bare },
	{ CMD_HW_HEALTH_CHECK, run_bare },

	/* A port is open for as long as there are functions, and its filters and counters are ours. */
	{ CMD_NOP, do_nothing },
	{ CMD_INIT_PORT, do_nothing },
	{ CMD_CLOSE_PORT, do_nothing },
	{ CMD_SET_VLAN_FLTR, do_nothing },
	{ CMD_SET_MCAST_FLTR, do_nothing },
	{ CMD_DUMP_ETH_STATS, do_nothing },
};

static const struct command *find_command(u32 op)
{
	const struct command *command;

	for (command = commands; command < commands + ARRAY_SIZE(commands); command++)
		if (command->op == op)
			return command;
	return NULL;
}

static int copy(struct hermon_vf *vf, bool inward, u64 address, void *data, size_t bytes)
{
	unsigned long start = jiffies;
	int err;

	/* The low bits would name another function. */
	if (!IS_ALIGNED(address, HERMON_MAILBOX_BYTES))
		return -EINVAL;
	err = inward ? hermon_copy_from_function(vf->hdev, vf->function, address, data, bytes) :
		       hermon_copy_to_function(vf->hdev, vf->function, address, data, bytes);
	if (!err || hermon_failed(vf->hdev))
		return err;
	hermon_vf_warn(vf, "its memory at %#llx is out of the adapter's reach", address);
	if (jiffies - start > 1)
		vf->barred_until = jiffies + PENALTY * (jiffies - start);
	return err;
}

static size_t input_bytes(const struct command *command, const struct hermon_vf_request *request)
{
	if (command->op == CMD_WRITE_MTT)
		return (WRITE_MTT_HEAD + min(request->in_mod, WRITE_MTT_ENTRIES)) * sizeof(__be64);
	return command->in_bytes;
}

static u8 status_for(struct hermon_vf *vf, int err)
{
	if (err && vf->status)
		return vf->status;
	switch (err) {
	case 0:
		return STATUS_OK;
	case -EPERM:
		return STATUS_BAD_OPCODE;
	case -EINVAL:
		return STATUS_BAD_PARAMETER;
	case -EBUSY:
	case -EADDRINUSE:
		return STATUS_BUSY;
	case -ENOMEM:
	case -ENOSPC:
		return STATUS_OVER_LIMIT;
	}
	return STATUS_INTERNAL;
}

static int handle(struct hermon_vf *vf, const struct command *command,
		  struct hermon_vf_request *request)
{
	int err = 0;

	if (!command)
		return -EPERM;
	if (command->in_bytes)
		err = copy(vf, true, request->value, vf->in, input_bytes(command, request));
	if (err)
		return err;
	memset(vf->out, 0, command->out_bytes);
	return command->handle(vf, request);
}

int hermon_vf_serve(struct hermon_vf *vf)
{
	struct hermon_vf_request request = { .in = vf->in, .out = vf->out };
	const struct command *command;
	struct hw_vhcr vhcr;
	int err, refusal;

	err = copy(vf, true, vf->vhcr, &vhcr, sizeof(vhcr));
	if (err)
		return err;
	request.op = hw_get(&vhcr, VHCR_OPCODE);
	request.op_mod = hw_get(&vhcr, VHCR_OPCODE_MODIFIER);
	request.in_mod = hw_get(&vhcr, VHCR_INPUT_MODIFIER);
	request.value = hw_get64(&vhcr, VHCR_INPUT);
	request.result = hw_get64(&vhcr, VHCR_OUTPUT);
	command = find_command(request.op);

	vf->status = STATUS_OK;
	refusal = handle(vf, command, &request);
	if (hermon_failed(vf->hdev))
		return -EIO;
	if (refusal == -EPERM || (refusal == -EINVAL && !vf->status))
		hermon_vf_warn(vf, "refused command %s (%#05x, modifiers %u and %#x): %pe",
			       hermon_opcode_name(request.op), request.op, request.op_mod,
			       request.in_mod, ERR_PTR(refusal));
	if (!refusal && command->out_bytes)
		err = copy(vf, false, hw_get64(&vhcr, VHCR_OUTPUT), vf->out, command->out_bytes);
	hw_put(&vhcr, VHCR_STATUS, status_for(vf, refusal));
	hw_put64(&vhcr, VHCR_OUTPUT, request.result);
	if (!err)
		err = copy(vf, false, vf->vhcr, &vhcr, sizeof(vhcr));
	if (!err && hw_get(&vhcr, VHCR_EVENT))
		hermon_vf_complete(vf);
	return err;
}
