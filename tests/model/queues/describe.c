// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Traces of what the driver sent, field by field, and the check for reserved bits. */
#include "ethernet/ethernet.h"
#include "pci/sriov.h"

#define OPCODE(opcode)	(1u << (opcode))
#define ATOMICS		(OPCODE(WQE_COMPARE_SWAP) | OPCODE(WQE_FETCH_ADD) | \
			 OPCODE(WQE_MASKED_COMPARE_SWAP) | OPCODE(WQE_MASKED_FETCH_ADD))
#define RDMA		(OPCODE(WQE_WRITE) | OPCODE(WQE_WRITE_IMMEDIATE) | OPCODE(WQE_READ))

/* In a context, a bit that no field covers is reserved. */
static const struct layout_field mpt_fields[] = {
	NAMED(MPT_STATUS), NAMED(MPT_NO_SNOOP), NAMED(MPT_TRANSLATED), NAMED(MPT_BIND),
	NAMED(MPT_RIGHTS), NAMED(MPT_PHYSICAL), NAMED(MPT_REGION), NAMED(MPT_QPN), NAMED(MPT_TYPE2),
	NAMED(MPT_KEY), NAMED(MPT_FAST_REMOTE), NAMED(MPT_FAST), NAMED(MPT_INVALIDATE),
	NAMED(MPT_REMOTE_INVALIDATE), NAMED(MPT_PD), NAMED(MPT_START), NAMED(MPT_LENGTH),
	NAMED(MPT_PARENT_KEY), NAMED(MPT_WINDOWS), NAMED(MPT_USE_OFFSET), NAMED(MPT_LENGTH64),
	NAMED(MPT_MTT_HIGH), NAMED(MPT_MTT_LOW), NAMED(MPT_MTT_COUNT), NAMED(MPT_LOG_PAGE),
	NAMED(MPT_OFFSET),
};

static const struct layout_field cqc_fields[] = {
	NAMED(CQC_STATUS), NAMED(CQC_TIMESTAMPS), NAMED(CQC_COLLAPSED), NAMED(CQC_IGNORE_OVERRUN),
	NAMED(CQC_ARM_STATE), NAMED(CQC_PAGE_OFFSET), NAMED(CQC_LOG_SIZE), NAMED(CQC_UAR),
	NAMED(CQC_PERIOD), NAMED(CQC_COUNT), NAMED(CQC_EQ), NAMED(CQC_LOG_PAGE),
	NAMED(CQC_MTT_HIGH), NAMED(CQC_MTT_LOW), NAMED(CQC_NOTIFIED), NAMED(CQC_SOLICITED),
	NAMED(CQC_CONSUMER), NAMED(CQC_PRODUCER), NAMED(CQC_RECORD),
};

static const struct layout_field srqc_fields[] = {
	NAMED(SRQC_STATE), NAMED(SRQC_LOG_SIZE), NAMED(SRQC_SRQN), NAMED(SRQC_LOG_STRIDE),
	NAMED(SRQC_XRCD), NAMED(SRQC_PAGE_OFFSET), NAMED(SRQC_CQ), NAMED(SRQC_LOG_PAGE),
	NAMED(SRQC_MTT_HIGH), NAMED(SRQC_MTT_LOW), NAMED(SRQC_PD), NAMED(SRQC_LIMIT),
	NAMED(SRQC_AVAILABLE), NAMED(SRQC_COUNTER), NAMED(SRQC_RECORD),
};

static const struct layout_field qpc_fields[] = {
	NAMED(QPC_STATE), NAMED(QPC_SERVICE), NAMED(QPC_MIGRATION), NAMED(QPC_PD), NAMED(QPC_MTU),
	NAMED(QPC_LOG_MESSAGE), NAMED(QPC_RQ_UNDERFLOW), NAMED(QPC_LOG_RQ_SIZE),
	NAMED(QPC_LOG_RQ_STRIDE), NAMED(QPC_NO_PREFETCH), NAMED(QPC_LOG_SQ_SIZE),
	NAMED(QPC_LOG_SQ_STRIDE), NAMED(QPC_RESERVED_LKEY), NAMED(QPC_UAR), NAMED(QPC_QPN),
	NAMED(QPC_PEER), NAMED(QPC_ACK_FREQUENCY), NAMED(QPC_LOG_REQUESTER_DEPTH), NAMED(QPC_RETRY),
	NAMED(QPC_RNR_RETRY), NAMED(QPC_FAST_REGISTER), NAMED(QPC_RNR_RETRIES_LEFT),
	NAMED(QPC_RETRIES_LEFT), NAMED(QPC_SEND_PSN), NAMED(QPC_SEND_CQ), NAMED(QPC_ROCE_ENTROPY),
	NAMED(QPC_ACKED_PSN), NAMED(QPC_LOG_RESPONDER_DEPTH), NAMED(QPC_READ), NAMED(QPC_WRITE),
	NAMED(QPC_ATOMIC), NAMED(QPC_PAGE_OFFSET), NAMED(QPC_NO_CREDITS), NAMED(QPC_RNR_TIMER),
	NAMED(QPC_RECEIVE_PSN), NAMED(QPC_XRCD), NAMED(QPC_RECEIVE_CQ), NAMED(QPC_RECORD),
	NAMED(QPC_QKEY), NAMED(QPC_USES_SRQ), NAMED(QPC_SRQN), NAMED(QPC_MSN),
	NAMED(QPC_RQ_COUNTER), NAMED(QPC_SQ_COUNTER), NAMED(QPC_INLINE_SCATTER),
	NAMED(QPC_LOG_PAGE), NAMED(QPC_MTT_HIGH), NAMED(QPC_MTT_LOW),
};

