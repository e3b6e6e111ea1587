// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The subnet management agent: the node's attributes and the port's tables. */
#include "attributes.h"
#include "mad.h"
#include "queues/event.h"

#define GUIDS_PER_EVENT		32
#define SYSTEM_GUID_OFFSET	3

bool sma_prepare_event(struct hca *hca, const struct port *port, enum smp_attribute attribute,
		       u8 *eqe)
{
	if (!card_has(hca, CAP_PORT_MANAGEMENT_EVENT) ||
	    (attribute == SMP_SL_TO_VL && !hca->card.sl2vl_event))
		return false;
	event_prepare(hca, eqe, EVENT_PORT_MANAGEMENT, attribute);
	put(eqe, CHANGE_PORT, port->number);
	return true;
}

static void table_changed(struct hca *hca, const struct port *port, enum smp_attribute attribute,
			  u32 block, u32 mask)
{
	u8 eqe[EQE_BYTES];

	if (!sma_prepare_event(hca, port, attribute, eqe))
		return;
	put(eqe, CHANGE_BLOCK, block);
	put(eqe, CHANGE_MASK, mask);
	event_post(hca, eqe);
}

static enum mad_status node_description(struct hca *hca, const struct mad_request *request)
{
	if (request->set)
		return MAD_UNSUPPORTED;
	memcpy(request->out, hca->description, NODE_DESCRIPTION_BYTES);
	return MAD_OK;
}

static enum mad_status node_info(struct hca *hca, const struct mad_request *request)
{
	u64 guid = hca_node_guid(hca);
	u8 *out = request->out;

	if (request->set)
		return MAD_UNSUPPORTED;
	put(out, NODE_BASE_VERSION, 1);
	put(out, NODE_CLASS_VERSION, 1);
	put(out, NODE_TYPE, NODE_IS_ADAPTER);
	put(out, NODE_PORTS, hca->card.ports);
	put(out, NODE_SYSTEM_GUID, guid + SYSTEM_GUID_OFFSET);
	put(out, NODE_GUID, guid);
	put(out, NODE_PORT_GUID, request->port->guids[0]);
	put(out, NODE_PKEYS, request->port->pkey_count);
	put(out, NODE_DEVICE, hca->card.device);
	put(out, NODE_REVISION, hca->card.revision);
	put(out, NODE_ARRIVAL_PORT, request->port->number);
	put(out, NODE_VENDOR, guid >> 40);
	return MAD_OK;
}

static void apply_guids(struct hca *hca, struct timer *timer)
{
	struct port *port = container_of(timer, struct port, guid_timer);

	for (u32 first = 0; first < PORT_GUIDS; first += GUIDS_PER_EVENT) {
		u32 changed = 0;

		/* The port's own GUID is read-only. */
		for (u32 i = MAX(first, 1); i < first + GUIDS_PER_EVENT; i++) {
			changed |= (u32)(port->guids[i] != port->guids_set[i]) << (i - first);
			port->guids[i] = port->guids_set[i];
		}
		if (changed)
			table_changed(hca, port, SMP_GUID_INFO, first / GUIDS_PER_EVENT,
				      hca->ports->vague_events ? 0 : changed);
	}
}

static enum mad_status guid_info(struct hca *hca, const struct mad_request *request)
{
	struct port *port = request->port;
	u64 size = BIT(port_figures(hca, port)->log_gids), count = MIN(size, GUIDS_PER_BLOCK);
	u64 first = (u64)request->modifier * GUIDS_PER_BLOCK;

	if (first >= size)
		return MAD_BAD_VALUE;
	if (request->set && !hca->ports->ignore_guids) {
		for (u32 i = 0; i < count; i++)
			port->guids_set[first + i] = load64(request->in + i * sizeof(u64));
		if (!hca->ports->guid_delay)
			apply_guids(hca, &port->guid_timer);
		else if (!timer_pending(&port->guid_timer))
			timer_start(hca, &port->guid_timer, hca->ports->guid_delay * MSEC,
				    apply_guids);
	}
	/* A Set is answered with what will be, or the subnet manager would take the GUID back. */
	for (u64 i = first; i < first + count; i++)
		store64(request->out + (i - first) * sizeof(u64),
			request->set && i ? port->guids_set[i] : port->guids[i]);
	return MAD_OK;
}

