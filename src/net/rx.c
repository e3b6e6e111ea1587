// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receives frames: each completion is for the next WQE, and goes to XDP or becomes an skb. */

#include <linux/bpf_trace.h>
#include <linux/etherdevice.h>
#include <linux/filter.h>
#include "queues.h"

#define REFILL_GFP	(GFP_ATOMIC | __GFP_NOWARN)
#define XDP_BATCH	16

/* The state of one poll. */
struct poll {
	struct hermon_rx_ring *rx;
	struct hermon_channel *channel;
	struct device *dev;
	struct bpf_prog *prog;
	bool redirected;
	int returning;
	struct xdp_frame *frames[XDP_BATCH];
};

static void sync_for_cpu(struct poll *poll, struct hermon_rx_buffer buffer, u32 skip, u32 bytes)
{
	dma_sync_single_range_for_cpu(poll->dev, page_pool_get_dma_addr(buffer.page),
				      buffer.offset + skip, bytes, poll->rx->direction);
}

/* The first buffer stays in its WQE, after the CPU has had it. */
static void reuse(struct poll *poll, struct hermon_rx_buffer buffer)
{
	struct hermon_rx_ring *rx = poll->rx;

	dma_sync_single_range_for_device(poll->dev, page_pool_get_dma_addr(buffer.page),
					 buffer.offset + rx->headroom, rx->first_bytes,
					 rx->direction);
}

/* Of a VXLAN frame, this is about the inner packet. A fragment has no sum. */
static bool checksum_is_good(const struct hw_cqe *cqe)
{
	u32 offload = be32_to_cpu(cqe->offload);

	if (offload & (offload & CQE_IPV6 ? CQE_IPV6_FRAGMENT : CQE_IPV4_FRAGMENT))
		return false;
	return offload & CQE_IP_GOOD && offload & (CQE_TCP | CQE_UDP) &&
	       cqe->checksum == CQE_CHECKSUM_GOOD;
}

static void describe(struct poll *poll, const struct hw_cqe *cqe, struct sk_buff *skb)
{
	const struct hermon_queues *queues = poll->channel->queues;
	u32 head = be32_to_cpu(cqe->qp), offload = be32_to_cpu(cqe->offload);
	struct net_device *netdev = poll->channel->napi.dev;

	if (netdev->features & NETIF_F_RXCSUM && checksum_is_good(cqe)) {
		skb->ip_summed = CHECKSUM_UNNECESSARY;
		skb->csum_level = !!(head & CQE_VXLAN);
		poll->rx->stats->checksums++;
	}
	if (netdev->features & NETIF_F_RXHASH && offload & (CQE_IPV4 | CQE_IPV6))
		skb_set_hash(skb, be32_to_cpu(cqe->immediate),
			     offload & poll->rx->hashed_ports ? PKT_HASH_TYPE_L4 : PKT_HASH_TYPE_L3);
	if (head & (CQE_C_TAG | CQE_S_TAG) && poll->rx->strips_tags)
		__vlan_hwaccel_put_tag(skb, htons(head & CQE_S_TAG ? ETH_P_8021AD : ETH_P_8021Q),
				       be16_to_cpu(cqe->service_level));
	if (unlikely(queues->config.rx_timestamps))
		skb_hwtstamps(skb)->hwtstamp =
			hermon_clock_time(queues->hdev->nets, hermon_cqe_cycles(cqe));
	skb_record_rx_queue(skb, poll->channel->index);
	skb->protocol = eth_type_trans(skb, netdev);
}

static bool add_pieces(struct poll *poll, struct sk_buff *skb, u32 slot, u32 bytes)
{
	struct hermon_rx_ring *rx = poll->rx;
	u32 piece, length;

	for (piece = 1; bytes; piece++, bytes -= length) {
		struct hermon_rx_buffer buffer = rx->buffers[slot * rx->pieces + piece];

		if (!hermon_rx_refill(rx, slot, piece, REFILL_GFP))
			return false;
		length = min(bytes, rx->chunk);
		sync_for_cpu(poll, buffer, 0, length);
		skb_add_rx_frag(skb, piece - 1, buffer.page, buffer.offset, length, rx->chunk);
	}
	return true;
}

/* Consumes the first buffer, which @xdp describes. @more bytes are in the WQE's others. */
static bool pass_up(struct poll *poll, const struct hw_cqe *cqe, struct xdp_buff *xdp, u32 slot,
		    u32 more)
{
	struct sk_buff *skb = napi_build_skb(xdp->data_hard_start, poll->rx->chunk);

	if (unlikely(!skb)) {
		page_pool_recycle_direct(poll->rx->pool, virt_to_page(xdp->data_hard_start));
		return false;
	}
	skb_mark_for_recycle(skb);
	skb_reserve(skb, xdp->data - xdp->data_hard_start);
	__skb_put(skb, xdp->data_end - xdp->data);
	if (xdp->data_meta != xdp->data)
		skb_metadata_set(skb, xdp->data - xdp->data_meta);
	if (more && !add_pieces(poll, skb, slot, more)) {
		kfree_skb(skb);
		return false;
	}
	describe(poll, cqe, skb);
	napi_gro_receive(&poll->channel->napi, skb);
	return true;
}

