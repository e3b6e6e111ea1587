// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Wake-on-LAN. The setting outlives resets, as it must to serve. A magic packet is only counted. */
#include "ethernet.h"

#define WAKE_APPLY	BIT(63)
#define WAKE_ENABLED	BIT(62)
#define WAKE_BY_MAGIC	BIT(61)
#define MAGIC_REPEATS	16

enum status wake_configure(struct hca *hca, struct command *command, bool write)
{
	const struct port *port = ethernet_port_named(hca, command,
						      (u8)(command->in_modifier >> 8));

	if (!port)
		return STATUS_BAD_PARAMETER;
	if (!card_has(hca, port->number == 1 ? CAP_WAKE_PORT_1 : CAP_WAKE_PORT_2))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_PORT_FEATURE,
			      "port %u has no wake-on-LAN", port->number);
	if (!write)
		command->out_value = totals_of(hca, port)->wake_on_lan;
	else if (command->in_value & WAKE_APPLY)
		totals_of(hca, port)->wake_on_lan = command->in_value & ~WAKE_APPLY;
	return STATUS_OK;
}

void wake_watch(const struct arrival *arrival)
{
	struct port_totals *totals = totals_of(arrival->hca, arrival->port);
	u8 magic[(1 + MAGIC_REPEATS) * MAC_BYTES];
	u64 mac = htobe64(port_burned_mac(arrival->port) << 16);

	if (~totals->wake_on_lan & (WAKE_ENABLED | WAKE_BY_MAGIC))
		return;
	memset(magic, 0xff, MAC_BYTES);
	for (size_t at = MAC_BYTES; at < sizeof(magic); at += MAC_BYTES)
		memcpy(magic + at, &mac, MAC_BYTES);
	if (memmem(arrival->frame.data, arrival->frame.length, magic, sizeof(magic)))
		totals->magic_packets++;
}
