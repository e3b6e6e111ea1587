// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event queues, MAP_EQ and injected events. */
#include "rig.h"

static u8 *first_mtt_entry(struct rig *rig)
{
	return rig_memory(rig->tables[MTT] + load32(rig_memory(rig->inbox) + 0x1c));
}

static u8 hw2sw_eq(struct rig *rig, u32 eqn)
{
	return rig_command(rig, HW2SW_EQ, 1, eqn, 0, 0);
}

TEST(a_new_ring_gets_its_owner_bits_through_the_mtt)
{
	struct rig *rig = rig_open("");
	u64 ring = rig_eq_context(rig, 8, 0), elsewhere = rig_alloc(PAGE);

	store64(first_mtt_entry(rig) + 8, elsewhere);
	assert_refused(rig, rig_boxed(rig, SW2HW_EQ, 29), "events.1-eq-mtt-entry");
	store64(first_mtt_entry(rig) + 8, elsewhere | 1);
	assert_ok(rig_boxed(rig, SW2HW_EQ, 29));
	for (u64 at = 31; at < PAGE; at += 32)
		assert_true(*rig_memory(ring + at) & *rig_memory(elsewhere + at) & 0x80);
	assert_int_equal(*rig_memory(ring + PAGE + 31), 0);

	store64(first_mtt_entry(rig) + 8, 0);
	assert_ok(hw2sw_eq(rig, 29));
	rig_expect(rig, "events.1-eq-mtt-entry");

	rig_control(rig, "set leave-rings-zeroed 1");
	ring = rig_eq_context(rig, 4, 0);
	assert_ok(rig_boxed(rig, SW2HW_EQ, 29));
	assert_int_equal(*rig_memory(ring + 31), 0);
	rig_control(rig, "set leave-rings-zeroed 0");
	rig_control(rig, "event-on 29 GPIO");
	assert_int_equal(*rig_memory(ring + 1), 0x15);
	assert_ok(hw2sw_eq(rig, 29));
}

TEST(the_host_writes_neither_a_live_ring_nor_its_context)
{
	struct rig *rig = rig_open("");

	*rig_memory(rig->eq_ring + 31) = 0;
	rig_control(rig, "event GPIO");
	rig_expect(rig, "events.1-eq-ring-written");
	*rig_memory(rig->tables[EQC] + RIG_EQ * 128) ^= 1;
	rig_control(rig, "event GPIO");
	rig_expect(rig, "bring-up.5-icm-host-write");
}

TEST(an_eq_needs_its_icm_and_a_usable_number)
{
	struct rig *rig = rig_mapped("card=cx3-early");

	assert_ok(rig_init_hca(rig));
	rig_eq_context(rig, 4, 0);
	assert_refused(rig, rig_boxed(rig, SW2HW_EQ, 27), "bring-up.9-eq-number");
	assert_refused(rig, rig_boxed(rig, SW2HW_EQ, 32), "bring-up.9-eq-number");
	assert_ok(rig_boxed(rig, SW2HW_EQ, 28));
	assert_refused(rig, rig_boxed(rig, SW2HW_EQ, 28), "bring-up.9-eq-number");
	assert_refused(rig, rig_command(rig, MAP_EQ, 0, 29, 2, 0), "bring-up.9-eq-number");

	rig = rig_mapped("");
	rig->init_hca[0x87] = 0x1f;
	store32(rig->init_hca + 0x88, 1024);
	assert_ok(rig_init_hca(rig));
	assert_ok(rig_command(rig, UNMAP_ICM, 0, 1, rig_icm_address(EQ_CMPT) + PAGE, 0));
	rig_eq_context(rig, 4, 0);
	assert_refused(rig, rig_boxed(rig, SW2HW_EQ, 156), "bring-up.9-eq-number");
	assert_refused(rig, rig_boxed(rig, SW2HW_EQ, 64), "bring-up.4-eq-not-mapped");
	assert_ok(rig_boxed(rig, SW2HW_EQ, 155));
}

static u64 second_entry(u32 word_58, unsigned int stride, unsigned int offset)
{
	struct rig *rig = rig_mapped("");
	u64 entry;

	store32(rig->init_hca + 0x58, word_58);
	assert_ok(rig_init_hca(rig));
	rig_start_events(rig);
	rig_control(rig, "event GPIO");
	rig_control(rig, "event SRQ_FATAL 0 0x4567");
	entry = rig->eq_ring + stride + offset;
	assert_int_equal(rig_memory(entry)[1], 0x12);
	assert_int_equal(load32(rig_memory(entry) + 4), 0x4567);
	assert_false(rig_memory(entry)[31] & 0x80);
	assert_int_equal(rig->last_write, entry + 31);
	return entry;
}

