#include "command/leftovers.h"

#include "command/learn.h"
#include "command/timing.h"
#include "queue/registry.h"

void leftovers_release(void)
{
	if (this_thread.callbacks || !layer_claim_clean_up())
		return;
	timing_abandon();
	queues_begin_survey();
	for (struct queue *queue = NULL; (queue = queues_next(queue));)
		learn_no_more(queue);
	queues_end_survey();
}
