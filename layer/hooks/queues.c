/* Making queues, flushing and finishing them, markers and barriers. */
#include "command/queues.h"
#include "command/command.h"
#include "command/wait.h"
#include "hooks/hooks.h"
#include "monitor/monitor.h"

cl_command_queue queue_made(struct creation *creation, cl_command_queue handle)
{
	if (handle)
		monitor_start();
	queues_add(handle, creation);
	return handle;
}

static cl_command_queue CL_API_CALL create(cl_context context, cl_device_id device,
                                           cl_command_queue_properties properties, cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_QUEUE, OWNER_QUEUE, true);
	return queue_made(&creation, next.clCreateCommandQueue(context, device, properties, error));
}

static cl_command_queue CL_API_CALL create_with_properties(cl_context context, cl_device_id device,
                                                           const cl_queue_properties *properties,
                                                           cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_QUEUE, OWNER_QUEUE, true);
	return queue_made(&creation, next.clCreateCommandQueueWithProperties(context, device,
	                                                                     properties, error));
}

static cl_int CL_API_CALL marker_with_list(cl_command_queue queue, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_MARKER);
	return command_end(&command, next.clEnqueueMarkerWithWaitList(queue, FORWARD(command)));
}

static cl_int CL_API_CALL barrier_with_list(cl_command_queue queue, WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_BARRIER);
	return command_end(&command, next.clEnqueueBarrierWithWaitList(queue, FORWARD(command)));
}

/* Without an event this call is an error, which one of ours would hide. */
static cl_int CL_API_CALL marker(cl_command_queue queue, cl_event *event)
{
	struct request request = {
		.type = COMMAND_MARKER, .queue = queue, .event = event, .has_no_event = !event
	};
	struct command command;

	command_begin(&command, &request);
	return command_end(&command, next.clEnqueueMarker(queue, command.event));
}

static cl_int CL_API_CALL barrier(cl_command_queue queue)
{
	struct request request = { .type = COMMAND_BARRIER, .queue = queue, .has_no_event = true };
	struct command command;

	command_begin(&command, &request);
	return command_end(&command, next.clEnqueueBarrier(queue));
}

static cl_int CL_API_CALL enqueue_wait(cl_command_queue queue, cl_uint wait_count,
                                       const cl_event *waits)
{
	cl_event *event = NULL;
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_BARRIER, .has_no_event = true);
	return command_end(&command, next.clEnqueueWaitForEvents(queue, wait_count, waits));
}

void hooks_for_queues(struct _cl_icd_dispatch *table)
{
	INSTALL(clCreateCommandQueue, create);
	INSTALL(clCreateCommandQueueWithProperties, create_with_properties);
	INSTALL(clFlush, wait_flush);
	INSTALL(clFinish, wait_finish);
	INSTALL(clEnqueueMarkerWithWaitList, marker_with_list);
	INSTALL(clEnqueueBarrierWithWaitList, barrier_with_list);
	INSTALL(clEnqueueMarker, marker);
	INSTALL(clEnqueueBarrier, barrier);
	INSTALL(clEnqueueWaitForEvents, enqueue_wait);
}
