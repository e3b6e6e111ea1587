// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Delivers a QP's events, and makes up for those that an EQ has lost. */

#include "work.h"

/* In the order in which a QP can have them. */
static const struct qp_event {
	enum hermon_event_type type;
	enum ib_event_type verbs;
} qp_events[] = {
	{ EVENT_ESTABLISHED, IB_EVENT_COMM_EST },
	{ EVENT_MIGRATION_FAILED, IB_EVENT_PATH_MIG_ERR },
	{ EVENT_PATH_MIGRATED, IB_EVENT_PATH_MIG },
	{ EVENT_SQ_DRAINED, IB_EVENT_SQ_DRAINED },
	{ EVENT_INVALID_REQUEST, IB_EVENT_QP_REQ_ERR },
	{ EVENT_ACCESS_VIOLATION, IB_EVENT_QP_ACCESS_ERR },
	{ EVENT_QP_FATAL, IB_EVENT_QP_FATAL },
	{ EVENT_LAST_WQE, IB_EVENT_QP_LAST_WQE_REACHED },
};

static void call_handler(struct ib_qp *ibqp, u32 types)
{
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(qp_events) && ibqp->event_handler; i++) {
		event.event = qp_events[i].verbs;
		if (types & BIT(qp_events[i].type))
			ibqp->event_handler(&event, ibqp->qp_context);
	}
}

void hermon_qp_deliver_events(struct work_struct *event_work)
{
	struct hermon_work *work = container_of(event_work, struct hermon_work, event_work);

	call_handler(&work->qp->ibqp, atomic_xchg(&work->events, 0));
}

void hermon_qp_on_event(struct hermon_source *source, enum hermon_event_type type)
{
	struct hermon_qp *qp = container_of(source, struct hermon_qp, source);
	bool error = type == EVENT_INVALID_REQUEST || type == EVENT_ACCESS_VIOLATION;

	atomic_andnot(BIT(error ? EVENT_QP_FATAL : type), &qp->due);
	/* The core lets a kernel consumer's handler sleep. Its own, for a process, never do. */
	if (!qp->work) {
		call_handler(&qp->ibqp, BIT(type));
		return;
	}
	atomic_or(BIT(type), &qp->work->events);
	queue_work(hermon_verbs_wq, &qp->work->event_work);
}

/* The context does not say why a QP is in error, so any such event becomes the general one. */
static u32 events_behind(const void *context)
{
	u32 state = hw_get(context, QPC_STATE), types = 0;

	if (state == QP_STATE_RTR && hw_get(context, QPC_MESSAGES_RECEIVED))
		types |= BIT(EVENT_ESTABLISHED);
	if (hw_get(context, QPC_MIGRATION) == MIGRATION_MIGRATED)
		types |= BIT(EVENT_PATH_MIGRATED);
	if (state == QP_STATE_DRAINED)
		types |= BIT(EVENT_SQ_DRAINED);
	if (state == QP_STATE_ERROR)
		types |= BIT(EVENT_QP_FATAL) | BIT(EVENT_LAST_WQE);
	return types;
}

void hermon_qp_recheck(struct hermon_qp *qp, u64 types)
{
	__be32 box[QP_MAILBOX_BYTES / sizeof(__be32)];
	struct hermon_cmd query = { .op = CMD_QUERY_QP, .in_mod = qp->source.number, HERMON_OUT(box) };
	struct hermon_ib *ib = to_ib(qp->ibqp.device);
	unsigned int i;

	mutex_lock(&qp->lock);
	types &= atomic_read(&qp->due);
	if (!types || hermon_cmd_run(ib->fw, &query))
		goto unlock;
	types &= events_behind((void *)box + QP_CONTEXT);
	/* The real one may be on its way. */
	if (types)
		hermon_events_drain(ib->events);
	for (i = 0; i < ARRAY_SIZE(qp_events); i++)
		if (types & atomic_read(&qp->due) & BIT(qp_events[i].type))
			hermon_source_raise(ib->events->vectors, &qp->source, qp_events[i].type);
unlock:
	mutex_unlock(&qp->lock);
}
