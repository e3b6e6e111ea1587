// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Multicast. With no switch on the cable, attaching is all that joining a group takes. */
#include "cases.h"

#define MULTICAST_QPN 0xffffff
#define LENGTH 300
#define SEND_OFFSET (4 * KIB)

static void member_open(struct endpoint *ep, struct side *side, unsigned int create_flags)
{
	endpoint_open(ep, side, (struct options){ IBV_QPT_UD, .create_flags = create_flags });
	connect_to(ep, ep);
	post_recv(ep, 0, 0, GRH_BYTES + LENGTH);
}

static int attach(struct endpoint *ep, uint32_t group)
{
	union ibv_gid gid = multicast_gid(group);

	return ibv_attach_mcast(ep->qp, &gid, MULTICAST_LID);
}

static int detach(struct endpoint *ep, uint32_t group)
{
	union ibv_gid gid = multicast_gid(group);

	return ibv_detach_mcast(ep->qp, &gid, MULTICAST_LID);
}

static void send_to_group(struct endpoint *ep, uint32_t group)
{
	struct ibv_ah_attr path = {
		.dlid = MULTICAST_LID,
		.port_num = ep->side->port,
		.is_global = 1,
		.grh = { .dgid = multicast_gid(group), .hop_limit = 1 },
	};
	struct request request;

	fill_pattern(ep->buffer + SEND_OFFSET, LENGTH, group);
	prepare(&request, ep, IBV_WR_SEND, LENGTH);
	request.sge.addr += SEND_OFFSET;
	request.wr.wr.ud.ah = made(ibv_create_ah(ep->side->pd, &path));
	request.wr.wr.ud.remote_qpn = MULTICAST_QPN;
	execute(ep, &request, IBV_WC_SUCCESS);
	must(ibv_destroy_ah(request.wr.wr.ud.ah));
}

static void expect_from_group(struct endpoint *ep, uint32_t group)
{
	struct ibv_wc wc = expect_ok(ep->recv_cq);
	union ibv_gid gid = multicast_gid(group);
	uint8_t payload[LENGTH];

	check_eq(wc.byte_len, GRH_BYTES + LENGTH);
	check(wc.wc_flags & IBV_WC_GRH);
	check_bytes(&((struct ibv_grh *)ep->buffer)->dgid, &gid, sizeof(gid));
	fill_pattern(payload, LENGTH, group);
	check_bytes(ep->buffer + GRH_BYTES, payload, LENGTH);
	post_recv(ep, 0, 0, GRH_BYTES + LENGTH);
}

static void members_come_and_go(const struct test *t)
{
	struct endpoint sender, members[3];

	member_open(&sender, t->a, 0);
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		member_open(&members[i], t->b, 0);
		must(attach(&members[i], 0));
	}
	must(attach(&members[0], 0));
	check(detach(&members[0], 1));

	for (size_t gone = 0; gone < ARRAY_SIZE(members); gone++) {
		doing("after %zu members left", gone);
		send_to_group(&sender, 1);
		send_to_group(&sender, 0);
		for (size_t i = gone; i < ARRAY_SIZE(members); i++)
			expect_from_group(&members[i], 0);
		must(detach(&members[gone], 0));
	}
	send_to_group(&sender, 0);
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		expect_empty(members[i].recv_cq, t->a, t->b);
		endpoint_close(&members[i]);
	}
	endpoint_close(&sender);
}

/* Groups that share hash buckets. Every third leaves first, from all over the chains. */
static void many_groups(const struct test *t)
{
	const uint32_t groups = t->variant;
	struct endpoint sender, member;

	member_open(&sender, t->a, 0);
	member_open(&member, t->b, 0);
	for (uint32_t group = 0; group < groups; group++)
		must(attach(&member, group));
	for (uint32_t group = 0; group < groups; group += 3)
		must(detach(&member, group));
	for (uint32_t group = 0; group < groups; group++) {
		doing("group %u", group);
		send_to_group(&sender, group);
		if (group % 3 == 0)
			continue;
		expect_from_group(&member, group);
		must(detach(&member, group));
	}
	expect_empty(member.recv_cq, t->a, t->b);
	endpoint_close(&member);
	endpoint_close(&sender);
}

static void loopback(const struct test *t)
{
	struct endpoint sender, neighbour;

	member_open(&sender, t->a, t->variant);
	member_open(&neighbour, t->a, 0);
	must(attach(&sender, 0));
	must(attach(&neighbour, 0));
	send_to_group(&sender, 0);
	expect_from_group(&neighbour, 0);
	if (!t->variant)
		expect_from_group(&sender, 0);
	expect_empty(sender.recv_cq, t->a, t->a);
	send_to_group(&neighbour, 0);
	expect_from_group(&sender, 0);
	must(detach(&sender, 0));
	must(detach(&neighbour, 0));
	endpoint_close(&sender);
	endpoint_close(&neighbour);
}

static int init_on_port(struct endpoint *ep, uint8_t port)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = port };

	return ibv_modify_qp(ep->qp, &attr,
			     IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
}

/* Port 2 runs Ethernet. On port 1 the RDMA core would never detach such a member. */
static void member_without_lid(const struct test *t)
{
	union ibv_gid gid = multicast_gid(0);
	struct endpoint ep;

	endpoint_open(&ep, t->a, (struct options){ IBV_QPT_UD });
	must(ibv_attach_mcast(ep.qp, &gid, 0));
	check_eq(init_on_port(&ep, 1), EINVAL);
	must(init_on_port(&ep, 2));
	check_eq(init_on_port(&ep, 1), EINVAL);
	must(ibv_detach_mcast(ep.qp, &gid, 0));
	must(attach(&ep, 0));
	must(init_on_port(&ep, 1));
	must(detach(&ep, 0));
	endpoint_close(&ep);
}

/* The model checks the QP's MAC entry, which no interface has set yet. */
static void member_on_unused_port(const struct test *t)
{
	struct endpoint ep;

	endpoint_open(&ep, t->a, (struct options){ IBV_QPT_UD });
	must(init_on_port(&ep, 2));
	must(attach(&ep, 0));
	must(set_state(ep.qp, IBV_QPS_RTR));
	must(detach(&ep, 0));
	endpoint_close(&ep);
}

const struct test_case multicast_cases[] = {
	{ "members_come_and_go", members_come_and_go, .tags = "smoke sample" },
	{ "many_groups", many_groups, .variant = 400 },
	{ "colliding_groups", many_groups, .variant = 20, .tags = DRIVEN },
	{ "loopback", loopback },
	{ "blocked_loopback", loopback, .variant = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB },
	{ "member_without_lid", member_without_lid, .tags = DRIVEN },
	{ "member_on_unused_port", member_on_unused_port, .tags = DRIVEN },
	{}
};
