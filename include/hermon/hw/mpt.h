/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory keys (MPT entries) and page translations (MTT entries). */
#ifndef HERMON_HW_MPT_H
#define HERMON_HW_MPT_H

#include <hermon/hw/field.h>

struct hw_mpt {
	HW_FIELD(MPT_STATUS, 0x00, 31, 28);
	HW_BIT(MPT_MEMORY_IO, 0x00, 17);
	HW_BIT(MPT_BIND, 0x00, 15);
	HW_BIT(MPT_REMOTE_ATOMIC, 0x00, 14);
	HW_BIT(MPT_REMOTE_WRITE, 0x00, 13);
	HW_BIT(MPT_REMOTE_READ, 0x00, 12);
	HW_BIT(MPT_LOCAL_WRITE, 0x00, 11);
	HW_BIT(MPT_LOCAL_READ, 0x00, 10);
	HW_BIT(MPT_PHYSICAL, 0x00, 9);
	HW_BIT(MPT_REGION, 0x00, 8);
	HW_BIT(MPT_TIED_TO_QP, 0x04, 7);
	HW_WORD(MPT_KEY, 0x08);	/* rotated */
	HW_BIT(MPT_FAST_REMOTE, 0x0c, 28);
	HW_BIT(MPT_FAST_REGISTER, 0x0c, 27);
	HW_BIT(MPT_INVALIDATE, 0x0c, 25);
	HW_BIT(MPT_REMOTE_INVALIDATE, 0x0c, 24);
	HW_FIELD(MPT_PD, 0x0c, 23, 0);
	HW_WORD(MPT_START, 0x10);
	HW_WORD(MPT_LENGTH, 0x18);
	HW_WORD(MPT_MTT, 0x2c);
	HW_WORD(MPT_MTT_ENTRIES, 0x34);
	HW_FIELD(MPT_LOG_PAGE_BYTES, 0x38, 20, 0);
	HW_BYTES(0x40);
};

/* SW2HW_MPT keeps "free" and makes any other status valid. */
#define MPT_STATUS_FREE		0x3
#define MPT_STATUS_SOFTWARE	0xf

/* The firmware puts the function above these bits of a PD. */
#define PD_BITS			17U

/* A key is an index above a tag. Inside the entry, the tag comes first. */
#define KEY_TAG_BITS		8

#define MTT_PRESENT		1
#define MTT_MAX_PAGE_SHIFT	31
#define FAST_REGISTER_MAX_PAGES	511

/* A queue's context names its buffer in 64 bits: the offset in the MTT, and above it this. */
#define QUEUE_LOG_PAGES_SHIFT	56

#endif
