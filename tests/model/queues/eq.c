// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event queues: their contexts, rings, doorbells and interrupts. */
#include <inttypes.h>

#include "event.h"
#include "firmware/icm.h"
#include "pci/pci.h"
#include "pci/sriov.h"
#include "queues.h"

#define EQS_PER_PAGE		4
#define DOORBELL_STRIDE		8
#define COUNTER_MASK		0xffffff
#define MAX_LOG_PAGE		(31 - PAGE_SHIFT)
/* What one real card fills a new ring with. The owner bit is set. */
#define RING_FILL		0xcc
#define MAX_STRIDE		256
/* Word 0 of the error buffer: an internal error. No real one is known for this cause. */
#define OVERFLOW_ERROR		0x00000001

enum { DOORBELL_ARM = FLAG(0, 31), DOORBELL_COUNTER = FIELD(0, 23, 0) };
enum { EQ_ARMED = 0x9, EQ_FIRED = 0xa, EQ_ALWAYS_ARMED = 0xb };
enum { EQ_GOOD = 0, EQ_OVERFLOWED = 0x9, EQ_WRITE_FAILED = 0xa };
enum { RETURN_CONTEXT, RETURN_NOTHING };
enum { OVERFLOW_TOLD, OVERFLOW_SILENT, OVERFLOW_FATAL };

enum {
	EQC_STATUS = FIELD(0x00, 31, 28),
	EQC_IGNORE_OVERRUN = FLAG(0x00, 17),
	EQC_STATE = FIELD(0x00, 11, 8),
	EQC_PAGE_OFFSET = FIELD(0x08, 11, 5),
	EQC_LOG_ENTRIES = FIELD(0x0c, 28, 24),
	EQC_VECTOR = FIELD(0x14, 9, 0),
	EQC_LOG_PAGE = FIELD(0x18, 29, 24),
	EQC_MTT_INDEX = FIELD(0x18, 39, 3),
	EQC_CONSUMER = FIELD(0x28, 23, 0),
	EQC_PRODUCER = FIELD(0x2c, 23, 0),
};

/* Coalescing and moderation count as reserved: no known driver uses them. */
static const struct layout_field fields[] = {
	NAMED(EQC_STATUS), NAMED(EQC_IGNORE_OVERRUN), NAMED(EQC_STATE), NAMED(EQC_PAGE_OFFSET),
	NAMED(EQC_LOG_ENTRIES), NAMED(EQC_VECTOR), NAMED(EQC_LOG_PAGE), NAMED(EQC_MTT_INDEX),
	NAMED(EQC_CONSUMER), NAMED(EQC_PRODUCER),
};

static const struct layout layout = LAYOUT(64, fields);

struct eq {
	struct function *owner;
	u32 number;
	u32 slot;		/* in the tables in ICM */
	u8 context[EQC_BYTES];	/* as last written to ICM */
	u32 entries;
	bool left_zeroed;
	bool spurious;		/* its last arming was spent on an interrupt with nothing to find */
	bool lost;		/* its last interrupt never arrived */
	u64 doorbells;
	u64 page_bytes, page_count;
	u8 *mtt;		/* the run, as it was at SW2HW */
	u32 *checksums;		/* of each slot; 0 until it is first used */
};

struct eqs {
	GTree *live;		/* by id */
	u64 count;
	u32 overflows;
	u64 spurious_one_in, spurious;
	u64 leave_rings_zeroed, overflow;
	u64 refuse_query, refuse_late_sw2hw, refuse_late_hw2sw;
};

static struct eq *find(const struct hca *hca, u32 eqn)
{
	return g_tree_lookup(hca->eqs->live, KEY(eqn));
}

#define for_each_eq(hca, node) \
	for (void *node = g_tree_node_first((hca)->eqs->live); node; node = g_tree_node_next(node))

static u32 id_of(const struct eq *eq)
{
	return eq_id(eq->owner, eq->number);
}

static struct eq *find_named(struct hca *hca, const struct command *command)
{
	u32 number = command->in_modifier;

	return number < EQ_NUMBERS ? find(hca, eq_id(command->owner, number)) : NULL;
}

const struct function *eq_sharing_mtt(const struct function *owner, u64 first, u64 count)
{
	for_each_eq(owner->hca, node) {
		const struct eq *eq = g_tree_node_value(node);
		u64 start = get(eq->context, EQC_MTT_INDEX);

		if (eq->owner != owner && start < first + count && first < start + eq->page_count)
			return eq->owner;
	}
	return NULL;
}

