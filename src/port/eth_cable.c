// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The physical side of an Ethernet port: its link modes, its cable's EEPROM and its LED. */

#include "private.h"

static int access_ptys(struct hermon_port *port, struct hw_ptys *box, u32 method)
{
	int err;

	if (!hermon_can(&port->hdev->caps, CAN_PTYS))
		return -EOPNOTSUPP;
	memset(box, 0, hw_bytes(box, PTYS_PORT) - (void *)box);
	hw_put(box, REG_OPERATION, REG_OPERATION_HEADER);
	hw_put(box, REG_NUMBER, PTYS_NUMBER);
	hw_put(box, REG_METHOD, method);
	hw_put(box, REG_CLASS, REG_CLASS_ACCESS);
	hw_put(box, REG_PAYLOAD, PTYS_PAYLOAD_HEADER);
	hw_put(box, PTYS_PORT, port->number);
	hw_put(box, PTYS_PROTOCOL, PTYS_ETHERNET);
	err = hermon_command(port->hdev, .op = CMD_ACCESS_REG, HERMON_IN(*box), HERMON_OUT(*box));
	if (err || !hw_get(box, REG_STATUS))
		return err;
	dev_warn_ratelimited(port->hdev->dev, "port %u: the register of link modes answers with status %#x\n",
			     port->number, hw_get(box, REG_STATUS));
	return -EIO;
}

int hermon_eth_read_modes(struct hermon_port *port, struct hermon_link_modes *modes)
{
	struct hw_ptys box = {};
	int err = access_ptys(port, &box, REG_READ);

	if (err)
		return err;
	*modes = (struct hermon_link_modes){
		.supported = hw_get(&box, PTYS_SUPPORTED),
		.allowed = hw_get(&box, PTYS_ALLOWED),
		.running = hw_get(&box, PTYS_RUNNING),
		.partner = hw_get(&box, PTYS_PARTNER),
		.autoneg = !hw_get(&box, PTYS_NO_AUTONEG),
		.may_skip_autoneg = hw_get(&box, PTYS_MAY_SKIP_AUTONEG),
	};
	return 0;
}

int hermon_eth_allow_modes(struct hermon_port *port, u32 allowed, bool autoneg)
{
	struct hw_ptys box = {};
	int err = access_ptys(port, &box, REG_READ);

	if (err)
		return err;
	hw_put(&box, PTYS_ALLOWED, allowed);
	hw_put(&box, PTYS_NO_AUTONEG, !autoneg);
	return access_ptys(port, &box, REG_WRITE);
}

static int module_errno(u16 status)
{
	switch (FIELD_GET(MODULE_STATUS, status)) {
	case MODULE_NO_CABLE:
		return -ENODEV;
	case MODULE_BUSY:
		return -EBUSY;
	/* Firmware that lacks the attribute sets only the low byte. */
	case 0:
	case MODULE_NO_CAGE:
	case MODULE_NO_EEPROM:
		return -EOPNOTSUPP;
	default:
		return -EIO;
	}
}

int hermon_eth_read_module(struct hermon_port *port, u8 i2c_address, u8 page, u32 offset,
			   u8 *data, u32 bytes)
{
	u32 piece;
	int err;

	for (; bytes; offset += piece, data += piece, bytes -= piece) {
		struct ib_smp smp = { .attr_id = SMP_ATTR_MODULE_INFO };
		struct hw_module_info *info = (void *)smp.data;

		piece = min(bytes, MODULE_MOST_BYTES);
		hw_put(info, MODULE_I2C_ADDRESS, i2c_address);
		hw_put(info, MODULE_PAGE, page);
		hw_put(info, MODULE_OFFSET, offset);
		hw_put(info, MODULE_BYTES, piece);
		err = hermon_smp_exchange(port, &smp);
		if (err)
			return err;
		if (smp.status)
			return module_errno(be16_to_cpu(smp.status));
		memcpy(data, hw_bytes(info, MODULE_DATA), piece);
	}
	return 0;
}

int hermon_eth_set_beacon(struct hermon_port *port, bool on)
{
	__be32 duration = cpu_to_be32(on ? BEACON_LONGEST : 0);

	if (!hermon_can(&port->hdev->caps, CAN_BEACON))
		return -EOPNOTSUPP;
	return hermon_command(port->hdev, .op = CMD_SET_PORT, .op_mod = SET_PORT_BEACON,
			      .in_mod = port->number, HERMON_IN(duration));
}
