// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A virtual function's end of the communication channel. It has no HCR: it writes a command
 * into its own memory and inverts a toggle, and the physical function's driver runs it.
 *
 * Answers are polled. An event would cost the other side one more firmware command each time,
 * and one lost event would put the two sides' counts out of step for good.
 *
 * The function never asks the firmware to reset it, as dead firmware would not answer.
 * Clearing the bus-master bit stops its DMA.
 */

#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/dmapool.h>
#include <hermon/hw/channel.h>
#include <hermon/hw/regs.h>
#include "private.h"

#define RESET_SECONDS		2
#define HANDSHAKE_SECONDS	10
/* The physical function's own command may take a minute to time out. */
#define RELAY_SECONDS		10
/* A command takes some five of the firmware's. */
#define USUAL_USECS		60
#define LEAST_SLEEP_USECS	10
#define MOST_SLEEP_USECS	2000

static u32 read_word(struct hermon_dev *hdev, unsigned int offset)
{
	return hw_read32(hdev->fw->control + offset);
}

static void post(struct hermon_dev *hdev, enum hermon_request_kind kind, u16 parameter)
{
	struct hermon_fw *fw = hdev->fw;

	mutex_lock(&fw->hcr_lock);
	fw->request = (~fw->request & CHANNEL_TOGGLE) | FIELD_PREP(REQUEST_KIND, kind) | parameter;
	/* Not relaxed: the virtual HCR and the mailbox before the request. */
	hw_write32(fw->request, fw->control + CHANNEL_REQUEST);
	mutex_unlock(&fw->hcr_lock);
}

/* A restart of the physical function zeroes the channel, and a request of ours is never 0. */
static bool was_cleared(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = hdev->fw;
	bool cleared;

	mutex_lock(&fw->hcr_lock);
	cleared = read_word(hdev, CHANNEL_REQUEST) != fw->request;
	mutex_unlock(&fw->hcr_lock);
	return cleared;
}

/* Sleeps for an eighth of the time so far, so that it is never late by much. */
static int wait_for_reply(struct hermon_dev *hdev, unsigned int seconds, u32 *reply)
{
	u64 usecs = USUAL_USECS, waited;
	ktime_t start = ktime_get();

	for (;;) {
		waited = ktime_us_delta(ktime_get(), start);
		/* Not relaxed: the reply before the reads of the virtual HCR and the mailbox. */
		*reply = read_word(hdev, CHANNEL_REPLY);
		if (*reply == REG_GONE || READ_ONCE(hdev->state) == HERMON_FAILED)
			return -ECONNRESET;
		if (!((*reply ^ hdev->fw->request) & CHANNEL_TOGGLE))
			return 0;
		if (waited > (u64)seconds * USEC_PER_SEC)
			return -ETIMEDOUT;
		usleep_range(usecs, usecs + usecs / 4);
		usecs = clamp_t(u64, waited / 8, LEAST_SLEEP_USECS, MOST_SLEEP_USECS);
	}
}

static void check(struct hermon_dev *hdev)
{
	u32 reply = read_word(hdev, CHANNEL_REPLY);

	if (reply == REG_GONE || was_cleared(hdev))
		hermon_fail(hdev, "its physical function has restarted");
	else if (reply & REPLY_START_AGAIN)
		hermon_fail(hdev, "its physical function tells it to start again");
}

static int request(struct hermon_dev *hdev, enum hermon_request_kind kind, u16 parameter,
		   unsigned int seconds)
{
	u32 reply;
	int err;

	hdev->fw->just_reset = false;
	post(hdev, kind, parameter);
	err = wait_for_reply(hdev, seconds, &reply);
	/* With a zeroed channel, every other request would look answered. */
	if (err == -ECONNRESET || (!err && (reply & REPLY_START_AGAIN || was_cleared(hdev)))) {
		check(hdev);
		return -ECONNRESET;
	}
	return err;
}

/* mlx4 passes on an errno, which several statuses share. */
static u8 restore_status(const struct hermon_cmd *cmd, u8 status)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cmd->expect); i++) {
		u8 expected = cmd->expect[i];

		if (status == STATUS_BAD_PARAMETER &&
		    (expected == STATUS_BAD_QP_STATE || expected == STATUS_BAD_MAD))
			return expected;
		if (status == STATUS_OVER_LIMIT && expected == STATUS_BAD_SIZE)
			return expected;
	}
	return status;
}

