// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion queues. CQE number n goes to slot n mod size with the lap's parity
 * as its owner bit. The adapter learns of free slots only from the doorbell record.
 */
#include "internal.h"

#define NS_PER_US	1000

static uint32_t cq_size(const struct cq *cq)
{
	return 1u << get(cq->context, CQC_LOG_SIZE);
}

/* Where the 32 meaningful bytes lie in an entry. */
static uint32_t cqe_offset(const struct transport *t)
{
	return t->config.cqe_size == 2 * CQE_SIZE ? CQE_SIZE : 0;
}

static bool read_consumer(struct transport *t, struct cq *cq)
{
	uint8_t record[CQ_RECORD_SIZE];

	if (!tp_dma_read(t, get(cq->context, CQC_RECORD), record, sizeof(record)))
		return false;
	put(cq->context, CQC_CONSUMER, get(record, CQ_RECORD_CONSUMER));
	return true;
}

static uint32_t unconsumed(const struct cq *cq)
{
	return distance(get(cq->context, CQC_CONSUMER), cq->producer);
}

static void fire(struct transport *t, struct cq *cq)
{
	tp_timer_stop(t, &cq->moderation);
	cq->waiting = 0;
	cq->fired_sequence = cq->armed_sequence;
	put(cq->context, CQC_ARM_STATE, CQ_FIRED);
	put(cq->context, CQC_NOTIFIED, cq->producer);
	t->ops.completion_event(t->ctx, get(cq->context, CQC_EQ), cq->object.number);
}

static void moderation_expired(struct transport *t, struct timer *timer)
{
	fire(t, container_of(timer, struct cq, moderation));
}

static void notify(struct transport *t, struct cq *cq, uint32_t waiting)
{
	uint64_t period = get(cq->context, CQC_PERIOD);

	cq->waiting = waiting;
	if (!period || waiting >= get(cq->context, CQC_COUNT))
		fire(t, cq);
	else if (!cq->moderation.place)
		tp_timer_start(t, &cq->moderation, period * NS_PER_US);
}

void cq_arm(struct transport *t, struct cq *cq, const uint8_t *doorbell)
{
	uint32_t consumer = get(doorbell, CQ_DOORBELL_CONSUMER);
	uint32_t pending = distance(consumer, cq->producer);
	uint32_t to_solicited = distance(consumer, get(cq->context, CQC_SOLICITED));
	bool any = get(doorbell, CQ_DOORBELL_COMMAND) == ARM_ANY ||
		   get(cq->context, CQC_ARM_STATE) == CQ_ARMED;

	if (get(doorbell, CQ_DOORBELL_SEQUENCE) == cq->fired_sequence)
		return;
	cq->armed_sequence = get(doorbell, CQ_DOORBELL_SEQUENCE);
	put(cq->context, CQC_ARM_STATE, any ? CQ_ARMED : CQ_ARMED_SOLICITED);
	if (any ? pending : cq->any_solicited && to_solicited && to_solicited <= pending)
		notify(t, cq, pending);
}

/* The owner byte goes last: software may read the rest as soon as it sees that. */
static bool write_entry(struct transport *t, struct cq *cq, uint8_t *cqe)
{
	uint32_t slot = get(cq->context, CQC_COLLAPSED) ? 0 : cq->producer % cq_size(cq);
	uint64_t at = (uint64_t)slot * t->config.cqe_size;
	size_t owner_at = cqe_offset(t) + CQE_SIZE - 1;
	uint8_t entry[2 * CQE_SIZE];

	put(cqe, CQE_OWNER, cq->producer / cq_size(cq));
	tp_junk(t, entry, cqe_offset(t));
	memcpy(entry + cqe_offset(t), cqe, CQE_SIZE);
	if (!run_write(t, &cq->object.run, at, entry, owner_at) ||
	    !run_write(t, &cq->object.run, at + owner_at, entry + owner_at, 1))
		return false;
	put(cq->context, CQC_PRODUCER, ++cq->producer);
	return true;
}

static void stamp_time(struct transport *t, uint8_t *cqe)
{
	uint64_t now = t->ops.now(t->ctx), mhz = t->config.clock_mhz;
	uint64_t ticks = now / NS_PER_US * mhz + now % NS_PER_US * mhz / NS_PER_US;

	put(cqe, CQE_TIME_HIGH, ticks >> 16);
	put(cqe, CQE_TIME_LOW, ticks);
}

