/* The layer's own thread. It samples memory, runs the rules, prints warnings, and writes the record
 * and the report. It makes no OpenCL call and blocks all signals, and everything in this folder is
 * its alone. Hooks ask for a review when a figure has grown, since a run can be over between two
 * ticks. Any thread may call what is declared here, holding no lock. */
#pragma once

#include "os/atomic.h"

/* How much a figure must have grown since its last review; the value is a shift. */
enum alarm_step {
	STEP_LARGE = 2,
	STEP_SMALL = 4,
	STEP_ANY = 63,
};

struct alarm {
	_Atomic uint64_t seen;
};

static inline bool alarm_rings(struct alarm *alarm, uint64_t figure, uint64_t threshold,
                               enum alarm_step step)
{
	uint64_t seen = PEEK(alarm->seen);

	if (figure <= threshold || figure <= seen + (seen >> step))
		return false;
	POKE(alarm->seen, figure);
	return true;
}

void monitor_start(void);

/* Has the present state reviewed, and waits for that, but never for long. */
void monitor_review(void);

/* Asks for a review if the drivers' memory is at a new high, so that its peak is seen. */
void monitor_watch_heap(void);

/* Has the report made, once, as the process ends. */
void monitor_finish(void);