bool eq_owned(const struct hca *hca, u32 eqn)
{
	return find(hca, eqn);
}

unsigned int eq_count(const struct hca *hca)
{
	return hca->eqs->count;
}

u32 eq_overflows(const struct hca *hca)
{
	return hca->eqs->overflows;
}

static u32 pending(const struct eq *eq)
{
	return (get(eq->context, EQC_PRODUCER) - get(eq->context, EQC_CONSUMER)) & COUNTER_MASK;
}

u32 eq_room(const struct hca *hca, u32 eqn)
{
	const struct eq *eq = find(hca, eqn);

	return eq && pending(eq) < eq->entries / 2 ? eq->entries / 2 - pending(eq) : 0;
}

static void check_context(struct hca *hca, const struct eq *eq)
{
	u8 stored[EQC_BYTES];

	if (icm_read(hca, ICM_EQC, eq->slot, stored, sizeof(stored)) &&
	    memcmp(stored, eq->context, sizeof(stored)))
		violation(hca, RULE_ICM_HOST_WRITE, "the context of EQ %u", eq->number);
}

static void update(struct hca *hca, struct eq *eq, u32 field, u64 value)
{
	check_context(hca, eq);
	put(eq->context, field, value);
	icm_write(hca, ICM_EQC, eq->slot, eq->context, sizeof(eq->context));
}

static u64 first_byte(const u8 *context)
{
	return get(context, EQC_PAGE_OFFSET) * EQE_BYTES;
}

static u64 bus_address(const struct eq *eq, u64 offset)
{
	u64 at = first_byte(eq->context) + offset;
	u64 entry = load64(eq->mtt + at / eq->page_bytes * MTT_BYTES);

	return (entry & ~MTT_PRESENT) + at % eq->page_bytes;
}

void eq_visit_rings(struct hca *hca, address_visitor visit)
{
	for_each_eq(hca, node) {
		const struct eq *eq = g_tree_node_value(node);

		if (!visit(eq->owner, bus_address(eq, 0)))
			return;
	}
}

static u64 slot_address(const struct hca *hca, const struct eq *eq, u32 slot)
{
	return bus_address(eq, (u64)slot * hca->config.eqe_stride);
}

static void check_slot(struct hca *hca, const struct eq *eq, u32 slot)
{
	unsigned int stride = hca->config.eqe_stride;
	u8 found[MAX_STRIDE], fresh[MAX_STRIDE];

	BLAME(eq->owner);
	if ((eq->left_zeroed && !eq->checksums[slot]) ||
	    !dma_read(eq->owner, slot_address(hca, eq, slot), found, stride))
		return;
	memset(fresh, RING_FILL, stride);
	if (hca_checksum(hca, found, stride) !=
	    (eq->checksums[slot] ?: hca_checksum(hca, fresh, stride)))
		violation(hca, RULE_EQ_RING_WRITTEN, "slot %u of EQ %u", slot, eq->number);
}

static void fire(struct hca *hca, struct eq *eq)
{
	u64 lost = eq->owner->interrupts.lost;

	if (get(eq->context, EQC_STATE) == EQ_FIRED)
		return;
	if (get(eq->context, EQC_STATE) == EQ_ARMED)
		update(hca, eq, EQC_STATE, EQ_FIRED);
	interrupt_raise(eq->owner, get(eq->context, EQC_VECTOR));
	eq->lost = eq->owner->interrupts.lost != lost;
}

static bool write_slot(struct hca *hca, struct eq *eq, u32 producer, const u8 *eqe)
{
	unsigned int stride = hca->config.eqe_stride;
	unsigned int owner_at = hca->config.eqe_offset + EQE_BYTES - 1;
	u32 slot = producer % eq->entries;
	u64 address = slot_address(hca, eq, slot);
	u8 data[MAX_STRIDE];

	check_slot(hca, eq, slot);
	hca_junk(hca, data, stride);
	memcpy(data + hca->config.eqe_offset, eqe, EQE_BYTES);
	put(data + hca->config.eqe_offset, EQE_OWNER, producer / eq->entries);
	eq->checksums[slot] = hca_checksum(hca, data, stride);

	if (owner_at + 1 < stride &&
	    !dma_write(eq->owner, address + owner_at + 1, data + owner_at + 1,
		       stride - owner_at - 1))
		return false;
	return dma_write(eq->owner, address, data, owner_at) &&
	       dma_write(eq->owner, address + owner_at, data + owner_at, 1);
}

