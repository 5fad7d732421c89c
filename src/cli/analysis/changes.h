/* The changes that advice can make to one device's lives, and which lives each may safely touch. */
#pragma once

#include "cli/analysis/replay.h"

/* A kind of saving, and how far it goes. */
struct change {
	enum saving_kind kind;
	bool makes_later;
	bool releases_earlier;
	bool adds_waits;
};

/* The lives of one call site. */
struct line {
	const struct profile_site *site;
	size_t *lives; /* indexes into the replay's */
	size_t count;
	uint64_t bytes;
	uint64_t touched_bytes; /* the most of any; NEVER if some large one was not looked at */
	bool is_pool;
};

struct study {
	const struct profile *profile;
	struct replay replay;
	struct line *lines; /* the lightest first. A site that the record cannot name has none */
	size_t line_count;
	uint64_t *proofs; /* for each life, the tick of the wait that showed its last use to be
	                     over, or NEVER */
	bool is_threaded; /* threads work side by side, so another run may interleave them otherwise
	                   */
};

struct study study_start(const struct profile *profile, uint64_t device, struct arena *arena);

/* Why no advice may move that life's start or end; or NULL. */
const char *study_obstacle(const struct study *study, const struct profile_life *life);

/* What the life's stay becomes, from what it is in the replay now. */
struct stay study_change(const struct study *study, const struct line *line, size_t index,
                         struct change change);

/* Whether the life ends there only if a wait is added. */
bool study_needs_wait(const struct study *study, size_t index, struct stay stay);

/* Once the replay has the stays after a step, and `before` those before it. */
void study_add_waits(struct study *study, struct change change, const struct stay *before,
                     struct arena *arena);
