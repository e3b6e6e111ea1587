// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The cards. Each takes its figures from one published capture of a real card,
 * and fills the gaps from others of its generation (docs/model.md).
 */
#include "model.h"

/* Masks of PTYS's link modes: 1000BASE-KX and the 10 Gb/s modes; those and 40 and 56 Gb/s. */
#define MODES_10G	0x0000301e
#define MODES_56G	0x0006b1de

static void connectx(struct card *card)
{
	*card = (struct card) {
		.product = "ConnectX DDR", .board_id = "HP_09D0000001",
		.device = 0x634a, .revision = 0xa0, .class_code = 0x0c0600, .subsystem = 0x634a,
		.chip_id = 0x190, .link_generation = 1, .msix_vectors = 256,
		.fw_major = 2, .fw_minor = 6, .interface_revision = 3,
		.firmware_pages = 1542, .log_commands = 4,
		/* An auxiliary page holds eight bytes for each page of ICM. */
		.log_icm_per_aux_page = 21,
		.error_buffer = 0x1f020, .error_words = 16, .clear_offset = 0xf0058, .intx_bit = 17,
		.flags = 0x023613ef, .memory_flags = 0xcc0, .reserved_lkey = 0x500,
		.extra_aux_pages = 10,
		.log_eqs = 9, .log_reserved_eqs = 2, .reserved_uars = 1,
		.log_qps = 24, .log_srqs = 24, .log_cqs = 24, .log_mpts = 24, .log_mtts = 32,
		.log_pds = 23, .log_xrcds = 16, .log_groups = 23,
		.log_reserved_qps = 6, .log_reserved_srqs = 6, .log_reserved_cqs = 7,
		.log_reserved_mpts = 4, .log_reserved_mtts = 4, .reserved_pds = 4,
		.reserved_xrcds = 4,
		.log_uar_mib = 2, .icm_bytes = BIT(52),
		.log_qp_wqes = 14, .log_srq_wqes = 14, .log_cqes = 22, .log_eqes = 22,
		.log_group_members = 9,
		.send_wqe_bytes = 1008, .send_segments = 62, .recv_wqe_bytes = 512,
		.recv_segments = 32,
		.log_requester_reads = 7, .log_responder_reads = 7, .log_lso = 17,
		.log_region_bytes = 64, .ack_delay = 15,
		.log_min_page = 12, .log_message = 30, .static_rates = 0x0d80,
		.blueflame = 1, .log_blueflame_bytes = 9,
		/* This firmware gives the count where the logarithm belongs. */
		.log_blueflame_registers = 8,
		.ports = 2, .max_vls_at_4k = 4,
		.port[0] = {
			.widths = 3, .speeds = 3, .mtu = 5, .vls = 8, .log_gids = 7, .log_pkeys = 7,
			.ethernet_mtu = 9600, .log_macs = CARD_LOG_ADDRESSES,
			.log_vlans = CARD_LOG_ADDRESSES,
		},
		.rss_xor = 1, .rss_toeplitz = 1, .log_rss_qps = 8, .link_modes = MODES_10G,
		.capability_mask = 0x02510868,
	};
}

static void connectx2(struct card *card)
{
	connectx(card);
	card->product = "ConnectX-2 QDR";
	card->board_id = "MT_0D81120009";
	card->device = 0x6746;
	card->revision = 0xb0;
	card->class_code = 0x028000;
	card->subsystem = 0x0022;
	card->link_generation = 2;
	card->fw_minor = 8;
	card->clear_bar = HCA_BAR_UAR;
	card->clear_offset = 0x1000;
	card->intx_bit = 40;
	card->flags = 0x00010761423693ef;
	card->extra_aux_pages = 22;
	card->log_reserved_eqs = 3;
	card->reserved_uars = 2;
	card->log_min_page = 9;
	card->static_rates = 0x1d80;
	card->counter_sets = 256;
	card->log_blueflame_registers = 3;
	card->port[0].speeds = 7;
}

