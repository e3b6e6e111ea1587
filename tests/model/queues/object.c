// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Who owns which number, and the ICM behind it. While the adapter owns an
 * object it keeps the context in the object's ICM entry and a pattern in its
 * other entries, so that a page that was freed or shared too early shows.
 */
#include <zlib.h>

#include "pci/sriov.h"
#include "queues.h"

#define PATTERN_BYTES	64u

const struct object_type object_types[KINDS] = {
	[KIND_QP] = { "QP", QPC_SIZE, 5, { ICM_QPC, ICM_QP_CMPT, ICM_AUXC, ICM_ALTC, ICM_RDMARC } },
	[KIND_SRQ] = { "SRQ", SRQC_SIZE, 2, { ICM_SRQC, ICM_SRQ_CMPT } },
	[KIND_CQ] = { "CQ", CQC_SIZE, 2, { ICM_CQC, ICM_CQ_CMPT } },
	[KIND_MPT] = { "MPT", MPT_BYTES, 1, { ICM_DMPT } },
};

static const struct icm_table *part_table(const struct hca *hca, enum object_kind kind,
					  unsigned int part)
{
	return icm_table(hca, object_types[kind].parts[part]);
}

void objects_open(struct hca *hca)
{
	struct table *tables = hca->queues->tables;

	for (enum object_kind kind = 0; kind < KINDS; kind++) {
		tables[kind].size = part_table(hca, kind, 0)->entries;
		tables[kind].slots = g_new0(struct object *, tables[kind].size);
	}
	hca->queues->mpt_returned = g_new0(u32, tables[KIND_MPT].size);
}

/* Whatever the number's bits above the table size are. */
static u32 slot_of(const struct hca *hca, enum object_kind kind, u32 number)
{
	return number & (hca->queues->tables[kind].size - 1);
}

static void free_object(struct hca *hca, struct object *object)
{
	if (object->kind == KIND_QP)
		qp_free_parts(container_of(object, struct qp, object));
	if (object->kind == KIND_CQ)
		timer_stop(&container_of(object, struct cq, object)->moderation);
	run_forget(&object->run);
	hca->queues->tables[object->kind].slots[slot_of(hca, object->kind, object->number)] = NULL;
	hca->queues->stats.objects[object->kind]--;
	hca->queues->stats.owned[object->owner->number][object->kind]--;
	g_free(object);
}

void objects_close(struct hca *hca)
{
	const u64 *alive = hca->queues->stats.objects;

	for (enum object_kind kind = 0; kind < KINDS; kind++) {
		const struct table *table = &hca->queues->tables[kind];

		for (u32 slot = 0; slot < table->size && alive[kind]; slot++)
			if (table->slots[slot])
				free_object(hca, table->slots[slot]);
		g_assert(!alive[kind]);
		g_free(table->slots);
	}
	g_free(hca->queues->mpt_returned);
}

void *object_in_slot(const struct hca *hca, enum object_kind kind, u32 number)
{
	return hca->queues->tables[kind].slots[slot_of(hca, kind, number)];
}

void *object_find(const struct hca *hca, enum object_kind kind, u32 number)
{
	struct object *object = object_in_slot(hca, kind, number);

	return object && object->number == number ? object : NULL;
}

static size_t make_pattern(const struct object *object, unsigned int part, u8 *pattern)
{
	const struct icm_table *table = part_table(object->owner->hca, object->kind, part);
	size_t len = MIN(table->entry_bytes, PATTERN_BYTES);

	for (size_t i = 0; i < len; i++)
		pattern[i] = 0x80 | (object->number + i);
	return len;
}

static bool part_intact(struct hca *hca, const struct object *object, unsigned int part)
{
	const struct object_type *type = &object_types[object->kind];
	u8 found[QPC_SIZE], pattern[PATTERN_BYTES];
	size_t len = part ? make_pattern(object, part, pattern) : type->context_size;

	if (!icm_read(hca, type->parts[part], slot_of(hca, object->kind, object->number), found,
		      len))
		return false;
	return part ? !memcmp(found, pattern, len) : crc32(0, found, len) == object->icm_crc;
}

