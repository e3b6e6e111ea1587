// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* MSI-X, and the INTx line with its clear register. */
#include <inttypes.h>
#include <linux/pci_regs.h>

#include "sriov.h"

unsigned int interrupt_vectors(const struct function *function)
{
	return function->number ? function->hca->sriov->vectors : function->hca->card.msix_vectors;
}

bool interrupt_uses_msix(const struct function *function)
{
	return interrupt_vectors(function) &&
	       config_peek(function, HCA_CAP_MSIX + PCI_MSIX_FLAGS, 2) & PCI_MSIX_FLAGS_ENABLE;
}

static void set_line(struct function *function, bool asserted)
{
	if (function->interrupts.asserted == asserted)
		return;
	function->interrupts.asserted = asserted;
	function->host->intx(function->opaque, asserted);
}

void interrupt_raise(struct function *function, unsigned int vector)
{
	struct interrupts *interrupts = &function->interrupts;
	bool msix = interrupt_uses_msix(function);

	/* A virtual function has no pin. */
	if (interrupts->to_lose || (msix ? interrupts->mute_msix : function->number)) {
		interrupts->to_lose -= interrupts->to_lose > 0;
		interrupts->lost++;
		return;
	}
	interrupts->total++;
	if (!msix) {
		interrupts->intx++;
		set_line(function, true);
	} else if (vector < interrupt_vectors(function)) {
		interrupts->msix++;
		function->host->msix(function->opaque, vector);
	}
}

void interrupt_clear(struct function *function, u64 bits)
{
	struct hca *hca = function->hca;

	if (bits & ~BIT(hca->card.intx_bit))
		violation(hca, RULE_INTX_WRONG_BIT, "wrote %#" PRIx64 "; ours is bit %" PRIu64,
			  bits,
			  hca->card.intx_bit);
	if (bits & BIT(hca->card.intx_bit))
		set_line(function, false);
}

static void create(struct hca *hca)
{
	struct interrupts *interrupts = &hca->physical->interrupts;

	counter_expose(hca, &interrupts->total, "interrupts");
	counter_expose(hca, &interrupts->msix, "interrupts.msix");
	counter_expose(hca, &interrupts->intx, "interrupts.intx");
	counter_expose(hca, &interrupts->lost, "interrupts.lost");
	setting_register(hca, "lose-interrupts", &interrupts->to_lose, UINT64_MAX,
			 "so many of the next interrupts never arrive");
	setting_register(hca, "mute-msix", &interrupts->mute_msix, 1, "MSI-X never arrives");
}

static void lower_line(struct hca *hca)
{
	set_line(hca->physical, false);
}

const struct part interrupt_part = { .create = create, .close = lower_line };
