// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* INIT_HCA, in which the driver lays the tables out and picks features; and CLOSE_HCA. */
#include <inttypes.h>

#include "icm.h"
#include "links/mcg.h"
#include "pci/sriov.h"
#include "queues/event.h"
#include "queues/queues.h"

#define INIT_HCA_COST		(237 * MSEC)
#define LAYOUT_VERSION		2
#define USE_SYSTEM_EQS		0x1f
#define PACKED_BASE_SHIFT	5
#define CMPT_PART_BYTES		(BIT(CARD_LOG_OBJECTS) * MPT_BYTES)
#define CMPT_PARTS		4
#define MIN_LOG_MCG_BYTES	6
#define MAX_LOG_MCG_BYTES	12
#define MIN_LOG_RULE_BYTES	7
#define MAX_LOG_UAR_BYTES	16
#define ENTRY_BYTES		32	/* of a CQE or EQE */

enum {
	INIT_VERSION = FIELD(0x00, 31, 24),
	INIT_CLOCK_MHZ = FIELD(0x0c, 31, 16),
	INIT_CACHE_LINE = FIELD(0x0c, 15, 13),
	INIT_CACHE_LINE_BIT_12 = FLAG(0x0c, 12),
	INIT_RSS_FRAGMENTS = FLAG(0x14, 13),
	INIT_MANAGED_STEERING = FLAG(0x14, 6),
	INIT_COUNTER_SETS = FLAG(0x14, 4),
	INIT_CHECKSUMS = FLAG(0x14, 3),
	INIT_QOS = FLAG(0x14, 2),
	INIT_BIG_ENDIAN = FLAG(0x14, 1),
	INIT_CHECK_UD_PORT = FLAG(0x14, 0),
	INIT_RECOVERABLE_EVENTS = FLAG(0x18, 31),
	INIT_QPC_BASE = FIELD(0x30, 63, PACKED_BASE_SHIFT),
	INIT_LOG_QPS = FIELD(0x34, 4, 0),
	INIT_SRQC_BASE = FIELD(0x48, 63, PACKED_BASE_SHIFT),
	INIT_LOG_SRQS = FIELD(0x4c, 4, 0),
	INIT_CQC_BASE = FIELD(0x50, 63, PACKED_BASE_SHIFT),
	INIT_LOG_CQS = FIELD(0x54, 4, 0),
	INIT_CQE64 = FLAG(0x58, 30),
	INIT_EQE64 = FLAG(0x58, 29),
	INIT_EQE_STRIDE = FIELD(0x58, 5, 4),
	INIT_CQE_STRIDE = FIELD(0x58, 1, 0),
	INIT_ALTC_BASE = FIELD64(0x60),
	INIT_AUXC_BASE = FIELD64(0x70),
	INIT_EQC_BASE = FIELD(0x80, 63, PACKED_BASE_SHIFT),
	INIT_LOG_EQS = FIELD(0x84, 4, 0),
	INIT_SYSTEM_EQS = FIELD(0x88, 11, 0),
	INIT_RDMARC_BASE = FIELD(0x90, 63, PACKED_BASE_SHIFT),
	INIT_LOG_RESPONDER_DEPTH = FIELD(0x94, 2, 0),
	INIT_MCG_BASE = FIELD64(0xc0),
	INIT_LOG_MCG_BYTES = FIELD(0xd0, 4, 0),
	INIT_LOG_MCG_BUCKETS = FIELD(0xd4, 4, 0),
	INIT_UNICAST_STEERING = FLAG(0xd8, 27),
	INIT_LOG_MCGS = FIELD(0xd8, 4, 0),
	INIT_DMPT_BASE = FIELD64(0xf0),
	INIT_WINDOWS = FLAG(0xf8, 31),
	INIT_LOG_MPTS = FIELD(0xf8, 5, 0),
	INIT_MTT_BASE = FIELD64(0x100),
	INIT_CMPT_BASE = FIELD64(0x108),
	INIT_LOG_UARS = FIELD(0x128, 11, 8),
	INIT_LOG_UAR_PAGE = FIELD(0x128, 7, 0),
	INIT_DRIVER_NAME = FIELD_BYTES(0x140, 64),
	INIT_RULES_BASE = FIELD64(0x1d0),
	INIT_LOG_RULE_BYTES = FIELD(0x1e0, 4, 0),
	INIT_FAST_STEERING = FIELD(0x1e8, 31, 30),
	INIT_LOG_RULES = FIELD(0x1e8, 4, 0),
	INIT_ETHERNET_PROTOCOLS = FIELD(0x1f0, 18, 17),
	INIT_ETHERNET_ADDRESSES = FIELD(0x1f0, 15, 0),
	INIT_IPOIB_PROTOCOLS = FIELD(0x1f4, 18, 17),
	INIT_IPOIB_ADDRESSES = FIELD(0x1f4, 15, 0),
	INIT_RULES_PARAMETERS = FIELD_BYTES(0x1d0, 0x28),
};