static const struct layout_field path_fields[] = {
	NAMED(PATH_FORCE_LOOPBACK), NAMED(PATH_PKEY_INDEX), NAMED(PATH_COUNTER_SET),
	NAMED(PATH_GRH), NAMED(PATH_SOURCE_BITS), NAMED(PATH_DLID), NAMED(PATH_TIMEOUT),
	NAMED(PATH_GID_INDEX), NAMED(PATH_RATE), NAMED(PATH_HOP_LIMIT), NAMED(PATH_TRAFFIC_CLASS),
	NAMED(PATH_FLOW_LABEL), NAMED(PATH_DGID_HIGH), NAMED(PATH_DGID_LOW), NAMED(PATH_SCHEDULE),
};

/* On firmware without SR-IOV these are reserved. */
static const struct layout_field sriov_path_fields[] = {
	NAMED(PATH_NO_PKEY_CHECK), NAMED(PATH_FORCE_GID),
};

static const struct layout_field control_fields[] = {
	NAMED(CTRL_NO_ERROR_CQE), NAMED(CTRL_REREAD), NAMED(CTRL_OPCODE), NAMED(CTRL_FENCE),
	NAMED(CTRL_SIZE), NAMED(CTRL_SRQN), NAMED(CTRL_STRONG_ORDER), NAMED(CTRL_L4_CHECKSUM),
	NAMED(CTRL_IP_CHECKSUM), NAMED(CTRL_SIGNAL), NAMED(CTRL_SOLICITED),
	NAMED(CTRL_FORCE_LOOPBACK), NAMED(CTRL_IMMEDIATE),
};

static const struct layout_field mlx_fields[] = {
	NAMED(CTRL_NO_ERROR_CQE), NAMED(CTRL_REREAD), NAMED(CTRL_OPCODE), NAMED(CTRL_FENCE),
	NAMED(CTRL_SIZE), NAMED(CTRL_SIGNAL), NAMED(CTRL_SOLICITED), NAMED(CTRL_FORCE_LOOPBACK),
	NAMED(MLX_VL15), NAMED(MLX_KEEP_SLID), NAMED(MLX_RATE), NAMED(MLX_SL), NAMED(MLX_KEEP_ICRC),
	NAMED(MLX_DLID),
};

static const struct layout_field vector_fields[] = {
	NAMED(PATH_FORCE_LOOPBACK), NAMED(PATH_GRH), NAMED(PATH_SOURCE_BITS), NAMED(PATH_DLID),
	NAMED(PATH_GID_INDEX), NAMED(PATH_RATE), NAMED(PATH_HOP_LIMIT), NAMED(PATH_TRAFFIC_CLASS),
	NAMED(PATH_FLOW_LABEL), NAMED(PATH_DGID_HIGH), NAMED(PATH_DGID_LOW),
};

static const struct layout_field datagram_fields[] = {
	NAMED(DATAGRAM_PORT), NAMED(DATAGRAM_PD), NAMED(DATAGRAM_SL), NAMED(DATAGRAM_QPN),
	NAMED(DATAGRAM_QKEY),
};

static const struct layout_field lso_fields[] = { NAMED(LSO_MSS), NAMED(LSO_HEADER_LENGTH) };

static const struct layout_field remote_fields[] = { NAMED(REMOTE_ADDRESS), NAMED(REMOTE_KEY) };

static const struct layout_field atomic_fields[] = {
	NAMED(ATOMIC_SWAP_ADD), NAMED(ATOMIC_COMPARE),
};

