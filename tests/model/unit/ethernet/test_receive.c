// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a receive QP gets, what its CQEs say, and flow control. */
#include <zlib.h>

#include "net.h"

enum {
	IP_GOOD = 1 << 28, IS_UDP = 1 << 27, IS_TCP = 1 << 26, IPV6 = 1 << 24, FRAGMENT = 1 << 23,
	IPV4 = 1 << 22, L4_GOOD = 1 << 2,
};

static const u8 *cqe_for(struct qp *y, const struct frame *f)
{
	arrive(b, f);
	return expect_frame(y, f);
}

static struct qp *receiver_with(u32 field, u64 value)
{
	struct qp *y = prepare_net_qp(b);

	put(y->context, field, value);
	assert_ok(steer(b, MAC_B, start_net_qp(y)->number, 0));
	return y;
}

NET_TEST(a_tag_is_reported_whether_or_not_it_is_stripped)
{
	struct frame *f = plain_frame(MAC_B, 0x1234, 100), *inner = tagged(f, CVLAN, 0xa005);
	struct qp *y = make_receiver();
	const u8 *cqe;

	arrive(b, inner);
	cqe = expect_frame(y, f);
	assert_int_equal(get(cqe, ENTRY_FLAGS), 0x20);
	assert_int_equal(get(cqe, ENTRY_TAG), 0xa005);
	arrive(b, tagged(inner, SVLAN, 7));
	cqe = expect_frame(y, inner);
	assert_int_equal(get(cqe, ENTRY_FLAGS), 0x40);
	assert_int_equal(get(cqe, ENTRY_TAG), 7);

	y = receiver_with(CONTEXT_KEEP_TAG, 1);
	set_macs(b, MAC_OTHER, MAC_B);
	cqe = cqe_for(y, inner);
	assert_int_equal(get(cqe, FIELD(0x08, 30, 24)), 1);
	assert_int_equal(get(cqe, ENTRY_FLAGS), 0x20);
	assert_int_equal(get(cqe, ENTRY_TAG), 0xa005);
}

NET_TEST(arming_in_a_loop_without_polling_does_not_keep_the_eq_full)
{
	struct qp *y = make_receiver();
	unsigned int events = 0;

	arrive(b, plain_frame(MAC_B, 0x1234, 100));
	do
		arm_cq(y->cq, ARM_ANY, (events + 1) % 4);
	while (count_completion_events(b) > events && ++events < 16);
	assert_in_range(events, 1, 15);
	advance(MS);
	assert_int_equal(count_completion_events(b), events + 1);
}

NET_TEST(invalid_fields_of_a_frames_cqe_hold_junk)
{
	static const u32 fields[] = { ENTRY_TAG, ENTRY_HASH, CQE_CHECKSUM };
	struct frame *f = ip_frame(MAC_B, 4, ICMP, 100);
	struct qp *y = make_receiver();
	const u8 *first = cqe_for(y, f), *second = cqe_for(y, f);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		assert_int_not_equal(get(first, fields[i]), get(second, fields[i]));
	assert_int_equal(get(first, ENTRY_FLAGS), 0);
	assert_int_equal(get(second, CQE_COUNTER), 1);
	assert_int_equal(get(cqe_for(y, plain_frame(MAC_B, 50, 100)), ENTRY_STATUS), 1);
}

NET_TEST(a_kept_fcs_is_counted_and_a_bad_one_may_be_ignored)
{
	struct frame *f = plain_frame(MAC_B, 0x1234, 100);
	struct qp *y = receiver_with(CONTEXT_KEEP_FCS, 1);

	arrive(b, f);
	assert_int_equal(get(expect_cqe(y, false, CQE_SEND), CQE_BYTES), 104);
	assert_int_equal(crc32(0, far->data, 104), 0x2144df1c);

	assert_ok(set_general(b, BIT(9), BIT(24), 0, 0));
	for (int marks = 0; marks <= 1; marks++) {
		rig_control(b, "set marks-bad-fcs %d", marks);
		rig_control(b, "frame 1 020000000b01020000000a011234 length=60 bad-fcs");
		assert_int_equal(get(expect_cqe(y, false, CQE_SEND), ENTRY_STATUS), marks << 4);
	}
	assert_int_equal(statistic(b, FIELD32(0xb8c)), 2);
}

