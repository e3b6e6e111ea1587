// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions: of a process, of all bus space, and for fast registration. */

#include <linux/dmapool.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>
#include <hermon/obj/mpt.h>
#include "../device.h"

struct kmem_cache *hermon_mr_cache;

/*
 * The address of a region's first byte. The adapter takes the offset in the first page from
 * it, so translate() refuses a zero-based region that does not start at a 4 KiB boundary.
 */
static u64 start_of(u64 iova, u32 access)
{
	return access & IB_ZERO_BASED ? 0 : iova;
}

static int enable_region(struct hermon_ib *ib, struct hermon_mr *mr, struct ib_pd *pd, u32 access,
			 struct hermon_span span)
{
	struct hermon_rights rights = {
		.local_write = access & IB_ACCESS_LOCAL_WRITE,
		.remote_read = access & IB_ACCESS_REMOTE_READ,
		.remote_write = access & IB_ACCESS_REMOTE_WRITE,
		.remote_atomic = access & IB_ACCESS_REMOTE_ATOMIC,
		.bind = access & IB_ACCESS_MW_BIND,
	};
	int err;

	err = hermon_key_enable_region(ib->hdev, mr->ibmr.lkey, to_pd(pd)->number, rights, span);
	if (!err) {
		mr->in_hardware = true;
		mr->access = access;
		mr->ibmr.iova = span.start;
		mr->ibmr.length = span.length;
	}
	return err;
}

/* The core sets ibmr.iova to what the user gave, even for a zero-based region. */
static struct hermon_span span_of(struct hermon_mr *mr)
{
	return (struct hermon_span){ &mr->mtt, start_of(mr->ibmr.iova, mr->access), mr->ibmr.length };
}

static struct hermon_account *account_of(const struct hermon_mr *mr)
{
	return to_pd(mr->ibmr.pd)->account;
}

static void free_structure(struct hermon_mr *mr)
{
	if (mr->fast)
		kfree(to_fast_mr(&mr->ibmr));
	else
		kmem_cache_free(hermon_mr_cache, mr);
}

static struct hermon_mr *new_mr(struct hermon_ib *ib, struct ib_pd *pd, bool fast)
{
	gfp_t gfp = hermon_gfp(to_pd(pd)->account);
	struct hermon_mr *mr;
	int err;

	mr = fast ? kzalloc(sizeof(struct hermon_fast_mr), gfp) :
		    kmem_cache_zalloc(hermon_mr_cache, gfp);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->fast = fast;
	err = hermon_key_alloc(ib->hdev, to_pd(pd)->account, &mr->ibmr.lkey);
	if (err) {
		free_structure(mr);
		return ERR_PTR(err);
	}
	mr->ibmr.pd = pd;
	mr->ibmr.rkey = mr->ibmr.lkey;
	return mr;
}

/* The adapter may read on past a list. As under mlx4, only the longest reach a page's last chunk. */
static struct dma_pool *list_pool(struct hermon_ib *ib, const struct hermon_fast_mr *fast)
{
	size_t bytes = fast->most_listed * sizeof(*fast->list) + WQE_CHUNK_BYTES;

	return hermon_dma_pool(ib->hdev, min_t(size_t, bytes, HERMON_PAGE_BYTES));
}

static void unpin(struct hermon_ib *ib, struct hermon_mr *mr)
{
	hermon_mtt_free(ib->hdev, account_of(mr), &mr->mtt);
	ib_umem_release(mr->umem);
	mr->umem = NULL;
}

static void free_mr(struct hermon_ib *ib, struct hermon_mr *mr)
{
	struct hermon_fast_mr *fast = mr->fast ? to_fast_mr(&mr->ibmr) : NULL;

	if (fast && fast->list)
		dma_pool_free(list_pool(ib, fast), fast->list, fast->list_dma);
	unpin(ib, mr);
	hermon_key_free(ib->hdev, account_of(mr), mr->ibmr.lkey);
	free_structure(mr);
}

/* The common end of each way to make a region. */
static struct ib_mr *finish(struct hermon_ib *ib, struct hermon_mr *mr, int err)
{
	if (!err)
		return &mr->ibmr;
	free_mr(ib, mr);
	return ERR_PTR(err);
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	static const struct hermon_span everything = { .length = U64_MAX };
	struct hermon_ib *ib = to_ib(pd->device);
	struct hermon_mr *mr = new_mr(ib, pd, false);
	int err;

