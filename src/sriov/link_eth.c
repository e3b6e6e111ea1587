// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Virtual functions on an Ethernet port. The adapter enforces a function's MAC, VLAN and link
 * state in each of its QPs. RoCE's MADs name a GID, so they need no IDs of ours to find their way.
 */

#include <linux/etherdevice.h>
#include "private.h"

/* A function's further entries leave so many for the host and the administrator. */
#define SPARE_MACS	16
#define SPARE_VLANS	32

const struct hermon_vlink *hermon_vlink_of(const struct hermon_port *port)
{
	return hermon_port_link_type(port) == HERMON_LINK_ETHERNET ? &hermon_vlink_eth :
								     &hermon_vlink_ib;
}

static bool forces_tag(const struct hermon_vf_settings *settings)
{
	return settings->vlan || settings->priority;
}

/* The entry with that value, or else a free one other than the administrator's, or NULL. */
static struct hermon_vport_entry *find(struct hermon_vport_entry *entries, u32 first, u32 count,
				       u64 value)
{
	struct hermon_vport_entry *free = NULL;
	u32 i;

	for (i = first; i < count; i++) {
		if (entries[i].users && entries[i].value == value)
			return &entries[i];
		if (i && !entries[i].users)
			free = &entries[i];
	}
	return free;
}

static const struct hermon_vport_entry *at_index(const struct hermon_vport_entry *entries,
						 u32 count, u32 index)
{
	while (count--)
		if (entries[count].users && entries[count].index == index)
			return &entries[count];
	return NULL;
}

static int use(struct hermon_vport_entry *entry, u64 value, int index)
{
	if (index < 0 || entry->users == U32_MAX)
		return index < 0 ? index : -ENOMEM;
	*entry = (struct hermon_vport_entry){ value, entry->users + 1, index };
	return index;
}

int hermon_vport_add_mac(struct hermon_vport *vport, u64 mac, bool may_be_new)
{
	struct hermon_vport_entry *entry = find(vport->macs, 0, HERMON_VF_MACS, mac);
	u8 address[ETH_ALEN];

	if (entry && entry->users)
		return use(entry, mac, entry->index);
	u64_to_ether_addr(mac, address);
	if (!is_valid_ether_addr(address) || ether_addr_to_u64(address) != mac)
		return -EINVAL;
	if (!may_be_new || vport->settings.spoof_check) {
		hermon_vf_warn(vport->vf, "port %u: it may not have the address %pM while spoofchk is on",
			       vport->sw->number, address);
		return -EADDRINUSE;
	}
	if (!entry)
		return -ENOMEM;
	return use(entry, mac,
		   hermon_eth_claim_mac(vport->sw->port, vport->vf->function, mac, SPARE_MACS));
}

int hermon_vport_remove_mac(struct hermon_vport *vport, u64 mac)
{
	struct hermon_vport_entry *entry = find(vport->macs, 0, HERMON_VF_MACS, mac);

	/* One use of the first is the administrator's. */
	if (!entry || entry->users <= (entry == vport->macs))
		return -EPERM;
	if (!--entry->users)
		hermon_eth_release_mac(vport->sw->port, entry->index);
	return 0;
}

int hermon_vport_add_vlan(struct hermon_vport *vport, u64 vlan)
{
	struct hermon_vport_entry *entry = find(vport->vlans, 1, HERMON_VF_VLANS, vlan);

	if (vlan >= VLAN_N_VID || !entry)
		return entry ? -EINVAL : -ENOMEM;
	if (entry->users)
		return use(entry, vlan, entry->index);
	return use(entry, vlan, hermon_eth_claim_vlan(vport->sw->port, vlan, SPARE_VLANS));
}

int hermon_vport_remove_vlan(struct hermon_vport *vport, u64 vlan)
{
	struct hermon_vport_entry *entry = find(vport->vlans, 1, HERMON_VF_VLANS, vlan);

	if (!entry || !entry->users)
		return -EPERM;
	if (!--entry->users)
		hermon_eth_release_vlan(vport->sw->port, entry->index);
	return 0;
}

