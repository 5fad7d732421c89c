/* Usage: test_unwind RELAY TWIN_RELAY OTHER_RELAY
 * The walk of a stack gives what backtrace does, and stops where that would fault. A trail gives
 * the site that a walk does. It uses no Check, so that a bare cross compiler builds it. */
#include "stack/path.h"
#include "stack/site.h"
#include "stack/trail.h"
#include "store/pool.h"

#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define DEPTH 96
#define FRAME static __attribute__((noinline)) void
#define EXPECT(condition) expect(condition, #condition, __LINE__)

static _Thread_local volatile unsigned steps;
static atomic_uint walks;

static void expect(bool holds, const char *condition, int line)
{
	if (holds)
		return;
	fprintf(stderr, "line %d, after %u walks: not so that %s\n", line, walks, condition);
	_Exit(1);
}

static size_t skip_to(void *const *addresses, size_t count, const void *caller)
{
	size_t first = 0;

	while (first < count && addresses[first] != caller)
		first++;
	return first;
}

static _Thread_local struct thread *own;
static atomic_uint trails_followed;

/* The trail that would be tried next. */
static const struct trail *expected_trail(void)
{
	for (size_t i = 0; own->open_trails && i < ARRAY_LENGTH(own->trails->latest); i++)
		if (own->trails->latest[i])
			return own->trails->latest[i]->next[0];
	return NULL;
}

/* By a walk, and then with trails. So a trail comes to follow itself, and is tried on the next
 * stack.
 */
static __attribute__((noinline)) const struct site *capture_each_way(void)
{
	const struct site *sites[4] = { NULL };

	own = own ? own : lasting_take(sizeof *own);
	for (volatile size_t turn = 0; turn < ARRAY_LENGTH(sites); turn++) {
		const struct trail *trail = expected_trail();

		this_thread.thread = turn ? own : NULL;
		sites[turn] = site_capture();
		EXPECT(sites[turn] == sites[0]);
		trails_followed += turn == 3 && trail && trail->site == sites[0];
	}
	return sites[0];
}

/* From this function's caller on; what lies within differs from walk to walk. */
FRAME compare(void)
{
	const void *caller = __builtin_return_address(0);
	void *truth[DEPTH];
	void *found[DEPTH];
	size_t true_count = (size_t)backtrace(truth, DEPTH);
	size_t true_first = skip_to(truth, true_count, caller);

	/* The second is by the rules that the first has kept. */
	for (int turn = 0; turn < 2; turn++) {
		size_t count = unwind_stack(turn ? (uintptr_t)__builtin_frame_address(0) : 0, found,
		                            DEPTH, &(uint64_t){ 0 }, &(struct readings){ 0 });
		size_t first = skip_to(found, count, caller);
		size_t both = min_u64(count - first, true_count - true_first);

		EXPECT(both > 0);
		EXPECT(count - first == true_count - true_first || count == DEPTH);
		EXPECT(memcmp(found + first, truth + true_first, both * sizeof *found) == 0);
	}
	capture_each_way();
	walks++;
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

FRAME aligned(unsigned route)
{
	_Alignas(64) volatile char vector[64];

	*vector = 1;
	descend(route);
	steps += (unsigned)*vector;
}

/* gcc describes this one by expressions on x86-64. */
FRAME realigned(unsigned route)
{
	_Alignas(256) volatile char vector[256];
	volatile char *room = alloca(1 + route % 997);

	*vector = *room = 1;
	descend(route);
	steps += (unsigned)(*vector + *room);
}

static _Thread_local unsigned passed_route;

static int order(const void *one, const void *other)
{
	descend(passed_route);
	return one < other ? -1 : 1;
}

FRAME through_libc(unsigned route)
{
	passed_route = route;
	qsort((int[]){ 1, 2 }, 2, sizeof(int), order);
	steps++;
}

static void on_signal(int number)
{
	descend(passed_route);
	steps += (unsigned)number;
}

static void handle_signal(int flags)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_NODEFER | flags };

	sigaction(SIGUSR1, &action, NULL);
}

FRAME through_signal(unsigned route)
{
	passed_route = route;
	raise(SIGUSR1);
	steps++;
}

/* Each digit of `route`, in base 8, chooses a frame. */
FRAME descend(unsigned route)
{
	static void (*const frames[])(unsigned) = {
		plain, wide, stretching, crowded, aligned, realigned, through_libc, through_signal
	};

	if (route)
		frames[route % ARRAY_LENGTH(frames)](route / ARRAY_LENGTH(frames));
	else
		compare();
	steps++;
}

static void *try_routes(void *unused)
{
	uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
	pthread_attr_t attributes;
	void *low;
	size_t bytes;

	for (unsigned route = 0; route < 01000; route++)
		descend(route);

	/* The thread's own stack is known from a deep frame, so no walk of it asks the kernel. */
	struct window window = window_from(frame - 64 * KIB);

	EXPECT(pthread_getattr_np(pthread_self(), &attributes) == 0);
	pthread_attr_getstack(&attributes, &low, &bytes);
	pthread_attr_destroy(&attributes);
	EXPECT(window.start + window.count > frame);
	EXPECT(window.start + window.count < (uintptr_t)low + bytes + 16 * KIB);
	EXPECT(window_from((uintptr_t)low - 64 * MIB).count < 4 * KIB);
	return unused;
}

