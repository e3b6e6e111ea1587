/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The RDMA device, its ports and its small objects. */
#ifndef HERMON_VERBS_DEVICE_H
#define HERMON_VERBS_DEVICE_H

#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/mlx4-abi.h>
#include <hermon/compat.h>
#include <hermon/hw/wqe.h>
#include <hermon/obj/qp.h>
#include <hermon/port/eth.h>
#include <hermon/sriov.h>
#include <hermon/verbs.h>

#define HERMON_MAX_COUNTERS	(32 + HERMON_MAX_EVENT_COUNTERS)

struct hermon_verbs {
	struct hermon_ib *ib;
	/* What the device returns with: its name, its namespace's cookie and adaptive moderation. */
	char name[IB_DEVICE_NAME_MAX];
	u64 net_cookie;
	bool adaptive_moderation;
};

struct hermon_ib_port {
	struct hermon_ib *ib;
	struct hermon_port *hw;
	const struct hermon_link *link;
	u32 number;
	/* How many P_Key indexes a QP may name. With none, it may not name the port. */
	u32 pkeys;
	/* Its QP1 needs a second QP, for RoCE v2. */
	bool needs_twin;
	struct mutex agents_lock;	/* covers the next */
	/* For sending the firmware's traps, by QP number. */
	struct ib_mad_agent *agents[2];
	/* For the MADs of virtual functions. */
	struct hermon_wire wire;
	struct ib_mad_agent *relay;
	/* For check_cache(): the last state event, and when a table was last read. */
	bool active;
	unsigned long table_read_at;
	struct delayed_work check_work;
	unsigned long held_events;
};

struct hermon_ah;
struct hermon_ib_qp;

/* What differs between types of link. Most are the verbs of the same names. */
struct hermon_link {
	enum rdma_link_layer layer;
	bool raw_packets, has_lids;
	void (*init)(struct hermon_ib_port *port);
	void (*get_immutable)(struct hermon_ib_port *port, struct ib_port_immutable *immutable);
	int (*query_port)(struct hermon_ib_port *port, struct ib_port_attr *attr);
	int (*modify_port)(struct hermon_ib_port *port, int mask, struct ib_port_modify *change);
	int (*query_gid)(struct hermon_ib_port *port, int index, union ib_gid *gid);
	int (*query_pkey)(struct hermon_ib_port *port, u16 index, u16 *pkey);
	int (*process_mad)(struct hermon_ib_port *port, int flags, const struct ib_wc *wc,
			   const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out);
	struct net_device *(*get_netdev)(struct hermon_ib_port *port);

	/* The rest is only for a port that QPs may name. */
	int (*encode_ah)(struct hermon_ib_port *port, struct hermon_ah *ah,
			 const struct rdma_ah_attr *attr);
	void (*decode_ah)(const struct hermon_ah *ah, struct rdma_ah_attr *attr);
	/* The path has its schedule queue already, but for the service level. */
	void (*encode_path)(struct hermon_ib_port *port, struct hw_qp_path *path,
			    const struct rdma_ah_attr *attr);
	void (*decode_path)(const struct hw_qp_path *path, struct rdma_ah_attr *attr);
	/* These two may be missing. The first refuses values; the second completes a context. */
	bool (*allows)(struct hermon_ib_port *port, const struct hermon_ib_qp *qp,
		       const struct ib_qp_attr *attr, int mask);
	void (*prepare)(struct hermon_ib_port *port, struct hermon_ib_qp *qp,
			struct hermon_qp_transition *transition, const struct ib_qp_attr *attr,
			int mask);
	/* The port's own address, for the self-test. The caller destroys it. */
	int (*address_self)(struct hermon_ib_port *port, struct rdma_ah_attr *attr);
};

struct hermon_ib {
	struct ib_device ibdev;
	struct hermon_dev *hdev;
	const struct hermon_caps *caps;
	struct mutex description_lock;	/* covers ibdev.node_desc */

	struct hermon_ib_port ports[HERMON_MAX_PORTS];
	struct notifier_block port_listener;
	spinlock_t events_lock;	/* covers the next, and each port's held events */
	bool passes_events;
	/* The task that last made a port's IPoIB interface. Only compared. */
	const struct task_struct *ipoib_task;
	struct mutex users_lock;	/* covers the next two */
	struct list_head users, contexts;
	/* The device's, then those of any port. Apart, as the core needs this structure contiguous. */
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
	struct mutex lock;	/* covers the rest, and the counts of @db_pages */
	/* Its work queues, and the numbers that are left of their current block. */
	u32 wqs, next_wqn, end_wqn;
	/* By page frame: after a fork, or another mmap, an address means another page. */
	struct rb_root db_pages;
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
	struct hermon_ib_cq *cq;
};

struct hermon_ah {
	struct ib_ah ibah;
	struct hw_av av;
	/* The rest is for RoCE. */
	struct hw_av_ethernet ethernet;
	u8 source_mac[ETH_ALEN];
};

struct hermon_mw {
	struct ib_mw ibmw;
};

struct hermon_mr {
	struct ib_mr ibmr;
	struct hermon_mtt mtt;
	struct ib_umem *umem;
	u32 access;
	/* A failed re-registration can leave the entry with software. */
	bool in_hardware;
	bool fast;
};

/* For fast registration, with the list that the adapter copies into the MTT run. */
struct hermon_fast_mr {
	struct hermon_mr mr;
	__be64 *list;
	dma_addr_t list_dma;
	u16 listed, most_listed;
};

