// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The virtual functions, and what the administrator gives each. A change is only noted at first:
 * the function's worker puts it into effect between two commands.
 */

#include <linux/etherdevice.h>
#include <linux/siphash.h>
#include "private.h"

#define MAC_BITS		(ETH_ALEN * BITS_PER_BYTE)
/* In the first byte of a MAC or a GUID. */
#define GROUP_BIT		BIT_ULL(0)
#define LOCAL_BIT		BIT_ULL(1)
#define APPLY_JIFFIES		HZ

static void init_vport(struct hermon_vf *vf, struct hermon_vport *vport, struct hermon_switch *sw)
{
	vport->vf = vf;
	vport->sw = sw;
	vport->wanted.spoof_check = true;
	vport->wanted.pkeys[0] = DEFAULT_PARTITION;
	INIT_LIST_HEAD(&vport->connections);
	INIT_LIST_HEAD(&vport->passing);
	INIT_LIST_HEAD(&vport->joins);
	INIT_WORK(&vport->tunnel_work, hermon_tunnel_work);
	INIT_DELAYED_WORK(&vport->sa_work, hermon_sa_work);
}

static void init_vf(struct hermon_dev *hdev, struct hermon_vf *vf, u32 function)
{
	unsigned int i;

	vf->hdev = hdev;
	vf->function = function;
	vf->account.function = function;
	INIT_DELAYED_WORK(&vf->work, hermon_vf_work);
	INIT_LIST_HEAD(&vf->waiting);
	ratelimit_default_init(&vf->log_limit);
	ratelimit_set_flags(&vf->log_limit, RATELIMIT_MSG_ON_RELEASE);
	for (i = 0; i < HERMON_VF_KINDS; i++)
		xa_init(&vf->objects[i]);
	for (i = 0; i < HERMON_MAX_PORTS; i++)
		init_vport(vf, &vf->ports[i], &hdev->sriov->switches[i]);
}

int hermon_vfs_resize(struct hermon_dev *hdev, u32 count)
{
	struct hermon_vf *vfs = kvcalloc(count, sizeof(*vfs), GFP_KERNEL);
	struct hermon_sriov *sriov = hdev->sriov;
	u32 i;

	if (!vfs)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		init_vf(hdev, &vfs[i], i + 1);
	mutex_lock(&sriov->lock);
	swap(sriov->vfs, vfs);
	sriov->count = count;
	hdev->vfs = count;
	mutex_unlock(&sriov->lock);
	kvfree(vfs);
	return 0;
}

void hermon_vfs_hold(struct hermon_dev *hdev, bool hold)
{
	WRITE_ONCE(hdev->sriov->held, hold);
}

struct pci_dev *hermon_vf_device(struct hermon_dev *hdev, u32 vf)
{
	struct pci_dev *pdev = NULL;

	for_each_pci_dev(pdev)
		if (pci_physfn(pdev) == hdev->pdev && pci_iov_vf_id(pdev) == vf)
			break;
	return pdev;
}

/* Users record these, so the hash must never change. Port 0 stands for the node. */
static u64 identity(const struct hermon_vf *vf, u32 port, unsigned int bits)
{
	static const siphash_key_t key;
	u64 hash = siphash_4u64(hermon_node(vf->hdev)->guid,
				hermon_eth_burned_mac(hermon_port(vf->hdev, 1)), vf->function, port,
				&key);
	unsigned int first_byte = bits - BITS_PER_BYTE;

	return (hash & GENMASK_ULL(bits - 1, 0) & ~(GROUP_BIT << first_byte)) |
	       LOCAL_BIT << first_byte;
}

static void fill_in(const struct hermon_vport *vport, struct hermon_vf_settings *settings)
{
	if (!settings->node_guid)
		settings->node_guid = identity(vport->vf, 0, BITS_PER_TYPE(u64));
	if (!settings->port_guid)
		settings->port_guid = identity(vport->vf, vport->sw->number, BITS_PER_TYPE(u64));
	if (!settings->mac)
		settings->mac = identity(vport->vf, vport->sw->number, MAC_BITS);
	settings->spoof_check &= hermon_can(&vport->vf->hdev->caps, CAN_FORCE_MAC);
}

void hermon_vport_settle(struct hermon_vport *vport, const struct hermon_vf_settings *settings)
{
	struct hermon_vf_settings old = vport->settings;

	mutex_lock(&vport->sw->lock);
	vport->settings = *settings;
	mutex_unlock(&vport->sw->lock);
	vport->sw->link->apply(vport, &old);
}

void hermon_vf_apply_settings(struct hermon_vf *vf)
{
	struct hermon_sriov *sriov = vf->hdev->sriov;
	u32 changes = READ_ONCE(vf->changes_asked);
	struct hermon_vf_settings wanted;
	struct hermon_vport *vport;

	for_each_vport(vf, vport) {
		spin_lock_irq(&sriov->event_lock);
		fill_in(vport, &vport->wanted);
		wanted = vport->wanted;
		spin_unlock_irq(&sriov->event_lock);
		if (vport->sw->link->needs_restart(vport, &wanted))
			hermon_vf_restart(vf);
		hermon_vport_settle(vport, &wanted);
	}
	WRITE_ONCE(vf->changes_applied, changes);
	wake_up_all(&sriov->applied);
}

/* Returns with the lock held, unless it returns an error pointer. */
static struct hermon_vport *lock_vport(struct hermon_dev *hdev, u32 vf, u32 port)
{
	struct hermon_sriov *sriov = hdev->sriov;
	struct hermon_vport *vport = NULL;

