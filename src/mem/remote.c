// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A virtual function's numbers and translations, which come from the physical function's
 * driver. Each request costs that driver several firmware commands, so what is freed stays
 * here for the next object: numbers in their quarantine, and small runs by size.
 */

#include <linux/bitfield.h>
#include <linux/mm.h>
#include <hermon/hw/qp.h>
#include "private.h"

static const struct remote_kind {
	enum hermon_res_kind kind;
	enum hermon_res_step first_step;
	/* It is backed by a second request. */
	bool backed_apart;
} kinds[] = {
	[RESOURCE_QPS]		= { RES_QP, RES_RESERVE, true },
	[RESOURCE_SRQS]		= { RES_SRQ, RES_RESERVE_AND_BACK },
	[RESOURCE_CQS]		= { RES_CQ, RES_RESERVE_AND_BACK },
	[RESOURCE_KEYS]		= { RES_KEY, RES_RESERVE, true },
	[RESOURCE_XRCDS]	= { RES_XRCD, RES_RESERVE },
};

int hermon_remote_alloc(struct hermon_dev *hdev, enum hermon_res_kind kind,
			enum hermon_res_step step, u32 port, u64 value, u32 *result)
{
	/* mlx4 has no one status for a quota. */
	struct hermon_cmd cmd = {
		.op = CMD_ALLOC_RES, .op_mod = step, .in_mod = kind | FIELD_PREP(RES_PORT, port),
		.value = value, .may_refuse = true,
	};
	int err = hermon_cmd_run(hdev, &cmd);

	if (result)
		*result = lower_32_bits(cmd.result);
	return cmd.status ? -ENOMEM : err;
}

void hermon_remote_free(struct hermon_dev *hdev, enum hermon_res_kind kind,
			enum hermon_res_step step, u32 port, u64 value)
{
	hermon_command(hdev, .op = CMD_FREE_RES, .op_mod = step, .value = value,
		       .in_mod = kind | FIELD_PREP(RES_PORT, port));
}

static u64 halves(u32 low, u32 high)
{
	return low | FIELD_PREP(RES_HIGH, high);
}

static void give_back(struct hermon_dev *hdev, enum hermon_resource resource, u32 number,
		      bool backed)
{
	const struct remote_kind *kind = &kinds[resource];

	if (kind->backed_apart && backed)
		hermon_remote_free(hdev, kind->kind, RES_BACK, 0, number);
	hermon_remote_free(hdev, kind->kind, kind->first_step, 0,
			   halves(number, resource == RESOURCE_QPS));
}

/* mlx4 gives out reserved XRC domains too. Those stay with us, unused, until the next reset. */
static int reserve(struct hermon_dev *hdev, enum hermon_resource resource, u32 count, u32 *first)
{
	u32 lowest = resource == RESOURCE_XRCDS ? hdev->mem->pools[resource].first : 0, tries;
	const struct remote_kind *kind = &kinds[resource];
	int err;

	for (tries = 0; tries <= lowest; tries++) {
		err = hermon_remote_alloc(hdev, kind->kind, kind->first_step, 0,
					  halves(count, roundup_pow_of_two(count)), first);
		if (err || *first >= lowest)
			return err;
	}
	return -EPROTO;
}

/* Only QPs come more than one at a time. */
static int ask(struct hermon_dev *hdev, enum hermon_resource resource, u32 count, u32 *first)
{
	const struct remote_kind *kind = &kinds[resource];
	struct hermon_pool *pool = &hdev->mem->pools[resource];
	int err = reserve(hdev, resource, count, first);
	u32 backed = 0, i;

	if (err)
		return err;
	if (!pool->tagged)
		*first %= pool->end;
	while (kind->backed_apart && backed < count && !err) {
		err = hermon_remote_alloc(hdev, kind->kind, RES_BACK, 0, *first + backed, NULL);
		backed += !err;
	}
	for (i = 0; err && i < count; i++)
		give_back(hdev, resource, *first + i, i < backed);
	spin_lock(&pool->lock);
	pool->used += err ? 0 : count;
	spin_unlock(&pool->lock);
	return err;
}

static bool reuse(struct hermon_pool *pool, u32 least_waiting, u32 *number)
{
	bool found;

	spin_lock(&pool->lock);
	found = pool->quarantined >= least_waiting;
	if (found)
		*number = hermon_quarantine_leave(pool);
	pool->used += found;
	spin_unlock(&pool->lock);
	return found;
}

static int get(struct hermon_dev *hdev, enum hermon_resource resource, gfp_t gfp, u32 *number)
{
	struct hermon_pool *pool = &hdev->mem->pools[resource];
	int err = reuse(pool, HERMON_QUARANTINE, number) ? 0 : ask(hdev, resource, 1, number);

	if (err == -ENOMEM)
		return reuse(pool, 1, number) ? 0 : -ENOSPC;
	return err;
}

/* @clear is for BlueFlame, which a virtual function lacks. */
static int get_qpns(struct hermon_dev *hdev, u32 count, u32 clear, gfp_t gfp, u32 *first)
{
	return ask(hdev, RESOURCE_QPS, count, first);
}

