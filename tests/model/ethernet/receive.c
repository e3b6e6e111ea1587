// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From a good frame to receive WQEs. Each WQE that is taken gives exactly one CQE. */
#include "ethernet.h"

/* A receive QP, and how it was reached. */
struct receiver {
	struct qp *qp;		/* NULL if the frame is dropped */
	enum drop why;
	bool by_rss;
	u32 hash;
};

bool source_is_own(const struct qp *qp, const struct qp *sender, u64 dmac, u64 smac)
{
	const u8 *path = qp->context + QPC_PRIMARY;
	u64 own;

	if (!sender || !get(path, mac_is_group(dmac) ? PATH_CHECK_MULTICAST : PATH_CHECK_UNICAST))
		return false;
	if (get(path, PATH_CHECK_BY_COUNTER))
		return get(path, PATH_COUNTER_SET) == qpc(sender, PRIMARY(PATH_COUNTER_SET));
	return tables_mac(&qp->hca->ethernet->port[qp_port(qp) - 1], get(path, PATH_MAC_INDEX),
			  &own) && own == smac;
}

static struct qp *find_qp(const struct arrival *arrival, u32 qpn)
{
	struct qp *qp = object_find(arrival->hca, KIND_QP, qpn);

	if (!qp || !qp_is_ethernet(qp) || !qp_can_receive(qp) ||
	    !port_serves(arrival->hca, qp_port(qp), arrival->port->number))
		return NULL;
	return qp;
}

static bool blocks(const struct qp *qp, const struct arrival *arrival, u32 member)
{
	const struct frame *frame = &arrival->frame;

	return (member & MEMBER_BLOCK_LOOPBACK && qp == arrival->sender) ||
	       source_is_own(qp, arrival->sender, frame->outer.dmac, frame->outer.smac) ||
	       !policy_admits(qp, frame->outer.tag_type, frame->outer.tag) ||
	       (frame->tunnelled && qpc(qp, QPC_TUNNEL_MODE) != TUNNELS_TOO);
}

static struct receiver resolve(const struct arrival *arrival, u32 member)
{
	struct receiver to = { find_qp(arrival, member & NUMBER_MASK) };

	if (to.qp && to.qp->rss) {
		to.by_rss = true;
		to.qp = find_qp(arrival, rss_choose(to.qp, &arrival->frame, &to.hash));
	}
	if (!to.qp || to.qp->rss)
		return (struct receiver){ .why = DROP_NO_QP };
	if (blocks(to.qp, arrival, member))
		return (struct receiver){ .why = DROP_BLOCKED };
	return to;
}

/* The QP keeps the WQE until a frame completes it. */
static bool take_wqe(struct qp *qp)
{
	BLAME(qp->object.owner);

	return (!qp->rq_dormant || qp_wake_receive_ring(qp)) && receive_take(qp, NULL);
}

/* The card copes with as many WQEs as CQEs, but that is inferred from mlx4's luck. */
static void check_cq_size(const struct qp *qp)
{
	const struct receive_wqe *wqe = qp->responder.wqe;
	const struct cq *cq = object_find(qp->hca, KIND_CQ, wqe->cqn);

	if (cq && wqe->posted >= BIT(get(cq->context, CQC_LOG_SIZE)))
		queue_violation(qp->hca, RULE_CQ_TOO_SMALL,
				"QP %#x has %u WQEs posted, and CQ %#x has no more entries",
				qp->object.number, wqe->posted, wqe->cqn);
}

static enum cqe_syndrome scatter(struct qp *qp, const struct frame *frame, u32 *bytes)
{
	size_t stripped = frame->outer.tag_type && !qpc(qp, QPC_KEEP_TAG) ? TAG_BYTES : 0;
	size_t first = stripped ? TYPE_AT : 0;
	enum cqe_syndrome syndrome;

