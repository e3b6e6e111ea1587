// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Doorbell pages. A queue obeys only the UAR that its context names, which is
 * all that keeps one process from ringing another's queues.
 */

#include <hermon/hw/eq.h>
#include <hermon/hw/regs.h>
#include "private.h"

u32 hermon_kernel_uar_page(const struct hermon_dev *hdev)
{
	return hdev->mem->profile.first_uar_page;
}

/* Maps no more than the kernel rings, so that BlueFlame pages can be write-combining. */
int hermon_doorbells_map(struct hermon_dev *hdev)
{
	size_t bytes = PFN_PHYS(hermon_kernel_uar_page(hdev) + 1);

	hdev->mem->doorbells = pci_iomap(hdev->pdev, HERMON_UAR_BAR, bytes);
	return hdev->mem->doorbells ? 0 : -ENOMEM;
}

void hermon_doorbells_unmap(struct hermon_dev *hdev)
{
	pci_iounmap(hdev->pdev, hdev->mem->doorbells);
}

void __iomem *hermon_kernel_uar(const struct hermon_dev *hdev)
{
	return hdev->mem->doorbells + PFN_PHYS(hermon_kernel_uar_page(hdev));
}

void __iomem *hermon_eq_doorbell(const struct hermon_dev *hdev, u32 eq)
{
	return hdev->mem->doorbells + (eq / EQS_PER_UAR << hdev->caps.uar_shift) + UAR_EQ_DOORBELL +
	       eq % EQS_PER_UAR * EQ_DOORBELL_STRIDE;
}

phys_addr_t hermon_uar_address(const struct hermon_dev *hdev, u32 page, bool blueflame)
{
	if (blueflame)
		page += hdev->mem->profile.end_uar_page;
	return pci_resource_start(hdev->pdev, HERMON_UAR_BAR) + PFN_PHYS(page);
}
