// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The targets, and libFuzzer's entry points. It ignores options that start with two dashes. */
#include <err.h>
#include <stdlib.h>

#include "fuzz.h"

#define OPTION	"--target="

static const struct target targets[] = {
	{ "registers", BIT(STEP_BAR_READ) | BIT(STEP_BAR_WRITE) | BIT(STEP_DOORBELL) |
		       BIT(STEP_CONFIG_READ) | BIT(STEP_CONFIG_WRITE) | BIT(STEP_FRAME) |
		       BIT(STEP_PACKET) },
	{ "mailboxes", BIT(STEP_LINE) | BIT(STEP_RING_LINE) },
	{ "contexts", BIT(STEP_BAR_WRITE) | BIT(STEP_LINE), .cabled = true },
	{ "wqes", BIT(STEP_RING_LINE) | BIT(STEP_DOORBELL), .cabled = true },
	{ "packets", BIT(STEP_PACKET) },
	{ "ethernet-commands", BIT(STEP_BAR_WRITE) | BIT(STEP_LINE) },
	{ "ethernet-wqes", BIT(STEP_RING_LINE) | BIT(STEP_DOORBELL) },
	{ "frames", BIT(STEP_ETHERNET) | BIT(STEP_FRAME) },
	{ "functions", BIT(STEP_BAR_READ) | BIT(STEP_BAR_WRITE) | BIT(STEP_DOORBELL) |
		       BIT(STEP_CONFIG_WRITE) | BIT(STEP_LINE) | BIT(STEP_RING_LINE),
	  .cabled = true },
	{ "switch", BIT(STEP_PACKET) | BIT(STEP_FRAME) | BIT(STEP_CONTROL), .is_switch = true },
};

const struct target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (char **word = *argv; *word; word++)
		for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
			if (g_str_has_prefix(*word, OPTION) &&
			    !strcmp(*word + strlen(OPTION), targets[i].name))
				target = &targets[i];
	if (!target)
		errx(EXIT_FAILURE, "give " OPTION "NAME, one of the targets in docs/model.md");
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	host_play(data, size);
	return 0;
}
