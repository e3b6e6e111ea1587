// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The entry points, and an adapter's life. */
#include "firmware/import.h"
#include "links/port.h"
#include "pci/pci.h"
#include "pci/sriov.h"
#include "queues/queues.h"

/* Mellanox's OUI. A card's GUIDs are its node GUID and the next three. */
#define FIRST_GUID	UINT64_C(0x0002c90300100000)
#define GUIDS_PER_CARD	16

/* Made in this order, and closed, reset and destroyed in the opposite one. */
static const struct part *const parts[] = {
	&timer_part, &control_part, &report_part, &card_part,
	&function_part, &pci_part, &master_part, &interrupt_part, &sriov_part,
	&window_part, &semaphore_part, &flash_part, &tool_hcr_part, &stored_part,
	&command_part, &hcr_part, &pages_part, &icm_part, &firmware_part, &caps_part, &init_part,
	&channel_part, &vf_part, &proxy_part,
	&eq_part, &event_part, &inject_part,
	&ethernet_part, &filter_part, &device_part, &modes_part, &module_part, &statistics_part,
	&wire_part, &stall_part, &rules_part, &context_part, &vport_part,
	&mcg_part, &port_part, &cable_part, &mad_part, &demux_part,
	&queues_part, &mtt_part, &mpt_part, &cq_part, &srq_part, &qp_part, &qp_modify_part,
	&counters_part, &override_part, &import_part,
};

u64 hca_node_guid(const struct hca *hca)
{
	return FIRST_GUID + hca->index * GUIDS_PER_CARD;
}

void hca_close(struct hca *hca)
{
	hca->stage = STAGE_FIRMWARE;
	for (size_t i = ARRAY_SIZE(parts); i--;)
		if (parts[i]->close)
			parts[i]->close(hca);
}

void hca_reset(struct hca *hca)
{
	hca_close(hca);
	hca->stage = STAGE_RESET;
	hca->firmware_ran = false;
	hca->failed = false;
	for (size_t i = ARRAY_SIZE(parts); i--;)
		if (parts[i]->reset)
			parts[i]->reset(hca);
}

/* A guest can aim DMA at the adapter's own registers. Such a nested call is refused. */
static bool enter(struct hca *hca)
{
	if (hca->in_call)
		return false;
	hca->in_call = true;
	return true;
}

static void leave(struct hca *hca)
{
	timers_publish(hca, false);
	hca->in_call = false;
}

static void api_destroy(struct hca *hca)
{
	hca->stage = STAGE_RESET;
	timers_stop_all(hca);
	hca->host.set_timer(hca->host.opaque, HCA_NEVER);
	for (size_t i = ARRAY_SIZE(parts); i--;)
		if (parts[i]->destroy)
			parts[i]->destroy(hca);
	g_free(hca->name);
	g_free(hca);
}

static bool apply_option(struct hca *hca, const char *option, GString *error)
{
	g_auto(GStrv) pair = g_strsplit(option, "=", 2);

	if (!pair[0])
		return true;
	if (!pair[1]) {
		g_string_printf(error, "option '%s' is not NAME=VALUE", option);
		return false;
	}
	if (!strcmp(pair[0], "card") || import_has_option(pair[0]))
		return true;
	if (!strcmp(pair[0], "name")) {
		g_free(hca->name);
		hca->name = g_strdup(pair[1]);
		return true;
	}
	if (!strcmp(pair[0], "index"))
		return control_number(pair[1], 0, UINT16_MAX, &hca->index, error);
	if (!strcmp(pair[0], "seed"))
		return control_number(pair[1], 0, UINT64_MAX, &hca->seed, error);
	if (!strcmp(pair[0], "waive")) {
		g_auto(GStrv) rules = g_strsplit(pair[1], ":", -1);

		for (char **rule = rules; *rule; rule++)
			if (**rule)
				waive(hca, *rule);
		return true;
	}
	return setting_change(hca, pair[0], pair[1], error);
}

static bool apply_options(struct hca *hca, const char *text, GString *error)
{
	g_auto(GStrv) options = g_strsplit(text, ",", -1);
	const char *card = "cx3";

	for (char **option = options; *option; option++)
		if (g_str_has_prefix(*option, "card="))
			card = *option + strlen("card=");
	if (!card_load(hca, card, error) || !import_card(hca, options, error))
		return false;
	for (char **option = options; *option; option++)
		if (!apply_option(hca, *option, error))
			return false;
	if (sriov_build(hca))
		return true;
	g_string_assign(error, "vfs: only a ConnectX-3 can have virtual functions");
	return false;
}

static struct hca *api_create(const struct hca_host *host, const char *options, char **error)
{
	g_autoptr(GString) reason = g_string_new(NULL);
	struct hca *hca = g_new0(struct hca, 1);

