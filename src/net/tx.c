// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends frames, for the stack and for XDP. A WQE takes as many 64-byte blocks as it needs, and
 * may wrap. The adapter reads ahead, so each free block starts with a stamp: see obj/wqe.h.
 * Only the last WQE of a batch asks for a completion.
 */

#include <linux/etherdevice.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/tcp.h>
#include <net/vxlan.h>
#include "queues.h"

#define BLOCK_SEGMENTS	(WQE_CHUNK_BYTES / WQE_SEGMENT_BYTES)
#define MAX_WQE_BLOCKS	DIV_ROUND_UP(WQE_SEGMENTS, BLOCK_SEGMENTS)
/* XDP leaves this much too, so that it cannot keep the stack's queue stopped. */
#define WAKE_BLOCKS	(2 * MAX_WQE_BLOCKS)
/* With the control segment and the longest headers, and within every card's limits. */
#define MAX_POINTERS	min_t(u32, MAX_SKB_FRAGS + 1, 32)

/* A WQE before it is written. Nothing can fail after this is complete. */
struct draft {
	u32 opcode, size, flags, mac_low;
	u32 header_bytes, mss;
	const void *headers;
	u32 count;
	struct {
		dma_addr_t address;
		u32 bytes;
	} pointers[MAX_SKB_FRAGS + 1];
};

static void *segment_at(const struct hermon_tx_ring *tx, u32 block, u32 segment)
{
	u32 offset = (block << WQE_CHUNK_SHIFT) + (segment << WQE_SEGMENT_SHIFT);

	return hermon_buf_at(tx->ring.buf.pages, offset & ((tx->blocks << WQE_CHUNK_SHIFT) - 1));
}

static u32 owner_of(const struct hermon_tx_ring *tx, u32 block)
{
	return block & tx->blocks ? WQE_OWNER : 0;
}

static u32 room(const struct hermon_tx_ring *tx)
{
	/* Pairs with hermon_tx_poll(): the blocks before the tail have their stamps. */
	u32 used = READ_ONCE(tx->head) - smp_load_acquire(&tx->tail);

	return tx->blocks - hermon_headroom(WQE_CHUNK_SHIFT) - used;
}

static void commit(struct hermon_tx_ring *tx)
{
	/* The whole WQE, its data and the head before the owner bit. */
	dma_wmb();
	WRITE_ONCE(tx->open->opcode, cpu_to_be32(tx->open_word));
}

void hermon_tx_flush(struct hermon_tx_ring *tx)
{
	if (!tx->open)
		return;
	tx->open->flags |= cpu_to_be32(WQE_SIGNAL);
	commit(tx);
	tx->open = NULL;
	if (likely(!hermon_failed(tx->ring.channel->queues->hdev)))
		hw_write32(FIELD_PREP(SEND_DOORBELL_QP, tx->ring.qp.source.number), tx->doorbell);
}

/* Returns the number of segments. No stamp guards these bytes, so the adapter reads them again. */
static u32 write_headers(struct hermon_tx_ring *tx, const struct draft *draft)
{
	__be32 *word = segment_at(tx, tx->head, 1);
	u32 piece = WQE_CHUNK_BYTES - sizeof(struct hw_wqe_control) - sizeof(*word);
	u32 done = 0, block = tx->head;
	void *to = word + 1;

	*word = cpu_to_be32(FIELD_PREP(WQE_LSO_MSS, draft->mss) | draft->header_bytes);
	for (; done < draft->header_bytes; done += piece, piece = WQE_CHUNK_BYTES) {
		memcpy(to, draft->headers + done, min(piece, draft->header_bytes - done));
		to = segment_at(tx, ++block, 0);
	}
	return DIV_ROUND_UP(sizeof(*word) + draft->header_bytes, WQE_SEGMENT_BYTES);
}

