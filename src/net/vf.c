// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The settings of virtual functions, as "ip link" shows them on an Ethernet port. */

#include <linux/etherdevice.h>
#include <hermon/sriov.h>
#include "private.h"

static int set(struct net_device *netdev, int vf, enum hermon_vf_setting what,
	       struct hermon_vf_settings settings)
{
	struct hermon_net *net = to_net(netdev);

	return hermon_vf_set(net->hdev, vf, hermon_port_number(net->port), what, &settings);
}

int hermon_set_vf_mac(struct net_device *netdev, int vf, u8 *mac)
{
	return set(netdev, vf, VF_MAC,
		   (struct hermon_vf_settings){ .mac = ether_addr_to_u64(mac) });
}

int hermon_set_vf_vlan(struct net_device *netdev, int vf, u16 vlan, u8 qos, __be16 protocol)
{
	if (protocol != htons(ETH_P_8021Q))
		return -EPROTONOSUPPORT;
	/* mlx4's way to say "none". */
	if (vlan == VLAN_VID_MASK && !qos)
		vlan = 0;
	return set(netdev, vf, VF_VLAN,
		   (struct hermon_vf_settings){ .vlan = vlan, .priority = qos });
}

int hermon_set_vf_spoof_check(struct net_device *netdev, int vf, bool on)
{
	return set(netdev, vf, VF_SPOOF_CHECK, (struct hermon_vf_settings){ .spoof_check = on });
}

int hermon_set_vf_link_state(struct net_device *netdev, int vf, int state)
{
	if ((u32)state >= __IFLA_VF_LINK_STATE_MAX)
		return -EINVAL;
	return set(netdev, vf, VF_LINK_STATE, (struct hermon_vf_settings){ .link_state = state });
}

int hermon_get_vf_config(struct net_device *netdev, int vf, struct ifla_vf_info *info)
{
	struct hermon_net *net = to_net(netdev);
	struct hermon_vf_settings settings;
	int err = hermon_vf_get(net->hdev, vf, hermon_port_number(net->port), &settings);

	if (err)
		return err;
	info->vf = vf;
	u64_to_ether_addr(settings.mac, info->mac);
	info->vlan = settings.vlan;
	info->qos = settings.priority;
	info->spoofchk = settings.spoof_check;
	info->linkstate = settings.link_state;
	return 0;
}
