// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Multicast groups. The adapter hashes a GID to a bucket and follows a chain of
 * entries from there. Only we change that table, so we keep its contents and
 * never read it back. The adapter may walk a chain at any time: an entry is
 * written before anything links to it, and unlinked before it is freed.
 */

#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <hermon/hw/mcg.h>
#include "queue.h"

struct hermon_mcast {
	struct mutex lock;	/* covers the rest, and the table in the adapter */
	struct list_head chains[1 << HERMON_LOG_MCG_BUCKETS];
	DECLARE_HASHTABLE(by_gid, 8);
	__be32 entry[(1 << HERMON_LOG_MCG_BYTES) / sizeof(__be32)];
};

struct member {
	u32 qp;		/* with MCG_BLOCK_LOOPBACK */
	/* The core wants as many detaches as there were attaches. */
	u32 attaches;
	struct hermon_account *account;
};

struct group {
	struct hlist_node by_gid;
	struct list_head link;
	union ib_gid gid;
	u32 bucket;
	/* Its entry: the bucket itself for the first of a chain. */
	u32 index;
	u32 count;
	struct member *members;
};

static u32 members_that_fit(const struct hermon_ib *ib)
{
	u32 bytes = ib->mem->profile.tables[TABLE_MCG].entry_bytes - MCG_HEADER_BYTES;

	return min_t(u32, bytes / sizeof(__be32), 1U << ib->caps->log_group_members);
}

/* Of processes. IPoIB must still be able to join its broadcast group. */
u32 hermon_max_group_members(const struct hermon_ib *ib)
{
	return hermon_process_part(members_that_fit(ib));
}

struct hermon_mcast *hermon_mcast_alloc(void)
{
	struct hermon_mcast *mcast = kvzalloc(sizeof(*mcast), GFP_KERNEL);
	unsigned int i;

	if (!mcast)
		return NULL;
	mutex_init(&mcast->lock);
	hash_init(mcast->by_gid);
	for (i = 0; i < ARRAY_SIZE(mcast->chains); i++)
		INIT_LIST_HEAD(&mcast->chains[i]);
	return mcast;
}

static u32 gid_key(const union ib_gid *gid)
{
	return jhash(gid, sizeof(*gid), 0);
}

static struct group *find_group(struct hermon_mcast *mcast, const union ib_gid *gid)
{
	struct group *group;

	hash_for_each_possible(mcast->by_gid, group, by_gid, gid_key(gid))
		if (!memcmp(&group->gid, gid, sizeof(*gid)))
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
static struct hermon_cmd write_entry(struct hermon_mcast *mcast, struct group *group)
{
	__be32 *members = mcast->entry + MCG_HEADER_BYTES / sizeof(__be32);
	u32 i;

	memset(mcast->entry, 0, MCG_HEADER_BYTES);
	if (group->count) {
		if (!list_is_last(&group->link, &mcast->chains[group->bucket]))
			hw_put(mcast->entry, MCG_NEXT, list_next_entry(group, link)->index);
		hw_put(mcast->entry, MCG_MEMBER_COUNT, group->count);
		memcpy((void *)mcast->entry + hw_offset(MCG_GID), &group->gid, sizeof(group->gid));
	}
	for (i = 0; i < group->count; i++)
		members[i] = cpu_to_be32(group->members[i].qp);
	return (struct hermon_cmd){
		.op = CMD_WRITE_MCG, .in_mod = group->index, .in = mcast->entry,
		.in_bytes = MCG_HEADER_BYTES + group->count * sizeof(*members),
	};
}

static int publish(struct hermon_ib *ib, struct group *group)
{
	struct hermon_cmd cmd = write_entry(ib->mcast, group);

	return hermon_cmd_run(ib->fw, &cmd);
}

/* For a change that removes something: a QP left in the table would reach its successor. */
static void retract(struct hermon_ib *ib, struct group *group)
{
	struct hermon_cmd cmd = write_entry(ib->mcast, group);

	hermon_cmd_take_back(ib->fw, &cmd);
}

static int find_bucket(struct hermon_ib *ib, struct group *group)
{
	struct hermon_cmd hash = { .op = CMD_MGID_HASH, HERMON_IN(group->gid.raw) };
	int err = hermon_cmd_run(ib->fw, &hash);

	group->bucket = hash.result & MCG_HASH;
	return err ?: group->bucket < ARRAY_SIZE(ib->mcast->chains) ? 0 : -EPROTO;
}

/* Puts a group at the end of its chain. The adapter does not know of it yet. */
static struct group *new_group(struct hermon_ib *ib, const union ib_gid *gid, gfp_t gfp)
{
	struct hermon_mcast *mcast = ib->mcast;
	struct group *group;
	int err;

