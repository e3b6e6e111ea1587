// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives each port the table for its type of link, calls it for the core, and passes events on. */

#include <rdma/ib_cache.h>
#include "../device.h"

#define QUIET_JIFFIES	HZ

static struct ib_port_cache read_cache(struct hermon_ib_port *port)
{
	struct ib_device *ibdev = &port->ib->ibdev;
	struct ib_port_cache cache;

	read_lock_irq(&ibdev->cache_lock);
	cache = ibdev->port_data[port->number].cache;
	read_unlock_irq(&ibdev->cache_lock);
	return cache;
}

static bool cache_matches(struct hermon_ib_port *port, bool active, u32 lmc)
{
	struct ib_port_cache cache = read_cache(port);

	return (cache.port_state == IB_PORT_ACTIVE) == active &&
	       (!port->link->has_lids || cache.lmc == lmc);
}

/* Consumers have had the right events, so this needs no other. Returns whether it had to act. */
static bool correct_state_and_lmc(struct hermon_ib_port *port)
{
	struct ib_device *ibdev = &port->ib->ibdev;
	struct ib_port_attr attr;

	if (cache_matches(port, READ_ONCE(port->active), hermon_port_lmc(port->hw)) ||
	    ib_query_port(ibdev, port->number, &attr) ||
	    cache_matches(port, attr.state == IB_PORT_ACTIVE, attr.lmc))
		return false;
	write_lock_irq(&ibdev->cache_lock);
	ibdev->port_data[port->number].cache.port_state = attr.state;
	ibdev->port_data[port->number].cache.lmc = attr.lmc;
	write_unlock_irq(&ibdev->cache_lock);
	return true;
}

/* The core updates its GIDs under a lock, so they have the right prefix. Returns as above. */
static bool correct_prefix(struct hermon_ib_port *port)
{
	struct ib_event event = {
		.device = &port->ib->ibdev, .element.port_num = port->number,
		.event = IB_EVENT_GID_CHANGE,
	};
	union ib_gid gid;

	if (!port->link->has_lids || rdma_query_gid(event.device, port->number, 0, &gid) ||
	    read_cache(port).subnet_prefix == be64_to_cpu(gid.global.subnet_prefix))
		return false;
	/* Only this event reads the prefix again, and checks partitions' security against it. */
	ib_dispatch_event(&event);
	return true;
}

/*
 * For each event the core queries the port, may read a whole table, and then caches the state,
 * LMC and subnet prefix that it saw. Events are handled side by side, so a slow one can overwrite
 * newer values. The connection manager then passes over a working port, or MADs lose their answers.
 */
static void check_cache(struct work_struct *work)
{
	struct hermon_ib_port *port = container_of(work, struct hermon_ib_port, check_work.work);

	/* A correction may itself have overwritten a newer value, so another look follows it. */
	if (time_before(jiffies, READ_ONCE(port->table_read_at) + QUIET_JIFFIES) ||
	    correct_state_and_lmc(port) || correct_prefix(port))
		queue_delayed_work(system_long_wq, &port->check_work, QUIET_JIFFIES);
}

static const struct hermon_link *link_of(struct hermon_dev *hdev, u32 number)
{
	enum hermon_link_type type = hermon_port_link_type(hermon_port(hdev, number));

	if (type == HERMON_LINK_IB)
		return hdev->caps.port_owner ? &hermon_link_ib : &hermon_link_virtual_ib;
	if (type == HERMON_LINK_ETHERNET && hermon_can(&hdev->caps, CAN_ROCE) &&
	    IS_ENABLED(CONFIG_PAGE_POOL))
		return &hermon_link_roce;
	return &hermon_link_none;
}

bool hermon_links_exist(struct hermon_dev *hdev)
{
	return link_of(hdev, 1) != &hermon_link_none || link_of(hdev, 2) != &hermon_link_none;
}

void hermon_links_init(struct hermon_ib *ib)
{
	u32 number;

	for (number = 1; number <= HERMON_MAX_PORTS; number++) {
		struct hermon_ib_port *port = hermon_ib_port(ib, number);

		port->ib = ib;
		port->number = number;
		port->hw = hermon_port(ib->hdev, number);
		port->link = link_of(ib->hdev, number);
		mutex_init(&port->agents_lock);
		port->table_read_at = jiffies;
		INIT_DELAYED_WORK(&port->check_work, check_cache);
		port->link->init(port);
	}
}

static const enum ib_event_type event_types[] = {
	[PORT_EVENT_ACTIVE]	= IB_EVENT_PORT_ACTIVE,
	[PORT_EVENT_DOWN]	= IB_EVENT_PORT_ERR,
	[PORT_EVENT_LID]	= IB_EVENT_LID_CHANGE,
	[PORT_EVENT_GIDS]	= IB_EVENT_GID_CHANGE,
	[PORT_EVENT_PKEYS]	= IB_EVENT_PKEY_CHANGE,
	[PORT_EVENT_REREGISTER]	= IB_EVENT_CLIENT_REREGISTER,
	[PORT_EVENT_MANAGER]	= IB_EVENT_SM_CHANGE,
};

