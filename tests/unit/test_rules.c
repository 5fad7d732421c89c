/* The rules about memory, each on a profile made by hand. */
#include "profiles.h"
#include "suite.h"

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in \"%s\"", part, text)

static struct profile_pile pile;

static const char *detail(const char *label)
{
	for (size_t i = 0; i < profile.findings[0].detail_count; i++)
		if (strcmp(profile.findings[0].details[i].label, label) == 0)
			return profile.findings[0].details[i].text;
	return "";
}

static void keep_alive(enum object_kind kind, uint64_t count, uint64_t each_bytes)
{
	pile = (struct profile_pile){
		.site = { .id = 2, .count = count, .bytes = count * each_bytes },
		.created = count,
		.peak_count = count,
		.peak_bytes = count * each_bytes,
		.created_at_peak = count,
	};
	profile.objects[kind] = (struct profile_objects){
		.created = count,
		.live = count,
		.peak_live = count,
		.live_bytes = pile.site.bytes,
		.piles = &pile,
		.pile_count = 1,
	};
}

START_TEST(a_batch_must_pass_the_threshold)
{
	pile_up(8192, 8192, 800);
	ck_assert_str_eq(verdict(), "");
	pile_up(8193, 8193, 800);
	ck_assert_str_eq(verdict(), "unflushed-batch");
	pile_up(1024, 0, 64 * KIB);
	ck_assert_str_eq(verdict(), "");
	pile_up(1025, 0, 64 * KIB);
	ck_assert_str_eq(verdict(), "backlog");
}
END_TEST

START_TEST(the_first_kind_that_explains_a_batch_wins)
{
	pile_up(20000, 20000, 800);
	queue.pinned_bytes = 100 * MIB;
	queue.batch.pinned_buffers = 100;
	queue.batch.pins_grow = true;
	queue.batch.blocked = 20000;
	ck_assert_str_eq(verdict(), "blocked-queue");
	queue.batch.blocked = 0;
	ck_assert_str_eq(verdict(), "pinned-buffers");
	queue.batch.pins_grow = false;
	ck_assert_str_eq(verdict(), "unflushed-batch");
	queue.pinned_bytes = 0;
	ck_assert_str_eq(verdict(), "unflushed-batch");
	queue.unflushed = 0;
	ck_assert_str_eq(verdict(), "backlog");
}
END_TEST

START_TEST(an_event_that_holds_back_a_few_is_not_blamed_for_the_rest)
{
	pile_up(20000, 0, 800);
	queue.batch.blocked = 5;
	ck_assert_str_eq(verdict(), "backlog");
}
END_TEST

START_TEST(the_founding_case_gets_its_interval_and_its_question)
{
	kernel.max_work_items = 1;
	pile_up(56000, 56000, 88 * KIB);
	queue.batch.growth_bytes_per_s = queue.batch.taken_bytes_per_s = GIB;
	ck_assert_str_eq(verdict(), "unflushed-batch");
	assert_has(profile.findings[0].message, "4.7 GiB of host memory in 56,000 commands");
	assert_has(profile.findings[0].fix, "global size of 1");
	assert_has(profile.findings[0].fix, "every 700 commands to stay within 64.0 MiB");
	assert_has(detail("growth"), "about 8.0 s");
}
END_TEST

START_TEST(only_memory_that_is_taken_is_forecast_to_run_out)
{
	pile_up(56000, 56000, 88 * KIB);
	queue.batch.growth_bytes_per_s = GIB;
	verdict();
	ck_assert_ptr_null(strstr(detail("growth"), "would last"));
	queue.batch.taken_bytes_per_s = GIB / 4;
	verdict();
	assert_has(detail("growth"), "about 32");
}
END_TEST

START_TEST(a_bound_is_worded_as_one)
{
	pile_up(10671, 20000, 800);
	queue.depth_basis = DEPTH_UPPER_BOUND;
	verdict();
	assert_has(profile.findings[0].message, "up to 10,671 are pending");
}
END_TEST

START_TEST(slow_enqueues_are_blamed_only_on_a_driver_that_may_block)
{
	pile_up(1000, 20000, 800);
	queue.peak_depth = queue.enqueue_blocked_depth = 1000;
	queue.enqueue_blocked_ns = SECOND_NS;
	verdict();
	ck_assert_ptr_null(strstr(profile.findings[0].message, "blocked the host"));
	queue.throttles = true;
	verdict();
	assert_has(profile.findings[0].message, "for at least 1.0 s, at a depth of about 1,000");
}
END_TEST

START_TEST(a_copy_is_ruled_out_only_where_it_cannot_fit)
{
	kernel.buffers = 1;
	kernel.buffer_bytes = 25088;
	kernel.local_bytes = kernel.dynamic_local_bytes = 4 * KIB;
	pile_up(10000, 10000, 8 * KIB);
	verdict();
	assert_has(detail("not the cause"), "24.5 KiB buffer");
	assert_has(detail("not ruled out"), "4.0 KiB of local memory");
	queue.batch.unexplained_bytes = 10000 * 80 * KIB;
	verdict();
	ck_assert_str_eq(detail("not the cause"), "");
}
END_TEST

START_TEST(a_driver_that_keeps_up_is_said_to)
{
	pile_up(40, 20000, 800);
	ck_assert_str_eq(verdict(), "unflushed-batch");
	assert_has(detail("elsewhere"), "others will not");
}
END_TEST

