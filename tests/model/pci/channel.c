// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The communication channel: a request word and a reply word for each function, and event 0x18.
 * The card knows only their toggles. The model also knows the request that runs a command, and
 * uses that only to tell whose fault something is.
 */
#include "pci.h"
#include "queues/event.h"
#include "sriov.h"

/* There are words for function 127, which no card can have. */
#define CHANNEL_FUNCTIONS	128
#define POST_COMMAND		5

enum {
	CHANNEL_REQUEST = FIELD32(0x00),
	REQUEST_TOGGLE = FLAG(0x00, 31),
	REQUEST_COMMAND = FIELD(0x00, 23, 16),
	CHANNEL_REPLY = FIELD32(0x04),
	REPLY_TOGGLE = FLAG(0x04, 31),
	REPLY_ERROR = FLAG(0x04, 17),
};

enum { REPORT_WRITES, REPORT_TOGGLES };

/* How far the PF has got with a posted command. The first thing that it reads is the vHCR. */
enum progress { UNTRACKED, POSTED, FETCHED };

struct channel {
	struct slot {
		u8 words[CHANNEL_FUNCTION_BYTES];
		bool written;		/* the request word, since the last event */
		bool unanswered;	/* the PF may be busy with an earlier request */
		enum progress progress;
		u64 vhcr;
	} slots[CHANNEL_FUNCTIONS];
	bool armed, was_armed;
	u64 reports, noise;
};

static bool toggles_differ(const struct slot *slot)
{
	return get(slot->words, REQUEST_TOGGLE) != get(slot->words, REPLY_TOGGLE);
}

static void name_function(u8 *eqe, unsigned int number)
{
	put(eqe, FLAG(field_offset(WAITING_FUNCTIONS) + number / 32 * sizeof(u32), number % 32), 1);
}

static void report(struct hca *hca)
{
	struct channel *channel = hca->channel;
	unsigned int served = hca->sriov->served;
	bool any = false;
	u8 eqe[EQE_BYTES];

	if (!channel->armed || !hca_running(hca))
		return;
	event_prepare(hca, eqe, EVENT_CHANNEL, 0);
	memset(field_bytes(eqe, WAITING_FUNCTIONS), 0, CHANNEL_FUNCTIONS / 8);
	for (unsigned int number = 1; number <= served; number++) {
		struct slot *slot = &channel->slots[number];

		if (channel->reports == REPORT_TOGGLES ? toggles_differ(slot) : slot->written) {
			name_function(eqe, number);
			any = true;
		}
		slot->written = false;
	}
	if (!any)
		return;
	if (channel->noise)
		name_function(eqe, hca_random(hca) % CHANNEL_FUNCTIONS);
	channel->armed = false;
	BLAME(hca->physical);
	event_post(hca, eqe);
}

bool channel_is_at(const struct hca *hca, u64 offset)
{
	return sriov_offered(hca) &&
	       offset - CHANNEL_OFFSET < CHANNEL_FUNCTIONS * CHANNEL_FUNCTION_BYTES;
}

static struct slot *slot_at(const struct function *by, u64 offset)
{
	return &by->hca->channel->slots[by->number + offset / CHANNEL_FUNCTION_BYTES];
}

void channel_read(struct function *by, u64 offset, u8 *data, unsigned int size)
{
	if (pci_whole_words(by->hca, offset, size))
		memcpy(data, slot_at(by, offset)->words + offset % CHANNEL_FUNCTION_BYTES, size);
}

static bool has_command(const struct slot *slot)
{
	return toggles_differ(slot) && get(slot->words, REQUEST_COMMAND) == POST_COMMAND;
}

bool channel_has_command(const struct function *vf)
{
	return has_command(slot_at(vf, 0));
}

static void note_request(struct slot *slot)
{
	slot->progress = has_command(slot) && !slot->unanswered ? POSTED : UNTRACKED;
	slot->unanswered |= toggles_differ(slot);
}

