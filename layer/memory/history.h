/* The lives of storage, and the program's waits, within a bound.
 *
 * Each stay of a storage on a device has a start and an end in that device's ring of steps, and a
 * step knows the most that the device needed until the next. When the lightest stay is dropped, its
 * steps go into those before them. So what is left always explains the device's need to the byte.
 *
 * The lock of owners guards it. The caller has that, unless a function says otherwise. */
#pragma once

#include "base/arena.h"
#include "memory/uses.h"
#include "stack/site.h"

/* A stamp is a tick, and below it the line of a use: twice a site's id, plus 1 for a guess. */
#define STAMP_LINE_BITS 20

/* One storage's; see profile/history.h. Any thread that uses the storage writes the atomic members.
 */
struct life {
	struct stay *stays; /* those that the history still has */
	uint64_t made;
	_Atomic uint64_t first_use;
	_Atomic uint64_t first_read;
	_Atomic uint64_t last_use; /* a stamp */
	uint64_t released;
	struct uses uses;
	uint64_t last_queue; /* these two are taken from `uses` as it is released */
	uint64_t last_command;
	_Atomic uint32_t thread;
	_Atomic uint32_t open_maps;
	_Atomic uint32_t traits;
	_Atomic uint32_t touched_pages; /* of 4 KiB */
};

/* Any thread may read it. */
extern _Atomic uint64_t history_clock;

/* Traits that every life has from now on, and every pointer's. Any thread may add to them. */
extern _Atomic uint32_t traits_of_all;
extern _Atomic uint32_t traits_of_pointers;

/* Gives the new tick. */
static inline uint64_t history_advance(void)
{
	uint64_t tick = PEEK(history_clock) + 1;

	HOLDS_LOCK(RANK_OWNERS);
	POKE(history_clock, tick);
	return tick;
}

static inline uint64_t stamp_line(const struct site *site, bool is_guess)
{
	return site ? 2 * site->id + is_guess : 0;
}

static inline uint64_t stamp_now(uint64_t line)
{
	return PEEK(history_clock) << STAMP_LINE_BITS | line;
}

/* The device's need has just risen by `bytes`, for this life. */
void history_arrive(struct life *life, size_t device, uint64_t bytes, const struct site *site);

/* Its last reference has gone, and commands keep it. */
void history_release(struct life *life);

/* It has just left all its devices, and is released now if it was not before. */
void history_end(struct life *life);

/* These take the lock themselves. The first visits the lives that have not ended. */
void history_each_life(void (*visit)(struct life *life));
void history_note_wait(uint64_t queue, uint64_t commands, uint64_t time_ns);
void history_describe(struct profile_history *history, struct arena *arena);
