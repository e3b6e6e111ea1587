// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The arithmetic of ICM, the MTT and the UARs. It is built once for each size of host page. */
#include "machine.h"

#define CARD_PAGES	(PAGE_SIZE / CARD_PAGE)
#define MTTS_PER_PAGE	(PAGE_SIZE / 8)
#define MTT		(&mem.profile.tables[TABLE_MTT])

static u64 entry_address(const struct hermon_table *table, u64 index)
{
	return table->base + index * table->entry_bytes;
}

static void assert_backed(const struct hermon_table *table, u64 first, u64 count)
{
	u64 start = entry_address(table, first), end = entry_address(table, first + count);

	for (u64 at = start; at < end; at = (at | (CARD_PAGE - 1)) + 1) {
		assert_non_null(card_sees_icm(at));
		assert_ptr_equal(card_sees_icm(at), hermon_icm_pointer(&mem.icm, at));
	}
}

static void what_the_firmware_reserves_is_backed_and_no_more(void **state)
{
	unsigned long pages = 0;

	for (int id = 0; id < HERMON_TABLES; id++) {
		const struct hermon_table *table = &mem.profile.tables[id];

		assert_backed(table, 0, table->pinned);
		pages += DIV_ROUND_UP((u64)table->pinned * table->entry_bytes, PAGE_SIZE);
	}
	assert_int_equal(machine.mapped[ICM], pages * CARD_PAGES);
}

static void the_last_entry_of_each_table_costs_one_host_page(void **state)
{
	unsigned long before = machine.mapped[ICM];

	for (int id = 0; id < HERMON_TABLES; id++) {
		const struct hermon_table *table = &mem.profile.tables[id];
		u32 last = hermon_table_entries(table) - 1;
		bool backed = card_sees_icm(entry_address(table, last));

		assert_int_equal(hermon_icm_get(&mem.icm, table, last, 1, GFP_KERNEL), 0);
		assert_backed(table, last, 1);
		assert_int_equal(machine.mapped[ICM] - before, backed ? 0 : CARD_PAGES);
		hermon_icm_put(&mem.icm, table, last, 1);
		let_time_pass();
		assert_int_equal(machine.mapped[ICM], before);
	}
}

static void a_host_page_stays_until_its_last_entry_goes(void **state)
{
	const u32 page = 5 * MTTS_PER_PAGE, last = page + MTTS_PER_PAGE - 1;
	unsigned long before = machine.mapped[ICM];

	assert_int_equal(hermon_icm_get(&mem.icm, MTT, page - 1, 2, GFP_KERNEL), 0);
	assert_int_equal(hermon_icm_get(&mem.icm, MTT, last, 2, GFP_KERNEL), 0);
	assert_int_equal(machine.mapped[ICM] - before, 3 * CARD_PAGES);
	hermon_icm_put(&mem.icm, MTT, page - 1, 2);
	let_time_pass();
	assert_null(card_sees_icm(entry_address(MTT, page - 1)));
	assert_backed(MTT, page, MTTS_PER_PAGE + 1);
	hermon_icm_put(&mem.icm, MTT, last, 2);
	let_time_pass();
	assert_int_equal(machine.mapped[ICM], before);
}

/* As the card does it, from the two words of a queue's context. */
static void *card_translates(const struct hermon_mtt *mtt, u64 offset)
{
	u64 pointer = hermon_mtt_pointer(mtt);
	u64 run, page_bytes, entry;

	run = pointer % BIT(40);
	page_bytes = CARD_PAGE << (pointer >> 56);
	entry = be64toh(*(u64 *)card_sees_icm(MTT->base + run + offset / page_bytes * 8));
	assert_int_equal(entry % page_bytes, 1);
	return card_sees_bus(entry - 1 + offset % page_bytes);
}

static void check_buffer(size_t bytes)
{
	struct hermon_buf buf = {};

	assert_int_equal(hermon_buf_alloc(&hdev, NULL, &buf, bytes), 0);
	for (size_t at = 0; at < bytes; at += CARD_PAGE - 64)
		assert_ptr_equal(card_translates(&buf.mtt, at), hermon_buf_at(buf.pages, at));
	*(u8 *)card_translates(&buf.mtt, bytes - 1) = 1;
	hermon_buf_free(&hdev, NULL, &buf);
}

static void card_and_host_agree_on_where_a_buffer_is(void **state)
{
	static const size_t sizes[] = { 64, 4096, 4097, 0x5000, 0x10000, 0x10040, 0x30000, 1 << 21 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		machine.largest_block = SIZE_MAX;
		check_buffer(sizes[i]);
		machine.largest_block = PAGE_SIZE;
		check_buffer(sizes[i]);
	}
}

