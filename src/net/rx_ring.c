// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A receive ring: its buffers, its page pool and its life. */

#include "rx.h"

#define SKB_TAIL_BYTES	SKB_DATA_ALIGN(sizeof(struct skb_shared_info))
/* More than any port lets in. */
#define EXCESS_BYTES	SZ_16K

bool hermon_rx_fits_xdp(u32 mtu)
{
	return XDP_PACKET_HEADROOM + mtu + HERMON_FRAME_OVERHEAD + SKB_TAIL_BYTES <= PAGE_SIZE;
}

/*
 * A WQE holds whatever the port lets in, since a longer packet might stop the QP. Where that
 * is more than our MTU, each WQE ends in one common buffer.
 */
static void choose_layout(struct hermon_rx_ring *rx, const struct hermon_net_config *config,
			  const struct hermon_net_link *link)
{
	u32 frame = config->mtu + link->overhead;

	rx->headroom = config->xdp ? XDP_PACKET_HEADROOM : NET_SKB_PAD + link->padding;
	rx->chunk = min(roundup_pow_of_two(rx->headroom + frame + SKB_TAIL_BYTES), PAGE_SIZE);
	rx->first_bytes = rx->chunk - rx->headroom - SKB_TAIL_BYTES;
	rx->pieces = 1 + DIV_ROUND_UP(frame - min(frame, rx->first_bytes), rx->chunk);
	rx->longest_packet = rx->first_bytes + (rx->pieces - 1) * rx->chunk;
	rx->chunks_per_page = PAGE_SIZE / rx->chunk;
	rx->mask = config->rx_entries - 1;
	rx->direction = config->xdp ? DMA_BIDIRECTIONAL : DMA_FROM_DEVICE;
}

static int create_pool(struct hermon_rx_ring *rx, struct hermon_channel *channel)
{
	struct page_pool_params params = {
		.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV | PP_FLAG_PAGE_FRAG,
		.pool_size = PFN_UP(rx->ring.qp.recv.wqes * rx->pieces * rx->chunk),
		.nid = dev_to_node(rx->dev), .dev = rx->dev, .dma_dir = rx->direction,
		.max_len = PAGE_SIZE,
		COMPAT_POOL_OWNER(&channel->napi)
	};
	struct page_pool *pool;

	params.pool_size = min(params.pool_size, HERMON_MAX_RING);
	pool = page_pool_create(&params);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	rx->pool = pool;
	return 0;
}

/* One WQE is held back, so that the CQ has more entries than can complete. */
void hermon_rx_publish(struct hermon_rx_ring *rx)
{
	hermon_cq_release(&rx->ring.cq);
	hermon_rq_publish(&rx->ring.db[RING_QP_DB], hermon_cq_consumed(&rx->ring.cq) + rx->mask);
}

void hermon_rx_sync_for_device(const struct hermon_rx_ring *rx,
			       const struct hermon_rx_buffer *buffer)
{
	dma_sync_single_range_for_device(rx->dev, page_pool_get_dma_addr(buffer->page),
					 buffer->offset + rx->headroom, rx->first_bytes, rx->direction);
}

struct sk_buff *hermon_rx_build_long_skb(struct hermon_rx_ring *rx, struct hermon_rx_buffer *buffer,
					 void *start, u32 bytes)
{
	u32 length = rx->first_bytes;
	struct sk_buff *skb = hermon_rx_build_skb(rx, start, rx->headroom, length);

	if (!skb)
		return NULL;
	for (bytes -= length; bytes; bytes -= length) {
		struct hermon_rx_buffer old;

		buffer += rx->mask + 1;
		old = *buffer;
		if (!hermon_rx_refill(rx, buffer, 0, REFILL_GFP)) {
			kfree_skb(skb);
			rx->stats->no_memory++;
			return NULL;
		}
		length = min(bytes, rx->chunk);
		dma_sync_single_range_for_cpu(rx->dev, page_pool_get_dma_addr(old.page), old.offset,
					      length, rx->direction);
		skb_add_rx_frag(skb, skb_shinfo(skb)->nr_frags, old.page, old.offset, length,
				rx->chunk);
	}
	return skb;
}