static int run(struct hermon_dev *hdev, struct hermon_slot *slot, struct hermon_cmd *cmd,
	       unsigned int seconds)
{
	struct hw_vhcr *vhcr = hdev->fw->vhcr.cpu;
	int err;

	memset(vhcr, 0, sizeof(*vhcr));
	hw_put64(vhcr, VHCR_INPUT, hermon_cmd_input(cmd, slot));
	hw_put(vhcr, VHCR_INPUT_MODIFIER, cmd->in_mod);
	hw_put64(vhcr, VHCR_OUTPUT, hermon_cmd_output(cmd, slot));
	hw_put(vhcr, VHCR_TOKEN, VHCR_NO_TOKEN);
	/* A NOP is sent to test the interrupt. */
	hw_put(vhcr, VHCR_EVENT, cmd->op == CMD_NOP && hdev->fw->poll_events);
	hw_put(vhcr, VHCR_OPCODE_MODIFIER, cmd->op_mod);
	hw_put(vhcr, VHCR_OPCODE, cmd->op);
	err = request(hdev, REQUEST_COMMAND, 0, seconds + RELAY_SECONDS);
	if (err)
		return err;
	cmd->status = restore_status(cmd, hw_get(vhcr, VHCR_STATUS));
	cmd->result = hw_get64(vhcr, VHCR_OUTPUT);
	return 0;
}

/* An earlier driver, or an earlier try, may have left a request that nobody will answer. */
static int settle(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = hdev->fw;
	u32 reply;
	int err;

	fw->request = read_word(hdev, CHANNEL_REQUEST);
	if (fw->request == REG_GONE || read_word(hdev, CHANNEL_FLAGS) & CHANNEL_OFFLINE)
		return -ECONNRESET;
	err = wait_for_reply(hdev, RESET_SECONDS, &reply);
	if (err != -ETIMEDOUT)
		return err;
	fw->request = 0;
	hw_write32(0, fw->control + CHANNEL_REPLY);
	hw_write32(0, fw->control + CHANNEL_REQUEST);
	return 0;
}

/* The other side frees all that this function held. While it is busy, it names no revision. */
static int reset(struct hermon_dev *hdev)
{
	u32 reply;

	if (settle(hdev))
		return -EAGAIN;
	post(hdev, REQUEST_RESET, 0);
	if (wait_for_reply(hdev, RESET_SECONDS, &reply) || !FIELD_GET(REPLY_REVISION, reply))
		return -EAGAIN;
	if (FIELD_GET(REPLY_REVISION, reply) == CHANNEL_REVISION)
		return 0;
	dev_err(hdev->dev, "the physical function's driver speaks revision %lu of the channel, not %u\n",
		FIELD_GET(REPLY_REVISION, reply), CHANNEL_REVISION);
	return -EPROTO;
}

static int force_reset(struct hermon_dev *hdev)
{
	int err;

	pci_save_state(hdev->pdev);
	err = pcie_flr(hdev->pdev);
	pci_restore_state(hdev->pdev);
	return err;
}

/* Not by the physical function's ID, which nobody may read while it is being reset. */
static bool is_present(struct pci_dev *pdev)
{
	u16 command;

	pci_read_config_word(pdev, PCI_COMMAND, &command);
	return !PCI_POSSIBLE_ERROR(command);
}

static const struct hermon_transport channel = {
	.slots = 1,
	.run = run,
	.reset = reset,
	.force_reset = force_reset,
	.check = check,
	.is_present = is_present,
};

int hermon_channel_map(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = hdev->fw;
	int err = pci_request_mem_regions(hdev->pdev, KBUILD_MODNAME);

	if (err)
		return err;
	fw->transport = &channel;
	fw->max_commands = channel.slots;
	fw->control = pci_iomap(hdev->pdev, HERMON_UAR_BAR, CHANNEL_VF_BYTES);
	if (fw->control)
		return 0;
	pci_release_mem_regions(hdev->pdev);
	return -ENOMEM;
}

int hermon_channel_open(struct hermon_dev *hdev)
{
	struct hermon_mailbox *vhcr = &hdev->fw->vhcr;
	enum hermon_request_kind kind;
	int err = 0;

	vhcr->cpu = dma_pool_zalloc(hdev->fw->mailboxes, GFP_KERNEL, &vhcr->dma);
	if (!vhcr->cpu)
		return -ENOMEM;
	for (kind = REQUEST_ADDRESS_0; kind <= REQUEST_ENABLE && !err; kind++)
		err = request(hdev, kind,
			      (u64)vhcr->dma >> (REQUEST_ENABLE - kind) * BITS_PER_TYPE(u16),
			      HANDSHAKE_SECONDS);
	if (err)
		hermon_channel_close(hdev);
	return err;
}

/* The other side touches our memory only for a command, and each has been answered or has failed. */
void hermon_channel_close(struct hermon_dev *hdev)
{
	if (!hermon_failed(hdev))
		reset(hdev);
	dma_pool_free(hdev->fw->mailboxes, hdev->fw->vhcr.cpu, hdev->fw->vhcr.dma);
}
