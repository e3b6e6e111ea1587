/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A PCI function of the adapter. Every DMA, interrupt, command and object belongs to one.
 * The firmware's memory, ICM and all mailboxes are reached through the physical function.
 */
#ifndef MODEL_FUNCTION_H
#define MODEL_FUNCTION_H

#include "core/model.h"

struct function {
	struct hca *hca;
	const struct hca_host *host;	/* for DMA, configuration space and interrupts */
	void *opaque;			/* for those */
	unsigned int number;		/* 0 for the physical function */
	bool present;			/* on the bus */
	bool stopped;			/* by its own reset: no DMA */
	bool evicted;			/* the PF has taken an object that it did not give up */
	bool dma_blocked;		/* by hca-ctl */
	u64 eqs;			/* live now */
	struct {
		u64 reads, writes;	/* that reached the bus */
		u64 refused;		/* of those, by the bus */
		u64 withheld;		/* for want of bus mastering or of a live adapter */
	} dma;
	struct interrupts {
		bool asserted;
		u64 to_lose, mute_msix;
		u64 total, msix, intx, lost;
	} interrupts;
};

/* Until the end of the block, a violation is @function's own doing. */
#define BLAME(function)		BLAME_SCOPE((function)->hca, (function)->number, true)

/* What the host stores of the function's configuration space. */

static inline u32 config_peek(const struct function *function, unsigned int offset,
			      unsigned int size)
{
	return function->host->config_peek(function->opaque, offset, size);
}

static inline void config_poke(const struct function *function, unsigned int offset,
			       unsigned int size, u32 value)
{
	function->host->config_poke(function->opaque, offset, size, value);
}

static inline void config_reset(const struct function *function)
{
	function->host->config_reset(function->opaque);
}

/* function.c */

struct function *function_add(struct hca *hca, unsigned int number);
bool dma_enabled(const struct function *function);
/*
 * A failed read gives all ones. An access that the bus refuses is a violation;
 * one made without bus mastering, or by a failed adapter, just fails.
 */
bool dma_read(struct function *function, u64 address, void *data, size_t length);
bool dma_write(struct function *function, u64 address, const void *data, size_t length);
/* A read for the model's own checks: not counted or reported, and a failed adapter may do it. */
bool dma_peek(const struct function *function, u64 address, void *data, size_t length);
bool dma_reaches(const struct function *function, u64 address);
/* Given each bus address of a walk in turn, and whose it is. False ends the walk. */
typedef bool (*address_visitor)(struct function *function, u64 bus);

/* interrupt.c */

bool interrupt_uses_msix(const struct function *function);
unsigned int interrupt_vectors(const struct function *function);
void interrupt_raise(struct function *function, unsigned int vector);
/* A write to one half of the clear register, as part of the 64-bit value. */
void interrupt_clear(struct function *function, u64 bits);

#endif
