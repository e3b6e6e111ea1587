// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Attaches QPs to multicast groups. */

#include <hermon/obj/mcg.h>
#include "../queue.h"

static struct hermon_mcg_member member_of(struct ib_qp *ibqp)
{
	return (struct hermon_mcg_member){
		.qpn = ibqp->qp_num,
		.block_loopback = to_qp(ibqp)->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK,
		.port = to_qp(ibqp)->state == IB_QPS_RESET ? 0 : to_qp(ibqp)->port,
		.account = hermon_ib_qp_account(to_qp(ibqp)),
	};
}

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return hermon_mcg_attach(to_ib(ibqp->device)->hdev, gid->raw, member_of(ibqp));
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return hermon_mcg_detach(to_ib(ibqp->device)->hdev, gid->raw, member_of(ibqp));
}

const struct ib_device_ops hermon_mcast_ops = {
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
};
