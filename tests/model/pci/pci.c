// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Configuration space, the registers of both BARs, ownership, reset and fatal errors. */
#include <inttypes.h>
#include <linux/pci_regs.h>

#include "firmware/flash.h"
#include "firmware/icm.h"
#include "firmware/import.h"
#include "pci.h"
#include "queues/event.h"
#include "queues/queues.h"
#include "sriov.h"

enum {
	REG_HCR = 0x80680,
	REG_OWNERSHIP = 0x8069c,
	REG_RESET = 0xf0010,
};

enum {
	ERROR_DETAIL = FIELD32(0x00),
	ERROR_FW_MAJOR = FIELD(0x08, 31, 28),
	ERROR_FW_MINOR = FIELD(0x08, 27, 16),
	ERROR_FW_PATCH = FIELD(0x08, 15, 0),
};

/* Word 0 of a real card's error buffer. */
#define USUAL_ERROR	0x001805a5

/* The rule is 1 s. The rest is slack for the guest's idea of time, under emulation. */
#define RESET_TIME	(900 * MSEC)
#define RELEASE_TIME	RESET_TIME

/* No machine has a window for a BAR of this size. */
#define OVERSIZED_BAR_BYTES	BIT(56)

enum { OVERSIZED_NONE, OVERSIZED_DCS, OVERSIZED_UAR };

struct pci {
	u64 reset_ends;
	bool was_reset;		/* by software, since power-on */
	bool restoring;		/* from a software reset to the first command */
	bool function_reset;	/* since the last reset by software */
	bool owned;
	u64 release_ends;
	unsigned int last_written;	/* in configuration space */
	u16 vpd_address;
	u8 error_buffer[CARD_MAX_ERROR_WORDS * sizeof(u32)];
	bool error_unread;

	u64 dirty_start, reset_clears_ownership, owned_elsewhere, reset_fails;
	u64 slow_release, oversized_bar, bar0_offset;
	u64 reads, writes, resets, hard_resets, hard_resets_running;
};

static bool within(u64 offset, u64 start, u64 length)
{
	return offset - start < length;
}

void hca_fail(struct hca *hca, u32 detail)
{
	u8 *buffer = hca->pci->error_buffer;

	hca->failed = true;
	hca->pci->error_unread = true;
	note_fault(hca, "FATAL");
	put(buffer, ERROR_DETAIL, detail);
	put(buffer, ERROR_FW_MAJOR, hca->card.fw_major);
	put(buffer, ERROR_FW_MINOR, hca->card.fw_minor);
	put(buffer, ERROR_FW_PATCH, hca->card.fw_patch);
	trace(hca, "state FAILED detail=%#x", detail);
}

/* Whether the device is there to answer an access. */
static bool answers(struct hca *hca, const char *space, u64 offset)
{
	u64 now = hca_now(hca);

	if (now < hca->pci->reset_ends) {
		violation(hca, RULE_ACCESS_DURING_RESET,
			  "%s offset %#" PRIx64 ", after %" PRIu64 " ms",
			  space, offset, (now + RESET_TIME - hca->pci->reset_ends) / MSEC);
		return false;
	}
	return !hca->absent;
}

bool pci_is_reachable(struct hca *hca)
{
	return !hca->absent && hca_now(hca) >= hca->pci->reset_ends;
}

static void software_reset(struct hca *hca)
{
	struct pci *pci = hca->pci;

	if (!semaphore_is_taken(hca, SEMAPHORE_FLASH))
		violation(hca, RULE_RESET_WITHOUT_SEMAPHORE, "the flash semaphore was not taken");
	if (flash_is_writing(hca))
		violation(hca, RULE_RESET_DURING_WRITE, "the flash is being written");
	master_check_memory(hca);

	trace(hca, "state RESET");
	note_time(hca, "reset");
	pci->resets++;
	hca_reset(hca);
	semaphores_reset(hca, false);
	flash_boot(hca, false);
	config_reset(hca->physical);
	pci->reset_ends = hca_now(hca) + RESET_TIME;
	pci->was_reset = true;
	pci->function_reset = false;
	pci->restoring = true;
	if (pci->reset_clears_ownership)
		pci->owned = false;
	if (pci->reset_fails)
		hca->absent = true;
}

void pci_power_on(struct hca *hca)
{
	struct pci *pci = hca->pci;

	stored_apply(hca);
	sriov_power_on(hca);
	hca_reset(hca);
	semaphores_reset(hca, true);
	flash_boot(hca, true);
	pci->reset_ends = 0;
	pci->was_reset = false;
	pci->restoring = false;
	pci->owned = false;
	pci->release_ends = 0;
	if (pci->dirty_start) {
		hca->stage = STAGE_FIRMWARE;
		hca->firmware_ran = true;
		hcr_make_dirty(hca);
	}
}

