// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Flow control. While a port may send pause frames, a frame that finds no WQE waits in the
 * port's buffer for a while, later frames wait behind it, and the far end is told to stop.
 * Receive WQEs have no doorbell, so the buffer is looked at again and again.
 */
#include "ethernet.h"

#define CONTROL_MAC		UINT64_C(0x0180c2000001)
#define OPCODE_PAUSE		0x0001
#define OPCODE_PFC		0x0101
#define LONGEST_PAUSE		0xffff
#define QUANTUM_BITS		512
#define BUFFER_FRAMES		1024
#define LOOK_INTERVAL		(100 * USEC)

/* Offsets in a control frame. A PFC frame has a time for each priority. */
enum { CONTROL_OPCODE = 14, PAUSE_TIME = 16, PFC_PRIORITIES = 16, PFC_TIMES = 18 };

struct buffered {
	u64 deadline;
	bool bad_fcs;
	size_t length;
	u8 data[];		/* with the FCS */
};

static u64 duration_of(const struct port *port, u16 quanta)
{
	return (u64)quanta * QUANTUM_BITS * USEC / modes_megabits(port);
}

/* Time is counted ahead, and taken back if a later frame shortens the pause. */
static void note_pause(struct hca *hca, struct flow_control *flow, unsigned int priority,
		       u64 duration)
{
	struct pause_counters *counters = &flow->counters[priority];
	u64 now = hca_now(hca), left = MAX(flow->until[priority], now) - now;

	counters->frames++;
	counters->transitions += duration && !left;
	counters->nanoseconds += duration - MIN(left, counters->nanoseconds);
	flow->until[priority] = now + duration;
}

static struct port *port_with(struct hca *hca, const struct ethernet_port *eth)
{
	return port_of(hca, 1 + eth - hca->ethernet->port);
}

void pause_wake(struct hca *hca, struct port *port)
{
	GHashTableIter waiting;
	void *qpn;

	g_hash_table_iter_init(&waiting, ethernet_of(hca, port)->waiting);
	while (g_hash_table_iter_next(&waiting, &qpn, NULL)) {
		struct qp *qp = object_find(hca, KIND_QP, GPOINTER_TO_SIZE(qpn));

		if (qp)
			qp_schedule(qp);
		g_hash_table_iter_remove(&waiting);
	}
}

static void resume(struct hca *hca, struct timer *timer)
{
	pause_wake(hca, port_with(hca, container_of(timer, struct ethernet_port, resume_timer)));
}

bool pause_blocks(struct qp *qp)
{
	struct hca *hca = qp->hca;
	const struct port *port = wire_port(qp, qp_port(qp));
	struct ethernet_port *eth = ethernet_of(hca, port);
	u64 until = eth->flow[RECEIVED].until[qpc(qp, PRIMARY(PATH_PRIORITY))];
	u64 now = until ? hca_now(hca) : 0;

	if (until > now) {
		if (!timer_pending(&eth->resume_timer) || eth->resume_timer.deadline > until)
			timer_start(hca, &eth->resume_timer, until - now, resume);
	} else if (!qp->stalled && !(hca->ethernet->quirks.hold_without_link &&
				     port->state != PORT_ACTIVE && qp_is_ethernet(qp))) {
		return false;
	}
	g_hash_table_add(eth->waiting, KEY(qp->object.number));
	return true;
}

void pause_obey(struct hca *hca, struct port *port, const struct frame *frame)
{
	struct flow_control *flow = &ethernet_of(hca, port)->flow[RECEIVED];
	u16 opcode = load16(frame->data + CONTROL_OPCODE);
	u8 priorities = 0;

	if (opcode == OPCODE_PAUSE && flow->pause)
		priorities = ALL_PRIORITIES;
	if (opcode == OPCODE_PFC)
		priorities = flow->pfc & load16(frame->data + PFC_PRIORITIES);
	if (!priorities || frame->outer.dmac != CONTROL_MAC)
		return;
	for (unsigned int priority = 0; priority < PRIORITIES; priority++) {
		size_t at = opcode == OPCODE_PFC ? PFC_TIMES + priority * sizeof(u16) : PAUSE_TIME;

		if (priorities & BIT(priority))
			note_pause(hca, flow, priority,
				   duration_of(port, load16(frame->data + at)));
	}
	totals_of(hca, port)->pauses[RECEIVED]++;
	pause_wake(hca, port);
}