static void connectx3_early(struct card *card)
{
	connectx2(card);
	card->product = "ConnectX-3 FDR";
	card->board_id = "MT_1090120019";
	card->device = 0x1003;
	card->revision = 0;
	card->subsystem = 0x0050;
	card->chip_id = 0x1f5;
	card->link_generation = 3;
	card->msix_vectors = 128;
	card->function_reset = 1;
	card->fw_minor = 11;
	card->fw_patch = 500;
	card->clear_bar = HCA_BAR_DCS;
	card->clear_offset = 0xf0058;
	card->intx_bit = 63;
	card->flags = 0x68010705423693ef;
	card->memory_flags = 0x00104cc0;
	card->reserved_lkey = 0x8000;
	card->extra_aux_pages = 23;
	/* The doorbells of EQs 0 to 27 lie in the reserved pages, which leaves four. */
	card->log_eqs = 5;
	card->reserved_uars = 7;
	card->log_reserved_mpts = 8;
	card->log_reserved_mtts = 5;
	card->log_pds = 17;
	card->set_node = 1;
	card->port[0].widths = 2;
	card->fdr = 1;
	card->max_vls_at_4k = 8;
	card->capability_mask = 0x02514868;
	card->managed_steering = 1;
	card->rule_members = 244;
	card->link_modes = MODES_56G;
}

static void connectx3(struct card *card)
{
	connectx3_early(card);
	card->class_code = 0x020700;
	card->fw_minor = 42;
	card->fw_patch = 5000;
	card->clock = 0x78f50;
	card->flags = 0xeeff1f9df677fbef;
	card->memory_flags = 0x3d5b8ec2 & ~BIT(MEM_ROCE_V2);
	card->extra_aux_pages = 33;
	card->log_eqs = 9;
	card->system_eqs = 1024;
	card->function_eqs = CARD_FUNCTION_EQS;
	card->function_reserved_eqs = CARD_FUNCTION_RESERVED_EQS;
	card->reserved_uars = 2;
	card->log_reserved_mtts = 6;
	card->static_rates = 0;
	card->timestamps = 1;
	card->user_clock = 1;
	card->software_cq_init = 1;
	card->strides = 1;
	card->port_diagnostics = 1;
	card->recoverable_events = 1;
	card->driver_name = 1;
	card->mad_demux = 1;
	card->word_5c = BIT(FEATURE_BIT(FEATURE_USER_MAC));
	card->word_70 = 0xb5fd0000;
	card->word_78 = 0x0000ff00;
	card->word_9c = 0x5e5ffff7 & ~BIT(FEATURE_BIT(FEATURE_VXLAN));
	card->copy_rules = 1;
	card->beacon = 1;
	card->rate_limits = 1024;
	card->highest_rate = 0xc028;
	card->lowest_rate = 0x4200;
	card->port[0].ethernet_mtu = CARD_MAX_ETHERNET_MTU;
	card->port[0].widths = 3;
}

static void connectx3_pro(struct card *card)
{
	connectx3(card);
	card->product = "ConnectX-3 Pro FDR";
	card->board_id = "MT_1100111019";
	card->device = 0x1007;
	card->chip_id = 0x1f7;
	card->msix_vectors = 256;
	card->memory_flags |= BIT(MEM_ROCE_V2);
	card->word_9c |= BIT(FEATURE_BIT(FEATURE_VXLAN));
	card->sl2vl_event = 1;
}

static const struct {
	const char *name;
	void (*fill)(struct card *card);
} cards[] = {
	{ "cx1", connectx },
	{ "cx2", connectx2 },
	{ "cx3-early", connectx3_early },
	{ "cx3", connectx3 },
	{ "cx3pro", connectx3_pro },
};

bool card_fill(struct card *card, const char *name, GString *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(cards); i++) {
		if (strcmp(cards[i].name, name))
			continue;
		cards[i].fill(card);
		card->name = cards[i].name;
		card->port[1] = card->port[0];
		return true;
	}
	g_string_printf(error, "unknown card '%s'; there are", name);
	for (size_t i = 0; i < ARRAY_SIZE(cards); i++)
		g_string_append_printf(error, " %s", cards[i].name);
	return false;
}

bool card_load(struct hca *hca, const char *name, GString *error)
{
	if (!hca->imported || strcmp(hca->imported->name, name))
		return card_fill(&hca->card, name, error);
	hca->card = *hca->imported;
	return true;
}

#define FIGURE(member)	offsetof(struct card, member)