void pci_hard_reset(struct hca *hca)
{
	trace(hca, "state HARD_RESET");
	hca->pci->hard_resets++;
	if (bag_pages(hca, BAG_FIRMWARE))
		hca->pci->hard_resets_running++;
	pci_power_on(hca);
}

/* Out of its slot the card has no power. Its BARs stay until it is back, to read as all ones. */
void pci_presence_changed(struct hca *hca)
{
	pci_power_on(hca);
	if (hca->absent)
		note_fault(hca, "ABSENT");
	else
		config_reset(hca->physical);
}

void pci_note_command(struct hca *hca)
{
	if (hca->pci->function_reset)
		violation(hca, RULE_FUNCTION_LEVEL_RESET, "it can leave real firmware broken");
	else if (!hca->pci->was_reset)
		violation(hca, RULE_COMMAND_BEFORE_RESET, "no software reset since power-on");
	hca->pci->restoring = false;
}

static bool take_ownership(struct hca *hca)
{
	struct pci *pci = hca->pci;

	if (pci->owned_elsewhere || hca_now(hca) < pci->release_ends)
		return false;
	if (pci->owned) {
		violation(hca, RULE_OWNERSHIP_NOT_RELEASED,
			  "the last driver still holds the device");
		return false;
	}
	pci->owned = true;
	return true;
}

static void check_stopped(struct hca *hca)
{
	if (bag_pages(hca, BAG_FIRMWARE))
		violation(hca, RULE_LEFT_RUNNING,
			  "the driver left with neither UNMAP_FA nor a reset");
}

static void release_ownership(struct hca *hca)
{
	check_stopped(hca);
	hca->pci->owned = false;
	if (hca->pci->slow_release)
		hca->pci->release_ends = hca_now(hca) + RELEASE_TIME;
}

static bool is_clear_register(const struct hca *hca, unsigned int bar, u64 offset)
{
	return bar == hca->card.clear_bar && within(offset, hca->card.clear_offset, sizeof(u64));
}

bool pci_check_registers(struct import *import)
{
	const struct card *card = import->card;
	const struct place {
		const char *name;
		u64 bar, offset, bytes;
	} places[] = {
		{ "the command register", HCA_BAR_DCS, REG_HCR, REG_OWNERSHIP + sizeof(u32) - REG_HCR },
		{ "the MSI-X table", HCA_BAR_DCS, HCA_MSIX_TABLE, 2 * PAGE_BYTES },
		{ "the reset register", HCA_BAR_DCS, REG_RESET, REG_CHIP_ID + sizeof(u32) - REG_RESET },
		{ "the semaphore", HCA_BAR_DCS, REG_SEMAPHORE, sizeof(u32) },
		{ "the error buffer", HCA_BAR_DCS, card->error_buffer, card->error_words * sizeof(u32) },
		{ "the clock", HCA_BAR_DCS, card->clock, card->clock ? sizeof(u64) : 0 },
		{ "the clear-interrupt register", card->clear_bar, card->clear_offset, sizeof(u64) },
	};

	for (const struct place *p = places; p < places + ARRAY_SIZE(places); p++) {
		u64 bar_bytes = p->bar == HCA_BAR_DCS ? CARD_DCS_BYTES : 2 * card_uar_bytes(card);

		if (p->bar > HCA_BAR_UAR || p->offset % sizeof(u32) ||
		    p->offset > bar_bytes - p->bytes)
			return import_refuse(import, "%s cannot be at %#" PRIx64 " of BAR %" PRIu64,
					     p->name, p->offset, p->bar);
		for (const struct place *other = places; other < p; other++)
			if (p->bar == other->bar && MAX(p->offset, other->offset) <
			    MIN(p->offset + p->bytes, other->offset + other->bytes))
				return import_refuse(import, "%s overlaps %s", p->name,
						     other->name);
	}
	return true;
}

static u32 read_clock(struct hca *hca, u64 offset)
{
	u64 ticks = hca_now(hca) * CARD_CLOCK_MHZ / USEC;

	return offset == hca->card.clock ? ticks >> 32 : ticks;
}

static u32 read_error_buffer(struct hca *hca, u64 offset)
{
	if (hca->pci->error_unread)
		note_time(hca, "error-read");
	hca->pci->error_unread = false;
	return load32(hca->pci->error_buffer + offset);
}

