// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The multicast table. The adapter hashes a GID to a bucket and follows a chain of
 * entries from there. Only we change that table, so we keep its contents and
 * never read it back. The adapter may walk a chain at any time: an entry is
 * written before anything links to it, and unlinked before it is freed.
 */

#include <linux/bitfield.h>
#include "private.h"

/* The command that writes @group's entry; with no members, an empty one. */
static struct hermon_cmd write_entry(struct hermon_objects *objects, struct hermon_group *group)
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

static int publish(struct hermon_dev *hdev, struct hermon_group *group)
{
	struct hermon_cmd cmd = write_entry(hdev->objects, group);

	return hermon_cmd_run(hdev, &cmd);
}

/* For a change that removes something: a QP left in the table would reach its successor. */
static void retract(struct hermon_dev *hdev, struct hermon_group *group)
{
	struct hermon_cmd cmd = write_entry(hdev->objects, group);

	hermon_cmd_run_teardown(hdev, &cmd);
}

static int find_bucket(struct hermon_dev *hdev, struct hermon_group *group)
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
static int place_group(struct hermon_dev *hdev, struct hermon_group *group, gfp_t gfp)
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

static void free_entry(struct hermon_dev *hdev, struct hermon_group *group)
{
	if (group->index != group->bucket)
		hermon_number_put(hdev, RESOURCE_GROUPS, NULL, group->index);
}

static int add(struct hermon_dev *hdev, struct hermon_group *group, u32 port)
{
	int err;

	if (group->count > 1)
		return publish(hdev, group);
	err = place_group(hdev, group, hermon_gfp(group->members[0].account));
	if (err)
		return err;
	err = publish(hdev, group);
	if (!err && group->index != group->bucket)
		err = publish(hdev, list_prev_entry(group, link));
	if (err) {
		list_del(&group->link);
		free_entry(hdev, group);
	}
	return err;
}

static void remove(struct hermon_dev *hdev, struct hermon_group *group,
		   struct hermon_group_member *member)
{
	struct hermon_group *changed = group;

	if (group->count) {
		retract(hdev, group);
		return;
	}
	if (group->index != group->bucket) {
		changed = list_prev_entry(group, link);
	} else if (!list_is_singular(&hdev->objects->chains[group->bucket])) {
		/* The next of the chain moves into the bucket, and its entry is what goes. */
		changed = list_next_entry(group, link);
		swap(changed->index, group->index);
	}
	list_del(&group->link);
	retract(hdev, changed);
	free_entry(hdev, group);
}

/* The entry for frames that match no other, with each of the port's listeners of at least @mode. */
static struct hermon_cmd write_default(struct hermon_objects *objects, u32 port,
				       enum hermon_rx_mode mode)
{
	struct hw_mcg *entry = &objects->entry;
	struct hermon_listener *listener;
	u32 count = 0;

	memset(entry, 0, sizeof(*entry));
	list_for_each_entry(listener, &objects->listeners, link)
		if (listener->port == port && listener->mode >= mode)
			entry->members[count++] = cpu_to_be32(listener->qpn);
	hw_put(entry, MCG_ETHERNET, 1);
	hw_put(entry, MCG_MEMBER_COUNT, count);
	return (struct hermon_cmd){
		.op = CMD_WRITE_MCG, .op_mod = WRITE_MCG_DEFAULT, .in = entry,
		.in_bytes = struct_size(entry, members, count),
		.in_mod = FIELD_PREP(MCG_DEFAULT_PORT, port) |
			  (mode == RX_ALL ? MCG_DEFAULT_UNICAST : 0),
	};
}

/* The default entry for multicast comes first, and goes last. */
static int listen(struct hermon_dev *hdev, struct hermon_listener *listener,
		  enum hermon_rx_mode mode)
{
	struct hermon_cmd cmd;
	int err = 0;

	for (; mode > listener->mode; mode--) {
		cmd = write_default(hdev->objects, listener->port, mode);
		hermon_cmd_run_teardown(hdev, &cmd);
	}
	while (mode < listener->mode && !err) {
		cmd = write_default(hdev->objects, listener->port, ++mode);
		err = hermon_cmd_run(hdev, &cmd);
	}
	return err;
}

const struct hermon_group_ops hermon_group_table = { add, remove, listen };