static void check_reply(struct hca *hca, struct slot *slot)
{
	if (toggles_differ(slot))
		return;
	if (slot->progress == FETCHED && !get(slot->words, REPLY_ERROR))
		violation(hca, RULE_EARLY_REPLY,
			  "function %td is answered before its vHCR is written",
			  slot - hca->channel->slots);
	slot->progress = UNTRACKED;
	slot->unanswered = false;
}

void channel_write(struct function *by, u64 offset, const u8 *data, unsigned int size)
{
	unsigned int at = offset % CHANNEL_FUNCTION_BYTES;
	struct slot *slot = slot_at(by, offset);

	if (!pci_whole_words(by->hca, offset, size))
		return;
	memcpy(slot->words + at, data, size);
	if (by->number) {
		slot->written |= at == field_offset(CHANNEL_REQUEST);
		note_request(slot);
		report(by->hca);
	} else if (at == field_offset(CHANNEL_REPLY)) {
		check_reply(by->hca, slot);
	} else {
		slot->progress = UNTRACKED;
	}
}

void channel_interrupt(const struct function *vf, bool clear)
{
	struct slot *slot = slot_at(vf, 0);

	slot->progress = UNTRACKED;
	if (clear)
		*slot = (struct slot) { .unanswered = slot->unanswered };
}

void channel_note_copy(const struct function *vf, u64 address, bool to_vf)
{
	struct slot *slot = slot_at(vf, 0);

	if (slot->progress == POSTED && !to_vf) {
		slot->progress = FETCHED;
		slot->vhcr = address;
	} else if (to_vf && address == slot->vhcr) {
		slot->progress = UNTRACKED;
	}
}

bool channel_was_armed(const struct hca *hca)
{
	return hca->channel->was_armed;
}

static enum status arm(struct hca *hca, struct command *command)
{
	if (!sriov_offered(hca))
		return command_not_offered(hca, command);
	hca->channel->armed = true;
	hca->channel->was_armed = true;
	report(hca);
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "ARM_COMM_CHANNEL", 0x057, .run = arm },
};

static bool show_or_set(struct hca *hca, char **argv, GString *reply)
{
	u64 number, request, answer;
	u8 *words;

	if (!control_vf(hca, argv[0], &number, reply))
		return false;
	words = hca->channel->slots[number].words;
	if (!argv[1]) {
		g_string_printf(reply, "0x%08x 0x%08x\n", load32(words),
				load32(words + sizeof(u32)));
		return true;
	}
	if (!control_number(argv[1], 0, UINT32_MAX, &request, reply) ||
	    !control_number(argv[2] ?: "0", 0, UINT32_MAX, &answer, reply))
		return false;
	channel_interrupt(hca->functions[number], true);
	put(words, CHANNEL_REQUEST, request);
	put(words, CHANNEL_REPLY, answer);
	return true;
}

static const struct control controls[] = {
	{ "channel", "FUNCTION [REQUEST [REPLY]]",
	  "print a function's two words, or leave stale ones", 1, 3, show_or_set },
};

static void create(struct hca *hca)
{
	static const char *const causes[] = { "writes", "toggles", NULL };

	hca->channel = g_new0(struct channel, 1);
	commands_register(hca, commands, ARRAY_SIZE(commands));
	controls_register(hca, controls, ARRAY_SIZE(controls));
	setting_register_words(hca, "channel-reports", &hca->channel->reports, causes,
			       "event 0x18 tells of writes, or of toggles while they differ");
	setting_register(hca, "channel-noise", &hca->channel->noise, 1,
			 "event 0x18 also names a function at random, enabled or not");
}

static void disarm(struct hca *hca)
{
	hca->channel->armed = false;
	hca->channel->was_armed = false;
}

static void reset(struct hca *hca)
{
	memset(hca->channel->slots, 0, sizeof(hca->channel->slots));
}

static void destroy(struct hca *hca)
{
	g_free(hca->channel);
}

const struct part channel_part = { create, disarm, reset, destroy };
