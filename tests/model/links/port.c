// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The port commands, and a port's logical state. */
#include <inttypes.h>

#include "ethernet/ethernet.h"
#include "firmware/import.h"
#include "mad.h"
#include "pci/sriov.h"

#define FULL_MEMBER	0xffff
#define MAX_VLS		8
#define ALL_WIDTHS	0xf
#define UP_TO_QDR	0x7
#define LINK_POLLS	2	/* the link-down default */
#define THRESHOLDS	0x88
#define SPEED_OTHER	0x0f
#define COPPER		0x80
#define LINK_DELAY_MS	2000
#define SENSING_TIME	MSEC

struct port *port_named(struct hca *hca, const struct command *command, unsigned int number)
{
	struct port *port = hca_port(hca, number);

	if (!port)
		violation(hca, RULE_NO_SUCH_PORT, "%s names port %u", command_name(command),
			  number);
	return port;
}

static enum port_protocol protocol(const struct hca *hca, const struct port *port)
{
	return port_figures(hca, port)->protocol;
}

void port_set_state(struct hca *hca, struct port *port, enum port_state state)
{
	u8 eqe[EQE_BYTES];

	if (port->state == state)
		return;
	port->state = state;
	trace(hca, "state PORT port=0x%x state=0x%x", port->number, state);
	if (state == PORT_ACTIVE)
		note_time(hca, port->number == 1 ? "port1-active" : "port2-active");
	if (state != PORT_DOWN && state != PORT_ACTIVE)
		return;
	event_prepare(hca, eqe, EVENT_PORT_STATE,
		      state == PORT_DOWN ? PORT_EVENT_DOWN : PORT_EVENT_ACTIVE);
	put(eqe, STATE_PORT, port->number);
	event_post(hca, eqe);
}

void port_link_changed(struct hca *hca, struct port *port, bool up)
{
	if (up == (port->state != PORT_DOWN))
		return;
	port->link_downed += !up;
	if (port->infiniband) {
		port_set_state(hca, port, up ? PORT_INIT : PORT_DOWN);
	} else {
		port_set_state(hca, port, up ? PORT_ACTIVE : PORT_DOWN);
		pause_link_changed(hca, port);
	}
}

/* The physical link stays up, so the answer to the SMP that asked for this still gets out. */
void port_restart(struct hca *hca, struct port *port)
{
	if (port->state <= PORT_INIT)
		return;
	port_set_state(hca, port, PORT_DOWN);
	port_set_state(hca, port, PORT_INIT);
}

void port_update_signal(struct hca *hca, struct port *port)
{
	cable_signal(hca, port->number, port->open && !port->disabled);
}

enum {
	QUERY_LINK_UP = FLAG(0x00, 31),
	QUERY_NEGOTIATED = FLAG(0x00, 30),
	QUERY_FAST_STEERING = FLAG(0x00, 29),
	QUERY_ADVISES_SENSING = FLAG(0x00, 28),
	QUERY_SUGGESTS_ETHERNET = FLAG(0x00, 27),
	QUERY_ETHERNET = FLAG(0x00, 25),
	QUERY_INFINIBAND = FLAG(0x00, 24),
	QUERY_NEGOTIATES = FLAG(0x00, 23),
	QUERY_MTU = FIELD(0x00, 19, 16),
	QUERY_ETHERNET_MTU = FIELD(0x00, 15, 0),
	QUERY_SPEEDS = FIELD(0x04, 31, 24),
	QUERY_ETHERNET_SPEED = FIELD(0x04, 23, 16),
	QUERY_WIDTHS = FIELD(0x04, 15, 8),
	QUERY_LOG_GIDS = FIELD(0x04, 7, 4),
	QUERY_LOG_PKEYS = FIELD(0x04, 3, 0),
	QUERY_LOG_VLANS = FIELD(0x08, 15, 12),
	QUERY_LOG_MACS = FIELD(0x08, 11, 8),
	QUERY_TRAFFIC_CLASSES = FIELD(0x08, 7, 4),
	QUERY_VLS = FIELD(0x08, 3, 0),
	QUERY_MAC = FIELD64(0x10),
	QUERY_TRANSCEIVER = FIELD_BYTES(0x18, 16),
	QUERY_TRANSCEIVER_TYPE = FIELD(0x18, 31, 24),
};

