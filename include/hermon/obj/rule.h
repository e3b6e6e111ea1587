/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Rules that lead packets to a QP, on an adapter that runs with managed steering. */
#ifndef HERMON_OBJ_RULE_H
#define HERMON_OBJ_RULE_H

#include <hermon/hw/rule.h>
#include <hermon/obj.h>

/* All public. It has room for the longest: Ethernet, VXLAN and Ethernet. */
struct hermon_rule {
	struct hw_rule_head head;
	u8 parts[2 * sizeof(struct hw_part_ethernet) + sizeof(struct hw_part_vxlan)];
	u32 part_bytes;
};

void hermon_rule_init(struct hermon_rule *rule, enum hermon_rule_type type, u32 priority, u32 port,
		      u32 qpn);
/* Appends a part that matches anything, for the caller to fill in. */
void *hermon_rule_add(struct hermon_rule *rule, enum hermon_part_kind kind);
/* A rule without this does not see VXLAN frames. It follows a lone Ethernet part. */
void hermon_rule_add_tunnel(struct hermon_rule *rule);
/* Returns -ENOMEM if the table is full. A handle is never 0. */
int hermon_rule_attach(struct hermon_dev *hdev, const struct hermon_rule *rule, u64 *handle);
/* Clears the handle, and ignores one that is clear. */
void hermon_rule_detach(struct hermon_dev *hdev, u64 *handle);

#endif
