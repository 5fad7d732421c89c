/* Waiting for events, asking after them, and user events. */
#include "command/event.h"
#include "command/gating.h"
#include "command/refusal.h"
#include "command/status.h"
#include "command/wait.h"
#include "hooks/hooks.h"

#include <string.h>

static cl_int CL_API_CALL get_info(cl_event handle, cl_event_info name, size_t room, void *value,
                                   size_t *size)
{
	cl_int error = next.clGetEventInfo(handle, name, room, value, size);
	cl_int number;

	if (error != CL_SUCCESS || !value || room < sizeof number)
		return error;
	memcpy(&number, value, sizeof number);
	if (name == CL_EVENT_COMMAND_EXECUTION_STATUS)
		status_note_query(handle, number);
	if (name == CL_EVENT_REFERENCE_COUNT && number > 1) {
		number -= (cl_int)event_own_references(handle);
		memcpy(value, &number, sizeof number);
	}
	return error;
}

static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *error)
{
	cl_event handle = next.clCreateUserEvent(context, error);

	event_add_user(handle);
	return handle;
}

static cl_int CL_API_CALL set_user_event(cl_event handle, cl_int status)
{
	if (status < 0)
		refusal_note_cancel();
	if (status <= CL_COMPLETE)
		gating_set(handle);
	return next.clSetUserEventStatus(handle, status);
}

void hooks_for_events(struct _cl_icd_dispatch *table)
{
	INSTALL(clWaitForEvents, wait_for_events);
	INSTALL(clGetEventInfo, get_info);
	INSTALL(clSetEventCallback, status_set_callback);
	INSTALL(clCreateUserEvent, create_user_event);
	INSTALL(clSetUserEventStatus, set_user_event);
}
