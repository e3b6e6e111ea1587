// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* IPoIB's checksum and segmentation offloads, on a bare UD QP. */
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/tcp.h>
#include <net/ip.h>

#include "kverbs.h"

#define MSS 1000
#define SEQUENCE 0x10000000
#define SLOT SZ_2K

struct headers {
	__be16 ethertype, reserved;
	struct iphdr ip;
	struct tcphdr tcp;
	u8 options[40];
};

/* The checksums are left wrong. Returns the length of the headers. */
static size_t build_headers(struct headers *h, size_t option_bytes, size_t payload)
{
	size_t length = offsetof(struct headers, options) + option_bytes;

	*h = (struct headers){
		.ethertype = htons(ETH_P_IP),
		.ip = { .version = 4, .ihl = 5, .ttl = 64, .protocol = IPPROTO_TCP,
			.tot_len = htons(length - offsetof(struct headers, ip) + payload) },
		.tcp = { .source = htons(1), .dest = htons(2), .seq = htonl(SEQUENCE), .ack = 1,
			 .doff = (sizeof(h->tcp) + option_bytes) / 4 },
	};
	h->ip.saddr = htonl(0xc0000201);
	h->ip.daddr = htonl(0xc0000202);
	memset(h->options, 1, sizeof(h->options));
	return length;
}

static void check_checksums(const struct headers *h, const struct ib_wc *wc)
{
	int length = wc->byte_len - GRH_BYTES - offsetof(struct headers, tcp);

	check(wc->wc_flags & IB_WC_IP_CSUM_OK);
	if (!check_eq(ntohs(h->ip.tot_len), sizeof(h->ip) + length) || failed())
		return;
	check(!ip_fast_csum(&h->ip, sizeof(h->ip) / 4));
	check(!csum_tcpudp_magic(h->ip.saddr, h->ip.daddr, length, IPPROTO_TCP,
				 csum_partial(&h->tcp, length, 0)));
}

static void checksums(struct test *t)
{
	size_t length = build_headers((struct headers *)t->tx.buffer, 0, 333) + 333;
	struct request request;
	struct ib_wc wc;

	check(t->tx.device->attrs.device_cap_flags & IB_DEVICE_UD_IP_CSUM);
	prepare(&request, &t->tx, IB_WR_SEND, length);
	must(post_recv(&t->rx, 0, 0, SLOT));
	execute(&t->tx, &request.wr, IB_WC_SUCCESS);
	check(!(expect_ok(t->rx.recv_cq).wc_flags & IB_WC_IP_CSUM_OK));

	request.wr.send_flags |= IB_SEND_IP_CSUM;
	must(post_recv(&t->rx, 0, 0, SLOT));
	execute(&t->tx, &request.wr, IB_WC_SUCCESS);
	wc = expect_ok(t->rx.recv_cq);
	check_checksums((struct headers *)(t->rx.buffer + GRH_BYTES), &wc);
}

static void send_large(struct test *t, size_t option_bytes, size_t payload)
{
	int segments = DIV_ROUND_UP(payload, MSS);
	struct request request;
	struct headers h;

	fill_pattern(t->tx.buffer, payload, payload);
	for (int i = 0; i < segments; i++)
		must(post_recv(&t->rx, i, i * SLOT, SLOT));
	prepare(&request, &t->tx, IB_WR_LSO, payload);
	request.wr.send_flags |= IB_SEND_IP_CSUM;
	request.ud.header = &h;
	request.ud.hlen = build_headers(&h, option_bytes, payload);
	request.ud.mss = MSS;
	check_eq(execute(&t->tx, &request.wr, IB_WC_SUCCESS).opcode, IB_WC_LSO);

	for (int i = 0; i < segments; i++) {
		struct headers *got = (struct headers *)(t->rx.buffer + i * SLOT + GRH_BYTES);
		size_t piece = min_t(size_t, MSS, payload - i * MSS);
		struct ib_wc wc = expect_ok(t->rx.recv_cq);

		check_eq(wc.byte_len, GRH_BYTES + request.ud.hlen + piece);
		check_eq(ntohl(got->tcp.seq), SEQUENCE + i * MSS);
		check(!memcmp(got->options, h.options, option_bytes));
		check(!memcmp((u8 *)got + request.ud.hlen, t->tx.buffer + i * MSS, piece));
		check_checksums(got, &wc);
	}
}

/* With 20 bytes of options or more, the headers reach into a second chunk of the WQE. */
static void segmentation(struct test *t)
{
	check(t->tx.device->attrs.kernel_cap_flags & IBK_UD_TSO);
	for (int i = 0; i < 4 * DEPTH; i++)
		send_large(t, i % 11 * 4, 1 + i * 997 % (20 * MSS));
}

static void no_segmentation(struct test *t)
{
	check(!(t->tx.device->attrs.kernel_cap_flags & IBK_UD_TSO));
}

const struct test_case offload_cases[] = {
	{ "checksums", checksums, { IB_QPT_UD }, .tags = "infiniband" },
	{ "segmentation", segmentation, { IB_QPT_UD, IB_QP_CREATE_IPOIB_UD_LSO }, .tags = DRIVEN },
	{ "no_segmentation", no_segmentation, .tags = DRIVEN },
	{}
};
