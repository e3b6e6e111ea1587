// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Who is in which multicast group, or has which Ethernet address.
 *
 * A frame that matches a group does not reach those who take whatever is left. So a QP
 * that listens to all multicast is also put into each group that another QP has joined.
 */

#include <linux/jhash.h>
#include "private.h"

#define for_each_in_group(group, member) \
	for (member = (group)->members; member < (group)->members + (group)->count; member++)

static u32 members_that_fit(const struct hermon_dev *hdev)
{
	u32 bytes = hermon_mcg_entry_bytes(hdev) - sizeof(struct hw_mcg);
	u32 most = hermon_steering(hdev) == STEERING_MANAGED ? hdev->caps.rule_members :
							       1U << hdev->caps.log_group_members;

	return min_t(u32, bytes / sizeof(__be32), most);
}

/* IPoIB must still be able to join its broadcast group. */
u32 hermon_mcg_max_members(const struct hermon_dev *hdev)
{
	return hermon_process_part(members_that_fit(hdev));
}

u32 hermon_mcg_function_members(const struct hermon_dev *hdev)
{
	return max(hermon_mcg_max_members(hdev) / (hdev->vfs + 1), 1U);
}

static u32 gid_key(const u8 *gid)
{
	return jhash(gid, HERMON_GID_BYTES, 0);
}

static struct hermon_group *find_group(struct hermon_objects *objects, const u8 *gid, bool ethernet)
{
	struct hermon_group *group;

	hash_for_each_possible(objects->by_gid, group, by_gid, gid_key(gid))
		if (!memcmp(group->gid, gid, HERMON_GID_BYTES) && group->ethernet == ethernet)
			return group;
	return NULL;
}

static struct hermon_group_member *find_member(struct hermon_group *group, u32 qp)
{
	struct hermon_group_member *member;

	for_each_in_group(group, member)
		if (member->qp == qp)
			return member;
	return NULL;
}

static void free_group(struct hermon_group *group)
{
	hash_del(&group->by_gid);
	kvfree(group->members);
	kfree(group);
}

/* Those that only listen count against no one. */
static u32 members_of(const struct hermon_group *group, const struct hermon_account *account)
{
	const struct hermon_group_member *member;
	u32 count = 0;

	for_each_in_group(group, member)
		count += member->attaches && member->account == account;
	return count;
}

static bool has_share(struct hermon_dev *hdev, const struct hermon_group *group,
		      const struct hermon_account *account)
{
	u32 functions = hdev->vfs * hermon_mcg_function_members(hdev);
	const struct hermon_group_member *member;
	u32 users = 0;

	if (!account)
		return true;
	if (account->function)
		return members_of(group, account) < hermon_mcg_function_members(hdev);
	for_each_in_group(group, member)
		users += member->account && !member->account->function;
	return hermon_share_allows(hermon_mcg_max_members(hdev), users + functions,
				   members_of(group, account), 1);
}

/* The new member has neither an attach nor listens yet. */
static struct hermon_group_member *add_member(struct hermon_dev *hdev, struct hermon_group *group,
					      u32 qp, u32 port, struct hermon_account *account)
{
	struct hermon_group_member *members = find_member(group, qp);
	int err;

	if (members)
		return members;
	if (group->count == members_that_fit(hdev))
		return ERR_PTR(-ENOSPC);
	members = kvmalloc_array(group->count + 1, sizeof(*members), hermon_gfp(account));
	if (!members)
		return ERR_PTR(-ENOMEM);
	if (group->count)
		memcpy(members, group->members, group->count * sizeof(*members));
	kvfree(group->members);
	group->members = members;
	members[group->count++] = (struct hermon_group_member){ .qp = qp, .account = account };
	err = hdev->objects->group_ops->add(hdev, group, port);
	if (!err)
		return &members[group->count - 1];
	group->count--;
	return ERR_PTR(err);
}

static bool is_joined(const struct hermon_group *group)
{
	const struct hermon_group_member *member;

	for_each_in_group(group, member)
		if (member->attaches)
			return true;
	return false;
}

/* Removes the members that have no reason to stay, and then an empty group. */
static void prune(struct hermon_dev *hdev, struct hermon_group *group)
{
	bool joined = is_joined(group);
	struct hermon_group_member gone;
	u32 i = group->count;

	while (i--) {
		gone = group->members[i];
		if (gone.attaches || (gone.listening && joined))
			continue;
		group->members[i] = group->members[--group->count];
		hdev->objects->group_ops->remove(hdev, group, &gone);
	}
	if (!group->count)
		free_group(group);
}

static bool concerns(const struct hermon_group *group, const struct hermon_listener *listener)
{
	const struct hw_mcg_ethernet_key *key = (const void *)group->gid;

	return group->ethernet && key->kind != MCG_KEY_UNICAST && key->port == listener->port;
}

/* If there is no room, the listener misses this group. */
static void add_listener(struct hermon_dev *hdev, struct hermon_group *group,
			 const struct hermon_listener *listener)
{
	struct hermon_group_member *member;

	member = add_member(hdev, group, listener->qpn, listener->port, listener->account);
	if (!IS_ERR(member))
		member->listening = true;
}

