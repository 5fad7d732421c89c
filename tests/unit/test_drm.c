/* Files of the form that the kernel's drm-usage-stats.rst and its KFD driver give. They are written
 * for this test, and come from no card. */
#include "cli/gauge/sources.h"
#include "suite.h"

#define ROOT "data/system"

static struct gauge_reading read_card(uint32_t bus, pid_t pid, bool is_outermost)
{
	return drm_read(ROOT, &(struct card_identity){ GAUGE_DRM, .pci = { 0, bus, 0, 0 } }, pid,
	                is_outermost);
}

START_TEST(each_client_of_the_card_counts_once)
{
	ck_assert_uint_eq(read_card(3, 10, true).own_bytes, 64 * MIB + 2048 * KIB + 4096);
	ck_assert_uint_eq(read_card(4, 10, true).own_bytes, 300 * MIB);
}
END_TEST

START_TEST(amd_has_an_older_key_and_totals)
{
	struct gauge_reading reading = read_card(10, 11, false);

	ck_assert_uint_eq(reading.own_bytes, 2048 * KIB);
	ck_assert(reading.has_totals);
	ck_assert_uint_eq(reading.free_bytes, 7 * GIB);
}
END_TEST

START_TEST(kfd_counts_only_where_ids_are_the_kernel_s)
{
	ck_assert_uint_eq(read_card(10, 11, true).own_bytes, 512 * MIB);
	ck_assert_uint_eq(read_card(10, 12, true).own_bytes, MIB);
	ck_assert_uint_eq(read_card(10, 12, false).answer, GAUGE_UNLISTED);
}
END_TEST

START_TEST(a_client_without_figures_is_no_reading)
{
	ck_assert_uint_eq(read_card(5, 10, true).answer, GAUGE_UNLISTED);
	ck_assert_uint_eq(read_card(3, 99, true).answer, GAUGE_UNLISTED);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_client_of_the_card_counts_once);
	tcase_add_test(tests, amd_has_an_older_key_and_totals);
	tcase_add_test(tests, kfd_counts_only_where_ids_are_the_kernel_s);
	tcase_add_test(tests, a_client_without_figures_is_no_reading);
}