u32 pci_dcs_read(struct hca *hca, u64 offset)
{
	const struct card *card = &hca->card;
	u64 in_error_buffer = offset - card->error_buffer, error_bytes = card->error_words * sizeof(u32);

	if (within(offset, REG_HCR, HCR_BYTES))
		return hcr_read(hca, offset - REG_HCR);
	if (in_error_buffer < error_bytes && in_error_buffer + sizeof(u32) <= error_bytes)
		return read_error_buffer(hca, in_error_buffer);
	if (card->clock && within(offset, card->clock, sizeof(u64)))
		return read_clock(hca, offset);
	if (is_clear_register(hca, HCA_BAR_DCS, offset))
		violation(hca, RULE_WRITE_ONLY_REGISTER, "read of the clear-interrupt register");
	return offset == REG_OWNERSHIP ? !take_ownership(hca) : tools_read(hca, offset);
}

static void write_clear_register(struct hca *hca, u64 offset, u32 value)
{
	interrupt_clear(hca->physical, offset == hca->card.clear_offset ? (u64)value << 32 : value);
}

void pci_dcs_write(struct hca *hca, u64 offset, u32 value)
{
	if (within(offset, REG_HCR, HCR_BYTES)) {
		hcr_write(hca, offset - REG_HCR, value);
	} else if (is_clear_register(hca, HCA_BAR_DCS, offset)) {
		write_clear_register(hca, offset, value);
	} else if (offset == REG_OWNERSHIP && !value) {
		release_ownership(hca);
	} else if (offset == REG_RESET && value & 1) {
		software_reset(hca);
	} else if (!tools_write(hca, offset, value)) {
		violation(hca, RULE_REGISTER_NOT_WRITABLE, "wrote %#x to BAR 0 offset %#" PRIx64,
			  value, offset);
	}
}

bool pci_whole_words(struct hca *hca, u64 offset, unsigned int size)
{
	if ((size == sizeof(u32) || size == sizeof(u64)) && offset % size == 0)
		return true;
	violation(hca, RULE_REGISTER_WIDTH, "%u bytes at offset %#" PRIx64, size, offset);
	return false;
}

void pci_uar_write(struct function *function, u64 offset, const u8 *data, unsigned int size)
{
	struct hca *hca = function->hca;
	u64 area_bytes = card_uar_bytes(&hca->card), in_area = offset % area_bytes;
	u32 page = in_area >> hca->config.log_uar_bytes;
	u32 in_page = in_area % BIT(hca->config.log_uar_bytes);

	/* A process may go on ringing after the adapter has failed or closed. */
	if (!hca_running(hca))
		return;
	if (offset < area_bytes && in_page >= EQ_DOORBELLS) {
		eq_doorbell(function, page, in_page, data, size);
		return;
	}
	if (page < EQ_UAR_PAGES)
		violation(hca, RULE_UAR_SHARED_WITH_EQS, "a queue uses UAR page %u", page);
	if (offset < area_bytes)
		doorbell_write(function, page, in_page, data, size);
	else if (function->number)
		violation(hca, RULE_VF_BLUEFLAME, "write to BAR 2 offset %#" PRIx64, offset);
	else if (hca->card.blueflame)
		blueflame_write(hca, page, in_page, data, size);
	else
		violation(hca, RULE_NO_BLUEFLAME, "write to BAR 2 offset %#" PRIx64, offset);
}

void pci_bar_read(struct hca *hca, unsigned int bar, u64 offset, u8 *data, unsigned int size)
{
	hca->pci->reads++;
	if (!answers(hca, "BAR", offset))
		return;
	if (bar != HCA_BAR_DCS && channel_is_at(hca, offset)) {
		channel_read(hca->physical, offset - CHANNEL_OFFSET, data, size);
		return;
	}
	if (bar != HCA_BAR_DCS) {
		violation(hca, RULE_WRITE_ONLY_REGISTER, "read of BAR 2 offset %#" PRIx64, offset);
		return;
	}
	if (!pci_whole_words(hca, offset, size))
		return;
	for (unsigned int at = 0; at < size; at += sizeof(u32))
		store32(data + at, pci_dcs_read(hca, offset + at));
}

