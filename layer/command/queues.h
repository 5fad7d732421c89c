/* The start and the end of a queue. The program's threads, holding no lock. */
#pragma once

#include "queue/registry.h"

/* For a queue that the driver has made, or has just accepted a call on. NULL if the layer is off.
 */
struct queue *queues_add(cl_command_queue handle, uint64_t bytes);
