// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Enables and disables virtual functions, and gives each a directory of what "ip link" lacks. */

#include "adapter.h"

#define FEW_VFS		63
#define DEVICE_CX3	0x1003
#define DEVICE_CX3_PRO	0x1007

/* Only compared: a virtual function's probe holds nothing that keeps its parent's driver. */
static struct pci_dev *enabling;
static DEFINE_MUTEX(enabling_lock);

static struct hermon_dev *parent_of(struct device *dev)
{
	struct hermon_adapter *adapter = pci_get_drvdata(pci_physfn(to_pci_dev(dev)));

	return &adapter->hdev;
}

static u32 number_of(struct device *dev)
{
	return pci_iov_vf_id(to_pci_dev(dev));
}

static ssize_t show_pkeys(struct device *dev, u32 port, char *text)
{
	struct hermon_vf_settings settings;
	int err = hermon_vf_get(parent_of(dev), number_of(dev), port, &settings);
	int bytes = 0, i;

	for (i = 0; !err && i < HERMON_VF_PKEYS && settings.pkeys[i]; i++)
		bytes += sysfs_emit_at(text, bytes, "%s0x%04x", i ? " " : "", settings.pkeys[i]);
	return err ? err : bytes + sysfs_emit_at(text, bytes, "\n");
}

/* With or without the membership bit, which is the subnet manager's to give. */
static int parse_pkeys(char *text, u16 *pkeys)
{
	unsigned int count = 0, i;
	char *word;
	u16 pkey;

	while ((word = strsep(&text, " ,\t\r\n"))) {
		if (!*word)
			continue;
		if (kstrtou16(word, 16, &pkey) || !(pkey & PKEY_PARTITION))
			return -EINVAL;
		for (i = 0; i < count && pkeys[i] != (pkey & PKEY_PARTITION);)
			i++;
		if (i == HERMON_VF_PKEYS)
			return -E2BIG;
		pkeys[i] = pkey & PKEY_PARTITION;
		count = max(count, i + 1);
	}
	return 0;
}

static ssize_t store_pkeys(struct device *dev, u32 port, const char *text, size_t bytes)
{
	char *copy = kstrndup(text, bytes, GFP_KERNEL);
	struct hermon_vf_settings settings = {};
	int err = copy ? parse_pkeys(copy, settings.pkeys) : -ENOMEM;

	kfree(copy);
	if (err == -EINVAL || err == -E2BIG)
		dev_err(dev, "partitions are up to %u P_Keys in hexadecimal, such as \"0x7fff 0x8001\"\n",
			HERMON_VF_PKEYS);
	if (!err)
		err = hermon_vf_set(parent_of(dev), number_of(dev), port, VF_PKEYS, &settings);
	return err ? err : bytes;
}

struct port_attribute {
	struct device_attribute attr;
	u32 port;
};

static ssize_t pkeys_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return show_pkeys(dev, container_of(attr, struct port_attribute, attr)->port, text);
}

static ssize_t pkeys_store(struct device *dev, struct device_attribute *attr, const char *text,
			   size_t bytes)
{
	return store_pkeys(dev, container_of(attr, struct port_attribute, attr)->port, text, bytes);
}

static ssize_t state_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct hermon_vf_status status;
	int err = hermon_vf_status(parent_of(dev), number_of(dev), &status);

	return sysfs_emit(text, "%s\n", !err && status.active ? "active" : "idle");
}

