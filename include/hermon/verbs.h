/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Layer 4: the RDMA device. It is made anew each time that the adapter starts. */
#ifndef HERMON_VERBS_H
#define HERMON_VERBS_H

#include <rdma/ib_verbs.h>
#include <hermon/event.h>

struct hermon_ib;

struct hermon_verbs {
	struct hermon_events *events;
	struct hermon_ib *ib;
	/* What the device returns with: its name, its namespace's cookie and adaptive moderation. */
	char name[IB_DEVICE_NAME_MAX];
	u64 net_cookie;
	bool adaptive_moderation;
};

/* For the module as a whole. */
int hermon_verbs_init(void);
void hermon_verbs_exit(void);

int hermon_verbs_start(struct hermon_verbs *verbs);
void hermon_verbs_stop(struct hermon_verbs *verbs);
struct ib_device *hermon_verbs_device(const struct hermon_verbs *verbs);
const char *hermon_verbs_name(const struct hermon_verbs *verbs);
/* With a reference, or NULL if the namespace is being deleted. */
struct net *hermon_verbs_get_net(const struct hermon_verbs *verbs);
/* Each result is "passed", or starts with "failed: " or "inconclusive: ". */
void hermon_selftest(struct hermon_verbs *verbs,
		     void (*say)(void *context, const char *test, const char *result), void *context);

#endif
