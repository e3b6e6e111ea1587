// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The Ethernet link type, and the state, settings and counters of its ports. */
#include "ethernet.h"

#define DEFAULT_FRAME_LIMIT	1526
#define DEFAULT_PAUSE_HOLD	10000	/* microseconds; well below the shortest ACK time-out */
#define DEFAULT_UNPAUSED_LOSS	1024
#define MANY_TAGS_MODE		3

const struct link_type ethernet_link = {
	.address = roce_address,
	.send = roce_send,
	.send_mlx = frame_send,
	.receive = wire_receive,
	.is_from = roce_is_from,
	.fill_cqe = roce_fill_cqe,
};

struct port *ethernet_port_named(struct hca *hca, const struct command *command,
				 unsigned int number)
{
	struct port *port = port_named(hca, command, number);

	if (port && port_figures(hca, port)->protocol == PROTOCOL_IB)
		return refuse(hca, NULL, RULE_PORT_PROTOCOL, "%s: port %u cannot run Ethernet",
			      command_name(command), number);
	return port;
}

struct port *ethernet_port_argument(struct hca *hca, const char *text, GString *reply)
{
	u64 number;

	if (!control_number(text, 1, hca->card.ports, &number, reply))
		return NULL;
	if (hca_running(hca) && !port_of(hca, number)->infiniband)
		return port_of(hca, number);
	g_string_printf(reply, "port %s is not running Ethernet", text);
	return NULL;
}

struct parser ethernet_parser(const struct hca *hca, const struct port *port,
			      enum direction direction)
{
	return (struct parser){
		.max_tags = hca->ethernet->quirks.checksum_mode == MANY_TAGS_MODE ? 4 : 2,
		.skips_svlan = card_offers(hca, FEATURE_SKIP_SVLAN),
		.skips_options = direction == SENT,
		.vxlan_port = ethernet_of(hca, port)->vxlan ? hca->ethernet->vxlan_port : 0,
	};
}

#define QUIRK(member)	offsetof(struct ethernet_quirks, member)

static const struct {
	const char *name;
	size_t offset;
	u64 max;
	const char *help;
} quirks[] = {
	{ "checksum-mode", QUIRK(checksum_mode), 3,
	  "of received frames, as CONFIG_DEV reports it" },
	{ "hold-without-link", QUIRK(hold_without_link), 1,
	  "Ethernet sends wait for a link, and do not complete and get lost" },
	{ "long-frame-stops-qp", QUIRK(long_frame_stops_qp), 1,
	  "a frame longer than its WQE puts the QP in error" },
	{ "marks-bad-fcs", QUIRK(marks_bad_fcs), 1, "CQEs tell of an FCS error that is ignored" },
	{ "no-wqe-is-drop", QUIRK(no_wqe_is_drop), 1,
	  "a frame with no WQE counts as dropped, not as an overflow" },
	{ "pause-hold", QUIRK(pause_hold), UINT32_MAX,
	  "microseconds that a frame waits for a WQE while pause is on" },
	{ "unpaused-loss", QUIRK(unpaused_loss), UINT32_MAX,
	  "with pause off, one RoCE frame in so many is lost; 0 for none" },
	{ "filter-roce-multicast", QUIRK(filter_roce_multicast), 1,
	  "the multicast filter applies to RoCE too" },
	{ "vector-source-mac", QUIRK(vector_source_mac), 1,
	  "a datagram's source MAC is its address vector's, not its QP's" },
	{ "rewrite-spoofed", QUIRK(rewrite_spoofed), 1,
	  "a forced source MAC replaces another, and does not drop the frame" },
	{ "register-status", QUIRK(register_status), 0x7f, "ACCESS_REG's own status" },
	{ "max-rules", QUIRK(max_rules), UINT32_MAX,
	  "managed steering is full at so many rules; 0 for its table's size" },
};

