// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The PCI core: each side's configuration space, mappings and interrupts; and devlink. */
#include "kernel.h"

#define BAR_BASE		0x80000000UL
#define BAR_SPACING		SZ_256M
#define MAX_VECTORS		3
/* As pci_wait_for_pending(). */
#define PENDING_MSECS		700

static struct pci_driver *driver;
static bool allow_msix;

static struct function {
	struct pci_dev pdev;
	struct card_facts facts;
	u32 saved_config[PCI_STD_HEADER_SIZEOF / sizeof(u32)];
	struct {
		irq_handler_t handler;
		void *data;
	} vectors[MAX_VECTORS];
} functions[SIDES];

#define here	(&functions[this_side()])

static void serve_interrupts(void)
{
	int vector;

	for (;;) {
		wait_until((vector = card_take_interrupt()) >= 0, NEVER);
		expect(vector < MAX_VECTORS);
		if (here->vectors[vector].handler)
			here->vectors[vector].handler(vector, here->vectors[vector].data);
	}
}

void pci_start(void)
{
	task_start(serve_interrupts);
}

static void add_function(const char *name)
{
	struct pci_dev *pdev = &here->pdev;

	here->facts = card_facts();
	pdev->vendor = here->facts.vendor;
	pdev->device = here->facts.device;
	pdev->error_state = pci_channel_io_normal;
	pdev->dev.init_name = name;
	pdev->dev.dma_parms = &pdev->dma_parms;
	for (int bar = 0; bar < ARRAY_SIZE(here->facts.bar_bytes); bar += 2) {
		pdev->resource[bar] = DEFINE_RES_MEM(BAR_BASE + bar * BAR_SPACING,
						     here->facts.bar_bytes[bar]);
		pdev->resource[bar].parent = &pdev->resource[bar];
		config_write(PCI_BASE_ADDRESS_0 + bar * sizeof(u32), sizeof(u32),
			     pdev->resource[bar].start);
	}
}

void pci_plug(const char *options, bool msix)
{
	char all[256];

	/* A small firmware keeps the forks cheap. */
	snprintf(all, sizeof(all), "firmware-pages=1,log-icm-per-aux-page=52,link-delay=1,%s",
		 options);
	card_plug(all);
	allow_msix = msix;
	add_function("0000:01:00.0");
	expect(!init_module());
}

void pci_enable_guest(void)
{
	config_write(here->facts.sriov + PCI_SRIOV_NUM_VF, sizeof(u16), 1);
	config_write(here->facts.sriov + PCI_SRIOV_CTRL, sizeof(u16),
		     PCI_SRIOV_CTRL_VFE | PCI_SRIOV_CTRL_MSE);
	here->pdev.is_physfn = true;
	task_move(GUEST);
	add_function("0000:01:00.1");
	here->pdev.is_virtfn = true;
	here->pdev.physfn = &functions[HOST].pdev;
	pci_start();
	task_move(HOST);
}

int pci_num_vf(struct pci_dev *pdev)
{
	return pdev->is_physfn;
}

struct pci_dev *pci_get_device(unsigned int vendor, unsigned int device, struct pci_dev *from)
{
	return from ? NULL : &functions[GUEST].pdev;
}

int pci_msix_vec_count(struct pci_dev *pdev)
{
	return container_of(pdev, struct function, pdev)->facts.vectors;
}

int __pci_register_driver(struct pci_driver *new, struct module *owner, const char *name)
{
	driver = new;
	return 0;
}

const struct pci_device_id *pci_match_id(const struct pci_device_id *ids, struct pci_dev *pdev)
{
	while (ids->device != pdev->device)
		ids++;
	return ids;
}

void *pci_driver_data(void)
{
	return pci_get_drvdata(&here->pdev);
}

void pci_probe(void)
{
	expect(!driver->probe(&here->pdev, driver->id_table));
}

void pci_remove(void)
{
	driver->remove(&here->pdev);
}

int pci_read_config_word(const struct pci_dev *pdev, int offset, u16 *value)
{
	*value = config_read(offset, sizeof(*value));
	return 0;
}

int pci_read_config_dword(const struct pci_dev *pdev, int offset, u32 *value)
{
	*value = config_read(offset, sizeof(*value));
	return 0;
}

static void set_bits_in(unsigned int offset, u16 bits, bool set)
{
	u16 old = config_read(offset, sizeof(old));

	config_write(offset, sizeof(old), set ? old | bits : old & ~bits);
}

int pci_enable_device_mem(struct pci_dev *pdev)
{
	set_bits_in(PCI_COMMAND, PCI_COMMAND_MEMORY, true);
	return 0;
}

void pci_set_master(struct pci_dev *pdev)
{
	set_bits_in(PCI_COMMAND, PCI_COMMAND_MASTER, true);
}

void pci_clear_master(struct pci_dev *pdev)
{
	set_bits_in(PCI_COMMAND, PCI_COMMAND_MASTER, false);
}

