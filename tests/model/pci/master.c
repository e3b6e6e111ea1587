// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The physical function's bus-master bit. PCI requires it to stop DMA, but no known driver
 * relies on that. On a card where it does not, all memory is the card's until the reset.
 */
#include <inttypes.h>
#include <linux/pci_regs.h>

#include "firmware/icm.h"
#include "pci.h"
#include "queues/event.h"
#include "queues/queues.h"

#define DEVICE_STATUS	(HCA_CAP_EXPRESS + PCI_EXP_DEVSTA)

enum { MASTER_OBEYED, MASTER_STUCK, MASTER_PENDING };

struct master {
	u64 behaviour;
	bool ignored;	/* a request to stop, since the last reset */
	bool pending;	/* the bit reads as clear, and DMA goes on */
};

bool master_write(struct hca *hca, unsigned int size, u32 value)
{
	u32 old = config_peek(hca->physical, PCI_COMMAND, 2);
	struct master *master = hca->master;

	master->pending = false;
	if (!(old & ~value & PCI_COMMAND_MASTER))
		return true;
	if (master->behaviour == MASTER_OBEYED) {
		note_time(hca, "dma-stopped");
		return true;
	}
	master->ignored = true;
	master->pending = master->behaviour == MASTER_PENDING;
	config_poke(hca->physical, PCI_COMMAND, size, value | PCI_COMMAND_MASTER);
	return false;
}

u32 master_read(const struct hca *hca, unsigned int offset, unsigned int size, u32 stored)
{
	if (!hca->master->pending)
		return stored;
	if (offset == PCI_COMMAND)
		return stored & ~PCI_COMMAND_MASTER;
	if (DEVICE_STATUS - offset < size)
		return stored | PCI_EXP_DEVSTA_TRPND << 8 * (DEVICE_STATUS - offset);
	return stored;
}

static bool still_mapped(struct function *function, u64 bus)
{
	if (function->number || dma_reaches(function, bus))
		return true;
	return refuse(function->hca, false, RULE_FREED_UNDER_DMA,
		      "%#" PRIx64 " was unmapped before the reset", bus);
}

void master_check_memory(struct hca *hca)
{
	/* Dead firmware may still touch its pages, so they must have been kept. */
	if (hca->failed || hca->master->ignored)
		for (enum page_bag bag = 0; bag < BAGS; bag++)
			bag_check(hca, bag);
	if (!hca->master->ignored || !dma_enabled(hca->physical))
		return;
	icm_visit_pages(hca, still_mapped);
	eq_visit_rings(hca, still_mapped);
	objects_visit_memory(hca, still_mapped);
}

static void create(struct hca *hca)
{
	static const char *const behaviours[] = { "obeyed", "stuck", "pending", NULL };

	hca->master = g_new0(struct master, 1);
	setting_register_words(hca, "bus-master", &hca->master->behaviour, behaviours,
			       "obeyed; or DMA goes on, the bit stuck or transactions pending");
}

static void reset(struct hca *hca)
{
	hca->master->ignored = false;
	hca->master->pending = false;
}

static void destroy(struct hca *hca)
{
	g_free(hca->master);
}

const struct part master_part = { .create = create, .reset = reset, .destroy = destroy };
