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

/*
 * The core lets a QP join with any LID unless it is on an InfiniBand port. There it also refuses
 * to detach such a member, and the QP could never be destroyed. So that QP stays off those ports.
 */
static int count_group(struct hermon_ib_qp *qp, u16 lid, int change)
{
	struct hermon_ib *ib = to_ib(qp->ibqp.device);
	int err = 0;

	if (lid >= be16_to_cpu(IB_MULTICAST_LID_BASE) && lid != be16_to_cpu(IB_LID_PERMISSIVE))
		return 0;
	mutex_lock(&qp->lock);
	if (qp->state != IB_QPS_RESET && hermon_ib_port(ib, qp->port)->link->has_lids)
		err = -EINVAL;
	else if (qp->groups_without_lid + change > U16_MAX)
		err = -ENOMEM;
	else
		qp->groups_without_lid += change;
	mutex_unlock(&qp->lock);
	return err;
}

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	int err = count_group(to_qp(ibqp), lid, 1);

	if (err)
		return err;
	err = hermon_mcg_attach(to_ib(ibqp->device)->hdev, gid->raw, member_of(ibqp));
	if (err)
		count_group(to_qp(ibqp), lid, -1);
	return err;
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	int err = hermon_mcg_detach(to_ib(ibqp->device)->hdev, gid->raw, member_of(ibqp));

	return err ? err : count_group(to_qp(ibqp), lid, -1);
}

const struct ib_device_ops hermon_mcast_ops = {
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
};
