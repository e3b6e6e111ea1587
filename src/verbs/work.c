// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prepares the rings of the kernel's own QPs and SRQs. */

#include <linux/bitfield.h>
#include "send.h"

static void *wqe_at(const struct hermon_ring *ring, const struct hermon_shape *shape, u32 index)
{
	return hermon_buf_at(ring->buf.pages, shape->offset + (index << shape->shift));
}

static void init_wq(struct hermon_wq *wq, struct hermon_request *requests,
		    const struct hermon_ring *ring, const struct hermon_shape *shape)
{
	u32 i;

	wq->head = WQE_FIRST_COUNT;
	wq->tail = WQE_FIRST_COUNT;
	wq->mask = shape->wqes - 1;
	wq->room = shape->room;
	wq->sges = shape->sges;
	wq->requests = requests;
	for (i = 0; i < shape->wqes; i++)
		requests[i].wqe = wqe_at(ring, shape, i);
}

int hermon_qp_work_alloc(struct hermon_ib *ib, struct hermon_qp *qp)
{
	struct hermon_work *work;

	work = kvzalloc(struct_size(work, requests, qp->send.wqes + qp->recv.wqes), GFP_KERNEL);
	if (!work)
		return -ENOMEM;
	spin_lock_init(&work->sq.lock);
	spin_lock_init(&work->rq.lock);
	init_wq(&work->sq, work->requests, &qp->ring, &qp->send);
	init_wq(&work->rq, work->requests + qp->send.wqes, &qp->ring, &qp->recv);
	work->sq.work = work;
	work->rq.work = work;
	work->qp = qp;
	INIT_WORK(&work->event_work, hermon_qp_deliver_events);
	work->srq = qp->ibqp.srq ? to_srq(qp->ibqp.srq)->work : NULL;
	work->type = qp->ibqp.qp_type;
	work->doorbell = ib->mem->uar + UAR_SEND_DOORBELL;
	work->doorbell_word = FIELD_PREP(SEND_DOORBELL_QP, qp->source.number);
	work->signal_all = qp->signal_all ? cpu_to_be32(WQE_SIGNAL) : 0;
	work->headroom = hermon_headroom(qp->send.shift);
	qp->work = work;
	return 0;
}

/* Makes every slot invalid for the first lap. */
void hermon_send_ring_clear(struct hermon_qp *qp)
{
	u32 i;

	for (i = 0; i < qp->send.wqes; i++) {
		struct hermon_wqe_control *control = wqe_at(&qp->ring, &qp->send, i);

		control->opcode = cpu_to_be32(WQE_OWNER);
		control->size = 0;
		wqe_stamp(control, 1U << qp->send.shift);
	}
	if (qp->work) {
		qp->work->sq.head = WQE_FIRST_COUNT;
		qp->work->long_wqes = 0;
	}
}

/*
 * An SRQ's WQEs complete in any order, so the free ones form a linked list,
 * which the adapter follows too.
 */
int hermon_srq_work_alloc(struct hermon_srq *srq)
{
	const struct hermon_shape *shape = &srq->shape;
	struct hermon_srq_work *work;
	u32 i, segment;

	work = kvzalloc(struct_size(work, requests, shape->wqes), GFP_KERNEL);
	if (!work)
		return -ENOMEM;
	spin_lock_init(&work->wq.lock);
	init_wq(&work->wq, work->requests, &srq->ring, shape);
	work->wq.head = 0;
	work->wq.tail = work->wq.mask;
	for (i = 0; i < shape->wqes; i++) {
		void *wqe = work->requests[i].wqe;

		((struct hermon_srq_link *)wqe)->next = cpu_to_be16((i + 1) & work->wq.mask);
		/* The slot may be longer than the longest list. */
		for (segment = 1; segment < 1U << (shape->shift - WQE_SEGMENT_SHIFT); segment++)
			((struct hermon_wqe_pointer *)wqe)[segment] = WQE_END_OF_LIST;
	}
	srq->work = work;
	return 0;
}
