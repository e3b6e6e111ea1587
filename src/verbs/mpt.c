// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory keys, and the windows that are nothing more than a key. */

#include "device.h"

/*
 * The pool's tag lands first in the index bits above the table and then in the
 * key's own tag, which consumers may replace.
 */
int hermon_key_alloc(struct hermon_ib *ib, struct ib_pd *pd, u32 *key)
{
	u32 rotated;
	int err = hermon_pool_get_tagged(&ib->mem->keys, to_pd(pd)->account, &rotated);

	if (!err)
		*key = rol32(rotated, KEY_TAG_BITS);
	return err;
}

static u32 slot_of(struct hermon_ib *ib, u32 key)
{
	return hermon_pool_slot(&ib->mem->keys, key >> KEY_TAG_BITS);
}

void hermon_key_free(struct hermon_ib *ib, struct ib_pd *pd, u32 key)
{
	hermon_pool_put(&ib->mem->keys, to_pd(pd)->account, slot_of(ib, key));
}

int hermon_key_enable(struct hermon_ib *ib, void *mpt, u32 key, struct ib_pd *pd)
{
	hw_put(mpt, MPT_KEY, ror32(key, KEY_TAG_BITS));
	hw_put(mpt, MPT_PD, to_pd(pd)->number);
	return hermon_command(ib->fw, .op = CMD_SW2HW_MPT, .in_mod = slot_of(ib, key),
			      .in = mpt, .in_bytes = MPT_BYTES);
}

/* Fails only with -EBUSY, for a region with windows bound, which any user can arrange. */
int hermon_key_disable(struct hermon_ib *ib, u32 key)
{
	return hermon_take_back(ib->fw, .op = CMD_HW2SW_MPT, .op_mod = HW2SW_NO_OUTPUT,
				.in_mod = slot_of(ib, key), .expect = { STATUS_WINDOWS_BOUND });
}

static int alloc_mw(struct ib_mw *mw, struct ib_udata *udata)
{
	__be32 mpt[MPT_BYTES / sizeof(__be32)] = {};
	struct hermon_ib *ib = to_ib(mw->device);
	int err;

	if (!hermon_can(ib->caps, mw->type == IB_MW_TYPE_2 ? CAN_WINDOWS_2 : CAN_WINDOWS))
		return -EOPNOTSUPP;
	/* An unbound window of type 1 is valid and empty; one of type 2 is free. */
	if (mw->type == IB_MW_TYPE_2) {
		hw_put(mpt, MPT_STATUS, MPT_STATUS_FREE);
		hw_put(mpt, MPT_TIED_TO_QP, 1);
		hw_put(mpt, MPT_INVALIDATE, 1);
		hw_put(mpt, MPT_REMOTE_INVALIDATE, 1);
	}
	err = hermon_key_alloc(ib, mw->pd, &mw->rkey);
	if (err)
		return err;
	err = hermon_key_enable(ib, mpt, mw->rkey, mw->pd);
	if (err)
		hermon_key_free(ib, mw->pd, mw->rkey);
	return err;
}

static int dealloc_mw(struct ib_mw *mw)
{
	struct hermon_ib *ib = to_ib(mw->device);
	int err = hermon_key_disable(ib, mw->rkey);

	if (!err)
		hermon_key_free(ib, mw->pd, mw->rkey);
	return err;
}

const struct ib_device_ops hermon_mw_ops = {
	.alloc_mw = alloc_mw,
	.dealloc_mw = dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, hermon_mw, ibmw),
};
