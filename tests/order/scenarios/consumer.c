// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the RDMA core and a subnet manager would do for a consumer. */
#include <rdma/ib_smi.h>

#include "consumer.h"

#define LID		0x10
#define REQUESTS	32
#define SMALLEST_RING	128
/* 10 ms. */
#define RNR_TIMER	20

struct ib_pd *the_pd;
struct rdma_ah_attr the_address = {
	.type = RDMA_AH_ATTR_TYPE_IB, .port_num = IB_PORT, .ib.dlid = LID,
};

bool overrun;

void set_attribute(__be16 attribute, const void *data, size_t bytes)
{
	struct ib_smp request = {
		.base_version = IB_MGMT_BASE_VERSION, .mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1, .method = IB_MGMT_METHOD_SET, .attr_id = attribute,
	};
	struct ib_smp reply;

	memcpy(request.data, data, bytes);
	expect(verbs.process_mad(the_ibdev, 0, IB_PORT, NULL, NULL, (void *)&request,
				 (void *)&reply, NULL, NULL) & IB_MAD_RESULT_REPLY);
	expect(!reply.status);
}

void activate_port(void)
{
	struct ib_port_info info = {
		.lid = cpu_to_be16(LID), .neighbormtu_mastersmsl = IB_MTU_4096 << 4,
	};

	sleep_for(PATIENCE);
	for (int state = IB_PORT_ARMED; state <= IB_PORT_ACTIVE; state++) {
		info.linkspeed_portstate = state;
		set_attribute(IB_SMP_ATTR_PORT_INFO, &info, sizeof(info));
	}
}

void start_adapter(void)
{
	pci_plug("port2=eth,managed-steering=0", true);
	pci_probe();
	activate_port();
	the_pd = new_pd(NULL);
}

void open_netdev(void)
{
	struct ethtool_ringparam rings = { .rx_pending = SMALLEST_RING, .tx_pending = SMALLEST_RING };

	rtnl_lock();
	expect(!the_netdev->ethtool_ops->set_ringparam(the_netdev, &rings, NULL, NULL));
	set_bit(__LINK_STATE_START, &the_netdev->state);
	expect(!the_netdev->netdev_ops->ndo_open(the_netdev));
	rtnl_unlock();
	eventually(netif_carrier_ok(the_netdev));
}

struct ib_pd *new_pd(struct ib_udata *udata)
{
	struct ib_pd *pd = new_object(ib_pd);

	expect(!verbs.alloc_pd(pd, udata));
	pd->local_dma_lkey = the_ibdev->local_dma_lkey;
	return pd;
}

static void on_completion(struct ib_cq *cq, void *fired)
{
	*(bool *)fired = true;
}

static void on_cq_error(struct ib_event *event, void *context)
{
	overrun = true;
}

struct ib_cq *new_cq(int entries, struct ib_udata *udata)
{
	struct ib_cq *cq = new_object(ib_cq);

	cq->comp_handler = on_completion;
	cq->event_handler = on_cq_error;
	cq->cq_context = zalloc(sizeof(bool));
	expect(!verbs.create_cq(cq, &(struct ib_cq_init_attr){ .cqe = entries },
				udata ? rdma_udata_to_uverbs_attr_bundle(udata) : NULL));
	return cq;
}

struct ib_srq *new_srq(u32 requests, void (*handler)(struct ib_event *, void *))
{
	struct ib_srq_init_attr init = { .attr = { .max_wr = requests, .max_sge = 3 } };
	struct ib_srq *srq = new_object(ib_srq);

	srq->pd = the_pd;
	srq->event_handler = handler;
	expect(!verbs.create_srq(srq, &init, NULL));
	return srq;
}

