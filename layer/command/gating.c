#include "command/gating.h"

#include "command/event.h"
#include "command/learn.h"
#include "memory/pinning.h"
#include "queue/observe.h"

static uint32_t gate_of(cl_event handle)
{
	const struct event *event = object_find_slowly(OBJECT_EVENT, handle);

	return event ? event->gate : 0;
}

/* A blocked queue's depth is exact only once the commands ahead of the gate are known to have
 * ended, and it is too late to ask for the event of the last of them. So a marker goes first. */
void gating_prepare(const struct command *command)
{
	const struct request *request = command->request;
	struct queue *queue = command->queue;
	cl_event marker = NULL;
	cl_uint open = 0;

	if (PEEK(queue->gates.first_blocked) || !queue->device->pollable ||
	    command->before.commands <= PEEK(queue->progress.passed) ||
	    queue->progress.out_of_order || this_thread.callbacks || !next.clEnqueueMarker)
		return;
	while (open < request->wait_count && !gate_is_shut(gate_of(request->waits[open])))
		open++;
	if (open < request->wait_count &&
	    next.clEnqueueMarker(queue->handle, &marker) == CL_SUCCESS)
		learn_add_checkpoint(queue, marker, command->before, true);
}

uint32_t gating_accept(const struct command *command)
{
	const struct request *request = command->request;
	struct queue *queue = command->queue;
	struct gating gating = {
		.gates = &queue->gates,
		.count = tally_count(&queue->counts.tally) + 1,
		.is_barrier = request->type == COMMAND_BARRIER || !queue->progress.out_of_order,
		.needs_all_before = covers_all_before(request),
	};

	if (!request->wait_count && !gating.needs_all_before)
		return PEEK(queue->gates.newest_id);
	gating_begin();
	for (cl_uint i = 0; request->waits && i < request->wait_count; i++)
		gating_need(&gating, gate_of(request->waits[i]));
	return gating_end(&gating);
}

void gating_set(cl_event handle)
{
	struct event *event = object_find_slowly(OBJECT_EVENT, handle);
	uint32_t gate = event ? event_set_user(event) : 0;

	if (!gate)
		return;
	gate_open(gate);
	for (struct gates *gates; (gates = gates_next_changed());) {
		struct queue *queue = CONTAINER(gates, struct queue, gates);

		atomic_fetch_add(&queue->users, 1);
		/* This is the last moment at which its depth is exact. */
		learn_by_polling(queue);
		queue_observe(queue, STEP_ANY);
		gates_publish_change(gates);
		if (queue->released)
			pinning_unpin_unwatched(queue);
		queue_let_go(queue);
	}
}
