// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Shows an owner that commands, each interrupt vector and DMA work. A QP that enters
 * the error state flushes its requests and raises an event, so only data needs a link.
 */

#include <linux/dma-mapping.h>
#include <linux/random.h>
#include "../queue.h"

#define TIMEOUT_JIFFIES		(3 * HZ)
#define MESSAGE_BYTES		(PAGE_SIZE / 2)
#define ACK_TIMEOUT_67_MS	14
#define PASSED			"passed"

/* One QP, and what it needs. */
struct fixture {
	struct hermon_ib *ib;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	/* The first half is sent, and the second received. */
	u8 *buffer;
	dma_addr_t dma;
	struct completion done;
};

static void on_completion(struct ib_cq *cq, void *fixture)
{
	complete(&((struct fixture *)fixture)->done);
}

static void on_event(struct ib_event *event, void *fixture)
{
	complete(&((struct fixture *)fixture)->done);
}

static void close_fixture(struct fixture *fixture)
{
	if (!IS_ERR_OR_NULL(fixture->qp))
		ib_destroy_qp(fixture->qp);
	if (!IS_ERR_OR_NULL(fixture->srq))
		ib_destroy_srq(fixture->srq);
	if (!IS_ERR_OR_NULL(fixture->cq))
		ib_destroy_cq(fixture->cq);
	if (!IS_ERR_OR_NULL(fixture->pd))
		ib_dealloc_pd(fixture->pd);
	if (fixture->buffer)
		dma_free_coherent(fixture->ib->hdev->dev, PAGE_SIZE, fixture->buffer, fixture->dma);
}

/* Leaves the QP in INIT. */
static int open_fixture(struct fixture *fixture, u32 vector, u32 port, bool shared)
{
	struct ib_cq_init_attr cq = { .cqe = 2, .comp_vector = vector };
	struct ib_srq_init_attr srq = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ib_qp_init_attr qp = {
		.qp_type = IB_QPT_RC, .cap = { 1, !shared, 1, !shared },
		.event_handler = on_event, .qp_context = fixture,
	};
	struct ib_qp_attr init = { .qp_state = IB_QPS_INIT, .port_num = port };

	init_completion(&fixture->done);
	fixture->buffer = dma_alloc_coherent(fixture->ib->hdev->dev, PAGE_SIZE, &fixture->dma,
					     GFP_KERNEL);
	fixture->pd = ib_alloc_pd(&fixture->ib->ibdev, 0);
	fixture->cq = ib_create_cq(&fixture->ib->ibdev, on_completion, NULL, fixture, &cq);
	if (!fixture->buffer || IS_ERR(fixture->pd) || IS_ERR(fixture->cq))
		return -EIO;
	fixture->srq = shared ? ib_create_srq(fixture->pd, &srq) : NULL;
	if (IS_ERR(fixture->srq))
		return -EIO;
	qp.send_cq = fixture->cq;
	qp.recv_cq = fixture->cq;
	qp.srq = fixture->srq;
	fixture->qp = ib_create_qp(fixture->pd, &qp);
	if (IS_ERR(fixture->qp))
		return PTR_ERR(fixture->qp);
	return ib_modify_qp(fixture->qp, &init,
			    IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS);
}

static int await_receive(struct fixture *fixture)
{
	struct ib_sge sge = {
		fixture->dma + MESSAGE_BYTES, MESSAGE_BYTES, fixture->pd->local_dma_lkey,
	};
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };
	int err = ib_post_recv(fixture->qp, &wr, NULL);

	if (err)
		return err;
	return ib_req_notify_cq(fixture->cq, IB_CQ_NEXT_COMP);
}

/* Events are also served without their interrupt, though late; so count interrupts too. */
static const char *break_qp(struct fixture *fixture, const struct hermon_eq *eq)
{
	unsigned long before = hermon_interrupt_count(fixture->ib->hdev, eq);
	struct ib_qp_attr error = { .qp_state = IB_QPS_ERR };

	if ((!fixture->srq && await_receive(fixture)) ||
	    ib_modify_qp(fixture->qp, &error, IB_QP_STATE))
		return "failed: the QP cannot be moved to the error state";
	if (!wait_for_completion_timeout(&fixture->done, TIMEOUT_JIFFIES))
		return "failed: no event came";
	if (hermon_interrupt_count(fixture->ib->hdev, eq) == before)
		return "failed: no interrupt came";
	return PASSED;
}

