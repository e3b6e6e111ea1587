// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates and destroys QPs. */

#include "../queue.h"

static int check_type(struct hermon_ib *ib, const struct ib_qp_init_attr *init, bool user)
{
	u32 allowed_flags = 0;

	switch (init->qp_type) {
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_XRC_TGT:
		break;
	case IB_QPT_UD:
		allowed_flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
		if (!user && hermon_can_segment(ib->hdev))
			allowed_flags |= IB_QP_CREATE_IPOIB_UD_LSO;
		/* IPoIB sets this if the device has flows, though only an Ethernet port has them. */
		if (!user)
			allowed_flags |= IB_QP_CREATE_NETIF_QP;
		break;
	case IB_QPT_RAW_PACKET:
		if (!user || !hermon_offers_raw_packets(ib) || init->srq)
			return -EOPNOTSUPP;
		if (init->rwq_ind_tbl)
			return init->create_flags ? -EOPNOTSUPP : 0;
		allowed_flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
		if (hermon_can(ib->caps, CAN_KEEP_FCS))
			allowed_flags |= IB_QP_CREATE_SCATTER_FCS;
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

static enum hermon_send_layout send_layout(const struct hermon_ib_qp *qp)
{
	if (hermon_ib_qp_is_special(qp))
		return qp->is_proxy ? LAYOUT_PROXY : LAYOUT_MLX;
	if (qp->ibqp.qp_type == IB_QPT_UD)
		return qp->create_flags & IB_QP_CREATE_IPOIB_UD_LSO ? LAYOUT_UD_LSO : LAYOUT_UD;
	return qp->ibqp.qp_type == IB_QPT_RC ? LAYOUT_RC : LAYOUT_UC;
}

/* @request is NULL for a ring of the kernel's. */
static bool choose_geometry(struct hermon_ib *ib, struct hermon_ib_qp *qp,
			    const struct ib_qp_init_attr *init,
			    const struct mlx4_ib_create_qp *request)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (hermon_ib_qp_xrcd(qp))
		return hermon_geometry_send(&qp->hw.send, ib->caps, LAYOUT_UC, 0, 0);

	if (init->srq || init->qp_type == IB_QPT_XRC_INI) {
		if (request && cap->max_recv_wr)
			return false;
	} else if (!hermon_geometry_recv(&qp->hw.recv, ib->caps, cap->max_recv_wr,
					 cap->max_recv_sge + qp->is_proxy)) {
		return false;
	}
	if (request)
		return hermon_geometry_widen(&qp->hw.recv, ib->caps, request->inl_recv_sz) &&
		       hermon_geometry_user_send(&qp->hw.send, ib->caps, request->log_sq_bb_count,
						 request->log_sq_stride);
	return hermon_geometry_send(&qp->hw.send, ib->caps, send_layout(qp), cap->max_send_wr,
				    cap->max_send_sge);
}

static int alloc_kernel_qp(struct hermon_ib *ib, struct hermon_ib_qp *qp)
{
	u32 sends = qp->hw.send.wqes, i;
	struct hermon_kernel_qp *kqp;

	kqp = kvzalloc(struct_size(kqp, requests, sends + qp->hw.recv.wqes), GFP_KERNEL);
	if (!kqp)
		return -ENOMEM;
	hermon_sq_init(ib->hdev, &kqp->sq, &qp->hw, &qp->ring.buf, kqp->requests);
	hermon_rq_init(&kqp->rq, &qp->hw, &qp->ring.buf, kqp->requests + sends);
	kqp->qp = qp;
	kqp->srq = qp->ibqp.srq ? to_srq(qp->ibqp.srq)->kernel : NULL;
	kqp->type = qp->ibqp.qp_type;
	for (i = 0; i < ARRAY_SIZE(kqp->wqe_flags); i++)
		kqp->wqe_flags[i] =
			cpu_to_be32((i & IB_SEND_SIGNALED || qp->signal_all ? WQE_SIGNAL : 0) |
				    (i & IB_SEND_SOLICITED ? WQE_SOLICIT : 0));
	INIT_WORK(&kqp->event_work, hermon_qp_deliver_events);
	qp->kernel = kqp;
	return qp->is_proxy ? hermon_proxy_init(qp) : 0;
}

static int get_memory(struct hermon_ib *ib, struct hermon_ib_qp *qp, struct hermon_ucontext *user,
		      const struct mlx4_ib_create_qp *request)
{
	u32 bytes = hermon_geometry_place(&qp->hw.send, &qp->hw.recv);
	int err;

	err = hermon_ring_alloc(ib, hermon_ib_qp_account(qp), &qp->ring, user, request->buf_addr,
				bytes, qp->inline_scatter ? IB_ACCESS_LOCAL_WRITE : 0);
	if (err)
		return err;
	if (qp->hw.recv.wqes) {
		err = hermon_db_alloc(ib, &qp->db, user, request->db_addr, QP_DB_BYTES);
		if (err)
			return err;
	}
	if (user || hermon_ib_qp_xrcd(qp))
		return 0;
	return alloc_kernel_qp(ib, qp);
}

static bool has_special_number(const struct hermon_ib_qp *qp)
{
	return hermon_ib_qp_is_special(qp) && !qp->is_twin;
}

static int get_number(struct hermon_ib *ib, struct hermon_ib_qp *qp)
{
	struct hermon_account *account = hermon_ib_qp_account(qp);
	u32 *number = &qp->hw.source.number;
	struct ib_qp *ibqp = &qp->ibqp;
	int err = -ENOSPC;

	if (has_special_number(qp)) {
		ibqp->qp_num = ibqp->qp_type == IB_QPT_GSI;
		if (qp->is_proxy)
			return hermon_qp_claim_proxy(ib->hdev, &qp->hw, qp->port);
		*number = hermon_special_qpn(ib->hdev, ibqp->qp_num, qp->port);
		return 0;
	}
	if (ibqp->qp_type == IB_QPT_RAW_PACKET)
		err = hermon_qpn_block_get(ib->hdev, account, 1, QPN_READ_AS_TAG, number);
	else if (!qp->hw.source.user)
		err = hermon_ipoib_number(ib, ibqp, number);
	if (err == -ENOSPC)
		err = hermon_qp_alloc_number(ib->hdev, &qp->hw, account, hermon_ib_qp_xrcd(qp));
	/* A twin's packets come from QP1. */
	ibqp->qp_num = qp->is_twin ? 1 : *number;
	return err;
}

static void free_qp(struct hermon_ib *ib, struct hermon_ib_qp *qp)
{
	hermon_proxy_free(qp);
	kvfree(qp->kernel);
	if (!qp->ibqp.rwq_ind_tbl)
		hermon_queue_free(ib, hermon_ib_qp_account(qp), &qp->ring, &qp->db);
	if (qp->is_proxy)
		hermon_qp_release_proxy(ib->hdev, &qp->hw);
	else if (!has_special_number(qp))
		hermon_qp_free_number(ib->hdev, &qp->hw, hermon_ib_qp_account(qp));
}

static void init_qp(struct hermon_ib *ib, struct hermon_ib_qp *qp,
		    const struct ib_qp_init_attr *init, const struct hermon_ucontext *user)
{
	mutex_init(&qp->lock);
	qp->hw.source.ops = &hermon_qp_events;
	qp->state = IB_QPS_RESET;
	qp->create_flags = init->create_flags;
	qp->port = init->port_num;
	qp->is_proxy = init->qp_type == IB_QPT_GSI && ib->caps->grant.proxies[qp->port - 1].qpn;
	if (init->qp_type == IB_QPT_XRC_TGT)
		qp->ibqp.xrcd = init->xrcd;
	qp->hw.source.user = hermon_ib_qp_account(qp);
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->uar = hermon_uar_number(ib->hdev,
				    user ? user->uar_page : hermon_kernel_uar_page(ib->hdev));
}

static int read_request(struct ib_udata *udata, struct mlx4_ib_create_qp *request)
{
	int err = hermon_user_request(udata, request, sizeof(*request));

	if (!err && (request->reserved || request->sq_no_prefetch))
		return -EOPNOTSUPP;
	return err;
}

static int create_one(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	/* An XRC target has no buffer in any process. */
	struct hermon_ucontext *user = init->qp_type == IB_QPT_XRC_TGT ? NULL : hermon_caller(udata);
	struct hermon_ib *ib = to_ib(ibqp->device);
	struct mlx4_ib_create_qp request = {};
	struct hermon_ib_qp *qp = to_qp(ibqp);
	int err;

	err = check_type(ib, init, user);
	if (!err && user)
		err = init->rwq_ind_tbl ? hermon_rss_read_request(qp, init, udata) :
					  read_request(udata, &request);
	if (err)
		return err;
	init_qp(ib, qp, init, user);
	qp->inline_scatter = request.inl_recv_sz;
	if (!init->rwq_ind_tbl && !choose_geometry(ib, qp, init, user ? &request : NULL))
		return -EINVAL;

	err = get_number(ib, qp);
	if (err)
		return err;
	err = init->rwq_ind_tbl ? 0 : get_memory(ib, qp, user, &request);
	if (!err)
		err = hermon_qp_publish(ib->hdev, &qp->hw);
	if (err) {
		free_qp(ib, qp);
		return err;
	}
	if (qp->kernel)
		hermon_flush_add_qp(ib, qp);
	hermon_ib_qp_capacity(qp, &init->cap);
	return 0;
}

static void destroy_one(struct hermon_ib_qp *qp)
{
	struct hermon_ib *ib = to_ib(qp->ibqp.device);

	if (qp->kernel)
		hermon_flush_remove_qp(ib, qp);
	/* Pollers look it up until its entries are purged. */
	mutex_lock(&qp->lock);
	hermon_ib_qp_reset(qp);
	mutex_unlock(&qp->lock);
	hermon_qp_withdraw(ib->hdev, &qp->hw);
	if (qp->kernel)
		cancel_work_sync(&qp->kernel->event_work);
	free_qp(ib, qp);
}

/* The core never hears of it. It receives nothing. */
static int create_twin(struct hermon_ib_qp *qp, struct ib_qp_init_attr init)
{
	struct hermon_ib_qp *twin = kzalloc(sizeof(*twin), GFP_KERNEL);
	int err;

	if (!twin)
		return -ENOMEM;
	twin->is_twin = true;
	twin->ibqp.device = qp->ibqp.device;
	twin->ibqp.pd = qp->ibqp.pd;
	twin->ibqp.send_cq = init.send_cq;
	twin->ibqp.recv_cq = init.recv_cq;
	twin->ibqp.qp_type = IB_QPT_GSI;
	init.cap.max_recv_wr = 0;
	err = create_one(&twin->ibqp, &init, NULL);
	if (err)
		kfree(twin);
	else
		qp->kernel->twin = twin;
	return err;
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	int err = create_one(ibqp, init, udata);

	if (err)
		return hermon_connection_error(ibqp->device, udata, err);
	if (init->qp_type != IB_QPT_GSI ||
	    !hermon_ib_port(to_ib(ibqp->device), init->port_num)->needs_twin)
		return err;
	err = create_twin(to_qp(ibqp), *init);
	if (err)
		destroy_one(to_qp(ibqp));
	return err;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct hermon_ib_qp *qp = to_qp(ibqp);

	hermon_ipoib_await_connections(ibqp);
	if (qp->kernel && qp->kernel->twin) {
		destroy_one(qp->kernel->twin);
		kfree(qp->kernel->twin);
	}
	destroy_one(qp);
	return 0;
}

const struct ib_device_ops hermon_qp_ops = {
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.modify_qp = hermon_modify_qp,
	.query_qp = hermon_query_qp,
	.post_send = hermon_post_send,
	.post_recv = hermon_post_recv,
	INIT_RDMA_OBJ_SIZE(ib_qp, hermon_ib_qp, ibqp),
};
