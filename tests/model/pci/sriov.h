/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * SR-IOV. Function 0 is the physical function (PF), and function n + 1 is virtual function (VF) n.
 *
 * A VF has doorbells, interrupts, DMA of its own and two words of the communication channel.
 * It has no command register: the PF's driver issues its commands, and names it as the owner.
 */
#ifndef MODEL_SRIOV_H
#define MODEL_SRIOV_H

#include "firmware/command.h"

/* In the PF's BAR 2. */
#define CHANNEL_OFFSET		0x800
#define CHANNEL_FUNCTION_BYTES	8
/* The EQ contexts of all functions together, on firmware with no system EQ count. */
#define SHARED_EQ_CONTEXTS	1024

/* Each count is of VFs, and is at most the one before it. */
struct sriov {
	unsigned int built;	/* by the host */
	unsigned int offered;	/* by the capability, since power-on; 0 hides it */
	unsigned int enabled;	/* on the bus */
	unsigned int served;	/* known to the firmware */
	bool changed;		/* VFs have been enabled or disabled since the last reset */
	unsigned int vectors;	/* of each */

	/* Settings. */
	u64 vfs, switched_on, vf_vectors, vf_eqs, changes, foreign_lkey, slow_failure;
};

static inline bool sriov_offered(const struct hca *hca)
{
	return hca->sriov->offered;
}

/* sriov.c */

/* Once the options are known. False if the card cannot have its VFs. */
bool sriov_build(struct hca *hca);
void sriov_identity(const struct hca *hca, struct hca_pci_identity *identity);
void sriov_power_on(struct hca *hca);
/* Whether the word at @offset of the PF's configuration space is not the one that is stored. */
bool sriov_config_read(struct hca *hca, unsigned int offset, u32 *word);
/* Returns whether the host should go on to apply the write. */
bool sriov_config_write(struct hca *hca, unsigned int offset, unsigned int size, u32 value);
/* The card's figures, as they are with the VFs that the firmware knows. */
struct card sriov_card(const struct hca *hca);
/* At INIT_HCA. Returns how many EQs each VF gets. */
unsigned int sriov_share_eqs(struct hca *hca, const struct hca_config *config, bool system);
/* The first number beyond a function's EQs, and the entry in ICM of one of them. */
u32 eq_limit(const struct function *owner);
u32 eq_slot(const struct function *owner, u32 number);
/* NULL if a command must fail for naming that function. */
struct function *function_named(struct hca *hca, const struct command *command, u32 number);

/* vf.c */

u32 vf_config_read(struct function *vf, unsigned int offset, unsigned int size, u32 stored);
bool vf_config_write(struct function *vf, unsigned int offset, unsigned int size, u32 value);
void vf_bar_read(struct function *vf, u64 offset, u8 *data, unsigned int size);
void vf_bar_write(struct function *vf, u64 offset, const u8 *data, unsigned int size);
void vf_expose_counters(struct function *vf);
void vf_set_present(struct function *vf, bool present);
/* Lets a VF that was reset work again, if it need not wait for INFORM_FLR_DONE. */
void vf_try_resume(struct function *vf);
/* The PF has taken back an object, perhaps of its own. */
void vf_note_removal(struct function *owner);
/* Sends the events 0x1c that have waited for an EQ. */
void vfs_report_resets(struct hca *hca);

/* channel.c. The PF's offsets run over all functions' words, and a VF's over its own. */

bool channel_is_at(const struct hca *hca, u64 offset);
void channel_read(struct function *by, u64 offset, u8 *data, unsigned int size);
void channel_write(struct function *by, u64 offset, const u8 *data, unsigned int size);
/* The VF has been reset, or has come or gone. */
void channel_interrupt(const struct function *vf, bool clear);
/* ACCESS_MEM has copied from or to that address of a VF. */
void channel_note_copy(const struct function *vf, u64 address, bool to_vf);
/* Whether the VF waits for the result of a command. */
bool channel_has_command(const struct function *vf);
/* Since INIT_HCA. */
bool channel_was_armed(const struct hca *hca);

#endif
