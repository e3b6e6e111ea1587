/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Layer 2: memory and numbers lent to the adapter.
 *
 * All of it is coherent DMA memory in single pages or small blocks, so nothing
 * needs a cache sync or a large contiguous allocation.
 */
#ifndef HERMON_MEM_H
#define HERMON_MEM_H

#include <linux/idr.h>
#include <linux/rbtree.h>
#include <linux/xarray.h>
#include <hermon/fw.h>
#include <hermon/hw/mpt.h>
#include <hermon/profile.h>

/* Memory that the firmware takes and returns as a whole. */
struct hermon_loan {
	struct list_head blocks;
	bool mapped;
};

enum hermon_quota_id {
	QUOTA_QPS,
	QUOTA_SRQS,
	QUOTA_CQS,
	QUOTA_KEYS,
	QUOTA_PDS,
	QUOTA_XRCDS,
	QUOTA_UAR_PAGES,
	QUOTA_GROUPS,
	QUOTA_MTTS,
	HERMON_QUOTAS
};

/* What one user holds of each table. Wherever an account is asked for, NULL is the kernel's. */
struct hermon_account {
	u32 held[HERMON_QUOTAS];
};

/* The part of a table that processes may have. */
struct hermon_quota {
	spinlock_t lock;	/* covers @used, and this table's count in each account */
	u32 limit, used;
	enum hermon_quota_id id;
	const char *name;
	struct device *dev;
};

/* A process's memory is charged to its cgroup, whose limit then refuses it and kills no one. */
static inline gfp_t hermon_gfp(const struct hermon_account *account)
{
	return account ? GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN : GFP_KERNEL;
}

struct hermon_icm {
	struct hermon_fw *fw;
	const struct hermon_table *tables;
	/* Held for one mapping command at a time. Covers adding to and erasing from @pages. */
	struct mutex map_lock;
	/* Covers the state of each page. */
	spinlock_t lock;
	/* The backed pages, by ICM address in host pages. */
	struct xarray pages;
	struct delayed_work reaper;
	unsigned int unmap_refusals;
	/* The firmware has objected to sparse backing: of any table, and of the multicast one. */
	bool chunks, all_groups;
};

/* A freed number waits for this many others, so that late events find no one. */
#define HERMON_QUARANTINE	256

/* The numbers of one kind of object, and the tables that hold an entry for each. */
struct hermon_pool {
	struct hermon_icm *icm;
	struct hermon_quota quota;
	unsigned long table_mask;
	u32 first, end;
	/* So many numbers below @first are for hermon_pool_get_fixed(). */
	u32 fixed;
	struct ida taken;
	/* Covers the rest. */
	spinlock_t lock;
	u32 used;
	u32 generation;
	u32 oldest, resting;
	u32 quarantine[HERMON_QUARANTINE];
};

/* A run of numbers, and the free gap that follows it. */
struct hermon_range {
	struct rb_node node;
	u32 first, count;
	u32 gap;
	/* The widest gap in this subtree. */
	u32 widest;
};

struct hermon_ranges {
	spinlock_t lock;	/* covers the rest */
	struct rb_root root;
	u32 used;
	/* An empty run at the start, so that every gap has a run before it. */
	struct hermon_range head;
};

/* A run of MTT entries: the pages of one buffer or region. */
struct hermon_mtt {
	struct hermon_range range;
	u8 page_shift;
};

struct hermon_mtt_writer {
	struct hermon_icm *icm;
	u64 address;
	__be64 *next;
};

/* A kernel queue's buffer. No entry crosses a page, so it need not be contiguous. */
struct hermon_buf {
	/* After these pointers comes the bus address of each block; @mtt has their size. */
	void **pages;
	struct hermon_mtt mtt;
};

/* Doorbell records and fast-registration lists: 64 bytes to 4 KiB, aligned to their size. */
#define HERMON_SCRAP_MIN_SHIFT	6
#define HERMON_SCRAP_SIZES	(HERMON_PAGE_SHIFT - HERMON_SCRAP_MIN_SHIFT + 1)

struct hermon_mem {
	struct hermon_fw *fw;
	struct hermon_profile profile;
	/* Differs at each start, and so do the tags of the first numbers. */
	u32 epoch;
	struct hermon_loan firmware_area, auxiliary;
	struct hermon_icm icm;
	struct hermon_pool qps, srqs, cqs, keys, pds, xrcds, uar_pages, mcgs;
	struct hermon_ranges mtts;
	struct hermon_quota mtt_quota;
	struct dma_pool *scraps[HERMON_SCRAP_SIZES];
	/* BAR 2, from the EQ doorbells up to the kernel's own UAR. */
	void __iomem *doorbells;
	void __iomem *uar;
};

/* quota.c */
u32 hermon_process_part(u32 size);
bool hermon_share_allows(u32 limit, u32 used, u32 held, u32 count);
void hermon_quota_init(struct hermon_quota *quota, struct device *dev, enum hermon_quota_id id,
		       const char *name, u32 limit);
int hermon_quota_charge(struct hermon_quota *quota, struct hermon_account *account, u32 count);
void hermon_quota_uncharge(struct hermon_quota *quota, struct hermon_account *account, u32 count);

/* loan.c */
int hermon_firmware_area_lend(struct hermon_mem *mem);
void hermon_firmware_area_recall(struct hermon_mem *mem);
int hermon_auxiliary_lend(struct hermon_mem *mem);
void hermon_auxiliary_recall(struct hermon_mem *mem);

