/* The program's events: which command each stands for, and what it learns from them. The
 * program's threads. */
#pragma once

#include "queue/levels.h"

struct event {
	struct object object;   /* its bytes are those of the host range */
	struct queue_ref queue; /* none for a user event */
	struct mark mark;
	const void *host_range;
	uint32_t gate; /* a user event's own id, or that of one which its command names */
	bool covers_all_before;
	bool hides_profiling;
	atomic_bool is_unset;
	atomic_bool is_proven;
};

struct event_counts {
	_Atomic uint64_t ranges;
	_Atomic uint64_t range_bytes;
	_Atomic uint64_t latest_queue;
};

extern struct event_counts event_counts;

/* `host` is what the command transfers from or to, or NULL. */
struct event *event_add(cl_event handle, struct queue *queue, struct mark mark, const void *host,
                        uint64_t host_bytes);

/* What the end of the event's command proves. Each command is counted once. */
enum proof event_proof(struct event *event);

/* Asks the driver. Gives `otherwise` if it does not answer. */
cl_int event_ask_status(cl_event handle, cl_int otherwise);

/* The program has asked for the status, and got this. */
void event_note_status(cl_event handle, cl_int status);

/* How many of the driver's references to the event are ours. */
cl_uint event_own_references(cl_event handle);

/* As clSetEventCallback. The program's function is called from one of ours, which learns of the
 * completion and keeps the layer from calling the driver meanwhile. */
cl_int event_set_callback(cl_event handle, cl_int status,
                          void(CL_CALLBACK *function)(cl_event, cl_int, void *), void *data);
