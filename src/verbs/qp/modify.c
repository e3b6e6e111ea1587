// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * QP transitions. Each has its own command, which takes its mandatory fields
 * from the context and optional ones by a mask. Which fields are which is not
 * public, so each command gets the fields that mlx4 is known to give it.
 */

#include "../queue.h"

#define LOG_MAD_BYTES		11

/* A transition being built, and the optional fields that its context holds. */
struct change {
	enum ib_qp_state from, to;
	struct hw_qpc *context;
	u32 take;
};

static const u8 hardware_states[] = {
	[IB_QPS_RESET]	= QP_STATE_RESET,
	[IB_QPS_INIT]	= QP_STATE_INIT,
	[IB_QPS_RTR]	= QP_STATE_RTR,
	[IB_QPS_RTS]	= QP_STATE_RTS,
	[IB_QPS_SQD]	= QP_STATE_DRAINED,
	[IB_QPS_SQE]	= QP_STATE_SEND_ERROR,
	[IB_QPS_ERR]	= QP_STATE_ERROR,
};

static u32 service_of(const struct hermon_ib_qp *qp)
{
	switch (qp->ibqp.qp_type) {
	case IB_QPT_RC:
		return SERVICE_RC;
	case IB_QPT_UC:
		return SERVICE_UC;
	case IB_QPT_UD:
		return SERVICE_UD;
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		return SERVICE_XRC;
	default:
		return qp->is_proxy ? SERVICE_UD : SERVICE_MLX;
	}
}

static void put_owners(const struct hermon_ib_qp *qp, struct hw_qpc *context)
{
	const struct hermon_xrcd *xrcd = hermon_ib_qp_xrcd(qp);
	const struct ib_qp *ibqp = &qp->ibqp;
	struct ib_cq *send_cq = xrcd ? &xrcd->cq->ibcq : ibqp->send_cq;
	struct ib_cq *recv_cq = service_of(qp) == SERVICE_XRC ? send_cq : ibqp->recv_cq;

	hw_put(context, QPC_PD, xrcd ? xrcd->pd : to_pd(ibqp->pd)->number);
	hw_put(context, QPC_UAR, qp->uar);
	hw_put(context, QPC_SEND_CQ, to_cq(send_cq)->hw.source.number);
	hw_put(context, QPC_RECV_CQ, to_cq(recv_cq)->hw.source.number);
	if (ibqp->srq) {
		hw_put(context, QPC_HAS_SRQ, 1);
		hw_put(context, QPC_SRQ, to_srq(ibqp->srq)->hw.source.number);
		hw_put(context, QPC_NO_CREDITS, 1);
	}
}

static u32 log_datagram_bytes(struct hermon_ib *ib, const struct hermon_ib_qp *qp)
{
	if (hermon_ib_qp_is_special(qp))
		return LOG_MAD_BYTES;
	if (qp->create_flags & IB_QP_CREATE_IPOIB_UD_LSO)
		return ib->caps->log_lso_bytes;
	return LOG_DATAGRAM_BYTES;
}

/* What never changes goes with every transition. */
static void put_constants(struct hermon_ib *ib, const struct hermon_ib_qp *qp,
			  struct hw_qpc *context)
{
	hw_put(context, QPC_SERVICE, service_of(qp));
	hw_put(context, QPC_MIGRATION, MIGRATION_MIGRATED);
	/* A page list is a raw bus address: with this, a process could reach any memory. */
	hw_put(context, QPC_FAST_REGISTER, !!qp->kernel);
	hw_put(context, QPC_INLINE_SCATTER, qp->inline_scatter);
	if (hermon_ib_qp_is_datagram(qp)) {
		hw_put(context, QPC_MTU, IB_MTU_4096);
		hw_put(context, QPC_LOG_MESSAGE_BYTES, log_datagram_bytes(ib, qp));
	}
	put_owners(qp, context);
}

static void put_memory(const struct hermon_ib_qp *qp, struct hw_qpc *context)
{
	hw_put64(context, QPC_MTT, hermon_mtt_pointer(&qp->ring.buf.mtt));
	hw_put64(context, QPC_DB_RECORD, qp->db.dma);
	hw_put(context, QPC_RESERVED_LKEY, !!qp->kernel);
	if (hermon_ib_qp_xrcd(qp))
		hw_put(context, QPC_XRCD, hermon_ib_qp_xrcd(qp)->number);
}

