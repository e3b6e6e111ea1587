// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RoCE: the transport is InfiniBand's, and only the addresses differ. A path holds indexes
 * into the port's tables of GIDs, MACs and VLANs, which are looked up for every packet.
 */
#include "ethernet.h"
#include "pci/sriov.h"

#define NO_TAG			0xffff
#define FIRST_SOURCE_PORT	0xc000
/* Behind the IP header or GRH: the BTH, the longest headers beside a payload, and the ICRC. */
#define TRANSPORT_OVERHEAD	(BTH_SIZE + 20 + ICRC_SIZE)

static bool is_used(const struct gid_entry *gid)
{
	return gid->prefix || gid->guid;
}

static const char *find_bad_entry(const struct ethernet_port *eth, const u8 *context)
{
	const u8 *path = context + QPC_PRIMARY;
	const struct gid_entry *gid = &eth->gids[get(path, PATH_GID_INDEX)];
	u16 vlan;
	u64 mac;

	if (!tables_mac(eth, get(path, PATH_MAC_INDEX), &mac))
		return "a MAC entry that is not valid";
	/* A datagram's GID and tag come with its address vector. */
	if (get(context, QPC_SERVICE) == SERVICE_UD)
		return NULL;
	if (!is_used(gid))
		return "a GID entry that is empty";
	if (gid->v2 != (get(context, QPC_ROCE_MODE) == ROCE_V2))
		return "a GID entry of the other version";
	if (path_tag_type(path) && !tables_vlan(eth, get(path, PATH_VLAN_INDEX), &vlan))
		return "a VLAN entry that is not valid";
	return NULL;
}

static size_t longest_frame(const struct ethernet_port *eth, const u8 *context)
{
	const u8 *path = context + QPC_PRIMARY;
	const struct gid_entry *gid = &eth->gids[get(path, PATH_GID_INDEX)];

	return ETHERNET_HEADER + (path_tag_type(path) ? TAG_BYTES : 0) +
	       (gid->ipv4 ? IPV4_HEADER : GRH_SIZE) + (gid->v2 ? UDP_HEADER : 0) +
	       TRANSPORT_OVERHEAD + mtu_bytes(get(context, QPC_MTU)) + FCS_BYTES;
}

/* A bad entry or MTU is reported and not refused, since the port may yet be set up for it. */
bool roce_check_path(const struct qp *qp, const u8 *context)
{
	struct hca *hca = qp->hca;
	const u8 *path = context + QPC_PRIMARY;
	const struct ethernet_port *eth = &hca->ethernet->port[get(path, PATH_PORT)];
	const char *fault = find_bad_entry(eth, context);
	u32 qpn = qp->object.number;

	if (!card_has(hca, CAP_ROCE))
		return queue_refuse(hca, false, RULE_ROCE_NOT_OFFERED,
				    "QP %#x is on an Ethernet port, without RoCE", qpn);
	/* A proxy's packets never leave, and mlx4 gives it no link type. */
	if (sriov_offered(hca) && qp_is_datagram(qp) && get(path, PATH_FORCE_LOOPBACK))
		return true;
	if (get(path, PATH_LINK_TYPE) != LINK_ETHERNET)
		return queue_refuse(hca, false, RULE_ROCE_PATH,
				    "QP %#x is on an Ethernet port, with another link type", qpn);
	if (fault)
		queue_violation(hca, RULE_ROCE_ENTRY, "QP %#x names %s", qpn, fault);
	if (!qp_is_datagram(qp) && longest_frame(eth, context) > eth->frame_limit)
		queue_violation(hca, RULE_ROCE_MTU,
				"QP %#x needs frames of %zu bytes; the limit is %u",
				qpn, longest_frame(eth, context), eth->frame_limit);
	return true;
}

static void address_connected(const struct ethernet_port *eth, struct roce_address *to,
			      const u8 *path)
{
	to->dmac = get(path, PATH_DMAC);
	to->tag_type = path_tag_type(path);
	tables_vlan(eth, get(path, PATH_VLAN_INDEX), &to->tag);
}

static void address_datagram(struct hca *hca, const struct ethernet_port *eth,
			     struct roce_address *to, const u8 *vector)
{
	u16 tag = get(vector, VECTOR_TAG);
	u64 smac;

	to->dmac = get(vector, VECTOR_DMAC);
	to->tag = tag;
	if (get(vector, VECTOR_INSERT_TAG))
		to->tag_type = TYPE_CVLAN;
	else if (tag && tag != NO_TAG)
		hca->ethernet->ignored_tags++;
	if (hca->ethernet->quirks.vector_source_mac &&
	    tables_mac(eth, get(vector, PATH_MAC_INDEX), &smac))
		to->smac = smac;
}