static void connect(struct ib_qp *qp)
{
	struct ib_qp_attr attr = {
		.port_num = the_address.port_num, .qkey = qp->qp_num == 1 ? IB_QP1_QKEY : QKEY,
		.ah_attr = the_address, .path_mtu = IB_MTU_1024, .dest_qp_num = qp->qp_num,
		.max_dest_rd_atomic = 1, .max_rd_atomic = 1, .min_rnr_timer = RNR_TIMER,
		.timeout = 14, .retry_cnt = 7, .rnr_retry = 7,
		.qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE |
				   IB_ACCESS_REMOTE_ATOMIC,
	};
	static const int datagram[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY,
		[IB_QPS_RTS] = IB_QP_SQ_PSN,
	};
	static const int reliable[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			       IB_QP_MAX_QP_RD_ATOMIC,
	};
	const int *masks = qp->qp_type == IB_QPT_RC ? reliable : datagram;

	for (attr.qp_state = IB_QPS_INIT; attr.qp_state <= IB_QPS_RTS; attr.qp_state++)
		expect(!verbs.modify_qp(qp, &attr, IB_QP_STATE | masks[attr.qp_state], NULL));
}

struct ib_qp *new_qp(struct ib_qp_init_attr init, struct ib_udata *udata)
{
	struct ib_qp *qp = new_object(ib_qp);

	init.send_cq = init.send_cq ? init.send_cq : new_cq(REQUESTS, NULL);
	init.recv_cq = init.recv_cq ? init.recv_cq : new_cq(REQUESTS, NULL);
	init.cap = (struct ib_qp_cap){ REQUESTS, REQUESTS, MAX_SGES, udata ? 1 : 4 };
	init.port_num = the_address.port_num;
	qp->pd = the_pd;
	qp->send_cq = init.send_cq;
	qp->recv_cq = init.recv_cq;
	qp->srq = init.srq;
	qp->qp_type = init.qp_type;
	expect(!verbs.create_qp(qp, &init, udata));
	connect(qp);
	return qp;
}

u8 next_byte(void)
{
	static u32 state;

	state = next_pseudo_random32(state);
	return state >> 24;
}

struct list empty_list(int count, u32 bytes_each)
{
	struct list list = { count };

	while (count--)
		list.sges[count] = (struct ib_sge){
			shared_bus(shared_alloc(bytes_each)), bytes_each, the_ibdev->local_dma_lkey,
		};
	return list;
}

struct list full_list(int count)
{
	struct list list = empty_list(count, SGE_BYTES);
	u8 bytes[SGE_BYTES];

	while (count--) {
		for (int i = 0; i < SGE_BYTES; i++)
			bytes[i] = next_byte();
		memcpy(shared_cpu(list.sges[count].addr), bytes, SGE_BYTES);
	}
	return list;
}

static u8 byte_at(const struct list *list, u32 at)
{
	u32 each = list->sges[0].length;

	return *(u8 *)shared_cpu(list->sges[at / each].addr + at % each);
}

bool has_arrived(const struct list *sent, const struct list *received, u32 skip)
{
	for (u32 at = 0; at < sent->count * sent->sges[0].length; at++)
		if (byte_at(sent, at) != byte_at(received, skip + at))
			return false;
	return true;
}

void post_send(struct ib_qp *qp, struct ib_send_wr *wr, struct list *list)
{
	const struct ib_send_wr *refused;

	wr->sg_list = list ? list->sges : NULL;
	wr->num_sge = list ? list->count : 0;
	wr->send_flags |= IB_SEND_SIGNALED;
	expect(!verbs.post_send(qp, wr, &refused));
}

void post_recv(struct ib_qp *qp, struct list *list)
{
	struct ib_recv_wr wr = { .sg_list = list->sges, .num_sge = list->count };
	const struct ib_recv_wr *refused;

	if (qp->srq)
		expect(!verbs.post_srq_recv(qp->srq, &wr, &refused));
	else
		expect(!verbs.post_recv(qp, &wr, &refused));
}

void await(struct ib_cq *cq, int count, struct ib_wc *last)
{
	bool *fired = cq->cq_context, caught_up = false;
	struct ib_wc wc;

	while (count && !overrun) {
		if (verbs.poll_cq(cq, 1, &wc)) {
			expect(wc.status == IB_WC_SUCCESS || overrun);
			count--;
		} else if (!caught_up) {
			card_catch_up();
			caught_up = true;
		} else {
			*fired = false;
			verbs.req_notify_cq(cq, IB_CQ_NEXT_COMP);
			eventually(*fired || overrun);
		}
	}
	if (last)
		*last = wc;
}
