// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Raw packet QPs, and the flows that lead frames to them. */
#include "cases.h"
#include "frames.h"

#define PORT 7000

/* A sender, and two receivers at the other end of the cable. */
struct trio {
	struct endpoint tx, first, second;
};

static void trio_open(struct trio *trio, const struct test *t)
{
	raw_open(&trio->tx, t->a);
	raw_open(&trio->first, t->b);
	raw_open(&trio->second, t->b);
}

static void trio_close(struct trio *trio)
{
	endpoint_close(&trio->tx);
	endpoint_close(&trio->first);
	endpoint_close(&trio->second);
}

/* Frames arrive in order, so this also shows that @to got none of the earlier ones. */
static void deliver(struct trio *trio, struct frame frame, struct endpoint *to)
{
	raw_send(&trio->tx, &frame, FRAME_BYTES, 0);
	expect_frame(to, &frame, FRAME_BYTES);
}

static void lengths(const struct test *t)
{
	struct frame frame = make_frame(FRAME_BYTES, PORT);
	struct ibv_flow *flow;
	struct trio trio;

	trio_open(&trio, t);
	flow = add_flow(trio.first.qp, flow_like(&frame, t->b, BY_MAC));
	for (size_t length = ETH_ZLEN; length <= ETH_FRAME_LEN; length += length < 260 ? 1 : 57) {
		doing("%zu bytes", length);
		frame = make_frame(length, PORT);
		raw_send(&trio.tx, &frame, length, length <= FRAME_BYTES ? t->variant : 0);
		expect_frame(&trio.first, &frame, length);
	}
	must(ibv_destroy_flow(flow));
	trio_close(&trio);
}

static void checksums(const struct test *t)
{
	struct frame frame = make_frame(FRAME_BYTES, PORT);
	const struct frame *got;
	struct ibv_flow *flow;
	struct trio trio;
	struct ibv_wc wc;

	check(t->a->device.orig_attr.device_cap_flags & IBV_DEVICE_RAW_IP_CSUM);
	trio_open(&trio, t);
	flow = add_flow(trio.first.qp, flow_like(&frame, t->b, BY_MAC));
	raw_send(&trio.tx, &frame, FRAME_BYTES, 0);
	check_bytes(raw_receive(&trio.first, &wc), &frame, FRAME_BYTES);
	check(!(wc.wc_flags & IBV_WC_IP_CSUM_OK));

	raw_send(&trio.tx, &frame, FRAME_BYTES, IBV_SEND_IP_CSUM);
	got = raw_receive(&trio.first, &wc);
	check_udp_checksums((const uint8_t *)got + offsetof(struct frame, ip));
	must(ibv_destroy_flow(flow));
	trio_close(&trio);
}

static void create_flags(const struct test *t)
{
	struct frame frame = make_frame(FRAME_BYTES, PORT);
	size_t extra = t->variant & IBV_QP_CREATE_SCATTER_FCS ? ETH_FCS_LEN : 0;
	struct endpoint tx, rx;
	struct ibv_flow *flow;
	struct ibv_wc wc;

	raw_open(&tx, t->a);
	raw_open_with(&rx, t->b, t->variant);
	flow = add_flow(rx.qp, flow_like(&frame, t->b, BY_MAC));
	raw_send(&tx, &frame, FRAME_BYTES, 0);
	check_bytes(raw_receive(&rx, &wc), &frame, FRAME_BYTES);
	check_eq(wc.byte_len, FRAME_BYTES + extra);
	must(ibv_destroy_flow(flow));
	endpoint_close(&tx);
	endpoint_close(&rx);
}

