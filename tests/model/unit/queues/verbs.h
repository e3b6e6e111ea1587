/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Two rigs, a and b, with cabled and active ports, and enough of a driver to use their queues. */
#ifndef MODEL_UNIT_VERBS_H
#define MODEL_UNIT_VERBS_H

#include "core/card.h"
#include "queues/layout.h"
#include "unit/rig.h"

/* A test that starts with a and b. */
#define LINKED_TEST(name)				\
	static void name##_body(void);			\
	TEST(name)					\
	{						\
		link_rigs();				\
		name##_body();				\
	}						\
	static void name##_body(void)

enum {
	LOG_TABLE = 10,		/* of QPs, CQs, SRQs and MPTs */
	PD = 7,
	UAR = 128,
	UARS = 1024,		/* the BlueFlame pages follow these */
	EQ = 29,		/* for completions */
	QKEY = 0x11111111,
	RESERVED_LKEY = 0x8000,
	SPECIAL_BASE = 64,
	FIRST_PSN = 0xfffff0,	/* so that PSNs wrap in most tests */
	MTU = 1024,
	ALL_RIGHTS = 0x1f,
};

enum { PORT_DOWN = 1, PORT_INIT, PORT_ARMED, PORT_ACTIVE };

enum {
	INIT_BIG_ENDIAN = FLAG(0x14, 1),
	INIT_CHECKSUMS = FLAG(0x14, 3),
	INIT_CQE64 = FLAG(0x58, 30),
	INIT_CQE_STRIDE = FIELD(0x58, 1, 0),
	INFO_PKEY_VIOLATIONS = FIELD(0x2c, 15, 0),
	INFO_QKEY_VIOLATIONS = FIELD(0x30, 31, 16),
	PORT_RCV_ERRORS = FIELD(0x08, 31, 16),
	PORT_XMIT_DISCARDS = FIELD(0x0c, 15, 0),
	PORT_VL15_DROPPED = FIELD(0x14, 15, 0),
};

/* link.c */

extern struct rig *a, *b;

void link_rigs(void);
/* The same, with a new rig of RIG_SMALL as a, and edits to its INIT_HCA. */
void link_rig(struct rig *first, const struct edit *edits);
/* Replaces the adapter, with edits to its card's answers (DEV) or to INIT_HCA's mailbox (INIT). */
enum { INIT = ANSWERS };
#define restart(rig, ...)	restart_with(rig, (const struct edit[]){ __VA_ARGS__, {} })
void restart_with(struct rig *rig, const struct edit *edits);
/* Brings a new rig up as far as its EQs, with such edits, and leaves its ports closed. */
void open_queues(struct rig *rig, const struct edit *edits);

u16 lid_of(const struct rig *rig, unsigned int port);
/* These are for port 1. A state of 0 is no change; PORT_DOWN takes both ends to PORT_INIT. */
u64 guid_of(const struct rig *rig);
void set_port_info(struct rig *rig, u8 state, u8 lmc);
void set_sl_to_vl(struct rig *rig, u64 table);
u64 port_info(struct rig *rig, u32 field);
u64 port_counter(struct rig *rig, u32 field);

/* Runs until no work is left but what waits for a timer. */
void settle(void);
void advance(u64 ns);

/* On either rig. */
void expect_violation(const char *rule);
void expect_no_violation(void);

u32 count_events(struct rig *rig);
u32 count_completion_events(struct rig *rig);
const u8 *expect_event(struct rig *rig, enum event_type type, u32 number);

struct region {
	u32 key;
	u64 start, length, mtt;
	u8 *data;
	u8 entry[MPT_BYTES];
};

struct cq {
	struct rig *rig;
	u32 number, size, consumed;
	u8 *ring, *record;
	u8 context[CQC_SIZE];
};

struct srq {
	struct rig *rig;
	u32 number;
	u16 posted;
	u8 *ring, *record;
	u8 context[SRQC_SIZE];
};

struct qp {
	struct rig *rig;
	struct cq *cq;
	u32 number, sent, received;
	u8 *sq, *rq, *record;
	u8 mailbox[QP_MAILBOX_CONTEXT + QPC_SIZE];
	u8 *context;		/* cumulative; edit it between transitions */
};

