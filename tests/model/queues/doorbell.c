// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Writes to UAR and BlueFlame pages. A CQ doorbell may come in two halves and a
 * BlueFlame WQE in any number of pieces, so unfinished ones wait in a list.
 */
#include "queues.h"

#define MAX_PARTIAL_WRITES	256
#define MAX_PUSH		(MAX_WQE_BYTES + SEGMENT)
#define CQ_DOORBELL_SIZE	8
#define CQ_REGISTER		UINT32_MAX

struct partial_write {
	LIST_ENTRY(partial_write) link;
	const struct function *by;
	u32 uar;
	u32 place;		/* half of a BlueFlame register, or CQ_REGISTER */
	u8 data[MAX_PUSH];
	bool written[MAX_PUSH];
};

static struct partial_write *find_partial(const struct function *by, u32 uar, u32 place)
{
	struct partial_write *partial;

	LIST_FOREACH(partial, &by->hca->queues->partial_writes, link)
		if (partial->by == by && partial->uar == uar && partial->place == place)
			return partial;
	return NULL;
}

static void drop_partial(struct hca *hca, struct partial_write *partial)
{
	LIST_REMOVE(partial, link);
	hca->queues->partial_write_count--;
	g_free(partial);
}

/* When the list is full the oldest goes, so that one process cannot shut out the others. */
static struct partial_write *add_partial(const struct function *by, u32 uar, u32 place)
{
	struct hca *hca = by->hca;
	struct partial_write *partial = LIST_FIRST(&hca->queues->partial_writes);

	if (hca->queues->partial_write_count == MAX_PARTIAL_WRITES) {
		while (LIST_NEXT(partial, link))
			partial = LIST_NEXT(partial, link);
		drop_partial(hca, partial);
	}
	partial = g_new0(struct partial_write, 1);
	partial->by = by;
	partial->uar = uar;
	partial->place = place;
	LIST_INSERT_HEAD(&hca->queues->partial_writes, partial, link);
	hca->queues->partial_write_count++;
	return partial;
}

/* Drops a push that a killed process left unfinished; with no QP, drops everything. */
void doorbell_forget(struct hca *hca, const struct qp *qp)
{
	struct partial_write *partial = LIST_FIRST(&hca->queues->partial_writes), *next;

	for (; partial; partial = next) {
		next = LIST_NEXT(partial, link);
		if (!qp || (partial->place != CQ_REGISTER &&
			    get(partial->data, CTRL_BLUEFLAME_QPN) == qp->object.number))
			drop_partial(hca, partial);
	}
}

/* Before RTS the doorbell is lost, and the WQE waits for the next one or for a flush. */
static bool wake_send_queue(struct qp *qp)
{
	qp->sq.ever_rung = true;
	if (qpc(qp, QPC_STATE) < QP_RTS) {
		diag_count(qp->hca, 0, DIAG_BAD_DOORBELLS);
		return false;
	}
	qp->sq.rung = true;
	qp_schedule(qp);
	return true;
}

/* Each function has its own UAR pages, so their numbers alone tell nothing. */
static bool is_foreign(const struct function *by, const struct object *object)
{
	if (!object || object->owner == by)
		return false;
	diag_count(by->hca, 0, DIAG_BAD_DOORBELLS);
	violation(by->hca, RULE_FOREIGN_DOORBELL, "a doorbell for %s %#x of function %u",
		  object_types[object->kind].name, object->number, object->owner->number);
	return true;
}

static struct qp *ring_send_queue(const struct function *by, u32 uar, u32 qpn)
{
	struct hca *hca = by->hca;
	struct qp *qp = object_in_slot(hca, KIND_QP, qpn);

	if (is_foreign(by, object_in_slot(hca, KIND_QP, qpn)))
		return NULL;
	if (qp && qp->sq.ring.stride < CHUNK) {
		queue_violation(hca, RULE_BAD_CONTEXT, "QP %#x has a stride too small to send with",
				qpn);
		return NULL;
	}
	if (qp && qp->object.number == qpn && qpc(qp, QPC_UAR) == uar)
		return wake_send_queue(qp) ? qp : NULL;
	diag_count(hca, 0, DIAG_BAD_DOORBELLS);
	/* Verbs users may post to a QP in RESET, and the driver cannot stop them. */
	if (qp)
		queue_violation(hca, RULE_WRONG_DOORBELL,
				"UAR %#x rang for QP %#x; that slot holds QP %#x of UAR %#" PRIx64,
				uar,
				qpn, qp->object.number, qpc(qp, QPC_UAR));
	return NULL;
}

