/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Layer 3: from an interrupt to the object that it concerns.
 *
 * A vector serves a list of event queues. Handlers run under the vector's lock,
 * and that is the whole lifetime scheme: an object is withdrawn from its table
 * and then each vector's lock is taken once, after which no handler can still
 * hold it. Events cost no reference count, and none is allocated for.
 */
#ifndef HERMON_EVENT_H
#define HERMON_EVENT_H

#include <hermon/hw/eq.h>
#include <hermon/mem.h>

enum hermon_event_class {
	CLASS_DEVICE,	/* ports, the adapter itself, and whatever is unknown */
	CLASS_COMMAND,
	CLASS_ERROR,	/* a queue has broken */
	CLASS_QUEUE,	/* other news of QPs and SRQs */
	HERMON_CLASSES
};

enum hermon_source_kind {
	SOURCE_QP,
	SOURCE_CQ,
	SOURCE_SRQ,
	HERMON_SOURCE_KINDS
};

/* The part of a QP, CQ or SRQ that events are delivered to. */
struct hermon_source {
	u32 number;
	/* The number of the EQ that a CQ's completions go to. */
	u16 eq;
	/* A process's, and not the kernel's. */
	bool user;
	/* For now they go to the spare EQ. */
	bool moved;
	/* Runs with interrupts off. */
	void (*handler)(struct hermon_source *source, enum hermon_event_type type);
};

struct hermon_owner {
	char name[48];
};

struct hermon_sources {
	/* By table slot; the source knows its full number. */
	struct xarray slots;
	u32 slot_mask;
};

#define HERMON_RECENT_CQS	16

struct hermon_vector {
	/* Covers @eqs, their rings and counts, @recent, and the handlers that they call. */
	spinlock_t lock;
	struct list_head eqs;
	struct hermon_events *events;
	unsigned long interrupts;
	unsigned long completions;
	/* CQs that completed here lately, by the low bits of their numbers. */
	struct hermon_source *recent[HERMON_RECENT_CQS];
	/* Under bind_lock: the CQs that complete here. */
	u32 cqs;
	char name[40];
} ____cacheline_aligned;

struct hermon_eq {
	struct list_head link;
	u32 consumed;
	u32 entries;
	u32 shift;
	bool in_hardware;
	/* It is for processes and has no CQ, so interrupts pass it by. */
	bool idle;
	/* Entry number @consumed. */
	const u8 *next;
	void __iomem *doorbell;
	struct hermon_buf buf;
	struct hermon_vector *vector;
	u32 number;
	/* The events mapped to it; none if it is for completions. */
	u64 types;
	/* It was found nearly full. If it then overflowed, it has no entry from @full_at on. */
	bool flooded;
	u32 full_at;

	/* Held for writing by its restart, and for reading while one of its CQs comes or goes. */
	struct rw_semaphore gate;

	/* The rest is under bind_lock. The CQs bound to it, and how many it has slots for. */
	u32 cqs, room;
	/* Whether they are processes', and then whose. The pointer is only compared. */
	bool user;
	const struct hermon_account *account;
	/* The entry that waited at the last look, if @was_waiting. */
	u32 waiting;
	bool was_waiting;
	bool overflowed;
	/* The rescue is at work on it, so it must stay. */
	bool reviving;
	/* A restart was refused. The next try is when one of its CQs has gone. */
	bool polled;
};

struct hermon_events {
	struct hermon_fw *fw;
	struct hermon_mem *mem;
	struct hermon_sources sources[HERMON_SOURCE_KINDS];
	/* Both are set before any source is published. The first is for the log. */
	void (*name_owner)(enum hermon_source_kind kind, struct hermon_source *source,
			   struct hermon_owner *owner);
	/* May sleep. Raises those of the event @types that are due to @source and have not come. */
	void (*recheck)(enum hermon_source_kind kind, struct hermon_source *source, u64 types);
	/* Called with the type and the entry of a port event, or EVENT_EQ_OVERFLOW and none. */
	struct atomic_notifier_head on_port_event;

	bool msix;
	struct hermon_vector *vectors;
	u32 vector_count;
	/* The vectors from here on take completions. */
	u32 first_completion_vector;

	struct hermon_eq *class_eqs[HERMON_CLASSES];
	/*
	 * Held for writing to recheck one source. Held for reading to withdraw one, and while
	 * the adapter and the driver disagree on a published CQ or SRQ.
	 */
	struct rw_semaphore gate;
	struct delayed_work rescue;
	unsigned long next_inspection;
	/* Covers binding CQs, adding and removing EQs, and the members down to @spare. */
	struct mutex bind_lock;
	struct ida eq_numbers;
	/* How many more completion EQs the kernel and processes may have, by hermon_eq.user. */
	u32 eqs_left[2];
	/* Processes have EQs of their own. */
	bool user_eqs;
	/* Takes the events of an EQ that is being restarted. NULL if the card has none to spare. */
	struct hermon_eq *spare;

	/* The firmware has objected: to an EQ for commands alone, and to EQs that come late. */
	bool commands_share, eqs_first;

	atomic_t service_requests;
	struct work_struct service_work;
	atomic_long_t by_type[EVENT_TYPES];
	atomic_long_t unknown, stale;
};

static inline u32 hermon_completion_vectors(const struct hermon_events *events)
{
	return events->vector_count - events->first_completion_vector;
}

/* route.c */
int hermon_events_start(struct hermon_events *events);
void hermon_events_stop(struct hermon_events *events);
int hermon_events_test(struct hermon_events *events);

/* rescue.c */
int hermon_rescue_start(struct hermon_events *events);
void hermon_rescue_stop(struct hermon_events *events);

/* irq.c */
void hermon_events_abandon(struct hermon_events *events);

/* eq.c */
void hermon_events_drain(struct hermon_events *events);

/* completion.c */
struct hermon_eq *hermon_eq_bind(struct hermon_events *events, u32 completion_vector,
				 const struct hermon_account *account);
void hermon_eq_unbind(struct hermon_events *events, struct hermon_eq *eq);

/* source.c */
int hermon_source_publish(struct hermon_events *events, enum hermon_source_kind kind,
			  struct hermon_source *source);
void hermon_source_withdraw(struct hermon_events *events, enum hermon_source_kind kind,
			    struct hermon_source *source);
void hermon_source_raise(struct hermon_vector *vector, struct hermon_source *source,
			 enum hermon_event_type type);

/* The caller must hold a lock that the source's destruction takes after withdrawing it. */
static inline struct hermon_source *hermon_source_find(struct hermon_events *events,
						       enum hermon_source_kind kind, u32 number)
{
	struct hermon_sources *sources = &events->sources[kind];
	struct hermon_source *source = xa_load(&sources->slots, number & sources->slot_mask);

	return source && source->number == number ? source : NULL;
}

/* counters.c */
#define HERMON_MAX_EVENT_COUNTERS	(EVENT_TYPES + HERMON_CLASSES + 2)
unsigned int hermon_event_counters(struct hermon_events *events, bool by_type, const char **names,
				   u64 *values);

#endif