static const struct layout_field mask_fields[] = {
	NAMED(ATOMIC_SWAP_MASK), NAMED(ATOMIC_COMPARE_MASK),
};

static const struct layout_field bind_fields[] = {
	NAMED(BIND_RIGHTS), NAMED(BIND_TYPE2), NAMED(BIND_ZERO_BASED), NAMED(BIND_KEY),
	NAMED(BIND_REGION_KEY), NAMED(BIND_START), NAMED(BIND_LENGTH),
};

static const struct layout_field fast_fields[] = {
	NAMED(FAST_RIGHTS), NAMED(FAST_USE_OFFSET), NAMED(FAST_BIND), NAMED(FAST_KEY),
	NAMED(FAST_LIST), NAMED(FAST_START), NAMED(FAST_LENGTH), NAMED(FAST_OFFSET),
	NAMED(FAST_LOG_PAGE),
};

static const struct layout_field invalidate_fields[] = { NAMED(INVALIDATE_KEY) };

static const struct layout contexts[KINDS] = {
	[KIND_QP] = LAYOUT(QPC_SIZE, qpc_fields),
	[KIND_SRQ] = LAYOUT(SRQC_SIZE, srqc_fields),
	[KIND_CQ] = LAYOUT(CQC_SIZE, cqc_fields),
	[KIND_MPT] = LAYOUT(MPT_BYTES, mpt_fields),
};

static const struct layout path = LAYOUT(PATH_SIZE, path_fields);
static const struct layout sriov_path = LAYOUT(PATH_SIZE, sriov_path_fields);

#define WQE_LAYOUT(fields)	PARTIAL_LAYOUT(CHUNK, fields)

static void check_reserved(struct hca *hca, enum object_kind kind, const u8 *context, u32 number)
{
	u8 mask[QPC_SIZE];

	layout_mask(&contexts[kind], mask);
	if (kind == KIND_QP) {
		layout_mask(&path, mask + QPC_PRIMARY);
		layout_mask(&path, mask + QPC_ALTERNATE);
		for (size_t i = 0; sriov_offered(hca) && i < sriov_path.count; i++)
			put(mask, PRIMARY(sriov_path_fields[i].field), true);
		ethernet_mask_context(hca, context, mask);
	}
	for (unsigned int at = 0; at < contexts[kind].size; at += sizeof(u32)) {
		u32 bits = load32(context + at) & ~load32(mask + at);

		if (bits)
			queue_violation(hca, RULE_CONTEXT_BITS,
					"%s %#x has reserved bits %#x in word %#x",
					object_types[kind].name, number, bits, at);
	}
}

void describe_context(struct hca *hca, enum object_kind kind, const struct command *command)
{
	const u8 *context = command->in + (kind == KIND_QP ? QP_MAILBOX_CONTEXT : 0);
	GString *line = command->notes;
	u8 plain[QPC_SIZE];

	check_reserved(hca, kind, context, command->in_modifier);
	if (!tracing(hca))
		return;
	if (kind == KIND_QP && get(context, QPC_RSS)) {
		context = memcpy(plain, context, QPC_SIZE);
		qp_hide_rss(plain);
	}
	g_string_append_printf(line, " number=0x%x", command->in_modifier);
	layout_describe(&contexts[kind], context, "", line);
	if (kind == KIND_QP) {
		g_string_append_printf(line, " mask=0x%" PRIx64, get(command->in, QP_MAILBOX_MASK));
		layout_describe(&path, context + QPC_PRIMARY, "pri_", line);
		if (sriov_offered(hca))
			layout_describe(&sriov_path, context + QPC_PRIMARY, "pri_", line);
		layout_describe(&path, context + QPC_ALTERNATE, "alt_", line);
		ethernet_describe_context(hca, command->in + QP_MAILBOX_CONTEXT, line);
	}
}

/*
 * Only the kernel's QPs are traced: user space builds the same WQEs under any driver. Nothing
 * tells the kernel's Ethernet QPs from a user's, so all of those are.
 */
static GString *begin_line(const struct qp *qp)
{
	if (!tracing(qp->hca) || !(qpc(qp, QPC_RESERVED_LKEY) || qp_is_ethernet(qp)))
		return NULL;
	return g_string_new(NULL);
}

static void end_line(const struct qp *qp, const char *kind, GString *line)
{
	trace(qp->hca, "work %s%s qpn=0x%x service=0x%" PRIx64 "%s",
	      qp_is_ethernet(qp) ? "eth_" : "", kind, qp->object.number, qpc(qp, QPC_SERVICE),
	      line->str);
	g_string_free(line, true);
}

