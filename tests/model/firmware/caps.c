// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* QUERY_DEV_CAP. */
#include <inttypes.h>

#include "icm.h"
#include "import.h"
#include "pci/sriov.h"

enum {
	DEV_LOG_SRQ_WQES = FIELD(0x10, 31, 24),
	DEV_LOG_QP_WQES = FIELD(0x10, 23, 16),
	DEV_LOG_RESERVED_QPS = FIELD(0x10, 11, 8),
	DEV_LOG_QPS = FIELD(0x10, 4, 0),
	DEV_LOG_RESERVED_SRQS = FIELD(0x14, 31, 28),
	DEV_LOG_SRQS = FIELD(0x14, 20, 16),
	DEV_SCHEDULE_QUEUES = FIELD(0x14, 13, 0),
	DEV_RESERVED_EQ_COUNT = FIELD(0x18, 31, 24),
	DEV_LOG_CQES = FIELD(0x18, 23, 16),
	DEV_LOG_RESERVED_CQS = FIELD(0x18, 11, 8),
	DEV_LOG_CQS = FIELD(0x18, 4, 0),
	DEV_LOG_EQES = FIELD(0x1c, 31, 24),
	DEV_LOG_MPTS = FIELD(0x1c, 21, 16),
	DEV_LOG_RESERVED_EQS = FIELD(0x1c, 11, 8),
	DEV_LOG_EQS = FIELD(0x1c, 3, 0),
	DEV_LOG_RESERVED_MTTS = FIELD(0x20, 31, 28),
	DEV_LOG_REGION_BYTES = FIELD(0x20, 22, 16),
	DEV_LOG_RESERVED_MPTS = FIELD(0x20, 11, 8),
	DEV_LOG_MTTS = FIELD(0x20, 5, 0),
	DEV_SYSTEM_EQS = FIELD(0x24, 11, 0),
	DEV_LOG_REQUESTER_READS = FIELD(0x28, 21, 16),
	DEV_LOG_RESPONDER_READS = FIELD(0x28, 5, 0),
	DEV_LOG_LSO = FIELD(0x2c, 20, 16),
	DEV_RSS = FIELD(0x2c, 13, 8),
	DEV_RSS_XOR = FLAG(0x2c, 13),
	DEV_RSS_TOEPLITZ = FLAG(0x2c, 12),
	DEV_LOG_RSS_QPS = FIELD(0x2c, 11, 8),
	DEV_LOG_DEVICE_READS = FIELD(0x2c, 5, 0),
	DEV_SRQ_RESIZE = FLAG(0x30, 0),
	DEV_BEACON_AND_POLICIES = FIELD(0x34, 31, 21),
	DEV_BEACON = FLAG(0x34, 31),
	DEV_ACK_DELAY = FIELD(0x34, 20, 16),
	DEV_FUNCTIONS = FIELD(0x34, 15, 4),
	DEV_PORTS = FIELD(0x34, 3, 0),
	DEV_LOG_MESSAGE = FIELD(0x38, 28, 24),
	DEV_LOG_GIDS = FIELD(0x38, 3, 0),
	DEV_STATIC_RATES = FIELD(0x3c, 31, 16),
	DEV_TIMESTAMPS = FLAG(0x3c, 15),
	DEV_LOG_PKEYS = FIELD(0x3c, 3, 0),
	DEV_FLAGS = FIELD64(0x40),
	DEV_RESERVED_UARS = FIELD(0x48, 31, 28),
	DEV_LOG_UAR_MIB = FIELD(0x48, 21, 16),
	DEV_LOG_MIN_PAGE = FIELD(0x48, 7, 0),
	DEV_BLUEFLAME = FLAG(0x4c, 31),
	DEV_LOG_BLUEFLAME_BYTES = FIELD(0x4c, 20, 16),
	DEV_LOG_BLUEFLAME_REGISTERS = FIELD(0x4c, 13, 8),
	DEV_LOG_BLUEFLAME_PAGES = FIELD(0x4c, 5, 0),
	DEV_SEND_SEGMENTS = FIELD(0x50, 23, 16),
	DEV_SEND_WQE_BYTES = FIELD(0x50, 15, 0),
	DEV_RECV_SEGMENTS = FIELD(0x54, 23, 16),
	DEV_RECV_WQE_BYTES = FIELD(0x54, 15, 0),
	DEV_ETHERNET = FIELD32(0x5c),
	DEV_LOG_GROUP_MEMBERS = FIELD(0x60, 23, 16),
	DEV_RESERVED_GROUPS = FIELD(0x60, 11, 8),
	DEV_LOG_GROUPS = FIELD(0x60, 7, 0),
	DEV_RESERVED_PDS = FIELD(0x64, 31, 28),
	DEV_LOG_PDS = FIELD(0x64, 21, 16),
	DEV_RESERVED_XRCDS = FIELD(0x64, 15, 12),
	DEV_LOG_XRCDS = FIELD(0x64, 4, 0),
	DEV_COUNTER_SETS = FIELD32(0x68),
	DEV_EXTENDED_COUNTER_SETS = FIELD32(0x6c),
	DEV_WORD_70 = FIELD32(0x70),
	DEV_SOFTWARE_CQ_INIT = FLAG(0x70, 23),
	DEV_MANAGED_STEERING = FIELD32(0x74),
	DEV_RULES = FLAG(0x74, 15),
	DEV_COPY_RULES = FLAG(0x74, 13),
	DEV_RULE_MEMBERS = FIELD(0x74, 7, 0),
	DEV_WORD_78 = FIELD32(0x78),
	DEV_SL2VL_EVENT = FLAG(0x78, 29),
	DEV_EQE_STRIDE = FLAG(0x78, 15),
	DEV_CQE_STRIDE = FLAG(0x78, 14),
	DEV_RDMARC_BYTES = FIELD(0x80, 31, 16),
	DEV_QPC_BYTES = FIELD(0x80, 15, 0),
	DEV_AUXC_BYTES = FIELD(0x84, 31, 16),
	DEV_ALTC_BYTES = FIELD(0x84, 15, 0),
	DEV_EQC_BYTES = FIELD(0x88, 31, 16),
	DEV_CQC_BYTES = FIELD(0x88, 15, 0),
	DEV_SRQC_BYTES = FIELD(0x8c, 31, 16),
	DEV_CMPT_BYTES = FIELD(0x8c, 15, 0),
	DEV_MTT_BYTES = FIELD(0x90, 31, 16),
	DEV_DMPT_BYTES = FIELD(0x90, 15, 0),
	DEV_MEMORY_FLAGS = FIELD32(0x94),
	DEV_RESERVED_LKEY = FIELD32(0x98),
	DEV_WORD_9C = FIELD32(0x9c),
	DEV_PORT_DIAGNOSTICS = FLAG(0x9c, 17),
	DEV_DRIVER_NAME = FLAG(0x9c, 8),
	DEV_RECOVERABLE_EVENTS = FLAG(0x9c, 7),
	DEV_ICM_BYTES = FIELD64(0xa0),
	DEV_FAST_STEERING = FIELD64(0xa8),
	DEV_MAD_DEMUX = FLAG(0xb0, 0),
	DEV_USER_CLOCK = FLAG(0xc0, 23),
	DEV_RATE_LIMITS = FIELD_BYTES(0xcc, 12),
	DEV_RATE_LEVELS = FIELD(0xcc, 31, 16),
	DEV_HIGHEST_RATE = FIELD(0xd0, 31, 16),
	DEV_LOWEST_RATE = FIELD(0xd0, 15, 0),
	DEV_HEALTH_BUFFER = FIELD32(0xe4),
};

