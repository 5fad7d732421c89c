/* With CLQMEM_TIMING: an event for each command, kept until the command has ended. An enqueue asks
 * after a few of the oldest only, so its cost does not grow with any queue's depth. The program's
 * threads call these, holding no lock. Inside an event callback they make no call to the driver. */
#pragma once

#include "base/arena.h"
#include "command/call.h"
#include "kernel/kernel_stats.h"

/* Before and after the driver's call; the second only if that succeeded. `stats` may be NULL. */
void timing_begin(struct command *command);
void timing_accept(struct command *command, struct mark mark, struct kernel_stats *stats);

/* Takes the times of all that has ended, unless asking could flush what the program has not. */
void timing_collect(struct queue *queue);

/* `finished_commands` is how many a clFinish has covered, or 0 for another wait. */
void timing_note_wait(struct queue *queue, uint64_t finished_commands);

/* Before the queue's last release. */
void timing_close(struct queue *queue);

/* Lets go of every queue's events, once the layer is off. */
void timing_abandon(void);

/* For the monitor, once the profile has its queues. */
void timing_describe(struct profile *profile, struct arena *arena);
