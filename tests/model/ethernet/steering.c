// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Which QPs get a frame, by the mode that INIT_HCA chose. A0 computes a QP number from the
 * MAC table; B0 looks the MAC up in the multicast table; managed steering has rules.c.
 */
#include "ethernet.h"

enum { MULTICAST_BY_TABLE_ONLY = 0, LAST_MULTICAST_MODE = 2 };

enum {
	A0_BASE_QPN = FIELD(0x00, 23, 0),
	A0_MAC_BITS = FIELD(0x04, 19, 16),
	A0_VLAN_BITS = FIELD(0x04, 10, 8),
	A0_PRIORITY_BITS = FIELD(0x04, 1, 0),
	A0_MAC_MISS = FIELD(0x08, 7, 0),
	A0_INTRA_UNTAGGED = FLAG(0x0c, 31),
	A0_UNTAGGED = FIELD(0x0c, 22, 16),
	A0_INTRA_VLAN_MISS = FLAG(0x0c, 15),
	A0_VLAN_MISS = FIELD(0x0c, 6, 0),
	A0_UNTAGGED_PRIORITY = FIELD(0x10, 2, 0),
	A0_PROMISCUOUS = FLAG(0x14, 31),
	A0_PROMISCUOUS_QPN = FIELD(0x14, 23, 0),
	A0_MULTICAST_MODE = FIELD(0x18, 31, 30),
	A0_MULTICAST_BY_VLAN = FLAG(0x18, 29),
	A0_MULTICAST_QPN = FIELD(0x18, 23, 0),

	B0_PORT = FIELD(0x04, 23, 16),
	B0_UNICAST = FLAG(0x04, 1),
	B0_MAC = FIELD(0x08, 47, 0),
};

static const struct layout_field a0_fields[] = {
	NAMED(A0_BASE_QPN), NAMED(A0_MAC_BITS), NAMED(A0_VLAN_BITS), NAMED(A0_PRIORITY_BITS),
	NAMED(A0_MAC_MISS), NAMED(A0_INTRA_UNTAGGED), NAMED(A0_UNTAGGED), NAMED(A0_INTRA_VLAN_MISS),
	NAMED(A0_VLAN_MISS), NAMED(A0_UNTAGGED_PRIORITY), NAMED(A0_PROMISCUOUS),
	NAMED(A0_PROMISCUOUS_QPN), NAMED(A0_MULTICAST_MODE), NAMED(A0_MULTICAST_BY_VLAN),
	NAMED(A0_MULTICAST_QPN),
};

const struct layout a0_layout = LAYOUT(A0_BYTES, a0_fields);

enum status steering_require(struct hca *hca, const struct command *command, enum steering mode)
{
	static const char *const names[] = { "A0", "B0", "managed" };

	if (hca->config.steering == mode)
		return STATUS_OK;
	return refuse(hca, STATUS_BAD_STAGE, RULE_STEERING_MODE,
		      "this %s is for %s steering, and INIT_HCA chose %s", command_name(command),
		      names[mode], names[hca->config.steering]);
}

enum status steering_set_a0(struct hca *hca, struct port *port, struct command *command)
{
	enum status status = steering_require(hca, command, STEERING_A0);
	struct ethernet_port *eth = ethernet_of(hca, port);
	const u8 *in = command->in;

	if (status)
		return status;
	/* Where VLAN and priority bits would go in the number is unknown; no driver uses them. */
	if (get(in, A0_VLAN_BITS) || get(in, A0_PRIORITY_BITS) || get(in, A0_MULTICAST_BY_VLAN) ||
	    get(in, A0_MAC_BITS) > port_figures(hca, port)->log_macs ||
	    get(in, A0_MULTICAST_MODE) > LAST_MULTICAST_MODE)
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_PORT_VALUE,
			      "SET_PORT computes QP numbers in a way that no known driver does");
	memcpy(eth->a0, in, A0_BYTES);
	eth->has_a0 = true;
	return STATUS_OK;
}

/* The multicast table has no Ethernet entries in this mode, so it matches nothing. */
static void find_a0(const struct ethernet_port *eth, u64 dmac, struct targets *targets)
{
	int index = tables_find_mac(eth, dmac);
	const u8 *a0 = eth->a0;

	if (!eth->has_a0)
		return;
	if (mac_is_group(dmac)) {
		if (get(a0, A0_MULTICAST_MODE) != MULTICAST_BY_TABLE_ONLY)
			targets_add(targets, get(a0, A0_MULTICAST_QPN));
	} else if (index >= 0) {
		targets_add(targets,
			    (get(a0, A0_BASE_QPN) + index % BIT(get(a0, A0_MAC_BITS))) &
			    NUMBER_MASK);
	} else if (get(a0, A0_PROMISCUOUS)) {
		targets_add(targets, get(a0, A0_PROMISCUOUS_QPN));
	}
}

static void find_b0(const struct arrival *arrival, u64 dmac, struct targets *targets)
{
	u8 key[GID_BYTES] = {};

	put(key, B0_PORT, arrival->port->number);
	put(key, B0_UNICAST, !mac_is_group(dmac));
	put(key, B0_MAC, dmac);
	targets->count = mcg_lookup_mac(arrival->hca, key, targets->members);
	if (!targets->count)
		targets->count = mcg_default_members(arrival->hca, arrival->port->number,
						     !mac_is_group(dmac), targets->members);
}

void steering_find(const struct arrival *arrival, struct targets *targets)
{
	u64 dmac = arrival->frame.outer.dmac;

	switch (arrival->hca->config.steering) {
	case STEERING_A0:
		find_a0(ethernet_of(arrival->hca, arrival->port), dmac, targets);
		break;
	case STEERING_B0:
		find_b0(arrival, dmac, targets);
		break;
	case STEERING_MANAGED:
		rules_find(arrival, targets);
	}
}

static bool is_named(struct hca *hca, u32 qpn)
{
	return mcg_steers_frames_to(hca, qpn) || rules_naming(hca, qpn, false);
}

void steering_qp_reset(struct qp *qp)
{
	if (qp->raw && is_named(qp->hca, qp->object.number))
		g_hash_table_add(qp->hca->ethernet->orphans, KEY(qp->object.number));
}

static int is_released(void *qpn, void *unused, void *hca)
{
	return !is_named(hca, GPOINTER_TO_SIZE(qpn));
}

void steering_changed(struct hca *hca)
{
	g_hash_table_foreach_remove(hca->ethernet->orphans, is_released, hca);
}

void steering_qp_created(struct qp *qp)
{
	if (g_hash_table_remove(qp->hca->ethernet->orphans, KEY(qp->object.number)))
		queue_violation(qp->hca, RULE_LEFT_BEHIND,
				"QP %#x is used again, and is still steered to from its last life",
				qp->object.number);
}
