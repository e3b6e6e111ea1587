/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The port layer's state, and what its files share. */
#ifndef HERMON_PORT_PRIVATE_H
#define HERMON_PORT_PRIVATE_H

#include <linux/bitfield.h>
#include <linux/hashtable.h>
#include <rdma/ib_smi.h>
#include <hermon/port/eth.h>

/* Who keeps a port's tables and counter sets: we, or the physical function's driver. */
struct hermon_table_ops {
	/* These four are called under the port's lock. To add gives the index. */
	int (*add_mac)(struct hermon_port *port, u64 mac, bool own);
	void (*remove_mac)(struct hermon_port *port, u32 index);
	int (*add_vlan)(struct hermon_port *port, u16 vlan);
	void (*remove_vlan)(struct hermon_port *port, u32 index);
	/* Returns PATH_NO_COUNTER_SET if there is none. A reset gives it back. */
	u32 (*get_counter_set)(struct hermon_port *port, bool for_frames);
};

/* What differs between types of link. */
struct hermon_port_ops {
	enum hermon_link_type type;
	/* Before the link is open. */
	int (*configure)(struct hermon_port *port);
	/* Reads what clients need to know. */
	int (*start)(struct hermon_port *port);
	void (*stop)(struct hermon_port *port);
	int (*open)(struct hermon_port *port);
	void (*close)(struct hermon_port *port);
	/* With interrupts off. Returns false for an unknown subtype. With no entry, events were lost. */
	bool (*event)(struct hermon_port *port, const struct hw_eqe *eqe);
};

/* The firmware's last answer about one attribute. */
struct hermon_smp_cache {
	u32 generation;
	u32 modifier;
	union hw_smp_data data;
};

/* Where received frames go now. */
struct hermon_rx_state {
	u32 qpn;
	DECLARE_HASHTABLE(addresses, 6);
	enum hermon_rx_mode mode;
	struct hermon_listener listener;
	/* With A0 steering. */
	bool groups_changed;
};

/* The copies of an Ethernet port's tables, which the firmware takes only whole. */
struct hermon_port_tables {
	__be64 macs[PORT_TABLE_ENTRIES];
	/* The function of each MAC; and in a virtual function, how often it was added. */
	u8 mac_owners[PORT_TABLE_ENTRIES], mac_users[PORT_TABLE_ENTRIES];
	/* The index that a datagram QP names, and that of the interface's address. */
	u8 first_mac, own_mac;
	__be32 vlans[PORT_TABLE_ENTRIES];
	u16 vlan_users[PORT_TABLE_ENTRIES];
	struct hw_typed_gid gids[PORT_TABLE_ENTRIES];
	/* For each GID, its VLAN's index or 0. */
	u8 vlan_of[PORT_TABLE_ENTRIES];
};

/* What only a started Ethernet port has. */
struct hermon_eth_port {
	struct hermon_port *port;
	struct delayed_work link_work;
	struct hermon_rx_state rx;
	u32 source_counter_set;
	/* The port's lock covers the rest. */
	bool open;
	/* The link is up, whether or not the client has opened the port. */
	bool carrier;
	struct hermon_eth_link link;
	struct hermon_port_tables tables;
};

struct hermon_port {
	struct hermon_dev *hdev;
	const struct hermon_port_ops *ops;
	const struct hermon_table_ops *tables;
	u32 number;
	u32 counter_set;
	/* From QUERY_PORT. */
	u8 max_mtu;
	u16 gids, pkeys;
	u16 macs, vlans, max_eth_mtu;
	u64 mac;
	/* A bit for each type of link that it can do. */
	u8 types;
	bool senses;
	/* The operator's choice, and the card's own. */
	enum hermon_link_type chosen, automatic;
	struct delayed_work sense_work;
	bool up;
	struct hermon_eth_port *eth;

	/* The operator's limit, as an enum ib_mtu; 0 for none. */
	u8 mtu_limit;

	/* Advances whenever the tables may have changed. */
	atomic_t generation;
	/* Four bits for each SL, from the top. */
	u64 sl_to_vl;
	struct work_struct sl_to_vl_work;
	u32 lmc;
	struct mutex lock;	/* covers the rest */
	struct hermon_smp_cache info, guid_block, pkey_block;
	/* PortInfo's capability mask, as last given to SET_PORT. */
	u32 capabilities;
	/* As last seen, to tell what a Set has changed. */
	u16 lid, sm_lid;
	u8 sm_sl;
	u64 gid_prefix;
};

struct hermon_ports {
	struct hermon_dev *hdev;
	struct hermon_port ports[HERMON_MAX_PORTS];
	struct hermon_node node;
	struct notifier_block event_listener;
	struct atomic_notifier_head on_change;
};

static inline void hermon_port_announce(struct hermon_port *port, enum hermon_port_event event)
{
	atomic_notifier_call_chain(&port->hdev->ports->on_change, event, port);
}

#define for_each_port(hdev, port) \
	for (port = (hdev)->ports->ports; port < (hdev)->ports->ports + (hdev)->caps.ports; port++)

static inline int hermon_port_set(struct hermon_port *port, enum hermon_port_setting setting,
				  const void *box, size_t bytes)
{
	return hermon_command(port->hdev, .op = CMD_SET_PORT, .op_mod = SET_PORT_ETHERNET,
			      .in_mod = FIELD_PREP(SET_PORT_KIND, setting) | port->number,
			      .in = box, .in_bytes = bytes);
}

/* port.c */
int hermon_port_query(struct hermon_port *port, struct hw_query_port *box);
void hermon_ports_choose_ops(struct hermon_dev *hdev, const struct hermon_table_ops *tables);

/* type.c */
int hermon_port_read_type(struct hermon_port *port, const struct hw_query_port *box);
enum hermon_link_type hermon_port_next_type(const struct hermon_port *port);
void hermon_sensing_init(struct hermon_port *port);
void hermon_sensing_resume(struct hermon_port *port);

/* eth.c */
extern const struct hermon_port_ops hermon_eth_port_ops;

/* eth_tables.c */
extern const struct hermon_table_ops hermon_own_tables;
int hermon_eth_write_macs(struct hermon_port *port);
int hermon_eth_set_own_mac(struct hermon_port *port, u64 mac);
/* Returns its index, for hermon_eth_release_mac(). */
int hermon_eth_add_mac(struct hermon_port *port, u64 mac);

/* ib.c */
extern const struct hermon_port_ops hermon_ib_port_ops;

/* ib_event.c */
bool hermon_ib_port_event(struct hermon_port *port, const struct hw_eqe *eqe);

/* sma.c */
int hermon_smp_exchange(struct hermon_port *port, struct ib_smp *smp);
int hermon_node_read(struct hermon_port *port);
int hermon_port_read_sl_to_vl(struct hermon_port *port);

#endif