static __always_inline void post(struct hermon_tx_ring *tx, const struct draft *draft, void *packet,
				 u32 bytes, enum hermon_tx_kind kind)
{
	struct hw_wqe_control *control = segment_at(tx, tx->head, 0);
	u32 first = 1 + (draft->mss ? write_headers(tx, draft) : 0);
	u32 end = first + draft->count, i;

	for (i = draft->count; i--;) {
		struct hw_wqe_pointer *pointer = segment_at(tx, tx->head, first + i);

		pointer->address = cpu_to_be64(draft->pointers[i].address);
		pointer->key = tx->key;
		/* The rest of a block before the word that replaces its stamp. */
		if (!((first + i) % BLOCK_SEGMENTS))
			dma_wmb();
		WRITE_ONCE(pointer->bytes, cpu_to_be32(draft->pointers[i].bytes));
	}
	control->size = cpu_to_be32(draft->size | end);
	control->flags = cpu_to_be32(draft->flags | WQE_NO_ICRC);
	control->immediate = cpu_to_be32(draft->mac_low);
	tx->slots[tx->head & (tx->blocks - 1)] =
		(struct hermon_tx_slot){ packet, bytes, kind, first, end };

	if (tx->open)
		commit(tx);
	tx->open = control;
	tx->open_word = draft->opcode | owner_of(tx, tx->head);
	/* Pairs with hermon_tx_poll(), which then reads the slot. */
	smp_store_release(&tx->head, tx->head + DIV_ROUND_UP(end, BLOCK_SEGMENTS));
}

static u32 header_bytes_of(const struct sk_buff *skb)
{
	return skb->encapsulation ? skb_inner_tcp_all_headers(skb) : skb_tcp_all_headers(skb);
}

/* The adapter finds the headers by itself. How far it follows IPv6's extensions is unknown. */
static bool is_plain_ip(const struct sk_buff *skb, u32 network_bytes, const struct iphdr *ip)
{
	if (skb_vlan_tagged_multi((struct sk_buff *)skb) || skb->protocol == htons(ETH_P_8021AD) ||
	    (skb_vlan_tag_present(skb) && skb->vlan_proto != htons(ETH_P_8021Q)))
		return false;
	return ip->version == 4 || network_bytes == sizeof(struct ipv6hdr);
}

static bool can_parse(struct hermon_net *net, struct sk_buff *skb)
{
	u32 start = skb_checksum_start_offset(skb);

	if (start > skb_headlen(skb) || skb_network_offset(skb) >= skb_headlen(skb))
		return false;
	if (!skb->encapsulation)
		return is_plain_ip(skb, start - skb_network_offset(skb), ip_hdr(skb));
	return vlan_get_protocol(skb) == htons(ETH_P_IP) && ip_hdr(skb)->protocol == IPPROTO_UDP &&
	       ntohs(udp_hdr(skb)->dest) == READ_ONCE(net->hdev->nets->vxlan_port) &&
	       is_plain_ip(skb, start - skb_inner_network_offset(skb), inner_ip_hdr(skb));
}

netdev_features_t hermon_features_check(struct sk_buff *skb, struct net_device *netdev,
					netdev_features_t features)
{
	struct hermon_net *net = to_net(netdev);

	features = vxlan_features_check(skb, vlan_features_check(skb, features));
	if (skb->ip_summed == CHECKSUM_PARTIAL && !can_parse(net, skb))
		features &= ~(NETIF_F_CSUM_MASK | NETIF_F_GSO_MASK);
	if (skb_shinfo(skb)->nr_frags >= min(MAX_POINTERS, net->hdev->caps.sges))
		features &= ~(NETIF_F_SG | NETIF_F_GSO_MASK);
	/* The adapter makes no segment of headers alone. */
	if (skb_is_gso(skb) && skb_shinfo(skb)->gso_type & (SKB_GSO_TCPV4 | SKB_GSO_TCPV6) &&
	    features & NETIF_F_GSO_MASK &&
	    header_bytes_of(skb) > min3(WQE_MAX_FRAME_HEADERS, skb_headlen(skb), skb->len - 1))
		features &= ~NETIF_F_GSO_MASK;
	return features;
}

/* Returns the length of the longest frame that the skb makes, without its FCS. */
static u32 describe(struct hermon_tx_ring *tx, struct sk_buff *skb, struct draft *draft)
{
	u32 longest = skb->len;

	draft->opcode = WQE_SEND;
	draft->size = 0;
	draft->header_bytes = 0;
	draft->mss = skb_shinfo(skb)->gso_size;
	if (draft->mss) {
		draft->opcode = WQE_LSO | WQE_READ_AGAIN;
		draft->headers = skb->data;
		draft->header_bytes = header_bytes_of(skb);
		longest = min(longest, draft->header_bytes + draft->mss);
		tx->stats->segmented++;
	}
	if (skb->ip_summed == CHECKSUM_PARTIAL) {
		draft->opcode |= skb->encapsulation ? WQE_INNER_CHECKSUMS : 0;
		draft->flags |= skb->encapsulation ? WQE_IP_CHECKSUM : WQE_CHECKSUMS;
		tx->stats->checksums++;
	}
	if (!skb_vlan_tag_present(skb))
		return longest;
	draft->size = FIELD_PREP(WQE_TAG, skb_vlan_tag_get(skb)) | WQE_INSERT_TAG;
	return longest + VLAN_HLEN;
}

