// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* PortInfo, through which a subnet manager brings a port up, and the vendor's extension of it. */
#include "mad.h"
#include "queues/event.h"

#define ARBITRATION_ENTRIES	8
#define RESPONSE_TIME		16
#define HOQ_FOR_EVER		31
#define SPEED_QDR		4

enum { PHYSICAL_POLLING = 2, PHYSICAL_DISABLED = 3, PHYSICAL_UP = 5 };
enum { FDR_OFF = 30 };

enum {
	CHANGED_SM_LID = 1 << 0,
	CHANGED_PREFIX = 1 << 1,
	CHANGED_LID = 1 << 2,
	CHANGED_REREGISTER = 1 << 3,
	CHANGED_SM_SL = 1 << 4,
};

enum {
	INFO_MKEY = FIELD64(0x00),
	INFO_GID_PREFIX = FIELD64(0x08),
	INFO_LID = FIELD(0x10, 31, 16),
	INFO_SM_LID = FIELD(0x10, 15, 0),
	INFO_CAPABILITY_MASK = FIELD32(0x14),
	INFO_MKEY_LEASE = FIELD(0x18, 15, 0),
	INFO_ARRIVAL_PORT = FIELD(0x1c, 31, 24),
	INFO_WIDTHS_ENABLED = FIELD(0x1c, 23, 16),
	INFO_WIDTHS = FIELD(0x1c, 15, 8),
	INFO_WIDTH = FIELD(0x1c, 7, 0),
	INFO_SPEEDS = FIELD(0x20, 31, 28),
	INFO_STATE = FIELD(0x20, 27, 24),
	INFO_PHYSICAL = FIELD(0x20, 23, 20),
	INFO_LINK_DOWN_DEFAULT = FIELD(0x20, 19, 16),
	INFO_MKEY_PROTECTION = FIELD(0x20, 15, 14),
	INFO_LMC = FIELD(0x20, 10, 8),
	INFO_SPEED = FIELD(0x20, 7, 4),
	INFO_SPEEDS_ENABLED = FIELD(0x20, 3, 0),
	INFO_MTU = FIELD(0x24, 31, 28),
	INFO_SM_SL = FIELD(0x24, 27, 24),
	INFO_VL_CAP = FIELD(0x24, 23, 20),
	INFO_VL_HIGH_LIMIT = FIELD(0x24, 15, 8),
	INFO_ARBITRATION_HIGH = FIELD(0x24, 7, 0),
	INFO_ARBITRATION_LOW = FIELD(0x28, 31, 24),
	INFO_MTU_CAP = FIELD(0x28, 19, 16),
	INFO_HOQ_LIFE = FIELD(0x28, 12, 8),
	INFO_OPERATIONAL_VLS = FIELD(0x28, 7, 4),
	INFO_MKEY_VIOLATIONS = FIELD(0x2c, 31, 16),
	INFO_PKEY_VIOLATIONS = FIELD(0x2c, 15, 0),
	INFO_QKEY_VIOLATIONS = FIELD(0x30, 31, 16),
	INFO_GUIDS = FIELD(0x30, 15, 8),
	INFO_REREGISTER = FLAG(0x30, 7),
	INFO_SUBNET_TIMEOUT = FIELD(0x30, 4, 0),
	INFO_RESPONSE_TIME = FIELD(0x34, 28, 24),
	INFO_ERROR_THRESHOLDS = FIELD(0x34, 23, 16),
	INFO_FDR = FIELD(0x3c, 15, 12),
	INFO_FDR_SUPPORTED = FIELD(0x3c, 11, 8),
	INFO_FDR_ENABLED = FIELD(0x3c, 4, 0),

	FDR10_SUPPORTED = FLAG(0x04, 0),
	FDR10_ENABLED = FLAG(0x08, 0),
	FDR10_ACTIVE = FLAG(0x0c, 0),
};

static unsigned int best_of(unsigned int mask)
{
	return BIT(g_bit_storage(mask) - 1);
}

static bool runs_at_qdr_or_more(const struct port *port)
{
	return port->state != PORT_DOWN && port->speeds_enabled & SPEED_QDR;
}

