// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The data path of the tests' driver. */
#include "verbs.h"

/* Signalled; size counts the segments that come before the data. */
struct wqe wqe_of(enum wqe_opcode opcode, size_t size)
{
	struct wqe w = { .size = size };

	put(w.raw, CTRL_OPCODE, opcode);
	put(w.raw, CTRL_SIGNAL, 3);
	return w;
}

void add_pointer(struct wqe *w, u32 key, u64 address, u32 length)
{
	put(w->raw + w->size, DATA_COUNT, length);
	put(w->raw + w->size, DATA_KEY, key);
	put(w->raw + w->size, DATA_ADDRESS, address);
	w->size += SEGMENT;
}

void add_inline(struct wqe *w, const void *data, size_t length)
{
	put(w->raw + w->size, DATA_INLINE, true);
	put(w->raw + w->size, DATA_INLINE_COUNT, length);
	memcpy(w->raw + w->size + INLINE_HEADER, data, length);
	w->size += roundup(INLINE_HEADER + length, SEGMENT);
}

struct wqe send_of(const struct region *r, u32 length)
{
	struct wqe w = wqe_of(WQE_SEND, SEGMENT);

	if (length)
		add_pointer(&w, r->key, r->start, length);
	return w;
}

/* An atomic's operands are left to the caller. */
struct wqe rdma_of(enum wqe_opcode opcode, struct pair p, u32 length)
{
	struct wqe w = wqe_of(opcode, opcode == WQE_MASKED_COMPARE_SWAP ? 64 :
				      opcode > WQE_READ ? 48 : 32);

	put(w.raw, REMOTE_ADDRESS, p.far->start);
	put(w.raw, REMOTE_KEY, p.far->key);
	if (length)
		add_pointer(&w, p.near->key, p.near->start, length);
	return w;
}

struct wqe datagram_of(enum wqe_opcode opcode, const struct qp *to)
{
	struct wqe w = wqe_of(opcode, WQE_DATAGRAM_END);

	put(w.raw, DATAGRAM_PORT, 1);
	put(w.raw, DATAGRAM_PD, PD);
	put(w.raw + WQE_ADDRESS_VECTOR, PATH_DLID, lid_of(to->rig, 1));
	put(w.raw, DATAGRAM_QPN, to->number);
	put(w.raw, DATAGRAM_QKEY, QKEY);
	return w;
}

static size_t send_stride(const struct qp *qp)
{
	return SEGMENT << get(qp->context, QPC_LOG_SQ_STRIDE);
}

u8 *send_slot(struct qp *qp, u32 number)
{
	return qp->sq + number % (1u << get(qp->context, QPC_LOG_SQ_SIZE)) * send_stride(qp);
}

void write_wqe(struct qp *qp, struct wqe w)
{
	u8 *ahead = send_slot(qp, qp->sent + PREFETCH_BYTES / send_stride(qp) + 1);

	put(w.raw, CTRL_SIZE, w.size / SEGMENT);
	put(w.raw, CTRL_OWNER, qp->sent >> get(qp->context, QPC_LOG_SQ_SIZE));
	memcpy(send_slot(qp, qp->sent++), w.raw, MAX(w.size, SEGMENT));
	for (size_t at = CHUNK; at < send_stride(qp); at += CHUNK)
		put(ahead + at, FIELD32(0), UINT32_MAX);
}

void write_uar(struct rig *rig, u32 uar, u32 offset, const u8 *data, size_t len)
{
	if (rig->acting)
		hca_api.vf_bar_write(rig->hca, rig->acting, uar * PAGE + offset, data, len);
	else
		hca_api.bar_write(rig->hca, HCA_BAR_UAR, uar * PAGE + offset, data, len);
}

void write_blueflame(struct rig *rig, u32 uar, u32 offset, const u8 *data, size_t len)
{
	write_uar(rig, UARS + uar, offset, data, len);
}

void ring(struct qp *qp)
{
	u8 doorbell[4] = {};

	put(doorbell, SEND_DOORBELL_QPN, qp->number);
	write_uar(qp->rig, UAR, UAR_SEND, doorbell, sizeof(doorbell));
}

void post(struct qp *qp, struct wqe w)
{
	write_wqe(qp, w);
	ring(qp);
	settle();
}

void post_receive(struct qp *qp, const struct region *r, u32 length)
{
	size_t stride = SEGMENT << get(qp->context, QPC_LOG_RQ_STRIDE);
	u32 slot = qp->received++ % (1u << get(qp->context, QPC_LOG_RQ_SIZE));
	struct wqe w = {};

	add_pointer(&w, r->key, r->start, length);
	add_pointer(&w, KEY_END_OF_LIST, 0, 0);
	memcpy(qp->rq + slot * stride, w.raw, MIN(w.size, stride));
	put(qp->record, RQ_RECORD_POSTED, qp->received);
}

/* The first packet that the QP would get from its peer. */
struct packet packet_to(const struct qp *qp, u8 opcode)
{
	return (struct packet){
		.dlid = lid_of(qp->rig, 1), .slid = get(qp->context, PRIMARY(PATH_DLID)),
		.opcode = opcode, .migrated = true, .pkey = 0xffff, .dest_qp = qp->number,
		.psn = FIRST_PSN, .qkey = QKEY,
	};
}

void receive_packet(struct rig *rig, const u8 *wire, size_t len)
{
	u8 frame[1 + MAX_PACKET] = { HCA_FRAME_PACKET };

	memcpy(frame + 1, wire, len);
	hca_api.receive(rig->hca, 1, frame, 1 + len);
}

void inject(struct rig *rig, const struct packet *p)
{
	u8 wire[MAX_PACKET];
	size_t len = packet_encode(p, wire);

	packet_put_icrc(wire, len);
	packet_put_vcrc(wire, len);
	receive_packet(rig, wire, len + VCRC_SIZE);
	settle();
}
