/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The memory layer: the adapter's memory, and the numbers of its objects.
 *
 * All of it is coherent DMA memory in single pages or small blocks, so nothing
 * needs a cache sync or a large contiguous allocation. Allocating and freeing
 * sleep. Freeing cannot fail, and works on a failed adapter too.
 */
#ifndef HERMON_MEM_H
#define HERMON_MEM_H

#include <linux/rbtree.h>
#include <hermon/fw.h>
#include <hermon/hw/mpt.h>

enum hermon_resource {
	RESOURCE_QPS,
	RESOURCE_SRQS,
	RESOURCE_CQS,
	RESOURCE_KEYS,
	RESOURCE_PDS,
	RESOURCE_XRCDS,
	RESOURCE_UAR_PAGES,
	RESOURCE_GROUPS,
	/* Comes in runs. The others are single numbers. */
	RESOURCE_MTTS,
	HERMON_RESOURCES
};

/* What one user holds of each resource. Wherever an account is asked for, NULL is the kernel's. */
struct hermon_account {
	u32 held[HERMON_RESOURCES];
};

/* A process's memory is charged to its cgroup, whose limit then refuses it and kills no one. */
static inline gfp_t hermon_gfp(const struct hermon_account *account)
{
	return account ? GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN : GFP_KERNEL;
}

/* A run of numbers, and the free gap that follows it. */
struct hermon_range {
	struct rb_node node;
	u32 first, count;
	u32 gap;
	/* The widest gap in this subtree. */
	u32 widest;
};

/* A run of MTT entries: the pages of one buffer or region. A zeroed one is no run. */
struct hermon_mtt {
	struct hermon_range range;
	u8 page_shift;
};

struct hermon_mtt_writer {
	struct hermon_icm *icm;
	u64 address;
	__be64 *next;
};

/* A queue's buffer. No entry crosses a page, so it need not be contiguous. */
struct hermon_buf {
	/*
	 * NULL if the memory is a process's. After these pointers comes the bus address
	 * of each block; @mtt has their size.
	 */
	void **pages;
	struct hermon_mtt mtt;
};

/* Steps of bring-up, in their order; each is followed by its inverse. */
int hermon_mem_create(struct hermon_dev *hdev);
int hermon_firmware_area_map(struct hermon_dev *hdev);
void hermon_firmware_area_unmap(struct hermon_dev *hdev);
int hermon_profile_choose(struct hermon_dev *hdev);
int hermon_auxiliary_map(struct hermon_dev *hdev);
void hermon_auxiliary_unmap(struct hermon_dev *hdev);
int hermon_tables_start(struct hermon_dev *hdev);
void hermon_tables_stop(struct hermon_dev *hdev);
int hermon_hca_init(struct hermon_dev *hdev);
void hermon_hca_close(struct hermon_dev *hdev);
int hermon_hca_query(struct hermon_dev *hdev);
int hermon_doorbells_map(struct hermon_dev *hdev);
void hermon_doorbells_unmap(struct hermon_dev *hdev);
int hermon_dma_pools_start(struct hermon_dev *hdev);
void hermon_dma_pools_stop(struct hermon_dev *hdev);
int hermon_special_qps_enable(struct hermon_dev *hdev);
void hermon_special_qps_disable(struct hermon_dev *hdev);

/* How packets find the QPs that want them. For InfiniBand, the first two are the same. */
enum hermon_steering {
	/* By one setting of the port. */
	STEERING_A0,
	/* By the multicast table. */
	STEERING_B0,
	/* By rules, which the firmware keeps. */
	STEERING_MANAGED,
};

/* hca.c: what INIT_HCA has settled. */
enum hermon_steering hermon_steering(const struct hermon_dev *hdev);
u32 hermon_log_responder_depth(const struct hermon_dev *hdev);
u32 hermon_mcg_entry_bytes(const struct hermon_dev *hdev);
/* The adapter's number for QP0 or QP1 of a port. */
u32 hermon_special_qpn(const struct hermon_dev *hdev, u32 qp, u32 port);

/* quota.c */

/* How many there are to give out, and how many are out. */
u32 hermon_resource_size(const struct hermon_dev *hdev, enum hermon_resource resource);
u32 hermon_resource_used(const struct hermon_dev *hdev, enum hermon_resource resource);
/* How many of them processes may have. */
u32 hermon_resource_limit(const struct hermon_dev *hdev, enum hermon_resource resource);
int hermon_charge(struct hermon_dev *hdev, enum hermon_resource resource,
		  struct hermon_account *account, u32 count);
void hermon_uncharge(struct hermon_dev *hdev, enum hermon_resource resource,
		     struct hermon_account *account, u32 count);
/* The rules behind those, for something that is counted elsewhere. */
u32 hermon_process_part(u32 size);
bool hermon_share_allows(u32 limit, u32 used, u32 held, u32 count);

/* pool.c */

/**
 * hermon_number_get() - allocate an object's number, and back its entries in ICM
 * @hdev: the device
 * @resource: the kind of object
 * @account: who is charged
 * @number: the result
 *
 * Return: 0; -ENOMEM for lack of numbers, share or memory; -EIO if the adapter has failed.
 */
