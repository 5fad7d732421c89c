/* One device's need over a run, from the record's history: as it was, or with some lives changed.
 * Any history is safe to replay, however damaged. */
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

#define NEVER UINT64_MAX

/* A life takes `bytes` from the slot `from`, and up to but not including the slot `to`. */
struct stay {
	uint64_t bytes;
	size_t from;
	size_t to;
};

/* The need can peak only where a life could start or a floor changes, so only those ticks have
 * slots. */
struct replay {
	const struct profile_life **lives;
	struct stay *stays; /* one for each life. The caller may change them */
	size_t count;
	uint64_t *ticks;
	uint64_t *floors;
	uint64_t *levels; /* as replay_peak last found them */
	size_t slot_count;
};

struct replay replay_start(const struct profile_history *history, uint64_t device,
                           struct arena *arena);

/* The first slot at or after that tick; for NEVER, the one past the last. */
size_t replay_slot(const struct replay *replay, uint64_t tick);

uint64_t replay_peak(struct replay *replay);
