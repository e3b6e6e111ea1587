// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the RDMA device does for virtual functions: it lends QP1, and IPoIB shows their settings. */

#include "../device.h"

/* The RDMA core makes handles only from its own GIDs, and has none of a virtual function's. */
struct relayed {
	struct hermon_ah ah;
	struct ib_gid_attr source;
};

static void free_relayed(struct ib_mad_send_buf *buf)
{
	kfree(container_of(to_ah(buf->ah), struct relayed, ah));
	ib_free_send_mad(buf);
}

static void on_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	hermon_switch_sent(wc->send_buf->context[0]);
	free_relayed(wc->send_buf);
}

static void address(struct hermon_ib_port *port, struct relayed *relayed,
		    const struct hermon_departure *departure)
{
	struct hermon_ah *ah = &relayed->ah;

	relayed->source.gid = departure->source;
	relayed->source.gid_type = port->link->has_lids ? IB_GID_TYPE_IB : IB_GID_TYPE_ROCE;
	ah->ibah.device = &port->ib->ibdev;
	ah->ibah.pd = port->relay->qp->pd;
	ah->ibah.type = rdma_ah_find_type(ah->ibah.device, port->number);
	ah->ibah.sgid_attr = &relayed->source;
	ah->av = departure->av;
	ah->ethernet = departure->ethernet;
	memcpy(ah->source_mac, departure->source_mac, ETH_ALEN);
}

static int send(struct hermon_wire *wire, const struct hermon_departure *departure,
		const struct ib_mad *mad, void *cookie)
{
	struct hermon_ib_port *port = container_of(wire, struct hermon_ib_port, wire);
	struct relayed *relayed = kzalloc(sizeof(*relayed), GFP_KERNEL);
	struct ib_mad_send_buf *buf;
	int err;

	if (!relayed)
		return -ENOMEM;
	buf = ib_create_send_mad(port->relay, 1, departure->pkey_index, 0, IB_MGMT_MAD_HDR,
				 IB_MGMT_MAD_DATA, GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf)) {
		kfree(relayed);
		return PTR_ERR(buf);
	}
	address(port, relayed, departure);
	buf->ah = &relayed->ah.ibah;
	buf->context[0] = cookie;
	memcpy(buf->mad, mad, sizeof(*mad));
	err = ib_post_send_mad(buf, NULL);
	if (err)
		free_relayed(buf);
	return err;
}

static void remove_relays(struct ib_device *ibdev, void *unused)
{
	struct hermon_ib *ib = to_ib(ibdev);
	struct hermon_ib_port *port;

	for (port = ib->ports; port < ib->ports + ib->caps->ports; port++) {
		if (!port->relay)
			continue;
		hermon_switch_connect(ib->hdev, port->number, NULL);
		ib_unregister_mad_agent(port->relay);
		port->relay = NULL;
	}
}

static int add_relays(struct ib_device *ibdev)
{
	struct hermon_ib *ib = to_ib(ibdev);
	struct hermon_ib_port *port;
	struct ib_mad_agent *agent;

	if (ibdev->ops.owner != THIS_MODULE || !ib->hdev->vfs)
		return -EOPNOTSUPP;
	for (port = ib->ports; port < ib->ports + ib->caps->ports; port++) {
		if (!hermon_may_name_port(ib, port->number))
			continue;
		agent = ib_register_mad_agent(ibdev, port->number, IB_QPT_GSI, NULL, 0, on_sent,
					      NULL,
					      NULL, 0);
		if (IS_ERR(agent)) {
			ibdev_err(ibdev, "cannot relay the virtual functions' MADs: %pe\n", agent);
			remove_relays(ibdev, NULL);
			return PTR_ERR(agent);
		}
		port->relay = agent;
		port->wire.send = send;
		hermon_switch_connect(ib->hdev, port->number, &port->wire);
	}
	return 0;
}

/* A client, for the same reason as the traps'. */
struct ib_client hermon_relay_client = {
	.name = KBUILD_MODNAME "_relay", .add = add_relays, .remove = remove_relays,
};

static int get_vf_config(struct ib_device *ibdev, int vf, u32 port, struct ifla_vf_info *info)
{
	struct hermon_vf_settings settings;
	int err = hermon_vf_get(to_ib(ibdev)->hdev, vf, port, &settings);

	if (!err)
		info->linkstate = settings.link_state;
	return err;
}

static int get_vf_guid(struct ib_device *ibdev, int vf, u32 port, struct ifla_vf_guid *node,
		       struct ifla_vf_guid *own)
{
	struct hermon_vf_settings settings;
	int err = hermon_vf_get(to_ib(ibdev)->hdev, vf, port, &settings);

	if (err)
		return err;
	node->guid = settings.node_guid;
	own->guid = settings.port_guid;
	return 0;
}

static int set_vf_guid(struct ib_device *ibdev, int vf, u32 port, u64 guid, int type)
{
	struct hermon_vf_settings settings = { .node_guid = guid, .port_guid = guid };

	return hermon_vf_set(to_ib(ibdev)->hdev, vf, port,
			     type == IFLA_VF_IB_NODE_GUID ? VF_NODE_GUID : VF_PORT_GUID, &settings);
}

/* A port has no address without a subnet manager, so it cannot be forced up. */
static int set_vf_link_state(struct ib_device *ibdev, int vf, u32 port, int state)
{
	struct hermon_vf_settings settings = { .link_state = state };

	if (state != IFLA_VF_LINK_STATE_AUTO && state != IFLA_VF_LINK_STATE_DISABLE)
		return -EOPNOTSUPP;
	return hermon_vf_set(to_ib(ibdev)->hdev, vf, port, VF_LINK_STATE, &settings);
}

const struct ib_device_ops hermon_vf_ops = {
	.get_vf_config = get_vf_config,
	.get_vf_guid = get_vf_guid,
	.set_vf_guid = set_vf_guid,
	.set_vf_link_state = set_vf_link_state,
};
