/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The port layer: each port is an object, with a table of operations for its type of link.
 * Functions sleep unless they only return a value.
 */
#ifndef HERMON_PORT_H
#define HERMON_PORT_H

#include <hermon/event.h>
#include <hermon/hw/eth.h>
#include <hermon/hw/port.h>

struct hermon_port;

/* A physical function keeps the first counter sets: one for RDMA and one for frames, on each port. */
#define HERMON_OWN_COUNTER_SETS	(2 * HERMON_MAX_PORTS)

/* Only src/port and the link*.c files may ask. */
enum hermon_link_type {
	/* As a choice: whatever the card stores or senses. */
	HERMON_LINK_NONE,
	HERMON_LINK_IB,
	HERMON_LINK_ETHERNET,
};

enum hermon_port_event {
	PORT_EVENT_ACTIVE,
	PORT_EVENT_DOWN,
	PORT_EVENT_LID,
	PORT_EVENT_GIDS,
	PORT_EVENT_PKEYS,
	PORT_EVENT_REREGISTER,
	/* The subnet manager has another LID or SL. */
	PORT_EVENT_MANAGER,
	/* The far end has the other type of link, which the port takes at the next start. */
	PORT_EVENT_SENSED,
	/* These two are for the virtual functions: their GUIDs, and an Ethernet link itself. */
	PORT_EVENT_ALIASES,
	PORT_EVENT_CARRIER,
};

/* What the firmware's management agent says of the adapter. */
struct hermon_node {
	union hw_smp_data description;
	u64 guid, image_guid;
	u32 vendor, revision;
};

/* Steps of bring-up, in their order; each is followed by its inverse. */
int hermon_ports_create(struct hermon_dev *hdev);
int hermon_ports_query(struct hermon_dev *hdev);
/* The same for a virtual function. */
int hermon_virtual_ports_query(struct hermon_dev *hdev);
int hermon_ports_configure(struct hermon_dev *hdev);
void hermon_ports_close(struct hermon_dev *hdev);
int hermon_ports_start(struct hermon_dev *hdev);
void hermon_ports_stop(struct hermon_dev *hdev);
int hermon_ports_open(struct hermon_dev *hdev);

/* port.c */

/* @number is from 1 to HERMON_MAX_PORTS. The object outlives resets. */
struct hermon_port *hermon_port(const struct hermon_dev *hdev, u32 number);
u32 hermon_port_number(const struct hermon_port *port);
enum hermon_link_type hermon_port_link_type(const struct hermon_port *port);
/* How many GIDs this function has. */
u32 hermon_port_gids(const struct hermon_port *port);
/* The counter set for the port's RDMA QPs, or PATH_NO_COUNTER_SET. */
u32 hermon_port_counter_set(const struct hermon_port *port);
int hermon_port_read_counter_set(struct hermon_port *port, struct hw_counter_set *counters);
/* For the next start. @mtu is an enum ib_mtu. */
void hermon_port_limit_mtu(struct hermon_port *port, u8 mtu);

/**
 * hermon_ports_listen() - ask to hear what changes on the ports
 * @hdev: the device
 * @listener: gets an enum hermon_port_event and the port, and must not sleep
 */
void hermon_ports_listen(struct hermon_dev *hdev, struct notifier_block *listener);
void hermon_ports_unlisten(struct hermon_dev *hdev, struct notifier_block *listener);

/* type.c: the caller keeps these apart from starting and stopping the adapter. */
bool hermon_port_can(const struct hermon_port *port, enum hermon_link_type type);
/* What is at the far end now. Returns an enum hermon_link_type, or -EOPNOTSUPP. */
int hermon_port_sense(struct hermon_port *port);
/* For the next start. Where the ports must agree, it is for both. */
int hermon_port_choose(struct hermon_port *port, enum hermon_link_type type);
enum hermon_link_type hermon_port_choice(const struct hermon_port *port);
/* Whether a port would have another type after a restart. */
bool hermon_ports_would_change(const struct hermon_dev *hdev);

/* sma.c */
const struct hermon_node *hermon_node(const struct hermon_dev *hdev);
/* Whether LSO works, which depends on the node's revision. */
bool hermon_can_segment(const struct hermon_dev *hdev);
/* Only so that the firmware can send its trap: the client answers for the text itself. */
void hermon_node_announce_description(struct hermon_dev *hdev, const union hw_smp_data *text);

/* ib.c, ib_event.c and sma.c: the rest is for InfiniBand ports. port/eth.h has Ethernet's. */
u32 hermon_port_pkeys(const struct hermon_port *port);
u32 hermon_port_lane(const struct hermon_port *port, u32 sl);
/* As the last Set that passed through the driver left it. Costs no command. */
u32 hermon_port_lmc(const struct hermon_port *port);
/* Each keeps the last block that it read, until a Set or an event may have changed it. */
int hermon_port_read_gid(struct hermon_port *port, u32 index, __be64 *prefix, __be64 *guid);
int hermon_port_read_pkey(struct hermon_port *port, u32 index, u16 *pkey);
int hermon_port_change_capabilities(struct hermon_port *port, u32 set, u32 clear,
				    bool clear_bad_qkeys);

/**
 * hermon_smp_get() - read an attribute from the firmware's subnet management agent
 * @port: the port to ask through
 * @attribute: its id
 * @modifier: its modifier
 * @data: the result
 *
 * Return: 0; -EOPNOTSUPP if the agent refuses; or the command's error.
 */
int hermon_smp_get(struct hermon_port *port, __be16 attribute, u32 modifier,
		   union hw_smp_data *data);

struct hermon_mad_request {
	struct hw_mad_ifc box;
	bool skip_m_key, skip_b_key;
	/* The box says how it arrived, and this from where. */
	bool arrived;
	u16 source_lid;
};

/**
 * hermon_port_process_mad() - have the firmware's agents answer a request
 * @port: where it came in
 * @request: the request
 * @response: gets MAD_BYTES
 *
 * Listeners hear of what a subnet management Set has changed before this returns.
 *
 * Return: 0; -EBADMSG if the request is malformed or has the wrong key; or the command's error.
 */
int hermon_port_process_mad(struct hermon_port *port, const struct hermon_mad_request *request,
			    void *response);

#endif
