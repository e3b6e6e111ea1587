// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The communication channel, the commands that serve it, and a VF's resets. */
#include "vfs.h"

#define POST		0x00050000
#define REPLY_ERROR	BIT(17)

/* A word of the event's mask, or 0 if there has been no event. */
static u32 waiting(unsigned int word)
{
	const u8 *eqe = last_event(EVENT_CHANNEL);

	return eqe ? load32(eqe + 8 + 4 * word) : 0;
}

static void reply(unsigned int function, u32 value)
{
	rig_write32(a, 2, PF_CHANNEL + 8 * function + REPLY, value);
}

/* The function of the last event 0x1c, or 0. */
static u32 reset_function(void)
{
	const u8 *eqe = last_event(EVENT_FUNCTION_RESET);

	return eqe ? load32(eqe + 4) : 0;
}

VF_TEST(each_arming_allows_one_event_which_tells_what_came_before)
{
	vf_write(2, REQUEST, CHANNEL_TOGGLE | 0x1234);
	assert_int_equal(waiting(0), BIT(2));
	assert_int_equal(rig_read32(a, 2, PF_CHANNEL + 16), CHANNEL_TOGGLE | 0x1234);
	vf_write(1, REQUEST, CHANNEL_TOGGLE);
	assert_int_equal(waiting(0), 0);
	assert_ok(bare(ARM_COMM_CHANNEL, 0));
	assert_int_equal(waiting(0), BIT(1));
	assert_ok(bare(ARM_COMM_CHANNEL, 0));
	assert_int_equal(waiting(0), 0);
	reply(2, CHANNEL_TOGGLE | 0x101);
	assert_int_equal(vf_read(2, REPLY), CHANNEL_TOGGLE | 0x101);
	assert_int_equal(vf_read(1, REPLY), 0);
	/* A write that asks for nothing is told too. */
	vf_write(2, REQUEST, CHANNEL_TOGGLE);
	assert_int_equal(waiting(0), BIT(2));
}

TEST(the_event_may_follow_the_toggles_and_may_name_idle_functions)
{
	u32 others = 0;

	pf_rigs("vfs=70,channel-reports=toggles");
	enable_vfs(a, 70);
	vf_write(70, REQUEST, CHANNEL_TOGGLE);
	vf_write(69, REQUEST, 1);
	for (int i = 0; i < 2; i++) {
		assert_ok(bare(ARM_COMM_CHANNEL, 0));
		assert_int_equal(waiting(2), BIT(70 - 64));
	}
	rig_control(a, "set channel-noise 1");
	for (int i = 0; i < 32; i++) {
		assert_ok(bare(ARM_COMM_CHANNEL, 0));
		others |= waiting(3);
	}
	assert_int_not_equal(others, 0);
	reply(70, CHANNEL_TOGGLE);
	assert_ok(bare(ARM_COMM_CHANNEL, 0));
	assert_null(last_event(EVENT_CHANNEL));
}

VF_TEST(a_vf_may_start_with_stale_toggles)
{
	rig_control(a, "channel 1 0x00050000 0x80000000");
	assert_int_equal(vf_read(1, REQUEST), POST);
	assert_int_equal(vf_read(1, REPLY), CHANNEL_TOGGLE);
	assert_null(last_event(EVENT_CHANNEL));
	vf_write(1, REPLY, 0);
	assert_string_equal(rig_control(a, "channel 1"), "0x00050000 0x00000000\n");
	assert_contains(rig_control_refused(a, "channel 5"), "no function 5");
}

