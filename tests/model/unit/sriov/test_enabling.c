// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The capability, the count of VFs that the firmware knows, and their EQs. */
#include "vfs.h"

enum { SERIAL_HEADER = 0x148, EQ_RANGE = FIELD32(0x04) };

static u32 eq_range(unsigned int function)
{
	assert_ok(rig_boxed(a, QUERY_FUNC, function));
	return get(rig_outbox(a), EQ_RANGE);
}

TEST(the_capability_is_there_only_while_the_firmware_offers_vfs)
{
	struct rig *on = rig_fresh("vfs=63"), *off = rig_fresh("vfs=63,sriov=0");
	struct hca_pci_identity identity;

	hca_api.identity(on->hca, &identity);
	assert_int_equal(identity.vfs, 63);
	assert_int_equal(identity.vf_device, 0x1004);
	assert_int_equal(identity.vf_msix_vectors, 24);
	assert_int_equal(rig_config_read(on, SERIAL_HEADER, 4), 0x10810003);
	assert_int_equal(rig_config_read(on, SRIOV_TOTAL, 2), 63);
	assert_ok(rig_boxed(on, QUERY_FW, 0));
	assert_int_equal(load64(rig_outbox(on) + 0x40), PF_CHANNEL);
	assert_int_equal(rig_outbox(on)[0x48] >> 6, 1);

	assert_int_equal(rig_config_read(off, SERIAL_HEADER, 4), 0x15410003);
	enable_vfs(off, 1);
	assert_string_equal(rig_control(off, "vfs"), "offered=0 enabled=0 served=0\n");
	assert_contains(rig_refusal("card=cx2,vfs=1"), "only a ConnectX-3");
	assert_contains(rig_refusal("vfs=127"), "from 0 to 126");
}

LINKED_TEST(without_sriov_its_commands_and_bits_do_not_exist)
{
	static const u16 opcodes[] = { ACCESS_MEM, ARM_COMM_CHANNEL, GEN_EQE, INFORM_FLR_DONE };
	struct qp *qp = prepare_qp(a, SERVICE_UD);

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++)
		assert_refused(a, rig_boxed(a, opcodes[i], 0), "commands.12-command-not-offered");
	assert_refused(a, rig_command(a, SW2HW_EQ, 0, 30, a->inbox | 1, 0),
		       "commands.6-mailbox-misaligned");
	put(qp->context, CONTEXT_FORCE_GID, 1);
	assert_ok(modify(qp, CMD_RST2INIT_QP, 0));
	expect_violation("user-abi.8-reserved-bits");
	rig_read32(a, 2, PF_CHANNEL);
	expect_violation("pci.7-write-only-register");
}

VF_TEST(a_command_may_name_only_a_function_that_is_enabled)
{
	struct cq *cq = prepare_cq(a, 4);

	assert_refused(a, AS(3, command(a, CMD_SW2HW_CQ, 0, cq->number, cq->context)),
		       "sriov.2-no-such-function");
	assert_refused(a, rig_boxed(a, QUERY_FUNC, 3), "sriov.2-no-such-function");
	assert_refused(a, rig_boxed(a, GEN_EQE, EQ << 16 | 255), "sriov.2-no-such-function");
	assert_refused(a, copy(a->inbox | 3, a->outbox, 256), "sriov.2-no-such-function");
	assert_refused(a, bare(INFORM_FLR_DONE, 3), "sriov.2-no-such-function");

	/* But what it has left can be taken back. */
	enable_vfs(a, 0);
	assert_int_equal(vf_read(1, CAPABILITIES), UINT32_MAX);
	assert_ok(rig_command(a, HW2SW_EQ, 1, EQ, 1, 0));
	assert_int_equal(vf_counter(1, "objects.eq"), 0);
	assert_int_equal(vf_counter(2, "objects.eq"), 1);
}

