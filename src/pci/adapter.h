/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Layer 5: one PCI function, and the only place that knows every layer. */
#ifndef HERMON_PCI_ADAPTER_H
#define HERMON_PCI_ADAPTER_H

#include <net/devlink.h>
#include <hermon/verbs.h>

/* How far down the table of steps to go. */
enum hermon_level {
	LEVEL_NONE,
	/* The PCI function is ours, and the firmware is stopped. */
	LEVEL_OWNED,
};

struct hermon_dev {
	struct hermon_fw fw;
	struct hermon_mem mem;
	struct hermon_events events;
	struct hermon_verbs verbs;

	/* Covers going up and down the steps, and the members down to @ports. */
	struct mutex lock;
	unsigned int steps_done;
	/* Every step is done, and the RDMA device is not on its way out. */
	bool running;
	/* @unregister_work is under way, since @unregister_start. */
	bool unregistering;
	unsigned long unregister_start;
	/* Whether an adapter that is down should be started. */
	bool should_run;
	/* The driver is letting go, so devlink may start nothing. */
	bool leaving;
	/* The machine is going down with a consumer still there: touch nothing more. */
	bool abandoned;
	/* devlink has been told of a failure, and not yet of its end. */
	bool recovering;
	bool absent;
	unsigned int attempts_left;
	unsigned long started;
	/* devlink lists the tables and ports, and the ports point to this device. */
	bool described;
	struct ib_device *shown_device;
	struct devlink_port ports[HERMON_MAX_PORTS];

	struct notifier_block failure_listener;
	atomic_t unreported;
	struct delayed_work recovery;
	struct work_struct unregister_work;
	wait_queue_head_t unregistered;
	struct devlink *devlink;
	struct devlink_health_reporter *health, *selftest;
};

static inline struct hermon_dev *hermon_of_devlink(struct devlink *devlink)
{
	return *(struct hermon_dev **)devlink_priv(devlink);
}

/* bringup.c */
int hermon_bring_up(struct hermon_dev *hdev);
void hermon_tear_down(struct hermon_dev *hdev, enum hermon_level level);

/* devlink.c, reporters.c */
int hermon_devlink_register(struct hermon_dev *hdev);
void hermon_devlink_unregister(struct hermon_dev *hdev);
int hermon_devlink_describe(struct hermon_dev *hdev);
int hermon_devlink_start(struct hermon_dev *hdev, struct netlink_ext_ack *extack);
void hermon_devlink_update(struct hermon_dev *hdev);
int hermon_reporters_create(struct hermon_dev *hdev);
void hermon_reporters_destroy(struct hermon_dev *hdev);

/* function.c */
int hermon_function_enable(struct hermon_fw *fw);
void hermon_function_disable(struct hermon_fw *fw);

/* health.c */
extern struct workqueue_struct *hermon_recovery_wq;
void hermon_health_init(struct hermon_dev *hdev);
int hermon_first_start(struct hermon_dev *hdev);
int hermon_start(struct hermon_dev *hdev);
int hermon_stop(struct hermon_dev *hdev, enum hermon_level level);
bool hermon_leave(struct hermon_dev *hdev);

/* errors.c */
extern const struct pci_error_handlers hermon_error_handlers;

#endif
