// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starts the firmware and asks it what it is. Every answer is checked before use. */

#include <linux/ctype.h>
#include <hermon/hw/channel.h>
#include <hermon/hw/regs.h>
#include "private.h"

#define CLEAR_INT_BYTES		8
#define CLOCK_BYTES		8
/* Until this is answered, no error buffer can say that the firmware is dead. iPXE allows 2 s. */
#define QUERY_FW_SECONDS	3

int hermon_implausible(struct hermon_dev *hdev, const char *what)
{
	dev_err(hdev->dev, "the firmware reports an impossible %s\n", what);
	return -EPROTO;
}

/* Returns the BAR that holds a register which QUERY_FW locates, or -1. */
static int register_bar(struct hermon_dev *hdev, u32 selector, u64 offset, u64 bytes)
{
	int bar = 2 * selector;

	if (bar > HERMON_UAR_BAR || offset % sizeof(u32) ||
	    offset > pci_resource_len(hdev->pdev, bar) ||
	    bytes > pci_resource_len(hdev->pdev, bar) - offset)
		return -1;
	return bar;
}

static int map_register(struct hermon_dev *hdev, u32 selector, u64 offset, u64 bytes,
			void __iomem **reg)
{
	int bar = register_bar(hdev, selector, offset, bytes);

	if (bar < 0)
		return hermon_implausible(hdev, "register address");
	*reg = pci_iomap_range(hdev->pdev, bar, offset, bytes);
	return *reg ? 0 : -ENOMEM;
}

void hermon_unmap_registers(struct hermon_dev *hdev)
{
	struct hermon_fw *fw = hdev->fw;

	if (fw->error_buffer)
		pci_iounmap(hdev->pdev, fw->error_buffer);
	fw->error_buffer = NULL;
	if (fw->clock)
		pci_iounmap(hdev->pdev, fw->clock);
	fw->clock = NULL;
	pci_iounmap(hdev->pdev, fw->clear_interrupt);
}

static int locate_registers(struct hermon_dev *hdev, const struct hw_query_fw *box)
{
	struct hermon_fw *fw = hdev->fw;
	u64 clock = hw_get64(box, FW_CLOCK_OFFSET);
	int clock_bar = register_bar(hdev, hw_get(box, FW_CLOCK_BAR), clock, CLOCK_BYTES);
	int err;

	hdev->id.channel = hw_get64(box, FW_CHANNEL_OFFSET);
	hdev->id.channel_bar = register_bar(hdev, hw_get(box, FW_CHANNEL_BAR), hdev->id.channel,
					    (HERMON_MAX_VFS + 1) * CHANNEL_STRIDE);
	hdev->id.clock = 0;
	if (clock && clock_bar >= 0)
		hdev->id.clock = pci_resource_start(hdev->pdev, clock_bar) + clock;

	err = map_register(hdev, hw_get(box, FW_CLEAR_INT_BAR), hw_get64(box, FW_CLEAR_INT_OFFSET),
			   CLEAR_INT_BYTES, &fw->clear_interrupt);
	if (err)
		return err;
	fw->error_words = hw_get(box, FW_ERROR_WORDS);
	if (fw->error_words)
		err = map_register(hdev, hw_get(box, FW_ERROR_BAR), hw_get64(box, FW_ERROR_OFFSET),
				   (u64)fw->error_words * sizeof(u32), &fw->error_buffer);
	if (!err && hdev->id.clock)
		err = map_register(hdev, hw_get(box, FW_CLOCK_BAR), clock, CLOCK_BYTES, &fw->clock);
	if (err)
		hermon_unmap_registers(hdev);
	return err;
}