static const struct layout_field fields[] = {
	NAMED(INIT_VERSION), NAMED(INIT_CLOCK_MHZ), NAMED(INIT_CACHE_LINE),
	NAMED(INIT_CACHE_LINE_BIT_12), NAMED(INIT_RSS_FRAGMENTS), NAMED(INIT_MANAGED_STEERING),
	NAMED(INIT_COUNTER_SETS), NAMED(INIT_CHECKSUMS), NAMED(INIT_QOS), NAMED(INIT_BIG_ENDIAN),
	NAMED(INIT_CHECK_UD_PORT), NAMED(INIT_RECOVERABLE_EVENTS), NAMED(INIT_QPC_BASE),
	NAMED(INIT_LOG_QPS), NAMED(INIT_SRQC_BASE), NAMED(INIT_LOG_SRQS), NAMED(INIT_CQC_BASE),
	NAMED(INIT_LOG_CQS), NAMED(INIT_CQE64), NAMED(INIT_EQE64), NAMED(INIT_EQE_STRIDE),
	NAMED(INIT_CQE_STRIDE), NAMED(INIT_ALTC_BASE), NAMED(INIT_AUXC_BASE), NAMED(INIT_EQC_BASE),
	NAMED(INIT_LOG_EQS), NAMED(INIT_SYSTEM_EQS), NAMED(INIT_RDMARC_BASE),
	NAMED(INIT_LOG_RESPONDER_DEPTH), NAMED(INIT_MCG_BASE), NAMED(INIT_LOG_MCG_BYTES),
	NAMED(INIT_LOG_MCG_BUCKETS), NAMED(INIT_UNICAST_STEERING), NAMED(INIT_LOG_MCGS),
	NAMED(INIT_DMPT_BASE), NAMED(INIT_WINDOWS), NAMED(INIT_LOG_MPTS), NAMED(INIT_MTT_BASE),
	NAMED(INIT_CMPT_BASE), NAMED(INIT_LOG_UARS), NAMED(INIT_LOG_UAR_PAGE),
	NAMED(INIT_DRIVER_NAME), NAMED(INIT_RULES_BASE), NAMED(INIT_LOG_RULE_BYTES),
	NAMED(INIT_FAST_STEERING), NAMED(INIT_LOG_RULES), NAMED(INIT_ETHERNET_PROTOCOLS),
	NAMED(INIT_ETHERNET_ADDRESSES), NAMED(INIT_IPOIB_PROTOCOLS), NAMED(INIT_IPOIB_ADDRESSES),
};

static const struct layout layout = LAYOUT(INIT_HCA_BYTES, fields);

/* The multicast table, or the table of rules that takes its place. */
struct steering_table {
	u64 base, log_bytes, min_log_bytes, log_entries;
};

static struct steering_table read_steering_table(const struct hca *hca, const u8 *in)
{
	u64 rule_bytes = MCG_MEMBERS_AT + hca->card.rule_members * sizeof(u32);

	if (!get(in, INIT_MANAGED_STEERING))
		return (struct steering_table) {
			get(in, INIT_MCG_BASE), get(in, INIT_LOG_MCG_BYTES), MIN_LOG_MCG_BYTES,
			get(in, INIT_LOG_MCGS),
		};
	return (struct steering_table) {
		get(in, INIT_RULES_BASE), get(in, INIT_LOG_RULE_BYTES),
		MAX(g_bit_storage(rule_bytes - 1), MIN_LOG_RULE_BYTES), get(in, INIT_LOG_RULES),
	};
}

