/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The network client: a device for each Ethernet port. It outlives resets, and takes settings
 * while the adapter is down. IPoIB can have the same queues. A kernel without page pools builds
 * the driver without both.
 */
#ifndef HERMON_NET_H
#define HERMON_NET_H

#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>
#include <hermon/dev.h>
#include <hermon/hw/address.h>

struct devlink_port;

#ifdef CONFIG_PAGE_POOL

extern const struct hermon_client hermon_net_client;

/* Once this client has started, and before the verbs do. It does nothing if the port has one. */
int hermon_net_add(struct hermon_dev *hdev, u32 port, struct devlink_port *devlink_port);
/* It does nothing if the port has none. */
void hermon_net_remove(struct hermon_dev *hdev, u32 port);
/* In any context. The port's device with a reference, or NULL. */
struct net_device *hermon_net_get(const struct hermon_dev *hdev, u32 port);
/* A bring-up step, for after the ports have opened. */
int hermon_net_follow_clock(struct hermon_dev *hdev);

bool hermon_can_offload_ipoib(const struct hermon_dev *hdev);
/* These three serve struct rdma_netdev. The caller adds the send function. */
void hermon_ipoib_describe(const struct hermon_dev *hdev, struct rdma_netdev_alloc_params *params);
int hermon_ipoib_setup(struct hermon_dev *hdev, u32 port, struct net_device *netdev);
void hermon_ipoib_send(struct net_device *netdev, struct sk_buff *skb, const struct hw_av *av,
		       u32 qpn);

#else

static inline bool hermon_can_offload_ipoib(const struct hermon_dev *hdev)
{
	return false;
}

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

static inline int hermon_net_follow_clock(struct hermon_dev *hdev)
{
	return 0;
}

#endif

#endif
