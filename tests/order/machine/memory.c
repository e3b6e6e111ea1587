// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory that the CPU shares with the adapter, with no more order than the kernel promises.
 *
 * The bytes themselves hold the newest values. The adapter's reads undo the stores that are late
 * in this run, and all that must follow those. A READ_ONCE() that is late gets the value from
 * before the adapter's write. Every other conflict is a data race, and a fault at once.
 */
#include <sys/mman.h>

#include "private.h"

#define BUS_BASE	(1UL << 40 | 1UL << 36)
#define GRANULE		64
#define LARGEST_ALIGN	(256UL << 10)
#define MAX_STORES	(1 << 22)
#define NONE		UINT32_MAX

/* At most one aligned 64-bit word. */
struct store {
	uint32_t offset, number;
	struct horizon after;
	const void *pc;
	uint8_t bytes, old[sizeof(uint64_t)];
	bool late, seen;
};

struct load {
	const void *pc;
	/* Of a copy: the store that depends on it, and so cannot come before it. */
	uint32_t carrier;
};

/* The last access of each kind, by its count; 0 is none. */
struct byte {
	uint32_t store, plain_load, card_write;
	uint8_t before_card_write;
	/* Its value, unless the CPU has told of a store since. */
	uint8_t known;
	bool stored:1, cpu_owns:1;
	/* A load has missed the adapter's write. A second miss would only repeat the same poll. */
	bool missed:1;
};

static uint8_t *const memory = (uint8_t *)SHARED_BASE;
static struct byte *history;
static struct granule {
	bool mapped;
	uint8_t side;
} *granules;
static size_t allocated;
static uint32_t card_writes;

static struct cpu {
	struct store *stores;
	struct load *loads;
	struct horizon next;
	/* What the barriers so far put before a store to memory, and before one to a register. */
	struct horizon to_memory, to_io;
	uint32_t loads_before_rmb, loads_before_release;
	bool releasing;
	/* The adapter's writes: the newest that a load or a register has shown, and that all must. */
	uint32_t shown, shown_by_io, visible;
	/* What has certainly happened; and what the adapter's reads imply beyond that. */
	struct horizon done;
	uint32_t implied_stores;
} cpus[SIDES];

/* A late load's bytes, while memory holds older ones for it. */
static struct {
	uint8_t *at, newest[sizeof(uint64_t)];
	size_t bytes;
} swapped;

static void *reserve(void *address, size_t bytes)
{
	void *start = mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS |
			   MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0), -1, 0);

	expect(start != MAP_FAILED);
	/* Each run is a fork, which would copy huge pages. */
	madvise(start, bytes, MADV_NOHUGEPAGE);
	return start;
}

void memory_init(void)
{
	reserve(memory, SHARED_BYTES);
	history = reserve(NULL, SHARED_BYTES * sizeof(*history));
	granules = reserve(NULL, SHARED_BYTES / GRANULE * sizeof(*granules));
	for (struct cpu *cpu = cpus; cpu < cpus + SIDES; cpu++)
		*cpu = (struct cpu){
			.stores = reserve(NULL, MAX_STORES * sizeof(struct store)),
			.loads = reserve(NULL, MAX_STORES * sizeof(struct load)),
			.next = { 1, 1 }, .done = { 1, 1 },
		};
}

static void set_mapped(size_t offset, size_t bytes, bool value)
{
	for (size_t at = offset; at < offset + bytes; at += GRANULE)
		granules[at / GRANULE] = (struct granule){ value, this_side() };
}

/* Nothing is used twice, so that an access to freed memory always shows. */
void *shared_alloc(size_t bytes)
{
	size_t align = CLAMP(1UL << g_bit_storage(bytes - 1), GRANULE, LARGEST_ALIGN);
	size_t offset = (allocated + align - 1) / align * align;

	allocated = offset + bytes;
	expect(allocated <= SHARED_BYTES);
	set_mapped(offset, bytes, true);
	return memory + offset;
}

void shared_free(void *start, size_t bytes)
{
	set_mapped((uint8_t *)start - memory, bytes, false);
}

unsigned long shared_bus(const void *start)
{
	expect(is_shared(start));
	return BUS_BASE + ((const uint8_t *)start - memory);
}

void *shared_cpu(unsigned long bus)
{
	expect(bus - BUS_BASE < allocated);
	return memory + (bus - BUS_BASE);
}

void shared_set_owner(void *start, size_t bytes, bool cpu_owns)
{
	while (bytes--)
		history[(uint8_t *)start - memory + bytes].cpu_owns = cpu_owns;
}

static void swap_back(void)
{
	if (swapped.bytes)
		memcpy(swapped.at, swapped.newest, swapped.bytes);
	swapped.bytes = 0;
}

static struct cpu *this_cpu(void)
{
	return &cpus[this_side()];
}

/* A byte's history counts the accesses of one CPU. */
static void begin_access(const void *address)
{
	expect(granules[((const uint8_t *)address - memory) / GRANULE].side == this_side());
	swap_back();
	machine_touch();
}

