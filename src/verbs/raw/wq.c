// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Work queues: a process's receive rings behind an RSS QP. Their numbers come in order from an
 * aligned block, whose size the provider gives only with the first.
 */

#include "../queue.h"

static void free_unused_numbers(struct hermon_dev *hdev, struct hermon_ucontext *user)
{
	while (user->next_wqn != user->end_wqn)
		hermon_number_put(hdev, RESOURCE_QPS, user->account, user->next_wqn++);
}

static int get_number(struct hermon_dev *hdev, struct hermon_ib_wq *wq, u32 log_block)
{
	struct hermon_ucontext *user = wq->owner;
	int err = 0;

	mutex_lock(&user->lock);
	if (log_block)
		free_unused_numbers(hdev, user);
	if (user->next_wqn == user->end_wqn) {
		err = hermon_qpn_block_get(hdev, user->account, 1U << log_block, 0, &user->next_wqn);
		user->end_wqn = user->next_wqn + (err ? 0 : 1U << log_block);
	}
	if (!err) {
		wq->hw.source.number = user->next_wqn++;
		user->wqs++;
	}
	mutex_unlock(&user->lock);
	return err;
}

static void free_wq(struct hermon_ib *ib, struct hermon_ib_wq *wq)
{
	struct hermon_ucontext *user = wq->owner;

	hermon_queue_free(ib, user->account, &wq->ring, &wq->db);
	hermon_qp_free_number(ib->hdev, &wq->hw, user->account);
	mutex_lock(&user->lock);
	if (!--user->wqs)
		free_unused_numbers(ib->hdev, user);
	mutex_unlock(&user->lock);
	kfree(wq);
}

static struct hermon_ib_wq *wq_of(struct hermon_source *source)
{
	return container_of(source, struct hermon_ib_wq, hw.source);
}

static void handle(struct hermon_source *source, enum hermon_event_type type)
{
	struct hermon_ib_wq *wq = wq_of(source);
	struct ib_event event = {
		.device = wq->owner->ibucontext.device, .element.wq = &wq->ibwq,
		.event = IB_EVENT_WQ_FATAL,
	};

	if (type == EVENT_QP_FATAL && xchg(&wq->may_fail, false))
		wq->ibwq.event_handler(&event, NULL);
}

static void recheck(struct hermon_source *source, u64 types)
{
	struct hermon_ib_wq *wq = wq_of(source);
	struct hermon_dev *hdev = to_ib(wq->owner->ibucontext.device)->hdev;
	u32 past;

	mutex_lock(&wq->lock);
	if (types & BIT(EVENT_QP_FATAL) && READ_ONCE(wq->may_fail) &&
	    !hermon_qp_past_events(hdev, &wq->hw, &past) && past & BIT(EVENT_QP_FATAL))
		hermon_source_raise(hdev, NULL, source, EVENT_QP_FATAL);
	mutex_unlock(&wq->lock);
}

static void name_owner(struct hermon_source *source, struct hermon_owner *owner)
{
	hermon_name_owner(&wq_of(source)->owner->ibucontext.res, owner);
}

static const struct hermon_source_ops wq_events = { handle, name_owner, recheck };

static int read_request(struct hermon_ib *ib, const struct ib_wq_init_attr *init,
			struct ib_udata *udata, struct mlx4_ib_create_wq *request)
{
	u32 allowed_flags = hermon_can(ib->caps, CAN_KEEP_FCS) ? IB_WQ_FLAGS_SCATTER_FCS : 0;
	int err = udata ? hermon_user_request(udata, request, sizeof(*request)) : -EOPNOTSUPP;

	if (err)
		return err;
	/* Only an RSS QP can use one; and blocks of numbers could keep the kernel from its own. */
	if (!capable(CAP_NET_RAW))
		return -EPERM;
	if (request->comp_mask || memchr_inv(request->reserved, 0, sizeof(request->reserved)) ||
	    init->wq_type != IB_WQT_RQ || init->create_flags & ~allowed_flags)
		return -EOPNOTSUPP;
	return request->log_range_size > ib->caps->log_rss_qps ? -EINVAL : 0;
}

/* The provider's buffer also has one send slot. */
static int get_memory(struct hermon_ib *ib, struct hermon_ib_wq *wq,
		      const struct ib_wq_init_attr *init, const struct mlx4_ib_create_wq *request)
{
	int err;

	wq->hw.send = (struct hermon_geometry){ .wqes = 1, .shift = WQE_CHUNK_SHIFT };
	if (!hermon_geometry_recv(&wq->hw.recv, ib->caps, init->max_wr, init->max_sge))
		return -EINVAL;
	err = hermon_ring_alloc(ib, wq->owner->account, &wq->ring, true, request->buf_addr,
				hermon_geometry_place(&wq->hw.send, &wq->hw.recv), 0);
	if (err)
		return err;
	return hermon_db_alloc(ib, &wq->db, wq->owner, request->db_addr, QP_DB_BYTES);
}

