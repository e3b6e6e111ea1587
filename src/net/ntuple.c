// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * ethtool's rules, which send chosen frames to one queue or drop them. As with mlx4, a mask is
 * all ones or all zeros and a rule names a whole MAC; what else firmware accepts is unknown.
 */

#include <linux/etherdevice.h>
#include <net/ip.h>
#include <hermon/obj/rule.h>
#include "queues.h"

#define MAX_NTUPLES	256
#define FLOW_FLAGS	(FLOW_EXT | FLOW_MAC_EXT)

struct ntuple {
	struct ethtool_rx_flow_spec spec;
	u64 handle;
};

#define whole_or_none(mask)	(!memchr_inv(&(mask), 0, sizeof(mask)) || \
				 !memchr_inv(&(mask), U8_MAX, sizeof(mask)))

static bool extensions_are_valid(const struct ethtool_rx_flow_spec *spec)
{
	const struct ethtool_flow_ext *mask = &spec->m_ext;

	if (spec->flow_type & FLOW_MAC_EXT && !is_broadcast_ether_addr(mask->h_dest))
		return false;
	return !(spec->flow_type & FLOW_EXT) ||
	       (!mask->vlan_etype && !mask->data[0] && !mask->data[1] &&
		(!mask->vlan_tci || mask->vlan_tci == htons(VLAN_VID_MASK)));
}

static bool is_valid(const struct hermon_net *net, const struct ethtool_rx_flow_spec *spec)
{
	const struct ethtool_tcpip4_spec *ports = &spec->m_u.tcp_ip4_spec;
	const struct ethtool_usrip4_spec *ip = &spec->m_u.usr_ip4_spec;
	const struct ethhdr *ethernet = &spec->m_u.ether_spec;

	if (spec->location >= MAX_NTUPLES || !extensions_are_valid(spec) ||
	    (spec->ring_cookie != RX_CLS_FLOW_DISC && spec->ring_cookie >= net->config.rx_queues))
		return false;
	switch (spec->flow_type & ~FLOW_FLAGS) {
	case TCP_V4_FLOW:
	case UDP_V4_FLOW:
		return !ports->tos && whole_or_none(ports->ip4src) && whole_or_none(ports->ip4dst) &&
		       whole_or_none(ports->psrc) && whole_or_none(ports->pdst);
	case IPV4_USER_FLOW:
		return !ip->tos && !ip->proto && !ip->l4_4_bytes && whole_or_none(ip->ip4src) &&
		       whole_or_none(ip->ip4dst);
	case ETHER_FLOW:
		return is_broadcast_ether_addr(ethernet->h_dest) &&
		       whole_or_none(ethernet->h_source) && whole_or_none(ethernet->h_proto);
	default:
		return false;
	}
}

static void put_ethernet(const struct hermon_net *net, const struct ethtool_rx_flow_spec *spec,
			 struct hw_part_ethernet *part)
{
	const struct ethhdr *value = &spec->h_u.ether_spec, *mask = &spec->m_u.ether_spec;
	__be32 destination = spec->h_u.usr_ip4_spec.ip4dst & spec->m_u.usr_ip4_spec.ip4dst;

	eth_broadcast_addr(part->destination_mask);
	if (spec->flow_type & FLOW_EXT) {
		part->tag = spec->h_ext.vlan_tci & spec->m_ext.vlan_tci;
		part->tag_mask = spec->m_ext.vlan_tci;
	}
	if ((spec->flow_type & ~FLOW_FLAGS) == ETHER_FLOW) {
		memcpy(part->destination, value->h_dest, ETH_ALEN);
		memcpy(part->source, value->h_source, ETH_ALEN);
		memcpy(part->source_mask, mask->h_source, ETH_ALEN);
		part->match_type = !!mask->h_proto;
		part->type = value->h_proto & mask->h_proto;
	} else if (spec->flow_type & FLOW_MAC_EXT) {
		memcpy(part->destination, spec->h_ext.h_dest, ETH_ALEN);
	} else if (ipv4_is_multicast(destination)) {
		ip_eth_mc_map(destination, part->destination);
	} else {
		memcpy(part->destination, net->netdev->dev_addr, ETH_ALEN);
	}
}

/* The three kinds of IPv4 rule start alike. */
static void put_ip(const struct ethtool_rx_flow_spec *spec, struct hermon_rule *rule)
{
	const struct ethtool_tcpip4_spec *value = &spec->h_u.tcp_ip4_spec;
	const struct ethtool_tcpip4_spec *mask = &spec->m_u.tcp_ip4_spec;
	struct hw_part_ipv4 *ip = hermon_rule_add(rule, PART_IPV4);
	u32 type = spec->flow_type & ~FLOW_FLAGS;
	struct hw_part_ports *ports;

	ip->source = value->ip4src & mask->ip4src;
	ip->source_mask = mask->ip4src;
	ip->destination = value->ip4dst & mask->ip4dst;
	ip->destination_mask = mask->ip4dst;
	if (type == IPV4_USER_FLOW)
		return;
	ports = hermon_rule_add(rule, type == TCP_V4_FLOW ? PART_TCP : PART_UDP);
	ports->source = value->psrc & mask->psrc;
	ports->source_mask = mask->psrc;
	ports->destination = value->pdst & mask->pdst;
	ports->destination_mask = mask->pdst;
}

