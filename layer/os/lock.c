#include "os/lock.h"

#include "os/clock.h"

#include <sched.h>

#define SPINS 200
#define YIELDS 4
/* About a tenth of a second. */
#define STUCK_TRIES (SPINS + YIELDS + 1000)

FAST_THREAD_LOCAL unsigned lock_ranks_held;
FAST_THREAD_LOCAL unsigned locks_held;

static atomic_uint stuck_threads;

void lock_contend(struct lock *lock)
{
	uint64_t tries = 0;

	for (; PEEK(lock->held) || atomic_exchange(&lock->held, true); tries++) {
		if (tries == STUCK_TRIES)
			stuck_threads++;
		/* A real-time thread that only yields would never let the holder run. */
		if (tries >= SPINS + YIELDS)
			clock_sleep(50 * MICROSECOND_NS);
		else if (tries >= SPINS)
			sched_yield();
	}
	if (tries > STUCK_TRIES)
		stuck_threads--;
}

bool lock_is_abandoned(void)
{
	return locks_held && stuck_threads;
}
