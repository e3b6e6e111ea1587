// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An SRQ's number and commands. */

#include <hermon/obj/srq.h>
#include "private.h"

int hermon_srq_alloc(struct hermon_dev *hdev, struct hermon_srq *srq,
		     struct hermon_account *account, const struct hermon_source_ops *ops)
{
	srq->source = (struct hermon_source){ .user = account, .ops = ops };
	return hermon_number_get(hdev, RESOURCE_SRQS, account, &srq->source.number);
}

void hermon_srq_free(struct hermon_dev *hdev, struct hermon_srq *srq,
		     struct hermon_account *account)
{
	hermon_number_put(hdev, RESOURCE_SRQS, account, srq->source.number);
}

int hermon_srq_sw2hw(struct hermon_dev *hdev, struct hw_srqc *context, bool xrc, u32 function)
{
	struct hermon_cmd cmd = {
		.op = CMD_SW2HW_SRQ, .in_mod = hw_get(context, SRQC_NUMBER), HERMON_IN(*context),
		.function = function, .may_refuse = function,
	};
	int err;

	if (xrc || READ_ONCE(hdev->objects->srqs_in_domain_0))
		return hermon_cmd_run(hdev, &cmd);

	/* A domain that no QP has, so that no XRC peer can reach this SRQ. mlx4 sends 0. */
	hw_put(context, SRQC_XRCD, hdev->caps.xrcds.reserved);
	err = hermon_cmd_run(hdev, &cmd);
	if (!cmd.status)
		return err;
	hw_put(context, SRQC_XRCD, 0);
	err = hermon_cmd_run(hdev, &cmd);
	if (!err) {
		WRITE_ONCE(hdev->objects->srqs_in_domain_0, true);
		dev_warn(hdev->dev, "the firmware refuses an SRQ's XRC domain; falling back to domain 0\n");
	}
	return err;
}

static int sw2hw(struct hermon_dev *hdev, struct hermon_srq *srq,
		 const struct hermon_srq_attr *attr)
{
	struct hw_srqc context = {};

	hw_put(&context, SRQC_NUMBER, srq->source.number);
	hw_put(&context, SRQC_LOG_WQES, ilog2(srq->geometry.wqes));
	hw_put(&context, SRQC_LOG_SEGMENTS, srq->geometry.shift - WQE_SEGMENT_SHIFT);
	hw_put(&context, SRQC_PD, attr->pd);
	hw_put64(&context, SRQC_MTT, hermon_mtt_pointer(&attr->buf->mtt));
	hw_put64(&context, SRQC_DB_RECORD, attr->db_dma);
	if (attr->cq) {
		hw_put(&context, SRQC_XRCD, attr->xrcd);
		hw_put(&context, SRQC_CQ, attr->cq->source.number);
	}
	return hermon_srq_sw2hw(hdev, &context, attr->cq, 0);
}

int hermon_srq_enable(struct hermon_dev *hdev, struct hermon_srq *srq,
		      const struct hermon_srq_attr *attr)
{
	int err;

	hermon_sources_lock(hdev, NULL);
	err = hermon_source_publish(hdev, SOURCE_SRQ, &srq->source);
	if (!err)
		err = sw2hw(hdev, srq, attr);
	if (err)
		hermon_source_withdraw(hdev, SOURCE_SRQ, &srq->source);
	hermon_sources_unlock(hdev, NULL);
	return err;
}

void hermon_srq_disable(struct hermon_dev *hdev, struct hermon_srq *srq)
{
	hermon_sources_lock(hdev, NULL);
	hermon_source_withdraw(hdev, SOURCE_SRQ, &srq->source);
	hermon_sources_unlock(hdev, NULL);
	hermon_teardown(hdev, .op = CMD_HW2SW_SRQ, .op_mod = HW2SW_NO_OUTPUT,
			.in_mod = srq->source.number);
}

int hermon_srq_arm(struct hermon_dev *hdev, struct hermon_srq *srq, u32 limit)
{
	int err;

	hermon_sources_lock(hdev, NULL);
	WRITE_ONCE(srq->armed, limit != 0);
	err = hermon_command(hdev, .op = CMD_ARM_SRQ, .in_mod = srq->source.number, .value = limit);
	if (err)
		WRITE_ONCE(srq->armed, false);
	hermon_sources_unlock(hdev, NULL);
	return err;
}

static int query(struct hermon_dev *hdev, struct hermon_srq *srq, struct hw_srqc *context)
{
	return hermon_command(hdev, .op = CMD_QUERY_SRQ, .in_mod = srq->source.number,
			      HERMON_OUT(*context));
}

int hermon_srq_query_limit(struct hermon_dev *hdev, struct hermon_srq *srq, u32 *limit)
{
	struct hw_srqc context;
	int err = query(hdev, srq, &context);

	if (!err)
		*limit = hw_get(&context, SRQC_LIMIT);
	return err;
}

void hermon_srq_note_event(struct hermon_srq *srq, enum hermon_event_type type)
{
	if (type == EVENT_SRQ_LIMIT)
		WRITE_ONCE(srq->armed, false);
	else
		WRITE_ONCE(srq->broken, true);
}

/* The adapter clears the limit when it is reached. */
void hermon_srq_recheck(struct hermon_dev *hdev, struct hermon_srq *srq)
{
	struct hw_srqc context;
	bool limit, error;

	if (query(hdev, srq, &context))
		return;
	limit = READ_ONCE(srq->armed) && !hw_get(&context, SRQC_LIMIT);
	error = hw_get(&context, SRQC_STATE) == SRQ_STATE_ERROR;
	if (limit || error)
		hermon_events_drain(hdev);
	if (limit && READ_ONCE(srq->armed))
		hermon_source_raise(hdev, NULL, &srq->source, EVENT_SRQ_LIMIT);
	if (error && !READ_ONCE(srq->broken))
		hermon_source_raise(hdev, NULL, &srq->source, EVENT_SRQ_FATAL);
}
