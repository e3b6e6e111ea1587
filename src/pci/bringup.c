// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The tables of layers, clients and bring-up steps. Probe, removal, recovery,
 * PCI errors, suspend and shutdown only move up and down the steps.
 *
 * A step that fails undoes its own part. An inverse cannot fail, and works on a
 * dead adapter too.
 */

#include "adapter.h"

static int (*const create_layer[])(struct hermon_dev *hdev) = {
	hermon_fw_create, hermon_mem_create, hermon_events_create, hermon_objects_create,
	hermon_ports_create,
};

/* The others call the first. RoCE, the last, needs the link until its consumers disconnect. */
static const struct hermon_client *const clients[] = {
#ifdef CONFIG_PCI_IOV
	&hermon_sriov_client,
#endif
#ifdef CONFIG_PAGE_POOL
	&hermon_net_client,
#endif
	&hermon_verbs_client,
};

static int start_clients(struct hermon_dev *hdev, unsigned int count)
{
	struct hermon_adapter *adapter = hermon_adapter_of(hdev);

	while (adapter->clients_started < count) {
		const struct hermon_client *client = clients[adapter->clients_started];
		int err = client->start(hdev);

		if (err)
			return err;
		adapter->clients_started++;
	}
	return 0;
}

static int start_network(struct hermon_dev *hdev)
{
	return start_clients(hdev, ARRAY_SIZE(clients) - 1);
}

static int start_verbs(struct hermon_dev *hdev)
{
	return start_clients(hdev, ARRAY_SIZE(clients));
}

/* The inverse of those steps. It waits for consumers, so it runs first and without the lock. */
void hermon_clients_stop(struct hermon_adapter *adapter)
{
	while (adapter->clients_started)
		clients[--adapter->clients_started]->stop(&adapter->hdev);
}

static const struct hermon_step physical_steps[] = {
	{ "enable the PCI function", hermon_function_enable, hermon_function_disable },
	{ "map the control space", hermon_control_map, hermon_control_unmap },
	{ "take ownership", hermon_claim, hermon_release },

	{ "reset the adapter", hermon_fw_start, hermon_fw_stop },
	{ "allocate mailboxes", hermon_cmd_start, hermon_cmd_stop },
	{ "identify the firmware", hermon_query_fw, hermon_unmap_registers },
	{ "watch the firmware", hermon_fw_watchdog_start, hermon_fw_watchdog_stop },
	{ "map the firmware area", hermon_firmware_area_map, hermon_firmware_area_unmap },
	{ "run the firmware", hermon_run_fw },
	{ "choose the ports' types", hermon_ports_query },
	{ "size the tables", hermon_profile_choose },
	{ "map the auxiliary area", hermon_auxiliary_map, hermon_auxiliary_unmap },
	{ "back the reserved contexts", hermon_tables_start, hermon_tables_stop },
	{ "initialise the adapter", hermon_hca_init, hermon_hca_close },
	{ "identify the adapter", hermon_hca_query },
	{ "map the doorbells", hermon_doorbells_map, hermon_doorbells_unmap },
	{ "make DMA pools", hermon_dma_pools_start, hermon_dma_pools_stop },
	{ "set up events", hermon_events_start, hermon_events_stop },
	{ "watch the event queues", hermon_eq_watchdog_start, hermon_eq_watchdog_stop },
	{ "prepare for objects", hermon_objects_start, hermon_objects_stop },
	{ "place QP0 and QP1", hermon_special_qps_enable, hermon_special_qps_disable },
	/* Links open when QP0 can answer, and close only when consumers have disconnected. */
	{ "configure the ports", hermon_ports_configure, hermon_ports_close },
	{ "read the ports' attributes", hermon_ports_start, hermon_ports_stop },
	{ "start the network devices", start_network },
	/* A RoCE port has no GID without its network device, and ib_srpt would reject the card. */
	{ "register the ports", hermon_devlink_describe },
	{ "start the RDMA device", start_verbs },
	{ "open the ports", hermon_ports_open },
	{ "set the clock's rate", hermon_net_follow_clock },
};

