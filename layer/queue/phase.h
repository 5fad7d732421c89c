/* The phases that the program marks with clqmem_phase. Any thread. */
#pragma once

#include "base/arena.h"
#include "os/atomic.h"
#include "profile/profile.h"

/* Of the current phase. */
extern _Atomic uint64_t phase_peak_held_bytes;
extern _Atomic uint64_t phase_peak_rss_bytes;

static inline void phase_note_held(uint64_t held_bytes)
{
	counter_raise(&phase_peak_held_bytes, held_bytes);
}

void phase_enter(const char *name);
void phases_describe(struct profile *profile, struct arena *arena);
