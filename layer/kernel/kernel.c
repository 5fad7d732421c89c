#include "kernel/kernel.h"

#include "kernel/program.h"
#include "memory/svm.h"
#include "store/pool.h"

#include <string.h>

#define FEWEST_ARGUMENTS 4
#define POOLS 12
#define NAME_BYTES 1024

/* clang-format off */
#define POOL(n) { .item_bytes = sizeof(struct argument) * (FEWEST_ARGUMENTS << (n)) }
static struct pool pools[POOLS] = {
	POOL(0), POOL(1), POOL(2), POOL(3), POOL(4), POOL(5),
	POOL(6), POOL(7), POOL(8), POOL(9), POOL(10), POOL(11),
};
/* clang-format on */

static struct pool *pool_for(uint32_t argument_count)
{
	size_t index = 0;

	while (index < POOLS - 1 && argument_count > (uint32_t)FEWEST_ARGUMENTS << index)
		index++;
	return &pools[index];
}

static void end(struct object *object, const void *handle)
{
	struct kernel *kernel = (struct kernel *)object;

	if (kernel->arguments)
		pool_give(pool_for(kernel->argument_count), kernel->arguments);
	holding_release(object, handle);
}

static const struct object_class class = { OBJECT_KERNEL, sizeof(struct kernel), end };

void kernel_add(cl_kernel handle, struct creation *creation, cl_program program, cl_kernel original,
                const char *name)
{
	struct program *source = object_find_slowly(OBJECT_PROGRAM, program);
	const struct kernel *twin = object_find_slowly(OBJECT_KERNEL, original);
	struct kernel *kernel =
		holding_add(&class, handle, creation,
	                    twin ? twin->holding.keeps : (struct holding *)source, UINT64_MAX);
	cl_uint count = 0;

	if (!kernel)
		return;
	if (source && name) {
		object_note_use(&source->holding.object);
		source_note_object(&kernel->holding,
		                   hash_bytes(source->identity, name, strlen(name)));
	}
	objects_watch(OBJECT_KERNEL, STEP_LARGE);
	next.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
	count = (cl_uint)min_u64(count, FEWEST_ARGUMENTS << (POOLS - 1));
	kernel->arguments = pool_take(pool_for(count));
	if (!kernel->arguments) {
		layer_out_of_memory();
		return;
	}
	kernel->argument_count = count;
	kernel->buffers_end = kernel->arguments;
	kernel->identity = source ? source->identity : 0;
	if (twin && twin->argument_count == count) {
		memcpy(kernel->arguments, twin->arguments, count * sizeof *twin->arguments);
		kernel->identity = twin->identity;
		kernel->buffer_count = twin->buffer_count;
		kernel->buffers_end += twin->buffers_end - twin->arguments;
		kernel->argument_bytes = twin->argument_bytes;
		kernel->dynamic_local_bytes = twin->dynamic_local_bytes;
	}
}

/* No value and a pointer's size is a null buffer, unless the driver knows better. */
static bool is_local(cl_kernel handle, cl_uint index, size_t bytes)
{
	cl_kernel_arg_address_qualifier space = 0;

	if (bytes == sizeof(cl_mem) && next.clGetKernelArgInfo)
		next.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
		                        sizeof space, &space, NULL);
	return bytes != sizeof(cl_mem) || space == CL_KERNEL_ARG_ADDRESS_LOCAL;
}

static void add_to_totals(struct kernel *kernel, const struct argument *argument, int sign)
{
	uint64_t *total = argument->kind == ARGUMENT_LOCAL ? &kernel->dynamic_local_bytes
	                                                   : &kernel->argument_bytes;

	*total += (uint64_t)sign * argument->bytes;
	kernel->buffer_count += argument->kind == ARGUMENT_BUFFER ? (uint32_t)sign : 0;
}