void roce_address(const struct qp *qp, struct packet *p, const u8 *path, unsigned int sl)
{
	const struct ethernet *ethernet = qp->hca->ethernet;
	const struct ethernet_port *eth = &ethernet->port[p->port - 1];
	const struct ethernet_port *own = &ethernet->port[qp_port(qp) - 1];
	const struct gid_entry *gid = &eth->gids[get(path, PATH_GID_INDEX)];
	struct roce_address *to = &p->roce;

	p->global = true;
	p->sgid_prefix = gid->prefix;
	p->sgid_guid = gid->guid;
	to->v2 = gid->v2;
	to->ipv4 = gid->ipv4;
	to->stale = !is_used(gid) || find_bad_entry(own, qp->context);
	to->source_port = qpc(qp, QPC_ROCE_ENTROPY) ?: FIRST_SOURCE_PORT;
	to->destination_port = ethernet->roce_port;
	tables_mac(own, qpc(qp, PRIMARY(PATH_MAC_INDEX)), &to->smac);
	if (qp_is_datagram(qp))
		address_datagram(qp->hca, eth, to, path);
	else
		address_connected(eth, to, path);
	/* A MAD between functions has no addresses, and its function may have no GID yet. */
	if (p->forced_loopback && qp_is_datagram(qp) && sriov_offered(qp->hca))
		*to = (struct roce_address){ .dmac = to->dmac, .smac = to->smac };
	/* Both kinds of path have the priority one bit above InfiniBand's SL. */
	to->tag = to->tag % VLANS | sl >> 1 << PRIORITY_SHIFT;
}

void roce_send(struct qp *qp, const struct packet *p)
{
	struct port *port = wire_port(qp, p->port);
	unsigned int route = ROUTE_OUT;
	u8 data[FRAME_BUFFER];

	/* Only counted: a user can remove an address under a live QP. */
	if (p->roce.stale) {
		qp->hca->ethernet->stale_paths++;
		return;
	}
	if (p->forced_loopback)
		route = ROUTE_BACK | ROUTE_FORCED;
	else if (mac_is_group(p->roce.dmac))
		route = ROUTE_OUT | ROUTE_BACK;
	else if (tables_find_mac(ethernet_of(qp->hca, port), p->roce.dmac) >= 0)
		route = ROUTE_BACK;
	wire_send(qp, port, data, roce_encode(p, data), route);
}

bool roce_claims(const struct arrival *arrival)
{
	const struct headers *h = &arrival->frame.outer;
	const struct hca *hca = arrival->hca;

	if (h->type == TYPE_ROCE)
		return card_has(hca, CAP_ROCE);
	return ethernet_of(hca, arrival->port)->roce_v2 && hca->ethernet->roce_port &&
	       h->has_ports && h->ip.protocol == IPPROTO_UDP &&
	       h->destination_port == hca->ethernet->roce_port;
}

/* Nothing is ever congested here, so a link without flow control loses frames by count. */
static bool is_lost(const struct arrival *arrival)
{
	struct ethernet_port *eth = ethernet_of(arrival->hca, arrival->port);
	u64 one_in = arrival->hca->ethernet->quirks.unpaused_loss;

	if (arrival->sender || !one_in || pause_protects(eth, &arrival->frame) ||
	    ++eth->unpaused_frames % one_in)
		return false;
	statistics_add(arrival->hca, arrival->port, STAT_OVERFLOW);
	return true;
}

/* DROPS if there is no reason. */
static enum drop reason_to_drop(const struct arrival *arrival, struct packet *p)
{
	const struct ethernet_port *eth = ethernet_of(arrival->hca, arrival->port);
	const struct frame *frame = &arrival->frame;

	if (!roce_decode(p, frame))
		return DROP_MALFORMED;
	if (!roce_icrc_good(frame, p))
		return DROP_ICRC;
	if (p->multicast) {
		if (arrival->hca->ethernet->quirks.filter_roce_multicast &&
		    !filter_passes_multicast(eth, frame))
			return DROP_MULTICAST;
	} else if (!arrival->forced &&
		   (tables_find_mac(eth, p->roce.dmac) < 0 ||
		    !tables_have_gid(eth, p->dgid_prefix, p->dgid_guid, p->roce.v2))) {
		return DROP_ROCE_ADDRESS;
	}
	if (!p->dest_qp)
		return DROP_NO_QP;
	return is_lost(arrival) ? DROP_OVERFLOW : DROPS;
}

void roce_receive(const struct arrival *arrival)
{
	struct packet p;
	enum drop why = reason_to_drop(arrival, &p);

	if (why != DROPS) {
		count_drop(arrival->hca, arrival->port, why);
		return;
	}
	p.port = arrival->port->number;
	p.forced_loopback = arrival->forced;
	p.looped = arrival->sender;
	p.sender = arrival->sender;
	p.wire_length = arrival->frame.length + FCS_BYTES;
	totals_of(arrival->hca, arrival->port)->roce_frames++;
	totals_of(arrival->hca, arrival->port)->tagged_roce_frames += !!arrival->frame.outer.tag_type;
	link_deliver(arrival->hca, &p);
}

bool roce_is_from(const struct qp *qp, const struct packet *p, const u8 *path)
{
	return p->sgid_prefix == get(path, PATH_DGID_HIGH) &&
	       p->sgid_guid == get(path, PATH_DGID_LOW) &&
	       p->roce.v2 == (qpc(qp, QPC_ROCE_MODE) == ROCE_V2);
}

void roce_fill_cqe(const struct qp *qp, const struct packet *p, u8 *cqe)
{
	int index = tables_find_mac(&qp->hca->ethernet->port[p->port - 1], p->roce.dmac);

	put(cqe, CQE_CVLAN, p->roce.tag_type == TYPE_CVLAN);
	put(cqe, CQE_SVLAN, p->roce.tag_type == TYPE_SVLAN);
	if (p->roce.tag_type)
		put(cqe, CQE_TAG, p->roce.tag);
	else
		put(cqe, CQE_PRIORITY, 0);
	if (index >= 0)
		put(cqe, CQE_MAC_INDEX, index);
	put(cqe, CQE_SMAC, p->roce.smac);
	policy_hide_tag(qp, cqe);
}
