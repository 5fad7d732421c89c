#include "os/lock.h"

#include "os/clock.h"

#include <sched.h>

#define SPINS 200
#define YIELDS 4

FAST_THREAD_LOCAL unsigned lock_ranks_held;

void lock_contend(struct lock *lock)
{
	for (uint64_t tries = 0; PEEK(lock->held) || atomic_exchange(&lock->held, true); tries++) {
		/* A real-time thread that only yields would never let the holder run. */
		if (tries >= SPINS + YIELDS)
			clock_sleep(50 * MICROSECOND_NS);
		else if (tries >= SPINS)
			sched_yield();
	}
}
