/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Ports: their management state and their cables. */
#ifndef MODEL_PORT_H
#define MODEL_PORT_H

#include "firmware/command.h"
#include "link.h"
#include "rate.h"

#define PORT_PKEYS		128
#define PORT_GUIDS		128
#define PORT_ARBITRATION_BYTES	64
#define MTU_4096		5
#define TRAINING_TIME		(10 * MSEC)

enum port_state { PORT_DOWN = 1, PORT_INIT, PORT_ARMED, PORT_ACTIVE };

/* What the performance agent reports. */
enum port_count {
	COUNT_LINK_DOWNED, COUNT_RCV_ERRORS, COUNT_XMIT_DISCARDS, COUNT_VL15_DROPPED,
	COUNT_XMIT_WORDS, COUNT_RCV_WORDS, COUNT_XMIT_PACKETS, COUNT_RCV_PACKETS,
	COUNT_XMIT_UNICAST, COUNT_RCV_UNICAST, COUNT_XMIT_MULTICAST, COUNT_RCV_MULTICAST,
	COUNT_RELAY_ERRORS, COUNT_XMIT_CONSTRAINT_ERRORS, COUNT_RCV_CONSTRAINT_ERRORS,
	PORT_COUNTS
};

/* The totals at the last clearing. */
struct pma_zero {
	u64 basic[PORT_COUNTS], extended[PORT_COUNTS];
};

struct port {
	unsigned int number;
	const struct link_type *type;
	bool infiniband;	/* else Ethernet */
	bool told;		/* its type comes from a SET_PORT, and not from the card */
	enum port_state state;
	bool open;		/* between INIT_PORT and CLOSE_PORT */
	bool disabled;		/* by the subnet manager */

	u32 modes, far_modes;	/* the Ethernet link modes that each end offers */

	u8 mtu_cap, vl_cap, operational_vls;	/* in PortInfo's codes */
	u8 mtu;			/* the active one, likewise */
	u16 lid;
	u8 lmc;
	u8 sl_to_vl[16];
	u64 gid_prefix, guids[PORT_GUIDS];
	u64 guids_set[PORT_GUIDS];	/* by the subnet manager; they may take effect late */
	struct timer guid_timer;
	u16 pkeys[PORT_PKEYS];
	unsigned int pkey_count;	/* that a subnet manager may use */
	u64 mkey;
	u16 mkey_lease, mkey_violations;
	u8 mkey_protection;
	u32 capability_mask;
	u16 sm_lid;
	u8 sm_sl, subnet_timeout;
	struct rates rates;
	u8 link_down_default, vl_high_limit, error_thresholds;
	u8 arbitration[2][PORT_ARBITRATION_BYTES];

	u32 loss_ppm;		/* outgoing packets that the cable loses, per million */
	struct port_counters {
		u64 xmit_packets, xmit_words, xmit_multicast, xmit_discards;
		u64 rcv_packets, rcv_words, rcv_multicast, rcv_errors;
		u64 vl15_dropped, pkey_violations, qkey_violations;
	} counters;
	u64 link_downed;
	struct pma_zero zero;

	struct timer trap_timer;
	u8 trap[MAD_BYTES];
	unsigned int traps, trap_sends_left;
};

struct ports {
	struct port port[HCA_MAX_PORTS];
	u64 vague_events;
	u64 mad_cost;
	u64 guid_delay, ignore_guids;	/* the former in milliseconds */
	u64 ethernet_link_delay;	/* milliseconds */
};

/* Ports count from 1. NULL if the card has no such port. */
static inline struct port *hca_port(const struct hca *hca, unsigned int number)
{
	return number >= 1 && number <= hca->card.ports ? &hca->ports->port[number - 1] : NULL;
}

/* For a number that was checked when a QP was given it. */
static inline struct port *port_of(const struct hca *hca, unsigned int number)
{
	return &hca->ports->port[number - 1];
}

static inline const struct card_port *port_figures(const struct hca *hca, const struct port *port)
{
	return &hca->card.port[port->number - 1];
}

/* The GUID without its middle two bytes. */
static inline u64 port_burned_mac(const struct port *port)
{
	return port->guids[0] >> 40 << 24 | (port->guids[0] & 0xffffff);
}

/* port.c */

/* NULL, and a violation, if a command names a port that the card lacks. */
struct port *port_named(struct hca *hca, const struct command *command, unsigned int number);
void port_set_state(struct hca *hca, struct port *port, enum port_state state);
/* Through Down and back to Initialize. */
void port_restart(struct hca *hca, struct port *port);
/* Starts or stops the link after a change of open or disabled. */
void port_update_signal(struct hca *hca, struct port *port);
void port_link_changed(struct hca *hca, struct port *port, bool up);

/* cable.c */

enum sensed { SENSED_NOTHING, SENSED_INFINIBAND, SENSED_ETHERNET };

void cable_signal(struct hca *hca, unsigned int port, bool on);
/* Takes the link down, and lets it come back by itself. */
void cable_retrain(struct hca *hca, unsigned int port);
void cable_restart_peer(struct hca *hca, unsigned int port);
/* The far end's answer takes a moment. */
void cable_ask(struct hca *hca, unsigned int port);
enum sensed cable_sense(const struct hca *hca, unsigned int port);
/* A packet or a frame, by the port's type, with its checksums. */
void cable_transmit(struct hca *hca, unsigned int port, const u8 *data, size_t length);
void cable_receive(struct hca *hca, unsigned int port, const u8 *frame, size_t length);
/* From a percentage. */
bool cable_parse_loss(const char *text, u32 *ppm, GString *reply);

/* pcap.c */

typedef void capture_sink(void *opaque, const void *record, size_t length);

const void *capture_header(size_t *length);
/* For the switch, which has no struct hca. */
void capture_packet_to(capture_sink *sink, void *opaque, u64 now, const u8 *packet, size_t length);
void capture_packet(struct hca *hca, const u8 *packet, size_t length);
void capture_frame(struct hca *hca, const u8 *frame, size_t length);

#endif
