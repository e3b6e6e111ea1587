// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every byte of every operation, on every service, and none beside it. */
#include <endian.h>

#include "cases.h"

#define LARGEST (4 * MIB + 1)
/* Odd and different, so that the two ends cross page boundaries at different bytes. */
#define LOCAL_OFFSET 67
#define REMOTE_OFFSET 4093
#define GUARD 64
#define SLACK (8 * KIB)

static const size_t sizes[] = {
	0, 1, 2, 3, 4, 5, 63, 64, 65, 255, 256, 257, 1023, 1024, 1025, 2047, 2048, 2049,
	4095, 4096, 4097, 8192, 64 * KIB + 1, MIB - 1, LARGEST,
};

static const struct operation {
	enum ibv_wc_opcode sent, received;
	bool receives, immediate;
} operations[] = {
	[IBV_WR_SEND] = { IBV_WC_SEND, IBV_WC_RECV, .receives = true },
	[IBV_WR_SEND_WITH_IMM] = { IBV_WC_SEND, IBV_WC_RECV, true, true },
	[IBV_WR_RDMA_WRITE] = { IBV_WC_RDMA_WRITE },
	[IBV_WR_RDMA_WRITE_WITH_IMM] = { IBV_WC_RDMA_WRITE, IBV_WC_RECV_RDMA_WITH_IMM, true, true },
	[IBV_WR_RDMA_READ] = { IBV_WC_RDMA_READ },
};

static void check_receive(struct pair *p, const struct operation *operation, size_t length)
{
	struct ibv_wc wc = expect_ok(p->rx.recv_cq);

	check_eq(wc.wr_id, length);
	check_eq(wc.qp_num, p->rx.qp->qp_num);
	check_eq(wc.opcode, operation->received);
	check_eq(wc.byte_len, header_bytes(&p->rx) + length);
	check_eq(!!(wc.wc_flags & IBV_WC_WITH_IMM), operation->immediate);
	if (operation->immediate)
		check_eq(be32toh(wc.imm_data), IMMEDIATE);
	if (p->rx.qp->qp_type == IBV_QPT_UD) {
		check_eq(wc.src_qp, p->tx.qp->qp_num);
		check_eq(!!(wc.wc_flags & IBV_WC_GRH), p->tx.options.global);
	}
	/* An untagged frame has neither. */
	if (p->rx.qp->qp_type == IBV_QPT_UD &&
	    p->rx.side->port_attr.link_layer == IBV_LINK_LAYER_INFINIBAND) {
		check_eq(wc.slid, p->tx.side->port_attr.lid);
		check_eq(wc.sl, p->tx.options.sl);
	}
}

/* A UC write completes once sent. A message behind it shows that it has also landed. */
static void await_landing(struct pair *p)
{
	post_recv(&p->rx, 0, 0, 0);
	post_send(&p->tx, 0, 0);
	expect_ok(p->tx.send_cq);
	expect_ok(p->rx.recv_cq);
}

static void transfer(struct pair *p, enum ibv_wr_opcode opcode, size_t length, int flags)
{
	const struct operation *operation = &operations[opcode];
	uint8_t *local = p->tx.buffer + LOCAL_OFFSET, *remote = p->rx.buffer + REMOTE_OFFSET;
	uint8_t *source = opcode == IBV_WR_RDMA_READ ? remote : local;
	uint8_t *target = opcode == IBV_WR_RDMA_READ ? local : remote;
	size_t header = header_bytes(&p->rx);
	struct request request;

	doing("opcode %d, %zu bytes", opcode, length);
	fill_pattern(source, length, length);
	memset(target - header - GUARD, UNTOUCHED, header + length + 2 * GUARD);
	if (operation->receives)
		post_recv(&p->rx, length, REMOTE_OFFSET - header, header + length + GUARD);

	prepare(&request, &p->tx, opcode, length);
	request.wr.send_flags |= flags;
	request.sge.addr += LOCAL_OFFSET;
	if (flags & IBV_SEND_INLINE)
		request.sge.lkey = 0;
	if (operation->sent != IBV_WC_SEND)
		request.wr.wr.rdma.remote_addr += REMOTE_OFFSET;
	check_eq(execute(&p->tx, &request, IBV_WC_SUCCESS).opcode, operation->sent);

	if (operation->receives)
		check_receive(p, operation, length);
	else if (p->tx.qp->qp_type == IBV_QPT_UC)
		await_landing(p);
	check_bytes(target, source, length);
	check_untouched(target - header - GUARD, GUARD);
	check_untouched(target + length, GUARD);
}

