// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The multicast table. Look-ups call mcg.h, which hca.h does not export. */
#include "links/mcg.h"
#include "rig.h"

static const u8 first_gid[16] = { 0xff, 0x12, [15] = 1 };
static const u8 second_gid[16] = { 0xff, 0x12, [15] = 2 };
static const u8 third_gid[16] = { 0xff, 0x12, [15] = 3 };
static u32 members[1016];

static u32 hash(struct rig *rig, const u8 *gid)
{
	memcpy(rig_inbox(rig), gid, 16);
	assert_ok(rig_boxed(rig, MGID_HASH, 0));
	assert_in_range(rig->result, 0, RIG_BUCKETS - 1);
	return rig->result;
}

/* The members are QPs 100 and up, and go on past the count. */
static u8 write_entry(struct rig *rig, u32 index, const u8 *gid, u32 count, u32 next)
{
	u8 *entry = rig_inbox(rig);

	store32(entry, next << 6);
	store32(entry + 4, count);
	memcpy(entry + 0x10, gid, 16);
	for (u32 i = 0; i < 24; i++)
		store32(entry + 0x20 + 4 * i, 100 + i);
	return rig_boxed(rig, WRITE_MCG, index);
}

TEST(the_hash_follows_the_seed_and_can_be_made_to_collide)
{
	struct rig *one = rig_open("seed=1"), *two = rig_open("seed=2");

	assert_int_not_equal(hash(one, first_gid), hash(two, first_gid));
	assert_int_not_equal(hash(one, first_gid), hash(one, second_gid));
	rig_control(one, "set mcg-collide 1");
	assert_int_equal(hash(one, first_gid), hash(one, second_gid));
}

TEST(an_unwritten_entry_is_empty_whatever_its_page_held)
{
	struct rig *rig = rig_mapped("");

	memset(rig_memory(rig->tables[MCG]), 0x11, MIB);
	assert_ok(rig_init_hca(rig));
	assert_ok(rig_boxed(rig, READ_MCG, 5));
	assert_int_equal(load64(rig_outbox(rig)), 0);
	assert_int_equal(mcg_lookup(rig->hca, first_gid, members), 0);
}

TEST(a_look_up_walks_the_chain_in_icm_and_heeds_the_count)
{
	struct rig *rig = rig_open("mcg-collide=1");
	u32 bucket = hash(rig, first_gid);

	assert_ok(write_entry(rig, 200, second_gid, 3, 0));
	assert_int_equal(mcg_lookup(rig->hca, second_gid, members), 0);
	assert_ok(write_entry(rig, bucket, first_gid, 24, 200));
	assert_int_equal(mcg_lookup(rig->hca, first_gid, members), 24);
	assert_int_equal(mcg_lookup(rig->hca, second_gid, members), 3);
	assert_int_equal(members[2], 102);
	assert_int_equal(mcg_lookup(rig->hca, third_gid, members), 0);
	assert_int_equal(rig_counter(rig, "objects.mcg"), 1);

	*rig_memory(rig->tables[MCG] + bucket * 128 + 0x23) = 0;
	assert_int_equal(mcg_lookup(rig->hca, first_gid, members), 0);
	rig_expect(rig, "bring-up.5-icm-host-write");
}

TEST(broken_chains_and_entries_are_reported)
{
	struct rig *rig = rig_open("mcg-collide=1");
	u32 bucket = hash(rig, first_gid);

	assert_ok(write_entry(rig, bucket, first_gid, 1, 200));
	rig_expect(rig, "mad-multicast.11-mcg-link");
	assert_ok(write_entry(rig, bucket, first_gid, 1, bucket));
	rig_expect(rig, "mad-multicast.11-mcg-link");
	assert_ok(write_entry(rig, 200, second_gid, 1, 200));
	rig_expect(rig, "mad-multicast.11-mcg-link");
	assert_ok(write_entry(rig, bucket + 1, first_gid, 1, 0));
	rig_expect(rig, "mad-multicast.11-mcg-entry");
	assert_refused(rig, write_entry(rig, bucket, first_gid, 25, 0),
		       "mad-multicast.11-mcg-entry");
	assert_refused(rig, rig_boxed(rig, READ_MCG, 256), "mad-multicast.11-mcg-index");
	assert_ok(rig_command(rig, UNMAP_ICM, 0, 1, rig_icm_address(MCG) + PAGE, 0));
	assert_refused(rig, rig_boxed(rig, READ_MCG, 32), "mad-multicast.11-mcg-index");
}

TEST(device_managed_steering_needs_its_capability)
{
	struct rig *rig = rig_mapped("card=cx2");

	rig->init_hca[0x17] = 0x40;
	assert_refused(rig, rig_init_hca(rig), "commands.8-feature-not-offered");
	rig->init_hca[0x17] = 0;
	assert_ok(rig_init_hca(rig));
	assert_refused(rig, rig_boxed(rig, FLOW_ATTACH, 4), "commands.12-command-not-offered");
}

TEST(a_qp_made_while_it_is_a_member_is_counted)
{
	struct rig *rig = rig_open("");

	assert_ok(write_entry(rig, hash(rig, first_gid), first_gid, 2, 0));
	mcg_qp_created(rig->hca, 101);
	mcg_qp_created(rig->hca, 102);
	assert_int_equal(rig_counter(rig, "warnings.qp-created-in-group"), 1);
}
