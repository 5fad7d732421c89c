/* What becomes of findings over a run. */
#include "findings/ledger.h"
#include "profiles.h"
#include "suite.h"

static struct ledger ledger;

/* Gives how many findings would be printed now. */
static size_t review(void)
{
	size_t due = 0;

	findings_evaluate(&profile, &arena);
	ck_assert(ledger_update(&ledger, &profile, &arena));
	for (size_t i = 0; i < ledger.count; i++) {
		due += ledger.entries[i].due;
		ledger.entries[i].due = false;
	}
	return due;
}

START_TEST(a_warning_is_due_again_only_if_it_doubles_and_lasts)
{
	pile_up(10000, 10000, 800);
	ck_assert_uint_eq(review(), 1);
	pile_up(19999, 19999, 800);
	ck_assert_uint_eq(review(), 0);
	pile_up(20000, 20000, 800);
	ck_assert_uint_eq(review(), 0);
	profile.process.elapsed_ns += 10 * SECOND_NS;
	ck_assert_uint_eq(review(), 1);
	pile_up(39999, 39999, 800);
	profile.process.elapsed_ns += 10 * SECOND_NS;
	ck_assert_uint_eq(review(), 0);
	ck_assert_uint_eq(profile.finding_count, 1);
}
END_TEST

START_TEST(a_finding_stays_at_its_worst_after_its_cause_has_drained)
{
	pile_up(30000, 0, 800);
	review();
	pile_up(9000, 0, 800);
	review();
	pile_up(0, 0, 800);
	review();
	ck_assert_str_eq(warnings(), "backlog");
	ck_assert_uint_eq(profile.findings[0].bytes, 30000 * 800);
}
END_TEST

START_TEST(the_flush_that_ends_a_batch_makes_no_second_warning)
{
	pile_up(30000, 30000, 800);
	review();
	queue.unflushed = 0;
	ck_assert_uint_eq(review(), 0);
	ck_assert_str_eq(warnings(), "unflushed-batch");
	queue.batch.serial++;
	ck_assert_uint_eq(review(), 1);
	ck_assert_str_eq(warnings(), "unflushed-batch backlog");
}
END_TEST

START_TEST(a_better_cause_takes_the_place_of_the_first)
{
	pile_up(9000, 9000, 800);
	review();
	queue.pinned_bytes = 100 * MIB;
	queue.batch.pinned_buffers = 9000;
	queue.batch.pins_grow = true;
	review();
	ck_assert_str_eq(warnings(), "pinned-buffers");
}
END_TEST

START_TEST(queues_that_are_fed_from_one_site_share_a_finding)
{
	struct profile_site site = { .id = 7, .role = ROLE_ENQUEUED, .count = 9000 };

	for (uint64_t id = 1; id <= 3; id++) {
		pile_up(9000, 0, 800);
		queue.id = queue.batch.serial = id;
		queue.batch.sites = &site;
		queue.batch.site_count = 1;
		site.id += id == 3;
		review();
	}
	ck_assert_str_eq(warnings(), "backlog backlog");
}
END_TEST

START_TEST(a_wait_that_ends_was_no_hang)
{
	pile_up(1, 0, 800);
	queue.batch.blocked = 1;
	queue.batch.blocked_wait_ns = 4 * SECOND_NS;
	review();
	ck_assert_str_eq(warnings(), "blocked-queue");
	pile_up(0, 0, 800);
	review();
	ck_assert_str_eq(warnings(), "");
	ck_assert_uint_eq(profile.finding_count, 1);
}
END_TEST

static struct profile_pile pile;

/* One line has made `count` buffers of 1 MiB between launches, and has used none again. */
static size_t review_pile(uint64_t seconds, uint64_t count)
{
	pile = (struct profile_pile){
		.site = { .id = 2, .count = count, .bytes = count * MIB },
		.reused = pile.reused,
		.created = count,
		.amid_work = count - 1,
		.peak_count = count,
		.created_at_peak = count,
	};
	profile.objects[OBJECT_BUFFER] =
		(struct profile_objects){ .piles = &pile, .pile_count = 1 };
	profile.process.elapsed_ns = seconds * SECOND_NS;
	return review();
}

START_TEST(a_suspicion_is_printed_once_if_it_lasts_and_still_grows)
{
	ck_assert_uint_eq(review_pile(1, 100), 0);
	ck_assert_uint_eq(profile.finding_count, 1);
	ck_assert_uint_eq(review_pile(2, 200), 0);
	ck_assert_uint_eq(review_pile(9, 200), 0);
	ck_assert_uint_eq(review_pile(10, 201), 1);
	ck_assert_uint_eq(review_pile(20, 900), 0);
	ck_assert_str_eq(warnings(), "");
}
END_TEST

START_TEST(a_suspicion_goes_once_the_buffers_are_used)
{
	review_pile(1, 100);
	pile.reused = 75;
	review_pile(2, 100);
	ck_assert_uint_eq(profile.finding_count, 0);
}
END_TEST

START_TEST(a_warning_of_buffers_that_were_needed_after_all_is_taken_back)
{
	ck_assert_uint_eq(review_pile(1, 5000), 1);
	ck_assert_str_eq(warnings(), "object-leak");
	pile.reused = 4000;
	profile.complete = true;
	review_pile(2, 5000);
	ck_assert_str_eq(warnings(), "");
	ck_assert_ptr_nonnull(strstr(profile.findings[0].message, "no longer holds"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_warning_is_due_again_only_if_it_doubles_and_lasts);
	tcase_add_test(tests, a_finding_stays_at_its_worst_after_its_cause_has_drained);
	tcase_add_test(tests, the_flush_that_ends_a_batch_makes_no_second_warning);
	tcase_add_test(tests, a_better_cause_takes_the_place_of_the_first);
	tcase_add_test(tests, queues_that_are_fed_from_one_site_share_a_finding);
	tcase_add_test(tests, a_wait_that_ends_was_no_hang);
	tcase_add_test(tests, a_suspicion_is_printed_once_if_it_lasts_and_still_grows);
	tcase_add_test(tests, a_suspicion_goes_once_the_buffers_are_used);
	tcase_add_test(tests, a_warning_of_buffers_that_were_needed_after_all_is_taken_back);
}
