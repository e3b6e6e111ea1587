/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The event layer: from an interrupt to the object that it concerns.
 *
 * A vector serves a list of event queues. Handlers run under the vector's lock,
 * and that is the whole lifetime scheme: an object is withdrawn from its table
 * and then each vector's lock is taken once, after which no handler can still
 * hold it. Events cost no reference count and no allocation.
 */
#ifndef HERMON_EVENT_H
#define HERMON_EVENT_H

#include <hermon/hw/eq.h>
#include <hermon/mem.h>

struct hermon_eq;
struct hermon_source;

enum hermon_event_class {
	CLASS_DEVICE,	/* ports, the adapter itself, and whatever is unknown */
	CLASS_COMMAND,
	CLASS_ERROR,	/* a queue has broken */
	CLASS_QUEUE,	/* other events of QPs and SRQs */
	HERMON_CLASSES
};

enum hermon_source_kind {
	SOURCE_QP,
	SOURCE_CQ,
	SOURCE_SRQ,
	HERMON_SOURCE_KINDS
};

struct hermon_owner {
	char name[48];
};

/**
 * struct hermon_source_ops - how a client hears of a QP, CQ or SRQ
 * @handle: gets each event, with interrupts off
 * @name_owner: says whose it is, for the log; with interrupts off
 * @recheck: raises those of the event types that are due and have not come. Called after
 *	an EQ has lost events, and may sleep.
 * @forward: for a virtual function's object. It gets the adapter's entries in place of
 *	@handle, and none is logged.
 */
struct hermon_source_ops {
	void (*handle)(struct hermon_source *source, enum hermon_event_type type);
	void (*name_owner)(struct hermon_source *source, struct hermon_owner *owner);
	void (*recheck)(struct hermon_source *source, u64 types);
	void (*forward)(struct hermon_source *source, const struct hw_eqe *eqe);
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
	const struct hermon_source_ops *ops;
};

/* Steps of bring-up, in their order; each is followed by its inverse. */
int hermon_events_create(struct hermon_dev *hdev);
int hermon_events_start(struct hermon_dev *hdev);
void hermon_events_stop(struct hermon_dev *hdev);
int hermon_eq_watchdog_start(struct hermon_dev *hdev);
void hermon_eq_watchdog_stop(struct hermon_dev *hdev);

/* map.c */

/* Runs a NOP. Returns -ETIMEDOUT if it is answered without an interrupt. */
int hermon_events_test(struct hermon_dev *hdev);

/* irq.c */
bool hermon_uses_msix(const struct hermon_dev *hdev);
u32 hermon_completion_vectors(const struct hermon_dev *hdev);
/* How many interrupts the vector of @eq has had; with NULL, that of the QPs' events. */
unsigned long hermon_interrupt_count(const struct hermon_dev *hdev, const struct hermon_eq *eq);
/* Frees only the interrupts, of an adapter that a consumer keeps from ever being stopped. */
void hermon_events_abandon(struct hermon_dev *hdev);

/* eq.c */

/* Sleeps. On return, each event that the adapter had written has been delivered. */
void hermon_events_drain(struct hermon_dev *hdev);

/* demux.c */

/**
 * hermon_port_events_listen() - ask for the events of ports and of virtual functions
 * @hdev: the device
 * @listener: is called with interrupts off, and gets the type and the entry. If events
 *	were lost it gets EVENT_EQ_OVERFLOW and NULL. NOTIFY_BAD has the entry logged as unknown.
 */
void hermon_port_events_listen(struct hermon_dev *hdev, struct notifier_block *listener);
void hermon_port_events_unlisten(struct hermon_dev *hdev, struct notifier_block *listener);

/* completion.c */

/**
 * hermon_eq_bind() - find room in an EQ for the completion events of one more CQ
 * @hdev: the device
 * @source: the CQ, which gets the EQ's number
 * @vector: the completion vector that it should have; another serves when EQs are short
 * @account: the CQ's owner
 *
 * Sleeps, and may create an EQ.
 *
 * Return: the EQ, or an error pointer.
 */
struct hermon_eq *hermon_eq_bind(struct hermon_dev *hdev, struct hermon_source *source, u32 vector,
				 const struct hermon_account *account);
/* After the CQ has been withdrawn and the adapter has given it up. */
void hermon_eq_unbind(struct hermon_eq *eq);

/* source.c */

/**
 * hermon_sources_lock() - keep the watchdog from rechecking sources
 * @hdev: the device
 * @eq: the EQ of a CQ that comes or goes, which is then not restarted either; or NULL
 *
 * Hold this to withdraw a source, and while the adapter and the driver disagree on a
 * published one. It sleeps, and holders do not exclude each other.
 */
void hermon_sources_lock(struct hermon_dev *hdev, struct hermon_eq *eq);
void hermon_sources_unlock(struct hermon_dev *hdev, struct hermon_eq *eq);
/* The handler may run at once, so the object must be complete. */
int hermon_source_publish(struct hermon_dev *hdev, enum hermon_source_kind kind,
			  struct hermon_source *source);
/* On return the handler is not running and will not run again. */
void hermon_source_withdraw(struct hermon_dev *hdev, enum hermon_source_kind kind,
			    struct hermon_source *source);
/* The caller must hold a lock that the source's destruction takes after withdrawing it. */
struct hermon_source *hermon_source_find(struct hermon_dev *hdev, enum hermon_source_kind kind,
					 u32 number);

/**
 * hermon_source_raise() - deliver an event that the adapter did not
 * @hdev: the device
 * @eq: for a completion, the CQ's EQ, so that its handler never runs twice at once; or NULL
 * @source: who gets it
 * @type: the event
 *
 * Call it from process context. The handler runs in the context that a real event has.
 */
void hermon_source_raise(struct hermon_dev *hdev, struct hermon_eq *eq,
			 struct hermon_source *source, enum hermon_event_type type);

/* counters.c */
#define HERMON_MAX_EVENT_COUNTERS	(EVENT_TYPES + HERMON_CLASSES + 2)
/* Fills whichever array is given, and returns how many counters there are. */
unsigned int hermon_event_counters(struct hermon_dev *hdev, bool by_type, const char **names,
				   u64 *values);

#endif
