/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The table of cases. Each file under cases/ supplies one group, ended by an empty entry. */
#ifndef VERBS_CASES_H
#define VERBS_CASES_H

#include "absence.h"
#include "fixture.h"

/* What a card must offer for a case to apply; the names are those of support/cards.py. */
#define NEEDS_WINDOWS "windows"
#define NEEDS_TIMESTAMPS "timestamps"
#define NEEDS_FLOWS "ethernet managed_steering"

/* RoCE has nothing like it. */
#define INFINIBAND "infiniband"

/* The case needs a Python test of its own, to prepare the lab or to answer pause_at(). */
#define DRIVEN "driven"

/* Two ports with a cable between them, and the case's parameters. */
struct test {
	struct side *a, *b;
	struct options options;
	int variant;
};

struct test_case {
	const char *name;
	void (*run)(const struct test *t);
	struct options options;
	int variant;
	/* Words for support/cases.py: pytest markers, NEEDS_* and DRIVEN. */
	const char *tags;
};

extern const struct test_case transfer_cases[], ring_cases[], atomic_cases[], state_cases[],
	error_cases[], migration_cases[], cq_cases[], srq_cases[], xrc_cases[], region_cases[],
	window_cases[], multicast_cases[], offload_cases[], management_cases[], limit_cases[],
	fault_cases[], sweep_cases[], doorbell_record_cases[], overflow_cases[], raw_cases[],
	rss_cases[];

#endif
