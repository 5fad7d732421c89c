/* An enqueue under way. It lives on the stack of its hook. */
#pragma once

#include "command/request.h"
#include "heap/heap.h"
#include "queue/queue.h"

/* A call that waits for a queue. */
struct wait {
	struct queue *queue; /* held until the wait ends */
	struct mark flushes; /* every wait is a flush too */
	uint64_t flushed_before;
	uint64_t depth;
	enum depth_basis depth_basis;
	uint64_t start_ns;
	uint64_t start_cpu_ns; /* 0 where CPU time is not taken */
	bool stuck;
};

struct command {
	const struct request *request;
	cl_event *event; /* to forward in place of the program's */
	struct thread *thread;
	struct queue *queue;
	struct kernel *kernel; /* NULL for one that is not tracked */
	struct mark before;
	struct site *site;     /* NULL until it is needed */
	uint64_t room_bytes;   /* that it needs of a device of a pretended size */
	bool is_refused;       /* for want of that */
	bool uses_new_storage; /* or may */
	bool is_checkpoint;
	uint64_t unsettled_bytes; /* the least that the driver may allocate for storage in this call
	                           */
	struct pile *placed_pile; /* of storage that the driver allocates in this call */
	struct handling handling;
	cl_event own_event;
	cl_event timing_event; /* these two are set only with CLQMEM_TIMING */
	uint64_t timing_ns;    /* 0 where it is not timed */
	struct heap_scope scope;
	struct wait wait;
};

static inline struct site *command_site(struct command *command)
{
	if (!command->site)
		command->site = site_capture();
	return command->site;
}
