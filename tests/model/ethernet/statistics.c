// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * DUMP_ETH_STATS. The counters are kept as the mailbox has them, so each wraps at its own width.
 * A group has a place for each priority, one for untagged frames and, if sent, one for loopback.
 */
#include "ethernet.h"

#define CLEAR			BIT(8)
#define PAUSE_COUNTERS		BIT(12)
#define PAUSE_STRIDE		64
#define PAUSE_SENT_AT		0x18

enum { PLACE_UNTAGGED = PRIORITIES, PLACE_LOOPBACK };
/* Those for lengths come first. The last two are triple groups. */
enum {
	GROUP_TOO_LONG = 9, GROUP_BROADCAST, GROUP_MULTICAST, GROUP_UNICAST, GROUP_BYTES,
	GROUP_FRAMES = GROUP_BYTES + 3,
};

enum { BYTES_FRAMED, BYTES_UNFRAMED, BYTES_GOOD, TRIPLE };
enum { FRAMES_ALL, FRAMES_TAGGED };

enum {
	PAUSE_FRAMES = FIELD64(0x00),
	PAUSE_MICROSECONDS = FIELD64(0x08),
	PAUSE_TRANSITIONS = FIELD64(0x10),
};

static const struct layout_field fields[] = {
	NAMED(STAT_CONTROL), NAMED(STAT_LENGTH_WRONG), NAMED(STAT_LENGTH_OUT_OF_RANGE),
	NAMED(STAT_TOO_LONG), NAMED(STAT_PCS_ERRORS), NAMED(STAT_JABBER), NAMED(STAT_BAD_FCS),
	NAMED(STAT_RUNT), NAMED(STAT_SHORT), NAMED(STAT_DROPPED), NAMED(STAT_OVERFLOW),
	NAMED(STAT_DROPPED_FOR_LENGTH), NAMED(STAT_GOOD), NAMED(STAT_SEND_DROPPED),
};

static const struct layout layout = PARTIAL_LAYOUT(STATISTICS_BYTES, fields);

static void add(u8 *base, u32 field, u64 amount)
{
	put(base, field, get(base, field) + amount);
}

void statistics_add(struct hca *hca, const struct port *port, enum statistic statistic)
{
	add(ethernet_of(hca, port)->statistics, statistic, 1);
}

/* One direction's groups, and a frame's place in them. */
struct tally {
	u8 *groups;
	unsigned int places, place;
};

static struct tally tally_of(struct hca *hca, const struct port *port, const struct frame *frame,
			     enum direction direction)
{
	return (struct tally){
		ethernet_of(hca, port)->statistics + (direction == SENT ? 0x598 : 0),
		1 + (direction == SENT ? PLACE_LOOPBACK : PLACE_UNTAGGED),
		frame->outer.tag_type ? frame_priority(frame) : PLACE_UNTAGGED,
	};
}

static void count(struct tally tally, unsigned int group)
{
	add(tally.groups + (group * tally.places + tally.place) * sizeof(u64), FIELD64(0), 1);
}

static void count_triple(struct tally tally, unsigned int group, unsigned int which, u64 amount)
{
	size_t index = group * tally.places + tally.place * TRIPLE + which;

	add(tally.groups + index * sizeof(u64), FIELD64(0), amount);
}

static unsigned int length_group(size_t bytes)
{
	static const size_t longest[] = { 64, 127, 255, 511, 1023, 1518, 1522, 1548 };
	unsigned int group = 0;

	while (group < ARRAY_SIZE(longest) && bytes > longest[group])
		group++;
	return group;
}

void statistics_frame(struct hca *hca, const struct port *port, const struct frame *frame,
		      enum direction direction, bool looped)
{
	struct tally tally = tally_of(hca, port, frame, direction);
	size_t bytes = frame->length + FCS_BYTES;

