/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The queues of a network device. Each ring is a QP with a CQ of its own. A channel is one
 * NAPI instance, with the receive ring and the send ring of its number, where those exist.
 */
#ifndef HERMON_NET_QUEUES_H
#define HERMON_NET_QUEUES_H

#include <net/xdp.h>
#include <hermon/obj/cq.h>
#include <hermon/obj/wq.h>
#include "private.h"

struct hermon_ring {
	struct hermon_cq cq;
	struct hermon_channel *channel;
	/* The CQ's doorbell record, and after it the QP's. */
	__be32 *db;
	int armed;
	bool has_cq;
	struct hermon_qp qp;
	struct hermon_buf buf, cq_buf;
	dma_addr_t db_dma;
};

#define RING_QP_DB	(CQ_DB_BYTES / sizeof(__be32))

struct hermon_rx_buffer {
	struct page *page;
	u32 offset;
};

/* Every WQE always has its buffers: a frame goes up only once they have been replaced. */
struct hermon_rx_ring {
	struct hermon_ring ring;
	/* Frames received, free-running. */
	u32 count;
	/* A frame has @pieces buffers of @chunk bytes. The first also holds the skb's own data. */
	u32 pieces, chunk, headroom, first_bytes;
	/* CQE_TCP, and CQE_UDP if the hash covers its ports too. */
	u32 hashed_ports;
	bool strips_tags;
	/* The adapter returns our own multicast, and cannot tell it from the others'. */
	bool hears_itself;
	enum dma_data_direction direction;
	struct page_pool *pool;
	struct hermon_rx_stats *stats;
	struct xdp_rxq_info xdp;
	struct dim dim;
	u16 polls;
	struct hermon_rx_buffer *buffers;
	/* On a shared port, where the rest of a frame that is too long goes. */
	void *excess;
	dma_addr_t excess_dma;
};

enum hermon_tx_kind { TX_SKB, TX_XDP_MAPPED, TX_XDP_POOL };

/* Of the WQE that starts at one block. */
struct hermon_tx_slot {
	void *packet;
	u32 bytes;
	u8 kind;
	/* In segments, from the start of the WQE. */
	u8 first_pointer, end;
};

struct hermon_tx_ring {
	struct hermon_ring ring;
	struct netdev_queue *txq;
	struct hermon_tx_stats *stats;
	void __iomem *doorbell;
	u32 blocks;
	__be32 key;

	/* The queue's lock covers these. Counts are in blocks, and run free. */
	u32 head ____cacheline_aligned_in_smp;
	/* The last WQE, which gets its first word only when we know whether more follow. */
	struct hw_wqe_control *open;
	u32 open_word;
	bool has_sent_xdp;

	u32 tail ____cacheline_aligned_in_smp;
	struct hermon_tx_slot slots[];
};

struct hermon_channel {
	struct napi_struct napi;
	struct hermon_queues *queues;
	struct hermon_rx_ring *rx;
	struct hermon_tx_ring *tx;
	u32 index;
} ____cacheline_aligned_in_smp;

struct hermon_queues {
	struct hermon_net *net;
	struct hermon_dev *hdev;
	struct hermon_net_config config;
	/* A block of numbers: the receive rings', the send rings', the RSS QP's and one more. */
	u32 first_qpn;
	struct hermon_qp rss_qp;
	bool rss_running;
	bool broken;
	/* Other functions use the port, so the adapter must be told whom a frame is for. */
	bool shared;
	u32 count;
	struct hermon_channel channels[];
};

#define for_each_channel(queues, channel) \
	for (channel = (queues)->channels; channel < (queues)->channels + (queues)->count; channel++)

/* That QP stays in RESET, so frames that are steered to it are dropped. */
static inline u32 hermon_drop_qpn(const struct hermon_queues *queues)
{
	return queues->rss_qp.source.number + 1;
}

/* In any context. */
static inline void hermon_ring_broke(struct hermon_ring *ring)
{
	WRITE_ONCE(ring->channel->queues->broken, true);
	queue_work(system_long_wq, &ring->channel->queues->net->repair_work);
}

