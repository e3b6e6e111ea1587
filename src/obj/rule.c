// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds the rules of managed steering, and gives them to the firmware. */

#include <hermon/obj/rule.h>

void hermon_rule_init(struct hermon_rule *rule, enum hermon_rule_type type, u32 priority, u32 port,
		      u32 qpn)
{
	memset(rule, 0, sizeof(*rule));
	hw_put(&rule->head, RULE_TYPE, type);
	hw_put(&rule->head, RULE_PRIORITY, priority);
	hw_put(&rule->head, RULE_LOOPBACK, 1);
	hw_put(&rule->head, RULE_PORT, port);
	hw_put(&rule->head, RULE_QP, qpn);
}

void *hermon_rule_add(struct hermon_rule *rule, enum hermon_part_kind kind)
{
	static const u8 sizes[] = {
		[PART_ETHERNET & U8_MAX]	= sizeof(struct hw_part_ethernet),
		[PART_IPV4 & U8_MAX]		= sizeof(struct hw_part_ipv4),
		[PART_TCP & U8_MAX]		= sizeof(struct hw_part_ports),
		[PART_UDP & U8_MAX]		= sizeof(struct hw_part_ports),
		[PART_VXLAN & U8_MAX]		= sizeof(struct hw_part_vxlan),
		[PART_INFINIBAND & U8_MAX]	= sizeof(struct hw_part_infiniband),
	};
	struct hw_part_head *part = (void *)&rule->parts[rule->part_bytes];

	part->words = sizes[kind & U8_MAX] / sizeof(__be32);
	part->kind = cpu_to_be16(kind);
	rule->part_bytes += sizes[kind & U8_MAX];
	return part;
}

void hermon_rule_add_tunnel(struct hermon_rule *rule)
{
	hw_put(&rule->head, RULE_LOOPBACK, 1);
	hermon_rule_add(rule, PART_VXLAN);
	hermon_rule_add(rule, PART_ETHERNET);
}

int hermon_rule_attach(struct hermon_dev *hdev, const struct hermon_rule *rule, u64 *handle)
{
	size_t bytes = sizeof(rule->head) + rule->part_bytes;
	struct hermon_cmd cmd = {
		.op = CMD_ATTACH_RULE, .in_mod = bytes / sizeof(__be32), .in = rule,
		.in_bytes = bytes, .expect = { STATUS_OVER_LIMIT, STATUS_BAD_PARAMETER },
	};
	int err = hermon_cmd_run(hdev, &cmd);

	*handle = err ? 0 : cmd.result;
	return err;
}

/* A rule left behind would lead packets to the QP's successor. */
void hermon_rule_detach(struct hermon_dev *hdev, u64 *handle)
{
	if (*handle)
		hermon_teardown(hdev, .op = CMD_DETACH_RULE, .value = *handle);
	*handle = 0;
}
