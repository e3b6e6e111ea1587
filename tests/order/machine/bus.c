// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * From the CPU to the adapter's registers. Writes are posted, and arrive as late as they can: so
 * the adapter is still busy with one doorbell while the driver prepares the next.
 */
#include "hca.h"
#include "private.h"

#define LINE		64
#define READ_TIME	US
/* No such address is mapped, so only the accessors can reach a register. */
#define MAPPING_SHIFT	44

struct mapping {
	enum side side;
	unsigned int bar;
	uint64_t offset, bytes;
	enum io_type type;
	/* Of a cached one: the values that have been read, by offset. */
	GHashTable *cache;
};

struct write {
	enum side side;
	unsigned int bar, bytes;
	uint64_t offset;
	uint8_t data[LINE];
	struct horizon after;
	/* It is relaxed, and nothing has yet ordered it before the writes of another CPU. */
	bool loose;
	uint32_t number;
	const void *pc;
};

static GPtrArray *mappings;
static GQueue posted, overtaken;
static unsigned long delivered;
/* A write-combining buffer: one line, of which a bit for each byte that has been written. */
static struct combiner {
	struct write line;
	uint64_t mask;
} combiners[SIDES];

void *io_map(unsigned int bar, uint64_t offset, uint64_t bytes, enum io_type type)
{
	struct mapping mapping = {
		this_side(), bar, offset, bytes, type, g_hash_table_new(NULL, NULL),
	};

	if (bar == HCA_BAR_DCS && type == TYPE_COMBINING)
		fault("BAR %u is not prefetchable, and is mapped write-combining", bar);
	mappings = mappings ? mappings : g_ptr_array_new();
	g_ptr_array_add(mappings, g_memdup2(&mapping, sizeof(mapping)));
	return (void *)((uintptr_t)mappings->len << MAPPING_SHIFT | 1UL << 63);
}

static struct mapping *resolve(uintptr_t reg, unsigned int bytes, uint64_t *offset)
{
	uintptr_t index = (reg << 1 >> (MAPPING_SHIFT + 1)) - 1;
	struct mapping *mapping;

	expect(mappings && index < mappings->len);
	mapping = mappings->pdata[index];
	*offset = reg % (1UL << MAPPING_SHIFT);
	expect(mapping->side == this_side() && *offset + bytes <= mapping->bytes);
	*offset += mapping->offset;
	return mapping;
}

static void post(const struct write *write)
{
	g_queue_push_tail(&posted, g_memdup2(write, sizeof(*write)));
}

void bus_flush_combined(enum side side)
{
	struct combiner *combiner = &combiners[side];
	const struct write *line = &combiner->line;

	while (combiner->mask) {
		unsigned int first = __builtin_ctzl(combiner->mask);
		struct write run = { side, line->bar, 0, line->offset + first, {}, line->after };

		for (unsigned int at = first; at < LINE && combiner->mask >> at & 1; at++) {
			run.data[run.bytes++] = line->data[at];
			combiner->mask ^= 1UL << at;
		}
		post(&run);
	}
}

/* A later write to the same bytes replaces the earlier one, which the adapter never sees. */
static void combine(const struct write *write)
{
	struct combiner *combiner = &combiners[write->side];
	struct write *line = &combiner->line;
	unsigned int at = write->offset % LINE;

	if (line->bar != write->bar || line->offset != write->offset - at)
		bus_flush_combined(write->side);
	line->bar = write->bar;
	line->offset = write->offset - at;
	line->after = cpu_io_horizon(false);
	memcpy(line->data + at, write->data, write->bytes);
	combiner->mask |= ((1UL << write->bytes) - 1) << at;
}

static void tighten(void)
{
	GList *link;

	for (link = posted.head; link; link = link->next) {
		struct write *write = link->data;

		write->loose &= write->side != this_side();
	}
}

void io_write(const void *reg, uint64_t value, unsigned int bytes, bool ordered)
{
	struct write write = {
		.side = this_side(), .bytes = bytes, .after = cpu_io_horizon(ordered),
		.loose = !ordered, .number = access_number(), .pc = __builtin_return_address(0),
	};
	const struct mapping *mapping = resolve((uintptr_t)reg, bytes, &write.offset);

	write.bar = mapping->bar;
	memcpy(write.data, &value, bytes);
	machine_touch();
	/* A cached write stays in the cache. */
	if (mapping->type == TYPE_COMBINING) {
		combine(&write);
	} else if (mapping->type == TYPE_UNCACHED) {
		if (ordered)
			tighten();
		post(&write);
	}
}

/* Only writel() keeps a lock's holder ahead of the next. One CPU's writes stay in order. */
void io_unlock(void)
{
	GList *link, *next;
	bool late = false;

	for (link = posted.head; link; link = next) {
		struct write *write = link->data;

		next = link->next;
		if (!write->loose || write->side != this_side())
			continue;
		write->loose = false;
		late = late || access_is_late(write->number, ACCESS_REGISTER_WRITE, write->pc);
		if (late) {
			g_queue_push_tail(&overtaken, write);
			g_queue_delete_link(&posted, link);
		} else {
			access_could_be_late(write->number);
		}
	}
}

bool bus_deliver(void)
{
	g_autofree struct write *write = g_queue_pop_head(&posted);

	if (!write)
		return false;
	memory_reach(write->side, write->after);
	delivered++;
	card_bar_write(write->side, write->bar, write->offset, write->data, write->bytes);
	card_run();
	return true;
}

void bus_settle(void)
{
	for (enum side side = HOST; side < SIDES; side++)
		bus_flush_combined(side);
	while (!g_queue_is_empty(&overtaken))
		g_queue_push_tail(&posted, g_queue_pop_head(&overtaken));
}

unsigned long io_writes(void)
{
	return delivered;
}

/* A read passes no earlier write. */
static void begin_round_trip(void)
{
	card_catch_up();
	machine_advance(machine_now() + READ_TIME);
}

uint64_t io_read(const void *reg, unsigned int bytes, bool ordered)
{
	uint64_t offset, value = 0;
	struct mapping *mapping = resolve((uintptr_t)reg, bytes, &offset);
	void *cached;

	begin_round_trip();
	if (g_hash_table_lookup_extended(mapping->cache, (void *)offset, NULL, &cached))
		return (uintptr_t)cached;
	card_bar_read(mapping->bar, offset, &value, bytes);
	cpu_io_answered(ordered && mapping->type == TYPE_UNCACHED);
	if (mapping->type == TYPE_CACHED)
		g_hash_table_insert(mapping->cache, (void *)offset, (void *)value);
	return value;
}

unsigned int config_read(unsigned int offset, unsigned int bytes)
{
	uint32_t value;

	begin_round_trip();
	value = card_config_read(offset, bytes);
	cpu_io_answered(true);
	return value;
}

void config_write(unsigned int offset, unsigned int bytes, unsigned int value)
{
	begin_round_trip();
	card_config_write(offset, bytes, value);
}
