/* Gates: user events that are not set, and the commands that wait for them, directly or through
 * other commands on any queue. A gate is known by an id, which means nothing once it has opened.
 * Any number may be shut, and opening one costs only as much as what it lets go. Any thread. */
#pragma once

#include "os/atomic.h"

/* One queue's. A barrier here is a command that holds up all later ones, as any does in order. */
struct gates {
	/* What was last published. Anyone may read these. */
	_Atomic uint64_t first_blocked; /* the count at the oldest shut barrier, or 0 */
	_Atomic uint64_t singly_blocked;
	_Atomic uint32_t newest_id; /* the gate of a command that has none of its own */
	_Atomic uint64_t holders;   /* the queue's record must stay until this is 0 */

	/* The rest belongs to the lock in gate.c. */
	struct gate *oldest_barrier;
	struct gate *newest_barrier;
	struct gate *join; /* opens once all of the commands that are no barriers have */
	struct gate *latest;
	struct gate *heaviest;
	uint64_t singles;
	const void *site;
	struct gates *next_changed;
	bool is_changed;
};

/* While this is 0, no command needs a look at its wait list. */
extern _Atomic uint64_t gates_shut;

/* For a user event that was made at `site`. 0 if memory runs out. */
uint32_t gate_make(const void *site);
bool gate_is_shut(uint32_t id);

/* The program has released the user event without setting it. */
void gate_abandon(uint32_t id);

/* Afterwards the queues that it let go still show what they were, until each has been taken from
 * gates_next_changed and published. */
void gate_open(uint32_t id);
struct gates *gates_next_changed(void);
void gates_publish_change(struct gates *gates);

/* A command that the driver has accepted. The lock is held from begin to end. */
struct gating {
	struct gates *gates;
	uint64_t count; /* of commands, with this one */
	bool is_barrier;
	bool needs_all_before;
	struct gate *gate;
};

void gating_begin(void);
void gating_need(struct gating *gating, uint32_t id);

/* Gives the gate of the command's event, or 0. */
uint32_t gating_end(struct gating *gating);

/* At least this many of `commands` cannot start. */
static inline uint64_t gates_blocked(const struct gates *gates, uint64_t commands)
{
	uint64_t first = PEEK(gates->first_blocked);

	return max_u64(first ? excess(commands + 1, first) : 0, PEEK(gates->singly_blocked));
}

/* Where a user event was made that holds the queue up, or NULL. */
const void *gates_site(struct gates *gates);