static const struct layout_field fields[] = {
	NAMED(DEV_LOG_SRQ_WQES), NAMED(DEV_LOG_QP_WQES), NAMED(DEV_LOG_RESERVED_QPS),
	NAMED(DEV_LOG_QPS), NAMED(DEV_LOG_RESERVED_SRQS), NAMED(DEV_LOG_SRQS),
	NAMED(DEV_SCHEDULE_QUEUES), NAMED(DEV_RESERVED_EQ_COUNT), NAMED(DEV_LOG_CQES),
	NAMED(DEV_LOG_RESERVED_CQS), NAMED(DEV_LOG_CQS), NAMED(DEV_LOG_EQES), NAMED(DEV_LOG_MPTS),
	NAMED(DEV_LOG_RESERVED_EQS), NAMED(DEV_LOG_EQS), NAMED(DEV_LOG_RESERVED_MTTS),
	NAMED(DEV_LOG_REGION_BYTES), NAMED(DEV_LOG_RESERVED_MPTS), NAMED(DEV_LOG_MTTS),
	NAMED(DEV_SYSTEM_EQS), NAMED(DEV_LOG_REQUESTER_READS), NAMED(DEV_LOG_RESPONDER_READS),
	NAMED(DEV_LOG_LSO), NAMED(DEV_RSS), NAMED(DEV_LOG_DEVICE_READS), NAMED(DEV_SRQ_RESIZE),
	NAMED(DEV_BEACON_AND_POLICIES), NAMED(DEV_ACK_DELAY), NAMED(DEV_FUNCTIONS),
	NAMED(DEV_PORTS), NAMED(DEV_LOG_MESSAGE), NAMED(DEV_LOG_GIDS), NAMED(DEV_STATIC_RATES),
	NAMED(DEV_TIMESTAMPS), NAMED(DEV_LOG_PKEYS), NAMED(DEV_FLAGS), NAMED(DEV_RESERVED_UARS),
	NAMED(DEV_LOG_UAR_MIB), NAMED(DEV_LOG_MIN_PAGE), NAMED(DEV_BLUEFLAME),
	NAMED(DEV_LOG_BLUEFLAME_BYTES), NAMED(DEV_LOG_BLUEFLAME_REGISTERS),
	NAMED(DEV_LOG_BLUEFLAME_PAGES), NAMED(DEV_SEND_SEGMENTS), NAMED(DEV_SEND_WQE_BYTES),
	NAMED(DEV_RECV_SEGMENTS), NAMED(DEV_RECV_WQE_BYTES), NAMED(DEV_ETHERNET),
	NAMED(DEV_LOG_GROUP_MEMBERS), NAMED(DEV_RESERVED_GROUPS), NAMED(DEV_LOG_GROUPS),
	NAMED(DEV_RESERVED_PDS), NAMED(DEV_LOG_PDS), NAMED(DEV_RESERVED_XRCDS),
	NAMED(DEV_LOG_XRCDS), NAMED(DEV_COUNTER_SETS), NAMED(DEV_EXTENDED_COUNTER_SETS),
	NAMED(DEV_WORD_70), NAMED(DEV_SOFTWARE_CQ_INIT), NAMED(DEV_MANAGED_STEERING),
	NAMED(DEV_WORD_78), NAMED(DEV_SL2VL_EVENT), NAMED(DEV_EQE_STRIDE), NAMED(DEV_CQE_STRIDE),
	NAMED(DEV_RDMARC_BYTES), NAMED(DEV_QPC_BYTES), NAMED(DEV_AUXC_BYTES), NAMED(DEV_ALTC_BYTES),
	NAMED(DEV_EQC_BYTES), NAMED(DEV_CQC_BYTES), NAMED(DEV_SRQC_BYTES), NAMED(DEV_CMPT_BYTES),
	NAMED(DEV_MTT_BYTES), NAMED(DEV_DMPT_BYTES), NAMED(DEV_MEMORY_FLAGS),
	NAMED(DEV_RESERVED_LKEY), NAMED(DEV_WORD_9C), NAMED(DEV_PORT_DIAGNOSTICS),
	NAMED(DEV_DRIVER_NAME), NAMED(DEV_RECOVERABLE_EVENTS), NAMED(DEV_ICM_BYTES),
	NAMED(DEV_FAST_STEERING), NAMED(DEV_MAD_DEMUX), NAMED(DEV_USER_CLOCK),
	NAMED(DEV_RATE_LIMITS), NAMED(DEV_HEALTH_BUFFER),
};

