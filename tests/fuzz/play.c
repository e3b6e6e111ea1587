// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Plays a script on two adapters, through hca.h. */
#include <stdlib.h>

#include "ethernet/frame.h"
#include "fuzz.h"
#include "hca.h"

#define CONFIG_BYTES	4096
/* The most that a CPU combines into one write. */
#define LARGEST_ACCESS	64
#define LAST_RUNS	16

/* To the model's callbacks, a function is its configuration space. */
static struct unit {
	u8 config[CONFIG_BYTES];
	u8 vf_config[HCA_MAX_VFS][CONFIG_BYTES];
	struct hca *hca;
	struct hca_pci_identity identity;
	u64 deadline;
} units[UNITS];

static u8 *config_of(void *function)
{
	return function;
}

static void *vf_opaque(void *unit, unsigned int function)
{
	g_assert(function >= 1 && function <= ((struct unit *)unit)->identity.vfs);
	return ((struct unit *)unit)->vf_config[function - 1];
}

static unsigned int function_of(const struct unit *unit, const struct step_header *head)
{
	return head->argument / FUNCTION_UNIT % (unit->identity.vfs + 1);
}

static u32 config_peek(void *unit, unsigned int offset, unsigned int size)
{
	u32 value = 0;

	g_assert(offset + size <= CONFIG_BYTES);
	memcpy(&value, config_of(unit) + offset, size);
	return le32toh(value);
}

static void config_poke(void *unit, unsigned int offset, unsigned int size, u32 value)
{
	u32 little = htole32(value);

	g_assert(offset + size <= CONFIG_BYTES);
	memcpy(config_of(unit) + offset, &little, size);
}

/* That leaves the SR-IOV capability. */
static void config_reset(void *unit)
{
	memset(config_of(unit), 0, HCA_CAP_SRIOV);
}

static void msix(void *unit, unsigned int vector)
{
	g_assert(config_peek(unit, HCA_CAP_MSIX + 2, 2));
}

static void intx(void *unit, bool asserted)
{
}

static void set_timer(void *unit, u64 time)
{
	((struct unit *)unit)->deadline = time;
}

/* Whatever a work request says, what goes on the cable must be a packet or a frame. */
static void transmit(void *unit, unsigned int port, const void *frame, size_t length)
{
	struct hca *peer = units[unit == units].hca;
	const u8 *kind = frame;
	struct packet packet;

	g_assert(port >= 1 && port <= HCA_MAX_PORTS && length && length <= HCA_MAX_FRAME);
	if (*kind == HCA_FRAME_ETHERNET)
		g_assert(length > MIN_FRAME + FCS_BYTES && frame_fcs_good(kind + 1, length - 1));
	else
		g_assert(length <= 1 + MAX_PACKET);
	if (*kind == HCA_FRAME_PACKET)
		g_assert(packet_decode(&packet, kind + 1, length - 1 - VCRC_SIZE));
	if (target->cabled && peer)
		hca_api.receive(peer, port, frame, length);
}

static void trace(void *unit, const char *line)
{
	g_assert(!strchr(line, '\n'));
}

static void violation(void *unit, const char *rule, const char *detail)
{
	trace(NULL, detail);
}

static void create(struct unit *unit, const struct step *step)
{
	g_autofree char *options = g_strndup((const char *)step->data, step->head.length);
	/* Printing the fields takes longer than all else, so only one end does. */
	const struct hca_host host = {
		unit, host_dma_read, host_dma_write, config_peek, config_poke, config_reset, msix,
		intx, host_now, set_timer, transmit, violation, unit == units ? trace : NULL,
		.vf_opaque = vf_opaque,
	};
	char *error = NULL;

	g_clear_pointer(&unit->hca, hca_api.destroy);
	memset(unit->config, 0, CONFIG_BYTES);
	memset(unit->vf_config, 0, unit->identity.vfs * CONFIG_BYTES);
	unit->hca = hca_api.create(&host, options, &error);
	free(error);
	if (unit->hca)
		hca_api.identity(unit->hca, &unit->identity);
}

