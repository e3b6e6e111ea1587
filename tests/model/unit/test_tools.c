// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The window in configuration space, the tools' semaphores, the second HCR and stored settings. */
#include "rig.h"

enum {
	WINDOW = 0x58, WINDOW_DATA = 0x5c,
	TOOL_HCR = 0x80780, TOOL_CONTROL = 0x80798, MAILBOX = 0xe0000, CHIP_ID = 0xf0014,
	SESSION_SEMAPHORE = 0xf03a0, HCR_SEMAPHORE = 0xf03bc, GATEWAY = 0xf0400,
};

enum { HARDWARE_ACCESS = 0x060, WRITE_MAILBOX = 0x070, READ_MAILBOX, QUERY_DEFAULTS = 0x073 };
enum { GET = 1, SET };
enum { SETTING = 0x9024, ERASE_SETTINGS = 0x9029 };
enum { SRIOV = 0x11, PORT_TYPE, BAR_SIZE };

static u32 peek(struct rig *rig, u32 offset)
{
	bool write_only = rig_config_read(rig, WINDOW, 4) == 0xbadacce5;

	rig_config_write(rig, WINDOW, 4, offset + write_only);
	return rig_config_read(rig, WINDOW_DATA, 4);
}

static void poke(struct rig *rig, u32 offset, u32 value)
{
	bool write_only = rig_config_read(rig, WINDOW, 4) == 0xbadacce5;

	if (write_only)
		rig_config_write(rig, WINDOW_DATA, 4, value);
	rig_config_write(rig, WINDOW, 4, offset);
	if (!write_only)
		rig_config_write(rig, WINDOW_DATA, 4, value);
}

static void post(struct rig *rig, u32 control, u32 in_modifier, u64 in)
{
	const u32 words[] = { in >> 32, in, in_modifier, 0, 0, 0, control };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		poke(rig, TOOL_HCR + 4 * i, words[i]);
	poke(rig, TOOL_CONTROL, control | GO);
}

static u8 command(struct rig *rig, u16 opcode, u8 op_modifier, u32 in_modifier, u64 in)
{
	assert_int_equal(peek(rig, HCR_SEMAPHORE), 0);
	post(rig, op_modifier << 12 | opcode, in_modifier, in);
	rig_run(100 * MS);
	assert_false(peek(rig, TOOL_CONTROL) & GO);
	poke(rig, HCR_SEMAPHORE, 0);
	return peek(rig, TOOL_CONTROL) >> 24;
}

static u32 mailbox_word(struct rig *rig, u32 offset)
{
	assert_ok(command(rig, READ_MAILBOX, 0, offset / 8 * 2, 0));
	return peek(rig, TOOL_HCR + (offset % 8 ? 0x0c : 0x10));
}

