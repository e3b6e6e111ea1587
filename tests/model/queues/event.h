/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Events, and the queues that carry them. An event whose type is mapped to no EQ is dropped. */
#ifndef MODEL_EVENT_H
#define MODEL_EVENT_H

#include "layout.h"
#include "pci/function.h"

/* UAR pages below this one carry EQ doorbells, from this offset on. */
#define EQ_UAR_PAGES	128
#define EQ_DOORBELLS	0x800

/* Each function has its own EQ numbers. Here an EQ goes by its id, which for the PF is the same. */
#define EQ_NUMBERS	1024

static inline u32 eq_id(const struct function *owner, u32 number)
{
	return owner->number * EQ_NUMBERS + number;
}

enum { PORT_EVENT_DOWN = 1, PORT_EVENT_ACTIVE = 4 };

/* event.c */

const char *event_name(unsigned int type);
/* Junk, but for the type and subtype. */
void event_prepare(struct hca *hca, u8 *eqe, unsigned int type, u8 subtype);
/* Sends it where MAP_EQ said. */
void event_post(struct hca *hca, const u8 *eqe);
/* For a QP, CQ or SRQ: these may come late. Only completions use @eqn. */
void event_post_for_queue(struct hca *hca, const u8 *eqe, u32 eqn);
/* The same for an event that tells only the number of a QP or SRQ. */
void event_post_number(struct hca *hca, enum event_type type, u32 number);
bool event_route(const struct hca *hca, unsigned int type, u32 *eqn);
/* The mask of the types that go to an EQ. */
u64 event_types_of(const struct hca *hca, u32 eqn);
/* Unmaps those, and returns their mask. */
u64 event_unmap_all(struct hca *hca, u32 eqn);
/* A command has asked for an event. That holds until their type is unmapped. */
void event_mode_begin(struct hca *hca);
bool event_mode(const struct hca *hca);
/* Counts and traces an entry that an EQ has taken. */
void event_delivered(struct hca *hca, const u8 *eqe, u32 eqn);

/* eq.c */

bool eq_owned(const struct hca *hca, u32 eqn);
unsigned int eq_count(const struct hca *hca);
/* A function other than @owner that has an EQ in those MTT entries, or NULL. */
const struct function *eq_sharing_mtt(const struct function *owner, u64 first, u64 count);
void eq_visit_rings(struct hca *hca, address_visitor visit);
/* How many more entries would make the ring half full. */
u32 eq_room(const struct hca *hca, u32 eqn);
/* Since INIT_HCA. */
u32 eq_overflows(const struct hca *hca);
void eq_deliver(struct hca *hca, u32 eqn, const u8 *eqe);
/* So many copies, with one interrupt. */
void eq_deliver_many(struct hca *hca, u32 eqn, const u8 *eqe, u32 count);
/* Fills the ring to its last slot. False if the EQ is dead. */
bool eq_fill(struct hca *hca, u32 eqn, const u8 *eqe);
/* Fills the ring and overflows it, through no fault of the driver's. False if the EQ is dead. */
bool eq_flood(struct hca *hca, u32 eqn, const u8 *eqe);
void eq_doorbell(struct function *by, u32 page, u32 offset, const u8 *data, unsigned int size);

#endif
