/* A lock for a few dozen instructions, never held across a call into the driver. It costs one
 * atomic exchange where a mutex costs two. A zeroed lock is free. */
#pragma once

#include "os/atomic.h"

struct lock {
	atomic_bool held;
};

void lock_contend(struct lock *lock);

static inline bool lock_try(struct lock *lock)
{
	return !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

static inline void lock_take(struct lock *lock)
{
	if (!lock_try(lock))
		lock_contend(lock);
}

static inline void lock_drop(struct lock *lock)
{
	atomic_store_explicit(&lock->held, false, memory_order_release);
}
