/* Tells a leak from a pool, by what became of the objects that one call site made. */
#pragma once

#include "findings/rule.h"

/* Fewer than this are a program's working set, however large each one is. */
#define PILE_FEWEST 16

enum pile_verdict {
	PILE_SMALL,
	PILE_LARGE, /* past a threshold: a pool, or too early to tell */
	PILE_LEAK,
};

/* The count of live objects, or of open mappings for buffers, past which rules have a say. */
uint64_t pile_threshold(const struct profile_settings *settings, enum object_kind kind);

enum pile_verdict pile_judge(const struct profile *profile, enum object_kind kind,
                             const struct profile_pile *pile);

/* Whether leaking buffers are mostly mapped ones, which is then the cause to name. */
bool piles_are_mapped(const struct profile *profile);
