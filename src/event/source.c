// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The tables that lead from an event's number to a QP, CQ or SRQ. */

#include "private.h"

void hermon_sources_init(struct hermon_events *events)
{
	unsigned int kind;

	for (kind = 0; kind < HERMON_SOURCE_KINDS; kind++) {
		xa_init(&events->sources[kind].slots);
		events->sources[kind].slot_mask = U32_MAX;
	}
	/* Only QP numbers carry a tag. */
	events->sources[SOURCE_QP].slot_mask = hermon_pool_slot(&events->mem->qps, U32_MAX);
}

/* The handler may run at once, so the object must be complete. */
int hermon_source_publish(struct hermon_events *events, enum hermon_source_kind kind,
			  struct hermon_source *source)
{
	struct hermon_sources *sources = &events->sources[kind];

	return xa_insert(&sources->slots, source->number & sources->slot_mask, source, GFP_KERNEL);
}

/* On return the handler is not running and will not run again. */
void hermon_source_withdraw(struct hermon_events *events, enum hermon_source_kind kind,
			    struct hermon_source *source)
{
	struct hermon_sources *sources = &events->sources[kind];
	u32 i;

	lockdep_assert_held(&events->gate);
	xa_erase(&sources->slots, source->number & sources->slot_mask);
	/* All of them: a late event can name this number on any queue. */
	for (i = 0; i < events->vector_count; i++) {
		struct hermon_vector *vector = &events->vectors[i];

		spin_lock_irq(&vector->lock);
		if (vector->recent[source->number % HERMON_RECENT_CQS] == source)
			vector->recent[source->number % HERMON_RECENT_CQS] = NULL;
		spin_unlock_irq(&vector->lock);
	}
}

/* Delivers an event that the adapter did not, in the context that a real one has. */
void hermon_source_raise(struct hermon_vector *vector, struct hermon_source *source,
			 enum hermon_event_type type)
{
	local_bh_disable();
	spin_lock_irq(&vector->lock);
	source->handler(source, type);
	spin_unlock_irq(&vector->lock);
	local_bh_enable();
}
