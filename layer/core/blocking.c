#include "core/blocking.h"

#include "os/clock.h"

/* Several times what any driver takes for a call that does not block. */
#define SLOW_NS (50 * MICROSECOND_NS)
#define MEAN_GAP 64
/* After a slow call, all are timed for this many times its length. So timing goes on only while
 * blocking is a large part of the thread's time. */
#define VIGIL 2

_Atomic uint64_t blocked_creating_ns;
_Atomic uint64_t blocked_releasing_ns;

SELDOM void blocking_start_clock(struct thread *thread)
{
	uint64_t now_ns = clock_now_ns();

	thread->calls_to_skip = 0;
	if (thread->calls_to_time)
		thread->calls_to_time--;
	else if (now_ns > thread->vigil_end_ns)
		thread->calls_to_skip = MEAN_GAP / 2 + thread_random(thread, MEAN_GAP);
	POKE(thread->call_ns, now_ns);
}

SELDOM uint64_t blocking_stop_clock(struct thread *thread, uint64_t start_ns)
{
	uint64_t ns = excess(clock_now_ns(), start_ns);

	if (ns < SLOW_NS)
		return 0;
	thread->vigil_end_ns = max_u64(thread->vigil_end_ns, start_ns + ns + VIGIL * ns);
	thread->calls_to_skip = 0;
	return ns;
}

/* The clock is read between two exchanges, so that the time cannot be from before the call. */
void blocking_find_calls(void)
{
	for (struct thread *thread = threads_newest(); thread; thread = thread->older)
		if (atomic_compare_exchange_strong(&thread->call_ns, &(uint64_t){ CALL_UNTIMED },
		                                   CALL_FOUND))
			atomic_compare_exchange_strong(&thread->call_ns, &(uint64_t){ CALL_FOUND },
			                               clock_now_ns());
}