static void check_run(size_t pages)
{
	const u64 first_page = BIT(53);
	struct hermon_mtt_writer writer;
	struct hermon_mtt mtt;

	assert_int_equal(hermon_mtt_alloc(&hdev, NULL, &mtt, pages, PAGE_SHIFT), 0);
	assert_int_equal(hermon_mtt_begin(&hdev, NULL, &mtt, &writer), 0);
	for (size_t i = 0; i < pages; i++)
		hermon_mtt_write(&writer, first_page + i * 3 * PAGE_SIZE);
	for (size_t i = 0; i < pages; i++)
		assert_ptr_equal(card_translates(&mtt, i * PAGE_SIZE),
				 card_sees_bus(first_page + i * 3 * PAGE_SIZE));
	hermon_mtt_free(&hdev, NULL, &mtt);
}

static void a_run_may_start_and_end_anywhere_in_a_host_page(void **state)
{
	const size_t to_boundary = MTTS_PER_PAGE - MTT->pinned;

	for (size_t before = to_boundary - 1; before <= to_boundary + 1; before++) {
		struct hermon_mtt padding;

		assert_int_equal(hermon_mtt_alloc(&hdev, NULL, &padding, before, PAGE_SHIFT), 0);
		check_run(1);
		for (size_t pages = 2 * MTTS_PER_PAGE - 1; pages <= 2 * MTTS_PER_PAGE + 1; pages++)
			check_run(pages);
		hermon_mtt_free(&hdev, NULL, &padding);
	}
}

static void a_run_beyond_4_gib_of_the_table_keeps_its_high_bits(void **state)
{
	struct hermon_range padding;
	struct hermon_mtt mtt;

	hermon_tables_stop(&hdev);
	assert_null(hermon_profile_make(&mem.profile, &hdev.caps, BIT(46 - PAGE_SHIFT),
					PAGE_SHIFT));
	assert_int_equal(hermon_tables_start(&hdev), 0);
	assert_true(hermon_range_get(&mem.mtts, &padding, BIT(31) - MTT->pinned - 100, 1,
				     U32_MAX));
	check_run(100);
	assert_int_equal(hermon_mtt_alloc(&hdev, NULL, &mtt, 101, PAGE_SHIFT), -ENOMEM);
	assert_int_equal(hermon_mtt_alloc(&hdev, NULL, &mtt, BIT(32) + 1, PAGE_SHIFT), -ENOMEM);
}

static void the_mtt_can_map_all_memory_twice(void **state)
{
	assert_true((u64)hermon_resource_limit(&hdev, RESOURCE_MTTS) / 16 * 15 * PAGE_SIZE >= 2 * BIT(36));
}

enum { FIRST_NUMBER = 7, NUMBERS = 3000, RANGES = 200 };

static int first_fit(const bool *taken, u32 count)
{
	for (u32 at = 0, gap = 0; at < NUMBERS; at++) {
		gap = taken[at] ? 0 : gap + 1;
		if (gap == count)
			return at + 1 - count;
	}
	return -1;
}

static void ranges_are_first_fit_through_any_history(void **state)
{
	struct hermon_range all[RANGES] = {};
	bool taken[NUMBERS] = {};
	struct hermon_ranges ranges;
	unsigned int seed = PAGE_SHIFT, refusals = 0;

	hermon_ranges_init(&ranges, FIRST_NUMBER, NUMBERS);
	for (int round = 0; round < 20000; round++) {
		struct hermon_range *range = &all[rand_r(&seed) % RANGES];
		struct hermon_range *other = &all[rand_r(&seed) % RANGES];
		u32 count = 1 + rand_r(&seed) % 70;

		if (range->count && !other->count && round % 4 == 0) {
			hermon_range_move(&ranges, other, range);
			*range = (struct hermon_range){};
		} else if (range->count) {
			memset(&taken[range->first - FIRST_NUMBER], false, range->count);
			hermon_range_put(&ranges, range);
			*range = (struct hermon_range){};
		} else if (hermon_range_get(&ranges, range, count, 1, U32_MAX)) {
			assert_int_equal(range->first, FIRST_NUMBER + first_fit(taken, count));
			memset(&taken[range->first - FIRST_NUMBER], true, count);
		} else {
			assert_int_equal(first_fit(taken, count), -1);
			refusals++;
		}
	}
	assert_int_not_equal(refusals, 0);
}

