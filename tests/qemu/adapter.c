// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The "hca" device: a PCI Express function around one instance of the model.
 * QEMU stores configuration space and the MSI-X table; the model does the rest.
 * QEMU's global lock serialises every call.
 */
#include "qemu/osdep.h"

#include "hw/pci/msix.h"
#include "hw/pci/pci_device.h"
#include "hw/pci/pcie.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/bswap.h"
#include "qemu/timer.h"

#include "lab.h"

#define TYPE_ADAPTER	"hca"
#define ADAPTER(object)	OBJECT_CHECK(struct adapter, object, TYPE_ADAPTER)

#define VPD_CAP_BYTES	8
#define PAYLOAD_256	1	/* in PCI_EXP_DEVCAP_PAYLOAD */

struct bar {
	MemoryRegion region;
	struct adapter *adapter;
	unsigned int number;
};

struct adapter {
	PCIDevice pci;

	unsigned int slot;
	char *options;

	struct hca *hca;
	struct hca_pci_identity identity;
	struct bar dcs, uar;
	MemoryRegion unclaimed;
	QEMUTimer timer;
};

/* DMA reaches memory only: into a BAR, it would re-enter the model. */
static const MemTxAttrs memory_only = { .memory = true };

static bool host_dma_read(void *opaque, uint64_t address, void *data, size_t length)
{
	return pci_dma_rw(opaque, address, data, length, DMA_DIRECTION_TO_DEVICE,
			  memory_only) == MEMTX_OK;
}

static bool host_dma_write(void *opaque, uint64_t address, const void *data, size_t length)
{
	return pci_dma_rw(opaque, address, (void *)data, length, DMA_DIRECTION_FROM_DEVICE,
			  memory_only) == MEMTX_OK;
}

static uint32_t host_config_peek(void *opaque, unsigned int offset, unsigned int size)
{
	return pci_default_read_config(opaque, offset, size);
}

static void host_config_poke(void *opaque, unsigned int offset, unsigned int size, uint32_t value)
{
	pci_default_write_config(opaque, offset, value, size);
}

static void host_config_reset(void *opaque)
{
	PCIDevice *pci = opaque;

	pci_default_write_config(pci, PCI_COMMAND, 0, 2);
	for (int bar = PCI_BASE_ADDRESS_0; bar <= PCI_BASE_ADDRESS_5; bar += 4)
		pci_default_write_config(pci, bar, 0, 4);
	pci_default_write_config(pci, HCA_CAP_EXPRESS + PCI_EXP_DEVCTL, 0, 2);
	pci_default_write_config(pci, HCA_CAP_EXPRESS + PCI_EXP_LNKCTL, 0, 2);
	msix_reset(pci);
}

static void host_msix(void *opaque, unsigned int vector)
{
	if (vector < msix_nr_vectors_allocated(opaque) && msix_enabled(opaque))
		msix_notify(opaque, vector);
}

static void *host_vf_opaque(void *opaque, unsigned int function)
{
	return vf_device(opaque, function);
}

static void host_intx(void *opaque, bool asserted)
{
	pci_set_irq(opaque, asserted);
}

static uint64_t host_now(void *opaque)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void host_set_timer(void *opaque, uint64_t deadline)
{
	struct adapter *adapter = opaque;

	lab_set_timer(&adapter->timer, deadline);
}

static void host_transmit(void *opaque, unsigned int port, const void *frame, size_t length)
{
	struct adapter *adapter = opaque;

	cable_transmit(adapter->slot, port, frame, length);
}

static void deadline_reached(void *opaque)
{
	struct adapter *adapter = opaque;

	lab_model()->timer(adapter->hca);
}

static uint64_t bar_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct bar *bar = opaque;
	guint8 data[8] = { 0 };

	lab_model()->bar_read(bar->adapter->hca, bar->number, offset, data, size);
	return ldq_le_p(data);
}

static void bar_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct bar *bar = opaque;
	guint8 data[8];

	stq_le_p(data, value);
	lab_model()->bar_write(bar->adapter->hca, bar->number, offset, data, size);
}

/* The model judges the width and alignment of each access, so pass it on as it came. */
static const MemoryRegionOps bar_ops = {
	.read = bar_read,
	.write = bar_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 1, .max_access_size = 8, .unaligned = true },
	.impl = { .min_access_size = 1, .max_access_size = 8, .unaligned = true },
};