static const struct hermon_step virtual_steps[] = {
	{ "enable the PCI function", hermon_virtual_function_enable, hermon_function_disable },
	{ "map the channel", hermon_channel_map, hermon_control_unmap },

	{ "reset the function", hermon_fw_start, hermon_fw_stop },
	{ "allocate mailboxes", hermon_cmd_start, hermon_cmd_stop },
	{ "open the channel", hermon_channel_open, hermon_channel_close },
	{ "watch the channel", hermon_fw_watchdog_start, hermon_fw_watchdog_stop },
	{ "identify the function", hermon_query_grant },
	{ "identify the ports", hermon_virtual_ports_query },
	{ "prepare for numbers", hermon_remote_tables_start, hermon_remote_tables_stop },
	{ "map the doorbells", hermon_doorbells_map, hermon_doorbells_unmap },
	{ "make DMA pools", hermon_dma_pools_start, hermon_dma_pools_stop },
	{ "set up events", hermon_events_start, hermon_events_stop },
	{ "watch the event queues", hermon_eq_watchdog_start, hermon_eq_watchdog_stop },
	{ "prepare for objects", hermon_remote_objects_start, hermon_objects_stop },
	{ "configure the ports", hermon_ports_configure },
	{ "read the ports' attributes", hermon_ports_start, hermon_ports_stop },
	{ "start the network devices", start_network },
	{ "register the ports", hermon_devlink_describe },
	{ "start the RDMA device", start_verbs },
};

const struct hermon_function_kind hermon_physical_function = {
	physical_steps, ARRAY_SIZE(physical_steps), .owned_steps = 3,
};

const struct hermon_function_kind hermon_virtual_function = {
	virtual_steps, ARRAY_SIZE(virtual_steps), .owned_steps = 2, .keeps_trying = true,
};

void hermon_tear_down(struct hermon_adapter *adapter, enum hermon_level level)
{
	unsigned int keep = level == LEVEL_OWNED ? adapter->kind->owned_steps : 0;

	lockdep_assert_held(&adapter->lock);
	while (adapter->steps_done > keep) {
		const struct hermon_step *step = &adapter->kind->steps[--adapter->steps_done];

		if (step->down)
			step->down(&adapter->hdev);
	}
}

/*
 * On failure the caller must stop the clients and take the adapter down.
 * Two errors are no fault. -EAGAIN: a virtual function has found nobody to serve it.
 * -ERESTART: the next attempt needs devlink's lock.
 */
int hermon_bring_up(struct hermon_adapter *adapter)
{
	lockdep_assert_held(&adapter->lock);
	while (adapter->steps_done < adapter->kind->step_count) {
		const struct hermon_step *step = &adapter->kind->steps[adapter->steps_done];
		int err = step->up(&adapter->hdev);

		if (err && err != -EAGAIN && err != -ERESTART)
			dev_err(adapter->hdev.dev, "cannot %s: %pe\n", step->what, ERR_PTR(err));
		if (err)
			return err;
		adapter->steps_done++;
	}
	return 0;
}

static void destroy(struct hermon_adapter *adapter, unsigned int attached)
{
	struct hermon_dev *hdev = &adapter->hdev;

	while (attached)
		clients[--attached]->detach(hdev);
	kvfree(hdev->ports);
	kvfree(hdev->objects);
	kvfree(hdev->events);
	kvfree(hdev->mem);
	kvfree(hdev->fw);
	kvfree(adapter);
}

void hermon_adapter_destroy(struct hermon_adapter *adapter)
{
	destroy(adapter, ARRAY_SIZE(clients));
}

/* Touches no hardware. Returns an error pointer on failure. */
struct hermon_adapter *hermon_adapter_create(struct pci_dev *pdev,
					     const struct hermon_function_kind *kind)
{
	struct hermon_adapter *adapter = kvzalloc(sizeof(*adapter), GFP_KERNEL);
	unsigned int i, attached = 0;
	int err;

	if (!adapter)
		return ERR_PTR(-ENOMEM);
	adapter->kind = kind;
	adapter->hdev.pdev = pdev;
	adapter->hdev.dev = &pdev->dev;
	for (i = 0; i < ARRAY_SIZE(create_layer); i++) {
		err = create_layer[i](&adapter->hdev);
		if (err)
			goto destroy;
	}
	for (; attached < ARRAY_SIZE(clients); attached++) {
		err = clients[attached]->attach(&adapter->hdev);
		if (err)
			goto destroy;
	}
	return adapter;

destroy:
	destroy(adapter, attached);
	return ERR_PTR(err);
}
