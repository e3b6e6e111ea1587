// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Multicast groups. The adapter hashes a GID to a bucket and follows a chain of
 * entries from there. Only we change that table, so we keep its contents and
 * never read it back. The adapter may walk a chain at any time: an entry is
 * written before anything links to it, and unlinked before it is freed.
 *
 * With managed steering the firmware keeps the table, and each member is a rule.
 */

#include <linux/bitfield.h>
#include <linux/jhash.h>
#include <hermon/obj/mcg.h>
#include <hermon/obj/rule.h>
#include "private.h"

struct member {
	u32 qp;		/* with MCG_BLOCK_LOOPBACK */
	u32 attaches;
	struct hermon_account *account;
	u64 rules[HERMON_MAX_PORTS];
};

struct group {
	struct hlist_node by_gid;
	struct list_head link;
	u8 gid[HERMON_GID_BYTES];
	bool ethernet;
	u32 bucket;
	/* Its entry: the bucket itself for the first of a chain. */
	u32 index;
	u32 count;
	struct member *members;
};

static bool is_managed(const struct hermon_dev *hdev)
{
	return hermon_steering(hdev) == STEERING_MANAGED;
}

static u32 members_that_fit(const struct hermon_dev *hdev)
{
	u32 bytes = hermon_mcg_entry_bytes(hdev) - sizeof(struct hw_mcg);
	u32 most = is_managed(hdev) ? hdev->caps.rule_members : 1U << hdev->caps.log_group_members;

	return min_t(u32, bytes / sizeof(__be32), most);
}

/* IPoIB must still be able to join its broadcast group. */
u32 hermon_mcg_max_members(const struct hermon_dev *hdev)
{
	return hermon_process_part(members_that_fit(hdev));
}

static u32 gid_key(const u8 *gid)
{
	return jhash(gid, HERMON_GID_BYTES, 0);
}

static struct group *find_group(struct hermon_objects *objects, const u8 *gid, bool ethernet)
{
	struct group *group;

	hash_for_each_possible(objects->by_gid, group, by_gid, gid_key(gid))
		if (!memcmp(group->gid, gid, HERMON_GID_BYTES) && group->ethernet == ethernet)
			return group;
	return NULL;
}

static struct member *find_member(struct group *group, u32 qp)
{
	u32 i;

	for (i = 0; group && i < group->count; i++)
		if (group->members[i].qp == qp)
			return &group->members[i];
	return NULL;
}

/* The command that writes @group's entry; with no members, an empty one. */
static struct hermon_cmd write_entry(struct hermon_objects *objects, struct group *group)
{
	struct hw_mcg *entry = &objects->entry;
	u32 i;

	memset(entry, 0, sizeof(*entry));
	if (group->count) {
		if (!list_is_last(&group->link, &objects->chains[group->bucket]))
			hw_put(entry, MCG_NEXT, list_next_entry(group, link)->index);
		hw_put(entry, MCG_ETHERNET, group->ethernet);
		hw_put(entry, MCG_MEMBER_COUNT, group->count);
		memcpy(hw_bytes(entry, MCG_GID), group->gid, sizeof(group->gid));
	}
	for (i = 0; i < group->count; i++)
		entry->members[i] = cpu_to_be32(group->members[i].qp);
	return (struct hermon_cmd){
		.op = CMD_WRITE_MCG, .in_mod = group->index, .in = entry,
		.in_bytes = struct_size(entry, members, group->count),
	};
}

static int publish(struct hermon_dev *hdev, struct group *group)
{
	struct hermon_cmd cmd = write_entry(hdev->objects, group);

	return hermon_cmd_run(hdev, &cmd);
}

/* For a change that removes something: a QP left in the table would reach its successor. */
static void retract(struct hermon_dev *hdev, struct group *group)
{
	struct hermon_cmd cmd = write_entry(hdev->objects, group);

	hermon_cmd_run_teardown(hdev, &cmd);
}

static int find_bucket(struct hermon_dev *hdev, struct group *group)
{
	struct hermon_cmd hash = {
		.op = CMD_MGID_HASH, .op_mod = group->ethernet ? MGID_HASH_ETHERNET : 0,
		HERMON_IN(group->gid),
	};
	int err = hermon_cmd_run(hdev, &hash);

	if (err)
		return err;
	group->bucket = hash.result & MCG_HASH;
	return group->bucket < ARRAY_SIZE(hdev->objects->chains) ? 0 : -EPROTO;
}