static void release(struct hermon_vport *vport, struct hermon_vport_entry *entry,
		    void (*release_index)(struct hermon_port *port, u32 index))
{
	if (entry->users)
		release_index(vport->sw->port, entry->index);
	entry->users = 0;
}

static void forget(struct hermon_vport *vport)
{
	u32 i;

	hermon_eth_set_gids(vport->sw->port, vport->vf->function, NULL);
	vport->macs[0].users = !!vport->macs[0].users;
	for (i = 1; i < HERMON_VF_MACS; i++)
		release(vport, &vport->macs[i], hermon_eth_release_mac);
	for (i = 1; i < HERMON_VF_VLANS; i++)
		release(vport, &vport->vlans[i], hermon_eth_release_vlan);
}

/* What cannot be enforced for lack of a table entry cuts the function off. */
static bool is_cut_off(const struct hermon_vport *vport)
{
	return hermon_vport_is_disabled(vport) || !vport->macs[0].users ||
	       (forces_tag(&vport->settings) && !vport->vlans[0].users);
}

static void review(struct hermon_vport *vport)
{
	lockdep_assert_held(&vport->sw->lock);
	hermon_vport_set_up(vport, !is_cut_off(vport) &&
			    (vport->settings.link_state == IFLA_VF_LINK_STATE_ENABLE ||
			     hermon_eth_has_carrier(vport->sw->port)));
}

static int follow(struct hermon_switch *sw, unsigned long events)
{
	struct hermon_vport *vport;
	u32 function;

	mutex_lock(&sw->lock);
	for_each_switch_vport(sw, function, vport)
		review(vport);
	mutex_unlock(&sw->lock);
	return 0;
}

static bool changes_qps(const struct hermon_vf_settings *old, const struct hermon_vf_settings *new)
{
	return old->vlan != new->vlan || old->priority != new->priority ||
	       (old->link_state == IFLA_VF_LINK_STATE_DISABLE) !=
	       (new->link_state == IFLA_VF_LINK_STATE_DISABLE);
}

/* A driver reads its address only when it starts. */
static bool needs_restart(const struct hermon_vport *vport, const struct hermon_vf_settings *wanted)
{
	return wanted->mac != vport->settings.mac ||
	       wanted->spoof_check != vport->settings.spoof_check ||
	       (changes_qps(&vport->settings, wanted) &&
		!hermon_can(&vport->vf->hdev->caps, CAN_UPDATE_QP));
}

static void give(struct hermon_vport *vport, struct hermon_vport_entry *entry, u64 value, int index,
		 const char *what)
{
	if (use(entry, value, index) < 0)
		hermon_vf_warn(vport->vf, "port %u: its link stays down, as its %s cannot be entered: %pe",
			       vport->sw->number, what, ERR_PTR(index));
}

static void apply(struct hermon_vport *vport, const struct hermon_vf_settings *old)
{
	const struct hermon_vf_settings *new = &vport->settings;
	struct hermon_vport_entry old_vlan = vport->vlans[0];
	struct hermon_port *port = vport->sw->port;

	if (new->mac != old->mac)
		release(vport, &vport->macs[0], hermon_eth_release_mac);
	if (new->mac && !vport->macs[0].users)
		give(vport, &vport->macs[0], new->mac,
		     hermon_eth_claim_mac(port, vport->vf->function, new->mac, 0), "MAC");
	vport->vlans[0].users = 0;
	if (forces_tag(new))
		give(vport, &vport->vlans[0], new->vlan, hermon_eth_claim_vlan(port, new->vlan, 0), "VLAN");
	if (changes_qps(old, new) || old_vlan.users != vport->vlans[0].users)
		hermon_vport_update_qps(vport);
	/* Only now, as the entry may go to another VLAN. */
	release(vport, &old_vlan, hermon_eth_release_vlan);
	mutex_lock(&vport->sw->lock);
	review(vport);
	mutex_unlock(&vport->sw->lock);
}