static enum steering read_steering(const u8 *in)
{
	if (get(in, INIT_MANAGED_STEERING))
		return STEERING_MANAGED;
	return get(in, INIT_UNICAST_STEERING) ? STEERING_B0 : STEERING_A0;
}

static bool check_features(struct hca *hca, const u8 *in)
{
	static const u8 zeros[INIT_HCA_BYTES];
	const struct card *card = &hca->card;
	bool managed = get(in, INIT_MANAGED_STEERING);
	const struct {
		const char *name;
		bool wanted, offered;
	} features[] = {
		{ "fragment RSS", get(in, INIT_RSS_FRAGMENTS), card_has(hca, CAP_RSS_FRAGMENTS) },
		{ "device-managed steering", managed, card->managed_steering },
		{ "two steering modes", managed && get(in, INIT_UNICAST_STEERING), false },
		{ "a table of rules", !field_equal(in, zeros, INIT_RULES_PARAMETERS), managed },
		{ "fast steering", get(in, INIT_FAST_STEERING), false },
		{ "counter sets", get(in, INIT_COUNTER_SETS), card_has(hca, CAP_COUNTER_SETS) },
		{ "checksums", get(in, INIT_CHECKSUMS), card_has(hca, CAP_IPOIB_CHECKSUM) },
		{ "event 0x3e", get(in, INIT_RECOVERABLE_EVENTS), card->recoverable_events },
		{ "64-byte CQEs", get(in, INIT_CQE64), card_has(hca, CAP_CQE64) },
		{ "64-byte EQEs", get(in, INIT_EQE64), card_has(hca, CAP_EQE64) },
		{ "a CQE stride", get(in, INIT_CQE_STRIDE), card->strides && !get(in, INIT_CQE64) },
		{ "an EQE stride", get(in, INIT_EQE_STRIDE),
		  card->strides && !get(in, INIT_EQE64) },
		{ "system EQs", get(in, INIT_LOG_EQS) == USE_SYSTEM_EQS, card->system_eqs },
		{ "unicast steering", get(in, INIT_UNICAST_STEERING),
		  card_has(hca, CAP_UNICAST_STEERING) && card_has(hca, CAP_MULTICAST_STEERING) },
		{ "windows", get(in, INIT_WINDOWS),
		  card_has(hca, CAP_WINDOWS) || card_has_memory(hca, MEM_TYPE2_WINDOWS) },
		{ "a driver name", *field_bytes(in, INIT_DRIVER_NAME), card->driver_name },
	};

	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (features[i].wanted && !features[i].offered)
			return refuse(hca, false, RULE_FEATURE_NOT_OFFERED, "INIT_HCA enables %s",
				      features[i].name);
	return true;
}