static void put_schedule(const struct hermon_ib_qp *qp, struct hw_qp_path *path, u32 port, u32 sl)
{
	if (qp->ibqp.qp_type == IB_QPT_SMI) {
		hw_put(path, PATH_SCHEDULE, SCHEDULE_QP0);
	} else {
		hw_put(path, PATH_SCHEDULE, SCHEDULE_DATA);
		hw_put(path, PATH_SL, sl);
	}
	hw_put(path, PATH_SECOND_PORT, port == 2);
}

static u32 port_after(const struct hermon_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	return mask & IB_QP_PORT ? attr->port_num : qp->port;
}

static void put_path(struct hermon_ib *ib, const struct hermon_ib_qp *qp, struct hw_qp_path *path,
		     u32 number, const struct rdma_ah_attr *attr)
{
	struct hermon_ib_port *port = hermon_ib_port(ib, number);

	put_schedule(qp, path, number, 0);
	port->link->encode_path(port, path, attr);
}

static void put_primary_path(struct hermon_ib *ib, const struct hermon_ib_qp *qp,
			     struct change *change, const struct ib_qp_attr *attr, int mask)
{
	struct hw_qp_path *path = &change->context->primary;
	u32 port = port_after(qp, attr, mask);

	if (mask & IB_QP_AV) {
		put_path(ib, qp, path, port, &attr->ah_attr);
		change->take |= TAKE_PRIMARY_PATH | TAKE_SCHEDULE;
	} else if (change->to == IB_QPS_RTR) {
		/* A datagram brings its own SL. */
		put_schedule(qp, path, port, 0);
	} else if (change->from == IB_QPS_SQD && change->to == IB_QPS_SQD && mask & IB_QP_PORT) {
		put_schedule(qp, path, port, qp->sl);
		change->take |= TAKE_SCHEDULE;
	}
	if (change->to == IB_QPS_RTR)
		hw_put(path, PATH_COUNTER_SET, PATH_NO_COUNTER_SET);
	if (mask & IB_QP_PKEY_INDEX) {
		hw_put(path, PATH_PKEY_INDEX, attr->pkey_index);
		change->take |= TAKE_PKEY_INDEX;
	}
	if (mask & IB_QP_TIMEOUT) {
		hw_put_capped(path, PATH_ACK_TIMEOUT, attr->timeout);
		change->take |= TAKE_ACK_TIMEOUT;
	}
}

static void put_migration(struct hermon_ib *ib, const struct hermon_ib_qp *qp,
			  struct change *change, const struct ib_qp_attr *attr, int mask)
{
	static const u8 states[] = {
		[IB_MIG_MIGRATED] = MIGRATION_MIGRATED,
		[IB_MIG_REARM] = MIGRATION_REARM,
		[IB_MIG_ARMED] = MIGRATION_ARMED,
	};
	struct hw_qp_path *path = &change->context->alternate;

	if (mask & IB_QP_ALT_PATH) {
		put_path(ib, qp, path, attr->alt_port_num, &attr->alt_ah_attr);
		hw_put(path, PATH_PKEY_INDEX, attr->alt_pkey_index);
		hw_put_capped(path, PATH_ACK_TIMEOUT, attr->alt_timeout);
		change->take |= TAKE_ALTERNATE_PATH;
	}
	if (mask & IB_QP_PATH_MIG_STATE) {
		hw_put(change->context, QPC_MIGRATION, states[attr->path_mig_state]);
		change->take |= TAKE_MIGRATION;
	}
}

static void put_requester(struct hermon_ib *ib, struct change *change,
			  const struct ib_qp_attr *attr, int mask)
{
	struct hw_qpc *context = change->context;

	if (mask & IB_QP_PATH_MTU) {
		hw_put(context, QPC_MTU, attr->path_mtu);
		hw_put(context, QPC_LOG_MESSAGE_BYTES, ib->caps->log_message_bytes);
	}
	if (mask & IB_QP_DEST_QPN)
		hw_put(context, QPC_PEER, attr->dest_qp_num);
	if (mask & IB_QP_SQ_PSN)
		hw_put(context, QPC_SEND_PSN, attr->sq_psn);
	if (mask & IB_QP_RETRY_CNT) {
		hw_put_capped(context, QPC_RETRIES, attr->retry_cnt);
		change->take |= TAKE_RETRIES;
	}
	if (mask & IB_QP_RNR_RETRY) {
		hw_put_capped(context, QPC_RNR_RETRIES, attr->rnr_retry);
		change->take |= TAKE_RNR_RETRIES;
	}
	if (mask & IB_QP_MAX_QP_RD_ATOMIC) {
		hw_put(context, QPC_LOG_REQUESTER_DEPTH, order_base_2(attr->max_rd_atomic));
		change->take |= TAKE_REQUESTER_DEPTH;
	}
}