static void expose_port(struct hca *hca, unsigned int port)
{
	static const char *const drops[DROPS] = {
		"malformed", "bad-fcs", "too-long", "vlan", "multicast", "unsteered", "no-qp",
		"blocked", "no-wqe", "overflow", "roce-address", "icrc", "no-link", "spoofed",
	};
	struct port_totals *totals = &hca->ethernet->totals[port - 1];

	for (enum drop why = 0; why < DROPS; why++)
		counter_expose(hca, &totals->drops[why], "port%u.dropped.%s", port, drops[why]);
	counter_expose(hca, &totals->pauses[RECEIVED], "port%u.rx_pauses", port);
	counter_expose(hca, &totals->pauses[SENT], "port%u.tx_pauses", port);
	counter_expose(hca, &totals->roce_frames, "port%u.rx_roce", port);
	counter_expose(hca, &totals->tagged_roce_frames, "port%u.rx_roce_tagged", port);
	counter_expose(hca, &totals->beacon, "port%u.beacon", port);
	counter_expose(hca, &totals->magic_packets, "port%u.magic_packets", port);
}

static void create(struct hca *hca)
{
	struct ethernet *ethernet = g_new0(struct ethernet, 1);

	hca->ethernet = ethernet;
	ethernet->orphans = g_hash_table_new(NULL, NULL);
	ethernet->quirks.pause_hold = DEFAULT_PAUSE_HOLD;
	ethernet->quirks.unpaused_loss = DEFAULT_UNPAUSED_LOSS;
	for (size_t i = 0; i < ARRAY_SIZE(quirks); i++)
		setting_register(hca, quirks[i].name,
				 G_STRUCT_MEMBER_P(&ethernet->quirks, quirks[i].offset),
				 quirks[i].max, quirks[i].help);
	for (unsigned int port = 1; port <= HCA_MAX_PORTS; port++) {
		ethernet->port[port - 1].multicast_filter = g_hash_table_new(NULL, NULL);
		ethernet->port[port - 1].waiting = g_hash_table_new(NULL, NULL);
		expose_port(hca, port);
	}
	counter_expose(hca, &ethernet->hashed_frames, "frames.hashed");
	counter_expose(hca, &ethernet->tags_inserted, "frames.tags-inserted");
	counter_expose(hca, &ethernet->tags_stripped, "frames.tags-stripped");
	counter_expose(hca, &ethernet->tunnels_sent, "frames.tunnels-sent");
	counter_expose(hca, &ethernet->tunnels_received, "frames.tunnels-received");
	counter_expose(hca, &ethernet->svlan_warnings, "warnings.svlan-not-allowed");
	counter_expose(hca, &ethernet->stale_paths, "warnings.roce-stale-path");
	counter_expose(hca, &ethernet->ignored_tags, "warnings.roce-tag-ignored");
}

static void forget(struct hca *hca)
{
	struct ethernet *ethernet = hca->ethernet;

	for (unsigned int i = 0; i < HCA_MAX_PORTS; i++) {
		struct ethernet_port *eth = &ethernet->port[i];

		pause_forget(eth);
		g_hash_table_remove_all(eth->multicast_filter);
		g_hash_table_remove_all(eth->waiting);
		*eth = (struct ethernet_port){
			.frame_limit = DEFAULT_FRAME_LIMIT,
			.modes_withheld = modes_withheld_by_default(),
			.multicast_filter = eth->multicast_filter,
			.waiting = eth->waiting,
		};
		ethernet->totals[i].beacon = 0;
	}
	g_hash_table_remove_all(ethernet->orphans);
	ethernet->vxlan_port = 0;
	ethernet->roce_port = 0;
	ethernet->no_port_check = false;
}

static void destroy(struct hca *hca)
{
	for (unsigned int i = 0; i < HCA_MAX_PORTS; i++) {
		pause_forget(&hca->ethernet->port[i]);
		g_hash_table_destroy(hca->ethernet->port[i].multicast_filter);
		g_hash_table_destroy(hca->ethernet->port[i].waiting);
	}
	g_hash_table_destroy(hca->ethernet->orphans);
	g_free(hca->ethernet);
}

const struct part ethernet_part = { .create = create, .close = forget, .destroy = destroy };