TEST(the_firmware_may_not_follow_a_late_change_of_the_count)
{
	static const struct {
		const char *setting, *first, *second;
	} answers[] = {
		{ "vf-changes=followed", "served=2", "served=3" },
		{ "vf-changes=once", "served=2", "served=0" },
		{ "vf-changes=ignored", "served=0", "served=0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
		pf_rigs(answers[i].setting);
		enable_vfs(a, 2);
		assert_contains(rig_control(a, "vfs"), answers[i].first);
		enable_vfs(a, 0);
		enable_vfs(a, 3);
		assert_contains(rig_control(a, "vfs"), answers[i].second);
		assert_int_equal(rig_boxed(a, QUERY_FUNC, 3), i ? STATUS_BAD_PARAMETER : STATUS_OK);
		assert_contains(rig_control(rig_reset(a), "vfs"), "enabled=3 served=3");
	}
	pf_rigs("vf-changes=fatal");
	enable_vfs(a, 1);
	assert_int_not_equal(rig_read32(a, 0, ERROR_BUFFER), 0);
}

TEST(with_system_eqs_each_vf_has_a_share)
{
	pf_rigs("vfs=126");
	enable_vfs(a, 126);
	assert_int_equal(eq_range(0), 28 << 16 | 156);
	assert_int_equal(eq_range(126), 28 << 16 | 34);
	assert_ok(make_vf_eq(126, 33, 23));
	assert_ok(make_vf_eq(125, 33, 0));
	assert_refused(a, make_vf_eq(126, 34, 0), "bring-up.9-eq-number");
	assert_refused(a, make_vf_eq(126, 27, 0), "bring-up.9-eq-number");
	/* Two contexts in one place would show now. */
	assert_ok(rig_command(a, QUERY_EQ, 0, 33, 126, a->outbox));
	assert_int_equal(load32(rig_outbox(a) + 0x14), 23);

	pf_rigs("vf-msix=4,vf-eqs=2");
	enable_vfs(a, 1);
	assert_int_equal(eq_range(1), 28 << 16 | 30);
	assert_refused(a, make_vf_eq(1, 28, 4), "events.7-eq-context");
}

static u32 log_eqs(struct rig *rig)
{
	assert_ok(rig_boxed(rig, QUERY_DEV_CAP, 0));
	return rig_outbox(rig)[0x1f] & 0xf;
}

TEST(without_system_eqs_vfs_must_be_enabled_before_the_reset)
{
	a = rig_map_small(rig_fresh(RIG_SMALL ",system-eqs=0,vfs=4"));
	assert_int_equal(log_eqs(a), 9);
	enable_vfs(a, 4);
	assert_ok(rig_init_hca(a));
	rig_expect(a, "sriov.12-enabled-since-reset");
	assert_refused(a, make_vf_eq(1, 28, 0), "sriov.12-enabled-since-reset");

	open_queues(a, &(struct edit){});
	assert_int_equal(log_eqs(a), 5);
	assert_refused(a, make_vf_eq(4, 31, 3), "bring-up.4-eq-not-mapped");
	map_eq_tables(a);
	assert_ok(make_vf_eq(4, 31, 3));
	assert_refused(a, make_vf_eq(4, 32, 3), "bring-up.9-eq-number");
	assert_refused(a, make_vf_eq(4, 30, 4), "events.7-eq-context");
}

VF_TEST(vfs_outlast_a_software_reset_but_not_a_loss_of_power)
{
	vf_write(1, REQUEST, 0x12345678);
	vf_write(1, FLAGS, RESET_REQUEST);
	assert_int_equal(rig_read32(a, 0, SEMAPHORE), 0);
	rig_write32(a, 0, RESET, 1);
	assert_int_equal(vf_read(1, REQUEST), UINT32_MAX);
	assert_int_equal(vf_read(1, FLAGS), UINT32_MAX);
	vf_write(1, REPLY, 1);
	rig_run(1000 * MS);
	assert_int_equal(vf_read(1, REQUEST), 0);
	assert_int_equal(vf_read(1, REPLY), 0);
	assert_int_equal(vf_read(1, FLAGS), OFFLINE);
	assert_int_equal(vf_counter(2, "objects.eq"), 0);
	assert_contains(rig_control(a, "vfs"), "enabled=2");

	rig_config_write(a, SRIOV_CONTROL, 2, VF_ENABLE);
	assert_int_equal(vf_read(1, REQUEST), UINT32_MAX);
	hca_api.reset(a->hca);
	assert_contains(rig_control(a, "vfs"), "enabled=0");
	assert_int_equal(hca_api.vf_config_read(a->hca, 1, 0x08, 4, 0), UINT32_MAX);
}

static u8 set_pkey_count(struct rig *rig, u16 count)
{
	u8 *box = rig_inbox(rig);

	store32(box, BIT(20));
	store32(box + 0x28, count << 16);
	return rig_boxed(rig, SET_PORT, 1);
}

/* Returns the data of the answer. */
static const u8 *manage(struct rig *rig, u8 method, u16 attribute, u32 modifier, u8 fill)
{
	u8 *mad = rig_inbox(rig);

	store32(mad, 0x01010100 | method);
	store32(mad + 0x10, attribute << 16);
	store32(mad + 0x14, modifier);
	memset(mad + 0x40, fill, 64);
	assert_ok(rig_command(rig, MAD_IFC, 3, 1, rig->inbox, rig->outbox));
	return rig_outbox(rig) + 0x40;
}

enum { GET = 1, SET = 2, NODE_INFO = 0x11, GUID_INFO = 0x14, PKEY_TABLE = 0x16 };

TEST(a_pf_can_keep_the_last_p_key_from_the_subnet_manager)
{
	struct rig *rig = rig_open("vfs=1");

	assert_refused(rig, set_pkey_count(rig, 129), "commands.10-port-caps");
	assert_ok(set_pkey_count(rig, 127));
	assert_int_equal(load32(manage(rig, GET, NODE_INFO, 0, 0) + 28) >> 16, 127);
	assert_int_equal(load32(manage(rig, SET, PKEY_TABLE, 3, 0x81) + 60), 0x81810000);
	assert_ok(rig_command(rig, INIT_PORT, 0, 1, 0, 0));
	assert_refused(rig, set_pkey_count(rig, 128), "commands.10-port-caps");
}

VF_TEST(alias_guids_may_come_late_or_never)
{
	rig_control(a, "set guid-delay 500");
	assert_int_equal(manage(a, SET, GUID_INFO, 1, 0x11)[8], 0x11);
	rig_run(499 * MS);
	assert_int_equal(manage(a, GET, GUID_INFO, 1, 0)[8], 0);
	assert_null(last_event(EVENT_PORT_MANAGEMENT));
	rig_run(MS);
	assert_int_equal(get(last_event(EVENT_PORT_MANAGEMENT), CHANGE_MASK), 0xff00);
	assert_int_equal(manage(a, GET, GUID_INFO, 1, 0)[8], 0x11);

	rig_control(a, "set ignore-guids 1");
	assert_int_equal(manage(a, SET, GUID_INFO, 2, 0x22)[8], 0);
	rig_run(1000 * MS);
	assert_null(last_event(EVENT_PORT_MANAGEMENT));
}
