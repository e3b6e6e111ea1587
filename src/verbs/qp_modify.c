// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * QP transitions. Each has its own command, which takes its mandatory fields
 * from the context and optional ones by a mask. Which fields are which is not
 * public, so each command gets the fields that mlx4 is known to give it.
 */

#include "work.h"

#define LOG_ACK_INTERVAL	8
#define LOG_MAD_BYTES		11
#define LOG_DATAGRAM_BYTES	13
/* What mlx4 and illumos both send for a QP without a receive ring. */
#define NO_RING_LOG_WQES	15
#define NO_RING_LOG_SEGMENTS	4

/* A context being built, and the optional fields that it holds. */
struct change {
	void *context;
	u32 take;
};

static enum hermon_opcode opcode_for(enum ib_qp_state from, enum ib_qp_state to)
{
	static const u16 opcodes[IB_QPS_ERR + 1][IB_QPS_ERR + 1] = {
		[IB_QPS_RESET][IB_QPS_INIT]	= CMD_RST2INIT_QP,
		[IB_QPS_INIT][IB_QPS_INIT]	= CMD_INIT2INIT_QP,
		[IB_QPS_INIT][IB_QPS_RTR]	= CMD_INIT2RTR_QP,
		[IB_QPS_RTR][IB_QPS_RTS]	= CMD_RTR2RTS_QP,
		[IB_QPS_RTS][IB_QPS_RTS]	= CMD_RTS2RTS_QP,
		[IB_QPS_RTS][IB_QPS_SQD]	= CMD_RTS2SQD_QP,
		[IB_QPS_SQD][IB_QPS_SQD]	= CMD_SQD2SQD_QP,
		[IB_QPS_SQD][IB_QPS_RTS]	= CMD_SQD2RTS_QP,
		[IB_QPS_SQE][IB_QPS_RTS]	= CMD_SQERR2RTS_QP,
	};

	return to == IB_QPS_ERR && from != IB_QPS_RESET ? CMD_2ERR_QP : opcodes[from][to];
}

/* Documented as an output, but mlx4 has always written the state that it asks for. */
static void put_target_state(void *context, enum ib_qp_state state)
{
	static const u8 states[] = {
		[IB_QPS_INIT] = QP_STATE_INIT,
		[IB_QPS_RTR] = QP_STATE_RTR,
		[IB_QPS_RTS] = QP_STATE_RTS,
		[IB_QPS_SQD] = QP_STATE_DRAINED,
		[IB_QPS_ERR] = QP_STATE_ERROR,
	};

	hw_put(context, QPC_STATE, states[state]);
}

static u32 service_of(const struct hermon_qp *qp)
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
		return SERVICE_MLX;
	}
}

static void put_owners(const struct hermon_qp *qp, void *context)
{
	const struct hermon_xrcd *xrcd = hermon_qp_xrcd(qp);
	const struct ib_qp *ibqp = &qp->ibqp;
	struct ib_cq *send_cq = xrcd ? &xrcd->cq->ibcq : ibqp->send_cq;
	struct ib_cq *recv_cq = service_of(qp) == SERVICE_XRC ? send_cq : ibqp->recv_cq;

	hw_put(context, QPC_PD, xrcd ? xrcd->pd : to_pd(ibqp->pd)->number);
	hw_put(context, QPC_UAR, qp->uar);
	hw_put(context, QPC_SEND_CQ, to_cq(send_cq)->source.number);
	hw_put(context, QPC_RECV_CQ, to_cq(recv_cq)->source.number);
	if (ibqp->srq) {
		hw_put(context, QPC_HAS_SRQ, 1);
		hw_put(context, QPC_SRQ, to_srq(ibqp->srq)->source.number);
		hw_put(context, QPC_NO_CREDITS, 1);
	}
}

/* What never changes goes with every transition. */
static void put_constants(struct hermon_ib *ib, const struct hermon_qp *qp, void *context)
{
	const struct hermon_shape *send = &qp->send, *recv = &qp->recv;

	hw_put(context, QPC_SERVICE, service_of(qp));
	hw_put(context, QPC_NUMBER, qp->source.number);
	hw_put(context, QPC_MIGRATION, MIGRATION_MIGRATED);
	hw_put(context, QPC_LOG_ACK_INTERVAL, LOG_ACK_INTERVAL);
	/* A page list is a raw bus address: with this, a process could reach any memory. */
	hw_put(context, QPC_FAST_REGISTER, !!qp->work);
	hw_put(context, QPC_INLINE_SCATTER, qp->inline_scatter);
	hw_put(context, QPC_LOG_SEND_WQES, ilog2(send->wqes));
	hw_put(context, QPC_LOG_SEND_SEGMENTS, send->shift - WQE_SEGMENT_SHIFT);
	hw_put(context, QPC_LOG_RECV_WQES, recv->wqes ? ilog2(recv->wqes) : NO_RING_LOG_WQES);
	hw_put(context, QPC_LOG_RECV_SEGMENTS,
	       recv->wqes ? recv->shift - WQE_SEGMENT_SHIFT : NO_RING_LOG_SEGMENTS);
	if (hermon_qp_is_datagram(qp)) {
		hw_put(context, QPC_MTU, IB_MTU_4096);
		hw_put(context, QPC_LOG_MESSAGE_BYTES,
		       hermon_qp_is_special(qp) ? LOG_MAD_BYTES :
		       qp->create_flags & IB_QP_CREATE_IPOIB_UD_LSO ? ib->caps->log_lso_bytes :
		       LOG_DATAGRAM_BYTES);
	}
	put_owners(qp, context);
}

