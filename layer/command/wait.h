/* The program's flushes and waits: what they prove, and how long they take. A wait lives on the
 * stack of its thread. */
#pragma once

#include "command/call.h"

/* The wait is for the command that brings the queue's count to `commands`. */
void wait_begin(struct wait *wait, struct queue *queue, uint64_t commands);

/* Then that command is at `mark`, unless the wait failed. */
void wait_end(const struct wait *wait, bool succeeded, struct mark mark, enum proof proof);

/* The same for a blocking command, which was itself unflushed and pending. */
void wait_end_command(const struct wait *wait, struct mark mark);

/* For a blocking call that the driver refused, which was no wait and no flush. */
void wait_cancel(const struct wait *wait);

/* The program has learned that a command is complete, by a query or a callback. */
void wait_learn(struct queue *queue, struct mark mark, enum proof proof);

/* Forwards to `release`, which counts the reference, and notes the flush where it is one. */
cl_int wait_release(cl_command_queue handle, cl_int(CL_API_CALL *release)(cl_command_queue));

/* These three forward the call. */
cl_int wait_flush(cl_command_queue handle);
cl_int wait_finish(cl_command_queue handle);
cl_int wait_for_events(cl_uint count, const cl_event *handles);
