/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Layer 1: talking to the firmware, and knowing whether it lives.
 *
 * Locks of the whole driver, outermost first:
 *
 *   mutexes    devlink's lock, then hermon_dev.lock
 *              hermon_eq.gate, then hermon_events.gate
 *              QP, CQ, port, multicast and doorbell-page mutexes
 *              hermon_events.bind_lock
 *              hermon_icm.map_lock
 *              a command slot, then hermon_fw.state_lock
 *              hermon_fw.hcr_lock; hermon_ib.flush_lock and users_lock
 *   spinlocks  hermon_vector.lock, under which consumers' handlers run
 *              hermon_cq.lock
 *              hermon_wq.lock, hermon_fw.slot_lock and the allocators' locks
 */
#ifndef HERMON_FW_H
#define HERMON_FW_H

#include <linux/completion.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/pci.h>
#include <linux/semaphore.h>
#include <linux/workqueue.h>
#include <hermon/caps.h>
#include <hermon/hw/cmd.h>

/* Every known firmware allows this many commands at once. */
#define HERMON_MAX_COMMANDS	16
/* Drivers on real cards have put no more than 8 bits in a CQ's EQ field. */
#define HERMON_MAX_EQS		256U

enum hermon_state {
	HERMON_OFF,	/* not started, or stopped in good order */
	HERMON_ALIVE,
	HERMON_FAILED,	/* cut off from host memory until the next reset */
};

enum hermon_notice {
	/* DMA has stopped. */
	NOTICE_FAILED,
	/* DMA goes on, so a reset is about to come: nothing may touch the BARs any more. */
	NOTICE_EARLY_RESET,
};

struct hermon_mailbox {
	void *cpu;
	dma_addr_t dma;
};

/* What one outstanding command needs, so that none has to allocate. */
struct hermon_slot {
	struct hermon_mailbox in, out;
	/* The input mailbox is zero from here on. */
	size_t in_used;
	struct completion done;
	u16 token;
	bool waiting;
	u8 status;
	u64 result;
};

struct hermon_port_caps {
	bool infiniband;
	u8 max_mtu;
	/* The operator's limit, as an enum ib_mtu; 0 for none. It outlives a reset. */
	u8 mtu_limit;
	u16 gids, pkeys;
	/* PortInfo's capability mask, as last given to SET_PORT. */
	u32 capabilities;
};

#define HERMON_ERROR_WORDS	16U

struct hermon_failure {
	char reason[96];
	char error_buffer[HERMON_ERROR_WORDS * sizeof("01234567")];
};

struct hermon_warning {
	char text[96];
};

struct hermon_fw {
	struct pci_dev *pdev;
	struct device *dev;
	void __iomem *control;

	/* Covers changes of the next two, and is held until DMA has stopped. */
	struct mutex state_lock;
	enum hermon_state state;
	struct hermon_failure last_failure;
	/* No command was posted since the last reset. */
	bool just_reset;
	/* Since this was cleared, a command was refused or the adapter failed. */
	bool faulted;
	/* Called with an enum hermon_notice under @state_lock, in any command's context. */
	struct blocking_notifier_head on_failure;
	struct delayed_work watchdog;
	spinlock_t warning_lock;	/* covers @last_warning */
	struct hermon_warning last_warning;

	/* Covers the command register and @toggle. */
	struct mutex hcr_lock;
	bool toggle;
	struct dma_pool *mailboxes;
	struct semaphore free_slots;
	/* Covers @busy_slots, and each slot's token and answer. */
	spinlock_t slot_lock;
	unsigned long busy_slots;
	struct hermon_slot slots[HERMON_MAX_COMMANDS];
	/* Set while commands complete by event: looks for one without an interrupt. */
	void (*poll_events)(void *context);
	void *poll_context;
	/* Set while there is ICM: backs more of it, and says whether to send the command again. */
	bool (*back_more)(void *context, enum hermon_opcode op, unsigned int refusals);
	void *back_context;

	/* From QUERY_FW. */
	u16 major, minor, subminor;
	u32 area_pages;
	u32 max_commands;
	void __iomem *clear_interrupt;
	void __iomem *error_buffer;
	u32 error_words;
	/* Where the clock is, or 0 if user space may not read it. */
	phys_addr_t clock;

	struct hermon_caps caps;
	struct hermon_port_caps ports[HERMON_MAX_PORTS];

