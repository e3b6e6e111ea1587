// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The control path of the tests' driver. Its own structures live in the rig's memory. */
#include "verbs.h"

#define VIRTUAL_BASE	0x7f0000000000ull
#define KEY_TAG		0x5a
#define SRQ_LOG_SIZE	4
#define SRQ_STRIDE	32
#define QP_TAG		0x150000	/* QP numbers reach above the table */

static size_t input_bytes(u16 opcode)
{
	switch (opcode) {
	case CMD_SW2HW_MPT:
		return MPT_BYTES;
	case CMD_WRITE_MTT:
		return MAILBOX_BYTES;
	case CMD_SW2HW_CQ:
	case CMD_MODIFY_CQ:
		return CQC_SIZE;
	case CMD_SW2HW_SRQ:
		return SRQC_SIZE;
	default:
		return QP_MAILBOX_CONTEXT + QPC_SIZE;
	}
}

u8 command(struct rig *rig, u16 opcode, u8 modifier, u32 number, const u8 *in)
{
	bool creates = opcode == CMD_SW2HW_MPT || opcode == CMD_SW2HW_CQ ||
		       opcode == CMD_SW2HW_SRQ || opcode == CMD_RST2INIT_QP;

	if (in)
		memcpy(rig_inbox(rig), in, input_bytes(opcode));
	return rig_command(rig, opcode, modifier, number, rig->inbox | creates * rig->acting,
			   rig->outbox);
}

void command_due(struct rig *rig, u16 opcode, u8 modifier, u32 number)
{
	rig_post(rig, modifier << 12 | opcode, number, 0, 0, 0xffff);
	rig_skip(rig->deadline - rig_now());
}

u8 *icm(struct rig *rig, enum table table, u64 offset)
{
	return rig_memory(rig->tables[table] + offset);
}

void unmap_entry(struct rig *rig, enum table table, u64 offset)
{
	assert_ok(rig_command(rig, UNMAP_ICM, 0, 1, rig_icm_address(table) + (offset & -PAGE), 0));
}

void remap_entry(struct rig *rig, enum table table, u64 offset)
{
	offset &= -PAGE;
	rig_block(rig_inbox(rig), 0, rig_icm_address(table) + offset, rig->tables[table] + offset,
		  0);
	assert_ok(rig_boxed(rig, MAP_ICM, 1));
}

/* Returns the run's byte offset. */
u64 map_pages(struct rig *rig, u64 bus, size_t len, unsigned int shift)
{
	u64 offset = rig->next_mtt;

	for (u64 at = 0; at < len; at += BIT(shift), rig->next_mtt += MTT_BYTES)
		store64(icm(rig, MTT, rig->next_mtt), (bus + at) | MTT_PRESENT);
	return offset;
}

u32 slot_of(const struct region *r)
{
	return (r->key >> 8) % (1 << LOG_TABLE);
}

struct region *prepare_entry(struct rig *rig)
{
	struct region *r = (void *)rig_memory(rig_alloc(sizeof(*r)));

	r->key = (1 << LOG_TABLE | rig->next_number++) << 8 | KEY_TAG;
	put(r->entry, MPT_KEY, r->key >> 8 | r->key << 24);
	put(r->entry, MPT_PD, PD);
	return r;
}

/* The region starts in mid-page, and no two regions hold the same bytes. */
struct region *prepare_region(struct rig *rig, size_t length, unsigned int rights)
{
	const size_t first_byte = 0x128;
	u64 bus = rig_alloc(first_byte + length);
	struct region *r = prepare_entry(rig);

	r->start = VIRTUAL_BASE + bus + first_byte;
	r->length = length;
	r->data = rig_memory(bus + first_byte);
	r->mtt = map_pages(rig, bus, first_byte + length, PAGE_SHIFT);
	for (size_t i = 0; i < length; i++)
		r->data[i] = (bus / PAGE_BYTES + i) * 2654435761u >> 13;
	put(r->entry, MPT_STATUS, MPT_SOFTWARE);
	put(r->entry, MPT_REGION, true);
	put(r->entry, MPT_BIND, true);
	put(r->entry, MPT_RIGHTS, rights);
	put(r->entry, MPT_START, r->start);
	put(r->entry, MPT_LENGTH, length);
	put(r->entry, MPT_MTT_LOW, r->mtt);
	put(r->entry, MPT_LOG_PAGE, PAGE_SHIFT);
	return r;
}

