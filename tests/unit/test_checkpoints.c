#include "queue/checkpoint.h"
#include "suite.h"

static struct checkpoints all;
static struct checkpoint points[4];

/* At 50, 100, 150 and 200 commands of 10 bytes. */
static void add_four(void)
{
	for (uint64_t i = 1; i <= 4; i++) {
		points[i - 1].mark = (struct mark){ 50 * i, 500 * i };
		checkpoints_append(&all, &points[i - 1], (struct mark){ 0 });
	}
}

START_TEST(a_stride_varies_and_is_never_longer_than_stated)
{
	uint64_t shortest = UINT64_MAX;

	checkpoints_start(&all);
	for (uint64_t commands = 0; commands < 100000; commands = all.next_at) {
		checkpoints_schedule(&all, commands, 800);
		ck_assert_uint_le(all.next_at - commands, all.longest_stride);
		shortest = min_u64(shortest, all.next_at - commands);
	}
	ck_assert_uint_eq(all.longest_stride, 64);
	ck_assert(shortest >= 48 && shortest < 64);
}

START_TEST(large_commands_bring_the_next_one_nearer)
{
	checkpoints_schedule(&all, 0, MIB);
	ck_assert_uint_le(all.next_at, 5);
	checkpoints_schedule(&all, 0, 800);
	checkpoints_note_bulk(&all, 4 * MIB);
	ck_assert(checkpoint_is_due(&all, 0));
}

START_TEST(out_of_order_each_stands_for_its_own_stride)
{
	add_four();
	checkpoints_remove(&all, &points[3]);
	ck_assert_uint_eq(
		checkpoints_pending(&all, (struct mark){ 210, 2100 }, (struct mark){ 0 }).count,
		160);
	ck_assert_uint_eq(checkpoints_passed(&all).commands, 0);
	checkpoints_remove(&all, &points[0]);
	ck_assert_uint_eq(checkpoints_passed(&all).bytes, 500);
}

START_TEST(one_that_is_lent_is_neither_lent_nor_taken_again)
{
	add_four();
	ck_assert_ptr_eq(checkpoints_lend(&all, false), &points[0]);
	ck_assert_ptr_null(checkpoints_lend(&all, false));
	ck_assert_ptr_eq(checkpoints_take_passed(&all, 100), &points[1]);
	ck_assert_ptr_null(checkpoints_take_passed(&all, 100));
}

START_TEST(roving_meets_each_of_the_others_in_turn)
{
	add_four();
	for (size_t i = 0; i < 9; i++) {
		struct checkpoint *lent = checkpoints_lend(&all, true);

		ck_assert_ptr_eq(lent, &points[1 + i % 3]);
		checkpoints_take_back(lent);
	}
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_stride_varies_and_is_never_longer_than_stated);
	tcase_add_test(tests, large_commands_bring_the_next_one_nearer);
	tcase_add_test(tests, out_of_order_each_stands_for_its_own_stride);
	tcase_add_test(tests, one_that_is_lent_is_neither_lent_nor_taken_again);
	tcase_add_test(tests, roving_meets_each_of_the_others_in_turn);
}
