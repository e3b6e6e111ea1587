// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "frames.h"

#define SEND_OFFSET (SLOTS * SLOT_BYTES)
#define RSS_KEY_BYTES 40

static const struct ether_header header = {
	.ether_dhost = { 2, 0, 0, 0, 0, 0x55 },
	.ether_shost = { 2, 0, 0, 0, 0, 0x66 },
};

struct frame make_frame(size_t length, uint16_t udp_port)
{
	static uint64_t serial;
	struct frame frame = {
		.ethernet = header,
		.ip = { .version = 4, .ihl = 5, .ttl = 64, .protocol = IPPROTO_UDP,
			.tot_len = htons(length - offsetof(struct frame, ip)),
			.saddr = htonl(0xc0000201), .daddr = htonl(0xc0000202) },
		.udp = { .source = htons(9), .dest = htons(udp_port), .check = htons(0x1234),
			 .len = htons(length - offsetof(struct frame, udp)) },
	};

	frame.ethernet.ether_type = htons(ETHERTYPE_IP);
	fill_pattern(frame.payload, sizeof(frame.payload), ++serial);
	return frame;
}

static uint16_t ones_complement_sum(const void *data, size_t length, uint32_t sum)
{
	const uint8_t *bytes = data;

	for (size_t i = 0; i < length; i++)
		sum += i % 2 ? bytes[i] : bytes[i] << 8;
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return sum;
}

void check_udp_checksums(const void *packet)
{
	const uint8_t *udp = (const uint8_t *)packet + sizeof(struct iphdr);
	uint32_t length, pseudo;
	struct iphdr ip;

	memcpy(&ip, packet, sizeof(ip));
	length = ntohs(ip.tot_len) - sizeof(ip);
	check_eq(ones_complement_sum(&ip, sizeof(ip), 0), 0xffff);
	pseudo = ones_complement_sum(&ip.saddr, 8, IPPROTO_UDP + length);
	check_eq(ones_complement_sum(udp, length, pseudo), 0xffff);
}

struct flow flow_like(const struct frame *frame, const struct side *side, int parts)
{
	static const uint16_t sizes[] = {
		offsetof(struct flow, ethernet), offsetof(struct flow, ip),
		offsetof(struct flow, udp), sizeof(struct flow),
	};
	struct flow flow = {
		{ .size = sizes[parts], .num_of_specs = parts, .port = side->port },
		{ IBV_FLOW_SPEC_ETH, sizeof(flow.ethernet) },
		{ IBV_FLOW_SPEC_IPV4, sizeof(flow.ip), { .dst_ip = frame->ip.daddr },
		  { .dst_ip = UINT32_MAX } },
		{ IBV_FLOW_SPEC_UDP, sizeof(flow.udp), { frame->udp.dest }, { UINT16_MAX } },
	};

	memcpy(flow.ethernet.val.dst_mac, frame->ethernet.ether_dhost, ETH_ALEN);
	memset(flow.ethernet.mask.dst_mac, 0xff, ETH_ALEN);
	return flow;
}

struct ibv_flow *add_flow(struct ibv_qp *qp, struct flow flow)
{
	return made(ibv_create_flow(qp, &flow.attr));
}

int set_raw_state(struct ibv_qp *qp, const struct side *side, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state, .port_num = side->port };

	return ibv_modify_qp(qp, &attr, IBV_QP_STATE | (state == IBV_QPS_INIT ? IBV_QP_PORT : 0));
}

void raw_open_with(struct endpoint *ep, struct side *side, unsigned int create_flags)
{
	endpoint_open(ep, side, (struct options){
		IBV_QPT_RAW_PACKET, .depth = SLOTS, .inline_bytes = FRAME_BYTES,
		.buffer_bytes = SEND_OFFSET + SLOT_BYTES, .create_flags = create_flags,
	});
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		must(set_raw_state(ep->qp, side, state));
	for (int slot = 0; slot < SLOTS; slot++)
		post_recv(ep, slot, slot * SLOT_BYTES, SLOT_BYTES);
}

void raw_open(struct endpoint *ep, struct side *side)
{
	raw_open_with(ep, side, 0);
}

void raw_send(struct endpoint *ep, const struct frame *frame, size_t length, unsigned int flags)
{
	struct ibv_sge sge = sge_of(ep, SEND_OFFSET, length);

	memcpy(ep->buffer + SEND_OFFSET, frame, length);
	post(ep, &(struct ibv_send_wr){ .opcode = IBV_WR_SEND, .sg_list = &sge, .num_sge = 1,
					.send_flags = IBV_SEND_SIGNALED | flags });
	expect_ok(ep->send_cq);
}

const struct frame *raw_receive(struct endpoint *ep, struct ibv_wc *wc)
{
	const struct frame *frame;

	do {
		*wc = expect_ok(ep->recv_cq);
		frame = (const struct frame *)(ep->buffer + wc->wr_id * SLOT_BYTES);
		post_recv(ep, wc->wr_id, wc->wr_id * SLOT_BYTES, SLOT_BYTES);
	} while (memcmp(frame->ethernet.ether_shost, header.ether_shost, ETH_ALEN - 1));
	return frame;
}

void expect_frame(struct endpoint *ep, const struct frame *frame, size_t length)
{
	struct ibv_wc wc;

	check_bytes(raw_receive(ep, &wc), frame, length);
	check_eq(wc.byte_len, length);
}

struct ibv_wq *try_work_queue(struct endpoint *ep, unsigned int flags)
{
	return ibv_create_wq(ep->side->context, &(struct ibv_wq_init_attr){
		.wq_type = IBV_WQT_RQ, .max_wr = SLOTS, .max_sge = 1, .pd = ep->side->pd,
		.cq = ep->recv_cq, .comp_mask = flags ? IBV_WQ_INIT_ATTR_FLAGS : 0,
		.create_flags = flags,
	});
}

int set_wq_state(struct ibv_wq *wq, enum ibv_wq_state state)
{
	return ibv_modify_wq(wq, &(struct ibv_wq_attr){ IBV_WQ_ATTR_STATE, state });
}

struct ibv_rwq_ind_table *try_table(struct ibv_wq **wqs, unsigned int log_count)
{
	return ibv_create_rwq_ind_table(wqs[0]->context,
					&(struct ibv_rwq_ind_table_init_attr){ log_count, wqs });
}

struct ibv_qp *try_rss_qp(struct side *side, struct ibv_rwq_ind_table *table, uint8_t *key,
			  uint64_t fields)
{
	return ibv_create_qp_ex(side->context, &(struct ibv_qp_init_attr_ex){
		.qp_type = IBV_QPT_RAW_PACKET, .pd = side->pd, .rwq_ind_tbl = table,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
		.rx_hash_conf = { IBV_RX_HASH_FUNC_TOEPLITZ, RSS_KEY_BYTES, key, fields },
	});
}
