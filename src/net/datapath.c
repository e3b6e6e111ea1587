// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starts and stops the flow of frames, and hands it from one set of queues to the next. */

#include <linux/iopoll.h>
#include "queues.h"

#define DRAIN_USECS		(100 * USEC_PER_MSEC)
/* Longer than the longest pause that one frame can ask for, at 100 Mb/s. */
#define STALL_MSECS		400

static int steer_to(struct hermon_net *net, struct hermon_queues *queues)
{
	int err;

	hermon_ntuples_detach(net);
	net->steered = queues;
	err = hermon_filter_addresses(net);
	return err ? err : hermon_ntuples_attach(net);
}

static bool is_drained(struct hermon_queues *queues, bool receive)
{
	struct hermon_channel *channel;

	for_each_channel(queues, channel) {
		if (!receive && channel->tx && !hermon_tx_is_idle(channel->tx))
			return false;
		if (receive && channel->rx && !hermon_cq_is_empty(&channel->rx->ring.cq))
			return false;
	}
	return true;
}

/* Not for long: a port that is paused sends nothing. */
static void drain(struct hermon_queues *queues, bool receive)
{
	bool drained;

	read_poll_timeout(is_drained, drained, drained || hermon_failed(queues->hdev),
			  USEC_PER_MSEC, DRAIN_USECS, false, queues, receive);
}

static void start_sending(struct hermon_net *net)
{
	rcu_assign_pointer(net->sending, net->queues);
	/* A sender that found no queues stops its own. */
	synchronize_net();
	netif_tx_wake_all_queues(net->netdev);
}

static void stop_sending(struct hermon_net *net)
{
	struct hermon_channel *channel;

	RCU_INIT_POINTER(net->sending, NULL);
	synchronize_net();
	netif_tx_disable(net->netdev);
	for_each_channel(net->queues, channel) {
		if (!channel->tx)
			continue;
		__netif_tx_lock_bh(channel->tx->txq);
		hermon_tx_flush(channel->tx);
		__netif_tx_unlock_bh(channel->tx->txq);
	}
	drain(net->queues, false);
}

static int set_queue_counts(struct hermon_net *net, const struct hermon_net_config *config)
{
	return netif_set_real_num_queues(net->netdev, config->tx_queues, config->rx_queues);
}

/* At no time may the port let in a frame that the rings cannot hold. */
static int take_over(struct hermon_net *net, struct hermon_queues *queues)
{
	int err = hermon_link_set_mtu(net, min_t(u32, net->settings.mtu, queues->config.mtu));

	if (!err)
		err = steer_to(net, queues);
	if (!err)
		err = hermon_link_set_mtu(net, queues->config.mtu);
	return err ? err : set_queue_counts(net, &queues->config);
}

static int replace_queues(struct hermon_net *net, const struct hermon_net_config *config)
{
	struct hermon_queues *spare = hermon_queues_create(net, config);
	int err;

	if (IS_ERR(spare))
		return PTR_ERR(spare);
	stop_sending(net);
	err = take_over(net, spare);
	if (!err) {
		drain(net->queues, true);
		hermon_queues_disable(net->queues);
		swap(net->queues, spare);
		hermon_queues_enable(net->queues);
	} else if (take_over(net, net->queues)) {
		hermon_fail(net->hdev, "%s cannot go back to its queues", net->netdev->name);
	}
	start_sending(net);
	hermon_queues_destroy(spare);
	return err;
}

/* On a failed adapter the settings are kept for the next start, as if it had stopped already. */
int hermon_net_reconfigure(struct hermon_net *net, const struct hermon_net_config *config)
{
	int err;

	ASSERT_RTNL();
	if (hermon_failed(net->hdev))
		hermon_net_down(net);
	if (net->queues)
		err = replace_queues(net, config);
	else if (config->mtu != net->config.mtu)
		err = hermon_link_set_mtu(net, config->mtu);
	else
		err = set_queue_counts(net, config);
	if (!err)
		net->config = *config;
	return err;
}

void hermon_net_down(struct hermon_net *net)
{
	ASSERT_RTNL();
	if (!net->queues)
		return;
	stop_sending(net);
	hermon_stats_update(net);
	hermon_eth_close(net->port);
	hermon_eth_unfilter(net->port);
	hermon_ntuples_detach(net);
	hermon_queues_disable(net->queues);
	hermon_queues_destroy(net->queues);
	net->queues = NULL;
	net->steered = NULL;
}

int hermon_net_up(struct hermon_net *net)
{
	struct hermon_queues *queues;
	int err;

	ASSERT_RTNL();
	queues = hermon_queues_create(net, &net->config);
	if (IS_ERR(queues))
		return PTR_ERR(queues);
	net->queues = queues;
	hermon_queues_enable(queues);
	hermon_stats_restart(net);
	err = steer_to(net, queues);
	if (!err)
		err = hermon_filter_vlans(net);
	if (!err)
		err = hermon_link_open(net);
	if (err)
		hermon_net_down(net);
	else
		start_sending(net);
	return err;
}

static void repair(struct work_struct *work)
{
	struct hermon_net *net = container_of(work, struct hermon_net, repair_work);
	struct hermon_net_config config;

	rtnl_lock();
	config = net->config;
	if (net->queues && READ_ONCE(net->queues->broken) && hermon_net_reconfigure(net, &config))
		hermon_fail(net->hdev, "%s cannot rebuild its queues", net->netdev->name);
	rtnl_unlock();
}

static u64 pauses_received(struct hermon_net *net)
{
	u64 sum = 0;
	u32 i;

	hermon_stats_update(net);
	for (i = 0; i < ETH_PRIORITIES; i++)
		sum += net->port_stats.totals[PORT_RX_PAUSE + i];
	return sum;
}

/* The far end may pause us for ever, and must not be able to reset the adapter that way. */
static bool has_stalled(struct hermon_net *net, u32 index)
{
	struct hermon_tx_ring *tx = net->queues->channels[index].tx;
	u32 tail = READ_ONCE(tx->tail);
	u64 pauses;

	if (hermon_tx_is_idle(tx))
		return false;
	pauses = pauses_received(net);
	msleep(STALL_MSECS);
	return READ_ONCE(tx->tail) == tail && pauses_received(net) == pauses &&
	       netif_carrier_ok(net->netdev);
}

static void check_timeout(struct work_struct *work)
{
	struct hermon_net *net = container_of(work, struct hermon_net, timeout_work);
	u32 index = READ_ONCE(net->late_queue);

	rtnl_lock();
	if (net->queues && index < net->config.tx_queues && has_stalled(net, index))
		hermon_fail(net->hdev, "send queue %u of %s has stalled", index, net->netdev->name);
	rtnl_unlock();
}

void hermon_datapath_init(struct hermon_net *net)
{
	INIT_WORK(&net->repair_work, repair);
	INIT_WORK(&net->timeout_work, check_timeout);
}
