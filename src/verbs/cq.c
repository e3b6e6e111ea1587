// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates and destroys completion queues. */

#include <hermon/hw/regs.h>
#include "queue.h"

static int check_request(struct hermon_ib *ib, const struct ib_cq_init_attr *attr, bool user)
{
	/* A time stamp takes the place of fields that kernel consumers need. */
	bool may_stamp = user && hermon_can(ib->caps, CAN_TIMESTAMP);

	if (attr->flags & ~(may_stamp ? IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION : 0))
		return -EOPNOTSUPP;
	if (attr->cqe < 1 || attr->cqe >= ib->caps->cqes ||
	    attr->comp_vector >= ib->ibdev.num_comp_vectors)
		return -EINVAL;
	return 0;
}

static void init_cq(struct hermon_ib *ib, struct hermon_cq *cq, u32 cqe)
{
	spin_lock_init(&cq->lock);
	mutex_init(&cq->resize_lock);
	INIT_LIST_HEAD(&cq->work_queues);
	/* One entry always stays empty. */
	cq->entries = roundup_pow_of_two(cqe + 1);
	cq->ibcq.cqe = cq->entries - 1;
	cq->shift = ib->caps->cqe_shift;
	cq->stride = 1U << cq->shift;
	cq->last_number = HERMON_NO_QP;
	cq->consumed = CQ_FIRST_COUNT;
	cq->sequence = CQ_FIRST_SEQUENCE;
	cq->doorbell = ib->mem->uar + UAR_CQ_DOORBELL;
	cq->source.handler = hermon_cq_on_event;
	cq->source.user = cq->account;
	if (!cq->account)
		hermon_cq_mute(cq);
}

static int get_memory(struct hermon_ib *ib, struct hermon_cq *cq, struct ib_udata *udata)
{
	struct hermon_ucontext *user = hermon_caller(udata);
	struct mlx4_ib_create_cq request = {};
	int err;
	u32 i;

	err = user ? hermon_user_request(udata, &request, sizeof(request)) : 0;
	if (err)
		return err;
	err = hermon_ring_alloc(ib, cq->account, &cq->ring, user, request.buf_addr,
				(size_t)cq->entries << cq->shift, IB_ACCESS_LOCAL_WRITE);
	if (err)
		return err;
	cq->pages = cq->ring.buf.pages;
	if (!user)
		hermon_cq_seek(cq);
	/* The firmware should do this, but has been seen to leave a ring zeroed. */
	for (i = 0; !user && i < cq->entries; i++)
		hermon_cqe(cq->pages, cq->entries, cq->shift, i)->flags = CQE_OWNER;
	return hermon_record_alloc(ib, &cq->record, user, request.db_addr, CQ_RECORD_BYTES);
}

/* The rescue must not meet a CQ that is published and not the adapter's, or the reverse. */
static void close_gates(struct hermon_ib *ib, struct hermon_cq *cq)
{
	down_read(&cq->eq->gate);
	down_read(&ib->events->gate);
}

static void open_gates(struct hermon_ib *ib, struct hermon_cq *cq)
{
	up_read(&ib->events->gate);
	up_read(&cq->eq->gate);
}

static int hand_over(struct hermon_ib *ib, struct hermon_cq *cq, struct hermon_ucontext *user,
		     u32 flags)
{
	u32 uar_page = user ? user->uar_page : ib->mem->profile.first_uar_page;
	__be32 context[CQC_BYTES / sizeof(__be32)] = {};
	int err;

	hw_put(context, CQC_TIMESTAMPS, !!(flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION));
	hw_put(context, CQC_LOG_ENTRIES, ilog2(cq->entries));
	hw_put(context, CQC_UAR, hermon_uar_number(uar_page));
	hw_put(context, CQC_EQ, cq->source.eq);
	hermon_mtt_describe(&cq->ring.buf.mtt, context, CQC_MTT);
	hw_put64(context, CQC_RECORD, cq->record.dma);

	close_gates(ib, cq);
	err = hermon_source_publish(ib->events, SOURCE_CQ, &cq->source) ?:
	      hermon_command(ib->fw, .op = CMD_SW2HW_CQ, .in_mod = cq->source.number,
			     HERMON_IN(context));
	if (err)
		hermon_source_withdraw(ib->events, SOURCE_CQ, &cq->source);
	open_gates(ib, cq);
	return err;
}

