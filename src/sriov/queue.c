// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A virtual function's EQs, CQs and SRQs. */

#include <hermon/obj/srq.h>
#include "private.h"

#define EQC(field)	HW_OF(hw_eqc, field)
#define CQC(field)	HW_OF(hw_cqc, field)
#define SRQC(field)	HW_OF(hw_srqc, field)

#define MAX_LOG_EQ_ENTRIES	22

int hermon_vf_enable_eq(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 fields[] = { EQC(EQC_LOG_ENTRIES), EQC(EQC_VECTOR) };
	const struct hw_eqc *chosen = request->in;
	u32 log_entries = hw_get(chosen, EQC_LOG_ENTRIES);
	struct hw_eqc context = {};
	struct hermon_cmd cmd = { .op = CMD_SW2HW_EQ, .in_mod = request->in_mod,
				  HERMON_IN(context) };
	struct hermon_vf_object *eq;
	struct hermon_vf_run *run;
	int err;

	run = hermon_vf_find_ring(vf, hw_get64(chosen, EQC_MTT),
				  BIT_ULL(log_entries + vf->hdev->caps.eqe_shift));
	if (!run || request->in_mod < vf->first_eq || request->in_mod >= vf->end_eq)
		return -EPERM;
	if (log_entries > MAX_LOG_EQ_ENTRIES || hw_get(chosen, EQC_VECTOR) >= vf->vectors)
		return -EINVAL;
	if (hermon_vf_find(vf, VF_EQ, request->in_mod))
		return -EBUSY;
	eq = hermon_vf_add(vf, VF_EQ, request->in_mod);
	if (!eq)
		return -ENOMEM;
	hermon_copy_fields(&context, chosen, fields);
	hw_put(&context, EQC_STATE, EQC_STATE_ARMED);
	hw_put64(&context, EQC_MTT, hw_get64(chosen, EQC_MTT));
	eq->run = run;
	err = hermon_vf_enable(vf, eq, hermon_vf_sw2hw, &cmd);
	if (err)
		hermon_vf_free(vf, eq);
	return err;
}

/* It never reaches the firmware, which sends these events to the physical function. */
int hermon_vf_map_eq(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	u32 eq = request->in_mod & ~MAP_EQ_UNMAP;
	unsigned int type;

	if (!(request->in_mod & MAP_EQ_UNMAP) && !hermon_vf_find(vf, VF_EQ, eq))
		return -EPERM;
	for (type = 0; type < EVENT_TYPES; type++)
		if (request->value & BIT_ULL(type))
			vf->event_eqs[type] = request->in_mod & MAP_EQ_UNMAP ? 0 : eq + 1;
	return 0;
}

/* Gives the function only @fields of its object's context. */
static int query(struct hermon_vf *vf, struct hermon_vf_request *request, enum hermon_vf_kind kind,
		 const u32 *fields, size_t count)
{
	union {
		struct hw_eqc eq;
		struct hw_cqc cq;
		struct hw_srqc srq;
	} context;
	int err;

	if (!hermon_vf_find_enabled(vf, kind, request->in_mod))
		return -EPERM;
	err = hermon_vf_command(vf, .op = request->op, .in_mod = request->in_mod,
				HERMON_OUT(context), .function = kind == VF_EQ ? vf->function : 0);
	if (!err)
		hermon_copy_listed(request->out, &context, fields, count);
	return err;
}

int hermon_vf_query_eq(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 fields[] = { EQC(EQC_STATUS), EQC(EQC_STATE), EQC(EQC_LOG_ENTRIES) };

	return query(vf, request, VF_EQ, fields, ARRAY_SIZE(fields));
}

/* Those below carry the EQs' doorbells. The number is within the function's own BAR. */
bool hermon_vf_has_uar(const struct hermon_vf *vf, u32 uar)
{
	return uar >= HERMON_EQ_UARS && uar < 1U << vf->hdev->caps.uars.log_max;
}

int hermon_vf_pd(const struct hermon_vf *vf, u32 pd)
{
	const struct hermon_limit *pds = &vf->hdev->caps.pds;

	pd %= BIT(PD_BITS);
	return pd >= pds->reserved && pd < BIT(pds->log_max) ? pd : -EINVAL;
}

