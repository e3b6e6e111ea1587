// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a PF's driver forces on the frames of a VF's QP. The bits work on any function's. */
#include "roce.h"

#define VLAN_INDEX	2	/* of VLAN 100 */

/* Of CONTEXT_PATH_FLAGS. */
enum { ADD_CVLAN = 0x4000, ADD_SVLAN = 0x2000, HIDE_TAG = 0x400 };
enum { SEND_NO_TAGS = 0x40, ONLY_TAGS = 3 };

enum {
	CONTEXT_MAC_INDEX = FIELD(0x1c, 22, 16),
	CONTEXT_PRIORITY = FIELD(0x38, 29, 27),
	CONTEXT_VLAN_INDEX = FIELD(0x38, 22, 16),
	CONTEXT_FORCES = FIELD(0x38, 15, 0),
	FORCE_PRIORITY = 1 << 14, FORCE_MAC = 1 << 13, FORCE_VLAN = 1 << 11, FORCE_RECEIVED = 1,
};

static void sriov_rigs(const char *options)
{
	g_autofree char *all = g_strconcat("vfs=2,", options, NULL);

	net_rigs(all, B0);
	for (struct rig *rig = a; rig; rig = rig == a ? b : NULL) {
		set_gids(rig, 1, V2_IPV6);
		store32(rig_inbox(rig) + 4 * VLAN_INDEX, BIT(31) | 100);
		assert_ok(set_form(rig, VLAN_TABLE));
	}
}

static void force_vlan(u8 *context, u32 kind)
{
	put(context, CONTEXT_PATH_FLAGS, kind | HIDE_TAG | SEND_NO_TAGS | ONLY_TAGS);
	put(context, CONTEXT_VLAN_INDEX, VLAN_INDEX);
	put(context, CONTEXT_PRIORITY, 3);
	put(context, CONTEXT_FORCES, FORCE_PRIORITY | FORCE_VLAN | FORCE_RECEIVED);
}

static void assert_confined(struct qp *qp)
{
	struct frame *f = plain_frame(MAC_B, 0x1234, 100);

	post_blocks(qp, frame_wqe(b, tagged(f, CVLAN, 5), PLAIN));
	post_blocks(qp, frame_wqe(b, f, PLAIN));
	assert_frames_equal(sent_frame(b), tagged(f, CVLAN, 0x6000 | 100));
	expect_cqe(qp, true, WQE_SEND);
	expect_cqe(qp, true, WQE_SEND);

	assert_false(receives(qp, f));
	assert_false(receives(qp, tagged(f, CVLAN, 101)));
	assert_false(receives(qp, tagged(f, SVLAN, 100)));
	arrive(b, tagged(f, CVLAN, 100));
	assert_int_equal(get(expect_frame(qp, f), ENTRY_FLAGS) & 0x60, 0);
}

TEST(a_forced_vlan_is_added_required_and_hidden)
{
	struct qp *qp;

	sriov_rigs("");
	qp = prepare_net_qp(b);
	force_vlan(qp->context, ADD_CVLAN);
	assert_ok(steer(b, MAC_B, start_net_qp(qp)->number, 0));
	assert_confined(qp);
}

static u8 update_vlan(struct qp *qp, u32 path_mask, u32 kind)
{
	u8 *box = rig_inbox(qp->rig);

	store32(box + 8, path_mask);
	if (kind)
		force_vlan(box + 0x20, kind);
	return rig_boxed(qp->rig, UPDATE_QP, qp->number);
}

#define VLAN_UPDATES	0x417ff8

TEST(update_qp_forces_a_vlan_and_lifts_it)
{
	struct frame *f = plain_frame(MAC_B, 0x1234, 100);
	struct qp *qp;

	net_rigs("", B0);
	assert_refused(b, update_vlan(make_receiver(), BIT(3), 0), "commands.6-reserved-bits");

	sriov_rigs("");
	qp = make_receiver();
	assert_ok(update_vlan(qp, 0, ADD_CVLAN));
	assert_true(receives(qp, f));
	assert_ok(update_vlan(qp, VLAN_UPDATES, ADD_CVLAN));
	assert_confined(qp);
	assert_ok(update_vlan(qp, VLAN_UPDATES, 0));
	assert_true(receives(qp, f));
	assert_refused(b, update_vlan(qp, VLAN_UPDATES, ADD_SVLAN), "ethernet.3-qp-feature");
}