/* icm.c */
void hermon_icm_init(struct hermon_icm *icm, struct hermon_fw *fw,
		     const struct hermon_table *tables);
void hermon_icm_destroy(struct hermon_icm *icm);
int hermon_icm_get(struct hermon_icm *icm, const struct hermon_table *table, u32 index, u32 count,
		   gfp_t gfp);
void hermon_icm_put(struct hermon_icm *icm, const struct hermon_table *table, u32 index, u32 count);
void *hermon_icm_pointer(struct hermon_icm *icm, u64 address);

/* hca.c */
int hermon_profile_choose(struct hermon_mem *mem);
int hermon_tables_start(struct hermon_mem *mem);
void hermon_tables_stop(struct hermon_mem *mem);
int hermon_hca_init(struct hermon_mem *mem);
void hermon_hca_close(struct hermon_mem *mem);
int hermon_special_qps_enable(struct hermon_mem *mem);
void hermon_special_qps_disable(struct hermon_mem *mem);

/* pool.c */
void hermon_pools_init(struct hermon_mem *mem);
void hermon_pools_destroy(struct hermon_mem *mem);
int hermon_pool_take(struct hermon_pool *pool, gfp_t gfp, u32 *number);
int hermon_pool_get(struct hermon_pool *pool, struct hermon_account *account, u32 *number);
int hermon_pool_get_tagged(struct hermon_pool *pool, struct hermon_account *account, u32 *number);
int hermon_pool_get_fixed(struct hermon_pool *pool, u32 first, u32 end, u32 *number);
void hermon_pool_put(struct hermon_pool *pool, struct hermon_account *account, u32 number);

static inline u32 hermon_pool_size(const struct hermon_pool *pool)
{
	return pool->end - pool->first;
}

/* The table slot of a number from hermon_pool_get_tagged(). */
static inline u32 hermon_pool_slot(const struct hermon_pool *pool, u32 number)
{
	return number & (pool->end - 1);
}

/* range.c */
void hermon_ranges_init(struct hermon_ranges *ranges, u32 first, u32 count);
bool hermon_range_get(struct hermon_ranges *ranges, struct hermon_range *range, u32 count, u32 align,
		      u32 end);
void hermon_range_put(struct hermon_ranges *ranges, struct hermon_range *range);
void hermon_range_move(struct hermon_ranges *ranges, struct hermon_range *to,
		       struct hermon_range *from);

/* mtt.c */
void hermon_mtts_init(struct hermon_mem *mem);
int hermon_mtt_alloc(struct hermon_mem *mem, struct hermon_account *account, struct hermon_mtt *mtt,
		     size_t pages, u8 page_shift);
int hermon_mtt_alloc_fast(struct hermon_mem *mem, struct hermon_mtt *mtt, u32 pages);
void hermon_mtt_free(struct hermon_mem *mem, struct hermon_account *account, struct hermon_mtt *mtt);
void hermon_mtt_move(struct hermon_mem *mem, struct hermon_mtt *to, struct hermon_mtt *from);
void hermon_mtt_describe(const struct hermon_mtt *mtt, void *context, u32 field);

static inline u64 hermon_mtt_offset(const struct hermon_mtt *mtt)
{
	return (u64)mtt->range.first * sizeof(__be64);
}

static inline struct hermon_mtt_writer hermon_mtt_writer(struct hermon_mem *mem,
							 const struct hermon_mtt *mtt)
{
	return (struct hermon_mtt_writer){
		.icm = &mem->icm,
		.address = hermon_table_address(&mem->profile.tables[TABLE_MTT], mtt->range.first),
	};
}

/* Stores straight into ICM. The command that hands the run over makes it visible. */
static inline void hermon_mtt_write(struct hermon_mtt_writer *writer, dma_addr_t page)
{
	if (unlikely(!offset_in_page(writer->next))) {
		writer->next = hermon_icm_pointer(writer->icm, writer->address);
		writer->address = (writer->address | ~PAGE_MASK) + 1;
	}
	*writer->next++ = cpu_to_be64(page | MTT_PRESENT);
}

/* buf.c */
int hermon_buf_alloc(struct hermon_mem *mem, struct hermon_account *account, struct hermon_buf *buf,
		     size_t bytes);
int hermon_buf_alloc_pages(struct hermon_mem *mem, struct hermon_buf *buf, size_t bytes);
void hermon_buf_free(struct hermon_mem *mem, struct hermon_account *account, struct hermon_buf *buf);
int hermon_scraps_start(struct hermon_mem *mem);
void hermon_scraps_stop(struct hermon_mem *mem);
struct dma_pool *hermon_scraps(struct hermon_mem *mem, size_t bytes);

static __always_inline void *hermon_buf_at(void *const *pages, u32 offset)
{
	return pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

/* uar.c */
int hermon_doorbells_map(struct hermon_mem *mem);
void hermon_doorbells_unmap(struct hermon_mem *mem);
phys_addr_t hermon_uar_address(const struct hermon_mem *mem, u32 page, bool blueflame);

/* A host page holds one UAR or more; we use the first. */
static inline u32 hermon_uar_number(u32 page)
{
	return page << (PAGE_SHIFT - HERMON_PAGE_SHIFT);
}

#endif
