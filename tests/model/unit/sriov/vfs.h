/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Rigs a and b of verbs.h, with virtual functions on a. The offsets here are spelt out from the
 * hardware's description, and not taken from the model's headers.
 */
#ifndef MODEL_UNIT_VFS_H
#define MODEL_UNIT_VFS_H

#include "unit/queues/verbs.h"

/* A test that starts with vf_rigs(""). */
#define VF_TEST(name)					\
	static void name##_body(void);			\
	TEST(name)					\
	{						\
		vf_rigs("");				\
		name##_body();				\
	}						\
	static void name##_body(void)

/* Evaluates to @work, done as a function of a. */
#define AS(function, work) ({				\
	rig_act_as(a, function);			\
	__auto_type result = (work);			\
	rig_act_as(a, 0);				\
	result;						\
})

enum { SRIOV_CONTROL = 0x110, SRIOV_TOTAL = 0x116, SRIOV_COUNT = 0x118 };
enum { VF_ENABLE = 1, VF_MEMORY = 8 };
enum { REQUEST = 0x0, REPLY = 0x4, CAPABILITIES = 0x8, FLAGS = 0xc, PF_CHANNEL = 0x800 };
enum { CAN_RESET = 1 << 30, RESET_REQUEST = 1 << 16, OFFLINE = 1 << 9, RESET_ACK = 1 << 8 };

#define CHANNEL_TOGGLE		0x80000000u
#define PROXY_QKEY		0xffff0008u

enum {
	CONTEXT_NO_PKEY_CHECK = FLAG(0x18, 14),
	CONTEXT_FORCE_GID = FLAG(0x20, 23),
};

/* The firmware offers four, with system EQs. None is enabled. */
void pf_rigs(const char *options);
/* Then two are, each with its EQ for completions; and the channel is armed. */
void vf_rigs(const char *options);
void map_eq_tables(struct rig *rig);
/* A count of 0 disables them. */
void enable_vfs(struct rig *rig, unsigned int count);
/* With a ring of 128 entries. Returns the status. */
u8 make_vf_eq(unsigned int function, u32 eqn, unsigned int vector);
/* Entry @index of the ring that was made last, or NULL if it has not been written. */
const u8 *vf_event(unsigned int function, u32 index);

u32 vf_read(unsigned int function, u32 offset);
void vf_write(unsigned int function, u32 offset, u32 value);
void vf_config(unsigned int function, unsigned int offset, u16 value);
void flr(unsigned int function);
u64 vf_counter(unsigned int function, const char *name);
u8 bare(u16 opcode, u32 modifier);
u8 copy(u64 from, u64 to, u32 bytes);
/* Takes all of a's events, and returns the last of that type, or NULL. */
const u8 *last_event(enum event_type type);

/* With the GID index that a PF's driver must give it. */
struct qp *prepare_vf_qp(unsigned int function, enum qp_service service);
struct qp *start_as(unsigned int function, struct qp *qp);
void post_as(unsigned int function, struct qp *qp, struct wqe w);
/* Between two functions of a. */
struct pair make_vf_pair(unsigned int from, unsigned int to, enum qp_service service);

#endif
