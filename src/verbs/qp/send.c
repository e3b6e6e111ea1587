// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Send requests of kernel RC, UC and UD QPs. */

#include <linux/bitfield.h>
#include "send.h"

static noinline __be32 close_list(struct hermon_kernel_qp *kqp, void *control, u32 bytes,
				  const struct ib_send_wr *wr, u32 opcode)
{
	struct wqe_writer wqe = { &kqp->sq, control, wqe_usual_bytes(kqp->type), bytes };

	if (!wqe_can_gather(&wqe, wr) || (opcode == WQE_READ && wr->num_sge > WQE_MAX_READ_SGES))
		return 0;
	wqe_gather(&wqe, wr);
	return wqe_close(&wqe, wr, opcode);
}

/* Ends the WQE with its data, which starts within or right after the first chunk. */
static __always_inline __be32 close_with_data(struct wqe_writer *wqe, const struct ib_send_wr *wr,
					      u32 opcode)
{
	const struct ib_sge *sge = wr->sg_list;

	if (unlikely(wr->num_sge != 1 || !sge->length))
		return close_list(wqe_qp(wqe), wqe->control, wqe->bytes, wr, opcode);
	wqe_point(wqe, sge->addr, sge->length, sge->lkey);
	return wqe_close(wqe, wr, opcode);
}

static __always_inline void put_remote(struct wqe_writer *wqe, u64 address, u32 key)
{
	struct hw_wqe_remote *remote = wqe_segment(wqe, sizeof(*remote));

	*remote = (struct hw_wqe_remote){ cpu_to_be64(address), cpu_to_be32(key) };
}

static __always_inline __be32 build_rdma(struct wqe_writer *wqe, const struct ib_send_wr *wr,
					 u32 opcode)
{
	put_remote(wqe, rdma_wr(wr)->remote_addr, rdma_wr(wr)->rkey);
	return close_with_data(wqe, wr, opcode);
}

static __always_inline void put_operands(struct wqe_writer *wqe, u64 swap_or_add, u64 compare)
{
	struct hw_wqe_atomic *atomic = wqe_segment(wqe, sizeof(*atomic));

	*atomic = (struct hw_wqe_atomic){ cpu_to_be64(swap_or_add), cpu_to_be64(compare) };
}

/* Returns the opcode, or 0 for a request that is no atomic. */
static u32 put_atomic(struct wqe_writer *wqe, const struct ib_atomic_wr *wr)
{
	switch (wr->wr.opcode) {
	case IB_WR_ATOMIC_CMP_AND_SWP:
		put_operands(wqe, wr->swap, wr->compare_add);
		return WQE_COMPARE_SWAP;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		put_operands(wqe, wr->compare_add, 0);
		return WQE_FETCH_ADD;
	case IB_WR_MASKED_ATOMIC_FETCH_AND_ADD:
		put_operands(wqe, wr->compare_add, wr->compare_add_mask);
		return WQE_MASKED_FETCH_ADD;
	case IB_WR_MASKED_ATOMIC_CMP_AND_SWP:
		put_operands(wqe, wr->swap, wr->compare_add);
		put_operands(wqe, wr->swap_mask, wr->compare_add_mask);
		return WQE_MASKED_COMPARE_SWAP;
	default:
		return 0;
	}
}

static noinline __be32 build_atomic(struct hermon_kernel_qp *kqp, void *control,
				    const struct ib_send_wr *wr)
{
	struct wqe_writer wqe = { &kqp->sq, control, WQE_CHUNK_BYTES, sizeof(*wqe.control) };
	struct hw_wqe_remote *remote = wqe_segment(&wqe, sizeof(*remote));
	u32 opcode = put_atomic(&wqe, atomic_wr(wr));

	if (!opcode || wr->num_sge != 1)
		return 0;
	*remote = (struct hw_wqe_remote){
		cpu_to_be64(atomic_wr(wr)->remote_addr), cpu_to_be32(atomic_wr(wr)->rkey),
	};
	return close_list(kqp, control, wqe.bytes, wr, opcode);
}

#define RIGHTS(access)	cpu_to_be32(WQE_LOCAL_READ |					\
	((access) & IB_ACCESS_LOCAL_WRITE ? WQE_LOCAL_WRITE : 0) |			\
	((access) & IB_ACCESS_REMOTE_WRITE ? WQE_REMOTE_WRITE : 0) |			\
	((access) & IB_ACCESS_REMOTE_READ ? WQE_REMOTE_READ : 0) |			\
	((access) & IB_ACCESS_REMOTE_ATOMIC ? WQE_REMOTE_ATOMIC : 0))

