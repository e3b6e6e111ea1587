/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What distinguishes one card from another. Most figures are also settings (card.c). */
#ifndef MODEL_CARD_H
#define MODEL_CARD_H

#include "field.h"

/* Bit numbers in card.flags. */
enum card_flag {
	CAP_RC = 0,
	CAP_UC = 1,
	CAP_UD = 2,
	CAP_XRC = 3,
	CAP_SRQ = 6,
	CAP_IPOIB_CHECKSUM = 7,
	CAP_PKEY_COUNTER = 8,
	CAP_QKEY_COUNTER = 9,
	CAP_MIXED_PORTS = 12,
	CAP_LONG_LSO_HEADERS = 15,
	CAP_WINDOWS = 16,
	CAP_MIGRATION = 17,
	CAP_ATOMICS = 18,
	CAP_UD_PORT_CHECK = 20,
	CAP_MULTICAST = 21,
	CAP_ROCE = 30,
	CAP_UNICAST_LOOPBACK = 32,
	CAP_KEEP_FCS = 34,
	CAP_WAKE_PORT_1 = 37,
	CAP_WAKE_PORT_2 = 38,
	CAP_UDP_RSS = 40,
	CAP_UNICAST_STEERING = 41,
	CAP_MULTICAST_STEERING = 42,
	CAP_COUNTER_SETS = 48,
	CAP_RSS_FRAGMENTS = 52,
	CAP_SCHEDULER = 53,
	CAP_PORT_MANAGEMENT_EVENT = 59,
	CAP_EQE64 = 61,
	CAP_CQE64 = 62,
};

/* Bit numbers in card.memory_flags. */
enum card_memory_flag {
	MEM_LOCAL_INVALIDATE = 6,
	MEM_REMOTE_INVALIDATE = 7,
	MEM_TYPE2_WINDOWS = 9,
	MEM_RESERVED_LKEY = 10,
	MEM_FAST_REGISTER = 11,
	MEM_ROCE_V2 = 19,
	MEM_CONFIG_DEV = 29,
};

enum port_protocol {
	PROTOCOL_IB,
	PROTOCOL_ETH,
	PROTOCOL_VPI,		/* both; firmware suggests InfiniBand */
	PROTOCOL_VPI_ETH,	/* both; firmware suggests Ethernet */
};

/* The same on every card. */
enum {
	CARD_LOG_OBJECTS = 24,		/* the width of the numbers of QPs, SRQs, CQs and keys */
	CARD_MAX_LOG_GROUPS = 23,
	CARD_MAX_ERROR_WORDS = 64,
	CARD_EQS_PER_UAR = 4,
	CARD_FUNCTION_EQS = 156,	/* by QUERY_FUNC, where there is that */
	CARD_FUNCTION_RESERVED_EQS = 28,
	CARD_CLOCK_MHZ = 427,
	CARD_MAX_ETHERNET_MTU = 9900,
	CARD_LOG_ADDRESSES = 7,		/* of a port's MACs, and of its VLANs */
	CARD_DCS_BYTES = 1 << 20,
};

struct card_port {
	u64 protocol, advises_sensing;
	u64 widths, speeds, mtu, vls, log_gids, log_pkeys;
	u64 ethernet_mtu, log_macs, log_vlans, traffic_classes;
};

struct card {
	const char *name;
	const char *product;
	const char *board_id;

	u64 device, revision, class_code, subsystem, chip_id;
	u64 link_generation, msix_vectors, function_reset;
	u64 fw_major, fw_minor, fw_patch, fw_build_time, interface_revision;
	u64 firmware_pages, log_icm_per_aux_page, log_commands;

	u64 error_buffer, error_words, clock, clear_bar, clear_offset, intx_bit;

	u64 flags, memory_flags, reserved_lkey, extra_aux_pages;
	u64 log_eqs, log_reserved_eqs, reserved_eq_count;
	u64 system_eqs, function_eqs, function_reserved_eqs;
	u64 log_qps, log_srqs, log_cqs, log_mpts, log_mtts, log_pds, log_xrcds, log_groups;
	u64 log_reserved_qps, log_reserved_srqs, log_reserved_cqs;
	u64 log_reserved_mpts, log_reserved_mtts, reserved_pds, reserved_xrcds;
	u64 log_uar_mib, reserved_uars, icm_bytes;