static bool check_ranges(struct hca *hca, const struct card *card, const u8 *in)
{
	bool system = get(in, INIT_LOG_EQS) == USE_SYSTEM_EQS;
	u64 log_uar_bytes = get(in, INIT_LOG_UAR_PAGE) + PAGE_SHIFT;
	struct steering_table mcg = read_steering_table(hca, in);
	const struct {
		const char *name;
		u64 value, min, max;
	} ranges[] = {
		{ "the version", get(in, INIT_VERSION), LAYOUT_VERSION, LAYOUT_VERSION },
		{ "log QPs", get(in, INIT_LOG_QPS), 0, card->log_qps },
		{ "log SRQs", get(in, INIT_LOG_SRQS), 0, card->log_srqs },
		{ "log CQs", get(in, INIT_LOG_CQS), 0, card->log_cqs },
		{ "log dMPT entries", get(in, INIT_LOG_MPTS), 0, card->log_mpts },
		{ "log responder depth", get(in, INIT_LOG_RESPONDER_DEPTH), 0,
		  card->log_responder_reads },
		{ "log EQs", system ? 0 : get(in, INIT_LOG_EQS), 0, card->log_eqs },
		{ "system EQs", get(in, INIT_SYSTEM_EQS), system ? card->system_eqs : 0,
		  card->system_eqs },
		{ "log MCG entry bytes", mcg.log_bytes, mcg.min_log_bytes, MAX_LOG_MCG_BYTES },
		{ "log MCG entries", mcg.log_entries, 0, card->log_groups },
		{ "log MCG buckets", get(in, INIT_LOG_MCG_BUCKETS), 0, get(in, INIT_LOG_MCGS) },
		{ "log UAR page bytes", log_uar_bytes, PAGE_SHIFT, MAX_LOG_UAR_BYTES },
		{ "log UAR area bytes", log_uar_bytes + get(in, INIT_LOG_UARS), 0,
		  __builtin_ctz(card_uar_bytes(card)) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (ranges[i].value < ranges[i].min || ranges[i].value > ranges[i].max)
			return refuse(hca, false, RULE_INIT_OUT_OF_RANGE,
				      "%s: %" PRIu64 ", outside %" PRIu64 " to %" PRIu64,
				      ranges[i].name, ranges[i].value, ranges[i].min,
				      ranges[i].max);
	return true;
}

static void choose_eqs(const struct card *card, const u8 *in, struct hca_config *config)
{
	if (get(in, INIT_LOG_EQS) == USE_SYSTEM_EQS) {
		config->first_eq = card->function_reserved_eqs;
		config->eq_limit = MIN(card->function_eqs, card->system_eqs);
	} else {
		config->first_eq = card_first_eq(card);
		config->eq_limit = BIT(get(in, INIT_LOG_EQS));
	}
}

static struct hca_config read_config(struct hca *hca, const struct card *card, const u8 *in)
{
	struct hca_config config = {
		.card = *card,
		.cqe_stride = ENTRY_BYTES << (get(in, INIT_CQE64) | get(in, INIT_CQE_STRIDE)),
		.eqe_stride = ENTRY_BYTES << (get(in, INIT_EQE64) | get(in, INIT_EQE_STRIDE)),
		.eqe_offset = get(in, INIT_EQE64) ? ENTRY_BYTES : 0,
		.log_uar_bytes = PAGE_SHIFT + get(in, INIT_LOG_UAR_PAGE),
		.log_responder_depth = get(in, INIT_LOG_RESPONDER_DEPTH),
		.log_mcg_buckets = mcg_grant_buckets(hca, get(in, INIT_LOG_MCG_BUCKETS)),
		.steering = read_steering(in),
		.rss_fragments = get(in, INIT_RSS_FRAGMENTS),
		.checksums = get(in, INIT_CHECKSUMS),
		.check_ud_port = get(in, INIT_CHECK_UD_PORT) && card_has(hca, CAP_UD_PORT_CHECK),
		.big_endian_host = get(in, INIT_BIG_ENDIAN),
		.windows = get(in, INIT_WINDOWS),
		.counter_sets = get(in, INIT_COUNTER_SETS) ? hca->card.counter_sets : 0,
		.recoverable_events = get(in, INIT_RECOVERABLE_EVENTS),
	};

	choose_eqs(card, in, &config);
	config.vf_eqs = sriov_share_eqs(hca, &config, get(in, INIT_LOG_EQS) == USE_SYSTEM_EQS);
	return config;
}

static u64 packed_base(const u8 *in, u32 field)
{
	return get(in, field) << PACKED_BASE_SHIFT;
}

static u64 eq_contexts(const struct hca *hca, const u8 *in, const struct hca_config *config)
{
	if (get(in, INIT_LOG_EQS) == USE_SYSTEM_EQS)
		return hca->card.system_eqs;
	return hca->sriov->served ? SHARED_EQ_CONTEXTS : config->eq_limit;
}

static void read_tables(struct hca *hca, const u8 *in, const struct hca_config *config)
{
	u64 qps = BIT(get(in, INIT_LOG_QPS)), srqs = BIT(get(in, INIT_LOG_SRQS));
	u64 cqs = BIT(get(in, INIT_LOG_CQS)), cmpt = get(in, INIT_CMPT_BASE);
	u64 eqs = eq_contexts(hca, in, config);
	u64 reserved_qps = BIT(hca->card.log_reserved_qps);
	u64 reserved_srqs = BIT(hca->card.log_reserved_srqs);
	u64 reserved_cqs = BIT(hca->card.log_reserved_cqs);
	struct steering_table mcg = read_steering_table(hca, in);
	const struct icm_table tables[ICM_TABLES] = {
		{ "QPC", packed_base(in, INIT_QPC_BASE), QPC_BYTES, qps, reserved_qps },
		{ "AUXC", get(in, INIT_AUXC_BASE), AUXC_BYTES, qps, reserved_qps },
		{ "ALTC", get(in, INIT_ALTC_BASE), ALTC_BYTES, qps, reserved_qps },
		{ "RDMARC", packed_base(in, INIT_RDMARC_BASE),
		  RDMARC_BYTES << config->log_responder_depth, qps, reserved_qps },
		{ "CQC", packed_base(in, INIT_CQC_BASE), CQC_BYTES, cqs, reserved_cqs },
		{ "SRQC", packed_base(in, INIT_SRQC_BASE), SRQC_BYTES, srqs, reserved_srqs },
		{ "EQC", packed_base(in, INIT_EQC_BASE), EQC_BYTES, eqs, config->first_eq },
		{ "dMPT", get(in, INIT_DMPT_BASE), MPT_BYTES, BIT(get(in, INIT_LOG_MPTS)),
		  BIT(hca->card.log_reserved_mpts) },
		{ "MTT", get(in, INIT_MTT_BASE), MTT_BYTES, 0, BIT(hca->card.log_reserved_mtts) },
		{ "MCG", mcg.base, BIT(mcg.log_bytes), BIT(mcg.log_entries), 0 },
		{ "QP cMPT", cmpt, MPT_BYTES, qps, reserved_qps },
		{ "SRQ cMPT", cmpt + CMPT_PART_BYTES, MPT_BYTES, srqs, reserved_srqs },
		{ "CQ cMPT", cmpt + 2 * CMPT_PART_BYTES, MPT_BYTES, cqs, reserved_cqs },
		{ "EQ cMPT", cmpt + 3 * CMPT_PART_BYTES, MPT_BYTES, eqs, config->first_eq },
	};
	u64 mtt_base = tables[ICM_MTT].base, mtt_end = MAX(icm_declared_bytes(hca), mtt_base);

	for (enum icm_table_id id = 0; id < ICM_TABLES; id++) {
		*icm_table(hca, id) = tables[id];
		if (tables[id].base > mtt_base)
			mtt_end = MIN(mtt_end, tables[id].base);
	}
	icm_table(hca, ICM_MTT)->entries = (mtt_end - mtt_base) / MTT_BYTES;
	if (!tables[ICM_RDMARC].base && !cmpt) {
		violation(hca, RULE_NO_RDMARC, "its base is 0, which is the cMPT's");
		icm_table(hca, ICM_RDMARC)->entry_bytes = 0;
	}
}

/* The address space that a table takes. */
static u64 extent(const struct hca *hca, enum icm_table_id id)
{
	const struct icm_table *table = icm_table(hca, id);

	return id >= ICM_QP_CMPT ? CMPT_PART_BYTES : table->entries * table->entry_bytes;
}

static u64 alignment(const struct hca *hca, enum icm_table_id id)
{
	switch (id) {
	case ICM_QPC:
	case ICM_CQC:
	case ICM_SRQC:
	case ICM_DMPT:
		return extent(hca, id);
	case ICM_QP_CMPT:
		return CMPT_PARTS * CMPT_PART_BYTES;
	default:
		return icm_table(hca, id)->entry_bytes;
	}
}

static enum status check_table(struct hca *hca, enum icm_table_id id)
{
	const struct icm_table *table = icm_table(hca, id);

	if (!table->entry_bytes)
		return STATUS_OK;
	if (table->base % alignment(hca, id) || table->base >= hca->card.icm_bytes)
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_TABLE_MISALIGNED, "%s at %#" PRIx64,
			      table->name, table->base);
	if (id == ICM_MTT && table->base % PAGE_BYTES)
		violation(hca, RULE_MTT_INSIDE_PAGE, "it is at %#" PRIx64, table->base);
	if (table->entries < table->reserved)
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_TABLE_TOO_SMALL,
			      "%s has %" PRIu64 " entries, %" PRIu64 " of them reserved",
			      table->name, table->entries, table->reserved);
	for (enum icm_table_id other = 0; other < ICM_TABLES; other++)
		if (other != id && table->base < icm_table(hca, other)->base + extent(hca, other) &&
		    icm_table(hca, other)->base < table->base + extent(hca, id))
			return refuse(hca, STATUS_BAD_PARAMETER, RULE_TABLES_OVERLAP, "%s and %s",
				      table->name, icm_table(hca, other)->name);
	if (!icm_mapped(hca, id, 0, table->reserved))
		return refuse(hca, STATUS_NO_ICM, RULE_RESERVED_NOT_MAPPED,
			      "the first %" PRIu64 " entries of %s", table->reserved, table->name);
	if (table->reserved && !icm_chunk_ready(hca, id, table->reserved - 1))
		return STATUS_NO_ICM;
	if (table->base + extent(hca, id) > icm_declared_bytes(hca))
		violation(hca, RULE_ICM_BEYOND_SIZE, "%s ends past the size of SET_ICM_SIZE",
			  table->name);
	return STATUS_OK;
}

