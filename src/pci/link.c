// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The ports as devlink shows them, and the choice of their types. A change of type restarts
 * the adapter. An Ethernet port's network device lives for as long as the port is listed so.
 */

#include <hermon/compat.h>
#include <hermon/net.h>
#include "adapter.h"

static const char *const type_names[] = {
	[HERMON_LINK_NONE] = "auto", [HERMON_LINK_IB] = "ib", [HERMON_LINK_ETHERNET] = "eth",
};

static bool is_listed(const struct devlink_port *port)
{
	return port->devlink;
}

static bool is_ethernet(struct hermon_adapter *adapter, u32 number)
{
	return hermon_port_link_type(hermon_port(&adapter->hdev, number)) == HERMON_LINK_ETHERNET;
}

void hermon_links_show_device(struct hermon_adapter *adapter, struct ib_device *ibdev)
{
	struct devlink_port *port;

	lockdep_assert_held(&adapter->lock);
	for (port = adapter->ports; port < adapter->ports + HERMON_MAX_PORTS; port++)
		if (port->type == DEVLINK_PORT_TYPE_IB && adapter->shown_device != ibdev)
			devlink_port_type_ib_set(port, ibdev);
	adapter->shown_device = ibdev;
}

bool hermon_links_are_stale(struct hermon_adapter *adapter)
{
	u32 number;

	for (number = 1; number <= adapter->hdev.caps.ports; number++)
		if (is_ethernet(adapter, number) ==
		    (adapter->ports[number - 1].type == DEVLINK_PORT_TYPE_IB))
			return true;
	return false;
}

static void unlist_port(struct hermon_adapter *adapter, u32 number)
{
	struct devlink_port *port = &adapter->ports[number - 1];

	if (!is_listed(port))
		return;
	hermon_net_remove(&adapter->hdev, number);
	devlink_port_type_clear(port);
	devl_port_unregister(port);
	memset(port, 0, sizeof(*port));
}

/* It has no attributes: those would go into the name that udev gives the interface. */
static int list_port(struct hermon_adapter *adapter, u32 number)
{
	struct devlink_port *port = &adapter->ports[number - 1];
	int err;

	/* devlink warns of a port that gets no type. */
	if (!IS_ENABLED(CONFIG_PAGE_POOL) && is_ethernet(adapter, number)) {
		dev_warn(adapter->hdev.dev, "port %u stays down: Ethernet needs a kernel with CONFIG_PAGE_POOL\n",
			 number);
		unlist_port(adapter, number);
		return 0;
	}
	if (!is_listed(port)) {
		err = compat_port_register(adapter->devlink, port, number, hermon_set_port_type);
		if (err) {
			memset(port, 0, sizeof(*port));
			return err;
		}
	}
	if (!is_ethernet(adapter, number)) {
		hermon_net_remove(&adapter->hdev, number);
		devlink_port_type_ib_set(port, NULL);
		return 0;
	}
	if (port->type == DEVLINK_PORT_TYPE_IB)
		devlink_port_type_clear(port);
	return hermon_net_add(&adapter->hdev, number, port);
}

int hermon_links_list(struct hermon_adapter *adapter)
{
	u32 number;
	int err = 0;

	lockdep_assert_held(&adapter->lock);
	for (number = 1; number <= adapter->hdev.caps.ports && !err; number++)
		err = list_port(adapter, number);
	return err;
}

void hermon_links_unlist(struct hermon_adapter *adapter)
{
	u32 number;

	mutex_lock(&adapter->lock);
	for (number = 1; number <= HERMON_MAX_PORTS; number++)
		unlist_port(adapter, number);
	adapter->described = false;
	mutex_unlock(&adapter->lock);
}

static int choose(struct hermon_adapter *adapter, u32 number, enum hermon_link_type type)
{
	struct hermon_dev *hdev = &adapter->hdev;
	int err = -EOPNOTSUPP;
	bool restart;

	mutex_lock(&adapter->lock);
	if (number <= hdev->caps.ports)
		err = hermon_port_choose(hermon_port(hdev, number), type);
	restart = !err && hermon_is_running(adapter) && hermon_ports_would_change(hdev);
	mutex_unlock(&adapter->lock);
	if (!restart)
		return err;
	/* If a consumer holds it up, the start says so. */
	hermon_stop(adapter, LEVEL_OWNED);
	return hermon_devlink_start(adapter, NULL);
}

