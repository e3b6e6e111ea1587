// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates and destroys QPs. The adapter first hears of one when it leaves RESET. */

#include "work.h"

/* The provider takes this bit of a QP number in a CQE to mean an XRC receive. */
#define QPN_XRC_TARGET	BIT(23)

static int check_kind(struct hermon_ib *ib, const struct ib_qp_init_attr *init, bool user)
{
	u32 allowed_flags = 0;

	switch (init->qp_type) {
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_XRC_TGT:
		break;
	case IB_QPT_UD:
		allowed_flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
		if (!user && hermon_offers_lso(ib))
			allowed_flags |= IB_QP_CREATE_IPOIB_UD_LSO;
		break;
	case IB_QPT_XRC_INI:
		/* A kernel request has no way to name the remote SRQ. */
		if (!user || !hermon_can(ib->caps, CAN_XRC))
			return -EOPNOTSUPP;
		break;
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		if (user)
			return -EINVAL;
		break;
	default:
		return -EOPNOTSUPP;
	}
	return init->create_flags & ~allowed_flags || init->rwq_ind_tbl ? -EOPNOTSUPP : 0;
}

static enum hermon_send_layout send_layout(const struct hermon_qp *qp)
{
	if (hermon_qp_is_special(qp))
		return LAYOUT_MLX;
	if (qp->ibqp.qp_type == IB_QPT_UD)
		return qp->create_flags & IB_QP_CREATE_IPOIB_UD_LSO ? LAYOUT_UD_LSO : LAYOUT_UD;
	return qp->ibqp.qp_type == IB_QPT_RC ? LAYOUT_RC : LAYOUT_UC;
}

/* @request is NULL for a ring of the kernel's. */
static bool choose_shapes(struct hermon_ib *ib, struct hermon_qp *qp,
			  const struct ib_qp_init_attr *init, const struct mlx4_ib_create_qp *request)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (hermon_qp_xrcd(qp))
		return hermon_shape_send(&qp->send, ib->caps, LAYOUT_UC, 0, 0);

	if (init->srq || init->qp_type == IB_QPT_XRC_INI) {
		if (request && cap->max_recv_wr)
			return false;
	} else if (!hermon_shape_recv(&qp->recv, ib->caps, cap->max_recv_wr,
				      cap->max_recv_sge)) {
		return false;
	}
	if (request)
		return hermon_shape_widen(&qp->recv, ib->caps, request->inl_recv_sz) &&
		       hermon_shape_user_send(&qp->send, ib->caps, request->log_sq_bb_count,
					      request->log_sq_stride);
	return hermon_shape_send(&qp->send, ib->caps, send_layout(qp), cap->max_send_wr,
				 cap->max_send_sge);
}

static int get_memory(struct hermon_ib *ib, struct hermon_qp *qp, struct hermon_ucontext *user,
		      const struct mlx4_ib_create_qp *request)
{
	u32 bytes = hermon_shape_join(&qp->send, &qp->recv);
	int err;

	err = hermon_ring_alloc(ib, hermon_qp_account(qp), &qp->ring, user, request->buf_addr, bytes,
				qp->inline_scatter ? IB_ACCESS_LOCAL_WRITE : 0);
	if (!err && qp->recv.wqes)
		err = hermon_record_alloc(ib, &qp->record, user, request->db_addr, QP_RECORD_BYTES);
	return err || user || hermon_qp_xrcd(qp) ? err : hermon_qp_work_alloc(ib, qp);
}

static void put_memory(struct hermon_ib *ib, struct hermon_qp *qp)
{
	kvfree(qp->work);
	hermon_queue_free(ib, hermon_qp_account(qp), &qp->ring, &qp->record);
}

static int get_number(struct hermon_ib *ib, struct hermon_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;
	u32 number;
	int err;

	if (hermon_qp_is_special(qp)) {
		ibqp->qp_num = ibqp->qp_type == IB_QPT_GSI;
		qp->source.number = ib->mem->profile.special_qps +
				    ibqp->qp_num * HERMON_MAX_PORTS + qp->port - 1;
		return 0;
	}
	err = qp->source.user ? -ENOSPC : hermon_ipoib_number(ib, ibqp, &number);
	if (err == -ENOSPC)
		err = hermon_pool_get_tagged(&ib->mem->qps, hermon_qp_account(qp), &number);
	if (err)
		return err;
	number = (number & (QPN_XRC_TARGET - 1)) | (hermon_qp_xrcd(qp) ? QPN_XRC_TARGET : 0);
	if (number == IB_MULTICAST_QPN)
		number = QPN_XRC_TARGET | hermon_pool_slot(&ib->mem->qps, number);
	qp->source.number = number;
	ibqp->qp_num = number;
	return 0;
}

