// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates a receive ring, with its page pool and its adaptive moderation. */

#include "queues.h"

#define SKB_TAIL_BYTES	SKB_DATA_ALIGN(sizeof(struct skb_shared_info))
/* More than any port lets in. */
#define EXCESS_BYTES	SZ_16K

bool hermon_rx_fits_xdp(u32 mtu)
{
	return XDP_PACKET_HEADROOM + mtu + HERMON_FRAME_OVERHEAD + SKB_TAIL_BYTES <= PAGE_SIZE;
}

/*
 * A WQE holds whatever the port lets in, since a longer frame might stop the QP. Other
 * functions may have a larger MTU, so on a shared port each WQE ends in one common buffer.
 */
static void choose_layout(struct hermon_rx_ring *rx, const struct hermon_net_config *config)
{
	u32 frame = config->mtu + HERMON_FRAME_OVERHEAD;

	rx->headroom = config->xdp ? XDP_PACKET_HEADROOM : NET_SKB_PAD + NET_IP_ALIGN;
	rx->chunk = min(roundup_pow_of_two(rx->headroom + frame + SKB_TAIL_BYTES), PAGE_SIZE);
	rx->first_bytes = rx->chunk - rx->headroom - SKB_TAIL_BYTES;
	rx->pieces = 1 + DIV_ROUND_UP(frame - min(frame, rx->first_bytes), rx->chunk);
	rx->direction = config->xdp ? DMA_BIDIRECTIONAL : DMA_FROM_DEVICE;
}

static int create_pool(struct hermon_rx_ring *rx, struct hermon_channel *channel)
{
	struct device *dev = channel->queues->hdev->dev;
	struct page_pool_params params = {
		.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV | PP_FLAG_PAGE_FRAG,
		.pool_size = PFN_UP(rx->ring.qp.recv.wqes * rx->pieces * rx->chunk),
		.nid = dev_to_node(dev), .dev = dev, .dma_dir = rx->direction, .max_len = PAGE_SIZE,
		COMPAT_POOL_OWNER(&channel->napi)
	};
	struct page_pool *pool;
	int err;

	params.pool_size = min(params.pool_size, HERMON_MAX_RING);
	pool = page_pool_create(&params);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	rx->pool = pool;
	err = xdp_rxq_info_reg(&rx->xdp, channel->napi.dev, channel->index, channel->napi.napi_id);
	if (err)
		return err;
	return xdp_rxq_info_reg_mem_model(&rx->xdp, MEM_TYPE_PAGE_POOL, pool);
}

