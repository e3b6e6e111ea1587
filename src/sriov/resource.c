// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* ALLOC_RES and FREE_RES: a virtual function's numbers, table entries and counter sets. */

#include <hermon/obj/qp.h>
#include "private.h"

#define LONGEST_QP_BLOCK	256
#define MAX_RUN_ORDER		30
/* Each run costs us memory, however short it is. One that no object needs yet is one of these. */
#define SPARE_RUNS_ALLOWED	1024
#define MOST_COUNTER_SETS	16U

static const struct number_kind {
	enum hermon_vf_kind kind;
	enum hermon_resource resource;
	enum hermon_res_step step;
	const char *name;
} number_kinds[] = {
	[RES_QP]	= { VF_QP, RESOURCE_QPS, RES_RESERVE, "QPs" },
	[RES_CQ]	= { VF_CQ, RESOURCE_CQS, RES_RESERVE_AND_BACK, "CQs" },
	[RES_SRQ]	= { VF_SRQ, RESOURCE_SRQS, RES_RESERVE_AND_BACK, "SRQs" },
	[RES_XRCD]	= { VF_XRCD, RESOURCE_XRCDS, RES_RESERVE, "XRC domains" },
	[RES_KEY]	= { VF_KEY, RESOURCE_KEYS, RES_RESERVE, "memory keys" },
	[RES_MTT]	= { VF_RUN, RESOURCE_MTTS, RES_RESERVE_AND_BACK, "page translations" },
};

static int free_numbers(struct hermon_vf *vf, enum hermon_vf_kind kind, u32 first, u32 count)
{
	struct hermon_vf_object *object;
	u32 i;

	for (i = 0; i < count; i++) {
		object = hermon_vf_find(vf, kind, first + i);
		if (!object || (kind == VF_QP && ((struct hermon_vf_qp *)object)->is_proxy))
			return -EPERM;
		if (object->in_hardware || object->users)
			return -EBUSY;
	}
	for (i = 0; i < count; i++)
		hermon_vf_free(vf, hermon_vf_find(vf, kind, first + i));
	return 0;
}

static int add_numbers(struct hermon_vf *vf, const struct number_kind *kind, u32 first, u32 count)
{
	u32 added = 0, i;

	while (added < count && hermon_vf_add(vf, kind->kind, first + added))
		added++;
	if (added == count)
		return 0;
	free_numbers(vf, kind->kind, first, added);
	for (i = added; i < count; i++)
		hermon_number_put(vf->hdev, kind->resource, &vf->account, first + i);
	return -ENOMEM;
}

static int get_qpns(struct hermon_vf *vf, u32 count, u32 align, u32 *first)
{
	struct hermon_qp qp;
	int err;

	if (!count || count > LONGEST_QP_BLOCK || align > roundup_pow_of_two(count))
		return -EINVAL;
	if (count > 1)
		return hermon_qpn_block_get(vf->hdev, &vf->account, count, 0, first);
	/* As for XRC, since the function may mark it so. */
	err = hermon_qp_alloc_number(vf->hdev, &qp, &vf->account, true);
	if (!err)
		*first = qp.source.number & ~QPN_XRC_TARGET;
	return err;
}

/* Each is backed at once, so that nothing can fail later for lack of ICM. */
static int alloc_numbers(struct hermon_vf *vf, const struct number_kind *kind, u64 value,
			 u32 *first)
{
	u32 count = kind->kind == VF_QP ? FIELD_GET(RES_QP_COUNT, value) : 1;
	int err;

	if (kind->kind == VF_QP)
		err = get_qpns(vf, count, FIELD_GET(RES_HIGH, value), first);
	else if (kind->kind == VF_KEY)
		err = hermon_number_get_tagged(vf->hdev, kind->resource, &vf->account, first);
	else
		err = hermon_number_get(vf->hdev, kind->resource, &vf->account, first);
	/* mlx4 takes a key's number for an int, and for a failure if that is -1. */
	if (!err && kind->kind == VF_KEY)
		*first &= S32_MAX;
	return err ? err : add_numbers(vf, kind, *first, count);
}

