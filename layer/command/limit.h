/* CLQMEM_LIMIT: holds the host back while a queue's held and pinned memory is over the limit.
 *
 * It never blocks in the driver. The command that it waits for may need a lock which this thread
 * holds, a user event which this thread has yet to set, or another queue's flush. So it polls, and
 * gives up when nothing moves. */
#pragma once

#include "queue/queue.h"

/* From a thread that has just enqueued a checkpoint, and holds no lock of ours. */
void limit_apply(struct queue *queue, struct levels levels);
