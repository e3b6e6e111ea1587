// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The scheduler, which shares the adapter's time among the QPs that have work. */
#include "ethernet/ethernet.h"

/* A step is one packet, or one WQE. */
#define STEPS_PER_RUN	256
#define STEPS_PER_TURN	16
/* Between runs, so that a guest whose clock counts instructions still makes progress. */
#define PAUSE		USEC

/* False when the QP has nothing to do until a doorbell, a packet or a timer. */
static bool step(struct qp *qp)
{
	bool answered;

	BLAME(qp->object.owner);
	if (qp_on_ethernet(qp) && qp_can_receive(qp) && qpc(qp, QPC_STATE) != QP_SQE &&
	    pause_blocks(qp))
		return false;
	answered = answer_step(qp);
	switch (qpc(qp, QPC_STATE)) {
	case QP_RTS:
	case QP_DRAINING:
		return requester_step(qp) || answered;
	case QP_SQE:
	case QP_ERROR:
		return qp_flush_step(qp) || answered;
	default:
		return answered;
	}
}

static void run(struct hca *hca, struct timer *timer)
{
	struct queues *queues = hca->queues;
	unsigned int steps = 0;

	timer_stop(timer);
	if (!hca_running(hca))
		return;
	queues->woken = true;
	while (steps < STEPS_PER_RUN && !TAILQ_EMPTY(&queues->ready)) {
		struct qp *qp = TAILQ_FIRST(&queues->ready);
		bool busy = true;

		qp_unschedule(qp);
		for (int turn = 0; busy && turn < STEPS_PER_TURN; turn++, steps++)
			busy = step(qp);
		if (busy)
			qp_schedule(qp);
	}
	queues->woken = false;
	if (!TAILQ_EMPTY(&queues->ready))
		timer_start(hca, timer, PAUSE, run);
}

void queues_run(struct hca *hca)
{
	if (hca->queues->woken)
		run(hca, &hca->queues->timer);
}

void qp_schedule(struct qp *qp)
{
	struct queues *queues = qp->hca->queues;

	if (qp->scheduled)
		return;
	qp->scheduled = true;
	TAILQ_INSERT_TAIL(&queues->ready, qp, link);
	if (!queues->woken)
		timer_start(qp->hca, &queues->timer, 0, run);
	queues->woken = true;
}

void qp_unschedule(struct qp *qp)
{
	if (qp->scheduled)
		TAILQ_REMOVE(&qp->hca->queues->ready, qp, link);
	qp->scheduled = false;
}

static void create(struct hca *hca)
{
	hca->queues = g_new0(struct queues, 1);
}

static void forget(struct hca *hca)
{
	struct queues *queues = hca->queues;

	timer_stop(&queues->timer);
	doorbell_forget(hca, NULL);
	objects_close(hca);
	*queues = (struct queues) { queues->quirks, queues->stats };
	TAILQ_INIT(&queues->ready);
}

static void destroy(struct hca *hca)
{
	forget(hca);
	g_free(hca->queues);
}

const struct part queues_part = { .create = create, .close = forget, .destroy = destroy };
