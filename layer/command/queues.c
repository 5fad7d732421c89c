#include "command/queues.h"

#include "command/learn.h"
#include "command/timing.h"
#include "core/settings.h"
#include "memory/pinning.h"
#include "queue/observe.h"

static void end(void *record)
{
	struct queue *queue = ((struct queue_object *)record)->queue;

	if (!queue)
		return;
	learn_by_polling(queue);
	queue_observe(queue, STEP_ANY);
	/* The release flushes it, and an event of ours would keep it alive. */
	counts_flush(&queue->counts, tally_count(&queue->counts.tally));
	if (settings.profile.timing)
		timing_close(queue);
	queue_mark_released(queue);
	learn_no_more(queue);
	storage_unpin_unwatched(queue);
	queue_retire(queue);
}

static const struct object_class class = { OBJECT_QUEUE, sizeof(struct queue_object), 1, end };

struct queue *queues_add(cl_command_queue handle, uint64_t bytes)
{
	struct queue_object *object = object_add(&class, handle, bytes, 0);
	cl_command_queue_properties properties = 0;
	cl_device_id device_handle = NULL;

	if (!object)
		return NULL;
	next.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(void *), &device_handle, NULL);
	next.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
	                           NULL);

	const struct device *device = device_find(device_handle);
	struct queue *queue =
		device ? queue_register(handle, device, object->object.site,
	                                properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
		       : NULL;

	if (!queue) {
		layer_out_of_memory();
		return NULL;
	}
	object->queue = queue;
	if (queue->id == 1)
		review_request();
	return queue;
}