VF_TEST(a_reply_must_follow_the_write_of_the_vhcr)
{
	u64 vhcr = AS(1, rig_alloc(PAGE)) | 1, mailbox = AS(1, rig_alloc(PAGE)) | 1;

	vf_write(1, REQUEST, CHANNEL_TOGGLE | POST);
	assert_ok(copy(vhcr, a->inbox, 256));
	assert_ok(copy(a->inbox, mailbox, PAGE));
	reply(1, CHANNEL_TOGGLE);
	expect_violation("sriov.3-early-reply");

	vf_write(1, REQUEST, POST);
	assert_ok(copy(vhcr, a->inbox, 256));
	assert_ok(copy(mailbox, a->inbox, PAGE));
	assert_ok(copy(a->inbox, vhcr, 256));
	reply(1, 0);

	vf_write(1, REQUEST, CHANNEL_TOGGLE | POST);
	assert_ok(copy(vhcr, a->inbox, 256));
	reply(1, CHANNEL_TOGGLE | REPLY_ERROR);

	/* A VF that posts again in mid-command cannot get the PF blamed. */
	vf_write(1, REQUEST, POST);
	assert_ok(copy(vhcr, a->inbox, 256));
	vf_write(1, REQUEST, POST);
	assert_ok(copy(mailbox, a->inbox, PAGE));
	assert_ok(copy(a->inbox, vhcr, 256));
	reply(1, 0);
}

VF_TEST(access_mem_copies_between_address_spaces)
{
	u64 first = AS(1, rig_alloc(PAGE)), second = AS(2, rig_alloc(PAGE));

	memset(rig_memory(first), 0x5a, PAGE);
	assert_ok(copy(first | 1, second | 2, 512));
	assert_int_equal(rig_memory(second)[511], 0x5a);
	assert_int_equal(rig_memory(second)[512], 0);
	assert_contains(a->trace->str, "status=0x0 to=");
	assert_refused(a, copy(first | 1, a->outbox, 255), "sriov.2-access-mem");
	assert_refused(a, copy(first | 1, a->outbox, 0), "sriov.2-access-mem");
	assert_refused(a, copy(first | 1, a->outbox, 2 * PAGE), "sriov.2-access-mem");
	assert_refused(a, copy(first | 0x101, a->outbox, 256), "sriov.2-access-mem");
}

VF_TEST(an_unreachable_copy_fails_at_once_or_after_ten_seconds)
{
	u64 page = AS(1, rig_alloc(PAGE)), start = rig_now();

	assert_int_equal(copy(page | 2, a->outbox, 256), STATUS_INTERNAL);
	assert_contains(a->violations->pdata[0], "function 2: read of 256 bytes");
	expect_violation("user-abi.3-dma-failed");
	assert_int_equal(vf_counter(2, "dma.refused"), 1);
	assert_true(rig_now() - start < MS);

	rig_control(a, "set slow-access-failure 1");
	assert_ok(copy(a->inbox, page | 1, 256));
	assert_true(rig_now() - start < MS);
	rig_control(a, "block-dma 1 1");
	assert_int_equal(copy(a->inbox, page | 1, 256), STATUS_INTERNAL);
	assert_in_range(rig_now() - start, 9000 * MS, 10000 * MS);
	assert_int_equal(vf_counter(1, "dma.withheld"), 1);
	assert_ok(rig_nop(a));
}

static u8 generate(unsigned int function, u32 eqn, u32 word)
{
	store32(rig_inbox(a), EVENT_COMMAND << 16);
	store32(rig_memory(a->inbox) + 24, word);
	return rig_boxed(a, GEN_EQE, eqn << 16 | function);
}

VF_TEST(gen_eqe_reaches_one_functions_eq_and_interrupt)
{
	assert_ok(generate(2, EQ, 0xabcd));
	assert_int_equal(get(vf_event(2, 0), EQE_TYPE), EVENT_COMMAND);
	assert_int_equal(load32(vf_event(2, 0) + 24), 0xabcd);
	assert_null(vf_event(1, 0));
	assert_int_equal(count_completion_events(a), 0);
	assert_int_equal(rig_vf(a, 2)->msix[2], 1);
	assert_int_equal(a->msix[2], 0);
	assert_contains(a->trace->str, "eq=0x1d token=0x0 status=0x0 function=0x2");

	/* EQ 29's doorbell, in each BAR. */
	assert_ok(generate(2, EQ, 0));
	vf_write(1, 7 * PAGE + 0x808, BIT(31));
	assert_int_equal(rig_vf(a, 2)->msix[2], 1);
	vf_write(2, 7 * PAGE + 0x808, BIT(31) | 1);
	assert_int_equal(vf_counter(2, "interrupts"), 2);

	assert_refused(a, generate(2, RIG_EQ, 0), "sriov.4-no-such-eq");
	assert_refused(a, rig_command(a, MAP_EQ, 0, 1024 + EQ, BIT(9), 0), "bring-up.9-eq-number");
}

