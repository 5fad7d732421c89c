/* The quick walk of a stack gives what backtrace does, or nothing. */
#include "stack/unwind.h"
#include "suite.h"

#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define DEPTH 96
#define FRAME static __attribute__((noinline)) void

#ifdef __x86_64__
#define HAS_RULES true
#else
#define HAS_RULES false
#endif

static _Thread_local volatile unsigned steps;
static _Thread_local unsigned walks;
static _Thread_local unsigned quick_walks;

/* From this function's caller on; what lies within differs from walk to walk. */
static size_t skip_to(void *const *addresses, size_t count, const void *caller)
{
	size_t first = 0;

	while (first < count && addresses[first] != caller)
		first++;
	return first;
}

FRAME compare(void)
{
	const void *caller = __builtin_return_address(0);
	void *truth[DEPTH];
	void *found[DEPTH];
	size_t true_count = (size_t)backtrace(truth, DEPTH);
	size_t true_first = skip_to(truth, true_count, caller);

	/* The second is by the rules that the first has kept. */
	for (int turn = 0; turn < 2; turn++) {
		size_t count = unwind_stack(found, DEPTH);
		size_t first = skip_to(found, count, caller);
		size_t both = min_u64(count - first, true_count - true_first);

		ck_assert_uint_gt(both, 0);
		ck_assert(count - first == true_count - true_first || true_count == DEPTH);
		ck_assert_mem_eq(found + first, truth + true_first, both * sizeof *found);
	}
	walks++;
	quick_walks += unwind_quickly(found, DEPTH) != 0;
}

FRAME descend(unsigned route);

FRAME plain(unsigned route)
{
	descend(route);
	steps++;
}

FRAME wide(unsigned route)
{
	volatile char room[40000];

	room[route % sizeof room] = 1;
	descend(route);
	steps += (unsigned)room[route % sizeof room];
}

FRAME stretching(unsigned route)
{
	volatile char *room = alloca(1 + route % 997);

	*room = 1;
	descend(route);
	steps += (unsigned)*room;
}

/* It needs so many registers that the base pointer is one of them. */
FRAME crowded(unsigned route)
{
	unsigned a = steps, b = steps, c = steps, d = steps, e = steps, f = steps, g = steps;

	descend(route);
	steps += a * b + c * d + e * f + g;
}

static _Thread_local unsigned sorted_route;

static int order(const void *one, const void *other)
{
	descend(sorted_route);
	return one < other ? -1 : 1;
}

FRAME through_libc(unsigned route)
{
	sorted_route = route;
	qsort((int[]){ 1, 2 }, 2, sizeof(int), order);
	steps++;
}

/* Each digit of `route`, in base 5, chooses a frame. */
FRAME descend(unsigned route)
{
	static void (*const frames[])(unsigned) = { plain, wide, stretching, crowded,
		                                    through_libc };

	if (route)
		frames[route % ARRAY_LENGTH(frames)](route / ARRAY_LENGTH(frames));
	else
		compare();
	steps++;
}

static void *try_routes(void *unused)
{
	for (unsigned route = 0; route < 3125; route += 3)
		descend(route);
	ck_assert_uint_eq(quick_walks, HAS_RULES ? walks : 0);
	return unused;
}

START_TEST(ordinary_frames_are_walked_quickly_on_any_thread)
{
	pthread_t threads[2];

	for (size_t i = 0; i < ARRAY_LENGTH(threads); i++)
		ck_assert_int_eq(pthread_create(&threads[i], NULL, try_routes, NULL), 0);
	try_routes(NULL);
	for (size_t i = 0; i < ARRAY_LENGTH(threads); i++)
		pthread_join(threads[i], NULL);
}
END_TEST

FRAME recurse(unsigned depth)
{
	if (depth)
		recurse(depth - 1);
	else
		compare();
	steps++;
}

START_TEST(a_stack_may_be_deeper_than_the_room)
{
	for (unsigned depth = 0; depth < 3 * DEPTH; depth += 7)
		recurse(depth);
	ck_assert_uint_eq(quick_walks, HAS_RULES ? walks : 0);
}
END_TEST

static void on_signal(int number)
{
	descend((unsigned)number);
}

START_TEST(a_signal_s_frame_is_left_to_backtrace)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	raise(SIGUSR1);
	ck_assert_uint_eq(walks, 1);
#ifndef __SANITIZE_THREAD__ /* which calls the handler itself */
	ck_assert_uint_eq(quick_walks, 0);
#endif
}
END_TEST

FRAME realigned(unsigned route)
{
	_Alignas(256) volatile char aligned[256];
	volatile char *room = alloca(route);

	*aligned = *room = 1;
	descend(route);
	steps += (unsigned)(*aligned + *room);
}

static void coroutine(void)
{
	descend(1234);
}

START_TEST(a_realigned_frame_is_walked_rightly)
{
	realigned(steps + 77);
	ck_assert_uint_eq(walks, 1);
}
END_TEST

START_TEST(a_coroutine_s_stack_is_walked_rightly)
{
	static char stack[MIB];
	ucontext_t outer;
	ucontext_t inner;

	descend(1234);
	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	inner.uc_link = &outer;
	makecontext(&inner, coroutine, 0);
	swapcontext(&outer, &inner);
	descend(1234);
	ck_assert_uint_eq(walks, 3);
}
END_TEST

/* Some coroutine libraries start a stack with such a return address. */
static __attribute__((noinline, no_sanitize("address"))) size_t walk_below(uintptr_t dummy,
                                                                           void **found)
{
	volatile uintptr_t *return_address = (uintptr_t *)__builtin_frame_address(0) + 1;
	uintptr_t saved = *return_address;

	*return_address = dummy;

	size_t count = unwind_stack(found, DEPTH);

	*return_address = saved;
	return count;
}

START_TEST(a_dummy_return_address_ends_the_walk)
{
	static const uintptr_t dummies[] = { 0xdeaddeaddeaddead, 0xdead, UINTPTR_MAX };
	void *found[DEPTH];

	for (size_t i = 0; i < 2 * ARRAY_LENGTH(dummies); i++) {
		size_t count = walk_below(dummies[i / 2], found);

		ck_assert_uint_ge(count, 2);
		ck_assert_uint_eq((uintptr_t)found[count - 1], dummies[i / 2]);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, ordinary_frames_are_walked_quickly_on_any_thread);
	tcase_add_test(tests, a_stack_may_be_deeper_than_the_room);
	tcase_add_test(tests, a_signal_s_frame_is_left_to_backtrace);
	tcase_add_test(tests, a_realigned_frame_is_walked_rightly);
	if (HAS_RULES)
		tcase_add_test(tests, a_dummy_return_address_ends_the_walk);
	/* AddressSanitizer reports any use of swapcontext. */
	if (!dlsym(RTLD_DEFAULT, "__asan_init"))
		tcase_add_test(tests, a_coroutine_s_stack_is_walked_rightly);
}
