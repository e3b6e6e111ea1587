// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Allocates object numbers, each with its table entries backed. The lowest free
 * number goes first, which keeps ICM compact. Two things keep a stale number
 * from soon being valid again: a freed one waits in a quarantine, and QP
 * numbers and keys carry a tag above the table's bits.
 *
 * A tag's lowest bit flips with each use of its slot, so two uses in a row always
 * differ. The others count laps of the quarantine. They change no faster than that,
 * or they would soon wrap, and the core's index of QPs is large if their numbers are
 * scattered.
 */

#include "private.h"

/* Real cards have used no higher numbers, whatever they report. The same goes for PD_BITS. */
#define MAX_LOG_XRCDS	16U
/* More would make the hash chains long. */
#define MAX_GROUPS	8192U
/* How the firmware fills its table is unknown, and the network devices must find room. */
#define MAX_RULES	(1U << HERMON_LOG_RULES >> 2)

static const struct hermon_pool_ops own_tables;

static void limit_processes(struct hermon_dev *hdev, enum hermon_resource resource,
			    const char *name, u32 limit)
{
	/* The kernel itself needs neither of these. */
	if (resource != RESOURCE_XRCDS && resource != RESOURCE_UAR_PAGES)
		limit = hermon_process_part(limit);
	if (resource == RESOURCE_GROUPS)
		limit = min3(limit, MAX_GROUPS, hdev->mem->profile.managed ? MAX_RULES : U32_MAX);
	hermon_quota_init(hdev, resource, name, limit);
}

static void pool_init(struct hermon_dev *hdev, enum hermon_resource resource, const char *name,
		      u32 first, u32 end)
{
	struct hermon_pool *pool = &hdev->mem->pools[resource];

	first = min(first, end);
	*pool = (struct hermon_pool){
		.ops = &own_tables, .first = first, .end = end, .size = end - first,
		.lap = pool->lap,
	};
	ida_init(&pool->taken);
	ida_init(&pool->odd_tags);
	spin_lock_init(&pool->lock);
	limit_processes(hdev, resource, name, pool->size);
}

void hermon_pool_redirect(struct hermon_dev *hdev, enum hermon_resource resource,
			  const struct hermon_pool_ops *ops, u32 size)
{
	hdev->mem->pools[resource].ops = ops;
	hdev->mem->pools[resource].size = size;
	limit_processes(hdev, resource, hdev->mem->quotas[resource].name, size);
}

static void table_pool_init(struct hermon_dev *hdev, enum hermon_resource resource,
			    const char *name, unsigned long table_mask)
{
	const struct hermon_profile *profile = &hdev->mem->profile;
	const struct hermon_table *table = &profile->tables[__ffs(table_mask)];
	struct hermon_pool *pool = &hdev->mem->pools[resource];

	pool_init(hdev, resource, name,
		  resource == RESOURCE_QPS ? profile->first_qp : table->pinned,
		  hermon_table_entries(table));
	pool->table_mask = table_mask;
	if (resource != RESOURCE_QPS)
		return;
	pool->first_fixed = profile->first_fixed_qp;
	pool->fixed = profile->end_fixed_qps - profile->first_fixed_qp;
	pool->size += pool->fixed;
}

void hermon_pools_init(struct hermon_dev *hdev)
{
	static atomic_t starts;
	const struct hermon_caps *caps = &hdev->caps;
	struct hermon_mem *mem = hdev->mem;
	u32 epoch = atomic_fetch_inc(&starts) + 1;
	unsigned int i;

	table_pool_init(hdev, RESOURCE_QPS, "QPs",
			BIT(TABLE_QP_CMPT) | BIT(TABLE_QPC) | BIT(TABLE_AUXC) | BIT(TABLE_ALTC) |
			BIT(TABLE_RDMARC));
	table_pool_init(hdev, RESOURCE_SRQS, "SRQs", BIT(TABLE_SRQ_CMPT) | BIT(TABLE_SRQC));
	table_pool_init(hdev, RESOURCE_CQS, "CQs", BIT(TABLE_CQ_CMPT) | BIT(TABLE_CQC));
	table_pool_init(hdev, RESOURCE_KEYS, "memory regions and windows", BIT(TABLE_DMPT));
	pool_init(hdev, RESOURCE_GROUPS, "multicast groups", hermon_first_overflow_group(caps),
		  hermon_table_entries(&mem->profile.tables[TABLE_MCG]));
	mem->pools[RESOURCE_GROUPS].table_mask = BIT(TABLE_MCG);
	pool_init(hdev, RESOURCE_PDS, "PDs", caps->pds.reserved,
		  1U << min(caps->pds.log_max, PD_BITS));
	/* The first after the reserved ones is the domain of every SRQ that is not XRC. */
	pool_init(hdev, RESOURCE_XRCDS, "XRC domains", caps->xrcds.reserved + 1,
		  1U << min(caps->xrcds.log_max, MAX_LOG_XRCDS));
	/* The first page is the kernel's. */
	pool_init(hdev, RESOURCE_UAR_PAGES, "doorbell pages", mem->profile.first_uar_page + 1,
		  mem->profile.end_uar_page);

	/* Peers remember the QP numbers and keys from before a reset, or before a probe. */
	for (i = 0; i < ARRAY_SIZE(mem->pools); i++)
		mem->pools[i].lap = mem->pools[i].lap ? mem->pools[i].lap + 1 : epoch;
}