static const struct layout layout = LAYOUT(ANSWER_BYTES, fields);

static const struct {
	u32 field;
	u64 value;
} on_every_card[] = {
	{ DEV_LOG_DEVICE_READS, 30 },
	{ DEV_RDMARC_BYTES, RDMARC_BYTES },
	{ DEV_QPC_BYTES, QPC_BYTES },
	{ DEV_AUXC_BYTES, AUXC_BYTES },
	{ DEV_ALTC_BYTES, ALTC_BYTES },
	{ DEV_EQC_BYTES, EQC_BYTES },
	{ DEV_CQC_BYTES, CQC_BYTES },
	{ DEV_SRQC_BYTES, SRQC_BYTES },
	{ DEV_CMPT_BYTES, MPT_BYTES },
	{ DEV_MTT_BYTES, MTT_BYTES },
	{ DEV_DMPT_BYTES, MPT_BYTES },
};

static const struct figure figures[] = {
	CARD_FIGURE(DEV_PORTS, ports, 1, HCA_MAX_PORTS),
	CARD_FIGURE(DEV_LOG_QPS, log_qps, 1, CARD_LOG_OBJECTS),
	CARD_FIGURE(DEV_LOG_SRQS, log_srqs, 0, CARD_LOG_OBJECTS),
	CARD_FIGURE(DEV_LOG_CQS, log_cqs, 1, CARD_LOG_OBJECTS),
	CARD_FIGURE(DEV_LOG_MPTS, log_mpts, 1, 32, .most = CARD_LOG_OBJECTS),
	CARD_FIGURE(DEV_LOG_MTTS, log_mtts, 1),
	CARD_FIGURE(DEV_LOG_PDS, log_pds, 1, 24),
	CARD_FIGURE(DEV_LOG_XRCDS, log_xrcds, .most = 16),
	CARD_FIGURE(DEV_LOG_GROUPS, log_groups, 0, 32, .most = CARD_MAX_LOG_GROUPS),
	CARD_FIGURE(DEV_LOG_EQS, log_eqs, .most = 9),
	CARD_FIGURE(DEV_SYSTEM_EQS, system_eqs, .most = 1024),
	CARD_FIGURE(DEV_LOG_UAR_MIB, log_uar_mib, 0, 12, .most = 7),
	/* The control MPTs alone take 4 GiB of addresses. */
	CARD_FIGURE(DEV_ICM_BYTES, icm_bytes, BIT(32), .most = BIT(52)),

	CARD_FIGURE(DEV_LOG_RESERVED_QPS, log_reserved_qps),
	CARD_FIGURE(DEV_LOG_RESERVED_SRQS, log_reserved_srqs),
	CARD_FIGURE(DEV_LOG_RESERVED_CQS, log_reserved_cqs),
	CARD_FIGURE(DEV_LOG_RESERVED_MPTS, log_reserved_mpts),
	CARD_FIGURE(DEV_LOG_RESERVED_MTTS, log_reserved_mtts),
	CARD_FIGURE(DEV_RESERVED_PDS, reserved_pds),
	CARD_FIGURE(DEV_RESERVED_XRCDS, reserved_xrcds),
	CARD_FIGURE(DEV_LOG_RESERVED_EQS, log_reserved_eqs),
	CARD_FIGURE(DEV_RESERVED_EQ_COUNT, reserved_eq_count),
	CARD_FIGURE(DEV_RESERVED_UARS, reserved_uars),

	CARD_FIGURE(DEV_LOG_QP_WQES, log_qp_wqes, 1, 31, .most = 15),
	CARD_FIGURE(DEV_LOG_SRQ_WQES, log_srq_wqes, 0, 31, .most = 15),
	CARD_FIGURE(DEV_LOG_CQES, log_cqes, 1, 31, .most = 22),
	CARD_FIGURE(DEV_LOG_EQES, log_eqes, 1, 31, .most = 22),
	CARD_FIGURE(DEV_LOG_GROUP_MEMBERS, log_group_members, 0, 24, .most = 9),
	CARD_FIGURE(DEV_SEND_WQE_BYTES, send_wqe_bytes, 64, .most = 1008),
	CARD_FIGURE(DEV_SEND_SEGMENTS, send_segments, 1, .most = 62),
	CARD_FIGURE(DEV_RECV_WQE_BYTES, recv_wqe_bytes, 16, .most = 512),
	CARD_FIGURE(DEV_RECV_SEGMENTS, recv_segments, 1, .most = 32),
	CARD_FIGURE(DEV_LOG_REQUESTER_READS, log_requester_reads, .most = 7),
	CARD_FIGURE(DEV_LOG_RESPONDER_READS, log_responder_reads, .most = 7),
	CARD_FIGURE(DEV_LOG_LSO, log_lso),
	CARD_FIGURE(DEV_LOG_REGION_BYTES, log_region_bytes, 12, 64),
	CARD_FIGURE(DEV_LOG_MIN_PAGE, log_min_page, 1, 31),
	CARD_FIGURE(DEV_LOG_MESSAGE, log_message, 8),
	CARD_FIGURE(DEV_STATIC_RATES, static_rates),
	CARD_FIGURE(DEV_COUNTER_SETS, counter_sets, .most = 256),
	CARD_FIGURE(DEV_ACK_DELAY, ack_delay),

	CARD_FIGURE(DEV_RSS_XOR, rss_xor),
	CARD_FIGURE(DEV_RSS_TOEPLITZ, rss_toeplitz),
	CARD_FIGURE(DEV_LOG_RSS_QPS, log_rss_qps),
	CARD_FIGURE(DEV_BEACON, beacon),
	CARD_FIGURE(DEV_ETHERNET, word_5c),
	CARD_FIGURE(DEV_RULES, managed_steering),
	CARD_FIGURE(DEV_COPY_RULES, copy_rules),
	CARD_FIGURE(DEV_RULE_MEMBERS, rule_members),
	CARD_FIGURE(DEV_RATE_LEVELS, rate_limits),
	CARD_FIGURE(DEV_HIGHEST_RATE, highest_rate),
	CARD_FIGURE(DEV_LOWEST_RATE, lowest_rate),

	/* The whole words come before the flags in them, so that a setting can change those. */
	CARD_FIGURE(DEV_WORD_70, word_70),
	CARD_FIGURE(DEV_WORD_78, word_78),
	CARD_FIGURE(DEV_WORD_9C, word_9c),
	CARD_FIGURE(DEV_FLAGS, flags),
	CARD_FIGURE(DEV_MEMORY_FLAGS, memory_flags),
	CARD_FIGURE(DEV_RESERVED_LKEY, reserved_lkey),
	CARD_FIGURE(DEV_TIMESTAMPS, timestamps),
	CARD_FIGURE(DEV_USER_CLOCK, user_clock),
	CARD_FIGURE(DEV_SOFTWARE_CQ_INIT, software_cq_init),
	CARD_FIGURE(DEV_SL2VL_EVENT, sl2vl_event),
	CARD_FIGURE(DEV_EQE_STRIDE, strides),
	CARD_FIGURE(DEV_CQE_STRIDE, strides),
	CARD_FIGURE(DEV_PORT_DIAGNOSTICS, port_diagnostics),
	CARD_FIGURE(DEV_DRIVER_NAME, driver_name),
	CARD_FIGURE(DEV_RECOVERABLE_EVENTS, recoverable_events),
	CARD_FIGURE(DEV_MAD_DEMUX, mad_demux),
	CARD_FIGURE(DEV_BLUEFLAME, blueflame),
};

