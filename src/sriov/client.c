// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starts and stops the service, and cleans up after a function. */

#include "private.h"

/* Half of the firmware's slots, so that the physical function always finds one. */
#define BUSY_FUNCTIONS	8

/* Returns an error if the firmware keeps an object; the function must then stay stopped. */
int hermon_vf_clean(struct hermon_vf *vf)
{
	struct hermon_vf_object *object;
	struct hermon_vport *vport;
	enum hermon_vf_kind kind;
	unsigned long index;
	int err = 0;

	memset(vf->event_eqs, 0, sizeof(vf->event_eqs));
	vf->token = 0;
	for (kind = 0; kind < HERMON_VF_KINDS; kind++) {
		/* All of a kind first, since an RSS QP names other QPs. */
		xa_for_each(&vf->objects[kind], index, object) {
			if (object->in_hardware && hermon_vf_disable(vf, object))
				err = -EIO;
			cond_resched();
		}
		xa_for_each(&vf->objects[kind], index, object) {
			hermon_vf_free(vf, object);
			cond_resched();
		}
	}
	for_each_vport(vf, vport) {
		vport->sw->link->forget(vport);
		vport->capabilities = 0;
	}
	vf->counter_sets = 0;
	if (vf->empty_xrcd && !err) {
		hermon_number_put(vf->hdev, RESOURCE_XRCDS, NULL, vf->empty_xrcd);
		vf->empty_xrcd = 0;
	}
	return err;
}

static void stop_function(struct hermon_vf *vf)
{
	struct hermon_vport *vport;

	WRITE_ONCE(vf->last_request, REQUEST_RESET);
	if (hermon_vf_clean(vf)) {
		hermon_fail(vf->hdev, "the firmware keeps an object of VF %u", vf->function - 1);
		hermon_vf_clean(vf);
	}
	for_each_vport(vf, vport)
		hermon_vport_settle(vport, &(struct hermon_vf_settings){});
}

static void set_started(struct hermon_sriov *sriov, bool started)
{
	spin_lock_irq(&sriov->event_lock);
	sriov->started = started;
	spin_unlock_irq(&sriov->event_lock);
}

static void stop_switches(struct hermon_sriov *sriov, u32 count)
{
	while (count)
		hermon_switch_stop(&sriov->switches[--count]);
}

static void stop(struct hermon_dev *hdev)
{
	struct hermon_sriov *sriov = hdev->sriov;
	struct hermon_vf *vf;

	if (!hdev->vfs)
		return;
	mutex_lock(&sriov->lock);
	set_started(sriov, false);
	hermon_ports_unlisten(hdev, &sriov->port_listener);
	for_each_vf(sriov, vf)
		cancel_delayed_work_sync(&vf->work);
	hermon_channel_stop(sriov);
	for_each_vf(sriov, vf)
		stop_function(vf);
	stop_switches(sriov, hdev->caps.ports);
	hermon_domain_destroy(hdev, &sriov->domain);
	destroy_workqueue(sriov->wq);
	mutex_unlock(&sriov->lock);
}

static int start_switches(struct hermon_sriov *sriov)
{
	int err = 0;
	u32 i;

	for (i = 0; i < sriov->hdev->caps.ports && !err; i++)
		err = hermon_switch_start(&sriov->switches[i]);
	if (err)
		stop_switches(sriov, i - 1);
	return err;
}

static int start_service(struct hermon_sriov *sriov)
{
	struct hermon_dev *hdev = sriov->hdev;
	int err = -ENOMEM;

	sriov->wq = alloc_workqueue("hermon_vfs", WQ_UNBOUND, BUSY_FUNCTIONS);
	if (!sriov->wq)
		return err;
	err = hermon_domain_create(hdev, &sriov->domain);
	if (err)
		goto destroy_workqueue;
	err = start_switches(sriov);
	if (err)
		goto destroy_domain;
	err = hermon_channel_start(sriov);
	if (!err)
		return 0;

	stop_switches(sriov, hdev->caps.ports);
destroy_domain:
	hermon_domain_destroy(hdev, &sriov->domain);
destroy_workqueue:
	destroy_workqueue(sriov->wq);
	return err;
}

static int on_port_event(struct notifier_block *listener, unsigned long event, void *port)
{
	struct hermon_sriov *sriov = container_of(listener, struct hermon_sriov, port_listener);
	struct hermon_switch *sw = &sriov->switches[hermon_port_number(port) - 1];

	set_bit(event, &sw->events);
	mod_delayed_work(system_long_wq, &sw->work, 0);
	return NOTIFY_OK;
}

/* The ports open later, so none of their events is missed. */
static int start(struct hermon_dev *hdev)
{
	struct hermon_sriov *sriov = hdev->sriov;
	struct hermon_vf *vf;
	int err;

	if (!hdev->vfs)
		return 0;
	mutex_lock(&sriov->lock);
	err = start_service(sriov);
	if (!err) {
		hermon_ports_listen(hdev, &sriov->port_listener);
		for_each_vf(sriov, vf)
			hermon_vf_apply_settings(vf);
		set_started(sriov, true);
		mod_delayed_work(system_long_wq, &sriov->arm_work, 0);
		for_each_vf(sriov, vf)
			hermon_vf_kick(vf);
	}
	mutex_unlock(&sriov->lock);
	return err;
}

static int attach(struct hermon_dev *hdev)
{
	struct hermon_sriov *sriov = kzalloc(sizeof(*sriov), GFP_KERNEL);
	u32 number;

	if (!sriov)
		return -ENOMEM;
	sriov->hdev = hdev;
	mutex_init(&sriov->lock);
	spin_lock_init(&sriov->event_lock);
	init_waitqueue_head(&sriov->applied);
	sriov->port_listener.notifier_call = on_port_event;
	for (number = 1; number <= HERMON_MAX_PORTS; number++)
		hermon_switch_init(sriov, number);
	hermon_channel_init(sriov);
	/* From the start, since a function may be reset as soon as events are mapped. */
	hermon_port_events_listen(hdev, &sriov->function_listener);
	hdev->sriov = sriov;
	return 0;
}

static void detach(struct hermon_dev *hdev)
{
	hermon_port_events_unlisten(hdev, &hdev->sriov->function_listener);
	kvfree(hdev->sriov->vfs);
	kfree(hdev->sriov);
}

const struct hermon_client hermon_sriov_client = {
	.attach = attach,
	.detach = detach,
	.start = start,
	.stop = stop,
};
