// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Flows, which lead Ethernet frames to a raw packet QP. Each is one rule or two. */

#include <linux/etherdevice.h>
#include <hermon/obj/rule.h>
#include "../queue.h"

#define MOST_RULES	2

struct hermon_flow {
	struct ib_flow ibflow;
	struct hermon_account *account;
	u64 handles[MOST_RULES];
};

/* The rules of one flow, before they are attached. */
struct rules {
	struct hermon_rule list[MOST_RULES];
	u32 count;
	u32 port, qpn;
};

static struct hermon_rule *add_rule(struct rules *rules, enum hermon_rule_type type, u32 priority)
{
	struct hermon_rule *rule = &rules->list[rules->count++];

	hermon_rule_init(rule, type, priority, rules->port, rules->qpn);
	hw_put(&rule->head, RULE_LOOPBACK, 0);
	return rule;
}

static int add_ethernet(struct hermon_rule *rule, const struct ib_flow_spec_eth *spec)
{
	struct hw_part_ethernet *part = hermon_rule_add(rule, PART_ETHERNET);

	memcpy(part->destination, spec->val.dst_mac, ETH_ALEN);
	memcpy(part->destination_mask, spec->mask.dst_mac, ETH_ALEN);
	memcpy(part->source, spec->val.src_mac, ETH_ALEN);
	memcpy(part->source_mask, spec->mask.src_mac, ETH_ALEN);
	part->tag = spec->val.vlan_tag;
	part->tag_mask = spec->mask.vlan_tag;
	part->match_type = !!spec->mask.ether_type;
	part->type = spec->val.ether_type & spec->mask.ether_type;
	return part->match_type && spec->mask.ether_type != htons(U16_MAX) ? -EOPNOTSUPP : 0;
}

static int add_ipv4(struct hermon_rule *rule, const struct ib_flow_spec_ipv4 *spec)
{
	struct hw_part_ipv4 *part = hermon_rule_add(rule, PART_IPV4);

	part->destination = spec->val.dst_ip;
	part->destination_mask = spec->mask.dst_ip;
	part->source = spec->val.src_ip;
	part->source_mask = spec->mask.src_ip;
	return spec->mask.proto || spec->mask.tos || spec->mask.ttl || spec->mask.flags ?
	       -EOPNOTSUPP : 0;
}

static int add_ports(struct hermon_rule *rule, const struct ib_flow_spec_tcp_udp *spec)
{
	struct hw_part_ports *part;

	part = hermon_rule_add(rule, spec->type == IB_FLOW_SPEC_TCP ? PART_TCP : PART_UDP);
	part->destination = spec->val.dst_port;
	part->destination_mask = spec->mask.dst_port;
	part->source = spec->val.src_port;
	part->source_mask = spec->mask.src_port;
	return 0;
}

static int add_part(struct hermon_rule *rule, const union ib_flow_spec *spec)
{
	switch (spec->type) {
	case IB_FLOW_SPEC_ETH:
		return add_ethernet(rule, &spec->eth);
	case IB_FLOW_SPEC_IPV4:
		return add_ipv4(rule, &spec->ipv4);
	case IB_FLOW_SPEC_TCP:
	case IB_FLOW_SPEC_UDP:
		return add_ports(rule, &spec->tcp_udp);
	default:
		return -EOPNOTSUPP;
	}
}

/* One header of each layer at most, the outermost first; that also bounds the rule's length. */
static int build_match(struct hermon_dev *hdev, struct rules *rules, const struct ib_flow_attr *attr)
{
	struct hermon_rule *rule = add_rule(rules, RULE_MATCH, PRIORITY_VERBS + attr->priority);
	const union ib_flow_spec *spec = attr->flows;
	u32 layer = 0, i;
	int err;

	if (!attr->num_of_specs)
		return -EINVAL;
	for (i = 0; i < attr->num_of_specs; i++, spec = (const void *)spec + spec->size) {
		if ((spec->type & IB_FLOW_SPEC_LAYER_MASK) <= layer)
			return -EINVAL;
		layer = spec->type & IB_FLOW_SPEC_LAYER_MASK;
		err = add_part(rule, spec);
		if (err)
			return err;
	}
	if (layer == IB_FLOW_SPEC_ETH && hermon_offloads_vxlan(hdev)) {
		rules->list[rules->count] = *rule;
		hermon_rule_add_tunnel(&rules->list[rules->count++]);
	}
	return 0;
}