static void every_size(const struct test *t)
{
	size_t limit = t->options.type == IBV_QPT_UD ? mtu_bytes(t->a->port_attr.active_mtu) :
						       LARGEST;
	struct options options = t->options;
	struct pair p;

	options.buffer_bytes = limit + SLACK;
	pair_open(&p, t->a, t->b, options);
	for (size_t i = 0; i < ARRAY_SIZE(sizes) && sizes[i] <= limit; i++)
		transfer(&p, t->variant, sizes[i], 0);
	pair_close(&p);
}

/* Crosses each 64-byte chunk of the WQE, and the size at which BlueFlame stops. */
static void every_inline_size(const struct test *t)
{
	struct options options = t->options;
	struct pair p;

	options.inline_bytes = 400;
	pair_open(&p, t->a, t->b, options);
	check(p.tx.cap.max_inline_data >= options.inline_bytes);
	for (size_t length = 0; length <= p.tx.cap.max_inline_data; length++)
		transfer(&p, t->variant, length, IBV_SEND_INLINE);
	pair_close(&p);
}

static void each_operation(struct pair *p, size_t length)
{
	for (size_t opcode = 0; opcode < ARRAY_SIZE(operations); opcode++)
		transfer(p, opcode, length, 0);
}

static void every_mtu(const struct test *t)
{
	struct pair p;

	for (enum ibv_mtu mtu = IBV_MTU_256; mtu <= t->a->port_attr.active_mtu; mtu++) {
		pair_open(&p, t->a, t->b, (struct options){ .mtu = mtu, .buffer_bytes = 32 * KIB });
		each_operation(&p, mtu_bytes(mtu));
		each_operation(&p, 3 * mtu_bytes(mtu) + 1);
		pair_close(&p);
	}
}

static void both_ways(const struct test *t)
{
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	each_operation(&p, 5000);
	pair_close(&p);
	pair_open(&p, t->b, t->a, t->options);
	each_operation(&p, 5000);
	pair_close(&p);
}

static void loopback(const struct test *t)
{
	struct pair p;

	pair_open(&p, t->a, t->a, t->options);
	each_operation(&p, 5000);
	pair_close(&p);
}

static void datagram_route_header(const struct test *t)
{
	struct ibv_ah_attr path;
	struct ibv_grh grh;
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	path = path_to(&p.tx, t->b);
	transfer(&p, IBV_WR_SEND, 100, 0);
	memcpy(&grh, p.rx.buffer + REMOTE_OFFSET - GRH_BYTES, sizeof(grh));
	check_bytes(&grh.sgid, &t->a->gid, sizeof(grh.sgid));
	check_bytes(&grh.dgid, &t->b->gid, sizeof(grh.dgid));
	check_eq(grh.hop_limit, path.grh.hop_limit);
	check_eq(be32toh(grh.version_tclass_flow),
		 6 << 28 | path.grh.traffic_class << 20 | path.grh.flow_label);
	pair_close(&p);
}

/* Lists @count pieces of @piece bytes with gaps between them, last in memory first. */
static void spread(struct ibv_sge *list, const struct endpoint *ep, int count, size_t piece)
{
	for (int i = 0; i < count; i++)
		list[i] = sge_of(ep, (count - 1 - i) * (piece + 7), piece);
}

static void *start_of(const struct ibv_sge *sge)
{
	return (void *)(uintptr_t)sge->addr;
}

