// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receives Ethernet frames, which go to XDP or become skbs. */

#include <linux/bpf_trace.h>
#include <linux/etherdevice.h>
#include <linux/filter.h>
#include "rx.h"

/* A TCP frame of more bytes most likely joins another in GRO, and needs no skb of its own. */
#define SHORT_FRAME	256

/* The state of one poll with a program. */
struct xdp_poll {
	struct xdp_buff xdp;
	struct bpf_prog *prog;
	bool redirected;
	int returning;
};

/* Of a VXLAN frame, this is about the inner packet. A fragment has no sum. */
static __always_inline bool checksum_is_good(const struct hw_cqe *cqe, u32 offload)
{
	if (unlikely(offload & (CQE_IPV4_FRAGMENT | CQE_IPV6_FRAGMENT)) &&
	    offload & (offload & CQE_IPV6 ? CQE_IPV6_FRAGMENT : CQE_IPV4_FRAGMENT))
		return false;
	return offload & CQE_IP_GOOD && offload & (CQE_TCP | CQE_UDP) &&
	       cqe->checksum == CQE_CHECKSUM_GOOD;
}

static noinline void describe_further(struct hermon_rx_ring *rx, const struct hw_cqe *cqe,
				      struct sk_buff *skb)
{
	const struct hermon_queues *queues = rx->ring.channel->queues;
	u32 head = be32_to_cpu(cqe->qp);

	skb->csum_level = skb->ip_summed == CHECKSUM_UNNECESSARY && head & CQE_VXLAN;
	if (head & (CQE_C_TAG | CQE_S_TAG) && rx->strips_tags)
		__vlan_hwaccel_put_tag(skb, htons(head & CQE_S_TAG ? ETH_P_8021AD : ETH_P_8021Q),
				       be16_to_cpu(cqe->service_level));
	if (queues->config.rx_timestamps)
		skb_hwtstamps(skb)->hwtstamp =
			hermon_clock_time(queues->hdev->nets, hermon_cqe_cycles(cqe));
}

static __always_inline void describe(struct hermon_rx_ring *rx, struct hermon_channel *channel,
				     const struct hw_cqe *cqe, struct sk_buff *skb)
{
	netdev_features_t features = channel->napi.dev->features;
	u32 offload = be32_to_cpu(cqe->offload);

	if (features & NETIF_F_RXCSUM && checksum_is_good(cqe, offload)) {
		skb->ip_summed = CHECKSUM_UNNECESSARY;
		rx->stats->checksums++;
	}
	if (features & NETIF_F_RXHASH && offload & (CQE_IPV4 | CQE_IPV6))
		skb_set_hash(skb, be32_to_cpu(cqe->immediate),
			     offload & rx->hashed_ports ? PKT_HASH_TYPE_L4 : PKT_HASH_TYPE_L3);
	if (unlikely(cqe->qp & cpu_to_be32(CQE_C_TAG | CQE_S_TAG | CQE_VXLAN) ||
		     channel->queues->config.rx_timestamps))
		describe_further(rx, cqe, skb);
	skb_record_rx_queue(skb, channel->index);
}

static __always_inline void pass_up(struct hermon_rx_ring *rx, struct hermon_channel *channel,
				    const struct hw_cqe *cqe, struct sk_buff *skb)
{
	describe(rx, channel, cqe, skb);
	skb->protocol = eth_type_trans(skb, channel->napi.dev);
	napi_gro_receive(&channel->napi, skb);
}

/* GRO uses the same skb again for each frame that it merges. */
static __always_inline void pass_up_as_fragment(struct hermon_rx_ring *rx,
						struct hermon_channel *channel,
						const struct hw_cqe *cqe,
						struct hermon_rx_buffer *buffer, u32 bytes)
{
	struct sk_buff *skb = napi_get_frags(&channel->napi);
	struct hermon_rx_buffer old = *buffer;

	if (unlikely(!skb)) {
		rx->stats->no_memory++;
		hermon_rx_reuse(rx, buffer);
	} else if (hermon_rx_take(rx, buffer)) {
		skb_mark_for_recycle(skb);
		skb_fill_page_desc(skb, 0, old.page, old.offset + rx->headroom, bytes);
		skb->len = bytes;
		skb->data_len = bytes;
		skb->truesize += rx->chunk;
		/* Not every kernel clears these in an skb that it reuses. */
		skb->ip_summed = CHECKSUM_NONE;
		skb->csum_level = 0;
		describe(rx, channel, cqe, skb);
		napi_gro_frags(&channel->napi);
	}
}

/* Returns false for a frame of our own, which stays in its buffer. */
static __always_inline bool admit(struct hermon_rx_ring *rx, struct hermon_rx_buffer *buffer,
				  const struct ethhdr *header, u32 bytes)
{
	hermon_rx_sync(rx, buffer, min(bytes, rx->first_bytes));
	prefetch(header);
	if (unlikely(rx->hears_itself) && is_multicast_ether_addr(header->h_dest) &&
	    ether_addr_equal(header->h_source, rx->ring.channel->napi.dev->dev_addr)) {
		hermon_rx_reuse(rx, buffer);
		return false;
	}
	rx->stats->packets++;
	rx->stats->bytes += bytes;
	return true;
}

