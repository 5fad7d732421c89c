/* Counts commands by the line that enqueued them, from a sample. The thread of the command. */
#pragma once

#include "command/call.h"

void lines_sample(struct thread *thread, struct queue *queue, struct site *site, uint64_t bytes);

static inline void lines_count(struct command *command, uint64_t bytes)
{
	struct batch *batch = &command->queue->batch;

	if (!command->thread->commands_to_skip--)
		lines_sample(command->thread, command->queue, command_site(command), bytes);
	else if (PEEK(batch->wants_site))
		batch_count_site(batch, command_site(command), 1);
}