static enum status init_hca(struct hca *hca, struct command *command)
{
	struct card card = sriov_card(hca);
	struct hca_config config;
	enum status status;

	if (!icm_auxiliary_complete(hca))
		return refuse(hca, STATUS_NO_ICM, RULE_AUXILIARY_INCOMPLETE, "at INIT_HCA");
	if (!check_features(hca, command->in) || !check_ranges(hca, &card, command->in))
		return STATUS_BAD_PARAMETER;

	config = read_config(hca, &card, command->in);
	read_tables(hca, command->in, &config);
	for (enum icm_table_id id = 0; id < ICM_TABLES; id++) {
		status = check_table(hca, id);
		if (status)
			return status;
	}
	status = mcg_check_start(hca, config.steering);
	if (status)
		return status;

	hca->config = config;
	objects_open(hca);
	for (enum icm_table_id id = 0; id < ICM_TABLES; id++)
		icm_claim(hca, id, 0, icm_table(hca, id)->reserved);
	if (config.steering == STEERING_MANAGED)
		icm_pin(hca, ICM_MCG, 0, icm_table(hca, ICM_MCG)->entries);
	memcpy(hca->init_hca, command->in, INIT_HCA_BYTES);
	put(hca->init_hca, INIT_LOG_MCG_BUCKETS, config.log_mcg_buckets);
	hca->stage = STAGE_OPEN;
	return STATUS_OK;
}