static void add_list(GString *line, const struct sge *list, unsigned int count)
{
	g_string_append_printf(line, " segments=0x%x", count);
	for (unsigned int i = 0; i < count; i++) {
		g_string_append_printf(line, " data%u_inline=0x%x data%u_length=0x%x", i,
				       !!list[i].data, i,
				       list[i].length);
		if (!list[i].data)
			g_string_append_printf(line, " data%u_key=0x%x data%u_address=0x%" PRIx64,
					       i, list[i].key, i,
					       list[i].address);
	}
}

void describe_wqe(struct qp *qp, const struct send_wqe *wqe)
{
	static const struct layout control = WQE_LAYOUT(control_fields);
	static const struct layout mlx = WQE_LAYOUT(mlx_fields);
	static const struct layout vector = WQE_LAYOUT(vector_fields);
	static const struct layout datagram = WQE_LAYOUT(datagram_fields);
	static const struct {
		u32 opcodes;
		const char *prefix;
		struct layout layout;
	} segments[] = {
		{ OPCODE(WQE_LSO), "lso_", WQE_LAYOUT(lso_fields) },
		{ RDMA | ATOMICS, "remote_", WQE_LAYOUT(remote_fields) },
		{ ATOMICS, "atomic_", WQE_LAYOUT(atomic_fields) },
		{ OPCODE(WQE_MASKED_COMPARE_SWAP), "atomic_", WQE_LAYOUT(mask_fields) },
		{ OPCODE(WQE_BIND), "bind_", WQE_LAYOUT(bind_fields) },
		{ OPCODE(WQE_FAST_REGISTER), "fast_", WQE_LAYOUT(fast_fields) },
		{ OPCODE(WQE_INVALIDATE), "invalidate_", WQE_LAYOUT(invalidate_fields) },
	};
	GString *line = begin_line(qp);

	if (!line)
		return;
	if (qpc(qp, QPC_SERVICE) == SERVICE_MLX && qp_on_ethernet(qp)) {
		ethernet_describe_wqe(wqe, line);
		add_list(line, wqe->sge, wqe->sges);
		end_line(qp, "wqe", line);
		return;
	}
	layout_describe(qpc(qp, QPC_SERVICE) == SERVICE_MLX ? &mlx : &control, wqe->raw, "", line);
	if (wqe->syndrome != SYNDROME_QP_OPERATION) {
		if (qpc(qp, QPC_SERVICE) == SERVICE_UD && wqe->opcode != WQE_NOP) {
			layout_describe(&vector, wqe->raw + WQE_ADDRESS_VECTOR, "av_", line);
			layout_describe(&datagram, wqe->raw, "av_", line);
			if (qp_on_ethernet(qp))
				ethernet_describe_vector(wqe->raw + WQE_ADDRESS_VECTOR, line);
		}
		for (size_t i = 0; i < ARRAY_SIZE(segments); i++)
			if (segments[i].opcodes & OPCODE(wqe->opcode))
				layout_describe(&segments[i].layout, wqe->raw, segments[i].prefix,
						line);
		add_list(line, wqe->sge, wqe->sges);
	}
	end_line(qp, "wqe", line);
}

void describe_receive(struct qp *qp, const struct receive_wqe *wqe)
{
	GString *line = begin_line(qp);

	if (!line)
		return;
	add_list(line, wqe->sge, wqe->sges);
	end_line(qp, "rwqe", line);
}

void describe_mlx_header(struct qp *qp, const struct packet *p)
{
	const struct {
		const char *name;
		u64 value;
	} fields[] = {
		{ "vl", p->vl }, { "sl", p->sl }, { "dlid", p->dlid }, { "slid", p->slid },
		{ "grh", p->global }, { "traffic_class", p->traffic_class },
		{ "flow_label", p->flow_label }, { "hop_limit", p->hop_limit },
		{ "sgid_high", p->sgid_prefix }, { "sgid_low", p->sgid_guid },
		{ "dgid_high", p->dgid_prefix }, { "dgid_low", p->dgid_guid },
		{ "opcode", p->opcode }, { "solicited", p->solicited }, { "migrated", p->migrated },
		{ "pkey", p->pkey }, { "dest_qp", p->dest_qp }, { "ack_request", p->ack_request },
		{ "psn", p->psn }, { "qkey", p->qkey }, { "source_qp", p->source_qp },
		{ "length", p->length },
	};
	GString *line = begin_line(qp);

	if (!line)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		g_string_append_printf(line, " %s=0x%" PRIx64, fields[i].name, fields[i].value);
	if (qp_on_ethernet(qp))
		ethernet_describe_address(&p->roce, line);
	end_line(qp, "mlx_header", line);
}
