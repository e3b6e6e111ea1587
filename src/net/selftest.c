// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "ethtool -t". No test disturbs traffic, so all of them run online too. */

#include <linux/etherdevice.h>
#include "queues.h"

#define PAYLOAD_BYTES		256
#define TIMEOUT_JIFFIES		(3 * HZ)

struct loopback {
	struct packet_type listener;
	struct completion arrived;
	u8 payload[PAYLOAD_BYTES];
};

static int on_frame(struct sk_buff *skb, struct net_device *netdev, struct packet_type *listener,
		    struct net_device *origin)
{
	struct loopback *loopback = container_of(listener, struct loopback, listener);
	u8 payload[PAYLOAD_BYTES];

	if (skb->pkt_type == PACKET_HOST && skb->len == sizeof(payload) &&
	    !skb_copy_bits(skb, 0, payload, sizeof(payload)) &&
	    !memcmp(payload, loopback->payload, sizeof(payload)))
		complete(&loopback->arrived);
	consume_skb(skb);
	return 0;
}

static int test_loopback(struct hermon_net *net)
{
	/* For every protocol, so that it comes before a bridge or a bond. */
	struct loopback loopback = {
		.listener = { .type = htons(ETH_P_ALL), .dev = net->netdev, .func = on_frame },
	};
	struct sk_buff *skb;
	long left;

	if (!net->queues)
		return -ENETDOWN;
	skb = netdev_alloc_skb(net->netdev, ETH_HLEN + PAYLOAD_BYTES);
	if (!skb)
		return -ENOMEM;
	init_completion(&loopback.arrived);
	get_random_bytes(loopback.payload, PAYLOAD_BYTES);
	skb_reserve(skb, ETH_HLEN);
	skb_put_data(skb, loopback.payload, PAYLOAD_BYTES);
	eth_header(skb, net->netdev, ETH_P_802_EX1, net->netdev->dev_addr, NULL, PAYLOAD_BYTES);

	dev_add_pack(&loopback.listener);
	hermon_xmit_to_self(net->queues->channels[0].tx, skb);
	left = wait_for_completion_timeout(&loopback.arrived, TIMEOUT_JIFFIES);
	dev_remove_pack(&loopback.listener);
	return left ? 0 : -ETIMEDOUT;
}

static int test_interrupt(struct hermon_net *net)
{
	return hermon_events_test(net->hdev);
}

static int test_link(struct hermon_net *net)
{
	return hermon_eth_link(net->port).up ? 0 : -ENOLINK;
}

static int test_health(struct hermon_net *net)
{
	return hermon_check_health(net->hdev);
}

static const struct {
	const char *name;
	int (*run)(struct hermon_net *net);
} tests[] = {
	{ "Interrupt", test_interrupt },
	{ "Link", test_link },
	{ "Register", test_health },
	/* Last, as not every card has it. */
	{ "Loopback", test_loopback },
};

/* Returns how many there are. @names may be NULL. */
int hermon_test_names(struct hermon_net *net, u8 *names)
{
	int count = ARRAY_SIZE(tests) - !net->loops_back, i;

	for (i = 0; names && i < count; i++)
		ethtool_sprintf(&names, "%s Test", tests[i].name);
	return count;
}

/* A result is 0 or an errno. */
void hermon_self_test(struct net_device *netdev, struct ethtool_test *test, u64 *results)
{
	struct hermon_net *net = to_net(netdev);
	int i;

	for (i = 0; i < hermon_test_names(net, NULL); i++) {
		results[i] = net->started ? -tests[i].run(net) : ENODEV;
		if (results[i])
			test->flags |= ETH_TEST_FL_FAILED;
	}
}
