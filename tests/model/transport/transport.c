// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The data plane's life cycle, its table of commands, and the scheduler that shares out work. */
#include "internal.h"

/* A step is one packet, or one WQE. */
#define STEPS_PER_RUN	256
#define STEPS_PER_TURN	16
#define TIMERS_PER_QP	2

#define QP_MAILBOX	(QP_MAILBOX_CONTEXT + QPC_SIZE)

static const struct command {
	uint8_t (*execute)(struct transport *t, struct transport_command *cmd);
	size_t reads;
	uint8_t max_modifier;
} commands[] = {
	[CMD_SW2HW_MPT] = { mpt_sw2hw, MPT_SIZE, 0 },
	[CMD_QUERY_MPT] = { mpt_query, 0, 0 },
	[CMD_HW2SW_MPT] = { mpt_hw2sw, 0, MOD_NO_OUTPUT },
	[CMD_WRITE_MTT] = { mtt_write_command, TRANSPORT_MAILBOX, 0 },
	[CMD_SYNC_TPT] = { mpt_sync, 0, 0 },
	[CMD_SW2HW_CQ] = { cq_sw2hw, CQC_SIZE, MOD_CQ_INITIALISED },
	[CMD_HW2SW_CQ] = { cq_hw2sw, 0, MOD_NO_OUTPUT },
	[CMD_QUERY_CQ] = { cq_query, 0, 0 },
	[CMD_MODIFY_CQ] = { cq_modify, CQC_SIZE, MOD_CQ_CHANGE_EQ },
	[CMD_SW2HW_SRQ] = { srq_sw2hw, SRQC_SIZE, 0 },
	[CMD_HW2SW_SRQ] = { srq_hw2sw, 0, MOD_NO_OUTPUT },
	[CMD_QUERY_SRQ] = { srq_query, 0, 0 },
	[CMD_ARM_SRQ] = { srq_arm, 0, 0 },
	[CMD_RST2INIT_QP] = { qp_create, QP_MAILBOX, 0 },
	[CMD_INIT2INIT_QP] = { qp_modify, QP_MAILBOX, 0 },
	[CMD_INIT2RTR_QP] = { qp_modify, QP_MAILBOX, 0 },
	[CMD_RTR2RTS_QP] = { qp_modify, QP_MAILBOX, 0 },
	[CMD_RTS2RTS_QP] = { qp_modify, QP_MAILBOX, 0 },
	[CMD_SQERR2RTS_QP] = { qp_modify, QP_MAILBOX, 0 },
	[CMD_SQD2SQD_QP] = { qp_modify, QP_MAILBOX, 0 },
	[CMD_SQD2RTS_QP] = { qp_modify, QP_MAILBOX, 0 },
	[CMD_RTS2SQD_QP] = { qp_modify, 0, 0 },
	[CMD_2ERR_QP] = { qp_modify, 0, 0 },
	[CMD_2RST_QP] = { qp_reset, 0, MOD_NO_OUTPUT | MOD_RESET_DIRECTLY },
	[CMD_QUERY_QP] = { qp_query, 0, 0 },
	[CMD_CONF_SPECIAL_QP] = { qp_configure_special, 0, 0 },
	[CMD_DIAG_RPRT] = { counters_diag_command, 0, MOD_DIAG_TRANSPORT },
	[CMD_QUERY_IF_STAT] = { counters_set_command, 0, 0 },
};

bool transport_has_command(uint16_t opcode)
{
	return opcode < ARRAY_SIZE(commands) && commands[opcode].execute;
}

size_t transport_command_reads(uint16_t opcode)
{
	return transport_has_command(opcode) ? commands[opcode].reads : 0;
}

uint8_t transport_command(struct transport *t, struct transport_command *cmd)
{
	cmd->out_len = 0;
	cmd->by_quirk = false;
	if (!transport_has_command(cmd->opcode) ||
	    cmd->op_modifier > commands[cmd->opcode].max_modifier)
		return STATUS_BAD_OPCODE;
	return commands[cmd->opcode].execute(t, cmd);
}

struct transport *transport_create(const struct transport_config *config,
				   const struct transport_ops *ops, void *ctx)
{
	struct transport *t = calloc(1, sizeof(*t));
	size_t timers;

	if (!t)
		return NULL;
	t->config = *config;
	t->ops = *ops;
	t->ctx = ctx;
	t->stats = config->stats;
	t->random = config->seed;
	TAILQ_INIT(&t->ready);
	if (tables_create(t)) {
		timers = (size_t)t->tables[KIND_QP].size * TIMERS_PER_QP + t->tables[KIND_CQ].size;
		t->heap = calloc(timers + 1, sizeof(*t->heap));
		t->mpt_returned = calloc(t->tables[KIND_MPT].size, sizeof(*t->mpt_returned));
	}
	if (!t->heap || !t->mpt_returned) {
		transport_destroy(t);
		return NULL;
	}
	return t;
}

static void destroy_table(struct table *table, enum object_kind kind)
{
	for (uint32_t slot = 0; table->slots && slot < table->size && *table->alive; slot++) {
		struct object *object = table->slots[slot];

		if (!object)
			continue;
		if (kind == KIND_QP)
			qp_free_parts(container_of(object, struct qp, object));
		run_forget(&object->run);
		free(object);
		--*table->alive;
	}
	free(table->slots);
}

void transport_destroy(struct transport *t)
{
	if (!t)
		return;
	doorbell_forget(t, NULL);
	for (int kind = 0; kind < KINDS; kind++)
		destroy_table(&t->tables[kind], kind);
	free(t->mpt_returned);
	free(t->heap);
	free(t);
}

void transport_set_quirks(struct transport *t, const struct transport_quirks *quirks)
{
	t->config.quirks = *quirks;
}

void tp_wake(struct transport *t)
{
	if (!t->running)
		t->ops.wake(t->ctx);
}

void tp_schedule(struct qp *qp)
{
	if (qp->scheduled)
		return;
	qp->scheduled = true;
	TAILQ_INSERT_TAIL(&qp->t->ready, qp, link);
	tp_wake(qp->t);
}

void tp_unschedule(struct qp *qp)
{
	if (qp->scheduled)
		TAILQ_REMOVE(&qp->t->ready, qp, link);
	qp->scheduled = false;
}

/* False when the QP has nothing to do until a doorbell, a packet or a timer. */
static bool step(struct qp *qp)
{
	bool answered = answer_step(qp);

	switch (qpc(qp, QPC_STATE)) {
	case QP_RTS:
	case QP_DRAINING:
		return requester_step(qp) || answered;
	case QP_SQE:
	case QP_ERROR:
		return qp_flush_step(qp) || answered;
	default:
		return answered;
	}
}

uint64_t transport_run(struct transport *t)
{
	unsigned int steps = 0;

	t->running = true;
	tp_timers_expire(t);
	while (steps < STEPS_PER_RUN && !TAILQ_EMPTY(&t->ready)) {
		struct qp *qp = TAILQ_FIRST(&t->ready);
		bool busy = true;

		tp_unschedule(qp);
		for (int turn = 0; busy && turn < STEPS_PER_TURN; turn++, steps++)
			busy = step(qp);
		if (busy)
			tp_schedule(qp);
	}
	t->running = false;
	return TAILQ_EMPTY(&t->ready) ? tp_timers_next(t) : t->ops.now(t->ctx);
}
