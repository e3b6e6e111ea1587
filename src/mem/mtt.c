// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs in the memory translation table, which lists the pages of every buffer and region. */

#include "private.h"

/* The low bits of an entry are no part of its address. */
#define MTT_FLAGS	GENMASK_ULL(2, 0)

static const struct hermon_table *mtt_table(const struct hermon_dev *hdev)
{
	return &hdev->mem->profile.tables[TABLE_MTT];
}

static int get(struct hermon_dev *hdev, struct hermon_range *range, u32 count, u32 align, u32 end,
	       gfp_t gfp)
{
	struct hermon_mem *mem = hdev->mem;
	int err;

	if (!hermon_range_get(&mem->mtts, range, count, align, end))
		return -ENOSPC;
	err = hermon_icm_get(&mem->icm, mtt_table(hdev), range->first, count, gfp);
	if (err)
		hermon_range_put(&mem->mtts, range);
	return err;
}

static void put(struct hermon_dev *hdev, struct hermon_range *range)
{
	hermon_icm_put(&hdev->mem->icm, mtt_table(hdev), range->first, range->count);
	hermon_range_put(&hdev->mem->mtts, range);
}

static int begin(struct hermon_dev *hdev, const struct hermon_range *range, gfp_t gfp,
		 struct hermon_mtt_writer *writer)
{
	*writer = (struct hermon_mtt_writer){
		.icm = &hdev->mem->icm,
		.address = hermon_table_address(mtt_table(hdev), range->first),
	};
	return 0;
}

static const struct hermon_mtt_ops own_table = { get, put, hermon_range_move, begin };

void hermon_mtts_init(struct hermon_dev *hdev)
{
	const struct hermon_table *table = mtt_table(hdev);
	u32 size = hermon_table_entries(table) - table->pinned;

	hdev->mem->mtt_ops = &own_table;
	hermon_ranges_init(&hdev->mem->mtts, table->pinned, size);
	hermon_quota_init(hdev, RESOURCE_MTTS, "page translations", hermon_process_part(size));
}

static int alloc(struct hermon_dev *hdev, struct hermon_account *account, struct hermon_mtt *mtt,
		 u32 count, u32 align)
{
	const struct hermon_quota *quota = &hdev->mem->quotas[RESOURCE_MTTS];
	u32 end = U32_MAX;
	int err;

	/* The kernel's part is the end of the table, so that nobody else can fragment it. */
	if (account)
		end = mtt_table(hdev)->pinned + quota->limit + quota->floor * hdev->vfs;
	err = hermon_charge(hdev, RESOURCE_MTTS, account, count);
	if (err)
		return err;
	err = hdev->mem->mtt_ops->get(hdev, &mtt->range, count, align, end, hermon_gfp(account));
	if (!err)
		return 0;

	mtt->range.count = 0;
	hermon_uncharge(hdev, RESOURCE_MTTS, account, count);
	if (err != -ENOSPC)
		return err;
	if (!account || !account->function)
		dev_warn_ratelimited(hdev->dev, "the table of page translations is full: no run of %u\n",
				     count);
	return -ENOMEM;
}

int hermon_mtt_alloc(struct hermon_dev *hdev, struct hermon_account *account,
		     struct hermon_mtt *mtt, size_t pages, u8 page_shift)
{
	mtt->page_shift = page_shift;
	return pages > S32_MAX ? -ENOMEM : alloc(hdev, account, mtt, pages, 1);
}

/* The adapter fills this run itself, and has only been seen to do so for one laid out like mlx4's. */
int hermon_mtt_alloc_fast(struct hermon_dev *hdev, struct hermon_mtt *mtt, u32 pages)
{
	return alloc(hdev, NULL, mtt, roundup_pow_of_two(pages), roundup_pow_of_two(pages));
}

int hermon_mtt_alloc_guarded(struct hermon_dev *hdev, struct hermon_account *account,
			     struct hermon_mtt *mtt, u32 order)
{
	bool may_be_fast = BIT(order) <= roundup_pow_of_two(FAST_REGISTER_MAX_PAGES);
	int err = alloc(hdev, account, mtt, BIT(order) + 1, may_be_fast ? BIT(order) : 1);

	if (!err)
		hermon_mtt_store(hdev, mtt, 0, NULL, mtt->range.count);
	return err;
}

/* The adapter may be reading them, so each is one store. With no @entries they become empty. */
void hermon_mtt_store(struct hermon_dev *hdev, const struct hermon_mtt *mtt, u32 first,
		      const __be64 *entries, u32 count)
{
	u64 address = hermon_table_address(mtt_table(hdev), mtt->range.first + first);
	__be64 *to = NULL;
	u32 i;

	for (i = 0; i < count; i++, to++, address += sizeof(*to)) {
		if (!offset_in_page(to)) {
			to = hermon_icm_pointer(&hdev->mem->icm, address);
			cond_resched();
		}
		WRITE_ONCE(*to, entries ? entries[i] & cpu_to_be64(~MTT_FLAGS | MTT_PRESENT) : 0);
	}
}

void hermon_mtt_free(struct hermon_dev *hdev, struct hermon_account *account,
		     struct hermon_mtt *mtt)
{
	if (!mtt->range.count)
		return;
	hdev->mem->mtt_ops->put(hdev, &mtt->range);
	hermon_uncharge(hdev, RESOURCE_MTTS, account, mtt->range.count);
	mtt->range.count = 0;
}

void hermon_mtt_move(struct hermon_dev *hdev, struct hermon_mtt *to, struct hermon_mtt *from)
{
	hdev->mem->mtt_ops->move(&hdev->mem->mtts, &to->range, &from->range);
	to->page_shift = from->page_shift;
	from->range.count = 0;
}

int hermon_mtt_begin(struct hermon_dev *hdev, const struct hermon_account *account,
		     const struct hermon_mtt *mtt, struct hermon_mtt_writer *writer)
{
	return hdev->mem->mtt_ops->begin(hdev, &mtt->range, hermon_gfp(account), writer);
}

int hermon_mtt_end(struct hermon_dev *hdev, const struct hermon_mtt *mtt,
		   const struct hermon_mtt_writer *writer)
{
	const struct hermon_mtt_ops *ops = hdev->mem->mtt_ops;

	return ops->end ? ops->end(hdev, &mtt->range, writer) : 0;
}
