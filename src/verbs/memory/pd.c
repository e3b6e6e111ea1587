// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains and XRC domains. To the adapter both are only numbers. */

#include "../queue.h"

static int alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct hermon_dev *hdev = to_ib(ibpd->device)->hdev;
	struct hermon_pd *pd = to_pd(ibpd);
	int err;

	pd->account = hermon_caller_account(udata);
	err = hermon_number_get(hdev, RESOURCE_PDS, pd->account, &pd->number);
	if (err)
		return hermon_connection_error(ibpd->device, udata, err);
	err = hermon_user_respond(udata, &pd->number, sizeof(pd->number));
	if (err)
		hermon_number_put(hdev, RESOURCE_PDS, pd->account, pd->number);
	return err;
}

static int dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct hermon_pd *pd = to_pd(ibpd);

	hermon_number_put(to_ib(ibpd->device)->hdev, RESOURCE_PDS, pd->account, pd->number);
	return 0;
}

static int alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct hermon_account *account = hermon_caller_account(udata);
	struct hermon_ib *ib = to_ib(ibxrcd->device);
	struct hermon_xrcd *xrcd = to_xrcd(ibxrcd);
	int err;

	err = hermon_number_get(ib->hdev, RESOURCE_XRCDS, account, &xrcd->number);
	if (err)
		return err;
	err = hermon_number_get(ib->hdev, RESOURCE_PDS, account, &xrcd->pd);
	if (err)
		goto put_number;
	xrcd->cq = hermon_idle_cq_create(ib, account);
	err = PTR_ERR_OR_ZERO(xrcd->cq);
	if (err)
		goto put_pd;
	hermon_account_hold(ib, account);
	xrcd->account = account;
	return 0;

put_pd:
	hermon_number_put(ib->hdev, RESOURCE_PDS, account, xrcd->pd);
put_number:
	hermon_number_put(ib->hdev, RESOURCE_XRCDS, account, xrcd->number);
	return err;
}

static int dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibxrcd->device);
	struct hermon_xrcd *xrcd = to_xrcd(ibxrcd);

	hermon_idle_cq_destroy(xrcd->cq);
	hermon_number_put(ib->hdev, RESOURCE_PDS, xrcd->account, xrcd->pd);
	hermon_number_put(ib->hdev, RESOURCE_XRCDS, xrcd->account, xrcd->number);
	hermon_account_put(ib, xrcd->account);
	return 0;
}

const struct ib_device_ops hermon_pd_ops = {
	.alloc_pd = alloc_pd,
	.dealloc_pd = dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_pd, hermon_pd, ibpd),
};

const struct ib_device_ops hermon_xrcd_ops = {
	.alloc_xrcd = alloc_xrcd,
	.dealloc_xrcd = dealloc_xrcd,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, hermon_xrcd, ibxrcd),
};
