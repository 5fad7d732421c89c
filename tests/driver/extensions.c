/* What programs reach by name: command buffers, Intel's USM, and the calls of scripted.h. */
#include "api.h"
#include "device.h"
#include "script.h"

#include <CL/cl_ext.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A command buffer records only the first buffer of one launch; enqueuing it is one command. Its
 * parent is its queue. As on Intel's CPU runtime, it does not start with a dispatch table. */
struct commands {
	struct object object;
	cl_mem buffer;
};

static void destroy_commands(struct object *object)
{
	object_drop(((struct commands *)object)->buffer);
}

static cl_int CL_API_CALL record_launch(struct commands *commands, void *queue,
                                        const void *properties, cl_kernel kernel)
{
	driver_lock();
	commands->buffer = kernel->buffers[0];
	commands->object.destroy = destroy_commands;
	object_hold(commands->buffer);
	driver_unlock();
	return CL_SUCCESS;
}

static cl_command_buffer_khr CL_API_CALL create_commands(cl_uint count,
                                                         const cl_command_queue *queues,
                                                         const void *properties, cl_int *status)
{
	struct object *commands = api_create(KIND_COMMAND_BUFFER, sizeof(struct commands),
	                                     count == 1 ? queues[0] : NULL, KIND_QUEUE, status);

	if (commands)
		commands->dispatch = NULL;
	return (cl_command_buffer_khr)commands;
}

static cl_int CL_API_CALL finalize_commands(cl_command_buffer_khr commands)
{
	return CL_SUCCESS;
}

COUNTED(commands, cl_command_buffer_khr, KIND_COMMAND_BUFFER)

static cl_int CL_API_CALL enqueue_commands(cl_uint count, cl_command_queue *queues,
                                           cl_command_buffer_khr commands, WAIT_PARAMETERS)
{
	cl_command_queue queue =
		count ? queues[0] : (cl_command_queue)((struct object *)commands)->parent;

	return enqueue(queue,
	               (struct request){ .type = CL_COMMAND_COMMAND_BUFFER_KHR,
	                                 .buffers = { ((struct commands *)commands)->buffer } },
	               WAITS);
}

static void *CL_API_CALL host_alloc(cl_context context, const void *properties, size_t bytes,
                                    cl_uint alignment, cl_int *status)
{
	void *pointer = dispatch.clSVMAlloc(context, 0, bytes, alignment);

	set_status(status, pointer ? CL_SUCCESS : CL_INVALID_BUFFER_SIZE);
	return pointer;
}

static void *CL_API_CALL device_alloc(cl_context context, cl_device_id device,
                                      const void *properties, size_t bytes, cl_uint alignment,
                                      cl_int *status)
{
	return host_alloc(context, properties, bytes, alignment, status);
}

static cl_int CL_API_CALL usm_free(cl_context context, void *pointer)
{
	dispatch.clSVMFree(context, pointer);
	return CL_SUCCESS;
}

static cl_int CL_API_CALL usm_set(cl_command_queue queue, void *to, cl_int value, size_t bytes,
                                  WAIT_PARAMETERS)
{
	return dispatch.clEnqueueSVMMemFill(queue, to, &(char){ (char)value }, 1, bytes, WAITS);
}

static cl_int CL_API_CALL usm_advise(cl_command_queue queue, const void *pointer, size_t bytes,
                                     cl_mem_advice_intel advice, WAIT_PARAMETERS)
{
	return enqueue(queue, (struct request){ .type = CL_COMMAND_MEMADVISE_INTEL }, WAITS);
}

static cl_int CL_API_CALL usm_migrate(cl_command_queue queue, const void *pointer, size_t bytes,
                                      cl_mem_migration_flags flags, WAIT_PARAMETERS)
{
	return enqueue(queue, (struct request){ .type = CL_COMMAND_MIGRATEMEM_INTEL }, WAITS);
}

static struct scripted_truth read_truth(cl_command_queue queue)
{
	driver_lock();

	struct scripted_truth truth = queue ? queue->truth : totals;

	driver_unlock();
	truth.held_bytes = truth.depth * script.command_bytes;
	truth.peak_held_bytes = truth.peak_depth * script.command_bytes;
	return truth;
}

static uint64_t advance(cl_command_queue queue, uint64_t count)
{
	driver_lock();

	uint64_t done = device_advance(queue, count);

	driver_unlock();
	return done;
}

__attribute__((destructor)) static void print_truth(void)
{
	if (!script.print_truth)
		return;

	struct scripted_truth truth = read_truth(NULL);

#define PRINT(field) printf("true_" #field "=%" PRIu64 "\n", truth.field)
	PRINT(commands);
	PRINT(depth);
	PRINT(peak_depth);
	PRINT(unsubmitted);
	PRINT(held_bytes);
	PRINT(peak_held_bytes);
	PRINT(flushes);
	PRINT(unflushed_queries);
	PRINT(markers);
	PRINT(pending_markers);
	PRINT(event_references);
	PRINT(buffer_bytes);
	PRINT(peak_buffer_bytes);
	PRINT(bad_handles);
}

void *extension_address(const char *name)
{
	const struct {
		const char *name;
		void *address;
	} functions[] = {
		{ "clScriptedTruth", (void *)read_truth },
		{ "clScriptedAdvance", (void *)advance },
		{ "clCreateCommandQueueWithPropertiesKHR",
		  (void *)dispatch.clCreateCommandQueueWithProperties },
		{ "clCreateCommandBufferKHR", (void *)create_commands },
		{ "clCommandNDRangeKernelKHR", (void *)record_launch },
		{ "clFinalizeCommandBufferKHR", (void *)finalize_commands },
		{ "clRetainCommandBufferKHR", (void *)retain_commands },
		{ "clReleaseCommandBufferKHR", (void *)release_commands },
		{ "clEnqueueCommandBufferKHR", (void *)enqueue_commands },
		{ "clHostMemAllocINTEL", (void *)host_alloc },
		{ "clDeviceMemAllocINTEL", (void *)device_alloc },
		{ "clSharedMemAllocINTEL", (void *)device_alloc },
		{ "clMemFreeINTEL", (void *)usm_free },
		{ "clMemBlockingFreeINTEL", (void *)usm_free },
		{ "clSetKernelArgMemPointerINTEL", (void *)dispatch.clSetKernelArgSVMPointer },
		{ "clEnqueueMemcpyINTEL", (void *)dispatch.clEnqueueSVMMemcpy },
		{ "clEnqueueMemFillINTEL", (void *)dispatch.clEnqueueSVMMemFill },
		{ "clEnqueueMemsetINTEL", (void *)usm_set },
		{ "clEnqueueMemAdviseINTEL", (void *)usm_advise },
		{ "clEnqueueMigrateMemINTEL", (void *)usm_migrate },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(functions); i++)
		if (strcmp(name, functions[i].name) == 0)
			return functions[i].address;
	return NULL;
}
