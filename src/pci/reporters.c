// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "devlink health": the firmware's state and last failure, and the self-test. */

#include <hermon/compat.h>
#include <hermon/hw/port.h>
#include "adapter.h"

#define LONGEST_ANSWER	sizeof(struct hw_dev_cap)

/* A message that has run out of memory remembers so, or is merely shorter. */
static void put(void *message, const char *name, const char *text)
{
	devlink_fmsg_string_pair_put(message, name, text);
}

static void put_failure(struct hermon_dev *hdev, struct devlink_fmsg *message)
{
	struct hermon_failure last = hermon_last_failure(hdev);

	put(message, "last_failure", last.reason);
	put(message, "error_buffer", last.error_buffer);
}

/* Raw, so that the lab can make a card of them. */
static void put_answer(struct hermon_dev *hdev, struct devlink_fmsg *message, const char *name,
		       enum hermon_opcode op, u32 in_mod, size_t bytes)
{
	char text[2 * LONGEST_ANSWER + 1];
	u8 answer[LONGEST_ANSWER];
	struct hermon_cmd cmd = { .op = op, .in_mod = in_mod, .out = answer, .out_bytes = bytes };
	size_t i;

	if (hermon_cmd_run(hdev, &cmd))
		return;
	for (i = 0; i < bytes; i++)
		sprintf(text + 2 * i, "%02x", answer[i]);
	put(message, name, text);
}

static void put_capabilities(struct hermon_dev *hdev, struct devlink_fmsg *message)
{
	static const char *const ports[HERMON_MAX_PORTS] = { "QUERY_PORT_1", "QUERY_PORT_2" };
	u32 i;

	put_answer(hdev, message, "QUERY_FW", CMD_QUERY_FW, 0, sizeof(struct hw_query_fw));
	put_answer(hdev, message, "QUERY_DEV_CAP", CMD_QUERY_DEV_CAP, 0, sizeof(struct hw_dev_cap));
	for (i = 0; i < hdev->caps.ports; i++)
		put_answer(hdev, message, ports[i], CMD_QUERY_PORT, i + 1,
			   sizeof(struct hw_query_port));
}

static void put_rdma_device(struct hermon_adapter *adapter, struct devlink_fmsg *message)
{
	char namespace[sizeof("net:[4294967295]")] = "initial";
	const char *name = "";
	struct net *net = NULL;

	if (hermon_is_running(adapter) && hermon_verbs_device(&adapter->hdev)) {
		name = hermon_verbs_device(&adapter->hdev)->name;
		net = hermon_verbs_get_net(&adapter->hdev);
	}
	if (net && !net_eq(net, &init_net))
		snprintf(namespace, sizeof(namespace), "net:[%u]", net->ns.inum);
	if (net)
		put_net(net);
	put(message, "device", name);
	put(message, "namespace", namespace);
}

static int diagnose(struct devlink_health_reporter *reporter, struct devlink_fmsg *message,
		    struct netlink_ext_ack *extack)
{
	static const char *const states[] = {
		[HERMON_OFF] = "off", [HERMON_ALIVE] = "alive", [HERMON_FAILED] = "failed",
	};
	struct hermon_adapter *adapter = devlink_health_reporter_priv(reporter);
	struct hermon_warning warning = hermon_last_warning(&adapter->hdev);

	mutex_lock(&adapter->lock);
	put(message, "state", states[READ_ONCE(adapter->hdev.state)]);
	put_rdma_device(adapter, message);
	put(message, "interrupts", hermon_uses_msix(&adapter->hdev) ? "MSI-X" : "INTx");
	put_failure(&adapter->hdev, message);
	put(message, "last_warning", warning.text);
	if (hermon_is_running(adapter) && !hermon_failed(&adapter->hdev)) {
		hermon_links_diagnose(&adapter->hdev, message);
		put_capabilities(&adapter->hdev, message);
	}
	mutex_unlock(&adapter->lock);
	return 0;
}

static int dump(struct devlink_health_reporter *reporter, struct devlink_fmsg *message,
		void *failure, struct netlink_ext_ack *extack)
{
	struct hermon_adapter *adapter = devlink_health_reporter_priv(reporter);

	put_failure(&adapter->hdev, message);
	return 0;
}

/* Our worker answers a failure, without devlink's lock. Otherwise it is the operator who asks. */
static int recover(struct devlink_health_reporter *reporter, void *failure,
		   struct netlink_ext_ack *extack)
{
	struct hermon_adapter *adapter = devlink_health_reporter_priv(reporter);
	bool recovering;
	int err;

	if (failure)
		return -EINPROGRESS;
	/* If this succeeds, devlink counts the recovery itself. */
	mutex_lock(&adapter->lock);
	recovering = adapter->recovering;
	adapter->recovering = false;
	mutex_unlock(&adapter->lock);

	err = hermon_devlink_start(adapter, extack);

	mutex_lock(&adapter->lock);
	adapter->recovering |= err && recovering;
	mutex_unlock(&adapter->lock);
	return err;
}

static int run_selftest(struct devlink_health_reporter *reporter, struct devlink_fmsg *message,
			struct netlink_ext_ack *extack)
{
	struct hermon_adapter *adapter = devlink_health_reporter_priv(reporter);

	mutex_lock(&adapter->lock);
	if (hermon_is_running(adapter))
		hermon_selftest(&adapter->hdev, put, message);
	else
		put(message, "commands", "failed: the adapter is not running");
	mutex_unlock(&adapter->lock);
	return 0;
}

static const struct devlink_health_reporter_ops firmware_ops = {
	.name = "fw", .diagnose = diagnose, .dump = dump, .recover = recover,
};

static const struct devlink_health_reporter_ops selftest_ops = {
	.name = "selftest", .diagnose = run_selftest,
};

int hermon_reporters_create(struct hermon_adapter *adapter)
{
	adapter->health = compat_health_reporter_create(adapter->devlink, &firmware_ops, adapter);
	if (IS_ERR(adapter->health))
		return PTR_ERR(adapter->health);
	adapter->selftest = compat_health_reporter_create(adapter->devlink, &selftest_ops, adapter);
	if (IS_ERR(adapter->selftest))
		devlink_health_reporter_destroy(adapter->health);
	return PTR_ERR_OR_ZERO(adapter->selftest);
}

void hermon_reporters_destroy(struct hermon_adapter *adapter)
{
	devlink_health_reporter_destroy(adapter->selftest);
	devlink_health_reporter_destroy(adapter->health);
}