static void get_link(const struct card *card, const struct port *port, u8 *out)
{
	const struct card_port *most = &card->port[port->number - 1];
	bool up = port->state != PORT_DOWN;

	put(out, INFO_WIDTHS, most->widths);
	put(out, INFO_WIDTHS_ENABLED, port->widths_enabled);
	put(out, INFO_WIDTH, best_of(port->widths_enabled));
	put(out, INFO_SPEEDS, most->speeds);
	put(out, INFO_SPEEDS_ENABLED, port->speeds_enabled);
	put(out, INFO_SPEED, up ? best_of(port->speeds_enabled) : 1);
	put(out, INFO_FDR_SUPPORTED, card->fdr);
	put(out, INFO_FDR_ENABLED, port->fdr_enabled);
	put(out, INFO_FDR, port->fdr_enabled && runs_at_qdr_or_more(port));
	put(out, INFO_STATE, port->state);
	put(out, INFO_PHYSICAL, up ? PHYSICAL_UP :
	    port->open && !port->disabled ? PHYSICAL_POLLING : PHYSICAL_DISABLED);
	put(out, INFO_LINK_DOWN_DEFAULT, port->link_down_default);
	put(out, INFO_MTU, port->mtu);
	put(out, INFO_MTU_CAP, port->mtu_cap);
	put(out, INFO_VL_CAP, port->vl_cap);
	put(out, INFO_OPERATIONAL_VLS, port->operational_vls);
	put(out, INFO_VL_HIGH_LIMIT, port->vl_high_limit);
	put(out, INFO_ARBITRATION_HIGH, ARBITRATION_ENTRIES);
	put(out, INFO_ARBITRATION_LOW, ARBITRATION_ENTRIES);
	put(out, INFO_HOQ_LIFE, HOQ_FOR_EVER);
	put(out, INFO_ERROR_THRESHOLDS, port->error_thresholds);
}

static void get_management(const struct hca *hca, const struct port *port, u8 *out)
{
	put(out, INFO_MKEY, port->mkey);
	put(out, INFO_MKEY_LEASE, port->mkey_lease);
	put(out, INFO_MKEY_PROTECTION, port->mkey_protection);
	put(out, INFO_GID_PREFIX, port->gid_prefix);
	put(out, INFO_LID, port->lid);
	put(out, INFO_LMC, port->lmc);
	put(out, INFO_SM_LID, port->sm_lid);
	put(out, INFO_SM_SL, port->sm_sl);
	put(out, INFO_CAPABILITY_MASK, port->capability_mask);
	put(out, INFO_MKEY_VIOLATIONS, port->mkey_violations);
	if (card_has(hca, CAP_PKEY_COUNTER))
		put(out, INFO_PKEY_VIOLATIONS, MIN(port->counters.pkey_violations, UINT16_MAX));
	if (card_has(hca, CAP_QKEY_COUNTER))
		put(out, INFO_QKEY_VIOLATIONS, MIN(port->counters.qkey_violations, UINT16_MAX));
	put(out, INFO_GUIDS, BIT(port_figures(hca, port)->log_gids));
	put(out, INFO_SUBNET_TIMEOUT, port->subnet_timeout);
	put(out, INFO_RESPONSE_TIME, RESPONSE_TIME);
}

/* Zero means "no change" in all of these. */
static bool acceptable(const struct card *card, const struct port *port, const u8 *in)
{
	const struct card_port *most = &card->port[port->number - 1];
	unsigned int state = get(in, INFO_STATE), physical = get(in, INFO_PHYSICAL);
	unsigned int widths = get(in, INFO_WIDTHS_ENABLED), speeds = get(in, INFO_SPEEDS_ENABLED);

	if (!port->infiniband)
		return false;
	if (state > PORT_DOWN && (state == PORT_INIT || state != port->state + 1U))
		return false;
	return state <= PORT_ACTIVE && physical <= PHYSICAL_DISABLED &&
	       (!widths || widths & most->widths) && (!speeds || speeds & most->speeds) &&
	       get(in, INFO_MTU) <= port->mtu_cap && get(in, INFO_OPERATIONAL_VLS) <= port->vl_cap;
}

static void set_link(const struct card *card, struct port *port, const u8 *in)
{
	const struct card_port *most = &card->port[port->number - 1];
	unsigned int fdr = get(in, INFO_FDR_ENABLED);

	port->widths_enabled = get(in, INFO_WIDTHS_ENABLED) & most->widths ?: port->widths_enabled;
	port->speeds_enabled = get(in, INFO_SPEEDS_ENABLED) & most->speeds ?: port->speeds_enabled;
	if (fdr)
		port->fdr_enabled = card->fdr && fdr != FDR_OFF;
	port->link_down_default = get(in, INFO_LINK_DOWN_DEFAULT) ?: port->link_down_default;
	port->mtu = get(in, INFO_MTU) ?: port->mtu;
	port->operational_vls = get(in, INFO_OPERATIONAL_VLS) ?: port->operational_vls;
	port->vl_high_limit = get(in, INFO_VL_HIGH_LIMIT);
	port->error_thresholds = get(in, INFO_ERROR_THRESHOLDS);
}

