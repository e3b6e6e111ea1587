// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Between QPs and the cable: what all link types share, such as paths, P_Keys and loss. */
#include "ethernet/ethernet.h"

#define MILLION		1000000

bool link_pkeys_match(u16 a, u16 b)
{
	return a & ~PKEY_FULL_MEMBER && !((a ^ b) & ~PKEY_FULL_MEMBER) &&
	       (a | b) & PKEY_FULL_MEMBER;
}

static bool came_by(const struct qp *qp, const u8 *path, const struct packet *p)
{
	struct port *port = port_of(qp->hca, p->port);

	if (!port_serves(qp->hca, 1 + get(path, PATH_PORT), p->port) ||
	    (!port->type->is_from(qp, p, path) && !p->forced_loopback))
		return false;
	if (get(path, PATH_NO_PKEY_CHECK) ||
	    link_pkeys_match(port->pkeys[get(path, PATH_PKEY_INDEX)], p->pkey))
		return true;
	port->counters.pkey_violations++;
	return false;
}

/* Each packet says whether its sender has migrated, which drives path migration. */
static bool follow_path(struct qp *qp, const struct packet *p)
{
	if (qp->has_alternate && qpc(qp, QPC_MIGRATION) == MIGRATION_ARMED && p->migrated) {
		if (!came_by(qp, qp->context + QPC_ALTERNATE, p)) {
			event_post_number(qp->hca, EVENT_MIGRATION_FAILED, qp->object.number);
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
	static const u8 by_service[] = {
		[SERVICE_RC] = WIRE_RC, [SERVICE_UC] = WIRE_UC, [SERVICE_XRC] = WIRE_XRC,
		[SERVICE_UD] = WIRE_UD, [SERVICE_MLX] = WIRE_UD,
	};

	return by_service[qpc(qp, QPC_SERVICE)];
}

static void receive_connected(struct hca *hca, const struct packet *p)
{
	enum wire_service service = p->traits & HAS_MASKS ? WIRE_RC : p->opcode & WIRE_SERVICE;
	struct qp *qp = object_find(hca, KIND_QP, p->dest_qp);

	if (!qp || !qp_can_receive(qp) || service != wire_service_of(qp) ||
	    !policy_admits_packet(qp, p) || !follow_path(qp, p))
		return;
	BLAME(qp->object.owner);
	counters_packet(qp, p->wire_length, false);
	if (p->traits & IS_RESPONSE)
		retry_take_response(qp, p);
	else
		responder_take_request(qp, p);
}

void link_deliver(struct hca *hca, const struct packet *p)
{
	if (p->traits & HAS_DETH)
		datagram_receive(hca, p);
	else if (!p->multicast)
		receive_connected(hca, p);
}

bool link_loses(struct hca *hca, const struct port *port)
{
	if (!port->loss_ppm || hca_random(hca) % MILLION >= port->loss_ppm)
		return false;
	hca->queues->stats.lost_packets++;
	return true;
}

void link_send(struct qp *qp, const struct packet *p)
{
	port_of(qp->hca, p->port)->type->send(qp, p);
}

void link_address(struct qp *qp, struct packet *p, const u8 *path, unsigned int sl)
{
	const struct port *port = port_of(qp->hca, p->port);

	p->pkey = port->pkeys[qpc(qp, PRIMARY(PATH_PKEY_INDEX))];
	p->migrated = qpc(qp, QPC_MIGRATION) == MIGRATION_MIGRATED;
	p->forced_loopback |= get(path, PATH_FORCE_LOOPBACK);
	p->global = get(path, PATH_GRH);
	p->traffic_class = get(path, PATH_TRAFFIC_CLASS);
	p->flow_label = get(path, PATH_FLOW_LABEL);
	p->hop_limit = get(path, PATH_HOP_LIMIT);
	p->dgid_prefix = get(path, PATH_DGID_HIGH);
	p->dgid_guid = get(path, PATH_DGID_LOW);
	port->type->address(qp, p, path, sl);
}

void link_send_connected(struct qp *qp, struct packet *p)
{
	p->port = qp_port(qp);
	p->opcode |= wire_service_of(qp);
	p->dest_qp = qpc(qp, QPC_PEER);
	link_address(qp, p, qp->context + QPC_PRIMARY, qpc(qp, PRIMARY(PATH_SL)));
	link_send(qp, p);
}
