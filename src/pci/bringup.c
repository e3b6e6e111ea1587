// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The one table of bring-up steps, each with its inverse. Probe, removal,
 * recovery, PCI errors, suspend and shutdown only move up and down it.
 *
 * A step that fails undoes its own part. An inverse cannot fail, and works on a
 * dead adapter too.
 */

#include "adapter.h"

/* A step belongs to one layer, and is given only that layer's structure. */
struct step {
	const char *what;
	struct {
		int (*up)(struct hermon_fw *fw);
		void (*down)(struct hermon_fw *fw);
	} fw;
	struct {
		int (*up)(struct hermon_mem *mem);
		void (*down)(struct hermon_mem *mem);
	} mem;
	struct {
		int (*up)(struct hermon_events *events);
		void (*down)(struct hermon_events *events);
	} events;
	struct {
		int (*up)(struct hermon_verbs *verbs);
	} verbs;
};

/* A restart keeps the first steps. */
#define OWNED_STEPS	2

static const struct step steps[] = {
	{ "enable the PCI function", .fw = { hermon_function_enable, hermon_function_disable } },
	{ "take ownership", .fw = { hermon_claim, hermon_release } },

	{ "reset the adapter", .fw = { hermon_fw_start, hermon_fw_stop } },
	{ "allocate mailboxes", .fw = { hermon_cmd_start, hermon_cmd_stop } },
	{ "identify the firmware", .fw = { hermon_query_fw, hermon_forget_fw } },
	{ "watch the firmware", .fw = { hermon_watchdog_start, hermon_watchdog_stop } },
	{ "lend the firmware its memory",
	  .mem = { hermon_firmware_area_lend, hermon_firmware_area_recall } },
	{ "run the firmware", .fw = { hermon_run_fw } },
	{ "find an InfiniBand port", .fw = { hermon_ports_query } },
	{ "size the tables", .mem = { hermon_profile_choose } },
	{ "lend auxiliary memory", .mem = { hermon_auxiliary_lend, hermon_auxiliary_recall } },
	{ "back the reserved contexts", .mem = { hermon_tables_start, hermon_tables_stop } },
	{ "initialise the adapter", .mem = { hermon_hca_init, hermon_hca_close } },
	{ "identify the adapter", .fw = { hermon_query_adapter } },
	{ "map the doorbells", .mem = { hermon_doorbells_map, hermon_doorbells_unmap } },
	{ "make DMA pools", .mem = { hermon_scraps_start, hermon_scraps_stop } },
	{ "set up events", .events = { hermon_events_start, hermon_events_stop } },
	{ "watch the event queues", .events = { hermon_rescue_start, hermon_rescue_stop } },
	{ "place QP0 and QP1", .mem = { hermon_special_qps_enable, hermon_special_qps_disable } },
	/* Links open when QP0 can answer, and close only when consumers have said goodbye. */
	{ "configure the ports", .fw = { hermon_ports_configure, hermon_ports_close } },
	/* Its inverse waits for consumers, so health.c runs that first and without the lock. */
	{ "register the RDMA device", .verbs = { hermon_verbs_start } },
	{ "open the ports", .fw = { hermon_ports_open } },
};

static int step_up(struct hermon_dev *hdev, const struct step *step)
{
	if (step->fw.up)
		return step->fw.up(&hdev->fw);
	if (step->mem.up)
		return step->mem.up(&hdev->mem);
	if (step->events.up)
		return step->events.up(&hdev->events);
	return step->verbs.up(&hdev->verbs);
}

static void step_down(struct hermon_dev *hdev, const struct step *step)
{
	if (step->fw.down)
		step->fw.down(&hdev->fw);
	if (step->mem.down)
		step->mem.down(&hdev->mem);
	if (step->events.down)
		step->events.down(&hdev->events);
}

void hermon_tear_down(struct hermon_dev *hdev, enum hermon_level level)
{
	unsigned int keep = level == LEVEL_OWNED ? OWNED_STEPS : 0;

	lockdep_assert_held(&hdev->lock);
	while (hdev->steps_done > keep)
		step_down(hdev, &steps[--hdev->steps_done]);
}

/* On failure the caller must take the adapter down. */
int hermon_bring_up(struct hermon_dev *hdev)
{
	lockdep_assert_held(&hdev->lock);
	while (hdev->steps_done < ARRAY_SIZE(steps)) {
		const struct step *step = &steps[hdev->steps_done];
		int err = step_up(hdev, step);

		if (err) {
			dev_err(hdev->fw.dev, "cannot %s: %pe\n", step->what, ERR_PTR(err));
			return err;
		}
		hdev->steps_done++;
	}
	return 0;
}