static int fill(struct hermon_rx_ring *rx, u32 key)
{
	const struct hermon_geometry *recv = &rx->ring.qp.recv;
	u32 slot, piece;

	for (slot = 0; slot < recv->wqes; slot++) {
		struct hw_wqe_pointer *wqe =
			hermon_buf_at(rx->ring.buf.pages, recv->offset + (slot << recv->shift));

		for (piece = 0; piece < rx->pieces; piece++) {
			struct hermon_rx_buffer *buffer = &rx->buffers[piece * recv->wqes + slot];

			buffer->pointer = &wqe[piece];
			if (!hermon_rx_refill(rx, buffer, piece ? 0 : rx->headroom, GFP_KERNEL))
				return -ENOMEM;
			wqe[piece].bytes = cpu_to_be32(piece ? rx->chunk : rx->first_bytes);
			wqe[piece].key = cpu_to_be32(key);
		}
		if (rx->excess)
			wqe[piece++] = (struct hw_wqe_pointer){
				cpu_to_be32(EXCESS_BYTES), cpu_to_be32(key),
				cpu_to_be64(rx->excess_dma),
			};
		if (piece < recv->sges)
			wqe[piece] = WQE_END_OF_LIST;
	}
	return 0;
}

static int alloc_tables(struct hermon_rx_ring *rx, struct hermon_queues *queues)
{
	u32 entries = queues->config.rx_entries;

	if (!hermon_geometry_recv(&rx->ring.qp.recv, &queues->hdev->caps, entries,
				  rx->pieces + queues->needs_excess))
		return -EINVAL;
	if (queues->needs_excess) {
		rx->excess = dma_alloc_coherent(rx->dev, EXCESS_BYTES, &rx->excess_dma, GFP_KERNEL);
		if (!rx->excess)
			return -ENOMEM;
	}
	rx->buffers = kvcalloc(entries * rx->pieces, sizeof(*rx->buffers), GFP_KERNEL);
	return rx->buffers ? 0 : -ENOMEM;
}

int hermon_rx_create(struct hermon_channel *channel, u32 qpn)
{
	const struct hermon_net_config *config = &channel->queues->config;
	struct hermon_net *net = channel->queues->net;
	struct hermon_rx_ring *rx;
	int err;

	rx = kvzalloc(sizeof(*rx), GFP_KERNEL);
	if (!rx)
		return -ENOMEM;
	channel->rx = rx;
	choose_layout(rx, config, net->link);
	rx->dev = net->hdev->dev;
	rx->stats = &net->rx_stats[channel->index];
	rx->ring.channel = channel;
	rx->ring.qp.source.number = qpn;
	rx->ring.qp.send = (struct hermon_geometry){ .wqes = 1, .shift = WQE_CHUNK_SHIFT };
	hermon_adaptive_init(rx);

	err = alloc_tables(rx, channel->queues);
	if (!err)
		err = hermon_ring_create(&rx->ring, config->rx_entries, config->rx_timestamps,
					 hermon_rx_moderation(rx));
	if (!err)
		err = create_pool(rx, channel);
	if (!err)
		err = fill(rx, net->domain->key);
	if (!err)
		err = net->link->start_rx(rx);
	if (!err)
		hermon_rx_publish(rx);
	return err;
}

void hermon_rx_destroy(struct hermon_rx_ring *rx)
{
	u32 i;

	cancel_delayed_work_sync(&rx->adaptive.work);
	hermon_ring_stop(&rx->ring);
	for (i = 0; rx->buffers && i < rx->ring.qp.recv.wqes * rx->pieces; i++)
		if (rx->buffers[i].page)
			page_pool_put_full_page(rx->pool, rx->buffers[i].page, false);
	for (; rx->spare_bytes; rx->spare_bytes -= rx->chunk)
		page_pool_put_full_page(rx->pool, rx->spare, false);
	if (xdp_rxq_info_is_reg(&rx->xdp))
		xdp_rxq_info_unreg(&rx->xdp);
	page_pool_destroy(rx->pool);
	hermon_ring_destroy(&rx->ring);
	if (rx->excess)
		dma_free_coherent(rx->dev, EXCESS_BYTES, rx->excess, rx->excess_dma);
	kvfree(rx->buffers);
	kvfree(rx);
}
