// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Between QPs and the cable: addressing, loopback, loss, and which packets a port admits. */
#include "internal.h"

#define PORT_INITIALIZE	2
#define PORT_ARMED	3
#define PORT_ACTIVE	4
#define MILLION		1000000

bool link_pkeys_match(uint16_t a, uint16_t b)
{
	return a & ~PKEY_FULL_MEMBER && !((a ^ b) & ~PKEY_FULL_MEMBER) &&
	       (a | b) & PKEY_FULL_MEMBER;
}

uint16_t link_source_lid(const struct transport_port *port, uint16_t path_bits)
{
	return port->lid | path_bits % (1u << port->lmc);
}

static bool is_own_lid(const struct transport_port *port, uint16_t lid)
{
	return lid >> port->lmc == port->lid >> port->lmc;
}

static bool is_own_gid(const struct transport_port *port, uint64_t prefix, uint64_t guid)
{
	if (!guid || (prefix != port->gid_prefix && prefix != DEFAULT_GID_PREFIX))
		return false;
	for (int i = 0; i < TRANSPORT_GUIDS; i++)
		if (port->guids[i] == guid)
			return true;
	return false;
}

static bool came_by(const struct qp *qp, const uint8_t *path, const struct packet *p)
{
	struct transport_port *port = port_of(qp->t, p->port);

	if (p->port != 1 + (int)get(path, PATH_PORT) ||
	    (p->slid != get(path, PATH_DLID) && !p->forced_loopback))
		return false;
	if (link_pkeys_match(port->pkeys[get(path, PATH_PKEY_INDEX)], p->pkey))
		return true;
	port->counters.pkey_violations++;
	return false;
}

/* Each packet says whether its sender has migrated, which drives path migration. */
static bool follow_path(struct qp *qp, const struct packet *p)
{
	if (qp->has_alternate && qpc(qp, QPC_MIGRATION) == MIGRATION_ARMED && p->migrated) {
		if (!came_by(qp, qp->context + QPC_ALTERNATE, p)) {
			tp_event(qp->t, EVENT_MIGRATION_FAILED, qp->object.number);
			return false;
		}
		qp_migrate(qp);
	}
	if (!came_by(qp, qp->context + QPC_PRIMARY, p))
		return false;
	if (qp->has_alternate && qpc(qp, QPC_MIGRATION) == MIGRATION_REARM && !p->migrated)
		put(qp->context, QPC_MIGRATION, MIGRATION_ARMED);
	return true;
}

static enum wire_service wire_service_of(const struct qp *qp)
{
	return qp_is_datagram(qp) ? WIRE_UD :
	       qpc(qp, QPC_SERVICE) == SERVICE_UC ? WIRE_UC :
	       qpc(qp, QPC_SERVICE) == SERVICE_XRC ? WIRE_XRC : WIRE_RC;
}

static void receive_connected(struct transport *t, const struct packet *p)
{
	enum wire_service service = p->traits & HAS_MASKS ? WIRE_RC : p->opcode & WIRE_SERVICE;
	struct qp *qp = object_find(t, KIND_QP, p->dest_qp);

	if (!qp || !qp_can_receive(qp) || service != wire_service_of(qp) || !follow_path(qp, p))
		return;
	counters_packet(qp, p->wire_length, false);
	if (p->traits & IS_RESPONSE)
		retry_take_response(qp, p);
	else
		responder_take_request(qp, p);
}

static void dispatch(struct transport *t, const struct packet *p)
{
	bool multicast = lid_is_multicast(p->dlid);

	if ((p->vl == MANAGEMENT_VL) != !p->dest_qp)
		return;
	if (p->global && !multicast && !p->forced_loopback &&
	    !is_own_gid(port_of(t, p->port), p->dgid_prefix, p->dgid_guid))
		return;
	if (p->traits & HAS_DETH)
		datagram_receive(t, p);
	else if (!multicast)
		receive_connected(t, p);
}

static bool is_addressed_to(const struct transport_port *port, const struct packet *p)
{
	if (p->vl == MANAGEMENT_VL)
		return p->dlid == PERMISSIVE_LID || is_own_lid(port, p->dlid);
	return port->state >= PORT_ARMED &&
	       (lid_is_multicast(p->dlid) || is_own_lid(port, p->dlid));
}

void transport_receive(struct transport *t, int number, const uint8_t *wire, size_t len)
{
	struct transport_port *port;
	struct packet p;

	if (number < 1 || number > t->config.num_ports)
		return;
	port = port_of(t, number);
	if (port->state < PORT_INITIALIZE)
		return;
	if (len > TRANSPORT_MAX_PACKET || !packet_crcs_good(wire, len) ||
	    !packet_decode(&p, wire, len - VCRC_SIZE) || p.length > mtu_bytes(port->mtu)) {
		port->counters.rcv_errors++;
		return;
	}
	p.port = number;
	port->counters.rcv_packets++;
	port->counters.rcv_words += p.wire_length / 4;
	port->counters.rcv_multicast += lid_is_multicast(p.dlid);
	if (is_addressed_to(port, &p))
		dispatch(t, &p);
}

