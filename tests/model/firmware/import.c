// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A card from the options that hold a real one's PCI id and its answers, in hex. */
#include <inttypes.h>

#include "core/model.h"
#include "import.h"

enum part_of_report { PCI_ID, FW, DEV_CAP, PORT_1, PORT_2, PARTS };

static const char *const option_names[PARTS + 1] = {
	"pci_id", "QUERY_FW", "QUERY_DEV_CAP", "QUERY_PORT_1", "QUERY_PORT_2",
};

/* The built-in card that supplies what no answer tells, such as the PCI class and the INTx bit. */
static const struct relative {
	const char *pci_id;
	const char *card;
	const char *with_system_eqs;	/* another, for later firmware */
	u64 link_generation;
} relatives[] = {
	{ "15b3:6340", "cx1", NULL, 1 },
	{ "15b3:634a", "cx1", NULL, 1 },
	{ "15b3:6354", "cx1", NULL, 1 },
	{ "15b3:6732", "cx1", NULL, 2 },
	{ "15b3:673c", "cx2", NULL, 2 },
	{ "15b3:6746", "cx2", NULL, 2 },
	{ "15b3:1003", "cx3-early", "cx3", 3 },
	{ "15b3:1007", "cx3pro", NULL, 3 },
	/* These have only Ethernet. */
	{ "15b3:6368", "cx1", NULL, 1 },
	{ "15b3:6372", "cx1", NULL, 1 },
	{ "15b3:6750", "cx2", NULL, 2 },
	{ "15b3:675a", "cx2", NULL, 2 },
	{ "15b3:6764", "cx2", NULL, 2 },
	{ "15b3:676e", "cx2", NULL, 2 },
	{ "15b3:6778", "cx2", NULL, 2 },
};

bool import_has_option(const char *name)
{
	return g_strv_contains(option_names, name);
}

/* An answer that is cut short goes on in zeros. */
static bool decode(struct import *import, const char *const *texts, enum part_of_report part,
		   u8 *answer)
{
	const char *text = texts[part];
	size_t digits = text ? strlen(text) : 0;

	import->answer = option_names[part];
	if (!digits)
		return import_refuse(import, "it is missing");
	if (digits % 2 || strspn(text, "0123456789abcdefABCDEF") != digits)
		return import_refuse(import, "it is not a string of bytes in hex");
	if (digits / 2 > ANSWER_BYTES)
		return import_refuse(import, "it has more than %d bytes", ANSWER_BYTES);
	memset(answer, 0, ANSWER_BYTES);
	for (size_t i = 0; i < digits; i++)
		answer[i / 2] = answer[i / 2] << 4 | g_ascii_xdigit_value(text[i]);
	return true;
}

static const struct relative *find_relative(struct import *import, const char *pci_id)
{
	import->answer = option_names[PCI_ID];
	for (size_t i = 0; pci_id && i < ARRAY_SIZE(relatives); i++)
		if (!g_ascii_strcasecmp(relatives[i].pci_id, pci_id))
			return &relatives[i];
	import_refuse(import, "%s is no ConnectX to ConnectX-3 Pro", pci_id ?: "none");
	return NULL;
}

static bool take_caps(struct import *import, const struct relative *relative, const u8 *answer)
{
	if (!card_fill(import->card, relative->card, import->error) || !caps_import(import, answer))
		return false;
	if (!import->card->system_eqs || !relative->with_system_eqs)
		return true;
	return card_fill(import->card, relative->with_system_eqs, import->error) &&
	       caps_import(import, answer);
}

static bool take_ports(struct import *import, const char *const *texts)
{
	struct card *card = import->card;
	u8 answer[ANSWER_BYTES];

	if (!decode(import, texts, PORT_1, answer) || !port_import(import, answer, &card->port[0]))
		return false;
	if (card->ports == 1 || !texts[PORT_2]) {
		card->port[1] = card->port[0];
		if (card->ports > 1)
			import_drop(import, "port 2's own figures (not reported; it has port 1's)");
	} else if (!decode(import, texts, PORT_2, answer) ||
		   !port_import(import, answer, &card->port[1])) {
		return false;
	}
	return true;
}

static bool take_card(struct import *import, const char *const *texts)
{
	const struct relative *relative = find_relative(import, texts[PCI_ID]);
	u8 answer[ANSWER_BYTES];

	/* QUERY_DEV_CAP comes first: it gives the size of the BAR that QUERY_FW points into. */
	if (!relative || !decode(import, texts, DEV_CAP, answer) ||
	    !take_caps(import, relative, answer) ||
	    !decode(import, texts, FW, answer) || !firmware_import(import, answer))
		return false;
	import->card->device = g_ascii_strtoull(strchr(relative->pci_id, ':') + 1, NULL, 16);
	import->card->link_generation = relative->link_generation;
	return take_ports(import, texts);
}

bool import_card(struct hca *hca, char **options, GString *error)
{
	g_autoptr(GPtrArray) dropped = g_ptr_array_new_null_terminated(1, g_free, true);
	struct import import = { &hca->card, NULL, dropped, error };
	const char *texts[PARTS] = {};
	bool given = false;

	for (char **option = options; *option; option++) {
		for (enum part_of_report part = 0; part < PARTS; part++) {
			size_t length = strlen(option_names[part]);

			if (strncmp(*option, option_names[part], length) ||
			    (*option)[length] != '=')
				continue;
			texts[part] = *option + length + 1;
			given = true;
		}
	}
	if (!given)
		return true;
	if (!take_card(&import, texts))
		return false;
	hca->imported = g_memdup2(&hca->card, sizeof(hca->card));
	hca->dropped = g_strjoinv(", ", (char **)dropped->pdata);
	return true;
}

static bool list_dropped(struct hca *hca, char **argv, GString *reply)
{
	if (hca->dropped && *hca->dropped)
		g_string_printf(reply, "%s\n", hca->dropped);
	return true;
}

static const struct control controls[] = {
	{ "dropped", "", "what the model left out of a card from a report", 0, 0, list_dropped },
};

static void create(struct hca *hca)
{
	controls_register(hca, controls, ARRAY_SIZE(controls));
}

static void destroy(struct hca *hca)
{
	g_free(hca->imported);
	g_free(hca->dropped);
}

const struct part import_part = { .create = create, .destroy = destroy };