static void put_responder(const struct hermon_ib_qp *qp, struct change *change,
			  const struct ib_qp_attr *attr, int mask)
{
	u32 access = mask & IB_QP_ACCESS_FLAGS ? attr->qp_access_flags : qp->access;
	bool responds = mask & IB_QP_MAX_DEST_RD_ATOMIC ? attr->max_dest_rd_atomic : qp->responds;
	struct hw_qpc *context = change->context;

	if (mask & IB_QP_RQ_PSN)
		hw_put(context, QPC_RECV_PSN, attr->rq_psn);
	if (mask & IB_QP_QKEY) {
		hw_put(context, QPC_QKEY, attr->qkey);
		change->take |= TAKE_QKEY;
	}
	if (mask & IB_QP_MIN_RNR_TIMER) {
		hw_put_capped(context, QPC_RNR_TIMER, attr->min_rnr_timer);
		change->take |= TAKE_RNR_TIMER;
	}
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC) {
		hw_put(context, QPC_LOG_RESPONDER_DEPTH, order_base_2(attr->max_dest_rd_atomic));
		change->take |= TAKE_RESPONDER_DEPTH;
	}
	/* The depth is a logarithm, so only the access bits can express a depth of 0. */
	if (mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC)) {
		hw_put(context, QPC_ACCEPT_WRITE, !!(access & IB_ACCESS_REMOTE_WRITE));
		hw_put(context, QPC_ACCEPT_READ, responds && access & IB_ACCESS_REMOTE_READ);
		hw_put(context, QPC_ACCEPT_ATOMIC, responds && access & IB_ACCESS_REMOTE_ATOMIC);
		change->take |= TAKE_ACCESS;
	}
}

/* Once a QP has a path, it stays on that type of link. */
static bool link_allows(struct hermon_ib *ib, const struct hermon_ib_qp *qp, u32 number,
			const struct ib_qp_attr *attr, int mask)
{
	struct hermon_ib_port *port = hermon_ib_port(ib, number);

	if (qp->has_path && port->link != hermon_ib_port(ib, qp->port)->link)
		return false;
	if (qp->ibqp.qp_type == IB_QPT_RAW_PACKET && !port->link->raw_packets)
		return false;
	if (mask & IB_QP_PORT && port->link->has_lids && qp->ibqp.qp_type == IB_QPT_UD &&
	    qp->groups_without_lid)
		return false;
	if (mask & IB_QP_ALT_PATH && hermon_ib_port(ib, attr->alt_port_num)->link != port->link)
		return false;
	return !port->link->allows || port->link->allows(port, qp, attr, mask);
}

static bool values_are_valid(struct hermon_ib *ib, const struct hermon_ib_qp *qp,
			     const struct ib_qp_attr *attr, int mask)
{
	u32 port = port_after(qp, attr, mask);

	if (mask & IB_QP_PORT && !hermon_may_name_port(ib, port))
		return false;
	if (mask & IB_QP_PKEY_INDEX && !hermon_has_pkey(ib, port, attr->pkey_index))
		return false;
	if (mask & IB_QP_ALT_PATH && !hermon_has_pkey(ib, attr->alt_port_num, attr->alt_pkey_index))
		return false;
	/* With one of these a QP could speak for a virtual function's QP1. */
	if (mask & IB_QP_QKEY && attr->qkey >= PROXY_FIRST_QKEY && hermon_shares_ports(ib->hdev))
		return false;
	if (mask & IB_QP_PATH_MIG_STATE && (u32)attr->path_mig_state > IB_MIG_ARMED)
		return false;
	if (mask & IB_QP_PATH_MTU && (attr->path_mtu < IB_MTU_256 || attr->path_mtu > IB_MTU_4096))
		return false;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC &&
	    attr->max_rd_atomic > 1U << ib->caps->log_requester_depth)
		return false;
	/* A QP in RESET may have no port yet. */
	if (hermon_may_name_port(ib, port) && !link_allows(ib, qp, port, attr, mask))
		return false;
	return !(mask & IB_QP_MAX_DEST_RD_ATOMIC) ||
	       attr->max_dest_rd_atomic <= 1U << hermon_log_responder_depth(ib->hdev);
}