VF_TEST(a_vfs_eq_overflows_without_harm_to_the_pf)
{
	rig_control(a, "set eq-overflow fatal");
	for (u32 i = 0; i < BIT(RIG_LOG_EQES); i++)
		assert_ok(generate(1, EQ, i));
	assert_contains(a->violations->pdata[0], "function 1: EQ 29");
	expect_violation("events.6-eq-overflow");
	assert_null(vf_event(1, BIT(RIG_LOG_EQES) - 1));
	assert_ok(generate(2, EQ, 0));
	assert_non_null(vf_event(2, 0));
}

VF_TEST(flr_stops_dma_and_leaves_the_objects_to_the_pf)
{
	struct region *r = AS(1, make_region(a, 100, ALL_RIGHTS));
	u64 page = AS(1, rig_alloc(PAGE)) | 1;
	struct cq *cq = AS(1, make_cq(a, 4));

	vf_write(1, REQUEST, CHANNEL_TOGGLE);
	flr(1);
	assert_int_equal(reset_function(), 1);
	flr(1);
	assert_int_equal(reset_function(), 0);
	assert_int_equal(vf_read(1, FLAGS), OFFLINE);
	assert_int_equal(vf_read(2, FLAGS), 0);
	assert_int_equal(vf_read(1, REQUEST), CHANNEL_TOGGLE);
	assert_int_equal(copy(page, a->outbox, 256), STATUS_INTERNAL);
	assert_int_equal(vf_counter(1, "objects.cq"), 1);

	assert_ok(rig_command(a, CMD_HW2SW_CQ, 1, cq->number, 1, 0));
	assert_ok(rig_command(a, HW2SW_EQ, 1, EQ, 1, 0));
	/* As mlx4 does it. */
	assert_ok(rig_command(a, CMD_HW2SW_MPT, 0, slot_of(r), 1, 0));
	expect_violation("memory.15-no-mailbox");
	assert_ok(bare(INFORM_FLR_DONE, 1));
	assert_int_equal(vf_read(1, FLAGS), 0);
	assert_ok(copy(page, a->outbox, 256));
	assert_int_equal(vf_counter(1, "flrs"), 2);
	assert_int_equal(vf_counter(1, "resets-done"), 1);
}

VF_TEST(inform_flr_done_needs_a_reset_and_a_function_with_nothing_left)
{
	assert_ok(bare(INFORM_FLR_DONE, 1));
	expect_violation("sriov.9-no-flr-pending");
	rig_control(a, "flr 1");
	assert_ok(bare(INFORM_FLR_DONE, 1));
	expect_violation("sriov.9-objects-left");
}

TEST(a_vf_may_come_back_before_inform_flr_done_and_may_lose_its_toggles)
{
	u64 page;

	vf_rigs("flr-offline=0,flr-clears-channel=1");
	page = AS(1, rig_alloc(PAGE)) | 1;
	vf_write(1, REQUEST, CHANNEL_TOGGLE);
	flr(1);
	assert_int_equal(vf_read(1, REQUEST), 0);
	assert_int_equal(vf_read(1, FLAGS), 0);
	assert_int_equal(copy(page, a->outbox, 256), STATUS_INTERNAL);
	assert_ok(rig_command(a, HW2SW_EQ, 1, EQ, 1, 0));
	assert_ok(copy(page, a->outbox, 256));
}

VF_TEST(a_vfs_request_for_a_reset_is_acknowledged_unless_the_firmware_lacks_it)
{
	assert_int_equal(vf_read(2, CAPABILITIES), CAN_RESET);
	vf_write(2, FLAGS, RESET_REQUEST);
	assert_int_equal(vf_read(2, FLAGS), RESET_REQUEST | OFFLINE);
	assert_int_equal(reset_function(), 2);
	rig_run(MS);
	assert_int_equal(vf_read(2, FLAGS), RESET_REQUEST | OFFLINE | RESET_ACK);

	/* Even by dead firmware, since mlx4 would halt its kernel. */
	rig_control(a, "fatal");
	rig_control(a, "set vf-reset-delay 20");
	vf_write(2, FLAGS, 0);
	rig_run(19 * MS);
	assert_int_equal(vf_read(2, FLAGS), OFFLINE | RESET_ACK);
	rig_run(MS);
	assert_int_equal(vf_read(2, FLAGS), OFFLINE);

	rig_control(a, "set vf-reset 0");
	assert_int_equal(vf_read(1, CAPABILITIES), 0);
	vf_write(1, FLAGS, RESET_REQUEST);
	rig_run(1000 * MS);
	assert_int_equal(vf_read(1, FLAGS), RESET_REQUEST);
}

