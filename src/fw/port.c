// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Port commands, and questions to the firmware's subnet management agent. */

#include <rdma/ib_smi.h>
#include <hermon/fw.h>
#include <hermon/hw/port.h>

/* A path has 7 bits for each index. */
#define MAX_LOG_TABLE	7U

int hermon_smp_get(struct hermon_fw *fw, u32 port, __be16 attribute, u32 modifier, void *data)
{
	struct ib_smp smp = { .attr_id = attribute, .attr_mod = cpu_to_be32(modifier) };
	int err;

	ib_init_query_mad(&smp);
	err = hermon_command(fw, .op = CMD_MAD_IFC, .in_mod = port,
			     .op_mod = MAD_IFC_SKIP_M_KEY | MAD_IFC_SKIP_B_KEY,
			     .in = &smp, .in_bytes = sizeof(smp),
			     .out = &smp, .out_bytes = sizeof(smp));
	if (err)
		return err;
	if (smp.status)
		return -EOPNOTSUPP;
	memcpy(data, smp.data, sizeof(smp.data));
	return 0;
}

int hermon_ports_query(struct hermon_fw *fw)
{
	__be32 box[QUERY_PORT_BYTES / sizeof(__be32)];
	bool any = false;
	u32 port;
	int err;

	for (port = 1; port <= fw->caps.ports; port++) {
		struct hermon_port_caps *caps = hermon_port_caps(fw, port);

		err = hermon_command(fw, .op = CMD_QUERY_PORT, .in_mod = port, HERMON_OUT(box));
		if (err)
			return err;
		caps->infiniband = hw_get(box, PORT_INFINIBAND);
		caps->max_mtu = clamp_t(u32, hw_get(box, PORT_MAX_MTU), IB_MTU_256, IB_MTU_4096);
		caps->gids = 1U << min(hw_get(box, PORT_LOG_GIDS), MAX_LOG_TABLE);
		caps->pkeys = 1U << min(hw_get(box, PORT_LOG_PKEYS), MAX_LOG_TABLE);
		if (!caps->infiniband)
			dev_warn(fw->dev, "port %u can only do Ethernet, which hermon does not; it stays down\n",
				 port);
		any |= caps->infiniband;
	}
	if (!any)
		dev_err(fw->dev, "no port can do InfiniBand; use mlx4 for this adapter\n");
	return any ? 0 : -ENODEV;
}

int hermon_port_set_capabilities(struct hermon_fw *fw, u32 port, u32 mask, bool clear_bad_qkeys)
{
	__be32 box[SET_PORT_BYTES / sizeof(__be32)] = {};
	int err;

	hw_put(box, SET_PORT_CLEAR_BAD_QKEYS, clear_bad_qkeys);
	hw_put(box, SET_PORT_CAPABILITIES, mask);
	err = hermon_command(fw, .op = CMD_SET_PORT, .in_mod = port, HERMON_IN(box));
	if (!err)
		hermon_port_caps(fw, port)->capabilities = mask;
	return err;
}

/* This also turns a dual-protocol port to InfiniBand. */
static int configure_port(struct hermon_fw *fw, u32 port)
{
	struct hermon_port_caps *caps = hermon_port_caps(fw, port);
	__be32 box[SET_PORT_BYTES / sizeof(__be32)] = {};
	__be32 info[IB_SMP_DATA_SIZE / sizeof(__be32)];
	struct hermon_cmd cmd = { .op = CMD_SET_PORT, .in_mod = port, HERMON_IN(box) };
	u32 vls;
	int err;

	/* A port that is still Ethernet may not answer. */
	err = hermon_smp_get(fw, port, IB_SMP_ATTR_PORT_INFO, port, info);
	caps->capabilities = err ? 0 : hw_get(info, PORT_INFO_CAPABILITIES);

	hw_put(box, SET_PORT_APPLY_MTU, 1);
	hw_put(box, SET_PORT_APPLY_VLS, 1);
	hw_put(box, SET_PORT_MTU, min_not_zero(caps->max_mtu, caps->mtu_limit));
	hw_put(box, SET_PORT_CAPABILITIES, caps->capabilities);
	/* The MTU and the lanes share the port's buffers. Give up lanes first. */
	for (vls = SET_PORT_MOST_VLS; vls; vls /= 2) {
		cmd.expect[0] = vls > 1 ? STATUS_BAD_SIZE : 0;
		cmd.expect[1] = vls > 1 ? STATUS_OVER_LIMIT : 0;
		hw_put(box, SET_PORT_VLS, vls);
		err = hermon_cmd_run(fw, &cmd);
		if (cmd.status != STATUS_BAD_SIZE && cmd.status != STATUS_OVER_LIMIT)
			break;
	}
	return err;
}

static int open_port(struct hermon_fw *fw, u32 port)
{
	return hermon_command(fw, .op = CMD_INIT_PORT, .in_mod = port);
}

static int close_port(struct hermon_fw *fw, u32 port)
{
	hermon_command(fw, .op = CMD_CLOSE_PORT, .in_mod = port);
	return 0;
}

static int each_port(struct hermon_fw *fw, int (*action)(struct hermon_fw *fw, u32 port))
{
	u32 port;
	int err = 0;

	for (port = 1; port <= fw->caps.ports && !err; port++)
		if (hermon_port_caps(fw, port)->infiniband)
			err = action(fw, port);
	return err;
}

int hermon_ports_configure(struct hermon_fw *fw)
{
	return each_port(fw, configure_port);
}

int hermon_ports_open(struct hermon_fw *fw)
{
	/* Opening a port may change the clock's rate. */
	return each_port(fw, open_port) ?: hermon_query_clock(fw);
}

void hermon_ports_close(struct hermon_fw *fw)
{
	each_port(fw, close_port);
}