static const struct {
	const char *name;
	size_t offset;
	u64 max;
	const char *help;
} figures[] = {
	{ "ports", FIGURE(ports), HCA_MAX_PORTS, "ports" },
	{ "msix", FIGURE(msix_vectors), 256, "MSI-X vectors (an option only); 0 leaves INTx" },
	{ "interface-revision", FIGURE(interface_revision), 0xffff, "as QUERY_FW reports it" },
	{ "firmware-pages", FIGURE(firmware_pages), 0xffff, "the size of the firmware area" },
	{ "log-icm-per-aux-page", FIGURE(log_icm_per_aux_page), 52,
	  "log2 bytes of ICM for each auxiliary page" },
	{ "error-buffer", FIGURE(error_buffer), 0x70000, "its offset in BAR 0" },
	{ "clock", FIGURE(clock), 0x7b000, "its offset in BAR 0" },
	{ "clear-bar", FIGURE(clear_bar), HCA_BAR_UAR, "BAR of the clear-interrupt register" },
	{ "clear-offset", FIGURE(clear_offset), 0xffff8, "its offset" },
	{ "intx-bit", FIGURE(intx_bit), 63, "our bit in it" },
	{ "flags", FIGURE(flags), UINT64_MAX, "capability flags" },
	{ "memory-flags", FIGURE(memory_flags), UINT32_MAX, "QUERY_DEV_CAP word 0x94" },
	{ "reserved-lkey", FIGURE(reserved_lkey), UINT32_MAX, "the reserved L_Key" },
	{ "log-eqs", FIGURE(log_eqs), 9, "log2 EQs" },
	{ "log-reserved-eqs", FIGURE(log_reserved_eqs), 9, "log2 reserved EQs" },
	{ "reserved-eq-count", FIGURE(reserved_eq_count), 255, "the other reserved-EQ field" },
	{ "system-eqs", FIGURE(system_eqs), 1024, "0 turns the QUERY_FUNC scheme off" },
	{ "function-eqs", FIGURE(function_eqs), 512, "QUERY_FUNC's EQ limit" },
	{ "function-reserved-eqs", FIGURE(function_reserved_eqs), 512, "and its first EQ" },
	{ "reserved-uars", FIGURE(reserved_uars), 15, "reserved UAR pages" },
	{ "log-reserved-mpts", FIGURE(log_reserved_mpts), 15, "log2 reserved dMPT entries" },
	{ "log-reserved-mtts", FIGURE(log_reserved_mtts), 15, "log2 reserved MTT entries" },
	{ "log-pds", FIGURE(log_pds), 24, "log2 PDs" },
	{ "log-min-page", FIGURE(log_min_page), 31, "log2 smallest page" },
	{ "log-message", FIGURE(log_message), 31, "log2 largest message" },
	{ "static-rates", FIGURE(static_rates), 0xffff, "mask of rate codes" },
	{ "blueflame", FIGURE(blueflame), 1, "BlueFlame is offered" },
	{ "timestamps", FIGURE(timestamps), 1, "completion time stamps" },
	{ "software-cq-init", FIGURE(software_cq_init), 1, "software may initialise CQs" },
	{ "strides", FIGURE(strides), 1, "CQE and EQE strides" },
	{ "sl2vl-event", FIGURE(sl2vl_event), 1, "the SL-to-VL change event" },
	{ "port-diagnostics", FIGURE(port_diagnostics), 1, "DIAG_RPRT takes a port" },
	{ "mad-demux", FIGURE(mad_demux), 1, "MAD_DEMUX exists" },
	{ "set-node", FIGURE(set_node), 1, "SET_NODE exists" },
	{ "max-vls-at-4k", FIGURE(max_vls_at_4k), 8, "data VLs that fit MTU 4096" },
	{ "fatal-cq-overrun", FIGURE(fatal_cq_overrun), 1, "a CQ overrun kills the firmware" },
	{ "sense1", FIGURE(port[0].advises_sensing), 1, "firmware advises sensing port 1's type" },
	{ "sense2", FIGURE(port[1].advises_sensing), 1, "the same" },
	{ "link-modes", FIGURE(link_modes), UINT32_MAX, "PTYS's mask of Ethernet modes" },
};