static void dispatch(struct hermon_ib_port *port, enum hermon_port_event type)
{
	struct ib_event event = {
		.device = &port->ib->ibdev, .element.port_num = port->number,
		.event = event_types[type],
	};

	ib_dispatch_event(&event);
	mod_delayed_work(system_long_wq, &port->check_work, QUIET_JIFFIES);
}

static int on_event(struct notifier_block *listener, unsigned long type, void *hw)
{
	struct hermon_ib *ib = container_of(listener, struct hermon_ib, port_listener);
	struct hermon_ib_port *port = hermon_ib_port(ib, hermon_port_number(hw));
	unsigned long flags;

	if (type >= ARRAY_SIZE(event_types) || !hermon_may_name_port(ib, port->number))
		return NOTIFY_DONE;
	spin_lock_irqsave(&ib->events_lock, flags);
	if (type == PORT_EVENT_ACTIVE || type == PORT_EVENT_DOWN)
		WRITE_ONCE(port->active, type == PORT_EVENT_ACTIVE);
	if (ib->passes_events)
		dispatch(port, type);
	else
		__set_bit(type, &port->held_events);
	spin_unlock_irqrestore(&ib->events_lock, flags);
	return NOTIFY_OK;
}

/* A virtual function's port may change while consumers take their first look at it. */
void hermon_link_events_hold(struct hermon_ib *ib)
{
	spin_lock_init(&ib->events_lock);
	ib->port_listener.notifier_call = on_event;
	hermon_ports_listen(ib->hdev, &ib->port_listener);
}

void hermon_link_events_start(struct hermon_ib *ib)
{
	struct hermon_ib_port *port;
	unsigned int type;

	spin_lock_irq(&ib->events_lock);
	for (port = ib->ports; port < ib->ports + HERMON_MAX_PORTS; port++) {
		type = PORT_EVENT_DOWN;
		for_each_set_bit_from(type, &port->held_events, ARRAY_SIZE(event_types))
			dispatch(port, type);
		if (port->active)
			dispatch(port, PORT_EVENT_ACTIVE);
	}
	ib->passes_events = true;
	spin_unlock_irq(&ib->events_lock);
}

void hermon_link_events_stop(struct hermon_ib *ib)
{
	u32 number;

	hermon_ports_unlisten(ib->hdev, &ib->port_listener);
	for (number = 1; number <= HERMON_MAX_PORTS; number++)
		cancel_delayed_work_sync(&hermon_ib_port(ib, number)->check_work);
}

static struct hermon_ib_port *port_of(struct ib_device *ibdev, u32 number)
{
	return hermon_ib_port(to_ib(ibdev), number);
}

static enum rdma_link_layer get_link_layer(struct ib_device *ibdev, u32 number)
{
	/* rdma_port_get_link_layer() does not check the number. */
	if (!rdma_is_port_valid(ibdev, number))
		return IB_LINK_LAYER_UNSPECIFIED;
	return port_of(ibdev, number)->link->layer;
}

static int get_immutable(struct ib_device *ibdev, u32 number, struct ib_port_immutable *immutable)
{
	struct hermon_ib_port *port = port_of(ibdev, number);

	port->link->get_immutable(port, immutable);
	return 0;
}

static int query_port(struct ib_device *ibdev, u32 number, struct ib_port_attr *attr)
{
	struct hermon_ib_port *port = port_of(ibdev, number);

	return port->link->query_port(port, attr);
}

static int modify_port(struct ib_device *ibdev, u32 number, int mask, struct ib_port_modify *change)
{
	struct hermon_ib_port *port = port_of(ibdev, number);

	if (mask & ~IB_PORT_RESET_QKEY_CNTR)
		return -EOPNOTSUPP;
	return port->link->modify_port(port, mask, change);
}

static int query_gid(struct ib_device *ibdev, u32 number, int index, union ib_gid *gid)
{
	struct hermon_ib_port *port = port_of(ibdev, number);

	WRITE_ONCE(port->table_read_at, jiffies);
	return port->link->query_gid(port, index, gid);
}

static int query_pkey(struct ib_device *ibdev, u32 number, u16 index, u16 *pkey)
{
	struct hermon_ib_port *port = port_of(ibdev, number);

	WRITE_ONCE(port->table_read_at, jiffies);
	return port->link->query_pkey(port, index, pkey);
}

static int process_mad(struct ib_device *ibdev, int flags, u32 number, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_bytes, u16 *out_pkey_index)
{
	struct hermon_ib_port *port = port_of(ibdev, number);

	if (port->ib->hdev->vfs && wc && hermon_switch_receive(port->ib->hdev, number, wc, grh, in))
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	return port->link->process_mad(port, flags, wc, grh, in, out);
}

/* Not ib_device_set_netdev(): newer kernels would take IPoIB's state for the port's. */
static struct net_device *get_netdev(struct ib_device *ibdev, u32 number)
{
	struct hermon_ib_port *port = port_of(ibdev, number);

	return port->link->get_netdev(port);
}

const struct ib_device_ops hermon_port_verbs = {
	.get_netdev = get_netdev,
	.get_link_layer = get_link_layer,
	.get_port_immutable = get_immutable,
	.query_port = query_port,
	.modify_port = modify_port,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.process_mad = process_mad,
};
