// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A virtual function's QPs. What a QP is, and what it names, is settled when it leaves RESET.
 * We keep that context, and each later transition starts from it.
 */

#include <rdma/ib_mad.h>
#include <hermon/obj/eth.h>
#include "private.h"

#define QPC(field)	HW_OF(hw_qpc, field)

/* The optional fields that affect nobody else. path.c and the Q_Key add theirs. */
#define TAKE_HARMLESS	(TAKE_ACCESS | TAKE_RNR_TIMER | TAKE_REQUESTER_DEPTH | TAKE_RESPONDER_DEPTH | \
			 TAKE_RETRIES | TAKE_RNR_RETRIES | TAKE_ACK_TIMEOUT)

static const u32 transport_fields[] = {
	QPC(QPC_MTU), QPC(QPC_LOG_MESSAGE_BYTES), QPC(QPC_PEER), QPC(QPC_LOG_ACK_INTERVAL),
	QPC(QPC_LOG_REQUESTER_DEPTH), QPC(QPC_RETRIES), QPC(QPC_RNR_RETRIES), QPC(QPC_SEND_PSN),
	QPC(QPC_LOG_RESPONDER_DEPTH), QPC(QPC_ACCEPT_READ), QPC(QPC_ACCEPT_WRITE),
	QPC(QPC_ACCEPT_ATOMIC), QPC(QPC_RNR_TIMER), QPC(QPC_RECV_PSN),
};

static u32 service_of(const struct hermon_vf_qp *qp)
{
	return hw_get(&qp->context, QPC_SERVICE);
}

static struct hermon_vport *proxy_port(struct hermon_vf_qp *qp, u32 which)
{
	struct hermon_vport *vport;

	for_each_vport(qp->queue.vf, vport)
		if (qp->is_proxy && qp->queue.object.number == hermon_proxy_qpn(vport, which))
			return vport;
	return NULL;
}

/* With QP1's Q_Key a QP could manage the subnet behind the switch's back. */
static int put_qkey(struct hermon_vf_qp *qp, struct hw_qpc *context, const struct hw_qpc *chosen)
{
	u32 qkey = hw_get(chosen, QPC_QKEY);

	if (qp->is_proxy)
		qkey = PROXY_FIRST_QKEY +
		       qp->queue.object.number - hermon_first_proxy_qpn(qp->queue.vf->hdev);
	else if (qkey >= PROXY_FIRST_QKEY || qkey == IB_QP1_QKEY)
		return -EPERM;
	hw_put(context, QPC_QKEY, qkey);
	return 0;
}

/* A deeper responder would write into the next QP's entries. */
static int put_transport(struct hermon_vf *vf, struct hw_qpc *context, const struct hw_qpc *chosen)
{
	if (hw_get(context, QPC_RSS)) {
		hw_put(context, QPC_MTU, QPC_MTU_ETHERNET);
		hw_put(context, QPC_LOG_MESSAGE_BYTES, QPC_ANY_MESSAGE);
		return 0;
	}
	if (hw_get(chosen, QPC_LOG_RESPONDER_DEPTH) > hermon_log_responder_depth(vf->hdev) ||
	    hw_get(chosen, QPC_LOG_REQUESTER_DEPTH) > vf->hdev->caps.log_requester_depth)
		return -EINVAL;
	hermon_copy_fields(context, chosen, transport_fields);
	return 0;
}

static bool has_mtu(const struct hw_qpc *context)
{
	u32 mtu = hw_get(context, QPC_MTU);

	if (hw_get(context, QPC_SERVICE) == SERVICE_MLX)
		return mtu == QPC_MTU_ETHERNET;
	return mtu >= IB_MTU_256 && mtu <= IB_MTU_4096;
}

static int put_rss(struct hermon_vf *vf, struct hw_qpc *context, const struct hw_qpc *chosen)
{
	const struct hermon_caps *caps = &vf->hdev->caps;
	struct hermon_rss rss = {
		.first_qpn = hw_get(chosen, RSS_FIRST_QP), .log_qps = hw_get(chosen, RSS_LOG_QPS),
		.fields = hw_get(chosen, RSS_FIELDS), .toeplitz = hw_get(chosen, RSS_TOEPLITZ),
	};
	u32 i;

	if (!hermon_can(caps, rss.toeplitz ? CAN_RSS_TOEPLITZ : CAN_RSS_XOR) ||
	    (rss.fields & (RSS_UDP_IPV4 | RSS_UDP_IPV6) && !hermon_can(caps, CAN_RSS_UDP)))
		return -EINVAL;
	if (rss.log_qps > caps->log_rss_qps || !IS_ALIGNED(rss.first_qpn, BIT(rss.log_qps)) ||
	    rss.first_qpn & QPN_XRC_TARGET)
		return -EINVAL;
	for (i = 0; i < BIT(rss.log_qps); i++)
		if (!hermon_vf_find(vf, VF_QP, rss.first_qpn + i))
			return -EPERM;
	memcpy(rss.key, hw_bytes(chosen, RSS_KEY), sizeof(rss.key));
	hermon_rss_context(context, &rss);
	return 0;
}