static int connect_to_itself(struct ib_qp *qp, struct hermon_ib_port *port)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_RTR, .dest_qp_num = qp->qp_num, .path_mtu = IB_MTU_256,
		.ah_attr.port_num = port->number, .timeout = ACK_TIMEOUT_67_MS,
	};
	int err;

	err = port->link->address_self(port, &attr.ah_attr);
	if (!err)
		err = ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU |
				   IB_QP_DEST_QPN | IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
				   IB_QP_MIN_RNR_TIMER);
	rdma_destroy_ah_attr(&attr.ah_attr);
	if (err)
		return err;
	attr.qp_state = IB_QPS_RTS;
	return ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN | IB_QP_TIMEOUT |
			    IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC);
}

static const char *loop_back(struct fixture *fixture, u32 port)
{
	struct ib_sge sge = { fixture->dma, MESSAGE_BYTES, fixture->pd->local_dma_lkey };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };
	struct ib_port_attr link;
	struct ib_wc wc;

	if (ib_query_port(&fixture->ib->ibdev, port, &link))
		return "failed: the port does not answer";
	if (link.state != IB_PORT_ACTIVE)
		return "inconclusive: the port is not ACTIVE";
	get_random_bytes(fixture->buffer, MESSAGE_BYTES);
	if (await_receive(fixture) ||
	    connect_to_itself(fixture->qp, hermon_ib_port(fixture->ib, port)) ||
	    ib_post_send(fixture->qp, &wr, NULL))
		return "failed: the QP cannot be connected";
	wait_for_completion_timeout(&fixture->done, TIMEOUT_JIFFIES);
	if (ib_poll_cq(fixture->cq, 1, &wc) != 1 || wc.status != IB_WC_SUCCESS)
		return "failed: the message did not arrive";
	if (wc.byte_len != MESSAGE_BYTES ||
	    memcmp(fixture->buffer, fixture->buffer + MESSAGE_BYTES, MESSAGE_BYTES))
		return "failed: the message arrived damaged";
	return PASSED;
}

enum test { TEST_EVENTS, TEST_VECTOR, TEST_LOOPBACK };

/* @number is the vector's or the port's. */
static const char *run(struct hermon_ib *ib, enum test test, u32 number)
{
	u32 any_port = hermon_may_name_port(ib, 1) ? 1 : 2;
	u32 port = test == TEST_LOOPBACK ? number : any_port;
	struct fixture fixture = { .ib = ib };
	const char *result;

	if (!hermon_may_name_port(ib, port))
		return "inconclusive: the port is Ethernet, and the card has no RoCE";
	if (open_fixture(&fixture, test == TEST_VECTOR ? number : 0, port, test == TEST_EVENTS))
		result = "failed: a QP cannot be made";
	else if (test == TEST_LOOPBACK)
		result = loop_back(&fixture, port);
	else if (test == TEST_VECTOR)
		result = break_qp(&fixture, to_cq(fixture.cq)->hw.eq);
	else
		result = break_qp(&fixture, NULL);
	close_fixture(&fixture);
	return result;
}

static const char *test_commands(struct hermon_dev *hdev)
{
	int err = hermon_events_test(hdev);

	if (err == -ETIMEDOUT)
		return "failed: no interrupt came";
	return err ? "failed: the firmware does not answer" : PASSED;
}

void hermon_selftest(struct hermon_dev *hdev,
		     void (*report)(void *context, const char *test, const char *result),
		     void *context)
{
	struct hermon_ib *ib = hdev->verbs->ib;
	char name[sizeof("loopback_4294967295")];
	u32 i;

	report(context, "commands", test_commands(hdev));
	if (!ib)
		return;
	report(context, "events", run(ib, TEST_EVENTS, 0));
	for (i = 0; i < ib->ibdev.num_comp_vectors; i++) {
		snprintf(name, sizeof(name), "vector_%u", i);
		report(context, name, run(ib, TEST_VECTOR, i));
	}
	for (i = 1; i <= ib->caps->ports; i++) {
		snprintf(name, sizeof(name), "loopback_%u", i);
		report(context, name, run(ib, TEST_LOOPBACK, i));
	}
}
