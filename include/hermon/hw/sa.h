/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The subnet administrator's records that the switch reads or writes. The kernel exports neither. */
#ifndef HERMON_HW_SA_H
#define HERMON_HW_SA_H

#include <hermon/hw/port.h>

struct hw_guid_record {
	__be16 lid;
	u8 block;
	u8 reserved[5];
	__be64 guids[SMP_GUIDS_PER_BLOCK];
} __packed;

/* Its bit in the component mask. */
#define GUID_RECORD_FIRST_GUID	4

struct hw_member_record {
	u8 group[16];
	__be64 port_prefix, port_guid;
	u8 parameters[16];
	u8 scope_and_state;
#define MEMBER_STATE		GENMASK(3, 0)
} __packed;

#define SA_STATUS_NO_RESOURCES	0x0100
#define SA_STATUS_DENIED	0x0700

#endif
