// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The parts of a steering rule: one for each header to match, the outermost first. */
#include "ethernet.h"

enum {
	KIND_ETHERNET = 0xe001, KIND_IPV4 = 0xe002, KIND_TCP = 0xe004, KIND_GROUP = 0xe005,
	KIND_UDP = 0xe006, KIND_VXLAN = 0xe008,
};

enum layer { LAYER_NONE, LAYER_LINK, LAYER_NETWORK, LAYER_TRANSPORT, LAYER_TUNNEL };

enum {
	PART_WORDS = FIELD(0x00, 31, 24),
	PART_KIND = FIELD(0x00, 15, 0),

	LINK_DMAC = FIELD(0x08, 47, 0),
	LINK_DMAC_MASK = FIELD(0x10, 47, 0),
	LINK_SMAC = FIELD(0x18, 47, 0),
	LINK_SMAC_MASK = FIELD(0x20, 47, 0),
	LINK_HAS_TYPE = FLAG(0x28, 16),
	LINK_TYPE = FIELD(0x28, 15, 0),
	LINK_TAG_MASK = FIELD(0x2c, 31, 16),
	LINK_TAG = FIELD(0x2c, 15, 0),

	NETWORK_DESTINATION = FIELD32(0x08),
	NETWORK_DESTINATION_MASK = FIELD32(0x0c),
	NETWORK_SOURCE = FIELD32(0x10),
	NETWORK_SOURCE_MASK = FIELD32(0x14),

	PORTS_DESTINATION = FIELD(0x08, 15, 0),
	PORTS_DESTINATION_MASK = FIELD(0x0c, 15, 0),
	PORTS_SOURCE = FIELD(0x10, 15, 0),
	PORTS_SOURCE_MASK = FIELD(0x14, 15, 0),

	TUNNEL_VNI = FIELD(0x08, 31, 8),
	TUNNEL_VNI_MASK = FIELD(0x0c, 31, 8),

	GROUP_QPN = FIELD(0x08, 23, 0),
	GROUP_QPN_MASK = FIELD(0x0c, 23, 0),
	GROUP_GID = FIELD_BYTES(0x10, GID_BYTES),
	GROUP_GID_MASK = FIELD_BYTES(0x20, GID_BYTES),
};

static const struct layout_field link_fields[] = {
	NAMED(PART_WORDS), NAMED(PART_KIND),
	NAMED(LINK_DMAC), NAMED(LINK_DMAC_MASK), NAMED(LINK_SMAC), NAMED(LINK_SMAC_MASK),
	NAMED(LINK_HAS_TYPE), NAMED(LINK_TYPE), NAMED(LINK_TAG_MASK), NAMED(LINK_TAG),
};

static const struct layout_field network_fields[] = {
	NAMED(PART_WORDS), NAMED(PART_KIND),
	NAMED(NETWORK_DESTINATION), NAMED(NETWORK_DESTINATION_MASK),
	NAMED(NETWORK_SOURCE), NAMED(NETWORK_SOURCE_MASK),
};

static const struct layout_field ports_fields[] = {
	NAMED(PART_WORDS), NAMED(PART_KIND),
	NAMED(PORTS_DESTINATION), NAMED(PORTS_DESTINATION_MASK), NAMED(PORTS_SOURCE),
	NAMED(PORTS_SOURCE_MASK),
};

static const struct layout_field tunnel_fields[] = {
	NAMED(PART_WORDS), NAMED(PART_KIND),
	NAMED(TUNNEL_VNI), NAMED(TUNNEL_VNI_MASK),
};

static const struct layout_field group_fields[] = {
	NAMED(PART_WORDS), NAMED(PART_KIND),
	NAMED(GROUP_QPN), NAMED(GROUP_QPN_MASK), NAMED(GROUP_GID), NAMED(GROUP_GID_MASK),
};

static const struct kind {
	u16 kind;
	enum layer layer;
	const char *prefixes[2];	/* in the trace: outside a tunnel, and inside */
	struct layout layout;
} kinds[] = {
	{ KIND_ETHERNET, LAYER_LINK, { "in.eth_", "in.inner_eth_" }, LAYOUT(48, link_fields) },
	{ KIND_IPV4, LAYER_NETWORK, { "in.ipv4_", "in.inner_ipv4_" }, LAYOUT(24, network_fields) },
	{ KIND_TCP, LAYER_TRANSPORT, { "in.tcp_", "in.inner_tcp_" }, LAYOUT(24, ports_fields) },
	{ KIND_UDP, LAYER_TRANSPORT, { "in.udp_", "in.inner_udp_" }, LAYOUT(24, ports_fields) },
	{ KIND_VXLAN, LAYER_TUNNEL, { "in.vxlan_" }, LAYOUT(16, tunnel_fields) },
	{ KIND_GROUP, LAYER_LINK, { "in.ib_" }, LAYOUT(48, group_fields) },
};

