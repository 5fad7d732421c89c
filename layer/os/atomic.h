/* Counters that many threads share. They order nothing: each is a figure on its own. */
#pragma once

#include "base/util.h"

#include <stdatomic.h>

/* One load from the thread pointer. It draws on the little static TLS that dlopen has to give. */
#define FAST_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* For the few functions that every command passes through. */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define SELDOM __attribute__((noinline, cold))

#define PEEK(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define POKE(variable, value) atomic_store_explicit(&(variable), (value), memory_order_relaxed)
/* For a pointer to what was just written. A plain assignment would be a locked instruction. */
#define PUBLISH(variable, value) atomic_store_explicit(&(variable), (value), memory_order_release)

/* Gives the new value. */
static inline uint64_t counter_add(_Atomic uint64_t *counter, uint64_t amount)
{
	return atomic_fetch_add_explicit(counter, amount, memory_order_relaxed) + amount;
}

static inline void counter_subtract(_Atomic uint64_t *counter, uint64_t amount)
{
	atomic_fetch_sub_explicit(counter, amount, memory_order_relaxed);
}

/* Makes the counter at least `value`. */
static inline void counter_raise(_Atomic uint64_t *counter, uint64_t value)
{
	uint64_t seen = PEEK(*counter);

	while (seen < value && !atomic_compare_exchange_weak(counter, &seen, value))
		;
}

static inline void counter_lower(_Atomic uint64_t *counter, uint64_t value)
{
	uint64_t seen = PEEK(*counter);

	while (seen > value && !atomic_compare_exchange_weak(counter, &seen, value))
		;
}

/* Skips the store where nothing changes, so that other cores keep their copy of the line. */
static inline void counter_set(_Atomic uint64_t *counter, uint64_t value)
{
	if (PEEK(*counter) != value)
		POKE(*counter, value);
}
