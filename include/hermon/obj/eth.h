/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * QPs that carry plain Ethernet frames. An RSS QP has no ring: it hashes each frame to one of
 * a block of receive QPs, which must be of a power of two and aligned to that.
 */
#ifndef HERMON_OBJ_ETH_H
#define HERMON_OBJ_ETH_H

#include <hermon/obj/qp.h>

struct hermon_rss {
	u32 first_qpn;
	u8 log_qps;
	/* RSS_IPV4 and its kin. */
	u8 fields;
	u8 tunnels;
	bool toeplitz;
	u8 key[RSS_KEY_BYTES];
};

/* Whether the adapter looks into VXLAN frames. */
static inline bool hermon_offloads_vxlan(const struct hermon_dev *hdev)
{
	return hermon_steering(hdev) == STEERING_MANAGED && hermon_can(&hdev->caps, CAN_VXLAN);
}

/* These fill in parts of a context. The client adds its PD, UAR, CQs and memory. */
void hermon_eth_context(struct hw_qpc *context, u32 port);
void hermon_eth_receive_context(struct hermon_dev *hdev, struct hw_qpc *context, bool strip_tags);
void hermon_rss_context(struct hw_qpc *context, const struct hermon_rss *rss);

#endif