/* A line for each table: its name, what the function has, is guaranteed, and may have. */
static ssize_t usage_show(struct device *dev, struct device_attribute *attr, char *text)
{
	/* A function has its own PDs and UARs. */
	static const char *const names[HERMON_RESOURCES] = {
		[RESOURCE_QPS] = "qps", [RESOURCE_CQS] = "cqs", [RESOURCE_SRQS] = "srqs",
		[RESOURCE_KEYS] = "keys", [RESOURCE_XRCDS] = "xrcds", [RESOURCE_GROUPS] = "groups",
		[RESOURCE_MTTS] = "translations",
	};
	struct hermon_vf_status status;
	int err = hermon_vf_status(parent_of(dev), number_of(dev), &status);
	enum hermon_resource resource;
	int bytes = 0;

	for (resource = 0; !err && resource < HERMON_RESOURCES; resource++)
		if (names[resource])
			bytes += sysfs_emit_at(text, bytes, "%s %u %u %u\n", names[resource],
					       status.held[resource], status.floor[resource],
					       status.ceiling[resource]);
	return err ? err : bytes;
}

static struct port_attribute port_pkeys[HERMON_MAX_PORTS] = {
	{ __ATTR(port1_pkeys, 0644, pkeys_show, pkeys_store), 1 },
	{ __ATTR(port2_pkeys, 0644, pkeys_show, pkeys_store), 2 },
};

static DEVICE_ATTR_RO(state);
static DEVICE_ATTR_RO(usage);

static struct attribute *attributes[] = {
	&port_pkeys[0].attr.attr, &port_pkeys[1].attr.attr, &dev_attr_state.attr,
	&dev_attr_usage.attr, NULL,
};

static umode_t is_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	bool absent = attr == &port_pkeys[1].attr.attr &&
		      parent_of(kobj_to_dev(kobj))->caps.ports < 2;

	return absent ? 0 : attr->mode;
}

static const struct attribute_group group = {
	.name = KBUILD_MODNAME, .attrs = attributes, .is_visible = is_visible,
};

static void hide(struct hermon_adapter *adapter)
{
	struct pci_dev *pdev;

	while (adapter->vfs_shown) {
		pdev = hermon_vf_device(&adapter->hdev, --adapter->vfs_shown);
		if (pdev)
			sysfs_remove_group(&pdev->dev.kobj, &group);
		pci_dev_put(pdev);
	}
}

static int show(struct hermon_adapter *adapter)
{
	struct pci_dev *pdev;
	int err = 0;

	while (!err && adapter->vfs_shown < adapter->hdev.vfs) {
		pdev = hermon_vf_device(&adapter->hdev, adapter->vfs_shown);
		err = pdev ? sysfs_create_group(&pdev->dev.kobj, &group) : -ENODEV;
		pci_dev_put(pdev);
		adapter->vfs_shown += !err;
	}
	return err;
}

/* As the PCI core has just tried; it still heeds sriov_drivers_autoprobe. */
static void offer_to_drivers(struct device *dev)
{
	if (device_attach(dev) < 0)
		dev_warn(dev, "its driver has not taken it\n");
}

static void call_for_functions(struct hermon_dev *hdev, void (*call)(struct device *dev))
{
	struct pci_dev *pdev;
	u32 vf;

	for (vf = 0; vf < hdev->vfs; vf++) {
		pdev = hermon_vf_device(hdev, vf);
		if (pdev)
			call(&pdev->dev);
		pci_dev_put(pdev);
	}
}

/* The tables are divided at INIT_HCA. */
static int restart(struct hermon_adapter *adapter, u32 count)
{
	int err, start_err;

	devl_lock(adapter->devlink);
	err = hermon_stop(adapter, LEVEL_OWNED);
	if (!err && count != adapter->hdev.vfs)
		err = hermon_vfs_resize(&adapter->hdev, count);
	WRITE_ONCE(adapter->described, false);
	start_err = hermon_devlink_start(adapter, NULL);
	devl_unlock(adapter->devlink);
	return err ? err : start_err;
}

static int make_functions(struct hermon_adapter *adapter, u32 count)
{
	struct pci_dev *pdev = adapter->hdev.pdev;
	int err;

	/* A recovery would reset the chip under the PCI core's accesses. A restart follows anyway. */
	WRITE_ONCE(adapter->should_run, false);
	mutex_lock(&enabling_lock);
	WRITE_ONCE(enabling, pdev);
	err = pci_enable_sriov(pdev, count);
	WRITE_ONCE(enabling, NULL);
	mutex_unlock(&enabling_lock);
	return err;
}

