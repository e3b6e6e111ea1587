// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The physical function's end of the communication channel, and each function's worker. */

#include <hermon/hw/regs.h>
#include "private.h"

#define SCAN_JIFFIES	HZ

static void __iomem *word_of(struct hermon_vf *vf, unsigned int offset)
{
	return vf->hdev->sriov->channel + vf->function * CHANNEL_STRIDE + offset;
}

/* The function may zero both words, so we keep no toggle of our own. */
static bool read_request(struct hermon_vf *vf, u32 *request)
{
	if (hermon_failed(vf->hdev))
		return false;
	*request = hw_read32(word_of(vf, CHANNEL_REQUEST));
	return (*request ^ hw_read32(word_of(vf, CHANNEL_REPLY))) & CHANNEL_TOGGLE;
}

static void reply(struct hermon_vf *vf, u32 toggle, u32 bits)
{
	if (!hermon_failed(vf->hdev))
		hw_write32((toggle & CHANNEL_TOGGLE) | bits, word_of(vf, CHANNEL_REPLY));
}

static void tell_to_start_again(struct hermon_vf *vf)
{
	if (!hermon_failed(vf->hdev))
		reply(vf, hw_read32(word_of(vf, CHANNEL_REPLY)), REPLY_START_AGAIN);
}

static int evict(struct hermon_vf *vf)
{
	int err;

	WRITE_ONCE(vf->last_request, REQUEST_RESET);
	err = hermon_vf_clean(vf);
	if (err)
		hermon_vf_warn(vf, "the firmware keeps some of its objects, so it cannot start");
	return err;
}

void hermon_vf_restart(struct hermon_vf *vf)
{
	if (!hermon_vf_is_active(vf))
		return;
	evict(vf);
	tell_to_start_again(vf);
}

static int activate(struct hermon_vf *vf)
{
	struct pci_dev *pdev = hermon_vf_device(vf->hdev, vf->function - 1);
	struct hermon_vport *vport;

	vf->vectors = pdev ? max(pci_msix_vec_count(pdev), 0) : 0;
	pci_dev_put(pdev);
	if (!IS_ALIGNED(vf->vhcr, HERMON_MAILBOX_BYTES) || READ_ONCE(vf->hdev->sriov->held))
		return -EINVAL;
	for_each_vport(vf, vport)
		vport->told_up = READ_ONCE(vport->up);
	return hermon_query_eqs(vf->hdev, vf->function, &vf->first_eq, &vf->end_eq);
}

/* Returns the bits of the reply. */
static u32 serve(struct hermon_vf *vf, u32 request)
{
	u32 kind = FIELD_GET(REQUEST_KIND, request);
	int err = 0;

	if (kind == REQUEST_RESET) {
		if (evict(vf) || READ_ONCE(vf->hdev->sriov->held))
			return 0;
		return FIELD_PREP(REPLY_REVISION, CHANNEL_REVISION) | FIELD_PREP(REPLY_VERSION, 1);
	}
	if (kind != min_t(u32, vf->last_request + 1, REQUEST_COMMAND)) {
		if (hermon_vf_is_active(vf))
			hermon_vf_warn(vf, "it sends request %u out of turn, and must start again", kind);
		evict(vf);
		return REPLY_START_AGAIN;
	}
	if (kind == REQUEST_COMMAND)
		err = hermon_vf_serve(vf);
	else
		vf->vhcr = vf->vhcr << BITS_PER_TYPE(u16) | FIELD_GET(REQUEST_PARAMETER, request);
	if (kind == REQUEST_ENABLE)
		err = activate(vf);
	if (!err) {
		WRITE_ONCE(vf->last_request, kind);
		return 0;
	}
	evict(vf);
	return REPLY_START_AGAIN;
}

static bool was_reset(struct hermon_vf *vf)
{
	return test_bit(vf->function, vf->hdev->sriov->resets);
}

static void finish_reset(struct hermon_vf *vf)
{
	struct hermon_sriov *sriov = vf->hdev->sriov;
	int err = evict(vf);

	spin_lock_irq(&sriov->event_lock);
	__clear_bit(vf->function, sriov->resets);
	spin_unlock_irq(&sriov->event_lock);
	if (!err)
		hermon_vf_command(vf, .op = CMD_INFORM_FLR_DONE, .in_mod = vf->function);
}

/* Each event needs this before it. */
static void arm(struct hermon_sriov *sriov)
{
	if (READ_ONCE(sriov->started) && !xchg(&sriov->armed, true))
		hermon_command(sriov->hdev, .op = CMD_ARM_COMM_CHANNEL, .may_refuse = true);
}

