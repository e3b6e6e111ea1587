// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every kind of work request that the driver builds, with its data checked. */
#include "kverbs.h"

#define IMMEDIATE 0xfeedc0de
#define LOCAL_OFFSET 67
#define REMOTE_OFFSET 4093
#define GUARD 16
#define MAX_SGE 32
#define PIECE 53

static const struct operation {
	enum ib_wr_opcode opcode;
	enum ib_wc_opcode sent, received;
	bool receives, immediate;
} operations[] = {
	{ IB_WR_SEND, IB_WC_SEND, IB_WC_RECV, true },
	{ IB_WR_SEND_WITH_IMM, IB_WC_SEND, IB_WC_RECV, true, true },
	{ IB_WR_RDMA_WRITE_WITH_IMM, IB_WC_RDMA_WRITE, IB_WC_RECV_RDMA_WITH_IMM, true, true },
	{ IB_WR_RDMA_WRITE, IB_WC_RDMA_WRITE },
	{ IB_WR_RDMA_READ, IB_WC_RDMA_READ },
};

/* How many of those, from the first, a service is tested with. */
enum { UD_OPERATIONS = 2, UC_OPERATIONS = 3, RC_OPERATIONS = 5 };

static void check_receive(struct test *t, const struct operation *operation, size_t length)
{
	struct ib_wc wc = expect_ok(t->rx.recv_cq);

	check_eq(wc.wr_id, length);
	check(wc.qp == t->rx.qp);
	check_eq(wc.opcode, operation->received);
	check_eq(wc.byte_len, header_bytes(&t->rx) + length);
	check_eq(!!(wc.wc_flags & IB_WC_WITH_IMM), operation->immediate);
	if (operation->immediate)
		check_eq(be32_to_cpu(wc.ex.imm_data), IMMEDIATE);
	if (t->rx.qp->qp_type == IB_QPT_UD) {
		check_eq(wc.src_qp, t->tx.qp->qp_num);
		check_eq(wc.slid, t->tx.port_attr.lid);
		/* An untagged frame has no priority. */
		if (!is_roce(&t->rx))
			check_eq(wc.sl, 2);
		check_eq(!!(wc.wc_flags & IB_WC_GRH), is_global(&t->tx));
	}
}

static void transfer(struct test *t, const struct operation *operation, size_t length)
{
	u8 *local = t->tx.buffer + LOCAL_OFFSET, *remote = t->rx.buffer + REMOTE_OFFSET;
	u8 *source = operation->opcode == IB_WR_RDMA_READ ? remote : local;
	u8 *target = operation->opcode == IB_WR_RDMA_READ ? local : remote;
	size_t header = header_bytes(&t->rx);
	struct request request;
	struct ib_wc wc;

	fill_pattern(source, length, length + operation->opcode);
	memset(target - header - GUARD, UNTOUCHED, header + length + 2 * GUARD);
	if (operation->receives)
		must(post_recv(&t->rx, length, REMOTE_OFFSET - header, header + length + GUARD));
	prepare(&request, &t->tx, operation->opcode, length);
	request.wr.ex.imm_data = cpu_to_be32(IMMEDIATE);
	request.sge.addr += LOCAL_OFFSET;
	if (operation->sent != IB_WC_SEND) {
		request.rdma.remote_addr = t->rx.dma + REMOTE_OFFSET;
		request.rdma.rkey = t->rx.pd->flags ? t->rx.pd->unsafe_global_rkey : t->rx.mr->rkey;
	}
	wc = execute(&t->tx, &request.wr, IB_WC_SUCCESS);
	check_eq(wc.opcode, operation->sent);
	if (operation->opcode == IB_WR_RDMA_READ)
		check_eq(wc.byte_len, length);
	if (operation->receives)
		check_receive(t, operation, length);
	check(!memcmp(target, source, length));
	check(untouched(target - header - GUARD, GUARD));
	check(untouched(target + length, GUARD));
}

static void every_size(struct test *t)
{
	static const size_t sizes[] = { 0, 1, 3, 64, 255, 256, 1025, 2048, 4097, SZ_512K + 1 };
	size_t limit = SIZE_MAX;

	if (t->tx.qp->qp_type == IB_QPT_UD)
		limit = ib_mtu_enum_to_int(t->tx.port_attr.active_mtu);
	else if (!t->rx.pd->flags)
		expose_buffer(&t->rx);
	for (int op = 0; op < t->variant; op++)
		for (int i = 0; i < ARRAY_SIZE(sizes) && sizes[i] <= limit; i++)
			transfer(t, &operations[op], sizes[i]);
}