static const struct layout_field query_fields[] = {
	NAMED(QUERY_LINK_UP), NAMED(QUERY_FAST_STEERING), NAMED(QUERY_ADVISES_SENSING),
	NAMED(QUERY_SUGGESTS_ETHERNET), NAMED(QUERY_ETHERNET), NAMED(QUERY_INFINIBAND),
	NAMED(QUERY_MTU), NAMED(QUERY_ETHERNET_MTU), NAMED(QUERY_SPEEDS), NAMED(QUERY_WIDTHS),
	NAMED(QUERY_LOG_GIDS), NAMED(QUERY_LOG_PKEYS), NAMED(QUERY_LOG_VLANS),
	NAMED(QUERY_LOG_MACS), NAMED(QUERY_TRAFFIC_CLASSES), NAMED(QUERY_VLS), NAMED(QUERY_MAC),
	NAMED(QUERY_TRANSCEIVER), NAMED(QUERY_NEGOTIATED), NAMED(QUERY_NEGOTIATES),
	NAMED(QUERY_ETHERNET_SPEED),
};

static const struct layout query_layout = LAYOUT(ANSWER_BYTES, query_fields);

static const struct figure infiniband_figures[] = {
	PORT_FIGURE(QUERY_MTU, mtu, 1, MTU_4096),
	PORT_FIGURE(QUERY_WIDTHS, widths),
	PORT_FIGURE(QUERY_SPEEDS, speeds),
	PORT_FIGURE(QUERY_VLS, vls, 1, .most = MAX_VLS),
};

/* What a port has whatever its protocols are. */
static const struct figure common_figures[] = {
	PORT_FIGURE(QUERY_ADVISES_SENSING, advises_sensing),
	PORT_FIGURE(QUERY_LOG_GIDS, log_gids, .most = __builtin_ctz(PORT_GUIDS)),
	PORT_FIGURE(QUERY_LOG_PKEYS, log_pkeys, .most = __builtin_ctz(PORT_PKEYS)),
	PORT_FIGURE(QUERY_ETHERNET_MTU, ethernet_mtu, .most = CARD_MAX_ETHERNET_MTU),
	PORT_FIGURE(QUERY_LOG_MACS, log_macs, .most = CARD_LOG_ADDRESSES),
	PORT_FIGURE(QUERY_LOG_VLANS, log_vlans, .most = CARD_LOG_ADDRESSES),
	PORT_FIGURE(QUERY_TRAFFIC_CLASSES, traffic_classes, .most = PRIORITIES),
};

static void answer(const struct card_port *port, u8 *out)
{
	figures_put(infiniband_figures, ARRAY_SIZE(infiniband_figures), port, out);
	figures_put(common_figures, ARRAY_SIZE(common_figures), port, out);
	put(out, QUERY_SUGGESTS_ETHERNET, port->protocol == PROTOCOL_VPI_ETH);
	put(out, QUERY_ETHERNET, port->protocol != PROTOCOL_IB);
	put(out, QUERY_INFINIBAND, port->protocol != PROTOCOL_ETH);
}

static const struct topic topics[] = {
	{ QUERY_FAST_STEERING, TOPIC_STEERING },
	/* It counts only on a port with both protocols, where it is kept. */
	{ QUERY_SUGGESTS_ETHERNET },
	/* These tell of one specimen and its cable. */
	{ QUERY_LINK_UP }, { QUERY_MAC }, { QUERY_TRANSCEIVER }, { QUERY_NEGOTIATED },
	{ QUERY_NEGOTIATES }, { QUERY_ETHERNET_SPEED },
	{}
};

static bool import_infiniband(struct import *import, const u8 *in, struct card_port *port)
{
	u64 usual_speeds = port->speeds;

	if (!figures_take(import, infiniband_figures, ARRAY_SIZE(infiniband_figures), in, port))
		return false;
	port->widths &= ALL_WIDTHS;
	if (!port->widths)
		return import_refuse(import, "the port has no link width");
	/* Linux never reads this field, so firmware may leave it empty. */
	port->speeds = port->speeds & UP_TO_QDR ?: usual_speeds;
	return true;
}

