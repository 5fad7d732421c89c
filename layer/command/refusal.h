/* Calls that the driver refused, and commands that failed later, grouped by site and cause. The
 * program's threads note them, holding no lock; the monitor describes them. */
#pragma once

#include "base/arena.h"
#include "command/call.h"
#include "kernel/kernel.h"

/* A launch that is about to be forwarded asks for more local memory than its device has. Some
 * drivers accept that, and then abort. */
void refusal_note_excess(const struct command *command, const struct kernel_stats *stats);

/* An enqueue call has returned `error`. Its buffers would have brought `arriving_bytes` to the
 * device. */
void refusal_note_command(const struct command *command, cl_int error, uint64_t arriving_bytes);

void refusal_note_buffer(const struct buffer_origin *origin, cl_int error);

/* A wait or a query has shown that some command of this queue ended with `error`. */
void refusal_note_failure(const struct queue *queue, cl_int error);

/* A wait for these events has failed. */
void refusal_note_wait(cl_uint count, const cl_event *handles, cl_int error);

/* The program is about to set a user event to an error. */
void refusal_note_cancel(void);

/* Where it last did so, or NULL. */
const struct site *refusal_latest_cancel(void);

/* Once the profile has its kernels. */
void refusals_describe(struct profile *profile, struct arena *arena);
