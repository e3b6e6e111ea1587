/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What every way of receiving shares. Each completion is for the next WQE. */
#ifndef HERMON_NET_RX_H
#define HERMON_NET_RX_H

#include "queues.h"

#define REFILL_GFP	(GFP_ATOMIC | __GFP_NOWARN)

/* rx_ring.c */
/* Gives the adapter the CQEs that have been read, and the WQEs that have been refilled. */
void hermon_rx_publish(struct hermon_rx_ring *rx);
void hermon_rx_sync_for_device(const struct hermon_rx_ring *rx,
			       const struct hermon_rx_buffer *buffer);
/* As hermon_rx_build_skb(), for a packet that goes on past the first @buffer of its WQE. */
struct sk_buff *hermon_rx_build_long_skb(struct hermon_rx_ring *rx, struct hermon_rx_buffer *buffer,
					 void *start, u32 bytes);

/* Gives a WQE a new buffer, and leaves the old one to the caller. */
static __always_inline bool hermon_rx_refill(struct hermon_rx_ring *rx,
					     struct hermon_rx_buffer *buffer, u32 headroom, gfp_t gfp)
{
	u32 offset = rx->spare_bytes;
	struct page *page = rx->spare;

	/* Our chunks divide a page, which page_pool_alloc_frag() would find out for each. */
	if (!offset) {
		page = page_pool_alloc_pages(rx->pool, gfp);
		if (unlikely(!page))
			return false;
		page_pool_fragment_page(page, rx->chunks_per_page);
		rx->spare = page;
		offset = PAGE_SIZE;
	}
	offset -= rx->chunk;
	rx->spare_bytes = offset;
	buffer->page = page;
	buffer->offset = offset;
	buffer->pointer->address = cpu_to_be64(page_pool_get_dma_addr(page) + offset + headroom);
	return true;
}

static __always_inline void hermon_rx_sync(const struct hermon_rx_ring *rx,
					   const struct hermon_rx_buffer *buffer, u32 bytes)
{
	if (compat_dma_needs_sync(rx->dev))
		dma_sync_single_range_for_cpu(rx->dev, page_pool_get_dma_addr(buffer->page),
					      buffer->offset + rx->headroom, bytes, rx->direction);
}

/* The first buffer stays in its WQE, after the CPU has had it. */
static __always_inline void hermon_rx_reuse(const struct hermon_rx_ring *rx,
					    const struct hermon_rx_buffer *buffer)
{
	if (compat_dma_needs_sync(rx->dev))
		hermon_rx_sync_for_device(rx, buffer);
}

static __always_inline void *hermon_rx_start(const struct hermon_rx_buffer *buffer)
{
	return page_address(buffer->page) + buffer->offset;
}

/* Takes the first buffer out of its WQE. If there is none to replace it, the packet is dropped. */
static __always_inline bool hermon_rx_take(struct hermon_rx_ring *rx,
					   struct hermon_rx_buffer *buffer)
{
	if (likely(hermon_rx_refill(rx, buffer, rx->headroom, REFILL_GFP)))
		return true;
	rx->stats->no_memory++;
	hermon_rx_reuse(rx, buffer);
	return false;
}

/* Consumes the buffer at @start, whose packet begins @skip bytes in. */
static __always_inline struct sk_buff *hermon_rx_build_skb(struct hermon_rx_ring *rx, void *start,
							   u32 skip, u32 bytes)
{
	struct sk_buff *skb = napi_build_skb(start, rx->chunk);

	if (unlikely(!skb)) {
		page_pool_recycle_direct(rx->pool, virt_to_page(start));
		rx->stats->no_memory++;
		return NULL;
	}
	skb_mark_for_recycle(skb);
	skb_reserve(skb, skip);
	__skb_put(skb, bytes);
	return skb;
}

/* The same for the packet of @bytes that has just been received at @start, in any pieces. */
static __always_inline struct sk_buff *hermon_rx_make_skb(struct hermon_rx_ring *rx,
							  struct hermon_rx_buffer *buffer,
							  void *start, u32 bytes)
{
	if (!hermon_rx_take(rx, buffer))
		return NULL;
	if (unlikely(bytes > rx->first_bytes))
		return hermon_rx_build_long_skb(rx, buffer, start, bytes);
	return hermon_rx_build_skb(rx, start, rx->headroom, bytes);
}

/* Gives @receive each packet of at least @shortest bytes that has none of the bits @faults. */
static __always_inline int
hermon_rx_poll(struct hermon_rx_ring *rx, int budget, u32 shortest, u32 faults, void *context,
	       void (*receive)(struct hermon_rx_ring *rx, void *context, const struct hw_cqe *cqe,
			       struct hermon_rx_buffer *buffer, u32 bytes))
{
	const struct hw_cqe *cqe;
	int left;
	u8 flags;

	for (left = budget; left && hermon_cq_take(&rx->ring.cq, &cqe, &flags); left--) {
		u32 slot = (hermon_cq_consumed(&rx->ring.cq) - 1) & rx->mask;
		u32 bytes = be32_to_cpu(cqe->bytes);

		if (unlikely((flags & CQE_OPCODE) == CQE_ERROR))
			hermon_ring_report(&rx->ring, cqe);
		else if (unlikely(cqe->offload & cpu_to_be32(faults) || bytes < shortest ||
				  bytes > rx->longest_packet))
			rx->stats->errors++;
		else
			receive(rx, context, cqe, &rx->buffers[slot], bytes);
	}
	if (left < budget)
		hermon_rx_publish(rx);
	return budget - left;
}

#endif
