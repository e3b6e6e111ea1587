// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The SR-IOV capability: how many virtual functions there are, and which the firmware knows. */
#include <linux/pci_regs.h>

#include "firmware/flash.h"
#include "pci.h"
#include "queues/queues.h"
#include "sriov.h"

#define SRIOV_CONTROL	(HCA_CAP_SRIOV + PCI_SRIOV_CTRL)
#define SRIOV_COUNT	(HCA_CAP_SRIOV + PCI_SRIOV_NUM_VF)

/* No real firmware is known to die of a change, so this word of the error buffer is made up. */
#define CHANGE_ERROR	0x00000001

enum { VF_DEVICE = 0x1004, VF_SUBSYSTEM = 0x61b0, VF_CLASS = 0x028000 };
enum { FEW_VECTORS = 4, USUAL_VECTORS = 24, MOST_VECTORS = 64 };
/* Without a system EQ count, every function has EQs 28 to 31. */
enum { SHARED_LOG_EQS = 5, SHARED_RESERVED_UARS = 7 };
enum { SERIAL_HEADER = 1 << 16 | PCI_EXT_CAP_ID_DSN, NEXT_CAPABILITY_SHIFT = 20 };
enum { CHANGES_FOLLOWED, CHANGES_ONCE, CHANGES_IGNORED, CHANGES_FATAL };

/* A function needs its number in the top of a PD, and a reserved dMPT entry for its L_Key. */
static bool card_can_have_vfs(const struct card *card, unsigned int vfs)
{
	return card->log_pds <= FUNCTION_PD_BITS &&
	       (card->reserved_lkey >> 8) + vfs < BIT(card->log_reserved_mpts);
}

