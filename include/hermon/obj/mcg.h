/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Multicast groups; and with B0 steering, the Ethernet addresses that share their table. */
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

/* A QP may be attached again, and then needs as many detaches. -ENOMEM if there is no room. */
int hermon_mcg_attach(struct hermon_dev *hdev, const u8 *gid, struct hermon_mcg_member member);
/* Fails only with -EINVAL, for a QP that is no member. */
int hermon_mcg_detach(struct hermon_dev *hdev, const u8 *gid, struct hermon_mcg_member member);
/* With B0 steering: who gets the frames that match no entry. @qpn is 0 for no one. */
int hermon_mcg_set_default(struct hermon_dev *hdev, u32 port, bool unicast, u32 qpn);
/* How many of a group's members may be processes' QPs. */
u32 hermon_mcg_max_members(const struct hermon_dev *hdev);

#endif
