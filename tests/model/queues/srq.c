// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues: a linked list of WQEs that software threads through the buffer. */
#include "queues.h"

static u32 srq_size(const struct srq *srq)
{
	return 1u << get(srq->context, SRQC_LOG_SIZE);
}

static u32 srq_stride(const struct srq *srq)
{
	return 1u << (STRIDE_SHIFT + get(srq->context, SRQC_LOG_STRIDE));
}

static bool break_srq(struct hca *hca, struct srq *srq)
{
	put(srq->context, SRQC_STATE, SRQ_ERROR);
	event_post_number(hca, EVENT_SRQ_FATAL, srq->object.number);
	return false;
}

static bool count_available(struct hca *hca, struct srq *srq)
{
	u16 posted;

	if (get(srq->context, SRQC_STATE) == SRQ_ERROR)
		return false;
	if (!receive_posted(srq->object.owner, get(srq->context, SRQC_RECORD),
			    get(srq->context, SRQC_COUNTER),
			    srq_size(srq), &posted))
		return break_srq(hca, srq);
	put(srq->context, SRQC_AVAILABLE, posted);
	return true;
}

bool srq_take(struct hca *hca, struct srq *srq, struct receive_wqe *wqe)
{
	u8 raw[MAX_RECEIVE_WQE_BYTES];
	u32 left;

	if (!count_available(hca, srq) || !get(srq->context, SRQC_AVAILABLE))
		return false;
	if (!run_read(&srq->object.run, srq->next * srq_stride(srq), raw, srq_stride(srq)))
		return break_srq(hca, srq);
	receive_parse(wqe, raw + SEGMENT, srq_stride(srq) - SEGMENT);
	wqe->counter = srq->next;
	wqe->pd = get(srq->context, SRQC_PD);
	wqe->srqn = srq->object.number;
	srq->next = get(raw, SRQ_WQE_NEXT) % srq_size(srq);
	put(srq->context, SRQC_COUNTER, get(srq->context, SRQC_COUNTER) + 1);

	left = get(srq->context, SRQC_AVAILABLE) - 1;
	if (left < get(srq->context, SRQC_LIMIT)) {
		put(srq->context, SRQC_LIMIT, 0);
		event_post_number(hca, EVENT_SRQ_LIMIT, srq->object.number);
	}
	return true;
}

static const char *find_fault(const struct hca *hca, const struct srq *srq)
{
	u64 record = get(srq->context, SRQC_RECORD), cqn = get(srq->context, SRQC_CQ);

	if (lacks(hca, CAP_SRQ))
		return "no place on a card without SRQs";
	if (!xrcd_exists(hca, get(srq->context, SRQC_XRCD)))
		return "an XRC domain beyond the card's last";
	if (get(srq->context, SRQC_SRQN) != srq->object.number)
		return "another number in its context";
	if (get(srq->context, SRQC_LOG_SIZE) > limits(hca)->log_srq_wqes)
		return "too many WQEs";
	if (srq_stride(srq) < SRQ_MIN_STRIDE || srq_stride(srq) > max_receive_stride(hca))
		return "a stride out of range";
	if (!record || record % RQ_RECORD_SIZE)
		return "a misaligned doorbell record, or none";
	if (cqn && !object_find(hca, KIND_CQ, cqn))
		return "a CQ that the adapter does not own";
	if (get(srq->context, SRQC_COUNTER))
		return "a WQE counter that is not 0";
	return NULL;
}

static enum status set_up(struct hca *hca, struct srq *srq)
{
	const char *fault = find_fault(hca, srq);
	struct buffer buffer = {
		.mtt_high = get(srq->context, SRQC_MTT_HIGH),
		.mtt_low = get(srq->context, SRQC_MTT_LOW),
		.log_page = get(srq->context, SRQC_LOG_PAGE),
		.first_byte = get(srq->context, SRQC_PAGE_OFFSET) * SRQ_OFFSET_UNIT,
		.bytes = srq_size(srq) * srq_stride(srq),
	};

	if (fault)
		return queue_refuse(hca, STATUS_BAD_PARAMETER, RULE_BAD_CONTEXT, "SRQ %#x has %s",
				    srq->object.number, fault);
	/* An XRC SRQ may come before any QP of its domain; only it names a CQ. */
	if (hca->queues->quirks.refuse_srq_domain && get(srq->context, SRQC_XRCD) &&
	    !get(srq->context, SRQC_CQ))
		return STATUS_BAD_PARAMETER;
	object_check_xrcd(hca, get(srq->context, SRQC_XRCD));
	return run_load_buffer(srq->object.owner, &srq->object.run, &buffer);
}

static enum status srq_sw2hw(struct hca *hca, struct command *command)
{
	struct srq *srq;
	enum status status;

	describe_context(hca, KIND_SRQ, command);
	status = object_check_free(hca, KIND_SRQ, command->in_modifier);
	if (status)
		return status;
	srq = g_new0(struct srq, 1);
	srq->object = (struct object){
		command->owner, KIND_SRQ, command->in_modifier, srq->context,
	};
	memcpy(srq->context, command->in, SRQC_SIZE);
	put(srq->context, SRQC_STATE, 0);
	status = set_up(hca, srq);
	if (status) {
		g_free(srq);
		return status;
	}
	cq_hold(hca, get(srq->context, SRQC_CQ), 1, false);
	object_add(&srq->object);
	return STATUS_OK;
}

static enum status srq_hw2sw(struct hca *hca, struct command *command)
{
	struct srq *srq = object_for_command(hca, KIND_SRQ, command->in_modifier);

	if (!srq)
		return STATUS_BAD_STATE;
	if (srq->users)
		queue_violation(hca, RULE_STILL_IN_USE, "a QP still receives from SRQ %#x",
				command->in_modifier);
	object_check_reachable(&srq->object, get(srq->context, SRQC_RECORD));
	cq_hold(hca, get(srq->context, SRQC_CQ), -1, false);
	put(srq->context, SRQC_STATE, SRQ_SOFTWARE);
	object_output(hca, command, srq->context, SRQC_SIZE);
	object_remove(&srq->object);
	return STATUS_OK;
}

static enum status srq_query(struct hca *hca, struct command *command)
{
	struct srq *srq = object_for_command(hca, KIND_SRQ, command->in_modifier);

	if (!srq)
		return STATUS_BAD_STATE;
	count_available(hca, srq);
	object_output(hca, command, srq->context, SRQC_SIZE);
	return STATUS_OK;
}

static enum status srq_arm(struct hca *hca, struct command *command)
{
	struct srq *srq = object_for_command(hca, KIND_SRQ, command->in_modifier);

	if (!srq)
		return STATUS_BAD_STATE;
	put(srq->context, SRQC_LIMIT, command->in_value);
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "SW2HW_SRQ", CMD_SW2HW_SRQ, .in = &opaque_mailbox, .owner = NEW_OWNER, .run = srq_sw2hw },
	{ "HW2SW_SRQ", CMD_HW2SW_SRQ, .op_modifiers = OUTPUT_OPTIONAL, .run = srq_hw2sw },
	{ "QUERY_SRQ", CMD_QUERY_SRQ, .run = srq_query },
	{ "ARM_SRQ", CMD_ARM_SRQ, .run = srq_arm },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
	setting_register(hca, "refuse-srq-domain", &hca->queues->quirks.refuse_srq_domain, 1,
			 "an SRQ that is not for XRC must name domain 0");
}

const struct part srq_part = { .create = create };
