/* The latest command on each queue that has used some storage. Any thread may note a use; the rest
 * is for whoever ends the storage. */
#pragma once

#include "queue/queue.h"

struct use {
	struct queue *_Atomic queue;
	_Atomic uint64_t queue_id;
	_Atomic uint64_t last; /* the queue's count of commands */
};

struct uses {
	struct use first;
	struct other_use *_Atomic others;
};

struct use *uses_find_slowly(struct uses *uses, struct queue *queue);

static inline void uses_note(struct uses *uses, struct queue *queue, uint64_t commands)
{
	struct use *use =
		PEEK(uses->first.queue) == queue ? &uses->first : uses_find_slowly(uses, queue);

	counter_set(&use->queue_id, PEEK(queue->id));
	POKE(use->last, commands);
}

/* The queue of the use that is likeliest to last, which is put first. NULL if none is pending. The
 * caller has the lock of pins. */
struct queue *uses_pending_on(struct uses *uses);

static inline bool uses_are_left(const struct uses *uses)
{
	return PEEK(uses->first.queue) || PEEK(uses->others);
}

/* Takes one of those out. */
struct queue_ref uses_take(struct uses *uses, uint64_t *last);
void uses_clear(struct uses *uses);
