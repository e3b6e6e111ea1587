// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Moving a connection to another path. */
#include "cases.h"

#define ALTERNATE_SL 3
#define ALTERNATE_TIMEOUT 19
#define UNUSED_LID 0x3abc

static void load_alternate(struct endpoint *ep, uint8_t port, uint16_t dlid)
{
	struct ibv_qp_attr attr = {
		.path_mig_state = IBV_MIG_REARM,
		.alt_ah_attr = { .dlid = dlid, .sl = ALTERNATE_SL, .port_num = port },
		.alt_port_num = port,
		.alt_timeout = ALTERNATE_TIMEOUT,
	};
	struct ibv_qp_attr got;

	must(ibv_modify_qp(ep->qp, &attr, IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE));
	got = query_qp(ep->qp);
	check_eq(got.alt_ah_attr.dlid, dlid);
	check_eq(got.alt_ah_attr.sl, ALTERNATE_SL);
	check_eq(got.alt_port_num, port);
	check_eq(got.alt_timeout, ALTERNATE_TIMEOUT);
}

/* Each end learns from the other's packets that it has rearmed. */
static void arm(struct pair *p)
{
	check_delivery(&p->tx);
	check_delivery(&p->rx);
	check_eq(query_qp(p->tx.qp).path_mig_state, IBV_MIG_ARMED);
	check_eq(query_qp(p->rx.qp).path_mig_state, IBV_MIG_ARMED);
}

static void migrate(struct endpoint *ep)
{
	struct ibv_qp_attr attr = { .path_mig_state = IBV_MIG_MIGRATED };

	must(ibv_modify_qp(ep->qp, &attr, IBV_QP_PATH_MIG_STATE));
}

static void check_migrated(struct endpoint *ep, uint8_t port)
{
	struct ibv_qp_attr got = query_qp(ep->qp);

	check_eq(got.path_mig_state, IBV_MIG_MIGRATED);
	check_eq(got.ah_attr.sl, ALTERNATE_SL);
	check_eq(got.port_num, port);
}

static void on_request(const struct test *t)
{
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	load_alternate(&p.tx, t->a->port, t->b->port_attr.lid);
	load_alternate(&p.rx, t->b->port, t->a->port_attr.lid);
	arm(&p);
	migrate(&p.tx);
	check_delivery(&p.tx);
	check(expect_event(t->b, IBV_EVENT_PATH_MIG).element.qp == p.rx.qp);
	check_migrated(&p.tx, t->a->port);
	check_migrated(&p.rx, t->b->port);
	check_delivery(&p.rx);
	pair_close(&p);
}

static void paths_disagree(const struct test *t)
{
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	load_alternate(&p.tx, t->a->port, t->b->port_attr.lid);
	load_alternate(&p.rx, t->b->port, UNUSED_LID);
	arm(&p);
	migrate(&p.tx);
	post_recv(&p.rx, 1, 0, 8);
	post_send(&p.tx, 1, 8);
	check(expect_event(t->b, IBV_EVENT_PATH_MIG_ERR).element.qp == p.rx.qp);
	expect_empty(p.rx.recv_cq, t->a, t->b);
	pair_close(&p);
}

/* Programs copy this from one another, and never load a path. One may still follow. */
static void rearm_without_a_path(const struct test *t)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTS,
		.path_mig_state = IBV_MIG_REARM,
		.timeout = ALTERNATE_TIMEOUT,
		.retry_cnt = 6,
		.rnr_retry = RNR_RETRY_FOR_EVER,
	};
	const int mask = IBV_QP_STATE | IBV_QP_PATH_MIG_STATE;
	struct pair p;

	endpoint_open(&p.tx, t->a, t->options);
	endpoint_open(&p.rx, t->b, t->options);
	connect_to(&p.tx, &p.rx);
	to_init(&p.rx);
	to_rtr(&p.rx, &p.tx);
	attr.sq_psn = query_qp(p.tx.qp).rq_psn;
	must(ibv_modify_qp(p.rx.qp, &attr, mask | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
					   IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
	check_delivery(&p.rx);
	must(ibv_modify_qp(p.tx.qp, &attr, mask));
	check_delivery(&p.tx);
	check_delivery(&p.rx);

	load_alternate(&p.tx, t->a->port, t->b->port_attr.lid);
	load_alternate(&p.rx, t->b->port, t->a->port_attr.lid);
	arm(&p);
	migrate(&p.tx);
	check_delivery(&p.tx);
	check_migrated(&p.rx, t->b->port);
	pair_close(&p);
}

static uint16_t lid_of(struct side *side, uint8_t port)
{
	struct ibv_port_attr attr;

	must(ibv_query_port(side->context, port, &attr));
	check_eq(attr.state, IBV_PORT_ACTIVE);
	return attr.lid;
}

static void after_cable_cut(const struct test *t)
{
	struct pair p;

	pair_open(&p, t->a, t->b, (struct options){ .ack_timeout = 15 });
	load_alternate(&p.tx, 2, lid_of(t->b, 2));
	load_alternate(&p.rx, 2, lid_of(t->a, 2));
	arm(&p);
	pause_at("armed");
	check_delivery(&p.tx);
	check(expect_event(t->a, IBV_EVENT_PATH_MIG).element.qp == p.tx.qp);
	check(expect_event(t->b, IBV_EVENT_PATH_MIG).element.qp == p.rx.qp);
	check_migrated(&p.tx, 2);
	check_migrated(&p.rx, 2);
	check_delivery(&p.rx);
	pair_close(&p);
}

static void move_to_port_2(struct endpoint *ep)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_SQD,
		.en_sqd_async_notify = 1,
		.port_num = 2,
		.ah_attr = { .dlid = lid_of(ep->peer->side, 2), .port_num = 2 },
	};

	must(ibv_modify_qp(ep->qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	expect_event(ep->side, IBV_EVENT_SQ_DRAINED);
	must(ibv_modify_qp(ep->qp, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_AV));
	must(set_state(ep->qp, IBV_QPS_RTS));
	check_eq(query_qp(ep->qp).port_num, 2);
}

static void while_drained(const struct test *t)
{
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	check_delivery(&p.tx);
	move_to_port_2(&p.tx);
	move_to_port_2(&p.rx);
	for (int i = 0; i < 100; i++)
		check_delivery(&p.tx);
	pair_close(&p);
}

const struct test_case migration_cases[] = {
	{ "on_request", on_request, .tags = INFINIBAND },
	{ "paths_disagree", paths_disagree, .tags = INFINIBAND },
	{ "rearm_without_a_path", rearm_without_a_path, .tags = INFINIBAND },
	{ "after_cable_cut", after_cable_cut, .tags = DRIVEN },
	{ "while_drained", while_drained, .tags = DRIVEN },
	{}
};
