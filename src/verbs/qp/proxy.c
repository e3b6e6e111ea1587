// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A virtual function's QP1. It is a UD QP that talks only to a tunnel QP of the physical
 * function's, with the real addresses in a header before each MAD.
 */

#include <linux/bitfield.h>
#include "send.h"

/* What the first scatter entry of each receive WQE takes. The consumer's buffer gets the rest. */
struct arrival {
	struct ib_grh of_tunnel;
	struct hw_tunnel_arrival header;
};

#define ARRIVAL_STRIDE	64

static_assert(sizeof(struct arrival) <= ARRIVAL_STRIDE);

/* That entry never changes, so posting starts after it and knows nothing of proxies. */
int hermon_proxy_init(struct hermon_ib_qp *qp)
{
	struct hermon_dev *hdev = to_ib(qp->ibqp.device)->hdev;
	struct hermon_kernel_qp *kqp = qp->kernel;
	struct hermon_buf *buf = kzalloc(sizeof(*buf), GFP_KERNEL);
	int err = buf ? hermon_buf_alloc(hdev, NULL, buf, qp->hw.recv.wqes * ARRIVAL_STRIDE) :
			-ENOMEM;
	u32 i;

	if (err) {
		kfree(buf);
		return err;
	}
	for (i = 0; i < qp->hw.recv.wqes; i++) {
		struct hw_wqe_pointer *first = kqp->rq.requests[i].wqe;

		first->bytes = cpu_to_be32(sizeof(struct arrival));
		first->key = cpu_to_be32(qp->ibqp.pd->local_dma_lkey);
		first->address = cpu_to_be64(hermon_buf_address(buf, i * ARRIVAL_STRIDE));
		kqp->rq.requests[i].wqe = first + 1;
	}
	kqp->rq.sges--;
	kqp->arrivals = buf;
	return 0;
}

void hermon_proxy_free(struct hermon_ib_qp *qp)
{
	if (!qp->kernel || !qp->kernel->arrivals)
		return;
	hermon_buf_free(to_ib(qp->ibqp.device)->hdev, NULL, qp->kernel->arrivals);
	kfree(qp->kernel->arrivals);
}

/* The physical function's driver puts in the Q_Key. */
void hermon_proxy_prepare(struct hermon_ib_qp *qp, struct hermon_qp_transition *transition)
{
	struct hw_qp_path *path = &transition->box.context.primary;

	qp->kernel->type = QPT_PROXY;
	hw_put(path, PATH_SKIP_PKEY_CHECK, 1);
	hw_put(path, PATH_FORCE_LOOPBACK, transition->to == QP_STATE_RTR);
}

static bool is_ethernet(struct hermon_ib_qp *qp)
{
	return !hermon_ib_port(to_ib(qp->ibqp.device), qp->port)->link->has_lids;
}

/* Of the receive request that is completing. */
void hermon_proxy_describe(struct hermon_kernel_qp *kqp, struct ib_wc *wc)
{
	const struct arrival *arrival = hermon_buf_at(kqp->arrivals->pages,
						      (kqp->rq.tail & kqp->rq.mask) * ARRIVAL_STRIDE);
	const struct hw_tunnel_arrival header = arrival->header;
	u16 service_level = be16_to_cpu(header.service_level);

	/* Our read of the header before the count that lets the adapter fill its slot again. */
	dma_mb();
	wc->byte_len -= sizeof(*arrival);
	wc->src_qp = be32_to_cpu(header.source_qp) & QPN_MASK;
	wc->pkey_index = be16_to_cpu(header.pkey_index);
	wc->dlid_path_bits = 0;
	wc->wc_flags = header.flags & ARRIVAL_GRH_VALID ? IB_WC_GRH : 0;
	if (!is_ethernet(kqp->qp)) {
		wc->slid = be16_to_cpu(header.source_lid);
		wc->sl = FIELD_GET(CQE_SL, service_level);
		return;
	}
	memcpy(wc->smac, header.mac_start, sizeof(header.mac_start));
	memcpy(wc->smac + sizeof(header.mac_start), &header.source_lid,
	       sizeof(header.source_lid));
	wc->vlan_id = service_level == TUNNEL_UNTAGGED ? U16_MAX : service_level & VLAN_VID_MASK;
	wc->slid = 0;
	wc->sl = 0;
	wc->wc_flags |= IB_WC_WITH_SMAC | IB_WC_WITH_VLAN;
}

static __always_inline __be32 build(struct wqe_writer *wqe, const struct ib_send_wr *wr)
{
	struct hw_wqe_datagram *datagram = wqe_segment(wqe, sizeof(*datagram));
	struct hermon_ib_qp *qp = wqe_qp(wqe)->qp;
	struct hw_tunnel_departure departure;
	const struct hermon_ah *ah;

	if (wr->opcode != IB_WR_SEND || !wqe_can_gather(wqe, wr))
		return 0;
	ah = to_ah(ud_wr(wr)->ah);
	departure = (struct hw_tunnel_departure){
		.av = ah->av, .ethernet = ah->ethernet,
		.qp = cpu_to_be32(ud_wr(wr)->remote_qpn),
		.qkey = cpu_to_be32(ud_wr(wr)->remote_qkey),
		.pkey_index = cpu_to_be16(ud_wr(wr)->pkey_index),
	};
	if (!hw_get(&ah->av, AV_TAGGED))
		departure.ethernet.tag = cpu_to_be16(TUNNEL_UNTAGGED);
	/* mlx4 would take these bits for a part of the port's number. */
	hw_put(&departure.av, AV_TAGGED, 0);

	*datagram = (struct hw_wqe_datagram){
		.qp = cpu_to_be32(to_ib(qp->ibqp.device)->caps->grant.proxies[qp->port - 1].tunnel),
		.qkey = cpu_to_be32(WQE_OWN_QKEY),
	};
	hw_put(&datagram->av, AV_FORCE_LOOPBACK, 1);
	hw_put(&datagram->av, AV_PORT, qp->port);
	hw_put(&datagram->av, AV_PD, to_pd(qp->ibqp.pd)->number);
	wqe->control->flags = wqe_flags(wqe, wr);
	wqe->control->immediate = 0;
	wqe_inline(wqe, &departure, sizeof(departure));
	wqe_gather(wqe, wr);
	return wqe_close(wqe, wr, WQE_SEND);
}

int hermon_post_proxy(struct hermon_kernel_qp *kqp, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad)
{
	return post_sends(kqp, wr, bad, IB_QPT_GSI, build);
}
