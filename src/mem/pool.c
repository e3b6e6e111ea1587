// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Hands out object numbers, each with its table entries backed. The lowest free
 * number goes first, which keeps ICM compact. Two things keep a stale number
 * from soon being valid again: a freed one rests in a quarantine, and QP
 * numbers and keys carry a changing tag above the table's bits.
 */

#include <hermon/mem.h>

/* Real cards have used no higher numbers, whatever they report. */
#define MAX_LOG_PDS	17U
#define MAX_LOG_XRCDS	16U
#define MAX_GROUPS	8192U

static void pool_init(struct hermon_mem *mem, struct hermon_pool *pool, enum hermon_quota_id id,
		      const char *name, u32 first, u32 end)
{
	/* The kernel itself needs neither of these. */
	bool all = id == QUOTA_XRCDS || id == QUOTA_UAR_PAGES;

	*pool = (struct hermon_pool){
		.icm = &mem->icm, .first = min(first, end), .end = end,
		.generation = mem->epoch * end,
	};
	hermon_quota_init(&pool->quota, mem->fw->dev, id, name,
			  all ? hermon_pool_size(pool) : hermon_process_part(hermon_pool_size(pool)));
	ida_init(&pool->taken);
	spin_lock_init(&pool->lock);
}

static void table_pool_init(struct hermon_mem *mem, struct hermon_pool *pool,
			    enum hermon_quota_id id, const char *name, unsigned long table_mask)
{
	const struct hermon_table *table = &mem->profile.tables[__ffs(table_mask)];

	pool_init(mem, pool, id, name, id == QUOTA_QPS ? mem->profile.end_fixed_qps : table->pinned,
		  hermon_table_entries(table));
	pool->table_mask = table_mask;
}

void hermon_pools_init(struct hermon_mem *mem)
{
	const struct hermon_caps *caps = &mem->fw->caps;

	table_pool_init(mem, &mem->qps, QUOTA_QPS, "QPs",
			BIT(TABLE_QP_CMPT) | BIT(TABLE_QPC) | BIT(TABLE_AUXC) | BIT(TABLE_ALTC) |
			BIT(TABLE_RDMARC));
	mem->qps.fixed = mem->profile.end_fixed_qps - mem->profile.first_fixed_qp;
	table_pool_init(mem, &mem->srqs, QUOTA_SRQS, "SRQs", BIT(TABLE_SRQ_CMPT) | BIT(TABLE_SRQC));
	table_pool_init(mem, &mem->cqs, QUOTA_CQS, "CQs", BIT(TABLE_CQ_CMPT) | BIT(TABLE_CQC));
	table_pool_init(mem, &mem->keys, QUOTA_KEYS, "memory regions and windows", BIT(TABLE_DMPT));
	table_pool_init(mem, &mem->mcgs, QUOTA_GROUPS, "multicast groups", BIT(TABLE_MCG));
	/* More would make the chains long. */
	mem->mcgs.quota.limit = min(mem->mcgs.quota.limit, MAX_GROUPS);
	pool_init(mem, &mem->pds, QUOTA_PDS, "PDs", caps->pds.reserved,
		  1U << min(caps->pds.log_most, MAX_LOG_PDS));
	/* The first after the reserved ones is the domain of every SRQ that is not XRC. */
	pool_init(mem, &mem->xrcds, QUOTA_XRCDS, "XRC domains", caps->xrcds.reserved + 1,
		  1U << min(caps->xrcds.log_most, MAX_LOG_XRCDS));
	/* The first page is the kernel's. */
	pool_init(mem, &mem->uar_pages, QUOTA_UAR_PAGES, "doorbell pages",
		  mem->profile.first_uar_page + 1, mem->profile.end_uar_page);
}

void hermon_pools_destroy(struct hermon_mem *mem)
{
	struct hermon_pool *pools[] = {
		&mem->qps, &mem->srqs, &mem->cqs, &mem->keys, &mem->mcgs, &mem->pds, &mem->xrcds,
		&mem->uar_pages,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pools); i++)
		ida_destroy(&pools[i]->taken);
}

static u32 leave_quarantine(struct hermon_pool *pool)
{
	lockdep_assert_held(&pool->lock);
	pool->resting--;
	/* Only now, because the core's index of QPs is large if their numbers are scattered. */
	pool->generation += pool->end;
	return pool->quarantine[pool->oldest++ % HERMON_QUARANTINE];
}