int hermon_query_fw(struct hermon_dev *hdev)
{
	struct hw_query_fw box;
	struct hermon_cmd cmd = { .op = CMD_QUERY_FW, HERMON_OUT(box), .seconds = QUERY_FW_SECONDS };
	u32 revision;
	int err;

	/* This is the adapter's first DMA. It may or may not notice that it was blocked. */
	err = hermon_cmd_run(hdev, &cmd);
	if (cmd.status == STATUS_INTERNAL || (!err && !memchr_inv(&box, 0, sizeof(box)))) {
		dev_err(hdev->dev, "the adapter's DMA does not reach host memory; check the IOMMU\n");
		return -EIO;
	}
	if (err)
		return err;

	hdev->id.major = hw_get(&box, FW_MAJOR);
	hdev->id.minor = hw_get(&box, FW_MINOR);
	hdev->id.subminor = hw_get(&box, FW_SUBMINOR);
	revision = hw_get(&box, FW_CMD_REVISION);
	if (revision != HERMON_CMD_REVISION) {
		dev_err(hdev->dev, "firmware %u.%u.%u has command interface %u, not %u; update it\n",
			hdev->id.major, hdev->id.minor, hdev->id.subminor, revision,
			HERMON_CMD_REVISION);
		return -ENODEV;
	}
	hdev->fw->max_commands = 1U << min_t(u32, hw_get(&box, FW_LOG_COMMANDS),
					     ilog2(HERMON_MAX_COMMANDS));
	hdev->id.area_pages = hw_get(&box, FW_AREA_PAGES);
	if (!hdev->id.area_pages)
		return hermon_implausible(hdev, "firmware area");
	return locate_registers(hdev, &box);
}

static int query_caps(struct hermon_dev *hdev)
{
	struct hermon_caps *caps = &hdev->caps;
	u64 bar_bytes = pci_resource_len(hdev->pdev, HERMON_UAR_BAR);
	const char *problem;
	u64 uar_bytes;
	int err;

	err = hermon_command(hdev, .op = CMD_QUERY_DEV_CAP, HERMON_OUT(caps->raw));
	if (err)
		return err;
	problem = hermon_caps_decode(caps);
	if (problem)
		return hermon_implausible(hdev, problem);

	uar_bytes = (u64)HERMON_PAGE_BYTES << caps->uars.log_max;
	if (uar_bytes > bar_bytes)
		return hermon_implausible(hdev, "doorbell area");
	if (2 * uar_bytes > bar_bytes)
		caps->blueflame_bytes = 0;
	if (!hermon_can(caps, CAN_TIMESTAMP) || !hermon_can(caps, CAN_MAP_CLOCK))
		hdev->id.clock = 0;
	/*
	 * A stock virtual function has only RoCE v1, and rdma_cm on the host would call it by v2.
	 * mlx4 never runs v2 beside virtual functions either, so no firmware is known to allow it.
	 */
	if (hdev->vfs)
		hw_store(&caps->raw, CAN_ROCE_V2, 0);
	return 0;
}

int hermon_run_fw(struct hermon_dev *hdev)
{
	struct hw_stat_cfg box = {};
	int err;

	err = hermon_command(hdev, .op = CMD_RUN_FW);
	hermon_admit_tools(hdev);
	if (err)
		return err;

	/* Overrides any page size stored in the flash. Other drivers run without it. */
	hw_put(&box, STAT_CFG_SET_PAGE_SIZE, 1);
	hermon_command(hdev, .op = CMD_MOD_STAT_CFG, HERMON_IN(box),
		       .expect = { STATUS_BAD_OPCODE });
	return query_caps(hdev);
}

/* Without a system EQ count, each function has the same numbers for its own EQs. */
int hermon_query_eqs(struct hermon_dev *hdev, u32 function, u32 *first, u32 *end)
{
	struct hw_query_func box;
	int err;

	*first = hdev->caps.eqs.reserved;
	*end = 1U << hdev->caps.eqs.log_max;
	if (!hdev->caps.system_eqs)
		return 0;
	err = hermon_command(hdev, .op = CMD_QUERY_FUNC, .in_mod = function, HERMON_OUT(box));
	if (err)
		return err;
	*first = max(function ? 0 : *first, hw_get(&box, FUNC_RESERVED_EQS));
	*end = hw_get(&box, FUNC_EQS);
	return 0;
}

static int query_own_eqs(struct hermon_dev *hdev, u32 eqs)
{
	struct hermon_identity *id = &hdev->id;
	int err = hermon_query_eqs(hdev, 0, &id->first_eq, &id->end_eq);

	if (err)
		return err;
	id->end_eq = min3(id->end_eq, eqs, HERMON_MAX_EQS);
	return id->first_eq + 2 > id->end_eq ? hermon_implausible(hdev, "number of event queues") : 0;
}