u8 sw2hw_mpt(struct rig *rig, struct region *r)
{
	return command(rig, CMD_SW2HW_MPT, 0, slot_of(r), r->entry);
}

struct region *make_region(struct rig *rig, size_t length, unsigned int rights)
{
	struct region *r = prepare_region(rig, length, rights);

	assert_int_equal(sw2hw_mpt(rig, r), STATUS_OK);
	return r;
}

struct region *make_fast_region(struct rig *rig, u32 pages)
{
	struct region *r = prepare_entry(rig);

	r->mtt = roundup(rig->next_mtt, stride_for(pages) * MTT_BYTES);
	rig->next_mtt = r->mtt + pages * MTT_BYTES;
	put(r->entry, MPT_STATUS, MPT_FREE);
	put(r->entry, MPT_REGION, true);
	put(r->entry, MPT_FAST, true);
	put(r->entry, MPT_FAST_REMOTE, true);
	put(r->entry, MPT_INVALIDATE, true);
	put(r->entry, MPT_REMOTE_INVALIDATE, true);
	put(r->entry, MPT_MTT_LOW, r->mtt);
	put(r->entry, MPT_MTT_COUNT, pages);
	assert_int_equal(sw2hw_mpt(rig, r), STATUS_OK);
	return r;
}

struct region *make_window(struct rig *rig, bool type2)
{
	struct region *r = prepare_entry(rig);

	put(r->entry, MPT_STATUS, type2 ? MPT_FREE : MPT_VALID);
	put(r->entry, MPT_TYPE2, type2);
	put(r->entry, MPT_INVALIDATE, type2);
	put(r->entry, MPT_REMOTE_INVALIDATE, type2);
	assert_int_equal(sw2hw_mpt(rig, r), STATUS_OK);
	return r;
}

static u32 cqe_size(const struct rig *rig)
{
	return CQE_SIZE << (get(rig->init_hca, INIT_CQE64) | get(rig->init_hca, INIT_CQE_STRIDE));
}

struct cq *prepare_cq(struct rig *rig, unsigned int log_size)
{
	size_t bytes = cqe_size(rig) << log_size;
	u64 ring = rig_alloc(bytes), record = rig_alloc(CQ_RECORD_SIZE);
	struct cq *cq = (void *)rig_memory(rig_alloc(sizeof(*cq)));

	*cq = (struct cq){
		.rig = rig, .number = rig->next_number++, .size = 1u << log_size,
		.ring = rig_memory(ring), .record = rig_memory(record),
	};
	put(cq->context, CQC_LOG_SIZE, log_size);
	put(cq->context, CQC_UAR, UAR);
	put(cq->context, CQC_EQ, EQ);
	put(cq->context, CQC_MTT_LOW, map_pages(rig, ring, bytes, PAGE_SHIFT));
	put(cq->context, CQC_RECORD, record);
	return cq;
}

struct cq *make_cq(struct rig *rig, unsigned int log_size)
{
	struct cq *cq = prepare_cq(rig, log_size);

	assert_int_equal(command(rig, CMD_SW2HW_CQ, 0, cq->number, cq->context), STATUS_OK);
	return cq;
}

const u8 *poll_cq(struct cq *cq)
{
	u32 stride = cqe_size(cq->rig);
	const u8 *cqe = cq->ring + cq->consumed % cq->size * stride + (stride == 64 ? 32 : 0);

	if (get(cqe, CQE_OWNER) != cq->consumed / cq->size % 2)
		return NULL;
	put(cq->record, CQ_RECORD_CONSUMER, ++cq->consumed);
	return cqe;
}

const u8 *expect_cqe(struct qp *qp, bool send, u8 opcode)
{
	const u8 *cqe = poll_cq(qp->cq);

	assert_non_null(cqe);
	assert_int_equal(get(cqe, CQE_QPN), qp->number);
	assert_int_equal(get(cqe, CQE_IS_SEND), send);
	assert_int_equal(get(cqe, CQE_OPCODE), opcode);
	return cqe;
}

const u8 *expect_error(struct qp *qp, bool send, enum cqe_syndrome syndrome)
{
	const u8 *cqe = expect_cqe(qp, send, CQE_ERROR);

	assert_int_equal(get(cqe, CQE_SYNDROME), syndrome);
	return cqe;
}