bool port_import(struct import *import, const u8 *in, struct card_port *port)
{
	bool ethernet = get(in, QUERY_ETHERNET), infiniband = get(in, QUERY_INFINIBAND);
	u8 theirs[ANSWER_BYTES], ours[ANSWER_BYTES] = {};

	if (!ethernet && !infiniband)
		return import_refuse(import, "the port has no protocol");
	if (ethernet && infiniband)
		port->protocol = get(in, QUERY_SUGGESTS_ETHERNET) ? PROTOCOL_VPI_ETH : PROTOCOL_VPI;
	else
		port->protocol = ethernet ? PROTOCOL_ETH : PROTOCOL_IB;
	if (!figures_take(import, common_figures, ARRAY_SIZE(common_figures), in, port) ||
	    (infiniband && !import_infiniband(import, in, port)))
		return false;
	if (ethernet && port->ethernet_mtu < MAX_LENGTH_FIELD)
		return import_refuse(import, "the Ethernet MTU is below %d", MAX_LENGTH_FIELD);

	/* Without InfiniBand, whatever stands in its fields means nothing. */
	memcpy(theirs, in, ANSWER_BYTES);
	if (!infiniband)
		figures_put(infiniband_figures, ARRAY_SIZE(infiniband_figures), port, theirs);
	answer(port, ours);
	import_compare(import, &query_layout, topics, theirs, ours);
	return true;
}

static enum status query_port(struct hca *hca, struct command *command)
{
	const struct port *port = port_named(hca, command, command->in_modifier);
	u8 *out = command->out;
	bool negotiates;

	if (!port)
		return STATUS_BAD_PARAMETER;
	put(out, QUERY_LINK_UP, port->state != PORT_DOWN);
	answer(port_figures(hca, port), out);
	put(out, QUERY_MAC, port_burned_mac(port));
	put(out, QUERY_ETHERNET_SPEED, SPEED_OTHER);
	if (port->infiniband)
		return STATUS_OK;
	negotiates = !ethernet_of(hca, port)->no_negotiation;
	put(out, QUERY_NEGOTIATES, negotiates);
	put(out, QUERY_TRANSCEIVER_TYPE, COPPER);
	if (port->state == PORT_ACTIVE) {
		put(out, QUERY_NEGOTIATED, negotiates);
		put(out, QUERY_ETHERNET_SPEED, modes_speed_code(port));
	}
	return STATUS_OK;
}

enum { FOR_INFINIBAND, FOR_ETHERNET, FOR_BEACON = 4 };

enum {
	SET_APPLY_MTU = FLAG(0x00, 22),
	SET_APPLY_VLS = FLAG(0x00, 21),
	SET_APPLY_PKEYS = FLAG(0x00, 20),
	SET_MTU = FIELD(0x00, 15, 12),
	SET_VLS = FIELD(0x00, 7, 4),
	SET_CLEAR_QKEY_VIOLATIONS = FLAG(0x00, 0),
	SET_CAPABILITY_MASK = FIELD32(0x04),
	SET_PKEYS = FIELD(0x28, 31, 16),
};

/* Changing GUIDs, the number of GIDs, speeds or widths is not modelled, so those are reserved. */
static const struct layout_field set_fields[] = {
	NAMED(SET_APPLY_MTU), NAMED(SET_APPLY_VLS), NAMED(SET_MTU), NAMED(SET_VLS),
	NAMED(SET_CLEAR_QKEY_VIOLATIONS), NAMED(SET_CAPABILITY_MASK),
	NAMED(SET_APPLY_PKEYS), NAMED(SET_PKEYS),
};

/* Without SR-IOV, so are the last two fields. */
static const struct layout set_layout = { 256, set_fields, ARRAY_SIZE(set_fields) - 2 };
static const struct layout sriov_set_layout = LAYOUT(256, set_fields);

static enum status set_pkey_count(struct hca *hca, struct port *port, unsigned int count)
{
	if (!count || count > BIT(port_figures(hca, port)->log_pkeys))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_PORT_CAPS, "%u P_Keys", count);
	if (port->open && count != port->pkey_count)
		return refuse(hca, STATUS_BAD_STATE, RULE_PORT_CAPS, "port %u is open",
			      port->number);
	port->pkey_count = count;
	memset(port->pkeys + count, 0, (PORT_PKEYS - count) * sizeof(*port->pkeys));
	return STATUS_OK;
}

