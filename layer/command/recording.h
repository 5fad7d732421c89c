/* Command buffers: the queue that each is for, and what its commands keep and use. The program's
 * threads, holding no lock. Any number may record into one, as in OpenCL. */
#pragma once

#include "kernel/kernel.h"

/* What one recorded command refers to: a buffer, a pointer, its kernel or its queue. */
struct recorded {
	struct recorded *next;
	struct keeping keeping;    /* it keeps all but pointers */
	struct buffer_ref storage; /* zeros for a kernel or a queue */
	const void *command;       /* its handle, where it can be changed */
	cl_uint index;             /* of the argument */
};

struct recording {
	struct holding holding;
	cl_command_queue queue;
	struct recorded *_Atomic first;
};

/* The command buffer that a new one is a copy of, and the handles of its commands in both. */
struct remapping {
	const void *original;
	cl_uint count;
	void *const *commands;
	void *const *new_commands;
};

/* Ends the creation. `remapping` is zeros for one that is no copy. */
void recording_add(const void *handle, struct creation *creation, cl_uint count,
                   const cl_command_queue *queues, struct remapping remapping);
void recording_release(const void *handle);

/* After the driver has accepted the command. `command` and `buffer` may be NULL. */
void recording_note_buffer(struct recording *recording, struct buffer *buffer);
void recording_note_launch(struct recording *recording, cl_kernel kernel, const void *command);
void recording_set_argument(struct recording *recording, const void *command, cl_uint index,
                            struct buffer *buffer);