static bool has_receive_ring(const struct hw_qpc *context)
{
	u32 service = hw_get(context, QPC_SERVICE);

	/* An Ethernet QP that only sends has one receive WQE past its buffer, in the guard. */
	if (service == SERVICE_MLX && !hw_get(context, QPC_LOG_RECV_WQES) &&
	    !hw_get(context, QPC_LOG_RECV_SEGMENTS))
		return false;
	return !hw_get(context, QPC_HAS_SRQ) && !hw_get(context, QPC_RSS) && service != SERVICE_XRC;
}

/* An XRC target never sends, so mlx4 gives it the least stride that there is. */
static bool has_possible_rings(const struct hermon_caps *caps, const struct hw_qpc *chosen)
{
	u32 shift = hw_get(chosen, QPC_LOG_SEND_SEGMENTS) + WQE_SEGMENT_SHIFT;

	if ((shift < WQE_CHUNK_SHIFT && hw_get(chosen, QPC_SERVICE) != SERVICE_XRC) ||
	    shift > order_base_2(caps->send_wqe_bytes) ||
	    BIT(hw_get(chosen, QPC_LOG_SEND_WQES)) > caps->qp_wqes)
		return false;
	return !has_receive_ring(chosen) ||
	       (BIT(hw_get(chosen, QPC_LOG_RECV_WQES)) <= caps->qp_wqes &&
		hw_get(chosen, QPC_LOG_RECV_SEGMENTS) <= order_base_2(caps->sges) &&
		hw_get64(chosen, QPC_DB_RECORD) >= QP_DB_BYTES);
}

static struct hermon_vf_run *find_rings(struct hermon_vf *vf, const struct hw_qpc *chosen)
{
	u64 send = BIT_ULL(hw_get(chosen, QPC_LOG_SEND_WQES) +
			   hw_get(chosen, QPC_LOG_SEND_SEGMENTS));
	u64 recv = BIT_ULL(hw_get(chosen, QPC_LOG_RECV_WQES) +
			   hw_get(chosen, QPC_LOG_RECV_SEGMENTS));

	if (!has_receive_ring(chosen))
		recv = 0;
	return hermon_vf_find_ring(vf, hw_get64(chosen, QPC_MTT), (send + recv) * WQE_SEGMENT_BYTES);
}

static bool may_have_service(struct hermon_vf_qp *qp, const struct hw_qpc *chosen)
{
	u32 service = hw_get(chosen, QPC_SERVICE);

	if (qp->is_proxy)
		return service == SERVICE_UD && !hw_get(chosen, QPC_RSS);
	/* It writes its own headers, so it is only for Ethernet. */
	if (service == SERVICE_MLX)
		return qp->queue.vf->hdev->ethernet;
	if (service == SERVICE_XRC && !hermon_can(&qp->queue.vf->hdev->caps, CAN_XRC))
		return false;
	return !hw_get(chosen, QPC_RSS) && (service == SERVICE_RC || service == SERVICE_UC ||
					    service == SERVICE_UD || service == SERVICE_XRC);
}

/* An initiator names domain 0, but could receive too; and some firmware has plain SRQs there. */
static int put_empty_xrcd(struct hermon_vf *vf, struct hw_qpc *context)
{
	int err = vf->empty_xrcd ? 0 : hermon_number_get(vf->hdev, RESOURCE_XRCDS, NULL,
							 &vf->empty_xrcd);

	hw_put(context, QPC_XRCD, vf->empty_xrcd);
	return err;
}

