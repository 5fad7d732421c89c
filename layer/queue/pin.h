/* Pins: the storage of released buffers that a queue's pending commands keep alive. A pin ends
 * when its last command is known to be complete, or when the driver destroys the buffer or frees
 * its storage, whichever is seen first. Pins belong to their queue's lock. */
#pragma once

#include "queue/queue.h"

struct pin_request {
	cl_mem handle;     /* about to get its last release */
	const void *block; /* the storage in the driver's heap, where that is known */
	uint64_t last_use;
	uint64_t bytes;
	uint64_t host_bytes;
	struct site *site;
	uint64_t weight;
};

/* From a program's thread that holds no lock. */
void pin_add(struct queue *queue, const struct pin_request *request);

/* The caller of these two has the queue's lock. */
void pins_end(struct queue *queue, uint64_t commands);
void pins_by_site(const struct queue *queue, struct queue_site *sites);
