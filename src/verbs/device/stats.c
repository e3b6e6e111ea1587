// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The hw_counters: the firmware's transport errors, under mlx4's names, and our events. */

#include "../device.h"

/* "rq" is the responder and "sq" the requester. Ports have the first part of the list. */
static const struct {
	const char *name;
	u16 offset;
} diagnostics[] = {
	{ "rq_num_lle", 0x00 }, { "sq_num_lle", 0x04 },		/* local length */
	{ "rq_num_lqpoe", 0x08 }, { "sq_num_lqpoe", 0x0c },	/* local QP operation */
	{ "rq_num_lpe", 0x18 }, { "sq_num_lpe", 0x1c },		/* local protection */
	{ "rq_num_wrfe", 0x20 }, { "sq_num_wrfe", 0x24 },	/* error completions */
	{ "sq_num_mwbe", 0x2c },				/* window bind */
	{ "sq_num_bre", 0x34 },					/* bad response */
	{ "rq_num_rire", 0x48 }, { "sq_num_rire", 0x44 },	/* remote invalid request */
	{ "rq_num_rae", 0x50 }, { "sq_num_rae", 0x4c },		/* remote access */
	{ "sq_num_roe", 0x54 },					/* remote operation */
	{ "sq_num_tree", 0x5c },				/* retries exhausted */
	{ "sq_num_rree", 0x64 },				/* RNR retries exhausted */
	{ "rq_num_rnr", 0x68 }, { "sq_num_rnr", 0x6c },		/* RNR NAKs */
	{ "rq_num_oos", 0x100 }, { "sq_num_oos", 0x104 },	/* out of sequence */
	{ "rq_num_dup", 0x130 }, { "sq_num_to", 0x134 },	/* duplicates, time-outs */
	{ "num_cqovf", 0x1a0 },					/* CQ overruns */
	{ "rq_num_udsdprd", 0x118 },				/* datagrams with no WQE */
};

#define DEVICE_ONLY		2
/* The two before those exist only in firmware that counts by port. */
#define FIRST_NEWER		(ARRAY_SIZE(diagnostics) - DEVICE_ONLY - 2)
#define PORT_DIAGNOSTICS	(ARRAY_SIZE(diagnostics) - DEVICE_ONLY)

static_assert(ARRAY_SIZE(diagnostics) + HERMON_MAX_EVENT_COUNTERS <= HERMON_MAX_COUNTERS);

static bool is_counted(struct hermon_ib *ib, u32 port, unsigned int i)
{
	if (!ib->caps->port_owner)
		return false;
	if (i >= PORT_DIAGNOSTICS)
		return !port;
	return hermon_can(ib->caps, CAN_PORT_DIAGNOSTICS) || (!port && i < FIRST_NEWER);
}

/* "rdma statistic" reads only ports, so each repeats the device's events by class. */
static struct rdma_hw_stats *alloc_stats(struct ib_device *ibdev, u32 port)
{
	struct hermon_ib *ib = to_ib(ibdev);
	struct rdma_stat_desc *counters = ib->counters + (port ? HERMON_MAX_COUNTERS : 0);
	const char *names[HERMON_MAX_EVENT_COUNTERS];
	unsigned int events = hermon_event_counters(ib->hdev, !port, names, NULL);
	unsigned int i, count = 0;

	for (i = 0; i < ARRAY_SIZE(diagnostics); i++)
		if (is_counted(ib, port, i))
			counters[count++].name = diagnostics[i].name;
	for (i = 0; i < events; i++)
		counters[count++].name = names[i];
	return rdma_alloc_hw_stats_struct(counters, count, RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static struct rdma_hw_stats *alloc_device_stats(struct ib_device *ibdev)
{
	return alloc_stats(ibdev, 0);
}

/* If the firmware does not answer, its counters keep their last values. */
static int read_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	struct hw_diagnostics box;
	struct hermon_ib *ib = to_ib(ibdev);
	unsigned int i, count = 0;
	int err = -EOPNOTSUPP;

	if (is_counted(ib, port, 0))
		err = hermon_query_diagnostics(ib->hdev, port, &box);
	for (i = 0; i < ARRAY_SIZE(diagnostics); i++) {
		if (!is_counted(ib, port, i))
			continue;
		if (!err)
			stats->value[count] = be32_to_cpu(box.words[diagnostics[i].offset / 4]);
		count++;
	}
	hermon_event_counters(ib->hdev, !port, NULL, &stats->value[count]);
	return stats->num_counters;
}

const struct ib_device_ops hermon_stats_ops = {
	.alloc_hw_device_stats = alloc_device_stats,
	.alloc_hw_port_stats = alloc_stats,
	.get_hw_stats = read_stats,
};
