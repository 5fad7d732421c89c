#include "command/queues.h"

#include "command/learn.h"
#include "command/timing.h"
#include "core/coverage.h"
#include "core/settings.h"
#include "memory/pinning.h"
#include "object/context.h"
#include "object/gauge.h"
#include "queue/observe.h"

static void end_queue(struct queue *queue)
{
	learn_by_polling(queue);
	queue_observe(queue, STEP_ANY);
	/* The release flushes it, and an event of ours would keep it alive. */
	counts_flush(&queue->counts, tally_count(&queue->counts.tally));
	if (settings.profile.timing)
		timing_close(queue);
	queue_mark_released(queue);
	learn_no_more(queue);
	pinning_unpin_unwatched(queue);
	queue_retire(queue);
}

void queues_end(struct holding *holding)
{
	struct queue *queue = holding ? ((struct queue_object *)holding)->queue : NULL;
	uint64_t commands = queue ? counts_take_untold(&queue->counts) : 0;

	if (queue) {
		gauges_watch();
		card_note_queue(seat_of(holding, queue->device), NULL);
		end_queue(queue);
	}
	plain_end(holding);
	if (queue)
		coverage_note_queue_end(commands);
}

struct queue *queues_add(cl_command_queue handle, struct creation *creation)
{
	cl_command_queue_properties properties = 0;
	cl_device_id device_handle = NULL;
	cl_context context = NULL;

	creation_end(creation);
	if (handle && creation->thread)
		next.clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof(void *), &context,
		                           NULL);

	struct queue_object *object = holding_add(OBJECT_QUEUE, sizeof *object, handle, creation,
	                                          context_to_keep(creation, context), UINT64_MAX);

	queues_end(creation->displaced);
	if (!object)
		return NULL;
	next.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(void *), &device_handle, NULL);
	next.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
	                           NULL);

	const struct device *device = device_find(device_handle);
	struct queue *queue =
		device ? queue_register(handle, device, object_site(&object->holding.object),
	                                properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
		       : NULL;

	if (!queue) {
		layer_out_of_memory();
		return NULL;
	}
	coverage_note_queue();
	card_note_queue(seat_of(&object->holding, device), object_site(&object->holding.object));
	object->queue = queue;
	if (queue->id == 1)
		review_request();
	objects_watch(OBJECT_QUEUE, STEP_LARGE);
	return queue;
}

struct queue *queues_adopt(cl_command_queue handle)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_QUEUE, OWNER_QUEUE, false);
	return queues_add(handle, &creation);
}
