// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Starts and stops the adapter, and keeps it running within reason.
 *
 * Unregistering the RDMA device waits for every kernel consumer, and one may
 * never let go. So a worker does that without the lock, and finishes the way
 * down itself. Nobody else waits for it for good, but to unbind the driver.
 */

#include "adapter.h"

/* An adapter that keeps failing this soon after it started is given up. */
#define QUICK_FAILURE_JIFFIES	(10 * HZ)
#define MAX_RESTARTS		5
#define CONSUMER_SECONDS	30
#define ABSENT_POLL_JIFFIES	HZ

/* The module stays until this is empty. */
struct workqueue_struct *hermon_recovery_wq;

static void recover_in(struct hermon_dev *hdev, unsigned long delay)
{
	lockdep_assert_held(&hdev->lock);
	if (!hdev->leaving)
		queue_delayed_work(hermon_recovery_wq, &hdev->recovery, delay);
}

static void set_running(struct hermon_dev *hdev, bool running)
{
	hdev->running = running;
	hermon_devlink_update(hdev);
}

static void unregister(struct work_struct *work)
{
	struct hermon_dev *hdev = container_of(work, struct hermon_dev, unregister_work);

	hermon_verbs_stop(&hdev->verbs);
	mutex_lock(&hdev->lock);
	if (!hdev->abandoned)
		hermon_tear_down(hdev, LEVEL_OWNED);
	WRITE_ONCE(hdev->unregistering, false);
	if (!hdev->leaving)
		mod_delayed_work(hermon_recovery_wq, &hdev->recovery, 0);
	mutex_unlock(&hdev->lock);
	wake_up_all(&hdev->unregistered);
}

/* Takes the adapter down to LEVEL_OWNED, or has the worker do so. */
static void go_down(struct hermon_dev *hdev)
{
	lockdep_assert_held(&hdev->lock);
	if (hdev->running && time_after(jiffies, hdev->started + QUICK_FAILURE_JIFFIES))
		hdev->attempts_left = MAX_RESTARTS;
	set_running(hdev, false);
	if (hdev->unregistering)
		return;
	if (!hdev->verbs.ib) {
		hermon_tear_down(hdev, LEVEL_OWNED);
		return;
	}
	hdev->unregistering = true;
	hdev->unregister_start = jiffies;
	queue_work(hermon_recovery_wq, &hdev->unregister_work);
	recover_in(hdev, CONSUMER_SECONDS * HZ);
}

static long consumers_time_left(struct hermon_dev *hdev)
{
	return (long)(hdev->unregister_start + CONSUMER_SECONDS * HZ - jiffies);
}

/* Drops the lock while it waits. Returns -EBUSY if the consumers are overdue. */
static int await_unregistration(struct hermon_dev *hdev)
{
	while (hdev->unregistering) {
		long left = consumers_time_left(hdev);

		if (left <= 0)
			return -EBUSY;
		mutex_unlock(&hdev->lock);
		wait_event_timeout(hdev->unregistered, !READ_ONCE(hdev->unregistering), left);
		mutex_lock(&hdev->lock);
	}
	return 0;
}

static int attempt_start(struct hermon_dev *hdev)
{
	static atomic_t starts;
	struct hermon_fw *fw = &hdev->fw;
	int err;

	hdev->attempts_left--;
	/* Peers remember the QP numbers and keys from before a reset. */
	hdev->mem.epoch = atomic_fetch_inc(&starts);
	err = hermon_bring_up(hdev);
	if (err) {
		go_down(hdev);
		return err;
	}
	hdev->started = jiffies;
	set_running(hdev, true);
	dev_info(fw->dev, "%s: firmware %u.%u.%u, board %s, %s\n", hdev->verbs.name, fw->major,
		 fw->minor, fw->subminor, fw->board_id, hdev->events.msix ? "MSI-X" : "INTx");
	return 0;
}

static bool is_present(struct hermon_dev *hdev)
{
	bool was_absent = hdev->absent;

	hdev->absent = !pci_device_is_present(hdev->fw.pdev);
	if (!hdev->absent)
		return true;
	if (!was_absent)
		dev_err(hdev->fw.dev, "waiting for the card to return; it may need its power cycled\n");
	recover_in(hdev, ABSENT_POLL_JIFFIES);
	return false;
}

/* Ends with the adapter running, on its way down again, absent or given up. */
static void keep_trying(struct hermon_dev *hdev)
{
	while (!hdev->running && !hdev->unregistering && READ_ONCE(hdev->should_run) &&
	       is_present(hdev)) {
		if (hdev->attempts_left) {
			attempt_start(hdev);
			continue;
		}
		dev_err(hdev->fw.dev, "giving up after %u restarts; \"devlink health recover\" tries again\n",
			MAX_RESTARTS);
		hdev->should_run = false;
	}
}

/* A probe holds up the boot, so it tries again only once, and only if the firmware was at fault. */
int hermon_first_start(struct hermon_dev *hdev)
{
	int err;

	mutex_lock(&hdev->lock);
	err = attempt_start(hdev);
	if (err && hdev->fw.faulted && !await_unregistration(hdev) && !hdev->running)
		err = attempt_start(hdev);
	hdev->should_run = !err;
	hdev->attempts_left = MAX_RESTARTS;
	mutex_unlock(&hdev->lock);
	return err;
}