static void impose_tag(const struct hermon_vport *vport, struct hw_qp_path *path)
{
	hw_put(path, PATH_TAGGED, 1);
	hw_put(path, PATH_HIDE_TAG, 1);
	hw_put(path, PATH_FORCE_VLAN, 1);
	hw_put(path, PATH_FORCE_RECEIVE_VLAN, 1);
	hw_put(path, PATH_VLAN_INDEX, vport->vlans[0].index);
	hw_put(path, PATH_FORCE_PRIORITY, 1);
	hw_put(path, PATH_PRIORITY, vport->settings.priority);
	hw_put(path, PATH_BLOCK_SENDING, FRAMES_TAGGED);
	hw_put(path, PATH_BLOCK_RECEIVING,
	       vport->settings.vlan ? FRAMES_PRIORITY_TAGGED | FRAMES_UNTAGGED : FRAMES_TAGGED);
}

u32 hermon_vport_impose(const struct hermon_vport *vport, struct hw_qpc *context)
{
	bool can_block = hermon_can(&vport->vf->hdev->caps, CAN_FORCE_VLAN);
	bool tagged = forces_tag(&vport->settings), rss = hw_get(context, QPC_RSS);
	u32 service = hw_get(context, QPC_SERVICE);
	struct hw_qp_path *path = &context->primary;

	if (vport->settings.spoof_check) {
		hw_put(path, PATH_FORCE_MAC, 1);
		hw_put(&path->address, ADDRESS_MAC_INDEX, vport->macs[0].index);
	}
	/* An RSS QP only passes frames to others, so it stays the same whatever the settings. */
	if (tagged && !rss)
		impose_tag(vport, path);
	if (can_block && (rss || is_cut_off(vport)))
		hw_put(path, PATH_BLOCK_SENDING, FRAMES_ALL);
	if (can_block && !rss && is_cut_off(vport))
		hw_put(path, PATH_BLOCK_RECEIVING, FRAMES_ALL);
	if (!tagged || rss || (service != SERVICE_UD && service != SERVICE_MLX))
		return 0;
	hw_put(context, QPC_KEEP_TAGS, 0);
	return TAKE_STRIPPING;
}

/* Any index that is not the function's stands for its first address. */
static const struct hermon_vport_entry *source_mac(const struct hermon_vport *vport,
						   const struct hw_address *chosen)
{
	return at_index(vport->macs, HERMON_VF_MACS, hw_get(chosen, ADDRESS_MAC_INDEX)) ?:
	       vport->macs;
}

static int put_connection(struct hermon_vport *vport, struct hw_qp_path *path,
			  const struct hw_qp_path *chosen)
{
	u32 gid = hw_get(&chosen->address, ADDRESS_GID_INDEX);
	u32 vlan = hw_get(chosen, PATH_VLAN_INDEX);
	bool tagged = hw_get(chosen, PATH_TAGGED);

	if (gid >= hermon_eth_function_gids(vport->vf->hdev) ||
	    (tagged && !at_index(vport->vlans, HERMON_VF_VLANS, vlan)))
		return -EPERM;
	hw_put(&path->address, ADDRESS_GID_INDEX,
	       hermon_eth_first_gid(vport->sw->port, vport->vf->function) + gid);
	hw_put(path, PATH_FORCE_PRIORITY, 1);
	memcpy(path->mac, chosen->mac, sizeof(path->mac));
	hw_put(path, PATH_TAGGED, tagged);
	hw_put(path, PATH_FORCE_VLAN, tagged);
	hw_put(path, PATH_VLAN_INDEX, tagged ? vlan : 0);
	return 0;
}

static int put_path(struct hermon_vport *vport, const struct hermon_vf_qp *qp,
		    struct hw_qp_path *path, const struct hw_qp_path *chosen)
{
	u32 service = hw_get(&qp->context, QPC_SERVICE);