static void read_board_id(struct hermon_dev *hdev, struct hw_query_adapter *box)
{
	char *c;

	memset(hdev->id.board_id, 0, sizeof(hdev->id.board_id));
	if (hw_get(box, ADAPTER_SIGNATURE_1) == ADAPTER_TOPSPIN &&
	    hw_get(box, ADAPTER_SIGNATURE_2) == ADAPTER_TOPSPIN) {
		memcpy(hdev->id.board_id, hw_bytes(box, ADAPTER_TOPSPIN_ID),
		       sizeof(hdev->id.board_id) - 1);
	} else {
		u32 *words = hw_bytes(box, ADAPTER_BOARD_ID);

		swab32_array(words, ADAPTER_BOARD_ID_BYTES / sizeof(u32));
		memcpy(hdev->id.board_id, words, ADAPTER_BOARD_ID_BYTES);
	}
	for (c = hdev->id.board_id; *c; c++)
		if (!isascii(*c) || !isprint(*c))
			*c = '?';
}

/* Lets "secure host" firmware filter subnet management as it wishes. */
static int accept_mad_restrictions(struct hermon_dev *hdev)
{
	struct hw_mad_demux box;
	int err;

	if (!hermon_can(&hdev->caps, CAN_MAD_DEMUX))
		return 0;
	err = hermon_command(hdev, .op = CMD_MAD_DEMUX, .op_mod = MAD_DEMUX_RESTRICTIONS,
			     .in_mod = MAD_DEMUX_SUBNET_CLASS, HERMON_OUT(box));
	if (err)
		return err;
	return hermon_command(hdev, .op = CMD_MAD_DEMUX, .op_mod = MAD_DEMUX_CONFIGURE,
			      .in_mod = MAD_DEMUX_SUBNET_CLASS, HERMON_IN(box));
}

int hermon_query_clock(struct hermon_dev *hdev)
{
	struct hw_init_hca box;
	int err;

	if (!hermon_can(&hdev->caps, CAN_TIMESTAMP))
		return 0;
	err = hermon_command(hdev, .op = CMD_QUERY_HCA, HERMON_OUT(box));
	if (!err)
		WRITE_ONCE(hdev->id.clock_mhz, hw_get(&box, HCA_CLOCK_MHZ));
	return err;
}

bool hermon_has_clock(const struct hermon_dev *hdev)
{
	return hermon_can(&hdev->caps, CAN_TIMESTAMP) && hdev->fw->clock;
}

bool hermon_read_clock(struct hermon_dev *hdev, u64 *cycles)
{
	void __iomem *clock = hdev->fw->clock;
	u32 high, low, again;

	if (hermon_failed(hdev))
		return false;
	high = hw_read32(clock);
	low = hw_read32(clock + sizeof(u32));
	again = hw_read32(clock);
	if (again != high)
		low = hw_read32(clock + sizeof(u32));
	*cycles = (u64)again << 32 | low;
	return again != REG_GONE;
}

int hermon_query_board(struct hermon_dev *hdev)
{
	struct hw_query_adapter box;
	int err = hermon_command(hdev, .op = CMD_QUERY_ADAPTER, HERMON_OUT(box));

	if (err)
		return err;
	hdev->fw->intx_bit = hw_get(&box, ADAPTER_INTX_BIT);
	read_board_id(hdev, &box);
	return 0;
}

int hermon_query_adapter(struct hermon_dev *hdev, u32 eqs)
{
	int err = query_own_eqs(hdev, eqs);

	if (!err)
		err = hermon_query_clock(hdev);
	if (!err)
		err = hermon_query_board(hdev);
	return err ? err : accept_mad_restrictions(hdev);
}

int hermon_query_diagnostics(struct hermon_dev *hdev, u32 port, struct hw_diagnostics *counters)
{
	return hermon_command(hdev, .op = CMD_DIAG_RPRT, .op_mod = DIAG_TRANSPORT_ERRORS,
			      .in_mod = port, HERMON_OUT(*counters));
}

int hermon_check_health(struct hermon_dev *hdev)
{
	return hermon_command(hdev, .op = CMD_HW_HEALTH_CHECK);
}

void hermon_clear_intx(struct hermon_dev *hdev)
{
	unsigned int bit = hdev->fw->intx_bit;

	/* One half of a big-endian 64-bit register. */
	hw_write32(BIT(bit % 32), hdev->fw->clear_interrupt + (bit < 32 ? sizeof(u32) : 0));
}