static bool add_pointer(struct device *dev, struct draft *draft, dma_addr_t address, u32 bytes)
{
	if (likely(!dma_mapping_error(dev, address))) {
		draft->pointers[draft->count].address = address;
		draft->pointers[draft->count++].bytes = bytes;
		return true;
	}
	while (draft->count--)
		dma_unmap_page(dev, draft->pointers[draft->count].address,
			       draft->pointers[draft->count].bytes, DMA_TO_DEVICE);
	return false;
}

/* To the adapter, a length of 0 means 2 GiB. */
static bool map(struct device *dev, struct sk_buff *skb, struct draft *draft)
{
	u32 bytes = skb_headlen(skb) - draft->header_bytes, i;

	draft->count = 0;
	if (bytes && !add_pointer(dev, draft, dma_map_single(dev, skb->data + draft->header_bytes,
							     bytes, DMA_TO_DEVICE), bytes))
		return false;
	for (i = 0; i < skb_shinfo(skb)->nr_frags; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];

		bytes = skb_frag_size(frag);
		if (bytes && !add_pointer(dev, draft,
					  skb_frag_dma_map(dev, frag, 0, bytes, DMA_TO_DEVICE), bytes))
			return false;
	}
	return true;
}

static bool is_too_long(const struct hermon_queues *queues, u32 frame_bytes)
{
	return frame_bytes + ETH_FCS_LEN > queues->config.mtu + HERMON_FRAME_OVERHEAD;
}

static void stop_if_full(struct hermon_tx_ring *tx)
{
	if (likely(room(tx) >= MAX_WQE_BLOCKS))
		return;
	netif_tx_stop_queue(tx->txq);
	tx->stats->stops++;
	/* Pairs with hermon_tx_poll(): it sees the queue stopped, or we see the room. */
	smp_mb__after_atomic();
	if (room(tx) >= WAKE_BLOCKS)
		netif_tx_start_queue(tx->txq);
}

/* The caller has set the draft's flags and MAC. */
static __always_inline void send(struct hermon_tx_ring *tx, struct sk_buff *skb,
				 struct draft *draft, bool more)
{
	struct hermon_queues *queues = tx->ring.channel->queues;
	struct skb_shared_info *info;
	u32 frames, bytes;

	if (unlikely(__skb_put_padto(skb, WQE_LEAST_FRAME_BYTES, false) ||
		     is_too_long(queues, describe(tx, skb, draft)) ||
		     !map(queues->hdev->dev, skb, draft))) {
		dev_kfree_skb_any(skb);
		tx->stats->dropped++;
		hermon_tx_flush(tx);
		return;
	}
	info = skb_shinfo(skb);
	if (unlikely(info->tx_flags & SKBTX_HW_TSTAMP) && queues->config.tx_timestamps) {
		info->tx_flags |= SKBTX_IN_PROGRESS;
		draft->flags |= WQE_SIGNAL;
	}
	frames = max_t(u32, info->gso_segs, 1);
	bytes = skb->len + (frames - 1) * draft->header_bytes;
	tx->stats->packets += draft->mss ? frames : 1;
	tx->stats->bytes += bytes;
	skb_tx_timestamp(skb);
	post(tx, draft, skb, bytes, TX_SKB);
	stop_if_full(tx);
	if (__netdev_tx_sent_queue(tx->txq, bytes, more))
		hermon_tx_flush(tx);
}

/* With this the adapter also loops the frame back, if any function on the port wants it. */
static void name_destination(struct draft *draft, const u8 *frame)
{
	u64 mac = ether_addr_to_u64(frame);

	draft->flags = (draft->flags & ~WQE_MAC_HIGH) | FIELD_PREP(WQE_MAC_HIGH, mac >> 32);
	draft->mac_low = mac;
}

