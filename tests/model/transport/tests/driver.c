// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The control path of the tests' driver. Its own structures live in the bench's memory. */
#include "bench.h"

#define VIRTUAL_BASE	0x7f0000000000ull
#define KEY_TAG		0x5a
#define SRQ_LOG_SIZE	4
#define SRQ_STRIDE	32
#define QP_TAG		0x150000	/* QP numbers reach above the table */

uint8_t command(struct node *n, uint16_t opcode, uint8_t modifier, uint32_t number,
		const uint8_t *in)
{
	struct transport_command cmd = {
		.opcode = opcode, .op_modifier = modifier, .in_modifier = number,
		.out_param = ICM_PAGE, .in = in, .out = n->out,
	};
	uint8_t status = transport_command(n->t, &cmd);

	n->out_len = cmd.out_len;
	return status;
}

/* Returns the run's byte offset. */
uint64_t map_pages(struct node *n, uint64_t bus, size_t len, unsigned int shift)
{
	uint64_t offset = n->next_mtt * MTT_ENTRY_SIZE;

	for (uint64_t at = 0; at < len; at += 1ull << shift)
		put(icm(n, n->config.mtt.base + n->next_mtt++ * MTT_ENTRY_SIZE), FIELD64(0),
		    (bus + at) | MTT_PRESENT);
	return offset;
}

uint32_t slot_of(const struct region *r)
{
	return (r->key >> 8) % (1 << LOG_TABLE);
}

struct region *prepare_entry(struct node *n)
{
	struct region *r = (void *)memory(allocate(sizeof(*r)));

	r->key = (1 << LOG_TABLE | n->next_number++) << 8 | KEY_TAG;
	put(r->entry, MPT_KEY, r->key >> 8 | r->key << 24);
	put(r->entry, MPT_PD, PD);
	return r;
}

/* The region starts in mid-page, and no two regions hold the same bytes. */
struct region *prepare_region(struct node *n, size_t length, unsigned int rights)
{
	const size_t first_byte = 0x128;
	uint64_t bus = allocate(first_byte + length);
	struct region *r = prepare_entry(n);

	r->start = VIRTUAL_BASE + bus + first_byte;
	r->length = length;
	r->data = memory(bus + first_byte);
	r->mtt = map_pages(n, bus, first_byte + length, QUEUE_PAGE_SHIFT);
	for (size_t i = 0; i < length; i++)
		r->data[i] = (bus / ICM_PAGE + i) * 2654435761u >> 13;
	put(r->entry, MPT_STATUS, MPT_SOFTWARE);
	put(r->entry, MPT_REGION, true);
	put(r->entry, MPT_BIND, true);
	put(r->entry, MPT_RIGHTS, rights);
	put(r->entry, MPT_START, r->start);
	put(r->entry, MPT_LENGTH, length);
	put(r->entry, MPT_MTT_LOW, r->mtt);
	put(r->entry, MPT_LOG_PAGE, QUEUE_PAGE_SHIFT);
	return r;
}

uint8_t hand_over(struct node *n, struct region *r)
{
	return command(n, CMD_SW2HW_MPT, 0, slot_of(r), r->entry);
}

struct region *make_region(struct node *n, size_t length, unsigned int rights)
{
	struct region *r = prepare_region(n, length, rights);

	assert_int_equal(hand_over(n, r), STATUS_OK);
	return r;
}

struct region *make_fast_region(struct node *n, uint32_t pages)
{
	struct region *r = prepare_entry(n);

	n->next_mtt = roundup(n->next_mtt, stride_for(pages));
	r->mtt = n->next_mtt * MTT_ENTRY_SIZE;
	n->next_mtt += pages;
	put(r->entry, MPT_STATUS, MPT_FREE);
	put(r->entry, MPT_REGION, true);
	put(r->entry, MPT_FAST, true);
	put(r->entry, MPT_FAST_REMOTE, true);
	put(r->entry, MPT_INVALIDATE, true);
	put(r->entry, MPT_REMOTE_INVALIDATE, true);
	put(r->entry, MPT_MTT_LOW, r->mtt);
	put(r->entry, MPT_MTT_COUNT, pages);
	assert_int_equal(hand_over(n, r), STATUS_OK);
	return r;
}

struct region *make_window(struct node *n, bool type2)
{
	struct region *r = prepare_entry(n);

	put(r->entry, MPT_STATUS, type2 ? MPT_FREE : MPT_VALID);
	put(r->entry, MPT_TYPE2, type2);
	put(r->entry, MPT_INVALIDATE, type2);
	put(r->entry, MPT_REMOTE_INVALIDATE, type2);
	assert_int_equal(hand_over(n, r), STATUS_OK);
	return r;
}

