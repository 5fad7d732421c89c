/* A count of commands and of their bytes. Any thread may add to one. Most only ever meet one
 * thread, so the first to add becomes the owner, and adds without a locked instruction. */
#pragma once

#include "os/atomic.h"

struct thread;

struct sum {
	_Atomic uint64_t by_owner;
	_Atomic uint64_t by_others;
};

struct tally {
	const struct thread *_Atomic owner;
	struct sum count;
	struct sum bytes;
	_Atomic uint64_t latest_small_bytes; /* of a command that had no event of ours */
	atomic_bool has_latest;              /* since a command can cost nothing */
	_Atomic uint64_t guesses; /* commands since that one, for which it had to stand in */
	/* The part that says nothing about what a pending command costs. */
	_Atomic uint64_t unmeasured_count;
	_Atomic uint64_t unmeasured_bytes;
};

static ALWAYS_INLINE void sum_add(struct sum *sum, uint64_t amount, bool is_owner)
{
	if (is_owner)
		POKE(sum->by_owner, PEEK(sum->by_owner) + amount);
	else
		counter_add(&sum->by_others, amount);
}

static inline uint64_t sum_of(const struct sum *sum)
{
	return PEEK(sum->by_owner) + PEEK(sum->by_others);
}

/* A thread that is given the record of one that has ended takes over what that owned. */
static inline bool tally_claim(struct tally *tally, const struct thread *thread)
{
	const struct thread *owner = PEEK(tally->owner);

	return owner ? owner == thread
	             : atomic_compare_exchange_strong(&tally->owner, &owner, thread);
}

static inline void tally_add(struct tally *tally, const struct thread *thread, uint64_t bytes,
                             bool measured)
{
	bool is_owner = tally_claim(tally, thread);

	if (!measured) {
		counter_add(&tally->unmeasured_count, 1);
		counter_add(&tally->unmeasured_bytes, bytes);
	}
	sum_add(&tally->bytes, bytes, is_owner);
	sum_add(&tally->count, 1, is_owner);
}

static inline uint64_t tally_count(const struct tally *tally)
{
	return sum_of(&tally->count);
}

static inline uint64_t tally_bytes(const struct tally *tally)
{
	return sum_of(&tally->bytes);
}

static inline uint64_t tally_measured_count(const struct tally *tally)
{
	return excess(tally_count(tally), PEEK(tally->unmeasured_count));
}

static inline uint64_t tally_measured_bytes(const struct tally *tally)
{
	return excess(tally_bytes(tally), PEEK(tally->unmeasured_bytes));
}

static inline uint64_t tally_mean_bytes(const struct tally *tally)
{
	return scale(tally_measured_bytes(tally), 1, tally_measured_count(tally));
}

static inline void tally_merge(struct tally *into, const struct tally *from)
{
	sum_add(&into->count, tally_count(from), false);
	sum_add(&into->bytes, tally_bytes(from), false);
	counter_add(&into->unmeasured_count, PEEK(from->unmeasured_count));
	counter_add(&into->unmeasured_bytes, PEEK(from->unmeasured_bytes));
}
