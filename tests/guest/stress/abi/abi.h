/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Requests of uverbs, made without the library.
 *
 * A verb builds a valid call, lists the fields that may then be spoilt, and judges the result
 * by the ABI's rules. Whatever it condemns must be refused, and a valid call must be accepted.
 */
#ifndef STRESS_ABI_H
#define STRESS_ABI_H

#include <rdma/ib_user_verbs.h>
#include <rdma/mlx4-abi.h>

#include "stress.h"

#define EXTENDED(command) (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##command)
#define PLAIN(command) IB_USER_VERBS_CMD_##command
#define MAX_DRIVER_BYTES 64
#define ANSWER_ROOM 512
#define KEPT_OF_A_KIND 6

enum kind { NOTHING, CONTEXT, PD, XRCD, MR, MW, CQ, SRQ, QP, KINDS };

/* write(); the same command wrapped in an ioctl(); the ioctl() method of that object. */
enum path { BY_WRITE, BY_WRAPPED_WRITE, BY_METHOD, PATHS };

struct object {
	uint32_t handle;
	/* Of a QP or SRQ. */
	uint32_t type;
	/* A CQ's or SRQ's. */
	uint64_t entries;
	/* A region's rights, and whether its pages are pinned for writing. */
	uint32_t access;
	bool writable;
	/* A QP that has joined a group with no multicast LID, as a card with Ethernet allows. */
	bool lacks_lid;
};

struct call {
	const struct verb *verb;
	enum path path;
	int fd;
	union {
		uint64_t response;
		struct ib_uverbs_query_port query_port;
		struct ib_uverbs_open_xrcd xrcd;
		struct ib_uverbs_create_ah ah;
		struct ib_uverbs_reg_mr mr;
		struct ib_uverbs_rereg_mr rereg;
		struct ib_uverbs_alloc_mw mw;
		struct ib_uverbs_ex_create_cq cq;
		struct ib_uverbs_resize_cq resize;
		struct ib_uverbs_ex_modify_cq moderate;
		struct ib_uverbs_poll_cq poll;
		struct ib_uverbs_req_notify_cq arm;
		struct ib_uverbs_create_xsrq srq;
		struct ib_uverbs_modify_srq modify_srq;
		struct ib_uverbs_query_srq query_srq;
		struct ib_uverbs_ex_create_qp qp;
		struct ib_uverbs_modify_qp modify;
		struct ib_uverbs_query_qp query_qp;
		struct ib_uverbs_post_recv post;
		struct ib_uverbs_attach_mcast group;
		uint32_t handle;
		struct ib_uverbs_destroy_qp destroy;
	} core;
	union {
		struct mlx4_ib_create_cq cq;
		struct mlx4_ib_resize_cq resize;
		struct mlx4_ib_create_srq srq;
		struct mlx4_ib_create_qp qp;
		uint8_t bytes[MAX_DRIVER_BYTES];
	} driver;
	size_t driver_bytes, driver_answer_bytes;
	/* So much of the answer can be written, and the rest faults. */
	size_t answer_room;

	/* What the judge expects: the pages that the call pins, and the object afterwards. */
	size_t pins;
	struct object outcome;
	struct object *subject;

	/* The core's answer, then the driver's. */
	void *answer;
};

struct field {
	const char *name;
	size_t offset, bytes;
	enum { NUMBER, ADDRESS } type;
	/* Of modify_qp: the field counts only under this bit of the mask. */
	uint32_t attribute;
};

#define FIELD(member, ...) \
	{ #member, offsetof(struct call, member), sizeof(((struct call *)0)->member), __VA_ARGS__ }

struct verb {
	const char *name;
	uint32_t command;
	size_t core_bytes, answer_bytes;
	size_t driver_bytes, driver_answer_bytes;
	/* The start of the driver's answer that means something. */
	size_t meaningful_bytes;
	/* If there is more after that: the whole answer, with the bits that may be set there. */
	const void *later_bits;
	enum kind makes;
	/* A valid call may be refused, or every call must be. */
	bool may_fail, forbidden;
	void (*build)(struct call *call);
	/* Returns why the call must be refused, or NULL. */
	const char *(*judge)(struct call *call);
	void (*check_answer)(const struct call *call);
	const struct field *fields;
};

#define SIZES(request, answer) \
	.core_bytes = sizeof(struct ib_uverbs_##request), \
	.answer_bytes = sizeof(struct ib_uverbs_##answer)
#define ANSWERS_A_NUMBER \
	.driver_answer_bytes = sizeof(uint64_t), .meaningful_bytes = sizeof(uint32_t)

/* device.c, region.c, queue.c and modify.c. Each list ends with a verb that has no name. */
extern const struct verb device_verbs[], region_verbs[], queue_verbs[], modify_verbs[];
void advance_qp(struct object *qp);
const char *judge_framing(struct call *call);
const char *judge_number_fits(struct call *call);

/* uverbs.c */
bool has_method(const struct verb *verb);
enum path count_paths(const struct verb *verb);
size_t length_unit(const struct call *call);
int send_call(struct call *call);

/* memory.c */
void memory_init(void);
void memory_set_device_page(void *page);
void memory_check_read_only(void);
uint64_t good_address(size_t alignment);
uint64_t good_record(size_t bytes);
bool odd_address(size_t index, uint64_t good, uint64_t *address);
bool accessible(uint64_t address, uint64_t bytes, bool write);
size_t pages_of(uint64_t address, uint64_t bytes);
void *answer_buffer(size_t room);

/* session.c: one open context and its objects. The first of each kind stays. */
extern struct side device;
extern size_t cqe_bytes;

void session_init(const struct run *run);
int open_uverbs(void);
void session_open(void);
void session_close(void);
size_t count_objects(enum kind kind);
struct object *first_object(enum kind kind);
struct object *any_object(enum kind kind);
struct object *find_object(enum kind kind, uint32_t handle);
const struct verb *verb_at(size_t index);
struct call empty_call(const struct verb *verb);
struct call valid_call(const struct verb *verb);
void perform_valid(struct call *call);
void perform_spoilt(struct call *call);
void report_tallies(void);

/* RoCE has none of these. */
#define MIGRATION_ATTRIBUTES (IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE)

static inline bool is_roce(void)
{
	return device.port_attr.link_layer == IBV_LINK_LAYER_ETHERNET;
}

#endif
