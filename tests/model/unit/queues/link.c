// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Brings a and b up, manages their ports as a subnet manager would, and takes their events. */
#include "verbs.h"

#define MAX_SETTLING	(100 * MS)

enum { SUBNET = 0x01, PERFORMANCE = 0x04, GET = 1, SET = 2, OWN_QUERY = 3 };
enum { PORT_COUNTERS = 0x12, PORT_INFO = 0x15, PKEYS = 0x16, SL_TO_VL = 0x17 };

struct rig *a, *b;

/* Returns the data of the answer. */
static const u8 *manage(struct rig *rig, unsigned int port, u8 class, u8 method, u16 attribute,
			const u8 data[64])
{
	u8 *mad = rig_inbox(rig);

	store32(mad, 0x01000100 | class << 16 | method);
	store32(mad + 0x10, attribute << 16);
	memcpy(mad + 0x40, data, 64);
	assert_ok(rig_command(rig, MAD_IFC, OWN_QUERY, port, rig->inbox, rig->outbox));
	assert_ok(load32(rig_outbox(rig) + 4));
	return rig_outbox(rig) + 0x40;
}

u16 lid_of(const struct rig *rig, unsigned int port)
{
	return 0x10 * (rig->index + 1) + 4 * (port - 1);
}

u64 guid_of(const struct rig *rig)
{
	struct hca_pci_identity identity;

	hca_api.identity(rig->hca, &identity);
	return identity.serial + 1;
}

static void set_port(struct rig *rig, unsigned int port, u8 state, u8 lmc)
{
	u8 info[64] = { [0x11] = lid_of(rig, port), [0x20] = state, [0x22] = lmc, [0x24] = 0x50 };

	store64(info + 8, DEFAULT_GID_PREFIX);
	manage(rig, port, SUBNET, SET, PORT_INFO, info);
}

void set_port_info(struct rig *rig, u8 state, u8 lmc)
{
	set_port(rig, 1, state, lmc);
}

void set_sl_to_vl(struct rig *rig, u64 table)
{
	u8 data[64] = {};

	store64(data, table);
	manage(rig, 1, SUBNET, SET, SL_TO_VL, data);
}

u64 port_info(struct rig *rig, u32 field)
{
	return get(manage(rig, 1, SUBNET, GET, PORT_INFO, (u8[64]) {}), field);
}

u64 port_counter(struct rig *rig, u32 field)
{
	return get(manage(rig, 1, PERFORMANCE, GET, PORT_COUNTERS, (u8[64]) {}), field);
}

static void apply(const struct edit *edits, int answer, u8 *mailbox)
{
	for (; edits->field; edits++)
		if (edits->answer == answer)
			put(mailbox, edits->field, edits->value);
}

void open_queues(struct rig *rig, const struct edit *edits)
{
	u8 *box = rig_map_small(rig_reset(rig_enable(rig)))->init_hca;

	/* Counter sets, checksums, the check of a datagram's port, and windows. */
	box[0x17] = 0x19;
	box[0xf8] = 0x80;
	put(box, FIELD(0x4c, 4, 0), LOG_TABLE);
	put(box, FIELD(0x54, 4, 0), LOG_TABLE);
	apply(edits, INIT, box);
	assert_ok(rig_init_hca(rig));
	rig_start_events(rig);
	rig->completion_ring = rig_eq_context(rig, RIG_LOG_EQES, RIG_VECTOR);
	assert_ok(rig_boxed(rig, SW2HW_EQ, EQ));
	rig->completions = 0;
	/* Clear of the EQs' page, and of the reserved numbers of every kind. */
	rig->next_mtt = 2 * PAGE;
	rig->next_number = 256 + lid_of(rig, 1);
}

static void bring_up(struct rig *rig, const struct edit *edits)
{
	open_queues(rig, edits);
	for (unsigned int port = 1; port <= HCA_MAX_PORTS; port++) {
		assert_ok(rig_command(rig, INIT_PORT, 0, port, 0, 0));
		manage(rig, port, SUBNET, SET, PKEYS, (u8[64]) { 0xff, 0xff, 0x80, 1, 0, 2 });
	}
}

static void activate(struct rig *rig)
{
	rig_run(100 * MS);
	for (unsigned int port = 1; port <= HCA_MAX_PORTS; port++) {
		set_port(rig, port, PORT_ARMED, 0);
		set_port(rig, port, PORT_ACTIVE, 0);
	}
	count_events(rig);
	rig->events = 0;
}

void link_rig(struct rig *first, const struct edit *edits)
{
	a = first;
	b = rig_new(RIG_SMALL);
	rig_cable(a, b);
	bring_up(a, edits);
	bring_up(b, &(struct edit){});
	activate(a);
	activate(b);
}

void link_rigs(void)
{
	link_rig(rig_new(RIG_SMALL), &(struct edit){});
}

void restart_with(struct rig *rig, const struct edit *edits)
{
	g_autofree char *options = NULL;
	static struct report usual;
	struct report report;

	/* The first call finds a card with no edits. */
	if (!usual.pci_id)
		usual = report_of(rig);
	report = usual;
	apply(edits, DEV, report.answer[DEV]);
	options = g_strconcat(RIG_SMALL ",", options_of(report), NULL);
	rig_replace(rig, options);
	bring_up(rig, edits);
	activate(a);
	activate(b);
}

void advance(u64 ns)
{
	rig_run(ns);
	count_events(a);
	count_events(b);
}

/* The adapter pauses for a microsecond between bursts of work. */
void settle(void)
{
	u64 start = rig_now();

	for (advance(0); MIN(a->deadline, b->deadline) <= rig_now() + US; advance(US))
		assert_true(rig_now() - start < MAX_SETTLING);
}

void expect_violation(const char *rule)
{
	if (!rig_forget(b, rule))
		rig_expect(a, rule);
	rig_forget(a, rule);
}

void expect_no_violation(void)
{
	const GPtrArray *found = a->violations->len ? a->violations : b->violations;

	if (found->len)
		fail_msg("unexpected: %s", (char *)found->pdata[0]);
}

u32 count_events(struct rig *rig)
{
	for (const u8 *eqe = rig_event(rig); eqe; eqe = rig_event(rig)) {
		assert_true(rig->events < ARRAY_SIZE(rig->event));
		memcpy(rig->event[rig->events++], eqe, EQE_BYTES);
	}
	return rig->events;
}

/* No test goes round the ring. */
u32 count_completion_events(struct rig *rig)
{
	const u8 *eqe = rig_memory(rig->completion_ring + rig->completions * EQE_BYTES);

	for (; !get(eqe, EQE_OWNER); eqe += EQE_BYTES, rig->completions++)
		assert_int_equal(get(eqe, EQE_TYPE), EVENT_COMPLETION);
	return rig->completions;
}

/* Each event is found only once. */
const u8 *expect_event(struct rig *rig, enum event_type type, u32 number)
{
	for (u32 i = 0; i < count_events(rig); i++) {
		u8 *eqe = rig->event[i];

		if (get(eqe, EQE_TYPE) == type && get(eqe, EQE_NUMBER) == number) {
			put(eqe, EQE_TYPE, EVENT_COMPLETION);
			return eqe;
		}
	}
	fail_msg("no event %#x for %#x", type, number);
	return NULL;
}