static void kill_by_overflow(struct hca *hca, struct eq *eq)
{
	u8 eqe[EQE_BYTES];

	update(hca, eq, EQC_STATUS, EQ_OVERFLOWED);
	hca->eqs->overflows++;
	if (hca->eqs->overflow == OVERFLOW_FATAL && !eq->owner->number) {
		hca_fail(hca, OVERFLOW_ERROR);
	} else if (hca->eqs->overflow == OVERFLOW_TOLD) {
		event_prepare(hca, eqe, EVENT_EQ_OVERFLOW, 0);
		event_post(hca, eqe);
	}
}

static struct eq *find_working(const struct hca *hca, u32 eqn)
{
	struct eq *eq = find(hca, eqn);

	return eq && hca_running(hca) && get(eq->context, EQC_STATUS) == EQ_GOOD ? eq : NULL;
}

/* One slot always stays empty. */
static u32 free_slots(const struct eq *eq)
{
	return eq->entries - 1 - MIN(pending(eq), eq->entries - 1);
}

static void append(struct hca *hca, struct eq *eq, const u8 *eqe, u32 count)
{
	u32 producer = get(eq->context, EQC_PRODUCER), done;

	BLAME(eq->owner);
	for (done = 0; done < count && write_slot(hca, eq, producer + done, eqe); done++)
		event_delivered(hca, eqe, id_of(eq));
	if (done) {
		update(hca, eq, EQC_PRODUCER, producer + done);
		fire(hca, eq);
	}
	if (done < count)
		update(hca, eq, EQC_STATUS, EQ_WRITE_FAILED);
}

void eq_deliver_many(struct hca *hca, u32 eqn, const u8 *eqe, u32 count)
{
	struct eq *eq = find_working(hca, eqn);

	if (!eq)
		return;
	if (count <= free_slots(eq) || get(eq->context, EQC_IGNORE_OVERRUN)) {
		append(hca, eq, eqe, count);
		return;
	}
	BLAME(eq->owner);
	violation(hca, RULE_EQ_OVERFLOW, "EQ %u, of %u entries, is dead", eq->number, eq->entries);
	kill_by_overflow(hca, eq);
}

void eq_deliver(struct hca *hca, u32 eqn, const u8 *eqe)
{
	eq_deliver_many(hca, eqn, eqe, 1);
}

bool eq_fill(struct hca *hca, u32 eqn, const u8 *eqe)
{
	struct eq *eq = find_working(hca, eqn);

	if (eq)
		append(hca, eq, eqe, free_slots(eq));
	return eq;
}

bool eq_flood(struct hca *hca, u32 eqn, const u8 *eqe)
{
	struct eq *eq = find(hca, eqn);

	if (!eq_fill(hca, eqn, eqe))
		return false;
	if (get(eq->context, EQC_IGNORE_OVERRUN))
		append(hca, eq, eqe, 2);
	else
		kill_by_overflow(hca, eq);
	return true;
}

static void arm(struct hca *hca, struct eq *eq)
{
	struct eqs *eqs = hca->eqs;

	if (get(eq->context, EQC_STATE) == EQ_FIRED)
		update(hca, eq, EQC_STATE, EQ_ARMED);
	eq->spurious = !pending(eq) && eqs->spurious_one_in &&
		       hca_random(hca) % eqs->spurious_one_in == 0;
	eqs->spurious += eq->spurious;
	if (pending(eq) || eq->spurious)
		fire(hca, eq);
}