static void test_each_frame_on_any_thread(void)
{
	pthread_t threads[2];

	for (size_t i = 0; i < ARRAY_LENGTH(threads); i++)
		EXPECT(pthread_create(&threads[i], NULL, try_routes, NULL) == 0);
	try_routes(NULL);
	for (size_t i = 0; i < ARRAY_LENGTH(threads); i++)
		pthread_join(threads[i], NULL);
	EXPECT(walks >= 3 * 01000);
	/* Two in three of the routes have no signal. */
	EXPECT(trails_followed >= walks / 2);
}

FRAME recurse(unsigned depth)
{
	if (depth)
		recurse(depth - 1);
	else
		descend(075);
	steps++;
}

static void test_a_stack_deeper_than_the_room(void)
{
	for (unsigned depth = 0; depth < 3 * DEPTH; depth += 7)
		recurse(depth);
}

static void test_a_signal_s_own_stack(void)
{
	static char room[MIB];
	stack_t before;

	EXPECT(sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof room }, &before) == 0);
	handle_signal(SA_ONSTACK);
	descend(015725);
	handle_signal(0);
	sigaltstack(&before, NULL);
}

static char *locked;

static void on_fault(int number)
{
	descend((unsigned)number);
	mprotect(locked, 1, PROT_READ | PROT_WRITE);
}

/* The fault is at its first instruction, and on AArch64 its return address is in a register. */
static __attribute__((noinline, no_sanitize("address", "thread", "undefined"))) void
touch(volatile char *address)
{
	*address = 0;
}

static void test_an_interrupted_leaf(void)
{
	struct sigaction before;
	unsigned walks_before = walks;

	locked = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault }, &before);
	touch(locked);
	sigaction(SIGSEGV, &before, NULL);
	EXPECT(walks == walks_before + 1);
}

static void coroutine(void)
{
	descend(012345);
}

static void test_a_coroutine(void)
{
	static char stack[MIB];
	ucontext_t outer;
	ucontext_t inner;
	unsigned walks_before = walks;

	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	inner.uc_link = &outer;
	makecontext(&inner, coroutine, 0);
	swapcontext(&outer, &inner);
	EXPECT(walks == walks_before + 1);
}

static void *walked[DEPTH];
static size_t walked_count;

FRAME walk_from_realigned(size_t bytes)
{
	_Alignas(256) volatile char vector[256];
	volatile char *room = alloca(bytes);

	*vector = *room = 1;
	walked_count = unwind_stack(0, walked, DEPTH, &(uint64_t){ 0 }, &(struct readings){ 0 });
	steps += (unsigned)(*vector + *room);
}

/* Walks with a dummy in place of the caller's base pointer (word 0) or return address (word 1). */
static __attribute__((noinline, no_sanitize("address"))) void *walk_below(size_t word,
                                                                          uintptr_t dummy)
{
	volatile uintptr_t *frame = __builtin_frame_address(0);
	void *volatile caller = __builtin_return_address(0);
	uintptr_t saved = frame[word];

	frame[word] = dummy;
	walk_from_realigned(1 + steps % 64);
	frame[word] = saved;
	return caller;
}

static void test_dummies_end_the_walk(void)
{
	/* Its own frame is found by its base pointer. */
	volatile char *room = alloca(1 + steps % 64);
	const uintptr_t dummies[] = {
		0xdead,
		UINT64_C(0xdeaddeaddeaddead),
		UINTPTR_MAX - 64,
		(uintptr_t)mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
			64 * KIB,
	};

	*room = 1;
	for (size_t i = 0; i < 2 * ARRAY_LENGTH(dummies); i++) {
		void *caller = walk_below(0, dummies[i / 2]);

		EXPECT(walked[walked_count - 1] == caller);
		walk_below(1, dummies[i / 2]);
		/* AArch64 takes the upper bits for a signature. */
		EXPECT((uint32_t)(uintptr_t)walked[walked_count - 1] == (uint32_t)dummies[i / 2]);
	}
	steps += (unsigned)*room;
}

static const struct site *relayed_site;

static void on_relay(void)
{
	relayed_site = capture_each_way();
	steps++;
}

/* They differ in the size of a frame or only in name, and not in where their code lies. */
static void test_a_module_in_another_s_place(char *const *paths)
{
	void *before = NULL;
	unsigned reuses = 0;

	for (volatile unsigned turn = 0; turn < 12; turn++) {
		const char *path = paths[turn % 3];
		void *library = dlopen(path, RTLD_NOW);

		EXPECT(library != NULL);

		void (*relay)(void (*)(void)) = dlsym(library, "relay");

		EXPECT(relay != NULL);
		reuses += (void *)relay == before;
		before = (void *)relay;
		/* Its walks would come between one module's trail and the next's. */
		if (turn < 6)
			relay(compare);
		relay(on_relay);
		EXPECT(strcmp(relayed_site->path->caller->caller->frame->module->path, path) == 0);
		dlclose(library);
	}
	/* qemu gives out new addresses each time. */
	EXPECT(reuses > 0 || getenv("MESON_EXE_WRAPPER"));
}

int main(int argc, char **argv)
{
	EXPECT(argc == 4);
	handle_signal(0);
	test_dummies_end_the_walk();
	test_each_frame_on_any_thread();
	test_a_stack_deeper_than_the_room();
	test_a_signal_s_own_stack();
	test_an_interrupted_leaf();
	/* AddressSanitizer reports any use of swapcontext. */
	if (!dlsym(RTLD_DEFAULT, "__asan_init"))
		test_a_coroutine();
	test_a_module_in_another_s_place(argv + 1);
	printf("%u walks\n", walks);
	return 0;
}
