/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The verbs client: the RDMA device. It is made anew each time that the adapter starts. */
#ifndef HERMON_VERBS_H
#define HERMON_VERBS_H

#include <rdma/ib_verbs.h>
#include <hermon/dev.h>

extern const struct hermon_client hermon_verbs_client;

/* For the module as a whole. */
int hermon_verbs_init(void);
void hermon_verbs_exit(void);

/* The rest is only for an adapter whose clients are started. */
/* NULL if every port is Ethernet and the card has no RoCE. */
struct ib_device *hermon_verbs_device(const struct hermon_dev *hdev);
/* With a reference, or NULL if the namespace is being deleted. */
struct net *hermon_verbs_get_net(const struct hermon_dev *hdev);
/* Sleeps. Each result is "passed", or starts with "failed: " or "inconclusive: ". */
void hermon_selftest(struct hermon_dev *hdev,
		     void (*report)(void *context, const char *test, const char *result),
		     void *context);

#endif
