// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates and destroys completion queues. */

#include "../queue.h"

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

static void init_cq(struct hermon_ib_cq *cq, u32 cqe)
{
	spin_lock_init(&cq->lock);
	mutex_init(&cq->resize_lock);
	INIT_LIST_HEAD(&cq->work_queues);
	/* One entry always stays empty. */
	cq->ibcq.cqe = roundup_pow_of_two(cqe + 1) - 1;
	cq->last_number = HERMON_NO_QP;
	if (!cq->hw.account)
		hermon_cq_mute(cq);
}

/* Far quicker than the firmware, which meanwhile would answer no one. */
static void fill_user_ring(struct ib_umem *umem)
{
	struct sg_table *table = &umem->sgt_append.sgt;
	struct sg_mapping_iter page;
	size_t left = umem->length;

	sg_miter_start(&page, table->sgl, table->orig_nents, SG_MITER_TO_SG);
	sg_miter_skip(&page, ib_umem_offset(umem));
	while (left && sg_miter_next(&page)) {
		memset(page.addr, CQE_FILL, min(left, page.length));
		left -= min(left, page.length);
		cond_resched();
	}
	sg_miter_stop(&page);
}

static int get_memory(struct hermon_ib *ib, struct hermon_ib_cq *cq, struct ib_udata *udata)
{
	struct hermon_ucontext *user = hermon_caller(udata);
	struct mlx4_ib_create_cq request = {};
	int err;

	err = hermon_user_request(udata, &request, sizeof(request));
	if (err)
		return err;
	err = hermon_ring_alloc(ib, cq->hw.account, &cq->ring, user, request.buf_addr,
				(cq->ibcq.cqe + 1UL) << ib->caps->cqe_shift, IB_ACCESS_LOCAL_WRITE);
	if (err)
		return err;
	if (user)
		fill_user_ring(cq->ring.umem);
	return hermon_db_alloc(ib, &cq->db, user, request.db_addr, CQ_DB_BYTES);
}

static void free_cq(struct hermon_ib *ib, struct hermon_ib_cq *cq)
{
	hermon_queue_free(ib, cq->hw.account, &cq->ring, &cq->db);
	hermon_cq_free(ib->hdev, &cq->hw);
}

static int enable(struct hermon_ib *ib, struct hermon_ib_cq *cq, const struct ib_cq_init_attr *init,
		  struct hermon_ucontext *user)
{
	struct hermon_cq_attr attr = {
		.entries = cq->ibcq.cqe + 1,
		.buf = &cq->ring.buf,
		.db = user ? NULL : cq->db.cpu,
		.db_dma = cq->db.dma,
		.uar_page = user ? user->uar_page : hermon_kernel_uar_page(ib->hdev),
		.vector = init->comp_vector,
		.timestamps = init->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION,
	};

	return hermon_cq_enable(ib->hdev, &cq->hw, &attr);
}

static int create(struct hermon_ib_cq *cq, const struct ib_cq_init_attr *attr,
		  struct hermon_account *account, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(cq->ibcq.device);
	int err;

	err = hermon_cq_alloc(ib->hdev, &cq->hw, account, &hermon_cq_events);
	if (err)
		return err;
	init_cq(cq, attr->cqe);
	err = get_memory(ib, cq, udata);
	if (err)
		goto free;
	err = hermon_user_respond(udata, &cq->hw.source.number, sizeof(cq->hw.source.number));
	if (err)
		goto free;
	err = enable(ib, cq, attr, hermon_caller(udata));
	if (err)
		goto free;
	if (!account)
		hermon_flush_add_cq(ib, cq);
	return 0;

free:
	free_cq(ib, cq);
	return err;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct compat_cq_request *request)
{
	struct ib_udata *udata = compat_cq_udata(request);
	int err = check_request(to_ib(ibcq->device), attr, udata);

	if (err)
		return err;
	err = create(to_cq(ibcq), attr, hermon_caller_account(udata), udata);
	return hermon_connection_error(ibcq->device, udata, err);
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibcq->device);
	struct hermon_ib_cq *cq = to_cq(ibcq);

	if (!cq->hw.account)
		hermon_flush_remove_cq(ib, cq);
	hermon_cq_disable(ib->hdev, &cq->hw);
	free_cq(ib, cq);
	return 0;
}

/* A CQ that is only ever named. Made through the core, it would come out of the kernel's part. */
struct hermon_ib_cq *hermon_idle_cq_create(struct hermon_ib *ib, struct hermon_account *account)
{
	struct hermon_ib_cq *cq = kzalloc(sizeof(*cq), hermon_gfp(account));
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

void hermon_idle_cq_destroy(struct hermon_ib_cq *cq)
{
	destroy_cq(&cq->ibcq, NULL);
	kfree(cq);
}

static int moderate_cq(struct ib_cq *ibcq, u16 count, u16 usecs)
{
	return hermon_cq_moderate(to_ib(ibcq->device)->hdev, &to_cq(ibcq)->hw, count, usecs);
}

const struct ib_device_ops hermon_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.modify_cq = moderate_cq,
	.compat_resize_cq = hermon_resize_cq,
	.poll_cq = hermon_poll_cq,
	.req_notify_cq = hermon_arm_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, hermon_ib_cq, ibcq),
};
