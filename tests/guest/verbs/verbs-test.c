// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs one case between two ports, through libibverbs alone. */
#include <stdio.h>

#include "cases.h"

static const struct group {
	const char *name;
	const struct test_case *cases;
} groups[] = {
	{ "transfer", transfer_cases },
	{ "ring", ring_cases },
	{ "atomic", atomic_cases },
	{ "state", state_cases },
	{ "error", error_cases },
	{ "migration", migration_cases },
	{ "cq", cq_cases },
	{ "srq", srq_cases },
	{ "xrc", xrc_cases },
	{ "region", region_cases },
	{ "window", window_cases },
	{ "multicast", multicast_cases },
	{ "offload", offload_cases },
	{ "management", management_cases },
	{ "limit", limit_cases },
	{ "fault", fault_cases },
	{ "sweep", sweep_cases },
	{ "doorbell_record", doorbell_record_cases },
	{ "overflow", overflow_cases },
	{ "raw", raw_cases },
	{ "rss", rss_cases },
};

static void list_cases(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		for (const struct test_case *c = groups[i].cases; c->name; c++)
			printf("%s.%s %s\n", groups[i].name, c->name, c->tags ?: "");
}

static const struct test_case *find_case(const char *wanted)
{
	char name[128];

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		for (const struct test_case *c = groups[i].cases; c->name; c++) {
			snprintf(name, sizeof(name), "%s.%s", groups[i].name, c->name);
			if (!strcmp(name, wanted))
				return c;
		}
	fail("there is no case \"%s\"; try --list", wanted);
}

int main(int argc, char **argv)
{
	const struct test_case *c;
	struct side a, b;

	if (argc == 2 && !strcmp(argv[1], "--list")) {
		list_cases();
		return 0;
	}
	if (argc < 4) {
		fprintf(stderr, "usage: verbs-test DEVICE:PORT[:GID] DEVICE:PORT[:GID] CASE...\n"
				"       verbs-test --list\n");
		return 2;
	}
	for (int i = 3; i < argc; i++) {
		c = find_case(argv[i]);
		doing("%s", argv[i]);
		side_open(&a, argv[1]);
		side_open(&b, argv[2]);
		c->run(&(struct test){ &a, &b, c->options, c->variant });
		side_close(&a);
		side_close(&b);
	}
	return 0;
}
