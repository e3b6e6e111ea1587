// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Advertised limits: each can be reached, and one more is refused. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cases.h"

static struct side *side;
static struct endpoint owner;

static void *make_pd(void)
{
	return ibv_alloc_pd(side->context);
}

static int free_pd(void *pd)
{
	return ibv_dealloc_pd(pd);
}

static void *make_cq(void)
{
	return ibv_create_cq(side->context, 1, NULL, NULL, 0);
}

static int free_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

static void *make_srq(void)
{
	return ibv_create_srq(side->pd, &(struct ibv_srq_init_attr){ .attr = { 1, 1 } });
}

static int free_srq(void *srq)
{
	return ibv_destroy_srq(srq);
}

static void *make_region(void)
{
	return ibv_reg_mr(side->pd, owner.buffer, 1, 0);
}

static int free_region(void *mr)
{
	return ibv_dereg_mr(mr);
}

/* With an SRQ and the shortest send ring, a QP takes one page. */
static void *make_qp(void)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = owner.send_cq,
		.recv_cq = owner.recv_cq,
		.srq = owner.srq,
		.cap = { .max_send_wr = 1, .max_send_sge = 1 },
	};

	return ibv_create_qp(side->pd, &attr);
}

static int free_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

enum table { PDS, CQS, SRQS, REGIONS, QPS };

static const struct kind {
	size_t limit_at;
	void *(*make)(void);
	int (*destroy)(void *object);
} kinds[] = {
	[PDS] = { offsetof(struct ibv_device_attr, max_pd), make_pd, free_pd },
	[CQS] = { offsetof(struct ibv_device_attr, max_cq), make_cq, free_cq },
	[SRQS] = { offsetof(struct ibv_device_attr, max_srq), make_srq, free_srq },
	[REGIONS] = { offsetof(struct ibv_device_attr, max_mr), make_region, free_region },
	[QPS] = { offsetof(struct ibv_device_attr, max_qp), make_qp, free_qp },
};

/* For test_limits.py to judge. */
static void report(int count, int limit, int error)
{
	printf("reached %d of %d, then errno %d\n", count, limit, error);
}

static void fill_table(const struct test *t)
{
	const struct kind *kind = &kinds[t->variant];
	int limit = *(int *)((char *)&t->b->device.orig_attr + kind->limit_at), count;
	void **objects = made(calloc(limit + 1, sizeof(*objects)));

	side = t->b;
	endpoint_open(&owner, side, (struct options){ .use_srq = true });
	for (count = 0; count <= limit; count++) {
		objects[count] = kind->make();
		if (!objects[count])
			break;
	}
	report(count, limit, errno);

	must(kind->destroy(objects[count / 2]));
	objects[count / 2] = made(kind->make());
	while (count--)
		must(kind->destroy(objects[count]));
	free(objects);
	endpoint_close(&owner);
}

/* The limit reported is all of memory, twice. An odd IOVA rules out larger pages. */
static void translations(const struct test *t)
{
	size_t page = sysconf(_SC_PAGESIZE), pages = 4096;
	int limit = 2 * sysconf(_SC_PHYS_PAGES) / pages, count;
	void *memory = made(aligned_alloc(page, pages * page));
	struct ibv_mr **regions = made(calloc(4 * limit, sizeof(*regions)));

	for (count = 0; count < 4 * limit; count++) {
		regions[count] = ibv_reg_mr_iova(t->b->pd, memory, pages * page, page, 0);
		if (!regions[count])
			break;
	}
	report(count, limit, errno);
	must(ibv_dereg_mr(regions[count / 2]));
	regions[count / 2] = made(ibv_reg_mr_iova(t->b->pd, memory, pages * page, page, 0));
	while (count--)
		must(ibv_dereg_mr(regions[count]));
	free(regions);
	free(memory);
}