static __always_inline void receive(struct hermon_rx_ring *rx, void *channel,
				    const struct hw_cqe *cqe, struct hermon_rx_buffer *buffer,
				    u32 bytes)
{
	void *start = hermon_rx_start(buffer);
	struct sk_buff *skb;

	if (!admit(rx, buffer, start + rx->headroom, bytes))
		return;
	if (bytes > SHORT_FRAME && bytes <= rx->first_bytes && cqe->offload & cpu_to_be32(CQE_TCP)) {
		pass_up_as_fragment(rx, channel, cqe, buffer, bytes);
		return;
	}
	skb = hermon_rx_make_skb(rx, buffer, start, bytes);
	if (likely(skb))
		pass_up(rx, channel, cqe, skb);
}

static void send_back(struct hermon_rx_ring *rx, struct xdp_poll *poll)
{
	int sent = hermon_xdp_tx(rx->ring.channel, rx->xdp_returns, poll->returning);

	rx->stats->xdp_tx += sent;
	rx->stats->xdp_drop += poll->returning - sent;
	poll->returning = 0;
}

/* Consumes the buffer. */
static noinline void pass_or_redirect(struct hermon_rx_ring *rx, struct xdp_poll *poll,
				      const struct hw_cqe *cqe, u32 verdict)
{
	struct net_device *netdev = rx->ring.channel->napi.dev;
	struct xdp_buff *xdp = &poll->xdp;
	struct sk_buff *skb;

	if (verdict == XDP_PASS) {
		skb = hermon_rx_build_skb(rx, xdp->data_hard_start, xdp->data - xdp->data_hard_start,
					  xdp->data_end - xdp->data);
		if (!skb)
			return;
		skb_metadata_set(skb, xdp->data - xdp->data_meta);
		pass_up(rx, rx->ring.channel, cqe, skb);
	} else if (verdict == XDP_REDIRECT && !xdp_do_redirect(netdev, xdp, poll->prog)) {
		poll->redirected = true;
		rx->stats->xdp_redirect++;
	} else {
		trace_xdp_exception(netdev, poll->prog, verdict);
		page_pool_recycle_direct(rx->pool, virt_to_page(xdp->data_hard_start));
		rx->stats->xdp_drop++;
	}
	/* A redirection may leave its marks. */
	xdp_init_buff(xdp, rx->chunk, &rx->xdp);
}

static noinline void report_verdict(struct hermon_rx_ring *rx, struct bpf_prog *prog, u32 verdict)
{
	if (verdict != XDP_ABORTED)
		bpf_warn_invalid_xdp_action(rx->ring.channel->napi.dev, prog, verdict);
	trace_xdp_exception(rx->ring.channel->napi.dev, prog, verdict);
}

/* With a program, a frame is in one piece. */
static __always_inline void run_xdp(struct hermon_rx_ring *rx, void *context,
				    const struct hw_cqe *cqe, struct hermon_rx_buffer *buffer,
				    u32 bytes)
{
	struct xdp_poll *poll = context;
	struct page *page;
	u32 verdict;

	xdp_prepare_buff(&poll->xdp, hermon_rx_start(buffer), XDP_PACKET_HEADROOM, bytes, true);
	if (!admit(rx, buffer, poll->xdp.data, bytes))
		return;
	verdict = bpf_prog_run_xdp(poll->prog, &poll->xdp);
	if (verdict <= XDP_DROP || verdict > XDP_REDIRECT) {
		if (unlikely(verdict != XDP_DROP))
			report_verdict(rx, poll->prog, verdict);
		rx->stats->xdp_drop++;
		hermon_rx_reuse(rx, buffer);
		return;
	}
	page = buffer->page;
	if (!hermon_rx_take(rx, buffer))
		return;
	if (verdict != XDP_TX) {
		pass_or_redirect(rx, poll, cqe, verdict);
		return;
	}
	rx->xdp_returns[poll->returning++] = (struct hermon_xdp_buffer){
		page, offset_in_page(poll->xdp.data), poll->xdp.data_end - poll->xdp.data,
	};
	if (poll->returning == ARRAY_SIZE(rx->xdp_returns))
		send_back(rx, poll);
}

static noinline int poll_with_program(struct hermon_rx_ring *rx, struct bpf_prog *prog, int budget)
{
	struct xdp_poll poll = { .prog = prog };
	int done;

	xdp_init_buff(&poll.xdp, rx->chunk, &rx->xdp);
	done = hermon_rx_poll(rx, budget, ETH_HLEN, CQE_BAD_FCS, &poll, run_xdp);
	if (poll.returning)
		send_back(rx, &poll);
	if (poll.redirected)
		xdp_do_flush();
	return done;
}

int hermon_eth_poll(struct napi_struct *napi, int budget)
{
	struct hermon_channel *channel = container_of(napi, struct hermon_channel, napi);
	struct hermon_queues *queues = channel->queues;
	struct bpf_prog *prog = queues->config.xdp ? READ_ONCE(queues->net->xdp_prog) : NULL;
	int done = 0;

	if (channel->tx)
		hermon_tx_poll(channel->tx, budget);
	if (channel->rx && prog)
		done = poll_with_program(channel->rx, prog, budget);
	else if (channel->rx)
		done = hermon_rx_poll(channel->rx, budget, ETH_HLEN, CQE_BAD_FCS, channel, receive);
	return hermon_poll_done(channel, done, budget);
}
