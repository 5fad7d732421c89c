/* What the system says that this process holds of each card, as `clqmem run` reads it, set against
 * what the owners there add up to. Any thread, holding no lock.
 *
 * A reading is quiet if the thread that asks for it is the one that allocates. Any other may fall
 * inside a call, when the driver has the memory and its owner does not yet. So only a quiet one may
 * be added to the owners' peak. */
#pragma once

#include "object/placement.h"

struct gauged {
	struct gauge_reading latest;
	enum gauge_answer trouble; /* the latest reason for no figure */
	bool is_read;
	uint64_t peak_bytes;
	int64_t surplus_bytes; /* the reading less the owners, now and near their peak */
	int64_t peak_surplus_bytes;
};

enum gauging {
	GAUGING_ASIDE,
	GAUGING_QUIET,
	GAUGING_LAST, /* the driver may have let go of what the program never released */
};

/* A bit for each device that can be read. */
extern _Atomic uint32_t gauged_devices;

/* For a new context's. It does not wait. */
void gauges_add(uint32_t devices);

/* Waits for the command, but never for long, and not again while it is late. */
void gauges_read(enum gauging gauging);

void gauges_read_if_high(void);

/* Before a release, so that a peak is read while it stands. */
static inline void gauges_watch(void)
{
	if (PEEK(gauged_devices))
		gauges_read_if_high();
}

struct gauged gauge_of(size_t device);
