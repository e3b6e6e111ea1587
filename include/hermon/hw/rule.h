/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A rule of device-managed steering: a head, and then a part for each header to match, the
 * outermost first. Matched fields lie as they do on the wire; a mask bit of 1 compares.
 */
#ifndef HERMON_HW_RULE_H
#define HERMON_HW_RULE_H

#include <hermon/hw/field.h>

struct hw_rule_head {
	HW_FIELD(RULE_PRIORITY, 0x00, 31, 16);
	HW_FIELD(RULE_TYPE, 0x00, 15, 8);
	HW_BIT(RULE_LOOPBACK, 0x00, 3);
	HW_FIELD(RULE_PORT, 0x04, 7, 0);
	HW_WORD(RULE_QP, 0x08);
	HW_BYTES(0x10);
};

enum hermon_rule_type {
	RULE_MATCH		= 0,
	/* These two take what no other rule did. */
	RULE_DEFAULT		= 1,
	RULE_DEFAULT_MULTICAST	= 3,
	/* The rest take copies. */
	RULE_COPY_RECEIVED	= 4,
	RULE_COPY_SENT		= 5,
	RULE_COPY_UNICAST	= 6,
	RULE_COPY_MULTICAST	= 7,
};

/* The lowest number wins. */
#define PRIORITY_VERBS		0x1000
#define PRIORITY_NTUPLE		0x2000
#define PRIORITY_ADDRESSES	0x5000
#define PRIORITY_SPAN		0x1000

enum hermon_part_kind {
	PART_ETHERNET		= 0xe001,
	PART_IPV4		= 0xe002,
	PART_TCP		= 0xe004,
	PART_INFINIBAND		= 0xe005,
	PART_UDP		= 0xe006,
	PART_VXLAN		= 0xe008,
};

struct hw_part_head {
	u8 words;
	u8 reserved;
	__be16 kind;
};

struct hw_part_ethernet {
	struct hw_part_head head;
	u8 reserved[6];
	u8 destination[6], gap_1[2], destination_mask[6], gap_2[2];
	u8 source[6], gap_3[2], source_mask[6], gap_4;
	u8 match_type;
	__be16 type;
	__be16 tag_mask, tag;
};

struct hw_part_ipv4 {
	struct hw_part_head head;
	__be32 reserved;
	__be32 destination, destination_mask, source, source_mask;
};

/* TCP and UDP. */
struct hw_part_ports {
	struct hw_part_head head;
	__be16 reserved[3];
	__be16 destination, gap_1, destination_mask, gap_2, source, gap_3, source_mask;
};

/* The parts after it describe the inner frame. */
struct hw_part_vxlan {
	struct hw_part_head head;
	__be32 reserved, vni, vni_mask;
};

struct hw_part_infiniband {
	struct hw_part_head head;
	__be32 reserved, qp, qp_mask;
	u8 gid[16], gid_mask[16];
};

static_assert(sizeof(struct hw_part_ethernet) == 48);
static_assert(sizeof(struct hw_part_ipv4) == 24);
static_assert(sizeof(struct hw_part_ports) == 24);
static_assert(sizeof(struct hw_part_vxlan) == 16);
static_assert(sizeof(struct hw_part_infiniband) == 48);

#endif
