// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The verbs that change and query queues. Most of the judging is the model's: it reports any
 * value that the driver should not have passed on.
 */
#include "abi.h"

#define PATH_ATTRIBUTES (IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define RESPONDER_ATTRIBUTES (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define REQUESTER_ATTRIBUTES (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | \
			      IBV_QP_MAX_QP_RD_ATOMIC)
#define ACCESS_ATTRIBUTES (IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS)
#define AT_INIT (IBV_QP_PKEY_INDEX | IBV_QP_PORT | ACCESS_ATTRIBUTES)
#define AT_RTS (IBV_QP_CUR_STATE | ACCESS_ATTRIBUTES | MIGRATION_ATTRIBUTES | IBV_QP_MIN_RNR_TIMER)
/* The core logs each larger PSN, under any driver and without a limit. */
#define PSN_LIMIT (1U << 24)
#define GROUPS 4
#define FIRST_MULTICAST_LID 0xc000
#define PERMISSIVE_LID 0xffff

enum { QUERY_QP, MODIFY_QP };

/* For all types of QP together. */
static const struct transition {
	enum ibv_qp_state from, to;
	uint32_t required, optional;
} transitions[] = {
	{ IBV_QPS_RESET, IBV_QPS_INIT, AT_INIT },
	{ IBV_QPS_INIT, IBV_QPS_RTR, PATH_ATTRIBUTES | RESPONDER_ATTRIBUTES,
	  IBV_QP_PKEY_INDEX | ACCESS_ATTRIBUTES | IBV_QP_ALT_PATH },
	{ IBV_QPS_INIT, IBV_QPS_INIT, 0, AT_INIT },
	{ IBV_QPS_RTR, IBV_QPS_RTS, IBV_QP_SQ_PSN | REQUESTER_ATTRIBUTES, AT_RTS },
	{ IBV_QPS_RTS, IBV_QPS_SQD, 0, IBV_QP_EN_SQD_ASYNC_NOTIFY },
	{ IBV_QPS_RTS, IBV_QPS_RTS, 0, AT_RTS },
	{ IBV_QPS_RTS, IBV_QPS_ERR },
	{ IBV_QPS_SQD, IBV_QPS_SQD, 0, AT_INIT | IBV_QP_AV | MIGRATION_ATTRIBUTES |
				       RESPONDER_ATTRIBUTES | REQUESTER_ATTRIBUTES },
	{ IBV_QPS_SQD, IBV_QPS_RTS, 0, AT_RTS },
	{ IBV_QPS_SQD, IBV_QPS_RESET },
	{ IBV_QPS_ERR, IBV_QPS_RESET },
};

static const struct ibv_device_attr *const limits = &device.device.orig_attr;

static uint32_t attributes_of(uint32_t type, enum ibv_qp_state from)
{
	uint32_t reliable = RESPONDER_ATTRIBUTES | REQUESTER_ATTRIBUTES |
			    (from == IBV_QPS_SQD ? IBV_QP_PORT | IBV_QP_AV : 0);

	if (type == IBV_QPT_UD)
		return ~(reliable | PATH_ATTRIBUTES | MIGRATION_ATTRIBUTES | IBV_QP_ACCESS_FLAGS);
	return ~(IBV_QP_QKEY | (type == IBV_QPT_UC ? reliable : 0) |
		 (is_roce() ? MIGRATION_ATTRIBUTES : 0));
}

static void build_query_qp(struct call *call)
{
	call->core.query_qp.qp_handle = any_object(QP)->handle;
}

static bool is_zero(const void *start, const void *end)
{
	for (const uint8_t *byte = start; byte != end; byte++)
		if (*byte)
			return false;
	return true;
}

static void check_path(const struct ib_uverbs_qp_dest *path)
{
	check(path->port_num <= limits->phys_port_cnt && path->sl < 16 && path->is_global <= 1);
	check(path->flow_label < 1 << 20);
}