void arm_cq(struct cq *cq, enum cq_arm_command how, unsigned int sequence)
{
	u8 doorbell[8] = {};

	put(cq->record, CQ_RECORD_COMMAND, how);
	put(doorbell, CQ_DOORBELL_SEQUENCE, sequence);
	put(doorbell, CQ_DOORBELL_COMMAND, how);
	put(doorbell, CQ_DOORBELL_CQN, cq->number);
	put(doorbell, CQ_DOORBELL_CONSUMER, cq->consumed);
	write_uar(cq->rig, UAR, UAR_CQ, doorbell, sizeof(doorbell));
}

struct srq *prepare_srq(struct rig *rig)
{
	u64 ring = rig_alloc(PAGE_BYTES), record = rig_alloc(RQ_RECORD_SIZE);
	struct srq *srq = (void *)rig_memory(rig_alloc(sizeof(*srq)));

	*srq = (struct srq){
		.rig = rig, .number = rig->next_number++,
		.ring = rig_memory(ring), .record = rig_memory(record),
	};
	put(srq->context, SRQC_LOG_SIZE, SRQ_LOG_SIZE);
	put(srq->context, SRQC_SRQN, srq->number);
	put(srq->context, SRQC_LOG_STRIDE, 1);
	put(srq->context, SRQC_MTT_LOW, map_pages(rig, ring, PAGE_BYTES, PAGE_SHIFT));
	put(srq->context, SRQC_PD, PD);
	put(srq->context, SRQC_RECORD, record);
	return srq;
}

struct srq *make_srq(struct rig *rig, const struct cq *xrc_cq)
{
	struct srq *srq = prepare_srq(rig);

	put(srq->context, SRQC_CQ, xrc_cq ? xrc_cq->number : 0);
	assert_int_equal(command(rig, CMD_SW2HW_SRQ, 0, srq->number, srq->context), STATUS_OK);
	return srq;
}

void post_srq(struct srq *srq, u16 index, u16 next, const struct region *r)
{
	struct wqe w = { .size = SEGMENT };

	put(w.raw, SRQ_WQE_NEXT, next);
	add_pointer(&w, r->key, r->start, r->length);
	memcpy(srq->ring + index * SRQ_STRIDE, w.raw, SRQ_STRIDE);
	put(srq->record, RQ_RECORD_POSTED, ++srq->posted);
}

void lay_out_qp(struct qp *qp)
{
	u64 sq_log = get(qp->context, QPC_LOG_SQ_STRIDE);
	u64 rq_log = get(qp->context, QPC_LOG_RQ_STRIDE);
	size_t sq_bytes = SEGMENT << sq_log << get(qp->context, QPC_LOG_SQ_SIZE);
	size_t rq_bytes = SEGMENT << rq_log << get(qp->context, QPC_LOG_RQ_SIZE);
	u64 buffer = rig_alloc(sq_bytes + rq_bytes);

	qp->sq = rig_memory(buffer) + (rq_log > sq_log ? rq_bytes : 0);
	qp->rq = rig_memory(buffer) + (rq_log > sq_log ? 0 : sq_bytes);
	memset(qp->sq, 0xff, sq_bytes);
	put(qp->context, QPC_MTT_LOW, map_pages(qp->rig, buffer, sq_bytes + rq_bytes, PAGE_SHIFT));
}

struct qp *prepare_qp(struct rig *rig, enum qp_service service)
{
	static const u32 settings[][2] = {
		{ QPC_MIGRATION, MIGRATION_MIGRATED }, { QPC_PD, PD }, { QPC_UAR, UAR },
		{ QPC_MTU, 3 }, { QPC_LOG_MESSAGE, 30 }, { QPC_QKEY, QKEY },
		{ QPC_LOG_SQ_SIZE, 6 }, { QPC_LOG_SQ_STRIDE, 4 },
		{ QPC_LOG_RQ_SIZE, 6 }, { QPC_LOG_RQ_STRIDE, 1 },
		{ QPC_RESERVED_LKEY, 1 }, { QPC_FAST_REGISTER, 1 }, { QPC_ACK_FREQUENCY, 8 },
		{ QPC_READ, 1 }, { QPC_WRITE, 1 }, { QPC_ATOMIC, 1 },
		{ QPC_LOG_REQUESTER_DEPTH, 2 }, { QPC_LOG_RESPONDER_DEPTH, 2 },
		{ QPC_RETRY, 7 }, { QPC_RNR_RETRY, 7 }, { QPC_RNR_TIMER, 14 },
		{ QPC_SEND_PSN, FIRST_PSN }, { QPC_RECEIVE_PSN, FIRST_PSN },
		{ PRIMARY(PATH_TIMEOUT), 14 }, { PRIMARY(PATH_SCHEDULE), SCHEDULE_DATA },
	};
	struct qp *qp = (void *)rig_memory(rig_alloc(sizeof(*qp)));
	u64 record = rig_alloc(RQ_RECORD_SIZE);

