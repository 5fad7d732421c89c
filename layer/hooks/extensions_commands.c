/* The extensions for queues, launches, command buffers and semaphores. */
#include "hooks/wrappers.h"
#include "object/context.h"

struct command_buffer {
	struct holding holding;
	cl_command_queue queue;
};

static const struct object_class command_buffer_class = { OBJECT_COMMAND_BUFFER,
	                                                  sizeof(struct command_buffer),
	                                                  holding_release };

#define LIFETIME(name, kind)                          \
	WRAPPER(cl_int, retain_##name, void *handle)  \
	{                                             \
		cl_int error = real(handle);          \
		if (error == CL_SUCCESS)              \
			object_retain(kind, handle);  \
		return error;                         \
	}                                             \
	WRAPPER(cl_int, release_##name, void *handle) \
	{                                             \
		object_release(kind, handle);         \
		return real(handle);                  \
	}

/* clang-format off */
LIFETIME(command_buffer, OBJECT_COMMAND_BUFFER)
LIFETIME(semaphore, OBJECT_SEMAPHORE)
ENQUEUE(migrate, (cl_uint count, const cl_mem *buffers, cl_bitfield flags),
        (count, buffers, flags), COMMAND_MIGRATE, .buffers = buffers, .buffer_count = count)
ENQUEUE(acquire_external, (cl_uint count, const cl_mem *buffers), (count, buffers),
        COMMAND_INTEROP, .buffers = buffers, .buffer_count = count)
ENQUEUE(release_external, (cl_uint count, const cl_mem *buffers), (count, buffers),
        COMMAND_INTEROP, .buffers = buffers, .buffer_count = count)
ENQUEUE(wait_semaphores, (cl_uint count, const void *semaphores, const cl_ulong *payloads),
        (count, semaphores, payloads), COMMAND_INTEROP)
ENQUEUE(signal_semaphores, (cl_uint count, const void *semaphores, const cl_ulong *payloads),
        (count, semaphores, payloads), COMMAND_INTEROP)
/* clang-format on */

WRAPPER(cl_command_queue, create_queue, cl_context context, cl_device_id device,
        const cl_queue_properties *properties, cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_QUEUE, OWNER_QUEUE, true);
	return queue_made(&creation, real(context, device, properties, error));
}

/* It takes a number of work-groups in place of a global size. */
WRAPPER(cl_int, launch_groups, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
        const size_t *offset, const size_t *groups, const size_t *local, WAIT_LIST)
{
	struct command command;
	size_t global[3] = { 0 };

	for (size_t i = 0; groups && i < min_u64(dimensions, 3); i++)
		global[i] = groups[i] * (local ? local[i] : 1);
	COMMAND_BEGIN(&command, COMMAND_KERNEL, .kernel = kernel, .dimensions = dimensions,
	              .global_size = global, .local_size = local);
	return command_end(
		&command, real(queue, kernel, dimensions, offset, groups, local, FORWARD(command)));
}

WRAPPER(void *, create_semaphore, cl_context context, const void *properties, cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_SEMAPHORE, OWNER_DRIVER, false);

	void *handle = real(context, properties, error);

	plain_add(OBJECT_SEMAPHORE, handle, &creation, context);
	return handle;
}

WRAPPER(void *, create_command_buffer, cl_uint count, const cl_command_queue *queues,
        const void *properties, cl_int *error)
{
	cl_command_queue queue = count && queues ? queues[0] : NULL;
	struct creation creation;

	creation_begin(&creation, OBJECT_COMMAND_BUFFER, OWNER_COMMAND_BUFFER, true);

	void *handle = real(count, queues, properties, error);

	creation_end(&creation);

	struct command_buffer *made =
		holding_add(&command_buffer_class, handle, &creation,
	                    object_find_slowly(OBJECT_QUEUE, queue), UINT64_MAX);

	if (made) {
		made->queue = queue;
		objects_watch(OBJECT_COMMAND_BUFFER, STEP_LARGE);
	}
	return handle;
}

/* Given no queues, it runs on those that it was made for. */
WRAPPER(cl_int, run_command_buffer, cl_uint count, cl_command_queue *queues, void *handle,
        WAIT_LIST)
{
	struct command_buffer *known = object_find_slowly(OBJECT_COMMAND_BUFFER, handle);
	cl_command_queue queue = count && queues ? queues[0] : known ? known->queue : NULL;
	struct command command;

	if (known)
		object_note_use(&known->holding.object);
	COMMAND_BEGIN(&command, COMMAND_BUFFER);
	return command_end(&command, real(count, queues, handle, FORWARD(command)));
}

/* The calls that record differ between versions, but each takes the command buffer and then at most
 * 15 integers or pointers. */
/* clang-format off */
#define WORDS(type) type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, \
	type k, type l, type m, type n, type o
#define RECORDER(name) \
	WRAPPER(cl_int, record_##name, void *handle, WORDS(uintptr_t)) \
	{ \
		struct heap_scope scope; \
		holding_enter(object_find_slowly(OBJECT_COMMAND_BUFFER, handle), &scope); \
		cl_int error = real(handle, WORDS()); \
		heap_leave(&scope); \
		return error; \
	}
#define RECORDERS(X) \
	X(CommandBarrierWithWaitList) X(CommandCopyBuffer) X(CommandCopyBufferRect) \
	X(CommandCopyBufferToImage) X(CommandCopyImage) X(CommandCopyImageToBuffer) \
	X(CommandFillBuffer) X(CommandFillImage) X(CommandNDRangeKernel) X(CommandSVMMemcpy) \
	X(CommandSVMMemFill) X(FinalizeCommandBuffer)
#define WRAPS_RECORDER(name) WRAPS("cl" #name "KHR", record_##name),
RECORDERS(RECORDER)

const struct wrapper command_wrappers[] = {
	WRAPS("clEnqueueMigrateMemObjectEXT", migrate),
	WRAPS("clEnqueueAcquireExternalMemObjectsKHR", acquire_external),
	WRAPS("clEnqueueReleaseExternalMemObjectsKHR", release_external),
	WRAPS("clEnqueueNDCountKernelINTEL", launch_groups),
	WRAPS("clCreateCommandQueueWithPropertiesKHR", create_queue),
	WRAPS("clCreateSemaphoreWithPropertiesKHR", create_semaphore),
	WRAPS("clRetainSemaphoreKHR", retain_semaphore),
	WRAPS("clReleaseSemaphoreKHR", release_semaphore),
	WRAPS("clEnqueueWaitSemaphoresKHR", wait_semaphores),
	WRAPS("clEnqueueSignalSemaphoresKHR", signal_semaphores),
	WRAPS("clCreateCommandBufferKHR", create_command_buffer),
	WRAPS("clRetainCommandBufferKHR", retain_command_buffer),
	WRAPS("clReleaseCommandBufferKHR", release_command_buffer),
	WRAPS("clEnqueueCommandBufferKHR", run_command_buffer),
	RECORDERS(WRAPS_RECORDER)
	{ NULL, NULL, 0 },
};
/* clang-format on */
