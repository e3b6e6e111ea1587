// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's way into and out of the adapter: RST2INIT_QP, QUERY_QP and 2RST_QP. */
#include "internal.h"

static uint32_t stride_of(const struct qp *qp, unsigned int field)
{
	return 1u << (STRIDE_SHIFT + qpc(qp, field));
}

/* Returns the size of the buffer, in which the ring with the larger stride comes first. */
static uint32_t lay_out_rings(struct qp *qp)
{
	struct ring *sq = &qp->sq.ring, *rq = &qp->rq;

	sq->size = 1u << qpc(qp, QPC_LOG_SQ_SIZE);
	sq->stride = stride_of(qp, QPC_LOG_SQ_STRIDE);
	if (!qpc(qp, QPC_USES_SRQ) && qpc(qp, QPC_SERVICE) != SERVICE_XRC) {
		rq->size = 1u << qpc(qp, QPC_LOG_RQ_SIZE);
		rq->stride = stride_of(qp, QPC_LOG_RQ_STRIDE);
	}
	if (rq->stride > sq->stride)
		sq->offset = rq->size * rq->stride;
	else
		rq->offset = sq->size * sq->stride;
	return sq->size * sq->stride + rq->size * rq->stride;
}

static uint32_t special_index(const struct qp *qp)
{
	return qp->t->special_base ? qp->object.number - qp->t->special_base : UINT32_MAX;
}

bool qp_is_qp0(const struct qp *qp)
{
	return qpc(qp, QPC_SERVICE) == SERVICE_MLX && special_index(qp) < TRANSPORT_PORTS;
}

static uint32_t features_needed(const struct qp *qp)
{
	static const uint32_t by_service[SERVICE_MLX + 1] = {
		[SERVICE_RC] = FEATURE_RC, [SERVICE_UC] = FEATURE_UC, [SERVICE_UD] = FEATURE_UD,
		[SERVICE_XRC] = FEATURE_XRC,
	};

	return by_service[qpc(qp, QPC_SERVICE)];
}

static const char *find_fault(const struct qp *qp)
{
	const struct transport *t = qp->t;
	uint32_t most_wqes = 1u << t->config.log_max_qp_wqes;

	if (!qp_is_reliable(qp) && !qp_is_datagram(qp) && qpc(qp, QPC_SERVICE) != SERVICE_UC)
		return "an unknown service type";
	if (t->config.lacks & features_needed(qp))
		return "a service type that the card lacks";
	if (!domains_exist(t, qpc(qp, QPC_PD), qpc(qp, QPC_XRCD)))
		return "a domain that is reserved or beyond the card's last";
	/* An XRC target never sends, and mlx4 gives its ring a smaller stride. */
	if ((qp->sq.ring.stride < CHUNK && qpc(qp, QPC_SERVICE) != SERVICE_XRC) ||
	    qp->sq.ring.stride > stride_for(t->config.max_send_bytes) ||
	    qp->rq.stride > max_receive_stride(t))
		return "a stride out of range";
	if (qp->sq.ring.size > most_wqes || qp->rq.size > most_wqes)
		return "too many WQEs";
	if (!object_find(t, KIND_CQ, qpc(qp, QPC_SEND_CQ)) ||
	    !object_find(t, KIND_CQ, qpc(qp, QPC_RECEIVE_CQ)))
		return "a CQ that the adapter does not own";
	if (qpc(qp, QPC_USES_SRQ) && !object_find(t, KIND_SRQ, qpc(qp, QPC_SRQN)))
		return "an SRQ that the adapter does not own";
	if (qp->rq.size && (!qpc(qp, QPC_RECORD) || qpc(qp, QPC_RECORD) % RQ_RECORD_SIZE))
		return "a misaligned doorbell record, or none";
	return NULL;
}

