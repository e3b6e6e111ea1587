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
	struct hw_wqe_pointer *pointer;
};

/* See moderation.c. The poll counts @polls, and starts the worker when they reach @next_sample. */
struct hermon_adaptive {
	u32 polls, next_sample;
	struct delayed_work work;
	/* The rest is the worker's. */
	u8 level, failed_trials;
	u32 last_polls;
	u64 last_packets;
	ktime_t last_time;
};

/* A frame that XDP sends back from its receive buffer. */
struct hermon_xdp_buffer {
	struct page *page;
	u32 offset, bytes;
};

/* Every WQE always has its buffers: a packet goes up only once they have been replaced. */
struct hermon_rx_ring {
	struct hermon_ring ring;
	/* A packet has @pieces buffers of @chunk bytes. The first also holds the skb's own data. */
	u32 pieces, chunk, headroom, first_bytes;
	u32 longest_packet;
	/* The number of WQEs, less one. */
	u32 mask;
	/* CQE_TCP, and CQE_UDP if the hash covers its ports too. */
	u32 hashed_ports;
	bool strips_tags;
	/* The adapter returns our own multicast, and cannot tell it from the others'. */
	bool hears_itself;
	enum dma_data_direction direction;
	struct device *dev;
	struct page_pool *pool;
	/* The page that is being divided, of which the first bytes are left. */
	struct page *spare;
	u32 spare_bytes, chunks_per_page;
	struct hermon_rx_stats *stats;
	/* The first buffer of each WQE, then the second of each, and so on. */
	struct hermon_rx_buffer *buffers;
	struct hermon_adaptive adaptive;
	/* If the port lets in longer packets than ours, where the rest of one goes. */
	void *excess;
	dma_addr_t excess_dma;
	struct xdp_rxq_info xdp;
	/* Enough for a whole poll, so that it takes one doorbell. */
	struct hermon_xdp_buffer xdp_returns[NAPI_POLL_WEIGHT];
};

/* The skbs come first. */
enum hermon_tx_kind { TX_LINEAR, TX_GATHERED, TX_XDP_MAPPED, TX_XDP_POOL, TX_NOP };

/* A block, and the WQE that starts there. */
struct hermon_tx_slot {
	void *wqe;
	union {
		void *packet;
		/* For TX_XDP_POOL. */
		struct page *page;
	};
	u32 bytes;
	u8 kind;
	/* For TX_GATHERED: in segments, from the start of the WQE. */
	u8 first_pointer, end;
};

struct hermon_tx_ring {
	struct hermon_ring ring;
	struct hermon_dev *hdev;
	struct device *dev;
	struct netdev_queue *txq;
	struct hermon_tx_stats *stats;
	void __iomem *doorbell;
	u32 doorbell_word;
	/* How many blocks there are, and how many may be in use. */
	u32 blocks, capacity;
	/* So many blocks in a row may be unsignalled. */
	u32 longest_run;
	__be32 key;

	/* The link sets these. The first counts segments. */
	u32 first_data, nop_flags, longest_frame;
	/* Each frame needs a look: for its destination, or for a time stamp. */
	bool has_extras;
	/* For IPoIB, with its port, PD and Q_Key. */
	struct hw_wqe_datagram datagram;

	/* The queue's lock covers these. Counts are in blocks, and run free. */
	u32 head ____cacheline_aligned_in_smp;
	/* The end of the last signalled WQE, and whether the poll has yet to follow it up. */
	u32 signalled;
	bool completion_due;

	/* These are the poll's. */
	u32 tail ____cacheline_aligned_in_smp;
	/* The WQEs that start before this are complete. Netpoll may leave some of them. */
	u32 completed;
	u32 retired_skbs, retired_bytes;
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
	/* While it has rings: a block of numbers for those, for the RSS QP and for one more. */
	u32 first_qpn;
	struct hermon_qp rss_qp;
	bool broken;
	/* Other functions use the port, so the adapter must be told whom a frame is for. */
	bool shared;
	/* The port may let in longer packets than the rings hold. */
	bool needs_excess;
	u32 count;
	struct hermon_channel channels[];
};