static struct hermon_vf_run *put_cq_ring(struct hermon_vf *vf, struct hw_cqc *context,
					 const struct hw_cqc *chosen)
{
	u32 log_entries = hw_get(chosen, CQC_LOG_ENTRIES);
	struct hermon_vf_run *run;

	run = hermon_vf_find_ring(vf, hw_get64(chosen, CQC_MTT),
				  BIT_ULL(log_entries + vf->hdev->caps.cqe_shift));
	if (!run || BIT_ULL(log_entries) > vf->hdev->caps.cqes)
		return NULL;
	hw_put(context, CQC_LOG_ENTRIES, log_entries);
	hw_put64(context, CQC_MTT, hw_get64(chosen, CQC_MTT));
	return run;
}

int hermon_vf_enable_cq(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 fields[] = {
		CQC(CQC_UAR), CQC(CQC_EQ), CQC(CQC_MODERATION_USECS), CQC(CQC_MODERATION_COUNT),
	};
	struct hermon_vf_queue *cq = hermon_vf_find(vf, VF_CQ, request->in_mod);
	const struct hw_cqc *chosen = request->in;
	struct hermon_vf_object *eq = hermon_vf_find(vf, VF_EQ, hw_get(chosen, CQC_EQ));
	struct hw_cqc context = {};
	struct hermon_cmd cmd = { .op = CMD_SW2HW_CQ, .in_mod = request->in_mod,
				  HERMON_IN(context) };
	struct hermon_vf_run *run = put_cq_ring(vf, &context, chosen);

	if (!cq || !eq || !run || !hermon_vf_has_uar(vf, hw_get(chosen, CQC_UAR)))
		return -EPERM;
	if (cq->object.in_hardware)
		return -EBUSY;
	hermon_copy_fields(&context, chosen, fields);
	hw_put64(&context, CQC_DB_RECORD, ALIGN_DOWN(hw_get64(chosen, CQC_DB_RECORD), CQ_DB_BYTES));
	if (!hw_get64(&context, CQC_DB_RECORD))
		return -EINVAL;
	cq->object.run = run;
	cq->names[0] = eq;
	hermon_vf_expect(cq, BIT(EVENT_CQ_ERROR), 0);
	return hermon_vf_enable(vf, &cq->object, hermon_vf_sw2hw, &cmd);
}

int hermon_vf_modify_cq(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 moderation[] = { CQC(CQC_MODERATION_USECS), CQC(CQC_MODERATION_COUNT) };
	struct hermon_vf_queue *cq = hermon_vf_find_enabled(vf, VF_CQ, request->in_mod);
	const struct hw_cqc *chosen = request->in;
	struct hw_cqc context = {};
	struct hermon_vf_object *eq;
	struct hermon_vf_run *run;
	int err;

	if (!cq)
		return -EPERM;
	run = cq->object.run;
	eq = cq->names[0];
	if (request->op_mod == MODIFY_CQ_RESIZE) {
		run = put_cq_ring(vf, &context, chosen);
	} else if (request->op_mod == MODIFY_CQ_MODERATION) {
		hermon_copy_fields(&context, chosen, moderation);
	} else if (request->op_mod == MODIFY_CQ_EQ) {
		eq = hermon_vf_find(vf, VF_EQ, hw_get(chosen, CQC_EQ));
		hw_put(&context, CQC_EQ, hw_get(chosen, CQC_EQ));
	} else {
		return -EINVAL;
	}
	if (!run || !eq)
		return -EPERM;
	err = hermon_vf_command(vf, .op = CMD_MODIFY_CQ, .op_mod = request->op_mod,
				.in_mod = request->in_mod, HERMON_IN(context));
	if (err)
		return err;
	run->object.users++;
	eq->users++;
	swap(run, cq->object.run);
	swap(eq, cq->names[0]);
	run->object.users--;
	eq->users--;
	return 0;
}

int hermon_vf_query_cq(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 fields[] = {
		CQC(CQC_STATUS), CQC(CQC_STATE), CQC(CQC_LOG_ENTRIES), CQC(CQC_MODERATION_USECS),
		CQC(CQC_MODERATION_COUNT),
	};

	return query(vf, request, VF_CQ, fields, ARRAY_SIZE(fields));
}

