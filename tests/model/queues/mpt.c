// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that hand regions and windows over and take them back. */
#include "pci/sriov.h"
#include "queues.h"

#define MAX_LOG_PAGE	62

static enum status load_region(struct hca *hca, struct mpt *mpt)
{
	const u8 *entry = mpt->entry;
	u64 offset = get(entry, MPT_MTT_HIGH) << 32 | get(entry, MPT_MTT_LOW);
	u64 length = get(entry, MPT_LENGTH), pages;
	struct run *run = &mpt->object.run;

	if (get(entry, MPT_FAST)) {
		if (!get(entry, MPT_MTT_COUNT))
			return queue_refuse(hca, STATUS_BAD_PARAMETER, RULE_BAD_MPT,
					    "fast-register MPT %#x owns no MTT entries",
					    mpt->object.number);
		/* The adapter writes these runs itself, and only mlx4's are known to work. */
		if (offset / MTT_BYTES & (stride_for(get(entry, MPT_MTT_COUNT)) - 1))
			queue_violation(hca, RULE_FAST_RUN_MISALIGNED,
					"fast-register MPT %#x has %" PRIu64
					" MTT entries at %#" PRIx64,
					mpt->object.number, get(entry, MPT_MTT_COUNT), offset);
		if (get(entry, MPT_STATUS) == MPT_FREE)
			return run_reserve(mpt->object.owner, run, offset,
					   get(entry, MPT_MTT_COUNT));
	} else if (get(entry, MPT_INVALIDATE) || get(entry, MPT_REMOTE_INVALIDATE)) {
		queue_violation(hca, RULE_INVALIDATE_BITS, "ordinary region %#x can be invalidated",
				mpt->object.number);
	}
	if (get(entry, MPT_PHYSICAL) || get(entry, MPT_STATUS) == MPT_FREE)
		return STATUS_OK;

	run->page_shift = get(entry, MPT_LOG_PAGE);
	if (run->page_shift < limits(hca)->log_min_page || run->page_shift > MAX_LOG_PAGE)
		return queue_refuse(hca, STATUS_BAD_PARAMETER, RULE_PAGE_SIZE,
				    "MPT %#x has pages of 2^%u bytes", mpt->object.number,
				    run->page_shift);
	run->first_byte = get(entry, MPT_USE_OFFSET) ? get(entry, MPT_OFFSET) :
			  get(entry, MPT_START) % (1ull << run->page_shift);
	pages = length ? pages_for(run->first_byte, length, run->page_shift) : 0;
	hca->queues->stats.regions_by_page_shift[run->page_shift]++;
	return run_load(mpt->object.owner, run, offset, pages);
}

static enum status check_entry(struct hca *hca, u32 slot, const u8 *entry)
{
	const char *fault = NULL;

	if (get(entry, MPT_INDEX) % hca->queues->tables[KIND_MPT].size != slot)
		fault = "has the key of another slot";
	else if (get(entry, MPT_PARENT_KEY))
		fault = "names a parent region";
	else if (limits(hca)->log_region_bytes < 64 && !get(entry, MPT_PHYSICAL) &&
		 get(entry, MPT_LENGTH) > BIT(limits(hca)->log_region_bytes))
		fault = "is longer than the card allows";
	else if (get(entry, MPT_REGION))
		return STATUS_OK;
	else if (!hca->config.windows)
		fault = "is a window, and INIT_HCA did not enable those";
	else if (get(entry, MPT_TYPE2) && !(limits(hca)->memory_flags & BIT(MEM_TYPE2_WINDOWS)))
		fault = "is a type 2 window, which this card lacks";
	else if (get(entry, MPT_LENGTH))
		fault = "is a window with a length";
	return fault ? queue_refuse(hca, STATUS_BAD_PARAMETER, RULE_BAD_MPT, "MPT %#x %s", slot,
				    fault) :
		       STATUS_OK;
}

/* An entry that was read back has its owner's number in the PD already. */
static void take_pd(struct mpt *mpt)
{
	const struct function *owner = mpt->object.owner;

	mpt->pd = get(mpt->entry, MPT_PD);
	if (sriov_offered(owner->hca) && get(mpt->entry, MPT_FUNCTION) == owner->number + 1)
		mpt->pd %= BIT(FUNCTION_PD_BITS);
	if (owner->hca->sriov->served)
		put(mpt->entry, MPT_FUNCTION, owner->number + 1);
}

static enum status take_entry(struct function *owner, u32 slot, const u8 *entry)
{
	struct hca *hca = owner->hca;
	enum status status = check_entry(hca, slot, entry);
	struct mpt *mpt;

