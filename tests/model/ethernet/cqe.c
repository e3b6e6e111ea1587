// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a CQE tells of a received frame. A field that is not valid keeps its junk. */
#include "ethernet.h"

#define SNAP_HEADER	0xaaaa03

/* By the checksum mode that CONFIG_DEV reports. */
static const struct mode {
	bool sums_all_ip;	/* the checksum is valid for other protocols than TCP and UDP */
	bool has_l4_bit;
	bool checks_all_ip;	/* and so is the bit for the IP header */
} modes[] = {
	{},
	{ .sums_all_ip = true },
	{ .sums_all_ip = true, .has_l4_bit = true },
	{ .has_l4_bit = true, .checks_all_ip = true },
};

static void describe_ip(const struct ip *ip, u8 *cqe)
{
	bool options = ip->protocol == IPPROTO_HOPOPTS || ip->protocol == IPPROTO_ROUTING ||
		       ip->protocol == IPPROTO_DSTOPTS;

	put(cqe, ip->v4 ? CQE_IPV4 : CQE_IPV6, true);
	put(cqe, CQE_IP_OPTIONS, ip->v4 && ip->header > IPV4_HEADER);
	put(cqe, CQE_FRAGMENT, ip->fragment);
	put(cqe, CQE_IPV6_FRAGMENT, !ip->v4 && ip->protocol == IPPROTO_FRAGMENT);
	put(cqe, CQE_IPV6_OPTIONS, !ip->v4 && options);
}

/* Those for which mlx4 distrusts the sum. A short frame's padding may be in it. */
static bool can_sum(const struct frame *frame, const struct ip *ip)
{
	return frame->length > MIN_FRAME && ip->protocol != IPPROTO_SCTP &&
	       (ip->v4 || (ip->protocol != IPPROTO_FRAGMENT && ip->protocol != IPPROTO_HOPOPTS));
}

static void verify(const struct mode *mode, const struct frame *frame, const struct ip *ip, u8 *cqe)
{
	bool ip_good = !ip->v4 || ip_header_good(frame->data, ip);
	u16 sum;

	describe_ip(ip, cqe);
	if (!ip_has_whole_l4(ip)) {
		put(cqe, CQE_IP_GOOD, mode->checks_all_ip && ip_good);
		if (mode->sums_all_ip && can_sum(frame, ip))
			put(cqe, CQE_CHECKSUM,
			    ip_payload_sum(frame->data, ip, ip->v4 ? ip->protocol : 0));
		return;
	}
	sum = ip_payload_sum(frame->data, ip, ip->protocol);
	put(cqe, CQE_IP_GOOD, ip_good);
	put(cqe, ip->protocol == IPPROTO_TCP ? CQE_TCP : CQE_UDP, true);
	put(cqe, CQE_CHECKSUM, sum);
	put(cqe, CQE_L4_GOOD, mode->has_l4_bit && ip_good && sum == SUM_GOOD);
}

static void describe_tunnel(const struct frame *frame, u8 *cqe)
{
	const struct ip *ip = &frame->outer.ip;

	put(cqe, CQE_TUNNEL, true);
	put(cqe, CQE_OUTER_IPV4, ip->v4);
	put(cqe, CQE_OUTER_IP_GOOD, !ip->v4 || ip_header_good(frame->data, ip));
	put(cqe, CQE_OUTER_L4_GOOD,
	    ip_has_whole_l4(ip) && (!get(frame->data + ip_payload_at(ip), UDP_CHECKSUM) ||
				    ip_payload_sum(frame->data, ip, ip->protocol) == SUM_GOOD));
}

static void describe_link(const struct arrival *arrival, u8 *cqe)
{
	const struct frame *frame = &arrival->frame;
	const struct headers *h = &frame->outer;
	int index = tables_find_mac(ethernet_of(arrival->hca, arrival->port), h->dmac);

	put(cqe, CQE_FORCED_LOOPBACK, arrival->forced);
	put(cqe, CQE_CVLAN, h->tag_type == TYPE_CVLAN);
	put(cqe, CQE_SVLAN, h->tag_type == TYPE_SVLAN);
	if (h->tag_type)
		put(cqe, CQE_TAG, h->tag);
	if (index >= 0)
		put(cqe, CQE_MAC_INDEX, index);
	put(cqe, CQE_GRH, false);
	put(cqe, CQE_BAD_FCS, arrival->bad_fcs && arrival->hca->ethernet->quirks.marks_bad_fcs);
	put(cqe, CQE_LLC, h->type <= MAX_LENGTH_FIELD);
	put(cqe, CQE_SNAP,
	    h->type <= MAX_LENGTH_FIELD && load32(frame->data + h->network) >> 8 == SNAP_HEADER);
}

void frame_fill_cqe(const struct arrival *arrival, u8 *cqe)
{
	struct ethernet *ethernet = arrival->hca->ethernet;
	const struct mode *mode = &modes[ethernet->quirks.checksum_mode];
	const struct frame *frame = &arrival->frame;

	put(cqe, CQE_FRAME_FLAGS, 0);
	put(cqe, CQE_IP_STATUS, 0);
	describe_link(arrival, cqe);
	if (frame->tunnelled) {
		/* Only TCP and UDP: mlx4 would take any other sum for the outer packet's. */
		describe_tunnel(frame, cqe);
		if (frame->inner.has_ip && ip_has_whole_l4(&frame->inner.ip))
			verify(mode, frame, &frame->inner.ip, cqe);
		ethernet->tunnels_received++;
	} else if (frame->outer.has_ip && frame->outer.ip.whole) {
		verify(mode, frame, &frame->outer.ip, cqe);
	}
}
