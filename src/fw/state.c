// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The device state machine: off, alive, failed.
 *
 * Failing the adapter switches its bus mastering off, which stops DMA at once
 * and needs no help from the firmware. The reset comes last in the tear-down
 * that follows, when no doorbell page is mapped any more: for a second after a
 * reset, any access to the adapter may hang the host. Only an adapter that
 * will not stop is reset first.
 */

#include <linux/bitfield.h>
#include <linux/delay.h>
#include <hermon/hw/regs.h>
#include <hermon/trace.h>
#include "private.h"

#define WATCHDOG_JIFFIES	(HZ / 2)
#define SETTLE_MSECS		20

static void set_state(struct hermon_dev *hdev, enum hermon_state state)
{
	lockdep_assert_held(&hdev->fw->state_lock);
	WRITE_ONCE(hdev->state, state);
	trace_hermon_state(hdev);
}

static u16 read_command(struct pci_dev *pdev)
{
	u16 command;

	pci_read_config_word(pdev, PCI_COMMAND, &command);
	return command;
}

bool hermon_is_present(struct hermon_dev *hdev)
{
	return hdev->fw->transport->is_present(hdev->pdev);
}

/* Returns whether that has worked. */
static bool clear_master(struct hermon_dev *hdev)
{
	struct pci_dev *pdev = hdev->pdev;

	pci_clear_master(pdev);
	/* The configuration reads here also push the adapter's last writes to memory. */
	if (!hermon_is_present(hdev))
		return true;
	return !(read_command(pdev) & PCI_COMMAND_MASTER) && pci_wait_for_pending_transaction(pdev);
}

/* Consumers reuse their buffers once we return, so this waits for as long as DMA may go on. */
static void stop_dma(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = hdev->fw;

	if (clear_master(hdev))
		return;
	dev_err(hdev->dev, "the adapter does not stop its DMA; resetting it at once\n");
	blocking_notifier_call_chain(&fw->on_failure, NOTICE_EARLY_RESET, NULL);
	mutex_lock(&fw->hcr_lock);
	/* For accesses that were already on their way. */
	msleep(SETTLE_MSECS);
	while (fw->transport->force_reset(hdev) && !clear_master(hdev))
		ssleep(1);
	mutex_unlock(&fw->hcr_lock);
	pci_clear_master(hdev->pdev);
	/* The restart waits for consumers, which may take for ever. */
	hermon_unlock_config(hdev);
}

static void fail(struct hermon_dev *hdev, const struct hermon_failure *failure)
{
	struct hermon_fw *fw = hdev->fw;

	mutex_lock(&fw->state_lock);
	if (hdev->state == HERMON_ALIVE) {
		set_state(hdev, HERMON_FAILED);
		WRITE_ONCE(fw->faulted, true);
		fw->just_reset = false;
		stop_dma(hdev);
		fw->last_failure = *failure;
		if (*failure->error_buffer)
			dev_err(hdev->dev, "error buffer: %s\n", failure->error_buffer);
		dev_err(hdev->dev, "the adapter has failed: %s\n", failure->reason);
		hermon_cmd_wake_all(hdev);
		blocking_notifier_call_chain(&fw->on_failure, NOTICE_FAILED, NULL);
	}
	mutex_unlock(&fw->state_lock);
}

void hermon_fail(struct hermon_dev *hdev, const char *why, ...)
{
	struct hermon_failure failure = {};
	va_list args;

	va_start(args, why);
	vsnprintf(failure.reason, sizeof(failure.reason), why, args);
	va_end(args);
	fail(hdev, &failure);
}

struct hermon_failure hermon_last_failure(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = hdev->fw;
	struct hermon_failure last;

	mutex_lock(&fw->state_lock);
	last = fw->last_failure;
	mutex_unlock(&fw->state_lock);
	return last;
}

void hermon_fail_wait(struct hermon_dev *hdev)
{
	mutex_lock(&hdev->fw->state_lock);
	mutex_unlock(&hdev->fw->state_lock);
}

void hermon_failure_listen(struct hermon_dev *hdev, struct notifier_block *listener)
{
	blocking_notifier_chain_register(&hdev->fw->on_failure, listener);
}

void hermon_failure_unlisten(struct hermon_dev *hdev, struct notifier_block *listener)
{
	blocking_notifier_chain_unregister(&hdev->fw->on_failure, listener);
}

bool hermon_has_faulted(const struct hermon_dev *hdev)
{
	return READ_ONCE(hdev->fw->faulted);
}

void hermon_warn(struct hermon_dev *hdev, const char *what, ...)
{
	struct hermon_fw *fw = hdev->fw;
	struct hermon_warning warning;
	unsigned long flags;
	va_list args;

	va_start(args, what);
	vsnprintf(warning.text, sizeof(warning.text), what, args);
	va_end(args);
	dev_warn_ratelimited(hdev->dev, "%s\n", warning.text);
	spin_lock_irqsave(&fw->warning_lock, flags);
	fw->last_warning = warning;
	spin_unlock_irqrestore(&fw->warning_lock, flags);
}

