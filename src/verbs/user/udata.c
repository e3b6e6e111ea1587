// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What comes from user space: requests, and pinned pages. */

#include "../device.h"

/*
 * A longer request is from a newer library, and is fine as long as the rest is zero.
 * This and the next do nothing for a caller in the kernel, who has no @udata.
 */
int hermon_user_request(struct ib_udata *udata, void *request, size_t bytes)
{
	if (!udata)
		return 0;
	if (udata->inlen < bytes)
		return -EINVAL;
	if (udata->inlen > bytes && !ib_is_udata_cleared(udata, bytes, udata->inlen - bytes))
		return -EOPNOTSUPP;
	return bytes ? ib_copy_from_udata(request, udata, bytes) : 0;
}

int hermon_user_respond(struct ib_udata *udata, const void *response, size_t bytes)
{
	if (!udata)
		return 0;
	if (udata->outlen < bytes)
		return -EINVAL;
	return ib_copy_to_udata(udata, (void *)response, bytes);
}

/*
 * The core's block iterator costs a call for each page. Pieces that touch on the bus may
 * meet inside a page, which is then listed with the first.
 */
static void list_pages(struct hermon_mtt_writer writer, struct ib_umem *umem, u64 page_bytes,
		       size_t pages)
{
	struct scatterlist *piece = umem->sgt_append.sgt.sgl;
	u64 page = ALIGN_DOWN(sg_dma_address(piece) + ib_umem_offset(umem), page_bytes);
	u64 end = sg_dma_address(piece) + sg_dma_len(piece);

	for (; pages; pages--, page += page_bytes) {
		while (page >= end) {
			piece = sg_next(piece);
			page = ALIGN(sg_dma_address(piece), page_bytes);
			end = sg_dma_address(piece) + sg_dma_len(piece);
		}
		hermon_mtt_write(&writer, page);
	}
}

/* Lists pinned memory in a new MTT run, in the largest pages that it allows at @iova. */
int hermon_user_pages(struct hermon_ib *ib, struct hermon_account *account, struct ib_umem *umem,
		      u64 iova, u32 max_shift, struct hermon_mtt *mtt)
{
	unsigned long page_bytes = PAGE_SIZE;
	struct hermon_mtt_writer writer;
	size_t pages = 1;
	int err;

	/* For an empty region the core has pinned one page, but finds no size. */
	if (umem->length) {
		page_bytes = ib_umem_find_best_pgsz(umem, GENMASK(max_shift, HERMON_PAGE_SHIFT),
						    iova);
		pages = page_bytes ? ib_umem_num_dma_blocks(umem, page_bytes) : 0;
		/* That search stores @iova, but the core uncharges locked memory by this field. */
		umem->iova = umem->address;
		if (!pages)
			return -EINVAL;
	}
	err = hermon_mtt_alloc(ib->hdev, account, mtt, pages, ilog2(page_bytes));
	if (err)
		return err;
	err = hermon_mtt_begin(ib->hdev, account, mtt, &writer);
	if (!err) {
		list_pages(writer, umem, page_bytes, pages);
		err = hermon_mtt_end(ib->hdev, mtt, &writer);
	}
	if (err)
		hermon_mtt_free(ib->hdev, account, mtt);
	return err;
}
