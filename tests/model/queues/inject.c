// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Events that hca-ctl makes up, and the service request that one of them stands for. */
#include "event.h"
#include "firmware/command.h"

#define DATA_WORDS		(EQE_DATA_BYTES / sizeof(u32))
#define STORM_INTERVAL		(50 * USEC)
#define STORM_BURST		16
#define SERVICE_PATIENCE	(10 * SEC)
#define ATTACH_TO_GROUP		0x26

enum { SERVICE_FETCH, SERVICE_ACKNOWLEDGE };

enum {
	SERVICE_MODIFIER = FIELD32(0x08),
	SERVICE_TOKEN = FIELD(0x14, 31, 16),
	SERVICE_REQUEST = FIELD(0x18, 11, 0),
};

static const struct layout_field service_fields[] = {
	NAMED(SERVICE_MODIFIER), NAMED(SERVICE_TOKEN), NAMED(SERVICE_REQUEST),
};

static const struct layout service_layout = PARTIAL_LAYOUT(256, service_fields);

struct storm {
	u8 eqe[EQE_BYTES];
	u32 eqn;
	u64 left;
};

struct injection {
	struct storm storm;
	u64 burst;
	struct timer storm_timer;

	u64 unanswered;
	struct timer service_timer;
};

static void service_overdue(struct hca *hca, struct timer *timer)
{
	if (hca_running(hca))
		violation(hca, RULE_SERVICE_REQUEST_IGNORED,
			  "no GET_OP_REQ acknowledged event 0x1a");
}

/* The request is to attach no QP to a group, which any driver can do. */
static enum status get_op_req(struct hca *hca, struct command *command)
{
	struct injection *injection = hca->injection;

	if (!injection->unanswered)
		return refuse(hca, STATUS_BAD_STATE, RULE_COMMAND_OUT_OF_STAGE,
			      "GET_OP_REQ with no request pending");
	if (command->op_modifier == SERVICE_FETCH) {
		put(command->out, SERVICE_TOKEN, hca_random(hca));
		put(command->out, SERVICE_REQUEST, ATTACH_TO_GROUP);
	} else if (!--injection->unanswered) {
		timer_stop(&injection->service_timer);
	}
	return STATUS_OK;
}

static void inject(struct hca *hca, const u8 *eqe, u32 eqn, u32 count)
{
	struct injection *injection = hca->injection;

	if (get(eqe, EQE_TYPE) == EVENT_SERVICE_REQUEST) {
		injection->unanswered += count;
		timer_start(hca, &injection->service_timer, SERVICE_PATIENCE, service_overdue);
	}
	eq_deliver_many(hca, eqn, eqe, count);
}

static bool parse_type(const char *text, u64 *type, GString *reply)
{
	if (g_ascii_isdigit(*text))
		return control_number(text, 0, UINT8_MAX, type, reply);
	for (*type = 0; *type < EVENT_TYPES; ++*type)
		if (!g_ascii_strcasecmp(text, event_name(*type)))
			return true;
	g_string_printf(reply, "no event type is called '%s'; see 'counters events.'", text);
	return false;
}

/* TYPE [SUBTYPE [WORD...]] */
static bool parse_event(struct hca *hca, char **argv, u8 *eqe, GString *reply)
{
	u8 *data = field_bytes(eqe, EQE_DATA);
	u64 type, subtype = 0, word;

	if (!parse_type(*argv++, &type, reply) ||
	    (*argv && !control_number(*argv++, 0, UINT8_MAX, &subtype, reply)))
		return false;
	event_prepare(hca, eqe, type, subtype);
	memset(data, 0, EQE_DATA_BYTES);
	for (; *argv; argv++, data += sizeof(u32)) {
		if (!control_number(*argv, 0, UINT32_MAX, &word, reply))
			return false;
		store32(data, word);
	}
	return true;
}

static bool find_route(struct hca *hca, const u8 *eqe, u32 *eqn, GString *reply)
{
	unsigned int type = get(eqe, EQE_TYPE);

	if (type == EVENT_RECOVERABLE_ERROR && !hca->config.recoverable_events)
		g_string_assign(reply, "INIT_HCA has not enabled recoverable-error events");
	else if (!hca_running(hca) || !event_route(hca, type, eqn))
		g_string_printf(reply, "type %#x is mapped to no EQ", type);
	return !reply->len;
}

static bool event(struct hca *hca, char **argv, GString *reply)
{
	u8 eqe[EQE_BYTES];
	u32 eqn = 0;

	if (!parse_event(hca, argv, eqe, reply) || !find_route(hca, eqe, &eqn, reply))
		return false;
	inject(hca, eqe, eqn, 1);
	return true;
}

/* EQ TYPE [SUBTYPE [WORD...]] */
static bool parse_event_on(struct hca *hca, char **argv, u8 *eqe, u32 *eqn, GString *reply)
{
	u64 number;

	if (!control_number(argv[0], 0, MAX_FUNCTIONS * EQ_NUMBERS, &number, reply) ||
	    !parse_event(hca, argv + 1, eqe, reply))
		return false;
	*eqn = number;
	if (!eq_owned(hca, *eqn))
		g_string_printf(reply, "EQ %s is not live", argv[0]);
	return !reply->len;
}