static int fill(struct hermon_rx_ring *rx, u32 key)
{
	const struct hermon_geometry *recv = &rx->ring.qp.recv;
	u32 slot, piece;

	for (slot = 0; slot < recv->wqes; slot++) {
		struct hw_wqe_pointer *wqe = hermon_rx_wqe(rx, slot);

		for (piece = 0; piece < rx->pieces; piece++) {
			if (!hermon_rx_refill(rx, slot, piece, GFP_KERNEL))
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

struct hermon_moderation hermon_rx_moderation(const struct hermon_rx_ring *rx)
{
	const struct hermon_net *net = rx->ring.channel->queues->net;
	struct dim_cq_moder profile = net_dim_get_rx_moderation(rx->dim.mode, rx->dim.profile_ix);

	if (!READ_ONCE(net->adaptive))
		return net->rx_moderation;
	return (struct hermon_moderation){ profile.pkts, profile.usec };
}

static void adapt(struct work_struct *work)
{
	struct hermon_rx_ring *rx = container_of(work, struct hermon_rx_ring, dim.work);
	struct hermon_moderation moderation = hermon_rx_moderation(rx);

	hermon_cq_moderate(rx->ring.channel->queues->hdev, &rx->ring.cq, moderation.frames,
			   moderation.usecs);
	rx->dim.state = DIM_START_MEASURE;
}

/* A time stamp takes the tag's place in the CQE, and an XDP program must see the whole frame. */
static bool may_strip(const struct hermon_dev *hdev, const struct hermon_net_config *config)
{
	return config->strip_tags && !config->rx_timestamps && !config->xdp &&
	       !hermon_can(&hdev->caps, CAN_SKIP_OUTER_TAG);
}

static int start(struct hermon_rx_ring *rx, struct hermon_dev *hdev)
{
	struct hermon_port *port = rx->ring.channel->queues->net->port;
	struct hermon_qp_transition transition = {};
	struct hw_qp_path *path = &transition.box.context.primary;
	int err;

	hermon_eth_receive_context(hdev, &transition.box.context, rx->strips_tags);
	if (rx->ring.channel->queues->shared) {
		rx->hears_itself = hermon_eth_source_counter_set(port) == PATH_NO_COUNTER_SET;
		hw_put(path, PATH_DROP_OWN_MULTICAST, !rx->hears_itself);
		hw_put(path, PATH_SOURCE_BY_COUNTER, !rx->hears_itself);
	}
	err = hermon_ring_start(&rx->ring, &transition);
	if (!err)
		hermon_rx_publish(rx);
	return err;
}

int hermon_rx_create(struct hermon_channel *channel, u32 qpn)
{
	const struct hermon_net_config *config = &channel->queues->config;
	struct hermon_dev *hdev = channel->queues->hdev;
	struct hermon_rx_ring *rx;
	int err;

	rx = kvzalloc(sizeof(*rx), GFP_KERNEL);
	if (!rx)
		return -ENOMEM;
	channel->rx = rx;
	choose_layout(rx, config);
	rx->strips_tags = may_strip(hdev, config);
	rx->hashed_ports = CQE_TCP | (config->rss.fields & RSS_UDP_IPV4 ? CQE_UDP : 0);
	rx->stats = &channel->queues->net->rx_stats[channel->index];
	INIT_WORK(&rx->dim.work, adapt);
	rx->ring.channel = channel;
	rx->ring.qp.source.number = qpn;
	rx->ring.qp.send = (struct hermon_geometry){ .wqes = 1, .shift = WQE_CHUNK_SHIFT };
	if (!hermon_geometry_recv(&rx->ring.qp.recv, &hdev->caps, config->rx_entries,
				  rx->pieces + channel->queues->shared))
		return -EINVAL;
	if (channel->queues->shared) {
		rx->excess = dma_alloc_coherent(hdev->dev, EXCESS_BYTES, &rx->excess_dma,
						GFP_KERNEL);
		if (!rx->excess)
			return -ENOMEM;
	}
	rx->buffers = kvcalloc(config->rx_entries * rx->pieces, sizeof(*rx->buffers), GFP_KERNEL);
	if (!rx->buffers)
		return -ENOMEM;

	err = hermon_ring_create(&rx->ring, config->rx_entries, config->rx_timestamps,
				 hermon_rx_moderation(rx));
	if (!err)
		err = create_pool(rx, channel);
	if (!err)
		err = fill(rx, hdev->nets->domain.key);
	return err ? err : start(rx, hdev);
}

void hermon_rx_destroy(struct hermon_rx_ring *rx)
{
	u32 i;

	cancel_work_sync(&rx->dim.work);
	hermon_ring_stop(&rx->ring);
	for (i = 0; rx->buffers && i < rx->ring.qp.recv.wqes * rx->pieces; i++)
		if (rx->buffers[i].page)
			page_pool_put_full_page(rx->pool, rx->buffers[i].page, false);
	if (xdp_rxq_info_is_reg(&rx->xdp))
		xdp_rxq_info_unreg(&rx->xdp);
	page_pool_destroy(rx->pool);
	hermon_ring_destroy(&rx->ring);
	if (rx->excess)
		dma_free_coherent(rx->ring.channel->queues->hdev->dev, EXCESS_BYTES, rx->excess,
				  rx->excess_dma);
	kvfree(rx->buffers);
	kvfree(rx);
}
