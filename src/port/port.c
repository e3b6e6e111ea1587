// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ports as a whole: gives each the operations for its type of link, and calls them. */

#include <linux/if_ether.h>
#include <hermon/hw/qp.h>
#include "private.h"

/* A path has 7 bits for each index. */
#define MAX_LOG_TABLE	7U
/* Above that of every known card. */
#define MAX_ETH_MTU	12000U

struct hermon_port *hermon_port(const struct hermon_dev *hdev, u32 number)
{
	return &hdev->ports->ports[number - 1];
}

u32 hermon_port_number(const struct hermon_port *port)
{
	return port->number;
}

enum hermon_link_type hermon_port_link_type(const struct hermon_port *port)
{
	return port->ops ? port->ops->type : HERMON_LINK_NONE;
}

void hermon_port_limit_mtu(struct hermon_port *port, u8 mtu)
{
	port->mtu_limit = mtu;
}

void hermon_ports_listen(struct hermon_dev *hdev, struct notifier_block *listener)
{
	atomic_notifier_chain_register(&hdev->ports->on_change, listener);
}

void hermon_ports_unlisten(struct hermon_dev *hdev, struct notifier_block *listener)
{
	atomic_notifier_chain_unregister(&hdev->ports->on_change, listener);
}

u32 hermon_port_gids(const struct hermon_port *port)
{
	return port->gids;
}

u32 hermon_port_counter_set(const struct hermon_port *port)
{
	return port->counter_set;
}

int hermon_port_read_counter_set(struct hermon_port *port, struct hw_counter_set *counters)
{
	if (port->counter_set == PATH_NO_COUNTER_SET)
		return -EOPNOTSUPP;
	return hermon_command(port->hdev, .op = CMD_QUERY_IF_STAT, .in_mod = port->counter_set,
			      HERMON_OUT(*counters));
}

int hermon_port_query(struct hermon_port *port, struct hw_query_port *box)
{
	int err = hermon_command(port->hdev, .op = CMD_QUERY_PORT, .in_mod = port->number,
				 HERMON_OUT(*box));

	if (err)
		return err;
	port->max_mtu = clamp_t(u32, hw_get(box, PORT_MAX_MTU), IB_MTU_256, IB_MTU_4096);
	port->gids = 1U << min(hw_get(box, PORT_LOG_GIDS), MAX_LOG_TABLE);
	port->pkeys = 1U << min(hw_get(box, PORT_LOG_PKEYS), MAX_LOG_TABLE);
	port->macs = 1U << min(hw_get(box, PORT_LOG_MACS), MAX_LOG_TABLE);
	port->vlans = 1U << min(hw_get(box, PORT_LOG_VLANS), MAX_LOG_TABLE);
	port->max_eth_mtu = clamp_t(u32, hw_get(box, PORT_ETHERNET_MTU), ETH_DATA_LEN, MAX_ETH_MTU);
	port->mac = hw_get64(box, PORT_MAC) & GENMASK_ULL(47, 0);
	return hermon_port_read_type(port, box);
}

void hermon_ports_choose_ops(struct hermon_dev *hdev, const struct hermon_table_ops *tables)
{
	struct hermon_port *port;

	hdev->ethernet = false;
	/* In case the card had more ports before a reset. */
	hermon_port(hdev, HERMON_MAX_PORTS)->ops = NULL;
	for_each_port(hdev, port) {
		bool ethernet = hermon_port_next_type(port) == HERMON_LINK_ETHERNET;

		port->ops = ethernet ? &hermon_eth_port_ops : &hermon_ib_port_ops;
		port->tables = tables;
		hdev->ethernet |= ethernet;
	}
}