struct cq *prepare_cq(struct node *n, unsigned int log_size)
{
	size_t bytes = n->config.cqe_size << log_size;
	uint64_t ring = allocate(bytes), record = allocate(CQ_RECORD_SIZE);
	struct cq *cq = (void *)memory(allocate(sizeof(*cq)));

	*cq = (struct cq){
		.n = n, .number = n->next_number++, .size = 1u << log_size,
		.ring = memory(ring), .record = memory(record),
	};
	put(cq->context, CQC_LOG_SIZE, log_size);
	put(cq->context, CQC_UAR, UAR);
	put(cq->context, CQC_EQ, EQ);
	put(cq->context, CQC_MTT_LOW, map_pages(n, ring, bytes, QUEUE_PAGE_SHIFT));
	put(cq->context, CQC_RECORD, record);
	return cq;
}

struct cq *make_cq(struct node *n, unsigned int log_size)
{
	struct cq *cq = prepare_cq(n, log_size);

	assert_int_equal(command(n, CMD_SW2HW_CQ, 0, cq->number, cq->context), STATUS_OK);
	return cq;
}

const uint8_t *poll_cq(struct cq *cq)
{
	uint32_t stride = cq->n->config.cqe_size;
	const uint8_t *cqe = cq->ring + cq->consumed % cq->size * stride + (stride == 64 ? 32 : 0);

	if (get(cqe, CQE_OWNER) != cq->consumed / cq->size % 2)
		return NULL;
	put(cq->record, CQ_RECORD_CONSUMER, ++cq->consumed);
	return cqe;
}

const uint8_t *expect_cqe(struct qp *qp, bool send, uint8_t opcode)
{
	const uint8_t *cqe = poll_cq(qp->cq);

	assert_non_null(cqe);
	assert_int_equal(get(cqe, CQE_QPN), qp->number);
	assert_int_equal(get(cqe, CQE_IS_SEND), send);
	assert_int_equal(get(cqe, CQE_OPCODE), opcode);
	return cqe;
}

const uint8_t *expect_error(struct qp *qp, bool send, enum cqe_syndrome syndrome)
{
	const uint8_t *cqe = expect_cqe(qp, send, CQE_ERROR);

	assert_int_equal(get(cqe, CQE_SYNDROME), syndrome);
	return cqe;
}

void arm_cq(struct cq *cq, enum cq_arm_command how, unsigned int sequence)
{
	uint8_t doorbell[8] = {};

	put(cq->record, CQ_RECORD_COMMAND, how);
	put(doorbell, CQ_DOORBELL_SEQUENCE, sequence);
	put(doorbell, CQ_DOORBELL_COMMAND, how);
	put(doorbell, CQ_DOORBELL_CQN, cq->number);
	put(doorbell, CQ_DOORBELL_CONSUMER, cq->consumed);
	transport_uar_write(cq->n->t, UAR, UAR_CQ, doorbell, sizeof(doorbell));
}

struct srq *prepare_srq(struct node *n)
{
	uint64_t ring = allocate(ICM_PAGE), record = allocate(RQ_RECORD_SIZE);
	struct srq *srq = (void *)memory(allocate(sizeof(*srq)));

	*srq = (struct srq){
		.n = n, .number = n->next_number++, .ring = memory(ring), .record = memory(record),
	};
	put(srq->context, SRQC_LOG_SIZE, SRQ_LOG_SIZE);
	put(srq->context, SRQC_SRQN, srq->number);
	put(srq->context, SRQC_LOG_STRIDE, 1);
	put(srq->context, SRQC_MTT_LOW, map_pages(n, ring, ICM_PAGE, QUEUE_PAGE_SHIFT));
	put(srq->context, SRQC_PD, PD);
	put(srq->context, SRQC_RECORD, record);
	return srq;
}

struct srq *make_srq(struct node *n, const struct cq *xrc_cq)
{
	struct srq *srq = prepare_srq(n);

	put(srq->context, SRQC_CQ, xrc_cq ? xrc_cq->number : 0);
	assert_int_equal(command(n, CMD_SW2HW_SRQ, 0, srq->number, srq->context), STATUS_OK);
	return srq;
}

void post_srq(struct srq *srq, uint16_t index, uint16_t next, const struct region *r)
{
	struct wqe w = { .size = SEGMENT };

	put(w.raw, SRQ_WQE_NEXT, next);
	add_pointer(&w, r->key, r->start, r->length);
	memcpy(srq->ring + index * SRQ_STRIDE, w.raw, SRQ_STRIDE);
	put(srq->record, RQ_RECORD_POSTED, ++srq->posted);
}