void eq_doorbell(struct function *by, u32 page, u32 offset, const u8 *data, unsigned int size)
{
	u32 in_page = (offset - EQ_DOORBELLS) / DOORBELL_STRIDE;
	u32 number = page * EQS_PER_PAGE + in_page;
	struct hca *hca = by->hca;
	struct eq *eq = number < EQ_NUMBERS ? find(hca, eq_id(by, number)) : NULL;
	u32 consumer, advance;

	if (size != sizeof(u32) || offset % DOORBELL_STRIDE || in_page >= EQS_PER_PAGE || !eq) {
		violation(hca, RULE_EQ_DOORBELL, "%u bytes at %#x of page %u name no live EQ", size,
			  offset, page);
		return;
	}
	eq->doorbells++;
	consumer = get(data, DOORBELL_COUNTER);
	advance = (consumer - get(eq->context, EQC_CONSUMER)) & COUNTER_MASK;
	if (advance > pending(eq)) {
		violation(hca, RULE_EQ_COUNTER, "EQ %u: from %" PRIu64 " to %u, with %u pending",
			  eq->number, get(eq->context, EQC_CONSUMER), consumer, pending(eq));
		return;
	}
	if (advance)
		update(hca, eq, EQC_CONSUMER, consumer);
	if (get(data, DOORBELL_ARM))
		arm(hca, eq);
}

static void free_eq(void *data)
{
	struct eq *eq = data;

	g_free(eq->mtt);
	g_free(eq->checksums);
	g_free(eq);
}

static enum status check_number(struct hca *hca, const struct function *owner, u32 eqn)
{
	u32 slot = eq_slot(owner, eqn);

	if (eqn >= eq_limit(owner))
		return refuse(hca, STATUS_BAD_INDEX, RULE_EQ_NUMBER, "EQ %u is beyond the limit",
			      eqn);
	if (eqn < hca->config.first_eq)
		return refuse(hca, STATUS_RESERVED, RULE_EQ_NUMBER, "EQ %u is reserved", eqn);
	if (find(hca, eq_id(owner, eqn)))
		return refuse(hca, STATUS_BAD_STATE, RULE_EQ_NUMBER, "EQ %u is in use", eqn);
	if (!icm_mapped(hca, ICM_EQC, slot, 1) || !icm_mapped(hca, ICM_EQ_CMPT, slot, 1))
		return refuse(hca, STATUS_NO_ICM, RULE_EQ_NOT_MAPPED, "EQC or cMPT of EQ %u", eqn);
	if (!icm_chunk_ready(hca, ICM_EQC, slot) || !icm_chunk_ready(hca, ICM_EQ_CMPT, slot))
		return STATUS_NO_ICM;
	return STATUS_OK;
}

static enum status check_fields(struct hca *hca, const struct command *command)
{
	const u8 *in = command->in;
	u64 state = get(in, EQC_STATE);

	if (state < EQ_ARMED || state > EQ_ALWAYS_ARMED || get(in, EQC_STATUS) ||
	    get(in, EQC_CONSUMER) || get(in, EQC_PRODUCER))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_EQ_CONTEXT,
			      "state, status or counters");
	if (get(in, EQC_LOG_ENTRIES) > hca->card.log_eqes || get(in, EQC_LOG_PAGE) > MAX_LOG_PAGE)
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_EQ_CONTEXT, "ring or page too large");
	if (first_byte(in) % hca->config.eqe_stride)
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_EQ_CONTEXT,
			      "the ring starts in the middle of a stride");
	if ((command->owner->number || interrupt_uses_msix(command->owner)) &&
	    get(in, EQC_VECTOR) >= interrupt_vectors(command->owner))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_EQ_CONTEXT,
			      "vector %" PRIu64 " is beyond the table", get(in, EQC_VECTOR));
	return STATUS_OK;
}

static enum status load_mtt(struct hca *hca, struct eq *eq)
{
	u64 first = get(eq->context, EQC_MTT_INDEX);

	eq->mtt = g_malloc(eq->page_count * MTT_BYTES);
	if (first < icm_table(hca, ICM_MTT)->reserved ||
	    !icm_read(hca, ICM_MTT, first, eq->mtt, eq->page_count * MTT_BYTES))
		return refuse(hca, STATUS_NO_ICM, RULE_EQ_NOT_MAPPED,
			      "the MTT run of EQ %u is reserved or has no ICM", eq->number);
	for (u64 i = 0; i < eq->page_count; i++) {
		u64 entry = load64(eq->mtt + i * MTT_BYTES);

		if (entry % eq->page_bytes != MTT_PRESENT)
			return refuse(hca, STATUS_INTERNAL, RULE_EQ_MTT_ENTRY,
				      "page %" PRIu64 " of EQ %u has %#" PRIx64, i, eq->number,
				      entry);
	}
	return STATUS_OK;
}

static enum status fill_ring(struct hca *hca, const struct eq *eq, u64 bytes)
{
	u8 page[PAGE_BYTES];

