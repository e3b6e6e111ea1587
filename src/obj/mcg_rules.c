// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Groups under managed steering. The firmware keeps the table, and each member is a rule. */

#include <hermon/obj/eth.h>
#include <hermon/obj/rule.h>
#include "private.h"

void hermon_group_remove_rules(struct hermon_dev *hdev, struct hermon_group *group,
			       struct hermon_group_member *member)
{
	unsigned int i = ARRAY_SIZE(member->rules);

	while (i--)
		hermon_rule_detach(hdev, &member->rules[i]);
}

/* A rule names a port, so a QP that has none yet gets a rule on each. */
static int add_gid(struct hermon_dev *hdev, const u8 *gid, struct hermon_group_member *member,
		   u32 only)
{
	struct hw_part_infiniband *part;
	struct hermon_rule rule;
	int err = 0;
	u32 port;

	for (port = 1; port <= hdev->caps.ports && !err; port++) {
		if (only && port != only)
			continue;
		hermon_rule_init(&rule, RULE_MATCH, PRIORITY_ADDRESSES, port,
				 member->qp & ~MCG_BLOCK_LOOPBACK);
		hw_put(&rule.head, RULE_LOOPBACK, !(member->qp & MCG_BLOCK_LOOPBACK));
		part = hermon_rule_add(&rule, PART_INFINIBAND);
		memcpy(part->gid, gid, sizeof(part->gid));
		memset(part->gid_mask, U8_MAX, sizeof(part->gid_mask));
		err = hermon_rule_attach(hdev, &rule, &member->rules[port - 1]);
	}
	return err;
}

static int add_mac(struct hermon_dev *hdev, const struct hw_mcg_ethernet_key *key,
		   struct hermon_group_member *member)
{
	struct hw_part_ethernet *part;
	struct hermon_rule rule;
	int err;

	hermon_rule_init(&rule, RULE_MATCH, PRIORITY_ADDRESSES, key->port,
			 member->qp & ~MCG_BLOCK_LOOPBACK);
	part = hermon_rule_add(&rule, PART_ETHERNET);
	memcpy(part->destination, key->mac, sizeof(key->mac));
	memset(part->destination_mask, U8_MAX, sizeof(part->destination_mask));
	err = hermon_rule_attach(hdev, &rule, &member->rules[0]);
	if (err || !hermon_offloads_vxlan(hdev))
		return err;
	hermon_rule_add_tunnel(&rule);
	return hermon_rule_attach(hdev, &rule, &member->rules[1]);
}

int hermon_group_add_rules(struct hermon_dev *hdev, struct hermon_group *group, u32 port)
{
	struct hermon_group_member *member = &group->members[group->count - 1];
	int err = group->ethernet ? add_mac(hdev, (const void *)group->gid, member) :
				    add_gid(hdev, group->gid, member, port);

	if (err)
		hermon_group_remove_rules(hdev, group, member);
	return err;
}

static int listen(struct hermon_dev *hdev, struct hermon_listener *listener,
		  enum hermon_rx_mode before)
{
	struct hermon_rule rule;
	u64 handle = 0;
	int err = 0;

	hermon_rule_init(&rule, listener->mode == RX_ALL ? RULE_DEFAULT : RULE_DEFAULT_MULTICAST, 0,
			 listener->port, listener->qpn);
	if (listener->mode != RX_LISTED)
		err = hermon_rule_attach(hdev, &rule, &handle);
	if (err)
		return err;
	hermon_rule_detach(hdev, &listener->rule);
	listener->rule = handle;
	return 0;
}

const struct hermon_group_ops hermon_group_rules = {
	hermon_group_add_rules, hermon_group_remove_rules, listen,
};