/* After -EBUSY, or for a card that is absent, the worker starts it when it can. */
int hermon_start(struct hermon_dev *hdev)
{
	int err;

	mutex_lock(&hdev->lock);
	if (hermon_failed(&hdev->fw))
		go_down(hdev);
	hdev->should_run = !hdev->leaving;
	hdev->attempts_left = 1 + MAX_RESTARTS;
	do {
		keep_trying(hdev);
		if (!hdev->unregistering)
			break;
	} while (!await_unregistration(hdev));

	err = hdev->unregistering ? -EBUSY : -EIO;
	if (hdev->running) {
		hdev->attempts_left = MAX_RESTARTS;
		err = 0;
	}
	mutex_unlock(&hdev->lock);
	return err;
}

/* After -EBUSY the worker takes the adapter to LEVEL_OWNED, once its consumers let go. */
int hermon_stop(struct hermon_dev *hdev, enum hermon_level level)
{
	int err = 0;

	/* Early, to cut short a recovery that holds the lock. */
	WRITE_ONCE(hdev->should_run, false);
	mutex_lock(&hdev->lock);
	/* Someone may start it again while we wait. */
	do {
		hdev->should_run = false;
		go_down(hdev);
		err = await_unregistration(hdev);
	} while (!err && hdev->running);
	if (!err)
		hermon_tear_down(hdev, level);
	mutex_unlock(&hdev->lock);
	return err;
}

/* The next kernel must find the adapter unowned, and not writing to memory. */
static void abandon(struct hermon_dev *hdev)
{
	mutex_lock(&hdev->lock);
	if (hdev->unregistering) {
		hdev->abandoned = true;
		hermon_events_abandon(&hdev->events);
		hermon_watchdog_stop(&hdev->fw);
		hermon_fw_stop(&hdev->fw);
		hermon_release(&hdev->fw);
	} else {
		hermon_tear_down(hdev, LEVEL_NONE);
	}
	mutex_unlock(&hdev->lock);
}

/*
 * Waits for consumers until the machine goes down, as that needs the PCI device's lock.
 * Returns false if it gave up on one, which may then still use @hdev.
 */
bool hermon_leave(struct hermon_dev *hdev)
{
	/* An unbind may follow a shutdown. */
	if (hdev->abandoned)
		return false;
	WRITE_ONCE(hdev->leaving, true);
	while (hermon_stop(hdev, LEVEL_NONE)) {
		if (system_state > SYSTEM_RUNNING) {
			hermon_fail(&hdev->fw, "a consumer holds it, and the machine is going down");
			abandon(hdev);
			return false;
		}
		wait_event_timeout(hdev->unregistered, !READ_ONCE(hdev->unregistering), HZ);
	}
	flush_work(&hdev->unregister_work);
	cancel_delayed_work_sync(&hdev->recovery);
	return true;
}

/* Returns whether the operator wants a restart: devlink says 0 only if auto_recover is off. */
static bool report_failure(struct hermon_dev *hdev)
{
	struct hermon_failure failure = hermon_last_failure(&hdev->fw);

	return devlink_health_report(hdev->health, failure.reason, &failure);
}

/* Someone else may have restarted the adapter since the failure. */
static void recover(struct work_struct *work)
{
	struct hermon_dev *hdev = container_of(work, struct hermon_dev, recovery.work);
	bool failure = atomic_xchg(&hdev->unreported, 0);
	bool restart = !failure || report_failure(hdev);

	mutex_lock(&hdev->lock);
	if (hdev->abandoned)
		goto unlock;
	hdev->recovering |= failure;
	if (READ_ONCE(hdev->fw.state) == HERMON_FAILED)
		go_down(hdev);
	if (!restart && !hdev->running)
		hdev->should_run = false;

	if (hdev->unregistering && consumers_time_left(hdev) > 0)
		recover_in(hdev, consumers_time_left(hdev));
	else if (hdev->unregistering)
		dev_err(hdev->fw.dev, "a kernel consumer has not let go of the RDMA device in %u seconds; the adapter stays down until it does\n",
			CONSUMER_SECONDS);
	keep_trying(hdev);
	hermon_devlink_update(hdev);
unlock:
	mutex_unlock(&hdev->lock);
	if (!READ_ONCE(hdev->described))
		hermon_devlink_describe(hdev);
}

static int on_failure(struct notifier_block *listener, unsigned long notice, void *data)
{
	struct hermon_dev *hdev = container_of(listener, struct hermon_dev, failure_listener);

	if (notice != NOTICE_FAILED)
		return NOTIFY_DONE;
	atomic_set(&hdev->unreported, 1);
	mod_delayed_work(hermon_recovery_wq, &hdev->recovery, 0);
	return NOTIFY_OK;
}

void hermon_health_init(struct hermon_dev *hdev)
{
	mutex_init(&hdev->lock);
	init_waitqueue_head(&hdev->unregistered);
	INIT_WORK(&hdev->unregister_work, unregister);
	INIT_DELAYED_WORK(&hdev->recovery, recover);
	hdev->failure_listener.notifier_call = on_failure;
	blocking_notifier_chain_register(&hdev->fw.on_failure, &hdev->failure_listener);
}