static const struct figure blueflame_figures[] = {
	CARD_FIGURE(DEV_LOG_BLUEFLAME_BYTES, log_blueflame_bytes, 7, PAGE_SHIFT, .most = 9),
	CARD_FIGURE(DEV_LOG_BLUEFLAME_REGISTERS, log_blueflame_registers),
};

void caps_answer(const struct card *card, u8 *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(on_every_card); i++)
		put(out, on_every_card[i].field, on_every_card[i].value);
	figures_put(figures, ARRAY_SIZE(figures), card, out);
	if (!card->timestamps)
		put(out, DEV_USER_CLOCK, 0);
	if (card->blueflame) {
		figures_put(blueflame_figures, ARRAY_SIZE(blueflame_figures), card, out);
		put(out, DEV_LOG_BLUEFLAME_PAGES, __builtin_ctz(card_uar_bytes(card) / PAGE_BYTES));
	}
}

static enum status query_dev_cap(struct hca *hca, struct command *command)
{
	struct card card = sriov_card(hca);

	caps_answer(&card, command->out);
	return STATUS_OK;
}

static const struct topic topics[] = {
	{ DEV_MANAGED_STEERING, "steering of IPoIB" },
	{ DEV_FAST_STEERING, TOPIC_STEERING },
	{ DEV_RATE_LIMITS, "unknown figures of rate limits" },
	{ DEV_SCHEDULE_QUEUES, "schedule queues" },
	{ DEV_SRQ_RESIZE, "resizing SRQs" },
	{ DEV_BEACON_AND_POLICIES, "moderation policies" },
	{ DEV_EXTENDED_COUNTER_SETS, "extended counter sets" },
	{ DEV_HEALTH_BUFFER, "the health buffer" },
	/* From interface revision 3 on, QUERY_PORT has the ports' figures. */
	{ DEV_FUNCTIONS }, { DEV_LOG_GIDS }, { DEV_LOG_PKEYS },
	{}
};