static uint64_t unclaimed_read(void *opaque, hwaddr offset, unsigned int size)
{
	return UINT64_MAX;
}

static void unclaimed_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
}

static const MemoryRegionOps unclaimed_ops = {
	.read = unclaimed_read,
	.write = unclaimed_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
};

/* Where no BAR decodes, as after a reset, a real bus reads as all ones. QEMU's gives zeros. */
static void add_unclaimed(struct adapter *adapter)
{
	memory_region_init_io(&adapter->unclaimed, OBJECT(adapter), &unclaimed_ops, NULL,
			      "unclaimed", UINT64_MAX);
	memory_region_add_subregion_overlap(pci_address_space(&adapter->pci), 0,
					    &adapter->unclaimed, -1);
}

static uint32_t config_read(PCIDevice *pci, uint32_t offset, int size)
{
	return lab_model()->config_read(ADAPTER(pci)->hca, offset, size,
					pci_default_read_config(pci, offset, size));
}

static void config_write(PCIDevice *pci, uint32_t offset, uint32_t value, int size)
{
	struct adapter *adapter = ADAPTER(pci);

	if (!lab_model()->config_write(adapter->hca, offset, size, value))
		return;
	pci_default_write_config(pci, offset, value, size);
	pcie_aer_write_config(pci, offset, value, size);
	if (adapter->identity.function_reset)
		pcie_cap_flr_write_config(pci, offset, value, size);
}

static void add_bar(struct adapter *adapter, struct bar *bar, unsigned int number,
		    uint64_t bytes, unsigned int flags)
{
	bar->adapter = adapter;
	bar->number = number;
	memory_region_init_io(&bar->region, OBJECT(adapter), &bar_ops, bar, TYPE_ADAPTER, bytes);
	pci_register_bar(&adapter->pci, number, PCI_BASE_ADDRESS_MEM_TYPE_64 | flags, &bar->region);
}

static void add_header(struct adapter *adapter)
{
	const struct hca_pci_identity *identity = &adapter->identity;
	guint8 *config = adapter->pci.config;

	pci_config_set_device_id(config, identity->device);
	pci_set_long(config + PCI_CLASS_REVISION, identity->class_code << 8 | identity->revision);
	pci_set_word(config + PCI_SUBSYSTEM_VENDOR_ID, HCA_PCI_VENDOR);
	pci_set_word(config + PCI_SUBSYSTEM_ID, identity->subsystem);
	pci_config_set_interrupt_pin(config, 1);
	add_bar(adapter, &adapter->dcs, HCA_BAR_DCS, identity->dcs_bytes, 0);
	add_bar(adapter, &adapter->uar, HCA_BAR_UAR, identity->uar_bytes,
		PCI_BASE_ADDRESS_MEM_PREFETCH);
}

static void add_express(struct adapter *adapter)
{
	PCIDevice *pci = &adapter->pci;
	unsigned int writable = PCI_EXP_DEVCTL_PAYLOAD | PCI_EXP_DEVCTL_READRQ |
				PCI_EXP_DEVCTL_RELAX_EN;

	pcie_endpoint_cap_init(pci, HCA_CAP_EXPRESS);
	pcie_cap_fill_link_ep_usp(pci, QEMU_PCI_EXP_LNK_X8, adapter->identity.link_generation);
	pcie_cap_deverr_init(pci);
	pci_long_test_and_set_mask(pci->config + HCA_CAP_EXPRESS + PCI_EXP_DEVCAP, PAYLOAD_256);
	pci_word_test_and_set_mask(pci->wmask + HCA_CAP_EXPRESS + PCI_EXP_DEVCTL, writable);
	if (adapter->identity.function_reset)
		pcie_cap_flr_init(pci);

	pcie_ari_init(pci, HCA_CAP_ARI);
	pcie_dev_ser_num_init(pci, HCA_CAP_SERIAL, adapter->identity.serial);
	if (adapter->identity.vfs)
		vfs_add(pci, adapter->hca, &adapter->identity);
	pcie_aer_init(pci, PCI_ERR_VER, HCA_CAP_AER, PCI_ERR_SIZEOF, &error_abort);
}