static void set(struct kernel *kernel, cl_uint index, struct argument value)
{
	struct argument *argument = &kernel->arguments[index];

	value.buffer_bytes = value.kind == ARGUMENT_BUFFER ? value.buffer->holding.bytes : 0;
	if (value.kind != argument->kind || value.bytes != argument->bytes ||
	    value.buffer_bytes != argument->buffer_bytes) {
		POKE(kernel->settled_on, 0);
		add_to_totals(kernel, argument, -1);
		add_to_totals(kernel, &value, 1);
	}
	if (value.kind == ARGUMENT_BUFFER) {
		POKE(kernel->settled_on,
		     PEEK(kernel->settled_on) & buffer_settled_on(value.buffer));
		/* A repeated launch leaves this out. */
		buffer_note_need(value.buffer);
		if (argument >= kernel->buffers_end)
			kernel->buffers_end = argument + 1;
	}
	*argument = value;
}

static struct kernel *kernel_with(struct thread *thread, cl_kernel handle, cl_uint index)
{
	struct kernel *kernel = thread ? object_find(thread, OBJECT_KERNEL, handle) : NULL;

	return kernel && index < kernel->argument_count ? kernel : NULL;
}

void kernel_set_argument(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
	struct thread *thread = thread_enter();
	struct kernel *kernel = kernel_with(thread, handle, index);
	struct argument argument = { .bytes = bytes, .kind = ARGUMENT_VALUE };

	if (!kernel)
		return;
	if (!value) {
		if (kernel->arguments[index].kind == ARGUMENT_LOCAL ||
		    is_local(handle, index, bytes))
			argument.kind = ARGUMENT_LOCAL;
	} else if (bytes == sizeof(cl_mem)) {
		/* Programs made from binaries have no argument info, so the value is looked up
		 * among the live buffers. It may be any scalar, and is never followed. */
		memcpy(&argument.handle, value, bytes);
		if (buffer_may_be(argument.handle))
			argument.buffer = buffer_find(thread, (cl_mem)argument.handle);
		if (argument.buffer)
			argument.kind = ARGUMENT_BUFFER;
	}
	set(kernel, index, argument);
}

void kernel_set_pointer(cl_kernel handle, cl_uint index, const void *address)
{
	struct thread *thread = thread_enter();
	struct kernel *kernel = kernel_with(thread, handle, index);
	struct buffer *buffer = kernel ? svm_find(thread, address) : NULL;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const void *start = buffer ? (const void *)PEEK(buffer->holding.object.node.key) : NULL;

	if (kernel)
		set(kernel, index,
		    (struct argument){ buffer, start, sizeof address, 0,
		                       start ? ARGUMENT_BUFFER : ARGUMENT_VALUE });
}

static struct kernel_stats *find_stats(const struct kernel *kernel, cl_kernel handle,
                                       const struct device *device)
{
	char name[NAME_BYTES] = "";

	if (next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL) !=
	    CL_SUCCESS)
		strcpy(name,
		       "(name too long)"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */

	return kernel_stats_find(handle, name, kernel->identity, device,
	                         kernel->dynamic_local_bytes > 0);
}

/* A driver may crash when asked about a kernel and a device that do not belong together. */
static bool is_built_for(cl_kernel handle, cl_command_queue queue, const struct device *device)
{
	cl_context contexts[2] = { NULL, NULL };
	cl_build_status status = CL_BUILD_NONE;
	cl_program program = NULL;

	next.clGetKernelInfo(handle, CL_KERNEL_CONTEXT, sizeof(void *), &contexts[0], NULL);
	next.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void *), &contexts[1], NULL);
	next.clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(void *), &program, NULL);
	if (program && contexts[0] && contexts[0] == contexts[1] && next.clGetProgramBuildInfo)
		next.clGetProgramBuildInfo(program, device->handle, CL_PROGRAM_BUILD_STATUS,
		                           sizeof status, &status, NULL);
	return status == CL_BUILD_SUCCESS;
}

const struct kernel_stats *kernel_stats_ahead(const struct kernel *kernel, cl_kernel handle,
                                              cl_command_queue queue, const struct device *device)
{
	const struct kernel_stats *stats = kernel->stats;

	if (stats && stats->device == device)
		return stats;
	return is_built_for(handle, queue, device) ? find_stats(kernel, handle, device) : NULL;
}

struct kernel_stats *kernel_stats_slowly(struct kernel *kernel, cl_kernel handle,
                                         const struct device *device)
{
	struct kernel_stats *stats = find_stats(kernel, handle, device);

	atomic_store_explicit(&kernel->stats, stats, memory_order_release);
	return stats;
}
