/* The latest use of storage on each queue, against a plain table. */
#include "core/thread.h"
#include "memory/uses.h"
#include "suite.h"

/* Far more pairs than a thread's cache holds, and more queues than a list is walked for. */
#define STORAGES 12
#define QUEUES 40

static struct thread threads[2];
static struct uses uses[STORAGES];
static struct queue queues[QUEUES];
static uint64_t latest[STORAGES][QUEUES];

static void take_and_compare(size_t storage)
{
	while (uses_are_left(&uses[storage])) {
		uint64_t last;
		struct queue_ref taken = uses_take(&uses[storage], &last);
		size_t queue = (size_t)(taken.queue - queues);

		ck_assert_uint_eq(taken.id, queue + 1);
		ck_assert_uint_eq(last, latest[storage][queue]);
		latest[storage][queue] = 0;
	}
	for (size_t queue = 0; queue < QUEUES; queue++)
		ck_assert_uint_eq(latest[storage][queue], 0);
}

/* Storage ends all the while, so what a thread has cached is often spare, or another pair's. */
START_TEST(a_use_is_noted_for_its_own_storage_and_queue)
{
	struct thread dice = { .random = 1 };

	for (size_t queue = 0; queue < QUEUES; queue++)
		queues[queue].id = queue + 1;
	for (uint64_t command = 1; command <= 100000; command++) {
		size_t storage = thread_random(&dice, STORAGES);
		size_t queue = thread_random(&dice, _i ? QUEUES : 3);

		this_thread.thread = &threads[thread_random(&dice, ARRAY_LENGTH(threads))];
		uses_note(&uses[storage], &queues[queue], command);
		latest[storage][queue] = command;
		if (thread_random(&dice, 50) == 0)
			take_and_compare(thread_random(&dice, STORAGES));
	}
	for (size_t storage = 0; storage < STORAGES; storage++)
		take_and_compare(storage);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_use_is_noted_for_its_own_storage_and_queue, 0, 2);
}