/* The narrower flow is also the more urgent. */
static void priorities(const struct test *t)
{
	struct frame wanted = make_frame(FRAME_BYTES, PORT), other = make_frame(FRAME_BYTES, PORT);
	struct flow wide = flow_like(&wanted, t->b, t->variant - 1);
	struct ibv_flow *flows[2];
	struct trio trio;

	if (t->variant == BY_PORT)
		other.udp.dest = htons(PORT + 1);
	else
		other.ip.daddr ^= htonl(1);
	wide.attr.priority = 1;
	trio_open(&trio, t);
	flows[0] = add_flow(trio.first.qp, wide);
	flows[1] = add_flow(trio.second.qp, flow_like(&wanted, t->b, t->variant));
	for (int round = 0; round < 2; round++) {
		deliver(&trio, wanted, &trio.second);
		deliver(&trio, other, &trio.first);
	}
	must(ibv_destroy_flow(flows[1]));
	deliver(&trio, wanted, &trio.first);
	must(ibv_destroy_flow(flows[0]));
	trio_close(&trio);
}

/* mlx4 accepts both fields, and ignores them. */
static void source_and_type(const struct test *t)
{
	struct frame wanted = make_frame(FRAME_BYTES, PORT), stranger = wanted, other = wanted;
	struct flow narrow = flow_like(&wanted, t->b, BY_MAC);
	struct ibv_flow *flow;
	struct trio trio;

	memcpy(narrow.ethernet.val.src_mac, wanted.ethernet.ether_shost, ETH_ALEN);
	memset(narrow.ethernet.mask.src_mac, 0xff, ETH_ALEN);
	narrow.ethernet.val.ether_type = wanted.ethernet.ether_type;
	narrow.ethernet.mask.ether_type = UINT16_MAX;
	stranger.ethernet.ether_shost[ETH_ALEN - 1]++;
	other.ethernet.ether_type = htons(ETH_P_802_EX1);
	trio_open(&trio, t);
	flow = add_flow(trio.first.qp, narrow);
	raw_send(&trio.tx, &stranger, FRAME_BYTES, 0);
	raw_send(&trio.tx, &other, FRAME_BYTES, 0);
	deliver(&trio, wanted, &trio.first);
	must(ibv_destroy_flow(flow));
	trio_close(&trio);
}

static void leftovers(const struct test *t)
{
	struct frame taken = make_frame(FRAME_BYTES, PORT), left = make_frame(FRAME_BYTES, PORT + 1);
	struct flow rest = flow_like(&left, t->b, 0);
	struct ibv_flow *flows[2];
	struct trio trio;

	rest.attr.type = t->variant;
	left.ethernet.ether_dhost[0] |= t->variant == IBV_FLOW_ATTR_MC_DEFAULT;
	trio_open(&trio, t);
	flows[0] = add_flow(trio.first.qp, flow_like(&taken, t->b, BY_PORT));
	flows[1] = add_flow(trio.second.qp, rest);
	deliver(&trio, taken, &trio.first);
	deliver(&trio, left, &trio.second);
	for (size_t i = 0; i < ARRAY_SIZE(flows); i++)
		must(ibv_destroy_flow(flows[i]));
	trio_close(&trio);
}

/* A sniffer also sees what its port sends. */
static void copies(const struct test *t)
{
	struct frame frame = make_frame(FRAME_BYTES, PORT), reply = make_frame(FRAME_BYTES, PORT + 1);
	struct flow all = flow_like(&frame, t->b, 0);
	struct ibv_flow *flows[2];
	struct trio trio;

	all.attr.type = t->variant;
	all.attr.flags = t->variant == IBV_FLOW_ATTR_NORMAL ? IBV_FLOW_ATTR_FLAGS_DONT_TRAP : 0;
	trio_open(&trio, t);
	flows[0] = add_flow(trio.first.qp, flow_like(&frame, t->b, BY_PORT));
	flows[1] = add_flow(trio.second.qp, all);
	deliver(&trio, frame, &trio.first);
	expect_frame(&trio.second, &frame, FRAME_BYTES);
	raw_send(&trio.first, &reply, FRAME_BYTES, 0);
	if (t->variant == IBV_FLOW_ATTR_SNIFFER)
		expect_frame(&trio.second, &reply, FRAME_BYTES);
	deliver(&trio, frame, &trio.second);
	for (size_t i = 0; i < ARRAY_SIZE(flows); i++)
		must(ibv_destroy_flow(flows[i]));
	trio_close(&trio);
}

