/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The commands of an Ethernet port: its settings, tables, filters, counters and cable. */
#ifndef HERMON_HW_ETH_H
#define HERMON_HW_ETH_H

#include <hermon/hw/field.h>

/* Opcode modifiers of SET_PORT. The first also turns a dual-protocol port to Ethernet. */
#define SET_PORT_ETHERNET	1
#define SET_PORT_BEACON		4

/* Its input modifier is the port, and above that one of these. */
#define SET_PORT_KIND		GENMASK(15, 8)

enum hermon_port_setting {
	SETTING_GENERAL		= 0x00,
	SETTING_RECEIVE_QP	= 0x01,
	SETTING_MACS		= 0x02,
	SETTING_VLANS		= 0x03,
	SETTING_GIDS		= 0x05,
	SETTING_VXLAN		= 0x0b,
	SETTING_TYPED_GIDS	= 0x0d,
};

struct hw_port_general {
	HW_BIT(GENERAL_APPLY_ROCE, 0x00, 4);
	HW_BIT(GENERAL_APPLY_SEND_PAUSE, 0x00, 2);
	HW_BIT(GENERAL_APPLY_OBEY_PAUSE, 0x00, 1);
	HW_BIT(GENERAL_APPLY_FRAME, 0x00, 0);
	HW_FIELD(GENERAL_ROCE, 0x04, 31, 28);
	HW_FIELD(GENERAL_FRAME_BYTES, 0x04, 15, 0);
	HW_BIT(GENERAL_SEND_PAUSE, 0x08, 31);
	HW_FIELD(GENERAL_SEND_PFC, 0x08, 23, 16);
	HW_BIT(GENERAL_OBEY_PAUSE, 0x0c, 31);
	HW_FIELD(GENERAL_OBEY_PFC, 0x0c, 23, 16);
	HW_BYTES(0x10);
};

#define GENERAL_ROCE_V1_AND_V2	2

/* A0 steering. With no bits of the MAC or VLAN index in it, the QP number is the base. */
struct hw_receive_qp {
	HW_FIELD(RECEIVE_BASE_QP, 0x00, 23, 0);
	HW_FIELD(RECEIVE_UNKNOWN_VLAN, 0x0c, 6, 0);
	HW_BIT(RECEIVE_PROMISCUOUS, 0x14, 31);
	HW_FIELD(RECEIVE_PROMISCUOUS_QP, 0x14, 23, 0);
	HW_FIELD(RECEIVE_MULTICAST_MODE, 0x18, 31, 30);
	HW_FIELD(RECEIVE_MULTICAST_QP, 0x18, 23, 0);
	HW_BYTES(0x1c);
};

#define RECEIVE_ALL_MULTICAST	2

/* Each command replaces a whole table. */
#define PORT_TABLE_ENTRIES	128
#define MAC_VALID		BIT_ULL(63)
#define VLAN_VALID		BIT(31)
/* The first two stand for an untagged frame and for a VLAN that is not in the table. */
#define VLAN_UNKNOWN_INDEX	1
#define VLAN_FIRST_INDEX	2

struct hw_typed_gid {
	HW_FIELD(GID_IS_IPV6, 0x18, 15, 8);
	HW_FIELD(GID_VERSION, 0x18, 7, 0);
	HW_BYTES(0x20);
};

#define ROCE_V2			2

struct hw_port_vxlan {
	HW_BIT(VXLAN_APPLY_ENABLE, 0x04, 31);
	HW_BIT(VXLAN_APPLY_STEERING, 0x04, 30);
	HW_BIT(VXLAN_ENABLE, 0x04, 15);
	HW_BIT(VXLAN_BY_OUTER_MAC, 0x04, 0);
	HW_BYTES(0x08);
};

#define BEACON_LONGEST		0xffff

/* SET_VLAN_FLTR: a bit for each VLAN, the highest first. */
struct hw_vlan_filter {
	HW_BYTES(0x200);
};

/* SET_MCAST_FLTR's opcode modifiers, and the flag beside the MAC that it adds. */
#define MCAST_FILTER_ADD	0
#define MCAST_FILTER_DISABLE	1
#define MCAST_FILTER_ENABLE	2
#define MCAST_FILTER_CLEAR	BIT_ULL(63)

/* CONFIG_DEV, for both ports. */
struct hw_config_dev {
	HW_BIT(CONFIG_APPLY_ROCE_PORT, 0x00, 3);
	HW_BIT(CONFIG_APPLY_VXLAN_PORT, 0x00, 0);
	HW_FIELD(CONFIG_VXLAN_PORT, 0x10, 31, 16);
	HW_FIELD(CONFIG_ROCE_PORT, 0x14, 15, 0);
	HW_BYTES(0x84);
};

/* Flags in the input modifier of DUMP_ETH_STATS. */
#define ETH_STATS_CLEAR		BIT(8)
#define ETH_STATS_PAUSE		BIT(12)
#define ETH_PRIORITIES		8

/* A counter for each priority, and one for untagged frames. */
struct hw_rx_group {
	__be64 counts[ETH_PRIORITIES + 1];
};