static int put_names(struct hermon_vf_qp *qp, struct hw_qpc *context, const struct hw_qpc *chosen)
{
	bool srq = hw_get(chosen, QPC_HAS_SRQ);
	bool xrc = hw_get(chosen, QPC_SERVICE) == SERVICE_XRC && hw_get(chosen, QPC_XRCD);
	struct hermon_vf *vf = qp->queue.vf;
	struct hermon_vf_object *names[ARRAY_SIZE(qp->queue.names)] = {
		hermon_vf_find_enabled(vf, VF_CQ, hw_get(chosen, QPC_SEND_CQ)),
		hermon_vf_find_enabled(vf, VF_CQ, hw_get(chosen, QPC_RECV_CQ)),
		srq ? hermon_vf_find_enabled(vf, VF_SRQ, hw_get(chosen, QPC_SRQ)) : NULL,
		xrc ? hermon_vf_find(vf, VF_XRCD, hw_get(chosen, QPC_XRCD)) : NULL,
	};
	struct hermon_vf_run *run = find_rings(vf, chosen);

	if (!run || !names[0] || !names[1] || (srq && !names[2]) || (xrc && !names[3]))
		return -EPERM;
	if (xrc)
		hw_put(context, QPC_XRCD, names[3]->number);
	else if (hw_get(chosen, QPC_SERVICE) == SERVICE_XRC && put_empty_xrcd(vf, context))
		return -ENOMEM;
	hw_put(context, QPC_SEND_CQ, names[0]->number);
	hw_put(context, QPC_RECV_CQ, names[1]->number);
	hw_put(context, QPC_HAS_SRQ, srq);
	hw_put(context, QPC_SRQ, srq ? names[2]->number : 0);
	hw_put(context, QPC_NO_CREDITS, srq);
	hw_put64(context, QPC_MTT, hw_get64(chosen, QPC_MTT));
	qp->queue.object.run = run;
	memcpy(qp->queue.names, names, sizeof(names));
	return 0;
}

static int build(struct hermon_vf_qp *qp, struct hw_qpc *context, const struct hw_qpc *chosen)
{
	static const u32 fields[] = {
		QPC(QPC_SERVICE), QPC(QPC_LOG_RECV_WQES), QPC(QPC_LOG_RECV_SEGMENTS),
		QPC(QPC_NO_PREFETCH), QPC(QPC_LOG_SEND_WQES), QPC(QPC_LOG_SEND_SEGMENTS),
		QPC(QPC_RESERVED_LKEY), QPC(QPC_UAR), QPC(QPC_FAST_REGISTER), QPC(QPC_KEEP_TAGS),
		QPC(QPC_INLINE_SCATTER),
	};
	struct hermon_vf *vf = qp->queue.vf;
	int err, pd = hermon_vf_pd(vf, hw_get(chosen, QPC_PD));

	if (!may_have_service(qp, chosen) || !hermon_vf_has_uar(vf, hw_get(chosen, QPC_UAR)))
		return -EPERM;
	if (pd < 0 || !has_possible_rings(&vf->hdev->caps, chosen))
		return -EINVAL;
	hermon_copy_fields(context, chosen, fields);
	hw_put(context, QPC_KEEP_FCS,
	       hw_get(chosen, QPC_KEEP_FCS) && hermon_can(&vf->hdev->caps, CAN_KEEP_FCS));
	hw_put(context, QPC_STATE, QP_STATE_INIT);
	hw_put(context, QPC_MIGRATION, MIGRATION_MIGRATED);
	hw_put(context, QPC_NUMBER, qp->queue.source.number);
	hw_put(context, QPC_PD, pd);
	hw_put64(context, QPC_DB_RECORD, ALIGN_DOWN(hw_get64(chosen, QPC_DB_RECORD), QP_DB_BYTES));
	hw_put(&context->primary, PATH_SKIP_PKEY_CHECK, qp->is_proxy);
	hw_put(&context->primary, PATH_COUNTER_SET, PATH_NO_COUNTER_SET);
	/* The function does not know that the port looks into VXLAN frames. */
	if (hw_get(chosen, QPC_SERVICE) == SERVICE_MLX && !hw_get(chosen, QPC_RSS))
		hermon_eth_receive_context(vf->hdev, context, !hw_get(chosen, QPC_KEEP_TAGS));
	err = hw_get(chosen, QPC_RSS) ? put_rss(vf, context, chosen) :
					put_qkey(qp, context, chosen);
	if (!err)
		err = put_transport(vf, context, chosen);
	return err ? err : put_names(qp, context, chosen);
}

