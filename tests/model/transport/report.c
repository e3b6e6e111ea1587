// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the data plane tells the outside: violations, events, and the junk in between. */
#include <stdarg.h>

#include "internal.h"

static const char *const rules[RULE_COUNT] = {
	[RULE_ICM_UNMAPPED] = "memory.1-icm-unmapped",
	[RULE_LIVE_ENTRY_WRITTEN] = "memory.2-live-entry-written",
	[RULE_LIVE_RUN_WRITTEN] = "memory.3-live-run-written",
	[RULE_BAD_MTT_ENTRY] = "memory.4-bad-mtt-entry",
	[RULE_BAD_MPT] = "memory.7-bad-mpt",
	[RULE_PAGE_SIZE] = "memory.8-page-size",
	[RULE_PAGE_LIST] = "memory.10-page-list",
	[RULE_LIST_AT_PAGE_END] = "memory.10-list-at-page-end",
	[RULE_FAST_RUN_MISALIGNED] = "memory.10-run-misaligned",
	[RULE_STRONG_ORDER] = "memory.11-strong-order",
	[RULE_UNMAP_LIVE] = "memory.14-unmap-live",
	[RULE_INVALIDATE_BITS] = "memory.15-invalidate-bits",
	[RULE_NO_MAILBOX] = "memory.15-no-mailbox",
	[RULE_VALID_IN_ICM] = "memory.15-valid-in-icm",

	[RULE_BAD_NUMBER] = "queues.1-bad-number",
	[RULE_BAD_CONTEXT] = "queues.4-bad-context",
	[RULE_MIGRATION_STATE] = "queues.4-migration-state",
	[RULE_REARM_WITHOUT_PATH] = "queues.4-rearm-without-path",
	[RULE_SCHEDULE_QUEUE] = "queues.4-schedule-queue",
	[RULE_SRQ_CREDITS] = "queues.4-srq-credits",
	[RULE_RATE] = "queues.4-rate",
	[RULE_WRONG_DOORBELL] = "queues.6-wrong-doorbell",
	[RULE_CQ_DOORBELL] = "queues.7-cq-doorbell",
	[RULE_CQ_NOT_INITIALISED] = "queues.10-cq-not-initialised",
	[RULE_STILL_IN_USE] = "queues.16-still-in-use",
	[RULE_BLUEFLAME] = "queues.18-blueflame",
	[RULE_SPECIAL_QP] = "queues.19-special-qp",

	[RULE_OWNER_BITS] = "work-requests.2-owner-bits",
	[RULE_STALE_CHUNK] = "work-requests.3-stale-chunk",
	[RULE_STAMP_IN_WQE] = "work-requests.4-stamp-in-wqe",
	[RULE_HEADROOM] = "work-requests.4-headroom",
	[RULE_CROSSES_CHUNK] = "work-requests.5-crosses-chunk",
	[RULE_OVER_STRIDE] = "work-requests.7-over-stride",
	[RULE_WQE_CHANGED] = "work-requests.9-wqe-changed",
	[RULE_MLX_HEADER] = "work-requests.13-mlx-header",
	[RULE_RECORD_AHEAD] = "work-requests.14-record-ahead",

	[RULE_PRIVILEGED_QP] = "user-abi.2-privileged-qp",
	[RULE_SHORT_RUN] = "user-abi.3-short-run",
	[RULE_DMA_FAILED] = "user-abi.3-dma-failed",
	[RULE_RESERVED_BITS] = "user-abi.8-reserved-bits",

	[RULE_EQ_IN_USE] = "events.7-eq-in-use",
	[RULE_RESERVED_XRCD] = "bring-up.9-reserved-xrcd",
};

static __printf(3, 0) void report(struct transport *t, enum rule_id rule, const char *format,
				  va_list args)
{
	char text[200];

	vsnprintf(text, sizeof(text), format, args);
	t->ops.violation(t->ctx, rules[rule], text);
}

void tp_report(struct transport *t, enum rule_id rule, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(t, rule, format, args);
	va_end(args);
}

/* Reports, and returns the status with which the command fails. */
uint8_t tp_refuse(struct transport *t, uint8_t status, enum rule_id rule, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(t, rule, format, args);
	va_end(args);
	return status;
}

/* SplitMix64: the same seed gives the same run on every host. */
uint64_t tp_random(struct transport *t)
{
	uint64_t x;

	t->random += 0x9e3779b97f4a7c15ull;
	x = t->random;
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
	x = (x ^ x >> 27) * 0x94d049bb133111ebull;
	return x ^ x >> 31;
}

void tp_junk(struct transport *t, void *buf, size_t len)
{
	for (size_t at = 0; at < len; at += sizeof(uint64_t)) {
		uint64_t junk = tp_random(t);

		memcpy((uint8_t *)buf + at, &junk, MIN(sizeof(junk), len - at));
	}
}

void tp_event(struct transport *t, enum event_type type, uint32_t number)
{
	uint8_t data[TRANSPORT_EVENT_DATA];

	tp_junk(t, data, sizeof(data));
	put(data, EVENT_NUMBER, number);
	t->ops.async_event(t->ctx, type, data);
}

void tp_cq_error_event(struct transport *t, uint32_t cqn, enum cq_error error)
{
	uint8_t data[TRANSPORT_EVENT_DATA];

	tp_junk(t, data, sizeof(data));
	put(data, EVENT_NUMBER, cqn);
	put(data, EVENT_CQ_SYNDROME, error);
	t->ops.async_event(t->ctx, EVENT_CQ_ERROR, data);
}
