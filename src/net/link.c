// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The link of a network device: its modes, flow control, cable and LED. */

#include <linux/sfp.h>
#include <net/dcbnl.h>
#include "private.h"

#define MODULE_ADDRESS		0x50
#define HALF_BYTES		(MODULE_PAGE_BYTES / 2)
#define QSFP_STATUS		2
#define QSFP_FLAT_MEMORY	BIT(2)
#define DCBX_MODE		(DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE)

#define MODE(bit, speed, name)	{ bit, ETHTOOL_LINK_MODE_##name##_Full_BIT, speed }

static const struct link_mode {
	u8 bit, ethtool_bit;
	u32 megabits;
} link_modes[] = {
	MODE(0, 1000, 1000baseX), MODE(1, 1000, 1000baseKX), MODE(2, 10000, 10000baseKX4),
	MODE(3, 10000, 10000baseKX4), MODE(4, 10000, 10000baseKR), MODE(5, 20000, 20000baseKR2),
	MODE(6, 40000, 40000baseCR4), MODE(7, 40000, 40000baseKR4), MODE(8, 56000, 56000baseKR4),
	MODE(12, 10000, 10000baseCR), MODE(13, 10000, 10000baseSR), MODE(15, 40000, 40000baseSR4),
	MODE(17, 56000, 56000baseCR4), MODE(18, 56000, 56000baseSR4), MODE(24, 100, 100baseT),
	MODE(25, 1000, 1000baseT), MODE(26, 10000, 10000baseT),
};

#define for_each_mode(mode) \
	for (mode = link_modes; mode < link_modes + ARRAY_SIZE(link_modes); mode++)

bool hermon_link_is_ours(const struct hermon_port *port)
{
	return hermon_port_link_type(port) == HERMON_LINK_ETHERNET;
}

/* Also while the interface is down, since RoCE goes by the port's MTU. */
static int configure(struct hermon_net *net, struct hermon_eth_settings settings)
{
	int err = net->started ? hermon_eth_configure(net->port, &settings) : 0;

	if (err && !hermon_failed(net->hdev))
		return err;
	net->settings = settings;
	return 0;
}

int hermon_link_set_mtu(struct hermon_net *net, u32 mtu)
{
	struct hermon_eth_settings settings = net->settings;

	settings.mtu = mtu;
	return mtu == net->settings.mtu ? 0 : configure(net, settings);
}

int hermon_link_open(struct hermon_net *net)
{
	int err = 0;

	if (net->allowed_modes)
		err = hermon_eth_allow_modes(net->port, net->allowed_modes, !net->skip_autoneg);
	if (!err)
		err = hermon_eth_open(net->port);
	hermon_clock_follow(net->hdev->nets, true);
	return err;
}

static void show_modes(unsigned long *shown, u32 modes)
{
	const struct link_mode *mode;

	for_each_mode(mode)
		if (modes & BIT(mode->bit))
			__set_bit(mode->ethtool_bit, shown);
}

static u32 modes_of_speed(u32 megabits)
{
	const struct link_mode *mode;
	u32 modes = 0;

	for_each_mode(mode)
		if (mode->megabits == megabits)
			modes |= BIT(mode->bit);
	return modes;
}

static void show_ptys(struct hermon_net *net, struct ethtool_link_ksettings *link)
{
	struct hermon_link_modes modes;

	if (hermon_eth_read_modes(net->port, &modes))
		return;
	show_modes(link->link_modes.supported, modes.supported);
	show_modes(link->link_modes.advertising, modes.allowed & modes.supported);
	show_modes(link->link_modes.lp_advertising, netif_carrier_ok(net->netdev) ? modes.partner : 0);
	ethtool_link_ksettings_add_link_mode(link, supported, Autoneg);
	link->base.autoneg = modes.autoneg && !net->forced_speed;
	if (link->base.autoneg)
		ethtool_link_ksettings_add_link_mode(link, advertising, Autoneg);
}

/* Bonds ask during a reset too, and must then get an answer. */
int hermon_get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *link)
{
	struct hermon_net *net = to_net(netdev);
	struct hermon_eth_link state = {};

	if (net->started)
		state = hermon_eth_link(net->port);
	link->base.speed = state.megabits ? state.megabits : SPEED_UNKNOWN;
	link->base.duplex = state.up ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	link->base.autoneg = state.autoneg;
	link->base.port = PORT_OTHER;
	if (state.transceiver && state.transceiver <= TRANSCEIVER_LAST_FIBRE)
		link->base.port = PORT_FIBRE;
	ethtool_link_ksettings_add_link_mode(link, supported, Pause);
	ethtool_link_ksettings_add_link_mode(link, supported, Asym_Pause);
	if (net->started)
		show_ptys(net, link);
	return 0;
}

static u32 modes_asked_for(const struct ethtool_link_ksettings *link)
{
	const struct link_mode *mode;
	u32 modes = 0;

	if (!link->base.autoneg)
		return link->base.duplex == DUPLEX_HALF ? 0 : modes_of_speed(link->base.speed);
	for_each_mode(mode)
		if (test_bit(mode->ethtool_bit, link->link_modes.advertising))
			modes |= BIT(mode->bit);
	return modes;
}

