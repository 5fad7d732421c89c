/* With CLQMEM_TIMING: an event for each command, kept until the command has ended. An enqueue asks
 * after a few of the oldest only, so its cost does not grow with any queue's depth. The program's
 * threads call these, holding no lock. Inside an event callback they make no call to the driver. */
#pragma once

#include "base/arena.h"
#include "core/layer.h"
#include "profile/profile.h"

#define OWN_PROPERTIES_MAX 13

struct command;
struct kernel_stats;
struct queue;

/* Part of a queue. */
struct queue_timing {
	/* Set as the queue is made. */
	atomic_bool hides_profiling;
	bool gives_times_anyway; /* as its driver does on a queue without profiling */
	bool has_own_list;       /* the driver would give back another list than this */
	size_t own_list_length;
	cl_queue_properties own_list[OWN_PROPERTIES_MAX];

	_Atomic uint64_t finished; /* the commands that a clFinish has covered; anyone's */

	/* The rest belongs to the lock in timing.c. */
	struct pending *oldest;
	struct pending *newest;
	size_t count;
	struct queue *next_busy; /* a ring of the queues that have any */
	struct queue *previous_busy;
	uint64_t waits_seen;
	bool after_event; /* a marker or barrier has passed this on to the next command */
	bool closed;
};

/* Before and after the driver's call; the second only if that succeeded. `stats` may be NULL. */
void timing_begin(struct command *command);
void timing_accept(struct command *command, struct kernel_stats *stats);

/* Takes the times of all that has ended, unless asking could flush what the program has not. */
void timing_collect(struct queue *queue);

/* `finished_commands` is how many a clFinish has covered, or 0 for another wait. */
void timing_note_wait(struct queue *queue, uint64_t finished_commands);

/* Before the queue's last release. */
void timing_close(struct queue *queue);

/* Lets go of every queue's events, once the layer is off. */
void timing_abandon(void);

/* Whether one of the references to the program's event is ours. */
bool timing_holds(struct queue *queue, cl_event event);

/* For the monitor, once the profile has its queues. */
void timing_describe(struct profile *profile, struct arena *arena);
