// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A mutation spoils the CRCs, and a port would drop the result before any parser saw it. */
#include "ethernet/frame.h"
#include "fuzz.h"

#define SPOILT_ONE_IN		32
#define SPOILT_ROCE_ONE_IN	4
#define ROCE_UDP_PORT		4791

static void mend_packet(u8 *data, size_t length)
{
	put(data, LRH_WORDS, length / sizeof(u32));
	packet_put_icrc(data, length);
	packet_put_vcrc(data, length);
}

static void mend_roce(u8 *data, size_t length)
{
	struct frame frame;
	const struct headers *h = &frame.outer;
	u8 *header;

	frame_parse(&frame, data, length, &(struct parser){ .max_tags = 1 });
	if ((h->type != TYPE_ROCE && h->destination_port != ROCE_UDP_PORT) ||
	    length < h->network + IPV6_HEADER + ICRC_SIZE)
		return;
	header = data + h->network;
	if (h->has_ip && h->ip.v4) {
		put(header, IPV4_LENGTH, length - h->network);
		ip_put_checksums(data, &h->ip, true, false);
	} else {
		put(header, IPV6_PAYLOAD_LENGTH, length - h->network - IPV6_HEADER);
	}
	roce_put_icrc(data, h->network, length, h->type != TYPE_ROCE);
}

void mend(GRand *random, enum step_kind kind, u8 *data, size_t length)
{
	if (!g_rand_int_range(random, 0, SPOILT_ONE_IN))
		return;
	if (kind == STEP_PACKET && length >= LRH_SIZE + ICRC_SIZE + VCRC_SIZE)
		mend_packet(data, length - VCRC_SIZE);
	if (kind != STEP_ETHERNET || length < ETHERNET_HEADER + FCS_BYTES)
		return;
	if (g_rand_int_range(random, 0, SPOILT_ROCE_ONE_IN))
		mend_roce(data, length - FCS_BYTES);
	frame_put_fcs(data, length - FCS_BYTES);
}
