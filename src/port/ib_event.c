// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Learns what has changed on an InfiniBand port. Newer firmware raises an event
 * for each change. With older firmware we learn it from the subnet manager's
 * Sets, all of which pass through the driver.
 */

#include <linux/bitfield.h>
#include "private.h"

static void announce_port_info(struct hermon_port *port, bool lid, bool prefix, bool reregister)
{
	if (lid)
		hermon_port_announce(port, PORT_EVENT_LID);
	if (prefix)
		hermon_port_announce(port, PORT_EVENT_GIDS);
	if (reregister)
		hermon_port_announce(port, PORT_EVENT_REREGISTER);
}

static void announce_guids(struct hermon_port *port)
{
	hermon_port_announce(port, port->hdev->vfs ? PORT_EVENT_ALIASES : PORT_EVENT_GIDS);
}

static bool on_change(struct hermon_port *port, const struct hw_eqe *eqe)
{
	switch (hw_get(eqe, EQE_SUBTYPE)) {
	case PORT_CHANGE_INFO:
		announce_port_info(port, hw_get(eqe, EQE_CHANGED_LID),
				   hw_get(eqe, EQE_CHANGED_PREFIX), hw_get(eqe, EQE_REREGISTER));
		if (hw_get(eqe, EQE_CHANGED_SM_LID) || hw_get(eqe, EQE_CHANGED_SM_SL))
			hermon_port_announce(port, PORT_EVENT_MANAGER);
		return true;
	case PORT_CHANGE_GUIDS:
		announce_guids(port);
		return true;
	case PORT_CHANGE_PKEYS:
		hermon_port_announce(port, PORT_EVENT_PKEYS);
		return true;
	case PORT_CHANGE_SL_TO_VL:
		WRITE_ONCE(port->sl_to_vl, hw_get64(eqe, EQE_SL_TO_VL));
		return true;
	}
	return false;
}

static bool on_state(struct hermon_port *port, const struct hw_eqe *eqe)
{
	u32 state = hw_get(eqe, EQE_SUBTYPE);

	if (state != PORT_STATE_ACTIVE && state != PORT_STATE_DOWN)
		return false;
	/* Such firmware may take the manager's Sets itself, and need not announce a new table. */
	if (state == PORT_STATE_ACTIVE && hermon_can(&port->hdev->caps, CAN_MAD_DEMUX))
		queue_work(system_long_wq, &port->sl_to_vl_work);
	hermon_port_announce(port,
			     state == PORT_STATE_ACTIVE ? PORT_EVENT_ACTIVE : PORT_EVENT_DOWN);
	return true;
}

/* Anything may have changed, so have consumers look again. */
static bool on_loss(struct hermon_port *port)
{
	announce_port_info(port, true, true, true);
	hermon_port_announce(port, PORT_EVENT_PKEYS);
	queue_work(system_long_wq, &port->sl_to_vl_work);
	return true;
}

bool hermon_ib_port_event(struct hermon_port *port, const struct hw_eqe *eqe)
{
	atomic_inc(&port->generation);
	if (!eqe)
		return on_loss(port);
	if (hw_get(eqe, EQE_TYPE) == EVENT_PORT_STATE)
		return on_state(port, eqe);
	return on_change(port, eqe);
}

static void saw_port_info(struct hermon_port *port, const struct hw_smp_port_info *request,
			  const struct hw_smp_port_info *response)
{
	u64 prefix = hw_get64(response, PORT_INFO_GID_PREFIX);
	u16 sm_lid = hw_get(response, PORT_INFO_SM_LID);
	u8 sm_sl = hw_get(response, PORT_INFO_SM_SL);
	u16 lid = hw_get(response, PORT_INFO_LID);

	mutex_lock(&port->lock);
	/* The response need not repeat the request to register again. */
	announce_port_info(port, lid != port->lid, prefix != port->gid_prefix,
			   hw_get(request, PORT_INFO_REREGISTER));
	if (sm_lid != port->sm_lid || sm_sl != port->sm_sl)
		hermon_port_announce(port, PORT_EVENT_MANAGER);
	port->sm_lid = sm_lid;
	port->sm_sl = sm_sl;
	port->lid = lid;
	port->gid_prefix = prefix;
	mutex_unlock(&port->lock);
}

/* It changes which LIDs the port has, and no firmware's event has a bit for it. */
static void saw_lmc(struct hermon_port *port, u32 lmc)
{
	if (xchg(&port->lmc, lmc) != lmc)
		hermon_port_announce(port, PORT_EVENT_LID);
}

/* PortInfo alone can name another port than the one that it came in on. */
static struct hermon_port *target_of(struct hermon_port *port, const struct ib_smp *request)
{
	u32 number = be32_to_cpu(request->attr_mod) & U8_MAX;
	struct hermon_port *named;

	if (request->attr_id != IB_SMP_ATTR_PORT_INFO || !number || number > port->hdev->caps.ports)
		return port;
	named = &port->hdev->ports->ports[number - 1];
	return named->ops->type == HERMON_LINK_IB ? named : port;
}

static void saw_set(struct hermon_port *port, const struct ib_smp *request,
		    const struct ib_smp *response)
{
	const union hw_smp_data *asked = (const void *)request->data;
	const union hw_smp_data *answered = (const void *)response->data;
	__be16 attribute = request->attr_id;

	atomic_inc(&port->generation);
	if (attribute == IB_SMP_ATTR_SL_TO_VL_TABLE)
		WRITE_ONCE(port->sl_to_vl, hw_get64(&answered->sl_to_vl, SL_TO_VL_TABLE));
	if (attribute == IB_SMP_ATTR_PORT_INFO)
		saw_lmc(port, hw_get(&answered->port_info, PORT_INFO_LMC));
	if (hermon_can(&port->hdev->caps, CAN_PORT_CHANGE_EVENT))
		return;

	if (attribute == IB_SMP_ATTR_PORT_INFO)
		saw_port_info(port, &asked->port_info, &answered->port_info);
	else if (attribute == IB_SMP_ATTR_GUID_INFO)
		announce_guids(port);
	else if (attribute == IB_SMP_ATTR_PKEY_TABLE)
		hermon_port_announce(port, PORT_EVENT_PKEYS);
}

static bool is_successful_set(const struct ib_smp *request, const struct ib_smp *response)
{
	if (request->mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED &&
	    request->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return false;
	return request->method == IB_MGMT_METHOD_SET && !(response->status & ~IB_SMP_DIRECTION);
}

int hermon_port_process_mad(struct hermon_port *port, const struct hermon_mad_request *request,
			    void *response)
{
	const struct ib_smp *smp = (const void *)&request->box;
	struct hermon_cmd cmd = {
		.op = CMD_MAD_IFC, .in_mod = port->number, HERMON_IN(request->box),
		.out = response, .out_bytes = MAD_BYTES, .expect = { STATUS_BAD_MAD },
	};
	int err;

	if (request->skip_m_key)
		cmd.op_mod |= MAD_IFC_SKIP_M_KEY;
	if (request->skip_b_key)
		cmd.op_mod |= MAD_IFC_SKIP_B_KEY;
	if (request->arrived) {
		cmd.op_mod |= MAD_IFC_WITH_ARRIVAL;
		cmd.in_mod |= FIELD_PREP(MAD_IFC_SOURCE_LID, request->source_lid);
	}
	err = hermon_cmd_run(port->hdev, &cmd);
	if (!err && is_successful_set(smp, response))
		saw_set(target_of(port, smp), smp, response);
	return err;
}