/* Only the kernel makes special QPs, so their UAR shows which one is the driver's own. */
static void check_privileges(struct qp *qp)
{
	struct transport *t = qp->t;

	if (qpc(qp, QPC_SERVICE) == SERVICE_MLX) {
		t->driver_uar = qpc(qp, QPC_UAR);
		t->driver_uar_known = true;
	}
	if ((qpc(qp, QPC_RESERVED_LKEY) || qpc(qp, QPC_FAST_REGISTER)) && t->driver_uar_known &&
	    qpc(qp, QPC_UAR) != t->driver_uar)
		tp_report(t, RULE_PRIVILEGED_QP,
			  "QP %#x can reach any memory, and its UAR is not the driver's",
			  qp->object.number);
}

static uint8_t set_up(struct qp *qp)
{
	struct buffer buffer = {
		.mtt_high = qpc(qp, QPC_MTT_HIGH),
		.mtt_low = qpc(qp, QPC_MTT_LOW),
		.log_page = qpc(qp, QPC_LOG_PAGE),
		.first_byte = qpc(qp, QPC_PAGE_OFFSET) * QP_OFFSET_UNIT,
		.bytes = lay_out_rings(qp),
	};
	const char *fault = find_fault(qp);
	uint32_t qpn = qp->object.number;

	if (fault)
		return tp_refuse(qp->t, STATUS_BAD_PARAMETER, RULE_BAD_CONTEXT, "QP %#x has %s", qpn,
				 fault);
	if (qpc(qp, QPC_SERVICE) == SERVICE_MLX && special_index(qp) >= SPECIAL_QPS)
		return tp_refuse(qp->t, STATUS_BAD_PARAMETER, RULE_SPECIAL_QP,
				 "QP %#x has the MLX service outside the special block", qpn);
	if (qpc(qp, QPC_MIGRATION) != MIGRATION_MIGRATED)
		tp_report(qp->t, RULE_MIGRATION_STATE, "QP %#x does not start as migrated", qpn);
	if (qpc(qp, QPC_USES_SRQ) && !qpc(qp, QPC_NO_CREDITS))
		tp_report(qp->t, RULE_SRQ_CREDITS, "QP %#x has an SRQ and offers credits", qpn);
	object_check_xrcd(qp->t, qpc(qp, QPC_XRCD));
	check_privileges(qp);
	return run_load_buffer(qp->t, &qp->object.run, &buffer);
}

static void hold_queues(struct qp *qp, int change)
{
	struct srq *srq = object_find(qp->t, KIND_SRQ, qpc(qp, QPC_SRQN));

	cq_hold(qp->t, qpc(qp, QPC_SEND_CQ), change);
	cq_hold(qp->t, qpc(qp, QPC_RECEIVE_CQ), change);
	if (qpc(qp, QPC_USES_SRQ) && srq && (change > 0 || srq->users))
		srq->users += change;
	if (qp->t->ops.qp_owned)
		qp->t->ops.qp_owned(qp->t->ctx, qp->object.number, change > 0);
}

uint8_t qp_create(struct transport *t, struct transport_command *cmd)
{
	uint8_t status;
	struct qp *qp;

	describe_context(t, KIND_QP, cmd);
	if (object_in_slot(t, KIND_QP, cmd->in_modifier))
		return STATUS_BAD_QP_STATE;
	status = object_check_free(t, KIND_QP, cmd->in_modifier);
	if (status)
		return status;
	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return STATUS_INTERNAL;
	qp->t = t;
	qp->object.number = cmd->in_modifier;
	qp->requester.timer.expire = retry_timer_expired;
	TAILQ_INIT(&qp->sq.wqes);
	TAILQ_INIT(&qp->responder.answers);
	qp_take_initial_fields(qp, cmd->in + QP_MAILBOX_CONTEXT);
	status = set_up(qp);
	if (status) {
		free(qp);
		return status;
	}
	sq_check_initialised(qp);
	hold_queues(qp, 1);
	object_add(t, KIND_QP, &qp->object, qp->context);
	return STATUS_OK;
}

