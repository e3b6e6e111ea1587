// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ties the network devices to the adapter: they come and go with their ports, and follow resets. */

#include "private.h"

static struct hermon_net *net_at(struct hermon_nets *nets, u32 port)
{
	return rtnl_dereference(nets->ports[port - 1]);
}

struct net_device *hermon_net_get(const struct hermon_dev *hdev, u32 port)
{
	struct net_device *netdev = NULL;
	struct hermon_net *net;

	rcu_read_lock();
	net = rcu_dereference(hdev->nets->ports[port - 1]);
	if (net && net->netdev->reg_state == NETREG_REGISTERED)
		netdev = net->netdev;
	dev_hold(netdev);
	rcu_read_unlock();
	return netdev;
}

static int on_port_event(struct notifier_block *listener, unsigned long event, void *port)
{
	struct hermon_net *net = container_of(listener, struct hermon_net, port_listener);

	if (port == net->port && event == PORT_EVENT_ACTIVE && !hermon_failed(net->hdev))
		netif_carrier_on(net->netdev);
	if (port == net->port && event == PORT_EVENT_DOWN)
		netif_carrier_off(net->netdev);
	return NOTIFY_OK;
}

/* At once, for bonds: the client may stop much later, behind a consumer of the RDMA device. */
static int on_failure(struct notifier_block *listener, unsigned long notice, void *data)
{
	struct hermon_nets *nets = container_of(listener, struct hermon_nets, failure_listener);
	struct hermon_net *net;
	unsigned int i;

	if (!nets->hdev->ethernet && !nets->hdev->ipoib_offload)
		return NOTIFY_DONE;
	/* Whoever rings a doorbell, reads the clock or reports a link has then seen the failure. */
	synchronize_rcu_expedited();
	rcu_read_lock();
	for (i = 0; i < HERMON_MAX_PORTS; i++) {
		net = rcu_dereference(nets->ports[i]);
		if (net)
			netif_carrier_off(net->netdev);
	}
	rcu_read_unlock();
	return NOTIFY_OK;
}

/* The card has one VXLAN port for both of its own. */
static int set_tunnels(struct net_device *netdev, unsigned int table)
{
	struct hermon_nets *nets = to_net(netdev)->hdev->nets;
	struct udp_tunnel_info tunnel;
	int err = 0;

	udp_tunnel_nic_get_port(netdev, table, 0, &tunnel);
	WRITE_ONCE(nets->vxlan_port, 0);
	if (nets->has_key)
		err = hermon_eth_set_vxlan_port(nets->hdev, ntohs(tunnel.port));
	if (err && !hermon_failed(nets->hdev))
		return err;
	WRITE_ONCE(nets->vxlan_port, ntohs(tunnel.port));
	return 0;
}

static void unpublish(struct hermon_nets *nets, struct hermon_net *net)
{
	unsigned int i;

	RCU_INIT_POINTER(nets->ports[hermon_port_number(net->port) - 1], NULL);
	synchronize_net();
	for (i = 0; i < HERMON_MAX_PORTS; i++)
		if (rcu_access_pointer(nets->ports[i]))
			return;
	hermon_clock_unregister(nets);
}

int hermon_net_add(struct hermon_dev *hdev, u32 port, struct devlink_port *devlink_port)
{
	struct hermon_nets *nets = hdev->nets;
	struct hermon_net *net;
	int err;

	if (rcu_access_pointer(nets->ports[port - 1]))
		return 0;
	net = hermon_net_alloc(hdev, port);
	if (!net)
		return -ENOMEM;
	net->started = true;
	net->devlink_port = devlink_port;
	net->port_listener.notifier_call = on_port_event;
	hermon_ports_listen(hdev, &net->port_listener);
	compat_link_devlink_port(net->netdev, devlink_port);

	rtnl_lock();
	hermon_clock_register(nets);
	rcu_assign_pointer(nets->ports[port - 1], net);
	err = register_netdevice(net->netdev);
	if (err)
		unpublish(nets, net);
	rtnl_unlock();
	if (!err)
		return 0;
	compat_unlink_devlink_port(devlink_port);
	hermon_ports_unlisten(hdev, &net->port_listener);
	hermon_net_free(net);
	return err;
}