struct wqe {
	u8 raw[1024];
	size_t size;
};

/* Two connected QPs, x on a and y on b, each with a region. */
struct pair {
	struct qp *x, *y;
	struct region *near, *far;
};

/* driver.c: each prepare_ function leaves the SW2HW command to the test. */
u8 command(struct rig *rig, u16 opcode, u8 modifier, u32 number, const u8 *in);
/* Posts one that has no mailbox. It finishes before any other timer runs, at rig_wait(). */
void command_due(struct rig *rig, u16 opcode, u8 modifier, u32 number);
u8 *icm(struct rig *rig, enum table table, u64 offset);
/* Of the page around an entry. It keeps its contents. */
void unmap_entry(struct rig *rig, enum table table, u64 offset);
void remap_entry(struct rig *rig, enum table table, u64 offset);
u64 map_pages(struct rig *rig, u64 bus, size_t len, unsigned int shift);
u32 slot_of(const struct region *r);
struct region *prepare_entry(struct rig *rig);
struct region *prepare_region(struct rig *rig, size_t length, unsigned int rights);
u8 sw2hw_mpt(struct rig *rig, struct region *r);
struct region *make_region(struct rig *rig, size_t length, unsigned int rights);
struct region *make_fast_region(struct rig *rig, u32 pages);
struct region *make_window(struct rig *rig, bool type2);

struct cq *prepare_cq(struct rig *rig, unsigned int log_size);
struct cq *make_cq(struct rig *rig, unsigned int log_size);
const u8 *poll_cq(struct cq *cq);
const u8 *expect_cqe(struct qp *qp, bool send, u8 opcode);
const u8 *expect_error(struct qp *qp, bool send, enum cqe_syndrome syndrome);
void arm_cq(struct cq *cq, enum cq_arm_command how, unsigned int sequence);

struct srq *prepare_srq(struct rig *rig);
struct srq *make_srq(struct rig *rig, const struct cq *xrc_cq);
void post_srq(struct srq *srq, u16 index, u16 next, const struct region *r);

struct qp *prepare_qp(struct rig *rig, enum qp_service service);
void lay_out_qp(struct qp *qp);	/* again, after a change to the geometry */
u8 modify(struct qp *qp, u16 opcode, u32 mask);
void aim(struct qp *qp, const struct qp *peer);
void start_qp(struct qp *qp);	/* from RESET to RTS */
struct qp *make_ud(struct rig *rig);
struct qp *make_special(struct rig *rig, int which);
struct pair prepare_pair(enum qp_service service, size_t length);
void start_pair(struct pair p);
struct pair make_pair(enum qp_service service, size_t length);
u64 query(struct qp *qp, unsigned int field);
u32 diag(struct rig *rig, enum diag_counter counter);

/* wqes.c */
struct wqe wqe_of(enum wqe_opcode opcode, size_t size);
struct wqe send_of(const struct region *r, u32 length);
struct wqe rdma_of(enum wqe_opcode opcode, struct pair p, u32 length);
struct wqe datagram_of(enum wqe_opcode opcode, const struct qp *to);
void add_pointer(struct wqe *w, u32 key, u64 address, u32 length);
void add_inline(struct wqe *w, const void *data, size_t length);
u8 *send_slot(struct qp *qp, u32 number);
void write_wqe(struct qp *qp, struct wqe w);	/* valid, stamped, and no doorbell */
void write_uar(struct rig *rig, u32 uar, u32 offset, const u8 *data, size_t len);
void write_blueflame(struct rig *rig, u32 uar, u32 offset, const u8 *data, size_t len);
void ring(struct qp *qp);
void post(struct qp *qp, struct wqe w);		/* write_wqe(), ring() and settle() */
void post_receive(struct qp *qp, const struct region *r, u32 length);
/* On port 1, from the LRH to the VCRC. */
void receive_packet(struct rig *rig, const u8 *wire, size_t len);
void inject(struct rig *rig, const struct packet *p);
struct packet packet_to(const struct qp *qp, u8 opcode);

#endif