static bool break_cq(struct transport *t, struct cq *cq, enum cq_status status)
{
	put(cq->context, CQC_STATUS, status);
	if (status == CQ_OVERRUN)
		diag_count(t, 0, DIAG_CQ_OVERRUNS);
	tp_cq_error_event(t, cq->object.number,
			  status == CQ_OVERRUN ? CQ_ERROR_OVERRUN : CQ_ERROR_ACCESS);
	return false;
}

bool transport_overrun_cq(struct transport *t, uint32_t cqn)
{
	struct cq *cq = object_find(t, KIND_CQ, cqn);

	if (cq)
		break_cq(t, cq, CQ_OVERRUN);
	return cq;
}

static bool push(struct transport *t, struct cq *cq, uint8_t *cqe, bool solicited)
{
	unsigned int arm_state = get(cq->context, CQC_ARM_STATE);

	if (get(cq->context, CQC_STATUS) != CQ_GOOD)
		return false;
	if (!read_consumer(t, cq))
		return break_cq(t, cq, CQ_WRITE_FAILED);
	if (!get(cq->context, CQC_IGNORE_OVERRUN) && unconsumed(cq) >= cq_size(cq) - 1)
		return break_cq(t, cq, CQ_OVERRUN);
	if (get(cq->context, CQC_TIMESTAMPS))
		stamp_time(t, cqe);
	if (!write_entry(t, cq, cqe))
		return break_cq(t, cq, CQ_WRITE_FAILED);
	t->stats->cqes++;

	if (solicited) {
		put(cq->context, CQC_SOLICITED, cq->producer);
		cq->any_solicited = true;
	} else if (distance(get(cq->context, CQC_SOLICITED), cq->producer) > cq_size(cq)) {
		/* Long consumed; it must not look new when the 24-bit counters wrap. */
		cq->any_solicited = false;
	}
	if (arm_state == CQ_ARMED || (arm_state == CQ_ARMED_SOLICITED && solicited))
		notify(t, cq, cq->waiting + 1);
	return true;
}

void cq_complete(struct qp *qp, uint32_t cqn, uint8_t *cqe, bool solicited)
{
	struct cq *cq = object_find(qp->t, KIND_CQ, cqn);

	if (!cq || !push(qp->t, cq, cqe, solicited || get(cqe, CQE_OPCODE) == CQE_ERROR))
		qp_fail(qp, EVENT_QP_FATAL);
}

/* Whatever the caller does not fill in afterwards stays junk. */
void cqe_begin(struct qp *qp, uint8_t *cqe, bool send, uint8_t opcode, uint16_t counter)
{
	tp_junk(qp->t, cqe, CQE_SIZE);
	put(cqe, CQE_QPN, qp->object.number);
	put(cqe, CQE_COUNTER, counter);
	put(cqe, CQE_IS_SEND, send);
	put(cqe, CQE_INLINE, false);
	put(cqe, CQE_OPCODE, opcode);
}

/* Values seen in logs beside each syndrome. No meaning is known. */
static uint8_t vendor_syndrome(enum cqe_syndrome syndrome)
{
	static const uint8_t seen[SYNDROME_RNR_RETRIES + 1] = {
		[SYNDROME_QP_OPERATION] = 0x6f,
		[SYNDROME_PROTECTION] = 0x51,
		[SYNDROME_FLUSHED] = 0xf9,
		[SYNDROME_REMOTE_INVALID] = 0x8a,
		[SYNDROME_REMOTE_ACCESS] = 0x88,
		[SYNDROME_RETRIES] = 0x81,
	};

	return seen[syndrome] ? seen[syndrome] : 0xc0 | syndrome;
}

void cqe_set_error(struct qp *qp, uint8_t *cqe, enum cqe_syndrome syndrome)
{
	put(cqe, CQE_OPCODE, CQE_ERROR);
	put(cqe, CQE_SYNDROME, syndrome);
	put(cqe, CQE_VENDOR_SYNDROME, vendor_syndrome(syndrome));
	counters_error_cqe(qp, syndrome, get(cqe, CQE_IS_SEND));
}

void cq_hold(struct transport *t, uint32_t cqn, int change)
{
	struct cq *cq = object_find(t, KIND_CQ, cqn);

	if (cq && (change > 0 || cq->users))
		cq->users += change;
}

/* Makes every entry read as old to software that expects CQE number first next. */
static bool fill_ring(struct transport *t, const struct run *run, uint32_t size, uint32_t first)
{
	uint32_t stride = t->config.cqe_size, batch = MIN(size, ICM_PAGE / stride);
	uint8_t page[ICM_PAGE];

	memset(page, CQE_FILL, sizeof(page));
	for (uint32_t slot = 0; slot < size; slot += batch) {
		for (uint32_t i = 0; i < batch; i++) {
			uint32_t number = first + ((slot + i - first) & (size - 1));

			put(page + i * stride + cqe_offset(t), CQE_OWNER, ~(number / size));
		}
		if (!run_write(t, run, (uint64_t)slot * stride, page, batch * stride))
			return false;
	}
	return true;
}

