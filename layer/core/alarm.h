/* Asking the monitor for a review. A run can be over between two of its ticks, so a hook that sees
 * a figure grow has it looked at there and then. Any thread, holding no lock. */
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
	_Atomic uint64_t episodes;
};

/* For a figure that matters only at its highest. */
static inline bool alarm_at_high(struct alarm *alarm, uint64_t figure, uint64_t threshold,
                                 enum alarm_step step)
{
	uint64_t seen = PEEK(alarm->seen);

	if (figure <= threshold || figure <= seen + (seen >> step))
		return false;
	POKE(alarm->seen, figure);
	return true;
}

void alarm_rearm(struct alarm *alarm);

/* The same, but a figure that falls back under its threshold starts a new episode. */
static inline bool alarm_rings(struct alarm *alarm, uint64_t figure, uint64_t threshold,
                               enum alarm_step step)
{
	if (figure <= threshold && PEEK(alarm->seen))
		alarm_rearm(alarm);
	return alarm_at_high(alarm, figure, threshold, step);
}

/* Whether that would do nothing. */
static inline bool alarm_is_quiet(const struct alarm *alarm, uint64_t figure, uint64_t threshold)
{
	return figure <= threshold && !PEEK(alarm->seen);
}

/* Has the present state reviewed, and waits for that, but never for long. */
void review_request(void);

/* Has a sample taken soon, and does not wait. */
void review_hint(void);

/* The rest is the monitor's side. Requests are passed over unless it is open. */
void reviews_open(void);

/* Takes no more requests but this one, and waits for reviews_close. False if time ran out. */
bool reviews_request_last(uint64_t patience_ns);
bool reviews_are_ending(void);

/* Whether a request is waiting. Then `ticket` is for reviews_serve, once it has been reviewed. */
bool reviews_due(unsigned *ticket);
void reviews_serve(unsigned ticket);
bool reviews_take_hint(void);
void reviews_close(void);