static enum status set_caps(struct hca *hca, struct port *port, const u8 *in)
{
	const struct card_port *most = port_figures(hca, port);
	unsigned int mtu = get(in, SET_APPLY_MTU) ? get(in, SET_MTU) : port->mtu_cap;
	unsigned int vls = get(in, SET_APPLY_VLS) ? get(in, SET_VLS) : BIT(port->vl_cap - 1);
	/* A count, rounded up: that also gives four VLs to a driver that sends code 3. */
	unsigned int vl_cap = vls > 1 ? g_bit_storage(vls - 1) + 1 : 1;

	if (!mtu || mtu > most->mtu || !vls || vls > MAX_VLS)
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_PORT_CAPS, "MTU code %u, %u VLs", mtu,
			      vls);
	if (vls > most->vls || (mtu == MTU_4096 && vls > hca->card.max_vls_at_4k))
		return STATUS_BAD_SIZE;
	if (port->open && (mtu != port->mtu_cap || vl_cap != port->vl_cap))
		return refuse(hca, STATUS_BAD_STATE, RULE_PORT_CAPS, "port %u is open",
			      port->number);
	port->mtu_cap = mtu;
	port->vl_cap = vl_cap;
	port->mtu = MIN(port->mtu, mtu);
	port->operational_vls = MIN(port->operational_vls, vl_cap);
	return STATUS_OK;
}

static enum status set_infiniband(struct hca *hca, struct port *port, const u8 *in)
{
	u32 mask = get(in, SET_CAPABILITY_MASK);
	enum status status = STATUS_OK;

	if (get(in, SET_APPLY_MTU) || get(in, SET_APPLY_VLS))
		status = set_caps(hca, port, in);
	if (!status && get(in, SET_APPLY_PKEYS) && sriov_offered(hca))
		status = set_pkey_count(hca, port, get(in, SET_PKEYS));
	if (status)
		return status;
	if (get(in, SET_CLEAR_QKEY_VIOLATIONS))
		port->counters.qkey_violations = 0;
	if (mask != port->capability_mask) {
		port->capability_mask = mask;
		trap_local_change(hca, port, false);
	}
	return STATUS_OK;
}

/* What a subnet manager has set must not reach into the port's next life. */
static void change_type(struct hca *hca, struct port *port, bool infiniband)
{
	cable_signal(hca, port->number, false);
	port->infiniband = infiniband;
	port->type = infiniband ? &infiniband_link : &ethernet_link;
	port->modes = modes_allowed(hca, port);
	port->disabled = false;
	port->sm_lid = 0;
	memset(port->pkeys, 0, sizeof(port->pkeys));
	port->pkeys[0] = FULL_MEMBER;
	port_update_signal(hca, port);
}

/* No command names a port's type: it is that of the last SET_PORT. */
static enum status set_port(struct hca *hca, struct command *command)
{
	struct port *port = port_named(hca, command, (u8)command->in_modifier);
	bool infiniband = command->op_modifier == FOR_INFINIBAND;
	enum status status;

	if (!port)
		return STATUS_BAD_PARAMETER;
	if (command->op_modifier == FOR_BEACON)
		return ethernet_set_beacon(hca, port, command->in);
	if (protocol(hca, port) == (infiniband ? PROTOCOL_ETH : PROTOCOL_IB))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_PORT_PROTOCOL,
			      "port %u cannot run %s",
			      port->number, infiniband ? "InfiniBand" : "Ethernet");
	if (port->open && port->told && port->infiniband != infiniband)
		return refuse(hca, STATUS_BAD_STATE, RULE_TYPE_CHANGED_OPEN, "of port %u",
			      port->number);
	if (infiniband)
		status = set_infiniband(hca, port, command->in);
	else
		status = ethernet_set_port(hca, port, command);
	if (status)
		return status;
	port->told = true;
	if (port->infiniband != infiniband)
		change_type(hca, port, infiniband);
	return STATUS_OK;
}

static const struct layout *set_port_layout(const struct command *command)
{
	switch (command->op_modifier) {
	case FOR_ETHERNET:
		return ethernet_set_layout(command);
	case FOR_BEACON:
		return &beacon_layout;
	default:
		return sriov_offered(command->function->hca) ? &sriov_set_layout : &set_layout;
	}
}

static enum status init_port(struct hca *hca, struct command *command)
{
	struct port *port = port_named(hca, command, command->in_modifier);
	const struct port *other;

