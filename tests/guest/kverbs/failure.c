// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases for tests that inject a fault: under posted work, or into the verbs of the control path. */
#include <rdma/ib_mad.h>
#include "kverbs.h"

#define EARLY 6
#define LATE 3
/* Under load on the debug kernel, the test may take long to inject its fault. */
#define FAULT_TIMEOUT (10 * TIMEOUT)

struct tracked {
	struct ib_cqe cqe;
	atomic_t flushes;
};

static struct tracked sends[EARLY + LATE], receives[EARLY + LATE];
static DECLARE_COMPLETION(completed);

static void on_done(struct ib_cq *cq, struct ib_wc *wc)
{
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		atomic_inc(&container_of(wc->wr_cqe, struct tracked, cqe)->flushes);
	complete(&completed);
}

static struct ib_cqe *track(struct tracked *request)
{
	request->cqe.done = on_done;
	atomic_set(&request->flushes, 0);
	return &request->cqe;
}

/* The peer has no receives, so the sends stay in flight. Returns how many requests it posted. */
static int post_range(struct end *end, int first, int stop)
{
	struct ib_sge sge = sge_of(end, 0, 8);
	struct ib_recv_wr receive = { .sg_list = &sge, .num_sge = 1 };
	struct request send;

	for (int i = first; i < stop; i++) {
		prepare(&send, end, IB_WR_SEND, 8);
		send.wr.wr_cqe = track(&sends[i]);
		/* Unsignalled requests are flushed too. */
		send.wr.send_flags = i % 2 ? IB_SEND_SIGNALED : 0;
		must(ib_post_send(end->qp, &send.wr, NULL));
		receive.wr_cqe = track(&receives[i]);
		must(post_recv_wr(end, &receive));
	}
	/* An SRQ's requests belong to no QP, and are not flushed. */
	return (stop - first) * (end->srq ? 1 : 2);
}

static void await_completions(int count)
{
	while (count-- && !failed())
		check(wait_for_completion_timeout(&completed, TIMEOUT) > 0);
}

static void on_mad_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *sent)
{
	*(enum ib_wc_status *)agent->context = sent->status;
	complete(&completed);
}

static int send_mad(struct ib_mad_agent *agent, struct ib_ah *ah, u8 class)
{
	int header_bytes = ib_get_mad_data_offset(class), err;
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(agent, 1, 0, 0, header_bytes, IB_MGMT_MAD_SIZE - header_bytes,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	*(struct ib_mad_hdr *)buf->mad = (struct ib_mad_hdr){ IB_MGMT_BASE_VERSION, class };
	buf->ah = ah;
	err = ib_post_send_mad(buf, NULL);
	if (!err)
		await_completions(1);
	ib_free_send_mad(buf);
	return err;
}

/* The SA's clients must not wait for an answer, and ib_cm must hear of its send. */
static void mads_after_failure(struct end *end)
{
	struct rdma_ah_attr path = path_to_peer(end);
	enum ib_wc_status status = IB_WC_SUCCESS;
	struct ib_mad_agent *agent;
	struct ib_ah *ah;

	ah = rdma_create_ah(end->pd, &path, RDMA_CREATE_AH_SLEEPABLE);
	if (!must(PTR_ERR_OR_ZERO(ah)))
		return;
	agent = ib_register_mad_agent(end->device, end->port, IB_QPT_GSI, NULL, 0, on_mad_sent, NULL,
				      &status, 0);
	if (must(PTR_ERR_OR_ZERO(agent))) {
		must(send_mad(agent, ah, IB_MGMT_CLASS_CM));
		check_eq(status, IB_WC_FATAL_ERR);
		check_eq(send_mad(agent, ah, IB_MGMT_CLASS_SUBN_ADM), -ENETDOWN);
		ib_unregister_mad_agent(agent);
	}
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static struct ib_qp_init_attr smallest_qp(struct end *end)
{
	return (struct ib_qp_init_attr){
		.qp_type = IB_QPT_RC, .send_cq = end->send_cq, .recv_cq = end->recv_cq,
		.cap = { 1, 1, 1, 1 },
	};
}

/* NFS retries a connection only after a network error. */
static void connection_after_failure(struct end *end, struct ib_qp *unused)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = end->port };
	struct ib_cq_init_attr one_entry = { .cqe = 1 };
	struct ib_qp_init_attr init = smallest_qp(end);

	check_eq(PTR_ERR_OR_ZERO(ib_alloc_pd(end->device, IB_PD_UNSAFE_GLOBAL_RKEY)), -ENETDOWN);
	check_eq(PTR_ERR_OR_ZERO(ib_create_cq(end->device, NULL, NULL, NULL, &one_entry)), -ENETDOWN);
	check_eq(PTR_ERR_OR_ZERO(ib_create_qp(end->pd, &init)), -ENETDOWN);
	check_eq(ib_modify_qp(unused, &attr,
			      IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS),
		 -ENETDOWN);
}

