/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Rigs a and b with Ethernet ports, and frames to send between them. The offsets here are
 * spelt out from the hardware's description, and not taken from the model's headers.
 */
#ifndef MODEL_UNIT_NET_H
#define MODEL_UNIT_NET_H

#include "unit/queues/verbs.h"

enum steering { A0, B0, MANAGED };

/* A test that starts with two ConnectX-3 Pro under B0 steering, whose links are up. */
#define NET_TEST(name)					\
	static void name##_body(void);			\
	TEST(name)					\
	{						\
		net_rigs("", B0);			\
		name##_body();				\
	}						\
	static void name##_body(void)

#define MAC_A		UINT64_C(0x020000000a01)
#define MAC_B		UINT64_C(0x020000000b01)
#define MAC_OTHER	UINT64_C(0x020000000c01)
#define MAC_GROUP	UINT64_C(0x01005e000001)
#define MAC_ALL		UINT64_C(0xffffffffffff)
#define BUFFER_BYTES	0x10000
#define VXLAN_PORT	4789

enum {
	GENERAL, QP_CALCULATION, MAC_TABLE, VLAN_TABLE, GID_TABLE = 5, CLASSES = 8, SCHEDULER,
	VXLAN = 0xb, ROCE_ADDRESSES = 0xd,
};

enum { ICMP = 1, TCP = 6, UDP = 17 };
enum { CVLAN = 0x8100, SVLAN = 0x88a8 };

/* Of word 0x08 of a control segment. */
enum { FORCE_LOOPBACK = 0x01, PLAIN = 0x02, SUM_IP = 0x10, SUM_L4 = 0x20 };

enum {
	CONTEXT_RSS = FLAG(0x00, 13),
	CONTEXT_ROCE_MODE = FIELD(0x08, 7, 6),
	CONTEXT_PATH_FLAGS = FIELD(0x18, 31, 16),
	CONTEXT_LINK_TYPE = FIELD(0x20, 26, 24),
	CONTEXT_TUNNELS = FIELD(0xac, 30, 28),
	CONTEXT_KEEP_TAG = FLAG(0xc0, 30),
	CONTEXT_KEEP_FCS = FLAG(0xc0, 29),

	ENTRY_FLAGS = FIELD(0x00, 31, 24),
	ENTRY_HASH = FIELD32(0x04),
	ENTRY_TAG = FIELD(0x0c, 31, 16),
	ENTRY_STATUS = FIELD32(0x10),
};

struct frame {
	u8 data[10240];
	size_t length;
	size_t network, transport;	/* where those headers start */
};

/* driver.c. Unless they name one, these are for port 1. */

/* Each rig's one buffer, for sends and for receives. */
extern struct region *near, *far;

/* Both ports run Ethernet, with frames of 1526 bytes and no pause. The MAC tables are set. */
void net_rigs(const char *options, enum steering steering);
/* Sends the input mailbox. */
u8 set_form(struct rig *rig, unsigned int kind);
u8 set_general(struct rig *rig, u32 apply, u32 word_4, u32 word_8, u32 word_c);
void set_macs(struct rig *rig, u64 first, u64 second);
u8 configure(struct rig *rig, u32 mask, u32 field, u32 value);
void enable_vxlan(struct rig *rig);
u64 statistic(struct rig *rig, u32 field);
u64 drops(struct rig *rig, const char *why);

/* 64 blocks to send from, and 64 WQEs to receive into. */
struct qp *prepare_net_qp(struct rig *rig);
struct qp *start_net_qp(struct qp *qp);	/* with 8 WQEs posted */
struct qp *make_net_qp(struct rig *rig);
/* Writes a B0 entry into its bucket, with up to two members. Returns the status. */
u8 steer(struct rig *rig, u64 mac, u32 first, u32 second);
/* A QP on b that B0 steering gives the frames for MAC_B. */
struct qp *make_receiver(void);

/* Starts a rule in the input mailbox, and adds zeroed parts to it. */
void begin_rule(struct rig *rig, u8 type, u16 priority, u32 qpn);
u8 *add_part(struct rig *rig, u16 kind, u8 words);
void add_mac_part(struct rig *rig, u64 dmac);
u8 attach_rule(struct rig *rig);
/* A rule of type 0 for one destination. Returns its handle. */
u64 attach_mac(struct rig *rig, u16 priority, u64 dmac, const struct qp *qp);

/* The frame lies in the rig's buffer. */
struct wqe frame_wqe(struct rig *rig, const struct frame *f, u32 flags);
struct wqe lso_wqe(const struct frame *f, size_t header, u32 payload, u16 mss);
void aim_wqe(struct wqe *w, u64 dmac);
/* Takes as many blocks as it needs, and stamps the one after them. No doorbell. */
void write_blocks(struct qp *qp, struct wqe w);
void post_blocks(struct qp *qp, struct wqe w);
/* The next frame that the rig sent, which must have a good FCS. That is left off. */
struct frame *sent_frame(struct rig *rig);
void arrive(struct rig *rig, const struct frame *f);
/* The QP's next CQE must be for this very frame. */
const u8 *expect_frame(struct qp *qp, const struct frame *f);
/* Whether the QP gets a frame that arrives now. */
bool receives(struct qp *qp, const struct frame *f);

/* frames.c. Frames live as long as the test, come from MAC_A, and have good checksums. */

struct frame *blank_frame(void);
struct frame *plain_frame(u64 dmac, u16 type, size_t length);
/* From 10.0.0.1 or 2001:db8::1, port 1000, to 10.0.0.2 or 2001:db8::2, port 2000. */
struct frame *ip_frame(u64 dmac, int version, u8 protocol, size_t payload);
struct frame *tagged(const struct frame *f, u16 type, u16 tag);
/* Inside VXLAN with VNI 42, over IPv4 to MAC_B, with no outer UDP checksum. */
struct frame *tunnelled(const struct frame *inner);
/* A copy with junk in place of its checksums. */
struct frame *spoilt(const struct frame *f);
void mend_checksums(struct frame *f);
u16 sum_of(u32 sum, const u8 *data, size_t length);
void put16(u8 *at, u16 value);
u16 get16(const u8 *at);
void assert_frames_equal(const struct frame *found, const struct frame *wanted);

#endif
