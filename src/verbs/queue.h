/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* CQs, QPs and SRQs, of the kernel or of a process. */
#ifndef HERMON_VERBS_QUEUE_H
#define HERMON_VERBS_QUEUE_H

#include <hermon/hw/cq.h>
#include <hermon/hw/qp.h>
#include <hermon/hw/srq.h>
#include "device.h"
#include "shape.h"

/* A queue's buffer: the kernel's own pages, or pinned ones of a process. */
struct hermon_ring {
	struct hermon_buf buf;
	struct ib_umem *umem;
};

/* The words in host memory from which the adapter reads a queue's counts. */
struct hermon_record {
	/* A process's, if the queue's ring is. */
	union {
		__be32 *cpu;
		struct hermon_record_page *page;
	};
	dma_addr_t dma;
};

struct hermon_cq {
	struct ib_cq ibcq;
	struct hermon_source source;
	struct hermon_eq *eq;
	struct hermon_account *account;

	/* Covers the members down to @work_queues, and the tails of those queues. */
	spinlock_t lock;
	u32 consumed;
	u32 entries;
	u32 shift;
	void **pages;
	/* Entry number @consumed, and the owner bit that it has once it is written. */
	struct hermon_cqe *next;
	u8 owner;
	/* The ring is contiguous but for where these bits of the count are 0. */
	u32 run_mask;
	u32 stride;
	/* The QP of the last entry, which spares most entries a look-up. */
	__be32 last_number;
	struct hermon_work *last;
	/* During a resize: where to go on after the marker. */
	void **next_pages;
	u32 next_entries;
	bool dead;
	struct list_head work_queues;

	bool armed;
	/* Its error event has been delivered. */
	bool broken;
	int mute;	/* see cq_event.c */
	u32 sequence;
	void __iomem *doorbell;
	struct hermon_record record;

	/* Keeps a resize apart from another, and from a purge. */
	struct mutex resize_lock;
	struct hermon_ring ring;
	struct list_head kernel_link;
};

struct hermon_srq {
	struct ib_srq ibsrq;
	struct hermon_source source;
	struct hermon_shape shape;
	struct hermon_ring ring;
	struct hermon_record record;
	/* NULL unless the kernel posts to it. */
	struct hermon_srq_work *work;
	/* Its limit event is still to come; its error event has come. */
	bool armed, broken;
};

enum hermon_alternate { ALTERNATE_NONE, ALTERNATE_LOADED, ALTERNATE_ARMED };

/* Packed closely: on Linux 6.12 it just fits an allocation of 512 bytes. */
struct hermon_qp {
	struct ib_qp ibqp;
	/* NULL unless the kernel posts to it. An XRC target has a kernel ring, but no requests. */
	struct hermon_work *work;
	/* Its number is the adapter's, even for QP0 and QP1. */
	struct hermon_source source;
	struct hermon_ring ring;
	struct hermon_record record;
	struct hermon_shape send, recv;

	/* Covers the members from @state on, and the QP's transitions. */
	struct mutex lock;
	/* The events that may still come, a bit for each type, in case one is lost. */
	atomic_t due;
	u16 uar;
	u8 create_flags;
	bool signal_all;
	/* The adapter may write small messages into the receive ring. */
	bool inline_scatter;
	u8 state;	/* enum ib_qp_state */
	u8 alternate;	/* enum hermon_alternate */
	u8 port, sl;
	u8 access;
	bool responds;
	/* It has been through RTR, before which the adapter knows no port. */
	bool has_path;
};

#define to_cq(cq)	container_of(cq, struct hermon_cq, ibcq)
#define to_srq(srq)	container_of(srq, struct hermon_srq, ibsrq)
#define to_qp(qp)	container_of(qp, struct hermon_qp, ibqp)

static inline struct hermon_xrcd *hermon_qp_xrcd(const struct hermon_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_XRC_TGT ? to_xrcd(qp->ibqp.xrcd) : NULL;
}

static inline struct hermon_account *hermon_qp_account(const struct hermon_qp *qp)
{
	return hermon_qp_xrcd(qp) ? hermon_qp_xrcd(qp)->account : to_pd(qp->ibqp.pd)->account;
}

static inline bool hermon_qp_is_special(const struct hermon_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_SMI || qp->ibqp.qp_type == IB_QPT_GSI;
}

static inline bool hermon_qp_is_datagram(const struct hermon_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_UD || hermon_qp_is_special(qp);
}

