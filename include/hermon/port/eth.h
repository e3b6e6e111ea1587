/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An Ethernet port, for clients between their start and their stop. A reset forgets all that
 * is set here. The network device owns the link and what is received; RoCE has the GIDs.
 * A MAC is a number, as ether_addr_to_u64() makes it.
 */
#ifndef HERMON_PORT_ETH_H
#define HERMON_PORT_ETH_H

#include <linux/if_ether.h>
#include <linux/if_vlan.h>
#include <linux/in6.h>
#include <hermon/hw/eth.h>
#include <hermon/obj/mcg.h>
#include <hermon/port.h>

/* What a frame may have besides its MTU: a header, two tags and the FCS. */
#define HERMON_FRAME_OVERHEAD	(ETH_HLEN + 2 * VLAN_HLEN + ETH_FCS_LEN)

struct hermon_eth_settings {
	u16 mtu;
	bool send_pause, obey_pause;
	/* A bit for each priority. It excludes plain pause. */
	u8 pfc;
};

/* What a port has after a start. */
#define HERMON_ETH_DEFAULTS	((struct hermon_eth_settings){ ETH_DATA_LEN, true, true })

struct hermon_eth_link {
	bool up;
	bool autoneg;
	u8 transceiver;
	/* 0 if unknown. */
	u32 megabits;
	u16 mtu;
};

/* A bit for each link mode, as the register PTYS numbers them. */
struct hermon_link_modes {
	u32 supported, allowed, running, partner;
	bool autoneg, may_skip_autoneg;
};

struct hermon_rx_filter {
	u32 qpn;
	u64 own;
	/* Further unicast and multicast addresses. Broadcast is always received. */
	const u64 *addresses;
	u32 count;
	enum hermon_rx_mode mode;
};

/* eth.c */
u64 hermon_eth_burned_mac(const struct hermon_port *port);
u32 hermon_eth_max_mtu(const struct hermon_port *port);
int hermon_eth_configure(struct hermon_port *port, const struct hermon_eth_settings *settings);
/* Listeners hear PORT_EVENT_ACTIVE when the link has trained, and PORT_EVENT_DOWN. */
int hermon_eth_open(struct hermon_port *port);
void hermon_eth_close(struct hermon_port *port);
/* Of an open port: takes the link down and up again. */
int hermon_eth_retrain(struct hermon_port *port);
/* As of the last event. It runs no command. */
struct hermon_eth_link hermon_eth_link(struct hermon_port *port);
/* With virtual functions the link is up even if the port is not open. In any context. */
bool hermon_eth_has_carrier(const struct hermon_port *port);
/* For both ports; 0 for none. */
int hermon_eth_set_vxlan_port(struct hermon_dev *hdev, u16 udp_port);
int hermon_eth_read_stats(struct hermon_port *port, struct hw_eth_stats *stats, bool clear);
int hermon_eth_read_pause_stats(struct hermon_port *port, struct hw_pause_stats *stats, bool clear);
/* The counter set that tells the network device's own multicast, or PATH_NO_COUNTER_SET. */
u32 hermon_eth_source_counter_set(const struct hermon_port *port);

/* eth_steering.c: the caller serialises these. */

/**
 * hermon_eth_filter() - say which frames are received, and by which QP
 * @port: the port
 * @filter: all that is wanted. On return, nothing leads to an earlier QP, even after an error.
 *
 * Where the adapter has no room for an address, it receives more than was asked for.
 *
 * Return: 0, or an error if some of the frames will not be received.
 */
int hermon_eth_filter(struct hermon_port *port, const struct hermon_rx_filter *filter);
void hermon_eth_unfilter(struct hermon_port *port);
/* Tagged frames pass only with a VLAN of this bitmap; with NULL, or on a shared port, all do. */
int hermon_eth_filter_vlans(struct hermon_port *port, const unsigned long *vlans);

/* eth_tables.c and eth_gids.c */

/* What a RoCE packet's source is made of. */
struct hermon_roce_gid {
	u8 gid[16];
	bool v2, ipv4;
	/* VLAN_N_VID or more for none. */
	u16 vlan;
};

/* @index must be named by no QP. Returns -ENOSPC if the table of VLANs is full. */
int hermon_eth_add_gid(struct hermon_port *port, u32 index, const struct hermon_roce_gid *gid);
void hermon_eth_remove_gid(struct hermon_port *port, u32 index);
/* The index of that GID's VLAN, or 0. It holds for as long as a QP may name the GID. */
u32 hermon_eth_vlan_index(const struct hermon_port *port, u32 gid_index);
/* In any context. For an address that is not in the table, the index of the port's own. */
u32 hermon_eth_mac_index(const struct hermon_port *port, u64 mac);

/* The rest of those files is for the virtual functions' entries. */

/**
 * hermon_eth_claim_mac() - enter a virtual function's address in the port's table
 * @port: the port
 * @function: whose it is
 * @mac: the address
 * @spare: so many entries must stay free
 *
 * Return: its index; -EADDRINUSE if another function has it; -ENOSPC; or the command's error.
 */
int hermon_eth_claim_mac(struct hermon_port *port, u32 function, u64 mac, u32 spare);
void hermon_eth_release_mac(struct hermon_port *port, u32 index);
/* Whether any other function than @function has the address. */
bool hermon_eth_mac_is_taken(struct hermon_port *port, u32 function, u64 mac);
/* Likewise, but any number of functions may have a VLAN. */
int hermon_eth_claim_vlan(struct hermon_port *port, u16 vlan, u32 spare);
void hermon_eth_release_vlan(struct hermon_port *port, u32 index);
/* Each virtual function has so many GIDs, after those of the physical function. */
u32 hermon_eth_function_gids(const struct hermon_dev *hdev);
u32 hermon_eth_first_gid(const struct hermon_port *port, u32 function);
/* Replaces all of a function's; with NULL, clears them. -EADDRINUSE if another has one of them. */
int hermon_eth_set_gids(struct hermon_port *port, u32 function, const struct in6_addr *gids);
struct in6_addr hermon_eth_gid(struct hermon_port *port, u32 index);
/* The function that has a GID, or 0. */
u32 hermon_eth_gid_owner(struct hermon_port *port, const struct in6_addr *gid);

/* eth_cable.c */

/* Both return -EOPNOTSUPP for firmware without PTYS. New modes count from the next opening. */
int hermon_eth_read_modes(struct hermon_port *port, struct hermon_link_modes *modes);
int hermon_eth_allow_modes(struct hermon_port *port, u32 allowed, bool autoneg);
/* Returns -ENODEV if no cable is there, and -EOPNOTSUPP if it has no EEPROM. */
int hermon_eth_read_module(struct hermon_port *port, u8 i2c_address, u8 page, u32 offset,
			   u8 *data, u32 bytes);
int hermon_eth_set_beacon(struct hermon_port *port, bool on);

#endif
