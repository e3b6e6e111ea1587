// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Asks the physical function's driver what a virtual function is and may have. */

#include <hermon/hw/channel.h>
#include <hermon/hw/regs.h>
#include "private.h"

/* A context has 24 bits for a number. */
#define MAX_LOG_NUMBERS		24

/* mlx4 does not hide all of these, but they need commands or registers that we do not have. */
static const enum hermon_capability out_of_reach[] = {
	CAN_BEACON, CAN_TIMESTAMP, CAN_SENSE, CAN_WINDOWS, CAN_WINDOWS_2, CAN_BLUEFLAME,
	CAN_COUNT_PAUSE, CAN_COPY_RULES, CAN_PTYS, CAN_ROCE_V2, CAN_VXLAN, CAN_PORT_DIAGNOSTICS,
	CAN_MAD_DEMUX,
};

static void set(struct hermon_caps *caps, enum hermon_capability what, bool can)
{
	hw_store(&caps->raw, what, can);
}

static int query_version(struct hermon_dev *hdev)
{
	struct hw_query_fw box;
	int err = hermon_command(hdev, .op = CMD_QUERY_FW, HERMON_OUT(box));

	if (err)
		return err;
	hdev->id.major = hw_get(&box, FW_MAJOR);
	hdev->id.minor = hw_get(&box, FW_MINOR);
	hdev->id.subminor = hw_get(&box, FW_SUBMINOR);
	return 0;
}

/* What the physical function chose at INIT_HCA binds every function. */
static void follow_features(struct hermon_caps *caps, const struct hw_init_hca *hca)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(out_of_reach); i++)
		set(caps, out_of_reach[i], false);
	set(caps, CAN_CLOSE_ONE_PORT, true);
	set(caps, CAN_CQE_64, hw_get(hca, HCA_CQE_64));
	set(caps, CAN_EQE_64, hw_get(hca, HCA_EQE_64));
	set(caps, CAN_MANAGE_STEERING, hw_get(hca, HCA_MANAGED_STEERING));
	set(caps, CAN_STEER_UNICAST, hw_get(hca, HCA_STEER_UNICAST));
}

static void follow_tables(struct hermon_caps *caps, const struct hw_init_hca *hca, u64 bar_bytes)
{
	caps->qps.log_max = hw_get(hca, HCA_LOG_QPS);
	caps->srqs.log_max = hw_get(hca, HCA_LOG_SRQS);
	caps->cqs.log_max = hw_get(hca, HCA_LOG_CQS);
	caps->mpts.log_max = hw_get(hca, HCA_LOG_MPTS);
	caps->log_responder_depth = hw_get(hca, HCA_LOG_RESPONDER_DEPTH);
	caps->uars.log_max = min_t(u32, caps->uars.log_max, ilog2(bar_bytes) - HERMON_PAGE_SHIFT);
	caps->uar_shift = HERMON_PAGE_SHIFT + hw_get(hca, HCA_LOG_UAR_PAGES);
	caps->port_owner = false;
	if (caps->counter_sets)
		caps->no_counter_set = caps->counter_sets - 1;
}

static int unusable(struct hermon_dev *hdev, const char *what)
{
	dev_err(hdev->dev, "the physical function's driver has chosen %s\n", what);
	return -EOPNOTSUPP;
}

static int query_adapter(struct hermon_dev *hdev)
{
	struct hermon_caps *caps = &hdev->caps;
	struct hw_init_hca hca;
	const char *problem;
	int err;

	err = hermon_command(hdev, .op = CMD_QUERY_HCA, HERMON_OUT(hca));
	if (!err)
		err = hermon_command(hdev, .op = CMD_QUERY_DEV_CAP, HERMON_OUT(caps->raw));
	if (err)
		return err;
	follow_features(caps, &hca);
	problem = hermon_caps_decode(caps);
	if (problem)
		return hermon_implausible(hdev, problem);
	follow_tables(caps, &hca, pci_resource_len(hdev->pdev, HERMON_UAR_BAR));

	if (hw_get64(&hca, HCA_GLOBAL_CAPS))
		return unusable(hdev, "features that hermon does not know");
	if (hw_get(&hca, HCA_STRIDES))
		return unusable(hdev, "queue entries of more than 64 bytes");
	if (caps->uar_shift > PAGE_SHIFT)
		return unusable(hdev, "doorbell pages that are larger than this kernel's pages");
	if (max3(caps->qps.log_max, caps->cqs.log_max, caps->srqs.log_max) > MAX_LOG_NUMBERS ||
	    caps->mpts.log_max > MAX_LOG_NUMBERS)
		return hermon_implausible(hdev, "table size");
	return 0;
}

static int query_function(struct hermon_dev *hdev)
{
	struct hermon_grant *grant = &hdev->caps.grant;
	struct hw_function_caps box;
	int err;

	err = hermon_command(hdev, .op = CMD_QUERY_FUNC_CAP, .in_mod = FUNC_CAP_ANY_EQS,
			     HERMON_OUT(box));
	if (err)
		return err;
	if (hw_get(&box, FUNCTION_UNKNOWN_WAYS) || !hw_get(&box, FUNCTION_HAS_QUOTAS))
		return unusable(hdev, "a form of the protocol that hermon does not know");
	grant->qps = hw_get(&box, FUNCTION_QPS);
	grant->srqs = hw_get(&box, FUNCTION_SRQS);
	grant->cqs = hw_get(&box, FUNCTION_CQS);
	grant->keys = hw_get(&box, FUNCTION_KEYS);
	grant->groups = hw_get(&box, FUNCTION_GROUPS);
	hdev->caps.reserved_lkey = hw_get(&box, FUNCTION_LKEY);
	if (!hw_get(&box, FUNCTION_HAS_LKEY))
		set(&hdev->caps, CAN_RESERVED_LKEY, false);
	hdev->caps.ports = hw_get(&box, FUNCTION_PORTS);
	hdev->id.first_eq = hw_get(&box, FUNCTION_FIRST_EQ);
	hdev->id.end_eq = min(hw_get(&box, FUNCTION_END_EQ), HERMON_MAX_EQS);
	if (hdev->caps.ports < 1 || hdev->caps.ports > HERMON_MAX_PORTS)
		return hermon_implausible(hdev, "port count");
	if (hdev->id.first_eq + 2 > hdev->id.end_eq)
		return hermon_implausible(hdev, "number of event queues");
	return 0;
}

static int query_proxy(struct hermon_dev *hdev, u32 port)
{
	struct hw_function_port box;
	int err = hermon_command(hdev, .op = CMD_QUERY_FUNC_CAP, .op_mod = FUNC_CAP_PORT,
				 .in_mod = port, HERMON_OUT(box));

	if (!err)
		hdev->caps.grant.proxies[port - 1] = (struct hermon_proxy){
			hw_get(&box, FUNCTION_QP1_PROXY), hw_get(&box, FUNCTION_QP1_TUNNEL),
		};
	return err;
}

int hermon_query_grant(struct hermon_dev *hdev)
{
	int err = query_version(hdev);
	u32 port;

	if (!err)
		err = query_adapter(hdev);
	if (!err)
		err = query_function(hdev);
	for (port = 1; !err && port <= hdev->caps.ports; port++)
		err = query_proxy(hdev, port);
	return err ? err : hermon_query_board(hdev);
}