/* As object_find(), and checks that the host has left the object's ICM alone. */
void *object_for_command(struct hca *hca, enum object_kind kind, u32 number)
{
	struct object *object = object_find(hca, kind, number);

	if (object)
		hca->blame.function = object->owner->number;
	for (unsigned int part = 0; object && part < object_types[kind].part_count; part++)
		if (!part_intact(hca, object, part))
			queue_violation(hca, RULE_LIVE_ENTRY_WRITTEN,
					"the %s entry of %s %#x changed or went away while in use",
					part_table(hca, kind, part)->name, object_types[kind].name,
					number);
	return object;
}

enum status object_check_free(struct hca *hca, enum object_kind kind, u32 number)
{
	const char *rule = kind == KIND_MPT ? RULE_BAD_MPT : RULE_BAD_NUMBER;
	const struct object_type *type = &object_types[kind];
	u32 slot = slot_of(hca, kind, number);

	if (kind == KIND_QP ? number > NUMBER_MASK : number != slot)
		return queue_refuse(hca, STATUS_BAD_INDEX, rule, "%s %#x is beyond the table",
				    type->name, number);
	if (slot < part_table(hca, kind, 0)->reserved)
		return queue_refuse(hca, STATUS_RESERVED, rule, "%s %#x is reserved", type->name,
				    number);
	if (object_in_slot(hca, kind, number))
		return queue_refuse(hca, STATUS_BAD_STATE, rule, "the slot of %s %#x is in use",
				    type->name, number);
	for (unsigned int part = 0; part < type->part_count; part++) {
		if (!icm_mapped(hca, type->parts[part], slot, 1))
			return queue_refuse(hca, STATUS_NO_ICM, RULE_ICM_UNMAPPED,
					    "the %s entry of %s %#x is not mapped",
					    part_table(hca, kind, part)->name, type->name, number);
		if (!icm_chunk_ready(hca, type->parts[part], slot))
			return STATUS_NO_ICM;
	}
	return STATUS_OK;
}

static void write_part(const struct object *object, unsigned int part, const u8 *data, size_t len)
{
	struct hca *hca = object->owner->hca;

	icm_write(hca, object_types[object->kind].parts[part],
		  slot_of(hca, object->kind, object->number), data, len);
}

void object_store(struct object *object)
{
	size_t len = object_types[object->kind].context_size;

	object->icm_crc = crc32(0, object->context, len);
	write_part(object, 0, object->context, len);
}

/* Real cards take a PD far beyond the count that they report. */
static void check_pd(const struct object *object)
{
	static const u32 fields[KINDS] = {
		[KIND_QP] = QPC_PD, [KIND_SRQ] = SRQC_PD,
	};
	struct hca *hca = object->owner->hca;
	u64 pd;

	if (object->kind == KIND_MPT)
		pd = container_of(object, const struct mpt, object)->pd;
	else if (fields[object->kind])
		pd = get(object->context, fields[object->kind]);
	else
		return;
	if (pd < limits(hca)->reserved_pds || pd >= BIT(limits(hca)->log_pds))
		queue_violation(hca, RULE_PD_OUT_OF_RANGE,
				"%s %#x has PD %#" PRIx64 ", which is reserved or beyond the last",
				object_types[object->kind].name, object->number, pd);
}

void object_add(struct object *object)
{
	struct hca *hca = object->owner->hca;
	enum object_kind kind = object->kind;
	u8 pattern[PATTERN_BYTES];

	check_pd(object);
	isolation_check_new(object);
	hca->queues->tables[kind].slots[slot_of(hca, kind, object->number)] = object;
	hca->queues->stats.objects[kind]++;
	hca->queues->stats.owned[object->owner->number][kind]++;
	object_store(object);
	for (unsigned int part = 1; part < object_types[kind].part_count; part++)
		write_part(object, part, pattern, make_pattern(object, part, pattern));
}

