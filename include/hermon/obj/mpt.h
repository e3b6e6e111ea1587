/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory keys. A key is allocated, and then enabled as a region or a window. */
#ifndef HERMON_OBJ_MPT_H
#define HERMON_OBJ_MPT_H

#include <hermon/obj.h>

/* Local reading is always allowed. */
struct hermon_rights {
	bool local_write, remote_read, remote_write, remote_atomic, bind;
};

/* What a region covers. Without @mtt, addresses are bus addresses. */
struct hermon_span {
	const struct hermon_mtt *mtt;
	u64 start, length;
};

/* A PD of a client's own, and in it a local key for all of bus space. */
struct hermon_domain {
	u32 pd, key;
};

int hermon_domain_create(struct hermon_dev *hdev, struct hermon_domain *domain);
void hermon_domain_destroy(struct hermon_dev *hdev, struct hermon_domain *domain);
int hermon_key_alloc(struct hermon_dev *hdev, struct hermon_account *account, u32 *key);
void hermon_key_free(struct hermon_dev *hdev, struct hermon_account *account, u32 key);
int hermon_key_enable_region(struct hermon_dev *hdev, u32 key, u32 pd, struct hermon_rights rights,
			     struct hermon_span span);
/* For fast registration: @mtt is from hermon_mtt_alloc_fast(), and work requests fill it. */
int hermon_key_enable_fast(struct hermon_dev *hdev, u32 key, u32 pd, const struct hermon_mtt *mtt);
int hermon_key_enable_window(struct hermon_dev *hdev, u32 key, u32 pd, bool type_2);
/* Fails only with -EBUSY, for a region with windows bound, which any user can arrange. */
int hermon_key_disable(struct hermon_dev *hdev, u32 key);

#endif
