// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Chooses each port's type of link: the operator's choice, else what the card senses at the
 * far end, else what it stores. A type holds from one start of the adapter to the next.
 */

#include "private.h"

#define SENSE_JIFFIES		(3 * HZ)
/* Or two cards that sense each other could swap their types for ever. */
#define SENSE_JITTER_JIFFIES	HZ
#define BOTH_TYPES		(BIT(HERMON_LINK_IB) | BIT(HERMON_LINK_ETHERNET))
/* The cards before ConnectX-3 have ids from here on, and sense without saying so. */
#define FIRST_OLD_DEVICE	0x6000

bool hermon_port_can(const struct hermon_port *port, enum hermon_link_type type)
{
	return port->types & BIT(type);
}

static bool can_sense(const struct hermon_port *port)
{
	const struct hermon_dev *hdev = port->hdev;

	return port->types == BOTH_TYPES && hermon_can(&hdev->caps, CAN_MIX_PORTS) &&
	       (hermon_can(&hdev->caps, CAN_SENSE) || hdev->pdev->device >= FIRST_OLD_DEVICE);
}

int hermon_port_sense(struct hermon_port *port)
{
	struct hermon_cmd cmd = {
		.op = CMD_SENSE_PORT, .in_mod = port->number, .expect = { STATUS_BAD_OPCODE },
	};
	int err;

	if (!can_sense(port))
		return -EOPNOTSUPP;
	err = hermon_cmd_run(port->hdev, &cmd);
	if (err)
		return err;
	if (cmd.result == SENSED_INFINIBAND)
		return HERMON_LINK_IB;
	return cmd.result == SENSED_ETHERNET ? HERMON_LINK_ETHERNET : HERMON_LINK_NONE;
}

/* With nothing at the far end, a port keeps the type that it had before a reset. */
int hermon_port_read_type(struct hermon_port *port, const struct hw_query_port *box)
{
	int sensed;

	port->types = (hw_get(box, PORT_INFINIBAND) ? BIT(HERMON_LINK_IB) : 0) |
		      (hw_get(box, PORT_ETHERNET) ? BIT(HERMON_LINK_ETHERNET) : 0);
	if (!port->types) {
		dev_err(port->hdev->dev, "port %u can do neither InfiniBand nor Ethernet\n",
			port->number);
		return -ENODEV;
	}
	port->senses = can_sense(port) && hw_get(box, PORT_ADVISES_SENSING);
	if (port->types != BOTH_TYPES)
		port->automatic = __ffs(port->types);
	else if (!port->automatic || !port->senses)
		port->automatic = hw_get(box, PORT_SUGGESTS_ETHERNET) ? HERMON_LINK_ETHERNET :
									HERMON_LINK_IB;
	sensed = port->senses && !port->chosen ? hermon_port_sense(port) : HERMON_LINK_NONE;
	if (sensed > HERMON_LINK_NONE)
		port->automatic = sensed;
	return 0;
}

static enum hermon_link_type own_type(const struct hermon_port *port)
{
	return hermon_port_can(port, port->chosen) ? port->chosen : READ_ONCE(port->automatic);
}

enum hermon_link_type hermon_port_next_type(const struct hermon_port *port)
{
	const struct hermon_dev *hdev = port->hdev;
	const struct hermon_port *leader = &hdev->ports->ports[0], *other;

	if (hermon_can(&hdev->caps, CAN_MIX_PORTS) || port->types != BOTH_TYPES)
		return own_type(port);
	for_each_port(hdev, other)
		if (other->types != BOTH_TYPES)
			leader = other;
	return own_type(leader);
}

bool hermon_ports_would_change(const struct hermon_dev *hdev)
{
	const struct hermon_port *port;

	for_each_port(hdev, port)
		if (hermon_port_next_type(port) != port->ops->type)
			return true;
	return false;
}

enum hermon_link_type hermon_port_choice(const struct hermon_port *port)
{
	return port->chosen;
}

int hermon_port_choose(struct hermon_port *port, enum hermon_link_type type)
{
	bool alone = hermon_can(&port->hdev->caps, CAN_MIX_PORTS);
	struct hermon_port *each;

	for_each_port(port->hdev, each)
		if ((each == port || !alone) && type && !hermon_port_can(each, type))
			return -EOPNOTSUPP;
	for_each_port(port->hdev, each)
		if (each == port || !alone)
			WRITE_ONCE(each->chosen, type);
	return 0;
}

/* In any context. It goes on while the link is down, since the choice may change meanwhile. */
void hermon_sensing_resume(struct hermon_port *port)
{
	if (port->senses && !READ_ONCE(port->up) && !hermon_failed(port->hdev))
		queue_delayed_work(system_long_wq, &port->sense_work,
				   SENSE_JIFFIES + get_random_u32() % SENSE_JITTER_JIFFIES);
}

static void follow_far_end(struct work_struct *work)
{
	struct hermon_port *port = container_of(work, struct hermon_port, sense_work.work);
	int sensed = HERMON_LINK_NONE;

	if (!READ_ONCE(port->up) && !READ_ONCE(port->chosen))
		sensed = hermon_port_sense(port);
	if (sensed > HERMON_LINK_NONE && sensed != port->ops->type) {
		WRITE_ONCE(port->automatic, sensed);
		hermon_port_announce(port, PORT_EVENT_SENSED);
	}
	hermon_sensing_resume(port);
}

void hermon_sensing_init(struct hermon_port *port)
{
	INIT_DELAYED_WORK(&port->sense_work, follow_far_end);
}
