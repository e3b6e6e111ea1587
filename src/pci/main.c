// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The module, the cards that it drives, and the PCI core's callbacks. */

#include <linux/module.h>
#include <hermon/version.h>
#include "adapter.h"

static bool claim = true;
module_param(claim, bool, 0444);
MODULE_PARM_DESC(claim, "Take every card that has no driver (default), not only those whose driver_override names hermon");

#define VIRTUAL	1

static const struct pci_device_id hermon_ids[] = {
	{ PCI_VDEVICE(MELLANOX, 0x6340) },	/* ConnectX, SDR */
	{ PCI_VDEVICE(MELLANOX, 0x634a) },	/* ConnectX, DDR */
	{ PCI_VDEVICE(MELLANOX, 0x6354) },	/* ConnectX, QDR */
	{ PCI_VDEVICE(MELLANOX, 0x6732) },	/* ConnectX and ConnectX-2, DDR, PCIe 2 */
	{ PCI_VDEVICE(MELLANOX, 0x673c) },	/* ConnectX and ConnectX-2, QDR, PCIe 2 */
	{ PCI_VDEVICE(MELLANOX, 0x6746) },	/* ConnectX-2, QDR, with virtualisation */
	{ PCI_VDEVICE(MELLANOX, 0x6368) },	/* ConnectX and ConnectX-2, Ethernet only */
	{ PCI_VDEVICE(MELLANOX, 0x6372) },
	{ PCI_VDEVICE(MELLANOX, 0x6750) },
	{ PCI_VDEVICE(MELLANOX, 0x675a) },
	{ PCI_VDEVICE(MELLANOX, 0x6764) },
	{ PCI_VDEVICE(MELLANOX, 0x676e) },
	{ PCI_VDEVICE(MELLANOX, 0x6778) },
	{ PCI_VDEVICE(MELLANOX, 0x1003) },	/* ConnectX-3 */
	{ PCI_VDEVICE(MELLANOX, 0x1007) },	/* ConnectX-3 Pro */
	{ PCI_VDEVICE(MELLANOX, 0x1002), VIRTUAL },	/* ConnectX-2 */
	{ PCI_VDEVICE(MELLANOX, 0x1004), VIRTUAL },	/* ConnectX-3 and ConnectX-3 Pro */
	{}
};

static void hermon_remove(struct pci_dev *pdev)
{
	struct hermon_adapter *adapter = pci_get_drvdata(pdev);

	hermon_sriov_remove(adapter);
	if (!hermon_leave(adapter))
		return;
	hermon_devlink_unregister(adapter);
	hermon_adapter_destroy(adapter);
}

static int hermon_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct hermon_adapter *adapter;
	int err;

	/* driver_override can offer us any device at all. */
	id = pci_match_id(hermon_ids, pdev);
	if (!id) {
		dev_err(&pdev->dev, "this is no function of a ConnectX to ConnectX-3 Pro\n");
		return -ENODEV;
	}
	if (hermon_sriov_turns_away(pdev))
		return -ENODEV;
	adapter = hermon_adapter_create(pdev, id->driver_data ? &hermon_virtual_function :
								&hermon_physical_function);
	if (IS_ERR(adapter))
		return PTR_ERR(adapter);
	hermon_health_init(adapter);
	pci_set_drvdata(pdev, adapter);

	err = hermon_devlink_register(adapter);
	if (err) {
		hermon_adapter_destroy(adapter);
		return err;
	}
	err = hermon_sriov_adopt(adapter);
	if (!err)
		err = hermon_first_start(adapter);
	if (!err)
		err = hermon_sriov_describe(adapter);
	if (err)
		hermon_remove(pdev);
	return err;
}

static void hermon_shutdown(struct pci_dev *pdev)
{
	hermon_leave(pci_get_drvdata(pdev));
}

static int hermon_suspend(struct device *dev)
{
	struct hermon_adapter *adapter = dev_get_drvdata(dev);
	int err = hermon_stop(adapter, LEVEL_NONE);

	/* No resume follows a suspend that fails. */
	if (err)
		hermon_start(adapter, false);
	return err;
}

static int hermon_resume(struct device *dev)
{
	return hermon_start(dev_get_drvdata(dev), false);
}

static DEFINE_SIMPLE_DEV_PM_OPS(hermon_pm, hermon_suspend, hermon_resume);

/* There is no MODULE_DEVICE_TABLE: hermon must never win a card by autoload order. */
static struct pci_driver hermon_driver = {
	.name = KBUILD_MODNAME,
	.probe = hermon_probe,
	.remove = hermon_remove,
	.shutdown = hermon_shutdown,
	.sriov_configure = hermon_sriov_configure,
	.err_handler = &hermon_error_handlers,
	.driver.pm = pm_sleep_ptr(&hermon_pm),
};

static int __init hermon_init(void)
{
	int err;

	hermon_recovery_wq = alloc_workqueue("hermon_recovery", WQ_UNBOUND, 0);
	if (!hermon_recovery_wq)
		return -ENOMEM;
	err = hermon_verbs_init();
	if (err)
		goto destroy_workqueue;
	hermon_driver.id_table = claim ? hermon_ids : NULL;
	err = pci_register_driver(&hermon_driver);
	if (!err)
		return 0;

	hermon_verbs_exit();
destroy_workqueue:
	destroy_workqueue(hermon_recovery_wq);
	return err;
}
module_init(hermon_init);

static void __exit hermon_exit(void)
{
	pci_unregister_driver(&hermon_driver);
	/* First: it waits for an adapter that a consumer still holds. */
	destroy_workqueue(hermon_recovery_wq);
	hermon_verbs_exit();
}
module_exit(hermon_exit);

MODULE_DESCRIPTION("InfiniBand, Ethernet and RoCE driver for Mellanox ConnectX to ConnectX-3 Pro adapters");
MODULE_VERSION(HERMON_VERSION);
MODULE_LICENSE("Dual BSD/GPL");
