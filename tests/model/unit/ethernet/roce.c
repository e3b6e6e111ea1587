// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Enough of a RoCE driver for the tests. */
#include "roce.h"

#define LINK_LOCAL	UINT64_C(0xfe80000000000000)
#define MAPPED		UINT64_C(0x0000ffff00000000)

u64 mac_of(const struct rig *rig)
{
	return rig == a ? MAC_A : MAC_B;
}

void put_gid(u8 *at, const struct rig *rig, enum version version)
{
	store64(at, version == V2_IPV4 ? 0 : LINK_LOCAL);
	store64(at + 8, (version == V2_IPV4 ? MAPPED | 0x0a000000 : 0) | (rig == a ? 1 : 2));
}

void set_gids(struct rig *rig, unsigned int port, enum version count)
{
	u8 *box = rig_inbox(rig);

	for (enum version version = V1; version < count; version++) {
		put_gid(box + 32 * version, rig, version);
		box[32 * version + 0x1a] = version == V2_IPV6;
		box[32 * version + 0x1b] = version == V1 ? 0 : 2;
	}
	assert_ok(rig_command(rig, SET_PORT, 1, ROCE_ADDRESSES << 8 | port, rig->inbox, 0));
}

static void enable_roce(struct rig *rig)
{
	assert_ok(set_general(rig, 0x16, 0x20000000, BIT(31), BIT(31)));
	assert_ok(configure(rig, 8, FIELD(0x14, 15, 0), ROCE_PORT));
	set_gids(rig, 1, VERSIONS);
	store32(rig_inbox(rig) + 4 * 2, BIT(31) | 100);
	assert_ok(set_form(rig, VLAN_TABLE));
}

void roce_rigs(enum steering steering)
{
	net_rigs("", steering);
	enable_roce(a);
	enable_roce(b);
}

struct qp *prepare_roce(struct rig *rig, enum qp_service service)
{
	struct qp *qp = prepare_qp(rig, service);

	put(qp->context, CONTEXT_LINK_TYPE, 1);
	put(qp->context, PRIMARY(PATH_GRH), 1);
	return qp;
}

void connect_to(struct qp *qp, const struct qp *peer, enum version version)
{
	put(qp->context, QPC_PEER, peer->number);
	put(qp->context, CONTEXT_ROCE_MODE, version == V1 ? 0 : 2);
	put(qp->context, PRIMARY(PATH_GID_INDEX), version);
	put(qp->context, PRIMARY(PATH_HOP_LIMIT), 64);
	put(qp->context, PRIMARY(PATH_TRAFFIC_CLASS), 0x68);
	put_gid(qp->context + 0x28, peer->rig, version);
	put(qp->context, FIELD(0x3c, 47, 0), mac_of(peer->rig));
	put(qp->context, QPC_ROCE_ENTROPY, 0xc123);
}

struct pair prepare_roce_pair(struct rig *other, enum version version)
{
	struct pair p = {
		prepare_roce(a, SERVICE_RC), prepare_roce(other, SERVICE_RC), near,
		make_region(other, 4096, ALL_RIGHTS),
	};

	connect_to(p.x, p.y, version);
	connect_to(p.y, p.x, version);
	return p;
}

bool writes(struct pair p, u32 bytes)
{
	memset(p.far->data, 0, bytes);
	post(p.x, rdma_of(WQE_WRITE, p, bytes));
	return poll_cq(p.x->cq) && !memcmp(p.far->data, p.near->data, bytes);
}