	if (looped)
		tally.place = PLACE_LOOPBACK;
	count(tally, length_group(bytes));
	if (frame->outer.dmac == BROADCAST_MAC)
		count(tally, GROUP_BROADCAST);
	else
		count(tally, mac_is_group(frame->outer.dmac) ? GROUP_MULTICAST : GROUP_UNICAST);
	count_triple(tally, GROUP_BYTES, BYTES_FRAMED, bytes);
	count_triple(tally, GROUP_BYTES, BYTES_UNFRAMED, frame->length - frame->outer.network);
	count_triple(tally, GROUP_BYTES, BYTES_GOOD, bytes);
	count_triple(tally, GROUP_FRAMES, FRAMES_ALL, 1);
	count_triple(tally, GROUP_FRAMES, FRAMES_TAGGED, !!frame->outer.tag_type);
	if (direction == RECEIVED)
		statistics_add(hca, port, STAT_GOOD);
}

void statistics_too_long(struct hca *hca, const struct port *port, const struct frame *frame,
			 enum direction direction)
{
	count(tally_of(hca, port, frame, direction), GROUP_TOO_LONG);
	count_drop(hca, port, DROP_TOO_LONG);
	if (direction == RECEIVED) {
		statistics_add(hca, port, STAT_TOO_LONG);
		statistics_add(hca, port, STAT_DROPPED_FOR_LENGTH);
	}
}

static void dump_pauses(struct flow_control *flow, u8 *out, bool clear)
{
	for (unsigned int priority = 0; priority < PRIORITIES; priority++, out += PAUSE_STRIDE) {
		put(out, PAUSE_FRAMES, flow->counters[priority].frames);
		put(out, PAUSE_MICROSECONDS, flow->counters[priority].nanoseconds / USEC);
		put(out, PAUSE_TRANSITIONS, flow->counters[priority].transitions);
	}
	if (clear)
		memset(flow->counters, 0, sizeof(flow->counters));
}

static enum status dump(struct hca *hca, struct command *command)
{
	u32 number = command->in_modifier & ~(CLEAR | PAUSE_COUNTERS);
	const struct port *port = ethernet_port_named(hca, command, number);
	bool clear = command->in_modifier & CLEAR;
	struct ethernet_port *eth;

	if (!port)
		return STATUS_BAD_PARAMETER;
	eth = ethernet_of(hca, port);
	if (command->in_modifier & PAUSE_COUNTERS) {
		if (!card_offers(hca, FEATURE_PAUSE_COUNTERS))
			return command_not_offered(hca, command);
		dump_pauses(&eth->flow[RECEIVED], command->out, clear);
		dump_pauses(&eth->flow[SENT], command->out + PAUSE_SENT_AT, clear);
		return STATUS_OK;
	}
	memcpy(command->out, eth->statistics, STATISTICS_BYTES);
	if (clear)
		memset(eth->statistics, 0, STATISTICS_BYTES);
	return STATUS_OK;
}

static bool add_to_counter(struct hca *hca, char **argv, GString *reply)
{
	const struct port *port = ethernet_port_argument(hca, argv[0], reply);
	u64 amount;

	if (!port || !control_number(argv[2], 0, UINT64_MAX, &amount, reply))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		g_autofree char *name = layout_field_name(&fields[i]);

		if (!strcmp(name, argv[1])) {
			add(ethernet_of(hca, port)->statistics, fields[i].field, amount);
			return true;
		}
	}
	g_string_printf(reply, "no statistic is called '%s'; see 'fields DUMP_ETH_STATS'", argv[1]);
	return false;
}

static const struct control controls[] = {
	{ "count", "PORT FIELD AMOUNT", "add to a counter of DUMP_ETH_STATS, as to make it wrap",
	  3, 3, add_to_counter },
};

static const struct command_type commands[] = {
	{ "DUMP_ETH_STATS", 0x049, .out = &layout, .run = dump },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
	controls_register(hca, controls, ARRAY_SIZE(controls));
}

const struct part statistics_part = { .create = create };
