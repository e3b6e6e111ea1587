// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event types: their names, MAP_EQ's routes, and late delivery. */
#include <inttypes.h>

#include "event.h"
#include "firmware/command.h"
#include "pci/sriov.h"

#define MAP_EQ_UNMAP	BIT(31)

enum { LONE_EQ_WORKS, LONE_EQ_REFUSED, LONE_EQ_SILENT };

static const struct layout_field queue_fields[] = { NAMED(EQE_NUMBER) };
static const struct layout_field cq_error_fields[] = { NAMED(EQE_NUMBER), NAMED(EQE_SYNDROME) };
static const struct layout_field command_fields[] = { NAMED(COMMAND_TOKEN), NAMED(COMMAND_STATUS) };
static const struct layout_field state_fields[] = { NAMED(STATE_PORT) };
static const struct layout_field change_fields[] = { NAMED(CHANGE_PORT), NAMED(CHANGE_MASK) };
static const struct layout_field raw_fields[] = { NAMED(EQE_DATA) };

static const struct layout queue = LAYOUT(EQE_BYTES, queue_fields);
static const struct layout cq_error = LAYOUT(EQE_BYTES, cq_error_fields);
static const struct layout command_done = LAYOUT(EQE_BYTES, command_fields);
static const struct layout state = LAYOUT(EQE_BYTES, state_fields);
static const struct layout change = LAYOUT(EQE_BYTES, change_fields);
static const struct layout raw = LAYOUT(EQE_BYTES, raw_fields);

static const struct {
	const char *name;
	const struct layout *data;
} kinds[EVENT_TYPES] = {
	[EVENT_COMPLETION] = { "COMPLETION", &queue },
	[EVENT_PATH_MIGRATED] = { "PATH_MIGRATED", &queue },
	[EVENT_ESTABLISHED] = { "ESTABLISHED", &queue },
	[EVENT_SQ_DRAINED] = { "SQ_DRAINED", &queue },
	[EVENT_CQ_ERROR] = { "CQ_ERROR", &cq_error },
	[EVENT_QP_FATAL] = { "QP_FATAL", &queue },
	[EVENT_QPC_FATAL] = { "QPC_FATAL" },
	[EVENT_MIGRATION_FAILED] = { "MIGRATION_FAILED", &queue },
	[EVENT_LOCAL_FATAL] = { "LOCAL_FATAL" },
	[EVENT_PORT_STATE] = { "PORT_STATE", &state },
	[EVENT_COMMAND] = { "COMMAND", &command_done },
	[EVENT_FEXCH_ERROR] = { "FEXCH_ERROR" },
	[EVENT_ECC_ERROR] = { "ECC_ERROR" },
	[EVENT_EQ_OVERFLOW] = { "EQ_OVERFLOW" },
	[EVENT_INVALID_REQUEST] = { "INVALID_REQUEST", &queue },
	[EVENT_ACCESS_VIOLATION] = { "ACCESS_VIOLATION", &queue },
	[EVENT_SRQ_FATAL] = { "SRQ_FATAL", &queue },
	[EVENT_LAST_WQE] = { "LAST_WQE", &queue },
	[EVENT_SRQ_LIMIT] = { "SRQ_LIMIT", &queue },
	[EVENT_GPIO] = { "GPIO" },
	[EVENT_SPOOF_CHECK] = { "SPOOF_CHECK" },
	[EVENT_CHANNEL] = { "CHANNEL" },
	[EVENT_VEP_UPDATE] = { "VEP_UPDATE" },
	[EVENT_SERVICE_REQUEST] = { "SERVICE_REQUEST" },
	[EVENT_FATAL_WARNING] = { "FATAL_WARNING" },
	[EVENT_FUNCTION_RESET] = { "FUNCTION_RESET" },
	[EVENT_PORT_MANAGEMENT] = { "PORT_MANAGEMENT", &change },
	[EVENT_RECOVERABLE_ERROR] = { "RECOVERABLE_ERROR" },
};

struct late_event {
	u64 due;
	u32 eqn;
	u8 eqe[EQE_BYTES];
};

struct events {
	u64 mapped;
	u32 routes[EVENT_TYPES];
	u64 *delivered[EVENT_TYPES];
	u64 dropped;
	bool event_mode;
	u64 lone_command_eq;

	u64 delay;
	GQueue late;
	struct timer timer;
};

const char *event_name(unsigned int type)
{
	return type < EVENT_TYPES && kinds[type].name ? kinds[type].name : "UNKNOWN";
}

void event_prepare(struct hca *hca, u8 *eqe, unsigned int type, u8 subtype)
{
	hca_junk(hca, eqe, EQE_BYTES);
	put(eqe, EQE_TYPE, type);
	put(eqe, EQE_SUBTYPE, subtype);
}

bool event_route(const struct hca *hca, unsigned int type, u32 *eqn)
{
	if (type >= EVENT_TYPES || !(hca->events->mapped & BIT(type)))
		return false;
	*eqn = hca->events->routes[type];
	return true;
}

void event_mode_begin(struct hca *hca)
{
	hca->events->event_mode = true;
}

bool event_mode(const struct hca *hca)
{
	return hca->events->event_mode;
}

/* The bit for completions routes nothing. */
static bool commands_alone(u64 types)
{
	return (types & ~BIT(EVENT_COMPLETION)) == BIT(EVENT_COMMAND);
}

static bool is_silent(const struct hca *hca, u32 eqn)
{
	return hca->events->lone_command_eq == LONE_EQ_SILENT &&
	       commands_alone(event_types_of(hca, eqn));
}