void lay_out_qp(struct qp *qp)
{
	uint64_t sq_log = get(qp->context, QPC_LOG_SQ_STRIDE);
	uint64_t rq_log = get(qp->context, QPC_LOG_RQ_STRIDE);
	size_t sq_bytes = SEGMENT << sq_log << get(qp->context, QPC_LOG_SQ_SIZE);
	size_t rq_bytes = SEGMENT << rq_log << get(qp->context, QPC_LOG_RQ_SIZE);
	uint64_t buffer = allocate(sq_bytes + rq_bytes);

	qp->sq = memory(buffer) + (rq_log > sq_log ? rq_bytes : 0);
	qp->rq = memory(buffer) + (rq_log > sq_log ? 0 : sq_bytes);
	memset(qp->sq, 0xff, sq_bytes);
	put(qp->context, QPC_MTT_LOW,
	    map_pages(qp->n, buffer, sq_bytes + rq_bytes, QUEUE_PAGE_SHIFT));
}

struct qp *prepare_qp(struct node *n, enum qp_service service)
{
	static const uint32_t settings[][2] = {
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
	struct qp *qp = (void *)memory(allocate(sizeof(*qp)));
	uint64_t record = allocate(RQ_RECORD_SIZE);

	*qp = (struct qp){
		.n = n, .cq = make_cq(n, 7),
		.record = memory(record), .context = qp->mailbox + QP_MAILBOX_CONTEXT,
	};
	qp->number = QP_TAG | n->next_number++;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		put(qp->context, settings[i][0], settings[i][1]);
	put(qp->context, QPC_SERVICE, service);
	put(qp->context, QPC_SEND_CQ, qp->cq->number);
	put(qp->context, QPC_RECEIVE_CQ, qp->cq->number);
	put(qp->context, QPC_RECORD, record);
	lay_out_qp(qp);
	return qp;
}

uint8_t modify(struct qp *qp, uint16_t opcode, uint32_t mask)
{
	uint8_t modifier = opcode == CMD_2RST_QP ? MOD_NO_OUTPUT | MOD_RESET_DIRECTLY : 0;

	put(qp->mailbox, QP_MAILBOX_MASK, mask);
	return command(qp->n, opcode, modifier, qp->number, qp->mailbox);
}

void aim(struct qp *qp, const struct qp *peer)
{
	put(qp->context, QPC_PEER, peer->number);
	put(qp->context, PRIMARY(PATH_DLID), peer->n->ports[0].lid);
}

void start_qp(struct qp *qp)
{
	assert_int_equal(modify(qp, CMD_RST2INIT_QP, 0), STATUS_OK);
	assert_int_equal(modify(qp, CMD_INIT2RTR_QP, OPT_COUNTER_SET), STATUS_OK);
	assert_int_equal(modify(qp, CMD_RTR2RTS_QP, 0), STATUS_OK);
}

struct qp *make_ud(struct node *n)
{
	struct qp *qp = prepare_qp(n, SERVICE_UD);

	start_qp(qp);
	return qp;
}

/* QP0 or QP1 of port 1. */
struct qp *make_special(struct node *n, int which)
{
	struct qp *qp = prepare_qp(n, SERVICE_MLX);

	assert_int_equal(command(n, CMD_CONF_SPECIAL_QP, 0, SPECIAL_BASE, NULL), STATUS_OK);
	qp->number = SPECIAL_BASE + which * TRANSPORT_PORTS;
	put(qp->context, PRIMARY(PATH_SCHEDULE), which ? SCHEDULE_DATA : SCHEDULE_QP0);
	start_qp(qp);
	return qp;
}

struct pair prepare_pair(enum qp_service service, size_t length)
{
	struct pair p;

	p.x = prepare_qp(&a, service);
	p.y = prepare_qp(&b, service);
	p.near = make_region(&a, length, ALL_RIGHTS);
	p.far = make_region(&b, length, ALL_RIGHTS);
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

uint64_t query(struct qp *qp, unsigned int field)
{
	assert_int_equal(command(qp->n, CMD_QUERY_QP, 0, qp->number, NULL), STATUS_OK);
	return get(qp->n->out + QP_MAILBOX_CONTEXT, field);
}

uint32_t diag(struct node *n, enum diag_counter counter)
{
	assert_int_equal(command(n, CMD_DIAG_RPRT, MOD_DIAG_TRANSPORT, 0, NULL), STATUS_OK);
	return get(n->out, FIELD32(counter));
}