static int attach(struct hermon_net *net, struct ntuple *ntuple)
{
	const struct ethtool_rx_flow_spec *spec = &ntuple->spec;
	bool drop = spec->ring_cookie == RX_CLS_FLOW_DISC;
	struct hermon_rule rule;

	hermon_rule_init(&rule, RULE_MATCH, PRIORITY_NTUPLE + spec->location,
			 hermon_port_number(net->port),
			 drop ? hermon_drop_qpn(net->steered) :
				net->steered->first_qpn + spec->ring_cookie);
	put_ethernet(net, spec, hermon_rule_add(&rule, PART_ETHERNET));
	if ((spec->flow_type & ~FLOW_FLAGS) != ETHER_FLOW)
		put_ip(spec, &rule);
	return hermon_rule_attach(net->hdev, &rule, &ntuple->handle);
}

int hermon_ntuples_attach(struct hermon_net *net)
{
	struct ntuple *ntuple;
	unsigned long location;
	int err = 0;

	/* The firmware may refuse managed steering after a reset, though it did not before. */
	if (hermon_steering(net->hdev) != STEERING_MANAGED)
		return 0;
	xa_for_each(&net->ntuples, location, ntuple)
		if (!err)
			err = attach(net, ntuple);
	return err;
}

void hermon_ntuples_detach(struct hermon_net *net)
{
	struct ntuple *ntuple;
	unsigned long location;

	xa_for_each(&net->ntuples, location, ntuple)
		hermon_rule_detach(net->hdev, &ntuple->handle);
}

static int discard(struct hermon_net *net, struct ntuple *ntuple)
{
	if (!ntuple)
		return -ENOENT;
	hermon_rule_detach(net->hdev, &ntuple->handle);
	kfree(ntuple);
	return 0;
}

void hermon_ntuples_delete(struct hermon_net *net)
{
	struct ntuple *ntuple;
	unsigned long location;

	xa_for_each(&net->ntuples, location, ntuple)
		discard(net, xa_erase(&net->ntuples, location));
}

bool hermon_ntuples_fit(struct hermon_net *net, u32 rx_queues)
{
	struct ntuple *ntuple;
	unsigned long location;

	xa_for_each(&net->ntuples, location, ntuple)
		if (ntuple->spec.ring_cookie != RX_CLS_FLOW_DISC &&
		    ntuple->spec.ring_cookie >= rx_queues)
			return false;
	return true;
}

/* The rule that it replaces goes only when the new one is there. */
static int insert(struct hermon_net *net, const struct ethtool_rx_flow_spec *spec)
{
	struct ntuple *ntuple, *old;
	int err;

	if (!is_valid(net, spec))
		return -EINVAL;
	ntuple = kzalloc(sizeof(*ntuple), GFP_KERNEL);
	if (!ntuple)
		return -ENOMEM;
	ntuple->spec = *spec;
	err = net->queues ? attach(net, ntuple) : 0;
	old = err ? NULL : xa_store(&net->ntuples, spec->location, ntuple, GFP_KERNEL);
	if (xa_is_err(old))
		err = xa_err(old);
	discard(net, err ? ntuple : old);
	return err;
}

int hermon_set_rxnfc(struct net_device *netdev, struct ethtool_rxnfc *info)
{
	struct hermon_net *net = to_net(netdev);

	if (!(netdev->features & NETIF_F_NTUPLE))
		return -EOPNOTSUPP;
	if (info->cmd == ETHTOOL_SRXCLSRLINS)
		return insert(net, &info->fs);
	if (info->cmd == ETHTOOL_SRXCLSRLDEL)
		return discard(net, xa_erase(&net->ntuples, info->fs.location));
	return -EOPNOTSUPP;
}

/* With @locations, the count says how many there is room for. */
static int list(struct hermon_net *net, struct ethtool_rxnfc *info, u32 *locations)
{
	struct ntuple *ntuple;
	unsigned long location;
	u32 count = 0;

	xa_for_each(&net->ntuples, location, ntuple) {
		if (info->cmd == ETHTOOL_GRXCLSRLALL && count == info->rule_cnt)
			return -EMSGSIZE;
		if (locations)
			locations[count] = location;
		count++;
	}
	info->rule_cnt = count;
	info->data = MAX_NTUPLES;
	return 0;
}

int hermon_get_rxnfc(struct net_device *netdev, struct ethtool_rxnfc *info, u32 *locations)
{
	struct hermon_net *net = to_net(netdev);
	struct ntuple *ntuple;

	switch (info->cmd) {
	case ETHTOOL_GRXRINGS:
		info->data = net->config.rx_queues;
		return 0;
	case ETHTOOL_GRXCLSRLCNT:
	case ETHTOOL_GRXCLSRLALL:
		return netdev->hw_features & NETIF_F_NTUPLE ? list(net, info, locations) : -EOPNOTSUPP;
	case ETHTOOL_GRXCLSRULE:
		ntuple = xa_load(&net->ntuples, info->fs.location);
		if (ntuple)
			info->fs = ntuple->spec;
		return ntuple ? 0 : -ENOENT;
	default:
		return -EOPNOTSUPP;
	}
}
