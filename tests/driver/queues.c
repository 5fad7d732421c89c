/* Queues, flushes and finishes. */
#include "api.h"
#include "compiler.h"
#include "device.h"

#include <pthread.h>

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties properties,
                                                 cl_int *status)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	cl_command_queue queue =
		api_create(KIND_QUEUE, sizeof *queue, context, KIND_CONTEXT, status);

	pthread_once(&once, compiler_arm);
	if (queue) {
		queue->device = device;
		queue->properties = properties;
	}
	return queue;
}

static cl_command_queue CL_API_CALL create_queue_with_properties(cl_context context,
                                                                 cl_device_id device,
                                                                 const cl_queue_properties *list,
                                                                 cl_int *status)
{
	cl_command_queue_properties properties = 0;

	for (; list && list[0]; list += 2)
		if (list[0] == CL_QUEUE_PROPERTIES)
			properties = list[1];
	return create_queue(context, device, properties, status);
}

static cl_int CL_API_CALL queue_info(cl_command_queue queue, cl_uint name, INFO_PARAMETERS)
{
	switch (name) {
	case CL_QUEUE_CONTEXT:
		return ANSWER(cl_context, queue->object.context);
	case CL_QUEUE_DEVICE:
		return ANSWER(cl_device_id, queue->device);
	case CL_QUEUE_REFERENCE_COUNT:
		return ANSWER(cl_uint, api_references(queue));
	case CL_QUEUE_PROPERTIES:
		return ANSWER(cl_command_queue_properties, queue->properties);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int act_on(cl_command_queue queue, void (*action)(cl_command_queue))
{
	driver_lock();

	bool good = object_is(queue, KIND_QUEUE);

	if (good)
		action(queue);
	driver_unlock();
	return good ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

static void count_and_submit(cl_command_queue queue)
{
	queue->truth.flushes++;
	totals.flushes++;
	device_submit(queue);
}

/* Does not wait for what other threads enqueue meanwhile. */
static void drain(cl_command_queue queue)
{
	uint64_t last = queue->truth.commands;

	while (queue->oldest && queue->oldest->serial <= last)
		device_wait(queue->oldest);
}

static cl_int CL_API_CALL flush(cl_command_queue queue)
{
	return act_on(queue, count_and_submit);
}

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
	return act_on(queue, drain);
}

static cl_int CL_API_CALL retain_queue(cl_command_queue queue)
{
	return api_retain(queue, KIND_QUEUE);
}

static cl_int CL_API_CALL release_queue(cl_command_queue queue)
{
	cl_int status = act_on(queue, device_submit);

	return status == CL_SUCCESS ? api_release(queue, KIND_QUEUE) : status;
}

void queues_install(void)
{
	dispatch.clCreateCommandQueue = create_queue;
	dispatch.clCreateCommandQueueWithProperties = create_queue_with_properties;
	dispatch.clGetCommandQueueInfo = queue_info;
	dispatch.clRetainCommandQueue = retain_queue;
	dispatch.clReleaseCommandQueue = release_queue;
	dispatch.clFlush = flush;
	dispatch.clFinish = finish;
}
