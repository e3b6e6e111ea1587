// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* IPoIB checksum offload, as user space sees it on a UD QP. */
#include "cases.h"
#include "frames.h"

struct packet {
	uint16_t ethertype, reserved;
	struct iphdr ip;
	struct udphdr udp;
	uint8_t payload[200];
};

static void checksums(const struct test *t)
{
	const uint16_t udp_length = sizeof(struct packet) - offsetof(struct packet, udp);
	struct packet *sent, *got;
	struct request request;
	struct pair p;

	pair_open(&p, t->a, t->b, (struct options){ IBV_QPT_UD });
	sent = (struct packet *)p.tx.buffer;
	got = (struct packet *)(p.rx.buffer + GRH_BYTES);
	*sent = (struct packet){
		.ethertype = htons(ETHERTYPE_IP),
		.ip = { .version = 4, .ihl = 5, .ttl = 64, .protocol = IPPROTO_UDP,
			.tot_len = htons(sizeof(struct iphdr) + udp_length),
			.saddr = htonl(0xc0000201), .daddr = htonl(0xc0000202) },
		.udp = { .source = htons(1), .dest = htons(2), .len = htons(udp_length),
			 .check = htons(0x1234) },
	};
	fill_pattern(sent->payload, sizeof(sent->payload), 1);

	post_recv(&p.rx, 0, 0, GRH_BYTES + sizeof(*got));
	prepare(&request, &p.tx, IBV_WR_SEND, sizeof(*sent));
	execute(&p.tx, &request, IBV_WC_SUCCESS);
	check(!(expect_ok(p.rx.recv_cq).wc_flags & IBV_WC_IP_CSUM_OK));
	check_bytes(got, sent, sizeof(*got));

	post_recv(&p.rx, 0, 0, GRH_BYTES + sizeof(*got));
	request.wr.send_flags |= IBV_SEND_IP_CSUM;
	execute(&p.tx, &request, IBV_WC_SUCCESS);
	expect_ok(p.rx.recv_cq);
	check_udp_checksums(&got->ip);
	pair_close(&p);
}

const struct test_case offload_cases[] = {
	{ "checksums", checksums, .tags = INFINIBAND },
	{}
};