static void remember(struct hermon_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	qp->port = port_after(qp, attr, mask);
	if (mask & IB_QP_AV)
		qp->sl = rdma_ah_get_sl(&attr->ah_attr);
	if (mask & IB_QP_PKEY_INDEX && qp->kernel)
		qp->kernel->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY && qp->kernel)
		qp->kernel->qkey = attr->qkey;
	if (mask & IB_QP_ACCESS_FLAGS)
		qp->access = attr->qp_access_flags;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		qp->responds = attr->max_dest_rd_atomic;
	if (mask & IB_QP_ALT_PATH && !qp->alternate)
		qp->alternate = ALTERNATE_LOADED;
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED)
		qp->alternate = ALTERNATE_ARMED;
	else if (mask & IB_QP_PATH_MIG_STATE && qp->alternate == ALTERNATE_ARMED)
		qp->alternate = ALTERNATE_NONE;
}

/* The events that a transition makes possible. */
static u32 events_after(const struct hermon_ib_qp *qp, const struct change *change,
			const struct ib_qp_attr *attr, int mask)
{
	if (change->from == IB_QPS_RESET)
		return BIT(EVENT_QP_FATAL) | (qp->ibqp.srq ? BIT(EVENT_LAST_WQE) : 0);
	if (change->to == IB_QPS_RTR && !hermon_ib_qp_is_datagram(qp))
		return BIT(EVENT_ESTABLISHED);
	if (change->from == IB_QPS_RTS && change->to == IB_QPS_SQD &&
	    mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify)
		return BIT(EVENT_SQ_DRAINED);
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED)
		return BIT(EVENT_PATH_MIGRATED);
	return 0;
}

static int transition(struct hermon_ib *ib, struct hermon_ib_qp *qp, enum ib_qp_state from,
		      enum ib_qp_state to, const struct ib_qp_attr *attr, int mask)
{
	struct hermon_qp_transition hw = { hardware_states[from], hardware_states[to] };
	struct change change = { from, to, &hw.box.context };
	struct hermon_ib_port *port = hermon_ib_port(ib, port_after(qp, attr, mask));
	u32 due = events_after(qp, &change, attr, mask);
	int err;

	put_constants(ib, qp, change.context);
	if (from == IB_QPS_RESET) {
		put_memory(qp, change.context);
		if (!qp->ring.umem)
			hermon_sq_clear(qp->kernel ? &qp->kernel->sq : NULL, &qp->hw,
					&qp->ring.buf);
	}
	put_primary_path(ib, qp, &change, attr, mask);
	put_migration(ib, qp, &change, attr, mask);
	put_requester(ib, &change, attr, mask);
	put_responder(qp, &change, attr, mask);
	hw_put(&hw.box, QP_OPTIONAL, change.take);
	if (qp->kernel && to == IB_QPS_INIT)
		qp->kernel->type = qp->ibqp.qp_type;
	if (port->link->prepare)
		port->link->prepare(port, qp, &hw, attr, mask);
	if (qp->is_proxy)
		hermon_proxy_prepare(qp, &hw);
	hw.want_event = due & BIT(EVENT_SQ_DRAINED);

	/* Beforehand, since an event may come before the answer. */
	if (due)
		due &= ~atomic_fetch_or(due, &qp->due);
	err = hermon_qp_modify(ib->hdev, &qp->hw, &hw);
	if (err)
		atomic_andnot(due, &qp->due);
	return err;
}

/* None of the requests that a kernel QP had on this CQ will complete. */
static void purge(struct ib_cq *ibcq, struct hermon_ib_qp *qp)
{
	struct hermon_ib_cq *cq = to_cq(ibcq);

	mutex_lock(&cq->resize_lock);
	spin_lock_irq(&cq->lock);
	hermon_cq_purge(&cq->hw, qp->hw.source.number, qp->kernel->srq);
	cq->last_number = HERMON_NO_QP;
	if (qp->ibqp.send_cq == ibcq)
		hermon_wq_forget(&qp->kernel->sq.wq);
	if (qp->ibqp.recv_cq == ibcq)
		hermon_wq_forget(&qp->kernel->rq);
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cq->resize_lock);
}