static int take_number(struct hermon_pool *pool)
{
	int number = -ENOSPC;

	if (hermon_pool_size(pool))
		number = ida_alloc_range(&pool->taken, pool->first, pool->end - 1, GFP_KERNEL);

	spin_lock(&pool->lock);
	/* An advertised limit must be reachable, so cut the quarantine short. */
	if (number == -ENOSPC && pool->resting)
		number = leave_quarantine(pool);
	pool->used += number >= 0;
	spin_unlock(&pool->lock);
	if (number != -ENOSPC)
		return number;
	dev_warn_ratelimited(pool->icm->fw->dev, "the table of %s is full: %u in use\n",
			     pool->quota.name, hermon_pool_size(pool));
	return -ENOMEM;
}

static void release_number(struct hermon_pool *pool, u32 number)
{
	spin_lock(&pool->lock);
	pool->used--;
	if (number < pool->first) {
		ida_free(&pool->taken, number);
	} else {
		if (pool->resting == HERMON_QUARANTINE)
			ida_free(&pool->taken, leave_quarantine(pool));
		pool->quarantine[(pool->oldest + pool->resting++) % HERMON_QUARANTINE] = number;
	}
	spin_unlock(&pool->lock);
}

static void put_entries(struct hermon_pool *pool, u32 number, unsigned int end_table)
{
	unsigned int id;

	for_each_set_bit(id, &pool->table_mask, end_table)
		hermon_icm_put(pool->icm, &pool->icm->tables[id], number, 1);
}

/* @slot is a number that has been taken, or an error. */
static int get_entries(struct hermon_pool *pool, int slot, gfp_t gfp, u32 *number)
{
	unsigned int id;
	int err;

	if (slot < 0)
		return slot;
	for_each_set_bit(id, &pool->table_mask, HERMON_TABLES) {
		err = hermon_icm_get(pool->icm, &pool->icm->tables[id], slot, 1, gfp);
		if (err) {
			put_entries(pool, slot, id);
			release_number(pool, slot);
			return err;
		}
	}
	*number = slot;
	return 0;
}

/* For a caller who sees to the quota. The number goes back as one of the kernel's. */
int hermon_pool_take(struct hermon_pool *pool, gfp_t gfp, u32 *number)
{
	if (hermon_failed(pool->icm->fw))
		return -EIO;
	return get_entries(pool, take_number(pool), gfp, number);
}

/* The kernel is not charged, so that a process can have all that is advertised. */
int hermon_pool_get(struct hermon_pool *pool, struct hermon_account *account, u32 *number)
{
	int err = account ? hermon_quota_charge(&pool->quota, account, 1) : 0;

	if (err)
		return err;
	err = hermon_pool_take(pool, hermon_gfp(account), number);
	if (err && account)
		hermon_quota_uncharge(&pool->quota, account, 1);
	return err;
}

/* The tag fills all 32 bits; the caller cuts it to the width of its numbers. */
int hermon_pool_get_tagged(struct hermon_pool *pool, struct hermon_account *account, u32 *number)
{
	int err = hermon_pool_get(pool, account, number);

	if (err)
		return err;
	spin_lock(&pool->lock);
	*number += pool->generation;
	spin_unlock(&pool->lock);
	return 0;
}

/* The lowest free number of a range below the pool's, with no tag or quarantine; or -ENOSPC. */
int hermon_pool_get_fixed(struct hermon_pool *pool, u32 first, u32 end, u32 *number)
{
	int slot;

	if (hermon_failed(pool->icm->fw))
		return -EIO;
	slot = ida_alloc_range(&pool->taken, first, end - 1, GFP_KERNEL);
	spin_lock(&pool->lock);
	pool->used += slot >= 0;
	spin_unlock(&pool->lock);
	return get_entries(pool, slot, GFP_KERNEL, number);
}

/* Takes the slot: a tagged number goes through hermon_pool_slot() first. */
void hermon_pool_put(struct hermon_pool *pool, struct hermon_account *account, u32 number)
{
	put_entries(pool, number, HERMON_TABLES);
	release_number(pool, number);
	if (account)
		hermon_quota_uncharge(&pool->quota, account, 1);
}