static const struct {
	const char *name;
	enum card_feature feature;
	const char *help;
} features[] = {
	{ "port-management-event", CARD_BIT(flags, CAP_PORT_MANAGEMENT_EVENT), "flag 59" },
	{ "eqe64", CARD_BIT(flags, CAP_EQE64), "flag 61" },
	{ "cqe64", CARD_BIT(flags, CAP_CQE64), "flag 62" },
	{ "mixed-ports", CARD_BIT(flags, CAP_MIXED_PORTS), "flag 12: the ports' types may differ" },
	{ "roce", CARD_BIT(flags, CAP_ROCE), "flag 30" },
	{ "roce-v2", CARD_BIT(memory_flags, MEM_ROCE_V2), "RoCE over UDP" },
	{ "keep-fcs", CARD_BIT(flags, CAP_KEEP_FCS), "flag 34" },
	{ "wake1", CARD_BIT(flags, CAP_WAKE_PORT_1), "flag 37: wake-on-LAN" },
	{ "wake2", CARD_BIT(flags, CAP_WAKE_PORT_2), "flag 38" },
	{ "unicast-steering", CARD_BIT(flags, CAP_UNICAST_STEERING), "flag 41; B0 needs 42 too" },
	{ "multicast-steering", CARD_BIT(flags, CAP_MULTICAST_STEERING), "flag 42" },
	{ "managed-steering", FEATURE_MANAGED_STEERING, "device-managed steering" },
	{ "rss-xor", FEATURE_XOR, "RSS by XOR" },
	{ "rss-toeplitz", FEATURE_TOEPLITZ, "RSS by Toeplitz" },
	{ "vxlan", FEATURE_VXLAN, "VXLAN offload" },
	{ "ptys", FEATURE_PTYS, "ACCESS_REG and its PTYS register" },
	{ "pause-counters", FEATURE_PAUSE_COUNTERS, "of DUMP_ETH_STATS" },
	{ "beacon", FEATURE_BEACON, "a port's light can be flashed" },
	{ "force-mac", FEATURE_FORCE_SMAC, "a VF's source MAC can be forced" },
	{ "force-vlan", FEATURE_FORCE_VLAN, "a VF's VLAN can be forced" },
	{ "force-svlan", FEATURE_FORCE_SVLAN, "and can be an 802.1ad one" },
	{ "vf-rates", FEATURE_VF_RATES, "a rate limit for each VF" },
	{ "close-one-port", FEATURE_CLOSE_ONE_PORT, "closing a port is said to spare the other's MAC" },
};

static bool swap_card(struct hca *hca, char **argv, GString *reply)
{
	u64 vectors = hca->card.msix_vectors, log_uar_mib = hca->card.log_uar_mib;

	if (!argv[0]) {
		g_string_printf(reply, "%s\n", hca->card.name);
		return true;
	}
	if (hca->stage != STAGE_RESET) {
		g_string_assign(reply, "the firmware is running; unload the driver first");
		return false;
	}
	if (!card_load(hca, argv[0], reply))
		return false;
	/* The host built configuration space from the first card. */
	hca->card.msix_vectors = vectors;
	hca->card.log_uar_mib = log_uar_mib;
	return true;
}

static const struct control controls[] = {
	{ "card", "[NAME]", "print the card, or take another's figures", 0, 1, swap_card },
};

static void create(struct hca *hca)
{
	static const char *const protocols[] = { "ib", "eth", "vpi", "vpi-eth", NULL };
	struct card *card = &hca->card;

	controls_register(hca, controls, ARRAY_SIZE(controls));
	setting_register_words(hca, "port1", &card->port[0].protocol, protocols,
			       "ib, eth, vpi, or vpi-eth (both, suggesting Ethernet)");
	setting_register_words(hca, "port2", &card->port[1].protocol, protocols, "the same");
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		setting_register(hca, figures[i].name, G_STRUCT_MEMBER_P(card, figures[i].offset),
				 figures[i].max, figures[i].help);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		setting_register_bit(hca, features[i].name,
				     &FEATURE_WORD(card, features[i].feature),
				     FEATURE_BIT(features[i].feature), features[i].help);
}

const struct part card_part = { .create = create };
