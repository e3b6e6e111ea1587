/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The RDMA device, its ports and its small objects. */
#ifndef HERMON_VERBS_DEVICE_H
#define HERMON_VERBS_DEVICE_H

#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/mlx4-abi.h>
#include <hermon/compat.h>
#include <hermon/hw/port.h>
#include <hermon/hw/wqe.h>
#include <hermon/verbs.h>

#define HERMON_MAX_COUNTERS	(32 + HERMON_MAX_EVENT_COUNTERS)

/* The firmware's last answer about one attribute. */
struct hermon_smp_cache {
	u32 generation;
	u32 modifier;
	__be32 data[IB_SMP_DATA_SIZE / sizeof(__be32)];
};

struct hermon_port {
	/* Covers the caches, the agents, the last LID and prefix, and the capability mask. */
	struct mutex lock;
	/* Advances whenever the tables may have changed. */
	atomic_t generation;
	struct hermon_smp_cache info, guids, pkeys;
	u16 lid;
	u64 gid_prefix;
	/* Four bits for each SL, from the top. */
	u64 sl_to_vl;
	/* For sending the firmware's traps, by QP number. */
	struct ib_mad_agent *agents[2];
};

struct hermon_ib {
	struct ib_device ibdev;
	struct hermon_fw *fw;
	const struct hermon_caps *caps;
	struct hermon_mem *mem;
	struct hermon_events *events;

	/* From NodeInfo. */
	__be64 image_guid;
	u32 vendor, revision;
	struct mutex description_lock;	/* covers ibdev.node_desc */

	struct hermon_port ports[HERMON_MAX_PORTS];
	struct notifier_block port_listener;
	struct work_struct sl_to_vl_work;
	/* The task that last made a port's IPoIB interface. Only compared. */
	const struct task_struct *ipoib_task;
	/* The firmware has refused an ordinary SRQ in an XRC domain of its own. */
	bool srqs_in_domain_0;
	struct mutex users_lock;	/* covers the next two */
	struct list_head users, contexts;
	/* Apart, because the core needs contiguous memory for this structure. */
	struct hermon_mcast *mcast;
	/* The device's, then those of any port. */
	struct rdma_stat_desc *counters;

	/* Covers the three members below, and with each CQ's lock, its list of work queues. */
	struct mutex flush_lock;
	struct list_head kernel_cqs;
	bool registered;
	/* DMA has stopped, so requests may complete as flushed. */
	bool dead;
	struct notifier_block failure_listener;
	struct work_struct flush_work;
};

struct hermon_ucontext {
	struct ib_ucontext ibucontext;
	struct list_head link;
	struct hermon_account *account;
	u32 uar_page;
	/* Of the file through which its pages are mapped, once they are. */
	struct address_space *mapping;
	struct mutex lock;	/* covers @record_pages and their counts */
	/* By page frame: after a fork, or another mmap, an address means another page. */
	struct xarray record_pages;
};

struct hermon_pd {
	struct ib_pd ibpd;
	/* Pays for it and for everything in it. */
	struct hermon_account *account;
	u32 number;
};

/* The context of an XRC target must name a PD and a CQ, though it uses neither. */
struct hermon_xrcd {
	struct ib_xrcd ibxrcd;
	/* Pays for it and for its targets. It may outlive its creator, so this is a reference. */
	struct hermon_account *account;
	u32 number, pd;
	struct hermon_cq *cq;
};

struct hermon_ah {
	struct ib_ah ibah;
	struct hermon_av av;
};

struct hermon_mw {
	struct ib_mw ibmw;
};

struct hermon_mr {
	struct ib_mr ibmr;
	struct hermon_mtt mtt;
	struct ib_umem *umem;
	/* Fast registration: the list that the adapter copies into the MTT run. */
	__be64 *list;
	dma_addr_t list_dma;
	u16 listed, most_listed;
	u32 access;
	/* A failed re-registration can leave the entry with software. */
	bool in_hardware;
};

#define to_ib(device)		container_of(device, struct hermon_ib, ibdev)
#define to_ucontext(context)	container_of(context, struct hermon_ucontext, ibucontext)
#define to_pd(pd)		container_of(pd, struct hermon_pd, ibpd)
#define to_xrcd(xrcd)		container_of(xrcd, struct hermon_xrcd, ibxrcd)
#define to_ah(ah)		container_of(ah, struct hermon_ah, ibah)
#define to_mr(mr)		container_of(mr, struct hermon_mr, ibmr)