static bool check_ring_filled(struct transport *t, const struct cq *cq)
{
	uint32_t stride = t->config.cqe_size, batch = MIN(cq_size(cq), ICM_PAGE / stride);
	uint8_t page[ICM_PAGE];

	for (uint32_t slot = 0; slot < cq_size(cq); slot++) {
		if (slot % batch == 0 &&
		    !run_read(t, &cq->object.run, (uint64_t)slot * stride, page, batch * stride))
			return false;
		if (!get(page + slot % batch * stride + cqe_offset(t), CQE_OWNER)) {
			tp_report(t, RULE_CQ_NOT_INITIALISED, "entry %u of CQ %#x reads as valid",
				  slot, cq->object.number);
			break;
		}
	}
	return true;
}

static uint8_t load_ring(struct transport *t, struct run *run, const uint8_t *context)
{
	struct buffer buffer = {
		.mtt_high = get(context, CQC_MTT_HIGH),
		.mtt_low = get(context, CQC_MTT_LOW),
		.log_page = get(context, CQC_LOG_PAGE),
		.first_byte = get(context, CQC_PAGE_OFFSET) * CQ_OFFSET_UNIT,
		.bytes = (uint64_t)t->config.cqe_size << get(context, CQC_LOG_SIZE),
	};

	if (get(context, CQC_LOG_SIZE) > t->config.log_max_cqes)
		return tp_refuse(t, STATUS_OVER_LIMIT, RULE_BAD_CONTEXT, "a CQ is too large");
	return run_load_buffer(t, run, &buffer);
}

static uint8_t check_eq(struct transport *t, const struct transport_command *cmd)
{
	if (t->ops.eq_owned(t->ctx, get(cmd->in, CQC_EQ)))
		return STATUS_OK;
	return tp_refuse(t, STATUS_BAD_STATE, RULE_BAD_CONTEXT,
			 "CQ %#x names an EQ that the adapter does not own", cmd->in_modifier);
}

static uint8_t set_up(struct transport *t, struct cq *cq, const struct transport_command *cmd)
{
	uint64_t record = get(cmd->in, CQC_RECORD);
	uint8_t status = check_eq(t, cmd);

	if (status)
		return status;
	if (!record || record % CQ_RECORD_SIZE)
		return tp_refuse(t, STATUS_BAD_PARAMETER, RULE_BAD_CONTEXT,
				 "CQ %#x has a misaligned doorbell record, or none",
				 cmd->in_modifier);
	cq->object.number = cmd->in_modifier;
	cq->moderation.expire = moderation_expired;
	memcpy(cq->context, cmd->in, CQC_SIZE);
	put(cq->context, CQC_STATUS, CQ_GOOD);
	put(cq->context, CQC_ARM_STATE, CQ_FIRED);
	put(cq->context, CQC_PRODUCER, 0);
	status = load_ring(t, &cq->object.run, cq->context);
	if (status)
		return status;
	if (cmd->op_modifier == MOD_CQ_INITIALISED)
		return check_ring_filled(t, cq) ? STATUS_OK : STATUS_INTERNAL;
	return fill_ring(t, &cq->object.run, cq_size(cq), 0) ? STATUS_OK : STATUS_INTERNAL;
}

uint8_t cq_sw2hw(struct transport *t, struct transport_command *cmd)
{
	uint8_t status;
	struct cq *cq;

	describe_context(t, KIND_CQ, cmd);
	if (cmd->op_modifier == MOD_CQ_INITIALISED && !t->config.software_cq_init)
		return STATUS_BAD_OPCODE;
	status = object_check_free(t, KIND_CQ, cmd->in_modifier);
	if (status)
		return status;
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return STATUS_INTERNAL;
	status = set_up(t, cq, cmd);
	if (status) {
		run_forget(&cq->object.run);
		free(cq);
		return status;
	}
	object_add(t, KIND_CQ, &cq->object, cq->context);
	return STATUS_OK;
}