struct hermon_warning hermon_last_warning(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = hdev->fw;
	struct hermon_warning last;

	spin_lock_irq(&fw->warning_lock);
	last = fw->last_warning;
	spin_unlock_irq(&fw->warning_lock);
	return last;
}

int hermon_fw_start(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = hdev->fw;
	int err;

	/* Whoever ran the adapter before may have left it with addresses to write to. */
	clear_master(hdev);
	if (!fw->just_reset) {
		err = fw->transport->reset(hdev);
		if (err)
			return err;
	}
	pci_set_master(hdev->pdev);
	mutex_lock(&fw->state_lock);
	set_state(hdev, HERMON_ALIVE);
	mutex_unlock(&fw->state_lock);
	return 0;
}

void hermon_admit_tools(struct hermon_dev *hdev)
{
	mutex_lock(&hdev->fw->state_lock);
	hermon_unlock_config(hdev);
	mutex_unlock(&hdev->fw->state_lock);
}

void hermon_fw_stop(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = hdev->fw;
	bool failed;

	mutex_lock(&fw->state_lock);
	failed = hdev->state == HERMON_FAILED;
	set_state(hdev, HERMON_OFF);
	mutex_unlock(&fw->state_lock);

	/* It has given its memory back, or has been stopped already. */
	clear_master(hdev);
	/* The next driver may enable bus mastering first, so make the firmware forget. */
	if (failed && !fw->just_reset && !pci_channel_offline(hdev->pdev) &&
	    hermon_is_present(hdev))
		fw->transport->reset(hdev);
}

static const char *error_class(u32 word)
{
	switch (FIELD_GET(ERROR_BUFFER_CLASS, word)) {
	case 0:
		return "an internal error";
	case 3:
		return "a host bus error";
	case 4:
		return "an error in its attached memory";
	case 5:
		return "a parity error";
	}
	return "an error of unknown class";
}

static void fail_for_error_buffer(struct hermon_dev *hdev, u32 first_word)
{
	unsigned int words = min(hdev->fw->error_words, HERMON_ERROR_WORDS);
	struct hermon_failure failure = {};
	unsigned int i, used = 0;

	for (i = 0; i < words; i++)
		used += scnprintf(failure.error_buffer + used, sizeof(failure.error_buffer) - used,
				  i ? " %08x" : "%08x",
				  hw_read32(hdev->fw->error_buffer + i * sizeof(u32)));
	snprintf(failure.reason, sizeof(failure.reason), "the firmware reports %s",
		 error_class(first_word));
	fail(hdev, &failure);
}

/* Dying firmware may raise no interrupt, so its error buffer must be polled. */
void hermon_check_error_buffer(struct hermon_dev *hdev)
{
	u32 word = hdev->fw->error_buffer ? hw_read32(hdev->fw->error_buffer) : 0;

	if (word == REG_GONE)
		hermon_fail(hdev, "it no longer answers on the PCI bus");
	else if (word)
		fail_for_error_buffer(hdev, word);
}

static void watchdog(struct work_struct *work)
{
	struct hermon_dev *hdev = container_of(work, struct hermon_fw, watchdog.work)->hdev;

	if (hermon_failed(hdev))
		return;
	/* What a read of a cleared BAR gives is up to the platform. */
	if (read_command(hdev->pdev) & PCI_COMMAND_MASTER)
		hdev->fw->transport->check(hdev);
	else
		hermon_fail(hdev, "something has reset it, or it has lost power");
	if (!hermon_failed(hdev))
		queue_delayed_work(system_long_wq, &hdev->fw->watchdog, WATCHDOG_JIFFIES);
}

void hermon_fw_watchdog_kick(struct hermon_dev *hdev)
{
	mod_delayed_work(system_long_wq, &hdev->fw->watchdog, 0);
}

int hermon_fw_watchdog_start(struct hermon_dev *hdev)
{
	hermon_fw_watchdog_kick(hdev);
	return 0;
}

void hermon_fw_watchdog_stop(struct hermon_dev *hdev)
{
	cancel_delayed_work_sync(&hdev->fw->watchdog);
}

int hermon_fw_create(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = kvzalloc(sizeof(*fw), GFP_KERNEL);
	unsigned int i;

	if (!fw)
		return -ENOMEM;
	fw->hdev = hdev;
	fw->transport = &hermon_hcr;
	mutex_init(&fw->state_lock);
	mutex_init(&fw->hcr_lock);
	spin_lock_init(&fw->slot_lock);
	spin_lock_init(&fw->warning_lock);
	BLOCKING_INIT_NOTIFIER_HEAD(&fw->on_failure);
	INIT_DELAYED_WORK(&fw->watchdog, watchdog);
	for (i = 0; i < HERMON_MAX_COMMANDS; i++)
		init_completion(&fw->slots[i].done);
	hdev->fw = fw;
	return 0;
}