	if (!vport->macs[0].users)
		return -ENOSPC;
	hw_put(path, PATH_ETHERNET, !qp->is_proxy || hw_get(chosen, PATH_ETHERNET));
	hw_put(&path->address, ADDRESS_MAC_INDEX, source_mac(vport, &chosen->address)->index);
	if (service == SERVICE_MLX && hermon_can(&vport->vf->hdev->caps, CAN_CHECK_LOOPBACK)) {
		hw_put(path, PATH_DROP_OWN_MULTICAST, hw_get(chosen, PATH_DROP_OWN_MULTICAST));
		hw_put(path, PATH_SOURCE_BY_COUNTER, hw_get(chosen, PATH_SOURCE_BY_COUNTER));
	}
	if (service == SERVICE_MLX)
		return 0;
	hw_put(&path->address, ADDRESS_HAS_GRH, 1);
	if (service != SERVICE_UD)
		return put_connection(vport, path, chosen);
	/* Nobody sees its address vectors, so all its datagrams come from its first GID. */
	hw_put(&path->address, ADDRESS_FORCE_GID, 1);
	hw_put(&path->address, ADDRESS_GID_INDEX,
	       hermon_eth_first_gid(vport->sw->port, vport->vf->function));
	return 0;
}

static bool receive(struct hermon_switch *sw, const struct ib_wc *wc, const struct ib_grh *grh,
		    struct ib_mad *mad)
{
	struct hw_tunnel_arrival header = { .source_qp = cpu_to_be32(wc->src_qp) };
	u16 vlan = wc->wc_flags & IB_WC_WITH_VLAN && wc->vlan_id < VLAN_N_VID ? wc->vlan_id : 0;
	struct hermon_vport *vport;
	struct in6_addr gid;

	if (!grh)
		return false;
	memcpy(&gid, &grh->dgid, sizeof(gid));
	vport = hermon_switch_vport(sw, hermon_eth_gid_owner(sw->port, &gid));
	if (!vport)
		return false;
	if (mad->mad_hdr.mgmt_class != IB_MGMT_CLASS_CM || !READ_ONCE(vport->up) ||
	    (forces_tag(&vport->settings) && vlan != vport->settings.vlan))
		return true;
	if (!vlan || forces_tag(&vport->settings))
		vlan = TUNNEL_UNTAGGED;
	header.service_level = cpu_to_be16(vlan);
	memcpy(header.mac_start, wc->smac, sizeof(header.mac_start));
	memcpy(&header.source_lid, wc->smac + sizeof(header.mac_start), sizeof(header.source_lid));
	hermon_tunnel_send(vport, &header, grh, mad);
	return true;
}

/* From the administrator's address: the others may change meanwhile, and the peer goes by the GID. */
static void forward(struct hermon_vport *vport, struct hermon_outgoing *outgoing)
{
	const struct hermon_vf_settings *settings = &vport->settings;
	const struct hw_av *chosen = &outgoing->header.av;
	u32 index = hw_get(&chosen->address, ADDRESS_GID_INDEX);
	struct hermon_departure departure = { .ethernet = outgoing->header.ethernet };
	u16 tag = be16_to_cpu(departure.ethernet.tag);
	struct in6_addr gid;

	if (outgoing->mad.mad_hdr.mgmt_class != IB_MGMT_CLASS_CM ||
	    index >= hermon_eth_function_gids(vport->vf->hdev) ||
	    !is_valid_ether_addr(departure.ethernet.mac))
		return;
	gid = hermon_eth_gid(vport->sw->port,
			     hermon_eth_first_gid(vport->sw->port, vport->vf->function) + index);
	memcpy(&departure.source, &gid, sizeof(gid));
	u64_to_ether_addr(settings->mac, departure.source_mac);
	hermon_copy_destination(&departure.av.address, &chosen->address);
	if (forces_tag(settings))
		tag = settings->priority << VLAN_PRIO_SHIFT | settings->vlan;
	if (tag != TUNNEL_UNTAGGED) {
		hw_put(&departure.av, AV_TAGGED, 1);
		hw_put(&departure.av, AV_PRIORITY, tag >> VLAN_PRIO_SHIFT);
	}
	departure.ethernet.tag = cpu_to_be16(tag);
	hermon_switch_send(vport, &departure, &outgoing->mad);
}

const struct hermon_vlink hermon_vlink_eth = {
	.ethernet = true,
	.follow = follow,
	.needs_restart = needs_restart,
	.apply = apply,
	.forget = forget,
	.put_path = put_path,
	.receive = receive,
	.forward = forward,
};
