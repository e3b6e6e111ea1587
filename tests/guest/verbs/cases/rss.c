// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Work queues behind an RSS QP. */
#include <infiniband/mlx4dv.h>

#include "cases.h"
#include "frames.h"

#define LOG_QUEUES 2
#define QUEUES (1 << LOG_QUEUES)
#define ADDRESSES (IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4)
#define PORTS (IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP)

struct spread {
	struct endpoint tx, rx;
	struct ibv_wq *wqs[QUEUES];
	struct ibv_rwq_ind_table *table;
	struct ibv_qp *qp;
	struct ibv_flow *flow;
	uint8_t key[40];
};

static void post_slot(struct spread *s, int queue)
{
	struct ibv_sge sge = sge_of(&s->rx, queue * SLOT_BYTES, SLOT_BYTES);
	struct ibv_recv_wr wr = { .wr_id = queue, .sg_list = &sge, .num_sge = 1 }, *bad;

	must(ibv_post_wq_recv(s->wqs[queue], &wr, &bad));
}

static void open_queues(struct spread *s, const struct test *t, unsigned int flags)
{
	uint8_t log_range = LOG_QUEUES;

	raw_open(&s->tx, t->a);
	endpoint_open(&s->rx, t->b, (struct options){ IBV_QPT_RAW_PACKET });
	must(mlx4dv_set_context_attr(t->b->context, MLX4DV_SET_CTX_ATTR_LOG_WQS_RANGE_SZ,
				     &log_range));
	for (int i = 0; i < QUEUES; i++)
		s->wqs[i] = made(try_work_queue(&s->rx, flags));
	fill_pattern(s->key, sizeof(s->key), 1);
}

static void close_queues(struct spread *s)
{
	for (int i = 0; i < QUEUES; i++)
		must(ibv_destroy_wq(s->wqs[i]));
	endpoint_close(&s->tx);
	endpoint_close(&s->rx);
}

static void spread_open(struct spread *s, const struct test *t, uint64_t fields, unsigned int flags)
{
	struct frame frame = make_frame(FRAME_BYTES, 0);

	open_queues(s, t, flags);
	for (int i = 0; i < QUEUES; i++) {
		must(set_wq_state(s->wqs[i], IBV_WQS_RDY));
		post_slot(s, i);
	}
	s->table = made(try_table(s->wqs, LOG_QUEUES));
	s->qp = made(try_rss_qp(t->b, s->table, s->key, fields));
	must(set_raw_state(s->qp, t->b, IBV_QPS_INIT));
	must(set_raw_state(s->qp, t->b, IBV_QPS_RTR));
	s->flow = add_flow(s->qp, flow_like(&frame, t->b, BY_MAC));
}

static void spread_close(struct spread *s)
{
	must(ibv_destroy_flow(s->flow));
	must(ibv_destroy_qp(s->qp));
	must(ibv_destroy_rwq_ind_table(s->table));
	close_queues(s);
}

static bool bit_at(const uint8_t *bytes, size_t index)
{
	return bytes[index / 8] << index % 8 & 0x80;
}

/* The low bits of the Toeplitz hash: each set bit of the input adds the key from there on. */
static unsigned int queue_for(const uint8_t *key, const uint8_t *input, size_t length)
{
	unsigned int queue = 0;

	for (size_t at = 0; at < 8 * length; at++)
		for (int bit = 0; bit < LOG_QUEUES; bit++)
			queue ^= (bit_at(input, at) && bit_at(key, at + 31 - bit)) << bit;
	return queue;
}

/* In a frame, the addresses and then the ports are in the order that the hash takes them. */
static void toeplitz(const struct test *t)
{
	size_t hashed = t->variant & PORTS ? 12 : 8;
	unsigned int used = 0;
	struct spread s;

	check(t->b->device.rss_caps.max_rwq_indirection_table_size >= QUEUES);
	spread_open(&s, t, t->variant, 0);
	for (int i = 0; i < 64; i++) {
		struct frame frame = make_frame(FRAME_BYTES, 7000 + 7 * i);
		const uint8_t *input = (uint8_t *)&frame + offsetof(struct frame, ip.saddr);
		struct ibv_wc wc;

		frame.ip.saddr += htonl(i);
		raw_send(&s.tx, &frame, FRAME_BYTES, 0);
		wc = expect_ok(s.rx.recv_cq);
		check_eq(wc.wr_id, queue_for(s.key, input, hashed));
		check_bytes(s.rx.buffer + wc.wr_id * SLOT_BYTES, &frame, FRAME_BYTES);
		post_slot(&s, wc.wr_id);
		used |= 1 << wc.wr_id;
	}
	check_eq(used, (1 << QUEUES) - 1);
	spread_close(&s);
}

static void kept_fcs(const struct test *t)
{
	struct frame frame = make_frame(FRAME_BYTES, 7000);
	struct spread s;

	check(t->b->device.raw_packet_caps & IBV_RAW_PACKET_CAP_SCATTER_FCS);
	spread_open(&s, t, ADDRESSES, IBV_WQ_FLAGS_SCATTER_FCS);
	raw_send(&s.tx, &frame, FRAME_BYTES, 0);
	check_eq(expect_ok(s.rx.recv_cq).byte_len, FRAME_BYTES + ETH_FCS_LEN);
	spread_close(&s);
}

static void flush(const struct test *t)
{
	struct spread s;

	spread_open(&s, t, ADDRESSES, 0);
	must(set_wq_state(s.wqs[1], IBV_WQS_ERR));
	check_eq(expect_wc(s.rx.recv_cq, IBV_WC_WR_FLUSH_ERR).wr_id, 1);
	check_eq(set_wq_state(s.wqs[1], IBV_WQS_RDY), EINVAL);
	spread_close(&s);
}

static void refusals(const struct test *t)
{
	struct spread s;

	open_queues(&s, t, 0);
	check(!try_table(s.wqs + 1, 1));
	check(!try_table((struct ibv_wq *[]){ s.wqs[0], s.wqs[2] }, 1));
	s.table = made(try_table(s.wqs + 2, 1));
	check(!try_rss_qp(t->b, s.table, s.key, IBV_RX_HASH_SRC_IPV4));
	check(!try_rss_qp(t->b, s.table, s.key, PORTS));
	check_eq(ibv_destroy_wq(s.wqs[2]), EBUSY);
	must(ibv_destroy_rwq_ind_table(s.table));
	close_queues(&s);
}

const struct test_case rss_cases[] = {
	{ "by_address", toeplitz, .variant = ADDRESSES, .tags = NEEDS_FLOWS },
	{ "by_port", toeplitz, .variant = ADDRESSES | PORTS, .tags = NEEDS_FLOWS " sample" },
	/* mlx4 takes the flag, but does not report that it can. */
	{ "kept_fcs", kept_fcs, .tags = NEEDS_FLOWS " hermon" },
	{ "flush", flush, .tags = NEEDS_FLOWS },
	{ "refusals", refusals, .tags = NEEDS_FLOWS },
	{}
};
