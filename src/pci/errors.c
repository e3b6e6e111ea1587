// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* PCI errors, and the resets that the PCI core makes for an operator or another driver. */

#include "adapter.h"

static pci_ers_result_t error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct hermon_adapter *adapter = pci_get_drvdata(pdev);

	/* The PCI core, not our worker, says when the link is fit for a restart. */
	WRITE_ONCE(adapter->should_run, false);
	hermon_fail(&adapter->hdev, "a PCI error");
	hermon_stop(adapter, LEVEL_OWNED);
	return state == pci_channel_io_perm_failure ? PCI_ERS_RESULT_DISCONNECT :
						      PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t slot_reset(struct pci_dev *pdev)
{
	struct hermon_adapter *adapter = pci_get_drvdata(pdev);

	pci_restore_state(pdev);
	return hermon_is_present(&adapter->hdev) ? PCI_ERS_RESULT_RECOVERED :
						   PCI_ERS_RESULT_DISCONNECT;
}

static void resume_after_error(struct pci_dev *pdev)
{
	hermon_start(pci_get_drvdata(pdev), false);
}

static void reset_prepare(struct pci_dev *pdev)
{
	struct hermon_adapter *adapter = pci_get_drvdata(pdev);

	if (hermon_stop(adapter, LEVEL_OWNED))
		hermon_fail(&adapter->hdev, "it is being reset while a consumer holds it");
}

static void reset_done(struct pci_dev *pdev)
{
	/* A function-level reset may leave the firmware half alive, so ours must follow. */
	hermon_start(pci_get_drvdata(pdev), true);
}

const struct pci_error_handlers hermon_error_handlers = {
	.error_detected = error_detected,
	.slot_reset = slot_reset,
	.resume = resume_after_error,
	.reset_prepare = reset_prepare,
	.reset_done = reset_done,
};
