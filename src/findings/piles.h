/* Tells a leak from a pool, a ring or a cache, by the bytes and the trend of what one line made. */
#pragma once

#include "findings/rule.h"

/* Fewer than this are a program's working set, however large each one is. */
#define PILE_FEWEST 4
/* Without launches between them, fewer than this are a program's set-up. */
#define PILE_FEWEST_WITHOUT_WORK 16
/* Counts, as parts of CLQMEM_WARN_COMMANDS. */
#define PILE_MANY_PART 8
#define PILE_MANY_HEAVY_PART 128 /* queues, programs and contexts */

/* From the mildest. */
enum pile_verdict {
	PILE_SMALL,
	PILE_LARGE,   /* past a threshold: a pool, or too early to tell */
	PILE_CACHE,   /* each from a new source, and none released */
	PILE_LATE,    /* all are released, but long after their last use, in bursts */
	PILE_HOARDED, /* they only grew, unused, until the end */
	PILE_LEAK,
};

/* The count of live objects, or of open mappings for buffers, past which rules have a say. */
static inline uint64_t pile_threshold(const struct profile_settings *limits, enum object_kind kind)
{
	bool heavy = kind == OBJECT_QUEUE || kind == OBJECT_PROGRAM || kind == OBJECT_CONTEXT;

	if (kind == OBJECT_EVENT)
		return limits->warn_commands;
	return max_u64(heavy ? limits->warn_commands / PILE_MANY_HEAVY_PART
	                     : limits->warn_commands / PILE_MANY_PART,
	               PILE_FEWEST_WITHOUT_WORK);
}

/* With all that was made in them, where they are contexts. */
static inline uint64_t pile_bytes(const struct profile_pile *pile)
{
	return pile->site.bytes + pile->content_bytes;
}

static inline uint64_t pile_peak_bytes(const struct profile_pile *pile)
{
	return pile->peak_bytes + pile->peak_content_bytes;
}

/* The live piles, and then the emptied ones. NULL after the last. */
const struct profile_pile *pile_at(const struct profile_objects *objects, size_t index);

/* The contexts that it piles up with, or NULL. */
const struct profile_pile *pile_root(const struct profile *profile,
                                     const struct profile_pile *pile);

enum pile_verdict pile_judge(const struct profile *profile, enum object_kind kind,
                             const struct profile_pile *pile);

/* Whether this pile held most of the memory when that allocation failed, and looks like a leak. */
bool pile_explains(const struct profile_pile *pile, const struct profile_refusal *refusal);
bool piles_explain(const struct profile *profile, const struct profile_refusal *refusal);

/* Whether leaking buffers are mostly mapped ones, which is then the cause to name. */
bool piles_are_mapped(const struct profile *profile);
