// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RSS. There is no indirection table: the hash's low bits are added to the first QP's number. */
#include "ethernet.h"

#define PORTS_BYTES	4
#define LONGEST_INPUT	(2 * sizeof(struct in6_addr) + PORTS_BYTES)

static bool hashes_udp(const u8 *rss)
{
	return get(rss, RSS_UDP_IPV4) || get(rss, RSS_UDP_IPV6);
}

static bool offers_function(const struct hca *hca, enum rss_function function)
{
	/* On a card that names neither, mlx4 uses Toeplitz. */
	if (function == RSS_TOEPLITZ)
		return card_offers(hca, FEATURE_TOEPLITZ) || !card_offers(hca, FEATURE_XOR);
	return function == RSS_XOR && card_offers(hca, FEATURE_XOR);
}

const char *rss_find_fault(const struct qp *qp)
{
	const struct hca *hca = qp->hca;
	const u8 *rss = qp->rss;
	enum rss_tunnels tunnels = get(rss, RSS_TUNNELS);

	if (get(rss, RSS_LOG_QPS) > hca->card.log_rss_qps)
		return "more receive QPs than the card spreads over";
	if (!offers_function(hca, get(rss, RSS_FUNCTION)))
		return "a hash function that the card lacks";
	if (hashes_udp(rss) && !card_has(hca, CAP_UDP_RSS))
		return "a hash of UDP, which the card lacks";
	if (tunnels != RSS_OUTER && (tunnels < RSS_INNER || !card_offers(hca, FEATURE_VXLAN)))
		return "a hash of tunnels that the card lacks";
	return NULL;
}

static bool receives_on(const struct hca *hca, u32 qpn, int port)
{
	const struct qp *qp = object_find(hca, KIND_QP, qpn);

	return qp && qp_is_ethernet(qp) && !qp->rss && port_serves(hca, qp_port(qp), port);
}

static void check_run(const struct qp *qp, int port, u32 first, u32 count)
{
	if (first % count)
		queue_violation(qp->hca, RULE_RSS_MISALIGNED, "QP %#x spreads over %u QPs from %#x",
				qp->object.number, count, first);
	for (u32 qpn = first; qpn < first + count; qpn++) {
		if (!receives_on(qp->hca, qpn, port)) {
			queue_violation(qp->hca, RULE_RSS_RANGE,
					"QP %#x spreads to %#x, which is no receive QP of port %d",
					qp->object.number, qpn, port);
			return;
		}
	}
}

void rss_check_range(const struct qp *qp, int port)
{
	u32 count = BIT(get(qp->rss, RSS_LOG_QPS)), first = get(qp->rss, RSS_FIRST_QPN);

	check_run(qp, port, first, count);
	if (get(qp->rss, RSS_DEFAULT_QPN) != first)
		check_run(qp, port, get(qp->rss, RSS_DEFAULT_QPN), 1);
	if (hashes_udp(qp->rss) && get(qp->rss, RSS_UDP_QPN) != first)
		check_run(qp, port, get(qp->rss, RSS_UDP_QPN), count);
}

static u32 toeplitz(const u8 *key, const u8 *input, size_t length)
{
	u32 hash = 0;

	for (size_t at = 0; at < length; at++) {
		/* The 32 bits of the key that each bit of this byte selects lie in these 40. */
		u64 window = (u64)load32(key + at) << 8 | key[at + sizeof(u32)];

		for (int bit = 0; bit < 8; bit++)
			if (input[at] & 0x80 >> bit)
				hash ^= window >> (8 - bit);
	}
	return hash;
}

/* The real function is unknown. This one lets every input bit reach the lowest byte. */
static u32 fold(const u8 *input, size_t length)
{
	u32 hash = 0;

	for (size_t at = 0; at < length; at += sizeof(u32))
		hash ^= load32(input + at);
	hash ^= hash >> 16;
	return hash ^ hash >> 8;
}

static const struct headers *hashed_headers(const u8 *rss, const struct frame *frame)
{
	enum rss_tunnels tunnels = get(rss, RSS_TUNNELS);

	if (frame->tunnelled &&
	    (tunnels == RSS_INNER || (tunnels == RSS_INNER_IF_IP && frame->inner.has_ip)))
		return &frame->inner;
	return &frame->outer;
}

static bool hashes_addresses(const struct qp *qp, const struct headers *h)
{
	bool fragment = h->ip.fragment || (!h->ip.v4 && h->ip.protocol == IPPROTO_FRAGMENT);

	return h->has_ip && get(qp->rss, h->ip.v4 ? RSS_IPV4 : RSS_IPV6) &&
	       (!fragment || qp->hca->config.rss_fragments);
}

static bool hashes_ports(const u8 *rss, const struct headers *h)
{
	if (h->ip.protocol == IPPROTO_TCP)
		return h->has_ports && get(rss, h->ip.v4 ? RSS_TCP_IPV4 : RSS_TCP_IPV6);
	return h->has_ports && get(rss, h->ip.v4 ? RSS_UDP_IPV4 : RSS_UDP_IPV6);
}

u32 rss_choose(const struct qp *qp, const struct frame *frame, u32 *hash)
{
	const u8 *rss = qp->rss;
	const struct headers *h = hashed_headers(rss, frame);
	u32 first = get(rss, RSS_FIRST_QPN);
	size_t length = ip_address_bytes(&h->ip);
	u8 input[LONGEST_INPUT];

	*hash = 0;
	if (!hashes_addresses(qp, h))
		return get(rss, RSS_DEFAULT_QPN);
	memcpy(input, ip_addresses(frame->data, &h->ip), length);
	if (hashes_ports(rss, h)) {
		memcpy(input + length, frame->data + ip_payload_at(&h->ip), PORTS_BYTES);
		length += PORTS_BYTES;
		if (h->ip.protocol == IPPROTO_UDP)
			first = get(rss, RSS_UDP_QPN);
	}
	if (get(rss, RSS_FUNCTION) == RSS_TOEPLITZ)
		*hash = toeplitz(field_bytes(rss, RSS_KEY), input, length);
	else
		*hash = fold(input, length);
	return first + *hash % BIT(get(rss, RSS_LOG_QPS));
}