/* The last is for frames that were looped back. */
struct hw_tx_group {
	__be64 counts[ETH_PRIORITIES + 2];
};

/* Up to 64 bytes, 127, 255, 511, 1023, 1518, 1522, 1548 and the port's limit. */
#define ETH_LENGTH_RANGES	9

struct hw_eth_stats {
	struct hw_rx_group rx_lengths[ETH_LENGTH_RANGES];
	struct hw_rx_group rx_too_long, rx_broadcast, rx_multicast, rx_unicast;
	struct { __be64 framed, unframed, good; } rx_bytes[ETH_PRIORITIES + 1];
	struct { __be64 all, tagged, unused; } rx_frames[ETH_PRIORITIES + 1];
	__be64 rx_control, unused[3];
	__be64 rx_wrong_length, rx_length_out_of_range, rx_frame_too_long, rx_pcs_errors;
	struct hw_tx_group tx_lengths[ETH_LENGTH_RANGES];
	struct hw_tx_group tx_too_long, tx_broadcast, tx_multicast, tx_unicast;
	struct { __be64 framed, unframed, good; } tx_bytes[ETH_PRIORITIES + 2];
	struct { __be64 all, tagged, unused; } tx_frames[ETH_PRIORITIES + 2];
	__be32 rx_jabbers, rx_bad_fcs, rx_runts, rx_short;
	__be32 rx_dropped, rx_overflow, rx_dropped_length, rx_good;
	__be32 tx_dropped;
};

static_assert(offsetof(struct hw_eth_stats, rx_control) == 0x558);
static_assert(offsetof(struct hw_eth_stats, tx_lengths) == 0x598);
static_assert(offsetof(struct hw_eth_stats, tx_dropped) == 0xba8);

/* With plain pause, all priorities count alike. */
struct hw_pause_stats {
	struct {
		__be64 rx_frames, rx_usecs, rx_transitions;
		__be64 tx_frames, tx_usecs, tx_transitions;
		__be64 unused[2];
	} priorities[ETH_PRIORITIES];
};

/* QUERY_IF_STAT: what the QPs that name one counter set have carried. */
struct hw_counter_set {
	HW_WORD(COUNTER_RX_FRAMES, 0x10);
	HW_WORD(COUNTER_RX_BYTES, 0x18);
	HW_WORD(COUNTER_TX_FRAMES, 0x20);
	HW_WORD(COUNTER_TX_BYTES, 0x28);
	HW_BYTES(0x30);
};

/* ACCESS_REG, with the register PTYS: the port's link modes, a bit each. */
struct hw_ptys {
	HW_FIELD(REG_OPERATION, 0x00, 31, 16);
	HW_FIELD(REG_STATUS, 0x00, 14, 8);
	HW_FIELD(REG_NUMBER, 0x04, 31, 16);
	HW_FIELD(REG_METHOD, 0x04, 14, 8);
	HW_FIELD(REG_CLASS, 0x04, 7, 0);
	HW_FIELD(REG_PAYLOAD, 0x10, 31, 16);
	HW_BIT(PTYS_NO_AUTONEG, 0x14, 30);
	HW_BIT(PTYS_MAY_SKIP_AUTONEG, 0x14, 29);
	HW_FIELD(PTYS_PORT, 0x14, 23, 16);
	HW_FIELD(PTYS_PROTOCOL, 0x14, 7, 0);
	HW_WORD(PTYS_SUPPORTED, 0x20);
	HW_WORD(PTYS_ALLOWED, 0x2c);
	HW_WORD(PTYS_RUNNING, 0x38);
	HW_WORD(PTYS_PARTNER, 0x44);
	HW_BYTES(0x48);
};

#define REG_OPERATION_HEADER	0x0804
#define REG_READ		1
#define REG_WRITE		2
#define REG_CLASS_ACCESS	1
#define PTYS_NUMBER		0x5004
/* A type, and the register's 13 words plus one. */
#define PTYS_PAYLOAD_HEADER	0x300e
#define PTYS_ETHERNET		4

/* The data of a vendor's SMP, which reads the EEPROM of a cable or module. */
struct hw_module_info {
	HW_FIELD(MODULE_I2C_ADDRESS, 0x00, 31, 24);
	HW_FIELD(MODULE_PAGE, 0x00, 23, 16);
	HW_FIELD(MODULE_OFFSET, 0x00, 15, 0);
	HW_FIELD(MODULE_BYTES, 0x04, 15, 0);
	HW_WORD(MODULE_DATA, 0x10);
	HW_BYTES(0x40);
};

#define SMP_ATTR_MODULE_INFO	cpu_to_be16(0xff60)
#define MODULE_MOST_BYTES	48U
#define MODULE_PAGE_BYTES	256U
/* In the high byte of the MAD's status. */
#define MODULE_STATUS		GENMASK(15, 8)

enum {
	MODULE_NO_CAGE		= 2,
	MODULE_NO_CABLE		= 3,
	MODULE_NO_EEPROM	= 4,
	MODULE_BUSY		= 9,
};

#endif