	if (IS_ERR(mr))
		return ERR_PTR(hermon_connection_error(pd->device, false, PTR_ERR(mr)));
	err = enable_region(ib, mr, pd, access, everything);
	return finish(ib, mr, hermon_connection_error(pd->device, false, err));
}

static struct ib_umem *pin(struct hermon_ib *ib, u64 address, u64 length, u64 iova, int access)
{
	struct ib_umem *umem;

	if (length && iova + length - 1 < iova)
		return ERR_PTR(-EINVAL);
	/* For writing if the memory allows it, since a re-registration may add that right. */
	umem = ib_umem_get_va(&ib->ibdev, address, length, access | IB_ACCESS_LOCAL_WRITE);
	if (umem == ERR_PTR(-EFAULT) && !ib_access_writable(access))
		umem = ib_umem_get_va(&ib->ibdev, address, length, access);
	return umem;
}

static int translate(struct hermon_ib *ib, struct hermon_mr *mr, struct ib_umem *umem, u64 iova,
		     struct hermon_mtt *mtt)
{
	return hermon_user_pages(ib, account_of(mr), umem, iova, MTT_MAX_PAGE_SHIFT, mtt);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 address, u64 length, u64 iova, int access,
				 COMPAT_DMAH struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(pd->device);
	struct hermon_mr *mr = new_mr(ib, pd, false);
	struct ib_umem *umem;
	int err;

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	iova = start_of(iova, access);
	umem = pin(ib, address, length, iova, access);
	if (IS_ERR(umem))
		return finish(ib, mr, PTR_ERR(umem));
	mr->umem = umem;
	err = translate(ib, mr, umem, iova, &mr->mtt);
	if (!err)
		err = enable_region(ib, mr, pd, access,
				    (struct hermon_span){ &mr->mtt, iova, length });
	return finish(ib, mr, err);
}

static int disable_region(struct hermon_ib *ib, struct hermon_mr *mr)
{
	int err;

	if (!mr->in_hardware)
		return 0;
	err = hermon_key_disable(ib->hdev, mr->ibmr.lkey);
	if (!err)
		mr->in_hardware = false;
	return err;
}

/* Puts a disabled region back as it was, or leaves it without pages. */
static void restore_region(struct hermon_ib *ib, struct hermon_mr *mr)
{
	struct hermon_span span = span_of(mr);

	if (!mr->umem || mr->in_hardware)
		return;
	if (!hermon_mtt_entries(&mr->mtt) && translate(ib, mr, mr->umem, span.start, &mr->mtt))
		unpin(ib, mr);
	else
		enable_region(ib, mr, mr->ibmr.pd, mr->access, span);
}

static int change_region(struct hermon_ib *ib, struct hermon_mr *mr, struct ib_pd *pd, u32 access,
			 struct hermon_span span)
{
	int err = disable_region(ib, mr);

	if (err)
		return err;
	return enable_region(ib, mr, pd, access, span);
}

/* Whether the limit on locked memory holds the new pages in place of @old, but not beside it. */
static bool must_unpin_first(struct ib_umem *old, u64 address, u64 length)
{
	u64 both = atomic64_read(&current->mm->pinned_vm) + PFN_UP(offset_in_page(address) + length);
	u64 limit = PHYS_PFN(rlimit(RLIMIT_MEMLOCK));

	return old && old->owning_mm == current->mm && both > limit &&
	       both - ib_umem_num_pages(old) <= limit && !capable(CAP_IPC_LOCK);
}

static bool is_accessible(u64 address, u64 length, u32 access)
{
	if (ib_access_writable(access))
		return !fault_in_safe_writeable(u64_to_user_ptr(address), length);
	return !fault_in_readable(u64_to_user_ptr(address), length);
}