int hermon_vf_enable_qp(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hermon_vf_qp *qp = hermon_vf_find(vf, VF_QP, request->in_mod);
	const struct hw_qp_mailbox *chosen = request->in;
	struct hw_qp_mailbox box = {};
	struct hermon_cmd cmd = { .op = CMD_RST2INIT_QP, .in_mod = request->in_mod,
				  HERMON_IN(box) };
	int err;

	if (!qp || (qp->is_proxy && request->in_mod & QPN_XRC_TARGET))
		return -EPERM;
	if (qp->queue.object.in_hardware)
		return -EBUSY;
	qp->queue.source.number = request->in_mod;
	err = build(qp, &box.context, &chosen->context);
	if (err)
		return err;
	qp->context = box.context;
	qp->pkey_index = hw_get(&chosen->context.primary, PATH_PKEY_INDEX);
	qp->vport = NULL;
	qp->has_alternate = false;
	qp->may_arm = false;
	qp->armed = false;
	hw_put(&box, QP_OPTIONAL, hw_get(chosen, QP_OPTIONAL) & (TAKE_HARMLESS | TAKE_QKEY));
	hermon_vf_expect(&qp->queue, BIT(EVENT_QP_FATAL) |
			 (hw_get(&box.context, QPC_HAS_SRQ) ? BIT(EVENT_LAST_WQE) : 0), 0);
	err = hermon_vf_enable(vf, &qp->queue.object, hermon_vf_sw2hw, &cmd);
	if (err || !proxy_port(qp, 1))
		return err;
	err = hermon_tunnel_create(proxy_port(qp, 1));
	if (err)
		hermon_vf_disable(vf, &qp->queue.object);
	return err;
}

void hermon_vf_qp_release(struct hermon_vf_qp *qp)
{
	hermon_vf_leave_groups(qp, true);
	if (proxy_port(qp, 1))
		hermon_tunnel_destroy(proxy_port(qp, 1));
}

static int update(struct hermon_vf_qp *qp, struct hermon_vport *vport, u32 path_fields)
{
	struct hw_qp_update box = { .context = qp->context };

	hermon_vport_impose(vport, &box.context);
	hw_put(&box, UPDATE_STRIPPING, 1);
	hw_put(&box, UPDATE_PATH, path_fields);
	return hermon_vf_command(qp->queue.vf, .op = CMD_UPDATE_QP,
				 .in_mod = qp->queue.source.number, HERMON_IN(box));
}

/* Completes @box for the firmware. The QP's own context stays as the function has chosen it. */
static int impose(struct hermon_vf_qp *qp, struct hermon_vport *vport, enum hermon_opcode op,
		  struct hw_qp_mailbox *box)
{
	u32 take;

	if (!vport || !vport->sw->link->ethernet || qp->is_proxy)
		return 0;
	take = hermon_vport_impose(vport, &box->context);
	if (!take || op != CMD_INIT2RTR_QP)
		return 0;
	if (!hermon_can(&qp->queue.vf->hdev->caps, CAN_STRIP_AT_RTR))
		return update(qp, vport, 0);
	hw_put(box, QP_OPTIONAL, hw_get(box, QP_OPTIONAL) | take);
	return 0;
}

static enum hermon_qp_state state_after(enum hermon_opcode op)
{
	switch (op) {
	case CMD_INIT2INIT_QP:
		return QP_STATE_INIT;
	case CMD_INIT2RTR_QP:
		return QP_STATE_RTR;
	case CMD_RTS2SQD_QP:
	case CMD_SQD2SQD_QP:
		return QP_STATE_DRAINED;
	case CMD_2ERR_QP:
		return QP_STATE_ERROR;
	default:
		return QP_STATE_RTS;
	}
}

static int take_choices(struct hermon_vf_qp *qp, enum hermon_opcode op, struct hw_qp_mailbox *box,
			const struct hw_qp_mailbox *chosen)
{
	u32 take = hw_get(chosen, QP_OPTIONAL);
	int err = put_transport(qp->queue.vf, &box->context, &chosen->context);

	if (!err && op == CMD_INIT2RTR_QP && !has_mtu(&box->context))
		err = -EINVAL;
	if (!err && take & TAKE_QKEY && service_of(qp) == SERVICE_UD)
		err = put_qkey(qp, &box->context, &chosen->context);
	hw_put(box, QP_OPTIONAL, take & (TAKE_HARMLESS | TAKE_QKEY));
	return err ? err : hermon_vf_put_paths(qp, op, box, chosen);
}

static u32 events_after(enum hermon_opcode op, bool want_drained, const struct hw_qp_mailbox *box)
{
	if (op == CMD_INIT2RTR_QP)
		return BIT(EVENT_ESTABLISHED);
	if (hw_get(box, QP_OPTIONAL) & TAKE_MIGRATION &&
	    hw_get(&box->context, QPC_MIGRATION) != MIGRATION_MIGRATED)
		return BIT(EVENT_PATH_MIGRATED);
	return want_drained ? BIT(EVENT_SQ_DRAINED) : 0;
}