/*
 * Firmware is known to serve the functions only if they were enabled before it made its EQs. But
 * enabling them probes their drivers, and mlx4 waits half a minute for each that has no service.
 * So the adapter restarts twice: first to turn those drivers away at once, then to serve them.
 */
static int enable(struct hermon_adapter *adapter, u32 count)
{
	struct hermon_dev *hdev = &adapter->hdev;
	u32 most = hermon_can(&hdev->caps, CAN_MANY_VFS) ? HERMON_MAX_VFS : FEW_VFS;
	int err;

	if (count > most) {
		dev_err(hdev->dev, "this firmware serves at most %u virtual functions\n", most);
		return -ERANGE;
	}
	if (hermon_can(&hdev->caps, CAN_ROCE_V2))
		dev_info(hdev->dev, "RoCE v2 is off while there are virtual functions\n");
	hermon_vfs_hold(hdev, true);
	err = restart(adapter, count);
	if (!err)
		err = make_functions(adapter, count);
	if (!err)
		err = restart(adapter, count);
	hermon_vfs_hold(hdev, false);
	if (!err)
		err = show(adapter);
	if (!err) {
		call_for_functions(hdev, offer_to_drivers);
		return count;
	}
	dev_err(hdev->dev, "cannot make %u virtual functions: %pe%s\n", count, ERR_PTR(err),
		err == -ENOMEM ? "; try pci=realloc, or SR-IOV and \"Above 4G decoding\" in the BIOS" : "");
	hermon_sriov_remove(adapter);
	if (hdev->vfs)
		restart(adapter, 0);
	return err;
}

int hermon_sriov_configure(struct pci_dev *pdev, int count)
{
	struct hermon_adapter *adapter = pci_get_drvdata(pdev);

	if (count)
		return enable(adapter, count);
	if (pci_vfs_assigned(pdev)) {
		dev_err(&pdev->dev, "a guest still has one of the virtual functions\n");
		return -EBUSY;
	}
	hermon_sriov_remove(adapter);
	return restart(adapter, 0);
}

bool hermon_sriov_turns_away(struct pci_dev *pdev)
{
	return pdev->is_virtfn && pci_physfn(pdev) == READ_ONCE(enabling);
}

int hermon_sriov_adopt(struct hermon_adapter *adapter)
{
	return hermon_vfs_resize(&adapter->hdev,
				 min(pci_num_vf(adapter->hdev.pdev), HERMON_MAX_VFS));
}

/* Without the capability there is no sriov_numvfs, and so no later chance to say why. */
int hermon_sriov_describe(struct hermon_adapter *adapter)
{
	struct pci_dev *pdev = adapter->hdev.pdev;

	if (!pdev->is_physfn && (pdev->device == DEVICE_CX3 || pdev->device == DEVICE_CX3_PRO))
		dev_info(&pdev->dev, "SR-IOV is off in the firmware; for virtual functions, run \"mstconfig -d %s set SRIOV_EN=1 NUM_OF_VFS=8\" and reboot\n",
			 pci_name(pdev));
	return show(adapter);
}

/* Their drivers leave while they are served. Firmware may not survive the rest, so it stops. */
void hermon_sriov_remove(struct hermon_adapter *adapter)
{
	struct pci_dev *pdev = adapter->hdev.pdev;

	hide(adapter);
	if (pci_vfs_assigned(pdev)) {
		dev_warn(&pdev->dev, "the virtual functions stay enabled, as a guest has one\n");
	} else if (pci_num_vf(pdev)) {
		call_for_functions(&adapter->hdev, device_release_driver);
		hermon_stop(adapter, LEVEL_OWNED);
		pci_disable_sriov(pdev);
	}
}
