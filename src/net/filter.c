// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tells the port which addresses and VLANs the interface wants. */

#include <linux/etherdevice.h>
#include "queues.h"

/* Beyond these, the interface receives all frames of that kind. */
#define MAX_UNICAST	(PORT_TABLE_ENTRIES - 1)
#define MAX_MULTICAST	512

static void copy_list(struct hermon_rx_filter *filter, u64 *addresses,
		      const struct netdev_hw_addr_list *list, int most, enum hermon_rx_mode instead)
{
	const struct netdev_hw_addr *entry;

	if (!addresses || netdev_hw_addr_list_count(list) > most) {
		filter->mode = max(filter->mode, instead);
		return;
	}
	netdev_hw_addr_list_for_each(entry, list)
		addresses[filter->count++] = ether_addr_to_u64(entry->addr);
}

int hermon_filter_addresses(struct hermon_net *net)
{
	struct net_device *netdev = net->netdev;
	struct hermon_rx_filter filter = { .own = ether_addr_to_u64(netdev->dev_addr) };
	u64 *addresses;
	int err;

	ASSERT_RTNL();
	if (!net->queues)
		return 0;
	filter.qpn = net->steered->rss_qp.source.number;
	addresses = kvmalloc_array(MAX_UNICAST + MAX_MULTICAST, sizeof(*addresses), GFP_KERNEL);
	filter.addresses = addresses;
	netif_addr_lock_bh(netdev);
	if (netdev->flags & IFF_ALLMULTI)
		filter.mode = RX_ALL_MULTICAST;
	if (netdev->flags & IFF_PROMISC)
		filter.mode = RX_ALL;
	copy_list(&filter, addresses, &netdev->uc, MAX_UNICAST, RX_ALL);
	copy_list(&filter, addresses, &netdev->mc, MAX_MULTICAST, RX_ALL_MULTICAST);
	netif_addr_unlock_bh(netdev);
	err = hermon_eth_filter(net->port, &filter);
	if (!addresses && !err)
		err = -ENOMEM;
	kvfree(addresses);
	return err;
}

static bool wants_vlan_filter(const struct net_device *netdev)
{
	return netdev->features & NETIF_F_HW_VLAN_CTAG_FILTER && !(netdev->flags & IFF_PROMISC);
}

int hermon_filter_vlans(struct hermon_net *net)
{
	bool filtering = wants_vlan_filter(net->netdev);
	DECLARE_BITMAP(vlans, VLAN_N_VID);
	int err;

	ASSERT_RTNL();
	if (!net->queues)
		return 0;
	bitmap_or(vlans, net->vlans[0], net->vlans[1], VLAN_N_VID);
	/* Such a tag gives only a priority. */
	__set_bit(0, vlans);
	err = hermon_eth_filter_vlans(net->port, filtering ? vlans : NULL);
	if (!err)
		net->filtering_vlans = filtering;
	return err;
}

static unsigned long *vlans_of(struct hermon_net *net, __be16 protocol)
{
	return net->vlans[protocol == htons(ETH_P_8021AD)];
}

int hermon_add_vlan(struct net_device *netdev, __be16 protocol, u16 vlan)
{
	struct hermon_net *net = to_net(netdev);
	int err;

	__set_bit(vlan, vlans_of(net, protocol));
	err = net->filtering_vlans ? hermon_filter_vlans(net) : 0;
	if (!err || hermon_failed(net->hdev))
		return 0;
	__clear_bit(vlan, vlans_of(net, protocol));
	return err;
}

/* If the port does not hear of it, the stack drops those frames. */
int hermon_remove_vlan(struct net_device *netdev, __be16 protocol, u16 vlan)
{
	struct hermon_net *net = to_net(netdev);

	__clear_bit(vlan, vlans_of(net, protocol));
	if (net->filtering_vlans)
		hermon_filter_vlans(net);
	return 0;
}

/* No one hears of an error here, so it tries until it succeeds. */
static void follow_lists(struct work_struct *work)
{
	struct hermon_net *net = container_of(work, struct hermon_net, filter_work.work);
	int err;

	rtnl_lock();
	err = hermon_filter_addresses(net);
	if (!err && net->filtering_vlans != wants_vlan_filter(net->netdev))
		err = hermon_filter_vlans(net);
	if (err && !hermon_failed(net->hdev))
		queue_delayed_work(system_long_wq, &net->filter_work, HZ);
	rtnl_unlock();
}

void hermon_set_rx_mode(struct net_device *netdev)
{
	mod_delayed_work(system_long_wq, &to_net(netdev)->filter_work, 0);
}

void hermon_filter_init(struct hermon_net *net)
{
	INIT_DELAYED_WORK(&net->filter_work, follow_lists);
}
