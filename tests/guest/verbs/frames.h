/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Raw packet QPs, the UDP frames that the cases send through them, and flows that match those. */
#ifndef VERBS_FRAMES_H
#define VERBS_FRAMES_H

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/udp.h>

#include "fixture.h"

#define FRAME_BYTES 200
#define SLOT_BYTES (2 * KIB)
#define SLOTS 16

/* The destination is no interface's, so that only a flow can take the frame. */
struct frame {
	struct ether_header ethernet;
	struct iphdr ip;
	struct udphdr udp;
	uint8_t payload[ETH_DATA_LEN - sizeof(struct iphdr) - sizeof(struct udphdr)];
} __attribute__((packed, aligned(2)));

/* The first attr.num_of_specs parts count. */
struct flow {
	struct ibv_flow_attr attr;
	struct ibv_flow_spec_eth ethernet;
	struct ibv_flow_spec_ipv4 ip;
	struct ibv_flow_spec_tcp_udp udp;
};

enum { BY_MAC = 1, BY_ADDRESS, BY_PORT };

/* Each frame has another payload. Its checksums are wrong. */
struct frame make_frame(size_t length, uint16_t udp_port);
/* @packet starts with its IPv4 header. */
void check_udp_checksums(const void *packet);
struct flow flow_like(const struct frame *frame, const struct side *side, int parts);
struct ibv_flow *add_flow(struct ibv_qp *qp, struct flow flow);

/* In RTS, with a receive posted for each of the SLOTS. */
void raw_open_with(struct endpoint *ep, struct side *side, unsigned int create_flags);
void raw_open(struct endpoint *ep, struct side *side);
void raw_send(struct endpoint *ep, const struct frame *frame, size_t length, unsigned int flags);
/* Passes over what the kernel sends. The frame stays in its slot until SLOTS more have come. */
const struct frame *raw_receive(struct endpoint *ep, struct ibv_wc *wc);
void expect_frame(struct endpoint *ep, const struct frame *frame, size_t length);

/* Behind an RSS QP. They share the buffer and the receive CQ of @ep. */
struct ibv_wq *try_work_queue(struct endpoint *ep, unsigned int flags);
int set_wq_state(struct ibv_wq *wq, enum ibv_wq_state state);
struct ibv_rwq_ind_table *try_table(struct ibv_wq **wqs, unsigned int log_count);
struct ibv_qp *try_rss_qp(struct side *side, struct ibv_rwq_ind_table *table, uint8_t *key,
			  uint64_t fields);
int set_raw_state(struct ibv_qp *qp, const struct side *side, enum ibv_qp_state state);

#endif