void event_post(struct hca *hca, const u8 *eqe)
{
	u32 eqn;

	if (event_route(hca, get(eqe, EQE_TYPE), &eqn) && !is_silent(hca, eqn))
		eq_deliver(hca, eqn, eqe);
	else
		hca->events->dropped++;
}

static void post_now(struct hca *hca, const u8 *eqe, u32 eqn)
{
	if (get(eqe, EQE_TYPE) == EVENT_COMPLETION)
		eq_deliver(hca, eqn, eqe);
	else
		event_post(hca, eqe);
}

static void post_late(struct hca *hca, struct timer *timer)
{
	GQueue *late = &hca->events->late;
	u64 now = hca_now(hca);

	while (!g_queue_is_empty(late)) {
		struct late_event *event = g_queue_peek_head(late);

		if (event->due > now) {
			timer_start(hca, timer, event->due - now, post_late);
			return;
		}
		post_now(hca, event->eqe, event->eqn);
		g_free(g_queue_pop_head(late));
	}
}

void event_post_for_queue(struct hca *hca, const u8 *eqe, u32 eqn)
{
	struct events *events = hca->events;
	struct late_event *event;

	if (!events->delay) {
		post_now(hca, eqe, eqn);
		return;
	}
	event = g_new(struct late_event, 1);
	event->due = hca_now(hca) + events->delay * USEC;
	event->eqn = eqn;
	memcpy(event->eqe, eqe, EQE_BYTES);
	g_queue_push_tail(&events->late, event);
	if (!timer_pending(&events->timer))
		timer_start(hca, &events->timer, events->delay * USEC, post_late);
}

void event_post_number(struct hca *hca, enum event_type type, u32 number)
{
	u8 eqe[EQE_BYTES];

	event_prepare(hca, eqe, type, 0);
	put(eqe, EQE_NUMBER, number);
	event_post_for_queue(hca, eqe, 0);
}

void event_delivered(struct hca *hca, const u8 *eqe, u32 eqn)
{
	g_autoptr(GString) data = NULL;
	unsigned int type = get(eqe, EQE_TYPE), kind = MIN(type, EVENT_TYPES - 1);

	++*hca->events->delivered[kind];
	if (!tracing(hca))
		return;
	data = g_string_new(NULL);
	layout_describe(kinds[kind].data ?: &raw, eqe, "", data);
	trace(hca, "event %s type=0x%x subtype=0x%" PRIx64 " eq=0x%x%s", event_name(type), type,
	      get(eqe, EQE_SUBTYPE), eqn % EQ_NUMBERS, data->str);
}

u64 event_types_of(const struct hca *hca, u32 eqn)
{
	const struct events *events = hca->events;
	u64 types = 0;

	for (unsigned int type = 0; type < EVENT_TYPES; type++)
		if (events->routes[type] == eqn)
			types |= BIT(type);
	return types & events->mapped;
}

static void unmap_types(struct events *events, u64 types)
{
	events->mapped &= ~types;
	if (types & BIT(EVENT_COMMAND))
		events->event_mode = false;
}

u64 event_unmap_all(struct hca *hca, u32 eqn)
{
	u64 types = event_types_of(hca, eqn);

	unmap_types(hca->events, types);
	return types;
}

static enum status map_eq(struct hca *hca, struct command *command)
{
	bool unmap = command->in_modifier & MAP_EQ_UNMAP;
	u32 eqn = command->in_modifier & ~MAP_EQ_UNMAP;
	struct events *events = hca->events;
	u64 types = command->in_value;

	g_string_append_printf(command->notes, " eq=0x%x unmap=0x%x mask=0x%" PRIx64, eqn, unmap,
			       types);
	if (eqn >= EQ_NUMBERS || !eq_owned(hca, eqn))
		return refuse(hca, STATUS_BAD_STATE, RULE_EQ_NUMBER, "MAP_EQ of dead EQ %u", eqn);
	if (unmap) {
		unmap_types(events, types & event_types_of(hca, eqn));
		return STATUS_OK;
	}
	if (events->lone_command_eq == LONE_EQ_REFUSED &&
	    commands_alone(types | event_types_of(hca, eqn)))
		return STATUS_BAD_PARAMETER;
	events->mapped |= types;
	for (unsigned int type = 0; type < EVENT_TYPES; type++)
		if (types & BIT(type))
			events->routes[type] = eqn;
	vfs_report_resets(hca);
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "MAP_EQ", 0x012, .run = map_eq },
};

static void create(struct hca *hca)
{
	static const char *const answers[] = { "works", "refused", "silent", NULL };
	struct events *events = g_new0(struct events, 1);

	hca->events = events;
	commands_register(hca, commands, ARRAY_SIZE(commands));
	for (unsigned int type = 0; type < EVENT_TYPES; type++)
		events->delivered[type] = counter(hca, "events.%s", event_name(type));
	counter_expose(hca, &events->dropped, "unmapped-events");
	setting_register(hca, "event-delay", &events->delay, UINT32_MAX,
			 "microseconds by which events of QPs, CQs and SRQs come late");
	setting_register_words(hca, "lone-command-eq", &events->lone_command_eq, answers,
			       "an EQ for commands alone works, is refused, or stays silent");
}

static void forget(struct hca *hca)
{
	timer_stop(&hca->events->timer);
	g_queue_clear_full(&hca->events->late, g_free);
	unmap_types(hca->events, UINT64_MAX);
}

static void destroy(struct hca *hca)
{
	forget(hca);
	g_free(hca->events);
}

const struct part event_part = { .create = create, .close = forget, .destroy = destroy };
