// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tells the RDMA core what changed on a port. Newer firmware raises an event for
 * each change. With older firmware we learn it from the subnet manager's Sets,
 * all of which pass through process_mad.
 */

#include "device.h"

static void announce(struct hermon_ib *ib, u32 port, enum ib_event_type type)
{
	struct ib_event event = { .device = &ib->ibdev, .element.port_num = port, .event = type };

	ib_dispatch_event(&event);
}

static void announce_port_info(struct hermon_ib *ib, u32 port, bool lid, bool prefix,
			       bool reregister)
{
	if (lid)
		announce(ib, port, IB_EVENT_LID_CHANGE);
	if (prefix)
		announce(ib, port, IB_EVENT_GID_CHANGE);
	if (reregister)
		announce(ib, port, IB_EVENT_CLIENT_REREGISTER);
}

static int on_change(struct hermon_ib *ib, u32 port, const void *eqe)
{
	switch (hw_get(eqe, EQE_SUBTYPE)) {
	case PORT_CHANGE_INFO:
		announce_port_info(ib, port, hw_get(eqe, EQE_CHANGED_LID),
				   hw_get(eqe, EQE_CHANGED_PREFIX), hw_get(eqe, EQE_REREGISTER));
		return NOTIFY_OK;
	case PORT_CHANGE_GUIDS:
		announce(ib, port, IB_EVENT_GID_CHANGE);
		return NOTIFY_OK;
	case PORT_CHANGE_PKEYS:
		announce(ib, port, IB_EVENT_PKEY_CHANGE);
		return NOTIFY_OK;
	case PORT_CHANGE_SL_TO_VL:
		WRITE_ONCE(hermon_port(ib, port)->sl_to_vl, hw_get64(eqe, EQE_SL_TO_VL));
		return NOTIFY_OK;
	}
	return NOTIFY_BAD;
}

static int on_state(struct hermon_ib *ib, u32 port, const void *eqe)
{
	u32 state = hw_get(eqe, EQE_SUBTYPE);

	if (state != PORT_STATE_ACTIVE && state != PORT_STATE_DOWN)
		return NOTIFY_BAD;
	/* Such firmware may take the manager's Sets itself, and need not announce a new table. */
	if (state == PORT_STATE_ACTIVE && hermon_can(ib->caps, CAN_MAD_DEMUX))
		queue_work(hermon_verbs_wq, &ib->sl_to_vl_work);
	announce(ib, port, state == PORT_STATE_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
	return NOTIFY_OK;
}

/* Anything may have changed, so have consumers look again. */
static int on_loss(struct hermon_ib *ib)
{
	u32 port;

	for (port = 1; port <= ib->caps->ports; port++) {
		if (!hermon_port_usable(ib, port))
			continue;
		atomic_inc(&hermon_port(ib, port)->generation);
		announce_port_info(ib, port, true, true, true);
		announce(ib, port, IB_EVENT_PKEY_CHANGE);
	}
	queue_work(hermon_verbs_wq, &ib->sl_to_vl_work);
	return NOTIFY_OK;
}

/* NOTIFY_BAD has the entry dumped as unknown. */
static int on_event(struct notifier_block *listener, unsigned long type, void *eqe)
{
	struct hermon_ib *ib = container_of(listener, struct hermon_ib, port_listener);
	u32 port;

	if (type == EVENT_EQ_OVERFLOW)
		return on_loss(ib);
	port = type == EVENT_PORT_STATE ? hw_get(eqe, EQE_STATE_PORT) : hw_get(eqe, EQE_PORT);
	if (port < 1 || port > ib->caps->ports)
		return NOTIFY_BAD;
	if (!hermon_port_usable(ib, port))
		return NOTIFY_OK;
	atomic_inc(&hermon_port(ib, port)->generation);
	return type == EVENT_PORT_STATE ? on_state(ib, port, eqe) : on_change(ib, port, eqe);
}

static void read_sl_to_vl(struct work_struct *work)
{
	struct hermon_ib *ib = container_of(work, struct hermon_ib, sl_to_vl_work);
	u32 port;

	for (port = 1; port <= ib->caps->ports; port++)
		if (hermon_port_usable(ib, port))
			hermon_port_read_sl_to_vl(ib, port);
}

void hermon_port_events_start(struct hermon_ib *ib)
{
	INIT_WORK(&ib->sl_to_vl_work, read_sl_to_vl);
	ib->port_listener.notifier_call = on_event;
	atomic_notifier_chain_register(&ib->events->on_port_event, &ib->port_listener);
}

void hermon_port_events_stop(struct hermon_ib *ib)
{
	atomic_notifier_chain_unregister(&ib->events->on_port_event, &ib->port_listener);
	cancel_work_sync(&ib->sl_to_vl_work);
}

static void saw_port_info(struct hermon_ib *ib, u32 number, const void *request,
			  const void *response)
{
	struct hermon_port *port = hermon_port(ib, number);
	u64 prefix = hw_get64(response, PORT_INFO_GID_PREFIX);
	u16 lid = hw_get(response, PORT_INFO_LID);

	mutex_lock(&port->lock);
	/* The response need not repeat the request to register again. */
	announce_port_info(ib, number, lid != port->lid, prefix != port->gid_prefix,
			   hw_get(request, PORT_INFO_REREGISTER));
	port->lid = lid;
	port->gid_prefix = prefix;
	mutex_unlock(&port->lock);
}

/* The firmware has carried out a subnet management Set that came in on @port. */
void hermon_port_saw_set(struct hermon_ib *ib, u32 port, const struct ib_smp *request,
			 const struct ib_smp *response)
{
	__be16 attribute = request->attr_id;

	/* PortInfo alone can name another port than the one that it came in on. */
	if (attribute == IB_SMP_ATTR_PORT_INFO &&
	    hermon_port_usable(ib, be32_to_cpu(request->attr_mod) & U8_MAX))
		port = be32_to_cpu(request->attr_mod) & U8_MAX;

	atomic_inc(&hermon_port(ib, port)->generation);
	if (attribute == IB_SMP_ATTR_SL_TO_VL_TABLE)
		WRITE_ONCE(hermon_port(ib, port)->sl_to_vl, hw_get64(response->data, HW_WORD(0)));
	if (hermon_can(ib->caps, CAN_PORT_CHANGE_EVENT))
		return;

	if (attribute == IB_SMP_ATTR_PORT_INFO)
		saw_port_info(ib, port, request->data, response->data);
	else if (attribute == IB_SMP_ATTR_GUID_INFO)
		announce(ib, port, IB_EVENT_GID_CHANGE);
	else if (attribute == IB_SMP_ATTR_PKEY_TABLE)
		announce(ib, port, IB_EVENT_PKEY_CHANGE);
}
