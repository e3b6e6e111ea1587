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
#include <hermon/hw/channel.h>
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

/*
 * What one user or virtual function holds of each resource. Wherever an account is asked for,
 * NULL is the kernel's.
 */
struct hermon_account {
	u32 held[HERMON_RESOURCES];
	/* Not 0 for a virtual function, which is guaranteed a part of each table. */
	u32 function;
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
	/* NULL for a virtual function, which collects the entries and then sends them. */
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
/* A virtual function has these in place of all up to the doorbells. */
int hermon_remote_tables_start(struct hermon_dev *hdev);
void hermon_remote_tables_stop(struct hermon_dev *hdev);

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
/* Where the numbers of the proxy QPs start, and after those the tunnels'. All are backed. */
u32 hermon_first_proxy_qpn(const struct hermon_dev *hdev);

/* remote.c: only for a virtual function. */

/* Returns -ENOMEM if the physical function's driver refuses. */
int hermon_remote_alloc(struct hermon_dev *hdev, enum hermon_res_kind kind,
			enum hermon_res_step step, u32 port, u64 value, u32 *result);
void hermon_remote_free(struct hermon_dev *hdev, enum hermon_res_kind kind,
			enum hermon_res_step step, u32 port, u64 value);

/* quota.c */

/* How many there are to give out, and how many are out. */
u32 hermon_resource_size(const struct hermon_dev *hdev, enum hermon_resource resource);
u32 hermon_resource_used(const struct hermon_dev *hdev, enum hermon_resource resource);
/* How many of them processes may have. */
u32 hermon_resource_limit(const struct hermon_dev *hdev, enum hermon_resource resource);
/* How many a virtual function is guaranteed, and how many it may have while there are enough. */
u32 hermon_function_floor(const struct hermon_dev *hdev, enum hermon_resource resource);
u32 hermon_function_ceiling(const struct hermon_dev *hdev, enum hermon_resource resource);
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
/* For a virtual function: 2^@order empty entries, and one more that it cannot write. */
int hermon_mtt_alloc_guarded(struct hermon_dev *hdev, struct hermon_account *account,
			     struct hermon_mtt *mtt, u32 order);
/* Writes some entries of a run as a virtual function gave them. */
void hermon_mtt_store(struct hermon_dev *hdev, const struct hermon_mtt *mtt, u32 first,
		      const __be64 *entries, u32 count);
void hermon_mtt_free(struct hermon_dev *hdev, struct hermon_account *account,
		     struct hermon_mtt *mtt);
/* A run is part of a tree, so plain assignment cannot move one. */
void hermon_mtt_move(struct hermon_dev *hdev, struct hermon_mtt *to, struct hermon_mtt *from);
/* Between these two, write every entry of the run through a copy of @writer. */
int hermon_mtt_begin(struct hermon_dev *hdev, const struct hermon_account *account,
		     const struct hermon_mtt *mtt, struct hermon_mtt_writer *writer);
int hermon_mtt_end(struct hermon_dev *hdev, const struct hermon_mtt *mtt,
		   const struct hermon_mtt_writer *writer);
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
	if (unlikely(!offset_in_page(writer->next)) && writer->icm) {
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

/* The bus address of a place in a buffer of the kernel's. */
dma_addr_t hermon_buf_address(const struct hermon_buf *buf, u32 offset);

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
static inline u32 hermon_uar_number(const struct hermon_dev *hdev, u32 page)
{
	return page << (PAGE_SHIFT - hdev->caps.uar_shift);
}

#endif
