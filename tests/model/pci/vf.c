// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A virtual function's configuration space, BAR and resets. A reset stops its DMA and destroys
 * nothing: the PF's driver is told, cleans up with ordinary commands, and says when it is done.
 */
#include <linux/pci_regs.h>

#include "pci.h"
#include "queues/queues.h"
#include "sriov.h"

#define DEVICE_CONTROL		(HCA_CAP_EXPRESS + PCI_EXP_DEVCTL)
#define USUAL_ACK_DELAY_MS	1

/* The start of the BAR, after the channel's two words. */
enum {
	VF_CAN_RESET = FLAG(0x08, 30),
	VF_FLAGS = FIELD32(0x0c),
	VF_RESET_REQUEST = FLAG(0x0c, 16),
	VF_OFFLINE = FLAG(0x0c, 9),
	VF_RESET_ACK = FLAG(0x0c, 8),
	VF_REGISTER_BYTES = 0x10,
};

enum { ONLINE_WHEN_ARMED, ONLINE_AT_INIT, ONLINE_ALWAYS };

struct vf {
	bool request, ack;	/* the reset toggles */
	bool reset_pending;	/* until INFORM_FLR_DONE */
	bool reported;		/* the PF has had the event for that */
	struct timer ack_timer;
	u64 flrs, reset_requests, resets_done;
};

struct vfs {
	struct vf vf[MAX_FUNCTIONS];
	u64 can_reset, ack_delay, online, flr_offline, flr_clears_channel, disable_resets;
};

static struct vf *state_of(const struct function *function)
{
	return &function->hca->vfs->vf[function->number];
}

void vfs_report_resets(struct hca *hca)
{
	u8 eqe[EQE_BYTES];
	u32 eqn;

	if (!hca_running(hca) || !event_route(hca, EVENT_FUNCTION_RESET, &eqn))
		return;
	for (unsigned int number = 1; number <= hca->sriov->built; number++) {
		struct vf *vf = &hca->vfs->vf[number];

		if (!vf->reset_pending || vf->reported)
			continue;
		vf->reported = true;
		event_prepare(hca, eqe, EVENT_FUNCTION_RESET, 0);
		put(eqe, RESET_FUNCTION, number);
		event_post(hca, eqe);
	}
}

/* Resets that come before INFORM_FLR_DONE count as one, so that they cannot flood the PF's EQ. */
static void stop(struct function *function, const char *cause)
{
	struct hca *hca = function->hca;

	trace(hca, "state %s function=0x%x", cause, function->number);
	channel_interrupt(function, false);
	if (function->number > hca->sriov->served)
		return;
	function->stopped = true;
	state_of(function)->reset_pending = true;
	vfs_report_resets(hca);
}

static void resume(struct function *function)
{
	function->stopped = false;
	state_of(function)->reset_pending = false;
	state_of(function)->reported = false;
}

void vf_try_resume(struct function *vf)
{
	if (vf->stopped && !vf->hca->vfs->flr_offline && !function_objects(vf))
		vf->stopped = false;
}

static void clear_toggles(struct function *function)
{
	struct vf *vf = state_of(function);

	timer_stop(&vf->ack_timer);
	vf->request = false;
	vf->ack = false;
	channel_interrupt(function, true);
}

void vf_set_present(struct function *vf, bool present)
{
	struct hca *hca = vf->hca;

	vf->present = present;
	clear_toggles(vf);
	if (present)
		vf->opaque = hca->host.vf_opaque(hca->host.opaque, vf->number);
	else if (hca->vfs->disable_resets && hca_running(hca))
		stop(vf, "VF_DISABLED");
	/* An event that has gone out is still owed its command. */
	else if (!state_of(vf)->reported)
		resume(vf);
}

u32 vf_config_read(struct function *vf, unsigned int offset, unsigned int size, u32 stored)
{
	return vf->present && !vf->hca->absent ? stored : BIT(8 * size) - 1;
}

