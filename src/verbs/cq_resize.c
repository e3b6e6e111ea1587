// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The two operations that move a CQ's pending entries: resizing, and purging a QP's. */

#include "work.h"

/* Copies an entry, whatever its owner bit, to a place where it needs @owner. */
static void copy_entry(struct hermon_cqe *to, const struct hermon_cqe *from, bool owner)
{
	memcpy(to, from, offsetof(struct hermon_cqe, flags));
	to->flags = (from->flags & ~CQE_OWNER) | (owner ? CQE_OWNER : 0);
}

/* The marker has been consumed: the adapter goes on, with the same count, in the new ring. */
void hermon_cq_switch_ring(struct hermon_cq *cq)
{
	lockdep_assert_held(&cq->lock);
	if (!cq->next_pages)
		return;
	cq->pages = cq->next_pages;
	cq->entries = cq->next_entries;
	cq->next_pages = NULL;
	hermon_cq_seek(cq);
}

/* Moves what lies before the marker one place on, into the new ring, closing its gap. */
static void carry_over(struct hermon_cq *cq)
{
	struct hermon_cqe *cqe;
	u32 count;

	for (count = cq->consumed; count - cq->consumed < cq->entries; count++) {
		cqe = hermon_cqe_written(cq, count);
		if (!cqe || (cqe->flags & CQE_OPCODE) == CQE_RESIZE)
			break;
		copy_entry(hermon_cqe(cq->next_pages, cq->next_entries, cq->shift, count + 1), cqe,
			   (count + 1) & cq->next_entries);
	}
	cq->consumed++;
	hermon_cq_switch_ring(cq);
	/* Our stores to the entries before the count that gives one back to the adapter. */
	dma_wmb();
	hermon_cq_publish_consumed(cq);
}

static int ask_firmware(struct hermon_ib *ib, struct hermon_cq *cq, struct hermon_ring *ring,
			u32 entries)
{
	__be32 context[CQC_BYTES / sizeof(__be32)] = {};

	hw_put(context, CQC_LOG_ENTRIES, ilog2(entries));
	hermon_mtt_describe(&ring->buf.mtt, context, CQC_MTT);
	/* The CQ may hold more than fits, or have been overrun. */
	return hermon_command(ib->fw, .op = CMD_MODIFY_CQ, .op_mod = MODIFY_CQ_RESIZE,
			      .in_mod = cq->source.number, HERMON_IN(context),
			      .expect = { STATUS_BAD_SIZE, STATUS_BAD_OBJECT_STATE });
}

static int resize_kernel(struct hermon_ib *ib, struct hermon_cq *cq, struct hermon_ring *ring,
			 u32 entries)
{
	int err;

	spin_lock_irq(&cq->lock);
	cq->next_pages = ring->buf.pages;
	cq->next_entries = entries;
	spin_unlock_irq(&cq->lock);

	err = ask_firmware(ib, cq, ring, entries);

	spin_lock_irq(&cq->lock);
	/* A poller that met the marker has switched, even if the answer then got lost. */
	if (!cq->next_pages)
		err = 0;
	else if (!err)
		carry_over(cq);
	cq->next_pages = NULL;
	spin_unlock_irq(&cq->lock);
	return err;
}

static int resize(struct hermon_ib *ib, struct hermon_cq *cq, u32 entries, bool user, u64 address)
{
	struct hermon_ring ring = {};
	int err;

	err = hermon_ring_alloc(ib, cq->account, &ring, user, address, (size_t)entries << cq->shift,
				IB_ACCESS_LOCAL_WRITE);
	if (err)
		return err;
	/* A process carries its own entries over, afterwards. */
	err = user ? ask_firmware(ib, cq, &ring, entries) : resize_kernel(ib, cq, &ring, entries);
	if (err) {
		hermon_ring_free(ib, cq->account, &ring);
		return err;
	}
	hermon_ring_free(ib, cq->account, &cq->ring);
	cq->ring.umem = ring.umem;
	cq->ring.buf.pages = ring.buf.pages;
	hermon_mtt_move(ib->mem, &cq->ring.buf.mtt, &ring.buf.mtt);
	cq->ibcq.cqe = entries - 1;
	return 0;
}

int hermon_resize_cq(struct ib_cq *ibcq, compat_cqe_count cqe, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibcq->device);
	struct mlx4_ib_resize_cq request = {};
	struct hermon_cq *cq = to_cq(ibcq);
	u32 entries;
	int err;

	if (cqe < 1 || cqe >= ib->caps->cqes)
		return -EINVAL;
	entries = roundup_pow_of_two(cqe + 1);
	err = udata ? hermon_user_request(udata, &request, sizeof(request)) : 0;
	if (err)
		return err;

	mutex_lock(&cq->resize_lock);
	if (entries != ibcq->cqe + 1)
		err = resize(ib, cq, entries, udata, request.buf_addr);
	mutex_unlock(&cq->resize_lock);
	return err;
}

/* Walks back from the newest entry, moving the others up over those of @qp. */
static u32 drop_entries(struct hermon_cq *cq, struct hermon_qp *qp)
{
	u32 count = cq->consumed, dropped = 0;

	while (count - cq->consumed < cq->entries - 1 && hermon_cqe_written(cq, count))
		count++;
	while (count-- != cq->consumed) {
		struct hermon_cqe *cqe = hermon_cqe(cq->pages, cq->entries, cq->shift, count);

		if ((be32_to_cpu(cqe->qp) & CQE_QP) == qp->source.number) {
			if (qp->work->srq && !(cqe->flags & CQE_SEND))
				hermon_srq_retire(qp->work->srq, be16_to_cpu(cqe->wqe));
			dropped++;
		} else if (dropped) {
			copy_entry(hermon_cqe(cq->pages, cq->entries, cq->shift, count + dropped),
				   cqe, (count + dropped) & cq->entries);
		}
	}
	return dropped;
}

static void forget_requests(struct hermon_wq *wq)
{
	spin_lock(&wq->lock);
	wq->head = WQE_FIRST_COUNT;
	wq->tail = WQE_FIRST_COUNT;
	spin_unlock(&wq->lock);
}

/* After a kernel QP has been reset: none of its requests on this CQ will complete. */
void hermon_cq_purge(struct hermon_cq *cq, struct hermon_qp *qp)
{
	mutex_lock(&cq->resize_lock);
	spin_lock_irq(&cq->lock);
	cq->consumed += drop_entries(cq, qp);
	/* Our stores to the entries before the count that gives some back to the adapter. */
	dma_wmb();
	hermon_cq_publish_consumed(cq);
	hermon_cq_seek(cq);
	cq->last_number = HERMON_NO_QP;
	if (qp->ibqp.send_cq == &cq->ibcq)
		forget_requests(&qp->work->sq);
	if (qp->ibqp.recv_cq == &cq->ibcq)
		forget_requests(&qp->work->rq);
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cq->resize_lock);
}