/* The core hands the driver uninitialised memory for this, and copies it out. */
static void check_query_qp(const struct call *call)
{
	const struct ib_uverbs_query_qp_resp *qp = call->answer;

	check(qp->qp_state <= IBV_QPS_ERR && qp->cur_qp_state == qp->qp_state);
	check(qp->max_recv_wr <= 2U * limits->max_qp_wr);
	check(qp->max_recv_sge <= (uint32_t)limits->max_sge);
	check(!qp->max_send_wr && !qp->max_send_sge && !qp->max_inline_data);
	check((qp->rq_psn | qp->sq_psn | qp->dest_qp_num) < PSN_LIMIT);
	check(qp->pkey_index < limits->max_pkeys && qp->alt_pkey_index < limits->max_pkeys);
	check(qp->path_mtu <= IBV_MTU_4096 && qp->path_mig_state <= IBV_MIG_ARMED);
	check_path(&qp->dest);
	check_path(&qp->alt_dest);
	if (qp->qp_state == IBV_QPS_RESET)
		check(is_zero(&qp->dest, &qp->max_send_wr) && is_zero(&qp->qkey, &qp->sq_sig_all));
}

static struct ib_uverbs_query_qp_resp query(const struct object *qp)
{
	struct call call = valid_call(&modify_verbs[QUERY_QP]);

	call.core.query_qp.qp_handle = qp->handle;
	perform_valid(&call);
	return *(struct ib_uverbs_query_qp_resp *)call.answer;
}

static const struct transition *any_transition(enum ibv_qp_state from)
{
	const struct transition *chosen = NULL;
	unsigned int seen = 0;

	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++)
		if (transitions[i].from == from && one_in(++seen))
			chosen = &transitions[i];
	check(chosen);
	return chosen;
}

static struct ib_uverbs_qp_dest valid_path(uint8_t port)
{
	struct ib_uverbs_qp_dest path = {
		.dlid = device.port_attr.lid, .port_num = port, .is_global = is_roce() || one_in(2),
	};

	memcpy(path.dgid, &device.gid, sizeof(path.dgid));
	return path;
}

/* No request is ever posted, so the peer need not exist. */
static void describe_transition(struct call *call, const struct object *qp, enum ibv_qp_state from,
				uint8_t port)
{
	const struct transition *step = any_transition(from);
	uint32_t mask = (step->required | (step->optional & random_bits())) &
			attributes_of(qp->type, from);

	call->core.modify = (struct ib_uverbs_modify_qp){
		.qp_handle = qp->handle, .attr_mask = IBV_QP_STATE | mask,
		.qp_state = step->to, .cur_qp_state = from,
		.dest = valid_path(port), .alt_dest = valid_path(port),
		.port_num = port, .alt_port_num = port,
		.rq_psn = random_below(PSN_LIMIT), .sq_psn = random_below(PSN_LIMIT),
		.path_mtu = IBV_MTU_1024, .qp_access_flags = REMOTE_ACCESS,
		.en_sqd_async_notify = 1,
		.path_mig_state = mask & IBV_QP_ALT_PATH ? IBV_MIG_REARM : IBV_MIG_MIGRATED,
	};
}

static void build_modify_qp(struct call *call)
{
	const struct object *qp = any_object(QP);
	struct ib_uverbs_query_qp_resp now = query(qp);

	describe_transition(call, qp, now.qp_state, now.port_num ?: device.port);
	/* It cannot move to an InfiniBand port. */
	if (qp->lacks_lid && now.qp_state == IBV_QPS_RESET && !is_roce()) {
		call->core.modify.attr_mask = IBV_QP_STATE;
		call->core.modify.qp_state = IBV_QPS_RESET;
	}
}

/* Takes a new QP to INIT. */
void advance_qp(struct object *qp)
{
	struct call call = empty_call(&modify_verbs[MODIFY_QP]);

	describe_transition(&call, qp, IBV_QPS_RESET, device.port);
	must(send_call(&call));
}