bool vf_config_write(struct function *vf, unsigned int offset, unsigned int size, u32 value)
{
	if (!vf->present || vf->hca->absent)
		return false;
	if (DEVICE_CONTROL + 1 - offset < size &&
	    (u64)value << 8 * (offset % sizeof(u32)) & PCI_EXP_DEVCTL_BCR_FLR) {
		state_of(vf)->flrs++;
		stop(vf, "VF_FLR");
		if (vf->hca->vfs->flr_clears_channel)
			clear_toggles(vf);
	}
	return true;
}

static bool is_offline(const struct function *function)
{
	const struct hca *hca = function->hca;

	if (hca->vfs->flr_offline && state_of(function)->reset_pending)
		return true;
	if (hca->vfs->online == ONLINE_ALWAYS)
		return false;
	return hca->stage != STAGE_OPEN || function->number > hca->sriov->served ||
	       (hca->vfs->online == ONLINE_WHEN_ARMED && !channel_was_armed(hca));
}

/* A VF cannot know when the PF resets the card, so an access meanwhile is no violation. */
static bool decodes(const struct function *vf)
{
	return vf->present && pci_is_reachable(vf->hca) &&
	       config_peek(vf->hca->physical, HCA_CAP_SRIOV + PCI_SRIOV_CTRL, 2) &
	       PCI_SRIOV_CTRL_MSE;
}

void vf_bar_read(struct function *vf, u64 offset, u8 *data, unsigned int size)
{
	u8 words[VF_REGISTER_BYTES] = {};
	struct hca *hca = vf->hca;

	BLAME(vf);
	if (!decodes(vf))
		return;
	if (offset >= VF_REGISTER_BYTES) {
		violation(hca, RULE_WRITE_ONLY_REGISTER, "read of BAR 2 offset %#" PRIx64, offset);
	} else if (offset < CHANNEL_FUNCTION_BYTES) {
		channel_read(vf, offset, data, size);
	} else if (pci_whole_words(hca, offset, size)) {
		put(words, VF_CAN_RESET, hca->vfs->can_reset);
		put(words, VF_RESET_REQUEST, state_of(vf)->request);
		put(words, VF_RESET_ACK, state_of(vf)->ack);
		put(words, VF_OFFLINE, is_offline(vf));
		memcpy(data, words + offset, size);
	}
}

static void acknowledge(struct hca *hca, struct timer *timer)
{
	struct vf *vf = container_of(timer, struct vf, ack_timer);

	vf->ack = vf->request;
}

static void write_flags(struct function *function, u32 value)
{
	struct vf *vf = state_of(function);
	struct hca *hca = function->hca;
	u8 words[VF_REGISTER_BYTES];

	put(words, FIELD64(0x08), value);
	if (get(words, VF_RESET_REQUEST) == vf->request)
		return;
	vf->request = !vf->request;
	if (!hca->vfs->can_reset)
		return;
	vf->reset_requests++;
	stop(function, "VF_RESET_REQUEST");
	timer_start(hca, &vf->ack_timer, hca->vfs->ack_delay * MSEC, acknowledge);
}

static void write_own_words(struct function *vf, u64 offset, const u8 *data, unsigned int size)
{
	if (!pci_whole_words(vf->hca, offset, size))
		return;
	if (offset == field_offset(VF_FLAGS))
		write_flags(vf, load32(data));
	else
		violation(vf->hca, RULE_REGISTER_NOT_WRITABLE, "BAR 2 offset %#" PRIx64, offset);
}

/* After a reset, or while its PF tears it down, a VF may ring for queues that have gone. */
static void write_doorbell(struct function *vf, u64 offset, const u8 *data, unsigned int size)
{
	if (vf->stopped || !function_objects(vf))
		return;
	vf->hca->blame.excused = vf->evicted;
	pci_uar_write(vf, offset, data, size);
}

void vf_bar_write(struct function *vf, u64 offset, const u8 *data, unsigned int size)
{
	BLAME(vf);

	if (!decodes(vf))
		return;
	if (offset < CHANNEL_FUNCTION_BYTES)
		channel_write(vf, offset, data, size);
	else if (offset < VF_REGISTER_BYTES)
		write_own_words(vf, offset, data, size);
	else
		write_doorbell(vf, offset, data, size);
}

