/* What the program learns from its events, by asking or by a callback. The program's threads, and
 * whichever the driver calls back on. */
#pragma once

#include "core/layer.h"

/* The program has asked for the status, and got this. */
void status_note_query(cl_event handle, cl_int status);

/* As clSetEventCallback. The program's function is called from one of ours, which learns of the
 * completion and keeps the layer from calling the driver meanwhile. */
cl_int status_set_callback(cl_event handle, cl_int status,
                           void(CL_CALLBACK *function)(cl_event, cl_int, void *), void *data);