static int alloc_run(struct hermon_vf *vf, u32 order, u32 *first)
{
	const u32 *held = vf->account.held;
	struct hermon_vf_run *run;
	struct hermon_mtt mtt;
	int err;

	if (order > MAX_RUN_ORDER)
		return -EINVAL;
	if (vf->runs >= SPARE_RUNS_ALLOWED + held[RESOURCE_QPS] + held[RESOURCE_CQS] +
			held[RESOURCE_SRQS] + held[RESOURCE_KEYS])
		return -ENOMEM;
	err = hermon_mtt_alloc_guarded(vf->hdev, &vf->account, &mtt, order);
	if (err)
		return err;
	*first = mtt.range.first;
	run = hermon_vf_add(vf, VF_RUN, *first + BIT(order) - 1);
	if (!run) {
		hermon_mtt_free(vf->hdev, &vf->account, &mtt);
		return -ENOMEM;
	}
	run->object.number = *first;
	run->entries = BIT(order);
	hermon_mtt_move(vf->hdev, &run->mtt, &mtt);
	vf->runs++;
	return 0;
}

static int free_run(struct hermon_vf *vf, u32 first, u32 order)
{
	struct hermon_vf_run *run = hermon_vf_find_run(vf, first);

	if (!run || run->object.number != first || ilog2(run->entries) != order)
		return -EPERM;
	return hermon_vf_free(vf, &run->object);
}

static bool is_proxy(struct hermon_vf *vf, u32 qpn)
{
	struct hermon_vport *vport;

	for_each_vport(vf, vport)
		if (qpn == hermon_proxy_qpn(vport, 0) || qpn == hermon_proxy_qpn(vport, 1))
			return true;
	return false;
}

/* A proxy is the function's without a reservation. For any other number, nothing is left to do. */
static int back(struct hermon_vf *vf, enum hermon_vf_kind kind, u32 number, bool on)
{
	struct hermon_vf_object *object = hermon_vf_find(vf, kind, number);
	struct hermon_vf_qp *qp;

	if (kind != VF_QP && kind != VF_KEY)
		return -EINVAL;
	if (kind != VF_QP || !is_proxy(vf, number))
		return object ? 0 : -EPERM;
	if (!on)
		return object ? hermon_vf_free(vf, object) : -EPERM;
	if (object)
		return -EBUSY;
	qp = hermon_vf_add(vf, VF_QP, number);
	if (!qp)
		return -ENOMEM;
	qp->is_proxy = true;
	return 0;
}

/* Each function has a fixed range, so that a QP can never count into another function's set. */
static u32 counter_sets(const struct hermon_vf *vf)
{
	u32 all = min_t(u32, vf->hdev->caps.counter_sets, PATH_NO_COUNTER_SET + 1);

	/* The last is the sink. */
	if (all <= HERMON_OWN_COUNTER_SETS)
		return 0;
	return min((all - 1 - HERMON_OWN_COUNTER_SETS) / vf->hdev->vfs, MOST_COUNTER_SETS);
}

static u32 first_counter_set(const struct hermon_vf *vf)
{
	return HERMON_OWN_COUNTER_SETS + (vf->function - 1) * counter_sets(vf);
}

static u32 sink(const struct hermon_vf *vf)
{
	return vf->hdev->caps.counter_sets - 1;
}

int hermon_vf_counter_set(const struct hermon_vf *vf, u32 set)
{
	u32 place;

	if (set == sink(vf) || set == PATH_NO_COUNTER_SET || !vf->hdev->caps.counter_sets)
		return PATH_NO_COUNTER_SET;
	place = set - first_counter_set(vf);
	return place < counter_sets(vf) && test_bit(place, &vf->counter_sets) ? set : -EINVAL;
}

/* Without one, a driver goes on with the sink. */
static int alloc_counter_set(struct hermon_vf *vf, u32 *set)
{
	struct hw_counter_set old;
	u32 i = ffz(vf->counter_sets);
	int err;

	*set = sink(vf);
	if (i >= counter_sets(vf))
		return vf->hdev->caps.counter_sets ? 0 : -EINVAL;
	*set = first_counter_set(vf) + i;
	err = hermon_vf_command(vf, .op = CMD_QUERY_IF_STAT, .in_mod = *set | IF_STAT_CLEAR,
				HERMON_OUT(old));
	if (!err)
		__set_bit(i, &vf->counter_sets);
	return err;
}