/* What differs between Ethernet and IPoIB. */
struct hermon_net_link {
	int (*poll)(struct napi_struct *napi, int budget);
	/* After an error the old settings hold. */
	int (*reconfigure)(struct hermon_net *net, const struct hermon_net_config *config);
	int (*moderate)(struct hermon_queues *queues);
	/* Each starts the QP of a ring that has its memory. The receive rings are first. */
	int (*start_rx)(struct hermon_rx_ring *rx);
	int (*start_tx)(struct hermon_tx_ring *tx);
	/* What a received packet has besides the MTU, and what aligns its IP header. */
	u32 overhead, padding;
	u32 send_shift;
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
/* Adds the PD, the doorbell page, the CQ and the memory. */
void hermon_ring_context(const struct hermon_ring *ring, struct hw_qpc *context);
int hermon_ring_start(struct hermon_ring *ring, struct hermon_qp_transition *transition);
void hermon_ring_stop(struct hermon_ring *ring);
void hermon_ring_destroy(struct hermon_ring *ring);
void hermon_ring_arm(struct hermon_ring *ring);
void hermon_ring_report(struct hermon_ring *ring, const struct hw_cqe *cqe);

/* moderation.c */
void hermon_adaptive_init(struct hermon_rx_ring *rx);
struct hermon_moderation hermon_rx_moderation(const struct hermon_rx_ring *rx);
/* Applies the device's settings. */
int hermon_queues_moderate(struct hermon_queues *queues);

#define ADAPTIVE_RETRY_POLLS	256

/* The worker may set a count that has already passed, so a late one is retried. */
static __always_inline void hermon_adaptive_count(struct hermon_adaptive *state)
{
	s32 late = state->polls - READ_ONCE(state->next_sample);

	WRITE_ONCE(state->polls, state->polls + 1);
	if (unlikely(late >= 0) && late % ADAPTIVE_RETRY_POLLS == 0)
		mod_delayed_work(system_long_wq, &state->work, 0);
}

/* rx_ring.c */
bool hermon_rx_fits_xdp(u32 mtu);
/* This and hermon_tx_create() set the channel's ring, which must be destroyed even after an error. */
int hermon_rx_create(struct hermon_channel *channel, u32 qpn);
void hermon_rx_destroy(struct hermon_rx_ring *rx);

/* tx_ring.c */
int hermon_tx_create(struct hermon_channel *channel, u32 qpn);
void hermon_tx_destroy(struct hermon_tx_ring *tx);
void hermon_tx_poll(struct hermon_tx_ring *tx, int budget);
/* Sees to it that all WQEs are sent, and complete. */
void hermon_tx_flush(struct hermon_tx_ring *tx);

static inline bool hermon_tx_is_idle(const struct hermon_tx_ring *tx)
{
	return READ_ONCE(tx->head) == READ_ONCE(tx->tail);
}

/* queues.c: the channels come and go under the RTNL, but their rings need not. */
struct hermon_queues *hermon_queues_alloc(struct hermon_net *net,
					  const struct hermon_net_config *config);
void hermon_queues_free(struct hermon_queues *queues);
void hermon_queues_set_napi(struct hermon_queues *queues, bool attach);
int hermon_rings_create(struct hermon_queues *queues, u32 send_qpn);
void hermon_rings_destroy(struct hermon_queues *queues);
void hermon_queues_enable(struct hermon_queues *queues);
void hermon_queues_disable(struct hermon_queues *queues);
/* Not for long: a port that is paused sends nothing. */
void hermon_queues_drain(struct hermon_queues *queues, bool receive);
void hermon_start_sending(struct hermon_net *net);
void hermon_stop_sending(struct hermon_net *net);
/* The end of a poll that has received @done packets. */
int hermon_poll_done(struct hermon_channel *channel, int done, int budget);

/* rx.c, tx.c and eth_queues.c are Ethernet's. */
int hermon_eth_poll(struct napi_struct *napi, int budget);
netdev_tx_t hermon_xmit(struct sk_buff *skb, struct net_device *netdev);
/* The frame comes back to the port without leaving it. */
void hermon_xmit_to_self(struct hermon_tx_ring *tx, struct sk_buff *skb);
/* Each returns how many it sent. The first frees the others. */
int hermon_xdp_tx(struct hermon_channel *channel, const struct hermon_xdp_buffer *frames, int count);
int hermon_xdp_xmit_frames(struct hermon_queues *queues, struct xdp_frame **frames, int count);
netdev_features_t hermon_features_check(struct sk_buff *skb, struct net_device *netdev,
					netdev_features_t features);
int hermon_eth_start_rx(struct hermon_rx_ring *rx);
int hermon_eth_start_tx(struct hermon_tx_ring *tx);
struct hermon_queues *hermon_eth_queues_create(struct hermon_net *net,
					       const struct hermon_net_config *config);
void hermon_eth_queues_destroy(struct hermon_queues *queues);

/* ipoib_traffic.c */
#define IPOIB_HEADER_BYTES	4
#define IPOIB_OVERHEAD		(sizeof(struct ib_grh) + IPOIB_HEADER_BYTES)
#define IPOIB_SEND_SHIFT	9

int hermon_ipoib_poll(struct napi_struct *napi, int budget);

#endif
