// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Enables the PCI function and maps its control space. */

#include <linux/dma-mapping.h>
#include <linux/sizes.h>
#include <hermon/hw/regs.h>
#include "adapter.h"

static int check_bar(struct hermon_fw *fw, int bar, resource_size_t least)
{
	const struct resource *space = &fw->pdev->resource[bar];

	if (space->flags & IORESOURCE_MEM && space->parent && resource_size(space) >= least)
		return 0;
	dev_err(fw->dev, "BAR %d has no memory assigned; try pci=realloc, or \"Above 4G decoding\" in the BIOS\n",
		bar);
	return -ENODEV;
}

int hermon_function_enable(struct hermon_fw *fw)
{
	struct pci_dev *pdev = fw->pdev;
	int err;

	err = check_bar(fw, HERMON_CONTROL_BAR, HERMON_CONTROL_BYTES) ?:
	      check_bar(fw, HERMON_UAR_BAR, SZ_1M) ?:
	      hermon_restore_config(fw) ?:
	      dma_set_mask_and_coherent(fw->dev, DMA_BIT_MASK(64)) ?:
	      pci_enable_device_mem(pdev);
	if (err)
		return err;
	/* An error that came while no driver had the card leaves the channel marked for good. */
	if (pdev->error_state == pci_channel_io_frozen)
		pdev->error_state = pci_channel_io_normal;
	/* The longest piece that the firmware takes. */
	dma_set_max_seg_size(fw->dev, SZ_1G);

	err = pci_request_mem_regions(pdev, KBUILD_MODNAME);
	if (err)
		goto disable;
	fw->control = pci_iomap(pdev, HERMON_CONTROL_BAR, HERMON_CONTROL_BYTES);
	if (fw->control)
		return 0;

	err = -ENOMEM;
	pci_release_mem_regions(pdev);
disable:
	pci_disable_device(pdev);
	return err;
}

void hermon_function_disable(struct hermon_fw *fw)
{
	pci_iounmap(fw->pdev, fw->control);
	pci_release_mem_regions(fw->pdev);
	pci_disable_device(fw->pdev);
}