static void put_memory(const struct hermon_qp *qp, void *context)
{
	hermon_mtt_describe(&qp->ring.buf.mtt, context, QPC_MTT);
	hw_put64(context, QPC_RECORD, qp->record.dma);
	hw_put(context, QPC_RESERVED_LKEY, !!qp->work);
	if (hermon_qp_xrcd(qp))
		hw_put(context, QPC_XRCD, hermon_qp_xrcd(qp)->number);
}

static void put_schedule(const struct hermon_qp *qp, void *path, u32 port, u32 sl)
{
	if (qp->ibqp.qp_type == IB_QPT_SMI) {
		hw_put(path, PATH_SCHEDULE, SCHEDULE_QP0);
	} else {
		hw_put(path, PATH_SCHEDULE, SCHEDULE_DATA);
		hw_put(path, PATH_SL, sl);
	}
	hw_put(path, PATH_SECOND_PORT, port == 2);
}

static u32 port_after(const struct hermon_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	return mask & IB_QP_PORT ? attr->port_num : qp->port;
}

/* A count or timer too large for its field becomes the largest, not a small one. */
static __always_inline void put_capped(void *context, u32 field, u32 value)
{
	hw_put(context, field, min(value, hw_mask(field) >> hw_shift(field)));
}

static void put_primary_path(struct hermon_ib *ib, const struct hermon_qp *qp,
			     struct change *change, enum hermon_opcode op,
			     const struct ib_qp_attr *attr, int mask)
{
	void *path = change->context + QPC_PRIMARY_PATH;
	u32 port = port_after(qp, attr, mask);

	if (mask & IB_QP_AV) {
		hermon_route_encode(ib, path, &attr->ah_attr);
		put_schedule(qp, path, port, rdma_ah_get_sl(&attr->ah_attr));
		change->take |= TAKE_PRIMARY_PATH | TAKE_SCHEDULE;
	} else if (op == CMD_INIT2RTR_QP) {
		/* A datagram brings its own SL. */
		put_schedule(qp, path, port, 0);
	} else if (op == CMD_SQD2SQD_QP && mask & IB_QP_PORT) {
		put_schedule(qp, path, port, qp->sl);
		change->take |= TAKE_SCHEDULE;
	}
	if (op == CMD_INIT2RTR_QP)
		hw_put(path, PATH_COUNTER_SET, PATH_NO_COUNTER_SET);
	if (mask & IB_QP_PKEY_INDEX) {
		hw_put(path, PATH_PKEY_INDEX, attr->pkey_index);
		change->take |= TAKE_PKEY_INDEX;
	}
	if (mask & IB_QP_TIMEOUT) {
		put_capped(path, PATH_ACK_TIMEOUT, attr->timeout);
		change->take |= TAKE_ACK_TIMEOUT;
	}
}