static enum mad_status pkey_table(struct hca *hca, const struct mad_request *request)
{
	u16 block = request->modifier, *pkeys = request->port->pkeys;
	u32 changed = 0, size = BIT(port_figures(hca, request->port)->log_pkeys);

	if ((u32)block * PKEYS_PER_BLOCK >= size)
		return MAD_BAD_VALUE;
	pkeys += block * PKEYS_PER_BLOCK;
	for (unsigned int i = 0; i < MIN(size, PKEYS_PER_BLOCK); i++) {
		u16 pkey = request->in[2 * i] << 8 | request->in[2 * i + 1];

		if (request->set && pkey != pkeys[i] &&
		    block * PKEYS_PER_BLOCK + i < request->port->pkey_count) {
			pkeys[i] = pkey;
			changed |= BIT(i);
		}
		request->out[2 * i] = pkeys[i] >> 8;
		request->out[2 * i + 1] = pkeys[i];
	}
	if (changed)
		table_changed(hca, request->port, SMP_PKEY_TABLE, block, changed);
	return MAD_OK;
}

static unsigned int shift_of_sl(unsigned int sl)
{
	return 4 * (SLS - 1 - sl);
}

static enum mad_status sl_to_vl(struct hca *hca, const struct mad_request *request)
{
	u8 *vls = request->port->sl_to_vl, eqe[EQE_BYTES];
	u64 old = 0, table;

	for (unsigned int sl = 0; sl < SLS; sl++)
		old |= (u64)vls[sl] << shift_of_sl(sl);
	table = request->set ? load64(request->in) : old;
	for (unsigned int sl = 0; sl < SLS; sl++)
		vls[sl] = table >> shift_of_sl(sl) & 0xf;
	store64(request->out, table);

	if (table != old && sma_prepare_event(hca, request->port, SMP_SL_TO_VL, eqe)) {
		put(eqe, CHANGE_SL_TO_VL, table);
		event_post(hca, eqe);
	}
	return MAD_OK;
}

/* Kept for the manager to read back; the model does not arbitrate. */
enum mad_status sma_vl_arbitration(u8 tables[2][PORT_ARBITRATION_BYTES],
				   const struct mad_request *request)
{
	u32 block = request->modifier >> 16;
	u8 *table = tables[block == ARBITRATION_HIGH];

	if (block != ARBITRATION_LOW && block != ARBITRATION_HIGH)
		return MAD_BAD_VALUE;
	if (request->set)
		memcpy(table, request->in, ARBITRATION_ENTRIES * sizeof(u16));
	memcpy(request->out, table, PORT_ARBITRATION_BYTES);
	return MAD_OK;
}

enum mad_status sma_answer(struct hca *hca, const struct mad_request *request)
{
	switch (request->attribute) {
	case SMP_NODE_DESCRIPTION:
		return node_description(hca, request);
	case SMP_NODE_INFO:
		return node_info(hca, request);
	case SMP_GUID_INFO:
		return guid_info(hca, request);
	case SMP_PORT_INFO:
		return sma_port_info(hca, request);
	case SMP_PKEY_TABLE:
		return pkey_table(hca, request);
	case SMP_SL_TO_VL:
		return sl_to_vl(hca, request);
	case SMP_VL_ARBITRATION:
		return sma_vl_arbitration(request->port->arbitration, request);
	case SMP_MODULE_INFO:
		if (port_figures(hca, request->port)->protocol == PROTOCOL_IB)
			return MAD_UNSUPPORTED;
		return sma_module_info(hca, request);
	case SMP_EXTENDED_PORT_INFO:
		return sma_extended_port_info(hca, request);
	default:
		return MAD_UNSUPPORTED;
	}
}
