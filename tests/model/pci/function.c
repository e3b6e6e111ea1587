// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The adapter's functions, and their DMA. */
#include <inttypes.h>
#include <linux/pci_regs.h>

#include "function.h"

bool dma_enabled(const struct function *function)
{
	return !function->hca->absent && !function->hca->dma_blocked && function->present &&
	       !function->stopped && !function->dma_blocked &&
	       config_peek(function, PCI_COMMAND, 2) & PCI_COMMAND_MASTER;
}

static bool dma_begin(struct function *function, u64 *count)
{
	bool allowed = !function->hca->failed && dma_enabled(function);

	++*(allowed ? count : &function->dma.withheld);
	return allowed;
}

static void dma_refused(struct function *function, const char *access, u64 address, size_t length)
{
	BLAME(function);

	function->dma.refused++;
	violation(function->hca, RULE_DMA_FAILED, "%s of %zu bytes at %#" PRIx64, access, length,
		  address);
}

bool dma_peek(const struct function *function, u64 address, void *data, size_t length)
{
	return function->host->dma_read(function->opaque, address, data, length);
}

bool dma_reaches(const struct function *function, u64 address)
{
	u8 probe;

	return dma_peek(function, address, &probe, sizeof(probe));
}

bool dma_read(struct function *function, u64 address, void *data, size_t length)
{
	if (dma_begin(function, &function->dma.reads)) {
		if (dma_peek(function, address, data, length))
			return true;
		dma_refused(function, "read", address, length);
	}
	memset(data, 0xff, length);
	return false;
}

bool dma_write(struct function *function, u64 address, const void *data, size_t length)
{
	if (!dma_begin(function, &function->dma.writes))
		return false;
	if (function->host->dma_write(function->opaque, address, data, length))
		return true;
	dma_refused(function, "write", address, length);
	return false;
}

struct function *function_add(struct hca *hca, unsigned int number)
{
	struct function *function = g_new(struct function, 1);

	*function = (struct function) { hca, &hca->host, hca->host.opaque, number, !number };
	hca->functions[number] = function;
	return function;
}

static void create(struct hca *hca)
{
	struct function *function = function_add(hca, 0);

	hca->physical = function;
	counter_expose(hca, &function->dma.reads, "dma.reads");
	counter_expose(hca, &function->dma.writes, "dma.writes");
	counter_expose(hca, &function->dma.refused, "dma.refused");
	counter_expose(hca, &function->dma.withheld, "dma.withheld");
}

static void destroy(struct hca *hca)
{
	for (size_t i = 0; i < MAX_FUNCTIONS; i++)
		g_free(hca->functions[i]);
}

const struct part function_part = { .create = create, .destroy = destroy };
