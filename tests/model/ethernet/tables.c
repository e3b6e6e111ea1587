// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's tables of MACs, VLANs and GIDs. Each SET_PORT replaces one of them whole. */
#include "ethernet.h"

#define ROCE_ADDRESS_BYTES	32
#define FIRST_VLAN_INDEX	2	/* 0 and 1 stand for "untagged" and "not in the table" */
#define MAC_VALID		BIT(63)
#define VLAN_VALID		BIT(31)
#define VLAN_INTRA		BIT(30)
#define IPV4_MAPPED_HIGH	0xffff

enum {
	ADDRESS_PREFIX = FIELD64(0x00),
	ADDRESS_GUID = FIELD64(0x08),
	ADDRESS_IPV6 = FIELD(0x18, 15, 8),
	ADDRESS_VERSION = FIELD(0x18, 7, 0),
};

static const struct layout_field address_fields[] = {
	NAMED(ADDRESS_PREFIX), NAMED(ADDRESS_GUID), NAMED(ADDRESS_IPV6), NAMED(ADDRESS_VERSION),
};

static const struct layout address_layout = LAYOUT(ROCE_ADDRESS_BYTES, address_fields);

static enum status bad_entry(struct hca *hca, const char *table, unsigned int index)
{
	return refuse(hca, STATUS_BAD_PARAMETER, RULE_PORT_VALUE,
		      "entry %u of the %s table is malformed, or beyond the port's last", index,
		      table);
}

static enum status note_entries(struct command *command, unsigned int entries)
{
	g_string_append_printf(command->notes, " in.entries=0x%x", entries);
	return STATUS_OK;
}

enum status tables_set_macs(struct hca *hca, struct port *port, struct command *command)
{
	u64 macs[PORT_ADDRESSES];
	unsigned int entries = 0;

	for (unsigned int i = 0; i < PORT_ADDRESSES; i++) {
		macs[i] = load64(command->in + i * sizeof(*macs));
		if (macs[i] & ~(MAC_VALID | BROADCAST_MAC) ||
		    (macs[i] & MAC_VALID && i >= BIT(port_figures(hca, port)->log_macs)))
			return bad_entry(hca, "MAC", i);
		entries += !!(macs[i] & MAC_VALID);
	}
	memcpy(ethernet_of(hca, port)->macs, macs, sizeof(macs));
	return note_entries(command, entries);
}

enum status tables_set_vlans(struct hca *hca, struct port *port, struct command *command)
{
	u32 vlans[PORT_ADDRESSES];
	unsigned int entries = 0;

	for (unsigned int i = 0; i < PORT_ADDRESSES; i++) {
		vlans[i] = load32(command->in + i * sizeof(*vlans));
		if (vlans[i] & ~(VLAN_VALID | VLAN_INTRA | (VLANS - 1)) ||
		    (vlans[i] & VLAN_VALID && i >= BIT(port_figures(hca, port)->log_vlans)))
			return bad_entry(hca, "VLAN", i);
		entries += !!(vlans[i] & VLAN_VALID);
	}
	memcpy(ethernet_of(hca, port)->vlans, vlans, sizeof(vlans));
	return note_entries(command, entries);
}

/* False if the entry contradicts itself. */
static bool take_version(struct gid_entry *gid, const u8 *entry)
{
	bool mapped = !gid->prefix && gid->guid >> 32 == IPV4_MAPPED_HIGH;

	gid->v2 = get(entry, ADDRESS_VERSION) == ROCE_V2;
	gid->ipv4 = gid->v2 && !get(entry, ADDRESS_IPV6);
	if (layout_find_reserved(&address_layout, entry) >= 0)
		return false;
	if (!gid->v2)
		return get(entry, ADDRESS_VERSION) == ROCE_V1 && !get(entry, ADDRESS_IPV6);
	/* mlx4 clears only the GID of an entry that it frees. */
	return (!gid->prefix && !gid->guid) || get(entry, ADDRESS_IPV6) == !mapped;
}

static enum status set_gids(struct hca *hca, struct port *port, struct command *command,
			    size_t entry_bytes)
{
	struct gid_entry gids[PORT_ADDRESSES];
	unsigned int entries = 0;

	for (unsigned int i = 0; i < PORT_ADDRESSES; i++) {
		const u8 *entry = command->in + i * entry_bytes;
		bool used = get(entry, ADDRESS_PREFIX) || get(entry, ADDRESS_GUID);

		gids[i] = (struct gid_entry){ get(entry, ADDRESS_PREFIX),
					      get(entry, ADDRESS_GUID) };
		if ((entry_bytes == ROCE_ADDRESS_BYTES && !take_version(&gids[i], entry)) ||
		    (used && i >= BIT(port_figures(hca, port)->log_gids)))
			return bad_entry(hca, "GID", i);
		entries += used;
	}
	memcpy(ethernet_of(hca, port)->gids, gids, sizeof(gids));
	return note_entries(command, entries);
}

enum status tables_set_gids(struct hca *hca, struct port *port, struct command *command)
{
	if (!card_has(hca, CAP_ROCE))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_ROCE_NOT_OFFERED,
			      "SET_PORT gives GIDs, without RoCE");
	return set_gids(hca, port, command, GID_BYTES);
}

enum status tables_set_roce_addresses(struct hca *hca, struct port *port, struct command *command)
{
	if (!card_has(hca, CAP_ROCE) || !card_has_memory(hca, MEM_ROCE_V2))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_ROCE_NOT_OFFERED,
			      "SET_PORT gives GIDs with versions, without RoCE v2");
	return set_gids(hca, port, command, ROCE_ADDRESS_BYTES);
}

bool tables_mac(const struct ethernet_port *eth, unsigned int index, u64 *mac)
{
	*mac = eth->macs[index] & BROADCAST_MAC;
	return eth->macs[index] & MAC_VALID;
}

bool tables_vlan(const struct ethernet_port *eth, unsigned int index, u16 *vlan)
{
	*vlan = eth->vlans[index] % VLANS;
	return index >= FIRST_VLAN_INDEX && eth->vlans[index] & VLAN_VALID;
}

int tables_find_mac(const struct ethernet_port *eth, u64 mac)
{
	for (int index = 0; index < PORT_ADDRESSES; index++)
		if (eth->macs[index] == (MAC_VALID | mac))
			return index;
	return -1;
}

bool tables_have_gid(const struct ethernet_port *eth, u64 prefix, u64 guid, bool v2)
{
	for (const struct gid_entry *gid = eth->gids; gid < eth->gids + PORT_ADDRESSES; gid++)
		if (gid->prefix == prefix && gid->guid == guid && gid->v2 == v2)
			return prefix || guid;
	return false;
}
