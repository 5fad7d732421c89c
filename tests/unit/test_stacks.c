/* Sites: how they are found again, what they keep past the cap, and how many frames are given. */
#include "stack/site.h"
#include "stack/symbols.h"
#include "suite.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>

/* Counting after a call keeps it from being a tail call, and two functions from being merged. */
#define FRAME(name, step, call)                                                            \
	static __attribute__((noinline)) struct site *name(unsigned route, unsigned depth) \
	{                                                                                  \
		struct site *site = (call);                                                \
                                                                                           \
		(void)route, (void)depth;                                                  \
		steps += (step);                                                           \
		return site;                                                               \
	}

typedef struct site *turn(unsigned route, unsigned depth);

static _Thread_local volatile unsigned steps;
static struct arena arena;
static turn *volatile turns[3];

/* Each bit of `route` chooses a frame, so each route has a stack of its own. */
#define NEXT turns[depth ? route & 1 : 2](route >> 1, depth - 1)

FRAME(leaf, 1, site_capture())
FRAME(left, 2, NEXT)
FRAME(right, 3, NEXT)

static turn *volatile turns[3] = { left, right, leaf };

static struct profile_site described(const struct site *site)
{
	struct profile_site out = { .id = site->id };

	sites_describe(&profile_site_schema, &out, &arena);
	return out;
}

static void assert_in(const struct profile_site *site, size_t frame, const char *function)
{
	ck_assert_uint_gt(site->frame_count, frame);
	ck_assert_str_eq(site->frames[frame].function, function);
}

START_TEST(a_deep_stack_keeps_its_innermost_frames)
{
	struct profile_site site = described(left(1, 200));

	ck_assert_uint_eq(site.frame_count, 64);
	assert_in(&site, 0, "leaf");
	assert_in(&site, 63, "left");
	ck_assert(!site.frames[0].library && !site_with_id(site.id)->is_python);
}
END_TEST

START_TEST(a_capture_leaves_the_heap_and_errno_alone)
{
	symbols_start();

	size_t before = mallinfo2().uordblks;

	errno = EDOM;
	left(0, 4);
	ck_assert(errno == EDOM && mallinfo2().uordblks == before);
}
END_TEST

static void *capture_routes(void *ids)
{
	for (unsigned route = 0; route < 10000; route++)
		((uint64_t *)ids)[route] = left(route, 14)->id;
	return NULL;
}

START_TEST(threads_find_the_same_site_for_the_same_stack)
{
	static uint64_t ids[4][10000];
	pthread_t threads[4];

	for (size_t i = 0; i < 4; i++)
		ck_assert_int_eq(pthread_create(&threads[i], NULL, capture_routes, ids[i]), 0);
	for (size_t i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 1; i < 4; i++)
		ck_assert(memcmp(ids[0], ids[i], sizeof *ids) == 0);
	ck_assert_uint_eq(site_count(), 1 + 10000);
}
END_TEST

START_TEST(many_sites_share_the_frames_of_one_profile)
{
	static struct profile_site sites[1 + 10000];
	size_t count = _i ? 10000 : 2000;
	struct profile profile = { .sites = sites, .site_count = 1 + count };
	size_t frames = 0;

	for (unsigned route = 0; route < count; route++)
		sites[1 + route].id = left(route, 14)->id;
	sites_describe(&profile_schema, &profile, &arena);
	ck_assert_uint_eq(sites[0].frame_count, 0);
	for (size_t i = 1; i <= count; i++) {
		assert_in(&sites[i], 0, "leaf");
		assert_in(&sites[i], 1, (i - 1) >> 13 ? "right" : "left");
		frames += sites[i].frame_count;
	}
	ck_assert_uint_le(frames, 20000);
	ck_assert(_i || sites[1].frame_count > 16);
}
END_TEST

START_TEST(past_the_cap_a_stack_keeps_its_inner_frames)
{
	struct site *volatile first = NULL; /* or the first turn may get a call of its own */
	struct site *last = NULL;
	bool all_known = true;

	for (volatile unsigned route = 0; route <= 1U << 17; route++) {
		last = left(route, 17);
		all_known &= last->id > 1;
		first = first ? first : last;
		if (route == 65535)
			ck_assert_uint_eq(site_count(), 1 + 65536);
	}
	ck_assert(all_known);
	ck_assert_ptr_eq(last, first); /* the route has wrapped round */
	ck_assert_uint_lt(site_count(), 90000);

	struct profile_site site = described(right(12345, 20));

	assert_in(&site, 0, "leaf");
	ck_assert_uint_le(site.frame_count, 16);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_set_timeout(tests, 100);
	tcase_add_test(tests, a_deep_stack_keeps_its_innermost_frames);
	tcase_add_test(tests, a_capture_leaves_the_heap_and_errno_alone);
	tcase_add_test(tests, threads_find_the_same_site_for_the_same_stack);
	tcase_add_loop_test(tests, many_sites_share_the_frames_of_one_profile, 0, 2);
	tcase_add_test(tests, past_the_cap_a_stack_keeps_its_inner_frames);
}