/* Writes the context back and frees the object. */
void object_remove(struct object *object)
{
	object_store(object);
	run_release(&object->run);
	vf_note_removal(object->owner);
	free_object(object->owner->hca, object);
}

/* At HW2SW: under an IOMMU this shows a ring or a record that was unmapped first. */
void object_check_reachable(const struct object *object, u64 record)
{
	u8 byte;

	BLAME(object->owner);
	if (!run_read(&object->run, 0, &byte, 1) ||
	    (record && !dma_read(object->owner, record, &byte, 1)))
		queue_violation(object->owner->hca, RULE_STILL_IN_USE,
				"a ring or doorbell record was unmapped before HW2SW");
}

/* The output of a query, or of HW2SW unless its modifier declines it. */
void object_output(struct hca *hca, struct command *command, const u8 *context, size_t len)
{
	if (command->op_modifier & MOD_NO_OUTPUT)
		return;
	if (!command->out_address) {
		BLAME(command->function);

		queue_violation(hca, RULE_NO_MAILBOX,
				"command %#x asks for output and has no mailbox",
				command->opcode);
		return;
	}
	memcpy(command->out, context, len);
	command->out_bytes = len;
}

/* Returns whether the range touches the part at all. */
static bool check_part_unused(struct hca *hca, enum object_kind kind, const struct icm_table *part,
			      u64 icm, u64 end)
{
	struct object **slots = hca->queues->tables[kind].slots;
	u64 first, last;

	if (end <= part->base || !part->entry_bytes)
		return false;
	first = icm > part->base ? (icm - part->base) / part->entry_bytes : 0;
	last = MIN((end - 1 - part->base) / part->entry_bytes, part->entries - 1);
	for (u64 slot = first; slot <= last; slot++) {
		if (slots[slot]) {
			queue_violation(hca, RULE_UNMAP_LIVE,
					"UNMAP_ICM takes the %s entry of %s %#x",
					part->name, object_types[kind].name, slots[slot]->number);
			break;
		}
	}
	return first <= last;
}

void objects_check_unmap(struct hca *hca, u64 icm, u64 bytes)
{
	u64 end = icm + bytes;
	bool in_table = false;
	struct run *run;

	for (enum object_kind kind = 0; kind < KINDS; kind++)
		for (unsigned int part = 0; part < object_types[kind].part_count; part++)
			in_table |= check_part_unused(hca, kind, part_table(hca, kind, part), icm,
						      end);
	if (in_table)
		return;
	LIST_FOREACH(run, &hca->queues->runs, link) {
		u64 start = icm_table(hca, ICM_MTT)->base + run->offset;

		if (start < end && icm < start + run->owned * MTT_BYTES) {
			queue_violation(hca, RULE_UNMAP_LIVE,
					"UNMAP_ICM takes the MTT run at %#" PRIx64,
					run->offset);
			return;
		}
	}
}

/* The pages of a fast registration are a consumer's, which may unmap them before it invalidates. */
static bool has_lasting_pages(const struct object *object)
{
	return object->run.filled && (object->kind != KIND_MPT || !get(object->context, MPT_FAST));
}

void objects_visit_memory(struct hca *hca, address_visitor visit)
{
	for (enum object_kind kind = 0; kind < KINDS; kind++) {
		for (u32 slot = 0; slot < hca->queues->tables[kind].size; slot++) {
			const struct object *object = hca->queues->tables[kind].slots[slot];

			if (object && has_lasting_pages(object) &&
			    !visit(object->owner, (be64toh(*object->run.entries) & ~MTT_FLAGS) +
						  object->run.first_byte))
				return;
		}
	}
}

/* Reported but not refused: real cards let mlx4 use the reserved domains. */
void object_check_xrcd(struct hca *hca, u32 xrcd)
{
	if (xrcd && xrcd < limits(hca)->reserved_xrcds)
		queue_violation(hca, RULE_RESERVED_XRCD, "XRC domain %u is reserved", xrcd);
}
