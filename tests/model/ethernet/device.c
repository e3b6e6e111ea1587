// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ethernet settings of the whole card: CONFIG_DEV, the port map of a bond, and the health check. */
#include "ethernet.h"

#define MAP_SET		1

enum { SETUP_SET, SETUP_GET };
enum { UPDATE_VXLAN_PORT = 1 << 0, UPDATE_ROCE_PORT = 1 << 3, UPDATE_PORT_CHECK = 1 << 18 };

enum {
	SETUP_UPDATE_MASK = FIELD32(0x00),
	SETUP_VXLAN_PORT = FIELD(0x10, 31, 16),
	SETUP_ROCE_PORT = FIELD(0x14, 15, 0),
	SETUP_NO_PORT_CHECK = FLAG(0x18, 15),
	SETUP_CHECKSUM_MODES = FIELD(0x80, 6, 0),
	SETUP_CHECKSUM_MODE_1 = FIELD(0x80, 2, 0),
	SETUP_CHECKSUM_MODE_2 = FIELD(0x80, 6, 4),

	MAP_BEHIND_1 = FIELD32(0x00),
	MAP_BEHIND_2 = FIELD32(0x04),
};

static const struct layout_field setup_fields[] = {
	NAMED(SETUP_UPDATE_MASK), NAMED(SETUP_VXLAN_PORT), NAMED(SETUP_ROCE_PORT),
	NAMED(SETUP_NO_PORT_CHECK), NAMED(SETUP_CHECKSUM_MODES),
};

static const struct layout_field map_fields[] = { NAMED(MAP_BEHIND_1), NAMED(MAP_BEHIND_2) };

static const struct layout setup_layout = LAYOUT(132, setup_fields);
static const struct layout map_layout = LAYOUT(8, map_fields);

static enum status set_up(struct hca *hca, const u8 *in)
{
	struct ethernet *ethernet = hca->ethernet;
	u32 mask = get(in, SETUP_UPDATE_MASK);

	if (mask & ~(UPDATE_VXLAN_PORT | UPDATE_ROCE_PORT | UPDATE_PORT_CHECK))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_RESERVED_BITS,
			      "CONFIG_DEV has the mask %#x", mask);
	if (mask & UPDATE_ROCE_PORT && !card_has_memory(hca, MEM_ROCE_V2))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_ROCE_NOT_OFFERED,
			      "CONFIG_DEV sets the UDP port, without RoCE v2");
	if ((mask & UPDATE_VXLAN_PORT && !card_offers(hca, FEATURE_VXLAN)) ||
	    (mask & UPDATE_PORT_CHECK && !card_offers(hca, FEATURE_PORT_MAP)))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_PORT_FEATURE,
			      "CONFIG_DEV has the mask %#x, without its capability", mask);
	if (mask & UPDATE_VXLAN_PORT)
		ethernet->vxlan_port = get(in, SETUP_VXLAN_PORT);
	if (mask & UPDATE_ROCE_PORT)
		ethernet->roce_port = get(in, SETUP_ROCE_PORT);
	if (mask & UPDATE_PORT_CHECK)
		ethernet->no_port_check = get(in, SETUP_NO_PORT_CHECK);
	return STATUS_OK;
}

static enum status config_dev(struct hca *hca, struct command *command)
{
	const struct ethernet *ethernet = hca->ethernet;

	if (!card_has_memory(hca, MEM_CONFIG_DEV))
		return command_not_offered(hca, command);
	if (command->op_modifier == SETUP_SET)
		return set_up(hca, command->in);
	put(command->out, SETUP_VXLAN_PORT, ethernet->vxlan_port);
	put(command->out, SETUP_ROCE_PORT, ethernet->roce_port);
	put(command->out, SETUP_NO_PORT_CHECK, ethernet->no_port_check);
	put(command->out, SETUP_CHECKSUM_MODE_1, ethernet->quirks.checksum_mode);
	put(command->out, SETUP_CHECKSUM_MODE_2, ethernet->quirks.checksum_mode);
	return STATUS_OK;
}

static enum status map_ports(struct hca *hca, struct command *command)
{
	u32 first = get(command->in, MAP_BEHIND_1), second = get(command->in, MAP_BEHIND_2);

	if (!card_offers(hca, FEATURE_PORT_MAP))
		return command_not_offered(hca, command);
	if (!ethernet_port_named(hca, command, first) || !ethernet_port_named(hca, command, second))
		return STATUS_BAD_PARAMETER;
	hca->ethernet->port[0].behind = first;
	hca->ethernet->port[1].behind = second;
	return STATUS_OK;
}

/* Firmware that can answer is healthy; fail-command gives the other answer. */
static enum status check_health(struct hca *hca, struct command *command)
{
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "CONFIG_DEV", 0x03a, .op_modifiers = BIT(SETUP_SET) | BIT(SETUP_GET),
	  .in = &setup_layout, .no_in = BIT(SETUP_GET),
	  .out = &setup_layout, .no_out = BIT(SETUP_SET), .run = config_dev },
	{ "HW_HEALTH_CHECK", 0x050, .run = check_health },
	{ "VIRT_PORT_MAP", 0x05c, .op_modifiers = BIT(MAP_SET), .in = &map_layout,
	  .run = map_ports },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
}

const struct part device_part = { .create = create };
