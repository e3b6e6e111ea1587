// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What mlx4_en sends from its load to a port going down, with its contexts and its rings as
 * they are, on b. It must break no rule but those that the lab waives for it.
 */
#include "net.h"

#define LOG_RING	10
#define RING		(1 << LOG_RING)
#define RX_RINGS	2
#define FIRST_RX_QP	0x2c0
#define RSS_QP		0x48
#define TX_QP		0x300
#define FRAME_BYTES	1522

static struct {
	enum steering steering;
	bool late, pro;		/* ConnectX-3's last firmware; the Pro */
	u32 key;
	u64 wild_record, buffer, rules[4];
	size_t rule_count;
	struct qp *rx[RX_RINGS], *rss, *tx;
} en;

static void general(u32 apply)
{
	assert_ok(set_general(b, apply | (en.pro ? 0x10 : 0), (en.pro ? 0x20000000 : 0) | 1526,
			      BIT(31), BIT(31)));
}

static bool offloads_vxlan(void)
{
	return en.pro && en.steering == MANAGED;
}

static void open_port(void)
{
	if (offloads_vxlan()) {
		store32(rig_inbox(b) + 4, 0xc0008001);
		assert_ok(set_form(b, VXLAN));
	}
	assert_ok(rig_command(b, INIT_PORT, 0, 1, 0, 0));
	assert_ok(rig_boxed(b, QUERY_HCA, 0));
}

static void load(void)
{
	struct region *all = prepare_entry(b);

	store32(all->entry, 0xf0020f00);
	put(all->entry, MPT_LENGTH, UINT64_MAX);
	assert_ok(sw2hw_mpt(b, all));
	en.key = all->key;
	en.wild_record = rig_alloc(PAGE) << 2;
	en.buffer = rig_alloc(PAGE);
	general(7);
	open_port();
}

static void dump_statistics(u32 clear)
{
	assert_ok(rig_boxed(b, DUMP_ETH_STATS, clear << 8 | 1));
	assert_ok(command(b, CMD_QUERY_IF_STAT, 0, clear << 31, NULL));
	if (en.late)
		assert_ok(rig_boxed(b, DUMP_ETH_STATS, 0x1000 | clear << 8 | 1));
}

static struct cq *activate_cq(u16 count)
{
	struct cq *cq = make_cq(b, LOG_RING);

	put(cq->context, CQC_PERIOD, 16);
	put(cq->context, CQC_COUNT, count);
	assert_ok(command(b, CMD_MODIFY_CQ, 1, cq->number, cq->context));
	arm_cq(cq, ARM_ANY, 1);
	return cq;
}

static struct qp *fill_context(u32 qpn, struct cq *cq, u16 geometry, size_t bytes)
{
	struct qp *qp = (void *)rig_memory(rig_alloc(sizeof(*qp)));
	u8 *context = qp->mailbox + QP_MAILBOX_CONTEXT;
	u64 buffer = rig_alloc(bytes);

	*qp = (struct qp){ b, cq, qpn, .sq = rig_memory(buffer), .context = context };
	store64(context, (u64)7 << 48 | PD);
	store64(context + 0x08, (u64)(0xff0000 | geometry) << 40 | UAR);
	store32(context + 0x10, qpn);
	store32(context + 0x18, en.late ? 0x02800000 : 0);
	store32(context + 0x20, 0x01000000);
	store32(context + 0x38, 0x83000000);
	store32(context + 0x7c, cq->number);
	store32(context + 0x9c, cq->number);
	store64(context + 0xa0, en.wild_record);
	store32(context + 0xcc, map_pages(b, buffer, bytes, PAGE_SHIFT));
	/* What follows the run is not the QP's. */
	b->next_mtt += MTT_BYTES;
	return qp;
}

static void to_ready(struct qp *qp)
{
	for (u16 step = 0; step < 3; step++) {
		put(qp->context, QPC_STATE, QP_INIT + step);
		if (step == 2 && en.pro)
			put(qp->context, QPC_ROCE_ENTROPY, 0xc000 | query(qp, QPC_PEER));
		assert_ok(modify(qp, CMD_RST2INIT_QP + step, 0));
	}
}

