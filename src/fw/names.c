// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Names of opcodes and statuses, and the tracepoints that print them. */

#include "private.h"

#define CREATE_TRACE_POINTS
#include <hermon/trace.h>

#define OPCODE(name) { CMD_##name, #name }

static const struct {
	u16 op;
	const char *name;
} opcodes[] = {
	OPCODE(QUERY_FW), OPCODE(MAP_FA), OPCODE(UNMAP_FA), OPCODE(RUN_FW), OPCODE(MOD_STAT_CFG),
	OPCODE(QUERY_DEV_CAP), OPCODE(QUERY_ADAPTER), OPCODE(QUERY_FUNC), OPCODE(NOP),
	OPCODE(SET_ICM_SIZE), OPCODE(MAP_ICM_AUX), OPCODE(UNMAP_ICM_AUX),
	OPCODE(MAP_ICM), OPCODE(UNMAP_ICM),
	OPCODE(INIT_HCA), OPCODE(QUERY_HCA), OPCODE(CLOSE_HCA),
	OPCODE(QUERY_PORT), OPCODE(SET_PORT), OPCODE(INIT_PORT), OPCODE(CLOSE_PORT),
	OPCODE(SW2HW_EQ), OPCODE(HW2SW_EQ), OPCODE(QUERY_EQ), OPCODE(MAP_EQ), OPCODE(GET_OP_REQ),
	OPCODE(SW2HW_MPT), OPCODE(HW2SW_MPT),
	OPCODE(SW2HW_CQ), OPCODE(HW2SW_CQ), OPCODE(QUERY_CQ), OPCODE(MODIFY_CQ),
	OPCODE(SW2HW_SRQ), OPCODE(HW2SW_SRQ), OPCODE(QUERY_SRQ), OPCODE(ARM_SRQ),
	OPCODE(RST2INIT_QP), OPCODE(INIT2INIT_QP), OPCODE(INIT2RTR_QP), OPCODE(RTR2RTS_QP),
	OPCODE(RTS2RTS_QP), OPCODE(RTS2SQD_QP), OPCODE(SQD2SQD_QP), OPCODE(SQD2RTS_QP),
	OPCODE(SQERR2RTS_QP), OPCODE(2ERR_QP), OPCODE(2RST_QP), OPCODE(QUERY_QP),
	OPCODE(CONF_SPECIAL_QP), OPCODE(MAD_IFC), OPCODE(MAD_DEMUX), OPCODE(SET_NODE),
	OPCODE(WRITE_MCG), OPCODE(MGID_HASH), OPCODE(DIAG_RPRT),
	OPCODE(SENSE_PORT), OPCODE(CONFIG_DEV), OPCODE(ACCESS_REG), OPCODE(HW_HEALTH_CHECK),
	OPCODE(SET_VLAN_FLTR), OPCODE(SET_MCAST_FLTR), OPCODE(ATTACH_RULE), OPCODE(DETACH_RULE),
	OPCODE(DUMP_ETH_STATS), OPCODE(QUERY_IF_STAT),
	OPCODE(ACCESS_MEM), OPCODE(ARM_COMM_CHANNEL), OPCODE(GEN_EQE), OPCODE(INFORM_FLR_DONE),
	OPCODE(UPDATE_QP), OPCODE(QUERY_MPT), OPCODE(WRITE_MTT), OPCODE(SYNC_TPT),
	OPCODE(ALLOC_RES), OPCODE(FREE_RES), OPCODE(PROMISC), OPCODE(QUERY_FUNC_CAP),
	OPCODE(QP_ATTACH),
};

static const struct status {
	u8 code;
	u8 errno;
	const char *text;
} statuses[] = {
	{ STATUS_OK, 0, "success" },
	{ STATUS_INTERNAL, EIO, "internal error" },
	{ STATUS_BAD_OPCODE, EOPNOTSUPP, "not supported by this firmware" },
	{ STATUS_BAD_PARAMETER, EINVAL, "bad parameter" },
	{ STATUS_BAD_DEVICE_STATE, EIO, "wrong device state" },
	{ STATUS_BAD_OBJECT, EINVAL, "object is reserved or unallocated" },
	{ STATUS_BUSY, EBUSY, "object is busy" },
	{ STATUS_OVER_LIMIT, ENOMEM, "over a device limit" },
	{ STATUS_BAD_OBJECT_STATE, EINVAL, "wrong object state or owner" },
	{ STATUS_BAD_INDEX, EINVAL, "index beyond its table" },
	{ STATUS_BAD_IMAGE, EIO, "corrupt firmware image" },
	{ STATUS_NO_ICM, EIO, "context memory is not mapped" },
	{ STATUS_BAD_QP_STATE, EINVAL, "wrong QP state" },
	{ STATUS_BAD_SEGMENT, EFAULT, "bad segment" },
	{ STATUS_WINDOWS_BOUND, EBUSY, "region has windows bound" },
	{ STATUS_NO_MEMORY, EIO, "no attached memory" },
	{ STATUS_BAD_MAD, EBADMSG, "bad management datagram" },
	{ STATUS_BAD_SIZE, EINVAL, "bad size" },
	{ STATUS_NOT_PRIMARY, EACCES, "not the primary function" },
};

static const struct status *find_status(u8 code)
{
	static const struct status unknown = { 0, EIO, "unknown status" };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i].code == code)
			return &statuses[i];
	return &unknown;
}

const char *hermon_opcode_name(enum hermon_opcode op)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(opcodes); i++)
		if (opcodes[i].op == op)
			return opcodes[i].name;
	return "unknown";
}

const char *hermon_status_name(u8 status)
{
	return find_status(status)->text;
}

int hermon_status_errno(u8 status)
{
	return -find_status(status)->errno;
}
