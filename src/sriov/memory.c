// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A virtual function's translations and regions. Its addresses need no check: the adapter
 * uses them as that function, and the IOMMU sees to the rest. What must hold is that no
 * region reaches into another function's translations.
 */

#include "private.h"

#define MPT(field)	HW_OF(hw_mpt, field)

int hermon_vf_write_mtt(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	const __be64 *list = request->in;
	u64 first = be64_to_cpu(list[0]);
	struct hermon_vf_run *run = hermon_vf_find_run(vf, first);

	if (request->in_mod > WRITE_MTT_ENTRIES)
		return -EINVAL;
	if (!run || request->in_mod > run->object.number + run->entries - first)
		return -EPERM;
	/* The adapter may have cached the entries. */
	if (run->object.users)
		return -EBUSY;
	hermon_mtt_store(vf->hdev, &run->mtt, first - run->object.number, list + WRITE_MTT_HEAD,
			 request->in_mod);
	return 0;
}

static bool covers(const struct hermon_vf_run *run, u64 start, u64 length, u32 shift)
{
	u64 bytes = (u64)run->entries << shift;

	return length <= bytes - (start & (BIT_ULL(shift) - 1));
}

static int put_translations(struct hermon_vf *vf, struct hermon_vf_key *key, struct hw_mpt *entry,
			    const struct hw_mpt *chosen)
{
	u64 offset = hw_get64(chosen, MPT_MTT);
	struct hermon_vf_run *run = hermon_vf_find_run(vf, offset / sizeof(__be64));
	u32 shift = hw_get(chosen, MPT_LOG_PAGE_BYTES), entries = hw_get(chosen, MPT_MTT_ENTRIES);

	if (!run || offset != hermon_mtt_offset(&run->mtt))
		return -EPERM;
	hw_put64(entry, MPT_MTT, offset);
	if (hw_get(chosen, MPT_FAST_REGISTER)) {
		/* It covers nothing until a work request, which the adapter holds to the count. */
		if (hw_get(chosen, MPT_STATUS) != MPT_STATUS_FREE || !entries ||
		    entries > run->entries)
			return -EINVAL;
		hw_put(entry, MPT_STATUS, MPT_STATUS_FREE);
		hw_put(entry, MPT_FAST_REGISTER, 1);
		hw_put(entry, MPT_FAST_REMOTE, hw_get(chosen, MPT_FAST_REMOTE));
		hw_put(entry, MPT_INVALIDATE, 1);
		hw_put(entry, MPT_REMOTE_INVALIDATE, hw_get(chosen, MPT_REMOTE_INVALIDATE));
		hw_put(entry, MPT_MTT_ENTRIES, entries);
		hw_put64(entry, MPT_START, 0);
		hw_put64(entry, MPT_LENGTH, 0);
		shift = 0;
	} else if (shift < vf->hdev->caps.log_smallest_page || shift > MTT_MAX_PAGE_SHIFT ||
		   !covers(run, hw_get64(chosen, MPT_START), hw_get64(chosen, MPT_LENGTH), shift)) {
		return -EINVAL;
	}
	hw_put(entry, MPT_LOG_PAGE_BYTES, shift);
	key->object.run = run;
	return 0;
}

/* Only regions: a window could be bound to any key. */
int hermon_vf_enable_key(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 fields[] = {
		MPT(MPT_REMOTE_ATOMIC), MPT(MPT_REMOTE_WRITE), MPT(MPT_REMOTE_READ),
		MPT(MPT_LOCAL_WRITE), MPT(MPT_LOCAL_READ), MPT(MPT_PHYSICAL), MPT(MPT_KEY),
	};
	struct hermon_vf_key *key = hermon_vf_find(vf, VF_KEY, request->in_mod);
	u32 slots = hermon_table_slots(vf->hdev, RESOURCE_KEYS);
	const struct hw_mpt *chosen = request->in;
	int pd = hermon_vf_pd(vf, hw_get(chosen, MPT_PD));
	struct hw_mpt entry = {};
	struct hermon_cmd cmd = {
		.op = CMD_SW2HW_MPT, .in_mod = request->in_mod % slots, HERMON_IN(entry),
	};
	int err = 0;

	if (!key || hw_get(chosen, MPT_KEY) % slots != cmd.in_mod || !hw_get(chosen, MPT_REGION))
		return -EPERM;
	if (key->object.in_hardware)
		return -EBUSY;
	if (pd < 0)
		return pd;
	hermon_copy_fields(&entry, chosen, fields);
	hw_put(&entry, MPT_STATUS, MPT_STATUS_SOFTWARE);
	hw_put(&entry, MPT_MEMORY_IO, 1);
	hw_put(&entry, MPT_REGION, 1);
	hw_put(&entry, MPT_PD, pd);
	hw_put64(&entry, MPT_START, hw_get64(chosen, MPT_START));
	hw_put64(&entry, MPT_LENGTH, hw_get64(chosen, MPT_LENGTH));
	hw_put(&entry, MPT_LOG_PAGE_BYTES, HERMON_PAGE_SHIFT);
	if (!hw_get(chosen, MPT_PHYSICAL))
		err = put_translations(vf, key, &entry, chosen);
	if (!err)
		err = hermon_vf_enable(vf, &key->object, hermon_vf_sw2hw, &cmd);
	if (!err)
		key->entry = entry;
	return err;
}

int hermon_vf_query_key(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hermon_vf_key *key = hermon_vf_find(vf, VF_KEY, request->in_mod);

	if (!key)
		return -EPERM;
	memcpy(request->out, &key->entry, sizeof(key->entry));
	return 0;
}
