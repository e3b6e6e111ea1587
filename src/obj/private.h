/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The object layer's state. */
#ifndef HERMON_OBJ_PRIVATE_H
#define HERMON_OBJ_PRIVATE_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <hermon/hw/mcg.h>
#include <hermon/obj/mcg.h>

struct hermon_group_member {
	u32 qp;		/* with MCG_BLOCK_LOOPBACK */
	u32 attaches;
	/* It is here because it takes all multicast, perhaps with no attach of its own. */
	bool listening;
	struct hermon_account *account;
	/* With managed steering: one for each port, or for Ethernet a plain and a tunnelled one. */
	u64 rules[HERMON_MAX_PORTS];
};

struct hermon_group {
	struct hlist_node by_gid;
	u8 gid[HERMON_GID_BYTES];
	bool ethernet;
	u32 count;
	struct hermon_group_member *members;
	/* The rest is for the multicast table. */
	struct list_head link;
	u32 bucket;
	/* Its entry: the bucket itself for the first of a chain. */
	u32 index;
};

/* How the adapter hears of groups. All are called under mcg_lock. */
struct hermon_group_ops {
	/* Of the last member. @port is its QP's, or 0. */
	int (*add)(struct hermon_dev *hdev, struct hermon_group *group, u32 port);
	/* Of a member that the group no longer lists. */
	void (*remove)(struct hermon_dev *hdev, struct hermon_group *group,
		       struct hermon_group_member *member);
	/* The listener has its new mode, and is listed unless that is RX_LISTED. */
	int (*listen)(struct hermon_dev *hdev, struct hermon_listener *listener,
		      enum hermon_rx_mode before);
};

struct hermon_objects {
	/* The firmware has refused an ordinary SRQ in an XRC domain of its own. */
	bool srqs_in_domain_0;
	const struct hermon_group_ops *group_ops;

	struct mutex mcg_lock;	/* covers the rest, and the multicast table in the adapter */
	struct list_head chains[1 << HERMON_LOG_MCG_BUCKETS];
	DECLARE_HASHTABLE(by_gid, 8);
	struct list_head listeners;
	union {
		struct hw_mcg entry;
		u8 longest_entry[1 << HERMON_LOG_MCG_BYTES];
	};
};

/* mcg_table.c, mcg_rules.c and mcg_remote.c */
extern const struct hermon_group_ops hermon_group_table, hermon_group_rules, hermon_group_remote,
	hermon_group_remote_rules;
int hermon_group_add_rules(struct hermon_dev *hdev, struct hermon_group *group, u32 port);
void hermon_group_remove_rules(struct hermon_dev *hdev, struct hermon_group *group,
			       struct hermon_group_member *member);

/* mcg.c */
void hermon_groups_forget(struct hermon_dev *hdev);

#endif
