/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The PCI layer: one function, and the only place that knows every layer and client. */
#ifndef HERMON_PCI_ADAPTER_H
#define HERMON_PCI_ADAPTER_H

#include <net/devlink.h>
#include <hermon/net.h>
#include <hermon/obj.h>
#include <hermon/port.h>
#include <hermon/sriov.h>
#include <hermon/verbs.h>

/* How far down the table of steps to go. */
enum hermon_level {
	LEVEL_NONE,
	/* The PCI function is ours, and the firmware is stopped. */
	LEVEL_OWNED,
};

enum hermon_phase {
	PHASE_DOWN,
	/* Every step is done. */
	PHASE_RUNNING,
	/* @stop_work waits for the clients, and then goes down the steps. */
	PHASE_STOPPING,
};

enum {
	PARAM_PORT_1_MTU = DEVLINK_PARAM_GENERIC_ID_MAX + 1,
	PARAM_PORT_2_MTU,
	PARAM_PORT_1_TYPE,
	PARAM_PORT_2_TYPE,
	PARAM_IPOIB_OFFLOAD,
};

/* What devlink passes back when it asks how full a table is. */
struct hermon_listed_table {
	struct hermon_dev *hdev;
	enum hermon_resource resource;
};

struct hermon_step {
	const char *what;
	int (*up)(struct hermon_dev *hdev);
	void (*down)(struct hermon_dev *hdev);
};

/* A physical function or a virtual one. */
struct hermon_function_kind {
	const struct hermon_step *steps;
	unsigned int step_count;
	/* A restart keeps so many steps. */
	unsigned int owned_steps;
	/* Its failures are mostly another function's doing, so it is never given up. */
	bool keeps_trying;
};

struct hermon_adapter {
	struct hermon_dev hdev;
	const struct hermon_function_kind *kind;

	/* Covers going up and down the steps, and the members down to @ports. */
	struct mutex lock;
	enum hermon_phase phase;
	unsigned int steps_done;
	/* While the phase is PHASE_STOPPING, this is the worker's. */
	unsigned int clients_started;
	unsigned long stopping_since;
	/* Whether an adapter that is down should be started. */
	bool should_run;
	/* The driver is letting go, so devlink may start nothing. */
	bool leaving;
	/* The machine is going down with a consumer still there: touch nothing more. */
	bool abandoned;
	/* devlink has been told of a failure, and not yet of its end. */
	bool recovering;
	bool absent, unserved;
	unsigned int attempts_left;
	unsigned long started;
	/* devlink lists the tables and ports, and the ports point to this device. */
	bool described;
	/* The attempt to start that is under way holds devlink's lock. */
	bool may_describe;
	struct ib_device *shown_device;
	/* So many virtual functions have our directory in sysfs. Under the PCI device's lock. */
	u32 vfs_shown;
	struct hermon_listed_table tables[HERMON_RESOURCES];
	struct devlink_port ports[HERMON_MAX_PORTS];

	struct notifier_block failure_listener, port_listener;
	atomic_t unreported;
	struct delayed_work recovery;
	struct work_struct stop_work;
	wait_queue_head_t stopped;
	struct devlink *devlink;
	struct devlink_health_reporter *health, *selftest;
};

static inline struct hermon_adapter *hermon_adapter_of(struct hermon_dev *hdev)
{
	return container_of(hdev, struct hermon_adapter, hdev);
}

static inline struct hermon_adapter *hermon_of_devlink(struct devlink *devlink)
{
	return *(struct hermon_adapter **)devlink_priv(devlink);
}

static inline bool hermon_is_running(const struct hermon_adapter *adapter)
{
	return adapter->phase == PHASE_RUNNING;
}

/* bringup.c */
extern const struct hermon_function_kind hermon_physical_function, hermon_virtual_function;
struct hermon_adapter *hermon_adapter_create(struct pci_dev *pdev,
					     const struct hermon_function_kind *kind);
void hermon_adapter_destroy(struct hermon_adapter *adapter);
int hermon_bring_up(struct hermon_adapter *adapter);
void hermon_clients_stop(struct hermon_adapter *adapter);
void hermon_tear_down(struct hermon_adapter *adapter, enum hermon_level level);

/* devlink.c, reporters.c */
int hermon_devlink_register(struct hermon_adapter *adapter);
void hermon_devlink_unregister(struct hermon_adapter *adapter);
int hermon_devlink_describe(struct hermon_dev *hdev);
int hermon_devlink_start(struct hermon_adapter *adapter, struct netlink_ext_ack *extack);
void hermon_devlink_update(struct hermon_adapter *adapter);
int hermon_reporters_create(struct hermon_adapter *adapter);
void hermon_reporters_destroy(struct hermon_adapter *adapter);

/* link.c */
extern const struct devlink_param hermon_type_params[HERMON_MAX_PORTS];
int hermon_links_list(struct hermon_adapter *adapter);
void hermon_links_unlist(struct hermon_adapter *adapter);
/* Whether a port has started with another type than it is listed with. */
bool hermon_links_are_stale(struct hermon_adapter *adapter);
void hermon_links_show_device(struct hermon_adapter *adapter, struct ib_device *ibdev);
void hermon_links_diagnose(struct hermon_dev *hdev, struct devlink_fmsg *message);
int hermon_set_port_type(struct devlink_port *port, enum devlink_port_type type);

/* function.c */
int hermon_function_enable(struct hermon_dev *hdev);
int hermon_virtual_function_enable(struct hermon_dev *hdev);
void hermon_function_disable(struct hermon_dev *hdev);

/* health.c */
extern struct workqueue_struct *hermon_recovery_wq;
void hermon_health_init(struct hermon_adapter *adapter);
int hermon_first_start(struct hermon_adapter *adapter);
/* @reset is for an adapter that others may have used since our last reset. */
int hermon_start(struct hermon_adapter *adapter, bool reset);
/* The same, under devlink's lock. */
int hermon_start_locked(struct hermon_adapter *adapter, bool reset);
int hermon_stop(struct hermon_adapter *adapter, enum hermon_level level);
bool hermon_leave(struct hermon_adapter *adapter);

/* sriov.c */
#ifdef CONFIG_PCI_IOV
int hermon_sriov_configure(struct pci_dev *pdev, int count);
/* For virtual functions that an earlier driver left enabled. Before the first start. */
int hermon_sriov_adopt(struct hermon_adapter *adapter);
/* After the first start. */
int hermon_sriov_describe(struct hermon_adapter *adapter);
/* Whether @pdev is a function that hermon is just enabling, and will offer to drivers again. */
bool hermon_sriov_turns_away(struct pci_dev *pdev);
/* Call it while the adapter still serves them. It may leave the adapter stopped. */
void hermon_sriov_remove(struct hermon_adapter *adapter);

/* sriov_sysfs.c */
int hermon_sriov_sysfs_create(struct hermon_adapter *adapter);
void hermon_sriov_sysfs_remove(struct hermon_adapter *adapter);
#else
#define hermon_sriov_configure	NULL

static inline int hermon_sriov_adopt(struct hermon_adapter *adapter)
{
	return 0;
}

static inline int hermon_sriov_describe(struct hermon_adapter *adapter)
{
	return 0;
}

static inline bool hermon_sriov_turns_away(struct pci_dev *pdev)
{
	return false;
}

static inline void hermon_sriov_remove(struct hermon_adapter *adapter)
{
}
#endif

/* errors.c */
extern const struct pci_error_handlers hermon_error_handlers;

#endif
