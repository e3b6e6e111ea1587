/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Making a card from the answers of a real one.
 *
 * One table of figures serves both ways: it writes a card's answer, and reads a card from
 * an answer. A loaded card then answers for itself, and whatever differs from the original
 * is what the model has dropped. So no field can be lost unmentioned.
 */
#ifndef MODEL_IMPORT_H
#define MODEL_IMPORT_H

#include "core/card.h"

#define ANSWER_BYTES	256

/* A field of an answer, and the u64 member of a structure that holds it. */
struct figure {
	struct layout_field named;
	size_t offset;
	u64 min, max;	/* no card can be outside these; a max of 0 is the field's own */
	u64 most;	/* if not 0, the model cuts a larger value down to this */
};

#define CARD_FIGURE(field, member, ...) \
	{ { #field, field }, offsetof(struct card, member), __VA_ARGS__ }
#define PORT_FIGURE(field, member, ...) \
	{ { #field, field }, offsetof(struct card_port, member), __VA_ARGS__ }

/* What the list of dropped things calls a field, in place of its name. NULL leaves it out. */
struct topic {
	u32 field;
	const char *name;
};

#define TOPIC_SRIOV	"SR-IOV"
#define TOPIC_STEERING	"fast steering"

struct import {
	struct card *card;	/* starts as the nearest built-in one */
	const char *answer;	/* the name of the one being read */
	GPtrArray *dropped;
	GString *error;
};

/* figure.c */

void figures_put(const struct figure *figures, size_t count, const void *from, u8 *out);
bool figures_take(struct import *import, const struct figure *figures, size_t count, const u8 *in,
		  void *to);
/* Notes each field in which @ours is not @theirs. @topics ends with a zeroed entry. */
void import_compare(struct import *import, const struct layout *layout, const struct topic *topics,
		    const u8 *theirs, const u8 *ours);
void import_drop(struct import *import, const char *what);
/* Explains why there can be no such card, and returns false. */
__printf(2, 3) bool import_refuse(struct import *import, const char *format, ...);

/* Each of these is beside the command whose answer it reads. */
bool caps_import(struct import *import, const u8 *in);
bool firmware_import(struct import *import, const u8 *in);
bool port_import(struct import *import, const u8 *in, struct card_port *port);
/* pci.c: whether the registers that QUERY_FW locates can be there. */
bool pci_check_registers(struct import *import);

/* import.c */

/* Whether an option of create() is for import_card(). */
bool import_has_option(const char *name);
/* Replaces the card, if @options describe one. */
bool import_card(struct hca *hca, char **options, GString *error);

#endif