static void refuse(struct ibv_qp *qp, struct flow flow, int error)
{
	check(!ibv_create_flow(qp, &flow.attr));
	check_eq(errno, error);
}

static void refusals(const struct test *t)
{
	struct frame frame = make_frame(FRAME_BYTES, PORT);
	const struct flow good = flow_like(&frame, t->b, BY_PORT);
	struct endpoint raw, datagram;
	struct flow bad;

	raw_open(&raw, t->b);
	bad = good;
	bad.attr.priority = 0x1000;
	refuse(raw.qp, bad, EINVAL);
	bad = good;
	bad.attr.port = t->b->device.orig_attr.phys_port_cnt + 1;
	refuse(raw.qp, bad, EINVAL);
	bad = good;
	bad.ethernet.mask.ether_type = htons(0xff00);
	refuse(raw.qp, bad, EOPNOTSUPP);
	bad = good;
	bad.attr.flags = IBV_FLOW_ATTR_FLAGS_DONT_TRAP;
	refuse(raw.qp, bad, EOPNOTSUPP);

	endpoint_open(&datagram, t->b, (struct options){ IBV_QPT_UD });
	refuse(datagram.qp, good, EOPNOTSUPP);
	endpoint_close(&datagram);
	endpoint_close(&raw);
}

/* Run without CAP_NET_RAW. */
static void forbidden(const struct test *t)
{
	struct frame frame = make_frame(FRAME_BYTES, PORT);
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RAW_PACKET, .cap = { 1, 1, 1, 1 } };
	struct endpoint ep;

	endpoint_open(&ep, t->b, (struct options){ IBV_QPT_UD });
	init.send_cq = ep.send_cq;
	init.recv_cq = ep.recv_cq;
	check(!ibv_create_qp(t->b->pd, &init));
	check_eq(errno, EPERM);
	refuse(ep.qp, flow_like(&frame, t->b, BY_MAC), EPERM);
	check(!try_work_queue(&ep, 0));
	check_eq(errno, EPERM);
	endpoint_close(&ep);
}

const struct test_case raw_cases[] = {
	{ "lengths", lengths, .tags = NEEDS_FLOWS " sample" },
	{ "inline", lengths, .variant = IBV_SEND_INLINE, .tags = NEEDS_FLOWS },
	{ "checksums", checksums, .tags = NEEDS_FLOWS },
	{ "block_loopback", create_flags, .variant = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB,
	  .tags = NEEDS_FLOWS },
	/* mlx4 keeps the FCS only on a work queue. */
	{ "kept_fcs", create_flags, .variant = IBV_QP_CREATE_SCATTER_FCS,
	  .tags = NEEDS_FLOWS " hermon" },
	{ "by_address", priorities, .variant = BY_ADDRESS, .tags = NEEDS_FLOWS },
	{ "by_port", priorities, .variant = BY_PORT, .tags = NEEDS_FLOWS },
	{ "source_and_type", source_and_type, .tags = NEEDS_FLOWS " hermon" },
	{ "default", leftovers, .variant = IBV_FLOW_ATTR_ALL_DEFAULT, .tags = NEEDS_FLOWS },
	/* mlx4_en's multicast filter keeps the frame out. */
	{ "multicast_default", leftovers, .variant = IBV_FLOW_ATTR_MC_DEFAULT,
	  .tags = NEEDS_FLOWS " hermon" },
	{ "sniffer", copies, .variant = IBV_FLOW_ATTR_SNIFFER, .tags = NEEDS_FLOWS },
	{ "dont_trap", copies, .variant = IBV_FLOW_ATTR_NORMAL, .tags = NEEDS_FLOWS " copy_rules" },
	{ "refusals", refusals, .tags = NEEDS_FLOWS " hermon" },
	{ "forbidden", forbidden, .tags = DRIVEN },
	{}
};