static void expose_counters(struct function *function)
{
	const struct {
		const char *name;
		u64 *value;
	} counters[] = {
		{ "dma.reads", &function->dma.reads },
		{ "dma.writes", &function->dma.writes },
		{ "dma.refused", &function->dma.refused },
		{ "dma.withheld", &function->dma.withheld },
		{ "objects.eq", &function->eqs },
		{ "interrupts", &function->interrupts.total },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		counter_expose(function->hca, counters[i].value, "function%u.%s", function->number,
			       counters[i].name);
	counters_expose_owned(function);
}

bool sriov_build(struct hca *hca)
{
	struct sriov *sriov = hca->sriov;

	if (!sriov->vfs)
		return true;
	if (!card_can_have_vfs(&hca->card, sriov->vfs))
		return false;
	sriov->built = sriov->vfs;
	sriov->vectors = sriov->vf_vectors;
	if (!sriov->vectors)
		sriov->vectors = hca->card.system_eqs ? USUAL_VECTORS : FEW_VECTORS;
	expose_counters(hca->physical);
	for (unsigned int number = 1; number <= sriov->built; number++) {
		expose_counters(function_add(hca, number));
		vf_expose_counters(hca->functions[number]);
	}
	return true;
}

void sriov_identity(const struct hca *hca, struct hca_pci_identity *identity)
{
	identity->vfs = hca->sriov->built;
	identity->vf_device = VF_DEVICE;
	identity->vf_subsystem = VF_SUBSYSTEM;
	identity->vf_class_code = VF_CLASS;
	identity->vf_msix_vectors = hca->sriov->vectors;
}

static void set_enabled(struct hca *hca, unsigned int count)
{
	struct sriov *sriov = hca->sriov;

	trace(hca, "state VFS count=0x%x", count);
	for (unsigned int number = 1; number <= MAX(count, sriov->enabled); number++)
		vf_set_present(hca->functions[number], count);
	sriov->enabled = count;
}

void sriov_power_on(struct hca *hca)
{
	struct sriov *sriov = hca->sriov;
	unsigned int count = MIN(stored_vfs(hca), sriov->built);

	if (sriov->enabled) {
		sriov->served = 0;
		set_enabled(hca, 0);
		config_poke(hca->physical, SRIOV_CONTROL, 2, 0);
	}
	sriov->offered = card_can_have_vfs(&hca->card, count) ? count : 0;
}

static bool in_capability(const struct hca *hca, unsigned int offset)
{
	return hca->sriov->built && offset - HCA_CAP_SRIOV < PCI_EXT_CAP_SRIOV_SIZEOF;
}

bool sriov_config_read(struct hca *hca, unsigned int offset, u32 *word)
{
	unsigned int offered = hca->sriov->offered;

	/* Nothing of the stored header is used, since QEMU's reset of SR-IOV runs over it. */
	if (hca->sriov->built && offset == HCA_CAP_SERIAL) {
		*word = SERIAL_HEADER |
			(offered ? HCA_CAP_SRIOV : HCA_CAP_AER) << NEXT_CAPABILITY_SHIFT;
		return true;
	}
	if (!in_capability(hca, offset) ||
	    (offered && offset != HCA_CAP_SRIOV + PCI_SRIOV_INITIAL_VF))
		return false;
	/* The initial count, then the total. */
	*word = offered << 16 | offered;
	return true;
}

/* mlx4 enables VFs once, before it makes any EQ. What a later change does is unknown. */
static bool firmware_notices(struct hca *hca)
{
	const struct sriov *sriov = hca->sriov;

	if (!hca->card.system_eqs)
		return false;
	return !eq_count(hca) || sriov->changes == CHANGES_FOLLOWED ||
	       (sriov->changes == CHANGES_ONCE && !sriov->changed);
}

bool sriov_config_write(struct hca *hca, unsigned int offset, unsigned int size, u32 value)
{
	struct sriov *sriov = hca->sriov;
	unsigned int count;

	if (!in_capability(hca, offset))
		return true;
	if (!sriov->offered)
		return false;
	if (offset != SRIOV_CONTROL)
		return true;
	count = value & PCI_SRIOV_CTRL_VFE ? config_peek(hca->physical, SRIOV_COUNT, 2) : 0;
	if (count > sriov->offered)
		return false;
	if (!count == !sriov->enabled)
		return true;

	set_enabled(hca, count);
	sriov->served = firmware_notices(hca) ? count : 0;
	sriov->changed = true;
	if (sriov->changes == CHANGES_FATAL && eq_count(hca) && hca_running(hca))
		hca_fail(hca, CHANGE_ERROR);
	return true;
}

struct card sriov_card(const struct hca *hca)
{
	struct card card = hca->card;

	if (hca->sriov->served && !card.system_eqs) {
		card.log_eqs = SHARED_LOG_EQS;
		card.reserved_uars = SHARED_RESERVED_UARS;
	}
	return card;
}

unsigned int sriov_share_eqs(struct hca *hca, const struct hca_config *config, bool system)
{
	const struct sriov *sriov = hca->sriov;
	unsigned int share;

	if (!sriov->offered)
		return 0;
	if (!hca->card.system_eqs && sriov->served != sriov->enabled)
		violation(hca, RULE_VFS_WITHOUT_RESET, "INIT_HCA, with no system EQ count");
	if (!system)
		return config->eq_limit - MIN(config->first_eq, config->eq_limit);
	share = (hca->card.system_eqs - config->eq_limit) / sriov->offered;
	return MIN(share, sriov->vf_eqs ?: sriov->vectors);
}

u32 eq_limit(const struct function *owner)
{
	const struct hca_config *config = &owner->hca->config;

	return owner->number ? config->first_eq + config->vf_eqs : config->eq_limit;
}

/* Where firmware keeps a VF's contexts is unknown. Here they follow the PF's, with no gaps. */
u32 eq_slot(const struct function *owner, u32 number)
{
	const struct hca_config *config = &owner->hca->config;

	if (!owner->number)
		return number;
	return config->eq_limit + (owner->number - 1) * config->vf_eqs + number - config->first_eq;
}

struct function *function_named(struct hca *hca, const struct command *command, u32 number)
{
	const struct sriov *sriov = hca->sriov;

	if (number <= sriov->served)
		return hca->functions[number];
	if (number > sriov->enabled)
		violation(hca, RULE_NO_SUCH_FUNCTION, "%s names function %u; %u VFs are enabled",
			  command_name(command), number, sriov->enabled);
	else if (!hca->card.system_eqs)
		violation(hca, RULE_VFS_WITHOUT_RESET, "%s names function %u",
			  command_name(command), number);
	return NULL;
}

static bool block_dma(struct hca *hca, char **argv, GString *reply)
{
	u64 number, blocked;

	if (!control_vf(hca, argv[0], &number, reply) ||
	    !control_number(argv[1], 0, 1, &blocked, reply))
		return false;
	hca->functions[number]->dma_blocked = blocked;
	return true;
}

static bool count_vfs(struct hca *hca, char **argv, GString *reply)
{
	g_string_printf(reply, "offered=%u enabled=%u served=%u\n", hca->sriov->offered,
			hca->sriov->enabled, hca->sriov->served);
	return true;
}

static const struct control controls[] = {
	{ "vfs", "", "count the virtual functions, and those the firmware knows", 0, 0, count_vfs },
	{ "block-dma", "FUNCTION 0|1", "none of a virtual function's DMA gets through", 2, 2,
	  block_dma },
};

static void create(struct hca *hca)
{
	static const char *const changes[] = { "followed", "once", "ignored", "fatal", NULL };
	struct sriov *sriov = g_new0(struct sriov, 1);

	hca->sriov = sriov;
	sriov->switched_on = true;
	controls_register(hca, controls, ARRAY_SIZE(controls));
	setting_register(hca, "vfs", &sriov->vfs, HCA_MAX_VFS,
			 "virtual functions that the firmware offers (an option only)");
	setting_register(hca, "sriov", &sriov->switched_on, 1,
			 "SRIOV_EN at power-on, until mstconfig stores one");
	setting_register(hca, "vf-msix", &sriov->vf_vectors, MOST_VECTORS,
			 "a VF's vectors (an option only); 0 gives 24, or 4 with no system EQs");
	setting_register(hca, "vf-eqs", &sriov->vf_eqs, MOST_VECTORS,
			 "the most system EQs that a VF gets; 0 for one a vector");
	setting_register_words(hca, "vf-changes", &sriov->changes, changes,
			       "VF Enable, once EQs exist: followed, once, ignored or fatal");
	setting_register(hca, "foreign-lkey", &sriov->foreign_lkey, 1,
			 "another function's reserved L_Key reaches that function's memory");
}

/* VF Enable outlasts a software reset. */
static void reset(struct hca *hca)
{
	hca->sriov->served = hca->sriov->enabled;
	hca->sriov->changed = false;
}

static void destroy(struct hca *hca)
{
	g_free(hca->sriov);
}

const struct part sriov_part = { .create = create, .reset = reset, .destroy = destroy };
