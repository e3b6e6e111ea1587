// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RoCE on the wire. Version 1 has a GRH behind the Ethernet header; version 2 has IP and UDP
 * there, and an IPv6 header is a GRH in all but its next-header field.
 */
#include <zlib.h>

#include "frame.h"

#define IPV4_MAPPED	UINT64_C(0x0000ffff00000000)
#define NO_LRH		8	/* bytes of ones that stand for it in the ICRC */

static void put_ipv4(const struct packet *p, u8 *header, size_t payload)
{
	struct ip ip = { .header = IPV4_HEADER, .v4 = true };

	memset(header, 0, IPV4_HEADER);
	put(header, IP_VERSION, 4);
	put(header, IPV4_WORDS, IPV4_HEADER / 4);
	put(header, IPV4_TOS, p->traffic_class);
	put(header, IPV4_LENGTH, IPV4_HEADER + payload);
	put(header, IPV4_DONT_FRAGMENT, true);
	put(header, IPV4_TTL, p->hop_limit);
	put(header, IPV4_PROTOCOL, IPPROTO_UDP);
	put(header, IPV4_SOURCE, p->sgid_guid);
	put(header, IPV4_DESTINATION, p->dgid_guid);
	ip_put_checksums(header, &ip, true, false);
}

size_t roce_encode(const struct packet *p, u8 *data)
{
	const struct roce_address *to = &p->roce;
	u16 type = !to->v2 ? TYPE_ROCE : to->ipv4 ? TYPE_IPV4 : TYPE_IPV6;
	size_t network = frame_put_header(data, to->dmac, to->smac, type), payload;
	u8 *next;

	if (to->tag_type)
		network = frame_insert_tag(data, network, to->tag_type, to->tag);
	next = data + network + (to->ipv4 ? IPV4_HEADER : GRH_SIZE);
	if (to->v2) {
		payload = UDP_HEADER + packet_put_transport(p, next + UDP_HEADER);
		memset(next, 0, UDP_HEADER);
		put(next, L4_SOURCE_PORT, to->source_port);
		put(next, L4_DESTINATION_PORT, to->destination_port);
		put(next, UDP_LENGTH, payload);
	} else {
		payload = packet_put_transport(p, next);
	}
	if (to->ipv4)
		put_ipv4(p, data + network, payload);
	else
		packet_put_grh(p, data + network, payload, to->v2 ? IPPROTO_UDP : GRH_NEXT_BTH);
	roce_put_icrc(data, network, next + payload - data, to->v2);
	return next + payload - data;
}

static bool take_ipv4(struct packet *p, const struct frame *frame)
{
	const u8 *header = frame->data + frame->outer.network;

	p->traffic_class = get(header, IPV4_TOS);
	p->hop_limit = get(header, IPV4_TTL);
	p->sgid_guid = IPV4_MAPPED | get(header, IPV4_SOURCE);
	p->dgid_guid = IPV4_MAPPED | get(header, IPV4_DESTINATION);
	p->grh = header;
	return frame->outer.ip.header == IPV4_HEADER &&
	       ip_header_good(frame->data, &frame->outer.ip);
}

bool roce_decode(struct packet *p, const struct frame *frame)
{
	const struct headers *h = &frame->outer;
	const u8 *header = frame->data + h->network, *end = frame->data + frame->length;
	bool v2 = h->type != TYPE_ROCE;
	size_t udp = v2 ? UDP_HEADER : 0;
	struct ip ip = h->ip;

	*p = (struct packet){
		.roce = { h->dmac, h->smac, h->tag_type, h->tag, h->source_port,
			  h->destination_port, v2, h->type == TYPE_IPV4 },
		.global = true,
		.multicast = mac_is_group(h->dmac),
	};
	if (v2 ? !h->has_ports : !ip_parse(&ip, frame->data, frame->length, h->network, TYPE_IPV6))
		return false;
	if (!ip.whole || ip.payload < udp || ip.payload % 4)
		return false;
	if (p->roce.ipv4 ? !take_ipv4(p, frame) :
			   !packet_take_grh(p, header, end, v2 ? IPPROTO_UDP : GRH_NEXT_BTH))
		return false;
	p->wire_length = ip_payload_at(&ip) + ip.payload;
	return packet_take_transport(p, frame->data + ip_payload_at(&ip) + udp, ip.payload - udp);
}

/* Fields that a switch or router may change count as all ones. */
static u32 icrc(const u8 *header, size_t length, bool v2)
{
	u8 head[NO_LRH + IPV6_HEADER + UDP_HEADER + BTH_SIZE] = {}, *network = head + NO_LRH;
	bool ipv4 = v2 && get(header, IP_VERSION) == 4;
	size_t udp_at = ipv4 ? IPV4_HEADER : IPV6_HEADER, bth_at = udp_at + (v2 ? UDP_HEADER : 0);
	size_t covered = length - ICRC_SIZE, masked = MIN(covered, bth_at + BTH_SIZE);

	memset(head, 0xff, NO_LRH);
	memcpy(network, header, masked);
	if (ipv4) {
		put(network, IPV4_TOS, UINT32_MAX);
		put(network, IPV4_TTL, UINT32_MAX);
		put(network, IPV4_CHECKSUM, UINT32_MAX);
	} else {
		put(network, IPV6_CLASS_AND_FLOW, UINT32_MAX);
		put(network, IPV6_HOP_LIMIT, UINT32_MAX);
	}
	if (v2)
		put(network + udp_at, UDP_CHECKSUM, UINT32_MAX);
	put(network + bth_at, BTH_VARIANT, UINT32_MAX);
	return htole32(crc32(crc32(0, head, NO_LRH + masked), header + masked, covered - masked));
}

void roce_put_icrc(u8 *data, size_t network, size_t length, bool v2)
{
	u32 crc = icrc(data + network, length - network, v2);

	memcpy(data + length - ICRC_SIZE, &crc, ICRC_SIZE);
}

bool roce_icrc_good(const struct frame *frame, const struct packet *p)
{
	size_t network = frame->outer.network;
	u32 crc = icrc(frame->data + network, p->wire_length - network, p->roce.v2);

	return !memcmp(frame->data + p->wire_length - ICRC_SIZE, &crc, ICRC_SIZE);
}