static u32 changes(const struct port *port, const u8 *in)
{
	return (get(in, INFO_SM_LID) != port->sm_lid) * CHANGED_SM_LID |
	       (get(in, INFO_GID_PREFIX) != port->gid_prefix) * CHANGED_PREFIX |
	       (get(in, INFO_LID) != port->lid) * CHANGED_LID |
	       get(in, INFO_REREGISTER) * CHANGED_REREGISTER |
	       (get(in, INFO_SM_SL) != port->sm_sl) * CHANGED_SM_SL;
}

static void set_management(struct hca *hca, struct port *port, const u8 *in)
{
	u32 changed = changes(port, in);
	u8 eqe[EQE_BYTES];

	port->mkey = get(in, INFO_MKEY);
	port->mkey_lease = get(in, INFO_MKEY_LEASE);
	port->mkey_protection = get(in, INFO_MKEY_PROTECTION);
	port->gid_prefix = get(in, INFO_GID_PREFIX);
	port->lid = get(in, INFO_LID);
	port->lmc = get(in, INFO_LMC);
	port->sm_lid = get(in, INFO_SM_LID);
	port->sm_sl = get(in, INFO_SM_SL);
	port->mkey_violations = get(in, INFO_MKEY_VIOLATIONS);
	port->counters.pkey_violations = get(in, INFO_PKEY_VIOLATIONS);
	port->counters.qkey_violations = get(in, INFO_QKEY_VIOLATIONS);
	port->subnet_timeout = get(in, INFO_SUBNET_TIMEOUT);

	if (!changed || !sma_prepare_event(hca, port, SMP_PORT_INFO, eqe))
		return;
	put(eqe, CHANGE_SM_LID, port->sm_lid);
	put(eqe, CHANGE_LID, port->lid);
	put(eqe, CHANGE_MASK, changed);
	put(eqe, CHANGE_SM_SL, port->sm_sl);
	put(eqe, CHANGE_GID_PREFIX, hca->ports->vague_events ? 0 : port->gid_prefix);
	event_post(hca, eqe);
}

static void set_state(struct hca *hca, struct port *port, const u8 *in)
{
	unsigned int state = get(in, INFO_STATE), physical = get(in, INFO_PHYSICAL);

	if (physical) {
		port->disabled = physical == PHYSICAL_DISABLED;
		port_update_signal(hca, port);
		cable_retrain(hca, port->number);
	} else if (state == PORT_DOWN) {
		port_restart(hca, port);
		cable_restart_peer(hca, port->number);
	} else if (state) {
		port_set_state(hca, port, state);
	}
}

static struct port *addressed_port(struct hca *hca, const struct mad_request *request)
{
	u8 number = request->modifier;

	return number ? hca_port(hca, number) : request->port;
}

enum mad_status sma_port_info(struct hca *hca, const struct mad_request *request)
{
	struct port *port = addressed_port(hca, request);

	if (!port || (request->set && !acceptable(&hca->card, port, request->in)))
		return MAD_BAD_VALUE;
	if (request->set) {
		set_link(&hca->card, port, request->in);
		set_management(hca, port, request->in);
		set_state(hca, port, request->in);
	}
	get_link(&hca->card, port, request->out);
	get_management(hca, port, request->out);
	put(request->out, INFO_ARRIVAL_PORT, request->port->number);
	if (request->hide_mkey)
		put(request->out, INFO_MKEY, 0);
	return MAD_OK;
}

enum mad_status sma_extended_port_info(struct hca *hca, const struct mad_request *request)
{
	struct port *port = addressed_port(hca, request);

	if (!hca->card.fdr)
		return MAD_UNSUPPORTED;
	if (!port)
		return MAD_BAD_VALUE;
	if (request->set)
		port->fdr10_enabled = get(request->in, FDR10_ENABLED);
	put(request->out, FDR10_SUPPORTED, 1);
	put(request->out, FDR10_ENABLED, port->fdr10_enabled);
	put(request->out, FDR10_ACTIVE,
	    port->fdr10_enabled && !port->fdr_enabled && runs_at_qdr_or_more(port));
	return MAD_OK;
}
