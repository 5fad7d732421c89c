/* Time that the host loses in calls that are not waits: enqueues, creations and releases.
 *
 * The usual call reads no clock. One in about 64 is timed, and the monitor starts the clock for a
 * call that it finds under way. After a slow call the thread times every call for a while. A slow
 * call that none of these meets is missed, so the totals are lower bounds. */
#pragma once

#include "core/thread.h"

/* The values of a thread's `call_ns` that are no time. */
enum {
	CALL_NONE,
	CALL_UNTIMED,
	CALL_FOUND,
};

/* Outside enqueues, which count on their queue. Any thread may read these. */
extern _Atomic uint64_t blocked_creating_ns;
extern _Atomic uint64_t blocked_releasing_ns;

void blocking_start_clock(struct thread *thread);
uint64_t blocking_stop_clock(struct thread *thread, uint64_t start_ns);

static inline void blocking_begin(struct thread *thread)
{
	if (thread->calls_to_skip--)
		POKE(thread->call_ns, CALL_UNTIMED);
	else
		blocking_start_clock(thread);
}

/* Gives how long the call is known to have blocked; 0 for a quick one. */
static inline uint64_t blocking_end(struct thread *thread)
{
	uint64_t start_ns = PEEK(thread->call_ns);

	POKE(thread->call_ns, CALL_NONE);
	return start_ns > CALL_FOUND ? blocking_stop_clock(thread, start_ns) : 0;
}

/* After a call that is slow only once, and so is no reason to time the next ones. */
static inline void blocking_excuse(struct thread *thread)
{
	thread->vigil_end_ns = 0;
}

/* As blocking_end, into a total. `thread` may be NULL. */
static inline void blocking_end_into(struct thread *thread, _Atomic uint64_t *total_ns)
{
	uint64_t ns = thread ? blocking_end(thread) : 0;

	if (ns)
		counter_add(total_ns, ns);
}

/* For the monitor, at each tick. */
void blocking_find_calls(void);