static const char *judge_modify_qp(struct call *call)
{
	const struct ib_uverbs_modify_qp *qp = &call->core.modify;
	uint32_t mask = qp->attr_mask;

	if ((mask & IBV_QP_PKEY_INDEX && qp->pkey_index >= limits->max_pkeys) ||
	    (mask & IBV_QP_ALT_PATH && qp->alt_pkey_index >= limits->max_pkeys))
		return "a P_Key index is beyond the table";
	if (mask & IBV_QP_PATH_MTU && (qp->path_mtu < IBV_MTU_256 || qp->path_mtu > IBV_MTU_4096))
		return "the MTU is unknown";
	if (mask & IBV_QP_PATH_MIG_STATE && qp->path_mig_state > IBV_MIG_ARMED)
		return "the migration state is unknown";
	/* The core drops these for one end of XRC or the other. */
	if (find_object(QP, qp->qp_handle)->type == IBV_QPT_RC &&
	    ((mask & IBV_QP_MAX_QP_RD_ATOMIC && qp->max_rd_atomic > limits->max_qp_init_rd_atom) ||
	     (mask & IBV_QP_MAX_DEST_RD_ATOMIC && qp->max_dest_rd_atomic > limits->max_qp_rd_atom)))
		return "a depth is too great";
	return NULL;
}

static void build_moderate(struct call *call)
{
	call->core.moderate.cq_handle = any_object(CQ)->handle;
	call->core.moderate.attr_mask = IBV_CQ_ATTR_MODERATE;
}

static void build_modify_srq(struct call *call)
{
	const struct object *srq = any_object(SRQ);

	call->core.modify_srq = (struct ib_uverbs_modify_srq){
		.srq_handle = srq->handle,
		.attr_mask = IBV_SRQ_LIMIT,
		.srq_limit = random_below(srq->entries),
	};
}

static const char *judge_modify_srq(struct call *call)
{
	const struct ib_uverbs_modify_srq *srq = &call->core.modify_srq;

	if (srq->attr_mask & ~IBV_SRQ_LIMIT)
		return "only the limit can change";
	if (srq->attr_mask && srq->srq_limit >= find_object(SRQ, srq->srq_handle)->entries)
		return "the limit is beyond the ring";
	return NULL;
}

static void build_query_srq(struct call *call)
{
	call->core.query_srq.srq_handle = any_object(SRQ)->handle;
}

static const char *judge_query_srq(struct call *call)
{
	call->outcome = *find_object(SRQ, call->core.query_srq.srq_handle);
	return NULL;
}

static void check_query_srq(const struct call *call)
{
	const struct ib_uverbs_query_srq_resp *srq = call->answer;

	check_eq(srq->max_wr, call->outcome.entries - 1);
	check(srq->srq_limit <= srq->max_wr && srq->max_sge <= (uint32_t)limits->max_srq_sge);
}

static void build_membership(struct call *call)
{
	union ibv_gid gid = multicast_gid(random_below(GROUPS));
	const struct object *qp = any_object(QP);

	call->core.group.qp_handle = (qp->type == IBV_QPT_UD ? qp : first_object(QP))->handle;
	call->core.group.mlid = MULTICAST_LID;
	memcpy(call->core.group.gid, &gid, sizeof(gid));
}

static const char *judge_attach(struct call *call)
{
	call->subject = find_object(QP, call->core.group.qp_handle);
	call->outcome = *call->subject;
	call->outcome.lacks_lid |= call->core.group.mlid < FIRST_MULTICAST_LID ||
				   call->core.group.mlid == PERMISSIVE_LID;
	return NULL;
}

static void build_poll(struct call *call)
{
	call->core.poll.cq_handle = any_object(CQ)->handle;
	call->core.poll.ne = 1;
}

static void build_arm(struct call *call)
{
	call->core.arm.cq_handle = any_object(CQ)->handle;
}

/* The three kinds of post have one header. */
static void build_post(struct call *call)
{
	call->core.post.qp_handle =
		any_object(call->verb->command == PLAIN(POST_SRQ_RECV) ? SRQ : QP)->handle;
	call->core.post.wqe_size = sizeof(struct ib_uverbs_send_wr);
}

#define ATTRIBUTE(member, bit) FIELD(core.modify.member, NUMBER, IBV_QP_##bit)

