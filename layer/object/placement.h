/* What each device holds. The caller has the lock of owners. */
#pragma once

#include "driver/device.h"
#include "heap/owner.h"

#define HIGHS_MAX 256

/* One line raised what a device needs, as far as `bytes`. */
struct high {
	const struct site *site;
	uint64_t bytes;
	bool is_merged; /* with smaller steps of other lines */
};

struct placement {
	struct place placed;
	struct place unused;     /* made for this device, and not yet placed by its driver */
	uint64_t overhead_bytes; /* the part of `placed` that the program did not ask for */
	uint64_t contexts;       /* counted only where it has memory of its own */
	uint64_t needed_bytes;
	uint64_t largest_bytes;
	struct high highs[HIGHS_MAX];
	size_t high_count;
};

extern struct placement placements[DEVICES_COUNTED];

/* What the program has asked of it. */
static inline uint64_t placement_bytes(const struct placement *placement)
{
	return PEEK(placement->placed.bytes) + PEEK(placement->unused.bytes) -
	       placement->overhead_bytes;
}

/* After an allocation of `bytes` from `site` has been added to either place. */
void placement_note_rise(struct placement *placement, const struct site *site, uint64_t bytes);