void vf_note_removal(struct function *owner)
{
	if (owner->number && !channel_has_command(owner))
		owner->evicted = true;
}

static enum status inform_flr_done(struct hca *hca, struct command *command)
{
	u32 number = command->in_modifier;
	struct function *function;

	if (!sriov_offered(hca))
		return command_not_offered(hca, command);
	/* The function may have been disabled since the event. */
	if (number > hca->sriov->built || !hca->vfs->vf[number].reset_pending) {
		if (!function_named(hca, command, number))
			return STATUS_BAD_PARAMETER;
		violation(hca, RULE_NO_FLR_PENDING, "INFORM_FLR_DONE for function %u", number);
		return STATUS_OK;
	}
	function = hca->functions[number];
	if (function_objects(function))
		violation(hca, RULE_FLR_WITH_OBJECTS, "function %u still owns %" PRIu64, number,
			  function_objects(function));
	state_of(function)->resets_done++;
	resume(function);
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "INFORM_FLR_DONE", 0x05b, .run = inform_flr_done },
};

/* Unlike a reset through sysfs, this needs no lock of the device and leaves its driver bound. */
static bool inject_flr(struct hca *hca, char **argv, GString *reply)
{
	u64 number;

	if (!control_vf(hca, argv[0], &number, reply))
		return false;
	if (!hca->functions[number]->present) {
		g_string_printf(reply, "function %s is not enabled", argv[0]);
		return false;
	}
	return vf_config_write(hca->functions[number], DEVICE_CONTROL, 2, PCI_EXP_DEVCTL_BCR_FLR);
}

static const struct control controls[] = {
	{ "flr", "FUNCTION", "reset a virtual function, but not its configuration space", 1, 1,
	  inject_flr },
};

void vf_expose_counters(struct function *vf)
{
	struct vf *state = state_of(vf);

	counter_expose(vf->hca, &state->flrs, "function%u.flrs", vf->number);
	counter_expose(vf->hca, &state->reset_requests, "function%u.reset-requests", vf->number);
	counter_expose(vf->hca, &state->resets_done, "function%u.resets-done", vf->number);
	counter(vf->hca, "function%u.excused", vf->number);
}

static void create(struct hca *hca)
{
	static const char *const moments[] = { "armed", "init", "always", NULL };
	struct vfs *vfs = g_new0(struct vfs, 1);

	hca->vfs = vfs;
	vfs->can_reset = true;
	vfs->ack_delay = USUAL_ACK_DELAY_MS;
	vfs->flr_offline = true;
	commands_register(hca, commands, ARRAY_SIZE(commands));
	controls_register(hca, controls, ARRAY_SIZE(controls));
	setting_register(hca, "vf-reset", &vfs->can_reset, 1, "a VF may ask for its own reset");
	setting_register(hca, "vf-reset-delay", &vfs->ack_delay, UINT32_MAX,
			 "milliseconds until that is acknowledged");
	setting_register_words(hca, "vf-online", &vfs->online, moments,
			       "a VF is online once the channel is armed, at init, or always");
	setting_register(hca, "flr-offline", &vfs->flr_offline, 1,
			 "a VF that was reset is offline until INFORM_FLR_DONE");
	setting_register(hca, "flr-clears-channel", &vfs->flr_clears_channel, 1,
			 "FLR zeroes the VF's words");
	setting_register(hca, "disable-resets", &vfs->disable_resets, 1,
			 "disabling VFs raises event 0x1c for each");
}

/* The next driver has had no event. */
static void forget_events(struct hca *hca)
{
	for (unsigned int number = 1; number <= hca->sriov->built; number++)
		hca->vfs->vf[number].reported = false;
}

static void reset(struct hca *hca)
{
	for (unsigned int number = 1; number <= hca->sriov->built; number++) {
		clear_toggles(hca->functions[number]);
		resume(hca->functions[number]);
	}
}

static void destroy(struct hca *hca)
{
	g_free(hca->vfs);
}

const struct part vf_part = { create, forget_events, reset, destroy };
