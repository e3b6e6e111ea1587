// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "devlink health": the firmware's state and last failure, and the self-test. */

#include <hermon/compat.h>
#include <hermon/hw/port.h>
#include "adapter.h"

#define LONGEST_ANSWER	QUERY_DEV_CAP_BYTES

/* A message that has run out of memory remembers so, or is merely shorter. */
static void say(void *message, const char *name, const char *text)
{
	devlink_fmsg_string_pair_put(message, name, text);
}

static void say_failure(struct hermon_fw *fw, struct devlink_fmsg *message)
{
	struct hermon_failure last = hermon_last_failure(fw);

	say(message, "last_failure", last.reason);
	say(message, "error_buffer", last.error_buffer);
}

/* Raw, so that the lab can make a card of them. */
static void say_answer(struct hermon_fw *fw, struct devlink_fmsg *message, const char *name,
		       struct hermon_cmd cmd)
{
	char text[2 * LONGEST_ANSWER + 1];
	u8 answer[LONGEST_ANSWER];
	size_t i;

	cmd.out = answer;
	if (hermon_cmd_run(fw, &cmd))
		return;
	for (i = 0; i < cmd.out_bytes; i++)
		sprintf(text + 2 * i, "%02x", answer[i]);
	say(message, name, text);
}

static void say_capabilities(struct hermon_fw *fw, struct devlink_fmsg *message)
{
	static const char *const ports[HERMON_MAX_PORTS] = { "QUERY_PORT_1", "QUERY_PORT_2" };
	u32 i;

	say_answer(fw, message, "QUERY_FW",
		   (struct hermon_cmd){ .op = CMD_QUERY_FW, .out_bytes = QUERY_FW_BYTES });
	say_answer(fw, message, "QUERY_DEV_CAP",
		   (struct hermon_cmd){ .op = CMD_QUERY_DEV_CAP, .out_bytes = QUERY_DEV_CAP_BYTES });
	for (i = 0; i < fw->caps.ports; i++)
		say_answer(fw, message, ports[i], (struct hermon_cmd){
			.op = CMD_QUERY_PORT, .in_mod = i + 1, .out_bytes = QUERY_PORT_BYTES,
		});
}

static void say_device(struct hermon_dev *hdev, struct devlink_fmsg *message)
{
	struct net *net = hdev->running ? hermon_verbs_get_net(&hdev->verbs) : NULL;
	char name[sizeof("net:[4294967295]")] = "initial";

	if (net && !net_eq(net, &init_net))
		snprintf(name, sizeof(name), "net:[%u]", net->ns.inum);
	if (net)
		put_net(net);
	say(message, "device", hdev->running ? hermon_verbs_name(&hdev->verbs) : "");
	say(message, "namespace", name);
}

static int diagnose(struct devlink_health_reporter *reporter, struct devlink_fmsg *message,
		    struct netlink_ext_ack *extack)
{
	static const char *const states[] = {
		[HERMON_OFF] = "off", [HERMON_ALIVE] = "alive", [HERMON_FAILED] = "failed",
	};
	struct hermon_dev *hdev = devlink_health_reporter_priv(reporter);
	struct hermon_warning warning = hermon_last_warning(&hdev->fw);

	mutex_lock(&hdev->lock);
	say(message, "state", states[READ_ONCE(hdev->fw.state)]);
	say_device(hdev, message);
	say(message, "interrupts", hdev->events.msix ? "MSI-X" : "INTx");
	say_failure(&hdev->fw, message);
	say(message, "last_warning", warning.text);
	if (hdev->running && !hermon_failed(&hdev->fw))
		say_capabilities(&hdev->fw, message);
	mutex_unlock(&hdev->lock);
	return 0;
}

static int dump(struct devlink_health_reporter *reporter, struct devlink_fmsg *message,
		void *failure, struct netlink_ext_ack *extack)
{
	struct hermon_dev *hdev = devlink_health_reporter_priv(reporter);

	say_failure(&hdev->fw, message);
	return 0;
}

/* Our worker answers a failure, without devlink's lock. Otherwise it is the operator who asks. */
static int recover(struct devlink_health_reporter *reporter, void *failure,
		   struct netlink_ext_ack *extack)
{
	struct hermon_dev *hdev = devlink_health_reporter_priv(reporter);
	bool recovering;
	int err;

	if (failure)
		return -EINPROGRESS;
	/* If this succeeds, devlink counts the recovery itself. */
	mutex_lock(&hdev->lock);
	recovering = hdev->recovering;
	hdev->recovering = false;
	mutex_unlock(&hdev->lock);

	err = hermon_devlink_start(hdev, extack);

	mutex_lock(&hdev->lock);
	hdev->recovering |= err && recovering;
	mutex_unlock(&hdev->lock);
	return err;
}

static int run_selftest(struct devlink_health_reporter *reporter, struct devlink_fmsg *message,
			struct netlink_ext_ack *extack)
{
	struct hermon_dev *hdev = devlink_health_reporter_priv(reporter);

	mutex_lock(&hdev->lock);
	if (hdev->running)
		hermon_selftest(&hdev->verbs, say, message);
	else
		say(message, "commands", "failed: the adapter is not running");
	mutex_unlock(&hdev->lock);
	return 0;
}

static const struct devlink_health_reporter_ops firmware_ops = {
	.name = "fw", .diagnose = diagnose, .dump = dump, .recover = recover,
};

static const struct devlink_health_reporter_ops selftest_ops = {
	.name = "selftest", .diagnose = run_selftest,
};

int hermon_reporters_create(struct hermon_dev *hdev)
{
	hdev->health = compat_health_reporter_create(hdev->devlink, &firmware_ops, hdev);
	if (IS_ERR(hdev->health))
		return PTR_ERR(hdev->health);
	hdev->selftest = compat_health_reporter_create(hdev->devlink, &selftest_ops, hdev);
	if (IS_ERR(hdev->selftest))
		devlink_health_reporter_destroy(hdev->health);
	return PTR_ERR_OR_ZERO(hdev->selftest);
}

void hermon_reporters_destroy(struct hermon_dev *hdev)
{
	devlink_health_reporter_destroy(hdev->selftest);
	devlink_health_reporter_destroy(hdev->health);
}
