// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ring geometry, which must agree with what the provider works out for itself. */

#include <hermon/obj/geometry.h>
#include "card.h"

static void send_rings_hold_the_request_and_the_headroom(void **state)
{
	static const u32 before_data[] = {
		[LAYOUT_RC] = 32, [LAYOUT_UC] = 32, [LAYOUT_UD] = 64, [LAYOUT_UD_LSO] = 192,
		[LAYOUT_MLX] = 128,
	};
	static const u32 requests[] = { 0, 1, 15, 16, 31, 32, 1000, 16351 };
	struct hermon_caps caps = card();
	struct hermon_geometry geometry;

	for (size_t layout = 0; layout < ARRAY_SIZE(before_data); layout++) {
		for (u32 n = 0; n < ARRAY_SIZE(requests) * 33; n++) {
			u32 wanted = requests[n / 33], sges = n % 33;

			assert_true(hermon_geometry_send(&geometry, &caps, layout, wanted, sges));
			assert_in_range(geometry.shift, 6, 10);
			assert_in_range(geometry.room, max(wanted, 1), 16351);
			assert_in_range(geometry.sges, sges, 32);
			assert_true(is_power_of_2(geometry.wqes) && geometry.wqes <= 16384);
			assert_true((geometry.wqes - geometry.room - 1) << geometry.shift >= 2048);
			assert_true(before_data[layout] + 16 * geometry.sges <=
				    min(1U << geometry.shift, 1008));
		}
	}
}

static void an_rc_slot_fits_masked_compare_and_swap(void **state)
{
	struct hermon_caps caps = card();
	struct hermon_geometry geometry;

	assert_true(hermon_geometry_send(&geometry, &caps, LAYOUT_RC, 1, 1));
	assert_int_equal(geometry.shift, 7);
}

static void receive_rings_round_as_the_provider_does(void **state)
{
	struct hermon_caps caps = card();
	struct hermon_geometry geometry;

	assert_true(hermon_geometry_recv(&geometry, &caps, 100, 3));
	assert_int_equal(geometry.wqes, 128);
	assert_int_equal(geometry.room, 128);
	assert_int_equal(geometry.sges, 4);
	assert_int_equal(geometry.shift, 6);
	assert_true(hermon_geometry_recv(&geometry, &caps, 0, 0));
	assert_int_equal(hermon_geometry_bytes(&geometry), 16);

	assert_true(hermon_geometry_srq(&geometry, &caps, 128, 4));
	assert_int_equal(geometry.wqes, 256);
	assert_int_equal(geometry.room, 255);
	assert_int_equal(geometry.shift, 7);
	assert_true(hermon_geometry_srq(&geometry, &caps, 16383, 0));
	assert_int_equal(geometry.wqes, 16384);
	assert_int_equal(geometry.shift, 5);
}

static void the_larger_stride_comes_first(void **state)
{
	struct hermon_geometry send = { .wqes = 64, .shift = 6 }, recv = { .wqes = 8, .shift = 6 };

	assert_int_equal(hermon_geometry_place(&send, &recv), 4096 + 512);
	assert_int_equal(send.offset, 0);
	assert_int_equal(recv.offset, 4096);
	recv.shift = 7;
	assert_int_equal(hermon_geometry_place(&send, &recv), 4096 + 1024);
	assert_int_equal(send.offset, 1024);
	assert_int_equal(recv.offset, 0);
}

static void requests_past_a_limit_are_refused(void **state)
{
	struct hermon_caps caps = card();
	struct hermon_geometry geometry;

	assert_false(hermon_geometry_send(&geometry, &caps, LAYOUT_RC, 16352, 1));
	assert_false(hermon_geometry_send(&geometry, &caps, LAYOUT_RC, 1, 33));
	assert_false(hermon_geometry_send(&geometry, &caps, LAYOUT_RC, ~0U, ~0U));
	assert_false(hermon_geometry_recv(&geometry, &caps, 16352, 1));
	assert_false(hermon_geometry_recv(&geometry, &caps, 1, 33));
	assert_false(hermon_geometry_srq(&geometry, &caps, 16384, 1));
	assert_false(hermon_geometry_srq(&geometry, &caps, 1, 32));
	assert_false(hermon_geometry_srq(&geometry, &caps, ~0U, 1));

	for (u32 n = 0; n < 256 * 256; n++) {
		u32 log_wqes = n / 256, shift = n % 256;

		assert_int_equal(hermon_geometry_user_send(&geometry, &caps, log_wqes, shift),
				 log_wqes <= 14 && shift >= 6 && shift <= 10);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(send_rings_hold_the_request_and_the_headroom),
		cmocka_unit_test(an_rc_slot_fits_masked_compare_and_swap),
		cmocka_unit_test(receive_rings_round_as_the_provider_does),
		cmocka_unit_test(the_larger_stride_comes_first),
		cmocka_unit_test(requests_past_a_limit_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