NET_TEST(tcp_and_udp_checksums_are_verified)
{
	struct frame *bad = ip_frame(MAC_B, 4, TCP, 100), *fragment = ip_frame(MAC_B, 4, UDP, 100);
	struct qp *y = make_receiver();
	const u8 *cqe = cqe_for(y, ip_frame(MAC_B, 4, TCP, 100));

	assert_int_equal(get(cqe, ENTRY_STATUS), IP_GOOD | IS_TCP | IPV4);
	assert_int_equal(get(cqe, CQE_CHECKSUM), 0xffff);
	cqe = cqe_for(y, ip_frame(MAC_B, 6, UDP, 101));
	assert_int_equal(get(cqe, ENTRY_STATUS), IP_GOOD | IS_UDP | IPV6);
	assert_int_equal(get(cqe, CQE_CHECKSUM), 0xffff);
	bad->data[99]++;
	assert_int_equal(get(cqe_for(y, bad), CQE_CHECKSUM), 1);
	assert_int_equal(get(cqe_for(y, spoilt(bad)), ENTRY_STATUS), IS_TCP | IPV4);
	fragment->data[20] = 0x20;
	mend_checksums(fragment);
	assert_int_equal(get(cqe_for(y, fragment), ENTRY_STATUS), FRAGMENT | IPV4);
	bad->length--;
	assert_int_equal(get(cqe_for(y, bad), ENTRY_STATUS), 0);
}

NET_TEST(every_checksum_mode_is_offered)
{
	struct frame *v4 = ip_frame(MAC_B, 4, ICMP, 92), *v6 = ip_frame(MAC_B, 6, 58, 92);
	u16 v4_sum = sum_of(ICMP + 100, v4->data + 26, 108);
	u16 v6_sum = sum_of(100, v6->data + 22, 132);
	struct qp *y = make_receiver();

	for (int mode = 0; mode <= 3; mode++) {
		bool sums = mode == 1 || mode == 2;
		const u8 *cqe;

		rig_control(b, "set checksum-mode %d", mode);
		assert_ok(rig_command(b, CONFIG_DEV, 1, 0, 0, b->outbox));
		assert_int_equal(rig_outbox(b)[0x83], mode * 0x11);
		cqe = cqe_for(y, v4);
		assert_int_equal(get(cqe, CQE_CHECKSUM) == v4_sum, sums);
		assert_int_equal(get(cqe, ENTRY_STATUS), IPV4 | (mode == 3) * IP_GOOD);
		assert_int_equal(get(cqe_for(y, v6), CQE_CHECKSUM) == v6_sum, sums);
		cqe = cqe_for(y, ip_frame(MAC_B, 4, UDP, 50));
		assert_int_equal(get(cqe, ENTRY_STATUS) & L4_GOOD, mode >= 2 ? L4_GOOD : 0);
	}
}

NET_TEST(a_back_ends_short_frame_is_padded_with_junk_that_is_not_summed)
{
	struct frame *f = ip_frame(MAC_B, 4, UDP, 1);
	struct qp *y = make_receiver();
	u8 wire[64] = { HCA_FRAME_BARE };
	const u8 *cqe;

	memcpy(wire + 1, f->data, f->length);
	hca_api.receive(b->hca, 1, wire, 1 + f->length);
	cqe = expect_cqe(y, false, CQE_SEND);
	assert_int_equal(get(cqe, CQE_BYTES), 60);
	assert_int_equal(get(cqe, CQE_CHECKSUM), 0xffff);
	assert_memory_equal(far->data, f->data, f->length);
	assert_null(memchr(far->data + f->length, 0, 60 - f->length));
	assert_int_equal(b->capture->len, 34 + 64);
}

NET_TEST(a_frame_longer_than_its_wqe_fails_and_may_stop_the_qp)
{
	struct frame *f = plain_frame(MAC_B, 0x1234, 101);
	struct qp *y = prepare_net_qp(b);

	start_qp(y);
	assert_ok(steer(b, MAC_B, y->number, 0));
	for (int stops = 0; stops <= 1; stops++) {
		rig_control(b, "set long-frame-stops-qp %d", stops);
		post_receive(y, far, 100);
		arrive(b, f);
		expect_error(y, false, SYNDROME_LENGTH);
		assert_int_equal(query(y, QPC_STATE), stops ? QP_ERROR : QP_RTS);
	}
}

