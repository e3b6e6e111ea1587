/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The firmware layer: running commands, and knowing whether the firmware lives.
 * Functions sleep unless they say otherwise.
 */
#ifndef HERMON_FW_H
#define HERMON_FW_H

#include <linux/notifier.h>
#include <hermon/dev.h>
#include <hermon/hw/cmd.h>

/* Drivers on real cards have put no more than 8 bits in a CQ's EQ field. */
#define HERMON_MAX_EQS		256U
#define HERMON_ERROR_WORDS	16U

enum hermon_notice {
	/* DMA has stopped. */
	NOTICE_FAILED,
	/* DMA goes on, so a reset is about to come: nothing may touch the BARs any more. */
	NOTICE_EARLY_RESET,
};

struct hermon_failure {
	char reason[96];
	char error_buffer[HERMON_ERROR_WORDS * sizeof("01234567")];
};

struct hermon_warning {
	char text[96];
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
	/* Any status is expected, as when a virtual function has chosen the parameters. */
	bool may_refuse;
	/* The function that is to own the object. */
	u8 function;
	/* The time-out, if it is not the usual one. */
	u16 seconds;

	u8 status;
	bool timed_out;
	u64 result;
};

#define HERMON_IN(box)	.in = &(box), .in_bytes = sizeof(box)
#define HERMON_OUT(box)	.out = &(box), .out_bytes = sizeof(box)

/* Both take the members of struct hermon_cmd as designated initialisers. */
#define hermon_command(hdev, ...) hermon_cmd_run(hdev, &(struct hermon_cmd){ __VA_ARGS__ })
#define hermon_teardown(hdev, ...) hermon_cmd_run_teardown(hdev, &(struct hermon_cmd){ __VA_ARGS__ })

/* Steps of bring-up, in their order; each is followed by its inverse. */
int hermon_fw_create(struct hermon_dev *hdev);
int hermon_control_map(struct hermon_dev *hdev);
void hermon_control_unmap(struct hermon_dev *hdev);
int hermon_claim(struct hermon_dev *hdev);
void hermon_release(struct hermon_dev *hdev);
int hermon_fw_start(struct hermon_dev *hdev);
void hermon_fw_stop(struct hermon_dev *hdev);
int hermon_cmd_start(struct hermon_dev *hdev);
void hermon_cmd_stop(struct hermon_dev *hdev);
int hermon_query_fw(struct hermon_dev *hdev);
void hermon_unmap_registers(struct hermon_dev *hdev);
int hermon_fw_watchdog_start(struct hermon_dev *hdev);
void hermon_fw_watchdog_stop(struct hermon_dev *hdev);
int hermon_run_fw(struct hermon_dev *hdev);
/* A virtual function's. Its hermon_fw_start() gives -EAGAIN while no physical function answers. */
int hermon_channel_map(struct hermon_dev *hdev);
int hermon_channel_open(struct hermon_dev *hdev);
void hermon_channel_close(struct hermon_dev *hdev);
int hermon_query_grant(struct hermon_dev *hdev);

/* cmd.c */

/**
 * hermon_cmd_run() - run a command and wait for its answer
 * @hdev: the device
 * @cmd: the command; gets the status and the immediate result
 *
 * Allocates nothing, unless the firmware asks for more ICM. On return the adapter has
 * either answered or lost its access to host memory.
 *
 * Return: 0; the errno for @cmd->status; or -EIO with no status, if the adapter has failed.
 */
int hermon_cmd_run(struct hermon_dev *hdev, struct hermon_cmd *cmd);

/**
 * hermon_cmd_run_teardown() - run a command that takes an object or memory from the firmware
 * @hdev: the device
 * @cmd: the command
 *
 * A refusal that is not in @cmd->expect fails the adapter, which stops its DMA.
 *
 * Return: 0 if the caller may free whatever the object used, or the errno of an expected status.
 */
int hermon_cmd_run_teardown(struct hermon_dev *hdev, struct hermon_cmd *cmd);

/**
 * hermon_cmd_use_events() - let commands complete by event, several at a time
 * @hdev: the device
 * @poll: serves the commands' EQ. It is called when an answer is late.
 */
void hermon_cmd_use_events(struct hermon_dev *hdev, void (*poll)(struct hermon_dev *hdev));
/* Waits for the commands that are under way. */
void hermon_cmd_use_polling(struct hermon_dev *hdev);
/* From an interrupt. Returns false if no command waits for this answer. */
bool hermon_cmd_answer(struct hermon_dev *hdev, u16 token, u8 status, u64 result);

