// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parsing, checksums and segmentation of IP packets. */
#include "ip.h"

#define OPTION_UNIT	8

enum {
	OPTIONS_NEXT = FIELD(0x00, 31, 24),
	OPTIONS_MORE_UNITS = FIELD(0x00, 23, 16),
	TCP_SEQUENCE = FIELD32(0x04),
	TCP_CWR = FLAG(0x0c, 23),
	TCP_PSH = FLAG(0x0c, 19),
	TCP_FIN = FLAG(0x0c, 16),
	TCP_CHECKSUM = FIELD(0x10, 31, 16),
};

bool ip_parse(struct ip *ip, const u8 *frame, size_t len, size_t at, u16 type)
{
	const u8 *header = frame + at;

	if (type == TYPE_IPV4 && len >= at + IPV4_HEADER) {
		*ip = (struct ip){
			.v4 = true,
			.fragment = get(header, IPV4_FRAGMENT),
			.header = get(header, IPV4_WORDS) * 4,
			.payload = get(header, IPV4_LENGTH) - get(header, IPV4_WORDS) * 4,
			.protocol = get(header, IPV4_PROTOCOL),
		};
	} else if (type == TYPE_IPV6 && len >= at + IPV6_HEADER) {
		*ip = (struct ip){
			.header = IPV6_HEADER,
			.payload = get(header, IPV6_PAYLOAD_LENGTH),
			.protocol = get(header, IPV6_NEXT),
		};
	} else {
		return false;
	}
	if (ip->header < IPV4_HEADER || at + ip->header > len)
		return false;
	ip->at = at;
	ip->whole = ip->payload <= len - ip_payload_at(ip);
	return true;
}

void ip_skip_options(struct ip *ip, const u8 *frame, size_t len)
{
	while (!ip->v4 && (ip->protocol == IPPROTO_HOPOPTS || ip->protocol == IPPROTO_DSTOPTS) &&
	       ip_payload_at(ip) + OPTION_UNIT <= len) {
		const u8 *options = frame + ip_payload_at(ip);
		size_t bytes = (1 + get(options, OPTIONS_MORE_UNITS)) * OPTION_UNIT;

		if (ip_payload_at(ip) + bytes > len)
			return;
		ip->whole = ip->whole && bytes <= ip->payload;
		ip->protocol = get(options, OPTIONS_NEXT);
		ip->header += bytes;
		ip->payload -= bytes;
	}
}

bool ip_has_whole_l4(const struct ip *ip)
{
	if (ip->fragment || !ip->whole)
		return false;
	return (ip->protocol == IPPROTO_TCP && ip->payload >= TCP_HEADER) ||
	       (ip->protocol == IPPROTO_UDP && ip->payload >= UDP_HEADER);
}

static u16 add_up(u32 sum, const u8 *data, size_t len)
{
	for (size_t at = 0; at + 1 < len; at += 2)
		sum += data[at] << 8 | data[at + 1];
	if (len % 2)
		sum += data[len - 1] << 8;
	while (sum >> 16)
		sum = (sum >> 16) + (u16)sum;
	return sum;
}

bool ip_header_good(const u8 *frame, const struct ip *ip)
{
	return ip->v4 && add_up(0, frame + ip->at, ip->header) == SUM_GOOD;
}

u16 ip_payload_sum(const u8 *frame, const struct ip *ip, u8 protocol)
{
	u16 pseudo = add_up(protocol + ip->payload, ip_addresses(frame, ip), ip_address_bytes(ip));

	return add_up(pseudo, frame + ip_payload_at(ip), ip->payload);
}

void ip_put_checksums(u8 *frame, const struct ip *ip, bool header, bool l4)
{
	if (header && ip->v4) {
		put(frame + ip->at, IPV4_CHECKSUM, 0);
		put(frame + ip->at, IPV4_CHECKSUM, ~add_up(0, frame + ip->at, ip->header));
	}
	if (l4 && ip_has_whole_l4(ip)) {
		u32 field = ip->protocol == IPPROTO_TCP ? (u32)TCP_CHECKSUM : (u32)UDP_CHECKSUM;
		u16 checksum;

		put(frame + ip_payload_at(ip), field, 0);
		checksum = ~ip_payload_sum(frame, ip, ip->protocol);
		/* To UDP, 0 means that there is no checksum. */
		put(frame + ip_payload_at(ip), field, checksum ? checksum : SUM_GOOD);
	}
}

void ip_segment(u8 *frame, struct ip *ip, size_t len, u32 index)
{
	u8 *header = frame + ip->at;

	if (ip->v4) {
		put(header, IPV4_LENGTH, len - ip->at);
		put(header, IPV4_ID, get(header, IPV4_ID) + index);
	} else {
		put(header, IPV6_PAYLOAD_LENGTH, len - ip->at - IPV6_HEADER);
	}
	ip->payload = len - ip_payload_at(ip);
	ip->whole = true;
}

void tcp_segment(u8 *tcp, u32 index, u32 mss, bool last)
{
	put(tcp, TCP_SEQUENCE, get(tcp, TCP_SEQUENCE) + index * mss);
	if (index)
		put(tcp, TCP_CWR, 0);
	if (!last) {
		put(tcp, TCP_PSH, 0);
		put(tcp, TCP_FIN, 0);
	}
}
