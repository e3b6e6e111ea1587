// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's VLAN and multicast filters. Both pass everything until they are set. */
#include "ethernet.h"

#define FILTER_BYTES		(VLANS / 8)
#define EMPTY_FIRST		BIT(63)

enum { MULTICAST_ADD, MULTICAST_DISABLE, MULTICAST_ENABLE };

bool filter_passes_vlan(const struct ethernet_port *eth, const struct frame *frame)
{
	u32 vlan = frame->outer.tag % VLANS;

	/* The filter is one big-endian number, with VLAN 0 as its lowest bit. */
	return !eth->filters_vlans || !frame->outer.tag_type ||
	       eth->vlan_filter[FILTER_BYTES - 1 - vlan / 8] & BIT(vlan % 8);
}

bool filter_passes_multicast(const struct ethernet_port *eth, const struct frame *frame)
{
	return !eth->filters_multicast || !mac_is_group(frame->outer.dmac) ||
	       g_hash_table_contains(eth->multicast_filter, KEY(frame->outer.dmac));
}

static enum status set_vlan_filter(struct hca *hca, struct command *command)
{
	const struct port *port = ethernet_port_named(hca, command, command->in_modifier);
	unsigned int vlans = 0;

	if (!port)
		return STATUS_BAD_PARAMETER;
	ethernet_of(hca, port)->filters_vlans = true;
	memcpy(ethernet_of(hca, port)->vlan_filter, command->in, FILTER_BYTES);
	for (size_t at = 0; at < FILTER_BYTES; at++)
		vlans += __builtin_popcount(command->in[at]);
	g_string_append_printf(command->notes, " in.vlans=0x%x", vlans);
	return STATUS_OK;
}

static enum status set_multicast_filter(struct hca *hca, struct command *command)
{
	const struct port *port = ethernet_port_named(hca, command, command->in_modifier);
	struct ethernet_port *eth;

	if (!port)
		return STATUS_BAD_PARAMETER;
	if (command->in_value & ~(EMPTY_FIRST | BROADCAST_MAC))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_RESERVED_BITS,
			      "SET_MCAST_FLTR of %#" PRIx64, command->in_value);
	eth = ethernet_of(hca, port);
	if (command->in_value & EMPTY_FIRST)
		g_hash_table_remove_all(eth->multicast_filter);
	if (command->op_modifier == MULTICAST_ADD)
		g_hash_table_add(eth->multicast_filter, KEY(command->in_value & BROADCAST_MAC));
	else
		eth->filters_multicast = command->op_modifier == MULTICAST_ENABLE;
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "SET_VLAN_FLTR", 0x047, .in = &opaque_mailbox, .run = set_vlan_filter },
	{ "SET_MCAST_FLTR", 0x048,
	  .op_modifiers = BIT(MULTICAST_ADD) | BIT(MULTICAST_DISABLE) | BIT(MULTICAST_ENABLE),
	  .run = set_multicast_filter },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
}

const struct part filter_part = { .create = create };