netdev_tx_t hermon_xmit(struct sk_buff *skb, struct net_device *netdev)
{
	struct hermon_queues *queues = rcu_dereference_bh(to_net(netdev)->sending);
	u32 index = skb_get_queue_mapping(skb);
	struct draft draft;

	if (unlikely(!queues || index >= queues->config.tx_queues)) {
		netif_stop_subqueue(netdev, index);
		return NETDEV_TX_BUSY;
	}
	/* A late wake-up, from before the queue was last stopped. */
	if (unlikely(room(queues->channels[index].tx) < MAX_WQE_BLOCKS)) {
		stop_if_full(queues->channels[index].tx);
		hermon_tx_flush(queues->channels[index].tx);
		return NETDEV_TX_BUSY;
	}
	draft.flags = READ_ONCE(to_net(netdev)->send_flags);
	draft.mac_low = 0;
	if (unlikely(queues->shared) && skb_headlen(skb) >= ETH_ALEN)
		name_destination(&draft, skb->data);
	send(queues->channels[index].tx, skb, &draft, netdev_xmit_more());
	return NETDEV_TX_OK;
}

void hermon_xmit_to_self(struct hermon_tx_ring *tx, struct sk_buff *skb)
{
	struct draft draft = {};

	name_destination(&draft, skb->data);
	__netif_tx_lock_bh(tx->txq);
	if (room(tx) >= MAX_WQE_BLOCKS)
		send(tx, skb, &draft, false);
	else
		kfree_skb(skb);
	__netif_tx_unlock_bh(tx->txq);
}

static bool map_frame(struct device *dev, struct xdp_frame *frame, enum hermon_tx_kind kind,
		      struct draft *draft)
{
	dma_addr_t address;

	draft->count = 0;
	if (kind == TX_XDP_MAPPED)
		return add_pointer(dev, draft, dma_map_single(dev, frame->data, frame->len,
							      DMA_TO_DEVICE), frame->len);
	address = page_pool_get_dma_addr(virt_to_page(frame->data)) + offset_in_page(frame->data);
	dma_sync_single_for_device(dev, address, frame->len, DMA_BIDIRECTIONAL);
	draft->pointers[draft->count].address = address;
	draft->pointers[draft->count++].bytes = frame->len;
	return true;
}

int hermon_tx_frames(struct hermon_queues *queues, u32 hint, struct xdp_frame **frames, int count,
		     enum hermon_tx_kind kind)
{
	struct hermon_tx_ring *tx = queues->channels[hint % queues->config.tx_queues].tx;
	struct draft draft;
	int sent;

	memset(&draft, 0, offsetof(struct draft, pointers));
	draft.opcode = WQE_SEND;
	__netif_tx_lock(tx->txq, smp_processor_id());
	WRITE_ONCE(tx->has_sent_xdp, true);
	for (sent = 0; sent < count && room(tx) > WAKE_BLOCKS; sent++) {
		struct xdp_frame *frame = frames[sent];

		if (frame->len < WQE_LEAST_FRAME_BYTES || is_too_long(queues, frame->len) ||
		    xdp_frame_has_frags(frame) || !map_frame(queues->hdev->dev, frame, kind, &draft))
			break;
		if (unlikely(queues->shared))
			name_destination(&draft, frame->data);
		tx->stats->bytes += frame->len;
		post(tx, &draft, frame, frame->len, kind);
	}
	tx->stats->packets += sent;
	tx->stats->xdp_frames += sent;
	hermon_tx_flush(tx);
	__netif_tx_unlock(tx->txq);
	return sent;
}

/* Frees the packet of the WQE at @block, and stamps its blocks. Returns the block after them. */
static u32 retire(struct hermon_tx_ring *tx, u32 block, int budget)
{
	const struct hermon_tx_slot *slot = &tx->slots[block & (tx->blocks - 1)];
	u32 end = block + DIV_ROUND_UP(slot->end, BLOCK_SEGMENTS), i;
	struct device *dev = tx->ring.channel->queues->hdev->dev;

	for (i = slot->first_pointer; i < slot->end && slot->kind != TX_XDP_POOL; i++) {
		const struct hw_wqe_pointer *pointer = segment_at(tx, block, i);

		dma_unmap_page(dev, be64_to_cpu(pointer->address), be32_to_cpu(pointer->bytes),
			       DMA_TO_DEVICE);
	}
	if (slot->kind == TX_SKB)
		napi_consume_skb(slot->packet, budget);
	else
		xdp_return_frame(slot->packet);
	for (; block != end; block++)
		WRITE_ONCE(*(__be32 *)segment_at(tx, block, 0),
			   cpu_to_be32(WQE_LAP_STAMP | owner_of(tx, block)));
	return end;
}

