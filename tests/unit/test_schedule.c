#include "suite.h"

#include "kernels/schedule.h"

#include <string.h>

static struct schedule schedule;
static struct profile_queue queues[3];
static struct profile profile;

static void start(void)
{
	memset(&schedule, 0, sizeof schedule);
	for (size_t i = 0; i < ARRAY_LENGTH(queues); i++)
		queues[i].id = i + 1;
	profile = (struct profile){ .queues = queues, .queue_count = ARRAY_LENGTH(queues) };
}

static void add(struct timed_command *commands, size_t count)
{
	schedule_add(&schedule, commands, count, count);
	schedule_report(&schedule, &profile);
}

static uint64_t random_below(uint64_t *state, uint64_t bound)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (*state >> 33) % bound;
}

/* Commands of one queue overlap each other too, as they may out of order. */
START_TEST(busy_times_and_overlaps_equal_a_count_of_every_nanosecond)
{
	struct timed_command commands[90];
	unsigned running[4200] = { 0 };
	uint64_t ticks[8] = { 0 }; /* in which at least this set of queues ran */
	uint64_t seed = _i;

	start();
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
		uint64_t begin = 1 + random_below(&seed, 4000);

		commands[i] = (struct timed_command){ .queue = 1 + i % 3,
			                              .start_ns = begin,
			                              .end_ns = begin + random_below(&seed, 150) };
		for (uint64_t ns = begin; ns < commands[i].end_ns; ns++)
			running[ns] |= 1U << i % 3;
	}
	for (size_t ns = 0; ns < ARRAY_LENGTH(running); ns++)
		for (unsigned set = 1; set < ARRAY_LENGTH(ticks); set++)
			ticks[set] += (running[ns] & set) == set;
	schedule_add(&schedule, commands, 90, 40);
	add(commands + 40, 50);

	for (size_t i = 0; i < 3; i++)
		ck_assert_int_eq(queues[i].busy_ns, ticks[1U << i]);
	ck_assert_uint_eq(profile.timing.pair_count, 3);
	ck_assert_uint_eq(profile.timing.late_commands, 0);
	for (size_t i = 0; i < 3; i++) {
		const struct profile_pair *pair = &profile.timing.pairs[i];

		ck_assert_uint_eq(
			pair->overlap_ns,
			ticks[1U << (pair->first_queue - 1) | 1U << (pair->second_queue - 1)]);
	}
}
END_TEST

/* The first runs from 100 to 200, on a device that holds 10 of its groups. */
static const struct {
	uint64_t first_groups;
	struct timed_command second;
	enum turn_cause cause;
} turns[] = {
	{ 1, { .start_ns = 210, .after_event = true }, TURN_DEPENDENCY },
	{ 50, { .start_ns = 210, .groups = 1, .after_event = true }, TURN_DEPENDENCY },
	{ 1, { .queued_ns = 205, .start_ns = 210, .after_wait = true }, TURN_HOST_WAIT },
	{ 50, { .start_ns = 195, .groups = 1 }, TURN_DEVICE_FULL },
	{ 50, { .start_ns = 101, .groups = 1 }, TURN_DEVICE_FULL },
	{ 1, { .start_ns = 210, .groups = 1, .after_wait = true }, TURN_UNKNOWN },
	{ 1, { .queued_ns = 205, .start_ns = 210 }, TURN_CAUSES },
	{ 1, { .start_ns = 101, .groups = 1, .after_event = true }, TURN_CAUSES },
	{ 50, { .start_ns = 101 }, TURN_CAUSES },
	{ 1, { .device = queues, .start_ns = 210, .after_event = true }, TURN_CAUSES },
};

START_TEST(a_turn_gets_its_one_cause)
{
	struct timed_command commands[] = {
		turns[_i].second,
		{ .queue = 1,
		  .start_ns = 100,
		  .end_ns = 200,
		  .groups = turns[_i].first_groups,
		  .resident_groups = 10 },
	};

	start();
	commands[0].queue = 2;
	commands[0].end_ns = 310;
	add(commands, 2);
	for (enum turn_cause cause = 0; cause < TURN_CAUSES; cause++)
		ck_assert_uint_eq(schedule.pairs[0].turns[cause].count, cause == turns[_i].cause);
}
END_TEST

START_TEST(a_late_command_is_counted_and_adds_no_false_overlap)
{
	start();
	add(&(struct timed_command){ .queue = 1, .start_ns = 500, .end_ns = 600 }, 1);
	add(&(struct timed_command){ .queue = 2, .start_ns = 100, .end_ns = 200 }, 1);
	ck_assert_uint_eq(profile.timing.late_commands, 1);
	ck_assert_uint_eq(profile.timing.pair_count, 0);
	ck_assert_uint_eq(profile.timing.duration_ns, 500);
	ck_assert_int_eq(queues[1].busy_ns, 100);
}
END_TEST

START_TEST(a_long_run_keeps_every_command_in_a_bounded_number_of_spans)
{
	uint64_t commands = 0;

	start();
	for (uint64_t i = 0; i < 200000; i++)
		add(&(struct timed_command){ .queue = 1 + i % 2,
		                             .name = "k",
		                             .start_ns = i * 1000,
		                             .end_ns = i * 1000 + 700 },
		    1);
	for (size_t i = 0; i < profile.timing.span_count; i++)
		commands += profile.timing.spans[i].commands;
	ck_assert_uint_eq(commands, 200000);
	ck_assert_uint_gt(profile.timing.span_count, SPANS_MAX / 4);
	ck_assert_int_eq(queues[0].busy_ns, 100000 * 700);
}
END_TEST

START_TEST(a_queue_that_lost_its_lane_has_no_busy_time)
{
	start();
	for (uint64_t i = 0; i <= 3 * SPANS_MAX; i++)
		add(&(struct timed_command){ .queue = 1 + i % (3 * SPANS_MAX),
		                             .start_ns = i * 10,
		                             .end_ns = i * 10 + 5 },
		    1);
	ck_assert_int_eq(queues[0].busy_ns, PROFILE_UNKNOWN);
	ck_assert_uint_eq(profile.timing.span_count, SPANS_MAX);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, busy_times_and_overlaps_equal_a_count_of_every_nanosecond, 0,
	                    20);
	tcase_add_loop_test(tests, a_turn_gets_its_one_cause, 0, ARRAY_LENGTH(turns));
	tcase_add_test(tests, a_late_command_is_counted_and_adds_no_false_overlap);
	tcase_add_test(tests, a_long_run_keeps_every_command_in_a_bounded_number_of_spans);
	tcase_add_test(tests, a_queue_that_lost_its_lane_has_no_busy_time);
}
