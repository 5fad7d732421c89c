/* A count of commands and of their bytes. Any thread may add to one. */
#pragma once

#include "os/atomic.h"

struct tally {
	_Atomic uint64_t count;
	_Atomic uint64_t bytes;
	/* The part of those that says nothing about what a pending command costs. */
	_Atomic uint64_t unmeasured_count;
	_Atomic uint64_t unmeasured_bytes;
	_Atomic uint64_t latest_small_bytes; /* of a command that had no event of ours */
};

/* Gives the new count. */
static inline uint64_t tally_add(struct tally *tally, uint64_t bytes, bool measured)
{
	if (!measured) {
		counter_add(&tally->unmeasured_count, 1);
		counter_add(&tally->unmeasured_bytes, bytes);
	}
	counter_add(&tally->bytes, bytes);
	return counter_add(&tally->count, 1);
}

static inline uint64_t tally_measured_count(const struct tally *tally)
{
	return excess(PEEK(tally->count), PEEK(tally->unmeasured_count));
}

static inline uint64_t tally_measured_bytes(const struct tally *tally)
{
	return excess(PEEK(tally->bytes), PEEK(tally->unmeasured_bytes));
}

static inline uint64_t tally_mean_bytes(const struct tally *tally)
{
	return scale(tally_measured_bytes(tally), 1, tally_measured_count(tally));
}

static inline void tally_merge(struct tally *into, const struct tally *from)
{
	counter_add(&into->count, PEEK(from->count));
	counter_add(&into->bytes, PEEK(from->bytes));
	counter_add(&into->unmeasured_count, PEEK(from->unmeasured_count));
	counter_add(&into->unmeasured_bytes, PEEK(from->unmeasured_bytes));
}