static size_t size_of(const u8 *part)
{
	return get(part, PART_WORDS) * sizeof(u32);
}

static const struct kind *kind_of(const u8 *part)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].kind == get(part, PART_KIND))
			return &kinds[i];
	return NULL;
}

const char *parts_check(const struct hca *hca, const u8 *parts, size_t bytes, GString *notes)
{
	enum layer reached = LAYER_NONE;
	bool inside = false;

	for (const u8 *part = parts; part < parts + bytes; part += size_of(part)) {
		const struct kind *kind = kind_of(part);

		if (!kind || (kind->kind == KIND_VXLAN && !card_offers(hca, FEATURE_VXLAN)))
			return "a part of a kind that the card lacks";
		if (size_of(part) != kind->layout.size || size_of(part) > bytes - (part - parts))
			return "a part of the wrong size";
		if (kind->layer <= reached || !kind->prefixes[inside] ||
		    (kind->kind == KIND_GROUP && size_of(part) != bytes))
			return "its parts in the wrong order";
		if (layout_find_reserved(&kind->layout, part) >= 0)
			return "reserved bits set in a part";
		if (notes)
			layout_describe(&kind->layout, part, kind->prefixes[inside], notes);
		inside = inside || kind->layer == LAYER_TUNNEL;
		reached = kind->layer == LAYER_TUNNEL ? LAYER_NONE : kind->layer;
	}
	return NULL;
}

static bool agrees(const u8 *part, u32 field, u32 mask, u64 value)
{
	return !((get(part, field) ^ value) & get(part, mask));
}

/* An untagged frame compares as tag 0. */
static bool matches(const u8 *part, const struct frame *frame, const struct headers *h)
{
	const u8 *ip = frame->data + h->network;

	switch (get(part, PART_KIND)) {
	case KIND_ETHERNET:
		return agrees(part, LINK_DMAC, LINK_DMAC_MASK, h->dmac) &&
		       agrees(part, LINK_SMAC, LINK_SMAC_MASK, h->smac) &&
		       agrees(part, LINK_TAG, LINK_TAG_MASK, h->tag) &&
		       (!get(part, LINK_HAS_TYPE) || get(part, LINK_TYPE) == h->type);
	case KIND_IPV4:
		return h->has_ip && h->ip.v4 &&
		       agrees(part, NETWORK_DESTINATION, NETWORK_DESTINATION_MASK,
			      get(ip, IPV4_DESTINATION)) &&
		       agrees(part, NETWORK_SOURCE, NETWORK_SOURCE_MASK, get(ip, IPV4_SOURCE));
	case KIND_TCP:
	case KIND_UDP:
		return h->has_ports &&
		       (h->ip.protocol == IPPROTO_TCP) == (get(part, PART_KIND) == KIND_TCP) &&
		       agrees(part, PORTS_DESTINATION, PORTS_DESTINATION_MASK,
			      h->destination_port) &&
		       agrees(part, PORTS_SOURCE, PORTS_SOURCE_MASK, h->source_port);
	case KIND_VXLAN:
		return frame->tunnelled && agrees(part, TUNNEL_VNI, TUNNEL_VNI_MASK, frame->vni);
	default:
		return false;
	}
}

bool parts_match_frame(const struct frame *frame, const u8 *parts, size_t bytes, bool any_kind)
{
	const struct headers *h = &frame->outer;

	for (const u8 *part = parts; part < parts + bytes; part += size_of(part)) {
		if (!matches(part, frame, h))
			return false;
		if (get(part, PART_KIND) == KIND_VXLAN)
			h = &frame->inner;
	}
	/* mlx4 gives each address a second rule for tunnels, so the first cannot take those. */
	return any_kind || frame->tunnelled == (h == &frame->inner);
}

bool parts_are_for_group(const u8 *parts, size_t bytes)
{
	return bytes && get(parts, PART_KIND) == KIND_GROUP;
}

bool parts_match_group(const u8 *parts, size_t bytes, const u8 *gid)
{
	if (!parts_are_for_group(parts, bytes) ||
	    !agrees(parts, GROUP_QPN, GROUP_QPN_MASK, MULTICAST_QPN))
		return false;
	for (size_t i = 0; i < GID_BYTES; i++)
		if ((field_bytes(parts, GROUP_GID)[i] ^ gid[i]) &
		    field_bytes(parts, GROUP_GID_MASK)[i])
			return false;
	return true;
}