static void send_back(struct poll *poll)
{
	int sent = hermon_tx_frames(poll->channel->queues, poll->channel->index, poll->frames,
				    poll->returning, TX_XDP_POOL);

	poll->rx->stats->xdp_tx += sent;
	poll->rx->stats->xdp_drop += poll->returning - sent;
	while (poll->returning > sent)
		xdp_return_frame_rx_napi(poll->frames[--poll->returning]);
	poll->returning = 0;
}

/* Consumes the buffer. */
static void forward(struct poll *poll, struct xdp_buff *xdp, u32 verdict)
{
	struct net_device *netdev = poll->channel->napi.dev;
	struct xdp_frame *frame = verdict == XDP_TX ? xdp_convert_buff_to_frame(xdp) : NULL;

	if (frame) {
		poll->frames[poll->returning++] = frame;
		if (poll->returning == XDP_BATCH)
			send_back(poll);
	} else if (verdict == XDP_REDIRECT && !xdp_do_redirect(netdev, xdp, poll->prog)) {
		poll->redirected = true;
		poll->rx->stats->xdp_redirect++;
	} else {
		trace_xdp_exception(netdev, poll->prog, verdict);
		page_pool_recycle_direct(poll->rx->pool, virt_to_page(xdp->data_hard_start));
		poll->rx->stats->xdp_drop++;
	}
}

/* Returns XDP_DROP for any verdict that does not keep the frame. */
static u32 run_xdp(struct poll *poll, struct xdp_buff *xdp)
{
	u32 verdict = bpf_prog_run_xdp(poll->prog, xdp);

	if (verdict >= XDP_DROP && verdict <= XDP_REDIRECT)
		return verdict;
	if (verdict != XDP_ABORTED)
		bpf_warn_invalid_xdp_action(poll->channel->napi.dev, poll->prog, verdict);
	trace_xdp_exception(poll->channel->napi.dev, poll->prog, verdict);
	return XDP_DROP;
}

static bool is_own_multicast(const struct poll *poll, const struct ethhdr *header)
{
	return is_multicast_ether_addr(header->h_dest) &&
	       ether_addr_equal(header->h_source, poll->channel->napi.dev->dev_addr);
}

static void receive(struct poll *poll, const struct hw_cqe *cqe, u32 slot, u32 bytes)
{
	struct hermon_rx_ring *rx = poll->rx;
	struct hermon_rx_buffer buffer = rx->buffers[slot * rx->pieces];
	u32 first = min(bytes, rx->first_bytes), verdict = XDP_PASS;
	struct xdp_buff xdp;

	sync_for_cpu(poll, buffer, rx->headroom, first);
	xdp_init_buff(&xdp, rx->chunk, &rx->xdp);
	xdp_prepare_buff(&xdp, page_address(buffer.page) + buffer.offset, rx->headroom, first, true);
	net_prefetch(xdp.data);
	if (unlikely(rx->hears_itself) && is_own_multicast(poll, xdp.data)) {
		reuse(poll, buffer);
		return;
	}
	rx->stats->packets++;
	rx->stats->bytes += bytes;
	if (poll->prog)
		verdict = run_xdp(poll, &xdp);

	if (verdict == XDP_DROP) {
		rx->stats->xdp_drop++;
		reuse(poll, buffer);
	} else if (unlikely(!hermon_rx_refill(rx, slot, 0, REFILL_GFP))) {
		rx->stats->no_memory++;
		reuse(poll, buffer);
	} else if (verdict != XDP_PASS) {
		forward(poll, &xdp, verdict);
	} else if (unlikely(!pass_up(poll, cqe, &xdp, slot, bytes - first))) {
		rx->stats->no_memory++;
	}
}

static bool is_sound(const struct hermon_rx_ring *rx, const struct hw_cqe *cqe, u32 bytes)
{
	return !(cqe->offload & cpu_to_be32(CQE_BAD_FCS)) && bytes >= ETH_HLEN &&
	       bytes <= rx->first_bytes + (rx->pieces - 1) * rx->chunk;
}

int hermon_rx_poll(struct hermon_rx_ring *rx, int budget)
{
	struct hermon_queues *queues = rx->ring.channel->queues;
	u32 mask = rx->ring.qp.recv.wqes - 1;
	const struct hw_cqe *cqe;
	struct poll poll;
	int done;
	u8 flags;

	poll.rx = rx;
	poll.channel = rx->ring.channel;
	poll.dev = queues->hdev->dev;
	poll.prog = queues->config.xdp ? READ_ONCE(queues->net->xdp_prog) : NULL;
	poll.redirected = false;
	poll.returning = 0;
	for (done = 0; done < budget && hermon_cq_take(&rx->ring.cq, &cqe, &flags); done++) {
		u32 slot = rx->count++ & mask, bytes = be32_to_cpu(cqe->bytes);

		if (unlikely((flags & CQE_OPCODE) == CQE_ERROR))
			hermon_ring_report(&rx->ring, cqe);
		else if (likely(is_sound(rx, cqe, bytes)))
			receive(&poll, cqe, slot, bytes);
		else
			rx->stats->errors++;
	}
	if (poll.returning)
		send_back(&poll);
	if (poll.redirected)
		xdp_do_flush();
	if (done) {
		hermon_cq_release(&rx->ring.cq);
		hermon_rx_publish(rx);
	}
	return done;
}