int hermon_set_port_type(struct devlink_port *port, enum devlink_port_type type)
{
	static const enum hermon_link_type types[] = {
		[DEVLINK_PORT_TYPE_AUTO] = HERMON_LINK_NONE,
		[DEVLINK_PORT_TYPE_ETH] = HERMON_LINK_ETHERNET,
		[DEVLINK_PORT_TYPE_IB] = HERMON_LINK_IB,
	};

	if (type == DEVLINK_PORT_TYPE_NOTSET || type >= ARRAY_SIZE(types))
		return -EINVAL;
	/* The port would be unlisted under the caller. */
	if (type != DEVLINK_PORT_TYPE_IB && !IS_ENABLED(CONFIG_PAGE_POOL))
		return -EOPNOTSUPP;
	return choose(hermon_of_devlink(port->devlink), port->index, types[type]);
}

static u32 port_of(u32 id)
{
	return id - PARAM_PORT_1_TYPE + 1;
}

static int get_type(struct devlink *devlink, u32 id, COMPAT_GET_CONTEXT)
{
	struct hermon_port *port = hermon_port(&hermon_of_devlink(devlink)->hdev, port_of(id));

	strscpy(context->val.vstr, type_names[hermon_port_choice(port)], sizeof(context->val.vstr));
	return 0;
}

static int type_named(const char *name)
{
	return match_string(type_names, ARRAY_SIZE(type_names), name);
}

static int set_type(struct devlink *devlink, u32 id, COMPAT_SET_CONTEXT)
{
	return choose(hermon_of_devlink(devlink), port_of(id), type_named(context->val.vstr));
}

static int check_type(struct devlink *devlink, u32 id, compat_param_value value,
		      struct netlink_ext_ack *extack)
{
	struct hermon_port *port = hermon_port(&hermon_of_devlink(devlink)->hdev, port_of(id));
	int type = type_named(compat_param(value).vstr);

	if (type < 0) {
		NL_SET_ERR_MSG_MOD(extack, "The type must be auto, ib or eth");
		return -EINVAL;
	}
	if (type == HERMON_LINK_NONE || hermon_port_can(port, type))
		return 0;
	NL_SET_ERR_MSG_MOD(extack, "The card or its firmware settings do not offer that type on this port");
	return -EOPNOTSUPP;
}

#define TYPE_PARAM(port) \
	DEVLINK_PARAM_DRIVER(PARAM_PORT_##port##_TYPE, "port" #port "_type", \
			     DEVLINK_PARAM_TYPE_STRING, BIT(DEVLINK_PARAM_CMODE_RUNTIME), \
			     get_type, set_type, check_type)

/* "devlink port set" does not call us for the type that is running, so cannot hold a port to it. */
const struct devlink_param hermon_type_params[HERMON_MAX_PORTS] = { TYPE_PARAM(1), TYPE_PARAM(2) };

static const char *far_end(struct hermon_port *port)
{
	int sensed = hermon_port_sense(port);

	if (sensed < 0)
		return "unknown";
	return sensed == HERMON_LINK_NONE ? "none" : type_names[sensed];
}

void hermon_links_diagnose(struct hermon_dev *hdev, struct devlink_fmsg *message)
{
	char name[sizeof("port4294967295_protocols")];
	u32 number;

	for (number = 1; number <= hdev->caps.ports; number++) {
		struct hermon_port *port = hermon_port(hdev, number);
		bool both = hermon_port_can(port, HERMON_LINK_IB) &&
			    hermon_port_can(port, HERMON_LINK_ETHERNET);

		snprintf(name, sizeof(name), "port%u_protocols", number);
		devlink_fmsg_string_pair_put(message, name,
					     both ? "ib eth" : type_names[hermon_port_link_type(port)]);
		snprintf(name, sizeof(name), "port%u_far_end", number);
		devlink_fmsg_string_pair_put(message, name, far_end(port));
	}
}