/* Puts a group at the end of its chain. The adapter does not know of it yet. */
static int place_group(struct hermon_dev *hdev, struct group *group, gfp_t gfp)
{
	struct list_head *chains = hdev->objects->chains;
	int err = find_bucket(hdev, group);

	group->index = group->bucket;
	if (!err && !list_empty(&chains[group->bucket]))
		err = hermon_number_get_uncharged(hdev, RESOURCE_GROUPS, gfp, &group->index);
	if (!err)
		list_add_tail(&group->link, &chains[group->bucket]);
	return err;
}

static struct group *new_group(struct hermon_dev *hdev, const u8 *gid, bool ethernet, gfp_t gfp)
{
	struct group *group = kzalloc(sizeof(*group), gfp);
	int err;

	if (!group)
		return ERR_PTR(-ENOMEM);
	memcpy(group->gid, gid, sizeof(group->gid));
	group->ethernet = ethernet;
	INIT_LIST_HEAD(&group->link);
	err = is_managed(hdev) ? 0 : place_group(hdev, group, gfp);
	if (err) {
		kfree(group);
		return ERR_PTR(err);
	}
	hash_add(hdev->objects->by_gid, &group->by_gid, gid_key(gid));
	return group;
}

static void free_group(struct hermon_dev *hdev, struct group *group)
{
	if (group->index != group->bucket)
		hermon_number_put(hdev, RESOURCE_GROUPS, NULL, group->index);
	hash_del(&group->by_gid);
	kvfree(group->members);
	kfree(group);
}

static void remove_group(struct hermon_dev *hdev, struct group *group)
{
	struct group *changed;

	if (group->index != group->bucket) {
		changed = list_prev_entry(group, link);
	} else if (list_is_singular(&hdev->objects->chains[group->bucket])) {
		changed = group;
	} else {
		/* The next of the chain moves into the bucket, and its entry is what goes. */
		changed = list_next_entry(group, link);
		swap(changed->index, group->index);
	}
	list_del(&group->link);
	retract(hdev, changed);
	free_group(hdev, group);
}

static u32 members_of(const struct group *group, const struct hermon_account *account)
{
	u32 i, count = 0;

	for (i = 0; group && i < group->count; i++)
		count += group->members[i].account == account;
	return count;
}

static bool has_room(struct hermon_dev *hdev, const struct group *group,
		     const struct hermon_account *account)
{
	if (group->count == members_that_fit(hdev))
		return false;
	return !account || hermon_share_allows(hermon_mcg_max_members(hdev),
					       group->count - members_of(group, NULL),
					       members_of(group, account), 1);
}

static void detach_rules(struct hermon_dev *hdev, struct member *member)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(member->rules); i++)
		hermon_rule_detach(hdev, &member->rules[i]);
}

/* A rule names a port, so a QP that has none yet gets a rule on each. */
static int attach_rules(struct hermon_dev *hdev, const u8 *gid, struct member *member, u32 only)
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
	if (err)
		detach_rules(hdev, member);
	return err;
}

static u32 word_of(const struct hermon_mcg_member *member)
{
	return member->qpn | (member->block_loopback ? MCG_BLOCK_LOOPBACK : 0);
}

static int add_member(struct hermon_dev *hdev, struct group *group,
		      const struct hermon_mcg_member *new)
{
	struct member *members;
	int err;

	if (!has_room(hdev, group, new->account)) {
		dev_warn_ratelimited(hdev->dev, "the table of QPs in multicast group %pI6c is full: %u in use\n",
				     group->gid, group->count);
		return -ENOMEM;
	}
	members = kvmalloc_array(group->count + 1, sizeof(*members), hermon_gfp(new->account));
	if (!members)
		return -ENOMEM;
	if (group->count)
		memcpy(members, group->members, group->count * sizeof(*members));
	kvfree(group->members);
	group->members = members;
	members[group->count++] = (struct member){ word_of(new), 1, new->account };

	if (is_managed(hdev))
		err = attach_rules(hdev, group->gid, &members[group->count - 1], new->port);
	else
		err = publish(hdev, group);
	if (!err && group->count == 1 && group->index != group->bucket)
		err = publish(hdev, list_prev_entry(group, link));
	if (err)
		group->count--;
	return err;
}

