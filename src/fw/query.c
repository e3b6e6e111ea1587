// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starts the firmware and asks it what it is. Every answer is checked before use. */

#include <linux/ctype.h>
#include <hermon/fw.h>
#include <hermon/hw/regs.h>

#define CLEAR_INT_BYTES		8
#define CLOCK_BYTES		8
/* Until this is answered, no error buffer can say that the firmware is dead. iPXE allows 2 s. */
#define QUERY_FW_SECONDS	3

static int absurd(struct hermon_fw *fw, const char *what)
{
	dev_err(fw->dev, "the firmware reports an impossible %s\n", what);
	return -EPROTO;
}

/* Returns the BAR that holds a register which QUERY_FW locates, or -1. */
static int register_bar(struct hermon_fw *fw, u32 selector, u64 offset, u64 bytes)
{
	int bar = 2 * selector;

	if (bar > HERMON_UAR_BAR || offset % sizeof(u32) ||
	    offset > pci_resource_len(fw->pdev, bar) ||
	    bytes > pci_resource_len(fw->pdev, bar) - offset)
		return -1;
	return bar;
}

static int map_register(struct hermon_fw *fw, u32 selector, u64 offset, u64 bytes,
			void __iomem **reg)
{
	int bar = register_bar(fw, selector, offset, bytes);

	if (bar < 0)
		return absurd(fw, "register address");
	*reg = pci_iomap_range(fw->pdev, bar, offset, bytes);
	return *reg ? 0 : -ENOMEM;
}

void hermon_forget_fw(struct hermon_fw *fw)
{
	if (fw->error_buffer)
		pci_iounmap(fw->pdev, fw->error_buffer);
	fw->error_buffer = NULL;
	pci_iounmap(fw->pdev, fw->clear_interrupt);
}

static int locate_registers(struct hermon_fw *fw, const void *box)
{
	u64 clock = hw_get64(box, FW_CLOCK_OFFSET);
	int clock_bar = register_bar(fw, hw_get(box, FW_CLOCK_BAR), clock, CLOCK_BYTES);
	int err;

	fw->clock = clock && clock_bar >= 0 ? pci_resource_start(fw->pdev, clock_bar) + clock : 0;

	err = map_register(fw, hw_get(box, FW_CLEAR_INT_BAR), hw_get64(box, FW_CLEAR_INT_OFFSET),
			   CLEAR_INT_BYTES, &fw->clear_interrupt);
	fw->error_words = hw_get(box, FW_ERROR_WORDS);
	if (err || !fw->error_words)
		return err;
	err = map_register(fw, hw_get(box, FW_ERROR_BAR), hw_get64(box, FW_ERROR_OFFSET),
			   (u64)fw->error_words * sizeof(u32), &fw->error_buffer);
	if (err)
		hermon_forget_fw(fw);
	return err;
}

int hermon_query_fw(struct hermon_fw *fw)
{
	__be32 box[QUERY_FW_BYTES / sizeof(__be32)];
	struct hermon_cmd cmd = { .op = CMD_QUERY_FW, HERMON_OUT(box), .seconds = QUERY_FW_SECONDS };
	u32 revision;
	int err;

	/* This is the adapter's first DMA. It may or may not notice that it was blocked. */
	err = hermon_cmd_run(fw, &cmd);
	if (cmd.status == STATUS_INTERNAL || (!err && !memchr_inv(box, 0, sizeof(box)))) {
		dev_err(fw->dev, "the adapter's DMA does not reach host memory; check the IOMMU\n");
		return -EIO;
	}
	if (err)
		return err;

	fw->major = hw_get(box, FW_MAJOR);
	fw->minor = hw_get(box, FW_MINOR);
	fw->subminor = hw_get(box, FW_SUBMINOR);
	revision = hw_get(box, FW_CMD_REVISION);
	if (revision != HERMON_CMD_REVISION) {
		dev_err(fw->dev, "firmware %u.%u.%u has command interface %u, not %u; update it\n",
			fw->major, fw->minor, fw->subminor, revision, HERMON_CMD_REVISION);
		return -ENODEV;
	}
	fw->max_commands = 1U << min_t(u32, hw_get(box, FW_LOG_COMMANDS),
				       ilog2(HERMON_MAX_COMMANDS));
	fw->area_pages = hw_get(box, FW_AREA_PAGES);
	if (!fw->area_pages)
		return absurd(fw, "firmware area");
	return locate_registers(fw, box);
}