	if (!port)
		return STATUS_BAD_PARAMETER;
	other = hca_port(hca, HCA_MAX_PORTS + 1 - port->number);
	if (other && other->open && other->infiniband != port->infiniband &&
	    !card_has(hca, CAP_MIXED_PORTS))
		return refuse(hca, STATUS_BAD_STATE, RULE_MIXED_PORTS,
			      "port %u is open with the other type", other->number);
	if (!port->infiniband && port->modes != modes_allowed(hca, port)) {
		cable_signal(hca, port->number, false);
		port->modes = modes_allowed(hca, port);
	}
	port->open = true;
	port_update_signal(hca, port);
	return STATUS_OK;
}

static enum status close_port(struct hca *hca, struct command *command)
{
	struct port *port = port_named(hca, command, command->in_modifier);

	if (!port)
		return STATUS_BAD_PARAMETER;
	port->open = false;
	port_update_signal(hca, port);
	return STATUS_OK;
}

/* A card that came after the far end was switched on has heard nothing yet. */
static u64 start_sensing(struct hca *hca, const struct command *command)
{
	if (hca_port(hca, command->in_modifier))
		cable_ask(hca, command->in_modifier);
	return SENSING_TIME;
}

static enum status sense_port(struct hca *hca, struct command *command)
{
	const struct port *port = port_named(hca, command, command->in_modifier);

	if (!port)
		return STATUS_BAD_PARAMETER;
	command->out_value = cable_sense(hca, port->number);
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "QUERY_PORT", 0x043, AFTER_RUN_FW, .out = &query_layout, .junk_out = true,
	  .run = query_port },
	{ "SENSE_PORT", 0x04d, AFTER_RUN_FW, .returns_value = true, .run = sense_port,
	  .cost = start_sensing },
	{ "SET_PORT", 0x00c,
	  .op_modifiers = BIT(FOR_INFINIBAND) | BIT(FOR_ETHERNET) | BIT(FOR_BEACON),
	  .in_for = set_port_layout, .run = set_port },
	{ "INIT_PORT", 0x009, .run = init_port },
	{ "CLOSE_PORT", 0x00a, .run = close_port },
};

static void create(struct hca *hca)
{
	hca->ports = g_new0(struct ports, 1);
	commands_register(hca, commands, ARRAY_SIZE(commands));
	hca->ports->ethernet_link_delay = LINK_DELAY_MS;
	setting_register(hca, "link-delay", &hca->ports->ethernet_link_delay, UINT32_MAX,
			 "milliseconds from INIT_PORT to an Ethernet link");
}

static void set_defaults(struct hca *hca, struct port *port, unsigned int number)
{
	const struct card *card = &hca->card;
	const struct card_port *most = &card->port[number - 1];
	bool infiniband = most->protocol == PROTOCOL_IB || most->protocol == PROTOCOL_VPI;

	timer_stop(&port->trap_timer);
	timer_stop(&port->guid_timer);
	*port = (struct port) {
		.number = number,
		.type = infiniband ? &infiniband_link : &ethernet_link,
		.state = PORT_DOWN, .mtu = MIN(most->mtu, MTU_4096 - 1),
		.gid_prefix = DEFAULT_GID_PREFIX,
		.guids = { hca_node_guid(hca) + number }, .pkeys = { FULL_MEMBER },
		.pkey_count = BIT(most->log_pkeys),
		/* The cable's faults and hca-ctl's totals outlive the firmware. */
		.counters = port->counters, .loss_ppm = port->loss_ppm,
		.infiniband = infiniband,
		.mtu_cap = MIN(most->mtu,
			       card->max_vls_at_4k < most->vls ? MTU_4096 - 1 : MTU_4096),
		.vl_cap = g_bit_storage(most->vls), .operational_vls = g_bit_storage(most->vls),
		.capability_mask = card->capability_mask,
		.link_down_default = LINK_POLLS, .error_thresholds = THRESHOLDS,
	};
	rates_init(&port->rates, most->widths,
		   most->speeds | (card->fdr ? SPEED_FDR10 | SPEED_FDR : 0));
	port->counters.pkey_violations = 0;
	port->counters.qkey_violations = 0;
	pma_clear(port);
}

static void forget(struct hca *hca)
{
	for (unsigned int number = 1; number <= HCA_MAX_PORTS; number++)
		set_defaults(hca, &hca->ports->port[number - 1], number);
}

static void destroy(struct hca *hca)
{
	g_free(hca->ports);
}

const struct part port_part = { .create = create, .close = forget, .destroy = destroy };