/* Sends @count pieces that lie in memory in the opposite order, into a list of the same kind. */
static void send_list(struct test *t, int count, u32 seed)
{
	struct ib_sge list[MAX_SGE];
	struct ib_recv_wr receive = { .sg_list = list, .num_sge = count };
	size_t header = header_bytes(&t->rx);
	struct request request;

	for (int i = 0; i < count; i++)
		list[i] = sge_of(&t->rx, (count - i) * PIECE, PIECE);
	list[0].length += header;
	must(post_recv_wr(&t->rx, &receive));

	fill_pattern(t->tx.buffer, (count + 1) * PIECE, seed);
	for (int i = 0; i < count; i++)
		list[i] = sge_of(&t->tx, (count - i) * PIECE, PIECE);
	prepare(&request, &t->tx, IB_WR_SEND, 0);
	request.wr.sg_list = list;
	request.wr.num_sge = count;
	execute(&t->tx, &request.wr, IB_WC_SUCCESS);
	check_eq(expect_ok(t->rx.recv_cq).byte_len, header + count * PIECE);
	check(!memcmp(t->rx.buffer + PIECE, t->tx.buffer + PIECE, (count - 1) * PIECE));
	check(!memcmp(t->rx.buffer + count * PIECE + header, t->tx.buffer + count * PIECE, PIECE));
}

static int longest_list(struct test *t)
{
	const struct ib_device_attr *limits = &t->rx.device->attrs;
	int longest = min(limits->max_send_sge,
			  t->rx.srq ? limits->max_srq_sge : limits->max_recv_sge);

	return check(longest <= MAX_SGE) ? longest : 1;
}

/* Long and short lists take turns in each slot, which shows a missing stamp. */
static void lists(struct test *t)
{
	for (int i = 0; i < 8 * DEPTH; i++)
		send_list(t, 1 + (i * 7 + i / DEPTH) % longest_list(t), i);
}

/* Unless the driver ends a short list, the excess lands in the entries of an earlier one. */
static void short_receive(struct test *t)
{
	struct request request;

	for (int i = 0; i < 2 * DEPTH; i++)
		send_list(t, longest_list(t), i);
	memset(t->rx.buffer, UNTOUCHED, SZ_4K);
	fill_pattern(t->tx.buffer, 16, 1);
	must(post_recv(&t->rx, 1, 0, 8));
	prepare(&request, &t->tx, IB_WR_SEND, 16);
	execute(&t->tx, &request.wr, IB_WC_REM_INV_REQ_ERR);
	expect_wc(t->rx.recv_cq, IB_WC_LOC_LEN_ERR);
	check(untouched(t->rx.buffer + 8, SZ_4K - 8));
}

/* To the adapter a length of 0 means 2 GiB, so the driver must leave such entries out. */
static void empty_entries(struct test *t)
{
	struct ib_sge gather[] = { sge_of(&t->tx, 0, 0), sge_of(&t->tx, 0, PIECE) };
	struct ib_sge scatter[] = { sge_of(&t->rx, SZ_4K, 0), sge_of(&t->rx, 0, PIECE) };
	struct ib_recv_wr receive = { .sg_list = scatter, .num_sge = ARRAY_SIZE(scatter) };
	struct request request;

	fill_pattern(t->tx.buffer, PIECE, 1);
	must(post_recv_wr(&t->rx, &receive));
	prepare(&request, &t->tx, IB_WR_SEND, 0);
	request.wr.sg_list = gather;
	request.wr.num_sge = ARRAY_SIZE(gather);
	execute(&t->tx, &request.wr, IB_WC_SUCCESS);
	check_eq(expect_ok(t->rx.recv_cq).byte_len, PIECE);
	check(!memcmp(t->rx.buffer, t->tx.buffer, PIECE));
}

static void atomics(struct test *t)
{
	static const struct {
		enum ib_wr_opcode opcode;
		enum ib_wc_opcode completion;
		u64 compare_add, compare_add_mask, swap, swap_mask, result;
	} steps[] = {
		{ IB_WR_ATOMIC_FETCH_AND_ADD, IB_WC_FETCH_ADD, 2, .result = 0x100000001 },
		{ IB_WR_ATOMIC_CMP_AND_SWP, IB_WC_COMP_SWAP, 1, 0, 5, .result = 0x100000001 },
		{ IB_WR_ATOMIC_CMP_AND_SWP, IB_WC_COMP_SWAP, 0x100000001, 0, 0x12ffff, 0, 0x12ffff },
		/* No carry leaves the low 16 bits. */
		{ IB_WR_MASKED_ATOMIC_FETCH_AND_ADD, IB_WC_MASKED_FETCH_ADD,
		  0x010003, 0x8000, .result = 0x130002 },
		{ IB_WR_MASKED_ATOMIC_CMP_AND_SWP, IB_WC_MASKED_COMP_SWAP,
		  0x140002, 0xff0000, 0xabcdef, 0x00ff00, 0x130002 },
		{ IB_WR_MASKED_ATOMIC_CMP_AND_SWP, IB_WC_MASKED_COMP_SWAP,
		  0x137777, 0xff0000, 0xabcdef, 0x00ff00, 0x13cd02 },
	};
	u64 *fetched = (u64 *)t->tx.buffer, *target = (u64 *)t->rx.buffer, before = U32_MAX;
	struct request request;

	check_eq(t->tx.device->attrs.masked_atomic_cap, IB_ATOMIC_HCA);
	expose_buffer(&t->rx);
	*target = before;
	for (int i = 0; i < ARRAY_SIZE(steps); before = steps[i++].result) {
		prepare(&request, &t->tx, steps[i].opcode, sizeof(u64));
		request.atomic.compare_add = steps[i].compare_add;
		request.atomic.compare_add_mask = steps[i].compare_add_mask;
		request.atomic.swap = steps[i].swap;
		request.atomic.swap_mask = steps[i].swap_mask;
		check_eq(execute(&t->tx, &request.wr, IB_WC_SUCCESS).opcode, steps[i].completion);
		check_eq(*fetched, before);
		check_eq(*target, steps[i].result);
	}
}