static u64 init_hca_cost(struct hca *hca, const struct command *command)
{
	return INIT_HCA_COST;
}

static enum status query_hca(struct hca *hca, struct command *command)
{
	memcpy(command->out, hca->init_hca, INIT_HCA_BYTES);
	put(command->out, INIT_CLOCK_MHZ, hca->card.clock ? CARD_CLOCK_MHZ : 0);
	return STATUS_OK;
}

static enum status close_hca(struct hca *hca, struct command *command)
{
	const u64 *live = hca->queues->stats.objects;

	if (live[KIND_QP] || live[KIND_CQ] || live[KIND_SRQ] || live[KIND_MPT] || eq_count(hca))
		violation(hca, RULE_CLOSED_WITH_OBJECTS,
			  "%" PRIu64 " QPs, %" PRIu64 " CQs, %" PRIu64 " SRQs, %" PRIu64
			  " MPT entries, %u EQs", live[KIND_QP], live[KIND_CQ], live[KIND_SRQ],
			  live[KIND_MPT], eq_count(hca));
	for (enum icm_table_id id = 0; id < ICM_TABLES; id++)
		icm_release(hca, id, 0, icm_table(hca, id)->reserved);
	hca_close(hca);
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "INIT_HCA", 0x007, BIT(STAGE_FIRMWARE), .in = &layout, .run = init_hca,
	  .cost = init_hca_cost },
	{ "QUERY_HCA", 0x00b, AFTER_RUN_FW, .out = &layout, .run = query_hca },
	{ "CLOSE_HCA", 0x008, .run = close_hca },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
}

static void forget(struct hca *hca)
{
	memset(&hca->config, 0, sizeof(hca->config));
	memset(hca->init_hca, 0, sizeof(hca->init_hca));
}

const struct part init_part = { .create = create, .close = forget };
