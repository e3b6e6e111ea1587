// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The contexts of Ethernet QPs. */

#include <hermon/obj/eth.h>

void hermon_eth_context(struct hw_qpc *context, u32 port)
{
	struct hw_qp_path *path = &context->primary;

	hw_put(context, QPC_SERVICE, SERVICE_MLX);
	hw_put(context, QPC_MTU, QPC_MTU_ETHERNET);
	hw_put(context, QPC_LOG_MESSAGE_BYTES, QPC_ANY_MESSAGE);
	hw_put(path, PATH_ETHERNET, 1);
	hw_put(path, PATH_COUNTER_SET, PATH_NO_COUNTER_SET);
	hw_put(path, PATH_SCHEDULE, SCHEDULE_DATA);
	hw_put(path, PATH_SECOND_PORT, port == 2);
}

void hermon_eth_receive_context(struct hermon_dev *hdev, struct hw_qpc *context, bool strip_tags)
{
	hw_put(context, QPC_KEEP_TAGS, !strip_tags);
	if (hermon_offloads_vxlan(hdev))
		hw_put(context, QPC_TUNNELS, QPC_TUNNELLED_AND_PLAIN);
}

void hermon_rss_context(struct hw_qpc *context, const struct hermon_rss *rss)
{
	hw_put(context, QPC_RSS, 1);
	hw_put(context, RSS_LOG_QPS, rss->log_qps);
	hw_put(context, RSS_FIRST_QP, rss->first_qpn);
	hw_put(context, RSS_UNHASHED_QP, rss->first_qpn);
	hw_put(context, RSS_TOEPLITZ, rss->toeplitz);
	hw_put(context, RSS_TUNNELS, rss->tunnels);
	hw_put(context, RSS_FIELDS, rss->fields);
	memcpy(hw_bytes(context, RSS_KEY), rss->key, sizeof(rss->key));
	if (rss->fields & (RSS_UDP_IPV4 | RSS_UDP_IPV6))
		hw_put(context, RSS_FIRST_UDP_QP, rss->first_qpn);
}
