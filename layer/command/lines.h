/* Counts commands by the line that enqueued them, from a sample. The thread of the command. */
#pragma once

#include "core/thread.h"
#include "queue/queue.h"

void lines_sample(struct thread *thread, struct queue *queue, uint64_t bytes);

/* Has the queue's batch learn the line, whether or not this command is in the sample. */
void lines_show_batch(struct queue *queue);

static inline void lines_count(struct thread *thread, struct queue *queue, uint64_t bytes,
                               bool is_wanted)
{
	if (!thread->commands_to_skip--)
		lines_sample(thread, queue, bytes);
	else if (is_wanted)
		lines_show_batch(queue);
}