	/* Known after INIT_HCA. */
	u32 first_eq, end_eq;
	u32 clock_mhz;
	u8 intx_bit;
	char board_id[2 * ADAPTER_BOARD_ID_BYTES + 1];
};

/* One command. Mailboxes are copied, so @in and @out may be on the stack. */
struct hermon_cmd {
	enum hermon_opcode op;
	u8 op_mod;
	u32 in_mod;
	u64 value;
	const void *in;
	size_t in_bytes;
	void *out;
	size_t out_bytes;
	/* Statuses that the caller expects, which are not worth a log line. */
	u8 expect[2];
	/* The time-out, if it is not the usual one. */
	u16 seconds;

	u8 status;
	bool timed_out;
	u64 result;
};

#define HERMON_IN(box)	.in = (box), .in_bytes = sizeof(box)
#define HERMON_OUT(box)	.out = (box), .out_bytes = sizeof(box)

/* Both take the members of struct hermon_cmd as designated initialisers. */
#define hermon_command(fw, ...) hermon_cmd_run(fw, &(struct hermon_cmd){ __VA_ARGS__ })
#define hermon_take_back(fw, ...) hermon_cmd_take_back(fw, &(struct hermon_cmd){ __VA_ARGS__ })

static inline bool hermon_failed(const struct hermon_fw *fw)
{
	return READ_ONCE(fw->state) != HERMON_ALIVE;
}

static inline struct hermon_port_caps *hermon_port_caps(struct hermon_fw *fw, u32 port)
{
	return &fw->ports[port - 1];
}

/* state.c */
void hermon_fw_init(struct hermon_fw *fw, struct pci_dev *pdev);
int hermon_fw_start(struct hermon_fw *fw);
void hermon_fw_stop(struct hermon_fw *fw);
__printf(2, 3) void hermon_fail(struct hermon_fw *fw, const char *why, ...);
struct hermon_failure hermon_last_failure(struct hermon_fw *fw);
void hermon_fail_wait(struct hermon_fw *fw);
__printf(2, 3) void hermon_warn(struct hermon_fw *fw, const char *what, ...);
struct hermon_warning hermon_last_warning(struct hermon_fw *fw);
int hermon_watchdog_start(struct hermon_fw *fw);
void hermon_watchdog_stop(struct hermon_fw *fw);
void hermon_watchdog_kick(struct hermon_fw *fw);

/* reset.c */
int hermon_restore_config(struct hermon_fw *fw);
int hermon_claim(struct hermon_fw *fw);
void hermon_release(struct hermon_fw *fw);
int hermon_reset(struct hermon_fw *fw);

/* cmd.c */
unsigned int hermon_patience_seconds(void);
int hermon_cmd_start(struct hermon_fw *fw);
void hermon_cmd_stop(struct hermon_fw *fw);
void hermon_cmd_use_events(struct hermon_fw *fw, void (*poll)(void *), void *context);
void hermon_cmd_use_polling(struct hermon_fw *fw);
int hermon_cmd_run(struct hermon_fw *fw, struct hermon_cmd *cmd);
int hermon_cmd_take_back(struct hermon_fw *fw, struct hermon_cmd *cmd);
bool hermon_cmd_answer(struct hermon_fw *fw, u16 token, u8 status, u64 result);
void hermon_cmd_wake_all(struct hermon_fw *fw);

/* names.c */
const char *hermon_opcode_name(enum hermon_opcode op);
const char *hermon_status_name(u8 status);
int hermon_status_errno(u8 status);

/* query.c */
int hermon_query_fw(struct hermon_fw *fw);
void hermon_forget_fw(struct hermon_fw *fw);
int hermon_run_fw(struct hermon_fw *fw);
int hermon_query_adapter(struct hermon_fw *fw);
int hermon_query_clock(struct hermon_fw *fw);

/* port.c */
int hermon_ports_query(struct hermon_fw *fw);
int hermon_ports_configure(struct hermon_fw *fw);
int hermon_ports_open(struct hermon_fw *fw);
void hermon_ports_close(struct hermon_fw *fw);
int hermon_port_set_capabilities(struct hermon_fw *fw, u32 port, u32 mask, bool clear_bad_qkeys);
int hermon_smp_get(struct hermon_fw *fw, u32 port, __be16 attribute, u32 modifier, void *data);

#endif
