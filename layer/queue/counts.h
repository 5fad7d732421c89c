/* What the program has given a queue. Each command writes here, so it has cache lines of its own.
 * Any thread.
 *
 * With several threads, the order in which we count commands is not the driver's. So commands have
 * no numbers: a mark says how many had been counted when some call began, and that call covers
 * those. */
#pragma once

#include "heap/owner.h"
#include "queue/tally.h"

#include <stdalign.h>

struct mark {
	uint64_t commands;
	uint64_t bytes;
};

struct counts {
	alignas(64) struct sum events;     /* that the program asked for */
	struct tally tally;                /* whose sums are then in the same cache line */
	_Atomic uint64_t latest_wait_list; /* the count at the latest command that had one */
	_Atomic uint64_t flushed;
	_Atomic uint64_t flushes; /* calls of clFlush */
	_Atomic uint64_t peak_unflushed;
	_Atomic uint64_t blocked_ns; /* in enqueues */
	_Atomic uint64_t told;
};

/* The commands that lie between two marks. */
static inline struct amount mark_since(struct mark later, struct mark earlier)
{
	return (struct amount){ excess(later.commands, earlier.commands),
		                excess(later.bytes, earlier.bytes) };
}

static inline struct mark mark_later(struct mark a, struct mark b)
{
	return (struct mark){ max_u64(a.commands, b.commands), max_u64(a.bytes, b.bytes) };
}

static inline struct mark counts_mark(const struct counts *counts)
{
	return (struct mark){ tally_count(&counts->tally), tally_bytes(&counts->tally) };
}

static inline uint64_t counts_unflushed(const struct counts *counts)
{
	return excess(tally_count(&counts->tally), PEEK(counts->flushed));
}

/* The commands since the last call, each of which one caller gets. */
static inline uint64_t counts_take_untold(struct counts *counts)
{
	uint64_t commands = tally_count(&counts->tally);
	uint64_t told = PEEK(counts->told);

	while (told < commands && !atomic_compare_exchange_weak(&counts->told, &told, commands))
		continue;
	return excess(commands, told);
}

static inline void counts_add_event(struct counts *counts, const struct thread *thread)
{
	sum_add(&counts->events, 1, tally_claim(&counts->tally, thread));
}

static inline void counts_note_wait_list(struct counts *counts)
{
	POKE(counts->latest_wait_list, tally_count(&counts->tally) + 1);
}

static inline void counts_note_blocked(struct counts *counts, uint64_t ns)
{
	counter_add(&counts->blocked_ns, ns);
}

/* The commands up to `commands` have been submitted, and those after `flushed` had not been. */
static inline void counts_flush_from(struct counts *counts, uint64_t flushed, uint64_t commands)
{
	counter_raise(&counts->peak_unflushed, excess(commands, flushed));
	counter_raise(&counts->flushed, commands);
}

static inline void counts_flush(struct counts *counts, uint64_t commands)
{
	counts_flush_from(counts, PEEK(counts->flushed), commands);
}

static inline void counts_note_flush_call(struct counts *counts)
{
	counter_add(&counts->flushes, 1);
}

/* Takes back the flush of a call that the driver then refused, unless another has come since. */
static inline void counts_unflush(struct counts *counts, uint64_t flushed, uint64_t commands)
{
	atomic_compare_exchange_strong(&counts->flushed, &commands, flushed);
}
