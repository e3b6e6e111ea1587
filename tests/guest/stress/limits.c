// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What bounds an ordinary user: the limit on locked memory, and an RDMA cgroup. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stress.h"

#define LOCKABLE_BYTES (2 * MIB)
/* Each object below pins at least this. */
#define RING_BYTES (128 * KIB)
#define MOST_OBJECTS (LOCKABLE_BYTES / RING_BYTES)
#define SMALLEST_CQE 32
#define SMALLEST_SRQ_WQE 32
#define SMALLEST_SEND_WQE 64

static struct side side;
static struct ibv_cq *shared_cq;
static void *buffer;

static void *make_region(void)
{
	return ibv_reg_mr(side.pd, buffer, RING_BYTES, FULL_ACCESS);
}

static void *grow_region(void)
{
	struct ibv_mr *mr = ibv_reg_mr(side.pd, buffer, 1, 0);
	int error;

	if (!mr || !ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, buffer, RING_BYTES, 0))
		return mr;
	error = errno;
	must(ibv_dereg_mr(mr));
	errno = error;
	return NULL;
}

static void *make_cq(void)
{
	return ibv_create_cq(side.context, RING_BYTES / SMALLEST_CQE - 1, NULL, NULL, 0);
}

static void *grow_cq(void)
{
	struct ibv_cq *cq = ibv_create_cq(side.context, 1, NULL, NULL, 0);
	int error = cq ? ibv_resize_cq(cq, RING_BYTES / SMALLEST_CQE - 1) : 0;

	if (!error)
		return cq;
	must(ibv_destroy_cq(cq));
	errno = error;
	return NULL;
}

static void *make_srq(void)
{
	struct ibv_srq_init_attr attr = { .attr = { RING_BYTES / SMALLEST_SRQ_WQE - 1, 1 } };

	return ibv_create_srq(side.pd, &attr);
}

static void *make_qp(void)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = shared_cq,
		.recv_cq = shared_cq,
		/* The library adds some slots and rounds up. */
		.cap = { RING_BYTES / SMALLEST_SEND_WQE / 2, 1, 1, 1 },
	};

	return ibv_create_qp(side.pd, &attr);
}

static const struct object_kind kinds[] = {
	{ "regions", make_region, free_region },
	{ "grown_regions", grow_region, free_region },
	{ "cqs", make_cq, free_cq },
	{ "grown_cqs", grow_cq, free_cq },
	{ "srqs", make_srq, free_srq },
	{ "qps", make_qp, free_qp },
};

static void set_up(const struct run *run, size_t lockable_bytes)
{
	become_ordinary_user(lockable_bytes);
	side_open(&side, run->b);
	shared_cq = made(ibv_create_cq(side.context, 1, NULL, NULL, 0));
	buffer = alloc_pages(RING_BYTES);
}

/* Makes objects until one is refused with @error, and destroys them. Returns how many. */
static size_t count_until(const struct object_kind *kind, int error, size_t most)
{
	void **objects = made(calloc(most + 1, sizeof(*objects)));
	size_t before = pinned_pages(), count;

	doing("%s", kind->name);
	for (count = 0; (objects[count] = kind->make()); count++)
		check(count < most);
	check_eq(errno, error);
	check(pinned_pages() - before >= count * RING_BYTES / PAGE);
	for (size_t i = 0; i < count; i++)
		must(kind->destroy(objects[i]));
	check_eq(pinned_pages(), before);
	free(objects);
	return count;
}

/* The region lies on one page by its own addresses, and may lie on two by the process's. */
static void check_zero_based_uncharged(size_t offset)
{
	const int changes = IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_ACCESS;
	const int access = IBV_ACCESS_ZERO_BASED;
	bool aligned = offset % (4 * KIB) == 0;
	size_t before = pinned_pages();
	struct ibv_mr *mr;

	doing("a zero-based region at offset %zu", offset);
	mr = ibv_reg_mr(side.pd, buffer + offset, PAGE, access);
	check_eq(!!mr, aligned);
	if (mr)
		must(ibv_dereg_mr(mr));
	check_eq(pinned_pages(), before);

	mr = made(ibv_reg_mr(side.pd, buffer, PAGE, 0));
	check_eq(!ibv_rereg_mr(mr, changes, NULL, buffer + offset, PAGE, access), aligned);
	must(ibv_dereg_mr(mr));
	check_eq(pinned_pages(), before);
}

void locked_memory(const struct run *run)
{
	set_up(run, LOCKABLE_BYTES);
	check_zero_based_uncharged(16);
	/* The adapter's page, which need not start one of the host's. */
	check_zero_based_uncharged(4 * KIB);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		report(kinds[i].name, count_until(&kinds[i], ENOMEM, MOST_OBJECTS));
}

/* One context, one PD and one CQ are in use throughout. */
void cgroup_limits(const struct run *run)
{
	size_t contexts = 0;

	set_up(run, 4 * RING_BYTES * run->amount);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		report(kinds[i].name, count_until(&kinds[i], EAGAIN, run->amount));
	while (open_bare_context(&side) >= 0)
		check(contexts++ < run->amount);
	check_eq(errno, EAGAIN);
	report("contexts", contexts);
}