TEST(entries_of_every_size_get_junk_and_their_owner_byte_last)
{
	u64 unused_half = second_entry(BIT(29), 64, 32) - 32;

	assert_int_not_equal(load64(rig_memory(unused_half)), 0);
	assert_int_not_equal(load64(rig_memory(unused_half)), 0xcccccccccccccccc);
	second_entry(0, 32, 0);
	second_entry(2 << 4, 128, 0);
}

TEST(an_eq_interrupts_once_for_each_arming)
{
	struct rig *rig = rig_open("");

	rig_control(rig, "event GPIO");
	rig_control(rig, "event GPIO");
	assert_int_equal(rig->msix[RIG_VECTOR], 1);
	rig_eq_doorbell(rig, RIG_EQ, 1, false);
	assert_int_equal(rig->msix[RIG_VECTOR], 1);
	rig_eq_doorbell(rig, RIG_EQ, 1, true);
	assert_int_equal(rig->msix[RIG_VECTOR], 2);
	rig_eq_doorbell(rig, RIG_EQ, 2, true);
	assert_int_equal(rig->msix[RIG_VECTOR], 2);

	/* An interrupt with nothing to find spends the arming too. */
	assert_contains(rig_control(rig, "eqs"), " spurious=0x0");
	rig_control(rig, "set spurious-interrupts 1");
	rig_eq_doorbell(rig, RIG_EQ, 2, true);
	assert_contains(rig_control(rig, "eqs"), " spurious=0x1 lost=0x0");
	rig_control(rig, "event GPIO");
	assert_int_equal(rig->msix[RIG_VECTOR], 3);
	assert_int_equal(rig_counter(rig, "interrupts.spurious"), 1);
}

TEST(interrupts_can_be_lost)
{
	struct rig *rig = rig_open("lose-interrupts=1");

	rig_control(rig, "event GPIO");
	assert_non_null(rig_event(rig));
	assert_int_equal(rig->msix[RIG_VECTOR], 0);
	assert_contains(rig_control(rig, "eqs"), " lost=0x1");
	rig_control(rig, "event GPIO");
	assert_non_null(rig_event(rig));
	rig_control(rig, "set mute-msix 1");
	rig_control(rig, "event GPIO");
	assert_int_equal(rig->msix[RIG_VECTOR], 1);
}

TEST(eq_doorbells_are_checked)
{
	struct rig *rig = rig_open("");
	u8 wide[8] = { 0 };

	hca_api.bar_write(rig->hca, 2, RIG_EQ / 4 * PAGE + 0x800, wide, sizeof(wide));
	rig_expect(rig, "events.5-eq-doorbell");
	rig_write32(rig, 2, 128 * PAGE + 0x800, 0);
	rig_expect(rig, "events.5-eq-doorbell");
	rig_eq_doorbell(rig, 29, 0, true);
	rig_expect(rig, "events.5-eq-doorbell");
	rig_eq_doorbell(rig, RIG_EQ, 1, true);
	rig_expect(rig, "events.5-eq-counter");

	/* The counter is not taken modulo the ring's size. */
	for (u32 i = 0; i < 3 * BIT(RIG_LOG_EQES); i++) {
		rig_control(rig, "event GPIO 0 %u", i);
		assert_int_equal(load32(rig_event(rig) + 4), i);
		assert_null(rig_event(rig));
	}
	assert_int_equal(rig->violations->len, 0);
	rig_eq_doorbell(rig, RIG_EQ, 0, true);
	rig_expect(rig, "events.5-eq-counter");
}

TEST(overflow_is_permanent_and_told_on_another_eq)
{
	struct rig *rig = rig_open("");

	rig_eq_context(rig, 2, 0);
	assert_ok(rig_boxed(rig, SW2HW_EQ, 29));
	assert_ok(rig_command(rig, MAP_EQ, 0, 29, BIT(0x15), 0));
	for (int i = 0; i < 3; i++)
		rig_control(rig, "event GPIO");
	assert_null(rig_event(rig));
	rig_control(rig, "event GPIO");
	rig_expect(rig, "events.6-eq-overflow");
	assert_int_equal(rig_event(rig)[1], 0x0f);

	rig_eq_doorbell(rig, 29, 3, true);
	rig_control(rig, "event GPIO");
	assert_int_equal(rig_counter(rig, "events.GPIO"), 3);
	assert_ok(rig_boxed(rig, QUERY_EQ, 29));
	assert_int_equal(rig_outbox(rig)[0] >> 4, 9);
	assert_ok(rig_command(rig, DIAG_RPRT, 2, 0, 0, rig->outbox));
	assert_int_equal(load32(rig_outbox(rig) + 0x1a4), 1);
}

