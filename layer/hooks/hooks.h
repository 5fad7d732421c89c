/* Thin wrappers, a file for each family of calls: record, forward, record. Each file puts its hooks
 * into the table that the loader is given. They run on the program's threads. */
#pragma once

#include "command/command.h"
#include "core/blocking.h"
#include "memory/room.h"

/* Where the table below has no such entry, neither do we. */
#define INSTALL(entry, hook) (table->entry = next.entry ? (hook) : NULL)

/* Some calls depend on which loader they came through; a process may hold several. */
#define LOADERS_MAX 4
extern struct _cl_icd_dispatch loader_tables[LOADERS_MAX];

void hooks_for_platforms(struct _cl_icd_dispatch *table, size_t loader);
void hooks_for_devices(struct _cl_icd_dispatch *table);
void hooks_for_lifetimes(struct _cl_icd_dispatch *table);
void hooks_for_queues(struct _cl_icd_dispatch *table);
void hooks_for_profiling(struct _cl_icd_dispatch *table); /* after those for queues */
void hooks_for_events(struct _cl_icd_dispatch *table);
void hooks_for_memory(struct _cl_icd_dispatch *table);
void hooks_for_programs(struct _cl_icd_dispatch *table);
void hooks_for_kernels(struct _cl_icd_dispatch *table);
void hooks_for_transfers(struct _cl_icd_dispatch *table);
void hooks_for_svm(struct _cl_icd_dispatch *table);
void hooks_for_interop(struct _cl_icd_dispatch *table);

/* What to give the program for an extension function that the driver has at `real`. */
void *extension_wrap(const char *name, void *real);

/* Both end the creation, and give the handle. `error` is where the driver has answered. */
cl_mem memory_made(struct creation *creation, struct buffer_origin *origin, cl_int *error,
                   cl_mem handle);
void *pointer_made(struct creation *creation, const struct buffer_origin *origin,
                   const cl_int *error, void *address);

cl_command_queue queue_made(struct creation *creation, cl_command_queue handle);

/* The whole body of a hook that makes a memory object by `call`. It needs `context` and `error`. */
#define MAKE_MEMORY(cause, call, ...)                                           \
	struct buffer_origin origin = { .context = context, __VA_ARGS__ };      \
	struct creation creation;                                               \
	cl_int unwanted = CL_SUCCESS;                                           \
	error = error ? error : &unwanted;                                      \
	creation_begin_buffer(&creation, cause, buffer_passing_bytes(&origin)); \
	return memory_made(&creation, &origin, error, call)

#define OF_BUFFER .wish.flags = flags, .bytes = bytes, .host = host, .is_plain = true
#define OF_IMAGE .wish.flags = flags, .host = host, .parent = shape ? shape->buffer : NULL

/* The same for SVM and USM. Some of those calls give no error, and nearly always fail for want of
 * memory. */
#define MAKE_POINTER(cause, call, ...)                                            \
	struct buffer_origin origin = {                                           \
		.context = context, .bytes = bytes, .is_plain = true, __VA_ARGS__ \
	};                                                                        \
	struct creation creation;                                                 \
	cl_int unwanted = CL_MEM_OBJECT_ALLOCATION_FAILURE;                       \
	cl_int refusal = room_take_for(&origin);                                  \
	error = error ? error : &unwanted;                                        \
	*error = refusal ? refusal : unwanted;                                    \
	creation_begin(&creation, OBJECT_SVM, cause, false);                      \
	return pointer_made(&creation, &origin, error, refusal ? NULL : (call))

#define UNPACK(...) __VA_ARGS__

/* Defines the hook of clEnqueueNAME, whose parameters lie between a queue and a wait list. */
#define ENQUEUE(name, parameters, arguments, ...)                                                \
	static cl_int CL_API_CALL enqueue_##name(cl_command_queue queue, UNPACK parameters,      \
	                                         WAIT_LIST)                                      \
	{                                                                                        \
		FORWARD_COMMAND(next.clEnqueue##name(queue, UNPACK arguments, FORWARD(command)), \
		                __VA_ARGS__);                                                    \
	}
#define INSTALL_ENQUEUE(name) INSTALL(clEnqueue##name, enqueue_##name)

/* Parts of requests that several hooks share. */
#define USING_LIST .buffers = buffers, .buffer_count = count
#define COPYING_POINTERS(bytes)                                                         \
	POINTING(target, source), .direction = DIRECTION_BY_POINTERS, .moved = (bytes), \
				  .blocking = blocking,                                 \
				  .access = buffer_at(source) ? ACCESS_READ : ACCESS_WRITE
#define MIGRATING \
	.access = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? ACCESS_WRITE : ACCESS_READ)
