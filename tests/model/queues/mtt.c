// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Runs of MTT entries. The adapter may read a run at any moment after
 * SW2HW and cache it until HW2SW, so the model reads it at once and compares
 * it with ICM at the end.
 */
#include "queues.h"

#define MAX_RUN_ENTRIES	(1ull << 26)
#define MAX_PAGE_SHIFT	43

static enum status check_range(struct hca *hca, u64 offset, u64 entries)
{
	if (offset % MTT_BYTES || offset / MTT_BYTES < icm_table(hca, ICM_MTT)->reserved)
		return queue_refuse(hca, STATUS_BAD_PARAMETER, RULE_BAD_MPT,
				    "MTT offset %#" PRIx64 " is misaligned or reserved", offset);
	if (entries > MAX_RUN_ENTRIES ||
	    !icm_mapped(hca, ICM_MTT, offset / MTT_BYTES, entries))
		return queue_refuse(hca, STATUS_NO_ICM, RULE_ICM_UNMAPPED,
				    "the %" PRIu64 " MTT entries at %#" PRIx64
				    " are not all mapped", entries, offset);
	if (offset / MTT_BYTES + entries > BIT(limits(hca)->log_mtts))
		return queue_refuse(hca, STATUS_BAD_PARAMETER, RULE_BAD_MPT,
				    "the MTT run at %#" PRIx64 " ends past the card's last entry",
				    offset);
	return STATUS_OK;
}

/* Takes a run without reading it: the adapter fills those of fast-register regions. */
enum status run_reserve(struct function *owner, struct run *run, u64 offset, u64 entries)
{
	enum status status = entries ? check_range(owner->hca, offset, entries) : STATUS_OK;

	if (status || !entries)
		return status;
	isolation_check_mtt(owner, offset / MTT_BYTES, entries);
	run->owner = owner;
	run->entries = g_new(u64, entries);
	run->offset = offset;
	run->owned = entries;
	run->filled = 0;
	LIST_INSERT_HEAD(&owner->hca->queues->runs, run, link);
	return STATUS_OK;
}

enum status run_load(struct function *owner, struct run *run, u64 offset, u64 entries)
{
	enum status status = run_reserve(owner, run, offset, entries);

	if (status || !entries)
		return status;
	if (!icm_read(owner->hca, ICM_MTT, offset / MTT_BYTES, run->entries, entries * MTT_BYTES)) {
		run_forget(run);
		return STATUS_INTERNAL;
	}
	run->filled = entries;
	return STATUS_OK;
}

enum status run_load_buffer(struct function *owner, struct run *run, const struct buffer *buffer)
{
	struct hca *hca = owner->hca;
	enum status status;

	run->page_shift = PAGE_SHIFT + buffer->log_page;
	run->first_byte = buffer->first_byte;
	if (run->page_shift > MAX_PAGE_SHIFT)
		return queue_refuse(hca, STATUS_BAD_PARAMETER, RULE_PAGE_SIZE,
				    "a queue has pages of 2^%u bytes", run->page_shift);
	status = run_load(owner, run, buffer->mtt_high << 32 | buffer->mtt_low,
			  pages_for(buffer->first_byte, buffer->bytes, run->page_shift));
	for (u64 i = 0; !status && i < run->filled; i++)
		if (!(be64toh(run->entries[i]) & MTT_PRESENT))
			status = queue_refuse(hca, STATUS_BAD_PARAMETER, RULE_SHORT_RUN,
					      "a queue needs %" PRIu64 " pages and has %" PRIu64,
					      run->filled, i);
	if (status)
		run_forget(run);
	return status;
}

bool run_fill(struct run *run, const u64 *entries, u64 count)
{
	memcpy(run->entries, entries, count * MTT_BYTES);
	run->filled = count;
	return icm_write(run->owner->hca, ICM_MTT, run->offset / MTT_BYTES, entries,
			 count * MTT_BYTES);
}

void run_forget(struct run *run)
{
	if (run->owned)
		LIST_REMOVE(run, link);
	g_free(run->entries);
	*run = (struct run){};
}

void run_release(struct run *run)
{
	u64 page[PAGE_BYTES / MTT_BYTES];

	for (u64 i = 0; i < run->filled; i += ARRAY_SIZE(page)) {
		size_t len = MIN(run->filled - i, ARRAY_SIZE(page)) * MTT_BYTES;

		if (!icm_read(run->owner->hca, ICM_MTT, run->offset / MTT_BYTES + i, page, len) ||
		    memcmp(page, run->entries + i, len)) {
			queue_violation(run->owner->hca, RULE_LIVE_RUN_WRITTEN,
					"the MTT run at %#" PRIx64
					" changed or went away while in use", run->offset);
			break;
		}
	}
	run_forget(run);
}

/* Replaces a queue's run with another that is loaded. */
void run_move(struct run *to, struct run *from)
{
	run_release(to);
	LIST_REMOVE(from, link);
	*to = *from;
	LIST_INSERT_HEAD(&to->owner->hca->queues->runs, to, link);
}

/* Returns how many of len bytes lie at *bus, or 0 on a fault. */
static size_t translate(const struct run *run, u64 at, size_t len, u64 *bus)
{
	u64 page_size = 1ull << run->page_shift, entry;

	at += run->first_byte;
	if (at >> run->page_shift >= run->filled)
		return 0;
	entry = be64toh(run->entries[at >> run->page_shift]);
	if (!(entry & MTT_PRESENT) || (entry & ~MTT_FLAGS) % page_size) {
		BLAME(run->owner);

		queue_violation(run->owner->hca, RULE_BAD_MTT_ENTRY,
				"MTT entry %#" PRIx64
				" is absent, or misaligned for pages of 2^%u bytes",
				entry, run->page_shift);
		return 0;
	}
	*bus = (entry & ~MTT_FLAGS) + at % page_size;
	return MIN(len, page_size - at % page_size);
}

bool run_read(const struct run *run, u64 at, void *buf, size_t len)
{
	for (size_t done = 0, piece; done < len; done += piece) {
		u64 bus;

		piece = translate(run, at + done, len - done, &bus);
		if (!piece || !dma_read(run->owner, bus, (u8 *)buf + done, piece))
			return false;
	}
	return true;
}

bool run_write(const struct run *run, u64 at, const void *buf, size_t len)
{
	for (size_t done = 0, piece; done < len; done += piece) {
		u64 bus;

		piece = translate(run, at + done, len - done, &bus);
		if (!piece || !dma_write(run->owner, bus, (const u8 *)buf + done, piece))
			return false;
	}
	return true;
}

static enum status write_mtt(struct hca *hca, struct command *command)
{
	u64 offset = get(command->in, WRITE_MTT_START);
	enum status status;

	if (command->in_modifier > WRITE_MTT_MAX)
		return STATUS_BAD_PARAMETER;
	status = check_range(hca, offset, command->in_modifier);
	if (!status && command->in_modifier &&
	    !icm_write(hca, ICM_MTT, offset / MTT_BYTES, command->in + WRITE_MTT_ENTRIES,
		       command->in_modifier * MTT_BYTES))
		return STATUS_INTERNAL;
	return status;
}

static const struct command_type commands[] = {
	{ "WRITE_MTT", CMD_WRITE_MTT, .in = &opaque_mailbox, .run = write_mtt },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
}

const struct part mtt_part = { .create = create };