static void ring_cq(const struct function *by, u32 uar, const u8 *doorbell)
{
	struct hca *hca = by->hca;
	u32 cqn = get(doorbell, CQ_DOORBELL_CQN), command = get(doorbell, CQ_DOORBELL_COMMAND);
	struct cq *cq = object_find(hca, KIND_CQ, cqn);
	u8 record[CQ_RECORD_SIZE];

	hca->queues->stats.cq_doorbells++;
	if (is_foreign(by, object_find(hca, KIND_CQ, cqn)))
		return;
	if (!cq || get(cq->context, CQC_UAR) != uar) {
		diag_count(hca, 0, DIAG_BAD_DOORBELLS);
		queue_violation(hca, cq ? RULE_WRONG_DOORBELL : RULE_ABSENT_CQ,
				"UAR %#x rang for CQ %#x, which is not its own",
				uar, cqn);
		return;
	}
	if (command != ARM_ANY && command != ARM_SOLICITED) {
		queue_violation(hca, RULE_CQ_DOORBELL, "CQ %#x got doorbell command %u", cqn,
				command);
		return;
	}
	/* Arming takes no lock, so the record may already show a later arming than this one. */
	if (dma_read(cq->object.owner, get(cq->context, CQC_RECORD), record, sizeof(record)) &&
	    !get(record, CQ_RECORD_COMMAND))
		queue_violation(hca, RULE_CQ_DOORBELL, "CQ %#x was armed before its record", cqn);
	cq_arm(hca, cq, doorbell);
}

static void write_cq_register(const struct function *by, u32 uar, u32 at, const u8 *data,
			      size_t len)
{
	struct partial_write *half = find_partial(by, uar, CQ_REGISTER);
	struct hca *hca = by->hca;

	if (!!half != !!at)
		queue_violation(hca, RULE_CQ_DOORBELL, "a CQ doorbell in UAR %#x is torn", uar);
	if (len == CQ_DOORBELL_SIZE) {
		ring_cq(by, uar, data);
	} else if (!at) {
		half = half ? half : add_partial(by, uar, CQ_REGISTER);
		memcpy(half->data, data, len);
		return;
	} else if (half) {
		memcpy(half->data + at, data, len);
		ring_cq(by, uar, half->data);
	}
	if (half)
		drop_partial(hca, half);
}

void doorbell_write(struct function *by, u32 uar, u32 offset, const u8 *data, size_t len)
{
	struct hca *hca = by->hca;

	if ((offset == UAR_SEND && len == 4) || (offset == UAR_SEND_WIDE && len == 8)) {
		hca->queues->stats.send_doorbells++;
		ring_send_queue(by, uar, get(data + UAR_SEND - offset, SEND_DOORBELL_QPN));
	} else if ((offset == UAR_CQ && (len == 4 || len == 8)) ||
		   (offset == UAR_CQ_LOW && len == 4)) {
		write_cq_register(by, uar, offset - UAR_CQ, data, len);
	} else if (offset != UAR_SEND_WIDE || len != 4) {
		diag_count(hca, 0, DIAG_BAD_DOORBELLS);
		queue_violation(hca, RULE_WRONG_DOORBELL,
				"%zu bytes at %#x of UAR %#x are no doorbell",
				len, offset, uar);
	}
}

/* The pushed copy may serve only for the WQE whose turn it is; else it is just a doorbell. */
static void finish_push(struct hca *hca, const struct partial_write *push)
{
	struct qp *qp = ring_send_queue(push->by, push->uar, get(push->data, CTRL_BLUEFLAME_QPN));

	hca->queues->stats.blueflame_writes++;
	if (!qp || qp->sq.pushed || get(push->data, CTRL_BLUEFLAME_NUMBER) != (u16)qp->sq.next)
		return;
	qp->sq.pushed = g_memdup2(push->data, MAX_PUSH);
}

static bool push_complete(const struct partial_write *push)
{
	size_t len = roundup(get(push->data, CTRL_SIZE) * SEGMENT, CHUNK);

	return !memchr(push->written, false, MAX(len, CHUNK));
}

void blueflame_write(struct hca *hca, u32 uar, u32 offset, const u8 *data, size_t len)
{
	u32 half_size = BIT(limits(hca)->log_blueflame_bytes) / 2;
	u32 at = half_size ? offset % half_size : 0;
	struct partial_write *push;

	if (!len || at + len > MIN(half_size, MAX_PUSH)) {
		queue_violation(hca, RULE_BLUEFLAME, "%zu bytes at %#x fit no BlueFlame register",
				len,
				offset);
		return;
	}
	push = find_partial(hca->physical, uar, offset / half_size);
	if (push && memchr(push->written + at, true, len)) {
		queue_violation(hca, RULE_BLUEFLAME,
				"the last push through UAR %#x was no WQE rounded up to 64 bytes",
				uar);
		drop_partial(hca, push);
		push = NULL;
	}
	push = push ? push : add_partial(hca->physical, uar, offset / half_size);
	memcpy(push->data + at, data, len);
	memset(push->written + at, true, len);
	if (push_complete(push)) {
		finish_push(hca, push);
		drop_partial(hca, push);
	}
}
