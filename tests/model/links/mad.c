// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* MAD_IFC: which agent gets a datagram, the M_Key check, and the traps that firmware sends. */
#include "attributes.h"
#include "mad.h"

#define TRAP_SENDS	3
#define TRAP_INTERVAL	SEC

enum { SKIP_MKEY = 1, ARRIVAL_FOLLOWS = 4, ALL_MODIFIERS = 0xff };

enum {
	MAD_ARRIVAL_QP = FIELD(0x100, 23, 0),
	MAD_SOURCE_QP = FIELD(0x108, 23, 0),
	MAD_SL = FIELD(0x10c, 31, 28),
	MAD_HAS_GRH = FLAG(0x10c, 23),
	MAD_PATH_BITS = FIELD(0x10c, 22, 16),
	MAD_PKEY_INDEX = FIELD(0x110, 15, 0),
};

static const struct layout_field request_fields[] = {
	NAMED(MAD_BASE_VERSION), NAMED(MAD_CLASS), NAMED(MAD_CLASS_VERSION), NAMED(MAD_METHOD),
	NAMED(MAD_STATUS), NAMED(MAD_ATTRIBUTE), NAMED(MAD_MODIFIER), NAMED(MAD_MKEY),
	NAMED(MAD_ARRIVAL_QP), NAMED(MAD_SOURCE_QP), NAMED(MAD_SL), NAMED(MAD_HAS_GRH),
	NAMED(MAD_PATH_BITS), NAMED(MAD_PKEY_INDEX),
};

static const struct layout_field response_fields[] = { NAMED(MAD_METHOD), NAMED(MAD_STATUS) };

static const struct layout request_layout = PARTIAL_LAYOUT(2 * MAD_BYTES, request_fields);
static const struct layout response_layout = PARTIAL_LAYOUT(MAD_BYTES, response_fields);

enum {
	CHANGED_OTHER = FLAG(0x4c, 0),
	CHANGED_CAPABILITIES = FIELD32(0x50),
	CHANGED_DESCRIPTION = FLAG(0x54, 16),

	OFFENDER_METHOD = FIELD(0x50, 31, 24),
	OFFENDER_ATTRIBUTE = FIELD(0x50, 15, 0),
	OFFENDER_MODIFIER = FIELD32(0x54),
	OFFENDER_MKEY = FIELD64(0x58),
};

static void send_trap(struct hca *hca, struct timer *timer)
{
	struct port *port = container_of(timer, struct port, trap_timer);

	if (!hca_running(hca) || !port->sm_lid || port->state == PORT_DOWN)
		return;
	++*counter(hca, "traps.sent");
	infiniband_deliver_trap(hca, port->number, port->trap);
	if (--port->trap_sends_left)
		timer_start(hca, timer, TRAP_INTERVAL, send_trap);
}

void mad_put_trap(u8 *mad, const struct trap *trap)
{
	memset(mad, 0, MAD_BYTES);
	put(mad, MAD_BASE_VERSION, 1);
	put(mad, MAD_CLASS, CLASS_SUBNET);
	put(mad, MAD_CLASS_VERSION, 1);
	put(mad, MAD_METHOD, TRAP);
	put(mad, MAD_TRANSACTION, trap->transaction);
	put(mad, MAD_ATTRIBUTE, SMP_NOTICE);
	put(mad, MAD_MKEY, trap->mkey);
	put(mad, NOTICE_GENERIC, 1);
	put(mad, NOTICE_TYPE, trap->type);
	put(mad, NOTICE_PRODUCER, trap->producer);
	put(mad, NOTICE_NUMBER, trap->number);
	put(mad, NOTICE_ISSUER, trap->lid);
}

/* Replaces the port's last trap. The caller fills in the details. */
static u8 *start_trap(struct hca *hca, struct port *port, u16 number, u8 type)
{
	mad_put_trap(port->trap, &(struct trap) {
		number, type, NODE_IS_ADAPTER, port->lid, ++port->traps, port->mkey,
	});
	port->trap_sends_left = TRAP_SENDS;
	timer_start(hca, &port->trap_timer, 0, send_trap);
	return port->trap;
}

void trap_local_change(struct hca *hca, struct port *port, bool description)
{
	u8 *mad = start_trap(hca, port, TRAP_LOCAL_CHANGE, TYPE_INFORMATION);

	put(mad, NOTICE_LID, port->lid);
	put(mad, CHANGED_CAPABILITIES, port->capability_mask);
	put(mad, CHANGED_OTHER, description);
	put(mad, CHANGED_DESCRIPTION, description);
}

static void trap_bad_mkey(struct hca *hca, struct port *port, const struct command *command)
{
	u8 *mad = start_trap(hca, port, TRAP_BAD_MKEY, TYPE_SECURITY);

	put(mad, NOTICE_LID, command->in_modifier >> 16);
	put(mad, OFFENDER_METHOD, get(command->in, MAD_METHOD));
	put(mad, OFFENDER_ATTRIBUTE, get(command->in, MAD_ATTRIBUTE));
	put(mad, OFFENDER_MODIFIER, get(command->in, MAD_MODIFIER));
	put(mad, OFFENDER_MKEY, get(command->in, MAD_MKEY));
}

static bool check_mkey(struct hca *hca, const struct command *command, struct mad_request *request)
{
	struct port *port = request->port;

	if (command->op_modifier & SKIP_MKEY) {
		if (command->op_modifier & ARRIVAL_FOLLOWS ||
		    get(command->in, MAD_CLASS) == CLASS_DIRECTED)
			violation(hca, RULE_MKEY_CHECK_SKIPPED, "for an SMP from the wire");
		return true;
	}
	if (!port->mkey || port->mkey == get(command->in, MAD_MKEY))
		return true;
	if (get(command->in, MAD_METHOD) == GET && port->mkey_protection <= MKEY_HIDDEN) {
		request->hide_mkey = port->mkey_protection == MKEY_HIDDEN;
		return true;
	}
	port->mkey_violations += port->mkey_violations < UINT16_MAX;
	trap_bad_mkey(hca, port, command);
	return false;
}