	hca->host = *host;
	hca->name = g_strdup("hca");
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i]->create)
			parts[i]->create(hca);

	if (!apply_options(hca, options ? options : "", reason)) {
		*error = strdup(reason->str);
		api_destroy(hca);
		return NULL;
	}
	hca->random = hca->seed + hca->index;
	pci_power_on(hca);
	return hca;
}

static void api_identity(const struct hca *hca, struct hca_pci_identity *identity)
{
	const struct card *card = &hca->card;

	*identity = (struct hca_pci_identity) {
		.device = card->device,
		.subsystem = card->subsystem,
		.class_code = card->class_code,
		.revision = card->revision,
		.link_generation = card->link_generation,
		.msix_vectors = card->msix_vectors,
		.function_reset = card->function_reset,
		.serial = hca_node_guid(hca),
		.dcs_bytes = CARD_DCS_BYTES,
		.uar_bytes = 2 * card_uar_bytes(card),
	};
	sriov_identity(hca, identity);
}

static void api_reset(struct hca *hca)
{
	if (!enter(hca))
		return;
	pci_hard_reset(hca);
	leave(hca);
}

static u32 api_config_read(struct hca *hca, unsigned int offset, unsigned int size, u32 stored)
{
	if (!enter(hca))
		return stored;
	stored = pci_config_read(hca, offset, size, stored);
	leave(hca);
	return stored;
}

static bool api_config_write(struct hca *hca, unsigned int offset, unsigned int size, u32 value)
{
	bool apply;

	if (!enter(hca))
		return false;
	apply = pci_config_write(hca, offset, size, value);
	leave(hca);
	return apply;
}

static void api_bar_read(struct hca *hca, unsigned int bar, u64 offset, void *data,
			 unsigned int size)
{
	memset(data, 0xff, size);
	if (!enter(hca))
		return;
	/* A polling guest need not wait for the host's timer thread to be scheduled. */
	timers_run(hca);
	queues_run(hca);
	pci_bar_read(hca, bar, offset, data, size);
	leave(hca);
}

static void api_bar_write(struct hca *hca, unsigned int bar, u64 offset, const void *data,
			  unsigned int size)
{
	if (!enter(hca))
		return;
	pci_bar_write(hca, bar, offset, data, size);
	queues_run(hca);
	leave(hca);
}

static u32 api_vf_config_read(struct hca *hca, unsigned int function, unsigned int offset,
			      unsigned int size, u32 stored)
{
	return vf_config_read(hca->functions[function], offset, size, stored);
}

static bool api_vf_config_write(struct hca *hca, unsigned int function, unsigned int offset,
				unsigned int size, u32 value)
{
	bool apply;

	if (!enter(hca))
		return false;
	apply = vf_config_write(hca->functions[function], offset, size, value);
	leave(hca);
	return apply;
}

static void api_vf_bar_read(struct hca *hca, unsigned int function, u64 offset, void *data,
			    unsigned int size)
{
	memset(data, 0xff, size);
	if (!enter(hca))
		return;
	timers_run(hca);
	queues_run(hca);
	vf_bar_read(hca->functions[function], offset, data, size);
	leave(hca);
}

static void api_vf_bar_write(struct hca *hca, unsigned int function, u64 offset, const void *data,
			     unsigned int size)
{
	if (!enter(hca))
		return;
	vf_bar_write(hca->functions[function], offset, data, size);
	queues_run(hca);
	leave(hca);
}

static void api_timer(struct hca *hca)
{
	if (!enter(hca))
		return;
	timers_run(hca);
	queues_run(hca);
	timers_publish(hca, true);
	leave(hca);
}

static void api_receive(struct hca *hca, unsigned int port, const void *frame, size_t length)
{
	if (!enter(hca))
		return;
	cable_receive(hca, port, frame, length);
	leave(hca);
}

static bool api_control(struct hca *hca, const char *line, char **reply)
{
	g_autoptr(GString) text = g_string_new(NULL);
	bool done = false, was_absent = hca->absent;

	if (enter(hca)) {
		done = control_run(hca, line, text);
		if (hca->absent != was_absent)
			pci_presence_changed(hca);
		leave(hca);
	} else {
		g_string_assign(text, "the adapter is in the middle of a call");
	}
	*reply = strdup(text->str);
	return done;
}

#pragma GCC visibility push(default)
const struct hca_api hca_api = {
	.version = HCA_API_VERSION,
	.create = api_create,
	.destroy = api_destroy,
	.identity = api_identity,
	.reset = api_reset,
	.config_read = api_config_read,
	.config_write = api_config_write,
	.bar_read = api_bar_read,
	.bar_write = api_bar_write,
	.timer = api_timer,
	.receive = api_receive,
	.control = api_control,
	.capture_header = capture_header,
	.vf_config_read = api_vf_config_read,
	.vf_config_write = api_vf_config_write,
	.vf_bar_read = api_vf_bar_read,
	.vf_bar_write = api_vf_bar_write,
};
#pragma GCC visibility pop