static struct qp *activate_rx(u32 qpn)
{
	struct qp *qp = fill_context(qpn, activate_cq(44), LOG_RING << 11 | 2,
				     CHUNK + RING * SEGMENT);
	u64 record = rig_alloc(PAGE);

	store32(qp->sq, BIT(31));
	for (int i = 0; i < RING; i++) {
		store64(qp->sq + CHUNK + i * SEGMENT, (u64)FRAME_BYTES << 32 | en.key);
		store64(qp->sq + CHUNK + i * SEGMENT + 8, en.buffer);
	}
	store32(rig_memory(record), RING);
	store64(qp->context + 0xa0, record);
	store32(qp->context + 0xac, offloads_vxlan() ? 7 << 28 : 0);
	store32(qp->context + 0xc0, en.late ? 1 << 29 : 0);
	to_ready(qp);
	return qp;
}

static void activate_rss(void)
{
	u8 *context;

	en.rss = fill_context(RSS_QP, en.rx[0]->cq, 2, PAGE);
	context = en.rss->context;
	store32(context, 7 << 16 | 1 << 13);
	store32(context + 0x18, 0);
	store64(context + 0x3c, (u64)(1 << 24 | FIRST_RX_QP) << 32 | FIRST_RX_QP);
	store32(context + 0x44, 0x013f | (offloads_vxlan() ? 0x80 : 0));
	for (int i = 0; i < 40; i++)
		context[0x48 + i] = 0xff - 37 * i;
	store32(context + 0x70, FIRST_RX_QP);
	to_ready(en.rss);
}

static void attach(u64 mac, bool tunnel_too)
{
	if (en.steering == B0)
		assert_ok(steer(b, mac, RSS_QP, 0));
	if (en.steering != MANAGED)
		return;
	en.rules[en.rule_count++] = attach_mac(b, 0x5000, mac, en.rss);
	if (!tunnel_too || !offloads_vxlan())
		return;
	begin_rule(b, 0, 0x5000, RSS_QP);
	add_mac_part(b, mac);
	add_part(b, 0xe008, 4);
	add_part(b, 0xe001, 12);
	assert_ok(attach_rule(b));
	en.rules[en.rule_count++] = b->result;
}

static void go_up(void)
{
	u8 *box;

	dump_statistics(1);
	set_macs(b, MAC_B, 0);
	for (int i = 0; i < RX_RINGS; i++)
		en.rx[i] = activate_rx(FIRST_RX_QP + i);
	activate_rss();
	en.tx = fill_context(TX_QP, activate_cq(16), LOG_RING << 3 | 2, RING * CHUNK);
	to_ready(en.tx);
	for (int i = 0; i < RING; i++)
		store32(en.tx->sq + i * CHUNK, UINT32_MAX);

	general(7);
	box = rig_inbox(b);
	store32(box, BIT(13));
	store32(box + 0x18, 1500);
	assert_ok(set_form(b, GENERAL));
	if (en.steering == A0) {
		store64(rig_inbox(b), (u64)RSS_QP << 32 | 7 << 16);
		store32(box + 0x0c, 1);
		store64(box + 0x14, (u64)RSS_QP << 32 | BIT(31) | RSS_QP);
		assert_ok(set_form(b, QP_CALCULATION));
	}
	open_port();
	attach(MAC_B, true);
	attach(MAC_ALL, false);
	assert_ok(rig_command(b, SET_MCAST_FLTR, 1, 1, 0, 0));
	assert_ok(rig_command(b, SET_MCAST_FLTR, 0, 1, BIT(63) | MAC_ALL, 0));
	assert_ok(rig_command(b, SET_MCAST_FLTR, 2, 1, 0, 0));
	rig_inbox(b)[511] = 1;
	assert_ok(rig_boxed(b, SET_VLAN_FLTR, 1));
	store32(rig_inbox(b) + 8, BIT(31));
	assert_ok(set_form(b, VLAN_TABLE));
	advance(2 * MS);
	dump_statistics(0);
}

