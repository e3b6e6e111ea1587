/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A fuzzer's input is a script: the calls that a host made to the model, each after
 * the memory that the model read during it. The unit tests record the first scripts,
 * so the fuzzers start from every state that a test reaches.
 */
#ifndef FUZZ_SCRIPT_H
#define FUZZ_SCRIPT_H

#include "core/codes.h"
#include "core/field.h"

#define MAX_SCRIPT_BYTES	65536
#define LINE_BYTES		64
#define FUNCTION_UNIT		4
#define UNITS			2	/* adapters */

enum step_kind {
	STEP_CREATE,		/* data: the options */
	STEP_WAIT,		/* address: nanoseconds */
	STEP_RUN,		/* the timer */
	STEP_PACKET,		/* from the cable; argument: the port */
	STEP_ETHERNET,		/* a frame with its FCS, likewise */
	STEP_FRAME,		/* anything else on the cable, with its first byte */

	STEP_LINE,		/* LINE_BYTES of memory that a command read */
	STEP_RING_LINE,		/* the same for the data path */
	STEP_FILL,		/* a line of one repeated byte */
	STEP_HOLE,		/* the one page that refuses DMA */

	STEP_BAR_READ,		/* argument: the BAR; the length of data is the width */
	STEP_BAR_WRITE,
	STEP_DOORBELL,		/* the same, when the test wrote to the UAR BAR */
	STEP_CONFIG_READ,	/* in these five, argument / FUNCTION_UNIT is the function */
	STEP_CONFIG_WRITE,
	STEP_CONTROL,
	STEP_RESET,
};

/* In a script, length bytes of data follow each. */
struct step_header {
	u8 kind, unit;
	u16 length;
	u32 argument;
	u64 address;
};

struct step {
	struct step_header head;
	const u8 *data;
};

static inline struct step *step_at(const GArray *steps, size_t i)
{
	return &g_array_index(steps, struct step, i);
}

static inline void script_append(GByteArray *script, const struct step *step)
{
	g_byte_array_append(script, (const u8 *)&step->head, sizeof(step->head));
	g_byte_array_append(script, step->data, step->head.length);
}

/* script.c. The steps point into @bytes; one that is cut short is left out. */
GArray *script_parse(const u8 *bytes, size_t size);

/* memory.c: a sparse address space, all zeros at first. A store fails when it is full. */
struct memory *memory_new(void);
void memory_clear(struct memory *memory);
void memory_load(struct memory *memory, u64 address, void *data, size_t length);
bool memory_store(struct memory *memory, u64 address, const void *data, size_t length);

#endif
