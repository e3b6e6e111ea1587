// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that hand regions and windows over and take them back. */
#include "internal.h"

#define MAX_LOG_PAGE	62

static uint8_t load_region(struct transport *t, struct mpt *mpt)
{
	const uint8_t *entry = mpt->entry;
	uint64_t offset = get(entry, MPT_MTT_HIGH) << 32 | get(entry, MPT_MTT_LOW);
	uint64_t length = get(entry, MPT_LENGTH), pages;
	struct run *run = &mpt->object.run;

	if (get(entry, MPT_FAST)) {
		if (!get(entry, MPT_MTT_COUNT))
			return tp_refuse(t, STATUS_BAD_PARAMETER, RULE_BAD_MPT,
					 "fast-register MPT %#x owns no MTT entries",
					 mpt->object.number);
		/* The adapter writes these runs itself, and only mlx4's are known to work. */
		if (offset / MTT_ENTRY_SIZE & (stride_for(get(entry, MPT_MTT_COUNT)) - 1))
			tp_report(t, RULE_FAST_RUN_MISALIGNED,
				  "fast-register MPT %#x has %" PRIu64 " MTT entries at %#" PRIx64,
				  mpt->object.number, get(entry, MPT_MTT_COUNT), offset);
		if (get(entry, MPT_STATUS) == MPT_FREE)
			return run_reserve(t, run, offset, get(entry, MPT_MTT_COUNT));
	} else if (get(entry, MPT_INVALIDATE) || get(entry, MPT_REMOTE_INVALIDATE)) {
		tp_report(t, RULE_INVALIDATE_BITS, "ordinary region %#x can be invalidated",
			  mpt->object.number);
	}
	if (get(entry, MPT_PHYSICAL) || get(entry, MPT_STATUS) == MPT_FREE)
		return STATUS_OK;

	run->page_shift = get(entry, MPT_LOG_PAGE);
	if (run->page_shift < t->config.log_min_page || run->page_shift > MAX_LOG_PAGE)
		return tp_refuse(t, STATUS_BAD_PARAMETER, RULE_PAGE_SIZE,
				 "MPT %#x has pages of 2^%u bytes", mpt->object.number,
				 run->page_shift);
	run->first_byte = get(entry, MPT_USE_OFFSET) ? get(entry, MPT_OFFSET) :
			  get(entry, MPT_START) % (1ull << run->page_shift);
	pages = length ? pages_for(run->first_byte, length, run->page_shift) : 0;
	t->stats->regions_by_page_shift[run->page_shift]++;
	return run_load(t, run, offset, pages);
}

static uint8_t check_entry(struct transport *t, uint32_t slot, const uint8_t *entry)
{
	const char *fault = NULL;

	if (get(entry, MPT_INDEX) % t->tables[KIND_MPT].size != slot)
		fault = "has the key of another slot";
	else if (get(entry, MPT_PARENT_KEY))
		fault = "names a parent region";
	else if (!in_range(t->config.pds, get(entry, MPT_PD)))
		fault = "has a PD that is reserved or beyond the card's last";
	else if (t->config.log_max_region < 64 && !get(entry, MPT_PHYSICAL) &&
		 get(entry, MPT_LENGTH) > 1ull << t->config.log_max_region)
		fault = "is longer than the card allows";
	else if (get(entry, MPT_REGION))
		return STATUS_OK;
	else if (!t->config.windows)
		fault = "is a window, and INIT_HCA did not enable those";
	else if (get(entry, MPT_TYPE2) && !t->config.type2_windows)
		fault = "is a type 2 window, which this card lacks";
	else if (get(entry, MPT_LENGTH))
		fault = "is a window with a length";
	return fault ? tp_refuse(t, STATUS_BAD_PARAMETER, RULE_BAD_MPT, "MPT %#x %s", slot, fault) :
		       STATUS_OK;
}

