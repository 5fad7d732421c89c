/* Events: waits, queries, callbacks and user events. */
#include "api.h"
#include "device.h"
#include "script.h"

COUNTED(event, cl_event, KIND_EVENT)

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events)
{
	cl_int status = count && events ? CL_SUCCESS : CL_INVALID_VALUE;

	driver_lock();
	for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++) {
		if (!object_is(events[i], KIND_EVENT))
			status = CL_INVALID_EVENT;
		else if (events[i]->queue)
			device_submit(events[i]->queue);
	}
	for (cl_uint i = 0, valid = status == CL_SUCCESS; valid && i < count; i++) {
		device_wait(events[i]);
		if (events[i]->status < 0)
			status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
	}
	driver_unlock();
	return status;
}

static void note_query(cl_event event)
{
	if (device_has(event))
		return;
	event->queue->truth.unflushed_queries++;
	totals.unflushed_queries++;
	if (script.submit == SUBMIT_QUERY)
		device_submit(event->queue);
}

static cl_int locked_event_info(cl_event event, cl_uint name, INFO_PARAMETERS)
{
	switch (name) {
	case CL_EVENT_COMMAND_EXECUTION_STATUS:
		note_query(event);
		return ANSWER(cl_int, is_pending(event) && device_has(event) ? CL_SUBMITTED
		                                                             : event->status);
	case CL_EVENT_COMMAND_QUEUE:
		return ANSWER(cl_command_queue, event->queue);
	case CL_EVENT_CONTEXT:
		return ANSWER(cl_context, event->object.context);
	case CL_EVENT_COMMAND_TYPE:
		return ANSWER(cl_command_type, event->type);
	case CL_EVENT_REFERENCE_COUNT:
		return ANSWER(cl_uint, event->object.references);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int CL_API_CALL event_info(cl_event event, cl_uint name, INFO_PARAMETERS)
{
	driver_lock();

	cl_int status = object_is(event, KIND_EVENT)
	                        ? locked_event_info(event, name, room, out, size_out)
	                        : CL_INVALID_EVENT;

	driver_unlock();
	return status;
}

/* A command runs for the last microsecond of its life, or for all of it where that is shorter. */
static cl_int CL_API_CALL profiling_info(cl_event event, cl_uint name, INFO_PARAMETERS)
{
	driver_lock();

	cl_ulong ended_ns =
		object_is(event, KIND_EVENT) && event->status == CL_COMPLETE ? event->ended_ns : 0;

	driver_unlock();
	if (!ended_ns)
		return CL_PROFILING_INFO_NOT_AVAILABLE;
	if (name == CL_PROFILING_COMMAND_QUEUED || name == CL_PROFILING_COMMAND_SUBMIT)
		return ANSWER(cl_ulong, event->queued_ns);
	if (name == CL_PROFILING_COMMAND_START)
		return ANSWER(cl_ulong, max_u64(event->queued_ns, ended_ns - MICROSECOND_NS));
	return ANSWER(cl_ulong, ended_ns);
}

/* Whatever status is asked for, the callback comes when the event ends. */
static cl_int CL_API_CALL set_callback(cl_event event, cl_int when,
                                       void(CL_CALLBACK *function)(cl_event, cl_int, void *),
                                       void *data)
{
	if (!function)
		return CL_INVALID_VALUE;
	driver_lock();

	bool good = object_is(event, KIND_EVENT);

	if (good) {
		object_add_callback(event, (struct callback){ .on_event = function, .data = data });
		note_query(event);
		if (!is_pending(event))
			object_notify(event);
	}
	driver_unlock();
	return good ? CL_SUCCESS : CL_INVALID_EVENT;
}

static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *status)
{
	cl_event event = api_create(KIND_EVENT, sizeof *event, context, KIND_CONTEXT, status);

	if (event) {
		event->type = CL_COMMAND_USER;
		event->status = CL_QUEUED;
		event->object.holds = 1; /* until it is set */
	}
	return event;
}

static cl_int CL_API_CALL set_user_event(cl_event event, cl_int value)
{
	cl_int status = CL_SUCCESS;

	driver_lock();
	if (!object_is(event, KIND_EVENT) || event->queue)
		status = CL_INVALID_EVENT;
	else if (value > CL_COMPLETE)
		status = CL_INVALID_VALUE;
	else if (!is_pending(event))
		status = CL_INVALID_OPERATION;
	else
		device_set_user_event(event, value);
	driver_unlock();
	return status;
}

void events_install(void)
{
	dispatch.clRetainEvent = retain_event;
	dispatch.clReleaseEvent = release_event;
	dispatch.clWaitForEvents = wait_for_events;
	dispatch.clGetEventInfo = event_info;
	dispatch.clGetEventProfilingInfo = profiling_info;
	dispatch.clSetEventCallback = set_callback;
	dispatch.clCreateUserEvent = create_user_event;
	dispatch.clSetUserEventStatus = set_user_event;
}
