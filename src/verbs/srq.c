// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates, arms and destroys shared receive queues. */

#include "queue.h"

static void on_event(struct hermon_source *source, enum hermon_event_type type)
{
	struct hermon_srq *srq = container_of(source, struct hermon_srq, source);
	struct ib_srq *ibsrq = &srq->ibsrq;
	struct ib_event event = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = type == EVENT_SRQ_LIMIT ? IB_EVENT_SRQ_LIMIT_REACHED : IB_EVENT_SRQ_ERR,
	};

	if (type == EVENT_SRQ_LIMIT)
		WRITE_ONCE(srq->armed, false);
	else
		WRITE_ONCE(srq->broken, true);
	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static int read_context(struct hermon_srq *srq, void *context)
{
	return hermon_command(to_ib(srq->ibsrq.device)->fw, .op = CMD_QUERY_SRQ,
			      .in_mod = srq->source.number, .out = context, .out_bytes = SRQC_BYTES);
}

/* After events were lost. The adapter clears the limit when it is reached. */
void hermon_srq_recheck(struct hermon_srq *srq)
{
	__be32 context[SRQC_BYTES / sizeof(__be32)];
	struct hermon_ib *ib = to_ib(srq->ibsrq.device);
	bool limit, error;

	if (read_context(srq, context))
		return;
	limit = READ_ONCE(srq->armed) && !hw_get(context, SRQC_LIMIT);
	error = hw_get(context, SRQC_STATE) == SRQ_STATE_ERROR;
	if (limit || error)
		hermon_events_drain(ib->events);
	if (limit && READ_ONCE(srq->armed))
		hermon_source_raise(ib->events->vectors, &srq->source, EVENT_SRQ_LIMIT);
	if (error && !READ_ONCE(srq->broken))
		hermon_source_raise(ib->events->vectors, &srq->source, EVENT_SRQ_FATAL);
}

static struct hermon_account *account_of(const struct hermon_srq *srq)
{
	return to_pd(srq->ibsrq.pd)->account;
}

static int get_memory(struct hermon_ib *ib, struct hermon_srq *srq, struct ib_udata *udata)
{
	struct hermon_ucontext *user = hermon_caller(udata);
	struct mlx4_ib_create_srq request = {};
	int err;

	err = user ? hermon_user_request(udata, &request, sizeof(request)) : 0;
	err = err ?: hermon_ring_alloc(ib, account_of(srq), &srq->ring, user, request.buf_addr,
				       hermon_shape_bytes(&srq->shape), 0);
	err = err ?: hermon_record_alloc(ib, &srq->record, user, request.db_addr, SRQ_RECORD_BYTES);
	return err || user ? err : hermon_srq_work_alloc(srq);
}

static void put_memory(struct hermon_ib *ib, struct hermon_srq *srq)
{
	kvfree(srq->work);
	hermon_queue_free(ib, account_of(srq), &srq->ring, &srq->record);
}

static int hand_over(struct hermon_ib *ib, struct hermon_srq *srq, struct ib_srq_init_attr *init)
{
	__be32 context[SRQC_BYTES / sizeof(__be32)] = {};
	struct hermon_cmd cmd = { .op = CMD_SW2HW_SRQ, .in_mod = srq->source.number, HERMON_IN(context) };
	int err;

	hw_put(context, SRQC_NUMBER, srq->source.number);
	hw_put(context, SRQC_LOG_WQES, ilog2(srq->shape.wqes));
	hw_put(context, SRQC_LOG_SEGMENTS, srq->shape.shift - WQE_SEGMENT_SHIFT);
	hw_put(context, SRQC_PD, to_pd(srq->ibsrq.pd)->number);
	hermon_mtt_describe(&srq->ring.buf.mtt, context, SRQC_MTT);
	hw_put64(context, SRQC_RECORD, srq->record.dma);
	if (init->srq_type == IB_SRQT_XRC) {
		hw_put(context, SRQC_XRCD, to_xrcd(init->ext.xrc.xrcd)->number);
		hw_put(context, SRQC_CQ, to_cq(init->ext.cq)->source.number);
	}
	if (init->srq_type == IB_SRQT_XRC || READ_ONCE(ib->srqs_in_domain_0))
		return hermon_cmd_run(ib->fw, &cmd);

	/* A domain that no QP has, so that no XRC peer can reach this SRQ. mlx4 sends 0. */
	hw_put(context, SRQC_XRCD, ib->caps->xrcds.reserved);
	err = hermon_cmd_run(ib->fw, &cmd);
	if (!cmd.status)
		return err;
	hw_put(context, SRQC_XRCD, 0);
	err = hermon_cmd_run(ib->fw, &cmd);
	if (!err) {
		WRITE_ONCE(ib->srqs_in_domain_0, true);
		dev_warn(ib->fw->dev, "the firmware refuses an SRQ's XRC domain; falling back to domain 0\n");
	}
	return err;
}