static void fast_registration_runs_are_aligned_powers_of_two(void **state)
{
	static const u32 sizes[][2] = { { 1, 1 }, { 3, 4 }, { 256, 256 }, { 5, 8 }, { 511, 512 } };
	struct hermon_mtt odd[ARRAY_SIZE(sizes)], fast[ARRAY_SIZE(sizes)];
	u32 lowest;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		assert_int_equal(hermon_mtt_alloc(&hdev, NULL, &odd[i], 3, PAGE_SHIFT), 0);
		assert_int_equal(hermon_mtt_alloc_fast(&hdev, &fast[i], sizes[i][0]), 0);
		assert_int_equal(fast[i].range.count, sizes[i][1]);
		assert_int_equal(fast[i].range.first % sizes[i][1], 0);
	}
	lowest = odd[0].range.first;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		hermon_mtt_free(&hdev, NULL, &odd[i]);
		hermon_mtt_free(&hdev, NULL, &fast[i]);
	}
	/* The padding has come back too. */
	assert_int_equal(hermon_mtt_alloc(&hdev, NULL, odd, 2000, PAGE_SHIFT), 0);
	assert_int_equal(odd->range.first, lowest);
}

static void blocks_that_are_not_aligned_on_the_bus_are_not_used(void **state)
{
	machine.skew = PAGE_SIZE;
	check_buffer(1 << 21);
	assert_int_equal(hermon_firmware_area_map(&hdev), 0);
	hermon_firmware_area_unmap(&hdev);
}

static void an_area_that_was_refused_is_not_unmapped(void **state)
{
	int step = 0;

	do {
		machine.fault = ++step;
		if (!hermon_auxiliary_map(&hdev))
			hermon_auxiliary_unmap(&hdev);
		assert_int_equal(machine.mapped[AUXILIARY], 0);
	} while (!machine.fault);
}

static u32 take_all(struct hermon_account *account)
{
	u32 count = 0;

	while (!hermon_charge(&hdev, RESOURCE_PDS, account, 1))
		count++;
	return count;
}

static void each_user_leaves_something_to_the_next(void **state)
{
	struct hermon_account first = {}, second = {}, third = {}, root = {};

	hermon_quota_init(&hdev, RESOURCE_PDS, "PDs", 1600);
	assert_int_equal(take_all(&first), 1500);
	assert_int_equal(take_all(&second), 50);
	assert_int_equal(take_all(&third), 25);
	hermon_uncharge(&hdev, RESOURCE_PDS, &second, 50);
	assert_int_equal(take_all(&first), 0);
	privileged = true;
	assert_int_equal(take_all(&root), 75);
}

static void no_process_can_place_a_run_in_the_kernels_part(void **state)
{
	struct hermon_account root = {};
	struct hermon_range padding;
	struct hermon_mtt mtt;

	privileged = true;
	assert_true(hermon_range_get(&mem.mtts, &padding, hermon_resource_limit(&hdev, RESOURCE_MTTS) - 10, 1, U32_MAX));
	assert_int_equal(hermon_mtt_alloc(&hdev, &root, &mtt, 11, PAGE_SHIFT), -ENOMEM);
	assert_int_equal(root.held[RESOURCE_MTTS], 0);
	assert_int_equal(hermon_mtt_alloc(&hdev, &root, &mtt, 10, PAGE_SHIFT), 0);
	check_run(1000);
}

static void areas_are_rounded_up_to_host_pages(void **state)
{
	for (size_t largest = PAGE_SIZE; largest <= BIT(20); largest *= 4) {
		machine.largest_block = largest;
		assert_int_equal(hermon_firmware_area_map(&hdev), 0);
		assert_int_equal(hermon_auxiliary_map(&hdev), 0);
		assert_int_equal(machine.mapped[FIRMWARE_AREA], ALIGN(AREA_PAGES, CARD_PAGES));
		assert_int_equal(machine.mapped[AUXILIARY], ALIGN(AUXILIARY_PAGES, CARD_PAGES));
		hermon_auxiliary_unmap(&hdev);
		hermon_firmware_area_unmap(&hdev);
	}
}