TEST(a_forced_service_tag_goes_outside_the_guests_own)
{
	struct frame *f = tagged(plain_frame(MAC_B, 0x1234, 100), CVLAN, 5);
	struct qp *qp;

	sriov_rigs("force-svlan=1");
	qp = prepare_net_qp(a);
	force_vlan(qp->context, ADD_SVLAN);
	post_blocks(start_net_qp(qp), frame_wqe(a, f, PLAIN));
	assert_frames_equal(sent_frame(a), tagged(f, SVLAN, 0x6000 | 100));
}

TEST(another_source_mac_is_dropped_or_replaced)
{
	struct frame *f = plain_frame(MAC_B, 0x1234, 100);
	struct frame *spoofed = plain_frame(MAC_B, 0x1234, 100);
	struct qp *qp;

	sriov_rigs("");
	qp = prepare_net_qp(a);
	put(qp->context, CONTEXT_FORCES, FORCE_MAC);
	start_net_qp(qp);
	spoofed->data[11] ^= 1;
	post_blocks(qp, frame_wqe(a, spoofed, PLAIN));
	assert_int_equal(drops(a, "spoofed"), 1);
	post_blocks(qp, frame_wqe(a, f, PLAIN));
	assert_frames_equal(sent_frame(a), f);
	rig_control(a, "set rewrite-spoofed 1");
	post_blocks(qp, frame_wqe(a, spoofed, PLAIN));
	assert_frames_equal(sent_frame(a), f);
}

TEST(roce_obeys_a_forced_vlan)
{
	struct pair p;

	sriov_rigs("");
	p = prepare_roce_pair(b, V1);
	force_vlan(p.x->context, ADD_CVLAN);
	force_vlan(p.y->context, ADD_CVLAN);
	start_pair(p);
	assert_true(writes(p, 100));
	assert_int_equal(rig_counter(b, "port1.rx_roce_tagged"), 1);

	p = prepare_roce_pair(b, V1);
	force_vlan(p.y->context, ADD_CVLAN);
	start_pair(p);
	assert_false(writes(p, 100));
	assert_int_equal(drops(b, "blocked"), 1);
}

TEST(a_proxy_on_ethernet_needs_no_address_and_no_open_port)
{
	struct qp *qp;
	struct wqe w;

	sriov_rigs("");
	assert_ok(rig_command(a, CLOSE_PORT, 0, 1, 0, 0));
	qp = prepare_qp(a, SERVICE_UD);
	put(qp->context, PRIMARY(PATH_FORCE_LOOPBACK), 1);
	put(qp->context, CONTEXT_MAC_INDEX, 9);
	start_qp(qp);
	w = datagram_of(WQE_SEND, qp);
	put(w.raw + WQE_ADDRESS_VECTOR, PATH_FORCE_LOOPBACK, 1);
	put(w.raw + WQE_ADDRESS_VECTOR, PATH_GID_INDEX, 16);
	post_receive(qp, near, 100);
	post(qp, w);
	expect_cqe(qp, false, CQE_SEND);
}

TEST(rate_limits_of_vfs_are_checked_and_kept)
{
	sriov_rigs("");
	store32(rig_inbox(a) + 4, 128);
	assert_refused(a, rig_boxed(a, ALLOCATE_VPP, 1), "ethernet.10-port-value");
	store32(rig_inbox(a) + 8, 100);
	assert_ok(rig_boxed(a, ALLOCATE_VPP, 1));
	assert_ok(rig_command(a, ALLOCATE_VPP, 1, 1, 0, a->outbox));
	assert_int_equal(load32(rig_outbox(a)), 127);
	assert_int_equal(load32(rig_outbox(a) + 8), 100);

	store32(rig_inbox(a) + 0x24, 1000);
	assert_ok(rig_boxed(a, SET_VPORT_QOS, 2 << 8 | 1));
	assert_ok(rig_command(a, SET_VPORT_QOS, 1, 2 << 8 | 1, 0, a->outbox));
	assert_int_equal(load32(rig_outbox(a) + 0x24), 1000);
	assert_refused(a, rig_boxed(a, SET_VPORT_QOS, 128 << 8 | 1), "ethernet.10-port-value");
	rig_control(a, "set vf-rates 0");
	assert_refused(a, rig_boxed(a, SET_VPORT_QOS, 1), "commands.12-command-not-offered");
}
