// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads a QP's attributes back from the adapter, which alone knows its state and path. */

#include "../queue.h"

static enum ib_qp_state decode_state(u32 state)
{
	static const u8 states[] = {
		[QP_STATE_INIT]		= IB_QPS_INIT,
		[QP_STATE_RTR]		= IB_QPS_RTR,
		[QP_STATE_RTS]		= IB_QPS_RTS,
		[QP_STATE_SEND_ERROR]	= IB_QPS_SQE,
		[QP_STATE_DRAINED]	= IB_QPS_SQD,
		[QP_STATE_DRAINING]	= IB_QPS_SQD,
	};

	/* Never RESET: that state decides whether the QP must be reset. */
	return state < ARRAY_SIZE(states) && states[state] ? states[state] : IB_QPS_ERR;
}

static enum ib_mig_state decode_migration(u32 migration)
{
	if (migration == MIGRATION_ARMED)
		return IB_MIG_ARMED;
	return migration == MIGRATION_REARM ? IB_MIG_REARM : IB_MIG_MIGRATED;
}

static void decode_path(const struct hermon_link *link, const struct hw_qp_path *path,
			struct rdma_ah_attr *attr)
{
	link->decode_path(path, attr);
	rdma_ah_set_port_num(attr, 1 + hw_get(path, PATH_SECOND_PORT));
}

static void decode_paths(struct hermon_ib_qp *qp, const struct hw_qpc *context,
			 struct ib_qp_attr *attr)
{
	const struct hw_qp_path *primary = &context->primary, *alternate = &context->alternate;
	struct hermon_ib *ib = to_ib(qp->ibqp.device);
	const struct hermon_link *link;

	attr->pkey_index = hw_get(primary, PATH_PKEY_INDEX);
	attr->timeout = hw_get(primary, PATH_ACK_TIMEOUT);
	attr->path_mig_state = decode_migration(hw_get(context, QPC_MIGRATION));
	/* The adapter learns the port only on the way to RTR. A migration may change it. */
	if (hermon_ib_qp_is_datagram(qp) || qp->ibqp.qp_type == IB_QPT_RAW_PACKET || !qp->has_path)
		return;
	link = hermon_ib_port(ib, qp->port)->link;
	decode_path(link, primary, &attr->ah_attr);
	if (hermon_may_name_port(ib, rdma_ah_get_port_num(&attr->ah_attr)))
		qp->port = rdma_ah_get_port_num(&attr->ah_attr);
	qp->sl = rdma_ah_get_sl(&attr->ah_attr);

	if (!hw_get(alternate, PATH_SCHEDULE))
		return;
	decode_path(link, alternate, &attr->alt_ah_attr);
	attr->alt_port_num = rdma_ah_get_port_num(&attr->alt_ah_attr);
	attr->alt_pkey_index = hw_get(alternate, PATH_PKEY_INDEX);
	attr->alt_timeout = hw_get(alternate, PATH_ACK_TIMEOUT);
}

static void decode_transport(const struct hw_qpc *context, struct ib_qp_attr *attr)
{
	attr->sq_draining = hw_get(context, QPC_STATE) == QP_STATE_DRAINING;
	attr->path_mtu = hw_get(context, QPC_MTU);
	attr->qkey = hw_get(context, QPC_QKEY);
	attr->rq_psn = hw_get(context, QPC_RECV_PSN);
	attr->sq_psn = hw_get(context, QPC_SEND_PSN);
	attr->dest_qp_num = hw_get(context, QPC_PEER);
	attr->max_rd_atomic = 1 << hw_get(context, QPC_LOG_REQUESTER_DEPTH);
	attr->max_dest_rd_atomic = 1 << hw_get(context, QPC_LOG_RESPONDER_DEPTH);
	attr->min_rnr_timer = hw_get(context, QPC_RNR_TIMER);
	attr->retry_cnt = hw_get(context, QPC_RETRIES);
	attr->rnr_retry = hw_get(context, QPC_RNR_RETRIES);
	attr->qp_access_flags =
		(hw_get(context, QPC_ACCEPT_READ) ? IB_ACCESS_REMOTE_READ : 0) |
		(hw_get(context, QPC_ACCEPT_WRITE) ? IB_ACCESS_REMOTE_WRITE : 0) |
		(hw_get(context, QPC_ACCEPT_ATOMIC) ? IB_ACCESS_REMOTE_ATOMIC : 0);
}

static int read_context(struct hermon_ib_qp *qp, struct ib_qp_attr *attr)
{
	struct hw_qp_mailbox box;
	const struct hw_qpc *context = &box.context;
	int err;

	err = hermon_qp_query(to_ib(qp->ibqp.device)->hdev, &qp->hw, &box);
	if (err)
		return err;
	WRITE_ONCE(qp->state, decode_state(hw_get(context, QPC_STATE)));
	decode_transport(context, attr);
	decode_paths(qp, context, attr);
	attr->port_num = qp->port;
	return 0;
}

/* The provider uses the receive sizes as its ring's, and works out its own send sizes. */
void hermon_ib_qp_capacity(const struct hermon_ib_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_recv_wr = qp->hw.recv.room;
	cap->max_recv_sge = qp->hw.recv.sges;
	if (!qp->kernel)
		return;
	cap->max_recv_wr = min(cap->max_recv_wr, hermon_max_requests(to_ib(qp->ibqp.device)->caps));
	cap->max_send_wr = qp->hw.send.room;
	cap->max_send_sge = qp->hw.send.sges;
	cap->max_inline_data = 0;
}

int hermon_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	struct hermon_ib_qp *qp = to_qp(ibqp);
	int err = 0;

	memset(attr, 0, sizeof(*attr));
	mutex_lock(&qp->lock);
	/* An RSS QP's context reads back as junk. */
	if (ibqp->rwq_ind_tbl)
		attr->port_num = qp->port;
	else if (qp->state != IB_QPS_RESET)
		err = read_context(qp, attr);
	attr->qp_state = qp->state;
	attr->cur_qp_state = qp->state;
	mutex_unlock(&qp->lock);

	hermon_ib_qp_capacity(qp, &attr->cap);
	*init = (struct ib_qp_init_attr){
		.qp_type = ibqp->qp_type,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.create_flags = qp->create_flags,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
	};
	return err;
}
