/* The start and the end of a queue. The program's threads, holding no lock. */
#pragma once

#include "queue/registry.h"

/* Ends the creation. NULL if `handle` is, or the layer is off. */
struct queue *queues_add(cl_command_queue handle, struct creation *creation);

/* For one that holding.h has left to be ended, or NULL. */
void queues_end(struct holding *holding);

/* For a queue from an extension that we do not wrap, which the driver has just accepted a call on.
 */
struct queue *queues_adopt(cl_command_queue handle);