void hermon_pools_destroy(struct hermon_dev *hdev)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(hdev->mem->pools); i++) {
		ida_destroy(&hdev->mem->pools[i].taken);
		ida_destroy(&hdev->mem->pools[i].odd_tags);
	}
}

u32 hermon_table_slots(const struct hermon_dev *hdev, enum hermon_resource resource)
{
	return hdev->mem->pools[resource].end;
}

u32 hermon_quarantine_leave(struct hermon_pool *pool)
{
	lockdep_assert_held(&pool->lock);
	pool->quarantined--;
	if (pool->oldest % HERMON_QUARANTINE == 0)
		pool->lap++;
	return pool->quarantine[pool->oldest++ % HERMON_QUARANTINE];
}

void hermon_quarantine_enter(struct hermon_pool *pool, u32 number)
{
	lockdep_assert_held(&pool->lock);
	pool->quarantine[(pool->oldest + pool->quarantined++) % HERMON_QUARANTINE] = number;
}

static int take_number(struct hermon_pool *pool)
{
	int number = -ENOSPC;

	if (pool->first < pool->end)
		number = ida_alloc_range(&pool->taken, pool->first, pool->end - 1, GFP_KERNEL);

	spin_lock(&pool->lock);
	/* An advertised limit must be reachable, so cut the quarantine short. */
	if (number == -ENOSPC && pool->quarantined)
		number = hermon_quarantine_leave(pool);
	pool->used += number >= 0;
	spin_unlock(&pool->lock);
	return number;
}

static void release_number(struct hermon_pool *pool, u32 number)
{
	spin_lock(&pool->lock);
	pool->used--;
	if (number < pool->first) {
		ida_free(&pool->taken, number);
	} else {
		if (pool->quarantined == HERMON_QUARANTINE)
			ida_free(&pool->taken, hermon_quarantine_leave(pool));
		hermon_quarantine_enter(pool, number);
	}
	spin_unlock(&pool->lock);
}

static void put_entries(struct hermon_icm *icm, struct hermon_pool *pool, u32 number,
			unsigned int end_table)
{
	unsigned int id;

	for_each_set_bit(id, &pool->table_mask, end_table)
		hermon_icm_put(icm, &icm->tables[id], number, 1);
}

/* @slot is a number that has been taken, or an error. */
static int get_entries(struct hermon_icm *icm, struct hermon_pool *pool, int slot, gfp_t gfp,
		       u32 *number)
{
	unsigned int id;
	int err;

	if (slot < 0)
		return slot;
	for_each_set_bit(id, &pool->table_mask, HERMON_TABLES) {
		err = hermon_icm_get(icm, &icm->tables[id], slot, 1, gfp);
		if (err) {
			put_entries(icm, pool, slot, id);
			release_number(pool, slot);
			return err;
		}
	}
	*number = slot;
	return 0;
}

static int get(struct hermon_dev *hdev, enum hermon_resource resource, gfp_t gfp, u32 *number)
{
	struct hermon_pool *pool = &hdev->mem->pools[resource];

	return get_entries(&hdev->mem->icm, pool, take_number(pool), gfp, number);
}

static void put(struct hermon_dev *hdev, enum hermon_resource resource, u32 number)
{
	struct hermon_pool *pool = &hdev->mem->pools[resource];
	u32 slot = number % pool->end;

	put_entries(&hdev->mem->icm, pool, slot, HERMON_TABLES);
	release_number(pool, slot);
}

int hermon_number_get_uncharged(struct hermon_dev *hdev, enum hermon_resource resource, gfp_t gfp,
				u32 *number)
{
	struct hermon_pool *pool = &hdev->mem->pools[resource];
	int err;

	if (hermon_failed(hdev))
		return -EIO;
	err = pool->ops->get(hdev, resource, gfp, number);
	if (err != -ENOSPC)
		return err;
	dev_warn_ratelimited(hdev->dev, "the table of %s is full: %u in use\n",
			     hdev->mem->quotas[resource].name, READ_ONCE(pool->used));
	return -ENOMEM;
}

/* The kernel is not charged, so that a process can have all that is advertised. */
int hermon_number_get(struct hermon_dev *hdev, enum hermon_resource resource,
		      struct hermon_account *account, u32 *number)
{
	int err;