int hermon_ports_query(struct hermon_dev *hdev)
{
	struct hw_query_port box;
	struct hermon_port *port;
	int err;

	for_each_port(hdev, port) {
		err = hermon_port_query(port, &box);
		if (err)
			return err;
	}
	hermon_ports_choose_ops(hdev, &hermon_own_tables);
	/* The other GIDs are the virtual functions'. */
	for_each_port(hdev, port)
		if (port->ops->type == HERMON_LINK_ETHERNET)
			port->gids = PORT_TABLE_ENTRIES - hdev->vfs * hermon_eth_function_gids(hdev);
		else if (hdev->vfs)
			port->gids = 1;
	return 0;
}

int hermon_ports_configure(struct hermon_dev *hdev)
{
	struct hermon_port *port;
	int err;

	for_each_port(hdev, port) {
		err = port->ops->configure(port);
		if (err)
			return err;
	}
	return 0;
}

static int on_event(struct notifier_block *listener, unsigned long type, void *data)
{
	struct hermon_dev *hdev = container_of(listener, struct hermon_ports, event_listener)->hdev;
	const struct hw_eqe *eqe = data;
	struct hermon_port *port;
	u32 number;

	if (type == EVENT_EQ_OVERFLOW) {
		for_each_port(hdev, port)
			port->ops->event(port, NULL);
		return NOTIFY_OK;
	}
	if (type != EVENT_PORT_STATE && type != EVENT_PORT_CHANGE)
		return NOTIFY_DONE;
	number = type == EVENT_PORT_STATE ? hw_get(eqe, EQE_STATE_PORT) : hw_get(eqe, EQE_PORT);
	if (number < 1 || number > hdev->caps.ports)
		return NOTIFY_BAD;
	port = hermon_port(hdev, number);
	if (type == EVENT_PORT_STATE) {
		WRITE_ONCE(port->up, hw_get(eqe, EQE_SUBTYPE) == PORT_STATE_ACTIVE);
		hermon_sensing_resume(port);
	}
	return port->ops->event(port, eqe) ? NOTIFY_OK : NOTIFY_BAD;
}

int hermon_ports_start(struct hermon_dev *hdev)
{
	struct hermon_port *port;
	int err;

	err = hermon_node_read(hermon_port(hdev, 1));
	if (err)
		return err;
	for_each_port(hdev, port) {
		port->counter_set = port->tables->get_counter_set(port, false);
		err = port->ops->start(port);
		if (err)
			goto stop;
	}
	for_each_port(hdev, port) {
		port->up = false;
		hermon_sensing_resume(port);
	}
	hermon_port_events_listen(hdev, &hdev->ports->event_listener);
	return 0;

stop:
	while (port-- != hdev->ports->ports)
		port->ops->stop(port);
	return err;
}

void hermon_ports_stop(struct hermon_dev *hdev)
{
	struct hermon_port *port;

	hermon_port_events_unlisten(hdev, &hdev->ports->event_listener);
	for_each_port(hdev, port) {
		port->ops->stop(port);
		cancel_delayed_work_sync(&port->sense_work);
	}
}

int hermon_ports_open(struct hermon_dev *hdev)
{
	struct hermon_port *port;
	int err;

	for_each_port(hdev, port) {
		err = port->ops->open(port);
		if (err)
			return err;
	}
	/* Opening a port may change the clock's rate. */
	return hermon_query_clock(hdev);
}

void hermon_ports_close(struct hermon_dev *hdev)
{
	struct hermon_port *port;

	for_each_port(hdev, port)
		port->ops->close(port);
}

int hermon_ports_create(struct hermon_dev *hdev)
{
	struct hermon_ports *ports = kvzalloc(sizeof(*ports), GFP_KERNEL);
	unsigned int i;

	if (!ports)
		return -ENOMEM;
	ports->hdev = hdev;
	ports->event_listener.notifier_call = on_event;
	ATOMIC_INIT_NOTIFIER_HEAD(&ports->on_change);
	for (i = 0; i < HERMON_MAX_PORTS; i++) {
		ports->ports[i].hdev = hdev;
		ports->ports[i].number = i + 1;
		mutex_init(&ports->ports[i].lock);
		hermon_sensing_init(&ports->ports[i]);
	}
	hdev->ports = ports;
	return 0;
}
