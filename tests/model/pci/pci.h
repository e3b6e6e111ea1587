/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The physical function's configuration space and BARs, and fatal errors. */
#ifndef MODEL_PCI_H
#define MODEL_PCI_H

#include "function.h"

enum { REG_CHIP_ID = 0xf0014, REG_SEMAPHORE = 0xf03fc };

/* One word of BAR 0. */
u32 pci_dcs_read(struct hca *hca, u64 offset);
void pci_dcs_write(struct hca *hca, u64 offset, u32 value);
u32 pci_config_read(struct hca *hca, unsigned int offset, unsigned int size, u32 stored);
bool pci_config_write(struct hca *hca, unsigned int offset, unsigned int size, u32 value);
void pci_bar_read(struct hca *hca, unsigned int bar, u64 offset, u8 *data, unsigned int size);
void pci_bar_write(struct hca *hca, unsigned int bar, u64 offset, const u8 *data,
		   unsigned int size);
/* False during a software reset, and out of the slot. */
bool pci_is_reachable(struct hca *hca);
/* Reports an access that is not of whole words. */
bool pci_whole_words(struct hca *hca, u64 offset, unsigned int size);
/* A write to the doorbells or the BlueFlame pages of a function's BAR 2. */
void pci_uar_write(struct function *function, u64 offset, const u8 *data, unsigned int size);
void pci_power_on(struct hca *hca);
/* By the platform: a loss of power, or a reset of the bus. */
void pci_hard_reset(struct hca *hca);
void pci_presence_changed(struct hca *hca);
/* A command has been posted. */
void pci_note_command(struct hca *hca);

/* Firmware dies: the error buffer fills, and nothing else tells. */
void hca_fail(struct hca *hca, u32 detail);

/* master.c */
/* A write of the command word. Returns whether the host should go on to apply it. */
bool master_write(struct hca *hca, unsigned int size, u32 value);
u32 master_read(const struct hca *hca, unsigned int offset, unsigned int size, u32 stored);
/* At a software reset: reports memory that the host took back while DMA could go on. */
void master_check_memory(struct hca *hca);

/* semaphore.c */
enum semaphore {
	SEMAPHORE_FLASH,	/* of the flash gateway, and of the reset */
	SEMAPHORE_TOOL_SESSION,	/* mstflint holds it for its whole run */
	SEMAPHORE_TOOL_HCR,
	SEMAPHORES
};

/* Gives 0, and takes the semaphore, if it was free. */
u32 semaphore_read(struct hca *hca, enum semaphore which);
void semaphore_free(struct hca *hca, enum semaphore which);
bool semaphore_is_taken(const struct hca *hca, enum semaphore which);
/* Reports one that is taken. */
bool semaphores_check_free(struct hca *hca);
void semaphores_reset(struct hca *hca, bool power_on);

/* tools.c */
/* 0 where there is no register. */
u32 tools_read(struct hca *hca, u64 offset);
/* False if no register takes that write. */
bool tools_write(struct hca *hca, u64 offset, u32 value);

/* window.c. Each takes an offset in configuration space, and says whether it is the window's. */
bool window_is_at(unsigned int offset);
bool window_read(struct hca *hca, unsigned int offset, u32 *word);
bool window_write(struct hca *hca, unsigned int offset, u32 value);

/* vpd.c */
u32 vpd_read(const struct hca *hca, unsigned int address);

#endif
