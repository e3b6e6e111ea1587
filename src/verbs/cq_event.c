// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Delivers a CQ's events, and makes up for those that an EQ has lost. */

#include <linux/bitfield.h>
#include "queue.h"

/*
 * ib_free_cq() cancels a CQ's work before it tells us, and not every kernel has pre_destroy_cq.
 * But the CQ has no QP by then, and so nothing to announce: such a CQ's handler is not called.
 */
enum { UNMUTED, MUTED, MUTED_WITH_EVENT };

void hermon_cq_on_event(struct hermon_source *source, enum hermon_event_type type)
{
	struct hermon_cq *cq = container_of(source, struct hermon_cq, source);
	struct ib_cq *ibcq = &cq->ibcq;

	if (unlikely(type == EVENT_CQ_ERROR)) {
		struct ib_event event = {
			.device = ibcq->device, .element.cq = ibcq, .event = IB_EVENT_CQ_ERR,
		};

		WRITE_ONCE(cq->broken, true);
		if (ibcq->event_handler)
			ibcq->event_handler(&event, ibcq->cq_context);
		return;
	}
	if (unlikely(READ_ONCE(cq->mute)) && cmpxchg(&cq->mute, MUTED, MUTED_WITH_EVENT) != UNMUTED)
		return;
	WRITE_ONCE(cq->armed, false);
	WRITE_ONCE(cq->sequence, cq->sequence + 1);
	if (likely(ibcq->comp_handler))
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

/* Withdrawing the last QP then waits for a handler that is running. */
void hermon_cq_mute(struct hermon_cq *cq)
{
	WRITE_ONCE(cq->mute, MUTED);
}

/* The consumer arms the CQ again only when it hears of the event. */
void hermon_cq_unmute(struct hermon_cq *cq)
{
	if (xchg(&cq->mute, UNMUTED) == MUTED_WITH_EVENT)
		hermon_source_raise(cq->eq->vector, &cq->source, EVENT_COMPLETION);
}

static bool kernel_cq_is_due(struct hermon_cq *cq)
{
	u32 armed_at = be32_to_cpu(READ_ONCE(cq->record.cpu[CQ_RECORD_ARM]));
	bool due;

	spin_lock_irq(&cq->lock);
	due = READ_ONCE(cq->armed) &&
	      ((cq->consumed ^ armed_at) & CQ_COUNT || hermon_cqe_written(cq, cq->consumed));
	spin_unlock_irq(&cq->lock);
	return due;
}

static bool user_cq_is_due(struct hermon_cq *cq)
{
	u32 arm = hermon_record_peek(&cq->record, CQ_RECORD_ARM);
	u32 consumed = hermon_record_peek(&cq->record, CQ_RECORD_CONSUMED);
	u32 entries;
	u8 flags;

	/* A process has armed its CQ since the last event if it has caught up with our sequence. */
	if ((FIELD_GET(CQ_ARM_SEQUENCE, arm) - READ_ONCE(cq->sequence)) & FIELD_MAX(CQ_ARM_SEQUENCE))
		return false;
	/* A process can make a resize take for ever. */
	if ((consumed ^ arm) & CQ_COUNT || !mutex_trylock(&cq->resize_lock))
		return true;
	entries = cq->ibcq.cqe + 1;
	if (ib_umem_copy_from(&flags, cq->ring.umem, (((consumed & (entries - 1)) + 1) << cq->shift) - 1,
			      sizeof(flags)))
		flags = 0;
	mutex_unlock(&cq->resize_lock);
	return !(flags & CQE_OWNER) == !(consumed & entries);
}

void hermon_cq_recheck(struct hermon_cq *cq, u64 types)
{
	__be32 context[CQC_BYTES / sizeof(__be32)] = {};
	struct hermon_ib *ib = to_ib(cq->ibcq.device);
	u32 sequence = READ_ONCE(cq->sequence);
	bool completion = false, error;
	int err;

	/* It is armed, and an entry has come since. */
	if (types & BIT(EVENT_COMPLETION))
		completion = cq->pages ? kernel_cq_is_due(cq) : user_cq_is_due(cq);
	error = types & BIT(EVENT_CQ_ERROR) && !READ_ONCE(cq->broken);
	if (!completion && !error)
		return;

	/* Only the adapter knows whether that entry was one that the consumer asked to hear of. */
	err = hermon_command(ib->fw, .op = CMD_QUERY_CQ, .in_mod = cq->source.number,
			     HERMON_OUT(context), .expect = { STATUS_BAD_OPCODE });
	if (!err)
		completion &= hw_get(context, CQC_STATE) == CQC_STATE_FIRED;
	error &= hw_get(context, CQC_STATUS) != 0;
	if (!completion && !error)
		return;

	/* An event too many would put the arming sequence out of step. */
	hermon_events_drain(ib->events);
	if (completion && READ_ONCE(cq->sequence) == sequence)
		hermon_source_raise(cq->eq->vector, &cq->source, EVENT_COMPLETION);
	if (error && !READ_ONCE(cq->broken))
		hermon_source_raise(cq->eq->vector, &cq->source, EVENT_CQ_ERROR);
}
