/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the event layer share. */
#ifndef HERMON_EVENT_PRIVATE_H
#define HERMON_EVENT_PRIVATE_H

#include <hermon/event.h>

/* What an event type means and where it goes. */
struct hermon_event_kind {
	/* Of its counter. NULL if the type is unknown. */
	const char *name;
	enum hermon_event_class class;
	void (*handle)(struct hermon_events *events, const struct hermon_event_kind *kind,
		       const void *eqe);
	/* For the log. News of a queue has none. */
	const char *words;
	enum hermon_source_kind source;
};

/* The adapter counts an entry as free only once the doorbell has told it so. */
#define EQ_REPORT_INTERVAL	64
#define EQ_SPARE_ENTRIES	(2 * EQ_REPORT_INTERVAL)

#define for_each_eq(events, vector, eq)						\
	for (vector = (events)->vectors;					\
	     vector < (events)->vectors + (events)->vector_count; vector++)	\
		list_for_each_entry(eq, &vector->eqs, link)

/* demux.c */
extern const struct hermon_event_kind hermon_event_kinds[EVENT_TYPES];
void hermon_demux(struct hermon_events *events, const struct hermon_eq *eq, const void *eqe);
void hermon_refuse_services(struct work_struct *work);

/* eq.c */
struct hermon_eq *hermon_eq_create(struct hermon_vector *vector, u32 entries);
void hermon_eq_destroy(struct hermon_eq *eq);
int hermon_eq_take_back(struct hermon_eq *eq);
int hermon_eq_restart(struct hermon_eq *eq);
void hermon_eq_set_idle(struct hermon_eq *eq, bool idle);
bool hermon_eq_is_stuck(struct hermon_eq *eq);
bool hermon_vector_serve(struct hermon_vector *vector);
void hermon_eq_drain(struct hermon_eq *eq);

/* completion.c */
void hermon_completion_eqs_share(struct hermon_events *events, u32 eqs);
int hermon_completion_eqs_first(struct hermon_events *events);
int hermon_completion_eqs_late(struct hermon_events *events);

/* irq.c */
int hermon_vectors_request(struct hermon_events *events, bool try_msix, u32 async_vectors,
			   u32 completion_vectors);
void hermon_vectors_free(struct hermon_events *events);

/* source.c */
void hermon_sources_init(struct hermon_events *events);

#endif
