/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The network client: a device for each Ethernet port. It outlives resets, and takes settings
 * while the adapter is down. A kernel without page pools builds the driver without it.
 */
#ifndef HERMON_NET_H
#define HERMON_NET_H

#include <linux/netdevice.h>
#include <hermon/dev.h>

struct devlink_port;

#ifdef CONFIG_PAGE_POOL

extern const struct hermon_client hermon_net_client;

/* Only while the clients are started. It does nothing if the port has its device. */
int hermon_net_add(struct hermon_dev *hdev, u32 port, struct devlink_port *devlink_port);
/* It does nothing if the port has none. */
void hermon_net_remove(struct hermon_dev *hdev, u32 port);
/* In any context. The port's device with a reference, or NULL. */
struct net_device *hermon_net_get(const struct hermon_dev *hdev, u32 port);

#else

static inline int hermon_net_add(struct hermon_dev *hdev, u32 port,
				 struct devlink_port *devlink_port)
{
	return -EOPNOTSUPP;
}

static inline void hermon_net_remove(struct hermon_dev *hdev, u32 port)
{
}

static inline struct net_device *hermon_net_get(const struct hermon_dev *hdev, u32 port)
{
	return NULL;
}

#endif

#endif