static bool event_on(struct hca *hca, char **argv, GString *reply)
{
	u8 eqe[EQE_BYTES];
	u32 eqn;

	if (!parse_event_on(hca, argv, eqe, &eqn, reply))
		return false;
	inject(hca, eqe, eqn, 1);
	return true;
}

static bool swamp(struct hca *hca, char **argv, GString *reply,
		  bool (*how)(struct hca *hca, u32 eqn, const u8 *eqe))
{
	u8 eqe[EQE_BYTES];
	u32 eqn;

	if (!parse_event_on(hca, argv, eqe, &eqn, reply))
		return false;
	if (how(hca, eqn, eqe))
		return true;
	g_string_printf(reply, "EQ %s is dead already", argv[0]);
	return false;
}

static bool fill(struct hca *hca, char **argv, GString *reply)
{
	return swamp(hca, argv, reply, eq_fill);
}

static bool overflow(struct hca *hca, char **argv, GString *reply)
{
	if (!swamp(hca, argv, reply, eq_flood))
		return false;
	note_fault(hca, "EQ_OVERFLOW");
	return true;
}

/* A storm waits for room, since an overflow that the driver cannot prevent proves nothing. */
static void blow(struct hca *hca, struct timer *timer)
{
	struct storm *storm = &hca->injection->storm;
	u64 count;

	if (!hca_running(hca) || !eq_owned(hca, storm->eqn))
		storm->left = 0;
	count = MIN(storm->left, MIN(hca->injection->burst, eq_room(hca, storm->eqn)));
	if (count)
		inject(hca, storm->eqe, storm->eqn, count);
	storm->left -= count;
	if (storm->left)
		timer_start(hca, timer, STORM_INTERVAL, blow);
}

static bool start_storm(struct hca *hca, struct storm *storm, const char *count, GString *reply)
{
	if (!control_number(count, 0, UINT32_MAX, &storm->left, reply))
		return false;
	hca->injection->storm = *storm;
	blow(hca, &hca->injection->storm_timer);
	return true;
}

static bool storm(struct hca *hca, char **argv, GString *reply)
{
	struct storm storm = { };

	return parse_event(hca, argv + 1, storm.eqe, reply) &&
	       find_route(hca, storm.eqe, &storm.eqn, reply) &&
	       start_storm(hca, &storm, argv[0], reply);
}

static bool storm_on(struct hca *hca, char **argv, GString *reply)
{
	struct storm storm = { };

	return parse_event_on(hca, argv + 1, storm.eqe, &storm.eqn, reply) &&
	       start_storm(hca, &storm, argv[0], reply);
}

static bool route(struct hca *hca, char **argv, GString *reply)
{
	u8 eqe[EQE_BYTES];
	u32 eqn = 0;

	if (!parse_event(hca, argv, eqe, reply) || !find_route(hca, eqe, &eqn, reply))
		return false;
	g_string_printf(reply, "%u\n", eqn);
	return true;
}

static const struct control controls[] = {
	{ "event", "TYPE [SUBTYPE [WORD...]]", "raise an event; the words start at offset 4", 1,
	  2 + DATA_WORDS, event },
	{ "event-on", "EQ TYPE [SUBTYPE [WORD...]]", "the same on one EQ, mapped or not", 2,
	  3 + DATA_WORDS, event_on },
	{ "storm", "COUNT TYPE [SUBTYPE [WORD...]]", "raise many, as fast as they are taken", 2,
	  3 + DATA_WORDS, storm },
	{ "storm-on", "COUNT EQ TYPE [SUBTYPE [WORD...]]", "the same on one EQ", 3,
	  4 + DATA_WORDS, storm_on },
	{ "fill", "EQ TYPE [SUBTYPE [WORD...]]", "raise as many at once as the EQ holds", 2,
	  3 + DATA_WORDS, fill },
	{ "overflow", "EQ TYPE [SUBTYPE [WORD...]]", "raise more at once than the EQ holds", 2,
	  3 + DATA_WORDS, overflow },
	{ "route", "TYPE", "print the EQ that a type is mapped to", 1, 1, route },
};

static const struct command_type commands[] = {
	{ "GET_OP_REQ", 0x059, .op_modifiers = BIT(SERVICE_FETCH) | BIT(SERVICE_ACKNOWLEDGE),
	  .out = &service_layout, .no_out = BIT(SERVICE_ACKNOWLEDGE), .run = get_op_req },
};

static void create(struct hca *hca)
{
	hca->injection = g_new0(struct injection, 1);
	controls_register(hca, controls, ARRAY_SIZE(controls));
	commands_register(hca, commands, ARRAY_SIZE(commands));
	counter_expose(hca, &hca->injection->storm.left, "storm-left");
	hca->injection->burst = STORM_BURST;
	setting_register(hca, "storm-burst", &hca->injection->burst, UINT32_MAX,
			 "the most events that a storm raises every 50 microseconds");
}

static void forget(struct hca *hca)
{
	timer_stop(&hca->injection->storm_timer);
	timer_stop(&hca->injection->service_timer);
	hca->injection->storm.left = 0;
	hca->injection->unanswered = 0;
}

static void destroy(struct hca *hca)
{
	g_free(hca->injection);
}

const struct part inject_part = { .create = create, .close = forget, .destroy = destroy };