static __always_inline __be32 build_fast_register(struct wqe_writer *wqe,
						  const struct ib_reg_wr *wr)
{
	static const __be32 rights[] = {
		RIGHTS(0), RIGHTS(1), RIGHTS(2), RIGHTS(3),
		RIGHTS(4), RIGHTS(5), RIGHTS(6), RIGHTS(7),
		RIGHTS(8), RIGHTS(9), RIGHTS(10), RIGHTS(11),
		RIGHTS(12), RIGHTS(13), RIGHTS(14), RIGHTS(15),
	};
	struct hw_wqe_fast_register *segment = wqe_segment(wqe, sizeof(*segment));
	struct ib_mr *mr = wr->mr;

	wqe->control->flags |= cpu_to_be32(WQE_STRONG_ORDER);
	segment->access = rights[wr->access % ARRAY_SIZE(rights)];
	segment->key = cpu_to_be32(wr->key);
	segment->page_list = cpu_to_be64(to_fast_mr(mr)->list_dma);
	segment->start = cpu_to_be64(mr->iova);
	segment->length = cpu_to_be64(mr->length);
	segment->first_byte = 0;
	segment->log_page_bytes = cpu_to_be32(__ffs(mr->page_size));
	segment->reserved = 0;
	return wqe_close(wqe, &wr->wr, WQE_FAST_REGISTER);
}

static __always_inline __be32 build_invalidate(struct wqe_writer *wqe, const struct ib_send_wr *wr)
{
	struct hw_wqe_invalidate *segment = wqe_segment(wqe, sizeof(*segment));

	wqe->control->flags |= cpu_to_be32(WQE_STRONG_ORDER);
	*segment = (struct hw_wqe_invalidate){ .key = cpu_to_be32(wr->ex.invalidate_rkey) };
	return wqe_close(wqe, wr, WQE_LOCAL_INVALIDATE);
}

/* Storage's requests come first. No jump table: on many hosts an indirect branch is slow. */
static __always_inline __be32 build_connected(struct wqe_writer *wqe, const struct ib_send_wr *wr)
{
	enum ib_wr_opcode opcode = wr->opcode;

	wqe->control->flags = wqe_flags(wqe, wr);
	wqe->control->immediate = 0;
	if (opcode == IB_WR_SEND)
		return close_with_data(wqe, wr, WQE_SEND);
	if (opcode == IB_WR_RDMA_WRITE)
		return build_rdma(wqe, wr, WQE_WRITE);
	if (wqe_qp(wqe)->type == IB_QPT_RC) {
		if (opcode == IB_WR_REG_MR)
			return build_fast_register(wqe, reg_wr(wr));
		if (opcode == IB_WR_SEND_WITH_INV) {
			wqe->control->immediate = cpu_to_be32(wr->ex.invalidate_rkey);
			return close_with_data(wqe, wr, WQE_SEND_INV);
		}
		if (opcode == IB_WR_RDMA_READ)
			return build_rdma(wqe, wr, WQE_READ);
		if (opcode == IB_WR_LOCAL_INV)
			return build_invalidate(wqe, wr);
	}
	if (opcode != IB_WR_SEND_WITH_IMM && opcode != IB_WR_RDMA_WRITE_WITH_IMM) {
		if (wqe_qp(wqe)->type != IB_QPT_RC)
			return 0;
		return build_atomic(wqe_qp(wqe), wqe->control, wr);
	}
	wqe->control->immediate = wr->ex.imm_data;
	if (opcode == IB_WR_SEND_WITH_IMM)
		return close_with_data(wqe, wr, WQE_SEND_IMM);
	return build_rdma(wqe, wr, WQE_WRITE_IMM);
}

/* After the datagram segment, which ends the first chunk. */
static noinline __be32 build_lso(struct hermon_kernel_qp *kqp, void *control,
				 const struct ib_ud_wr *wr)
{
	struct wqe_writer wqe = { &kqp->sq, control, wqe_usual_bytes(IB_QPT_UD), WQE_CHUNK_BYTES };
	u32 bytes = ALIGN(sizeof(__be32) + wr->hlen, WQE_SEGMENT_BYTES);

	if (!(kqp->qp->create_flags & IB_QP_CREATE_IPOIB_UD_LSO) || !wqe_can_gather(&wqe, &wr->wr) ||
	    (u32)wr->hlen > WQE_MAX_LSO_BYTES - sizeof(__be32))
		return 0;
	wqe_lead(&wqe,
		 FIELD_PREP(WQE_LSO_MSS, wr->mss) | FIELD_PREP(WQE_LSO_HEADER_BYTES, wr->hlen));
	memcpy(wqe_segment(&wqe, bytes) + sizeof(__be32), wr->header, wr->hlen);
	wqe_gather(&wqe, &wr->wr);
	/* Where header bytes start a chunk, no stamp can guard it. */
	return wqe_close(&wqe, &wr->wr,
			 bytes > WQE_CHUNK_BYTES ? WQE_LSO | WQE_READ_AGAIN : WQE_LSO);
}