static void fence(struct test *t)
{
	struct request read, write;

	expose_buffer(&t->rx);
	fill_pattern(t->rx.buffer, SZ_64K, 1);
	prepare(&read, &t->tx, IB_WR_RDMA_READ, SZ_64K);
	prepare(&write, &t->tx, IB_WR_RDMA_WRITE, SZ_64K);
	write.rdma.remote_addr += SZ_64K;
	write.wr.send_flags |= IB_SEND_FENCE;
	read.wr.next = &write.wr;
	execute(&t->tx, &read.wr, IB_WC_SUCCESS);
	expect_ok(t->tx.send_cq);
	check(!memcmp(t->rx.buffer + SZ_64K, t->rx.buffer, SZ_64K));
}

static void query_address(struct test *t)
{
	struct rdma_ah_attr path;

	if (!must(rdma_query_ah(t->tx.ah, &path)))
		return;
	check_eq(rdma_ah_get_dlid(&path), t->rx.port_attr.lid);
	check_eq(rdma_ah_get_port_num(&path), t->tx.port);
	check_eq(rdma_ah_get_sl(&path), 2);
	check_eq(rdma_ah_read_grh(&path)->flow_label, 0x54321);
	check_eq(rdma_ah_read_grh(&path)->hop_limit, 9);
	check_eq(rdma_ah_read_grh(&path)->traffic_class, 0x28);
}

/* No card has a limit of 30 Gb/s. The variant is the one that must take its place. */
static void rate_limit(struct test *t)
{
	struct rdma_ah_attr path;
	struct ib_ah *ah;

	if (!must(rdma_query_ah(t->tx.ah, &path)))
		return;
	rdma_ah_set_static_rate(&path, IB_RATE_30_GBPS);
	ah = rdma_create_ah(t->tx.pd, &path, RDMA_CREATE_AH_SLEEPABLE);
	if (!must(PTR_ERR_OR_ZERO(ah)))
		return;
	must(rdma_query_ah(ah, &path));
	check_eq(rdma_ah_get_static_rate(&path), t->variant);
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

const struct test_case transfer_cases[] = {
	{ "rc", every_size, {}, RC_OPERATIONS, .tags = "smoke sample" },
	{ "rc_srq", every_size, { .use_srq = true }, RC_OPERATIONS },
	{ "rc_dma_region", every_size, { .pd_flags = IB_PD_UNSAFE_GLOBAL_RKEY }, RC_OPERATIONS },
	{ "uc", every_size, { IB_QPT_UC, .pd_flags = IB_PD_UNSAFE_GLOBAL_RKEY }, UC_OPERATIONS },
	{ "ud", every_size, { IB_QPT_UD }, UD_OPERATIONS, .tags = "smoke sample" },
	{ "ud_global", every_size, { IB_QPT_UD, .global = true }, UD_OPERATIONS },
	{ "rc_lists", lists, { .longest_lists = true } },
	{ "ud_lists", lists, { IB_QPT_UD, .longest_lists = true } },
	{ "srq_lists", lists, { .longest_lists = true, .use_srq = true }, .tags = "smoke sample" },
	{ "short_receive", short_receive, { .longest_lists = true } },
	{ "short_receive_srq", short_receive, { .longest_lists = true, .use_srq = true } },
	/* mlx4 hands empty entries to the adapter. */
	{ "empty_entries", empty_entries, .tags = "hermon" },
	{ "empty_entries_srq", empty_entries, { .use_srq = true }, .tags = "hermon" },
	{ "atomics", atomics },
	{ "fence", fence },
	{ "query_address", query_address, { IB_QPT_UD, .global = true } },
	{ "rate_limit", rate_limit, { IB_QPT_UD }, IB_RATE_20_GBPS, .tags = DRIVEN },
	{ "no_rate_limit", rate_limit, { IB_QPT_UD }, IB_RATE_PORT_CURRENT, .tags = DRIVEN },
	{}
};