void cpu_fence(unsigned int what)
{
	struct cpu *cpu = this_cpu();

	if (what & FENCE_LOADS) {
		cpu->visible = MAX(cpu->visible, cpu->shown);
		if (what & FENCE_IO)
			cpu->visible = MAX(cpu->visible, cpu->shown_by_io);
		cpu->loads_before_rmb = cpu->next.loads;
	}
	if (what & FENCE_STORES) {
		cpu->to_memory.stores = cpu->next.stores;
		cpu->to_memory.loads = MAX(cpu->to_memory.loads, cpu->loads_before_release);
	}
	if (what & FENCE_LOADS_TO_STORES)
		cpu->to_memory.loads = cpu->next.loads;
	if (what & FENCE_STORES && what & FENCE_IO) {
		cpu->to_io = cpu->to_memory;
		bus_flush_combined(this_side());
	}
}

void cpu_release(void)
{
	this_cpu()->releasing = true;
}

struct horizon cpu_io_horizon(bool ordered)
{
	const struct cpu *cpu = this_cpu();

	return (struct horizon){ ordered ? cpu->next.stores : cpu->to_io.stores, cpu->to_io.loads };
}

void cpu_io_answered(bool ordered)
{
	this_cpu()->shown_by_io = card_writes;
	if (ordered)
		this_cpu()->visible = card_writes;
}

static void store_word(size_t offset, size_t bytes, const void *pc)
{
	struct cpu *cpu = this_cpu();
	struct store *store = &cpu->stores[cpu->next.stores];

	expect(cpu->next.stores < MAX_STORES);
	*store = (struct store){ offset, access_number(), cpu->to_memory, pc, bytes };
	store->late = access_is_late(store->number, ACCESS_STORE, pc);
	memcpy(store->old, memory + offset, bytes);
	/* On some hosts the read barrier orders loads before stores, and on the rest the release. */
	if (cpu->releasing) {
		cpu->loads_before_release = cpu->loads_before_rmb;
		store->after.loads = MAX(store->after.loads, cpu->loads_before_release);
		cpu->releasing = false;
	}
	for (struct byte *byte = &history[offset]; bytes--; byte++) {
		if (byte->card_write > MAX(cpu->shown, cpu->visible))
			fault("the adapter's earlier write may overwrite the store at %s",
			      source_of(pc));
		*byte = (struct byte){
			cpu->next.stores, .stored = true, .cpu_owns = byte->cpu_owns,
		};
	}
	cpu->next.stores++;
}

void cpu_store(void *address, size_t bytes, const void *pc)
{
	size_t offset = (uint8_t *)address - memory;

	begin_access(address);
	for (size_t piece; bytes; offset += piece, bytes -= piece) {
		piece = MIN(bytes, sizeof(uint64_t) - offset % sizeof(uint64_t));
		store_word(offset, piece, pc);
	}
}

static void load_marked(uint8_t *address, size_t bytes, const void *pc)
{
	struct byte *byte = &history[address - memory];
	struct cpu *cpu = this_cpu();
	uint32_t number = access_number();
	bool late = access_is_late(number, ACCESS_LOAD, pc);

	expect(bytes <= sizeof(swapped.newest));
	swapped.at = address;
	swapped.bytes = bytes;
	memcpy(swapped.newest, address, bytes);
	for (; bytes--; byte++, address++) {
		if (byte->card_write <= cpu->visible)
			continue;
		if (late) {
			*address = byte->before_card_write;
			byte->missed = true;
			continue;
		}
		if (*address != byte->before_card_write && !byte->missed)
			access_could_be_late(number);
		cpu->shown = MAX(cpu->shown, byte->card_write);
		/* No later load of this byte can get an older value. */
		byte->before_card_write = *address;
	}
}

void cpu_load(void *address, size_t bytes, bool marked, const void *pc)
{
	struct byte *byte = &history[(uint8_t *)address - memory];
	struct cpu *cpu = this_cpu();

	begin_access(address);
	if (marked) {
		load_marked(address, bytes, pc);
		return;
	}
	for (; bytes--; byte++) {
		if (byte->card_write > cpu->visible)
			fault("the load at %s may get the value from before the adapter's write",
			      source_of(pc));
		byte->plain_load = cpu->next.loads;
	}
	expect(cpu->next.loads < MAX_STORES);
	cpu->loads[cpu->next.loads++] = (struct load){ pc, NONE };
}

void cpu_copy_from(void *address, size_t bytes, const void *pc)
{
	struct cpu *cpu = this_cpu();

	cpu_load(address, bytes, false, pc);
	cpu->loads[cpu->next.loads - 1].carrier = cpu->next.stores;
	store_word(0, 0, pc);
}

void memory_reach(enum side side, struct horizon horizon)
{
	struct cpu *cpu = &cpus[side];

	cpu->done.loads = MAX(cpu->done.loads, horizon.loads);
	for (; cpu->done.stores < horizon.stores; cpu->done.stores++)
		cpu->done.loads = MAX(cpu->done.loads, cpu->stores[cpu->done.stores].after.loads);
}