void hermon_net_remove(struct hermon_dev *hdev, u32 port)
{
	/* The caller keeps this apart from hermon_net_add(). */
	struct hermon_net *net = rcu_dereference_protected(hdev->nets->ports[port - 1], true);

	if (!net)
		return;
	compat_unlink_devlink_port(net->devlink_port);
	rtnl_lock();
	unregister_netdevice(net->netdev);
	unpublish(hdev->nets, net);
	rtnl_unlock();
	hermon_ports_unlisten(hdev, &net->port_listener);
	hermon_net_free(net);
}

static void stop_locked(struct hermon_dev *hdev)
{
	struct hermon_nets *nets = hdev->nets;
	u32 port;

	for (port = 1; port <= HERMON_MAX_PORTS; port++) {
		if (!net_at(nets, port))
			continue;
		hermon_net_down(net_at(nets, port));
		net_at(nets, port)->started = false;
	}
	hermon_clock_follow(nets, false);
	if (nets->has_key)
		hermon_domain_destroy(hdev, &nets->domain);
	nets->has_key = false;
}

static void stop(struct hermon_dev *hdev)
{
	if (!hdev->ethernet)
		return;
	rtnl_lock();
	stop_locked(hdev);
	rtnl_unlock();
}

/* A device whose port has just become InfiniBand stays stopped, and is about to be removed. */
static int start(struct hermon_dev *hdev)
{
	struct hermon_nets *nets = hdev->nets;
	u32 port;
	int err;

	if (!hdev->ethernet)
		return 0;
	rtnl_lock();
	hermon_clock_follow(nets, true);
	err = hermon_domain_create(hdev, &nets->domain);
	nets->has_key = !err;
	if (!err && nets->vxlan_port)
		err = hermon_eth_set_vxlan_port(hdev, nets->vxlan_port);
	for (port = 1; port <= HERMON_MAX_PORTS && !err; port++) {
		struct hermon_net *net = net_at(nets, port);

		if (!net || !hermon_link_is_ours(net->port))
			continue;
		hermon_net_follow_address(net);
		net->started = true;
		net->settings.mtu = net->config.mtu;
		err = hermon_eth_configure(net->port, &net->settings);
		if (!err && netif_running(net->netdev))
			err = hermon_net_up(net);
	}
	if (err)
		stop_locked(hdev);
	rtnl_unlock();
	return err;
}

int hermon_net_follow_clock(struct hermon_dev *hdev)
{
	if (hdev->ethernet)
		hermon_clock_follow(hdev->nets, true);
	return 0;
}

static int attach(struct hermon_dev *hdev)
{
	struct hermon_nets *nets = kvzalloc(sizeof(*nets), GFP_KERNEL);

	if (!nets)
		return -ENOMEM;
	nets->hdev = hdev;
	nets->tunnels = (struct udp_tunnel_nic_info){
		.sync_table = set_tunnels, .shared = &nets->tunnel_users,
		.flags = COMPAT_TUNNEL_MAY_SLEEP | UDP_TUNNEL_NIC_INFO_IPV4_ONLY,
		.tables = { { .n_entries = 1, .tunnel_types = UDP_TUNNEL_TYPE_VXLAN } },
	};
	hermon_clock_init(nets);
	nets->failure_listener.notifier_call = on_failure;
	hermon_failure_listen(hdev, &nets->failure_listener);
	hdev->nets = nets;
	return 0;
}

static void detach(struct hermon_dev *hdev)
{
	hermon_failure_unlisten(hdev, &hdev->nets->failure_listener);
	kvfree(hdev->nets);
}

const struct hermon_client hermon_net_client = {
	.attach = attach,
	.detach = detach,
	.start = start,
	.stop = stop,
};