static void put_on_cable(struct transport *t, const struct packet *p, uint8_t *wire)
{
	struct transport_port *port = port_of(t, p->port);
	bool management = p->vl == MANAGEMENT_VL;

	if (port->state < (management ? PORT_INITIALIZE : PORT_ACTIVE) ||
	    (management && p->dest_qp) || p->length > mtu_bytes(port->mtu)) {
		port->counters.xmit_discards++;
		return;
	}
	port->counters.xmit_packets++;
	port->counters.xmit_words += p->wire_length / 4;
	port->counters.xmit_multicast += lid_is_multicast(p->dlid);
	if (port->loss_ppm && tp_random(t) % MILLION < port->loss_ppm) {
		t->stats->lost_packets++;
		return;
	}
	packet_put_vcrc(wire, p->wire_length);
	t->ops.transmit(t->ctx, p->port, wire, p->wire_length + VCRC_SIZE);
}

/* A multicast packet goes both ways, since no switch echoes it. */
static void route(struct qp *qp, int port, uint8_t *wire, size_t len, bool forced, bool keep_icrc)
{
	struct transport *t = qp->t;
	struct packet p;
	bool local;

	if (!packet_decode(&p, wire, len))
		return;
	p.port = port;
	p.forced_loopback = forced;
	local = forced || (p.dlid != PERMISSIVE_LID && is_own_lid(port_of(t, port), p.dlid));
	counters_packet(qp, len, true);
	if (!local) {
		if (!keep_icrc)
			packet_put_icrc(wire, len);
		put_on_cable(t, &p, wire);
	}
	if (local || lid_is_multicast(p.dlid)) {
		t->stats->loopback_packets++;
		p.looped = true;
		dispatch(t, &p);
	}
}

void link_send_raw(struct qp *qp, uint8_t *wire, size_t len, bool forced_loopback, bool keep_icrc)
{
	route(qp, qp_port(qp), wire, len, forced_loopback, keep_icrc);
}

void link_send(struct qp *qp, const struct packet *p)
{
	uint8_t wire[TRANSPORT_MAX_PACKET];

	/* An SL that maps to VL15 is switched off. */
	if (p->vl == MANAGEMENT_VL)
		port_of(qp->t, p->port)->counters.xmit_discards++;
	else
		route(qp, p->port, wire, packet_encode(p, wire), p->forced_loopback, false);
}

/* Fills in the headers from a path or an address vector; p->port is set already. */
void link_address(struct qp *qp, struct packet *p, const uint8_t *path, unsigned int sl)
{
	const struct transport_port *port = port_of(qp->t, p->port);

	p->sl = sl;
	p->vl = port->sl_to_vl[sl];
	p->dlid = get(path, PATH_DLID);
	p->slid = link_source_lid(port, get(path, PATH_SOURCE_BITS));
	p->pkey = port->pkeys[qpc(qp, PRIMARY(PATH_PKEY_INDEX))];
	p->migrated = qpc(qp, QPC_MIGRATION) == MIGRATION_MIGRATED;
	p->forced_loopback |= get(path, PATH_FORCE_LOOPBACK);
	p->global = get(path, PATH_GRH);
	p->traffic_class = get(path, PATH_TRAFFIC_CLASS);
	p->flow_label = get(path, PATH_FLOW_LABEL);
	p->hop_limit = get(path, PATH_HOP_LIMIT);
	p->sgid_prefix = port->gid_prefix;
	p->sgid_guid = port->guids[get(path, PATH_GID_INDEX)];
	p->dgid_prefix = get(path, PATH_DGID_HIGH);
	p->dgid_guid = get(path, PATH_DGID_LOW);
}

void link_send_connected(struct qp *qp, struct packet *p)
{
	p->port = qp_port(qp);
	p->opcode |= wire_service_of(qp);
	p->dest_qp = qpc(qp, QPC_PEER);
	link_address(qp, p, qp->context + QPC_PRIMARY, qpc(qp, PRIMARY(PATH_SL)));
	link_send(qp, p);
}

void transport_send_smp(struct transport *t, int port, uint16_t lid, const uint8_t *mad)
{
	uint8_t wire[TRANSPORT_MAX_PACKET];
	struct packet p = {
		.port = port,
		.vl = MANAGEMENT_VL,
		.dlid = lid,
		.slid = lid == PERMISSIVE_LID ? PERMISSIVE_LID : port_of(t, port)->lid,
		.opcode = WIRE_UD | OP_SEND_ONLY,
		.pkey = DEFAULT_PKEY,
		.payload = mad,
		.length = MAD_SIZE,
	};

	p.wire_length = packet_encode(&p, wire);
	packet_put_icrc(wire, p.wire_length);
	put_on_cable(t, &p, wire);
}
