/* Extension functions. Their pointers lead straight to the driver, past any layer, so the program
 * is given wrappers. Types that older headers lack are spelled as what they are. */
#include "command/command.h"
#include "hooks/hooks.h"
#include "queue/phase.h"
#include "queue/registry.h"

#include <string.h>

#define PLATFORMS_MAX 8

/* One function, as each driver has it. */
struct targets {
	const void *_Atomic drivers[PLATFORMS_MAX];
	void *_Atomic functions[PLATFORMS_MAX];
};

struct command_buffer {
	struct table_node node;
	cl_command_queue queue;
};

static struct table command_buffers;

static const void *driver_of(const void *handle)
{
	return handle ? *(const void *const *)handle : NULL;
}

/* A handle that is no driver's goes to the first, whose error it is to give. */
static void *target_for(const struct targets *targets, const void *handle)
{
	for (size_t i = 1; i < PLATFORMS_MAX && targets->functions[i]; i++)
		if (targets->drivers[i] == driver_of(handle))
			return targets->functions[i];
	return targets->functions[0];
}

#define WRAPPER(result, name, ...)            \
	static struct targets targets_##name; \
	static result CL_API_CALL name(__VA_ARGS__)
#define REAL(name, handle) ((__typeof__(&(name)))target_for(&targets_##name, handle))

#define UNPACK(...) __VA_ARGS__
#define ENQUEUE(name, parameters, arguments, ...)                                                 \
	WRAPPER(cl_int, name, cl_command_queue queue, UNPACK parameters, WAIT_LIST)               \
	{                                                                                         \
		struct command command;                                                           \
		COMMAND_BEGIN(&command, __VA_ARGS__);                                             \
		return command_end(&command,                                                      \
		                   REAL(name, queue)(queue, UNPACK arguments, FORWARD(command))); \
	}

/* clang-format off */
ENQUEUE(usm_fill, (void *target, const void *pattern, size_t pattern_bytes, size_t bytes),
        (target, pattern, pattern_bytes, bytes), COMMAND_USM)
ENQUEUE(usm_set, (void *target, cl_int value, size_t bytes), (target, value, bytes), COMMAND_USM)
ENQUEUE(usm_copy, (cl_bool blocking, void *target, const void *source, size_t bytes),
        (blocking, target, source, bytes), COMMAND_USM, .blocking = blocking)
ENQUEUE(usm_advise, (const void *address, size_t bytes, cl_uint advice),
        (address, bytes, advice), COMMAND_USM)
ENQUEUE(usm_migrate, (const void *address, size_t bytes, cl_bitfield flags),
        (address, bytes, flags), COMMAND_USM)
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

WRAPPER(cl_int, set_usm_argument, cl_kernel kernel, cl_uint index, const void *address)
{
	cl_int error = REAL(set_usm_argument, kernel)(kernel, index, address);

	if (error == CL_SUCCESS)
		kernel_set_argument(kernel, index, sizeof address, &address);
	return error;
}

WRAPPER(cl_command_queue, create_queue, cl_context context, cl_device_id device,
        const cl_queue_properties *properties, cl_int *error)
{
	struct heap_scope scope;

	creation_begin(&scope, ACCOUNT_OBJECTS);
	return queue_made(&scope, REAL(create_queue, context)(context, device, properties, error));
}

/* An entry stays until its handle is used again. The calls that record into a command buffer are
 * left alone: they enqueue nothing, and their parameters differ between versions. */
WRAPPER(void *, create_command_buffer, cl_uint count, const cl_command_queue *queues,
        const void *properties, cl_int *error)
{
	cl_command_queue queue = count && queues ? queues[0] : NULL;
	void *handle = REAL(create_command_buffer, queue)(count, queues, properties, error);

	if (handle && layer_on()) {
		struct table_shard *shard = table_lock(&command_buffers, (uintptr_t)handle);
		struct command_buffer *entry = table_find(shard, (uintptr_t)handle);

		if (entry || (entry = table_add(shard, (uintptr_t)handle, sizeof *entry)))
			entry->queue = queue;
		table_unlock(shard);
		if (!entry)
			layer_out_of_memory();
	}
	return handle;
}

/* Given no queues, it runs on those that it was made for. */
WRAPPER(cl_int, run_command_buffer, cl_uint count, cl_command_queue *queues, void *handle,
        WAIT_LIST)
{
	const struct command_buffer *entry =
		layer_on() ? table_get(&command_buffers, (uintptr_t)handle) : NULL;
	cl_command_queue queue = count && queues ? queues[0] : entry ? entry->queue : NULL;
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_BUFFER);
	return command_end(&command,
	                   REAL(run_command_buffer, count && queues ? (void *)queue : handle)(
				   count, queues, handle, FORWARD(command)));
}

static void name_queue(cl_command_queue handle, const char *name)
{
	struct queue *queue = queue_find(thread_enter(), handle);

	if (queue && name)
		queue_set_name(queue, name);
}

static void mark_phase(const char *name)
{
	if (name && layer_on())
		phase_enter(name);
}

/* Gives false where there is no room, and the driver must be called directly. */
static bool add_target(struct targets *targets, cl_platform_id platform, void *real)
{
	static struct lock lock;
	size_t index = 0;

	lock_take(&lock, RANK_LIST);
	while (index < PLATFORMS_MAX && targets->functions[index] &&
	       targets->functions[index] != real)
		index++;

	/* Without a platform, only the first can be told from the others. */
	bool added = index < PLATFORMS_MAX && (platform || !index || targets->drivers[index]);

	if (added && platform)
		targets->drivers[index] = driver_of(platform);
	if (added)
		targets->functions[index] = real;
	lock_drop(&lock);
	return added;
}

void *extension_wrap(cl_platform_id platform, const char *name, void *real)
{
#define WRAPS(text, function)                                 \
	{                                                     \
		text, (void *)(function), &targets_##function \
	}
	static const struct {
		const char *name;
		void *wrapper;
		struct targets *targets; /* NULL for those of clqmem.h */
	} wrappers[] = {
		WRAPS("clEnqueueMemFillINTEL", usm_fill),
		WRAPS("clEnqueueMemsetINTEL", usm_set),
		WRAPS("clEnqueueMemcpyINTEL", usm_copy),
		WRAPS("clEnqueueMemAdviseINTEL", usm_advise),
		WRAPS("clEnqueueMigrateMemINTEL", usm_migrate),
		WRAPS("clSetKernelArgMemPointerINTEL", set_usm_argument),
		WRAPS("clEnqueueMigrateMemObjectEXT", migrate),
		WRAPS("clEnqueueAcquireExternalMemObjectsKHR", acquire_external),
		WRAPS("clEnqueueReleaseExternalMemObjectsKHR", release_external),
		WRAPS("clEnqueueWaitSemaphoresKHR", wait_semaphores),
		WRAPS("clEnqueueSignalSemaphoresKHR", signal_semaphores),
		WRAPS("clCreateCommandQueueWithPropertiesKHR", create_queue),
		WRAPS("clCreateCommandBufferKHR", create_command_buffer),
		WRAPS("clEnqueueCommandBufferKHR", run_command_buffer),
		{ "clqmemNameQueue", (void *)name_queue, NULL },
		{ "clqmemPhase", (void *)mark_phase, NULL },
	};

	for (size_t i = 0; name && layer_on() && i < ARRAY_LENGTH(wrappers); i++)
		if (strcmp(name, wrappers[i].name) == 0 &&
		    (!wrappers[i].targets ||
		     (real && add_target(wrappers[i].targets, platform, real))))
			return wrappers[i].wrapper;
	return real;
}