static void put(struct hermon_dev *hdev, enum hermon_resource resource, u32 number)
{
	struct hermon_pool *pool = &hdev->mem->pools[resource];
	u32 oldest = 0;
	bool full;

	spin_lock(&pool->lock);
	pool->used--;
	full = pool->quarantined == HERMON_QUARANTINE;
	if (full)
		oldest = hermon_quarantine_leave(pool);
	hermon_quarantine_enter(pool, pool->tagged ? number & ~QPN_XRC_TARGET : number % pool->end);
	spin_unlock(&pool->lock);
	if (full)
		give_back(hdev, resource, oldest, true);
}

static const struct hermon_pool_ops remote_numbers = { get, get_qpns, put };

/* Every run has a power of two of entries, and is aligned where that matters. */
static int get_run(struct hermon_dev *hdev, struct hermon_range *range, u32 count, u32 align,
		   u32 end, gfp_t gfp)
{
	struct hermon_mem *mem = hdev->mem;
	u32 order = order_base_2(count);
	bool spare;
	int err;

	range->count = count;
	spin_lock(&mem->mtts.lock);
	spare = order < SPARE_RUN_ORDERS && mem->spare_runs[order].count;
	if (spare)
		range->first = mem->spare_runs[order].firsts[--mem->spare_runs[order].count];
	mem->mtts.used += count;
	spin_unlock(&mem->mtts.lock);
	err = spare ? 0 : hermon_remote_alloc(hdev, RES_MTT, RES_RESERVE_AND_BACK, 0, order,
					      &range->first);
	if (!err)
		return 0;
	spin_lock(&mem->mtts.lock);
	mem->mtts.used -= count;
	spin_unlock(&mem->mtts.lock);
	return err == -ENOMEM ? -ENOSPC : err;
}

static void put_run(struct hermon_dev *hdev, struct hermon_range *range)
{
	struct hermon_mem *mem = hdev->mem;
	u32 order = order_base_2(range->count);
	bool kept;

	spin_lock(&mem->mtts.lock);
	kept = order < SPARE_RUN_ORDERS && mem->spare_runs[order].count < SPARE_RUNS;
	if (kept)
		mem->spare_runs[order].firsts[mem->spare_runs[order].count++] = range->first;
	mem->mtts.used -= range->count;
	spin_unlock(&mem->mtts.lock);
	if (!kept)
		hermon_remote_free(hdev, RES_MTT, RES_RESERVE_AND_BACK, 0,
				   halves(range->first, order));
}

static void move_run(struct hermon_ranges *ranges, struct hermon_range *to,
		     struct hermon_range *from)
{
	*to = *from;
}

static int begin_run(struct hermon_dev *hdev, const struct hermon_range *range, gfp_t gfp,
		     struct hermon_mtt_writer *writer)
{
	__be64 *list = kvmalloc_array((size_t)range->count + WRITE_MTT_HEAD, sizeof(*list), gfp);

	if (!list)
		return -ENOMEM;
	*writer = (struct hermon_mtt_writer){ .next = list + WRITE_MTT_HEAD };
	return 0;
}

/* Each mailbox's head overwrites entries that have been sent. */
static int end_run(struct hermon_dev *hdev, const struct hermon_range *range,
		   const struct hermon_mtt_writer *writer)
{
	__be64 *list = writer->next - WRITE_MTT_HEAD;
	u32 sent, count;
	int err = 0;

	for (sent = 0; sent < range->count && !err; sent += count) {
		count = min(range->count - sent, WRITE_MTT_ENTRIES);
		list[sent] = cpu_to_be64(range->first + sent);
		list[sent + 1] = 0;
		err = hermon_command(hdev, .op = CMD_WRITE_MTT, .in_mod = count, .in = list + sent,
				     .in_bytes = (WRITE_MTT_HEAD + count) * sizeof(*list));
	}
	kvfree(list);
	return err;
}

static const struct hermon_mtt_ops remote_runs = { get_run, put_run, move_run, begin_run, end_run };

int hermon_remote_tables_start(struct hermon_dev *hdev)
{
	const struct hermon_grant *grant = &hdev->caps.grant;
	struct hermon_mem *mem = hdev->mem;
	const char *too_low;

	too_low = hermon_profile_follow(&mem->profile, &hdev->caps, totalram_pages(), PAGE_SHIFT);
	if (too_low) {
		dev_err(hdev->dev, "the function has too few %s to work with\n", too_low);
		return -EPROTO;
	}
	hermon_pools_init(hdev);
	hermon_pool_redirect(hdev, RESOURCE_QPS, &remote_numbers, grant->qps);
	mem->pools[RESOURCE_QPS].tagged = true;
	hermon_pool_redirect(hdev, RESOURCE_SRQS, &remote_numbers, grant->srqs);
	hermon_pool_redirect(hdev, RESOURCE_CQS, &remote_numbers, grant->cqs);
	hermon_pool_redirect(hdev, RESOURCE_KEYS, &remote_numbers, grant->keys);
	hermon_pool_redirect(hdev, RESOURCE_XRCDS, &remote_numbers,
			     mem->pools[RESOURCE_XRCDS].size);
	/* Groups are only counted here. */
	hermon_pool_redirect(hdev, RESOURCE_GROUPS, NULL, grant->groups);
	hermon_mtts_init(hdev);
	mem->mtt_ops = &remote_runs;
	memset(mem->spare_runs, 0, sizeof(mem->spare_runs));
	return 0;
}

/* The reset that follows frees what is spare. */
void hermon_remote_tables_stop(struct hermon_dev *hdev)
{
	hermon_pools_destroy(hdev);
}
