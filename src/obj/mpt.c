// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Entries of the memory protection table. */

#include <hermon/obj/mpt.h>

/*
 * The number's tag lands first in the index bits above the table and then in the
 * key's own tag, which consumers may replace.
 */
int hermon_key_alloc(struct hermon_dev *hdev, struct hermon_account *account, u32 *key)
{
	u32 rotated;
	int err = hermon_number_get_tagged(hdev, RESOURCE_KEYS, account, &rotated);

	if (!err)
		*key = rol32(rotated, KEY_TAG_BITS);
	return err;
}

static u32 slot_of(struct hermon_dev *hdev, u32 key)
{
	return (key >> KEY_TAG_BITS) % hermon_table_slots(hdev, RESOURCE_KEYS);
}

void hermon_key_free(struct hermon_dev *hdev, struct hermon_account *account, u32 key)
{
	hermon_number_put(hdev, RESOURCE_KEYS, account, key >> KEY_TAG_BITS);
}

static int sw2hw(struct hermon_dev *hdev, struct hw_mpt *mpt, u32 key, u32 pd)
{
	hw_put(mpt, MPT_KEY, ror32(key, KEY_TAG_BITS));
	hw_put(mpt, MPT_PD, pd);
	return hermon_command(hdev, .op = CMD_SW2HW_MPT, .in_mod = slot_of(hdev, key),
			      HERMON_IN(*mpt));
}

int hermon_key_enable_region(struct hermon_dev *hdev, u32 key, u32 pd, struct hermon_rights rights,
			     struct hermon_span span)
{
	struct hw_mpt mpt = {};

	hw_put(&mpt, MPT_STATUS, MPT_STATUS_SOFTWARE);
	hw_put(&mpt, MPT_MEMORY_IO, 1);
	hw_put(&mpt, MPT_REGION, 1);
	hw_put(&mpt, MPT_LOCAL_READ, 1);
	hw_put(&mpt, MPT_LOCAL_WRITE, rights.local_write);
	hw_put(&mpt, MPT_REMOTE_READ, rights.remote_read);
	hw_put(&mpt, MPT_REMOTE_WRITE, rights.remote_write);
	hw_put(&mpt, MPT_REMOTE_ATOMIC, rights.remote_atomic);
	hw_put(&mpt, MPT_BIND, rights.bind);
	hw_put64(&mpt, MPT_START, span.start);
	hw_put64(&mpt, MPT_LENGTH, span.length);
	if (span.mtt) {
		hw_put64(&mpt, MPT_MTT, hermon_mtt_offset(span.mtt));
		hw_put(&mpt, MPT_LOG_PAGE_BYTES, span.mtt->page_shift);
	} else {
		hw_put(&mpt, MPT_PHYSICAL, 1);
		hw_put(&mpt, MPT_LOG_PAGE_BYTES, HERMON_PAGE_SHIFT);
	}
	return sw2hw(hdev, &mpt, key, pd);
}

int hermon_key_enable_fast(struct hermon_dev *hdev, u32 key, u32 pd, const struct hermon_mtt *mtt)
{
	struct hw_mpt mpt = {};

	hw_put(&mpt, MPT_STATUS, MPT_STATUS_FREE);
	hw_put(&mpt, MPT_MEMORY_IO, 1);
	hw_put(&mpt, MPT_REGION, 1);
	hw_put(&mpt, MPT_FAST_REGISTER, 1);
	hw_put(&mpt, MPT_FAST_REMOTE, 1);
	hw_put(&mpt, MPT_INVALIDATE, 1);
	hw_put(&mpt, MPT_REMOTE_INVALIDATE, 1);
	hw_put64(&mpt, MPT_MTT, hermon_mtt_offset(mtt));
	hw_put(&mpt, MPT_MTT_ENTRIES, hermon_mtt_entries(mtt));
	return sw2hw(hdev, &mpt, key, pd);
}

int hermon_key_enable_window(struct hermon_dev *hdev, u32 key, u32 pd, bool type_2)
{
	struct hw_mpt mpt = {};

	/* An unbound window of type 1 is valid and empty; one of type 2 is free. */
	if (type_2) {
		hw_put(&mpt, MPT_STATUS, MPT_STATUS_FREE);
		hw_put(&mpt, MPT_TIED_TO_QP, 1);
		hw_put(&mpt, MPT_INVALIDATE, 1);
		hw_put(&mpt, MPT_REMOTE_INVALIDATE, 1);
	}
	return sw2hw(hdev, &mpt, key, pd);
}

int hermon_key_disable(struct hermon_dev *hdev, u32 key)
{
	return hermon_teardown(hdev, .op = CMD_HW2SW_MPT, .op_mod = HW2SW_NO_OUTPUT,
			       .in_mod = slot_of(hdev, key), .expect = { STATUS_WINDOWS_BOUND });
}

int hermon_domain_create(struct hermon_dev *hdev, struct hermon_domain *domain)
{
	int err;

	err = hermon_number_get(hdev, RESOURCE_PDS, NULL, &domain->pd);
	if (err)
		return err;
	err = hermon_key_alloc(hdev, NULL, &domain->key);
	if (err)
		goto put_pd;
	err = hermon_key_enable_region(hdev, domain->key, domain->pd,
				       (struct hermon_rights){ .local_write = true },
				       (struct hermon_span){ .length = U64_MAX });
	if (err)
		goto free_key;
	return 0;

free_key:
	hermon_key_free(hdev, NULL, domain->key);
put_pd:
	hermon_number_put(hdev, RESOURCE_PDS, NULL, domain->pd);
	return err;
}

void hermon_domain_destroy(struct hermon_dev *hdev, struct hermon_domain *domain)
{
	hermon_key_disable(hdev, domain->key);
	hermon_key_free(hdev, NULL, domain->key);
	hermon_number_put(hdev, RESOURCE_PDS, NULL, domain->pd);
}