	mutex_lock(&sriov->lock);
	if (vf < sriov->count)
		vport = sriov->started ? hermon_vport(&sriov->vfs[vf], port) : ERR_PTR(-ENETDOWN);
	if (IS_ERR_OR_NULL(vport))
		mutex_unlock(&sriov->lock);
	return vport ?: ERR_PTR(-EINVAL);
}

int hermon_vf_get(struct hermon_dev *hdev, u32 vf, u32 port, struct hermon_vf_settings *settings)
{
	struct hermon_vport *vport = lock_vport(hdev, vf, port);

	if (IS_ERR(vport))
		return PTR_ERR(vport);
	*settings = vport->wanted;
	mutex_unlock(&hdev->sriov->lock);
	return 0;
}

static bool is_another_functions(struct hermon_vport *vport,
				 const struct hermon_vf_settings *wanted)
{
	struct hermon_vport *other;
	struct hermon_vf *vf;

	for_each_vf(vport->sw->sriov, vf)
		for_each_vport(vf, other)
			if (other != vport && (other->wanted.port_guid == wanted->port_guid ||
					       (other->sw == vport->sw &&
						other->wanted.mac == wanted->mac)))
				return true;
	return false;
}

static int check(struct hermon_vport *vport, enum hermon_vf_setting what,
		 const struct hermon_vf_settings *wanted)
{
	u8 mac[ETH_ALEN];

	u64_to_ether_addr(wanted->mac, mac);
	if (!is_valid_ether_addr(mac) || wanted->port_guid == U64_MAX ||
	    wanted->node_guid == U64_MAX || wanted->vlan >= VLAN_VID_MASK ||
	    wanted->priority >= ETH_PRIORITIES)
		return -EINVAL;
	if (is_another_functions(vport, wanted) ||
	    (what == VF_MAC &&
	     hermon_eth_mac_is_taken(vport->sw->port, vport->vf->function, wanted->mac)))
		return -EADDRINUSE;
	if ((wanted->vlan || wanted->priority) &&
	    !hermon_can(&vport->vf->hdev->caps, CAN_FORCE_VLAN))
		return -EOPNOTSUPP;
	return 0;
}

static void take(struct hermon_vf_settings *to, enum hermon_vf_setting what,
		 const struct hermon_vf_settings *from)
{
	switch (what) {
	case VF_NODE_GUID:
		to->node_guid = from->node_guid;
		break;
	case VF_PORT_GUID:
		to->port_guid = from->port_guid;
		break;
	case VF_MAC:
		to->mac = from->mac;
		break;
	case VF_VLAN:
		to->vlan = from->vlan;
		to->priority = from->priority;
		break;
	case VF_SPOOF_CHECK:
		to->spoof_check = from->spoof_check;
		break;
	case VF_LINK_STATE:
		to->link_state = from->link_state;
		break;
	case VF_PKEYS:
		memcpy(to->pkeys, from->pkeys, sizeof(to->pkeys));
		break;
	}
}

/* A function that keeps its worker busy cannot hold up the caller, who has the RTNL. */
static void change(struct hermon_vport *vport, const struct hermon_vf_settings *wanted)
{
	struct hermon_sriov *sriov = vport->sw->sriov;
	struct hermon_vf *vf = vport->vf;
	struct hermon_vport *each;

	spin_lock_irq(&sriov->event_lock);
	vport->wanted = *wanted;
	for_each_vport(vf, each)
		each->wanted.node_guid = wanted->node_guid;
	WRITE_ONCE(vf->changes_asked, vf->changes_asked + 1);
	spin_unlock_irq(&sriov->event_lock);
	hermon_vf_kick(vf);
	wait_event_timeout(sriov->applied, READ_ONCE(vf->changes_applied) == vf->changes_asked,
			   APPLY_JIFFIES);
}

int hermon_vf_set(struct hermon_dev *hdev, u32 vf, u32 port, enum hermon_vf_setting what,
		  const struct hermon_vf_settings *settings)
{
	struct hermon_vport *vport = lock_vport(hdev, vf, port);
	struct hermon_vf_settings wanted;
	int err;

	if (IS_ERR(vport))
		return PTR_ERR(vport);
	wanted = vport->wanted;
	take(&wanted, what, settings);
	fill_in(vport, &wanted);
	err = check(vport, what, &wanted);
	if (what == VF_SPOOF_CHECK && wanted.spoof_check != settings->spoof_check)
		err = -EOPNOTSUPP;
	if (!err)
		change(vport, &wanted);
	mutex_unlock(&hdev->sriov->lock);
	return err;
}

int hermon_vf_status(struct hermon_dev *hdev, u32 vf, struct hermon_vf_status *status)
{
	struct hermon_vport *vport = lock_vport(hdev, vf, 1);
	enum hermon_resource resource;

	if (IS_ERR(vport))
		return PTR_ERR(vport);
	status->active = hermon_vf_is_active(vport->vf);
	for (resource = 0; resource < HERMON_RESOURCES; resource++) {
		status->held[resource] = READ_ONCE(vport->vf->account.held[resource]);
		status->floor[resource] = hermon_function_floor(hdev, resource);
		status->ceiling[resource] = hermon_function_ceiling(hdev, resource);
	}
	mutex_unlock(&hdev->sriov->lock);
	return 0;
}
