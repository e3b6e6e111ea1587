// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * More events than an EQ holds, from one process. The test holds interrupts back between the
 * pauses, as a CPU that is busy elsewhere would.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "stress.h"

#define LOCKABLE_BYTES (256 * MIB)
/* Later errors may be lost with their EQ. */
#define SURE_TO_FIT 1000

/* A CQ on each vector. With an unpolled completion it fires at once, each time that it is armed. */
struct flood {
	struct side side;
	struct pair *pairs;
	void *doorbells;
	int vectors;
};

static void flood_open(struct flood *flood, const struct run *run)
{
	struct side *b = &flood->side;

	become_ordinary_user(LOCKABLE_BYTES);
	side_open(b, run->b);
	flood->doorbells = made(map_device_page(b->context->cmd_fd, MAP_DOORBELLS));
	flood->vectors = b->context->num_comp_vectors;
	flood->pairs = made(calloc(flood->vectors, sizeof(*flood->pairs)));
	for (int i = 0; i < flood->vectors; i++) {
		struct pair *pair = &flood->pairs[i];

		pair_open(pair, b, b, (struct options){ .vector = i });
		complete_sends(&pair->tx, 0, 1);
		must(ibv_req_notify_cq(pair->rx.recv_cq, false));
	}
}

static void flood_close(struct flood *flood)
{
	for (int i = 0; i < flood->vectors; i++)
		pair_close(&flood->pairs[i]);
	free(flood->pairs);
}

static void arm_each_cq(struct flood *flood, unsigned long times)
{
	for (int i = 0; i < flood->vectors; i++) {
		uint32_t cq = cq_details(flood->pairs[i].rx.recv_cq).cqn;

		for (unsigned long sequence = 0; sequence < times; sequence++)
			ring_cq_doorbell(flood->doorbells, cq, sequence, 0);
	}
}

void flood_completions(const struct run *run)
{
	struct flood flood;

	flood_open(&flood, run);
	pause_at("ready");
	arm_each_cq(&flood, run->amount);
	pause_at("flooded");
	flood_close(&flood);
}

/* Needs no help from the test: it outruns the interrupts of the CPUs that it is not on. */
void flood_steadily(const struct run *run)
{
	struct flood flood;

	flood_open(&flood, run);
	puts("ready");
	for (unsigned int round = 0; !readable_within(STDIN_FILENO, 0); round++) {
		run_on_cpu(round);
		arm_each_cq(&flood, run->amount);
	}
	flood_close(&flood);
}

/* Each QP that completes to an overrun CQ raises an error of its own. */
void flood_errors(const struct run *run)
{
	struct ibv_qp **qps = made(calloc(run->amount, sizeof(void *)));
	struct endpoint ep;
	struct side b;

	become_ordinary_user(LOCKABLE_BYTES);
	side_open(&b, run->b);
	endpoint_open(&ep, &b, (struct options){ IBV_QPT_UD, .depth = 1 });
	for (unsigned long i = 0; i < run->amount; i++) {
		qps[i] = create_qp(&ep);
		ep.qp = qps[i];
		connect_to(&ep, &ep);
	}

	pause_at("ready");
	for (unsigned long i = 0; i < run->amount; i++) {
		ep.qp = qps[i];
		post_send(&ep, i, 0);
	}
	pause_at("flooded");
	/* The driver logs nothing of a QP that has gone, so stay. The first send broke nothing. */
	for (unsigned long i = 1; i < MIN(run->amount, SURE_TO_FIT); i++)
		expect_event(&b, IBV_EVENT_QP_FATAL);
	free(qps);
}
