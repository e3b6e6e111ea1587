// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The Ethernet forms of SET_PORT, which the input modifier chooses, and the beacon. */
#include "ethernet.h"

#define FORM_BYTES		256
#define FRAME_OVERHEAD		26	/* the header, two tags and the FCS */
#define ROCE_BOTH		2
#define CLASS_BYTES		8
#define CLASS_BITS		4
#define MAX_PERCENT		100
#define MAX_RATE_CAP		255

enum { CAP_UNIT_100_MBITS = 3, CAP_UNIT_GBITS };

enum {
	GENERAL_APPLY_USER_MAC = FLAG(0x00, 14),
	GENERAL_APPLY_USER_MTU = FLAG(0x00, 13),
	GENERAL_APPLY_SVLAN = FLAG(0x00, 12),
	GENERAL_APPLY_IGNORE_FCS = FLAG(0x00, 9),
	GENERAL_APPLY_ROCE_MODE = FLAG(0x00, 4),
	GENERAL_APPLY_TX_PAUSE = FLAG(0x00, 2),
	GENERAL_APPLY_RX_PAUSE = FLAG(0x00, 1),
	GENERAL_APPLY_FRAME_LIMIT = FLAG(0x00, 0),
	GENERAL_ROCE_MODE = FIELD(0x04, 31, 28),
	GENERAL_IGNORE_FCS = FLAG(0x04, 24),
	GENERAL_FRAME_LIMIT = FIELD(0x04, 15, 0),
	GENERAL_TX_PAUSE = FLAG(0x08, 31),
	GENERAL_TX_PFC = FIELD(0x08, 23, 16),
	GENERAL_RX_PAUSE = FLAG(0x0c, 31),
	GENERAL_RX_PFC = FIELD(0x0c, 23, 16),
	GENERAL_SVLAN = FLAG(0x14, 31),
	GENERAL_USER_MTU = FIELD(0x18, 15, 0),
	GENERAL_USER_MAC = FIELD(0x1c, 47, 0),

	CLASSES_BY_PRIORITY = FIELD32(0x00),
	SCHEDULER_CLASSES = FIELD_BYTES(0x00, PRIORITIES * CLASS_BYTES),
	CLASS_GROUP = FIELD(0x00, 31, 16),
	CLASS_SHARE = FIELD(0x00, 15, 0),
	CLASS_CAP_UNIT = FIELD(0x04, 31, 16),
	CLASS_CAP = FIELD(0x04, 15, 0),

	VXLAN_APPLY_ENABLE = FLAG(0x04, 31),
	VXLAN_APPLY_STEERING = FLAG(0x04, 30),
	VXLAN_ENABLE = FLAG(0x04, 15),
	VXLAN_STEERING = FIELD(0x04, 4, 0),

	BEACON_DURATION = FIELD(0x00, 15, 0),
};

static const struct layout_field general_fields[] = {
	NAMED(GENERAL_APPLY_USER_MAC), NAMED(GENERAL_APPLY_USER_MTU), NAMED(GENERAL_APPLY_SVLAN),
	NAMED(GENERAL_APPLY_IGNORE_FCS), NAMED(GENERAL_APPLY_ROCE_MODE),
	NAMED(GENERAL_APPLY_TX_PAUSE), NAMED(GENERAL_APPLY_RX_PAUSE),
	NAMED(GENERAL_APPLY_FRAME_LIMIT), NAMED(GENERAL_ROCE_MODE), NAMED(GENERAL_IGNORE_FCS),
	NAMED(GENERAL_FRAME_LIMIT), NAMED(GENERAL_TX_PAUSE), NAMED(GENERAL_TX_PFC),
	NAMED(GENERAL_RX_PAUSE), NAMED(GENERAL_RX_PFC), NAMED(GENERAL_SVLAN),
	NAMED(GENERAL_USER_MTU), NAMED(GENERAL_USER_MAC),
};

static const struct layout_field vxlan_fields[] = {
	NAMED(VXLAN_APPLY_ENABLE), NAMED(VXLAN_APPLY_STEERING), NAMED(VXLAN_ENABLE),
	NAMED(VXLAN_STEERING),
};

static const struct layout_field classes_fields[] = { NAMED(CLASSES_BY_PRIORITY) };
static const struct layout_field scheduler_fields[] = { NAMED(SCHEDULER_CLASSES) };
static const struct layout_field beacon_fields[] = { NAMED(BEACON_DURATION) };