static int query_caps(struct hermon_fw *fw)
{
	struct hermon_caps *caps = &fw->caps;
	u64 bar_bytes = pci_resource_len(fw->pdev, HERMON_UAR_BAR);
	const char *nonsense;
	u64 uar_bytes;
	int err;

	err = hermon_command(fw, .op = CMD_QUERY_DEV_CAP, HERMON_OUT(caps->raw));
	if (err)
		return err;
	nonsense = hermon_caps_decode(caps);
	if (nonsense)
		return absurd(fw, nonsense);

	uar_bytes = (u64)HERMON_PAGE_BYTES << caps->uars.log_most;
	if (uar_bytes > bar_bytes)
		return absurd(fw, "doorbell area");
	if (2 * uar_bytes > bar_bytes)
		caps->blueflame_bytes = 0;
	if (!hermon_can(caps, CAN_TIMESTAMP) || !hermon_can(caps, CAN_MAP_CLOCK))
		fw->clock = 0;
	return 0;
}

int hermon_run_fw(struct hermon_fw *fw)
{
	__be32 box[STAT_CFG_BYTES / sizeof(__be32)] = {};
	int err;

	err = hermon_command(fw, .op = CMD_RUN_FW);
	if (err)
		return err;

	/* Overrides any page size stored in the flash. Other drivers run without it. */
	hw_put(box, STAT_CFG_SET_PAGE_SIZE, 1);
	hermon_command(fw, .op = CMD_MOD_STAT_CFG, HERMON_IN(box), .expect = { STATUS_BAD_OPCODE });
	return query_caps(fw);
}

/* Which EQs are ours. Without a system EQ count, INIT_HCA has already settled the end. */
static int query_eqs(struct hermon_fw *fw)
{
	__be32 box[QUERY_FUNC_BYTES / sizeof(__be32)];
	int err;

	fw->first_eq = fw->caps.eqs.reserved;
	if (fw->caps.system_eqs) {
		err = hermon_command(fw, .op = CMD_QUERY_FUNC, HERMON_OUT(box));
		if (err)
			return err;
		fw->first_eq = max(fw->first_eq, hw_get(box, FUNC_RESERVED_EQS));
		fw->end_eq = min(fw->end_eq, hw_get(box, FUNC_EQS));
	}
	fw->end_eq = min(fw->end_eq, HERMON_MAX_EQS);
	return fw->first_eq + 2 > fw->end_eq ? absurd(fw, "number of event queues") : 0;
}

static void read_board_id(struct hermon_fw *fw, void *box)
{
	char *c;

	memset(fw->board_id, 0, sizeof(fw->board_id));
	if (hw_get(box, ADAPTER_SIGNATURE_1) == ADAPTER_TOPSPIN &&
	    hw_get(box, ADAPTER_SIGNATURE_2) == ADAPTER_TOPSPIN) {
		memcpy(fw->board_id, box + hw_offset(ADAPTER_TOPSPIN_ID), sizeof(fw->board_id) - 1);
	} else {
		u32 *words = box + hw_offset(ADAPTER_BOARD_ID);

		swab32_array(words, ADAPTER_BOARD_ID_BYTES / sizeof(u32));
		memcpy(fw->board_id, words, ADAPTER_BOARD_ID_BYTES);
	}
	for (c = fw->board_id; *c; c++)
		if (!isascii(*c) || !isprint(*c))
			*c = '?';
}

/* Lets "secure host" firmware filter subnet management as it wishes. */
static int accept_mad_restrictions(struct hermon_fw *fw)
{
	__be32 box[MAD_DEMUX_BYTES / sizeof(__be32)];
	int err;

	if (!hermon_can(&fw->caps, CAN_MAD_DEMUX))
		return 0;
	err = hermon_command(fw, .op = CMD_MAD_DEMUX, .op_mod = MAD_DEMUX_RESTRICTIONS,
			     .in_mod = MAD_DEMUX_SUBNET_CLASS, HERMON_OUT(box));
	if (err)
		return err;
	return hermon_command(fw, .op = CMD_MAD_DEMUX, .op_mod = MAD_DEMUX_CONFIGURE,
			      .in_mod = MAD_DEMUX_SUBNET_CLASS, HERMON_IN(box));
}

int hermon_query_clock(struct hermon_fw *fw)
{
	__be32 box[4];
	int err;

	if (!hermon_can(&fw->caps, CAN_TIMESTAMP))
		return 0;
	err = hermon_command(fw, .op = CMD_QUERY_HCA, HERMON_OUT(box));
	if (!err)
		WRITE_ONCE(fw->clock_mhz, hw_get(box, HCA_CLOCK_MHZ));
	return err;
}

int hermon_query_adapter(struct hermon_fw *fw)
{
	__be32 box[QUERY_ADAPTER_BYTES / sizeof(__be32)];
	int err;

	err = query_eqs(fw) ?: hermon_query_clock(fw);
	if (err)
		return err;
	err = hermon_command(fw, .op = CMD_QUERY_ADAPTER, HERMON_OUT(box));
	if (err)
		return err;
	fw->intx_bit = hw_get(box, ADAPTER_INTX_BIT);
	read_board_id(fw, box);
	return accept_mad_restrictions(fw);
}