static int create(struct hermon_cq *cq, const struct ib_cq_init_attr *attr,
		  struct hermon_account *account, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(cq->ibcq.device);
	int err;

	err = hermon_pool_get(&ib->mem->cqs, account, &cq->source.number);
	if (err)
		return err;
	cq->account = account;
	init_cq(ib, cq, attr->cqe);
	err = get_memory(ib, cq, udata);
	if (!err && udata)
		err = hermon_user_respond(udata, &cq->source.number, sizeof(cq->source.number));
	if (err)
		goto put_memory;
	cq->eq = hermon_eq_bind(ib->events, attr->comp_vector, account);
	err = PTR_ERR_OR_ZERO(cq->eq);
	if (err)
		goto put_memory;
	cq->source.eq = cq->eq->number;
	err = hand_over(ib, cq, hermon_caller(udata), attr->flags);
	if (err)
		goto unbind;
	if (!account)
		hermon_flush_add_cq(ib, cq);
	return 0;

unbind:
	hermon_eq_unbind(ib->events, cq->eq);
put_memory:
	hermon_queue_free(ib, account, &cq->ring, &cq->record);
	hermon_pool_put(&ib->mem->cqs, account, cq->source.number);
	return err;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct compat_cq_request *request)
{
	struct ib_udata *udata = compat_cq_udata(request);
	int err = check_request(to_ib(ibcq->device), attr, udata);

	return err ?: create(to_cq(ibcq), attr, hermon_caller_account(udata), udata);
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibcq->device);
	struct hermon_cq *cq = to_cq(ibcq);

	if (!cq->account)
		hermon_flush_remove_cq(ib, cq);
	close_gates(ib, cq);
	hermon_source_withdraw(ib->events, SOURCE_CQ, &cq->source);
	hermon_take_back(ib->fw, .op = CMD_HW2SW_CQ, .op_mod = HW2SW_NO_OUTPUT,
			 .in_mod = cq->source.number);
	open_gates(ib, cq);
	hermon_eq_unbind(ib->events, cq->eq);
	hermon_queue_free(ib, cq->account, &cq->ring, &cq->record);
	hermon_pool_put(&ib->mem->cqs, cq->account, cq->source.number);
	return 0;
}

/* A CQ that is only ever named. Made through the core, it would come out of the kernel's part. */
struct hermon_cq *hermon_idle_cq_create(struct hermon_ib *ib, struct hermon_account *account)
{
	struct hermon_cq *cq = kzalloc(sizeof(*cq), hermon_gfp(account));
	int err;

	if (!cq)
		return ERR_PTR(-ENOMEM);
	cq->ibcq.device = &ib->ibdev;
	err = create(cq, &(struct ib_cq_init_attr){ .cqe = 1 }, account, NULL);
	if (!err)
		return cq;
	kfree(cq);
	return ERR_PTR(err);
}

void hermon_idle_cq_destroy(struct hermon_cq *cq)
{
	destroy_cq(&cq->ibcq, NULL);
	kfree(cq);
}

static int moderate_cq(struct ib_cq *ibcq, u16 count, u16 usecs)
{
	__be32 context[CQC_BYTES / sizeof(__be32)] = {};

	hw_put(context, CQC_MODERATION_COUNT, count);
	hw_put(context, CQC_MODERATION_USECS, usecs);
	return hermon_command(to_ib(ibcq->device)->fw, .op = CMD_MODIFY_CQ,
			      .op_mod = MODIFY_CQ_MODERATION, .in_mod = to_cq(ibcq)->source.number,
			      HERMON_IN(context));
}

const struct ib_device_ops hermon_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.modify_cq = moderate_cq,
	.compat_resize_cq = hermon_resize_cq,
	.poll_cq = hermon_poll_cq,
	.req_notify_cq = hermon_arm_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, hermon_cq, ibcq),
};