static void repress(struct hca *hca, struct port *port, const u8 *mad)
{
	/* The MAD core may have replaced the upper half of the transaction id. */
	if ((u32)get(mad, MAD_TRANSACTION) != get(port->trap, MAD_TRANSACTION))
		return;
	++*counter(hca, "traps.repressed");
	timer_stop(&port->trap_timer);
}

bool mad_is_smp(const u8 *mad)
{
	return get(mad, MAD_CLASS) == CLASS_SUBNET || get(mad, MAD_CLASS) == CLASS_DIRECTED;
}

static enum status mad_ifc(struct hca *hca, struct command *command)
{
	u8 class = get(command->in, MAD_CLASS), method = get(command->in, MAD_METHOD);
	bool smp = mad_is_smp(command->in);
	struct mad_request request = {
		.port = port_named(hca, command, (u8)command->in_modifier),
		.attribute = get(command->in, MAD_ATTRIBUTE),
		.modifier = get(command->in, MAD_MODIFIER),
		.set = method == SET,
		.in = field_bytes(command->in, MAD_DATA),
		.out = field_bytes(command->out, MAD_DATA),
	};
	size_t data_bytes = smp ? SMP_DATA_BYTES : MAD_BYTES - field_offset(MAD_DATA);
	enum mad_status status = MAD_UNSUPPORTED;

	if (!request.port)
		return STATUS_BAD_PARAMETER;
	if (get(command->in, MAD_BASE_VERSION) != 1 || (smp && !check_mkey(hca, command, &request)))
		return STATUS_BAD_MAD;
	memcpy(command->out, command->in, MAD_BYTES);
	if (smp && method == TRAP_REPRESS) {
		repress(hca, request.port, command->in);
		return STATUS_OK;
	}
	if (method != GET && method != SET)
		return STATUS_BAD_MAD;

	memset(request.out, 0, data_bytes);
	if (get(command->in, MAD_CLASS_VERSION) != 1)
		status = MAD_BAD_VERSION;
	else if (smp)
		status = sma_answer(hca, &request);
	else if (class == CLASS_PERFORMANCE && request.port->infiniband)
		status = pma_answer(hca, &request);
	put(command->out, MAD_METHOD, GET_RESPONSE);
	put(command->out, MAD_STATUS, status);
	return STATUS_OK;
}

bool smp_is_set_of(const u8 *mad, enum smp_attribute attribute)
{
	return mad_is_smp(mad) && get(mad, MAD_METHOD) == SET &&
	       get(mad, MAD_ATTRIBUTE) == attribute;
}

bool smp_answer(struct hca *hca, unsigned int port, u16 source_lid, u8 *mad)
{
	struct command command = {
		.function = hca->physical,
		.op_modifier = ARRIVAL_FOLLOWS,
		.in_modifier = (u32)source_lid << 16 | port,
	};

	memcpy(command.in, mad, MAD_BYTES);
	if (mad_ifc(hca, &command))
		return false;
	memcpy(mad, command.out, MAD_BYTES);
	if (get(mad, MAD_CLASS) == CLASS_DIRECTED) {
		put(mad, MAD_RETURNING, 1);
		field_bytes(mad, MAD_RETURN_PATH)[get(mad, MAD_HOP_POINTER) & MAX_HOPS] = port;
	}
	return true;
}

static u64 mad_cost(struct hca *hca, const struct command *command)
{
	return hca->ports->mad_cost * USEC;
}

enum { NODE_DESCRIPTION = FIELD_BYTES(0, NODE_DESCRIPTION_BYTES) };

static const struct layout_field node_fields[] = { NAMED(NODE_DESCRIPTION) };
static const struct layout node_layout = LAYOUT(NODE_DESCRIPTION_BYTES, node_fields);

static enum status set_node(struct hca *hca, struct command *command)
{
	/* No capability bit tells, so trying is no violation. */
	if (!hca->card.set_node)
		return STATUS_BAD_OPCODE;
	memcpy(hca->description, command->in, NODE_DESCRIPTION_BYTES);
	for (unsigned int number = 1; number <= hca->card.ports; number++)
		trap_local_change(hca, hca_port(hca, number), true);
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "MAD_IFC", 0x024, .op_modifiers = ALL_MODIFIERS, .in = &request_layout,
	  .out = &response_layout, .run = mad_ifc, .cost = mad_cost },
	{ "SET_NODE", 0x05a, .in = &node_layout, .run = set_node },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
	counter(hca, "traps.sent");
	counter(hca, "traps.repressed");
	setting_register(hca, "mad-cost", &hca->ports->mad_cost, UINT32_MAX,
			 "microseconds that MAD_IFC takes beyond other commands");
	setting_register(hca, "guid-delay", &hca->ports->guid_delay, UINT32_MAX,
			 "milliseconds until a GUID that the subnet manager sets is in the table");
	setting_register(hca, "ignore-guids", &hca->ports->ignore_guids, 1, "it never is");
	setting_register(hca, "vague-events", &hca->ports->vague_events, 1,
			 "port management events have a zero GID prefix and GUID mask");
}

static void reset(struct hca *hca)
{
	static const char description[NODE_DESCRIPTION_BYTES] = "ConnectX adapter model";

	memcpy(hca->description, description, sizeof(description));
}

const struct part mad_part = { .create = create, .reset = reset };
