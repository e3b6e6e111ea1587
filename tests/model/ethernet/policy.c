// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a QP's path forces on its frames: a VLAN, a priority and a source MAC; and the kinds of
 * tag that it blocks. With these a PF's driver confines a VF, whose WQEs it never sees.
 */
#include "ethernet.h"
#include "pci/sriov.h"

static enum tag_kind tag_kind(u16 tag_type, u16 tag)
{
	if (!tag_type)
		return UNTAGGED;
	return tag % VLANS ? VLAN_TAGGED : PRIORITY_TAGGED;
}

static const struct ethernet_port *tables_of(const struct qp *qp)
{
	return &qp->hca->ethernet->port[qp_port(qp) - 1];
}

/* Drivers set the bit on RoCE's tagged paths too. Only SR-IOV shows what else it does. */
static u16 forced_tag_type(const struct qp *qp)
{
	const u8 *path = qp->context + QPC_PRIMARY;

	return sriov_offered(qp->hca) && get(path, PATH_FORCE_VLAN) ? path_tag_type(path) : 0;
}

/* The blocking bits concern the sender's own tag, not the one that its path adds. */
static enum tag_kind senders_tag(const struct qp *qp, const struct headers *h)
{
	u16 forced = forced_tag_type(qp);

	if (forced && (!qp_is_datagram(qp) || (forced == TYPE_SVLAN && h->tag_type == TYPE_CVLAN)))
		return UNTAGGED;
	return tag_kind(h->tag_type, h->tag);
}

/* A connected QP's packets have their path's tag already. */
static bool force_tag(const struct qp *qp, const struct headers *h, u8 *data, size_t *length)
{
	const u8 *path = qp->context + QPC_PRIMARY;
	u16 type = forced_tag_type(qp), vlan, priority = 0;

	if (!type || !qp_is_datagram(qp))
		return true;
	if (!tables_vlan(tables_of(qp), get(path, PATH_VLAN_INDEX), &vlan) ||
	    *length + TAG_BYTES + FCS_BYTES > FRAME_BUFFER)
		return false;
	if (get(path, PATH_FORCE_PRIORITY))
		priority = get(path, PATH_PRIORITY);
	else if (h->tag_type)
		priority = h->tag >> PRIORITY_SHIFT;
	if (h->tag_type == type)
		store16(data + TYPE_AT + sizeof(u16), priority << PRIORITY_SHIFT | vlan);
	else
		*length = frame_insert_tag(data, *length, type, priority << PRIORITY_SHIFT | vlan);
	return true;
}

static bool force_source(const struct qp *qp, u8 *data)
{
	u64 mac;

	if (!qpc(qp, PRIMARY(PATH_FORCE_SMAC)))
		return true;
	if (!tables_mac(tables_of(qp), qpc(qp, PRIMARY(PATH_MAC_INDEX)), &mac))
		return false;
	if (qp->hca->ethernet->quirks.rewrite_spoofed)
		put(data, ETHERNET_SMAC, mac);
	return get(data, ETHERNET_SMAC) == mac;
}

enum drop policy_send(const struct qp *qp, const struct port *port, u8 *data, size_t *length)
{
	struct parser parser = ethernet_parser(qp->hca, port, RECEIVED);
	struct frame frame;

	frame_parse(&frame, data, *length, &parser);
	if (qpc(qp, PRIMARY(PATH_BLOCK_SENDS)) & senders_tag(qp, &frame.outer) ||
	    !force_tag(qp, &frame.outer, data, length))
		return DROP_BLOCKED;
	return force_source(qp, data) ? DROPS : DROP_SPOOFED;
}

bool policy_admits(const struct qp *qp, u16 tag_type, u16 tag)
{
	const u8 *path = qp->context + QPC_PRIMARY;
	enum tag_kind kind = tag_kind(tag_type, tag);
	u16 vlan;

	if (get(path, PATH_BLOCK_RECEIVES) & kind)
		return false;
	if (!get(path, PATH_FORCE_RECEIVE_VLAN) || kind != VLAN_TAGGED)
		return true;
	return tag_type == (path_tag_type(path) ?: TYPE_CVLAN) &&
	       tables_vlan(tables_of(qp), get(path, PATH_VLAN_INDEX), &vlan) && vlan == tag % VLANS;
}

bool policy_admits_packet(const struct qp *qp, const struct packet *p)
{
	const struct port *port = port_of(qp->hca, p->port);

	if (port->infiniband || !sriov_offered(qp->hca) ||
	    policy_admits(qp, p->roce.tag_type, p->roce.tag))
		return true;
	count_drop(qp->hca, port, DROP_BLOCKED);
	return false;
}

void policy_hide_tag(const struct qp *qp, u8 *cqe)
{
	if (!qpc(qp, PRIMARY(PATH_HIDE_TAG)))
		return;
	put(cqe, CQE_CVLAN, false);
	put(cqe, CQE_SVLAN, false);
	put(cqe, CQE_TAG, 0);
}
