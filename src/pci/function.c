// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks the PCI function's BARs and enables it. */

#include <linux/dma-mapping.h>
#include <linux/sizes.h>
#include <hermon/hw/regs.h>
#include "adapter.h"

static int check_bar(struct hermon_dev *hdev, int bar, resource_size_t least)
{
	const struct resource *space = &hdev->pdev->resource[bar];

	if (space->flags & IORESOURCE_MEM && space->parent && resource_size(space) >= least)
		return 0;
	dev_err(hdev->dev, "BAR %d has no memory assigned; try pci=realloc, or \"Above 4G decoding\" in the BIOS\n",
		bar);
	return -ENODEV;
}

static int enable(struct hermon_dev *hdev)
{
	struct pci_dev *pdev = hdev->pdev;
	int err;

	err = dma_set_mask_and_coherent(hdev->dev, DMA_BIT_MASK(64));
	if (err)
		return err;
	err = pci_enable_device_mem(pdev);
	if (err)
		return err;
	/* An error that came while no driver had the card leaves the channel marked for good. */
	if (pdev->error_state == pci_channel_io_frozen)
		pdev->error_state = pci_channel_io_normal;
	/* The longest piece that the firmware takes. */
	dma_set_max_seg_size(hdev->dev, SZ_1G);
	return 0;
}

int hermon_function_enable(struct hermon_dev *hdev)
{
	int err = check_bar(hdev, HERMON_CONTROL_BAR, HERMON_CONTROL_BYTES);

	if (!err)
		err = check_bar(hdev, HERMON_UAR_BAR, SZ_1M);
	if (!err)
		err = hermon_restore_config(hdev);
	return err ? err : enable(hdev);
}

int hermon_virtual_function_enable(struct hermon_dev *hdev)
{
	int err = check_bar(hdev, HERMON_UAR_BAR, SZ_1M);

	return err ? err : enable(hdev);
}

void hermon_function_disable(struct hermon_dev *hdev)
{
	pci_disable_device(hdev->pdev);
}
