// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Device-managed steering. A rule has a type, a priority, a QP and parts to match (parts.c).
 * The lowest priority that matches wins. Equal rules share the frame, unless one is exclusive.
 */
#include "ethernet.h"

#define RULE_HEADER	16

enum rule_type {
	TYPE_MATCH = 0, TYPE_DEFAULT = 1, TYPE_MULTICAST_DEFAULT = 3, TYPE_SNIFF_RECEIVED = 4,
	TYPE_SNIFF_SENT = 5, TYPE_COPY_UNICAST = 6, TYPE_COPY_MULTICAST = 7,
};

enum {
	FLOW_PRIORITY = FIELD(0x00, 31, 16),
	FLOW_TYPE = FIELD(0x00, 15, 8),
	FLOW_LOOPBACK = FLAG(0x00, 3),
	FLOW_EXCLUSIVE = FLAG(0x00, 2),
	FLOW_LAST_FIRST = FLAG(0x00, 0),
	FLOW_PORT = FIELD(0x04, 7, 0),
	FLOW_QPN = FIELD(0x08, 23, 0),
};

static const struct layout_field fields[] = {
	NAMED(FLOW_PRIORITY), NAMED(FLOW_TYPE), NAMED(FLOW_LOOPBACK), NAMED(FLOW_EXCLUSIVE),
	NAMED(FLOW_LAST_FIRST), NAMED(FLOW_PORT), NAMED(FLOW_QPN),
};

static const struct layout layout = LAYOUT(RULE_HEADER, fields);

struct rule {
	u64 handle;
	size_t bytes;		/* of the parts */
	u8 header[RULE_HEADER];
	u8 parts[];
};

struct rules {
	GPtrArray *all;		/* by priority, and within one in the order of their flags */
	u64 count;
};

/* What to match: a frame, or else the GID of a multicast group. */
struct query {
	unsigned int port;
	enum rule_type type;
	const struct arrival *arrival;
	const u8 *gid;
};

static const struct rule *rule_at(const struct hca *hca, size_t i)
{
	return hca->rules->all->pdata[i];
}

static bool matches(const struct rule *rule, const struct query *query)
{
	if (get(rule->header, FLOW_TYPE) != query->type ||
	    get(rule->header, FLOW_PORT) != query->port)
		return false;
	if (query->gid)
		return parts_match_group(rule->parts, rule->bytes, query->gid);
	return parts_match_frame(&query->arrival->frame, rule->parts, rule->bytes,
				 query->type != TYPE_MATCH);
}

/* Returns whether any rule matched. */
static bool collect(const struct hca *hca, const struct query *query, struct targets *targets)
{
	const struct rule *winner = NULL;
	size_t before = targets->count;

	for (size_t i = 0; i < hca->rules->all->len; i++) {
		const struct rule *rule = rule_at(hca, i);

		if (winner && get(rule->header, FLOW_PRIORITY) > get(winner->header, FLOW_PRIORITY))
			break;
		if (!matches(rule, query))
			continue;
		winner = rule;
		if (get(rule->header, FLOW_EXCLUSIVE))
			targets->count = before;
		targets_add(targets, get(rule->header, FLOW_QPN) |
				     !get(rule->header, FLOW_LOOPBACK) * MEMBER_BLOCK_LOOPBACK);
		if (get(rule->header, FLOW_EXCLUSIVE))
			break;
	}
	return winner;
}

static bool collect_type(const struct arrival *arrival, enum rule_type type,
			 struct targets *targets)
{
	return collect(arrival->hca, &(struct query){ arrival->port->number, type, arrival },
		       targets);
}

void rules_find(const struct arrival *arrival, struct targets *targets)
{
	bool group = mac_is_group(arrival->frame.outer.dmac);

	if (!collect_type(arrival, TYPE_MATCH, targets) &&
	    !(group && collect_type(arrival, TYPE_MULTICAST_DEFAULT, targets)))
		collect_type(arrival, TYPE_DEFAULT, targets);
	collect_type(arrival, group ? TYPE_COPY_MULTICAST : TYPE_COPY_UNICAST, targets);
}

void rules_find_sniffers(const struct arrival *arrival, enum direction direction,
			 struct targets *targets)
{
	collect_type(arrival, direction == SENT ? TYPE_SNIFF_SENT : TYPE_SNIFF_RECEIVED, targets);
}

size_t rules_find_group(struct hca *hca, unsigned int port, const u8 *gid,
			u32 members[MCG_MAX_MEMBERS])
{
	struct targets targets;

	targets.count = 0;
	collect(hca, &(struct query){ port, TYPE_MATCH, .gid = gid }, &targets);
	memcpy(members, targets.members, targets.count * sizeof(*members));
	return targets.count;
}

/* Of the rules for groups, or of those for frames. */
size_t rules_naming(const struct hca *hca, u32 qpn, bool groups)
{
	size_t count = 0;

	for (size_t i = 0; i < hca->rules->all->len; i++) {
		const struct rule *rule = rule_at(hca, i);

		count += get(rule->header, FLOW_QPN) == qpn &&
			 parts_are_for_group(rule->parts, rule->bytes) == groups;
	}
	return count;
}