static uint8_t take_entry(struct transport *t, uint32_t slot, const uint8_t *entry)
{
	uint8_t status = check_entry(t, slot, entry);
	struct mpt *mpt;

	if (status)
		return status;
	mpt = calloc(1, sizeof(*mpt));
	if (!mpt)
		return STATUS_INTERNAL;
	mpt->object.number = slot;
	memcpy(mpt->entry, entry, MPT_SIZE);
	put(mpt->entry, MPT_WINDOWS, 0);
	if (get(entry, MPT_STATUS) != MPT_FREE)
		put(mpt->entry, MPT_STATUS, MPT_VALID);
	status = get(entry, MPT_REGION) ? load_region(t, mpt) : STATUS_OK;
	if (status) {
		free(mpt);
		return status;
	}
	object_add(t, KIND_MPT, &mpt->object, mpt->entry);
	t->mpt_returned[slot] = 0;
	return STATUS_OK;
}

/* Software may edit an entry that it took back, mark it valid in ICM and issue SYNC_TPT. */
static void notice_edit_in_icm(struct transport *t, uint32_t slot)
{
	const struct transport_table *dmpt = &t->config.dmpt;
	uint8_t entry[MPT_SIZE];

	if (slot >= t->tables[KIND_MPT].size || !t->mpt_returned[slot] ||
	    t->mpt_returned[slot] > t->syncs ||
	    !tp_icm_read(t, dmpt->base + (uint64_t)slot * dmpt->entry_size, entry, MPT_SIZE) ||
	    get(entry, MPT_STATUS) == MPT_SOFTWARE ||
	    get(entry, MPT_INDEX) % t->tables[KIND_MPT].size != slot)
		return;
	tp_report(t, RULE_VALID_IN_ICM, "MPT %#x became valid without SW2HW_MPT", slot);
	take_entry(t, slot, entry);
}

/* The entry in the key's slot; the caller compares the rest of the key. */
struct mpt *mpt_for_key(struct transport *t, uint32_t key)
{
	uint32_t slot = key >> 8 & (t->tables[KIND_MPT].size - 1);

	notice_edit_in_icm(t, slot);
	return object_find(t, KIND_MPT, slot);
}

void mpt_unbind(struct transport *t, struct mpt *window)
{
	struct mpt *region = window->region;

	if (!region)
		return;
	put(region->entry, MPT_WINDOWS, get(region->entry, MPT_WINDOWS) - 1);
	object_store(t, KIND_MPT, &region->object, region->entry);
	window->region = NULL;
	put(window->entry, MPT_PARENT_KEY, 0);
	put(window->entry, MPT_LENGTH, 0);
}

uint8_t mpt_sw2hw(struct transport *t, struct transport_command *cmd)
{
	uint8_t status;

	describe_context(t, KIND_MPT, cmd);
	notice_edit_in_icm(t, cmd->in_modifier);
	status = object_check_free(t, KIND_MPT, cmd->in_modifier);
	return status ? status : take_entry(t, cmd->in_modifier, cmd->in);
}

static struct mpt *mpt_for_command(struct transport *t, const struct transport_command *cmd)
{
	notice_edit_in_icm(t, cmd->in_modifier);
	return object_for_command(t, KIND_MPT, cmd->in_modifier);
}

uint8_t mpt_hw2sw(struct transport *t, struct transport_command *cmd)
{
	struct mpt *mpt = mpt_for_command(t, cmd);

	if (!mpt)
		return STATUS_BAD_STATE;
	if (get(mpt->entry, MPT_WINDOWS))
		return STATUS_WINDOWS_BOUND;
	mpt_unbind(t, mpt);
	put(mpt->entry, MPT_STATUS, MPT_SOFTWARE);
	object_output(t, cmd, mpt->entry, MPT_SIZE);
	object_remove(t, KIND_MPT, &mpt->object, mpt->entry);
	t->mpt_returned[cmd->in_modifier] = t->syncs + 1;
	return STATUS_OK;
}

uint8_t mpt_query(struct transport *t, struct transport_command *cmd)
{
	struct mpt *mpt = mpt_for_command(t, cmd);

	if (!mpt)
		return STATUS_BAD_STATE;
	object_output(t, cmd, mpt->entry, MPT_SIZE);
	return STATUS_OK;
}

uint8_t mpt_sync(struct transport *t, struct transport_command *cmd)
{
	t->syncs++;
	return STATUS_OK;
}