TEST(an_eq_in_use_is_not_handed_back)
{
	struct rig *rig = rig_open("");

	assert_ok(hw2sw_eq(rig, RIG_EQ));
	rig_expect(rig, "events.7-eq-in-use");
	rig_eq_context(rig, 4, 128);
	assert_refused(rig, rig_boxed(rig, SW2HW_EQ, 29), "events.7-eq-context");
}

/* mlx4 sends all types to one EQ and leaves some unmapped, so it cannot prove this. */
TEST(every_type_goes_to_the_eq_that_it_was_last_mapped_to)
{
	struct rig *rig = rig_mapped("card=cx3-early");
	u64 rings[4];

	assert_ok(rig_init_hca(rig));
	for (u32 i = 0; i < 4; i++) {
		rings[i] = rig_eq_context(rig, 5, i);
		assert_ok(rig_boxed(rig, SW2HW_EQ, 28 + i));
		assert_ok(rig_command(rig, MAP_EQ, 0, 28 + i,
				      i ? UINT64_C(0x1111111111111111) << i : UINT64_MAX, 0));
	}
	for (unsigned int type = 0; type < 0x3e; type++) {
		const u8 *eqe = rig_memory(rings[type % 4] + type / 4 * 32);

		rig_control(rig, "event %u 0x77 1 2 3 4 5 6", type);
		assert_int_equal(load32(eqe) & 0x00ff00ff, type << 16 | 0x77);
		assert_int_equal(load32(eqe + 0x18), 6);
		assert_int_equal(rig->msix[type % 4], 1);
	}
	assert_string_equal(rig_control(rig, "route FEXCH_ERROR"), "31\n");
	assert_ok(rig_command(rig, MAP_EQ, 0, BIT(31) | 31, BIT(0x0b), 0));
	rig_control_refused(rig, "event FEXCH_ERROR");
	rig_control_refused(rig, "event RECOVERABLE_ERROR");
	rig_control(rig, "event-on 31 0xfe");
	assert_int_equal(rig_memory(rings[3] + 15 * 32)[1], 0xfe);
}

TEST(a_storm_waits_for_room)
{
	struct rig *rig = rig_open("");
	unsigned int taken = 0;

	rig_control(rig, "storm 1000 QP_FATAL 0 5");
	for (int round = 0; round < 20; round++)
		for (rig_run(MS); rig_event(rig);)
			taken++;
	assert_int_equal(taken, 1000);
}

TEST(a_quick_storm_fills_half_the_ring_at_once)
{
	struct rig *rig = rig_open("storm-burst=100000");
	const u32 half = BIT(RIG_LOG_EQES) / 2;

	assert_ok(rig_command(rig, MAP_EQ, 0, BIT(31) | RIG_EQ, BIT(0), 0));
	rig_control(rig, "storm-on %u %u COMPLETION 0 0x777", 10 * half, RIG_EQ);
	assert_int_equal(rig->msix[RIG_VECTOR], 1);
	for (u32 round = 1; round <= 10; round++) {
		assert_int_equal(rig_counter(rig, "storm-left"), (10 - round) * half);
		for (u32 i = 0; i < half; i++)
			assert_int_equal(load32(rig_event(rig) + 4), 0x777);
		assert_null(rig_event(rig));
		rig_run(50 * US);
	}
	assert_contains(rig_control(rig, "eqs"), "eq=0x1c types=0xfffffffffffffffe status=0x0 ");
	assert_contains(rig_control(rig, "eqs"), " consumer=0x280 producer=0x280 doorbells=");
}

TEST(an_eq_can_be_overflowed_with_no_blame)
{
	struct rig *rig = rig_open("");

	rig_eq_context(rig, 4, 0);
	assert_ok(rig_boxed(rig, SW2HW_EQ, 29));
	rig_control(rig, "event-on 29 GPIO");
	rig_control(rig, "overflow 29 GPIO");
	assert_int_equal(rig_counter(rig, "events.GPIO"), 15);
	assert_int_equal(rig_event(rig)[1], 0x0f);
	assert_contains(rig_control(rig, "eqs"), "eq=0x1d types=0x0 status=0x9 ");
	assert_contains(rig_control_refused(rig, "overflow 29 GPIO"), "dead already");
	assert_contains(rig_control_refused(rig, "overflow 30 GPIO"), "not live");
}

