#include "queue/progress.h"
#include "suite.h"

static struct mark at(uint64_t commands)
{
	return (struct mark){ commands, 100 * commands };
}

START_TEST(in_order_one_command_proves_those_before_it)
{
	struct progress progress = { .out_of_order = false };

	progress_prove(&progress, at(60), PROOF_ONE, at(100));
	progress_prove(&progress, at(20), PROOF_ONE, at(100));
	ck_assert_uint_eq(progress_bound(&progress, 100), 40);
	ck_assert_uint_eq(progress_passed(&progress).bytes, 6000);
	ck_assert_uint_eq(progress.peak_bound, 100);
}

START_TEST(a_cancelled_command_proves_nothing)
{
	struct progress progress = { .out_of_order = false };

	progress_prove(&progress, at(60), PROOF_FAILED, at(100));
	ck_assert_uint_eq(progress_bound(&progress, 100), 100);
	ck_assert_uint_eq(progress.passed, 60);
}

START_TEST(out_of_order_a_command_proves_only_itself)
{
	struct progress progress = { .out_of_order = true };

	progress_prove(&progress, at(100), PROOF_ONE, at(100));
	progress_prove(&progress, at(100), PROOF_AGAIN, at(100));
	ck_assert_uint_eq(progress_bound(&progress, 100), 99);
	ck_assert_uint_eq(progress.passed, 0);
}

START_TEST(out_of_order_nothing_is_counted_twice)
{
	struct progress progress = { .out_of_order = true };

	progress_prove(&progress, at(5), PROOF_ONE, at(100));
	progress_prove(&progress, at(50), PROOF_ALL_BEFORE, at(100));
	progress_prove(&progress, at(6), PROOF_ONE, at(100));
	ck_assert_uint_eq(progress_bound(&progress, 100), 50);
	for (uint64_t i = 100; i > 50; i--)
		progress_prove(&progress, at(i), PROOF_ONE, at(100));
	ck_assert_uint_eq(progress.proven, 100);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, in_order_one_command_proves_those_before_it);
	tcase_add_test(tests, a_cancelled_command_proves_nothing);
	tcase_add_test(tests, out_of_order_a_command_proves_only_itself);
	tcase_add_test(tests, out_of_order_nothing_is_counted_twice);
}
