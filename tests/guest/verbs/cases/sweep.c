// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Every verb that creates or changes something, once for each line of input. The test arms one
 * fault beforehand, so a verb that fails must work when it is tried again. If not, the program
 * ends, which is right only if the adapter is being reset.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cases.h"

/* More than one page of translations. */
#define REGION_BYTES (3 * MIB)
#define GROUPS 3
#define NEWCOMER 1234

static unsigned int errors;

#define made_twice(call) ((call) ?: (errors++, made(call)))
#define must_twice(call) ((call) ? (errors++, must(call)) : (void)0)

struct objects {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	const struct side *side;
	uint8_t *buffer;
};

static void regions(const struct objects *o)
{
	struct ibv_mr *mr = made_twice(ibv_reg_mr(o->pd, o->buffer, REGION_BYTES, FULL_ACCESS));

	must_twice(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, o->buffer + 4 * KIB,
				REGION_BYTES - 4 * KIB, 0));
	must_twice(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
				IBV_ACCESS_LOCAL_WRITE));
	must(ibv_dereg_mr(mr));
	if (o->side->device.orig_attr.device_cap_flags & IBV_DEVICE_MEM_WINDOW)
		must(ibv_dealloc_mw(made_twice(ibv_alloc_mw(o->pd, IBV_MW_TYPE_1))));
}

static void connection(const struct objects *o)
{
	static const struct {
		enum ibv_qp_state state;
		int mask;
	} steps[] = {
		{ IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS },
		{ IBV_QPS_INIT },
		{ IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			       IBV_QP_MAX_QP_RD_ATOMIC },
		{ IBV_QPS_RTS }, { IBV_QPS_SQD }, { IBV_QPS_SQD }, { IBV_QPS_RTS }, { IBV_QPS_ERR },
	};
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC, .send_cq = o->cq, .recv_cq = o->cq, .cap = { 8, 8, 1, 1 },
	};
	struct ibv_qp *qp = made_twice(ibv_create_qp(o->pd, &init));
	struct ibv_qp_attr attr = {
		.port_num = o->side->port, .path_mtu = IBV_MTU_1024, .dest_qp_num = qp->qp_num,
		.ah_attr = { .dlid = 1, .port_num = o->side->port },
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		attr.qp_state = steps[i].state;
		must_twice(ibv_modify_qp(qp, &attr, IBV_QP_STATE | steps[i].mask));
	}
	must_twice(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	check_eq(attr.qp_state, IBV_QPS_ERR);
	must(ibv_destroy_qp(qp));
}

static void multicast(const struct objects *o)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_UD, .send_cq = o->cq, .recv_cq = o->cq, .srq = o->srq,
		.cap = { 1, 0, 1, 0 },
	};
	struct ibv_qp *qp = made_twice(ibv_create_qp(o->pd, &init));
	union ibv_gid gids[GROUPS];

	for (int i = 0; i < GROUPS; i++) {
		gids[i] = multicast_gid(i);
		must_twice(ibv_attach_mcast(qp, &gids[i], MULTICAST_LID));
	}
	for (int i = 0; i < GROUPS; i++)
		must(ibv_detach_mcast(qp, &gids[i], MULTICAST_LID));
	must(ibv_destroy_qp(qp));
}

static void xrc(const struct objects *o)
{
	struct ibv_xrcd_init_attr open = {
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT,
	};
	struct ibv_xrcd *domain = made_twice(ibv_open_xrcd(o->context, &open));
	struct ibv_qp_init_attr_ex target = {
		.qp_type = IBV_QPT_XRC_RECV, .comp_mask = IBV_QP_INIT_ATTR_XRCD, .xrcd = domain,
	};

	must(ibv_destroy_qp(made_twice(ibv_create_qp_ex(o->context, &target))));
	must(ibv_close_xrcd(domain));
}

/* A user's first CQ also takes an account, a page of doorbell records and an EQ. */
static void newcomer(const struct objects *o)
{
	struct ibv_context *context;

	must(setreuid(NEWCOMER, -1));
	context = made_twice(ibv_open_device(o->context->device));
	must(setreuid(0, -1));
	must(ibv_destroy_cq(made_twice(ibv_create_cq(context, 8, NULL, NULL, 0))));
	must(ibv_close_device(context));
}

static void one_round(struct objects *o)
{
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE, { 4, 16 } };
	struct ibv_srq_init_attr srq = { .attr = { 8, 1, 2 } };

	must_twice(close(open_bare_context(o->side)));
	o->pd = made_twice(ibv_alloc_pd(o->context));
	o->cq = made_twice(ibv_create_cq(o->context, 8, NULL, NULL, 0));
	must_twice(ibv_resize_cq(o->cq, 200));
	must_twice(ibv_modify_cq(o->cq, &moderation));
	o->srq = made_twice(ibv_create_srq(o->pd, &srq));
	must_twice(ibv_modify_srq(o->srq, &srq.attr, IBV_SRQ_LIMIT));
	must_twice(ibv_query_srq(o->srq, &srq.attr));
	newcomer(o);
	regions(o);
	connection(o);
	multicast(o);
	xrc(o);
	must(ibv_destroy_srq(o->srq));
	must(ibv_destroy_cq(o->cq));
	must(ibv_dealloc_pd(o->pd));
}

static void every_verb(const struct test *t)
{
	struct objects o = {
		.side = t->b, .context = t->b->context, .buffer = alloc_pages(REGION_BYTES),
	};

	setlinebuf(stdout);
	puts("ready");
	while (getchar() == '\n') {
		errors = 0;
		one_round(&o);
		printf("errors %u\n", errors);
	}
}

const struct test_case sweep_cases[] = {
	{ "every_verb", every_verb, .tags = DRIVEN },
	{}
};
