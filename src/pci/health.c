// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Starts and stops the adapter, and keeps it running within reason.
 *
 * Stopping a client waits for every kernel consumer, and one may never let go.
 * So a worker does that without the lock, and finishes the way down itself.
 * Only an unbind of the driver waits for it without a time-out.
 */

#include "adapter.h"

/* An adapter that keeps failing this soon after it started is given up. */
#define QUICK_FAILURE_JIFFIES	(10 * HZ)
#define MAX_RESTARTS		5
#define CONSUMER_SECONDS	30
#define ABSENT_POLL_JIFFIES	HZ

/* The module stays until this is empty. */
struct workqueue_struct *hermon_recovery_wq;

static void recover_in(struct hermon_adapter *adapter, unsigned long delay)
{
	lockdep_assert_held(&adapter->lock);
	if (!adapter->leaving)
		queue_delayed_work(hermon_recovery_wq, &adapter->recovery, delay);
}

static bool is_stopping(const struct hermon_adapter *adapter)
{
	return READ_ONCE(adapter->phase) == PHASE_STOPPING;
}

static void set_phase(struct hermon_adapter *adapter, enum hermon_phase phase)
{
	WRITE_ONCE(adapter->phase, phase);
	hermon_devlink_update(adapter);
}

static void stop_clients(struct work_struct *work)
{
	struct hermon_adapter *adapter = container_of(work, struct hermon_adapter, stop_work);

	hermon_clients_stop(adapter);
	mutex_lock(&adapter->lock);
	if (!adapter->abandoned)
		hermon_tear_down(adapter, LEVEL_OWNED);
	WRITE_ONCE(adapter->phase, PHASE_DOWN);
	if (!adapter->leaving)
		mod_delayed_work(hermon_recovery_wq, &adapter->recovery, 0);
	mutex_unlock(&adapter->lock);
	wake_up_all(&adapter->stopped);
}

/* Takes the adapter down to LEVEL_OWNED, or has the worker do so. */
static void go_down(struct hermon_adapter *adapter)
{
	lockdep_assert_held(&adapter->lock);
	if (is_stopping(adapter))
		return;
	if (hermon_is_running(adapter) &&
	    (time_after(jiffies, adapter->started + QUICK_FAILURE_JIFFIES) ||
	     adapter->kind->keeps_trying))
		adapter->attempts_left = MAX_RESTARTS;
	if (!adapter->clients_started) {
		set_phase(adapter, PHASE_DOWN);
		hermon_tear_down(adapter, LEVEL_OWNED);
		return;
	}
	set_phase(adapter, PHASE_STOPPING);
	adapter->stopping_since = jiffies;
	queue_work(hermon_recovery_wq, &adapter->stop_work);
	recover_in(adapter, CONSUMER_SECONDS * HZ);
}

static long consumers_time_left(struct hermon_adapter *adapter)
{
	return (long)(adapter->stopping_since + CONSUMER_SECONDS * HZ - jiffies);
}

/* Drops the lock while it waits. Returns -EBUSY if the consumers are overdue. */
static int wait_for_clients(struct hermon_adapter *adapter)
{
	while (is_stopping(adapter)) {
		long left = consumers_time_left(adapter);

		if (left <= 0)
			return -EBUSY;
		mutex_unlock(&adapter->lock);
		wait_event_timeout(adapter->stopped, !is_stopping(adapter), left);
		mutex_lock(&adapter->lock);
	}
	return 0;
}

static int attempt_start(struct hermon_adapter *adapter, bool devlink_locked)
{
	struct hermon_dev *hdev = &adapter->hdev;
	struct ib_device *ibdev;
	int err;

	adapter->may_describe = devlink_locked;
	err = hermon_bring_up(adapter);
	if (err == -EAGAIN && !adapter->unserved)
		dev_info(hdev->dev, "waiting for the physical function's driver\n");
	adapter->unserved = err == -EAGAIN;
	if (adapter->unserved)
		recover_in(adapter, ABSENT_POLL_JIFFIES);
	else if (err != -ERESTART)
		adapter->attempts_left--;
	if (err) {
		go_down(adapter);
		return err;
	}
	adapter->started = jiffies;
	set_phase(adapter, PHASE_RUNNING);
	ibdev = hermon_verbs_device(hdev);
	dev_info(hdev->dev, "%s: firmware %u.%u.%u, board %s, %s\n",
		 ibdev ? ibdev->name : "no RDMA",
		 hdev->id.major, hdev->id.minor, hdev->id.subminor, hdev->id.board_id,
		 hermon_uses_msix(hdev) ? "MSI-X" : "INTx");
	return 0;
}