static void add_msix(struct adapter *adapter)
{
	unsigned int vectors = adapter->identity.msix_vectors;
	MemoryRegion *dcs = &adapter->dcs.region;

	if (!vectors)
		return;
	msix_init(&adapter->pci, vectors, dcs, HCA_BAR_DCS, HCA_MSIX_TABLE,
		  dcs, HCA_BAR_DCS, HCA_MSIX_PBA, HCA_CAP_MSIX, &error_fatal);
	for (unsigned int vector = 0; vector < vectors; vector++)
		msix_vector_use(&adapter->pci, vector);
}

/* QEMU puts each new capability at the head of the list, so they go in last to first. */
static void add_capabilities(struct adapter *adapter)
{
	PCIDevice *pci = &adapter->pci;

	add_express(adapter);
	add_msix(adapter);
	pci_add_capability(pci, PCI_CAP_ID_VPD, HCA_CAP_VPD, VPD_CAP_BYTES, &error_abort);
	pci_pm_init(pci, HCA_CAP_PM, &error_abort);
	pci_set_word(pci->config + HCA_CAP_PM + PCI_PM_PMC, PCI_PM_CAP_VER_1_2);
	pci_set_word(pci->wmask + HCA_CAP_PM + PCI_PM_CTRL, PCI_PM_CTRL_STATE_MASK);
}

static void adapter_realize(PCIDevice *pci, Error **errp)
{
	struct adapter *adapter = ADAPTER(pci);
	struct hca_host host = {
		.opaque = adapter,
		.dma_read = host_dma_read,
		.dma_write = host_dma_write,
		.config_peek = host_config_peek,
		.config_poke = host_config_poke,
		.config_reset = host_config_reset,
		.msix = host_msix,
		.intx = host_intx,
		.now = host_now,
		.set_timer = host_set_timer,
		.transmit = host_transmit,
		.vf_opaque = host_vf_opaque,
	};
	char *error;

	if (!lab_model() || adapter->slot >= LAB_SLOTS || cable_adapter(adapter->slot)) {
		error_setg(errp, "an adapter needs a free slot of an hca-lab device");
		return;
	}
	lab_outputs(&host);
	timer_init_ns(&adapter->timer, QEMU_CLOCK_VIRTUAL, deadline_reached, adapter);
	adapter->hca = lab_model()->create(&host, slot_options(adapter->slot, adapter->options),
					   &error);
	if (!adapter->hca) {
		timer_del(&adapter->timer);
		error_setg(errp, "%s", error);
		free(error);
		return;
	}
	lab_model()->identity(adapter->hca, &adapter->identity);
	add_header(adapter);
	add_capabilities(adapter);
	add_unclaimed(adapter);
	cable_attach(adapter->slot, adapter->hca);
	slot_attach(adapter->slot, pci);
}

static void adapter_exit(PCIDevice *pci)
{
	struct adapter *adapter = ADAPTER(pci);

	slot_attach(adapter->slot, NULL);
	cable_attach(adapter->slot, NULL);
	pcie_sriov_pf_exit(pci);
	lab_model()->destroy(adapter->hca);
	timer_del(&adapter->timer);
	memory_region_del_subregion(pci_address_space(pci), &adapter->unclaimed);
	msix_uninit(pci, &adapter->dcs.region, &adapter->dcs.region);
	pcie_aer_exit(pci);
	pcie_cap_exit(pci);
}

static void adapter_reset(DeviceState *device)
{
	lab_model()->reset(ADAPTER(device)->hca);
}

static const Property adapter_properties[] = {
	DEFINE_PROP_UINT32("slot", struct adapter, slot, 0),
	DEFINE_PROP_STRING("options", struct adapter, options),
};

static void adapter_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->vendor_id = HCA_PCI_VENDOR;
	pci->realize = adapter_realize;
	pci->exit = adapter_exit;
	pci->config_read = config_read;
	pci->config_write = config_write;
	device->desc = "Model of a Mellanox ConnectX InfiniBand adapter";
	device_class_set_legacy_reset(device, adapter_reset);
	device_class_set_props(device, adapter_properties);
}

static const TypeInfo adapter_types[] = {
	{
		.name = TYPE_ADAPTER,
		.parent = TYPE_PCI_DEVICE,
		.instance_size = sizeof(struct adapter),
		.class_init = adapter_class_init,
		.interfaces = (InterfaceInfo[]) { { INTERFACE_PCIE_DEVICE }, { } },
	},
};

DEFINE_TYPES(adapter_types)