uint8_t cq_hw2sw(struct transport *t, struct transport_command *cmd)
{
	struct cq *cq = object_for_command(t, KIND_CQ, cmd->in_modifier);

	if (!cq)
		return STATUS_BAD_STATE;
	if (cq->users)
		tp_report(t, RULE_STILL_IN_USE, "a QP or SRQ still completes to CQ %#x",
			  cmd->in_modifier);
	run_check_reachable(t, &cq->object.run, get(cq->context, CQC_RECORD));
	tp_timer_stop(t, &cq->moderation);
	object_output(t, cmd, cq->context, CQC_SIZE);
	object_remove(t, KIND_CQ, &cq->object, cq->context);
	return STATUS_OK;
}

static uint8_t unsupported(struct transport_command *cmd)
{
	cmd->by_quirk = true;
	return STATUS_BAD_OPCODE;
}

uint8_t cq_query(struct transport *t, struct transport_command *cmd)
{
	struct cq *cq = object_for_command(t, KIND_CQ, cmd->in_modifier);

	if (t->config.quirks.refuse_query_cq)
		return unsupported(cmd);
	if (!cq)
		return STATUS_BAD_STATE;
	read_consumer(t, cq);
	object_output(t, cmd, cq->context, CQC_SIZE);
	return STATUS_OK;
}

/* A marker ends the old ring, and the numbering carries on in the new one. */
static uint8_t resize(struct transport *t, struct cq *cq, const uint8_t *given)
{
	static const unsigned int taken[] = {
		CQC_LOG_SIZE, CQC_PAGE_OFFSET, CQC_LOG_PAGE, CQC_MTT_HIGH, CQC_MTT_LOW,
	};
	uint32_t size = 1u << get(given, CQC_LOG_SIZE);
	uint8_t marker[CQE_SIZE], status;
	struct run run = {};

	if (get(cq->context, CQC_STATUS) != CQ_GOOD || !read_consumer(t, cq))
		return STATUS_BAD_STATE;
	if (unconsumed(cq) >= size)
		return STATUS_BAD_SIZE;
	status = load_ring(t, &run, given);
	if (status)
		return status;
	tp_junk(t, marker, sizeof(marker));
	put(marker, CQE_QPN, NUMBER_MASK);
	put(marker, CQE_OPCODE, CQE_RESIZE);
	if (!fill_ring(t, &run, size, cq->producer + 1) || !write_entry(t, cq, marker)) {
		run_forget(&run);
		return STATUS_INTERNAL;
	}
	run_move(t, &cq->object.run, &run);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		put(cq->context, taken[i], get(given, taken[i]));
	/* Software moves the pending entries up by one. */
	put(cq->context, CQC_SOLICITED, get(cq->context, CQC_SOLICITED) + 1);
	return STATUS_OK;
}

uint8_t cq_modify(struct transport *t, struct transport_command *cmd)
{
	struct cq *cq = object_for_command(t, KIND_CQ, cmd->in_modifier);
	uint8_t status = STATUS_OK;

	describe_context(t, KIND_CQ, cmd);
	if (t->config.quirks.refuse_cq_move && cmd->op_modifier == MOD_CQ_CHANGE_EQ)
		return unsupported(cmd);
	if (!cq || (t->config.quirks.refuse_overrun_cq && get(cq->context, CQC_STATUS) == CQ_OVERRUN))
		return STATUS_BAD_STATE;
	if (cmd->op_modifier == MOD_CQ_RESIZE) {
		status = resize(t, cq, cmd->in);
	} else if (cmd->op_modifier == MOD_CQ_MODERATE) {
		put(cq->context, CQC_PERIOD, get(cmd->in, CQC_PERIOD));
		put(cq->context, CQC_COUNT, get(cmd->in, CQC_COUNT));
	} else {
		status = check_eq(t, cmd);
		if (!status)
			put(cq->context, CQC_EQ, get(cmd->in, CQC_EQ));
	}
	object_store(t, KIND_CQ, &cq->object, cq->context);
	return status;
}

bool transport_next_cq(const struct transport *t, uint32_t *cqn, uint32_t *eqn)
{
	for (; t->stats->cqs && *cqn < t->tables[KIND_CQ].size; ++*cqn) {
		const struct cq *cq = object_find(t, KIND_CQ, *cqn);

		if (cq) {
			*eqn = get(cq->context, CQC_EQ);
			return true;
		}
	}
	return false;
}

bool transport_check_eq_unused(struct transport *t, uint32_t eqn)
{
	for (uint32_t cqn = 0, named; transport_next_cq(t, &cqn, &named); cqn++) {
		if (named == eqn) {
			tp_report(t, RULE_EQ_IN_USE, "CQ %#x still names EQ %#x", cqn, eqn);
			return false;
		}
	}
	return true;
}