static int sw2hw_srq(struct hermon_vf *vf, void *context)
{
	return hermon_srq_sw2hw(vf->hdev, context, hw_get((struct hw_srqc *)context, SRQC_XRCD),
				vf->function);
}

static bool is_possible_srq(const struct hermon_caps *caps, const struct hw_srqc *context)
{
	u32 log_segments = hw_get(context, SRQC_LOG_SEGMENTS);

	return BIT(hw_get(context, SRQC_LOG_WQES)) <= caps->srq_wqes && log_segments &&
	       log_segments <= order_base_2(caps->sges) && hw_get64(context, SRQC_DB_RECORD);
}

/* An SRQ outside the function's own XRC domains is an ordinary one, whatever it names. */
int hermon_vf_enable_srq(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 fields[] = { SRQC(SRQC_LOG_WQES), SRQC(SRQC_LOG_SEGMENTS) };
	static const u32 xrc_fields[] = { SRQC(SRQC_XRCD), SRQC(SRQC_CQ) };
	struct hermon_vf_queue *srq = hermon_vf_find(vf, VF_SRQ, request->in_mod);
	const struct hw_srqc *chosen = request->in;
	struct hermon_vf_object *xrcd = hermon_vf_find(vf, VF_XRCD, hw_get(chosen, SRQC_XRCD));
	struct hermon_vf_object *cq = hermon_vf_find_enabled(vf, VF_CQ, hw_get(chosen, SRQC_CQ));
	int pd = hermon_vf_pd(vf, hw_get(chosen, SRQC_PD));
	struct hw_srqc context = {};
	struct hermon_vf_run *run;

	run = hermon_vf_find_ring(vf, hw_get64(chosen, SRQC_MTT),
				  BIT_ULL(hw_get(chosen, SRQC_LOG_WQES) + WQE_SEGMENT_SHIFT +
					  hw_get(chosen, SRQC_LOG_SEGMENTS)));
	if (!srq || !run || (xrcd && !cq))
		return -EPERM;
	if (srq->object.in_hardware)
		return -EBUSY;
	hermon_copy_fields(&context, chosen, fields);
	if (xrcd)
		hermon_copy_fields(&context, chosen, xrc_fields);
	hw_put(&context, SRQC_NUMBER, request->in_mod);
	hw_put64(&context, SRQC_MTT, hw_get64(chosen, SRQC_MTT));
	hw_put64(&context, SRQC_DB_RECORD,
		 ALIGN_DOWN(hw_get64(chosen, SRQC_DB_RECORD), SRQ_DB_BYTES));
	if (pd < 0 || !is_possible_srq(&vf->hdev->caps, &context))
		return -EINVAL;
	hw_put(&context, SRQC_PD, pd);
	srq->object.run = run;
	srq->names[0] = xrcd;
	srq->names[1] = xrcd ? cq : NULL;
	hermon_vf_expect(srq, BIT(EVENT_SRQ_FATAL), 0);
	return hermon_vf_enable(vf, &srq->object, sw2hw_srq, &context);
}

int hermon_vf_arm_srq(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	struct hermon_vf_queue *srq = hermon_vf_find_enabled(vf, VF_SRQ, request->in_mod);
	u16 limit = request->value;
	int err;

	if (!srq)
		return -EPERM;
	hermon_sources_lock(vf->hdev, NULL);
	hermon_vf_expect(srq, BIT(EVENT_SRQ_LIMIT), 0);
	err = hermon_vf_command(vf, .op = CMD_ARM_SRQ, .in_mod = request->in_mod, .value = limit);
	if (err || !limit)
		hermon_vf_expect(srq, 0, BIT(EVENT_SRQ_LIMIT));
	hermon_sources_unlock(vf->hdev, NULL);
	return err;
}

int hermon_vf_query_srq(struct hermon_vf *vf, struct hermon_vf_request *request)
{
	static const u32 fields[] = { SRQC(SRQC_STATE), SRQC(SRQC_LOG_WQES), SRQC(SRQC_LIMIT) };

	return query(vf, request, VF_SRQ, fields, ARRAY_SIZE(fields));
}
