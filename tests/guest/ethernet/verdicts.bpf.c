// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An XDP program that does with a test frame what its payload says: see test_xdp.py. */
#include <linux/bpf.h>
#include <linux/if_ether.h>

#define SECTION(name) __attribute__((section(name), used))

struct order {
	struct ethhdr header;
	__u8 verdict, interface;
};

static long (*const redirect)(__u32 interface, __u64 flags) = (void *)BPF_FUNC_redirect;

SECTION("xdp") int obey(struct xdp_md *context)
{
	struct order *order = (void *)(long)context->data;
	__u8 verdict;

	if ((void *)(order + 1) > (void *)(long)context->data_end ||
	    order->header.h_proto != __builtin_bswap16(ETH_P_802_EX1))
		return XDP_PASS;
	verdict = order->verdict;
	/* For whoever gets it next. */
	order->verdict = XDP_PASS;
	return verdict == XDP_REDIRECT ? redirect(order->interface, 0) : verdict;
}

SECTION("license") char terms[] = "GPL";
