// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs in the memory translation table, which lists the pages of every buffer and region. */

#include <hermon/mem.h>

void hermon_mtts_init(struct hermon_mem *mem)
{
	const struct hermon_table *table = &mem->profile.tables[TABLE_MTT];
	u32 size = hermon_table_entries(table) - table->pinned;

	hermon_ranges_init(&mem->mtts, table->pinned, size);
	hermon_quota_init(&mem->mtt_quota, mem->fw->dev, QUOTA_MTTS, "page translations",
			  hermon_process_part(size));
}

static int alloc(struct hermon_mem *mem, struct hermon_account *account, struct hermon_mtt *mtt,
		 u32 count, u32 align)
{
	const struct hermon_table *table = &mem->profile.tables[TABLE_MTT];
	/* The kernel's part is the end of the table, so that no process can fragment it. */
	u32 end = account ? table->pinned + mem->mtt_quota.limit : U32_MAX;
	int err;

	err = hermon_quota_charge(&mem->mtt_quota, account, count);
	if (err)
		return err;
	if (!hermon_range_get(&mem->mtts, &mtt->range, count, align, end)) {
		dev_warn_ratelimited(mem->fw->dev,
				     "the table of page translations is full: no run of %u\n", count);
		err = -ENOMEM;
		goto uncharge;
	}
	err = hermon_icm_get(&mem->icm, table, mtt->range.first, count, hermon_gfp(account));
	if (!err)
		return 0;

	hermon_range_put(&mem->mtts, &mtt->range);
	mtt->range.count = 0;
uncharge:
	hermon_quota_uncharge(&mem->mtt_quota, account, count);
	return err;
}

int hermon_mtt_alloc(struct hermon_mem *mem, struct hermon_account *account, struct hermon_mtt *mtt,
		     size_t pages, u8 page_shift)
{
	mtt->page_shift = page_shift;
	return pages > S32_MAX ? -ENOMEM : alloc(mem, account, mtt, pages, 1);
}

/* The adapter fills this run itself, and has only been seen to do so for one of mlx4's shape. */
int hermon_mtt_alloc_fast(struct hermon_mem *mem, struct hermon_mtt *mtt, u32 pages)
{
	return alloc(mem, NULL, mtt, roundup_pow_of_two(pages), roundup_pow_of_two(pages));
}

/* A zeroed run is no run, and is ignored. */
void hermon_mtt_free(struct hermon_mem *mem, struct hermon_account *account, struct hermon_mtt *mtt)
{
	if (!mtt->range.count)
		return;
	hermon_icm_put(&mem->icm, &mem->profile.tables[TABLE_MTT], mtt->range.first,
		       mtt->range.count);
	hermon_range_put(&mem->mtts, &mtt->range);
	hermon_quota_uncharge(&mem->mtt_quota, account, mtt->range.count);
	mtt->range.count = 0;
}

void hermon_mtt_move(struct hermon_mem *mem, struct hermon_mtt *to, struct hermon_mtt *from)
{
	hermon_range_move(&mem->mtts, &to->range, &from->range);
	to->page_shift = from->page_shift;
	from->range.count = 0;
}

/* Points a queue's context at its buffer. */
void hermon_mtt_describe(const struct hermon_mtt *mtt, void *context, u32 field)
{
	void *words = context + hw_offset(field);

	hw_put64(words, QUEUE_MTT_OFFSET, hermon_mtt_offset(mtt));
	hw_put(words, QUEUE_LOG_PAGES, mtt->page_shift - HERMON_PAGE_SHIFT);
}
