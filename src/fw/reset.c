// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Ownership and the chip reset. Both use semaphores that are taken by reading
 * them: a read that gives 0 has won.
 */

#include <linux/crash_dump.h>
#include <linux/delay.h>
#include <linux/iopoll.h>
#include <hermon/fw.h>
#include <hermon/hw/regs.h>

/* mlx4 allows a second for a release of the ownership word to take effect. */
#define OWNER_RELEASE_MSECS	1000
#define OWNER_WAIT_SECONDS	2
#define FLASH_QUIET_SECONDS	1
#define FLASH_WAIT_SECONDS	10U
/* The vendor's figure. An earlier access can end in a master abort. */
#define RESET_QUIET_MSECS	1000
#define RESET_RETURN_SECONDS	2

static int take_semaphore(struct hermon_fw *fw, unsigned int offset, unsigned int seconds)
{
	u32 word;
	int err;

	err = read_poll_timeout(hw_read32, word, !word || word == REG_GONE, USEC_PER_MSEC,
				seconds * USEC_PER_SEC, false, fw->control + offset);
	if (word == REG_GONE) {
		dev_err(fw->dev, "the adapter does not answer on the PCI bus\n");
		return -ENODEV;
	}
	return err ? -EBUSY : 0;
}

static u64 bar_address(struct pci_dev *pdev, int bar)
{
	u32 low, high;

	pci_read_config_dword(pdev, PCI_BASE_ADDRESS_0 + bar * sizeof(u32), &low);
	pci_read_config_dword(pdev, PCI_BASE_ADDRESS_1 + bar * sizeof(u32), &high);
	return (u64)high << 32 | (low & PCI_BASE_ADDRESS_MEM_MASK);
}

/* One BAR may well be at bus address 0, but not both. */
static bool bars_are_cleared(struct pci_dev *pdev)
{
	return !bar_address(pdev, HERMON_CONTROL_BAR) && !bar_address(pdev, HERMON_UAR_BAR);
}

/* After a bus reset or a loss of power, only a driver restores the card's configuration. */
int hermon_restore_config(struct hermon_fw *fw)
{
	if (!bars_are_cleared(fw->pdev))
		return 0;
	pci_restore_state(fw->pdev);
	if (bars_are_cleared(fw->pdev)) {
		dev_err(fw->dev, "a bus reset has cleared the BARs; remove the PCI function and rescan\n");
		return -ENODEV;
	}
	/* Restoring spends the saved copy. */
	pci_save_state(fw->pdev);
	return 0;
}

int hermon_claim(struct hermon_fw *fw)
{
	int err = take_semaphore(fw, REG_OWNER, OWNER_WAIT_SECONDS);

	fw->just_reset = false;
	if (err != -EBUSY)
		return err;
	/* The owner was the kernel that crashed. */
	if (is_kdump_kernel())
		return 0;
	dev_err(fw->dev, "another PCI function or driver owns the adapter\n");
	return err;
}

/* mlx4 reads the word once, and may be bound the moment that we return. */
void hermon_release(struct hermon_fw *fw)
{
	if (!pci_device_is_present(fw->pdev))
		return;
	hw_write32(0, fw->control + REG_OWNER);
	msleep(OWNER_RELEASE_MSECS);
}

static u16 read_vendor(struct pci_dev *pdev)
{
	u16 vendor;

	pci_read_config_word(pdev, PCI_VENDOR_ID, &vendor);
	return vendor;
}

/* Flash tools hold this semaphore while they write. Only the reset frees it again. */
static int take_flash(struct hermon_fw *fw)
{
	unsigned int seconds = max(hermon_patience_seconds(), FLASH_WAIT_SECONDS);
	int err = take_semaphore(fw, REG_FLASH_SEMAPHORE, FLASH_QUIET_SECONDS);

	if (err != -EBUSY)
		return err;
	dev_info(fw->dev, "waiting for a firmware tool to release the flash\n");
	err = take_semaphore(fw, REG_FLASH_SEMAPHORE, seconds - FLASH_QUIET_SECONDS);
	if (err == -EBUSY)
		dev_err(fw->dev, "cannot reset: a firmware tool has held the flash for %u seconds\n",
			seconds);
	return err;
}

/* A function-level reset will not do: it has left firmware half alive. */
int hermon_reset(struct hermon_fw *fw)
{
	struct pci_dev *pdev = fw->pdev;
	bool locked;
	u16 vendor;
	int err;

	err = hermon_restore_config(fw);
	if (!err)
		err = take_flash(fw);
	if (err)
		return err;

	/* During a reset of its own the PCI core has this lock, and waits for us. */
	locked = pci_cfg_access_trylock(pdev);
	pci_save_state(pdev);
	hw_write32(REG_RESET_GO, fw->control + REG_RESET);
	msleep(RESET_QUIET_MSECS);
	err = read_poll_timeout(read_vendor, vendor, vendor == pdev->vendor, USEC_PER_MSEC,
				RESET_RETURN_SECONDS * USEC_PER_SEC, false, pdev);
	if (err) {
		dev_err(fw->dev, "the adapter did not come back from its reset\n");
	} else {
		pci_restore_state(pdev);
		/* Restoring spends the saved copy, which PCI error recovery needs. */
		pci_save_state(pdev);
		fw->toggle = false;
		fw->just_reset = true;
	}
	if (locked)
		pci_cfg_access_unlock(pdev);
	return err;
}