static void put_number(struct hermon_ib *ib, struct hermon_qp *qp)
{
	if (!hermon_qp_is_special(qp))
		hermon_pool_put(&ib->mem->qps, hermon_qp_account(qp),
				hermon_pool_slot(&ib->mem->qps, qp->source.number));
}

static void init_qp(struct hermon_ib *ib, struct hermon_qp *qp, const struct ib_qp_init_attr *init,
		    const struct hermon_ucontext *user)
{
	mutex_init(&qp->lock);
	qp->source.handler = hermon_qp_on_event;
	qp->state = IB_QPS_RESET;
	qp->create_flags = init->create_flags;
	qp->port = init->port_num;
	if (init->qp_type == IB_QPT_XRC_TGT)
		qp->ibqp.xrcd = init->xrcd;
	qp->source.user = hermon_qp_account(qp);
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->uar = hermon_uar_number(user ? user->uar_page : ib->mem->profile.first_uar_page);
}

/* The provider uses the receive sizes as its ring's, and works out its own send sizes. */
void hermon_qp_capacity(const struct hermon_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_recv_wr = qp->recv.room;
	cap->max_recv_sge = qp->recv.sges;
	if (!qp->work)
		return;
	cap->max_recv_wr = min(cap->max_recv_wr, hermon_max_requests(to_ib(qp->ibqp.device)->caps));
	cap->max_send_wr = qp->send.room;
	cap->max_send_sge = qp->send.sges;
	cap->max_inline_data = 0;
}

static int read_request(struct ib_udata *udata, struct mlx4_ib_create_qp *request)
{
	int err = hermon_user_request(udata, request, sizeof(*request));

	if (!err && (request->reserved || request->sq_no_prefetch))
		return -EOPNOTSUPP;
	return err;
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	/* An XRC target has no buffer in any process. */
	struct hermon_ucontext *user = init->qp_type == IB_QPT_XRC_TGT ? NULL : hermon_caller(udata);
	struct hermon_ib *ib = to_ib(ibqp->device);
	struct mlx4_ib_create_qp request = {};
	struct hermon_qp *qp = to_qp(ibqp);
	int err;

	err = check_kind(ib, init, user) ?: user ? read_request(udata, &request) : 0;
	if (err)
		return err;
	init_qp(ib, qp, init, user);
	qp->inline_scatter = request.inl_recv_sz;
	if (!choose_shapes(ib, qp, init, user ? &request : NULL))
		return -EINVAL;

	err = get_number(ib, qp);
	if (err)
		return err;
	err = get_memory(ib, qp, user, &request) ?:
	      hermon_source_publish(ib->events, SOURCE_QP, &qp->source);
	if (err) {
		put_memory(ib, qp);
		put_number(ib, qp);
		return err;
	}
	if (qp->work)
		hermon_flush_add_qp(ib, qp);
	hermon_qp_capacity(qp, &init->cap);
	return 0;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibqp->device);
	struct hermon_qp *qp = to_qp(ibqp);

	if (qp->work)
		hermon_flush_remove_qp(ib, qp);
	/* Pollers look it up until its entries are purged. */
	mutex_lock(&qp->lock);
	hermon_qp_reset(qp);
	mutex_unlock(&qp->lock);
	down_read(&ib->events->gate);
	hermon_source_withdraw(ib->events, SOURCE_QP, &qp->source);
	up_read(&ib->events->gate);
	if (qp->work)
		cancel_work_sync(&qp->work->event_work);
	put_memory(ib, qp);
	put_number(ib, qp);
	return 0;
}

const struct ib_device_ops hermon_qp_ops = {
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.modify_qp = hermon_modify_qp,
	.query_qp = hermon_query_qp,
	.post_send = hermon_post_send,
	.post_recv = hermon_post_recv,
	INIT_RDMA_OBJ_SIZE(ib_qp, hermon_qp, ibqp),
};
