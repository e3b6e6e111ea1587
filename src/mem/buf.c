// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Kernel memory for the adapter: queue buffers, and DMA pools for smaller things. */

#include <linux/dmapool.h>
#include <linux/slab.h>
#include "block.h"
#include "private.h"

static dma_addr_t *bus_addresses(const struct hermon_buf *buf, size_t pages)
{
	return (dma_addr_t *)&buf->pages[pages];
}

static void free_blocks(struct hermon_dev *hdev, struct hermon_buf *buf, size_t pages,
			size_t blocks, unsigned int order)
{
	while (blocks--)
		dma_free_coherent(hdev->dev, PAGE_SIZE << order, buf->pages[blocks << order],
				  bus_addresses(buf, pages)[blocks]);
}

static int list_blocks(struct hermon_dev *hdev, struct hermon_account *account,
		       struct hermon_mtt *mtt, const dma_addr_t *dma, size_t blocks, u8 shift)
{
	struct hermon_mtt_writer start, writer;
	int err = hermon_mtt_alloc(hdev, account, mtt, blocks, shift);

	if (err)
		return err;
	err = hermon_mtt_begin(hdev, account, mtt, &start);
	if (!err) {
		for (writer = start; blocks; blocks--)
			hermon_mtt_write(&writer, *dma++);
		err = hermon_mtt_end(hdev, mtt, &start);
	}
	if (err)
		hermon_mtt_free(hdev, account, mtt);
	return err;
}

static int fill_with_blocks(struct hermon_dev *hdev, struct hermon_account *account,
			    struct hermon_buf *buf, size_t pages, unsigned int order)
{
	size_t blocks = pages >> order, i, page;
	dma_addr_t *dma = bus_addresses(buf, pages);
	int err = -ENOMEM;

	for (i = 0; i < blocks; i++) {
		void *block = hermon_block_alloc(hdev->dev, order, &dma[i], hermon_gfp(account));

		if (!block)
			break;
		for (page = 0; page < BIT(order); page++)
			buf->pages[(i << order) + page] = block + PFN_PHYS(page);
	}
	if (i == blocks)
		err = list_blocks(hdev, account, &buf->mtt, dma, blocks, PAGE_SHIFT + order);
	if (err)
		free_blocks(hdev, buf, pages, i, order);
	return err;
}

static int alloc(struct hermon_dev *hdev, struct hermon_account *account, struct hermon_buf *buf,
		 size_t pages, unsigned int order)
{
	int err;

	buf->pages = kvmalloc_array(pages, sizeof(*buf->pages) + sizeof(dma_addr_t),
				    hermon_gfp(account));
	if (!buf->pages)
		return -ENOMEM;
	err = fill_with_blocks(hdev, account, buf, pages, order);
	if (err == -ENOMEM && order)
		err = fill_with_blocks(hdev, account, buf, pages, 0);
	if (err) {
		kvfree(buf->pages);
		buf->pages = NULL;
	}
	return err;
}

/* Larger blocks spare the adapter and the IOMMU translations; single pages will do. */
int hermon_buf_alloc(struct hermon_dev *hdev, struct hermon_account *account,
		     struct hermon_buf *buf, size_t bytes)
{
	size_t pages = PFN_UP(bytes);

	return alloc(hdev, account, buf, pages,
		     min_t(unsigned int, __ffs(pages), get_order(HERMON_LARGEST_BLOCK)));
}

int hermon_buf_alloc_pages(struct hermon_dev *hdev, struct hermon_buf *buf, size_t bytes)
{
	return alloc(hdev, NULL, buf, PFN_UP(bytes), 0);
}

void hermon_buf_free(struct hermon_dev *hdev, struct hermon_account *account,
		     struct hermon_buf *buf)
{
	unsigned int order = buf->mtt.page_shift - PAGE_SHIFT;
	size_t blocks = buf->mtt.range.count;

	free_blocks(hdev, buf, blocks << order, blocks, order);
	kvfree(buf->pages);
	buf->pages = NULL;
	hermon_mtt_free(hdev, account, &buf->mtt);
}

dma_addr_t hermon_buf_address(const struct hermon_buf *buf, u32 offset)
{
	u32 shift = buf->mtt.page_shift;
	size_t pages = (size_t)buf->mtt.range.count << (shift - PAGE_SHIFT);

	return bus_addresses(buf, pages)[offset >> shift] + (offset & (BIT(shift) - 1));
}

/* Even a doorbell record gets a cache line to itself. */
struct dma_pool *hermon_dma_pool(struct hermon_dev *hdev, size_t bytes)
{
	return hdev->mem->dma_pools[order_base_2(DIV_ROUND_UP(bytes, 1U << DMA_POOL_MIN_SHIFT))];
}

void hermon_dma_pools_stop(struct hermon_dev *hdev)
{
	unsigned int i;

	for (i = 0; i < DMA_POOLS; i++) {
		dma_pool_destroy(hdev->mem->dma_pools[i]);
		hdev->mem->dma_pools[i] = NULL;
	}
}

int hermon_dma_pools_start(struct hermon_dev *hdev)
{
	unsigned int i;

	for (i = 0; i < DMA_POOLS; i++) {
		size_t bytes = 1U << (DMA_POOL_MIN_SHIFT + i);

		hdev->mem->dma_pools[i] = dma_pool_create(KBUILD_MODNAME, hdev->dev, bytes, bytes,
							  0);
		if (!hdev->mem->dma_pools[i]) {
			hermon_dma_pools_stop(hdev);
			return -ENOMEM;
		}
	}
	return 0;
}
