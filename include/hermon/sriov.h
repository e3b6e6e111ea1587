/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The physical function's service to virtual ones. It is a client that starts before the others,
 * which show its settings and lend it QP1. A kernel without SR-IOV builds the driver without it.
 *
 * @vf counts from 0, as in "ip link". Functions sleep.
 */
#ifndef HERMON_SRIOV_H
#define HERMON_SRIOV_H

#include <linux/if_link.h>
#include <rdma/ib_mad.h>
#include <hermon/mem.h>

#define HERMON_VF_PKEYS		32
/* A P_Key without its membership bit. With 0 here, an entry is empty. */
#define PKEY_PARTITION		GENMASK(14, 0)
#define DEFAULT_PARTITION	0x7fff

/* What the administrator has given one port of a virtual function. */
struct hermon_vf_settings {
	u64 node_guid, port_guid, mac;
	/* With both 0, the function chooses its own tags. */
	u16 vlan;
	u8 priority;
	bool spoof_check;
	/* IFLA_VF_LINK_STATE_AUTO and its kin. */
	u8 link_state;
	/* Its partitions, in the order of its own table and without the membership bit; then 0. */
	u16 pkeys[HERMON_VF_PKEYS];
};

/* To set a GUID or the MAC to 0 brings back the function's own. */
enum hermon_vf_setting {
	VF_NODE_GUID,
	VF_PORT_GUID,
	VF_MAC,
	VF_VLAN,
	VF_SPOOF_CHECK,
	VF_LINK_STATE,
	VF_PKEYS,
};

struct hermon_vf_status {
	/* Some driver has started it. */
	bool active;
	u32 held[HERMON_RESOURCES], floor[HERMON_RESOURCES], ceiling[HERMON_RESOURCES];
};

/* How a MAD leaves by the real QP1. It goes to a QP1. */
struct hermon_departure {
	struct hw_av av;
	u16 pkey_index;
	union ib_gid source;
	/* The rest is for RoCE. */
	struct hw_av_ethernet ethernet;
	u8 source_mac[ETH_ALEN];
};

/* A port's real QP1, which the RDMA core owns. */
struct hermon_wire {
	/* Unless it fails, hermon_switch_sent() gets @cookie when the MAD has gone. */
	int (*send)(struct hermon_wire *wire, const struct hermon_departure *departure,
		    const struct ib_mad *mad, void *cookie);
};

#ifdef CONFIG_PCI_IOV

extern const struct hermon_client hermon_sriov_client;

/* settings.c. Settings outlive resets. */

/* While the adapter is down. All functions get their defaults. */
int hermon_vfs_resize(struct hermon_dev *hdev, u32 count);
/* While the firmware is not fit to serve them, functions are told to try again later. */
void hermon_vfs_hold(struct hermon_dev *hdev, bool hold);
int hermon_vf_get(struct hermon_dev *hdev, u32 vf, u32 port, struct hermon_vf_settings *settings);
/* Takes only the members that @what names. */
int hermon_vf_set(struct hermon_dev *hdev, u32 vf, u32 port, enum hermon_vf_setting what,
		  const struct hermon_vf_settings *settings);
int hermon_vf_status(struct hermon_dev *hdev, u32 vf, struct hermon_vf_status *status);
/* With a reference, or NULL. */
struct pci_dev *hermon_vf_device(struct hermon_dev *hdev, u32 vf);

/* switch.c: only while there are virtual functions and the client is started. */

/* With NULL, takes the wire away; on return nothing more is sent on it. */
void hermon_switch_connect(struct hermon_dev *hdev, u32 port, struct hermon_wire *wire);
/* Offers a MAD that has arrived. Returns false if it is the physical function's own. */
bool hermon_switch_receive(struct hermon_dev *hdev, u32 port, const struct ib_wc *wc,
			   const struct ib_grh *grh, const struct ib_mad *mad);
/* In any context. */
void hermon_switch_sent(void *cookie);

#else

static inline int hermon_vf_get(struct hermon_dev *hdev, u32 vf, u32 port,
				struct hermon_vf_settings *settings)
{
	return -EOPNOTSUPP;
}

static inline int hermon_vf_set(struct hermon_dev *hdev, u32 vf, u32 port,
				enum hermon_vf_setting what,
				const struct hermon_vf_settings *settings)
{
	return -EOPNOTSUPP;
}

static inline void hermon_switch_connect(struct hermon_dev *hdev, u32 port,
					 struct hermon_wire *wire)
{
}

static inline bool hermon_switch_receive(struct hermon_dev *hdev, u32 port, const struct ib_wc *wc,
					 const struct ib_grh *grh, const struct ib_mad *mad)
{
	return false;
}

static inline void hermon_switch_sent(void *cookie)
{
}

#endif

#endif