static void reset_qp(const struct qp *qp, bool with_cq)
{
	assert_ok(rig_command(b, CMD_2RST_QP, 2, qp->number, 0, 0));
	if (with_cq)
		assert_ok(rig_command(b, CMD_HW2SW_CQ, 1, qp->cq->number, 0, 0));
}

static void go_down(void)
{
	assert_ok(rig_command(b, CLOSE_PORT, 0, 1, 0, 0));
	assert_ok(rig_command(b, SET_MCAST_FLTR, 0, 1, BIT(63), 0));
	reset_qp(en.tx, true);
	if (en.steering == B0)
		assert_ok(steer(b, MAC_ALL, 0, 0) | steer(b, MAC_B, 0, 0));
	while (en.rule_count)
		assert_ok(rig_command(b, FLOW_DETACH, 0, 0, en.rules[--en.rule_count], 0));
	set_macs(b, 0, 0);
	reset_qp(en.rss, false);
	for (int i = 0; i < RX_RINGS; i++)
		reset_qp(en.rx[i], true);
}

static void check_traffic(void)
{
	struct frame *frames[] = { ip_frame(MAC_B, 4, TCP, 1460),
				   plain_frame(MAC_ALL, 0x0806, 60) };
	struct wqe w = wqe_of(WQE_SEND, SEGMENT);

	for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
		const u8 *cqe;

		arrive(b, frames[i]);
		cqe = poll_cq(en.rx[0]->cq) ?: poll_cq(en.rx[1]->cq);
		assert_non_null(cqe);
		assert_int_equal(get(cqe, CQE_BYTES), frames[i]->length + (en.late ? 4 : 0));
		assert_memory_equal(rig_memory(en.buffer), frames[i]->data, frames[i]->length);
	}
	assert_null(poll_cq(en.rx[0]->cq) ?: poll_cq(en.rx[1]->cq));

	store64(w.raw + 4, (u64)TX_QP << 40 | 0x0e);
	add_inline(&w, frames[1]->data, 44);
	add_inline(&w, frames[1]->data + 44, 16);
	write_blocks(en.tx, w);
	write_blueflame(b, UAR, 0, en.tx->sq, 2 * CHUNK);
	settle();
	assert_frames_equal(sent_frame(b), frames[1]);
	expect_cqe(en.tx, true, WQE_SEND);
}

static void replay(const char *options, enum steering steering, bool late, bool pro)
{
	static const char *const broken[] = {
		"ethernet.4-zeroed-ring", "ethernet.4-wild-record", "ethernet.5-cq-too-small",
	};

	net_rigs(options, steering);
	assert_ok(rig_command(b, CLOSE_PORT, 0, 1, 0, 0));
	en = (typeof(en)){ steering, late, pro };
	load();
	/* Twice, as for a change of MTU. */
	for (int round = 0; round < 2; round++) {
		go_up();
		check_traffic();
		go_down();
	}
	for (size_t i = 0; i < ARRAY_SIZE(broken); i++)
		rig_expect(b, broken[i]);
	expect_no_violation();
	assert_int_equal(rig_counter(b, "failed-commands") + rig_counter(b, "dma.refused"), 0);
	assert_int_equal(rig_counter(b, "objects.qp") + rig_counter(b, "objects.cq"), 0);
}

TEST(mlx4s_sequence_works_under_b0)
{
	replay("", B0, true, true);
	replay("card=cx2", B0, false, false);
}

TEST(mlx4s_sequence_works_under_a0)
{
	replay("card=cx3,unicast-steering=0,multicast-steering=0", A0, true, false);
}

TEST(mlx4s_sequence_works_under_managed_steering)
{
	replay("", MANAGED, true, true);
	replay("card=cx3-early", MANAGED, false, false);
}
