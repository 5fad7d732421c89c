#include "queue/gate.h"
#include "suite.h"

#define MANY 100

static struct gates first;
static struct gates second;
static const char sites[MANY];

/* Gives the gate of the command that brings the queue's count to `count`. */
static uint32_t command(struct gates *gates, uint64_t count, bool is_barrier, uint32_t needed)
{
	struct gating gating = { gates, count, is_barrier, .needs_all_before = !needed };

	gating_begin();
	gating_need(&gating, needed);
	return gating_end(&gating);
}

/* Gives how many queues it let go. */
static size_t set(uint32_t id)
{
	size_t count = 0;

	gate_open(id);
	for (struct gates *gates; (gates = gates_next_changed()); count++)
		gates_publish_change(gates);
	return count;
}

START_TEST(the_one_that_was_forgotten_is_found_among_many)
{
	uint32_t ids[MANY];

	for (size_t i = 0; i < MANY; i++)
		command(&first, i + 1, true, ids[i] = gate_make(&sites[i]));
	for (size_t i = MANY; i-- > 0;)
		if (i != 70)
			set(ids[i]);
	ck_assert_uint_eq(gates_blocked(&first, 1000), 930);
	ck_assert_ptr_eq(gates_site(&first), &sites[70]);
	set(ids[70]);
	ck_assert_uint_eq(gates_blocked(&first, 1000) + gates_shut + first.holders, 0);
}

START_TEST(a_gate_holds_up_other_queues_through_events)
{
	uint32_t own = gate_make(&sites[0]);
	uint32_t other = gate_make(&sites[1]);

	command(&first, 1, true, own);
	command(&second, 5, true, command(&first, 2, true, other));
	set(other);
	ck_assert_uint_eq(gates_blocked(&second, 10), 6);
	ck_assert_ptr_eq(gates_site(&second), &sites[0]);
	ck_assert_uint_eq(set(own), 2);
	ck_assert_uint_eq(gates_blocked(&second, 10), 0);
}

START_TEST(out_of_order_only_those_that_wait_are_blocked_until_a_barrier)
{
	uint32_t id = gate_make(&sites[0]);
	uint32_t latest = id;

	for (uint64_t i = 1; i <= MANY; i++)
		latest = command(&first, 2 * i, false, i % 2 ? id : latest);
	ck_assert_uint_eq(gates_blocked(&first, 200), MANY);
	ck_assert_uint_le(gates_shut, 3);
	command(&first, 201, true, 0);
	ck_assert_uint_ge(gates_blocked(&first, 1200), 1000);
	set(id);
	ck_assert_uint_eq(gates_blocked(&first, 1200) + gates_shut, 0);
}

START_TEST(a_released_user_event_stays_shut_only_for_its_waiters)
{
	uint32_t awaited = gate_make(&sites[0]);

	gate_abandon(gate_make(&sites[1]));
	ck_assert_uint_eq(gates_shut, 1);
	command(&first, 1, true, awaited);
	gate_abandon(awaited);
	ck_assert(gate_is_shut(awaited));
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_one_that_was_forgotten_is_found_among_many);
	tcase_add_test(tests, a_gate_holds_up_other_queues_through_events);
	tcase_add_test(tests, out_of_order_only_those_that_wait_are_blocked_until_a_barrier);
	tcase_add_test(tests, a_released_user_event_stays_shut_only_for_its_waiters);
}