START_TEST(objects_are_a_note_until_they_prove_a_leak)
{
	keep_alive(OBJECT_BUFFER, 1000, MIB);
	pile.amid_work = pile.amid_reads = 1000;
	ck_assert_str_eq(verdict(), "");
	ck_assert_uint_eq(profile.finding_count, 1);
	pile.growing_ns = 60 * SECOND_NS;
	ck_assert_str_eq(verdict(), "object-leak");
	pile.amid_reads = 0;
	ck_assert_str_eq(verdict(), "");
	profile.process.available_bytes = 100 * MIB;
	ck_assert_str_eq(verdict(), "object-leak");
	profile.process.available_bytes = 8 * GIB;
	profile.complete = true;
	ck_assert_str_eq(verdict(), "object-leak");
	pile.created = 3000; /* a ring, which has long stopped growing */
	ck_assert_str_eq(verdict(), "");
	pile.created = 1000;
	pile.reused = pile.ever_reused = 750;
	ck_assert_str_eq(verdict(), "");
}
END_TEST

START_TEST(a_few_large_buffers_at_exit_are_no_leak)
{
	keep_alive(OBJECT_BUFFER, 3, GIB);
	profile.complete = true;
	ck_assert_str_eq(verdict(), "");
	assert_has(profile.findings[0].message, "not released at exit: 3 buffers");
}
END_TEST

START_TEST(small_leftovers_are_no_leak_for_the_one_context_that_they_keep)
{
	struct profile_site kept = { .id = 3, .what = "context", .count = 1, .bytes = 88 * MIB };

	keep_alive(OBJECT_BUFFER, 8, 11 * MIB + KIB);
	pile.amid_work = 7;
	pile.kept = &kept;
	pile.kept_count = 1;
	profile.complete = true;
	ck_assert_str_eq(verdict(), "");
	kept.count = 8;
	ck_assert_str_eq(verdict(), "object-leak");
}
END_TEST

START_TEST(leaked_buffers_that_are_mapped_are_open_mappings)
{
	keep_alive(OBJECT_BUFFER, 200, MIB);
	profile.mappings.open = 200;
	ck_assert_str_eq(verdict(), "");
	profile.complete = true;
	ck_assert_str_eq(verdict(), "open-mapping");
}
END_TEST

START_TEST(host_arrays_count_only_where_the_process_grew)
{
	keep_alive(OBJECT_EVENT, 300, 0);
	profile.events = (struct profile_events){ .finished = 300,
		                                  .host_ranges = 300,
		                                  .host_range_bytes = 300 * MIB };
	ck_assert_str_eq(verdict(), "");
	profile.events.host_growth_bytes = 280 * MIB;
	ck_assert_str_eq(verdict(), "event-leak");
}
END_TEST

START_TEST(one_large_step_is_no_growth_of_the_driver)
{
	profile.growth = (struct profile_growth){ .driver_bytes = 100 * MIB,
		                                  .steps = 20,
		                                  .largest_step_bytes = 90 * MIB };
	queue.platform = queue.device = "test";
	ck_assert_str_eq(verdict(), "");
	profile.growth.largest_step_bytes = 6 * MIB;
	ck_assert_str_eq(verdict(), "driver-growth");
}
END_TEST

START_TEST(growth_outside_is_put_in_the_heap_or_out_of_it_only_where_that_is_known)
{
	static const struct {
		int64_t heap_bytes;
		const char *where;
	} cases[] = {
		{ 90 * MIB, "mostly in malloc's heap, in use" },
		{ 0, "mostly in mappings" },
		{ PROFILE_UNKNOWN, "cannot see which" },
	};

	profile.outside = (struct profile_outside){ .bytes = 100 * MIB,
		                                    .heap_bytes = cases[_i].heap_bytes,
		                                    .late_bytes = 50 * MIB,
		                                    .steps = 20 };
	verdict();
	ck_assert_uint_eq(profile.finding_count, 1);
	assert_has(profile.findings[0].message, cases[_i].where);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_batch_must_pass_the_threshold);
	tcase_add_test(tests, the_first_kind_that_explains_a_batch_wins);
	tcase_add_test(tests, an_event_that_holds_back_a_few_is_not_blamed_for_the_rest);
	tcase_add_test(tests, the_founding_case_gets_its_interval_and_its_question);
	tcase_add_test(tests, only_memory_that_is_taken_is_forecast_to_run_out);
	tcase_add_test(tests, a_bound_is_worded_as_one);
	tcase_add_test(tests, slow_enqueues_are_blamed_only_on_a_driver_that_may_block);
	tcase_add_test(tests, a_copy_is_ruled_out_only_where_it_cannot_fit);
	tcase_add_test(tests, a_driver_that_keeps_up_is_said_to);
	tcase_add_test(tests, objects_are_a_note_until_they_prove_a_leak);
	tcase_add_test(tests, a_few_large_buffers_at_exit_are_no_leak);
	tcase_add_test(tests, small_leftovers_are_no_leak_for_the_one_context_that_they_keep);
	tcase_add_test(tests, leaked_buffers_that_are_mapped_are_open_mappings);
	tcase_add_test(tests, host_arrays_count_only_where_the_process_grew);
	tcase_add_test(tests, one_large_step_is_no_growth_of_the_driver);
	tcase_add_loop_test(tests,
	                    growth_outside_is_put_in_the_heap_or_out_of_it_only_where_that_is_known,
	                    0, 3);
}
