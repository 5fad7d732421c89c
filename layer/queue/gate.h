/* Gates: user events that are not set, and the commands that wait for them, directly or through
 * other queues. While no user event is unset, none of this runs. The program's threads. */
#pragma once

#include "queue/queue.h"

extern _Atomic uint64_t gates_unset;

/* What one command waits for. */
struct gating {
	uint32_t gate;      /* one of the gates that it names, or 0 */
	bool first_in_line; /* the queue was not blocked before */
};

void gate_add(cl_event handle);

/* Before clSetUserEventStatus is forwarded. */
void gate_open(cl_event handle);

/* Before a command is forwarded, so that a gate which opens meanwhile is not left behind. */
void gates_enter(struct gating *gating, struct queue *queue, const cl_event *events, cl_uint count,
                 bool is_barrier);
void gates_leave(const struct gating *gating, struct queue *queue, bool accepted);

void gates_forget(struct queue *queue);