TEST(a_service_request_must_be_acknowledged)
{
	struct rig *rig = rig_open("");

	rig_control(rig, "event SERVICE_REQUEST");
	assert_ok(rig_boxed(rig, GET_OP_REQ, 0));
	assert_int_equal(load32(rig_outbox(rig) + 0x18), 0x26);
	assert_ok(rig_command(rig, GET_OP_REQ, 1, 0, 0, 0));
	rig_run(60000 * MS);
	assert_int_equal(rig->violations->len, 0);
	rig_control(rig, "event SERVICE_REQUEST");
	rig_run(60000 * MS);
	rig_expect(rig, "events.11-service-request-ignored");
}

enum { SW2HW_CQ = 0x16, HW2SW_CQ = 0x17, RST2INIT_QP = 0x19, TO_ERROR = 0x1e, TO_RESET = 0x21 };
enum { QUERY_CQ = 0x18 };
enum { CQN = 200, QPN = 100 };

/* Flushes two receives of a UD QP into a CQ that holds one. */
static void overrun_a_cq(struct rig *rig)
{
	u64 records = rig_alloc(PAGE), mtt;
	u8 *box = rig_memory(rig->inbox);

	rig_eq_context(rig, 1, RIG_EQ);
	store32(box, 0);
	box[0x0f] = 128;
	store64(box + 0x38, records);
	assert_ok(rig_boxed(rig, SW2HW_CQ, CQN));

	memset(rig_memory(rig_eq_context(rig, 1, 0)), 0xff, 128);
	mtt = load32(box + 0x1c);
	box = rig_inbox(rig) + 8;
	store32(box, 3 << 16 | 3 << 11);
	store32(box + 0x04, 10);
	store32(box + 0x08, 1 << 19 | 1 << 11 | 2 << 8);
	store32(box + 0x0c, 128);
	store32(box + 0x7c, CQN);
	store32(box + 0x9c, CQN);
	store64(box + 0xa0, records + 8);
	store32(box + 0xcc, mtt);
	assert_ok(rig_boxed(rig, RST2INIT_QP, QPN));
	store32(rig_memory(records + 8), 2);
	assert_ok(rig_command(rig, TO_ERROR, 0, QPN, 0, 0));
	rig_run(10 * MS);
}

TEST(an_event_may_come_after_its_queue_has_gone)
{
	struct rig *rig = rig_open("event-delay=50000");
	const u8 *eqe;

	overrun_a_cq(rig);
	assert_string_equal(rig_control(rig, "cqs"), "cq=0xc8 eq=0x1c count=0 usecs=0\n");
	assert_ok(rig_command(rig, TO_RESET, 2, QPN, 0, 0));
	assert_ok(rig_command(rig, HW2SW_CQ, 1, CQN, 0, 0));
	assert_null(rig_event(rig));
	rig_run(50 * MS);
	eqe = rig_event(rig);
	assert_int_equal(eqe[1], 0x04);
	assert_int_equal(load32(eqe + 4) & 0xffffff, CQN);
	assert_int_equal(rig_read32(rig, 0, ERROR_BUFFER), 0);
}

TEST(cq_commands_may_be_refused_from_any_moment_on)
{
	struct rig *rig = rig_open("");

	overrun_a_cq(rig);
	assert_ok(rig_boxed(rig, QUERY_CQ, CQN));
	rig_control(rig, "set refuse-query-cq 1");
	assert_int_equal(rig_boxed(rig, QUERY_CQ, CQN), 2);
	rig_control(rig, "overrun %d", CQN);
	assert_int_equal(rig_counter(rig, "events.CQ_ERROR"), 2);
	rig_control_refused(rig, "overrun 201");
}

TEST(a_queue_is_kept_while_dma_may_go_on)
{
	struct rig *rig = rig_open("bus-master=stuck");

	overrun_a_cq(rig);
	rig_config_write(rig, 0x04, 2, 0x0002);
	rig_revoke(load64(rig_memory(rig->tables[MTT] + rig->next_mtt - 8)));
	rig_expect(rig_reset(rig), "pci.10-freed-under-dma");
}

TEST(a_cq_overrun_may_kill_old_firmware)
{
	struct rig *rig = rig_open("card=cx2,fatal-cq-overrun=1");

	overrun_a_cq(rig);
	assert_int_equal(rig_read32(rig, 0, ERROR_BUFFER), 0x00328f6f);
}