static void report_time(struct hermon_tx_ring *tx, const struct hw_cqe *cqe)
{
	const struct hermon_tx_slot *slot = &tx->slots[be16_to_cpu(cqe->wqe) & (tx->blocks - 1)];
	struct skb_shared_hwtstamps time = {};
	struct sk_buff *skb = slot->packet;

	if (slot->kind != TX_SKB || !(skb_shinfo(skb)->tx_flags & SKBTX_IN_PROGRESS))
		return;
	time.hwtstamp = hermon_clock_time(tx->ring.channel->queues->hdev->nets,
					  hermon_cqe_cycles(cqe));
	skb_tstamp_tx(skb, &time);
}

/* With no budget this is netpoll, in whose context no page may go back to a pool. */
void hermon_tx_poll(struct hermon_tx_ring *tx, int budget)
{
	struct hermon_queues *queues = tx->ring.channel->queues;
	u32 tail = tx->tail, packets = 0, bytes = 0;
	const struct hw_cqe *cqe;
	u8 flags;

	if (unlikely(!budget) && READ_ONCE(tx->has_sent_xdp))
		return;
	while (hermon_cq_take(&tx->ring.cq, &cqe, &flags)) {
		u32 last = tail + (u16)(be16_to_cpu(cqe->wqe) - tail);
		/* Pairs with post(). */
		bool posted = last - tail < smp_load_acquire(&tx->head) - tail;

		if (unlikely((flags & CQE_OPCODE) == CQE_ERROR || !posted))
			hermon_ring_report(&tx->ring, cqe);
		else if (unlikely(queues->config.tx_timestamps))
			report_time(tx, cqe);
		while (posted && (s32)(last - tail) >= 0) {
			const struct hermon_tx_slot *slot = &tx->slots[tail & (tx->blocks - 1)];

			packets += slot->kind == TX_SKB;
			bytes += slot->kind == TX_SKB ? slot->bytes : 0;
			tail = retire(tx, tail, budget);
		}
	}
	if (tail == tx->tail)
		return;
	hermon_cq_release(&tx->ring.cq);
	/* Pairs with room(). */
	smp_store_release(&tx->tail, tail);
	netdev_tx_completed_queue(tx->txq, packets, bytes);
	if (!bytes || !IS_ENABLED(CONFIG_BQL)) {
		/* Pairs with stop_if_full(). Counting bytes has this barrier in it. */
		smp_mb();
	}
	if (unlikely(netif_tx_queue_stopped(tx->txq)) && room(tx) >= WAKE_BLOCKS &&
	    rcu_access_pointer(queues->net->sending)) {
		tx->stats->wakes++;
		netif_tx_wake_queue(tx->txq);
	}
}

int hermon_tx_create(struct hermon_channel *channel, u32 qpn)
{
	const struct hermon_net_config *config = &channel->queues->config;
	struct hermon_net *net = channel->queues->net;
	struct hermon_qp_transition transition = {};
	struct hermon_tx_ring *tx;
	int err;

	tx = kvzalloc(struct_size(tx, slots, config->tx_entries), GFP_KERNEL);
	if (!tx)
		return -ENOMEM;
	channel->tx = tx;
	tx->txq = netdev_get_tx_queue(net->netdev, channel->index);
	tx->stats = &net->tx_stats[channel->index];
	tx->doorbell = hermon_kernel_uar(net->hdev) + UAR_SEND_DOORBELL;
	tx->blocks = config->tx_entries;
	tx->key = cpu_to_be32(net->hdev->nets->domain.key);
	tx->head = WQE_FIRST_COUNT;
	tx->tail = WQE_FIRST_COUNT;
	tx->ring.channel = channel;
	tx->ring.qp.source.number = qpn;
	tx->ring.qp.send = (struct hermon_geometry){ .wqes = tx->blocks, .shift = WQE_CHUNK_SHIFT };
	tx->ring.qp.recv = (struct hermon_geometry){ .wqes = 1, .shift = WQE_SEGMENT_SHIFT };
	err = hermon_ring_create(&tx->ring, tx->blocks, config->tx_timestamps, net->tx_moderation);
	return err ? err : hermon_ring_start(&tx->ring, &transition);
}

void hermon_tx_destroy(struct hermon_tx_ring *tx)
{
	hermon_ring_stop(&tx->ring);
	while (tx->tail != tx->head)
		tx->tail = retire(tx, tx->tail, 0);
	hermon_ring_destroy(&tx->ring);
	kvfree(tx);
}
