// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues: a linked list of WQEs that software threads through the buffer. */
#include "internal.h"

static uint32_t srq_size(const struct srq *srq)
{
	return 1u << get(srq->context, SRQC_LOG_SIZE);
}

static uint32_t srq_stride(const struct srq *srq)
{
	return 1u << (STRIDE_SHIFT + get(srq->context, SRQC_LOG_STRIDE));
}

static bool break_srq(struct transport *t, struct srq *srq)
{
	put(srq->context, SRQC_STATE, SRQ_ERROR);
	tp_event(t, EVENT_SRQ_FATAL, srq->object.number);
	return false;
}

static bool count_available(struct transport *t, struct srq *srq)
{
	uint16_t posted;

	if (get(srq->context, SRQC_STATE) == SRQ_ERROR)
		return false;
	if (!receive_posted(t, get(srq->context, SRQC_RECORD), get(srq->context, SRQC_COUNTER),
			    srq_size(srq), &posted))
		return break_srq(t, srq);
	put(srq->context, SRQC_AVAILABLE, posted);
	return true;
}

bool srq_take(struct transport *t, struct srq *srq, struct receive_wqe *wqe)
{
	uint8_t raw[MAX_RECEIVE_WQE_BYTES];
	uint32_t left;

	if (!count_available(t, srq) || !get(srq->context, SRQC_AVAILABLE))
		return false;
	if (!run_read(t, &srq->object.run, srq->next * srq_stride(srq), raw, srq_stride(srq)))
		return break_srq(t, srq);
	receive_parse(wqe, raw + SEGMENT, srq_stride(srq) - SEGMENT);
	wqe->counter = srq->next;
	wqe->pd = get(srq->context, SRQC_PD);
	wqe->srqn = srq->object.number;
	srq->next = get(raw, SRQ_WQE_NEXT) % srq_size(srq);
	put(srq->context, SRQC_COUNTER, get(srq->context, SRQC_COUNTER) + 1);

	left = get(srq->context, SRQC_AVAILABLE) - 1;
	if (left < get(srq->context, SRQC_LIMIT)) {
		put(srq->context, SRQC_LIMIT, 0);
		tp_event(t, EVENT_SRQ_LIMIT, srq->object.number);
	}
	return true;
}

static const char *find_fault(const struct transport *t, const struct srq *srq)
{
	uint64_t record = get(srq->context, SRQC_RECORD), cqn = get(srq->context, SRQC_CQ);

	if (t->config.lacks & FEATURE_SRQ)
		return "no place on a card without SRQs";
	if (!domains_exist(t, get(srq->context, SRQC_PD), get(srq->context, SRQC_XRCD)))
		return "a domain that is reserved or beyond the card's last";
	if (get(srq->context, SRQC_SRQN) != srq->object.number)
		return "another number in its context";
	if (get(srq->context, SRQC_LOG_SIZE) > t->config.log_max_srq_wqes)
		return "too many WQEs";
	if (srq_stride(srq) < SRQ_MIN_STRIDE || srq_stride(srq) > max_receive_stride(t))
		return "a stride out of range";
	if (!record || record % RQ_RECORD_SIZE)
		return "a misaligned doorbell record, or none";
	if (cqn && !object_find(t, KIND_CQ, cqn))
		return "a CQ that the adapter does not own";
	if (get(srq->context, SRQC_COUNTER))
		return "a WQE counter that is not 0";
	return NULL;
}

static uint8_t set_up(struct transport *t, struct srq *srq)
{
	const char *fault = find_fault(t, srq);
	struct buffer buffer = {
		.mtt_high = get(srq->context, SRQC_MTT_HIGH),
		.mtt_low = get(srq->context, SRQC_MTT_LOW),
		.log_page = get(srq->context, SRQC_LOG_PAGE),
		.first_byte = get(srq->context, SRQC_PAGE_OFFSET) * SRQ_OFFSET_UNIT,
		.bytes = srq_size(srq) * srq_stride(srq),
	};

	if (fault)
		return tp_refuse(t, STATUS_BAD_PARAMETER, RULE_BAD_CONTEXT, "SRQ %#x has %s",
				 srq->object.number, fault);
	/* An XRC SRQ may come before any QP of its domain; only it names a CQ. */
	if (t->config.quirks.refuse_srq_domain && get(srq->context, SRQC_XRCD) &&
	    !get(srq->context, SRQC_CQ))
		return STATUS_BAD_PARAMETER;
	object_check_xrcd(t, get(srq->context, SRQC_XRCD));
	return run_load_buffer(t, &srq->object.run, &buffer);
}

uint8_t srq_sw2hw(struct transport *t, struct transport_command *cmd)
{
	struct srq *srq;
	uint8_t status;

	describe_context(t, KIND_SRQ, cmd);
	status = object_check_free(t, KIND_SRQ, cmd->in_modifier);
	if (status)
		return status;
	srq = calloc(1, sizeof(*srq));
	if (!srq)
		return STATUS_INTERNAL;
	srq->object.number = cmd->in_modifier;
	memcpy(srq->context, cmd->in, SRQC_SIZE);
	put(srq->context, SRQC_STATE, 0);
	status = set_up(t, srq);
	if (status) {
		free(srq);
		return status;
	}
	cq_hold(t, get(srq->context, SRQC_CQ), 1);
	object_add(t, KIND_SRQ, &srq->object, srq->context);
	return STATUS_OK;
}

uint8_t srq_hw2sw(struct transport *t, struct transport_command *cmd)
{
	struct srq *srq = object_for_command(t, KIND_SRQ, cmd->in_modifier);

	if (!srq)
		return STATUS_BAD_STATE;
	if (srq->users)
		tp_report(t, RULE_STILL_IN_USE, "a QP still receives from SRQ %#x",
			  cmd->in_modifier);
	run_check_reachable(t, &srq->object.run, get(srq->context, SRQC_RECORD));
	cq_hold(t, get(srq->context, SRQC_CQ), -1);
	put(srq->context, SRQC_STATE, SRQ_SOFTWARE);
	object_output(t, cmd, srq->context, SRQC_SIZE);
	object_remove(t, KIND_SRQ, &srq->object, srq->context);
	return STATUS_OK;
}

uint8_t srq_query(struct transport *t, struct transport_command *cmd)
{
	struct srq *srq = object_for_command(t, KIND_SRQ, cmd->in_modifier);

	if (!srq)
		return STATUS_BAD_STATE;
	count_available(t, srq);
	object_output(t, cmd, srq->context, SRQC_SIZE);
	return STATUS_OK;
}

uint8_t srq_arm(struct transport *t, struct transport_command *cmd)
{
	struct srq *srq = object_for_command(t, KIND_SRQ, cmd->in_modifier);

	if (!srq)
		return STATUS_BAD_STATE;
	put(srq->context, SRQC_LIMIT, cmd->in_param);
	return STATUS_OK;
}