/* The adapter can copy all unicast frames, or all multicast ones. */
static int build_copies(struct hermon_dev *hdev, struct rules *rules,
			const struct ib_flow_attr *attr)
{
	const struct ib_flow_spec_eth *spec = &attr->flows[0].eth;
	struct ib_flow_eth_filter others = {};
	bool by_kind = false, multicast = false;

	if (attr->num_of_specs) {
		others = spec->mask;
		by_kind = is_multicast_ether_addr(others.dst_mac);
		multicast = is_multicast_ether_addr(spec->val.dst_mac);
		others.dst_mac[0] &= ~1;
	}
	if (!hermon_can(&hdev->caps, CAN_COPY_RULES) || attr->priority || attr->num_of_specs > 1 ||
	    (attr->num_of_specs && spec->type != IB_FLOW_SPEC_ETH) ||
	    memchr_inv(&others, 0, sizeof(others)))
		return -EOPNOTSUPP;
	if (!by_kind || !multicast)
		add_rule(rules, RULE_COPY_UNICAST, PRIORITY_VERBS);
	if (!by_kind || multicast)
		add_rule(rules, RULE_COPY_MULTICAST, PRIORITY_VERBS);
	return 0;
}

static int build(struct hermon_dev *hdev, struct rules *rules, const struct ib_flow_attr *attr)
{
	u32 priority = PRIORITY_VERBS + attr->priority;

	if (attr->priority >= PRIORITY_SPAN)
		return -EINVAL;
	if (attr->flags == IB_FLOW_ATTR_FLAGS_DONT_TRAP && attr->type == IB_FLOW_ATTR_NORMAL)
		return build_copies(hdev, rules, attr);
	if (attr->flags)
		return -EOPNOTSUPP;
	switch (attr->type) {
	case IB_FLOW_ATTR_NORMAL:
		return build_match(hdev, rules, attr);
	case IB_FLOW_ATTR_ALL_DEFAULT:
		add_rule(rules, RULE_DEFAULT, priority);
		return 0;
	case IB_FLOW_ATTR_MC_DEFAULT:
		add_rule(rules, RULE_DEFAULT_MULTICAST, priority);
		return 0;
	case IB_FLOW_ATTR_SNIFFER:
		add_rule(rules, RULE_COPY_RECEIVED, priority);
		add_rule(rules, RULE_COPY_SENT, priority);
		return 0;
	default:
		return -EINVAL;
	}
}

static void free_flow(struct hermon_dev *hdev, struct hermon_flow *flow)
{
	unsigned int i;

	for (i = 0; i < MOST_RULES; i++)
		hermon_rule_detach(hdev, &flow->handles[i]);
	hermon_uncharge(hdev, RESOURCE_GROUPS, flow->account, 1);
	kfree(flow);
}

/* A flow counts as a multicast group, whose table it shares. */
static struct ib_flow *create_flow(struct ib_qp *ibqp, struct ib_flow_attr *attr,
				   struct ib_udata *udata)
{
	struct hermon_account *account = hermon_ib_qp_account(to_qp(ibqp));
	struct rules rules = { .port = attr->port, .qpn = ibqp->qp_num };
	struct hermon_ib *ib = to_ib(ibqp->device);
	struct hermon_flow *flow;
	int err;
	u32 i;

	if (ibqp->qp_type != IB_QPT_RAW_PACKET || !hermon_ib_port(ib, attr->port)->link->raw_packets)
		return ERR_PTR(-EOPNOTSUPP);
	err = hermon_user_request(udata, NULL, 0);
	if (!err)
		err = build(ib->hdev, &rules, attr);
	if (!err)
		err = hermon_charge(ib->hdev, RESOURCE_GROUPS, account, 1);
	if (err)
		return ERR_PTR(err);
	flow = kzalloc(sizeof(*flow), hermon_gfp(account));
	if (!flow) {
		hermon_uncharge(ib->hdev, RESOURCE_GROUPS, account, 1);
		return ERR_PTR(-ENOMEM);
	}
	flow->account = account;
	for (i = 0; i < rules.count && !err; i++)
		err = hermon_rule_attach(ib->hdev, &rules.list[i], &flow->handles[i]);
	if (!err)
		return &flow->ibflow;
	free_flow(ib->hdev, flow);
	return ERR_PTR(err);
}

static int destroy_flow(struct ib_flow *ibflow)
{
	free_flow(to_ib(ibflow->device)->hdev, container_of(ibflow, struct hermon_flow, ibflow));
	return 0;
}

const struct ib_device_ops hermon_flow_ops = {
	.create_flow = create_flow,
	.destroy_flow = destroy_flow,
};