static const struct layout general_layout = LAYOUT(FORM_BYTES, general_fields);
static const struct layout vxlan_layout = LAYOUT(FORM_BYTES, vxlan_fields);
static const struct layout classes_layout = LAYOUT(FORM_BYTES, classes_fields);
static const struct layout scheduler_layout = LAYOUT(FORM_BYTES, scheduler_fields);
const struct layout beacon_layout = LAYOUT(FORM_BYTES, beacon_fields);

static enum status not_offered(struct hca *hca, const char *what)
{
	return refuse(hca, STATUS_BAD_PARAMETER, RULE_PORT_FEATURE,
		      "SET_PORT asks for %s, without its capability", what);
}

static enum status bad_value(struct hca *hca, const char *what)
{
	return refuse(hca, STATUS_BAD_PARAMETER, RULE_PORT_VALUE, "SET_PORT has %s", what);
}

static enum status check_general(struct hca *hca, const struct port *port, const u8 *in)
{
	u64 limit = get(in, GENERAL_FRAME_LIMIT), roce = get(in, GENERAL_ROCE_MODE);

	if (get(in, GENERAL_APPLY_USER_MAC) && !card_offers(hca, FEATURE_USER_MAC))
		return not_offered(hca, "a user's MAC");
	if (get(in, GENERAL_APPLY_SVLAN) &&
	    (!card_offers(hca, FEATURE_INSERT_SVLAN) || card_offers(hca, FEATURE_SKIP_SVLAN)))
		return not_offered(hca, "802.1ad insertion");
	if (get(in, GENERAL_APPLY_IGNORE_FCS) &&
	    (!card_offers(hca, FEATURE_IGNORE_FCS) || !card_has(hca, CAP_KEEP_FCS)))
		return not_offered(hca, "frames with a bad FCS");
	if (get(in, GENERAL_APPLY_ROCE_MODE) && !card_has_memory(hca, MEM_ROCE_V2))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_ROCE_NOT_OFFERED,
			      "SET_PORT sets the RoCE mode, without RoCE v2");
	if (get(in, GENERAL_APPLY_ROCE_MODE) && roce != ROCE_V1 && roce != ROCE_BOTH)
		return bad_value(hca, "an unknown RoCE mode");
	if (get(in, GENERAL_APPLY_FRAME_LIMIT) &&
	    (limit < MIN_FRAME + FCS_BYTES ||
	     limit > port_figures(hca, port)->ethernet_mtu + FRAME_OVERHEAD))
		return bad_value(hca, "a frame limit out of range");
	if ((get(in, GENERAL_APPLY_TX_PAUSE) && get(in, GENERAL_TX_PAUSE) &&
	     get(in, GENERAL_TX_PFC)) ||
	    (get(in, GENERAL_APPLY_RX_PAUSE) && get(in, GENERAL_RX_PAUSE) &&
	     get(in, GENERAL_RX_PFC)))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_PAUSE_WITH_PFC, "on port %u",
			      port->number);
	return STATUS_OK;
}

/* The user's MTU and MAC are only for firmware's information. */
static enum status set_general(struct hca *hca, struct port *port, struct command *command)
{
	struct ethernet_port *eth = ethernet_of(hca, port);
	const u8 *in = command->in;
	enum status status = check_general(hca, port, in);

	if (status)
		return status;
	if (get(in, GENERAL_APPLY_FRAME_LIMIT))
		eth->frame_limit = get(in, GENERAL_FRAME_LIMIT);
	if (get(in, GENERAL_APPLY_TX_PAUSE)) {
		eth->flow[SENT].pause = get(in, GENERAL_TX_PAUSE);
		eth->flow[SENT].pfc = get(in, GENERAL_TX_PFC);
	}
	if (get(in, GENERAL_APPLY_RX_PAUSE)) {
		eth->flow[RECEIVED].pause = get(in, GENERAL_RX_PAUSE);
		eth->flow[RECEIVED].pfc = get(in, GENERAL_RX_PFC);
	}
	if (get(in, GENERAL_APPLY_ROCE_MODE))
		eth->roce_v2 = get(in, GENERAL_ROCE_MODE) == ROCE_BOTH;
	if (get(in, GENERAL_APPLY_IGNORE_FCS))
		eth->ignores_fcs = get(in, GENERAL_IGNORE_FCS);
	if (get(in, GENERAL_APPLY_SVLAN))
		eth->inserts_svlan = get(in, GENERAL_SVLAN);
	return STATUS_OK;
}