/* With plain pause, buffer 0 serves every priority. */
static void send_pause(struct hca *hca, struct port *port, unsigned int buffer, u16 quanta)
{
	struct flow_control *flow = &ethernet_of(hca, port)->flow[SENT];
	u8 data[MIN_FRAME + FCS_BYTES] = {};

	frame_put_header(data, CONTROL_MAC, port_burned_mac(port), TYPE_CONTROL);
	store16(data + CONTROL_OPCODE, flow->pause ? OPCODE_PAUSE : OPCODE_PFC);
	if (flow->pause) {
		store16(data + PAUSE_TIME, quanta);
	} else {
		store16(data + PFC_PRIORITIES, BIT(buffer));
		store16(data + PFC_TIMES + buffer * sizeof(u16), quanta);
	}
	for (unsigned int priority = 0; priority < PRIORITIES; priority++)
		if (flow->pause || priority == buffer)
			note_pause(hca, flow, priority, duration_of(port, quanta));
	totals_of(hca, port)->pauses[SENT]++;
	cable_transmit(hca, port->number, data, frame_put_fcs(data, MIN_FRAME));
}

static void signal_far_end(struct hca *hca, struct port *port, unsigned int buffer)
{
	struct ethernet_port *eth = ethernet_of(hca, port);
	const struct flow_control *flow = &eth->flow[SENT];
	u64 until = flow->until[buffer], now = hca_now(hca);

	if (port->state != PORT_ACTIVE || !(flow->pause ? !buffer : flow->pfc & BIT(buffer)))
		return;
	if (g_queue_is_empty(&eth->buffers[buffer])) {
		if (until > now)
			send_pause(hca, port, buffer, 0);
	} else if (until < now + duration_of(port, LONGEST_PAUSE) / 2) {
		send_pause(hca, port, buffer, LONGEST_PAUSE);
	}
}

static void drain(struct hca *hca, struct port *port, GQueue *buffer)
{
	struct parser parser = ethernet_parser(hca, port, RECEIVED);
	struct buffered *oldest;

	while ((oldest = g_queue_peek_head(buffer))) {
		struct arrival arrival = { hca, port, .bad_fcs = oldest->bad_fcs };

		frame_parse(&arrival.frame, oldest->data, oldest->length, &parser);
		if (!frame_receive(&arrival, hca_now(hca) < oldest->deadline))
			return;
		g_free(g_queue_pop_head(buffer));
	}
}

static void look_again(struct hca *hca, struct timer *timer)
{
	struct ethernet_port *eth = container_of(timer, struct ethernet_port, buffer_timer);
	struct port *port = port_with(hca, eth);

	for (unsigned int buffer = 0; buffer < PRIORITIES && hca_running(hca); buffer++) {
		drain(hca, port, &eth->buffers[buffer]);
		signal_far_end(hca, port, buffer);
		if (!g_queue_is_empty(&eth->buffers[buffer]))
			timer_start(hca, timer, LOOK_INTERVAL, look_again);
	}
}

bool pause_protects(const struct ethernet_port *eth, const struct frame *frame)
{
	return eth->flow[SENT].pause || eth->flow[SENT].pfc & BIT(frame_priority(frame));
}

void pause_admit(const struct arrival *arrival)
{
	const struct frame *frame = &arrival->frame;
	struct hca *hca = arrival->hca;
	struct ethernet_port *eth = ethernet_of(hca, arrival->port);
	GQueue *buffer = &eth->buffers[eth->flow[SENT].pause ? 0 : frame_priority(frame)];
	u64 hold = pause_protects(eth, frame) ? hca->ethernet->quirks.pause_hold * USEC : 0;
	struct buffered *copy;

	if (g_queue_is_empty(buffer) && frame_receive(arrival, hold))
		return;
	if (buffer->length == BUFFER_FRAMES) {
		statistics_add(hca, arrival->port, STAT_OVERFLOW);
		count_drop(hca, arrival->port, DROP_OVERFLOW);
		return;
	}
	copy = g_malloc(sizeof(*copy) + frame->length + FCS_BYTES);
	*copy = (struct buffered){ hca_now(hca) + hold, arrival->bad_fcs, frame->length };
	memcpy(copy->data, frame->data, frame->length + FCS_BYTES);
	/* Receiving a frame never sends one. */
	if (g_queue_is_empty(buffer))
		timer_start(hca, &eth->buffer_timer, 0, look_again);
	g_queue_push_tail(buffer, copy);
}

void pause_forget(struct ethernet_port *eth)
{
	timer_stop(&eth->buffer_timer);
	timer_stop(&eth->resume_timer);
	for (unsigned int priority = 0; priority < PRIORITIES; priority++) {
		g_queue_clear_full(&eth->buffers[priority], g_free);
		eth->flow[RECEIVED].until[priority] = 0;
		eth->flow[SENT].until[priority] = 0;
	}
}

void pause_link_changed(struct hca *hca, struct port *port)
{
	pause_forget(ethernet_of(hca, port));
	/* At CLOSE_HCA the QPs go before the link. */
	if (hca_running(hca))
		pause_wake(hca, port);
}