static void output_context(struct qp *qp, struct transport_command *cmd)
{
	uint8_t mailbox[QP_MAILBOX_CONTEXT + QPC_SIZE] = {};
	const struct requester *r = &qp->requester;

	put(qp->context, QPC_SEND_PSN, r->fresh_psn);
	put(qp->context, QPC_ACKED_PSN, r->unacked_psn - 1);
	put(qp->context, QPC_RETRIES_LEFT, r->retries);
	put(qp->context, QPC_RNR_RETRIES_LEFT, r->rnr_retries);
	put(qp->context, QPC_SQ_COUNTER, qp->sq.next);
	memcpy(mailbox + QP_MAILBOX_CONTEXT, qp->context, QPC_SIZE);
	if (!qp->has_primary)
		put(mailbox + QP_MAILBOX_CONTEXT, PRIMARY(PATH_SCHEDULE),
		    qp->t->config.quirks.unset_schedule);
	object_output(qp->t, cmd, mailbox, sizeof(mailbox));
}

uint8_t qp_query(struct transport *t, struct transport_command *cmd)
{
	static const uint8_t in_reset[QP_MAILBOX_CONTEXT + QPC_SIZE];
	struct qp *qp = object_for_command(t, KIND_QP, cmd->in_modifier);

	if (qp)
		output_context(qp, cmd);
	else
		object_output(t, cmd, in_reset, sizeof(in_reset));
	return STATUS_OK;
}

/* Frees memory and nothing else, so it also serves when the whole adapter goes. */
void qp_free_parts(struct qp *qp)
{
	while (!TAILQ_EMPTY(&qp->sq.wqes)) {
		struct send_wqe *wqe = TAILQ_FIRST(&qp->sq.wqes);

		TAILQ_REMOVE(&qp->sq.wqes, wqe, link);
		free(wqe);
	}
	answer_drop_all(qp);
	free(qp->responder.results);
	free(qp->responder.wqe);
	free(qp->sq.pushed);
	free(qp->sq.prefetch);
}

uint8_t qp_reset(struct transport *t, struct transport_command *cmd)
{
	struct qp *qp = object_for_command(t, KIND_QP, cmd->in_modifier);

	if (!qp)
		return STATUS_BAD_QP_STATE;
	/* Silicon would have acknowledged a message before software could act on its CQE. */
	if (TAILQ_EMPTY(&qp->responder.answers))
		answer_step(qp);
	if (!(cmd->op_modifier & MOD_RESET_DIRECTLY)) {
		qp_enter_error(qp);
		for (uint32_t i = 0; i <= qp->sq.ring.size + qp->rq.size && qp_flush_step(qp); i++)
			;
	}
	run_check_reachable(t, &qp->object.run, qp->rq.size ? qpc(qp, QPC_RECORD) : 0);
	put(qp->context, QPC_STATE, QP_RESET);
	if (cmd->out_param)
		output_context(qp, cmd);
	tp_timer_stop(t, &qp->requester.timer);
	tp_timer_stop(t, &qp->flush_timer);
	tp_unschedule(qp);
	doorbell_forget(t, qp);
	hold_queues(qp, -1);
	qp_free_parts(qp);
	object_remove(t, KIND_QP, &qp->object, qp->context);
	return STATUS_OK;
}

uint8_t qp_configure_special(struct transport *t, struct transport_command *cmd)
{
	const struct table *table = &t->tables[KIND_QP];
	uint32_t base = cmd->in_modifier;

	if (base % SPECIAL_QPS || base > NUMBER_MASK ||
	    (base && base % table->size < table->reserved))
		return tp_refuse(t, STATUS_BAD_PARAMETER, RULE_SPECIAL_QP,
				 "the special QPs cannot start at %#x", base);
	t->special_base = base;
	return STATUS_OK;
}