/* The run is longer than one mapping command takes, and has a backed page in its middle. */
static void a_failure_at_any_step_gives_every_page_back(void **state)
{
	const u32 middle = 40 * MTTS_PER_PAGE;
	struct hermon_mtt mtt;
	size_t before;
	int step = 0;

	machine.largest_block = PAGE_SIZE;
	assert_int_equal(hermon_icm_get(&mem.icm, MTT, middle, 1, GFP_KERNEL), 0);
	before = machine.dma_bytes;
	do {
		let_time_pass();
		assert_int_equal(machine.dma_bytes, before);
		assert_int_equal(machine.mapped[ICM] * CARD_PAGE, before);
		machine.fault = ++step;
	} while (hermon_mtt_alloc(&hdev, NULL, &mtt, middle + 3 * MTTS_PER_PAGE, PAGE_SHIFT));
	/* Only the try whose fault came too late may succeed. */
	assert_true(step > 1 && machine.fault);
	assert_backed(MTT, mtt.range.first, mtt.range.count);
}

static void a_qp_number_comes_with_all_five_entries(void **state)
{
	static const int tables[] = { TABLE_QP_CMPT, TABLE_QPC, TABLE_AUXC, TABLE_ALTC, TABLE_RDMARC };

	for (int i = 0; i < 1100; i++) {
		u32 number;

		assert_int_equal(hermon_number_get(&hdev, RESOURCE_QPS, NULL, &number), 0);
		for (size_t j = 0; j < ARRAY_SIZE(tables); j++)
			assert_backed(&mem.profile.tables[tables[j]], number, 1);
	}
}

static void the_kernel_maps_the_eq_doorbells_and_its_own_uar(void **state)
{
	assert_int_equal(hermon_doorbells_map(&hdev), 0);
	assert_int_equal(hermon_kernel_uar(&hdev) - mem.doorbells, 128 * CARD_PAGE);
	assert_int_equal(hermon_uar_number(&hdev, mem.profile.first_uar_page), 128);
	assert_int_equal(machine.mapped_bar_bytes, 128 * CARD_PAGE + PAGE_SIZE);
	hermon_doorbells_unmap(&hdev);
}

/* Two UARs in one host page would let one process ring the other's queues. */
static void each_process_has_host_pages_of_its_own_in_the_bar(void **state)
{
	const u64 area = 4 << 20;
	u64 next = 128 * CARD_PAGE + PAGE_SIZE;
	u32 page;

	for (; !hermon_number_get(&hdev, RESOURCE_UAR_PAGES, NULL, &page); next += PAGE_SIZE) {
		assert_int_equal(hermon_uar_number(&hdev, page) * CARD_PAGE, next);
		assert_int_equal(hermon_uar_address(&hdev, page, false), UAR_BAR_START + next);
		assert_int_equal(hermon_uar_address(&hdev, page, true),
				 UAR_BAR_START + area + next);
	}
	assert_int_equal(next, area);
}

static void reserved_uars_are_skipped_by_whole_host_pages(void **state)
{
	struct hermon_profile profile;

	hdev.caps.uars.reserved = 129;
	assert_null(hermon_profile_make(&profile, &hdev.caps, totalram_pages(), PAGE_SHIFT));
	assert_int_equal(hermon_uar_number(&hdev, profile.first_uar_page), 128 + CARD_PAGES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(what_the_firmware_reserves_is_backed_and_no_more),
		TEST(the_last_entry_of_each_table_costs_one_host_page),
		TEST(a_host_page_stays_until_its_last_entry_goes),
		TEST(card_and_host_agree_on_where_a_buffer_is),
		TEST(a_run_may_start_and_end_anywhere_in_a_host_page),
		TEST(a_run_beyond_4_gib_of_the_table_keeps_its_high_bits),
		TEST(the_mtt_can_map_all_memory_twice),
		TEST(ranges_are_first_fit_through_any_history),
		TEST(fast_registration_runs_are_aligned_powers_of_two),
		TEST(blocks_that_are_not_aligned_on_the_bus_are_not_used),
		TEST(an_area_that_was_refused_is_not_unmapped),
		TEST(each_user_leaves_something_to_the_next),
		TEST(no_process_can_place_a_run_in_the_kernels_part),
		TEST(areas_are_rounded_up_to_host_pages),
		TEST(a_failure_at_any_step_gives_every_page_back),
		TEST(a_qp_number_comes_with_all_five_entries),
		TEST(the_kernel_maps_the_eq_doorbells_and_its_own_uar),
		TEST(each_process_has_host_pages_of_its_own_in_the_bar),
		TEST(reserved_uars_are_skipped_by_whole_host_pages),
	};

	print_message("With pages of %lu KiB:\n", PAGE_SIZE >> 10);
	return cmocka_run_group_tests(tests, NULL, NULL) + test_numbers();
}
