/* The scripted device: which commands are pending, and when each completes. Hold the driver's
 * lock. */
#pragma once

#include "object.h"

/* Takes a command whose queue, type and holds are set, and holds it until it completes. */
void device_accept(cl_event command);

void device_submit(cl_command_queue queue);
bool device_has(cl_event command);

/* Submits the event's queue, and lets go of the lock for as long as the event is pending. */
void device_wait(cl_event event);

void device_set_user_event(cl_event event, cl_int status);
uint64_t device_advance(cl_command_queue queue, uint64_t count);

static inline bool is_pending(cl_event event)
{
	return event->status > CL_COMPLETE;
}

static inline bool is_in_order(cl_command_queue queue)
{
	return !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}
