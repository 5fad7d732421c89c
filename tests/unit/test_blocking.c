/* Which of a thread's calls read the clock. */
#include "core/blocking.h"
#include "os/clock.h"
#include "suite.h"

#define CALLS 6400
#define HOUR_NS (3600 * SECOND_NS)

static struct thread thread;

static unsigned timed_calls(void)
{
	unsigned timed = 0;

	for (unsigned i = 0; i < CALLS; i++) {
		blocking_begin(&thread);
		timed += thread.call_ns > CALL_FOUND;
	}
	return timed;
}

START_TEST(all_are_timed_after_a_slow_one_unless_it_is_excused)
{
	thread.vigil_end_ns = clock_now_ns() + HOUR_NS;
	ck_assert_uint_eq(timed_calls(), CALLS);
	blocking_excuse(&thread);

	unsigned timed = timed_calls();

	ck_assert_uint_ge(timed, CALLS / 97);
	ck_assert_uint_le(timed, CALLS / 33 + 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, all_are_timed_after_a_slow_one_unless_it_is_excused);
}
