/* Kernel objects and their arguments. As in OpenCL, one thread at a time sets a kernel's
 * arguments, while any number may launch it. */
#pragma once

#include "kernel/kernel_stats.h"
#include "memory/buffer.h"

#include <string.h>

enum argument_kind {
	ARGUMENT_UNSET,
	ARGUMENT_VALUE,
	ARGUMENT_BUFFER,
	ARGUMENT_LOCAL,
};

struct argument {
	struct buffer_ref storage; /* of a buffer; otherwise zeros */
	uint64_t bytes;
	uint64_t buffer_bytes;
	enum argument_kind kind;
};

struct kernel {
	struct holding holding;
	uint64_t identity;                  /* of its program */
	struct kernel_stats *_Atomic stats; /* for the device of the latest launch */
	struct argument *arguments;
	uint32_t argument_count;
	uint32_t buffer_count;
	struct argument *buffers_end; /* no argument from here on has ever been a buffer */
	uint64_t argument_bytes;
	uint64_t buffer_bytes;
	uint64_t dynamic_local_bytes;
	/* It is 0 from when the size of any argument changes, until the next launch. */
	_Atomic uint32_t ready_on; /* that of all its buffers' storage; or fewer bits */
};

/* After the creation has ended. One of `program` and `original`, which it is a clone of, is given.
 * `name` may be NULL. */
void kernel_add(cl_kernel handle, struct creation *creation, cl_program program, cl_kernel original,
                const char *name);

/* After the driver has accepted it. `value` is NULL for local memory. */
void kernel_set_argument(cl_kernel handle, cl_uint index, size_t bytes, const void *value);

/* `buffer` is the one that the pointer is in, or NULL. */
void kernel_set_pointer(cl_kernel handle, cl_uint index, struct buffer *buffer);

/* After the driver has accepted a call of clSetKernelExecInfo. */
void kernel_set_execution_info(cl_uint name, size_t bytes, const void *value);

/* For one that holding.h has left to be ended, or NULL. */
void kernel_end(struct holding *holding);

struct kernel_stats *kernel_stats_slowly(struct kernel *kernel, cl_kernel handle,
                                         const struct device *device);

/* For a launch that the driver has yet to see, which stays the kernel's first. NULL where the
 * kernel is not for that queue. It may call the driver. */
const struct kernel_stats *kernel_stats_ahead(const struct kernel *kernel, cl_kernel handle,
                                              cl_command_queue queue, const struct device *device);

/* NULL only if memory runs out. It may call the driver. */
static inline struct kernel_stats *kernel_stats_on(struct kernel *kernel, cl_kernel handle,
                                                   const struct device *device)
{
	struct kernel_stats *stats = atomic_load_explicit(&kernel->stats, memory_order_acquire);

	return stats && stats->device == device ? stats
	                                        : kernel_stats_slowly(kernel, handle, device);
}

static inline struct launch_shape kernel_shape(const struct kernel *kernel, cl_uint dimensions,
                                               const size_t *global, const size_t *local)
{
	return (struct launch_shape){ dimensions,
		                      global,
		                      local,
		                      kernel->argument_bytes,
		                      kernel->buffer_count,
		                      kernel->buffer_bytes,
		                      kernel->dynamic_local_bytes };
}

/* Whether setting this would change nothing here, as a new number or the same buffer does not. It
 * may miss that. */
static inline bool kernel_has_argument(cl_kernel handle, cl_uint index, size_t bytes,
                                       const void *value)
{
	struct thread *thread = this_thread.thread;
	const struct kernel *kernel = thread ? object_recall(thread, OBJECT_KERNEL, handle) : NULL;

	if (!kernel || index >= kernel->argument_count)
		return false;

	const struct argument *argument = &kernel->arguments[index];
	const void *word;

	if (!value || bytes != argument->bytes)
		return false;
	if (bytes != sizeof word)
		return argument->kind == ARGUMENT_VALUE;
	memcpy(&word, value, sizeof word);
	if (argument->kind == ARGUMENT_VALUE)
		return !buffer_may_be(word);

	struct buffer *buffer =
		word == argument->storage.handle ? buffer_follow(argument->storage) : NULL;

	return buffer && buffer->holding.bytes == argument->buffer_bytes &&
	       !(PEEK(kernel->ready_on) & ~PEEK(PEEK(buffer->storage)->ready_on));
}
