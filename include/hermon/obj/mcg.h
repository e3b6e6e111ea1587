/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Multicast groups; and Ethernet addresses, which the adapter keeps alike unless it steers by A0. */
#ifndef HERMON_OBJ_MCG_H
#define HERMON_OBJ_MCG_H

#include <hermon/obj.h>

#define HERMON_GID_BYTES	16

struct hermon_mcg_member {
	u32 qpn;
	/* The QP does not receive what it sends to the group. */
	bool block_loopback;
	/* The QP's port, or 0 if it has none yet. */
	u8 port;
	/* In place of the GID comes a struct hw_mcg_ethernet_key. */
	bool ethernet;
	struct hermon_account *account;
};

/* What an Ethernet QP receives besides the addresses that it is attached to. */
enum hermon_rx_mode {
	RX_LISTED,
	RX_ALL_MULTICAST,
	/* Also the unicast frames that no other QP takes. */
	RX_ALL,
};

struct hermon_listener {
	/* Public. They stay as they are unless the mode is RX_LISTED, which is how it starts. */
	u32 qpn, port;
	struct hermon_account *account;

	enum hermon_rx_mode mode;
	struct list_head link;
	u64 rule;
};

/* A QP may be attached again, and then needs as many detaches. -ENOMEM if there is no room. */
int hermon_mcg_attach(struct hermon_dev *hdev, const u8 *gid, struct hermon_mcg_member member);
/* Fails only with -EINVAL, for a QP that is no member. */
int hermon_mcg_detach(struct hermon_dev *hdev, const u8 *gid, struct hermon_mcg_member member);
/* RX_LISTED always takes effect. After another mode has failed, the old one holds. */
int hermon_mcg_listen(struct hermon_dev *hdev, struct hermon_listener *listener,
		      enum hermon_rx_mode mode);
/* How many of a group's members may be processes' QPs, and how many one virtual function's. */
u32 hermon_mcg_max_members(const struct hermon_dev *hdev);
u32 hermon_mcg_function_members(const struct hermon_dev *hdev);

#endif