#define to_ib(device)		container_of(device, struct hermon_ib, ibdev)
#define to_ucontext(context)	container_of(context, struct hermon_ucontext, ibucontext)
#define to_pd(pd)		container_of(pd, struct hermon_pd, ibpd)
#define to_xrcd(xrcd)		container_of(xrcd, struct hermon_xrcd, ibxrcd)
#define to_ah(ah)		container_of(ah, struct hermon_ah, ibah)
#define to_mr(mr)		container_of(mr, struct hermon_mr, ibmr)
#define to_fast_mr(region)	container_of(region, struct hermon_fast_mr, mr.ibmr)

/* NULL for a caller in the kernel. */
static inline struct hermon_ucontext *hermon_caller(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct hermon_ucontext, ibucontext);
}

static inline struct hermon_account *hermon_caller_account(struct ib_udata *udata)
{
	return udata ? hermon_caller(udata)->account : NULL;
}

/* For the verbs that set up a connection. NFS retries after a network error, but not after EIO. */
static inline int hermon_connection_error(struct ib_device *ibdev, bool user, int err)
{
	return err && !user && hermon_failed(to_ib(ibdev)->hdev) ? -ENETDOWN : err;
}

static inline struct hermon_ib_port *hermon_ib_port(struct hermon_ib *ib, u32 number)
{
	return &ib->ports[number - 1];
}

/* Both take any numbers. */
static inline bool hermon_has_pkey(struct hermon_ib *ib, u32 port, u32 index)
{
	return rdma_is_port_valid(&ib->ibdev, port) && index < hermon_ib_port(ib, port)->pkeys;
}

static inline bool hermon_may_name_port(struct hermon_ib *ib, u32 port)
{
	return hermon_has_pkey(ib, port, 0);
}

static inline bool hermon_offers_raw_packets(const struct hermon_ib *ib)
{
	return ib->ports[0].link->raw_packets || ib->ports[1].link->raw_packets;
}

static inline bool hermon_offers_flows(const struct hermon_ib *ib)
{
	return hermon_offers_raw_packets(ib) && hermon_steering(ib->hdev) == STEERING_MANAGED;
}

/* Frames reach an RSS QP only by a flow. */
static inline bool hermon_offers_rss(const struct hermon_ib *ib)
{
	return hermon_offers_flows(ib) && hermon_can(ib->caps, CAN_RSS_TOEPLITZ);
}

/* Each file offers its verbs as one table; device/register.c joins them. */
extern const struct ib_device_ops hermon_query_ops, hermon_port_verbs, hermon_ucontext_ops,
	hermon_pd_ops, hermon_xrcd_ops, hermon_ah_ops, hermon_mr_ops, hermon_fast_mr_ops,
	hermon_mw_ops, hermon_cq_ops, hermon_srq_ops, hermon_qp_ops, hermon_mcast_ops,
	hermon_stats_ops, hermon_detail_ops, hermon_roce_ops, hermon_wq_ops, hermon_rss_ops,
	hermon_flow_ops, hermon_vf_ops, hermon_ipoib_ops;

/* device/query.c */
bool hermon_offers_fast_register(const struct hermon_ib *ib);
bool hermon_offers_clock(const struct hermon_ib *ib);

/* device/detail.c */
int hermon_describe_srq(struct sk_buff *message, struct ib_srq *ibsrq);
void hermon_name_owner(const struct rdma_restrack_entry *entry, struct hermon_owner *owner);

/* memory/region.c: a process may have a million, so they are not rounded up as kmalloc() would. */
extern struct kmem_cache *hermon_mr_cache;

/* user/account.c */
struct hermon_account *hermon_account_get(struct hermon_ib *ib);
void hermon_account_hold(struct hermon_ib *ib, struct hermon_account *account);
void hermon_account_put(struct hermon_ib *ib, struct hermon_account *account);

/* user/context.c */
void hermon_contexts_unmap(struct hermon_ib *ib);

/* user/udata.c */
int hermon_user_request(struct ib_udata *udata, void *request, size_t bytes);
int hermon_user_respond(struct ib_udata *udata, const void *response, size_t bytes);
int hermon_user_pages(struct hermon_ib *ib, struct hermon_account *account, struct ib_umem *umem,
		      u64 iova, u32 max_shift, struct hermon_mtt *mtt);

/* port/ah.c */
void hermon_encode_grh(struct hw_address *address, const struct rdma_ah_attr *attr);
void hermon_decode_grh(const struct hw_address *address, struct rdma_ah_attr *attr);

/* port/link.c */
/* Whether any port has RDMA. */
bool hermon_links_exist(struct hermon_dev *hdev);
void hermon_links_init(struct hermon_ib *ib);
/* Events wait from the first call to the second. */
void hermon_link_events_hold(struct hermon_ib *ib);
void hermon_link_events_start(struct hermon_ib *ib);
void hermon_link_events_stop(struct hermon_ib *ib);

/* port/link_*.c */
extern const struct hermon_link hermon_link_ib, hermon_link_virtual_ib, hermon_link_roce,
	hermon_link_none;
struct net_device *hermon_ipoib_interface(struct hermon_ib_port *port);
int hermon_ipoib_number(struct hermon_ib *ib, const struct ib_qp *ibqp, u32 *number);
void hermon_ipoib_await_connections(const struct ib_qp *ibqp);

/* port/mad.c */
int hermon_process_mad(struct hermon_ib_port *port, int flags, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out);

/* port/counters.c: for a port without a management agent of its own. */
int hermon_answer_counters(struct hermon_ib_port *port, int flags, const struct ib_wc *wc,
			   const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out);
void hermon_count_qp(struct hermon_ib_port *port, struct hermon_qp_transition *transition);

/* port/vf.c */
extern struct ib_client hermon_relay_client;

/* port/trap.c */
extern struct ib_client hermon_trap_client;
void hermon_trap_forward(struct hermon_ib_port *port, const struct ib_mad *trap);

#endif