static __always_inline struct hermon_cqe *hermon_cqe(void *const *pages, u32 entries, u32 shift,
						     u32 count)
{
	u32 end = ((count & (entries - 1)) + 1) << shift;

	return hermon_buf_at(pages, end - sizeof(struct hermon_cqe));
}

/* Entry number @count, if the adapter has written it. The owner bit flips on each lap. */
static __always_inline struct hermon_cqe *hermon_cqe_written(const struct hermon_cq *cq, u32 count)
{
	struct hermon_cqe *cqe = hermon_cqe(cq->pages, cq->entries, cq->shift, count);

	if (!(READ_ONCE(cqe->flags) & CQE_OWNER) != !(count & cq->entries))
		return NULL;
	/* The owner bit before the rest of the entry and the data that it announces. */
	dma_rmb();
	return cqe;
}

/* No entry has this QP number. */
#define HERMON_NO_QP	cpu_to_be32(U32_MAX)

static __always_inline void hermon_cq_publish_consumed(struct hermon_cq *cq)
{
	/* Our reads of the entries before the store that lets them be overwritten. */
	dma_rmb();
	/* On some hosts that orders only loads, and mb() would cost far more. */
	virt_store_release(&cq->record.cpu[CQ_RECORD_CONSUMED], cpu_to_be32(cq->consumed & CQ_COUNT));
}

/* ring.c */
int hermon_ring_alloc(struct hermon_ib *ib, struct hermon_account *account, struct hermon_ring *ring,
		      bool user, u64 address, size_t bytes, int access);
void hermon_ring_free(struct hermon_ib *ib, struct hermon_account *account, struct hermon_ring *ring);
int hermon_record_alloc(struct hermon_ib *ib, struct hermon_record *record,
			struct hermon_ucontext *user, u64 address, size_t bytes);
u32 hermon_record_peek(const struct hermon_record *record, unsigned int word);
void hermon_queue_free(struct hermon_ib *ib, struct hermon_account *account, struct hermon_ring *ring,
		       struct hermon_record *record);

/* cq.c */
struct hermon_cq *hermon_idle_cq_create(struct hermon_ib *ib, struct hermon_account *account);
void hermon_idle_cq_destroy(struct hermon_cq *cq);

/* cq_event.c */
void hermon_cq_on_event(struct hermon_source *source, enum hermon_event_type type);
void hermon_cq_mute(struct hermon_cq *cq);
void hermon_cq_unmute(struct hermon_cq *cq);
void hermon_cq_recheck(struct hermon_cq *cq, u64 types);

/* qp_event.c */
void hermon_qp_on_event(struct hermon_source *source, enum hermon_event_type type);
void hermon_qp_deliver_events(struct work_struct *work);
void hermon_qp_recheck(struct hermon_qp *qp, u64 types);

/* srq.c */
void hermon_srq_recheck(struct hermon_srq *srq);

/* cq_poll.c */
void hermon_cq_seek(struct hermon_cq *cq);
int hermon_poll_cq(struct ib_cq *ibcq, int wanted, struct ib_wc *wc);
int hermon_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);

/* cq_error.c */
void hermon_report_error(struct hermon_qp *qp, const struct hermon_cqe *cqe, struct ib_wc *wc);

/* cq_resize.c */
int hermon_resize_cq(struct ib_cq *ibcq, compat_cqe_count cqe, struct ib_udata *udata);
void hermon_cq_switch_ring(struct hermon_cq *cq);
void hermon_cq_purge(struct hermon_cq *cq, struct hermon_qp *qp);

/* qp_modify.c, qp_query.c */
int hermon_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata);
void hermon_qp_reset(struct hermon_qp *qp);
int hermon_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init);

/* qp.c */
void hermon_qp_capacity(const struct hermon_qp *qp, struct ib_qp_cap *cap);

/* work.c */
int hermon_qp_work_alloc(struct hermon_ib *ib, struct hermon_qp *qp);
int hermon_srq_work_alloc(struct hermon_srq *srq);
void hermon_send_ring_clear(struct hermon_qp *qp);

/* qp_send.c, qp_recv.c */
int hermon_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad);
int hermon_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad);
int hermon_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad);

/* flush.c */
void hermon_flush_add_cq(struct hermon_ib *ib, struct hermon_cq *cq);
void hermon_flush_remove_cq(struct hermon_ib *ib, struct hermon_cq *cq);
void hermon_flush_add_qp(struct hermon_ib *ib, struct hermon_qp *qp);
void hermon_flush_remove_qp(struct hermon_ib *ib, struct hermon_qp *qp);
int hermon_flush_poll(struct hermon_cq *cq, int wanted, struct ib_wc *wc);

#endif
