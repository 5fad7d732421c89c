/* The layer's side of profile/last_launch.h. The thread of the launch, but for forgetting. */
#pragma once

#include "core/beacon.h"
#include "kernel/kernel_stats.h"
#include "queue/queue.h"

static inline _Atomic uint64_t *last_launch_of(const struct queue *queue)
{
	return &PEEK(beacon)->launches.queues[PEEK(queue->id) % LAUNCH_QUEUES].launch;
}

/* Threads that repeat one launch on one queue leave its cache line alone. */
static inline void last_launch_set(_Atomic uint64_t *last, uint64_t launch)
{
	if (PEEK(*last) != launch)
		POKE(*last, launch);
}

static inline void last_launch_forget(const struct queue *queue)
{
	last_launch_set(last_launch_of(queue), 0);
}

/* Before a launch is forwarded. Its stack is taken if it is due for the sample, or if its kernel
 * has no line yet. The caller holds no lock. */
void last_launch_note(const struct thread *thread, const struct queue *queue,
                      const struct kernel_stats *stats);

/* Gives a site to the launch that has just been set, unless it is the last no more. */
void last_launch_locate(const struct queue *queue, const struct kernel_stats *stats,
                        const struct site *site);