static int attach(struct ibv_qp *qp, uint32_t group, bool join)
{
	union ibv_gid gid = multicast_gid(group);

	return (join ? ibv_attach_mcast : ibv_detach_mcast)(qp, &gid, MULTICAST_LID);
}

/* Groups are spread over several QPs, because the RDMA core searches a QP's list linearly. */
static void multicast_groups(const struct test *t)
{
	int limit = t->b->device.orig_attr.max_mcast_grp, count, error = 0;
	struct ibv_qp *qps[64];

	endpoint_open(&owner, t->b, (struct options){ IBV_QPT_UD });
	for (size_t i = 0; i < ARRAY_SIZE(qps); i++)
		qps[i] = create_qp(&owner);
	for (count = 0; count <= limit; count++) {
		error = attach(qps[count % ARRAY_SIZE(qps)], count, true);
		if (error)
			break;
	}
	report(count, limit, error);
	while (count--)
		must(attach(qps[count % ARRAY_SIZE(qps)], count, false));
	for (size_t i = 0; i < ARRAY_SIZE(qps); i++)
		must(ibv_destroy_qp(qps[i]));
	endpoint_close(&owner);
}

static void multicast_members(const struct test *t)
{
	int limit = t->b->device.orig_attr.max_mcast_qp_attach;
	struct ibv_qp *qps[limit];

	endpoint_open(&owner, t->b, (struct options){ IBV_QPT_UD });
	for (int i = 0; i < limit; i++) {
		qps[i] = create_qp(&owner);
		must(attach(qps[i], 0, true));
	}
	report(limit, limit, attach(owner.qp, 0, true));
	for (int i = 0; i < limit; i++) {
		must(attach(qps[i], 0, false));
		must(ibv_destroy_qp(qps[i]));
	}
	endpoint_close(&owner);
}

static void srq_sizes(const struct test *t)
{
	const struct ibv_device_attr *device = &t->b->device.orig_attr;
	struct ibv_srq_init_attr attr = { .attr = { device->max_srq_wr + 1, 1 } };
	struct pair p;

	check(!ibv_create_srq(t->b->pd, &attr) && errno == EINVAL);
	attr.attr = (struct ibv_srq_attr){ 1, device->max_srq_sge + 1 };
	check(!ibv_create_srq(t->b->pd, &attr) && errno == EINVAL);

	endpoint_open(&p.tx, t->a, t->options);
	endpoint_open(&p.rx, t->b, (struct options){ .use_srq = true, .send_depth = 1,
						     .depth = device->max_srq_wr });
	connect_to(&p.tx, &p.rx);
	connect_to(&p.rx, &p.tx);
	check_delivery(&p.tx);
	for (int i = 0; i < device->max_srq_wr; i++)
		post_recv(&p.rx, i, 0, 8);
	pair_close(&p);
}

static void largest_cq(const struct test *t)
{
	int limit = t->b->device.orig_attr.max_cqe;
	struct pair p;

	check(!ibv_create_cq(t->b->context, limit + 1, NULL, NULL, 0));
	pair_open(&p, t->a, t->b, t->options);
	must(ibv_resize_cq(p.rx.recv_cq, limit));
	check_delivery(&p.tx);
	pair_close(&p);
}

const struct test_case limit_cases[] = {
	{ "pds", fill_table, {}, PDS, DRIVEN },
	{ "cqs", fill_table, {}, CQS, DRIVEN },
	{ "srqs", fill_table, {}, SRQS, DRIVEN },
	{ "regions", fill_table, {}, REGIONS, DRIVEN },
	{ "qps", fill_table, {}, QPS, DRIVEN },
	{ "translations", translations, .tags = DRIVEN },
	{ "multicast_groups", multicast_groups, .tags = DRIVEN },
	{ "multicast_members", multicast_members, .tags = DRIVEN },
	{ "srq_sizes", srq_sizes },
	{ "largest_cq", largest_cq, .tags = "slow" },
	{}
};
