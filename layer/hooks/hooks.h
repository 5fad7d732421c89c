/* Thin wrappers, a file for each family of calls: record, forward, record. Each file puts its hooks
 * into the table that the loader is given. They run on the program's threads. */
#pragma once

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
void hooks_for_images(struct _cl_icd_dispatch *table);
void hooks_for_svm(struct _cl_icd_dispatch *table);
void hooks_for_interop(struct _cl_icd_dispatch *table);

/* What to give the program for an extension function that the driver has at `real`. */
void *extension_wrap(const char *name, void *real);

/* These end the creation, and give the handle. The error is where the driver has answered. */
cl_mem memory_made(struct creation *creation, struct buffer_origin *origin, cl_int *error,
                   cl_mem handle);
void *pointer_made(struct creation *creation, const struct buffer_origin *origin, cl_int *error,
                   void *address);

/* In place of the driver's answer, where a device of a pretended size is full. */
static inline void *no_room(cl_int *error)
{
	*error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
	return NULL;
}

cl_command_queue queue_made(struct creation *creation, cl_command_queue handle);

/* The whole body of a hook that makes a memory object by `call`. It needs a parameter `error`. */
#define MAKE_MEMORY(cause, call, ...)                           \
	struct buffer_origin origin = { __VA_ARGS__ };          \
	struct creation creation;                               \
	cl_int unwanted = CL_SUCCESS;                           \
	error = error ? error : &unwanted;                      \
	creation_begin(&creation, OBJECT_BUFFER, cause, false); \
	return memory_made(&creation, &origin, error, call)
