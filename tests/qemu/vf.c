// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The "hca-vf" device: a virtual function of an adapter. All exist from the start, and QEMU
 * shows them to the guest as the SR-IOV capability says. Each has its own DMA address space.
 */
#include "qemu/osdep.h"

#include "hw/pci/msix.h"
#include "hw/pci/pci_device.h"
#include "hw/pci/pcie.h"
#include "qapi/error.h"
#include "qemu/bswap.h"

#include "lab.h"

#define TYPE_VF		"hca-vf"
#define VF(object)	OBJECT_CHECK(struct vf, object, TYPE_VF)

#define BAR_TYPE	(PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH)
#define PAGE_SIZES	0x7ff

struct vf {
	PCIDevice pci;

	struct hca *hca;
	unsigned int function;
	MemoryRegion uar;
};

/* QEMU makes the functions itself, and has no way to pass them these. */
static struct hca *new_hca;
static const struct hca_pci_identity *new_identity;

void vfs_add(PCIDevice *pf, struct hca *hca, const struct hca_pci_identity *identity)
{
	new_hca = hca;
	new_identity = identity;
	pcie_sriov_pf_init(pf, HCA_CAP_SRIOV, TYPE_VF, identity->vf_device, identity->vfs,
			   identity->vfs, 1, 1, &error_fatal);
	pcie_sriov_pf_init_vf_bar(pf, HCA_BAR_UAR, BAR_TYPE, identity->uar_bytes);
	pcie_sriov_pf_add_sup_pgsize(pf, PAGE_SIZES);
}

PCIDevice *vf_device(PCIDevice *pf, unsigned int function)
{
	return pf->exp.sriov_pf.vf[function - 1];
}

static uint64_t bar_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct vf *vf = opaque;
	guint8 data[8] = { 0 };

	lab_model()->vf_bar_read(vf->hca, vf->function, offset, data, size);
	return ldq_le_p(data);
}

static void bar_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct vf *vf = opaque;
	guint8 data[8];

	stq_le_p(data, value);
	lab_model()->vf_bar_write(vf->hca, vf->function, offset, data, size);
}

static const MemoryRegionOps bar_ops = {
	.read = bar_read,
	.write = bar_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 1, .max_access_size = 8, .unaligned = true },
	.impl = { .min_access_size = 1, .max_access_size = 8, .unaligned = true },
};

static uint32_t config_read(PCIDevice *pci, uint32_t offset, int size)
{
	uint32_t stored = pci_default_read_config(pci, offset, size);

	if (offset == PCI_COMMAND)
		stored &= ~PCI_COMMAND_MEMORY;
	return lab_model()->vf_config_read(VF(pci)->hca, VF(pci)->function, offset, size, stored);
}

static void config_write(PCIDevice *pci, uint32_t offset, uint32_t value, int size)
{
	if (!lab_model()->vf_config_write(VF(pci)->hca, VF(pci)->function, offset, size, value))
		return;
	pci_default_write_config(pci, offset, value, size);
	pcie_cap_flr_write_config(pci, offset, value, size);
}

/*
 * A real function's memory bit is always 0, and the capability has one for all, which the model
 * obeys. QEMU goes by the function's own, so that stays set and is hidden.
 */
static void add_bar(struct vf *vf, uint64_t bytes)
{
	memory_region_init_io(&vf->uar, OBJECT(vf), &bar_ops, vf, TYPE_VF, bytes);
	pci_register_bar(&vf->pci, HCA_BAR_UAR, BAR_TYPE, &vf->uar);
	pci_word_test_and_clear_mask(vf->pci.wmask + PCI_COMMAND, PCI_COMMAND_MEMORY);
	pci_word_test_and_set_mask(vf->pci.config + PCI_COMMAND, PCI_COMMAND_MEMORY);
}

static void vf_realize(PCIDevice *pci, Error **errp)
{
	const struct hca_pci_identity *identity = new_identity;
	struct vf *vf = VF(pci);

	vf->hca = new_hca;
	vf->function = pcie_sriov_vf_number(pci) + 1;
	pci_set_long(pci->config + PCI_CLASS_REVISION,
		     identity->vf_class_code << 8 | identity->revision);
	pci_set_word(pci->config + PCI_SUBSYSTEM_VENDOR_ID, HCA_PCI_VENDOR);
	pci_set_word(pci->config + PCI_SUBSYSTEM_ID, identity->vf_subsystem);
	add_bar(vf, identity->uar_bytes);

	msix_init(pci, identity->vf_msix_vectors, &vf->uar, HCA_BAR_UAR, HCA_VF_MSIX_TABLE,
		  &vf->uar, HCA_BAR_UAR, HCA_VF_MSIX_PBA, HCA_CAP_MSIX, &error_fatal);
	for (unsigned int vector = 0; vector < identity->vf_msix_vectors; vector++)
		msix_vector_use(pci, vector);
	pcie_endpoint_cap_init(pci, HCA_CAP_EXPRESS);
	pcie_cap_flr_init(pci);
	pcie_ari_init(pci, HCA_CAP_ARI);
}

static void vf_exit(PCIDevice *pci)
{
	msix_uninit(pci, &VF(pci)->uar, &VF(pci)->uar);
	pcie_cap_exit(pci);
}

static void vf_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->vendor_id = HCA_PCI_VENDOR;
	pci->realize = vf_realize;
	pci->exit = vf_exit;
	pci->config_read = config_read;
	pci->config_write = config_write;
	device->desc = "Virtual function of the ConnectX model";
	device->user_creatable = false;
}

static const TypeInfo vf_types[] = {
	{
		.name = TYPE_VF,
		.parent = TYPE_PCI_DEVICE,
		.instance_size = sizeof(struct vf),
		.class_init = vf_class_init,
		.interfaces = (InterfaceInfo[]) { { INTERFACE_PCIE_DEVICE }, { } },
	},
};

DEFINE_TYPES(vf_types)
