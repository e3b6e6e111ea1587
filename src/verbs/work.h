/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What posting and polling need. Only the kernel's own queues have this, and all that
 * can be worked out in advance is worked out when the queue is made.
 */
#ifndef HERMON_VERBS_WORK_H
#define HERMON_VERBS_WORK_H

#include "queue.h"

/* One place in a ring. */
struct hermon_request {
	u64 wr_id;
	void *wqe;
};

struct hermon_wq {
	/* Covers @head and the ring. In an SRQ, @tail too. */
	spinlock_t lock;
	/* Requests posted and completed, free-running. In an SRQ, the ends of the free list. */
	u32 head, tail;
	/* The ring's size, less one. */
	u32 mask;
	u32 room, sges;
	bool dead;
	struct hermon_request *requests;
	struct hermon_work *work;
	struct list_head cq_link;
};

/* Of a QP. */
struct hermon_work {
	struct hermon_wq sq, rq;
	struct hermon_qp *qp;
	struct hermon_srq_work *srq;
	enum ib_qp_type type;

	void __iomem *doorbell;
	u32 doorbell_word;
	/* WQE_SIGNAL if every request makes a completion. */
	__be32 signal_all;
	/* Under sq.lock: the WQEs that left more to stamp than their kind of QP always does. */
	u32 long_wqes;
	u32 headroom;
	/* For the headers of QP0 and QP1. */
	u32 psn, qkey;
	u16 pkey_index;
	/* Events that wait for the consumer's handler, a bit for each type. */
	atomic_t events;
	struct work_struct event_work;
	struct hermon_request requests[];
};

struct hermon_srq_work {
	struct hermon_wq wq;
	u16 posted;
	struct hermon_request requests[];
};

static __always_inline struct hermon_request *hermon_request(const struct hermon_wq *wq, u32 count)
{
	return &wq->requests[count & wq->mask];
}

/* The first request for which a QP's work queue has no room. */
static __always_inline u32 hermon_wq_end(struct hermon_wq *wq)
{
	/* Pairs with the poller's store: it has read the ids in the slots that we reuse. */
	return smp_load_acquire(&wq->tail) + wq->room;
}

/* Counts requests as posted. Returns whether there is an adapter to tell. */
static __always_inline bool hermon_wq_advance(struct hermon_wq *wq, u32 head)
{
	/* Pairs with the flush of a dead queue, which then reads their ids. */
	smp_store_release(&wq->head, head);
	if (likely(!wq->dead))
		return true;
	hermon_flush_kick(to_ib(wq->work->qp->ibqp.device));
	return false;
}

/* Frees the slots up to request number @count, and returns its id. */
static __always_inline u64 hermon_wq_retire(struct hermon_wq *wq, u32 count)
{
	u64 wr_id = hermon_request(wq, count)->wr_id;

	/* Pairs with hermon_wq_end(): the id is read before its slot is free. */
	smp_store_release(&wq->tail, count + 1);
	return wr_id;
}

/* Returns a WQE to the SRQ's free list, and its request's id. Interrupts are off. */
static __always_inline u64 hermon_srq_retire(struct hermon_srq_work *srq, u32 index)
{
	struct hermon_wq *wq = &srq->wq;
	u64 wr_id;

	index &= wq->mask;
	spin_lock(&wq->lock);
	wr_id = srq->requests[index].wr_id;
	((struct hermon_srq_link *)srq->requests[wq->tail].wqe)->next = cpu_to_be16(index);
	wq->tail = index;
	spin_unlock(&wq->lock);
	return wr_id;
}

/* qp_special.c */
int hermon_post_special(struct hermon_work *work, const struct ib_send_wr *wr,
			const struct ib_send_wr **bad);

#endif
