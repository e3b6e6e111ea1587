/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Blocks of coherent memory, for callers that can do with smaller ones. */
#ifndef HERMON_MEM_BLOCK_H
#define HERMON_MEM_BLOCK_H

#include <linux/dma-mapping.h>
#include <linux/sizes.h>

/* The largest that mlx4 has shown real firmware to take. */
#define HERMON_LARGEST_BLOCK	SZ_256K

/* Tries hard only for a single page. The block is aligned to its size on the bus. */
static inline void *hermon_block_alloc(struct device *dev, unsigned int order, dma_addr_t *dma,
				       gfp_t gfp)
{
	size_t bytes = PAGE_SIZE << order;
	void *block;

	if (order)
		gfp = (gfp & ~__GFP_RETRY_MAYFAIL) | __GFP_NORETRY | __GFP_NOWARN;
	block = dma_alloc_coherent(dev, bytes, dma, gfp);
	/* The DMA API promises it, but a host bridge's offset or a hypervisor can undo it. */
	if (!block || IS_ALIGNED(*dma, bytes))
		return block;
	dma_free_coherent(dev, bytes, block, *dma);
	return NULL;
}

#endif