static int publish(struct hermon_ib *ib, struct hermon_srq *srq, struct ib_srq_init_attr *init)
{
	int err;

	down_read(&ib->events->gate);
	err = hermon_source_publish(ib->events, SOURCE_SRQ, &srq->source);
	if (!err)
		err = hand_over(ib, srq, init);
	if (err)
		hermon_source_withdraw(ib->events, SOURCE_SRQ, &srq->source);
	up_read(&ib->events->gate);
	return err;
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibsrq->device);
	struct hermon_srq *srq = to_srq(ibsrq);
	int err;

	if (init->srq_type != IB_SRQT_BASIC && (init->srq_type != IB_SRQT_XRC || !udata))
		return -EOPNOTSUPP;
	if (!hermon_shape_srq(&srq->shape, ib->caps, init->attr.max_wr, init->attr.max_sge))
		return -EINVAL;
	srq->source.handler = on_event;
	srq->source.user = account_of(srq);

	err = hermon_pool_get(&ib->mem->srqs, account_of(srq), &srq->source.number);
	if (err)
		return err;
	err = get_memory(ib, srq, udata);
	if (!err && udata)
		err = hermon_user_respond(udata, &srq->source.number, sizeof(srq->source.number));
	if (!err)
		err = publish(ib, srq, init);
	if (err)
		goto put_memory;
	ibsrq->ext.xrc.srq_num = srq->source.number;
	init->attr.max_wr = srq->shape.room;
	return 0;

put_memory:
	put_memory(ib, srq);
	hermon_pool_put(&ib->mem->srqs, account_of(srq), srq->source.number);
	return err;
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibsrq->device);
	struct hermon_srq *srq = to_srq(ibsrq);

	down_read(&ib->events->gate);
	hermon_source_withdraw(ib->events, SOURCE_SRQ, &srq->source);
	up_read(&ib->events->gate);
	hermon_take_back(ib->fw, .op = CMD_HW2SW_SRQ, .op_mod = HW2SW_NO_OUTPUT,
			 .in_mod = srq->source.number);
	put_memory(ib, srq);
	hermon_pool_put(&ib->mem->srqs, account_of(srq), srq->source.number);
	return 0;
}

static int modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibsrq->device);
	struct hermon_srq *srq = to_srq(ibsrq);
	int err;

	if (mask & ~IB_SRQ_LIMIT)
		return -EINVAL;
	if (!mask)
		return 0;
	if (attr->srq_limit > srq->shape.room)
		return -EINVAL;
	down_read(&ib->events->gate);
	WRITE_ONCE(srq->armed, attr->srq_limit != 0);
	err = hermon_command(ib->fw, .op = CMD_ARM_SRQ, .in_mod = srq->source.number,
			     .value = attr->srq_limit);
	if (err)
		WRITE_ONCE(srq->armed, false);
	up_read(&ib->events->gate);
	return err;
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	__be32 context[SRQC_BYTES / sizeof(__be32)];
	struct hermon_srq *srq = to_srq(ibsrq);
	int err;

	err = read_context(srq, context);
	if (err)
		return err;
	attr->srq_limit = hw_get(context, SRQC_LIMIT);
	attr->max_wr = srq->shape.room;
	attr->max_sge = srq->shape.sges;
	return 0;
}

const struct ib_device_ops hermon_srq_ops = {
	.create_srq = create_srq,
	.destroy_srq = destroy_srq,
	.modify_srq = modify_srq,
	.query_srq = query_srq,
	.post_srq_recv = hermon_post_srq_recv,
	INIT_RDMA_OBJ_SIZE(ib_srq, hermon_srq, ibsrq),
};
