// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The text commands behind hca-ctl, and the settings that they and the options change. */
#include <inttypes.h>

#include "model.h"

struct setting {
	const char *name;
	const char *help;
	u64 *value;
	u64 max;
	const char *const *words;
	u64 bit;	/* if not 0, the one bit of the value that is meant */
};

struct controls {
	GPtrArray *commands;
	GArray *settings;
};

void controls_register(struct hca *hca, const struct control *controls, size_t count)
{
	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(hca->controls->commands, (void *)&controls[i]);
}

void setting_register(struct hca *hca, const char *name, u64 *value, u64 max, const char *help)
{
	struct setting setting = { name, help, value, max };

	g_array_append_val(hca->controls->settings, setting);
}

void setting_register_words(struct hca *hca, const char *name, u64 *value,
			    const char *const *words, const char *help)
{
	struct setting setting = { name, help, value, .words = words };

	g_array_append_val(hca->controls->settings, setting);
}

void setting_register_bit(struct hca *hca, const char *name, u64 *value, unsigned int bit,
			  const char *help)
{
	struct setting setting = { name, help, value, 1, .bit = BIT(bit) };

	g_array_append_val(hca->controls->settings, setting);
}

bool control_number(const char *text, u64 min, u64 max, u64 *value, GString *reply)
{
	bool hex = g_str_has_prefix(text, "0x");

	if (g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, min, max, value, NULL))
		return true;
	g_string_printf(reply, "'%s' is not a number from %" PRIu64 " to %" PRIu64, text, min, max);
	return false;
}

bool control_vf(const struct hca *hca, const char *text, u64 *function, GString *reply)
{
	if (!control_number(text, 1, HCA_MAX_VFS, function, reply))
		return false;
	if (!hca->functions[*function])
		g_string_printf(reply, "the card has no function %s; see the option vfs", text);
	return hca->functions[*function];
}

bool control_word(const char *const *words, const char *text, u64 *value, GString *reply)
{
	g_autofree char *choices = g_strjoinv(", ", (char **)words);

	for (*value = 0; words[*value]; ++*value)
		if (!strcmp(words[*value], text))
			return true;
	g_string_printf(reply, "'%s' is not one of %s", text, choices);
	return false;
}

static struct setting *setting_at(const struct hca *hca, size_t i)
{
	return &g_array_index(hca->controls->settings, struct setting, i);
}

static struct setting *find_setting(const struct hca *hca, const char *name)
{
	for (size_t i = 0; i < hca->controls->settings->len; i++)
		if (!strcmp(setting_at(hca, i)->name, name))
			return setting_at(hca, i);
	return NULL;
}

bool setting_change(struct hca *hca, const char *name, const char *text, GString *reply)
{
	const struct setting *setting = find_setting(hca, name);
	u64 value;

	if (!setting) {
		g_string_printf(reply, "no setting is called '%s'", name);
		return false;
	}
	if (setting->words ? !control_word(setting->words, text, &value, reply) :
			     !control_number(text, 0, setting->max, &value, reply)) {
		g_string_prepend(reply, ": ");
		g_string_prepend(reply, name);
		return false;
	}
	if (setting->bit)
		value = (*setting->value & ~setting->bit) | value * setting->bit;
	*setting->value = value;
	return true;
}

static char *setting_text(const struct setting *setting)
{
	u64 value = *setting->value;

	if (setting->words)
		return g_strdup(setting->words[value]);
	return g_strdup_printf("%" PRIu64, setting->bit ? !!(value & setting->bit) : value);
}

static bool help(struct hca *hca, char **argv, GString *reply)
{
	for (size_t i = 0; i < hca->controls->commands->len; i++) {
		const struct control *control = hca->controls->commands->pdata[i];
		g_autofree char *usage = g_strjoin(" ", control->name, control->arguments, NULL);

		g_string_append_printf(reply, "%-43s %s\n", usage, control->help);
	}
	return true;
}

static bool list_settings(struct hca *hca, char **argv, GString *reply)
{
	for (size_t i = 0; i < hca->controls->settings->len; i++) {
		const struct setting *setting = setting_at(hca, i);
		g_autofree char *text = setting_text(setting);

		g_string_append_printf(reply, "%-24s %-10s %s\n", setting->name, text,
				       setting->help);
	}
	return true;
}

static bool set(struct hca *hca, char **argv, GString *reply)
{
	return setting_change(hca, argv[0], argv[1], reply);
}

static bool get_one(struct hca *hca, char **argv, GString *reply)
{
	const struct setting *setting = find_setting(hca, argv[0]);
	g_autofree char *text = NULL;
	u64 value;

	if (counter_find(hca, argv[0], &value)) {
		text = g_strdup_printf("%" PRIu64, value);
	} else if (setting) {
		text = setting_text(setting);
	} else {
		g_string_printf(reply, "no counter or setting is called '%s'", argv[0]);
		return false;
	}
	g_string_printf(reply, "%s\n", text);
	return true;
}

static const struct control controls[] = {
	{ "help", "", "list these commands", 0, 0, help },
	{ "get", "NAME", "print one counter or setting", 1, 1, get_one },
	{ "settings", "", "list the card's figures, and lasting faults", 0, 0, list_settings },
	{ "set", "NAME VALUE", "change a setting", 2, 2, set },
};

bool control_run(struct hca *hca, const char *line, GString *reply)
{
	g_auto(GStrv) argv = NULL;
	int argc;

	if (!g_shell_parse_argv(line, &argc, &argv, NULL)) {
		g_string_assign(reply, "the command is empty or badly quoted; try 'help'");
		return false;
	}
	for (size_t i = 0; i < hca->controls->commands->len; i++) {
		const struct control *control = hca->controls->commands->pdata[i];

		if (strcmp(control->name, argv[0]))
			continue;
		if (argc - 1 >= control->min_arguments && argc - 1 <= control->max_arguments)
			return control->run(hca, argv + 1, reply);
		g_string_printf(reply, "usage: %s %s", control->name, control->arguments);
		return false;
	}
	g_string_printf(reply, "unknown command '%s'; try 'help'", argv[0]);
	return false;
}

static void create(struct hca *hca)
{
	hca->controls = g_new0(struct controls, 1);
	hca->controls->commands = g_ptr_array_new();
	hca->controls->settings = g_array_new(false, false, sizeof(struct setting));
	controls_register(hca, controls, ARRAY_SIZE(controls));
}

static void destroy(struct hca *hca)
{
	g_ptr_array_unref(hca->controls->commands);
	g_array_unref(hca->controls->settings);
	g_free(hca->controls);
}

const struct part control_part = { .create = create, .destroy = destroy };