void memory_settle(void)
{
	for (enum side side = HOST; side < SIDES; side++)
		memory_reach(side, cpus[side].next);
}

static bool overlaps(const struct store *store, size_t offset, size_t bytes)
{
	return store->offset < offset + bytes && offset < store->offset + store->bytes;
}

/* The stores that the adapter cannot see yet. */
struct hidden {
	/* The first late store, and the last horizon of any. */
	uint32_t first, horizon;
	GPtrArray *late;
};

static bool is_hidden(const struct hidden *hidden, const struct store *store)
{
	if (store->after.stores > hidden->first)
		return true;
	/* Stores to one place stay in order. */
	for (unsigned int i = 0; i < hidden->late->len; i++) {
		const struct store *late = hidden->late->pdata[i];

		if (late <= store && overlaps(late, store->offset, store->bytes))
			return true;
	}
	return false;
}

static struct hidden find_hidden(const struct cpu *cpu)
{
	static GPtrArray *late;
	struct hidden hidden = { .first = NONE };

	late = late ? late : g_ptr_array_new();
	g_ptr_array_set_size(late, 0);
	for (uint32_t i = cpu->done.stores; i < cpu->next.stores && run_has_late_access(); i++) {
		if (!cpu->stores[i].late)
			continue;
		hidden.first = MIN(hidden.first, i);
		hidden.horizon = cpu->stores[i].after.stores;
		g_ptr_array_add(late, &cpu->stores[i]);
	}
	hidden.late = late;
	return hidden;
}

/* Takes the store out of what was read. Returns whether that changes anything. */
static bool undo(const struct store *store, uint8_t *data, size_t offset, size_t bytes)
{
	size_t first = MAX(offset, store->offset);
	size_t count = MIN(offset + bytes, store->offset + store->bytes) - first;
	bool differs = memcmp(data + first - offset, store->old + first - store->offset, count);

	memcpy(data + first - offset, store->old + first - store->offset, count);
	return differs;
}

static void show(struct cpu *cpu, uint8_t *data, size_t offset, size_t bytes)
{
	g_autofree uint8_t *older = g_memdup2(data, bytes);
	struct hidden hidden = find_hidden(cpu);

	for (uint32_t i = cpu->next.stores; i-- > cpu->done.stores;) {
		struct store *store = &cpu->stores[i];
		bool matters;

		if (!overlaps(store, offset, bytes))
			continue;
		matters = undo(store, older, offset, bytes);
		if (is_hidden(&hidden, store)) {
			undo(store, data, offset, bytes);
			continue;
		}
		store->seen = true;
		cpu->implied_stores = MAX(cpu->implied_stores, store->after.stores);
		cpu->done.loads = MAX(cpu->done.loads, store->after.loads);
		/* One that comes before a late store would only repeat the run that has it alone. */
		if (matters && i >= hidden.horizon)
			access_could_be_late(store->number);
	}
}

static bool reaches(enum side side, size_t offset, size_t bytes)
{
	swap_back();
	if (offset >= allocated || bytes > allocated - offset)
		return false;
	for (size_t at = offset; at < offset + bytes; at++) {
		struct byte *byte = &history[at];

		if (!granules[at / GRANULE].mapped || granules[at / GRANULE].side != side)
			return false;
		if (byte->cpu_owns)
			fault("the adapter uses a buffer that was not synchronised for it");
		if (byte->stored) {
			byte->known = memory[at];
			byte->stored = false;
		} else if (byte->known != memory[at]) {
			fault("shared memory was written in a way that this stage does not record");
		}
	}
	return true;
}

bool dma_read(void *side, uint64_t address, void *data, size_t bytes)
{
	size_t offset = address - BUS_BASE;

	if (!reaches(GPOINTER_TO_UINT(side), offset, bytes))
		return false;
	memcpy(data, memory + offset, bytes);
	show(&cpus[GPOINTER_TO_UINT(side)], data, offset, bytes);
	return true;
}

static void check_overwrite(const struct cpu *cpu, const struct byte *byte)
{
	uint32_t landed = MAX(cpu->done.stores, cpu->implied_stores);

	if (byte->store >= landed && !cpu->stores[byte->store].seen)
		fault("the store at %s may overwrite the adapter's later write",
		      source_of(cpu->stores[byte->store].pc));
	if (byte->plain_load >= cpu->done.loads && cpu->loads[byte->plain_load].carrier >= landed)
		fault("the load at %s may get the adapter's later write",
		      source_of(cpu->loads[byte->plain_load].pc));
}

bool dma_write(void *side, uint64_t address, const void *data, size_t bytes)
{
	size_t offset = address - BUS_BASE;
	const uint8_t *value = data;

	if (!reaches(GPOINTER_TO_UINT(side), offset, bytes))
		return false;
	card_writes++;
	for (; bytes--; offset++, value++) {
		check_overwrite(&cpus[GPOINTER_TO_UINT(side)], &history[offset]);
		history[offset] = (struct byte){
			.card_write = card_writes, .before_card_write = memory[offset],
			.known = *value,
		};
		memory[offset] = *value;
	}
	return true;
}