static bool check_supplies(struct import *import)
{
	const struct card *card = import->card;
	const struct {
		const char *name;
		bool offered;
		u64 reserved, all;
	} supplies[] = {
		{ "QPs", true, BIT(card->log_reserved_qps), BIT(card->log_qps) },
		{ "SRQs", card->flags & BIT(CAP_SRQ), BIT(card->log_reserved_srqs),
		  BIT(card->log_srqs) },
		{ "CQs", true, BIT(card->log_reserved_cqs), BIT(card->log_cqs) },
		{ "dMPT entries", true, BIT(card->log_reserved_mpts), BIT(card->log_mpts) },
		{ "MTT entries", true, BIT(card->log_reserved_mtts), BIT(card->log_mtts) },
		{ "PDs", true, card->reserved_pds, BIT(card->log_pds) },
		{ "XRC domains", card->flags & BIT(CAP_XRC), card->reserved_xrcds,
		  BIT(card->log_xrcds) },
		{ "EQs", !card->system_eqs, card_first_eq(card), BIT(card->log_eqs) },
		{ "system EQs", card->system_eqs, card->function_reserved_eqs, card->function_eqs },
		{ "counter sets", card->flags & BIT(CAP_COUNTER_SETS), 0, card->counter_sets },
	};

	for (size_t i = 0; i < ARRAY_SIZE(supplies); i++)
		if (supplies[i].offered && supplies[i].reserved >= supplies[i].all)
			return import_refuse(import, "no %s are left: %" PRIu64 " of %" PRIu64
					     " are reserved", supplies[i].name,
					     supplies[i].reserved, supplies[i].all);
	return true;
}

