// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The verbs of memory regions and windows. */
#include "abi.h"

#define WRITE_ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
		      IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND)
#define ALL_CHANGES (IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_PD | \
		     IBV_REREG_MR_CHANGE_ACCESS)
#define LONGEST_VALID (5 * PAGE)

static uint32_t valid_access(bool may_write)
{
	return may_write && one_in(2) ? FULL_ACCESS | IBV_ACCESS_MW_BIND : IBV_ACCESS_REMOTE_READ;
}

/* The core refuses an address and an IOVA that differ within a page, so the IOVA follows. */
static uint64_t iova_for(uint64_t iova, uint64_t address)
{
	return iova - iova % PAGE + address % PAGE;
}

static const char *judge_span(struct call *call, uint64_t address, uint64_t length, uint64_t iova)
{
	call->outcome.writable = accessible(address, length, true);
	call->pins = pages_of(address, length);
	if (!accessible(address, length, call->outcome.access & WRITE_ACCESS))
		return "the process has no such access to that memory";
	return length && iova + length - 1 < iova ? "the region wraps around" : NULL;
}

static void build_mr(struct call *call)
{
	call->core.mr = (struct ib_uverbs_reg_mr){
		.pd_handle = any_object(PD)->handle,
		.start = good_address(1),
		.length = 1 + random_below(LONGEST_VALID),
		.hca_va = good_address(PAGE),
		.access_flags = valid_access(true),
	};
}

static const char *judge_mr(struct call *call)
{
	struct ib_uverbs_reg_mr *mr = &call->core.mr;

	mr->hca_va = iova_for(mr->hca_va, mr->start);
	call->outcome.access = mr->access_flags;
	return judge_span(call, mr->start, mr->length, mr->hca_va);
}

static void build_rereg(struct call *call)
{
	const struct object *mr = any_object(MR);
	uint32_t changes = 1 + random_below(ALL_CHANGES);

	call->core.rereg = (struct ib_uverbs_rereg_mr){
		.mr_handle = mr->handle,
		.flags = changes,
		.pd_handle = any_object(PD)->handle,
		.start = good_address(1),
		.length = 1 + random_below(LONGEST_VALID),
		.hca_va = good_address(PAGE),
		.access_flags = valid_access(mr->writable ||
					     changes & IBV_REREG_MR_CHANGE_TRANSLATION),
	};
}

static const char *judge_rereg(struct call *call)
{
	struct ib_uverbs_rereg_mr *change = &call->core.rereg;

	change->hca_va = iova_for(change->hca_va, change->start);
	call->subject = find_object(MR, change->mr_handle);
	call->outcome = *call->subject;
	if (change->flags & IBV_REREG_MR_CHANGE_ACCESS)
		call->outcome.access = change->access_flags;
	if (change->flags & IBV_REREG_MR_CHANGE_TRANSLATION)
		return judge_span(call, change->start, change->length, change->hca_va);
	if (call->outcome.access & WRITE_ACCESS && !call->outcome.writable)
		return "the pages are read-only";
	return NULL;
}

static void build_mw(struct call *call)
{
	call->core.mw.pd_handle = any_object(PD)->handle;
	call->core.mw.mw_type = one_in(2) ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2;
}

static const struct field mr_fields[] = {
	FIELD(core.mr.start, ADDRESS), FIELD(core.mr.length), FIELD(core.mr.hca_va),
	FIELD(core.mr.access_flags), {}
};

static const struct field rereg_fields[] = {
	FIELD(core.rereg.start, ADDRESS), FIELD(core.rereg.length), FIELD(core.rereg.hca_va),
	FIELD(core.rereg.access_flags), FIELD(core.rereg.flags), {}
};

static const struct field mw_fields[] = { FIELD(core.mw.mw_type), {} };

const struct verb region_verbs[] = {
	{
		"reg_mr", PLAIN(REG_MR), SIZES(reg_mr, reg_mr_resp),
		.makes = MR, .build = build_mr, .judge = judge_mr, .fields = mr_fields,
	}, {
		"rereg_mr", PLAIN(REREG_MR), SIZES(rereg_mr, rereg_mr_resp),
		.build = build_rereg, .judge = judge_rereg, .fields = rereg_fields,
	}, {
		/* Older cards have no windows. */
		"alloc_mw", PLAIN(ALLOC_MW), SIZES(alloc_mw, alloc_mw_resp), .may_fail = true,
		.makes = MW, .build = build_mw, .fields = mw_fields,
	},
	{}
};