static struct ib_wq *create_wq(struct ib_pd *pd, struct ib_wq_init_attr *init,
			       struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(pd->device);
	struct mlx4_ib_create_wq request;
	struct hermon_ib_wq *wq;
	int err;

	err = read_request(ib, init, udata, &request);
	if (err)
		return ERR_PTR(err);
	wq = kzalloc(sizeof(*wq), hermon_gfp(hermon_caller_account(udata)));
	if (!wq)
		return ERR_PTR(-ENOMEM);
	mutex_init(&wq->lock);
	wq->owner = hermon_caller(udata);
	wq->keep_fcs = init->create_flags & IB_WQ_FLAGS_SCATTER_FCS;
	wq->hw.source = (struct hermon_source){ .user = true, .ops = &wq_events };
	wq->ibwq.event_handler = init->event_handler;
	err = get_number(ib->hdev, wq, request.log_range_size);
	if (err) {
		kfree(wq);
		return ERR_PTR(err);
	}
	err = get_memory(ib, wq, init, &request);
	if (!err)
		err = hermon_qp_publish(ib->hdev, &wq->hw);
	if (err) {
		free_wq(ib, wq);
		return ERR_PTR(err);
	}
	wq->ibwq.wq_num = wq->hw.source.number;
	init->max_wr = wq->hw.recv.room;
	init->max_sge = wq->hw.recv.sges;
	return &wq->ibwq;
}

/* Also for an RSS QP, which must name some memory and a CQ. */
void hermon_wq_context(const struct hermon_ib_wq *wq, struct hw_qpc *context)
{
	u32 cq = to_cq(wq->ibwq.cq)->hw.source.number;

	hermon_eth_context(context, wq->port);
	hw_put(context, QPC_MIGRATION, MIGRATION_MIGRATED);
	hw_put(context, QPC_PD, to_pd(wq->ibwq.pd)->number);
	hw_put(context, QPC_UAR,
	       hermon_uar_number(to_ib(wq->ibwq.device)->hdev, wq->owner->uar_page));
	hw_put(context, QPC_SEND_CQ, cq);
	hw_put(context, QPC_RECV_CQ, cq);
	hw_put64(context, QPC_MTT, hermon_mtt_pointer(&wq->ring.buf.mtt));
	hw_put64(context, QPC_DB_RECORD, wq->db.dma);
	hw_put(context, QPC_KEEP_TAGS, 1);
}

static int move(struct hermon_ib_wq *wq, enum ib_wq_state state)
{
	static const enum hermon_qp_state states[] = {
		[IB_WQS_RESET] = QP_STATE_RESET, [IB_WQS_RDY] = QP_STATE_RTR,
		[IB_WQS_ERR] = QP_STATE_ERROR,
	};
	struct hermon_qp_transition transition = { wq->hw_state, states[state] };
	struct hermon_dev *hdev = to_ib(wq->ibwq.device)->hdev;
	int err = 0;

	lockdep_assert_held(&wq->lock);
	/* In RESET there is nothing to flush. */
	if (!wq->port || transition.from == transition.to ||
	    (transition.from == QP_STATE_RESET && state == IB_WQS_ERR))
		return 0;
	WRITE_ONCE(wq->may_fail, state == IB_WQS_RDY);
	hermon_wq_context(wq, &transition.box.context);
	hermon_eth_receive_context(hdev, &transition.box.context, false);
	hw_put(&transition.box.context, QPC_KEEP_FCS, wq->keep_fcs);
	if (state == IB_WQS_RESET)
		hermon_qp_reset(hdev, &wq->hw);
	else if (state == IB_WQS_RDY)
		err = hermon_qp_start(hdev, &wq->hw, &transition, QP_STATE_RTR);
	else
		err = hermon_qp_modify(hdev, &wq->hw, &transition);
	if (!err)
		wq->hw_state = states[state];
	return err;
}

/* It goes on running without an RSS QP: a reset would lose its place in the ring. */
int hermon_wq_use_port(struct hermon_ib_wq *wq, u32 port)
{
	int err = -EINVAL;

	mutex_lock(&wq->lock);
	if (!wq->port)
		wq->port = port;
	if (wq->port == port)
		err = move(wq, wq->ibwq.state);
	mutex_unlock(&wq->lock);
	return err;
}

static int modify_wq(struct ib_wq *ibwq, struct ib_wq_attr *attr, u32 mask, struct ib_udata *udata)
{
	struct hermon_ib_wq *wq = to_wq(ibwq);
	struct mlx4_ib_modify_wq request;
	int err;

	err = hermon_user_request(udata, &request, sizeof(request));
	if (err)
		return err;
	if (request.comp_mask || request.reserved || mask & IB_WQ_FLAGS)
		return -EOPNOTSUPP;
	if (!(mask & IB_WQ_STATE))
		return 0;
	mutex_lock(&wq->lock);
	if ((ibwq->state == IB_WQS_RESET && attr->wq_state == IB_WQS_ERR) ||
	    (ibwq->state == IB_WQS_ERR && attr->wq_state == IB_WQS_RDY))
		err = -EINVAL;
	else
		err = move(wq, attr->wq_state);
	if (!err)
		ibwq->state = attr->wq_state;
	mutex_unlock(&wq->lock);
	return err;
}

static int destroy_wq(struct ib_wq *ibwq, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibwq->device);
	struct hermon_ib_wq *wq = to_wq(ibwq);

	mutex_lock(&wq->lock);
	move(wq, IB_WQS_RESET);
	mutex_unlock(&wq->lock);
	hermon_qp_withdraw(ib->hdev, &wq->hw);
	free_wq(ib, wq);
	return 0;
}

const struct ib_device_ops hermon_wq_ops = {
	.create_wq = create_wq,
	.modify_wq = modify_wq,
	.destroy_wq = destroy_wq,
};