	u64 log_qp_wqes, log_srq_wqes, log_cqes, log_eqes, log_group_members;
	u64 send_wqe_bytes, send_segments, recv_wqe_bytes, recv_segments;
	u64 log_requester_reads, log_responder_reads, log_lso, log_region_bytes;
	u64 log_min_page, log_message, static_rates, counter_sets, ack_delay;
	u64 blueflame, log_blueflame_bytes, log_blueflame_registers;

	u64 timestamps, user_clock, software_cq_init, strides, sl2vl_event, port_diagnostics;
	u64 recoverable_events, driver_name, mad_demux, set_node;
	/* Of QUERY_DEV_CAP. The bits that have no figure above concern Ethernet or SR-IOV. */
	u64 word_5c, word_70, word_78, word_9c;

	u64 rss_xor, rss_toeplitz, log_rss_qps;
	u64 managed_steering, copy_rules, rule_members;
	u64 rate_limits, lowest_rate, highest_rate;
	u64 beacon, link_modes;

	u64 ports;
	struct card_port port[2];
	u64 fdr, max_vls_at_4k, capability_mask;

	u64 fatal_cq_overrun;
};

#define CARD_BIT(member, bit)	(offsetof(struct card, member) * 64 + (bit))

/* Ethernet capabilities, which lie all over QUERY_DEV_CAP. */
enum card_feature {
	FEATURE_XOR = CARD_BIT(rss_xor, 0),
	FEATURE_TOEPLITZ = CARD_BIT(rss_toeplitz, 0),
	FEATURE_BEACON = CARD_BIT(beacon, 0),
	FEATURE_MANAGED_STEERING = CARD_BIT(managed_steering, 0),
	FEATURE_COPY_RULES = CARD_BIT(copy_rules, 0),
	FEATURE_FORCE_SVLAN = CARD_BIT(word_5c, 16),
	FEATURE_USER_MAC = CARD_BIT(word_5c, 26),
	FEATURE_UPDATE_QP = CARD_BIT(word_70, 16),
	FEATURE_UPDATE_SOURCE_CHECK = CARD_BIT(word_70, 18),
	FEATURE_SOURCE_CHECK = CARD_BIT(word_70, 19),
	FEATURE_FORCE_SMAC = CARD_BIT(word_70, 20),
	FEATURE_FORCE_VLAN = CARD_BIT(word_70, 26),
	FEATURE_PAUSE_COUNTERS = CARD_BIT(word_70, 28),
	FEATURE_QCN = CARD_BIT(word_78, 0),
	FEATURE_VF_RATES = CARD_BIT(word_78, 12),
	FEATURE_PTYS = CARD_BIT(word_78, 13),
	FEATURE_SKIP_SVLAN = CARD_BIT(memory_flags, 14),
	FEATURE_INSERT_SVLAN = CARD_BIT(memory_flags, 15),
	FEATURE_PORT_MAP = CARD_BIT(memory_flags, 24),
	FEATURE_IGNORE_FCS = CARD_BIT(memory_flags, 26),
	FEATURE_LATE_STRIPPING = CARD_BIT(memory_flags, 28),
	FEATURE_VXLAN = CARD_BIT(word_9c, 11),
	FEATURE_ETS = CARD_BIT(word_9c, 13),
	FEATURE_CLOSE_ONE_PORT = CARD_BIT(word_9c, 22),
};

/* The figure that holds a feature, and the feature's bit in it. */
#define FEATURE_WORD(card, feature)	G_STRUCT_MEMBER(u64, card, (feature) / 64)
#define FEATURE_BIT(feature)		((feature) % 64)

static inline bool card_can_run_ethernet(const struct card *card)
{
	return card->port[0].protocol != PROTOCOL_IB ||
	       (card->ports > 1 && card->port[1].protocol != PROTOCOL_IB);
}

/* BlueFlame takes as much again. */
static inline u64 card_uar_bytes(const struct card *card)
{
	return BIT(20 + card->log_uar_mib);
}

/* The first EQ that a driver may use without QUERY_FUNC. */
static inline u64 card_first_eq(const struct card *card)
{
	u64 reserved = MAX(card->reserved_eq_count, BIT(card->log_reserved_eqs));

	return MAX(reserved, card->reserved_uars * CARD_EQS_PER_UAR);
}

struct hca;

/* These fail if there is no such card, and explain in @error. */
bool card_fill(struct card *card, const char *name, GString *error);
/* A card from a report takes the place of the built-in one whose name it has. */
bool card_load(struct hca *hca, const char *name, GString *error);

#endif