/* NULL for a caller in the kernel. */
static inline struct hermon_ucontext *hermon_caller(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct hermon_ucontext, ibucontext);
}

static inline struct hermon_account *hermon_caller_account(struct ib_udata *udata)
{
	return udata ? hermon_caller(udata)->account : NULL;
}

static inline struct hermon_port *hermon_port(struct hermon_ib *ib, u32 port)
{
	return &ib->ports[port - 1];
}

static inline bool hermon_port_usable(struct hermon_ib *ib, u32 port)
{
	return port >= 1 && port <= ib->caps->ports && hermon_port_caps(ib->fw, port)->infiniband;
}

/* Each file offers its verbs as one table; device.c joins them. */
extern const struct ib_device_ops hermon_query_ops, hermon_port_ops, hermon_ucontext_ops,
	hermon_pd_ops, hermon_xrcd_ops, hermon_ah_ops, hermon_mr_ops, hermon_fast_mr_ops,
	hermon_mw_ops, hermon_cq_ops, hermon_srq_ops, hermon_qp_ops, hermon_mcast_ops,
	hermon_mad_ops, hermon_stats_ops, hermon_detail_ops, hermon_ipoib_ops;

/* For what storage waits on: flushing, and the events of kernel QPs. */
extern struct workqueue_struct *hermon_verbs_wq;

/* account.c */
struct hermon_account *hermon_account_get(struct hermon_ib *ib);
void hermon_account_hold(struct hermon_ib *ib, struct hermon_account *account);
void hermon_account_put(struct hermon_ib *ib, struct hermon_account *account);

/* ucontext.c */
void hermon_contexts_unmap(struct hermon_ib *ib);

/* ipoib.c */
int hermon_ipoib_number(struct hermon_ib *ib, const struct ib_qp *ibqp, u32 *number);

/* query.c */
int hermon_read_node(struct hermon_ib *ib);
bool hermon_offers_lso(const struct hermon_ib *ib);
bool hermon_offers_fast_register(const struct hermon_ib *ib);
bool hermon_offers_clock(const struct hermon_ib *ib);

/* detail.c */
int hermon_describe_srq(struct sk_buff *message, struct ib_srq *ibsrq);
void hermon_source_owner(enum hermon_source_kind kind, struct hermon_source *source,
			 struct hermon_owner *owner);

/* port.c */
int hermon_ports_init(struct hermon_ib *ib);
int hermon_port_read_sl_to_vl(struct hermon_ib *ib, u32 number);

/* port_event.c */
void hermon_port_events_start(struct hermon_ib *ib);
void hermon_port_events_stop(struct hermon_ib *ib);
void hermon_port_saw_set(struct hermon_ib *ib, u32 port, const struct ib_smp *request,
			 const struct ib_smp *response);

/* trap.c */
extern struct ib_client hermon_trap_client;
void hermon_trap_forward(struct hermon_ib *ib, u32 port, const struct ib_mad *trap);

/* ah.c */
void hermon_route_encode(struct hermon_ib *ib, void *route, const struct rdma_ah_attr *attr);
void hermon_route_decode(const void *route, struct rdma_ah_attr *attr);

/* mpt.c */
int hermon_key_alloc(struct hermon_ib *ib, struct ib_pd *pd, u32 *key);
void hermon_key_free(struct hermon_ib *ib, struct ib_pd *pd, u32 key);
int hermon_key_enable(struct hermon_ib *ib, void *mpt, u32 key, struct ib_pd *pd);
int hermon_key_disable(struct hermon_ib *ib, u32 key);

/* mcast.c */
struct hermon_mcast *hermon_mcast_alloc(void);
u32 hermon_max_group_members(const struct hermon_ib *ib);

/* user.c */
int hermon_user_request(struct ib_udata *udata, void *request, size_t bytes);
int hermon_user_respond(struct ib_udata *udata, const void *response, size_t bytes);
int hermon_user_pages(struct hermon_ib *ib, struct hermon_account *account, struct ib_umem *umem,
		      u64 iova, u32 max_shift, struct hermon_mtt *mtt);

/* flush.c */
void hermon_flush_start(struct hermon_ib *ib);
void hermon_flush_set_registered(struct hermon_ib *ib, bool registered);
void hermon_flush_stop(struct hermon_ib *ib);
void hermon_flush_kick(struct hermon_ib *ib);

#endif