/* One request and a few events at a time, so that functions take turns. */
void hermon_vf_work(struct work_struct *work)
{
	struct hermon_vf *vf = container_of(work, struct hermon_vf, work.work);
	struct hermon_sriov *sriov = vf->hdev->sriov;
	u32 request, bits;

	if (was_reset(vf))
		finish_reset(vf);
	if (xchg(&vf->must_restart, false))
		hermon_vf_restart(vf);
	if (READ_ONCE(vf->changes_asked) != vf->changes_applied)
		hermon_vf_apply_settings(vf);
	if (xchg(&vf->qps_are_stale, false))
		hermon_vf_check_qps(vf);
	if (vf->barred_until && time_after(jiffies, vf->barred_until))
		vf->barred_until = 0;
	if (!vf->barred_until && read_request(vf, &request)) {
		bits = serve(vf, request);
		/* After a reset, nobody waits for it, and it might pass for the answer to another. */
		if (!was_reset(vf))
			reply(vf, request, bits);
		arm(sriov);
	}
	if (hermon_vf_deliver(vf))
		hermon_vf_kick(vf);
}

static void arm_late(struct work_struct *work)
{
	arm(container_of(work, struct hermon_sriov, arm_work.work));
}

/* In case an event was lost, or the firmware has not taken our arming. */
static void scan(struct work_struct *work)
{
	struct hermon_sriov *sriov = container_of(work, struct hermon_sriov, scan_work.work);
	struct hermon_vf *vf;
	u32 request;

	for_each_vf(sriov, vf) {
		if (!work_busy(&vf->work.work) && read_request(vf, &request)) {
			WRITE_ONCE(sriov->armed, false);
			hermon_vf_kick(vf);
		}
	}
	queue_delayed_work(system_long_wq, &sriov->scan_work, SCAN_JIFFIES);
}

/*
 * Whoever answers a request arms the channel again, since the firmware may report one for as
 * long as it waits. If that takes long, the others must not wait for it.
 */
static void on_requests(struct hermon_sriov *sriov, const struct hw_eqe *eqe)
{
	const __be32 *words = hw_bytes(eqe, EQE_REQUESTS);
	struct hermon_vf *vf;

	WRITE_ONCE(sriov->armed, false);
	for_each_vf(sriov, vf)
		if (be32_to_cpu(words[vf->function / 32]) & BIT(vf->function % 32))
			queue_delayed_work(sriov->wq, &vf->work, 0);
	mod_delayed_work(system_long_wq, &sriov->arm_work, 1);
}

static int on_event(struct notifier_block *listener, unsigned long type, void *data)
{
	struct hermon_sriov *sriov = container_of(listener, struct hermon_sriov, function_listener);
	const struct hw_eqe *eqe = data;
	u32 function;

	if (!sriov->hdev->vfs || (type != EVENT_VF_CHANNEL && type != EVENT_VF_RESET))
		return NOTIFY_DONE;
	function = hw_get(eqe, EQE_FUNCTION);
	spin_lock(&sriov->event_lock);
	if (type == EVENT_VF_CHANNEL && sriov->started)
		on_requests(sriov, eqe);
	if (type == EVENT_VF_RESET && function >= 1 && function <= sriov->hdev->vfs) {
		__set_bit(function, sriov->resets);
		if (sriov->started)
			queue_delayed_work(sriov->wq, &sriov->vfs[function - 1].work, 0);
	}
	spin_unlock(&sriov->event_lock);
	return NOTIFY_STOP;
}

void hermon_channel_init(struct hermon_sriov *sriov)
{
	sriov->function_listener.notifier_call = on_event;
	INIT_DELAYED_WORK(&sriov->arm_work, arm_late);
	INIT_DELAYED_WORK(&sriov->scan_work, scan);
}

/*
 * Drivers that were running hear of a restart only now. Before the chip's reset, mlx4 might
 * ask dead firmware to reset it, and halt its kernel; or send a request that the reset erases.
 * For the same reason, a request that is already waiting stays.
 */
int hermon_channel_start(struct hermon_sriov *sriov)
{
	struct hermon_dev *hdev = sriov->hdev;
	struct hermon_vf *vf;

	if (hdev->id.channel_bar < 0) {
		dev_err(hdev->dev, "the firmware has no channel for virtual functions\n");
		return -EPROTO;
	}
	sriov->channel = pci_iomap_range(hdev->pdev, hdev->id.channel_bar, hdev->id.channel,
					 (sriov->count + 1) * CHANNEL_STRIDE);
	if (!sriov->channel)
		return -ENOMEM;
	sriov->armed = false;
	for_each_vf(sriov, vf)
		if (vf->function <= pci_num_vf(hdev->pdev))
			tell_to_start_again(vf);
	queue_delayed_work(system_long_wq, &sriov->scan_work, SCAN_JIFFIES);
	return 0;
}

void hermon_channel_stop(struct hermon_sriov *sriov)
{
	cancel_delayed_work_sync(&sriov->scan_work);
	cancel_delayed_work_sync(&sriov->arm_work);
	pci_iounmap(sriov->hdev->pdev, sriov->channel);
	spin_lock_irq(&sriov->event_lock);
	bitmap_zero(sriov->resets, HERMON_MAX_VFS + 1);
	spin_unlock_irq(&sriov->event_lock);
}
