// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Rate limits for virtual functions. A port has a supply of limiters, which a driver divides
 * among the priorities; a QP names its vport. They are kept and checked, and slow nothing.
 */
#include "ethernet.h"
#include "pci/sriov.h"

/* No card's figure is known. */
#define LIMITERS	(VPORTS - 1)
#define RATES_BYTES	0x120

enum { VPORT_SET, VPORT_QUERY };
enum { VPORT_SHIFT = 8 };

enum {
	SUPPLY_TOTAL = FIELD32(0x00),
	SUPPLY_SHARES = FIELD_BYTES(0x04, PRIORITIES * sizeof(u32)),

	/* Of priority 0. The others follow, 32 bytes apart. */
	RATES_SHARE = FIELD32(0x20),
	RATES_MEGABITS = FIELD32(0x24),
	RATES_ENABLE = FLAG(0x2c, 31),
};

static const struct layout_field supply_fields[] = { NAMED(SUPPLY_TOTAL), NAMED(SUPPLY_SHARES) };

static const struct layout_field rates_fields[] = {
	NAMED(RATES_SHARE), NAMED(RATES_MEGABITS), NAMED(RATES_ENABLE),
};

static const struct layout supply_layout = LAYOUT(0x24, supply_fields);
static const struct layout rates_layout = PARTIAL_LAYOUT(RATES_BYTES, rates_fields);

static bool is_offered(const struct hca *hca)
{
	return sriov_offered(hca) && card_offers(hca, FEATURE_VF_RATES);
}

static enum status divide(struct hca *hca, struct ethernet_port *eth, const u8 *shares)
{
	u64 total = 0;

	for (size_t i = 0; i < PRIORITIES; i++)
		total += load32(shares + i * sizeof(u32));
	if (total > LIMITERS)
		return refuse(hca, STATUS_OVER_LIMIT, RULE_PORT_VALUE,
			      "ALLOCATE_VPP of %" PRIu64 " limiters", total);
	for (size_t i = 0; i < PRIORITIES; i++)
		eth->vports[i] = load32(shares + i * sizeof(u32));
	return STATUS_OK;
}

static enum status allocate_vpp(struct hca *hca, struct command *command)
{
	struct ethernet_port *eth;
	struct port *port;

	if (!is_offered(hca))
		return command_not_offered(hca, command);
	port = ethernet_port_named(hca, command, command->in_modifier);
	if (!port)
		return STATUS_BAD_PARAMETER;
	eth = ethernet_of(hca, port);
	if (command->op_modifier == VPORT_SET)
		return divide(hca, eth, field_bytes(command->in, SUPPLY_SHARES));
	put(command->out, SUPPLY_TOTAL, LIMITERS);
	for (size_t i = 0; i < PRIORITIES; i++)
		store32(field_bytes(command->out, SUPPLY_SHARES) + i * sizeof(u32), eth->vports[i]);
	return STATUS_OK;
}

static enum status set_vport_qos(struct hca *hca, struct command *command)
{
	u32 vport = command->in_modifier >> VPORT_SHIFT;
	struct port *port;
	u8 **rates;

	if (!is_offered(hca))
		return command_not_offered(hca, command);
	port = ethernet_port_named(hca, command, (u8)command->in_modifier);
	if (!port)
		return STATUS_BAD_PARAMETER;
	if (vport >= VPORTS)
		return refuse(hca, STATUS_BAD_INDEX, RULE_PORT_VALUE, "there is no vport %u",
			      vport);
	rates = &ethernet_of(hca, port)->vport_rates[vport];
	if (command->op_modifier == VPORT_SET) {
		g_free(*rates);
		*rates = g_memdup2(command->in, RATES_BYTES);
	} else if (*rates) {
		memcpy(command->out, *rates, RATES_BYTES);
	}
	return STATUS_OK;
}

#define SET_OR_QUERY(layout)						\
	.op_modifiers = BIT(VPORT_SET) | BIT(VPORT_QUERY),		\
	.in = (layout), .no_in = BIT(VPORT_QUERY), .out = (layout), .no_out = BIT(VPORT_SET)

static const struct command_type commands[] = {
	{ "ALLOCATE_VPP", 0x080, SET_OR_QUERY(&supply_layout), .run = allocate_vpp },
	{ "SET_VPORT_QOS", 0x081, SET_OR_QUERY(&rates_layout), .run = set_vport_qos },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
}

static void forget(struct hca *hca)
{
	for (size_t port = 0; port < HCA_MAX_PORTS; port++)
		for (size_t vport = 0; vport < VPORTS; vport++)
			g_clear_pointer(&hca->ethernet->port[port].vport_rates[vport], g_free);
}

const struct part vport_part = { .create = create, .close = forget, .destroy = forget };