	*qp = (struct qp){
		.rig = rig, .cq = make_cq(rig, 7),
		.record = rig_memory(record), .context = qp->mailbox + QP_MAILBOX_CONTEXT,
	};
	qp->number = QP_TAG | rig->next_number++;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		put(qp->context, settings[i][0], settings[i][1]);
	put(qp->context, QPC_SERVICE, service);
	put(qp->context, QPC_SEND_CQ, qp->cq->number);
	put(qp->context, QPC_RECEIVE_CQ, qp->cq->number);
	put(qp->context, QPC_RECORD, record);
	lay_out_qp(qp);
	return qp;
}

u8 modify(struct qp *qp, u16 opcode, u32 mask)
{
	u8 modifier = opcode == CMD_2RST_QP ? MOD_NO_OUTPUT | MOD_RESET_DIRECTLY : 0;

	put(qp->mailbox, QP_MAILBOX_MASK, mask);
	return command(qp->rig, opcode, modifier, qp->number, qp->mailbox);
}

void aim(struct qp *qp, const struct qp *peer)
{
	put(qp->context, QPC_PEER, peer->number);
	put(qp->context, PRIMARY(PATH_DLID), lid_of(peer->rig, 1));
}

void start_qp(struct qp *qp)
{
	assert_int_equal(modify(qp, CMD_RST2INIT_QP, 0), STATUS_OK);
	assert_int_equal(modify(qp, CMD_INIT2RTR_QP, OPT_COUNTER_SET), STATUS_OK);
	assert_int_equal(modify(qp, CMD_RTR2RTS_QP, 0), STATUS_OK);
}

struct qp *make_ud(struct rig *rig)
{
	struct qp *qp = prepare_qp(rig, SERVICE_UD);

	start_qp(qp);
	return qp;
}

/* QP0 or QP1 of port 1. */
struct qp *make_special(struct rig *rig, int which)
{
	struct qp *qp = prepare_qp(rig, SERVICE_MLX);

	assert_int_equal(command(rig, CMD_CONF_SPECIAL_QP, 0, SPECIAL_BASE, NULL), STATUS_OK);
	qp->number = SPECIAL_BASE + which * HCA_MAX_PORTS;
	put(qp->context, PRIMARY(PATH_SCHEDULE), which ? SCHEDULE_DATA : SCHEDULE_QP0);
	start_qp(qp);
	return qp;
}

struct pair prepare_pair(enum qp_service service, size_t length)
{
	struct pair p;

	p.x = prepare_qp(a, service);
	p.y = prepare_qp(b, service);
	p.near = make_region(a, length, ALL_RIGHTS);
	p.far = make_region(b, length, ALL_RIGHTS);
	aim(p.x, p.y);
	aim(p.y, p.x);
	return p;
}

void start_pair(struct pair p)
{
	start_qp(p.x);
	start_qp(p.y);
}

struct pair make_pair(enum qp_service service, size_t length)
{
	struct pair p = prepare_pair(service, length);

	start_pair(p);
	return p;
}

u64 query(struct qp *qp, unsigned int field)
{
	assert_int_equal(command(qp->rig, CMD_QUERY_QP, 0, qp->number, NULL), STATUS_OK);
	return get(rig_outbox(qp->rig) + QP_MAILBOX_CONTEXT, field);
}

u32 diag(struct rig *rig, enum diag_counter counter)
{
	assert_int_equal(command(rig, CMD_DIAG_RPRT, MOD_DIAG_TRANSPORT, 0, NULL), STATUS_OK);
	return get(rig_outbox(rig), FIELD32(counter));
}