	*bytes = frame->length - stripped + (qpc(qp, QPC_KEEP_FCS) ? FCS_BYTES : 0);
	if (*bytes > qp->responder.wqe->length)
		return SYNDROME_LENGTH;
	qp->hca->ethernet->tags_stripped += !!stripped;
	syndrome = receive_scatter(qp, 0, frame->data, first);
	if (syndrome)
		return syndrome;
	return receive_scatter(qp, first, frame->data + first + stripped, *bytes - first);
}

static void deliver(const struct arrival *arrival, const struct receiver *to)
{
	struct hca *hca = arrival->hca;
	const struct ethernet_quirks *quirks = &hca->ethernet->quirks;
	struct qp *qp = to->qp;
	enum cqe_syndrome syndrome;
	u8 cqe[CQE_SIZE];
	u32 bytes;

	BLAME(qp->object.owner);
	if (!take_wqe(qp)) {
		statistics_add(hca, arrival->port,
			       quirks->no_wqe_is_drop ? STAT_DROPPED : STAT_OVERFLOW);
		count_drop(hca, arrival->port, DROP_NO_WQE);
		return;
	}
	check_cq_size(qp);
	syndrome = scatter(qp, &arrival->frame, &bytes);
	if (!syndrome)
		syndrome = injected_error(hca, arrival->port, RECEIVED);
	if (syndrome && (syndrome != SYNDROME_LENGTH || quirks->long_frame_stops_qp)) {
		receive_fail(qp, syndrome);
		return;
	}
	cqe_begin(qp, cqe, false, CQE_SEND, qp->responder.wqe->counter);
	if (syndrome) {
		cqe_set_error(qp, cqe, syndrome);
	} else {
		counters_packet(qp, arrival->frame.length + FCS_BYTES, false);
		frame_fill_cqe(arrival, cqe);
		policy_hide_tag(qp, cqe);
		put(cqe, CQE_BYTES, bytes);
		if (to->by_rss)
			put(cqe, CQE_HASH, to->hash);
		hca->ethernet->hashed_frames += to->by_rss;
	}
	receive_complete(qp, cqe, false);
}

static void deliver_all(const struct arrival *arrival, const struct targets *targets)
{
	for (size_t i = 0; i < targets->count; i++) {
		struct receiver to = resolve(arrival, targets->members[i]);

		if (to.qp)
			deliver(arrival, &to);
		else
			count_drop(arrival->hca, arrival->port, to.why);
	}
}

static bool all_have_wqes(const struct arrival *arrival, const struct targets *targets)
{
	for (size_t i = 0; i < targets->count; i++) {
		struct qp *qp = resolve(arrival, targets->members[i]).qp;

		if (qp && !take_wqe(qp))
			return false;
	}
	return true;
}

/* A sniffer with no WQE holds nothing up. */
static void sniff(const struct arrival *arrival, enum direction direction)
{
	struct targets sniffers;

	sniffers.count = 0;
	rules_find_sniffers(arrival, direction, &sniffers);
	deliver_all(arrival, &sniffers);
}

void frame_sniff_sent(const struct arrival *own)
{
	struct arrival copy = *own;

	copy.sender = NULL;
	sniff(&copy, SENT);
}

static void find_targets(const struct arrival *arrival, struct targets *targets)
{
	const struct ethernet_port *eth = ethernet_of(arrival->hca, arrival->port);
	enum drop why = DROP_UNSTEERED;

	if (!filter_passes_vlan(eth, &arrival->frame))
		why = DROP_VLAN;
	else if (!filter_passes_multicast(eth, &arrival->frame))
		why = DROP_MULTICAST;
	else
		steering_find(arrival, targets);
	if (!targets->count)
		count_drop(arrival->hca, arrival->port, why);
}

bool frame_receive(const struct arrival *arrival, bool may_wait)
{
	struct targets targets;

	targets.count = 0;
	if (roce_claims(arrival))
		roce_receive(arrival);
	else
		find_targets(arrival, &targets);
	if (may_wait && !all_have_wqes(arrival, &targets))
		return false;
	deliver_all(arrival, &targets);
	sniff(arrival, RECEIVED);
	return true;
}