/* ring.c: the caller has set the channel, and the QP's number and geometry. */
int hermon_ring_create(struct hermon_ring *ring, u32 entries, bool timestamps,
		       struct hermon_moderation moderation);
void hermon_ring_context(const struct hermon_ring *ring, struct hw_qpc *context);
int hermon_ring_start(struct hermon_ring *ring, struct hermon_qp_transition *transition);
void hermon_ring_stop(struct hermon_ring *ring);
void hermon_ring_destroy(struct hermon_ring *ring);
void hermon_ring_arm(struct hermon_ring *ring);
void hermon_ring_report(struct hermon_ring *ring, const struct hw_cqe *cqe);

/* rx.c, rx_ring.c */
bool hermon_rx_fits_xdp(u32 mtu);
/* This and hermon_tx_create() set the channel's ring, which must be destroyed even after an error. */
int hermon_rx_create(struct hermon_channel *channel, u32 qpn);
struct hermon_moderation hermon_rx_moderation(const struct hermon_rx_ring *rx);
void hermon_rx_destroy(struct hermon_rx_ring *rx);
int hermon_rx_poll(struct hermon_rx_ring *rx, int budget);

static __always_inline struct hw_wqe_pointer *hermon_rx_wqe(const struct hermon_rx_ring *rx,
							    u32 slot)
{
	const struct hermon_geometry *recv = &rx->ring.qp.recv;

	return hermon_buf_at(rx->ring.buf.pages, recv->offset + (slot << recv->shift));
}

/* Gives a WQE a new buffer, and leaves the old one to the caller. */
static __always_inline bool hermon_rx_refill(struct hermon_rx_ring *rx, u32 slot, u32 piece,
					     gfp_t gfp)
{
	unsigned int offset;
	struct page *page = page_pool_alloc_frag(rx->pool, &offset, rx->chunk, gfp);

	if (unlikely(!page))
		return false;
	rx->buffers[slot * rx->pieces + piece] = (struct hermon_rx_buffer){ page, offset };
	hermon_rx_wqe(rx, slot)[piece].address =
		cpu_to_be64(page_pool_get_dma_addr(page) + offset + (piece ? 0 : rx->headroom));
	return true;
}

/* One WQE is held back, so that the CQ has more entries than can complete. */
static __always_inline void hermon_rx_publish(struct hermon_rx_ring *rx)
{
	hermon_rq_publish(&rx->ring.db[RING_QP_DB], rx->count + rx->ring.qp.recv.wqes - 1);
}

/* tx.c */
int hermon_tx_create(struct hermon_channel *channel, u32 qpn);
void hermon_tx_destroy(struct hermon_tx_ring *tx);
void hermon_tx_poll(struct hermon_tx_ring *tx, int budget);
/* Under the queue's lock. */
void hermon_tx_flush(struct hermon_tx_ring *tx);
netdev_tx_t hermon_xmit(struct sk_buff *skb, struct net_device *netdev);
/* The frame comes back to the port without leaving it. */
void hermon_xmit_to_self(struct hermon_tx_ring *tx, struct sk_buff *skb);
/* Returns how many of the frames it took. */
int hermon_tx_frames(struct hermon_queues *queues, u32 hint, struct xdp_frame **frames, int count,
		     enum hermon_tx_kind kind);
netdev_features_t hermon_features_check(struct sk_buff *skb, struct net_device *netdev,
					netdev_features_t features);

static inline bool hermon_tx_is_idle(const struct hermon_tx_ring *tx)
{
	return READ_ONCE(tx->head) == READ_ONCE(tx->tail);
}

/* queues.c */
struct hermon_queues *hermon_queues_create(struct hermon_net *net,
					   const struct hermon_net_config *config);
void hermon_queues_destroy(struct hermon_queues *queues);
void hermon_queues_enable(struct hermon_queues *queues);
void hermon_queues_disable(struct hermon_queues *queues);
/* Applies the device's settings. */
int hermon_queues_moderate(struct hermon_queues *queues);

#endif
