/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An entry of the multicast group table. */
#ifndef HERMON_HW_MCG_H
#define HERMON_HW_MCG_H

#include <hermon/hw/field.h>

struct hw_mcg {
	HW_FIELD(MCG_NEXT, 0x00, 31, 6);
	HW_BIT(MCG_ETHERNET, 0x04, 30);
	HW_FIELD(MCG_MEMBER_COUNT, 0x04, 23, 0);
	HW_WORD(MCG_GID, 0x10);
	HW_BYTES(0x20);
	/* A QP number each, with MCG_BLOCK_LOOPBACK. */
	__be32 members[];
};

/* What B0 steering has in place of a GID. */
struct hw_mcg_ethernet_key {
	u8 reserved[5], port, gap, kind, unused[2];
	u8 mac[6];
};

#define MCG_KEY_UNICAST		2

/* One multicast entry holds 504 members: mlx4's 248 for processes, and room for the kernel. */
#define HERMON_LOG_MCG_BYTES	11
/* The size that mlx4 uses by default. */
#define HERMON_PROVEN_MCG_BYTES	1024
/* The buckets must be backed from the start; the overflow entries need not be. */
#define HERMON_LOG_MCG_BUCKETS	8

/* Managed steering keeps its rules in this table, all of which must then be backed. */
#define HERMON_LOG_RULES	13

#define MCG_BLOCK_LOOPBACK	BIT(30)
#define MCG_HASH		GENMASK(15, 0)

#endif
