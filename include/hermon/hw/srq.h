/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shared receive queues: the context, and the link that starts each WQE. */
#ifndef HERMON_HW_SRQ_H
#define HERMON_HW_SRQ_H

#include <linux/build_bug.h>
#include <hermon/hw/field.h>

enum {
	SRQC_STATE		= HW_FIELD(0x00, 31, 28),
	SRQC_LOG_WQES		= HW_FIELD(0x00, 27, 24),
	SRQC_NUMBER		= HW_FIELD(0x00, 23, 0),
	SRQC_LOG_SEGMENTS	= HW_FIELD(0x04, 26, 24),
	SRQC_XRCD		= HW_FIELD(0x04, 15, 0),
	SRQC_CQ			= HW_FIELD(0x08, 23, 0),
	SRQC_MTT		= HW_WORD(0x10),
	SRQC_PD			= HW_FIELD(0x18, 23, 0),
	SRQC_LIMIT		= HW_FIELD(0x1c, 31, 16),
	SRQC_RECORD		= HW_WORD(0x28),
	SRQC_BYTES		= 0x30,
};

#define SRQ_STATE_ERROR		1

struct hermon_srq_link {
	__be16 reserved;
	__be16 next;
	__be32 unused[3];
};

static_assert(sizeof(struct hermon_srq_link) == 16);

#define SRQ_RECORD_BYTES	4

#endif
