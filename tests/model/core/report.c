// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the model tells about a run: violations, the trace and counters. */
#include <inttypes.h>

#include "model.h"

/* A driver in a loop must not fill the host's disk. */
#define REPORTS_PER_RULE	20

struct report {
	GTree *counters;	/* name to u64 * */
	GPtrArray *storage;
	GHashTable *waived;
	/* Where a virtual function differs from that: rule to whether it is waived. Or NULL. */
	GHashTable *exceptions[MAX_FUNCTIONS];
	bool distrusted[MAX_FUNCTIONS];
	GString *log;
};

void trace(struct hca *hca, const char *format, ...)
{
	va_list arguments;
	GString *line;

	if (!tracing(hca))
		return;
	line = g_string_new(NULL);
	g_string_printf(line, "%" PRIu64 " %s ", hca_now(hca), hca->name);
	va_start(arguments, format);
	g_string_append_vprintf(line, format, arguments);
	va_end(arguments);
	if (hca->blame.function)
		g_string_append_printf(line, " function=0x%x", hca->blame.function);
	hca->host.trace(hca->host.opaque, line->str);
	g_string_free(line, true);
}

u64 *counter(struct hca *hca, const char *format, ...)
{
	va_list arguments;
	char *name;
	u64 *value;

	va_start(arguments, format);
	name = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	value = g_tree_lookup(hca->report->counters, name);
	if (!value) {
		value = g_new0(u64, 1);
		g_ptr_array_add(hca->report->storage, value);
	}
	g_tree_insert(hca->report->counters, name, value);
	return value;
}

void counter_expose(struct hca *hca, u64 *value, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_tree_insert(hca->report->counters, g_strdup_vprintf(format, arguments), value);
	va_end(arguments);
}

bool counter_find(struct hca *hca, const char *name, u64 *value)
{
	const u64 *found = g_tree_lookup(hca->report->counters, name);

	if (found)
		*value = *found;
	return found;
}

void note_time(struct hca *hca, const char *what)
{
	*counter(hca, "time.%s", what) = hca_now(hca);
}

void note_fault(struct hca *hca, const char *name)
{
	note_time(hca, "fault");
	trace(hca, "fault %s", name);
}

bool is_waived(const struct hca *hca, const char *rule)
{
	GHashTable *exceptions = hca->report->exceptions[hca->blame.function];
	void *waived;

	if (exceptions && g_hash_table_lookup_extended(exceptions, rule, NULL, &waived))
		return waived;
	return g_hash_table_contains(hca->report->waived, rule);
}

static char *name_function(const struct hca *hca, char *detail)
{
	g_autofree char *plain = detail;

	if (!hca->blame.function)
		return g_steal_pointer(&plain);
	return g_strdup_printf("function %u: %s", hca->blame.function, plain);
}

void violation(struct hca *hca, const char *rule, const char *format, ...)
{
	g_autofree char *detail = NULL;
	va_list arguments;

	if (hca->blame.excused ||
	    (hca->blame.direct && hca->report->distrusted[hca->blame.function])) {
		++*counter(hca, "function%u.excused", hca->blame.function);
		++*counter(hca, "function%u.excused.%s", hca->blame.function, rule);
		return;
	}
	if (is_waived(hca, rule)) {
		++*counter(hca, "waived.%s", rule);
		return;
	}
	++*counter(hca, "violations");
	if (++*counter(hca, "violations.%s", rule) > REPORTS_PER_RULE)
		return;

	va_start(arguments, format);
	detail = name_function(hca, g_strdup_vprintf(format, arguments));
	va_end(arguments);
	trace(hca, "%s %s %s", __func__, rule, detail);
	g_string_append_printf(hca->report->log, "%s: %s\n", rule, detail);
	hca->host.violation(hca->host.opaque, rule, detail);
}

void waive(struct hca *hca, const char *rule)
{
	g_hash_table_add(hca->report->waived, g_strdup(rule));
	counter(hca, "waived.%s", rule);
}

static bool list_counters(struct hca *hca, char **argv, GString *reply)
{
	const char *prefix = argv[0] ? argv[0] : "";
	GTreeNode *node = g_tree_lower_bound(hca->report->counters, prefix);

	for (; node && g_str_has_prefix(g_tree_node_key(node), prefix);
	     node = g_tree_node_next(node))
		g_string_append_printf(reply, "%s %" PRIu64 "\n", (char *)g_tree_node_key(node),
				       *(u64 *)g_tree_node_value(node));
	if (reply->len)
		return true;
	g_string_printf(reply, "no counter starts with '%s'", prefix);
	return false;
}

