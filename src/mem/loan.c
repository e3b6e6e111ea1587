// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The firmware area and ICM's auxiliary area: two bags of pages with no
 * addresses, which the firmware takes before it can run and gives back whole.
 */

#include <hermon/mem.h>
#include "block.h"
#include "pagelist.h"

struct block {
	struct list_head link;
	void *cpu;
	dma_addr_t dma;
	unsigned int order;
};

/* Large blocks only save commands, so take whatever size is at hand. */
static struct block *alloc_block(struct device *dev, unsigned int order)
{
	struct block *block = kmalloc(sizeof(*block), GFP_KERNEL);

	if (!block)
		return NULL;
	do {
		block->order = order;
		block->cpu = hermon_block_alloc(dev, order, &block->dma, GFP_KERNEL);
		if (block->cpu)
			return block;
	} while (order--);
	kfree(block);
	return NULL;
}

static void recall(struct hermon_fw *fw, struct hermon_loan *loan, enum hermon_opcode unmap)
{
	struct block *block, *next;

	if (loan->mapped)
		hermon_take_back(fw, .op = unmap);
	list_for_each_entry_safe(block, next, &loan->blocks, link) {
		dma_free_coherent(fw->dev, PAGE_SIZE << block->order, block->cpu, block->dma);
		kfree(block);
	}
}

static int gather(struct device *dev, struct hermon_loan *loan, u64 bytes)
{
	unsigned long pages = PFN_UP(bytes);
	unsigned int order = get_order(HERMON_LARGEST_BLOCK);

	while (pages) {
		struct block *block = alloc_block(dev, min_t(unsigned int, order, ilog2(pages)));

		if (!block)
			return -ENOMEM;
		list_add_tail(&block->link, &loan->blocks);
		order = block->order;
		pages -= 1UL << order;
	}
	return 0;
}

static int map_blocks(struct hermon_fw *fw, struct hermon_loan *loan, enum hermon_opcode map)
{
	struct hermon_page_list list = { .fw = fw, .op = map };
	struct block *block;
	int err = 0;

	list_for_each_entry(block, &loan->blocks, link) {
		err = hermon_page_list_add(&list, 0, block->dma, block->order);
		if (err)
			break;
	}
	if (!err)
		err = hermon_page_list_flush(&list);
	loan->mapped = list.mapped;
	return err;
}

static int lend(struct hermon_fw *fw, struct hermon_loan *loan, u64 pages, enum hermon_opcode map,
		enum hermon_opcode unmap)
{
	int err;

	INIT_LIST_HEAD(&loan->blocks);
	loan->mapped = false;
	err = gather(fw->dev, loan, pages << HERMON_PAGE_SHIFT) ?: map_blocks(fw, loan, map);
	if (err)
		recall(fw, loan, unmap);
	return err;
}

int hermon_firmware_area_lend(struct hermon_mem *mem)
{
	return lend(mem->fw, &mem->firmware_area, mem->fw->area_pages, CMD_MAP_FA, CMD_UNMAP_FA);
}

void hermon_firmware_area_recall(struct hermon_mem *mem)
{
	recall(mem->fw, &mem->firmware_area, CMD_UNMAP_FA);
}

int hermon_auxiliary_lend(struct hermon_mem *mem)
{
	struct hermon_cmd size = { .op = CMD_SET_ICM_SIZE, .value = mem->profile.icm_bytes };
	int err;

	err = hermon_cmd_run(mem->fw, &size);
	if (err)
		return err;
	/* Real firmware asks for 1/512 of the address space. */
	if (!size.result || size.result > (mem->profile.icm_bytes / 64) >> HERMON_PAGE_SHIFT) {
		dev_err(mem->fw->dev, "the firmware asks for an impossible %llu auxiliary pages\n",
			size.result);
		return -EPROTO;
	}
	return lend(mem->fw, &mem->auxiliary, size.result, CMD_MAP_ICM_AUX, CMD_UNMAP_ICM_AUX);
}

void hermon_auxiliary_recall(struct hermon_mem *mem)
{
	recall(mem->fw, &mem->auxiliary, CMD_UNMAP_ICM_AUX);
}
