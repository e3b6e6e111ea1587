/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What firmware tools reach: the flash and its image, the second HCR and stored settings. */
#ifndef MODEL_FLASH_H
#define MODEL_FLASH_H

#include "command.h"

#define LOG_FLASH_BYTES		21
#define FLASH_BYTES		BIT(LOG_FLASH_BYTES)
#define FLASH_ERASED		0xff
#define GATEWAY_BYTES		0x20
#define TOOL_MAILBOX_BYTES	288

/* A version, as both the image and BAR 0 give it. */
enum {
	VERSION_MAJOR = FIELD(0x00, 31, 16),
	VERSION_MINOR = FIELD(0x04, 31, 16),
	VERSION_PATCH = FIELD(0x04, 15, 0),
	VERSION_BYTES = 8,
};

/* image.c. @flash has FLASH_BYTES. */

void version_put(const struct card *card, u8 *version);
/* Writes the card's image at address 0 of an erased flash. */
void image_generate(const struct hca *hca, u32 code_bytes, u8 *flash);
/* Whether an image with good CRCs starts at @start. Fills in @version if the image has one. */
bool image_check(const u8 *flash, u32 start, u8 *version);
/* The first such image. */
bool image_find(const u8 *flash, u32 *start);

/* flash.c */

u32 gateway_read(struct hca *hca, unsigned int offset);
void gateway_write(struct hca *hca, unsigned int offset, u32 value);
u32 flash_boot_address(const struct hca *hca);
void flash_set_boot_address(struct hca *hca, u32 address);
/* A program, an erase or the storing of a setting is under way. */
bool flash_is_writing(struct hca *hca);
/* After a reset: starts the image at the boot address, or at power-on the first good one. */
void flash_boot(struct hca *hca, bool power_on);
/* No image has started, so the card offers only its flash. */
bool flash_in_recovery(const struct hca *hca);

/* tool_hcr.c */

u32 tool_hcr_read(struct hca *hca, unsigned int offset);
void tool_hcr_write(struct hca *hca, unsigned int offset, u32 value);
/* The mailbox in BAR 0, or NULL if this firmware has none. */
u8 *tool_mapped_mailbox(struct hca *hca);
bool tool_hcr_is_storing(struct hca *hca);
bool card_is_locked(const struct hca *hca);

/* stored.c. Each takes a mailbox of the second HCR. */

/* Adds which settings exist to an answer of QUERY_DEV_CAP. */
void stored_describe(const struct hca *hca, u8 *box);
/* @port is 0 for the settings of the whole card. */
enum status stored_defaults(const struct hca *hca, unsigned int port, u8 *box);
bool stored_access_writes(const u8 *box);
enum status stored_access(struct hca *hca, u8 *box);
/* At power-on. */
void stored_apply(struct hca *hca);
/* How many virtual functions the firmware is to offer. */
unsigned int stored_vfs(const struct hca *hca);

#endif