bool pci_device_is_present(struct pci_dev *pdev)
{
	return config_read(PCI_VENDOR_ID, sizeof(u16)) == pdev->vendor;
}

static bool has_pending_transactions(void)
{
	return config_read(here->facts.express + PCI_EXP_DEVSTA, sizeof(u16)) &
	       PCI_EXP_DEVSTA_TRPND;
}

int pci_wait_for_pending_transaction(struct pci_dev *pdev)
{
	if (has_pending_transactions())
		msleep(PENDING_MSECS);
	return !has_pending_transactions();
}

int pci_save_state(struct pci_dev *pdev)
{
	for (int i = 0; i < ARRAY_SIZE(here->saved_config); i++)
		here->saved_config[i] = config_read(i * sizeof(u32), sizeof(u32));
	return 0;
}

/* Backwards, so that the BARs come before the command word. */
void pci_restore_state(struct pci_dev *pdev)
{
	for (int i = ARRAY_SIZE(here->saved_config); --i;)
		config_write(i * sizeof(u32), sizeof(u32), here->saved_config[i]);
	set_bits_in(here->facts.msix + PCI_MSIX_FLAGS, PCI_MSIX_FLAGS_ENABLE, pdev->msix_enabled);
}

static void *map_bar(int bar, unsigned long offset, unsigned long most, enum io_type type)
{
	return io_map(bar, offset, min_not_zero(most, here->facts.bar_bytes[bar] - offset), type);
}

void __iomem *pci_iomap_range(struct pci_dev *pdev, int bar, unsigned long offset,
			      unsigned long most)
{
	return map_bar(bar, offset, most, TYPE_UNCACHED);
}

void __iomem *pci_iomap(struct pci_dev *pdev, int bar, unsigned long most)
{
	return map_bar(bar, 0, most, TYPE_UNCACHED);
}

void __iomem *pci_iomap_wc_range(struct pci_dev *pdev, int bar, unsigned long offset,
				 unsigned long most)
{
	return map_bar(bar, offset, most, TYPE_COMBINING);
}

void __iomem *pci_iomap_wc(struct pci_dev *pdev, int bar, unsigned long most)
{
	return map_bar(bar, 0, most, TYPE_COMBINING);
}

unsigned long cachemode2protval(enum page_cache_mode mode)
{
	return mode == _PAGE_CACHE_MODE_WB ? 0 : mode == _PAGE_CACHE_MODE_WC ? _PAGE_PWT : _PAGE_PCD;
}

pgprot_t pgprot_writecombine(pgprot_t protection)
{
	return __pgprot(pgprot_val(protection) | _PAGE_PWT);
}

void *pci_map_physical(phys_addr_t address, size_t bytes, pgprot_t protection)
{
	enum io_type type = pgprot_val(protection) & _PAGE_PCD ? TYPE_UNCACHED :
				pgprot_val(protection) & _PAGE_PWT ? TYPE_COMBINING : TYPE_CACHED;

	return map_bar((address - BAR_BASE) / BAR_SPACING, address % BAR_SPACING, bytes, type);
}

int pci_alloc_irq_vectors(struct pci_dev *pdev, unsigned int least, unsigned int most,
			  unsigned int flags)
{
	pdev->msix_enabled = allow_msix && flags & PCI_IRQ_MSIX;
	set_bits_in(here->facts.msix + PCI_MSIX_FLAGS, PCI_MSIX_FLAGS_ENABLE, pdev->msix_enabled);
	return pdev->msix_enabled ? min3(most, here->facts.vectors, MAX_VECTORS) : 1;
}

void pci_free_irq_vectors(struct pci_dev *pdev)
{
	pdev->msix_enabled = false;
	set_bits_in(here->facts.msix + PCI_MSIX_FLAGS, PCI_MSIX_FLAGS_ENABLE, false);
}

int pci_irq_vector(struct pci_dev *pdev, unsigned int index)
{
	return index;
}

int request_threaded_irq(unsigned int irq, irq_handler_t handler, irq_handler_t thread,
			 unsigned long flags, const char *name, void *data)
{
	here->vectors[irq].handler = handler;
	here->vectors[irq].data = data;
	return 0;
}

const void *free_irq(unsigned int irq, void *data)
{
	here->vectors[irq].handler = NULL;
	return NULL;
}

struct devlink *devlink_alloc_ns(const struct devlink_ops *ops, size_t bytes, struct net *net,
				 struct device *dev)
{
	return zalloc(bytes);
}

void *devlink_priv(struct devlink *devlink)
{
	return devlink;
}

int devl_port_register_with_ops(struct devlink *devlink, struct devlink_port *port,
				unsigned int index, const struct devlink_port_ops *ops)
{
	port->devlink = devlink;
	return 0;
}

void devlink_port_type_ib_set(struct devlink_port *port, struct ib_device *ibdev)
{
	port->type = DEVLINK_PORT_TYPE_IB;
}