static const char *find_fault(struct hca *hca, struct command *command, size_t bytes)
{
	enum rule_type type = get(command->in, FLOW_TYPE);

	if (bytes < RULE_HEADER || bytes > MAILBOX_BYTES)
		return "an impossible size";
	if (type > TYPE_COPY_MULTICAST || (type > TYPE_DEFAULT && type < TYPE_MULTICAST_DEFAULT))
		return "an unknown type";
	if (type >= TYPE_COPY_UNICAST && !card_offers(hca, FEATURE_COPY_RULES))
		return "a type that the card lacks";
	return parts_check(hca, command->in + RULE_HEADER, bytes - RULE_HEADER,
			   tracing(hca) ? command->notes : NULL);
}

/* Rules that differ only in their QP and flags share an entry of the table. */
static bool has_room(const struct hca *hca, const struct rule *new)
{
	u64 most = hca->ethernet->quirks.max_rules ?: icm_table(hca, ICM_MCG)->entries, alike = 0;

	for (size_t i = 0; i < hca->rules->all->len; i++) {
		const struct rule *rule = rule_at(hca, i);

		alike += rule->bytes == new->bytes &&
			 !memcmp(rule->parts, new->parts, new->bytes) &&
			 field_equal(rule->header, new->header, FLOW_PRIORITY) &&
			 field_equal(rule->header, new->header, FLOW_TYPE) &&
			 field_equal(rule->header, new->header, FLOW_PORT);
	}
	return hca->rules->count < most && alike < limits(hca)->rule_members;
}

static void insert(struct hca *hca, struct rule *new)
{
	u32 before = get(new->header, FLOW_PRIORITY) + !get(new->header, FLOW_LAST_FIRST);
	size_t at = 0;

	while (at < hca->rules->all->len && get(rule_at(hca, at)->header, FLOW_PRIORITY) < before)
		at++;
	g_ptr_array_insert(hca->rules->all, at, new);
	hca->rules->count++;
}

static enum status require_managed(struct hca *hca, const struct command *command)
{
	if (!card_offers(hca, FEATURE_MANAGED_STEERING))
		return command_not_offered(hca, command);
	return steering_require(hca, command, STEERING_MANAGED);
}

static enum status attach(struct hca *hca, struct command *command)
{
	g_autofree struct rule *rule = NULL;
	size_t bytes = (size_t)command->in_modifier * sizeof(u32);
	enum status status = require_managed(hca, command);
	const char *fault;

	if (status)
		return status;
	if (!port_named(hca, command, get(command->in, FLOW_PORT)))
		return STATUS_BAD_PARAMETER;
	fault = find_fault(hca, command, bytes);
	if (fault)
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_BAD_RULE, "a rule has %s", fault);

	rule = g_malloc(sizeof(*rule) + bytes - RULE_HEADER);
	/* Both halves of a handle matter, and neither is 0. */
	rule->handle = hca_random(hca) | BIT(63) | BIT(0);
	rule->bytes = bytes - RULE_HEADER;
	memcpy(rule->header, command->in, RULE_HEADER);
	memcpy(rule->parts, command->in + RULE_HEADER, rule->bytes);
	if (!has_room(hca, rule))
		return STATUS_OVER_LIMIT;
	command->out_value = rule->handle;
	insert(hca, g_steal_pointer(&rule));
	return STATUS_OK;
}

static enum status detach(struct hca *hca, struct command *command)
{
	enum status status = require_managed(hca, command);

	if (status)
		return status;
	for (size_t i = 0; i < hca->rules->all->len; i++) {
		if (rule_at(hca, i)->handle != command->in_value)
			continue;
		g_ptr_array_remove_index(hca->rules->all, i);
		hca->rules->count--;
		steering_changed(hca);
		return STATUS_OK;
	}
	return refuse(hca, STATUS_BAD_PARAMETER, RULE_BAD_HANDLE,
		      "no rule has the handle %#" PRIx64, command->in_value);
}

static const struct command_type commands[] = {
	{ "FLOW_ATTACH", 0x065, .in = &layout, .returns_value = true, .run = attach },
	{ "FLOW_DETACH", 0x066, .run = detach },
};

static void create(struct hca *hca)
{
	hca->rules = g_new0(struct rules, 1);
	hca->rules->all = g_ptr_array_new_with_free_func(g_free);
	commands_register(hca, commands, ARRAY_SIZE(commands));
	counter_expose(hca, &hca->rules->count, "objects.rule");
}

static void forget(struct hca *hca)
{
	g_ptr_array_set_size(hca->rules->all, 0);
	hca->rules->count = 0;
}

static void destroy(struct hca *hca)
{
	g_ptr_array_unref(hca->rules->all);
	g_free(hca->rules);
}

const struct part rules_part = { .create = create, .close = forget, .destroy = destroy };