void pci_bar_write(struct hca *hca, unsigned int bar, u64 offset, const u8 *data,
		   unsigned int size)
{
	hca->pci->writes++;
	if (!answers(hca, "BAR", offset))
		return;
	if (bar != HCA_BAR_DCS && channel_is_at(hca, offset)) {
		channel_write(hca->physical, offset - CHANNEL_OFFSET, data, size);
		return;
	}
	if (bar != HCA_BAR_DCS && !is_clear_register(hca, bar, offset)) {
		pci_uar_write(hca->physical, offset, data, size);
		return;
	}
	if (!pci_whole_words(hca, offset, size))
		return;
	for (unsigned int at = 0; at < size; at += sizeof(u32)) {
		if (bar == HCA_BAR_DCS)
			pci_dcs_write(hca, offset + at, load32(data + at));
		else
			write_clear_register(hca, offset + at, load32(data + at));
	}
}

/* A host learns a BAR's size from the address bits that stay 0. */
static u32 bits_kept(const struct pci *pci, unsigned int offset)
{
	unsigned int bar = pci->oversized_bar == OVERSIZED_DCS ? HCA_BAR_DCS : HCA_BAR_UAR;
	unsigned int in_bar = offset - (PCI_BASE_ADDRESS_0 + bar * sizeof(u32));
	u64 kept = -OVERSIZED_BAR_BYTES | ~PCI_BASE_ADDRESS_MEM_MASK;

	return pci->oversized_bar && in_bar < sizeof(u64) ? kept >> 8 * in_bar : UINT32_MAX;
}

u32 pci_config_read(struct hca *hca, unsigned int offset, unsigned int size, u32 stored)
{
	const struct pci *pci = hca->pci;
	u32 mask = BIT(8 * size) - 1, word;

	if (!answers(hca, "configuration", offset))
		return mask;

	switch (offset & ~3) {
	case HCA_CAP_VPD:
		word = config_peek(hca->physical, HCA_CAP_VPD, 2) |
		       (u32)pci->vpd_address << 16;
		break;
	case HCA_CAP_VPD + PCI_VPD_DATA:
		word = vpd_read(hca, pci->vpd_address & PCI_VPD_ADDR_MASK);
		break;
	case PCI_VENDOR_ID:
		if (!flash_in_recovery(hca))
			return stored;
		word = (hca->card.chip_id + 1) << 16 | HCA_PCI_VENDOR;
		break;
	case PCI_BASE_ADDRESS_0:
		word = config_peek(hca->physical, PCI_BASE_ADDRESS_0, 4);
		if (word & PCI_BASE_ADDRESS_MEM_MASK)
			word -= pci->bar0_offset;
		word &= bits_kept(pci, PCI_BASE_ADDRESS_0);
		break;
	default:
		if (!window_read(hca, offset & ~3, &word) &&
		    !sriov_config_read(hca, offset & ~3, &word))
			return master_read(hca, offset, size, stored) & bits_kept(pci, offset);
	}
	return word >> 8 * (offset & 3) & mask;
}

static bool bar_assigned(struct hca *hca, unsigned int bar)
{
	unsigned int offset = PCI_BASE_ADDRESS_0 + bar * sizeof(u32);

	return config_peek(hca->physical, offset, 4) & PCI_BASE_ADDRESS_MEM_MASK ||
	       config_peek(hca->physical, offset + sizeof(u32), 4);
}

/* The host stores the CPU's address, and the guest sees the bus's. */
static void place_bar0(struct hca *hca, u32 bus_address)
{
	config_poke(hca->physical, PCI_BASE_ADDRESS_0, 4,
		    bus_address + hca->pci->bar0_offset);
}

static void check_command_word(struct hca *hca, u32 value)
{
	u32 old = config_peek(hca->physical, PCI_COMMAND, 2), rising = value & ~old;

	if (rising & PCI_COMMAND_MEMORY && hca->pci->restoring &&
	    !(bar_assigned(hca, HCA_BAR_DCS) && bar_assigned(hca, HCA_BAR_UAR)))
		violation(hca, RULE_DECODE_BEFORE_BARS,
			  "memory decoding is on, the BARs not restored");
	if (rising & PCI_COMMAND_INTX_DISABLE && hca_running(hca) && eq_count(hca) &&
	    !interrupt_uses_msix(hca->physical))
		violation(hca, RULE_INTX_DISABLE_BIT, "real cards do not honour it");
}

/*
 * A tool may use the window as soon as the card is back. A restore shows by coming before the
 * command word's, or straight after that of a word beside the window.
 */
static bool restores_window(struct hca *hca, unsigned int offset, unsigned int before)
{
	bool in_a_sweep = !window_is_at(before) &&
			  (before + sizeof(u32) == offset || before == offset + sizeof(u32));

	return hca->pci->restoring && window_is_at(offset) &&
	       (in_a_sweep || !(config_peek(hca->physical, PCI_COMMAND, 2) & PCI_COMMAND_MEMORY));
}