static void flush_after_failure(struct test *t)
{
	struct ib_qp_init_attr init = smallest_qp(&t->tx);
	struct ib_qp *unused = ib_create_qp(t->tx.pd, &init);
	unsigned long deadline;
	int posted;

	if (!must(PTR_ERR_OR_ZERO(unused)))
		return;
	reinit_completion(&completed);
	posted = post_range(&t->tx, 0, EARLY);
	pr_info("kverbs: ready for the failure\n");
	check(wait_for_completion_timeout(&completed, FAULT_TIMEOUT) > 0);
	await_completions(posted - 1);
	await_completions(post_range(&t->tx, EARLY, EARLY + LATE));
	/* On an adapter that still works, it would leak what it creates. */
	if (!failed())
		connection_after_failure(&t->tx, unused);
	must(ib_destroy_qp(unused));
	if (failed())
		return;
	if (!is_roce(&t->tx))
		mads_after_failure(&t->tx);

	/* With an SRQ, the drain would give up on its event only after a minute. */
	deadline = jiffies + 2 * TIMEOUT;
	ib_drain_qp(t->tx.qp);
	check(time_before(jiffies, deadline));
	for (int i = 0; i < EARLY + LATE; i++) {
		check_eq(atomic_read(&sends[i].flushes), 1);
		check_eq(atomic_read(&receives[i].flushes), !t->tx.srq);
	}
}

/* With opening and closing, this is every verb that creates or changes a kernel object. */
static void control_path(struct test *t)
{
	struct ib_srq_attr limit = { .srq_limit = 1 };
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

#ifdef HAVE_IB_RESIZE_CQ
	must(ib_resize_cq(t->tx.recv_cq, 16 * DEPTH));
#endif
	must(rdma_set_cq_moderation(t->tx.recv_cq, 4, 16));
	must(ib_modify_srq(t->tx.srq, &limit, IB_SRQ_LIMIT));
	must(ib_query_qp(t->tx.qp, &attr, IB_QP_STATE, &init));
	must(set_state(t->tx.qp, IB_QPS_ERR));
}

static void largest_queues(struct test *t)
{
	const struct ib_device_attr *limits = &t->tx.device->attrs;
	struct ib_cq_init_attr entries = { .cqe = 4 * limits->max_qp_wr };
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.cap = { limits->max_qp_wr, limits->max_qp_wr, 8, 8 },
	};
	struct ib_qp *qp;

	attr.send_cq = ib_create_cq(t->tx.device, NULL, NULL, NULL, &entries);
	if (!must(PTR_ERR_OR_ZERO(attr.send_cq)))
		return;
	attr.recv_cq = attr.send_cq;
	qp = ib_create_qp(t->tx.pd, &attr);
	if (must(PTR_ERR_OR_ZERO(qp))) {
		connect_qp(&t->tx, qp, t->rx.qp);
		must(set_state(t->rx.qp, IB_QPS_RESET));
		connect_qp(&t->rx, t->rx.qp, qp);
		swap(t->tx.send_cq, attr.send_cq);
		for (int i = 0; i < 4 * DEPTH && !failed(); i++) {
			complete_send(&t->tx, qp, i);
			check_eq(expect_ok(t->rx.recv_cq).wr_id, i);
		}
		swap(t->tx.send_cq, attr.send_cq);
		must(ib_destroy_qp(qp));
	}
	ib_destroy_cq(attr.send_cq);
}

/* A device cannot go while a case runs. */
static void never_let_go(struct test *t)
{
	await_test("holding the device");
}

const struct test_case failure_cases[] = {
	{ "never_let_go", never_let_go, .tags = DRIVEN },
	{ "control_path", control_path, { .use_srq = true, .pd_flags = IB_PD_UNSAFE_GLOBAL_RKEY },
	  .tags = DRIVEN },
	{ "largest_queues", largest_queues, .tags = DRIVEN },
	{ "flush_after_failure", flush_after_failure, { .managed_cqs = true }, .tags = DRIVEN },
	{ "flush_after_failure_srq", flush_after_failure, { .managed_cqs = true, .use_srq = true },
	  .tags = DRIVEN },
	{}
};