	if (eq->left_zeroed)
		return STATUS_OK;
	memset(page, RING_FILL, sizeof(page));
	for (u64 at = 0, piece; at < bytes; at += piece) {
		piece = MIN(sizeof(page) - bus_address(eq, at) % sizeof(page), bytes - at);
		if (!dma_write(eq->owner, bus_address(eq, at), page, piece))
			return STATUS_INTERNAL;
	}
	return STATUS_OK;
}

static enum status sw2hw_eq(struct hca *hca, struct command *command)
{
	enum status status = check_number(hca, command->owner, command->in_modifier) ?:
			     check_fields(hca, command);
	struct eq *eq;
	u64 bytes;

	if (status)
		return status;
	if (hca->eqs->refuse_late_sw2hw && event_mode(hca))
		return STATUS_BAD_STAGE;
	eq = g_new0(struct eq, 1);
	eq->owner = command->owner;
	eq->number = command->in_modifier;
	eq->slot = eq_slot(eq->owner, eq->number);
	memcpy(eq->context, command->in, layout.size);
	eq->entries = BIT(get(eq->context, EQC_LOG_ENTRIES));
	eq->left_zeroed = hca->eqs->leave_rings_zeroed;
	eq->page_bytes = PAGE_BYTES << get(eq->context, EQC_LOG_PAGE);
	bytes = (u64)eq->entries * hca->config.eqe_stride;
	eq->page_count = howmany(first_byte(eq->context) + bytes, eq->page_bytes);

	status = load_mtt(hca, eq) ?: fill_ring(hca, eq, bytes);
	if (status) {
		free_eq(eq);
		return status;
	}
	eq->checksums = g_new0(u32, eq->entries);
	icm_write(hca, ICM_EQC, eq->slot, eq->context, sizeof(eq->context));
	icm_pin(hca, ICM_EQC, eq->slot, 1);
	icm_pin(hca, ICM_MTT, get(eq->context, EQC_MTT_INDEX), eq->page_count);
	icm_claim(hca, ICM_EQ_CMPT, eq->slot, 1);
	isolation_check_mtt(eq->owner, get(eq->context, EQC_MTT_INDEX), eq->page_count);
	g_tree_insert(hca->eqs->live, KEY(id_of(eq)), eq);
	eq->owner->eqs++;
	eq->owner->evicted = false;
	hca->eqs->count++;
	return STATUS_OK;
}

static u64 sw2hw_eq_cost(struct hca *hca, const struct command *command)
{
	return RING_ENTRY_COST << MIN(get(command->in, EQC_LOG_ENTRIES), hca->card.log_eqes);
}

static enum status output_context(struct hca *hca, struct command *command)
{
	const struct eq *eq = find_named(hca, command);

	if (!eq)
		return refuse(hca, STATUS_BAD_STATE, RULE_EQ_NUMBER,
			      "%s of EQ %u, which is not live",
			      command_name(command), command->in_modifier);
	check_context(hca, eq);
	memcpy(command->out, eq->context, layout.size);
	return STATUS_OK;
}

static enum status query_eq(struct hca *hca, struct command *command)
{
	return hca->eqs->refuse_query ? STATUS_BAD_OPCODE : output_context(hca, command);
}

static void check_unused(struct hca *hca, const struct eq *eq)
{
	u64 types = event_unmap_all(hca, id_of(eq));

	if (types)
		violation(hca, RULE_EQ_IN_USE, "types %#" PRIx64 " go to EQ %u", types, eq->number);
	if (types & BIT(EVENT_COMMAND) && hcr_awaits_event(hca))
		violation(hca, RULE_EQ_IN_USE, "a command is yet to report to EQ %u", eq->number);
	cq_check_eq_unused(hca, id_of(eq));
}

static void check_untouched(struct hca *hca, const struct eq *eq)
{
	g_autofree u8 *mtt = g_malloc_n(eq->page_count, MTT_BYTES);
	size_t bytes = eq->page_count * MTT_BYTES;

	if (icm_read(hca, ICM_MTT, get(eq->context, EQC_MTT_INDEX), mtt, bytes) &&
	    memcmp(mtt, eq->mtt, bytes))
		violation(hca, RULE_EQ_MTT_ENTRY, "the run of EQ %u changed while live",
			  eq->number);
	/* The slots that were used, and the next. */
	for (u32 slot = 0; slot < eq->entries && (!slot || eq->checksums[slot - 1]); slot++)
		check_slot(hca, eq, slot);
}