static void describe_access(struct rig *rig, u16 id, u8 method, u16 type, u8 port, u32 data)
{
	const u32 words[] = {
		0x08040000, (u32)id << 16 | method << 8 | 1, 0, 0, 0x18040000,
		1 << 18 | type, port << 16, data,
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		poke(rig, MAILBOX + 4 * i, words[i]);
}

/* Returns the register's status, and leaves its data in rig->result. */
static u8 access_register(struct rig *rig, u16 id, u8 method, u16 type, u8 port, u32 data)
{
	describe_access(rig, id, method, type, port, data);
	assert_ok(command(rig, ACCESS_REG, 0, 1, 0));
	rig->result = peek(rig, MAILBOX + 0x1c);
	return peek(rig, MAILBOX) >> 8 & 0x7f;
}

TEST(both_forms_of_the_window_are_bar_0_even_with_decoding_off)
{
	for (int write_only = 0; write_only < 2; write_only++) {
		struct rig *rig = rig_new(write_only ? "write-only-window=1" : "");

		rig_config_write(rig, WINDOW, 4, CHIP_ID);
		assert_int_equal(rig_config_read(rig, WINDOW, 4), write_only ? 0xbadacce5 : CHIP_ID);
		assert_int_equal(peek(rig, CHIP_ID), 0x1f5);
		assert_int_equal(peek(rig, SEMAPHORE), 0);
		poke(rig, GATEWAY + 4, 0x123456);
		assert_int_not_equal(rig_read32(rig_enable(rig), 0, SEMAPHORE), 0);
		assert_int_equal(rig_read32(rig, 0, GATEWAY + 4), 0x123456);
		poke(rig, SEMAPHORE, 0);
		assert_int_equal(rig_read32(rig, 0, SEMAPHORE), 0);
	}
}

TEST(a_vendor_capability_offers_no_space)
{
	struct rig *rig = rig_new("");
	u32 ticket;

	assert_int_equal(rig_config_read(rig, HCA_CAP_EXPRESS + 1, 1), 0);
	rig_control(rig, "set vendor-capability 1");
	assert_int_equal(rig_config_read(rig, HCA_CAP_EXPRESS + 1, 1), 0xc0);
	assert_int_equal(rig_config_read(rig, 0xc0, 4), 0x180009);
	ticket = rig_config_read(rig, 0xc8, 4);
	rig_config_write(rig, 0xcc, 4, ticket);
	rig_config_write(rig, 0xcc, 4, rig_config_read(rig, 0xc8, 4));
	assert_int_equal(rig_config_read(rig, 0xcc, 4), ticket);
	rig_config_write(rig, 0xc4, 4, 0xe0000002);
	assert_int_equal(rig_config_read(rig, 0xc4, 4), 2);
	rig_config_write(rig, 0xcc, 4, 0);
	assert_int_equal(rig_config_read(rig, 0xcc, 4), 0);
}

TEST(a_semaphore_is_neither_stolen_nor_kept)
{
	struct rig *rig = rig_fresh("");

	rig_control(rig, "hold-semaphore 1 tool-hcr");
	assert_int_not_equal(peek(rig, HCR_SEMAPHORE), 0);
	poke(rig, HCR_SEMAPHORE, 0);
	rig_expect(rig, "flash.3-semaphore-stolen");

	assert_int_equal(peek(rig, SESSION_SEMAPHORE), 0);
	assert_string_equal(rig_control(rig, "semaphores"), "tool-session\n");
	rig_control_refused(rig, "check-idle");
	rig_expect(rig, "flash.3-semaphore-kept");
	assert_int_equal(peek(rig_reset(rig), SESSION_SEMAPHORE), 0);
	rig_control(rig, "set reset-keeps-semaphores 1");
	assert_string_equal(rig_control(rig_reset(rig), "semaphores"), "tool-session\n");
	hca_api.reset(rig->hca);
	rig_control(rig, "check-idle");
}

TEST(a_tools_command_needs_its_semaphore_and_a_free_register)
{
	struct rig *rig = rig_fresh("");

	post(rig, READ_MAILBOX, 0, 0);
	rig_expect(rig, "flash.3-hcr-without-semaphore");
	poke(rig, TOOL_HCR, 0);
	rig_expect(rig, "flash.3-hcr-busy");
	rig_control(rig, "fatal");
	rig_run(1000 * MS);
	assert_true(peek(rig, TOOL_CONTROL) & GO);
}

TEST(both_command_registers_run_at_once)
{
	struct rig *rig = rig_fresh("");

	assert_int_equal(command(rig, QUERY_DEV_CAP, 0, 0, 0), 0x04);
	rig_control(rig_run_firmware(rig), "delay-command QUERY_FW 5000");
	rig_post(rig, QUERY_FW, 0, 0, rig->outbox, 0);
	assert_ok(command(rig, QUERY_DEV_CAP, 0, 0, 0));
	assert_int_equal(mailbox_word(rig, 0x34) & 0xf, 2);
	assert_int_equal(mailbox_word(rig, 0xc0) & 0x3f, 0x39);
	assert_int_equal(rig->out_bytes, 0);
	assert_ok(rig_wait(rig));
	assert_int_equal(load32(rig_outbox(rig) + 4), 5000 << 16 | 42);

	assert_int_equal(access_register(rig, 0x9009, GET, 0, 0, 0), 4);
	assert_int_equal(access_register(rig, 0x900a, GET, 0, 0, 0), 4);
}

TEST(without_a_mailbox_in_bar_0_commands_move_the_words)
{
	struct rig *rig = rig_fresh("mapped-mailbox=0");

	poke(rig, MAILBOX, 0x0badb00f);
	assert_int_equal(peek(rig, MAILBOX), 0);
	assert_int_equal(command(rig, ACCESS_REG, 0, 1, 0), 0x03);
	assert_int_equal(command(rig, WRITE_MAILBOX, 0, 1, 0), 0x03);
	assert_int_equal(command(rig, WRITE_MAILBOX, 0, 72, 0), 0x03);
	assert_int_equal(command(rig, ACCESS_REG, 0, 0, 0), 0x03);
	assert_ok(command(rig, WRITE_MAILBOX, 0, 0, 0x9009010108040000));
	assert_ok(command(rig, ACCESS_REG, 0, 0, 0));
	assert_int_equal(mailbox_word(rig, 0), 0x08040400);
}

TEST(older_cards_and_firmware_have_no_settings)
{
	struct rig *rig = rig_open("card=cx3-early");

	assert_int_equal(command(rig, QUERY_DEV_CAP, 0, 0, 0), 0x02);
	rig = rig_open("card=cx2");
	poke(rig, TOOL_CONTROL, GO);
	rig_expect(rig, "pci.7-register-not-writable");
}

/* QUERY_PORT's bits: 1 InfiniBand, 2 Ethernet. */
static u8 protocols_after_reset(struct rig *rig)
{
	assert_ok(rig_boxed(rig_run_firmware(rig_reset(rig)), QUERY_PORT, 2));
	return rig_outbox(rig)[0] & 3;
}

TEST(a_setting_outlives_resets_and_applies_at_power_on)
{
	struct rig *rig = rig_fresh("port2=vpi");

	assert_int_equal(access_register(rig, SETTING, GET, PORT_TYPE, 2, 0), 8);
	assert_ok(access_register(rig, SETTING, SET, PORT_TYPE, 2, 0x102));
	assert_int_equal(protocols_after_reset(rig), 3);
	hca_api.reset(rig->hca);
	assert_int_equal(protocols_after_reset(rig), 2);
	assert_ok(access_register(rig, SETTING, GET, PORT_TYPE, 2, 0));
	assert_int_equal(rig->result, 0x102);
	assert_int_equal(access_register(rig, SETTING, GET, PORT_TYPE, 1, 0), 8);
	assert_ok(command(rig, QUERY_DEFAULTS, 2, 0, 0));
	assert_int_equal(mailbox_word(rig, 4) >> 25 & 3, 3);

	assert_ok(access_register(rig, ERASE_SETTINGS, SET, 0, 0, 0));
	hca_api.reset(rig->hca);
	assert_int_equal(protocols_after_reset(rig), 3);
	assert_int_equal(rig_counter(rig, "flash.settings-stored"), 2);
}

TEST(a_setting_that_the_model_cannot_have_is_refused)
{
	struct rig *rig = rig_fresh("ports=1");

	assert_ok(command(rig, QUERY_DEFAULTS, 0, 0, 0));
	assert_int_equal(mailbox_word(rig, 4), 0x3300);
	assert_ok(access_register(rig, SETTING, SET, BAR_SIZE, 0, 3));
	assert_int_equal(access_register(rig, SETTING, SET, BAR_SIZE, 0, 4), 7);
	assert_int_equal(access_register(rig, SETTING, SET, SRIOV, 0, 0x80000001), 7);
	assert_int_equal(access_register(rig, SETTING, SET, PORT_TYPE, 1, 0), 7);
	assert_int_equal(access_register(rig, SETTING, SET, PORT_TYPE, 2, 1), 7);
	assert_int_equal(command(rig, QUERY_DEFAULTS, 2, 0, 0), 0x03);
}

static u32 total_vfs(struct rig *rig)
{
	return rig_config_read(rig, HCA_CAP_SRIOV + 0x0e, 2);
}

TEST(the_stored_count_of_vfs_applies_at_power_on)
{
	struct rig *rig = rig_fresh("vfs=8");

	assert_ok(command(rig, QUERY_DEFAULTS, 0, 0, 0));
	assert_int_equal(mailbox_word(rig, 4), 0x80003308);
	assert_int_equal(access_register(rig, SETTING, SET, SRIOV, 0, 0x80000009), 7);
	assert_ok(access_register(rig, SETTING, SET, SRIOV, 0, 0x80000003));
	rig_run(1000 * MS);
	assert_int_equal(total_vfs(rig_reset(rig)), 8);
	hca_api.reset(rig->hca);
	assert_int_equal(total_vfs(rig), 3);

	assert_ok(access_register(rig_reset(rig), SETTING, SET, SRIOV, 0, 3));
	hca_api.reset(rig->hca);
	assert_int_equal(total_vfs(rig), 0);
}

TEST(no_reset_comes_while_a_setting_is_stored)
{
	struct rig *rig = rig_fresh("");

	describe_access(rig, SETTING, SET, PORT_TYPE, 1, 2);
	peek(rig, HCR_SEMAPHORE);
	post(rig, ACCESS_REG, 1, 0);
	rig_run(MS);
	rig_reset(rig);
	rig_expect(rig, "flash.6-reset-during-write");
	assert_int_equal(access_register(rig, SETTING, GET, PORT_TYPE, 1, 0), 8);
}

TEST(a_locked_card_serves_its_driver_and_opens_to_its_key)
{
	struct rig *rig = rig_open("locked=1,access-key=0x1122334455");

	assert_int_equal(peek(rig, CHIP_ID), 0xbad0cafe);
	poke(rig, GATEWAY, 0x409f2215);
	assert_int_equal(rig_counter(rig, "flash.transactions"), 0);
	assert_int_equal(command(rig, HARDWARE_ACCESS, 0, 0, 0x22334455), 0x03);
	assert_ok(command(rig, HARDWARE_ACCESS, 0, 0, 0x1122334455));
	assert_int_equal(peek(rig, CHIP_ID), 0x1f5);
	assert_ok(command(rig, HARDWARE_ACCESS, 1, 0, 0));
	assert_int_equal(peek(rig, SESSION_SEMAPHORE), 0xbad0cafe);
	assert_int_equal(command(rig_fresh(""), HARDWARE_ACCESS, 1, 0, 0), 0x09);
}