static const struct field qp_fields[] = {
	FIELD(core.modify.attr_mask), FIELD(core.modify.qp_state),
	ATTRIBUTE(cur_qp_state, CUR_STATE), ATTRIBUTE(qp_access_flags, ACCESS_FLAGS),
	ATTRIBUTE(qkey, QKEY), ATTRIBUTE(pkey_index, PKEY_INDEX), ATTRIBUTE(port_num, PORT),
	ATTRIBUTE(path_mtu, PATH_MTU), ATTRIBUTE(dest_qp_num, DEST_QPN),
	ATTRIBUTE(path_mig_state, PATH_MIG_STATE), ATTRIBUTE(timeout, TIMEOUT),
	ATTRIBUTE(retry_cnt, RETRY_CNT), ATTRIBUTE(rnr_retry, RNR_RETRY),
	ATTRIBUTE(min_rnr_timer, MIN_RNR_TIMER), ATTRIBUTE(max_rd_atomic, MAX_QP_RD_ATOMIC),
	ATTRIBUTE(max_dest_rd_atomic, MAX_DEST_RD_ATOMIC),
	ATTRIBUTE(dest.dlid, AV), ATTRIBUTE(dest.sl, AV), ATTRIBUTE(dest.src_path_bits, AV),
	ATTRIBUTE(dest.static_rate, AV), ATTRIBUTE(dest.port_num, AV),
	ATTRIBUTE(dest.sgid_index, AV), ATTRIBUTE(dest.flow_label, AV),
	ATTRIBUTE(alt_port_num, ALT_PATH), ATTRIBUTE(alt_pkey_index, ALT_PATH),
	ATTRIBUTE(alt_timeout, ALT_PATH), ATTRIBUTE(alt_dest.sl, ALT_PATH),
	ATTRIBUTE(alt_dest.static_rate, ALT_PATH), ATTRIBUTE(alt_dest.flow_label, ALT_PATH), {}
};

static const struct field query_fields[] = { FIELD(core.query_qp.attr_mask), {} };

static const struct field moderate_fields[] = {
	FIELD(core.moderate.attr_mask), FIELD(core.moderate.attr.cq_count),
	FIELD(core.moderate.attr.cq_period), {}
};

static const struct field srq_fields[] = {
	FIELD(core.modify_srq.attr_mask), FIELD(core.modify_srq.srq_limit), {}
};

static const struct field group_fields[] = { FIELD(core.group.mlid), FIELD(core.group.gid[0]), {} };

const struct verb modify_verbs[] = {
	[QUERY_QP] = {
		"query_qp", PLAIN(QUERY_QP), SIZES(query_qp, query_qp_resp),
		.build = build_query_qp, .check_answer = check_query_qp, .fields = query_fields,
	},
	[MODIFY_QP] = {
		"modify_qp", PLAIN(MODIFY_QP), sizeof(struct ib_uverbs_modify_qp),
		.build = build_modify_qp, .judge = judge_modify_qp, .fields = qp_fields,
	}, {
		"modify_cq", EXTENDED(MODIFY_CQ), sizeof(struct ib_uverbs_ex_modify_cq),
		.build = build_moderate, .fields = moderate_fields,
	}, {
		"modify_srq", PLAIN(MODIFY_SRQ), sizeof(struct ib_uverbs_modify_srq),
		.build = build_modify_srq, .judge = judge_modify_srq, .fields = srq_fields,
	}, {
		"query_srq", PLAIN(QUERY_SRQ), SIZES(query_srq, query_srq_resp),
		.build = build_query_srq, .judge = judge_query_srq, .check_answer = check_query_srq,
	}, {
		"attach_mcast", PLAIN(ATTACH_MCAST), sizeof(struct ib_uverbs_attach_mcast),
		.build = build_membership, .judge = judge_attach, .fields = group_fields,
	}, {
		"detach_mcast", PLAIN(DETACH_MCAST), sizeof(struct ib_uverbs_detach_mcast),
		.may_fail = true, .build = build_membership, .fields = group_fields,
	},
	{ "poll_cq", PLAIN(POLL_CQ), SIZES(poll_cq, poll_cq_resp), .forbidden = true,
	  .build = build_poll },
	{ "req_notify_cq", PLAIN(REQ_NOTIFY_CQ), sizeof(struct ib_uverbs_req_notify_cq),
	  .forbidden = true, .build = build_arm },
	{ "post_send", PLAIN(POST_SEND), SIZES(post_send, post_send_resp), .forbidden = true,
	  .build = build_post },
	{ "post_recv", PLAIN(POST_RECV), SIZES(post_recv, post_recv_resp), .forbidden = true,
	  .build = build_post },
	{ "post_srq_recv", PLAIN(POST_SRQ_RECV), SIZES(post_srq_recv, post_srq_recv_resp),
	  .forbidden = true, .build = build_post },
	{}
};