TEST(a_reset_before_the_pf_is_ready_is_told_once_it_has_an_eq)
{
	a = rig_map_small(rig_fresh(RIG_SMALL ",vfs=2"));
	enable_vfs(a, 2);
	flr(2);
	assert_ok(rig_init_hca(a));
	rig_start_events(a);
	assert_int_equal(reset_function(), 2);
}

TEST(the_offline_bit_clears_at_one_of_three_moments)
{
	static const char *const moments[] = { "always", "init", "armed" };

	for (size_t i = 0; i < ARRAY_SIZE(moments); i++) {
		a = rig_map_small(rig_fresh(RIG_SMALL ",vfs=1"));
		rig_control(a, "set vf-online %s", moments[i]);
		enable_vfs(a, 1);
		assert_int_equal(vf_read(1, FLAGS), i > 0 ? OFFLINE : 0);
		assert_ok(rig_init_hca(a));
		assert_int_equal(vf_read(1, FLAGS), i > 1 ? OFFLINE : 0);
		assert_ok(bare(ARM_COMM_CHANNEL, 0));
		assert_int_equal(vf_read(1, FLAGS), 0);
	}
}

TEST(disabling_vfs_may_count_as_their_reset)
{
	pf_rigs("");
	enable_vfs(a, 1);
	enable_vfs(a, 0);
	assert_int_equal(reset_function(), 0);
	rig_control(a, "set disable-resets 1");
	enable_vfs(a, 1);
	enable_vfs(a, 0);
	assert_int_equal(reset_function(), 1);
	assert_ok(bare(INFORM_FLR_DONE, 1));
}

VF_TEST(a_vf_may_ring_for_a_queue_that_the_pf_took_unasked)
{
	for (unsigned int function = 1; function <= 2; function++)
		assert_ok(make_vf_eq(function, 30, 0));
	vf_write(2, REQUEST, CHANNEL_TOGGLE | POST);
	for (unsigned int function = 1; function <= 2; function++)
		assert_ok(rig_command(a, HW2SW_EQ, 1, 30, function, 0));
	vf_write(1, 7 * PAGE + 0x810, 0);
	expect_no_violation();
	vf_write(2, 7 * PAGE + 0x810, 0);
	expect_violation("events.5-eq-doorbell");

	/* Until it starts again. */
	assert_ok(make_vf_eq(1, 31, 0));
	vf_write(1, 7 * PAGE + 0x810, 0);
	expect_violation("events.5-eq-doorbell");
}

VF_TEST(a_vf_has_its_own_waivers_and_may_be_distrusted)
{
	const char *rule = "pci.7-write-only-register";

	rig_control(a, "waive-for 1 %s", rule);
	vf_read(1, 0x10);
	expect_no_violation();
	vf_read(2, 0x10);
	expect_violation(rule);
	rig_control(a, "waive %s", rule);
	rig_control(a, "enforce-for 2 %s", rule);
	vf_read(2, 0x10);
	expect_violation(rule);

	/* What a command lets through is still the PF's fault. */
	rig_control(a, "distrust 2");
	vf_read(2, 0x10);
	vf_write(2, CAPABILITIES, 0);
	assert_int_equal(copy(a->inbox | 2, a->outbox, 256), STATUS_INTERNAL);
	expect_no_violation();
	assert_int_equal(vf_counter(2, "excused"), 3);
	assert_refused(a, make_vf_eq(2, 27, 0), "bring-up.9-eq-number");
	rig_control(a, "trust 2");
	vf_write(2, CAPABILITIES, 0);
	expect_violation("pci.7-register-not-writable");
}