static bool is_present(struct hermon_adapter *adapter)
{
	bool was_absent = adapter->absent;

	adapter->absent = !hermon_is_present(&adapter->hdev);
	if (!adapter->absent)
		return true;
	if (!was_absent && !adapter->kind->keeps_trying)
		dev_err(adapter->hdev.dev, "waiting for the card to return; it may need its power cycled\n");
	recover_in(adapter, ABSENT_POLL_JIFFIES);
	return false;
}

/* Ends with the adapter running, going down again, waited for, given up or needing devlink's lock. */
static void keep_trying(struct hermon_adapter *adapter, bool devlink_locked)
{
	while (adapter->phase == PHASE_DOWN && READ_ONCE(adapter->should_run) &&
	       (adapter->described || devlink_locked) && is_present(adapter)) {
		if (adapter->attempts_left) {
			if (attempt_start(adapter, devlink_locked) == -EAGAIN)
				break;
			continue;
		}
		if (adapter->kind->keeps_trying) {
			adapter->attempts_left = 1;
			recover_in(adapter, QUICK_FAILURE_JIFFIES);
			break;
		}
		dev_err(adapter->hdev.dev, "giving up after %u restarts; \"devlink health recover\" tries again\n",
			MAX_RESTARTS);
		adapter->should_run = false;
	}
	hermon_admit_tools(&adapter->hdev);
}

/* A probe holds up the boot, so it tries again only once, and only if the firmware was at fault. */
int hermon_first_start(struct hermon_adapter *adapter)
{
	int err;

	devl_lock(adapter->devlink);
	mutex_lock(&adapter->lock);
	err = attempt_start(adapter, true);
	if (err && hermon_has_faulted(&adapter->hdev) && !wait_for_clients(adapter) &&
	    !hermon_is_running(adapter))
		err = attempt_start(adapter, true);
	/* Its physical function may be away, or may have restarted just now. */
	if (adapter->kind->keeps_trying && (err == -EAGAIN || err == -EIO)) {
		recover_in(adapter, ABSENT_POLL_JIFFIES);
		err = 0;
	}
	adapter->should_run = !err;
	adapter->attempts_left = MAX_RESTARTS;
	mutex_unlock(&adapter->lock);
	devl_unlock(adapter->devlink);
	return err;
}

/* After -EBUSY, or for a card that is absent, the worker starts it when it can. */
int hermon_start_locked(struct hermon_adapter *adapter, bool reset)
{
	int err;

	devl_assert_locked(adapter->devlink);
	mutex_lock(&adapter->lock);
	if (reset)
		hermon_require_reset(&adapter->hdev);
	if (hermon_failed(&adapter->hdev))
		go_down(adapter);
	adapter->should_run = !adapter->leaving;
	adapter->attempts_left = 1 + MAX_RESTARTS;
	do {
		keep_trying(adapter, true);
		if (!is_stopping(adapter))
			break;
	} while (!wait_for_clients(adapter));

	err = is_stopping(adapter) ? -EBUSY : -EIO;
	if (hermon_is_running(adapter)) {
		adapter->attempts_left = MAX_RESTARTS;
		err = 0;
	}
	mutex_unlock(&adapter->lock);
	return err;
}

int hermon_start(struct hermon_adapter *adapter, bool reset)
{
	int err;

	devl_lock(adapter->devlink);
	err = hermon_start_locked(adapter, reset);
	devl_unlock(adapter->devlink);
	return err;
}

/* After -EBUSY the worker takes the adapter to LEVEL_OWNED, once its consumers let go. */
int hermon_stop(struct hermon_adapter *adapter, enum hermon_level level)
{
	int err = 0;

	/* Early, to cut short a recovery that holds the lock. */
	WRITE_ONCE(adapter->should_run, false);
	mutex_lock(&adapter->lock);
	/* Someone may start it again while we wait. */
	do {
		adapter->should_run = false;
		go_down(adapter);
		err = wait_for_clients(adapter);
	} while (!err && hermon_is_running(adapter));
	if (!err)
		hermon_tear_down(adapter, level);
	hermon_admit_tools(&adapter->hdev);
	mutex_unlock(&adapter->lock);
	return err;
}

/* The next kernel must find the adapter unowned, and not writing to memory. */
static void abandon(struct hermon_adapter *adapter)
{
	mutex_lock(&adapter->lock);
	if (is_stopping(adapter)) {
		adapter->abandoned = true;
		hermon_events_abandon(&adapter->hdev);
		hermon_fw_watchdog_stop(&adapter->hdev);
		hermon_fw_stop(&adapter->hdev);
		hermon_release(&adapter->hdev);
	} else {
		hermon_tear_down(adapter, LEVEL_NONE);
	}
	hermon_admit_tools(&adapter->hdev);
	mutex_unlock(&adapter->lock);
}