/* No report has QUERY_FUNC, so the function gets the share that one real card gave it. */
static void share_system_eqs(struct card *card)
{
	card->function_eqs = MIN(card->system_eqs, CARD_FUNCTION_EQS);
	card->function_reserved_eqs = MAX(card_first_eq(card), CARD_FUNCTION_RESERVED_EQS);
}

bool caps_import(struct import *import, const u8 *in)
{
	struct card *card = import->card;
	u8 ours[ANSWER_BYTES] = {};

	if (!figures_take(import, figures, ARRAY_SIZE(figures), in, card))
		return false;
	if (card->blueflame &&
	    !figures_take(import, blueflame_figures, ARRAY_SIZE(blueflame_figures), in, card))
		return false;
	for (u32 at = field_offset(DEV_RDMARC_BYTES); at <= field_offset(DEV_DMPT_BYTES) + 2; at += 2)
		if (__builtin_popcount(in[at] << 8 | in[at + 1]) != 1)
			return import_refuse(import, "the entry size at %#x is no power of two",
					     at);
	card->strides = get(in, DEV_EQE_STRIDE) && get(in, DEV_CQE_STRIDE);
	if (card->system_eqs)
		share_system_eqs(card);

	FEATURE_WORD(card, FEATURE_QCN) &= ~BIT(FEATURE_BIT(FEATURE_QCN));
	caps_answer(card, ours);
	import_compare(import, &layout, topics, in, ours);
	return check_supplies(import);
}

static const struct command_type commands[] = {
	{ "QUERY_DEV_CAP", 0x003, AFTER_RUN_FW, .out = &layout, .junk_out = true,
	  .run = query_dev_cap },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
}

const struct part caps_part = { .create = create };