static enum status hw2sw_eq(struct hca *hca, struct command *command)
{
	struct eq *eq = find_named(hca, command);
	enum status status = output_context(hca, command);

	if (status)
		return status;
	if (hca->eqs->refuse_late_hw2sw && event_mode(hca))
		return STATUS_BAD_STAGE;
	check_unused(hca, eq);
	check_untouched(hca, eq);
	icm_release(hca, ICM_EQ_CMPT, eq->slot, 1);
	icm_unpin(hca, ICM_MTT, get(eq->context, EQC_MTT_INDEX), eq->page_count);
	icm_unpin(hca, ICM_EQC, eq->slot, 1);
	vf_note_removal(eq->owner);
	eq->owner->eqs--;
	hca->eqs->count--;
	g_tree_remove(hca->eqs->live, KEY(id_of(eq)));
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "SW2HW_EQ", 0x013, .in = &layout, .owner = NEW_OWNER, .run = sw2hw_eq,
	  .cost = sw2hw_eq_cost },
	{ "HW2SW_EQ", 0x014, .op_modifiers = BIT(RETURN_CONTEXT) | BIT(RETURN_NOTHING),
	  .out = &layout, .no_out = BIT(RETURN_NOTHING), .owner = OLD_OWNER, .run = hw2sw_eq },
	{ "QUERY_EQ", 0x015, .out = &layout, .owner = OLD_OWNER, .run = query_eq },
};

static bool list(struct hca *hca, char **argv, GString *reply)
{
	for_each_eq(hca, node) {
		const struct eq *eq = g_tree_node_value(node);

		g_string_append_printf(reply, "eq=0x%x types=0x%" PRIx64, id_of(eq),
				       event_types_of(hca, id_of(eq)));
		layout_describe(&layout, eq->context, "", reply);
		g_string_append_printf(reply, " doorbells=0x%" PRIx64 " spurious=0x%x lost=0x%x\n",
				       eq->doorbells, eq->spurious, eq->lost);
	}
	return true;
}

static const struct control controls[] = {
	{ "eqs", "", "list the live EQs, with their types and contexts", 0, 0, list },
};

static int compare_ids(const void *a, const void *b, void *unused)
{
	return (a > b) - (a < b);
}

static void create(struct hca *hca)
{
	static const char *const outcomes[] = { "told", "silent", "fatal", NULL };
	struct eqs *eqs = g_new0(struct eqs, 1);

	hca->eqs = eqs;
	eqs->live = g_tree_new_full(compare_ids, NULL, NULL, free_eq);
	eqs->spurious_one_in = 256;
	commands_register(hca, commands, ARRAY_SIZE(commands));
	controls_register(hca, controls, ARRAY_SIZE(controls));
	counter_expose(hca, &eqs->count, "objects.eq");
	counter_expose(hca, &eqs->spurious, "interrupts.spurious");
	setting_register(hca, "spurious-interrupts", &eqs->spurious_one_in, UINT32_MAX,
			 "one arming of an empty EQ in so many interrupts; 0 for none");
	setting_register(hca, "leave-rings-zeroed", &eqs->leave_rings_zeroed, 1,
			 "SW2HW_EQ does not set the owner bits");
	setting_register_words(hca, "eq-overflow", &eqs->overflow, outcomes,
			       "told by event 0x0f, silent, or fatal to the firmware");
	setting_register(hca, "refuse-query-eq", &eqs->refuse_query, 1, "there is no QUERY_EQ");
	setting_register(hca, "refuse-late-sw2hw-eq", &eqs->refuse_late_sw2hw, 1,
			 "no EQ is made while commands complete by event");
	setting_register(hca, "refuse-late-hw2sw-eq", &eqs->refuse_late_hw2sw, 1,
			 "no EQ is destroyed while commands complete by event");
}

static void forget(struct hca *hca)
{
	for_each_eq(hca, node)
		((struct eq *)g_tree_node_value(node))->owner->eqs = 0;
	g_tree_remove_all(hca->eqs->live);
	hca->eqs->count = 0;
	hca->eqs->overflows = 0;
}

static void destroy(struct hca *hca)
{
	g_tree_destroy(hca->eqs->live);
	g_free(hca->eqs);
}

const struct part eq_part = { .create = create, .close = forget, .destroy = destroy };