	if (account) {
		err = hermon_charge(hdev, resource, account, 1);
		if (err)
			return err;
	}
	err = hermon_number_get_uncharged(hdev, resource, hermon_gfp(account), number);
	if (err && account)
		hermon_uncharge(hdev, resource, account, 1);
	return err;
}

/* Returns the new bit, or -ENOMEM. */
static int flip_tag(struct hermon_pool *pool, u32 slot)
{
	int result = ida_alloc_range(&pool->odd_tags, slot, slot, GFP_KERNEL);

	if (result != -ENOSPC)
		return result < 0 ? result : 1;
	ida_free(&pool->odd_tags, slot);
	return 0;
}

int hermon_number_get_tagged(struct hermon_dev *hdev, enum hermon_resource resource,
			     struct hermon_account *account, u32 *number)
{
	struct hermon_pool *pool = &hdev->mem->pools[resource];
	int err = hermon_number_get(hdev, resource, account, number);
	int odd;

	if (err || pool->tagged)
		return err;
	odd = flip_tag(pool, *number);
	if (odd < 0) {
		hermon_number_put(hdev, resource, account, *number);
		return odd;
	}
	spin_lock(&pool->lock);
	*number += (2 * pool->lap + odd) * pool->end;
	spin_unlock(&pool->lock);
	return 0;
}

int hermon_fixed_qpn_get(struct hermon_dev *hdev, u32 first, u32 count, u32 *number)
{
	struct hermon_pool *pool = &hdev->mem->pools[RESOURCE_QPS];
	u32 lowest = pool->first_fixed + first;
	int slot;

	if (hermon_failed(hdev))
		return -EIO;
	if (first >= pool->fixed)
		return -ENOSPC;
	slot = ida_alloc_range(&pool->taken, lowest, lowest + min(count, pool->fixed - first) - 1,
			       GFP_KERNEL);
	spin_lock(&pool->lock);
	pool->used += slot >= 0;
	spin_unlock(&pool->lock);
	return get_entries(&hdev->mem->icm, pool, slot, GFP_KERNEL, number);
}

/* Takes all of a block, or none. Returns its first number, or where to look next. */
static int take_block(struct hermon_pool *pool, u32 first, u32 count)
{
	int number = first;
	u32 i;

	for (i = 0; i < count; i++) {
		number = ida_alloc_range(&pool->taken, first + i, pool->end - 1, GFP_KERNEL);
		if (number != first + i)
			break;
	}
	if (i == count)
		return first;
	if (number >= 0)
		ida_free(&pool->taken, number);
	while (i--)
		ida_free(&pool->taken, first + i);
	return number;
}

static int find_block(struct hermon_pool *pool, u32 count, u32 clear)
{
	u32 step = roundup_pow_of_two(count), first;
	int next = pool->first;

	do {
		for (first = ALIGN(next, step); first & clear; first += step)
			;
		next = first + count <= pool->end ? take_block(pool, first, count) : -ENOSPC;
	} while (next >= 0 && next != first);
	return next;
}

static int get_qpns(struct hermon_dev *hdev, u32 count, u32 clear, gfp_t gfp, u32 *first)
{
	struct hermon_pool *pool = &hdev->mem->pools[RESOURCE_QPS];
	int slot = find_block(pool, count, clear), err = 0;
	u32 backed, i, number;

	if (slot < 0)
		return -ENOMEM;
	spin_lock(&pool->lock);
	pool->used += count;
	spin_unlock(&pool->lock);
	for (backed = 0; backed < count && !err; backed++)
		err = get_entries(&hdev->mem->icm, pool, slot + backed, gfp, &number);
	*first = slot;
	if (!err)
		return 0;
	for (i = 0; i < backed - 1; i++)
		put(hdev, RESOURCE_QPS, slot + i);
	for (i = backed; i < count; i++)
		release_number(pool, slot + i);
	return err;
}

static const struct hermon_pool_ops own_tables = { get, get_qpns, put };

int hermon_qpn_block_get(struct hermon_dev *hdev, struct hermon_account *account, u32 count,
			 u32 clear, u32 *first)
{
	const struct hermon_pool_ops *ops = hdev->mem->pools[RESOURCE_QPS].ops;
	int err;

	if (hermon_failed(hdev))
		return -EIO;
	err = account ? hermon_charge(hdev, RESOURCE_QPS, account, count) : 0;
	if (err)
		return err;
	err = ops->get_qpns(hdev, count, clear, hermon_gfp(account), first);
	if (err && account)
		hermon_uncharge(hdev, RESOURCE_QPS, account, count);
	return err;
}

void hermon_number_put(struct hermon_dev *hdev, enum hermon_resource resource,
		       struct hermon_account *account, u32 number)
{
	hdev->mem->pools[resource].ops->put(hdev, resource, number);
	if (account)
		hermon_uncharge(hdev, resource, account, 1);
}