static u32 word_of(const struct hermon_mcg_member *member)
{
	return member->qpn | (member->block_loopback ? MCG_BLOCK_LOOPBACK : 0);
}

static int join(struct hermon_dev *hdev, struct hermon_group *group,
		const struct hermon_mcg_member *new)
{
	struct hermon_group_member *member = find_member(group, word_of(new));
	struct hermon_listener *listener;
	bool first = !group->count;

	if ((!member || !member->attaches) && !has_share(hdev, group, new->account))
		member = ERR_PTR(-ENOSPC);
	else
		member = add_member(hdev, group, word_of(new), new->port, new->account);
	if (member == ERR_PTR(-ENOSPC)) {
		if (!new->account || !new->account->function)
			dev_warn_ratelimited(hdev->dev, "the table of QPs in multicast group %pI6c is full: %u in use\n",
					     group->gid, group->count);
		return -ENOMEM;
	}
	if (IS_ERR(member))
		return PTR_ERR(member);
	member->attaches++;
	list_for_each_entry(listener, &hdev->objects->listeners, link)
		if (first && concerns(group, listener))
			add_listener(hdev, group, listener);
	return 0;
}

static struct hermon_group *get_group(struct hermon_objects *objects, const u8 *gid,
				      const struct hermon_mcg_member *new)
{
	struct hermon_group *group = find_group(objects, gid, new->ethernet);

	if (group)
		return group;
	group = kzalloc(sizeof(*group), hermon_gfp(new->account));
	if (!group)
		return NULL;
	memcpy(group->gid, gid, sizeof(group->gid));
	group->ethernet = new->ethernet;
	hash_add(objects->by_gid, &group->by_gid, gid_key(gid));
	return group;
}

/* A group counts once against each user who has a QP in it. */
static int attach(struct hermon_dev *hdev, const u8 *gid, const struct hermon_mcg_member *new)
{
	struct hermon_group *group = get_group(hdev->objects, gid, new);
	bool charge;
	int err;

	if (!group)
		return -ENOMEM;
	charge = new->account && !members_of(group, new->account);
	err = charge ? hermon_charge(hdev, RESOURCE_GROUPS, new->account, 1) : 0;
	if (!err) {
		err = join(hdev, group, new);
		if (err && charge)
			hermon_uncharge(hdev, RESOURCE_GROUPS, new->account, 1);
	}
	if (err)
		prune(hdev, group);
	return err;
}

static int detach(struct hermon_dev *hdev, const u8 *gid, const struct hermon_mcg_member *old)
{
	struct hermon_group *group = find_group(hdev->objects, gid, old->ethernet);
	struct hermon_group_member *member = group ? find_member(group, word_of(old)) : NULL;

	if (!member || !member->attaches)
		return -EINVAL;
	member->attaches--;
	if (old->account && !members_of(group, old->account))
		hermon_uncharge(hdev, RESOURCE_GROUPS, old->account, 1);
	prune(hdev, group);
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

static void follow_groups(struct hermon_dev *hdev, const struct hermon_listener *listener)
{
	struct hermon_group_member *member;
	struct hermon_group *group;
	struct hlist_node *next;
	unsigned int i;

	hash_for_each_safe(hdev->objects->by_gid, i, next, group, by_gid) {
		if (!concerns(group, listener))
			continue;
		member = find_member(group, listener->qpn);
		if (listener->mode != RX_LISTED) {
			add_listener(hdev, group, listener);
		} else if (member) {
			member->listening = false;
			prune(hdev, group);
		}
	}
}

static int set_mode(struct hermon_dev *hdev, struct hermon_listener *listener,
		    enum hermon_rx_mode mode)
{
	enum hermon_rx_mode before = listener->mode;

	if (before != RX_LISTED)
		list_del(&listener->link);
	if (mode != RX_LISTED)
		list_add_tail(&listener->link, &hdev->objects->listeners);
	listener->mode = mode;
	return hdev->objects->group_ops->listen(hdev, listener, before);
}

int hermon_mcg_listen(struct hermon_dev *hdev, struct hermon_listener *listener,
		      enum hermon_rx_mode mode)
{
	enum hermon_rx_mode before = listener->mode;
	int err;

	if (mode == before)
		return 0;
	mutex_lock(&hdev->objects->mcg_lock);
	err = set_mode(hdev, listener, mode);
	if (err && mode != RX_LISTED)
		set_mode(hdev, listener, before);
	else if (mode == RX_LISTED || before == RX_LISTED)
		follow_groups(hdev, listener);
	mutex_unlock(&hdev->objects->mcg_lock);
	return err;
}

/* A kernel consumer may have destroyed a QP without detaching it. The next start has no groups. */
void hermon_groups_forget(struct hermon_dev *hdev)
{
	struct hermon_group *group;
	struct hlist_node *next;
	unsigned int i;

	hash_for_each_safe(hdev->objects->by_gid, i, next, group, by_gid)
		free_group(group);
}