	if (status)
		return status;
	mpt = g_new0(struct mpt, 1);
	mpt->object = (struct object){ owner, KIND_MPT, slot, mpt->entry };
	memcpy(mpt->entry, entry, MPT_BYTES);
	take_pd(mpt);
	put(mpt->entry, MPT_WINDOWS, 0);
	if (get(entry, MPT_STATUS) != MPT_FREE)
		put(mpt->entry, MPT_STATUS, MPT_VALID);
	status = get(entry, MPT_REGION) ? load_region(hca, mpt) : STATUS_OK;
	if (status) {
		g_free(mpt);
		return status;
	}
	object_add(&mpt->object);
	hca->queues->mpt_returned[slot] = 0;
	return STATUS_OK;
}

/* Software may edit an entry that it took back, mark it valid in ICM and issue SYNC_TPT. */
static void notice_edit_in_icm(struct hca *hca, u32 slot)
{
	u8 entry[MPT_BYTES];

	if (slot >= hca->queues->tables[KIND_MPT].size || !hca->queues->mpt_returned[slot] ||
	    hca->queues->mpt_returned[slot] > hca->queues->syncs ||
	    !icm_read(hca, ICM_DMPT, slot, entry, MPT_BYTES) ||
	    get(entry, MPT_STATUS) == MPT_SOFTWARE ||
	    get(entry, MPT_INDEX) % hca->queues->tables[KIND_MPT].size != slot)
		return;
	BLAME(hca->physical);
	queue_violation(hca, RULE_VALID_IN_ICM, "MPT %#x became valid without SW2HW_MPT", slot);
	take_entry(hca->physical, slot, entry);
}

/* The entry in the key's slot; the caller compares the rest of the key. */
struct mpt *mpt_for_key(struct hca *hca, u32 key)
{
	u32 slot = key >> 8 & (hca->queues->tables[KIND_MPT].size - 1);

	notice_edit_in_icm(hca, slot);
	return object_find(hca, KIND_MPT, slot);
}

void mpt_unbind(struct mpt *window)
{
	struct mpt *region = window->region;

	if (!region)
		return;
	put(region->entry, MPT_WINDOWS, get(region->entry, MPT_WINDOWS) - 1);
	object_store(&region->object);
	window->region = NULL;
	put(window->entry, MPT_PARENT_KEY, 0);
	put(window->entry, MPT_LENGTH, 0);
}

static enum status mpt_sw2hw(struct hca *hca, struct command *command)
{
	enum status status;

	describe_context(hca, KIND_MPT, command);
	notice_edit_in_icm(hca, command->in_modifier);
	status = object_check_free(hca, KIND_MPT, command->in_modifier);
	return status ? status : take_entry(command->owner, command->in_modifier, command->in);
}

static struct mpt *mpt_for_command(struct hca *hca, const struct command *command)
{
	notice_edit_in_icm(hca, command->in_modifier);
	return object_for_command(hca, KIND_MPT, command->in_modifier);
}

static enum status mpt_hw2sw(struct hca *hca, struct command *command)
{
	struct mpt *mpt = mpt_for_command(hca, command);

	if (!mpt)
		return STATUS_BAD_STATE;
	if (get(mpt->entry, MPT_WINDOWS))
		return STATUS_WINDOWS_BOUND;
	mpt_unbind(mpt);
	put(mpt->entry, MPT_STATUS, MPT_SOFTWARE);
	object_output(hca, command, mpt->entry, MPT_BYTES);
	object_remove(&mpt->object);
	hca->queues->mpt_returned[command->in_modifier] = hca->queues->syncs + 1;
	return STATUS_OK;
}

static enum status mpt_query(struct hca *hca, struct command *command)
{
	struct mpt *mpt = mpt_for_command(hca, command);

	if (!mpt)
		return STATUS_BAD_STATE;
	object_output(hca, command, mpt->entry, MPT_BYTES);
	return STATUS_OK;
}

static enum status mpt_sync(struct hca *hca, struct command *command)
{
	hca->queues->syncs++;
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "SW2HW_MPT", CMD_SW2HW_MPT, .in = &opaque_mailbox, .owner = NEW_OWNER, .run = mpt_sw2hw },
	{ "HW2SW_MPT", CMD_HW2SW_MPT, .op_modifiers = OUTPUT_OPTIONAL, .run = mpt_hw2sw },
	{ "QUERY_MPT", CMD_QUERY_MPT, .run = mpt_query },
	{ "SYNC_TPT", CMD_SYNC_TPT, .run = mpt_sync },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
}

const struct part mpt_part = { .create = create };