/* On return the adapter has stopped all DMA for the QP. */
void hermon_ib_qp_reset(struct hermon_ib_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;

	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_RESET)
		return;
	hermon_qp_reset(to_ib(ibqp->device)->hdev, &qp->hw);
	WRITE_ONCE(qp->state, IB_QPS_RESET);
	atomic_set(&qp->due, 0);
	qp->has_path = false;
	qp->responds = false;
	qp->alternate = ALTERNATE_NONE;

	/* A process purges its own CQs. */
	if (!qp->kernel)
		return;
	purge(ibqp->send_cq, qp);
	if (ibqp->recv_cq != ibqp->send_cq)
		purge(ibqp->recv_cq, qp);
	if (qp->db.cpu)
		WRITE_ONCE(*qp->db.cpu, 0);
}

/* This is how consumers start to drain, so it succeeds on a failed adapter too. */
static int enter_error(struct hermon_ib *ib, struct hermon_ib_qp *qp, const struct ib_qp_attr *attr)
{
	int err = transition(ib, qp, qp->state, IB_QPS_ERR, attr, 0);

	if (err && !hermon_failed(ib->hdev))
		return err;
	atomic_andnot(BIT(EVENT_QP_FATAL), &qp->due);
	/* Pairs with queuing the flush worker: it sees this state, or we see the failure. */
	smp_store_mb(qp->state, IB_QPS_ERR);
	if (hermon_failed(ib->hdev))
		hermon_flush_kick(ib);
	return 0;
}

static int modify(struct hermon_ib *ib, struct hermon_ib_qp *qp, const struct ib_qp_attr *attr,
		  int mask)
{
	enum ib_qp_state from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;
	int err;

	/* QP1 of a port without RDMA stays in RESET, unknown to the adapter. */
	if (hermon_ib_qp_is_special(qp) && !hermon_may_name_port(ib, qp->port))
		return 0;
	/* The caller may know of a move that the adapter made, but it never makes one to RESET. */
	if ((u32)from > IB_QPS_ERR || (u32)to > IB_QPS_ERR ||
	    (from == IB_QPS_RESET) != (qp->state == IB_QPS_RESET))
		return -EINVAL;
	if (!ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask) ||
	    !values_are_valid(ib, qp, attr, mask))
		return -EINVAL;
	if (to == IB_QPS_RESET) {
		hermon_ib_qp_reset(qp);
		return 0;
	}

	if (to == IB_QPS_ERR && from != IB_QPS_RESET)
		return enter_error(ib, qp, attr);
	/* The core does this after each datagram that the flush fails, and would log each refusal. */
	if (from == IB_QPS_SQE && hermon_ib_qp_is_special(qp) && hermon_failed(ib->hdev))
		return 0;
	/* Programs ask to rearm with no alternate path. There is nothing to arm then. */
	if (!(mask & IB_QP_ALT_PATH) && !qp->alternate && attr->path_mig_state != IB_MIG_MIGRATED)
		mask &= ~IB_QP_PATH_MIG_STATE;
	err = transition(ib, qp, from, to, attr, mask);
	if (err)
		return err;
	remember(qp, attr, mask);
	qp->has_path |= to == IB_QPS_RTR;
	WRITE_ONCE(qp->state, to);
	return 0;
}

static int modify_locked(struct hermon_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	int err;

	mutex_lock(&qp->lock);
	if (qp->ibqp.rwq_ind_tbl)
		err = hermon_rss_modify(qp, attr, mask);
	else
		err = modify(to_ib(qp->ibqp.device), qp, attr, mask);
	mutex_unlock(&qp->lock);
	return err;
}

int hermon_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct hermon_ib_qp *qp = to_qp(ibqp);
	int err, twin_err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	err = modify_locked(qp, attr, mask);
	if (!qp->kernel || !qp->kernel->twin)
		return hermon_connection_error(ibqp->device, !qp->kernel, err);
	/* A send error has stopped only one of the two. */
	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state == IB_QPS_SQE) {
		twin_err = modify_locked(qp->kernel->twin, attr, mask);
		return twin_err ? err : 0;
	}
	return err ? err : modify_locked(qp->kernel->twin, attr, mask);
}
