/* The program's events: which command each stands for. The program's threads. */
#pragma once

#include "object/object.h"
#include "queue/queue.h"

struct event {
	struct object object;
	struct queue_ref queue; /* none for a user event */
	struct mark mark;
	const void *host_range;
	uint32_t gate;          /* that holds it up, or 0 */
	uint8_t own_references; /* of the driver's, those that are ours; under its shard's lock */
	bool covers_all_before : 1;
	bool hides_profiling : 1;
	atomic_bool is_unset;
	atomic_bool is_proven;
};

struct event_counts {
	_Atomic uint64_t unset;
	_Atomic uint64_t ranges;
	_Atomic uint64_t range_bytes;
	_Atomic uint64_t latest_queue;
};

extern struct event_counts event_counts;

/* `host` is what the command transfers from or to, or NULL. */
struct event *event_add(cl_event handle, struct queue *queue, struct mark mark, const void *host,
                        uint64_t host_bytes);
void event_add_launch(cl_event handle, struct queue *queue, struct mark mark);
void event_add_user(cl_event handle);

/* Before the program's release is forwarded. The layer is on. */
void event_note_release(cl_event handle);

/* Gives its gate the first time, and then 0. */
uint32_t event_set_user(struct event *event);

/* What the end of the event's command proves. Each command is counted once. */
enum proof event_proof(struct event *event);

/* The same for an event that we hold, and that the program may be releasing. */
enum proof event_proof_of(cl_event handle);

/* Asks the driver. Gives `otherwise` if it does not answer. */
cl_int event_ask_status(cl_event handle, cl_int otherwise);

/* Takes and gives back a reference of our own, which is kept out of the count that the program
 * sees. The second also serves for an event that the program never had. */
bool event_retain(cl_event handle);
void event_release(cl_event handle);
cl_uint event_own_references(cl_event handle);
