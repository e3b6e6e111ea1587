// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RSS QPs, and their indirection tables. The adapter has no table, only a block of numbers. */

#include "../queue.h"

#define HASH_IPV4	(MLX4_IB_RX_HASH_SRC_IPV4 | MLX4_IB_RX_HASH_DST_IPV4)
#define HASH_IPV6	(MLX4_IB_RX_HASH_SRC_IPV6 | MLX4_IB_RX_HASH_DST_IPV6)
#define HASH_TCP	(MLX4_IB_RX_HASH_SRC_PORT_TCP | MLX4_IB_RX_HASH_DST_PORT_TCP)
#define HASH_UDP	(MLX4_IB_RX_HASH_SRC_PORT_UDP | MLX4_IB_RX_HASH_DST_PORT_UDP)

struct hermon_rwq_table {
	struct ib_rwq_ind_table table;
};

u64 hermon_rss_fields(const struct hermon_ib *ib)
{
	return HASH_IPV4 | HASH_IPV6 | HASH_TCP | (hermon_can(ib->caps, CAN_RSS_UDP) ? HASH_UDP : 0) |
	       (hermon_offloads_vxlan(ib->hdev) ? MLX4_IB_RX_HASH_INNER : 0);
}

/* The adapter hashes only whole pairs, and ports only with addresses. */
static int choose_fields(struct hermon_rss *rss, u64 fields)
{
	static const struct {
		u8 needs, gives;
	} choices[] = {
		{ HASH_IPV4, RSS_IPV4 }, { HASH_IPV6, RSS_IPV6 },
		{ HASH_IPV4 | HASH_TCP, RSS_TCP_IPV4 }, { HASH_IPV6 | HASH_TCP, RSS_TCP_IPV6 },
		{ HASH_IPV4 | HASH_UDP, RSS_UDP_IPV4 }, { HASH_IPV6 | HASH_UDP, RSS_UDP_IPV6 },
	};
	u64 used = fields & MLX4_IB_RX_HASH_INNER;
	unsigned int i;

	rss->tunnels = used ? RSS_INNER_IF_IP : RSS_OUTER;
	for (i = 0; i < ARRAY_SIZE(choices); i++) {
		if ((fields & choices[i].needs) != choices[i].needs)
			continue;
		rss->fields |= choices[i].gives;
		used |= choices[i].needs;
	}
	return used == fields ? 0 : -EOPNOTSUPP;
}

int hermon_rss_read_request(struct hermon_ib_qp *qp, const struct ib_qp_init_attr *init,
			    struct ib_udata *udata)
{
	const struct ib_rwq_ind_table *table = init->rwq_ind_tbl;
	struct mlx4_ib_create_qp_rss request;
	int err;

	err = hermon_user_request(udata, &request, sizeof(request));
	if (err)
		return err;
	if (init->send_cq || init->cap.max_send_wr || request.comp_mask || request.reserved1 ||
	    memchr_inv(request.reserved, 0, sizeof(request.reserved)) ||
	    request.rx_hash_function != MLX4_IB_RX_HASH_FUNC_TOEPLITZ ||
	    request.rx_hash_fields_mask & ~hermon_rss_fields(to_ib(qp->ibqp.device)))
		return -EOPNOTSUPP;
	qp->hw.send = (struct hermon_geometry){ .wqes = 1, .shift = WQE_CHUNK_SHIFT };
	qp->hw.recv = (struct hermon_geometry){ .wqes = 1, .shift = WQE_SEGMENT_SHIFT };
	qp->rss.first_qpn = table->ind_tbl[0]->wq_num;
	qp->rss.log_qps = table->log_ind_tbl_size;
	qp->rss.toeplitz = true;
	memcpy(qp->rss.key, request.rx_hash_key, sizeof(qp->rss.key));
	return choose_fields(&qp->rss, request.rx_hash_fields_mask);
}

static int use_port(struct hermon_ib_qp *qp, u32 port)
{
	const struct ib_rwq_ind_table *table = qp->ibqp.rwq_ind_tbl;
	struct hermon_ib *ib = to_ib(qp->ibqp.device);
	int err = 0;
	u32 i;

	if (!hermon_may_name_port(ib, port) || !hermon_ib_port(ib, port)->link->raw_packets)
		return -EINVAL;
	for (i = 0; i < 1U << table->log_ind_tbl_size && !err; i++)
		err = hermon_wq_use_port(to_wq(table->ind_tbl[i]), port);
	qp->port = port;
	return err;
}

/* It receives in RTR, and goes no further. */
int hermon_rss_modify(struct hermon_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct hermon_dev *hdev = to_ib(qp->ibqp.device)->hdev;
	struct hermon_qp_transition transition = {};
	int err;

	if (mask == IB_QP_STATE && attr->qp_state == IB_QPS_RESET) {
		if (qp->state != IB_QPS_RESET)
			hermon_qp_reset(hdev, &qp->hw);
		qp->state = IB_QPS_RESET;
		return 0;
	}
	if (mask == (IB_QP_STATE | IB_QP_PORT) && qp->state == IB_QPS_RESET &&
	    attr->qp_state == IB_QPS_INIT)
		err = use_port(qp, attr->port_num);
	else if (mask == IB_QP_STATE && qp->state == IB_QPS_INIT && attr->qp_state == IB_QPS_RTR)
		err = 0;
	else
		err = -EOPNOTSUPP;
	if (err)
		return err;
	transition.from = qp->state == IB_QPS_RESET ? QP_STATE_RESET : QP_STATE_INIT;
	transition.to = transition.from + 1;
	hermon_wq_context(to_wq(qp->ibqp.rwq_ind_tbl->ind_tbl[0]), &transition.box.context);
	hermon_rss_context(&transition.box.context, &qp->rss);
	err = hermon_qp_modify(hdev, &qp->hw, &transition);
	if (!err)
		qp->state = attr->qp_state;
	return err;
}

static int create_table(struct ib_rwq_ind_table *table, struct ib_rwq_ind_table_init_attr *init,
			struct ib_udata *udata)
{
	struct mlx4_ib_create_rwq_ind_tbl_resp response = { .response_length = sizeof(response) };
	u32 count = 1U << init->log_ind_tbl_size, first = init->ind_tbl[0]->wq_num, i;
	int err = hermon_user_request(udata, NULL, 0);

	if (err)
		return err;
	if (init->log_ind_tbl_size > to_ib(table->device)->caps->log_rss_qps || first % count)
		return -EINVAL;
	for (i = 0; i < count; i++)
		if (init->ind_tbl[i]->wq_num != first + i)
			return -EINVAL;
	return udata->outlen ? hermon_user_respond(udata, &response, sizeof(response)) : 0;
}

static int destroy_table(struct ib_rwq_ind_table *table)
{
	return 0;
}

const struct ib_device_ops hermon_rss_ops = {
	.create_rwq_ind_table = create_table,
	.destroy_rwq_ind_table = destroy_table,
	INIT_RDMA_OBJ_SIZE(ib_rwq_ind_table, hermon_rwq_table, table),
};