static bool has_scheduler(const struct hca *hca)
{
	return card_offers(hca, FEATURE_ETS) || card_has(hca, CAP_SCHEDULER);
}

/* Frames take no time, so classes never compete: this form and the next are only checked. */
static enum status set_classes(struct hca *hca, struct port *port, struct command *command)
{
	u32 classes = port_figures(hca, port)->traffic_classes ?: PRIORITIES;

	if (!has_scheduler(hca))
		return not_offered(hca, "traffic classes");
	for (u32 map = get(command->in, CLASSES_BY_PRIORITY); map; map >>= CLASS_BITS)
		if (map % BIT(CLASS_BITS) >= classes)
			return bad_value(hca, "a traffic class that the port lacks");
	return STATUS_OK;
}

static enum status set_scheduler(struct hca *hca, struct port *port, struct command *command)
{
	if (!has_scheduler(hca))
		return not_offered(hca, "the scheduler");
	for (unsigned int i = 0; i < PRIORITIES; i++) {
		const u8 *class = command->in + i * CLASS_BYTES;
		u32 unit = get(class, CLASS_CAP_UNIT);

		if (get(class, CLASS_GROUP) >= PRIORITIES ||
		    get(class, CLASS_SHARE) > MAX_PERCENT ||
		    get(class, CLASS_CAP) > MAX_RATE_CAP ||
		    (unit != CAP_UNIT_100_MBITS && unit != CAP_UNIT_GBITS))
			return bad_value(hca, "a class's group, share or cap out of range");
	}
	return STATUS_OK;
}

static enum status set_vxlan(struct hca *hca, struct port *port, struct command *command)
{
	const u8 *in = command->in;

	if (!card_offers(hca, FEATURE_VXLAN) || hca->config.steering != STEERING_MANAGED)
		return not_offered(hca, "VXLAN offload, which also needs managed steering");
	if (get(in, VXLAN_APPLY_STEERING) && !get(in, VXLAN_STEERING))
		return bad_value(hca, "tunnels are to be steered by no header");
	if (get(in, VXLAN_APPLY_ENABLE))
		ethernet_of(hca, port)->vxlan = get(in, VXLAN_ENABLE);
	return STATUS_OK;
}

static const struct form {
	u8 kind;
	const struct layout *layout;
	enum status (*set)(struct hca *hca, struct port *port, struct command *command);
} forms[] = {
	{ 0x00, &general_layout, set_general },
	{ 0x01, &a0_layout, steering_set_a0 },
	{ 0x02, &opaque_mailbox, tables_set_macs },
	{ 0x03, &opaque_mailbox, tables_set_vlans },
	{ 0x05, &opaque_mailbox, tables_set_gids },
	{ 0x08, &classes_layout, set_classes },
	{ 0x09, &scheduler_layout, set_scheduler },
	{ 0x0b, &vxlan_layout, set_vxlan },
	{ 0x0d, &opaque_mailbox, tables_set_roce_addresses },
};

static const struct form *form_of(const struct command *command)
{
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (forms[i].kind == command->in_modifier >> 8)
			return &forms[i];
	return NULL;
}

const struct layout *ethernet_set_layout(const struct command *command)
{
	return form_of(command) ? form_of(command)->layout : &opaque_mailbox;
}

enum status ethernet_set_port(struct hca *hca, struct port *port, struct command *command)
{
	const struct form *form = form_of(command);

	g_string_append_printf(command->notes, " form=0x%x", command->in_modifier >> 8);
	if (!form)
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_UNKNOWN_COMMAND,
			      "SET_PORT of kind %#x", command->in_modifier >> 8);
	return form->set(hca, port, command);
}

/* The duration's unit is unknown, so the light stays on until it is switched off. */
enum status ethernet_set_beacon(struct hca *hca, struct port *port, const u8 *in)
{
	if (!card_offers(hca, FEATURE_BEACON))
		return not_offered(hca, "the beacon");
	totals_of(hca, port)->beacon = get(in, BEACON_DURATION);
	return STATUS_OK;
}