/*
 * Waits for consumers until the machine goes down, as that needs the PCI device's lock.
 * Returns false if it gave up on one, which may then still use @adapter.
 */
bool hermon_leave(struct hermon_adapter *adapter)
{
	/* An unbind may follow a shutdown. */
	if (adapter->abandoned)
		return false;
	WRITE_ONCE(adapter->leaving, true);
	while (hermon_stop(adapter, LEVEL_NONE)) {
		if (system_state > SYSTEM_RUNNING) {
			hermon_fail(&adapter->hdev,
				    "a consumer holds it, and the machine is going down");
			abandon(adapter);
			return false;
		}
		wait_event_timeout(adapter->stopped, !is_stopping(adapter), HZ);
	}
	flush_work(&adapter->stop_work);
	cancel_delayed_work_sync(&adapter->recovery);
	return true;
}

/* Returns whether the operator wants a restart: devlink says 0 only if auto_recover is off. */
static bool report_failure(struct hermon_adapter *adapter)
{
	struct hermon_failure failure = hermon_last_failure(&adapter->hdev);

	return devlink_health_report(adapter->health, failure.reason, &failure);
}

/* This is no failure, so it counts against no limit. */
static void follow_far_ends(struct hermon_adapter *adapter)
{
	if (!hermon_is_running(adapter) || !hermon_ports_would_change(&adapter->hdev))
		return;
	dev_info(adapter->hdev.dev, "restarting to change the type of a port\n");
	adapter->attempts_left = 1 + MAX_RESTARTS;
	adapter->described = false;
	go_down(adapter);
}

/* Only such a start takes devlink's lock, so that devlink still answers during a recovery. */
static void start_and_describe(struct hermon_adapter *adapter)
{
	devl_lock(adapter->devlink);
	mutex_lock(&adapter->lock);
	if (!adapter->abandoned)
		keep_trying(adapter, true);
	mutex_unlock(&adapter->lock);
	devl_unlock(adapter->devlink);
}

/* Someone else may have restarted the adapter since the failure. */
static void recover(struct work_struct *work)
{
	struct hermon_adapter *adapter = container_of(work, struct hermon_adapter, recovery.work);
	bool failure = atomic_xchg(&adapter->unreported, 0);
	bool restart = !failure || report_failure(adapter);

	mutex_lock(&adapter->lock);
	if (adapter->abandoned)
		goto unlock;
	adapter->recovering |= failure;
	if (READ_ONCE(adapter->hdev.state) == HERMON_FAILED)
		go_down(adapter);
	if (!restart && !hermon_is_running(adapter))
		adapter->should_run = false;
	follow_far_ends(adapter);

	if (is_stopping(adapter) && consumers_time_left(adapter) > 0)
		recover_in(adapter, consumers_time_left(adapter));
	else if (is_stopping(adapter))
		dev_err(adapter->hdev.dev, "a kernel consumer has not let go of the RDMA device in %u seconds; the adapter stays down until it does\n",
			CONSUMER_SECONDS);
	keep_trying(adapter, false);
	hermon_devlink_update(adapter);
unlock:
	mutex_unlock(&adapter->lock);
	if (!READ_ONCE(adapter->described))
		start_and_describe(adapter);
}

static int on_failure(struct notifier_block *listener, unsigned long notice, void *data)
{
	struct hermon_adapter *adapter = container_of(listener, struct hermon_adapter,
						      failure_listener);

	if (notice != NOTICE_FAILED)
		return NOTIFY_DONE;
	atomic_set(&adapter->unreported, 1);
	mod_delayed_work(hermon_recovery_wq, &adapter->recovery, 0);
	return NOTIFY_OK;
}

static int on_port_event(struct notifier_block *listener, unsigned long event, void *port)
{
	struct hermon_adapter *adapter = container_of(listener, struct hermon_adapter, port_listener);

	if (event == PORT_EVENT_SENSED)
		mod_delayed_work(hermon_recovery_wq, &adapter->recovery, 0);
	return NOTIFY_OK;
}

void hermon_health_init(struct hermon_adapter *adapter)
{
	mutex_init(&adapter->lock);
	init_waitqueue_head(&adapter->stopped);
	INIT_WORK(&adapter->stop_work, stop_clients);
	INIT_DELAYED_WORK(&adapter->recovery, recover);
	adapter->failure_listener.notifier_call = on_failure;
	hermon_failure_listen(&adapter->hdev, &adapter->failure_listener);
	adapter->port_listener.notifier_call = on_port_event;
	hermon_ports_listen(&adapter->hdev, &adapter->port_listener);
}
