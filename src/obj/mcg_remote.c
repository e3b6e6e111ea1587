// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A virtual function's groups, which the physical function's driver enters for it. */

#include <linux/bitfield.h>
#include "private.h"

static struct hermon_cmd command_for(struct hermon_group *group,
				     const struct hermon_group_member *member, bool attach)
{
	return (struct hermon_cmd){
		.op = CMD_QP_ATTACH, .op_mod = attach, HERMON_IN(group->gid),
		.in_mod = (member->qp & ATTACH_QP) |
			  FIELD_PREP(ATTACH_PROTOCOL, group->ethernet ? ATTACH_ETHERNET : 0) |
			  (member->qp & MCG_BLOCK_LOOPBACK ? ATTACH_BLOCK_LOOPBACK : 0),
		.expect = { attach ? STATUS_OVER_LIMIT : 0 },
	};
}

static int add(struct hermon_dev *hdev, struct hermon_group *group, u32 port)
{
	struct hermon_cmd cmd = command_for(group, &group->members[group->count - 1], true);

	return hermon_cmd_run(hdev, &cmd);
}

static void remove(struct hermon_dev *hdev, struct hermon_group *group,
		   struct hermon_group_member *member)
{
	struct hermon_cmd cmd = command_for(group, member, false);

	hermon_cmd_run_teardown(hdev, &cmd);
}

/* No virtual function gets others' unicast frames. */
static int listen(struct hermon_dev *hdev, struct hermon_listener *listener,
		  enum hermon_rx_mode before)
{
	bool on = listener->mode != RX_LISTED;

	if (on == (before != RX_LISTED))
		return 0;
	return hermon_command(hdev, .op = CMD_PROMISC, .op_mod = on,
			      .value = FIELD_PREP(PROMISC_PORT, listener->port) | listener->qpn);
}

/* mlx4 accepts no rule for whatever is left over. */
static int cannot_listen(struct hermon_dev *hdev, struct hermon_listener *listener,
			 enum hermon_rx_mode before)
{
	if (before == RX_LISTED)
		dev_notice_once(hdev->dev, "under managed steering, a virtual function receives only the groups that it joins\n");
	return 0;
}

const struct hermon_group_ops hermon_group_remote = { add, remove, listen };

const struct hermon_group_ops hermon_group_remote_rules = {
	hermon_group_add_rules, hermon_group_remove_rules, cannot_listen,
};