int hermon_number_get(struct hermon_dev *hdev, enum hermon_resource resource,
		      struct hermon_account *account, u32 *number);
/* With a tag above the table's bits. It fills all 32; the caller cuts it to its numbers' width. */
int hermon_number_get_tagged(struct hermon_dev *hdev, enum hermon_resource resource,
			     struct hermon_account *account, u32 *number);
/* For a caller who sees to the charge. The number goes back as one of the kernel's. */
int hermon_number_get_uncharged(struct hermon_dev *hdev, enum hermon_resource resource, gfp_t gfp,
				u32 *number);

/**
 * hermon_fixed_qpn_get() - allocate a kernel QP number that is the same after each reset
 * @hdev: the device
 * @first: the lowest place in the block of such numbers that will do
 * @count: how many places will do; U32_MAX for all the rest
 * @number: the result, which has no tag
 *
 * Return: as hermon_number_get(), or -ENOSPC if those places are taken.
 */
int hermon_fixed_qpn_get(struct hermon_dev *hdev, u32 first, u32 count, u32 *number);

/**
 * hermon_qpn_block_get() - allocate consecutive QP numbers, without a tag
 * @hdev: the device
 * @account: who is charged
 * @count: how many; the first is a multiple of the next power of two
 * @clear: bits that are 0 in the first
 * @first: the result. Each number goes back by itself.
 *
 * Return: as hermon_number_get().
 */
int hermon_qpn_block_get(struct hermon_dev *hdev, struct hermon_account *account, u32 count,
			 u32 clear, u32 *first);
/* Ignores a tag. */
void hermon_number_put(struct hermon_dev *hdev, enum hermon_resource resource,
		       struct hermon_account *account, u32 number);
/* Of the whole table, with the reserved ones. A tagged number's slot is its remainder by this. */
u32 hermon_table_slots(const struct hermon_dev *hdev, enum hermon_resource resource);

/* mtt.c */
int hermon_mtt_alloc(struct hermon_dev *hdev, struct hermon_account *account,
		     struct hermon_mtt *mtt, size_t pages, u8 page_shift);
int hermon_mtt_alloc_fast(struct hermon_dev *hdev, struct hermon_mtt *mtt, u32 pages);
void hermon_mtt_free(struct hermon_dev *hdev, struct hermon_account *account,
		     struct hermon_mtt *mtt);
/* A run is part of a tree, so plain assignment cannot move one. */
void hermon_mtt_move(struct hermon_dev *hdev, struct hermon_mtt *to, struct hermon_mtt *from);
struct hermon_mtt_writer hermon_mtt_writer(struct hermon_dev *hdev, const struct hermon_mtt *mtt);
void *hermon_icm_pointer(struct hermon_icm *icm, u64 address);

static inline u32 hermon_mtt_entries(const struct hermon_mtt *mtt)
{
	return READ_ONCE(mtt->range.count);
}

static inline u64 hermon_mtt_offset(const struct hermon_mtt *mtt)
{
	return (u64)mtt->range.first * sizeof(__be64);
}

/* How a queue's context names its buffer. */
static inline u64 hermon_mtt_pointer(const struct hermon_mtt *mtt)
{
	return (u64)(mtt->page_shift - HERMON_PAGE_SHIFT) << QUEUE_LOG_PAGES_SHIFT |
	       hermon_mtt_offset(mtt);
}

/* Stores straight into ICM. The command that names the run makes it visible. */
static inline void hermon_mtt_write(struct hermon_mtt_writer *writer, dma_addr_t page)
{
	if (unlikely(!offset_in_page(writer->next))) {
		writer->next = hermon_icm_pointer(writer->icm, writer->address);
		writer->address = (writer->address | ~PAGE_MASK) + 1;
	}
	*writer->next++ = cpu_to_be64(page | MTT_PRESENT);
}

/* buf.c: a buffer comes zeroed, with its MTT entries written. */
int hermon_buf_alloc(struct hermon_dev *hdev, struct hermon_account *account,
		     struct hermon_buf *buf, size_t bytes);
int hermon_buf_alloc_pages(struct hermon_dev *hdev, struct hermon_buf *buf, size_t bytes);
void hermon_buf_free(struct hermon_dev *hdev, struct hermon_account *account,
		     struct hermon_buf *buf);
/* For up to 4 KiB. Its blocks are powers of two from 64 bytes, and aligned to their size. */
struct dma_pool *hermon_dma_pool(struct hermon_dev *hdev, size_t bytes);

static __always_inline void *hermon_buf_at(void *const *pages, u32 offset)
{
	return pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

/* uar.c: a page is a number of RESOURCE_UAR_PAGES, or the kernel's. */
u32 hermon_kernel_uar_page(const struct hermon_dev *hdev);
void __iomem *hermon_kernel_uar(const struct hermon_dev *hdev);
void __iomem *hermon_eq_doorbell(const struct hermon_dev *hdev, u32 eq);
phys_addr_t hermon_uar_address(const struct hermon_dev *hdev, u32 page, bool blueflame);

/* A host page holds one UAR or more; we use the first. */
static inline u32 hermon_uar_number(u32 page)
{
	return page << (PAGE_SHIFT - HERMON_PAGE_SHIFT);
}

#endif