static int join(struct hermon_dev *hdev, struct group *group, const u8 *gid,
		const struct hermon_mcg_member *new)
{
	int err;

	if (!group)
		group = new_group(hdev, gid, new->ethernet, hermon_gfp(new->account));
	if (IS_ERR(group))
		return PTR_ERR(group);
	err = add_member(hdev, group, new);
	if (!group->count) {
		list_del(&group->link);
		free_group(hdev, group);
	}
	return err;
}

/* A group counts once against each user who has a QP in it. */
static int attach(struct hermon_dev *hdev, const u8 *gid, const struct hermon_mcg_member *new)
{
	struct group *group = find_group(hdev->objects, gid, new->ethernet);
	struct member *member = find_member(group, word_of(new));
	bool charge = new->account && !members_of(group, new->account);
	int err;

	if (member) {
		member->attaches++;
		return 0;
	}
	if (charge) {
		err = hermon_charge(hdev, RESOURCE_GROUPS, new->account, 1);
		if (err)
			return err;
	}
	err = join(hdev, group, gid, new);
	if (err && charge)
		hermon_uncharge(hdev, RESOURCE_GROUPS, new->account, 1);
	return err;
}

static int detach(struct hermon_dev *hdev, const u8 *gid, const struct hermon_mcg_member *old)
{
	struct group *group = find_group(hdev->objects, gid, old->ethernet);
	struct member *member = find_member(group, word_of(old));

	if (!member)
		return -EINVAL;
	if (--member->attaches)
		return 0;
	detach_rules(hdev, member);
	*member = group->members[--group->count];
	if (old->account && !members_of(group, old->account))
		hermon_uncharge(hdev, RESOURCE_GROUPS, old->account, 1);
	if (is_managed(hdev) && !group->count)
		free_group(hdev, group);
	else if (!group->count)
		remove_group(hdev, group);
	else if (!is_managed(hdev))
		retract(hdev, group);
	return 0;
}

int hermon_mcg_attach(struct hermon_dev *hdev, const u8 *gid, struct hermon_mcg_member member)
{
	int err;

	mutex_lock(&hdev->objects->mcg_lock);
	err = attach(hdev, gid, &member);
	mutex_unlock(&hdev->objects->mcg_lock);
	return err;
}

int hermon_mcg_detach(struct hermon_dev *hdev, const u8 *gid, struct hermon_mcg_member member)
{
	int err;

	mutex_lock(&hdev->objects->mcg_lock);
	err = detach(hdev, gid, &member);
	mutex_unlock(&hdev->objects->mcg_lock);
	return err;
}

int hermon_mcg_set_default(struct hermon_dev *hdev, u32 port, bool unicast, u32 qpn)
{
	union {
		struct hw_mcg entry;
		u8 bytes[sizeof(struct hw_mcg) + sizeof(__be32)];
	} box = {};
	struct hermon_cmd cmd = {
		.op = CMD_WRITE_MCG, .op_mod = WRITE_MCG_DEFAULT, HERMON_IN(box),
		.in_mod = FIELD_PREP(MCG_DEFAULT_PORT, port) | (unicast ? MCG_DEFAULT_UNICAST : 0),
	};

	hw_put(&box.entry, MCG_ETHERNET, 1);
	hw_put(&box.entry, MCG_MEMBER_COUNT, !!qpn);
	box.entry.members[0] = cpu_to_be32(qpn);
	return qpn ? hermon_cmd_run(hdev, &cmd) : hermon_cmd_run_teardown(hdev, &cmd);
}

/* A kernel consumer may have destroyed a QP without detaching it. The next start has no groups. */
void hermon_groups_forget(struct hermon_dev *hdev)
{
	struct hlist_node *next;
	struct group *group;
	unsigned int i;

	hash_for_each_safe(hdev->objects->by_gid, i, next, group, by_gid) {
		list_del(&group->link);
		free_group(hdev, group);
	}
}
