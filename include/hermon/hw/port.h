/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Port commands, and the subnet management attributes that firmware keeps. */
#ifndef HERMON_HW_PORT_H
#define HERMON_HW_PORT_H

#include <hermon/hw/field.h>

/* QUERY_PORT */
struct hw_query_port {
	HW_BIT(PORT_LINK_UP, 0x00, 31);
	HW_BIT(PORT_ADVISES_SENSING, 0x00, 28);
	HW_BIT(PORT_SUGGESTS_ETHERNET, 0x00, 27);
	HW_BIT(PORT_ETHERNET, 0x00, 25);
	HW_BIT(PORT_INFINIBAND, 0x00, 24);
	HW_FIELD(PORT_MAX_MTU, 0x00, 19, 16);
	HW_BIT(PORT_AUTONEG, 0x00, 23);
	HW_FIELD(PORT_ETHERNET_MTU, 0x00, 15, 0);
	HW_WORD(PORT_RATES_AND_TABLES, 0x04);
	HW_FIELD(PORT_SPEED, 0x04, 23, 16);
	HW_FIELD(PORT_LOG_GIDS, 0x04, 7, 4);
	HW_FIELD(PORT_LOG_PKEYS, 0x04, 3, 0);
	HW_FIELD(PORT_LANES, 0x08, 7, 0);
	HW_FIELD(PORT_LOG_VLANS, 0x08, 15, 12);
	HW_FIELD(PORT_LOG_MACS, 0x08, 11, 8);
	/* These two are only for a virtual function. */
	HW_FIELD(PORT_OWN_PKEYS, 0x0c, 31, 16);
	HW_FIELD(PORT_OWN_GIDS, 0x0c, 15, 0);
	HW_WORD(PORT_MAC, 0x10);
	HW_FIELD(PORT_TRANSCEIVER, 0x18, 31, 24);
	HW_BYTES(0x40);
};

/* The other bits of the speed mean something else. */
#define PORT_SPEED_BITS		0x6f
#define TRANSCEIVER_LAST_FIBRE	0x0c

/* What SENSE_PORT finds at the far end. */
#define SENSED_INFINIBAND	1
#define SENSED_ETHERNET		2

/* SET_PORT, for InfiniBand. Every call overwrites the capability mask. */
struct hw_set_port {
	HW_BIT(SET_PORT_APPLY_MTU, 0x00, 22);
	HW_BIT(SET_PORT_APPLY_VLS, 0x00, 21);
	HW_FIELD(SET_PORT_MTU, 0x00, 15, 12);
	HW_FIELD(SET_PORT_VLS, 0x00, 7, 4);
	HW_BIT(SET_PORT_CLEAR_BAD_QKEYS, 0x00, 0);
	HW_WORD(SET_PORT_CAPABILITIES, 0x04);
	HW_BYTES(0x08);
};

#define SET_PORT_MOST_VLS	8

#define MAD_BYTES		0x100

/* The input of MAD_IFC: a MAD, then optionally how it arrived. */
struct hw_mad_ifc {
	HW_FIELD(ARRIVAL_QP, 0x100, 23, 0);
	HW_FIELD(ARRIVAL_SOURCE_QP, 0x108, 23, 0);
	HW_FIELD(ARRIVAL_SL, 0x10c, 31, 28);
	HW_BIT(ARRIVAL_HAS_GRH, 0x10c, 23);
	HW_FIELD(ARRIVAL_PATH_BITS, 0x10c, 22, 16);
	HW_FIELD(ARRIVAL_PKEY_INDEX, 0x110, 15, 0);
	HW_WORD(ARRIVAL_GRH, 0x140);
	HW_BYTES(0x168);
};

/* Attributes: the 64 data bytes of an SMP. */
struct hw_node_info {
	HW_WORD(NODE_INFO_IMAGE_GUID, 4);
	HW_WORD(NODE_INFO_GUID, 12);
	HW_WORD(NODE_INFO_PORT_GUID, 20);
	HW_WORD(NODE_INFO_REVISION, 32);
	HW_FIELD(NODE_INFO_VENDOR, 36, 23, 0);
	HW_BYTES(64);
};

struct hw_smp_port_info {
	HW_WORD(PORT_INFO_M_KEY, 0);
	HW_WORD(PORT_INFO_GID_PREFIX, 8);
	HW_FIELD(PORT_INFO_LID, 16, 31, 16);
	HW_FIELD(PORT_INFO_SM_LID, 16, 15, 0);
	HW_WORD(PORT_INFO_CAPABILITIES, 20);
	HW_FIELD(PORT_INFO_WIDTH, 28, 3, 0);
	HW_FIELD(PORT_INFO_STATE, 32, 27, 24);
	HW_FIELD(PORT_INFO_PHYS_STATE, 32, 23, 20);
	HW_FIELD(PORT_INFO_LMC, 32, 10, 8);
	HW_FIELD(PORT_INFO_SPEED, 32, 7, 4);
	HW_FIELD(PORT_INFO_MTU, 36, 31, 28);
	HW_FIELD(PORT_INFO_SM_SL, 36, 27, 24);
	HW_FIELD(PORT_INFO_VL_CAP, 36, 23, 20);
	HW_FIELD(PORT_INFO_INIT_REPLY, 40, 23, 20);
	HW_FIELD(PORT_INFO_MTU_CAP, 40, 19, 16);
	HW_FIELD(PORT_INFO_BAD_PKEYS, 44, 15, 0);
	HW_FIELD(PORT_INFO_BAD_QKEYS, 48, 31, 16);
	HW_BIT(PORT_INFO_REREGISTER, 48, 7);
	HW_FIELD(PORT_INFO_SUBNET_TIMEOUT, 48, 4, 0);
	HW_FIELD(PORT_INFO_EXTENDED_SPEED, 60, 15, 12);
	HW_BYTES(64);
};

struct hw_vendor_port_info {
	HW_BIT(VENDOR_PORT_INFO_FDR10, 12, 0);
	HW_BYTES(64);
};

/* Four bits for each SL, from the top. */
struct hw_sl_to_vl {
	HW_WORD(SL_TO_VL_TABLE, 0);
	HW_BYTES(64);
};

#define PORT_INFO_SPEED_FDR	1
#define SMP_ATTR_VENDOR_PORT_INFO cpu_to_be16(0xff90)
#define SMP_GUIDS_PER_BLOCK	8
#define SMP_PKEYS_PER_BLOCK	32
#define SMP_VL			15
#define MAD_CLASS_VENDOR_1	0x09
#define MAD_CLASS_VENDOR_2	0x0a

union hw_smp_data {
	char text[64];
	struct hw_node_info node_info;
	struct hw_smp_port_info port_info;
	struct hw_vendor_port_info vendor_port_info;
	struct hw_sl_to_vl sl_to_vl;
	__be64 guids[SMP_GUIDS_PER_BLOCK];
	__be16 pkeys[SMP_PKEYS_PER_BLOCK];
};

#endif