NET_TEST(a_cq_holds_as_many_frames_as_it_has_entries_but_should_be_larger)
{
	struct frame *f = plain_frame(MAC_B, 0x1234, 100);
	struct qp *y = prepare_net_qp(b);

	y->cq = make_cq(b, 3);
	put(y->context, QPC_RECEIVE_CQ, y->cq->number);
	assert_ok(steer(b, MAC_B, start_net_qp(y)->number, 0));
	for (int i = 0; i < 8; i++)
		arrive(b, f);
	expect_violation("ethernet.5-cq-too-small");
	assert_int_equal(count_events(b), 0);
	post_receive(y, far, 100);
	arrive(b, f);
	expect_event(b, EVENT_CQ_ERROR, y->cq->number);
}

NET_TEST(a_moderation_period_of_0_interrupts_at_once)
{
	struct frame *f = plain_frame(MAC_B, 0x1234, 100);
	struct qp *y = make_receiver();

	put(y->cq->context, CQC_COUNT, 44);
	assert_ok(command(b, CMD_MODIFY_CQ, 1, y->cq->number, y->cq->context));
	arm_cq(y->cq, ARM_ANY, 1);
	cqe_for(y, f);
	assert_int_equal(count_completion_events(b), 1);

	put(y->cq->context, CQC_PERIOD, 16);
	assert_ok(command(b, CMD_MODIFY_CQ, 1, y->cq->number, y->cq->context));
	arm_cq(y->cq, ARM_ANY, 2);
	cqe_for(y, f);
	assert_int_equal(count_completion_events(b), 1);
	advance(16 * US);
	assert_int_equal(count_completion_events(b), 2);
}

static u64 stamp_of(struct qp *y)
{
	const u8 *cqe = cqe_for(y, plain_frame(MAC_B, 0x1234, 100));

	return (u64)load32(cqe + 0x0c) << 16 | get16(cqe + 0x1d);
}

NET_TEST(a_time_stamps_upper_part_may_lag)
{
	struct qp *y = prepare_net_qp(b);
	u64 ticks;

	y->cq = prepare_cq(b, 7);
	put(y->cq->context, CQC_TIMESTAMPS, 1);
	assert_ok(command(b, CMD_SW2HW_CQ, 0, y->cq->number, y->cq->context));
	put(y->context, QPC_RECEIVE_CQ, y->cq->number);
	assert_ok(steer(b, MAC_B, start_net_qp(y)->number, 0));
	/* To a moment at which the low 16 bits of the 427 MHz clock are 0. */
	advance(roundup(rig_now(), 65536 * US) - rig_now());
	ticks = rig_now() / US * 427;
	assert_int_equal(stamp_of(y), ticks);
	rig_control(b, "set timestamp-lag at-zero");
	assert_int_equal(stamp_of(y), ticks - 65536);
	advance(US);
	assert_int_equal(stamp_of(y), ticks + 427);
	rig_control(b, "set timestamp-lag always");
	assert_int_equal(stamp_of(y), ticks);
}

TEST(a_tunnels_cqe_vouches_for_the_inner_packet)
{
	struct frame *inner;
	struct qp *y, *plain;
	const u8 *cqe;

	net_rigs("", MANAGED);
	inner = ip_frame(MAC_OTHER, 6, TCP, 50);
	y = prepare_net_qp(b);
	put(y->context, CONTEXT_TUNNELS, 7);
	attach_mac(b, 0x5000, MAC_B, start_net_qp(y));
	assert_int_equal(get(cqe_for(y, tunnelled(inner)), ENTRY_FLAGS), 0);
	enable_vxlan(b);
	assert_false(receives(y, tunnelled(inner)));

	plain = make_net_qp(b);
	for (int i = 0; i < 2; i++) {
		begin_rule(b, 0, 0x5000, i ? y->number : plain->number);
		add_mac_part(b, MAC_B);
		store64(add_part(b, 0xe008, 4) + 8, (u64)42 << 40 | 0xffffff00);
		add_mac_part(b, MAC_OTHER);
		assert_ok(attach_rule(b));
	}
	cqe = cqe_for(y, tunnelled(inner));
	assert_int_equal(get(cqe, ENTRY_FLAGS), 0x8e);
	assert_int_equal(get(cqe, ENTRY_STATUS), IP_GOOD | IS_TCP | IPV6);
	assert_int_equal(get(cqe, CQE_CHECKSUM), 0xffff);
	assert_null(poll_cq(y->cq));
	assert_null(poll_cq(plain->cq));
	assert_int_not_equal(get(cqe_for(y, tunnelled(spoilt(inner))), CQE_CHECKSUM), 0xffff);
	assert_false(receives(y, tunnelled(ip_frame(MAC_A, 4, TCP, 50))));
}