/* Both ends use as many entries as the device advertises. */
static void longest_lists(const struct test *t)
{
	const struct ibv_device_attr *device = &t->a->device.orig_attr;
	bool read = t->variant == IBV_WR_RDMA_READ;
	int count = read ? device->max_sge_rd : t->options.use_srq ? device->max_srq_sge :
								     device->max_sge;
	struct ibv_sge local[count], remote[count];
	struct options options = t->options;
	const size_t piece = 301;
	struct request request;
	struct pair p;

	options.send_sge = count;
	options.recv_sge = count;
	pair_open(&p, t->a, t->b, options);
	fill_pattern(read ? p.rx.buffer : p.tx.buffer, p.tx.options.buffer_bytes, 1);
	spread(local, &p.tx, count, piece);
	spread(remote, &p.rx, count, piece);
	if (t->variant == IBV_WR_SEND)
		post_recv_list(&p.rx, 0, remote, count);
	prepare(&request, &p.tx, t->variant, 0);
	request.wr.sg_list = local;
	request.wr.num_sge = count;
	execute(&p.tx, &request, IBV_WC_SUCCESS);
	if (t->variant == IBV_WR_SEND)
		check_eq(expect_ok(p.rx.recv_cq).byte_len, count * piece);

	for (int i = 0; i < count; i++) {
		void *far = t->variant == IBV_WR_SEND ? start_of(&remote[i]) : p.rx.buffer + i * piece;

		doing("entry %d of %d", i, count);
		check_bytes(far, start_of(&local[i]), piece);
	}
	pair_close(&p);
}

#define RC { .type = IBV_QPT_RC }
#define UC { .type = IBV_QPT_UC }
#define UD { .type = IBV_QPT_UD }

const struct test_case transfer_cases[] = {
	{ "rc_send", every_size, RC, IBV_WR_SEND, "smoke sample" },
	{ "rc_send_immediate", every_size, RC, IBV_WR_SEND_WITH_IMM },
	{ "rc_write", every_size, RC, IBV_WR_RDMA_WRITE, "smoke" },
	{ "rc_write_immediate", every_size, RC, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "rc_read", every_size, RC, IBV_WR_RDMA_READ, "smoke" },
	{ "uc_send", every_size, UC, IBV_WR_SEND, "smoke" },
	{ "uc_send_immediate", every_size, UC, IBV_WR_SEND_WITH_IMM },
	{ "uc_write", every_size, UC, IBV_WR_RDMA_WRITE },
	{ "uc_write_immediate", every_size, UC, IBV_WR_RDMA_WRITE_WITH_IMM, "smoke" },
	{ "ud_send", every_size, UD, IBV_WR_SEND, "smoke sample" },
	{ "ud_send_immediate", every_size, UD, IBV_WR_SEND_WITH_IMM },
	{ "rc_srq_send", every_size, { .use_srq = true }, IBV_WR_SEND, "smoke" },
	{ "ud_srq_send", every_size, { IBV_QPT_UD, .use_srq = true }, IBV_WR_SEND },
	{ "rc_inline_send", every_inline_size, RC, IBV_WR_SEND },
	{ "rc_inline_write", every_inline_size, RC, IBV_WR_RDMA_WRITE },
	{ "uc_inline_send", every_inline_size, UC, IBV_WR_SEND_WITH_IMM },
	{ "ud_inline_send", every_inline_size, UD, IBV_WR_SEND },
	{ "every_mtu", every_mtu },
	{ "both_ways", both_ways },
	{ "loopback", loopback },
	{ "rc_global_route", both_ways, { .global = true, .sl = 5 } },
	{ "ud_global_route", datagram_route_header, { IBV_QPT_UD, .global = true, .sl = 5 } },
	{ "longest_send_list", longest_lists, RC, IBV_WR_SEND },
	{ "longest_srq_list", longest_lists, { .use_srq = true }, IBV_WR_SEND },
	{ "longest_write_list", longest_lists, RC, IBV_WR_RDMA_WRITE },
	{ "longest_read_list", longest_lists, RC, IBV_WR_RDMA_READ },
	{}
};
