// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Destructors with the signature of struct object_kind. */
#include "stress.h"

int free_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

int free_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

int free_srq(void *srq)
{
	return ibv_destroy_srq(srq);
}

int free_region(void *mr)
{
	return ibv_dereg_mr(mr);
}
