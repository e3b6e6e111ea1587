/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the parts of the machine share. */
#ifndef ORDER_PRIVATE_H
#define ORDER_PRIVATE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "machine.h"

#define SHARED_BASE	0x10000000000UL
#define SHARED_BYTES	(1UL << 28)

/* Each CPU counts stores and loads apart. All below these counts come before some access. */
struct horizon {
	uint32_t stores, loads;
};

static inline bool is_shared(const void *address)
{
	return (uintptr_t)address - SHARED_BASE < SHARED_BYTES;
}

/* memory.c */
void memory_init(void);
/* Each comes just before its access. @marked is for READ_ONCE(). */
void cpu_store(void *address, size_t bytes, const void *pc);
void cpu_load(void *address, size_t bytes, bool marked, const void *pc);
void cpu_copy_from(void *address, size_t bytes, const void *pc);
/* What comes before a write to a register that is made now. */
struct horizon cpu_io_horizon(bool ordered);
/* The answer to a read of a register has come, behind all of the adapter's earlier writes. */
void cpu_io_answered(bool ordered);
/* A write with this horizon has reached the adapter. */
void memory_reach(enum side side, struct horizon horizon);
void memory_settle(void);
/* @side is the function's, as the model's opaque pointer. */
bool dma_read(void *side, uint64_t address, void *data, size_t bytes);
bool dma_write(void *side, uint64_t address, const void *data, size_t bytes);

/* bus.c */
/* Delivers the oldest posted write. Returns false if there is none. */
bool bus_deliver(void);
void bus_flush_combined(enum side side);
void bus_settle(void);

/* card.c */
void card_bar_read(unsigned int bar, uint64_t offset, void *data, unsigned int bytes);
void card_bar_write(enum side side, unsigned int bar, uint64_t offset, const void *data,
		    unsigned int bytes);
uint32_t card_config_read(unsigned int offset, unsigned int bytes);
void card_config_write(unsigned int offset, unsigned int bytes, uint32_t value);
uint64_t card_deadline(void);

/* tasks.c */
void machine_advance(uint64_t to);
/* The CPU has made an access that may be under way for a while. */
void machine_touch(void);
/* Returns when @function does. */
void machine_run(void (*function)(void));

enum access_kind { ACCESS_STORE, ACCESS_LOAD, ACCESS_REGISTER_WRITE };

/* explore.c: each access that could be late has a number, the same in every run up to there. */
uint32_t access_number(void);
bool access_is_late(uint32_t number, enum access_kind kind, const void *pc);
/* It would have made a difference if this access had been late. */
void access_could_be_late(uint32_t number);
/* The model has taken up a work request, which it describes so. */
void judge_request(const char *description);
/* The driver's source lines for an address in its code. */
const char *source_of(const void *pc);

#endif