bool pci_config_write(struct hca *hca, unsigned int offset, unsigned int size, u32 value)
{
	unsigned int before = hca->pci->last_written;

	if (!answers(hca, "configuration", offset))
		return false;
	hca->pci->last_written = offset;
	if (restores_window(hca, offset, before)) {
		violation(hca, RULE_WINDOW_RESTORED, "configuration word %#x, after a reset",
			  offset);
		return false;
	}

	switch (offset) {
	case PCI_COMMAND:
		/* A reset leaves the BAR at bus address 0, so a host need not write that. */
		if (hca->pci->bar0_offset && !bar_assigned(hca, HCA_BAR_DCS))
			place_bar0(hca, 0);
		check_command_word(hca, value);
		return master_write(hca, size, value);
	case PCI_BASE_ADDRESS_0:
		if (size != sizeof(u32))
			return true;
		place_bar0(hca, value);
		return false;
	case HCA_CAP_VPD + PCI_VPD_ADDR:
		/* The flag flips when the transfer is done, which is at once. */
		hca->pci->vpd_address = value ^ PCI_VPD_ADDR_F;
		return false;
	case HCA_CAP_EXPRESS + PCI_EXP_DEVCTL:
		/* The owner may ask for one through sysfs, but a software reset must follow. */
		if (value & PCI_EXP_DEVCTL_BCR_FLR)
			hca->pci->function_reset = true;
		return true;
	default:
		return !window_write(hca, offset, value) &&
		       sriov_config_write(hca, offset, size, value);
	}
}

static bool fatal(struct hca *hca, char **argv, GString *reply)
{
	u64 detail = USUAL_ERROR;

	if (argv[0] && !control_number(argv[0], 1, UINT32_MAX, &detail, reply))
		return false;
	hca_fail(hca, detail);
	return true;
}

static bool check_idle(struct hca *hca, char **argv, GString *reply)
{
	check_stopped(hca);
	if (hca->pci->owned)
		violation(hca, RULE_OWNERSHIP_NOT_RELEASED, "no driver should hold the device now");
	if (semaphores_check_free(hca) && !hca->pci->owned &&
	    hca_now(hca) >= hca->pci->release_ends && !bag_pages(hca, BAG_FIRMWARE))
		return true;
	g_string_assign(reply, "a driver still holds the adapter");
	return false;
}

static const struct control controls[] = {
	{ "fatal", "[WORD]", "kill the firmware; WORD starts the error buffer", 0, 1, fatal },
	{ "check-idle", "", "fail unless the adapter is stopped and unowned", 0, 0, check_idle },
};

static void create(struct hca *hca)
{
	static const char *const bars[] = { "none", "0", "2", NULL };
	struct pci *pci = g_new0(struct pci, 1);

	hca->pci = pci;
	controls_register(hca, controls, ARRAY_SIZE(controls));
	counter_expose(hca, &pci->reads, "registers.reads");
	counter_expose(hca, &pci->writes, "registers.writes");
	counter_expose(hca, &pci->resets, "resets");
	counter_expose(hca, &pci->hard_resets, "hard-resets");
	counter_expose(hca, &pci->hard_resets_running, "hard-resets.running");
	setting_register_words(hca, "oversized-bar", &pci->oversized_bar, bars,
			       "this BAR asks for more space than a host has");
	setting_register(hca, "bar0-offset", &pci->bar0_offset, UINT32_MAX,
			 "BAR 0's bus address is so much below the CPU's");
	setting_register(hca, "slow-release", &pci->slow_release, 1,
			 "the ownership semaphore is free only a second after its release");
	setting_register(hca, "absent", &hca->absent, 1,
			 "pulled out: no power, and reads give all ones");
	setting_register(hca, "dma-blocked", &hca->dma_blocked, 1, "no DMA gets through");
	setting_register(hca, "reset-fails", &pci->reset_fails, 1, "a reset sets absent");
	setting_register(hca, "dirty-start", &pci->dirty_start, 1, "firmware runs at power-on");
	setting_register(hca, "owned-elsewhere", &pci->owned_elsewhere, 1,
			 "another function holds the ownership semaphore");
	setting_register(hca, "reset-clears-ownership", &pci->reset_clears_ownership, 1,
			 "a reset frees the ownership semaphore");
}

static void reset(struct hca *hca)
{
	hca->pci->error_unread = false;
	memset(hca->pci->error_buffer, 0, sizeof(hca->pci->error_buffer));
}

static void destroy(struct hca *hca)
{
	g_free(hca->pci);
}

const struct part pci_part = { .create = create, .reset = reset, .destroy = destroy };