static bool list_violations(struct hca *hca, char **argv, GString *reply)
{
	g_string_append(reply, hca->report->log->str);
	return true;
}

static bool waive_rules(struct hca *hca, char **argv, GString *reply)
{
	for (; *argv; argv++)
		waive(hca, *argv);
	return true;
}

static bool enforce_rules(struct hca *hca, char **argv, GString *reply)
{
	for (; *argv; argv++)
		g_hash_table_remove(hca->report->waived, *argv);
	return true;
}

static bool make_exceptions(struct hca *hca, char **argv, bool waived, GString *reply)
{
	GHashTable **exceptions;
	u64 function;

	if (!control_vf(hca, *argv, &function, reply))
		return false;
	exceptions = &hca->report->exceptions[function];
	if (!*exceptions)
		*exceptions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	while (*++argv) {
		g_hash_table_insert(*exceptions, g_strdup(*argv), KEY(waived));
		counter(hca, "waived.%s", *argv);
	}
	return true;
}

static bool waive_for(struct hca *hca, char **argv, GString *reply)
{
	return make_exceptions(hca, argv, true, reply);
}

static bool enforce_for(struct hca *hca, char **argv, GString *reply)
{
	return make_exceptions(hca, argv, false, reply);
}

static bool distrust(struct hca *hca, char **argv, GString *reply)
{
	u64 function;

	if (!control_vf(hca, argv[0], &function, reply))
		return false;
	hca->report->distrusted[function] = true;
	return true;
}

static bool trust(struct hca *hca, char **argv, GString *reply)
{
	u64 function;

	if (!control_vf(hca, argv[0], &function, reply))
		return false;
	hca->report->distrusted[function] = false;
	g_clear_pointer(&hca->report->exceptions[function], g_hash_table_destroy);
	return true;
}

static bool add_to_trace(struct hca *hca, char **argv, GString *reply)
{
	trace(hca, "mark %s", argv[0]);
	return true;
}

static bool tell_time(struct hca *hca, char **argv, GString *reply)
{
	g_string_printf(reply, "%" PRIu64 "\n", hca_now(hca));
	return true;
}

static const struct control controls[] = {
	{ "counters", "[PREFIX]", "list counters", 0, 1, list_counters },
	{ "violations", "", "list the rules broken so far", 0, 0, list_violations },
	{ "waive", "RULE...", "only count breaches, as waived.RULE", 1, INT_MAX, waive_rules },
	{ "enforce", "RULE...", "undo waive", 1, INT_MAX, enforce_rules },
	{ "waive-for", "FUNCTION RULE...", "waive for one virtual function", 2, INT_MAX,
	  waive_for },
	{ "enforce-for", "FUNCTION RULE...", "hold one to rules that the adapter waives", 2,
	  INT_MAX, enforce_for },
	{ "distrust", "FUNCTION", "only count what one does in its own BAR and memory", 1, 1,
	  distrust },
	{ "trust", "FUNCTION", "undo these three", 1, 1, trust },
	{ "mark", "WORD", "put a line in the trace", 1, 1, add_to_trace },
	{ "now", "", "print the guest's time, in nanoseconds", 0, 0, tell_time },
};

static int compare_names(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

static void create(struct hca *hca)
{
	static const char *const moments[] = {
		"fault", "error-read", "dma-stopped", "reset", "port1-active", "port2-active",
	};
	struct report *report = g_new0(struct report, 1);

	hca->report = report;
	report->counters = g_tree_new_full(compare_names, NULL, g_free, NULL);
	report->storage = g_ptr_array_new_with_free_func(g_free);
	report->waived = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	report->log = g_string_new(NULL);
	counter(hca, "violations");
	for (size_t i = 0; i < ARRAY_SIZE(moments); i++)
		counter(hca, "time.%s", moments[i]);
	controls_register(hca, controls, ARRAY_SIZE(controls));
}

static void destroy(struct hca *hca)
{
	g_tree_destroy(hca->report->counters);
	g_ptr_array_unref(hca->report->storage);
	g_hash_table_destroy(hca->report->waived);
	for (size_t i = 0; i < MAX_FUNCTIONS; i++)
		g_clear_pointer(&hca->report->exceptions[i], g_hash_table_destroy);
	g_string_free(hca->report->log, true);
	g_free(hca->report);
}

const struct part report_part = { .create = create, .destroy = destroy };
