// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Link modes, and the PTYS register that chooses among them. A link runs the fastest mode that
 * both ends offer, and a port takes a new choice at its next INIT_PORT.
 */
#include "ethernet.h"

#define OPERATION		0x0804
#define REGISTER_PTYS		0x5004
#define PTYS_WORDS		13
#define REGISTER_TAG		0x3000
#define PTYS_FOR_ETHERNET	4

enum { METHOD_READ = 1, METHOD_WRITE };
/* The codes of later adapters. This family's are unknown. */
enum { REGISTER_OK, REGISTER_UNKNOWN = 4, REGISTER_BAD_PARAMETER = 7 };

enum {
	ACCESS_OPERATION = FIELD(0x00, 31, 16),
	ACCESS_STATUS = FIELD(0x00, 14, 8),
	ACCESS_REGISTER = FIELD(0x04, 31, 16),
	ACCESS_METHOD = FIELD(0x04, 14, 8),
	ACCESS_CLASS = FIELD(0x04, 7, 0),
	ACCESS_LENGTH = FIELD(0x10, 31, 16),
	PTYS_NO_NEGOTIATION = FLAG(0x14, 30),
	PTYS_NEGOTIATION_OPTIONAL = FLAG(0x14, 29),
	PTYS_PORT = FIELD(0x14, 23, 16),
	PTYS_PROTOCOL = FIELD(0x14, 7, 0),
	PTYS_SUPPORTED = FIELD32(0x20),
	PTYS_ALLOWED = FIELD32(0x2c),
	PTYS_RUNNING = FIELD32(0x38),
	PTYS_PARTNER = FIELD32(0x44),
};

static const struct layout_field fields[] = {
	NAMED(ACCESS_OPERATION), NAMED(ACCESS_STATUS), NAMED(ACCESS_REGISTER), NAMED(ACCESS_METHOD),
	NAMED(ACCESS_CLASS), NAMED(ACCESS_LENGTH), NAMED(PTYS_NO_NEGOTIATION),
	NAMED(PTYS_NEGOTIATION_OPTIONAL), NAMED(PTYS_PORT), NAMED(PTYS_PROTOCOL),
	NAMED(PTYS_SUPPORTED), NAMED(PTYS_ALLOWED), NAMED(PTYS_RUNNING), NAMED(PTYS_PARTNER),
};

static const struct layout layout = LAYOUT(0x14 + PTYS_WORDS * sizeof(u32), fields);

/* The fastest first. */
static const struct speed {
	u32 modes;
	u32 megabits;
	u8 code;		/* in QUERY_PORT */
} speeds[] = {
	{ BIT(8) | BIT(17) | BIT(18), 56000, 0x20 },
	{ BIT(6) | BIT(7) | BIT(15), 40000, 0x40 },
	{ BIT(5), 20000, 0x08 },
	{ BIT(4) | BIT(12) | BIT(13) | BIT(26), 10000, 0x01 },
	{ BIT(2) | BIT(3), 10000, 0x00 },
	{ BIT(0) | BIT(1) | BIT(25), 1000, 0x02 },
	{ UINT32_MAX, 100, 0x04 },
};

static const struct speed *speed_of(const struct port *port)
{
	const struct speed *speed = speeds;

	while (speed->modes != UINT32_MAX && !(speed->modes & port->modes & port->far_modes))
		speed++;
	return speed;
}

u8 modes_speed_code(const struct port *port)
{
	return speed_of(port)->code;
}

u32 modes_megabits(const struct port *port)
{
	return speed_of(port)->megabits;
}

/* 56 Gb/s is no standard, and has to be asked for. */
u32 modes_withheld_by_default(void)
{
	return speeds[0].modes;
}

u32 modes_allowed(const struct hca *hca, const struct port *port)
{
	return hca->card.link_modes & ~ethernet_of(hca, port)->modes_withheld;
}

static u8 access_ptys(struct hca *hca, const u8 *in, u8 *out)
{
	const struct port *port = hca_port(hca, get(in, PTYS_PORT));
	u32 allowed = get(in, PTYS_ALLOWED), shared;
	bool up;

	if (!port || get(in, PTYS_PROTOCOL) != PTYS_FOR_ETHERNET)
		return REGISTER_BAD_PARAMETER;
	if (get(in, ACCESS_METHOD) == METHOD_WRITE) {
		if (!allowed || allowed & ~hca->card.link_modes)
			return REGISTER_BAD_PARAMETER;
		ethernet_of(hca, port)->modes_withheld = ~allowed;
		ethernet_of(hca, port)->no_negotiation = get(in, PTYS_NO_NEGOTIATION);
	}
	up = !port->infiniband && port->state == PORT_ACTIVE;
	shared = up ? speed_of(port)->modes & port->modes & port->far_modes : 0;
	put(out, PTYS_NO_NEGOTIATION, ethernet_of(hca, port)->no_negotiation);
	put(out, PTYS_NEGOTIATION_OPTIONAL, true);
	put(out, PTYS_SUPPORTED, hca->card.link_modes);
	put(out, PTYS_ALLOWED, modes_allowed(hca, port));
	put(out, PTYS_RUNNING, shared & -shared);
	put(out, PTYS_PARTNER, up ? port->far_modes & hca->card.link_modes : 0);
	return REGISTER_OK;
}

static enum status access_register(struct hca *hca, struct command *command)
{
	const u8 *in = command->in;
	bool ptys = get(in, ACCESS_REGISTER) == REGISTER_PTYS;
	u8 status = hca->ethernet->quirks.register_status;

	if (!card_offers(hca, FEATURE_PTYS))
		return command_not_offered(hca, command);
	if (get(in, ACCESS_OPERATION) != OPERATION || get(in, ACCESS_CLASS) != 1 ||
	    (get(in, ACCESS_METHOD) != METHOD_READ && get(in, ACCESS_METHOD) != METHOD_WRITE) ||
	    (ptys && get(in, ACCESS_LENGTH) != REGISTER_TAG + 1 + PTYS_WORDS))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_REGISTER_HEADER,
			      "for register %#" PRIx64, get(in, ACCESS_REGISTER));
	memcpy(command->out, in, layout.size);
	if (!status)
		status = ptys ? access_ptys(hca, in, command->out) : REGISTER_UNKNOWN;
	put(command->out, ACCESS_STATUS, status);
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "ACCESS_REG", 0x03b, .in = &layout, .out = &layout, .run = access_register },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
}

const struct part modes_part = { .create = create };