/* A forced speed is still negotiated, as the only one, except at 1 Gb/s. */
int hermon_set_link_ksettings(struct net_device *netdev, const struct ethtool_link_ksettings *link)
{
	struct hermon_net *net = to_net(netdev);
	struct hermon_link_modes modes;
	bool skip_autoneg;
	u32 allowed;
	int err;

	err = net->started ? hermon_eth_read_modes(net->port, &modes) : -EAGAIN;
	if (err)
		return err;
	allowed = modes_asked_for(link) & modes.supported;
	if (!allowed)
		return -EINVAL;
	skip_autoneg = !link->base.autoneg && link->base.speed == SPEED_1000 && modes.may_skip_autoneg;
	err = hermon_eth_allow_modes(net->port, allowed, !skip_autoneg);
	if (err)
		return err;
	net->allowed_modes = allowed;
	net->forced_speed = !link->base.autoneg;
	net->skip_autoneg = skip_autoneg;
	if (!net->queues || (allowed == modes.allowed && skip_autoneg != modes.autoneg))
		return 0;
	hermon_stats_update(net);
	err = hermon_eth_retrain(net->port);
	hermon_stats_restart(net);
	return err;
}

void hermon_get_pause(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	pause->tx_pause = to_net(netdev)->settings.send_pause;
	pause->rx_pause = to_net(netdev)->settings.obey_pause;
}

/* Pause and PFC exclude each other, and the later request wins. */
int hermon_set_pause(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	struct hermon_eth_settings settings = to_net(netdev)->settings;

	if (pause->autoneg)
		return -EOPNOTSUPP;
	settings.send_pause = pause->tx_pause;
	settings.obey_pause = pause->rx_pause;
	if (pause->tx_pause || pause->rx_pause)
		settings.pfc = 0;
	return configure(to_net(netdev), settings);
}

static int get_pfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	struct hermon_net *net = to_net(netdev);
	u32 i;

	hermon_stats_update(net);
	pfc->pfc_cap = ETH_PRIORITIES;
	pfc->pfc_en = net->settings.pfc;
	for (i = 0; i < ETH_PRIORITIES; i++) {
		if (!(pfc->pfc_en & BIT(i)))
			continue;
		pfc->requests[i] = net->port_stats.totals[PORT_TX_PAUSE + i];
		pfc->indications[i] = net->port_stats.totals[PORT_RX_PAUSE + i];
	}
	return 0;
}

static int set_pfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	struct hermon_eth_settings settings = to_net(netdev)->settings;

	settings.pfc = pfc->pfc_en;
	if (settings.pfc) {
		settings.send_pause = false;
		settings.obey_pause = false;
	}
	return configure(to_net(netdev), settings);
}

static u8 get_dcbx(struct net_device *netdev)
{
	return DCBX_MODE;
}

static u8 set_dcbx(struct net_device *netdev, u8 mode)
{
	return mode != DCBX_MODE;
}

const struct dcbnl_rtnl_ops hermon_dcb_ops = {
	.ieee_getpfc = get_pfc,
	.ieee_setpfc = set_pfc,
	.getdcbx = get_dcbx,
	.setdcbx = set_dcbx,
};

/* To ethtool, an SFP's second I2C address follows its first, and a QSFP's upper pages each other. */
static int read_module(struct hermon_net *net, bool qsfp, u32 offset, u8 *data, u32 bytes)
{
	u8 address = MODULE_ADDRESS, page = 0;

	if (!net->started)
		return -EAGAIN;
	if (offset >= MODULE_PAGE_BYTES && qsfp) {
		page = offset / HALF_BYTES - 1;
		offset -= page * HALF_BYTES;
	} else if (offset >= MODULE_PAGE_BYTES) {
		address++;
		offset -= MODULE_PAGE_BYTES;
	}
	return hermon_eth_read_module(net->port, address, page, offset, data, bytes);
}

int hermon_get_module_info(struct net_device *netdev, struct ethtool_modinfo *info)
{
	u8 start[SFP_DIAGMON + 1];
	int err;

	err = read_module(to_net(netdev), false, 0, start, sizeof(start));
	if (err)
		return err;
	info->eeprom_len = MODULE_PAGE_BYTES;
	switch (start[SFP_PHYS_ID]) {
	case SFF8024_ID_SFP:
		info->type = ETH_MODULE_SFF_8079;
		if (start[SFP_DIAGMON] & SFP_DIAGMON_DDM) {
			info->type = ETH_MODULE_SFF_8472;
			info->eeprom_len = ETH_MODULE_SFF_8472_LEN;
		}
		return 0;
	case SFF8024_ID_QSFP_8438:
	case SFF8024_ID_QSFP_8436_8636:
		info->type = ETH_MODULE_SFF_8436;
		break;
	case SFF8024_ID_QSFP28_8636:
		info->type = ETH_MODULE_SFF_8636;
		break;
	default:
		return -EOPNOTSUPP;
	}
	if (!(start[QSFP_STATUS] & QSFP_FLAT_MEMORY))
		info->eeprom_len = ETH_MODULE_SFF_8636_MAX_LEN;
	return 0;
}

int hermon_get_module_eeprom(struct net_device *netdev, struct ethtool_eeprom *request, u8 *data)
{
	u32 offset = request->offset, end = offset + request->len, piece;
	u8 kind;
	int err;

	err = read_module(to_net(netdev), false, SFP_PHYS_ID, &kind, sizeof(kind));
	for (; offset < end && !err; offset += piece, data += piece) {
		piece = min(end - offset, HALF_BYTES - offset % HALF_BYTES);
		err = read_module(to_net(netdev), kind != SFF8024_ID_SFP, offset, data, piece);
	}
	return err;
}

int hermon_identify(struct net_device *netdev, enum ethtool_phys_id_state state)
{
	struct hermon_net *net = to_net(netdev);

	return net->started ? hermon_eth_set_beacon(net->port, state == ETHTOOL_ID_ACTIVE) : -EAGAIN;
}