static int modify(struct hermon_vf_qp *qp, struct hermon_vf_request *request, u32 event)
{
	struct hw_qp_mailbox box = { .context = qp->context }, sent;
	struct hermon_vport *vport = qp->vport;
	struct hermon_vf *vf = qp->queue.vf;
	int err = 0;

	hw_put(&box.context, QPC_STATE, state_after(request->op));
	if (request->op != CMD_RTS2SQD_QP && request->op != CMD_2ERR_QP)
		err = take_choices(qp, request->op, &box, request->in);
	if (err)
		return err;
	if (vport || request->op == CMD_INIT2RTR_QP)
		vport = hermon_vport(vf, 1 + hw_get(&box.context.primary, PATH_SECOND_PORT));
	sent = box;
	err = impose(qp, vport, request->op, &sent);
	if (err)
		return err;
	hermon_vf_expect(&qp->queue, events_after(request->op, event, &box),
			 request->op == CMD_2ERR_QP ? BIT(EVENT_QP_FATAL) : 0);
	err = hermon_vf_command(vf, .op = request->op, .in_mod = qp->queue.source.number | event,
				HERMON_IN(sent));
	if (err)
		return err;
	qp->context = box.context;
	qp->vport = vport;
	hermon_vf_note_paths(qp, &box);
	return 0;
}

/* The firmware checks that the transition starts from the QP's state. */
int hermon_vf_modify_qp(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	u32 event = request->op == CMD_RTS2SQD_QP ? request->in_mod & RTS2SQD_WANT_EVENT : 0;
	struct hermon_vf_qp *qp = hermon_vf_find_enabled(vf, VF_QP, request->in_mod & ~event);
	u8 pkey_index;
	int err;

	if (!qp)
		return -EPERM;
	pkey_index = qp->pkey_index;
	err = modify(qp, request, event);
	if (err)
		qp->pkey_index = pkey_index;
	return err;
}

int hermon_vf_query_qp(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 fields[] = {
		QPC(QPC_STATE), QPC(QPC_SERVICE), QPC(QPC_MIGRATION), QPC(QPC_NUMBER),
		QPC(QPC_MESSAGES_RECEIVED), QPC(QPC_QKEY),
	};
	struct hermon_vf_qp *qp = hermon_vf_find_enabled(vf, VF_QP, request->in_mod);
	struct hw_qp_mailbox real, *shown = request->out;
	int err;

	if (!qp)
		return -EPERM;
	err = hermon_vf_command(vf, .op = CMD_QUERY_QP, .in_mod = qp->queue.source.number,
				HERMON_OUT(real));
	if (err)
		return err;
	hermon_copy_fields(&shown->context, &real.context, fields);
	hermon_copy_fields(&shown->context, &real.context, transport_fields);
	hermon_vf_show_paths(qp, &shown->context, &real.context);
	return 0;
}

/* To the function it looks like a fault of the QP. */
static void revoke(struct hermon_vf_qp *qp)
{
	struct hw_qp_mailbox box = { .context = qp->context };
	struct hermon_vf *vf = qp->queue.vf;
	int err;

	if (hw_get(&qp->context, QPC_STATE) == QP_STATE_ERROR)
		return;
	hw_put(&box.context, QPC_STATE, QP_STATE_ERROR);
	err = hermon_vf_command(vf, .op = CMD_2ERR_QP, .in_mod = qp->queue.source.number,
				HERMON_IN(box));
	if (err) {
		hermon_vf_warn(vf, "the firmware does not stop its QP %#x", qp->queue.source.number);
		return;
	}
	qp->context = box.context;
	hermon_vf_raise(&qp->queue, EVENT_QP_FATAL);
}

/* A proxy reaches only its tunnel, where the switch applies the settings. */
static bool reaches_port(const struct hermon_vf_qp *qp)
{
	return qp->queue.object.in_hardware && qp->vport && !qp->is_proxy;
}

void hermon_vf_check_qps(struct hermon_vf *vf)
{
	struct hermon_vf_qp *qp;
	unsigned long index;

	xa_for_each(&vf->objects[VF_QP], index, qp)
		if (reaches_port(qp) && !hermon_vf_paths_are_allowed(qp))
			revoke(qp);
}

/* A connection cannot move to another VLAN, and no driver has blocked one that was running. */
void hermon_vport_update_qps(struct hermon_vport *vport)
{
	struct hermon_vf_qp *qp;
	unsigned long index;

	xa_for_each(&vport->vf->objects[VF_QP], index, qp) {
		if (!reaches_port(qp) || qp->vport != vport || hw_get(&qp->context, QPC_RSS))
			continue;
		if ((service_of(qp) != SERVICE_UD && service_of(qp) != SERVICE_MLX) ||
		    update(qp, vport, UPDATE_PATH_VLAN | UPDATE_PATH_BLOCKING))
			revoke(qp);
	}
}