static int free_counter_set(struct hermon_vf *vf, u32 number)
{
	int set = hermon_vf_counter_set(vf, number);

	if (set >= 0 && set != PATH_NO_COUNTER_SET)
		__clear_bit(set - first_counter_set(vf), &vf->counter_sets);
	return set < 0 ? -EPERM : 0;
}

int hermon_vf_query_counters(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	int set = hermon_vf_counter_set(vf, request->in_mod & ~IF_STAT_CLEAR);
	struct hw_counter_set *counters = request->out;

	if (set < 0 || set == PATH_NO_COUNTER_SET)
		return set < 0 ? -EPERM : 0;
	return hermon_vf_command(vf, .op = CMD_QUERY_IF_STAT, HERMON_OUT(*counters),
				 .in_mod = set | (request->in_mod & IF_STAT_CLEAR));
}

static struct hermon_vport *ethernet_port(struct hermon_vf *vf,
					  const struct hermon_vf_request *request)
{
	struct hermon_vport *vport = hermon_vport(vf, FIELD_GET(RES_PORT, request->in_mod));

	return vport && vport->sw->link->ethernet ? vport : NULL;
}

static int alloc_entry(struct hermon_vf *vf, u32 what, struct hermon_vf_request *request,
		       u32 *index)
{
	struct hermon_vport *vport = ethernet_port(vf, request);
	int result = -EINVAL;

	if (vport && what == RES_MAC)
		result = hermon_vport_add_mac(vport, request->value, true);
	else if (vport)
		result = hermon_vport_add_vlan(vport, request->value);
	*index = result;
	return min(result, 0);
}

static int alloc_numbered(struct hermon_vf *vf, const struct number_kind *kind,
			  struct hermon_vf_request *request, u32 *number)
{
	u32 low = FIELD_GET(RES_LOW, request->value);
	int err;

	if (request->op_mod == RES_BACK)
		return back(vf, kind->kind, low, true);
	if (request->op_mod != kind->step)
		return -EINVAL;
	err = kind->kind == VF_RUN ? alloc_run(vf, low, number) :
				     alloc_numbers(vf, kind, request->value, number);
	if (err == -ENOMEM)
		hermon_vf_warn(vf, "it gets no more %s; it has %u, and its quota is %u", kind->name,
			       vf->account.held[kind->resource],
			       hermon_function_ceiling(vf->hdev, kind->resource));
	return err;
}

int hermon_vf_alloc_res(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	u32 what = FIELD_GET(RES_KIND, request->in_mod), number = 0;
	int err = -EINVAL;

	if (what < ARRAY_SIZE(number_kinds))
		err = alloc_numbered(vf, &number_kinds[what], request, &number);
	else if (what == RES_MAC || what == RES_VLAN)
		err = alloc_entry(vf, what, request, &number);
	else if (what == RES_COUNTER)
		err = alloc_counter_set(vf, &number);
	request->result = err ? 0 : number;
	return err;
}

int hermon_vf_free_res(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	u32 low = FIELD_GET(RES_LOW, request->value), high = FIELD_GET(RES_HIGH, request->value);
	struct hermon_vport *vport = ethernet_port(vf, request);
	u32 what = FIELD_GET(RES_KIND, request->in_mod);

	if (what == RES_COUNTER)
		return free_counter_set(vf, low);
	if (what == RES_MAC && vport)
		return hermon_vport_remove_mac(vport, request->value);
	if (what == RES_VLAN && vport)
		return hermon_vport_remove_vlan(vport, request->value);
	if (what >= ARRAY_SIZE(number_kinds))
		return -EINVAL;
	if (request->op_mod == RES_BACK)
		return back(vf, number_kinds[what].kind, low, false);
	if (request->op_mod != number_kinds[what].step ||
	    (what == RES_QP && high > LONGEST_QP_BLOCK))
		return -EINVAL;
	if (what == RES_MTT)
		return free_run(vf, low, high);
	return free_numbers(vf, number_kinds[what].kind,
			    what == RES_QP ? low & ~QPN_XRC_TARGET : low,
			    what == RES_QP ? high : 1);
}
