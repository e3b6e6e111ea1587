/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Ports, queue pairs and connections: what the cases are built from. */
#ifndef VERBS_FIXTURE_H
#define VERBS_FIXTURE_H

#include <infiniband/verbs.h>

#include "check.h"

#define QKEY 0x11223344
#define GRH_BYTES 40
#define MULTICAST_LID 0xc7f0
#define IMMEDIATE 0xfeedc0de
#define RNR_RETRY_FOR_EVER 7
#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define FULL_ACCESS (IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS)

/* One port of an open device. */
struct side {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_device_attr_ex device;
	struct ibv_port_attr port_attr;
	union ibv_gid gid;
	uint8_t port, gid_index;
};

/* A field left at zero gets a default that suits most cases. */
struct options {
	enum ibv_qp_type type;
	unsigned int depth, send_depth;
	unsigned int send_sge, recv_sge, inline_bytes;
	unsigned int create_flags;
	size_t buffer_bytes;
	bool use_srq;
	bool notify;
	int vector;
	/* The path. */
	bool global;
	enum ibv_mtu mtu;
	uint8_t ack_timeout, rnr_retry, sl;
	uint16_t pkey_index;
};

/* A QP with CQs of its own and a registered buffer, which starts out UNTOUCHED. */
struct endpoint {
	struct side *side;
	struct options options;
	struct ibv_comp_channel *channel;
	struct ibv_cq *send_cq, *recv_cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;
	struct ibv_mr *mr;
	uint8_t *buffer;
	struct ibv_ah *ah;
	struct endpoint *peer;
};

struct pair {
	struct endpoint tx, rx;
};

/* A send request with one gather entry, which a case may alter before posting. */
struct request {
	struct ibv_send_wr wr;
	struct ibv_sge sge;
};

void side_open(struct side *side, const char *device_and_port);
void side_refresh(struct side *side);
void side_close(struct side *side);
/*
 * The file of one more context, or -1. It asks by write(): when an RDMA cgroup refuses the
 * ioctl of ibv_open_device(), Linux 6.12 leaks the task before any driver is called.
 */
int open_bare_context(const struct side *side);
unsigned int mtu_bytes(enum ibv_mtu mtu);
union ibv_gid multicast_gid(uint32_t group);

struct ibv_xrcd *try_xrc_domain(struct side *side);
struct ibv_xrcd *open_xrc_domain(struct side *side);
struct ibv_srq *create_xrc_srq(struct endpoint *ep, struct ibv_xrcd *domain);

void endpoint_open(struct endpoint *ep, struct side *side, struct options options);
void endpoint_close(struct endpoint *ep);
struct ibv_qp *create_qp(struct endpoint *ep);
struct ibv_ah_attr path_to(const struct endpoint *ep, const struct side *target);
void to_init(struct endpoint *ep);
void to_rtr(struct endpoint *ep, struct endpoint *peer);
void to_rts(struct endpoint *ep);
void connect_to(struct endpoint *ep, struct endpoint *peer);
int set_state(struct ibv_qp *qp, enum ibv_qp_state state);
struct ibv_qp_attr query_qp(struct ibv_qp *qp);

void pair_open(struct pair *pair, struct side *from, struct side *to, struct options options);
void pair_close(struct pair *pair);

/* Work requests: traffic.c. The default target of RDMA is the start of the peer's buffer. */
struct ibv_sge sge_of(const struct endpoint *ep, size_t offset, size_t length);
void prepare(struct request *request, struct endpoint *ep, enum ibv_wr_opcode opcode,
	     size_t length);
void post(struct endpoint *ep, struct ibv_send_wr *wr);
struct ibv_wc execute(struct endpoint *ep, struct request *request, enum ibv_wc_status status);
void post_send(struct endpoint *ep, uint64_t id, size_t length);
void post_recv_list(struct endpoint *ep, uint64_t id, struct ibv_sge *list, int count);
void post_recv(struct endpoint *ep, uint64_t id, size_t offset, size_t length);
size_t header_bytes(const struct endpoint *ep);
void check_delivery(struct endpoint *from);
void complete_sends(struct endpoint *from, uint64_t first_id, unsigned int count);

#define expect_wc(cq, status) expect_wc_at(__FILE__, __LINE__, cq, status)
#define expect_ok(cq) expect_wc(cq, IBV_WC_SUCCESS)
#define expect_event(side, type) expect_event_at(__FILE__, __LINE__, side, type)

struct ibv_wc next_wc(struct ibv_cq *cq);
struct ibv_wc expect_wc_at(const char *file, int line, struct ibv_cq *cq,
			   enum ibv_wc_status status);
/* Passes over events of other types. */
struct ibv_async_event expect_event_at(const char *file, int line, struct side *side,
				       enum ibv_event_type type);
bool event_within(struct side *side, enum ibv_event_type type, int ms,
		  struct ibv_async_event *event);
bool readable_within(int fd, int ms);
struct ibv_async_event next_event(struct side *side);
/* Passes over events of ports. */
struct ibv_async_event next_queue_event(struct side *side);

#endif