	group = kzalloc(sizeof(*group), gfp);
	if (!group)
		return ERR_PTR(-ENOMEM);
	group->gid = *gid;
	err = find_bucket(ib, group);
	group->index = group->bucket;
	if (!err && !list_empty(&mcast->chains[group->bucket]))
		err = hermon_pool_take(&ib->mem->mcgs, gfp, &group->index);
	if (err) {
		kfree(group);
		return ERR_PTR(err);
	}
	list_add_tail(&group->link, &mcast->chains[group->bucket]);
	hash_add(mcast->by_gid, &group->by_gid, gid_key(gid));
	return group;
}

static void free_group(struct hermon_ib *ib, struct group *group)
{
	if (group->index != group->bucket)
		hermon_pool_put(&ib->mem->mcgs, NULL, group->index);
	hash_del(&group->by_gid);
	kvfree(group->members);
	kfree(group);
}

static void remove_group(struct hermon_ib *ib, struct group *group)
{
	struct group *changed;

	if (group->index != group->bucket) {
		changed = list_prev_entry(group, link);
	} else if (list_is_singular(&ib->mcast->chains[group->bucket])) {
		changed = group;
	} else {
		/* The next of the chain moves into the bucket, and its entry is what goes. */
		changed = list_next_entry(group, link);
		swap(changed->index, group->index);
	}
	list_del(&group->link);
	retract(ib, changed);
	free_group(ib, group);
}

static u32 members_of(const struct group *group, const struct hermon_account *account)
{
	u32 i, count = 0;

	for (i = 0; group && i < group->count; i++)
		count += group->members[i].account == account;
	return count;
}

static bool has_room(struct hermon_ib *ib, const struct group *group,
		     const struct hermon_account *account)
{
	if (group->count == members_that_fit(ib))
		return false;
	return !account || hermon_share_allows(hermon_max_group_members(ib),
					       group->count - members_of(group, NULL),
					       members_of(group, account), 1);
}

static int add_member(struct hermon_ib *ib, struct group *group, struct member new)
{
	struct member *members;
	int err;

	if (!has_room(ib, group, new.account)) {
		dev_warn_ratelimited(ib->fw->dev, "the table of QPs in multicast group %pI6c is full: %u in use\n",
				     group->gid.raw, group->count);
		return -ENOMEM;
	}
	members = kvmalloc_array(group->count + 1, sizeof(*members), hermon_gfp(new.account));
	if (!members)
		return -ENOMEM;
	if (group->count)
		memcpy(members, group->members, group->count * sizeof(*members));
	kvfree(group->members);
	group->members = members;
	members[group->count++] = new;

	err = publish(ib, group);
	if (!err && group->count == 1 && group->index != group->bucket)
		err = publish(ib, list_prev_entry(group, link));
	if (err)
		group->count--;
	return err;
}

static int join(struct hermon_ib *ib, struct group *group, const union ib_gid *gid, struct member new)
{
	int err;

	group = group ?: new_group(ib, gid, hermon_gfp(new.account));
	if (IS_ERR(group))
		return PTR_ERR(group);
	err = add_member(ib, group, new);
	if (!group->count) {
		list_del(&group->link);
		free_group(ib, group);
	}
	return err;
}

/* A group counts once against each user who has a QP in it. */
static int attach(struct hermon_ib *ib, const union ib_gid *gid, struct member new)
{
	struct hermon_quota *quota = &ib->mem->mcgs.quota;
	struct group *group = find_group(ib->mcast, gid);
	struct member *member = find_member(group, new.qp);
	bool charge = new.account && !members_of(group, new.account);
	int err;

	if (member) {
		member->attaches++;
		return 0;
	}
	err = charge ? hermon_quota_charge(quota, new.account, 1) : 0;
	if (err)
		return err;
	err = join(ib, group, gid, new);
	if (err && charge)
		hermon_quota_uncharge(quota, new.account, 1);
	return err;
}

static int detach(struct hermon_ib *ib, const union ib_gid *gid, struct member old)
{
	struct group *group = find_group(ib->mcast, gid);
	struct member *member = find_member(group, old.qp);

	if (!member)
		return -EINVAL;
	if (--member->attaches)
		return 0;
	*member = group->members[--group->count];
	if (old.account && !members_of(group, old.account))
		hermon_quota_uncharge(&ib->mem->mcgs.quota, old.account, 1);
	if (group->count)
		retract(ib, group);
	else
		remove_group(ib, group);
	return 0;
}

static int locked(int (*change)(struct hermon_ib *ib, const union ib_gid *gid, struct member member),
		  struct ib_qp *ibqp, const union ib_gid *gid)
{
	bool block = to_qp(ibqp)->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	struct member member = {
		.qp = ibqp->qp_num | (block ? MCG_BLOCK_LOOPBACK : 0), .attaches = 1,
		.account = hermon_qp_account(to_qp(ibqp)),
	};
	struct hermon_ib *ib = to_ib(ibqp->device);
	int err;

	mutex_lock(&ib->mcast->lock);
	err = change(ib, gid, member);
	mutex_unlock(&ib->mcast->lock);
	return err;
}

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return locked(attach, ibqp, gid);
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return locked(detach, ibqp, gid);
}

const struct ib_device_ops hermon_mcast_ops = {
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
};