/**
 * hermon_cmd_on_missing_icm() - set what to do when a command gets STATUS_NO_ICM
 * @hdev: the device
 * @back_more: backs more ICM, and returns whether to send the command again; or NULL
 */
void hermon_cmd_on_missing_icm(struct hermon_dev *hdev,
			       bool (*back_more)(struct hermon_dev *hdev, enum hermon_opcode op,
						 unsigned int refusals));

/**
 * hermon_copy_from_function() - read a virtual function's memory
 * @hdev: the physical function
 * @function: whose memory
 * @address: where, in its bus addresses; a multiple of HERMON_MAILBOX_BYTES
 * @data: the result
 * @bytes: how much; at most HERMON_MAILBOX_BYTES
 *
 * Return: 0, or -EIO. A copy that fails may have taken ten seconds.
 */
int hermon_copy_from_function(struct hermon_dev *hdev, u32 function, u64 address, void *data,
			      size_t bytes);
/* The reverse. It pads the data with zeros to a multiple of ACCESS_MEM_BYTES. */
int hermon_copy_to_function(struct hermon_dev *hdev, u32 function, u64 address, const void *data,
			    size_t bytes);

/* state.c */

/* Whether the function answers on the PCI bus. */
bool hermon_is_present(struct hermon_dev *hdev);

/**
 * hermon_fail() - fail the adapter, and tell the listeners
 * @hdev: the device
 * @why: the reason, as a format
 * @...: its arguments
 *
 * Only the first caller's reason is kept, but no caller returns before DMA has stopped.
 */
__printf(2, 3) void hermon_fail(struct hermon_dev *hdev, const char *why, ...);
/* For a caller who has seen hermon_failed(): returns when DMA has stopped. */
void hermon_fail_wait(struct hermon_dev *hdev);

/**
 * hermon_failure_listen() - ask to hear of failures
 * @hdev: the device
 * @listener: gets an enum hermon_notice. It is called in the context of whichever command
 *	found the failure, under hermon_fw.state_lock, so it must run no command.
 */
void hermon_failure_listen(struct hermon_dev *hdev, struct notifier_block *listener);
void hermon_failure_unlisten(struct hermon_dev *hdev, struct notifier_block *listener);
struct hermon_failure hermon_last_failure(struct hermon_dev *hdev);
/* Whether the firmware has ever refused a command or failed. */
bool hermon_has_faulted(const struct hermon_dev *hdev);
/* In any context. Logs what the owner should see to, and keeps it for devlink. */
__printf(2, 3) void hermon_warn(struct hermon_dev *hdev, const char *what, ...);
struct hermon_warning hermon_last_warning(struct hermon_dev *hdev);
/* In any context. */
void hermon_fw_watchdog_kick(struct hermon_dev *hdev);
/*
 * A tool that takes the flash between a reset and the end of RUN_FW hangs that command, so
 * a reset leaves configuration space locked. Call this after RUN_FW, or if none will follow.
 */
void hermon_admit_tools(struct hermon_dev *hdev);

/* reset.c */
int hermon_restore_config(struct hermon_dev *hdev);
/* Has the next start reset the chip, even if no command has run since the last reset. */
void hermon_require_reset(struct hermon_dev *hdev);

/* query.c */

/* The EQs of a function are those from @first and before @end. */
int hermon_query_eqs(struct hermon_dev *hdev, u32 function, u32 *first, u32 *end);
/* After INIT_HCA, which gave the EQ table so many entries. */
int hermon_query_adapter(struct hermon_dev *hdev, u32 eqs);
int hermon_query_clock(struct hermon_dev *hdev);
bool hermon_has_clock(const struct hermon_dev *hdev);
/* In any context, for a started client. Returns false if the adapter has failed or gone. */
bool hermon_read_clock(struct hermon_dev *hdev, u64 *cycles);
/* Of a port, or with 0 of the adapter. Only for the ports' owner. */
int hermon_query_diagnostics(struct hermon_dev *hdev, u32 port, struct hw_diagnostics *counters);
/* The firmware's own test of the adapter. */
int hermon_check_health(struct hermon_dev *hdev);
/* From an interrupt. */
void hermon_clear_intx(struct hermon_dev *hdev);

/* names.c */
const char *hermon_opcode_name(enum hermon_opcode op);

#endif