/* The old pages and translations go last, unless there is room for the new ones only without them. */
static int move_region(struct hermon_ib *ib, struct hermon_mr *mr, struct ib_pd *pd, u32 access,
		       u64 address, struct hermon_span span)
{
	struct ib_umem *umem = pin(ib, address, span.length, span.start, access);
	struct hermon_mtt mtt = {};
	int err;

	if (umem == ERR_PTR(-ENOMEM) && must_unpin_first(mr->umem, address, span.length) &&
	    is_accessible(address, span.length, access) && !disable_region(ib, mr)) {
		unpin(ib, mr);
		umem = pin(ib, address, span.length, span.start, access);
	}
	if (IS_ERR(umem))
		return PTR_ERR(umem);

	err = translate(ib, mr, umem, span.start, &mtt);
	if (err == -ENOMEM && !disable_region(ib, mr)) {
		hermon_mtt_free(ib->hdev, account_of(mr), &mr->mtt);
		err = translate(ib, mr, umem, span.start, &mtt);
	}
	span.mtt = &mtt;
	if (!err)
		err = change_region(ib, mr, pd, access, span);
	if (err) {
		hermon_mtt_free(ib->hdev, account_of(mr), &mtt);
		ib_umem_release(umem);
		return err;
	}
	unpin(ib, mr);
	hermon_mtt_move(ib->hdev, &mr->mtt, &mtt);
	mr->umem = umem;
	return 0;
}

/* Changes the region in place, under the same key; NULL tells the core so. */
static struct ib_mr *rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address, u64 length, u64 iova,
				   int access, struct ib_pd *pd, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibmr->device);
	struct hermon_mr *mr = to_mr(ibmr);
	int err;

	if (!(flags & IB_MR_REREG_PD))
		pd = ibmr->pd;
	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->access;
	if (flags & IB_MR_REREG_TRANS)
		err = move_region(ib, mr, pd, access, address,
				  (struct hermon_span){ NULL, start_of(iova, access), length });
	/* Another start needs another translation. */
	else if (!mr->umem || (access ^ mr->access) & IB_ZERO_BASED)
		err = -EINVAL;
	/* Pages pinned for reading may be shared with others. */
	else if (ib_access_writable(access) && !mr->umem->writable)
		err = -EPERM;
	else
		err = change_region(ib, mr, pd, access, span_of(mr));
	if (err)
		restore_region(ib, mr);
	return ERR_PTR(err);
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibmr->device);
	int err = disable_region(ib, to_mr(ibmr));

	if (!err)
		free_mr(ib, to_mr(ibmr));
	return err;
}

static int enable_fast(struct hermon_ib *ib, struct hermon_mr *mr, struct ib_pd *pd, u32 pages)
{
	struct hermon_fast_mr *fast = to_fast_mr(&mr->ibmr);
	int err;

	err = hermon_mtt_alloc_fast(ib->hdev, &mr->mtt, pages);
	if (err)
		return err;
	fast->most_listed = pages;
	/* The list is padded to 64 bytes and crosses no 4 KiB boundary, as the adapter needs. */
	fast->list = dma_pool_zalloc(list_pool(ib, fast), GFP_KERNEL, &fast->list_dma);
	if (!fast->list)
		return -ENOMEM;

	err = hermon_key_enable_fast(ib->hdev, mr->ibmr.lkey, to_pd(pd)->number, &mr->mtt);
	mr->in_hardware = !err;
	return err;
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 pages)
{
	struct hermon_ib *ib = to_ib(pd->device);
	struct hermon_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG || !pages || pages > FAST_REGISTER_MAX_PAGES)
		return ERR_PTR(-EINVAL);
	mr = new_mr(ib, pd, true);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	return finish(ib, mr, enable_fast(ib, mr, pd, pages));
}

static int list_page(struct ib_mr *ibmr, u64 address)
{
	struct hermon_fast_mr *fast = to_fast_mr(ibmr);

	if (unlikely(fast->listed == fast->most_listed))
		return -ENOMEM;
	fast->list[fast->listed++] = cpu_to_be64(address | MTT_PRESENT);
	return 0;
}

static int map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count, unsigned int *offset)
{
	if (unlikely(!to_mr(ibmr)->fast))
		return -EINVAL;
	to_fast_mr(ibmr)->listed = 0;
	return ib_sg_to_pages(ibmr, sg, count, offset, list_page);
}

const struct ib_device_ops hermon_mr_ops = {
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.rereg_user_mr = rereg_user_mr,
	.dereg_mr = dereg_mr,
};

const struct ib_device_ops hermon_fast_mr_ops = {
	.alloc_mr = alloc_mr,
	.map_mr_sg = map_mr_sg,
};