/* Only what a PCI bus can carry. */
static void access_bar(struct unit *unit, const struct step_header *head, u8 *data)
{
	unsigned int function = function_of(unit, head), size = MIN(head->length, LARGEST_ACCESS);
	unsigned int bar = function ? HCA_BAR_UAR : head->argument & HCA_BAR_UAR;
	u64 bytes = bar == HCA_BAR_DCS ? unit->identity.dcs_bytes : unit->identity.uar_bytes;
	u64 offset = MIN(head->address % bytes, bytes - size);

	if (!size)
		return;
	if (function && head->kind == STEP_BAR_READ)
		hca_api.vf_bar_read(unit->hca, function, offset, data, size);
	else if (function)
		hca_api.vf_bar_write(unit->hca, function, offset, data, size);
	else if (head->kind == STEP_BAR_READ)
		hca_api.bar_read(unit->hca, bar, offset, data, size);
	else
		hca_api.bar_write(unit->hca, bar, offset, data, size);
}

static void access_config(struct unit *unit, const struct step_header *head, const u8 *data)
{
	unsigned int size = head->length >= sizeof(u32) ? sizeof(u32) : MIN(head->length, 2);
	unsigned int offset = head->address % CONFIG_BYTES & -size;
	unsigned int function = function_of(unit, head);
	u32 value = 0;

	if (!size)
		return;
	memcpy(&value, data, size);
	if (function && head->kind == STEP_CONFIG_READ)
		hca_api.vf_config_read(unit->hca, function, offset, size, value);
	else if (function && hca_api.vf_config_write(unit->hca, function, offset, size,
						     le32toh(value)))
		memcpy(config_of(vf_opaque(unit, function)) + offset, data, size);
	else if (function)
		return;
	else if (head->kind == STEP_CONFIG_READ)
		hca_api.config_read(unit->hca, offset, size, config_peek(unit, offset, size));
	else if (hca_api.config_write(unit->hca, offset, size, le32toh(value)))
		memcpy(config_of(unit) + offset, data, size);
}

static void control(struct unit *unit, const struct step *step)
{
	g_autofree char *line = g_strndup((const char *)step->data, step->head.length);
	char *reply;

	hca_api.control(unit->hca, line, &reply);
	free(reply);
}

static void receive(struct unit *unit, const struct step *step)
{
	size_t prefix = step->head.kind != STEP_FRAME, length = prefix + step->head.length;
	g_autofree u8 *frame = g_malloc(length);

	if (target->cabled || !length)
		return;
	*frame = step->head.kind == STEP_ETHERNET ? HCA_FRAME_ETHERNET : HCA_FRAME_PACKET;
	memcpy(frame + prefix, step->data, step->head.length);
	hca_api.receive(unit->hca, step->head.argument, frame, length);
}

static void play_on_adapter(struct unit *unit, const struct step *step)
{
	/* A copy of the exact size, so that ASan sees an access beyond it. */
	g_autofree u8 *data = g_memdup2(step->data, step->head.length);

	switch (step->head.kind) {
	case STEP_BAR_READ:
	case STEP_BAR_WRITE:
	case STEP_DOORBELL:
		access_bar(unit, &step->head, data);
		break;
	case STEP_CONFIG_READ:
	case STEP_CONFIG_WRITE:
		access_config(unit, &step->head, data);
		break;
	case STEP_RUN:
		hca_api.timer(unit->hca);
		break;
	case STEP_PACKET:
	case STEP_ETHERNET:
	case STEP_FRAME:
		receive(unit, step);
		break;
	case STEP_CONTROL:
		control(unit, step);
		break;
	case STEP_RESET:
		config_reset(unit);
		hca_api.reset(unit->hca);
		break;
	}
}

void play_call(const struct step *step)
{
	struct unit *unit = &units[step->head.unit % UNITS];

	if (step->head.kind == STEP_CREATE)
		create(unit, step);
	else if (unit->hca)
		play_on_adapter(unit, step);
}

static u64 due(const struct unit *unit)
{
	return unit->hca ? unit->deadline : HCA_NEVER;
}

void play_finish(void)
{
	for (int run = 0; run < LAST_RUNS; run++) {
		const struct unit *unit = &units[due(&units[1]) < due(&units[0])];

		if (due(unit) == HCA_NEVER)
			break;
		host_wait_until(unit->deadline);
		hca_api.timer(unit->hca);
	}
	for (struct unit *unit = units; unit < units + UNITS; unit++)
		g_clear_pointer(&unit->hca, hca_api.destroy);
}