static struct qp *empty_receiver(void)
{
	struct qp *y = prepare_net_qp(b);

	start_qp(y);
	assert_ok(steer(b, MAC_B, y->number, 0));
	return y;
}

static u64 pause_counter(struct rig *rig, unsigned int priority, size_t offset)
{
	assert_ok(rig_boxed(rig, DUMP_ETH_STATS, 0x1001));
	return load64(rig_outbox(rig) + 64 * priority + offset);
}

NET_TEST(without_pause_a_frame_with_no_wqe_is_dropped_and_counted)
{
	struct frame *f = plain_frame(MAC_B, 0x1234, 100);
	struct qp *y = empty_receiver();

	arrive(b, f);
	rig_control(b, "set no-wqe-is-drop 1");
	arrive(b, f);
	assert_int_equal(statistic(b, FIELD64(0xb98)), BIT(32) | 1);
	post_receive(y, far, 100);
	advance(MS);
	assert_null(poll_cq(y->cq));
	assert_int_equal(b->frames->len, 0);
}

NET_TEST(with_pause_frames_wait_in_order_and_the_far_end_stops)
{
	struct qp *x = make_net_qp(a), *y = empty_receiver();

	assert_ok(set_general(a, 6, 0, BIT(31), BIT(31)));
	assert_ok(set_general(b, 6, 0, BIT(31), BIT(31)));
	arrive(b, plain_frame(MAC_B, 0x1234, 100));
	arrive(b, plain_frame(MAC_B, 0x1234, 101));
	assert_int_equal(load64(sent_frame(b)->data + 12) >> 16, 0x88080001ffff);
	post_blocks(x, frame_wqe(a, plain_frame(MAC_B, 0x1234, 102), PLAIN));
	advance(5 * MS);
	assert_null(poll_cq(x->cq));

	for (int i = 0; i < 3; i++)
		post_receive(y, far, 200);
	advance(200 * US);
	for (int i = 0; i < 3; i++)
		assert_int_equal(get(expect_cqe(y, false, CQE_SEND), CQE_BYTES), 100 + i);
	assert_int_equal(pause_counter(a, 7, 0x00), rig_counter(b, "port1.tx_pauses"));
	assert_in_range(pause_counter(a, 0, 0x08), 5000, 5200);
	assert_int_equal(pause_counter(a, 0, 0x10), 1);
	assert_in_range(pause_counter(b, 0, 0x20), 5000, 5200);
	assert_int_equal(drops(b, "no-wqe"), 0);

	arrive(b, plain_frame(MAC_B, 0x1234, 100));
	advance(11 * MS);
	assert_int_equal(drops(b, "no-wqe"), 1);
	rig_control(b, "frame 1 020000000b01020000000a011234 length=60 count=1030");
	assert_int_equal(drops(b, "overflow"), 6);
}

NET_TEST(pfc_stops_only_its_own_priority)
{
	struct frame *f = plain_frame(MAC_OTHER, 0x1234, 100);
	struct qp *low = make_net_qp(a), *high = prepare_net_qp(a);

	put(high->context, PRIMARY(PATH_SCHEDULE), 0x83 | 3 << 3);
	start_qp(high);
	empty_receiver();
	assert_ok(set_general(a, 6, 0, 0x080000, 0x080000));
	assert_ok(set_general(b, 6, 0, 0x080000, 0x080000));
	arrive(b, tagged(plain_frame(MAC_B, 0x1234, 100), CVLAN, 0x4001));
	assert_int_equal(drops(b, "no-wqe"), 1);
	arrive(b, tagged(plain_frame(MAC_B, 0x1234, 100), CVLAN, 0x6001));
	post_blocks(high, frame_wqe(a, f, PLAIN));
	post_blocks(low, frame_wqe(a, f, PLAIN));
	expect_cqe(low, true, WQE_SEND);
	assert_null(poll_cq(high->cq));
	assert_int_equal(pause_counter(a, 3, 0), 1);
	assert_int_equal(pause_counter(a, 2, 0), 0);
	advance(11 * MS);
	expect_cqe(high, true, WQE_SEND);
	assert_ok(rig_boxed(a, DUMP_ETH_STATS, 0x1101));
	assert_int_equal(pause_counter(a, 3, 0), 0);
}
