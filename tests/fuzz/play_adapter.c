// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Plays a script on one whole adapter, through hca.h. */
#include <stdlib.h>

#include "fuzz.h"
#include "hca.h"

#define CONFIG_BYTES	4096

static struct hca *hca;
static struct hca_pci_identity identity;
static u8 config[CONFIG_BYTES];
static u64 deadline;

static u32 config_peek(void *unused, unsigned int offset, unsigned int size)
{
	u32 value = 0;

	g_assert(offset + size <= CONFIG_BYTES);
	memcpy(&value, config + offset, size);
	return le32toh(value);
}

static void config_poke(void *unused, unsigned int offset, unsigned int size, u32 value)
{
	u32 little = htole32(value);

	g_assert(offset + size <= CONFIG_BYTES);
	memcpy(config + offset, &little, size);
}

static void config_reset(void *unused)
{
	memset(config, 0, sizeof(config));
}

static void msix(void *unused, unsigned int vector)
{
	g_assert(config_peek(NULL, HCA_CAP_MSIX + 2, 2));
}

static void intx(void *unused, bool asserted)
{
}

static void set_timer(void *unused, u64 time)
{
	deadline = time;
}

static void transmit(void *unused, unsigned int port, const void *frame, size_t length)
{
	g_assert(port >= 1 && port <= HCA_MAX_PORTS && length && length <= HCA_MAX_FRAME);
}

static void trace(void *unused, const char *line)
{
	g_assert(!strchr(line, '\n'));
}

static void violation(void *unused, const char *rule, const char *detail)
{
	trace(NULL, detail);
}

static void create(const char *options)
{
	static const struct hca_host host = {
		NULL, host_dma_read, host_dma_write, config_peek, config_poke, config_reset, msix,
		intx, host_now, set_timer, transmit, violation, trace,
	};
	char *error = NULL;

	g_clear_pointer(&hca, hca_api.destroy);
	config_reset(NULL);
	hca = hca_api.create(&host, options, &error);
	free(error);
	if (hca)
		hca_api.identity(hca, &identity);
}

/* Only what a PCI bus can carry. */
static void access_bar(const struct step_header *head, u8 *data)
{
	unsigned int bar = head->argument & HCA_BAR_UAR, size = MIN(head->length, sizeof(u64));
	u64 bytes = bar == HCA_BAR_DCS ? identity.dcs_bytes : identity.uar_bytes;
	u64 offset = MIN(head->address % bytes, bytes - size);

	if (size && head->kind == STEP_BAR_READ)
		hca_api.bar_read(hca, bar, offset, data, size);
	else if (size)
		hca_api.bar_write(hca, bar, offset, data, size);
}

static void access_config(const struct step_header *head, const u8 *data)
{
	unsigned int size = head->length >= sizeof(u32) ? sizeof(u32) : MIN(head->length, 2);
	unsigned int offset = head->address % CONFIG_BYTES & -size;
	u32 value = 0;

	if (!size)
		return;
	memcpy(&value, data, size);
	if (head->kind == STEP_CONFIG_READ)
		hca_api.config_read(hca, offset, size, config_peek(NULL, offset, size));
	else if (hca_api.config_write(hca, offset, size, le32toh(value)))
		memcpy(config + offset, data, size);
}

static void control(const struct step *step)
{
	g_autofree char *line = g_strndup((const char *)step->data, step->head.length);
	char *reply;

	hca_api.control(hca, line, &reply);
	free(reply);
}

static void play_on_adapter(const struct step *step)
{
	/* A copy of the exact size, so that ASan sees an access beyond it. */
	g_autofree u8 *data = g_memdup2(step->data, step->head.length);

	switch (step->head.kind) {
	case STEP_BAR_READ:
	case STEP_BAR_WRITE:
		access_bar(&step->head, data);
		break;
	case STEP_CONFIG_READ:
	case STEP_CONFIG_WRITE:
		access_config(&step->head, data);
		break;
	case STEP_RUN:
		hca_api.timer(hca);
		break;
	case STEP_RECEIVE:
		hca_api.receive(hca, step->head.argument, data, step->head.length);
		break;
	case STEP_CONTROL:
		control(step);
		break;
	case STEP_RESET:
		config_reset(NULL);
		hca_api.reset(hca);
		break;
	}
}

static void play(const struct step *step)
{
	if (step->head.kind == STEP_CREATE) {
		g_autofree char *options = g_strndup((const char *)step->data, step->head.length);

		create(options);
	} else if (hca) {
		play_on_adapter(step);
	}
}

static void finish(void)
{
	for (int run = 0; hca && run < LAST_RUNS && deadline != HCA_NEVER; run++) {
		host_wait_until(deadline);
		hca_api.timer(hca);
	}
	g_clear_pointer(&hca, hca_api.destroy);
}

const struct player adapter_player = { play, finish };
