#include "command/leftovers.h"

#include "queue/checkpoint.h"

static void find_holder(struct queue *queue, void *found)
{
	lock_take(&queue->lock);
	if (queue->checkpoints)
		*(struct queue **)found = queue;
	lock_drop(&queue->lock);
}

void leftovers_release(void)
{
	if (this_thread.callbacks || !layer_claim_clean_up())
		return;
	timing_abandon();
	for (;;) {
		struct queue *queue = NULL;

		queues_each(find_holder, &queue);
		if (!queue)
			return;
		checkpoints_release(queue, UINT64_MAX);
	}
}
