/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The tests' host: memory, a clock, interrupt lines and cables for one or two
 * adapters, and just enough of a driver to bring them up; queues/verbs.h adds queues to that.
 * It reaches the model through hca.h, and spells out the firmware's numbers for itself.
 */
#ifndef MODEL_UNIT_RIG_H
#define MODEL_UNIT_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "hca.h"
#include "links/packet.h"

/* Defines and registers a test. A violation that it did not expect fails it. */
#define TEST(name)							\
	static void name(void **state);					\
	static __attribute__((constructor)) void add_##name(void)	\
	{								\
		rig_add_test(#name, name);				\
	}								\
	static void name(void **state)

void rig_add_test(const char *name, CMUnitTestFunction function);

#define US	UINT64_C(1000)
#define MS	(1000 * US)
#define PAGE	UINT64_C(4096)
#define MIB	BIT(20)

enum {
	HCR = 0x80680, HCR_CONTROL = 0x80698, OWNERSHIP = 0x8069c, RESET = 0xf0010,
	SEMAPHORE = 0xf03fc, CLEAR_INTERRUPT = 0xf0058, ERROR_BUFFER = 0x1f020,
	GO = 1 << 23, BY_EVENT = 1 << 22, TOGGLE = 1 << 21,
};

enum {
	QUERY_DEV_CAP = 0x003, QUERY_FW = 0x004, QUERY_ADAPTER = 0x006, INIT_HCA = 0x007,
	CLOSE_HCA = 0x008, INIT_PORT = 0x009, CLOSE_PORT = 0x00a, QUERY_HCA = 0x00b,
	SET_PORT = 0x00c, MAP_EQ = 0x012, SW2HW_EQ = 0x013, HW2SW_EQ = 0x014, QUERY_EQ = 0x015,
	MAD_IFC = 0x024, READ_MCG = 0x025, WRITE_MCG = 0x026, MGID_HASH = 0x027,
	DIAG_RPRT = 0x030, NOP = 0x031, CONFIG_DEV = 0x03a, QUERY_PORT = 0x043,
	MOD_STAT_CFG = 0x034, ACCESS_REG = 0x03b, SET_VLAN_FLTR = 0x047, SET_MCAST_FLTR = 0x048,
	DUMP_ETH_STATS = 0x049, SENSE_PORT = 0x04d, HEALTH_CHECK = 0x050, PORT_MAP = 0x05c,
	UPDATE_QP = 0x061, FLOW_ATTACH = 0x065, FLOW_DETACH = 0x066,
	ACCESS_MEM = 0x02e, ARM_COMM_CHANNEL = 0x057, GEN_EQE = 0x058, INFORM_FLR_DONE = 0x05b,
	ALLOCATE_VPP = 0x080, SET_VPORT_QOS = 0x081,
	QUERY_FUNC = 0x056, GET_OP_REQ = 0x059, SET_NODE = 0x05a, MAD_DEMUX = 0x203,
	RUN_FW = 0xff6, UNMAP_ICM = 0xff9, MAP_ICM = 0xffa, UNMAP_ICM_AUX = 0xffb,
	MAP_ICM_AUX = 0xffc, SET_ICM_SIZE = 0xffd, UNMAP_FA = 0xffe, MAP_FA = 0xfff,
};

/* Each table gets 1 MiB of ICM, all mapped; the last four are the cMPT's parts. */
enum table {
	QPC, AUXC, ALTC, RDMARC, CQC, SRQC, EQC, DMPT, MTT, MCG,
	QP_CMPT, SRQ_CMPT, CQ_CMPT, EQ_CMPT, TABLES
};

#define ICM_BYTES	(BIT(32) + QP_CMPT * MIB)

enum {
	RIG_EQ = 28,		/* armed, on vector 3; every type is mapped to it */
	RIG_VECTOR = 3,
	RIG_LOG_EQES = 7,
	RIG_BUCKETS = 128,	/* of 256 entries of 128 bytes */
};

struct rig {
	struct hca *hca;
	unsigned int index;
	u8 config[4096];
	u64 deadline;
	u64 last_write;		/* the bus address of the last one-byte DMA write */
	struct { u64 address, length; } last_dma;	/* the last write of any length */
	unsigned int msix[256];	/* interrupts so far */
	bool intx;
	GPtrArray *violations;
	GString *trace;
	GByteArray *capture;	/* the last record */

	/* A virtual function is a rig too, with its own configuration space and interrupts. */
	unsigned int function;
	struct rig *vfs[1 + HCA_MAX_VFS];
	unsigned int acting;	/* the function that new objects and doorbells are of */

	/* The cables. */
	struct rig *peer;
	bool cut[HCA_MAX_PORTS];	/* outgoing packets are lost, and the link stays up */
	size_t sent, lose;	/* packets so far; the number, from 1, of one to lose */
	u8 opcodes[8];		/* of the first packets */
	u8 last_packet[MAX_PACKET];
	size_t last_len;
	GPtrArray *frames;	/* the Ethernet frames sent, as GByteArrays with their FCS */

	/* The driver. */
	bool toggle;
	u64 result;		/* the last command's immediate output */
	u64 inbox, outbox;	/* bus addresses of the mailboxes */
	size_t out_bytes;	/* that the last command wrote to the latter */
	u64 firmware_area, aux_area, tables[TABLES];
	u8 init_hca[512];	/* what rig_init_hca() sends; edit it after rig_map_tables() */
	u64 next_mtt;		/* in bytes */
	u64 eq_ring;
	u32 eq_consumed;

	/* Its queues. */
	u32 next_number;
	u64 completion_ring;
	u32 completions, events;
	u8 event[1024][32];
};

/* host.c */

/* Rigs and memory are freed when the test ends. @options are those of hca_api.create(). */
struct rig *rig_new(const char *options);
/* Puts a new adapter in the place of the old one. */
void rig_replace(struct rig *rig, const char *options);
/* Why hca_api.create() refuses @options. */
const char *rig_refusal(const char *options);
/* Cables port n of @a to port n of @b. */
void rig_cable(struct rig *a, struct rig *b);

/* Zeroed, aligned to its size rounded up to a power of two (a page at least), above 4 GiB. */
u64 rig_alloc(size_t bytes);
u8 *rig_memory(u64 address);
/* From now on DMA to this page is refused, as by an IOMMU. */
void rig_revoke(u64 address);

/* By the function's number. */
struct rig *rig_vf(struct rig *rig, unsigned int function);
/* Sets rig->acting. As behind an IOMMU, only that function reaches what is allocated meanwhile. */
void rig_act_as(struct rig *rig, unsigned int function);

/* Advances the clock of all rigs. */
void rig_run(u64 nanoseconds);
/* The same, but no timer runs yet. */
void rig_skip(u64 nanoseconds);
u64 rig_now(void);

u32 rig_read32(struct rig *rig, unsigned int bar, u64 offset);
void rig_write32(struct rig *rig, unsigned int bar, u64 offset, u32 value);
u32 rig_config_read(struct rig *rig, unsigned int offset, unsigned int size);
void rig_config_write(struct rig *rig, unsigned int offset, unsigned int size, u32 value);

/* A line of hca-ctl, which must succeed; or must fail. The reply lasts until the next call. */
__printf(2, 3) const char *rig_control(struct rig *rig, const char *format, ...);
const char *rig_control_refused(struct rig *rig, const char *line);
u64 rig_counter(struct rig *rig, const char *name);

/* Forgets all reports of @rule, and says whether there were any. */
bool rig_forget(struct rig *rig, const char *rule);
/* The same, and there must be one. */
void rig_expect(struct rig *rig, const char *rule);

/* driver.c */

/* The steps of bring-up, in order. Each takes a rig that has done those before. */
struct rig *rig_enable(struct rig *rig);
struct rig *rig_reset(struct rig *rig);
struct rig *rig_run_firmware(struct rig *rig);
struct rig *rig_map_tables(struct rig *rig);
u8 rig_init_hca(struct rig *rig);
struct rig *rig_start_events(struct rig *rig);

/* rig_new(), and the steps up to the reset; up to mapping the tables; all of them. */
struct rig *rig_fresh(const char *options);
struct rig *rig_mapped(const char *options);
struct rig *rig_open(const char *options);

/* For a card with these options: the firmware and the tables, in as few pages as will do. */
#define RIG_SMALL	"firmware-pages=1,log-icm-per-aux-page=52"
struct rig *rig_map_small(struct rig *rig);

u64 rig_icm_address(enum table table);
/* Puts one block into a page list. */
void rig_block(u8 *list, unsigned int index, u64 icm, u64 bus, unsigned int log_pages);
/* Puts a context with a new ring into the input mailbox; returns the ring's address. */
u64 rig_eq_context(struct rig *rig, unsigned int log_entries, unsigned int vector);
void rig_eq_doorbell(struct rig *rig, u32 eqn, u32 consumer, bool arm);
/* Consumes the next entry of RIG_EQ, if there is one, and arms the EQ. */
const u8 *rig_event(struct rig *rig);

/* Zeroes the input mailbox and returns it. */
u8 *rig_inbox(struct rig *rig);
u8 *rig_outbox(struct rig *rig);
/* @control lacks the go and toggle bits. */
void rig_post(struct rig *rig, u32 control, u32 in_modifier, u64 in, u64 out, u16 token);
u8 rig_wait(struct rig *rig);
/* A polled command. For mailboxes pass rig->inbox and rig->outbox. Returns its status. */
u8 rig_command(struct rig *rig, u16 opcode, u8 op_modifier, u32 in_modifier, u64 in, u64 out);
/* The same with both mailboxes and opcode modifier 0. */
u8 rig_boxed(struct rig *rig, u16 opcode, u32 in_modifier);
u8 rig_nop(struct rig *rig);

/* report.c */

enum { FW, DEV, PORT_1, PORT_2, ANSWERS };

struct report {
	const char *pci_id;
	u8 answer[ANSWERS][256];
	size_t bytes[ANSWERS];	/* 0 leaves the answer out */
};

/* A field of one answer, and a value for it. */
struct edit {
	int answer;
	u32 field;
	u64 value;
};

struct report report_of(struct rig *rig);
/* The text lasts until the next call. */
const char *options_of(struct report report);

#define assert_ok(status)	assert_int_equal(status, 0)
#define assert_contains(text, part)	assert_non_null(strstr(text, part))

/* The command must fail, and be reported as a breach of @rule. */
static inline void assert_refused(struct rig *rig, u8 status, const char *rule)
{
	assert_int_not_equal(status, 0);
	rig_expect(rig, rule);
}

#endif
