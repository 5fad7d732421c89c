/* A lock for a few dozen instructions, never held across a call into the driver. It costs one
 * atomic exchange where a mutex costs two. A zeroed lock is free. */
#pragma once

#include "os/atomic.h"
#include "os/invariant.h"

#include <limits.h>

/* A thread takes a lock only if all that it holds come earlier here, so none can deadlock. The
 * architecture page says what each guards. */
enum lock_rank {
	RANK_SCAN,
	RANK_REGISTRY,
	RANK_GATES,
	RANK_TIMING,
	RANK_QUEUE,
	RANK_LIST,
	RANK_EXTENTS,
	RANK_PINS,
	RANK_TABLE,
	RANK_OWNERS,
	RANK_POOL,
	RANK_TEXT,
};

struct lock {
	atomic_bool held;
#ifdef CLQMEM_INVARIANTS
	uint8_t rank;
#endif
};

/* A bit for each rank that this thread holds. Kept only where invariants are checked. */
extern FAST_THREAD_LOCAL unsigned lock_ranks_held;

#define HOLDS_LOCK(rank) INVARIANT(lock_ranks_held >> (rank)&1)
/* The scan opens libraries, whose constructors may call anything. */
#define HOLDS_NO_LOCK() INVARIANT(lock_ranks_held <= 1U << RANK_SCAN)

/* How many this thread holds or waits for. It is read by an exit from a signal handler. */
extern FAST_THREAD_LOCAL unsigned locks_held;

SELDOM void lock_contend(struct lock *lock);

/* Whether a signal has taken this thread away from a lock, and another waits for it in vain. */
bool lock_is_abandoned(void);

/* The fences keep the count around the lock, as a handler sees them. */
static ALWAYS_INLINE void lock_count(unsigned change)
{
	atomic_signal_fence(memory_order_seq_cst);
	locks_held += change;
	atomic_signal_fence(memory_order_seq_cst);
}

static inline void lock_note_taken(struct lock *lock, enum lock_rank rank)
{
#ifdef CLQMEM_INVARIANTS
	lock->rank = (uint8_t)rank;
	lock_ranks_held |= 1U << rank;
#endif
	(void)lock;
	(void)rank;
}

/* It never waits, and so may go against the ranks. */
static inline bool lock_try(struct lock *lock, enum lock_rank rank)
{
	lock_count(1);
	if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire)) {
		lock_count(UINT_MAX);
		return false;
	}
	lock_note_taken(lock, rank);
	return true;
}

static ALWAYS_INLINE void lock_take(struct lock *lock, enum lock_rank rank)
{
	INVARIANT(lock_ranks_held < 1U << rank);
	lock_count(1);
	if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
		lock_contend(lock);
	lock_note_taken(lock, rank);
}

static ALWAYS_INLINE void lock_drop(struct lock *lock)
{
#ifdef CLQMEM_INVARIANTS
	HOLDS_LOCK(lock->rank);
	lock_ranks_held &= ~(1U << lock->rank);
#endif
	atomic_store_explicit(&lock->held, false, memory_order_release);
	lock_count(UINT_MAX);
}
