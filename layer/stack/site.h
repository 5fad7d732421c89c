/* Call sites: stacks, each kept once and for good. Walking a stack costs as much as a launch. Any
 * thread may capture a site and count on it; only the monitor describes one. */
#pragma once

#include "base/arena.h"
#include "core/thread.h"
#include "os/atomic.h"
#include "profile/schema.h"

/* Estimates from the sample, except for `samples`. */
struct site_tally {
	_Atomic uint64_t count;
	_Atomic uint64_t bytes;
	_Atomic uint64_t samples;
};

struct site_pile {
	struct site_tally live;
	_Atomic uint64_t reused;
	_Atomic uint64_t amid_work;
};

struct site {
	uint64_t id;
	const struct path *path; /* NULL where no frame is known */
	bool is_python;          /* it has Python frames */
	struct site_tally commands;
	struct site_tally mappings;
	struct site_pile piles[OBJECT_KINDS];
};

/* The caller's site, never NULL. Past the cap on sites it has only the inner frames of the stack.
 * It leaves errno alone and calls no allocator. The caller holds no lock. */
struct site *site_capture(void);

/* Whether to sample the next of a series, of which `seen` have gone by. Gives how many it stands
 * for, or 0. The first ones are all taken; in the end, one in `longest`, and more of large ones. */
static inline uint32_t site_sample(struct thread *thread, uint64_t *seen, uint64_t longest,
                                   uint64_t bytes)
{
	uint64_t period = min_u64(++*seen / 16 + 1, longest);

	if (bytes > 64 * KIB)
		period = max_u64(period * 64 * KIB / bytes, 1);
	return thread_random(thread, period) == 0 ? (uint32_t)period : 0;
}

static inline void site_tally_add(struct site_tally *tally, uint64_t weight, uint64_t bytes)
{
	counter_add(&tally->count, weight);
	counter_add(&tally->bytes, weight * bytes);
	counter_add(&tally->samples, 1);
}

static inline void site_tally_remove(struct site_tally *tally, uint64_t weight, uint64_t bytes)
{
	counter_subtract(&tally->count, weight);
	counter_subtract(&tally->bytes, weight * bytes);
	counter_subtract(&tally->samples, 1);
}

/* Ids run from 1 to the count. */
size_t site_count(void);
struct site *site_with_id(uint64_t id);

/* A profile's sites start with only their ids. This gives frames to each one within `item` whose
 * id is not 0. Where they would come to too many, later sites lose their outer frames. */
void sites_describe(const struct schema *schema, void *item, struct arena *arena);
