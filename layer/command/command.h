/* The one begin and end that every enqueue shares. A command lives on the stack of its hook. The
 * usual one takes no lock, event, system call or stack walk. */
#pragma once

#include "command/wait.h"
#include "kernel/kernel.h"
#include "queue/gate.h"

enum command_type {
	COMMAND_KERNEL,
	COMMAND_READ,
	COMMAND_WRITE,
	COMMAND_COPY,
	COMMAND_FILL,
	COMMAND_MAP,
	COMMAND_UNMAP,
	COMMAND_MIGRATE,
	COMMAND_READ_IMAGE,
	COMMAND_WRITE_IMAGE,
	COMMAND_COPY_IMAGE,
	COMMAND_FILL_IMAGE,
	COMMAND_MAP_IMAGE,
	COMMAND_SVM,
	COMMAND_USM,
	COMMAND_MARKER,
	COMMAND_BARRIER,
	COMMAND_NATIVE_KERNEL,
	COMMAND_BUFFER,
	COMMAND_INTEROP,
	COMMAND_TYPES,
};

extern const char *const command_type_names[COMMAND_TYPES];

/* Launches are in their kernels' rows instead, where the kernel is known. */
extern struct tally command_tallies[COMMAND_TYPES];

/* What the program asks for. */
struct request {
	enum command_type type;
	cl_uint wait_count;
	cl_command_queue queue;
	const cl_event *waits;
	cl_event *event;
	cl_bool blocking;
	bool has_no_event; /* the call could not give us one */
	cl_uint buffer_count;
	cl_uint dimensions;
	const cl_mem *buffers;
	cl_kernel kernel;
	union {
		struct {
			const size_t *global_size;
			const size_t *local_size;
		};
		struct {
			const void *host;
			size_t host_bytes;
		};
	};
};

struct command {
	const struct request *request;
	cl_event *event; /* to forward in place of the program's */
	struct thread *thread;
	struct queue *queue;
	struct mark before;
	bool is_checkpoint;
	cl_event own_event;
	cl_event timing_event; /* these two are set only with CLQMEM_TIMING */
	uint64_t timing_ns;    /* 0 where it is not timed */
	struct gating gating;
	struct heap_scope scope;
	struct wait wait;
};

void command_begin(struct command *command, const struct request *request);

/* Gives `error`. */
cl_int command_end(struct command *command, cl_int error);

/* For hooks whose parameters have the usual names. The rest of the request follows the type. */
#define COMMAND_BEGIN(command, ...)                                         \
	command_begin(command, &(struct request){ .queue = queue,           \
	                                          .wait_count = wait_count, \
	                                          .waits = waits,           \
	                                          .event = event,           \
	                                          .type = __VA_ARGS__ })
#define WAIT_LIST cl_uint wait_count, const cl_event *waits, cl_event *event
#define FORWARD(command) wait_count, waits, (command).event
#define USING(...)                                  \
	.buffers = (const cl_mem[]){ __VA_ARGS__ }, \
	.buffer_count = sizeof((cl_mem[]){ __VA_ARGS__ }) / sizeof(void *)
