// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* One set of queues: its channels, and their polling. */

#include "queues.h"

/* The RSS QP, and the one that drops. */
#define OTHER_QPS	2

static void sample(struct hermon_rx_ring *rx)
{
	struct dim_sample now = {};

	dim_update_sample(++rx->polls, rx->stats->packets, rx->stats->bytes, &now);
	compat_net_dim(&rx->dim, now);
}

/* The adapter interrupts at once for a CQ that is armed with entries waiting. */
static int poll(struct napi_struct *napi, int budget)
{
	struct hermon_channel *channel = container_of(napi, struct hermon_channel, napi);
	int done = 0;

	if (channel->tx)
		hermon_tx_poll(channel->tx, budget);
	if (channel->rx && budget)
		done = hermon_rx_poll(channel->rx, budget);
	if (done == budget)
		return done;
	if (done && READ_ONCE(channel->queues->net->adaptive))
		sample(channel->rx);
	if (!napi_complete_done(napi, done))
		return done;
	if (channel->rx)
		hermon_ring_arm(&channel->rx->ring);
	if (channel->tx)
		hermon_ring_arm(&channel->tx->ring);
	return done;
}

static u32 qps_of(const struct hermon_net_config *config)
{
	return config->rx_queues + config->tx_queues + OTHER_QPS;
}

/* Send rings go first, as they may hold pages of the receive rings. */
void hermon_queues_destroy(struct hermon_queues *queues)
{
	struct hermon_channel *channel;
	u32 i;

	if (queues->rss_running)
		hermon_qp_reset(queues->hdev, &queues->rss_qp);
	for_each_channel(queues, channel)
		if (channel->tx)
			hermon_tx_destroy(channel->tx);
	for_each_channel(queues, channel) {
		if (channel->rx)
			hermon_rx_destroy(channel->rx);
		__netif_napi_del(&channel->napi);
	}
	for (i = 0; i < qps_of(&queues->config); i++)
		hermon_number_put(queues->hdev, RESOURCE_QPS, NULL, queues->first_qpn + i);
	/* For busy pollers. */
	synchronize_net();
	kvfree(queues);
}

static int create_rings(struct hermon_channel *channel)
{
	const struct hermon_net_config *config = &channel->queues->config;
	u32 qpn = channel->queues->first_qpn + channel->index;
	int err = 0;

	if (channel->index < config->rx_queues)
		err = hermon_rx_create(channel, qpn);
	if (channel->index < config->tx_queues && !err)
		err = hermon_tx_create(channel, qpn + config->rx_queues);
	return err;
}

/* The RSS QP has no memory, but must name some: it borrows the first ring's. */
static int start_rss(struct hermon_queues *queues)
{
	struct hermon_rx_ring *first = queues->channels[0].rx;
	struct hermon_qp_transition transition = {};
	struct hw_qpc *context = &transition.box.context;
	struct hermon_qp *qp = &queues->rss_qp;
	int err;

	qp->source.number = queues->first_qpn + qps_of(&queues->config) - OTHER_QPS;
	qp->send = first->ring.qp.send;
	qp->recv = (struct hermon_geometry){ .wqes = 1, .shift = WQE_SEGMENT_SHIFT };
	queues->config.rss.first_qpn = queues->first_qpn;
	hermon_ring_context(&first->ring, context);
	hw_put(context, QPC_KEEP_TAGS, !first->strips_tags);
	hermon_rss_context(context, &queues->config.rss);
	err = hermon_qp_start(queues->hdev, qp, &transition, QP_STATE_RTS);
	queues->rss_running = !err;
	return err;
}

struct hermon_queues *hermon_queues_create(struct hermon_net *net,
					   const struct hermon_net_config *config)
{
	u32 count = max(config->rx_queues, config->tx_queues);
	struct hermon_queues *queues;
	int err;

	queues = kvzalloc(struct_size(queues, channels, count), GFP_KERNEL);
	if (!queues)
		return ERR_PTR(-ENOMEM);
	queues->net = net;
	queues->hdev = net->hdev;
	queues->config = *config;
	queues->shared = hermon_shares_ports(net->hdev);
	err = hermon_qpn_block_get(net->hdev, NULL, qps_of(config), 0, &queues->first_qpn);
	if (err) {
		kvfree(queues);
		return ERR_PTR(err);
	}
	while (queues->count < count && !err) {
		struct hermon_channel *channel = &queues->channels[queues->count];

		channel->queues = queues;
		channel->index = queues->count++;
		netif_napi_add(net->netdev, &channel->napi, poll);
		err = create_rings(channel);
	}
	if (!err)
		err = start_rss(queues);
	if (!err)
		return queues;
	hermon_queues_destroy(queues);
	return ERR_PTR(err);
}

static void name_napi(struct hermon_channel *channel, struct napi_struct *napi)
{
	if (channel->rx)
		netif_queue_set_napi(channel->napi.dev, channel->index, NETDEV_QUEUE_TYPE_RX, napi);
	if (channel->tx)
		netif_queue_set_napi(channel->napi.dev, channel->index, NETDEV_QUEUE_TYPE_TX, napi);
}

/* The first poll arms the CQs. */
void hermon_queues_enable(struct hermon_queues *queues)
{
	struct hermon_channel *channel;

	for_each_channel(queues, channel) {
		if (channel->tx)
			netdev_tx_reset_queue(channel->tx->txq);
		napi_enable(&channel->napi);
		name_napi(channel, &channel->napi);
		local_bh_disable();
		napi_schedule(&channel->napi);
		local_bh_enable();
	}
}

void hermon_queues_disable(struct hermon_queues *queues)
{
	struct hermon_channel *channel;

	for_each_channel(queues, channel) {
		name_napi(channel, NULL);
		napi_disable(&channel->napi);
	}
	/* A poll arms its CQs after it has completed. */
	synchronize_net();
}

static int moderate(struct hermon_ring *ring, struct hermon_moderation moderation)
{
	return hermon_cq_moderate(ring->channel->queues->hdev, &ring->cq, moderation.frames,
				  moderation.usecs);
}

int hermon_queues_moderate(struct hermon_queues *queues)
{
	struct hermon_channel *channel;
	int err = 0;

	for_each_channel(queues, channel) {
		if (channel->rx && !err) {
			flush_work(&channel->rx->dim.work);
			err = moderate(&channel->rx->ring, hermon_rx_moderation(channel->rx));
		}
		if (channel->tx && !err)
			err = moderate(&channel->tx->ring, queues->net->tx_moderation);
	}
	return err;
}
