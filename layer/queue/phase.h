/* The phases that the program marks with clqmem_phase. Any thread. */
#pragma once

#include "base/arena.h"
#include "os/atomic.h"
#include "profile/profile.h"

/* Of the current phase. */
extern _Atomic uint64_t phase_peak_rss_bytes;

void phase_enter(const char *name);
void phases_describe(struct profile *profile, struct arena *arena);