static __always_inline __be32 build_datagram(struct wqe_writer *wqe, const struct ib_send_wr *wr,
					     bool roce)
{
	struct hw_wqe_datagram *datagram = wqe_segment(wqe, sizeof(*datagram));
	__be32 checksums = wr->send_flags & IB_SEND_IP_CSUM ? cpu_to_be32(WQE_CHECKSUMS) : 0;

	if (unlikely(wr->opcode != IB_WR_SEND) && wr->opcode != IB_WR_LSO &&
	    wr->opcode != IB_WR_SEND_WITH_IMM)
		return 0;
	wqe->control->flags = wqe_flags(wqe, wr) | checksums;
	wqe->control->immediate = 0;
	datagram->av = to_ah(ud_wr(wr)->ah)->av;
	if (roce)
		datagram->ethernet = to_ah(ud_wr(wr)->ah)->ethernet;
	datagram->qp = cpu_to_be32(ud_wr(wr)->remote_qpn);
	datagram->qkey = cpu_to_be32(ud_wr(wr)->remote_qkey);
	if (likely(wr->opcode == IB_WR_SEND))
		return close_with_data(wqe, wr, WQE_SEND);
	if (wr->opcode == IB_WR_LSO)
		return build_lso(wqe_qp(wqe), wqe->control, ud_wr(wr));
	wqe->control->immediate = wr->ex.imm_data;
	return close_list(wqe_qp(wqe), wqe->control, wqe->bytes, wr, WQE_SEND_IMM);
}

static __always_inline __be32 build_ib_datagram(struct wqe_writer *wqe, const struct ib_send_wr *wr)
{
	return build_datagram(wqe, wr, false);
}

static __always_inline __be32 build_roce_datagram(struct wqe_writer *wqe,
						  const struct ib_send_wr *wr)
{
	return build_datagram(wqe, wr, true);
}

static noinline int post_roce_datagrams(struct hermon_kernel_qp *kqp, const struct ib_send_wr *wr,
					const struct ib_send_wr **bad)
{
	return post_sends(kqp, wr, bad, IB_QPT_UD, build_roce_datagram);
}

/*
 * Newer kernels await the answer to a MAD even if its send has failed, and nothing cancels the
 * leave of a multicast group. The core gives a MAD's headers a segment of their own.
 */
static bool is_futile_sa_query(const struct hermon_kernel_qp *kqp, const struct ib_send_wr *wr)
{
	const struct ib_qp *ibqp = &kqp->qp->ibqp;

	return hermon_failed(to_ib(ibqp->device)->hdev) && ibqp->qp_type == IB_QPT_GSI && wr &&
	       wr->num_sge > 0 && wr->sg_list->length == IB_MGMT_SA_HDR;
}

static noinline int post_others(struct hermon_kernel_qp *kqp, const struct ib_send_wr *wr,
				const struct ib_send_wr **bad)
{
	if (!kqp || is_futile_sa_query(kqp, wr)) {
		*bad = wr;
		return kqp ? -ENETDOWN : -EINVAL;
	}
	if (kqp->type == QPT_ROCE_UD)
		return post_roce_datagrams(kqp, wr, bad);
	if (kqp->type == QPT_ROCE_GSI)
		return hermon_post_roce_special(kqp, wr, bad);
	if (kqp->type == QPT_PROXY)
		return hermon_post_proxy(kqp, wr, bad);
	return hermon_post_special(kqp, wr, bad);
}

int hermon_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct hermon_kernel_qp *kqp = to_qp(ibqp)->kernel;

	if (likely(kqp && (kqp->type == IB_QPT_RC || kqp->type == IB_QPT_UC)))
		return post_sends(kqp, wr, bad, IB_QPT_RC, build_connected);
	if (likely(kqp && kqp->type == IB_QPT_UD))
		return post_sends(kqp, wr, bad, IB_QPT_UD, build_ib_datagram);
	return post_others(kqp, wr, bad);
}