static void put_migration(struct hermon_ib *ib, const struct hermon_qp *qp, struct change *change,
			  const struct ib_qp_attr *attr, int mask)
{
	static const u8 states[] = {
		[IB_MIG_MIGRATED] = MIGRATION_MIGRATED,
		[IB_MIG_REARM] = MIGRATION_REARM,
		[IB_MIG_ARMED] = MIGRATION_ARMED,
	};
	void *path = change->context + QPC_ALTERNATE_PATH;

	if (mask & IB_QP_ALT_PATH) {
		hermon_route_encode(ib, path, &attr->alt_ah_attr);
		put_schedule(qp, path, attr->alt_port_num, rdma_ah_get_sl(&attr->alt_ah_attr));
		hw_put(path, PATH_PKEY_INDEX, attr->alt_pkey_index);
		put_capped(path, PATH_ACK_TIMEOUT, attr->alt_timeout);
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
	void *context = change->context;

	if (mask & IB_QP_PATH_MTU) {
		hw_put(context, QPC_MTU, attr->path_mtu);
		hw_put(context, QPC_LOG_MESSAGE_BYTES, ib->caps->log_message_bytes);
	}
	if (mask & IB_QP_DEST_QPN)
		hw_put(context, QPC_PEER, attr->dest_qp_num);
	if (mask & IB_QP_SQ_PSN)
		hw_put(context, QPC_SEND_PSN, attr->sq_psn);
	if (mask & IB_QP_RETRY_CNT) {
		put_capped(context, QPC_RETRIES, attr->retry_cnt);
		change->take |= TAKE_RETRIES;
	}
	if (mask & IB_QP_RNR_RETRY) {
		put_capped(context, QPC_RNR_RETRIES, attr->rnr_retry);
		change->take |= TAKE_RNR_RETRIES;
	}
	if (mask & IB_QP_MAX_QP_RD_ATOMIC) {
		hw_put(context, QPC_LOG_REQUESTER_DEPTH, order_base_2(attr->max_rd_atomic));
		change->take |= TAKE_REQUESTER_DEPTH;
	}
}

static void put_responder(const struct hermon_qp *qp, struct change *change,
			  const struct ib_qp_attr *attr, int mask)
{
	u32 access = mask & IB_QP_ACCESS_FLAGS ? attr->qp_access_flags : qp->access;
	bool responds = mask & IB_QP_MAX_DEST_RD_ATOMIC ? attr->max_dest_rd_atomic : qp->responds;
	void *context = change->context;

	if (mask & IB_QP_RQ_PSN)
		hw_put(context, QPC_RECV_PSN, attr->rq_psn);
	if (mask & IB_QP_QKEY) {
		hw_put(context, QPC_QKEY, attr->qkey);
		change->take |= TAKE_QKEY;
	}
	if (mask & IB_QP_MIN_RNR_TIMER) {
		put_capped(context, QPC_RNR_TIMER, attr->min_rnr_timer);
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

static bool has_pkey(struct hermon_ib *ib, u32 port, u32 index)
{
	return hermon_port_usable(ib, port) && index < hermon_port_caps(ib->fw, port)->pkeys;
}

static bool values_are_valid(struct hermon_ib *ib, const struct hermon_qp *qp,
			     const struct ib_qp_attr *attr, int mask)
{
	u32 port = port_after(qp, attr, mask);

	if (mask & IB_QP_PORT && !hermon_port_usable(ib, port))
		return false;
	if (mask & IB_QP_PKEY_INDEX && !has_pkey(ib, port, attr->pkey_index))
		return false;
	if (mask & IB_QP_ALT_PATH && !has_pkey(ib, attr->alt_port_num, attr->alt_pkey_index))
		return false;
	if (mask & IB_QP_PATH_MIG_STATE && (u32)attr->path_mig_state > IB_MIG_ARMED)
		return false;
	if (mask & IB_QP_PATH_MTU && (attr->path_mtu < IB_MTU_256 || attr->path_mtu > IB_MTU_4096))
		return false;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC &&
	    attr->max_rd_atomic > 1U << ib->caps->log_requester_depth)
		return false;
	return !(mask & IB_QP_MAX_DEST_RD_ATOMIC) ||
	       attr->max_dest_rd_atomic <= 1U << ib->mem->profile.log_responder_depth;
}

static void remember(struct hermon_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	qp->port = port_after(qp, attr, mask);
	if (mask & IB_QP_AV)
		qp->sl = rdma_ah_get_sl(&attr->ah_attr);
	if (mask & IB_QP_PKEY_INDEX && qp->work)
		qp->work->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY && qp->work)
		qp->work->qkey = attr->qkey;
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
static u32 events_after(const struct hermon_qp *qp, enum hermon_opcode op,
			const struct ib_qp_attr *attr, int mask)
{
	if (op == CMD_RST2INIT_QP)
		return BIT(EVENT_QP_FATAL) | (qp->ibqp.srq ? BIT(EVENT_LAST_WQE) : 0);
	if (op == CMD_INIT2RTR_QP && !hermon_qp_is_datagram(qp))
		return BIT(EVENT_ESTABLISHED);
	if (op == CMD_RTS2SQD_QP && mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify)
		return BIT(EVENT_SQ_DRAINED);
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED)
		return BIT(EVENT_PATH_MIGRATED);
	return 0;
}

static int transition(struct hermon_ib *ib, struct hermon_qp *qp, enum hermon_opcode op,
		      enum ib_qp_state to, const struct ib_qp_attr *attr, int mask)
{
	__be32 box[QP_MAILBOX_BYTES / sizeof(__be32)] = {};
	struct change change = { .context = (void *)box + QP_CONTEXT };
	u32 due = events_after(qp, op, attr, mask);
	u32 in_mod = qp->source.number;
	int err;

	put_target_state(change.context, to);
	put_constants(ib, qp, change.context);
	if (op == CMD_RST2INIT_QP) {
		put_memory(qp, change.context);
		if (!qp->ring.umem)
			hermon_send_ring_clear(qp);
	}
	put_primary_path(ib, qp, &change, op, attr, mask);
	put_migration(ib, qp, &change, attr, mask);
	put_requester(ib, &change, attr, mask);
	put_responder(qp, &change, attr, mask);
	hw_put(box, QP_OPTIONAL, change.take);
	if (due & BIT(EVENT_SQ_DRAINED))
		in_mod |= RTS2SQD_WANT_EVENT;

	/* Beforehand, since an event may come before the answer. */
	if (due)
		due &= ~atomic_fetch_or(due, &qp->due);
	/* The adapter may have moved the QP to an error state at any time. */
	err = hermon_command(ib->fw, .op = op, .in_mod = in_mod, HERMON_IN(box),
			     .expect = { STATUS_BAD_QP_STATE });
	if (err)
		atomic_andnot(due, &qp->due);
	return err;
}

/* On return the adapter has stopped all DMA for the QP. */
void hermon_qp_reset(struct hermon_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;

	lockdep_assert_held(&qp->lock);
	/* The firmware refuses to go from RESET to RESET. */
	if (qp->state == IB_QPS_RESET)
		return;
	hermon_take_back(to_ib(ibqp->device)->fw, .op = CMD_2RST_QP, .op_mod = QP_RESET_DIRECTLY,
			 .in_mod = qp->source.number);
	WRITE_ONCE(qp->state, IB_QPS_RESET);
	atomic_set(&qp->due, 0);
	qp->has_path = false;
	qp->responds = false;
	qp->alternate = ALTERNATE_NONE;

	/* A process purges its own CQs. */
	if (!qp->work)
		return;
	hermon_cq_purge(to_cq(ibqp->send_cq), qp);
	if (ibqp->recv_cq != ibqp->send_cq)
		hermon_cq_purge(to_cq(ibqp->recv_cq), qp);
	if (qp->record.cpu)
		WRITE_ONCE(*qp->record.cpu, 0);
}

/* This is how consumers start to drain, so it succeeds on a failed adapter too. */
static int enter_error(struct hermon_ib *ib, struct hermon_qp *qp, const struct ib_qp_attr *attr)
{
	int err = transition(ib, qp, CMD_2ERR_QP, IB_QPS_ERR, attr, 0);

	if (err && !hermon_failed(ib->fw))
		return err;
	atomic_andnot(BIT(EVENT_QP_FATAL), &qp->due);
	/* Pairs with queuing the flush worker: it sees this state, or we see the failure. */
	smp_store_mb(qp->state, IB_QPS_ERR);
	if (hermon_failed(ib->fw))
		hermon_flush_kick(ib);
	return 0;
}

static int modify(struct hermon_ib *ib, struct hermon_qp *qp, const struct ib_qp_attr *attr,
		  int mask)
{
	enum ib_qp_state from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;
	enum hermon_opcode op;
	int err;

	/* QP1 of a port that we do not drive stays in RESET, unknown to the adapter. */
	if (hermon_qp_is_special(qp) && !hermon_port_usable(ib, qp->port))
		return 0;
	/* The caller may know of a move that the adapter made, but it never makes one to RESET. */
	if ((u32)from > IB_QPS_ERR || (u32)to > IB_QPS_ERR ||
	    (from == IB_QPS_RESET) != (qp->state == IB_QPS_RESET))
		return -EINVAL;
	if (!ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask) ||
	    !values_are_valid(ib, qp, attr, mask))
		return -EINVAL;
	if (to == IB_QPS_RESET) {
		hermon_qp_reset(qp);
		return 0;
	}

	op = opcode_for(from, to);
	if (op == CMD_2ERR_QP)
		return enter_error(ib, qp, attr);
	/* The core does this after each datagram that flush.c fails, and would log each refusal. */
	if (op == CMD_SQERR2RTS_QP && hermon_qp_is_special(qp) && hermon_failed(ib->fw))
		return 0;
	/* Programs ask to rearm with no alternate path. There is nothing to arm then. */
	if (!(mask & IB_QP_ALT_PATH) && !qp->alternate && attr->path_mig_state != IB_MIG_MIGRATED)
		mask &= ~IB_QP_PATH_MIG_STATE;
	err = op ? transition(ib, qp, op, to, attr, mask) : -EINVAL;
	if (err)
		return err;
	remember(qp, attr, mask);
	qp->has_path |= op == CMD_INIT2RTR_QP;
	WRITE_ONCE(qp->state, to);
	return 0;
}

int hermon_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct hermon_qp *qp = to_qp(ibqp);
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	mutex_lock(&qp->lock);
	err = modify(to_ib(ibqp->device), qp, attr, mask);
	mutex_unlock(&qp->lock);
	return err;
}
