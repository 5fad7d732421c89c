#include "kernel/kernel.h"

#include "kernel/program.h"
#include "store/pool.h"

#include <string.h>

#define FEWEST_ARGUMENTS 4
#define POOLS 12
#define NAME_BYTES 1024

/* The names for clSetKernelExecInfo that extensions add. */
#define SVM_POINTERS_ARM 0x40B8
#define SYSTEM_SVM_ARM 0x40B9
#define INDIRECT_HOST_INTEL 0x4200
#define INDIRECT_SHARED_INTEL 0x4202
#define USM_POINTERS_INTEL 0x4203
#define DEVICE_POINTERS_EXT 0x5002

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

void kernel_end(struct holding *holding)
{
	struct kernel *kernel = (struct kernel *)holding;

	if (kernel && kernel->arguments)
		pool_give(pool_for(kernel->argument_count), kernel->arguments);
	plain_end(holding_end(holding));
}

void kernel_add(cl_kernel handle, struct creation *creation, cl_program program, cl_kernel original,
                const char *name)
{
	struct program *source = object_find_slowly(OBJECT_PROGRAM, program);
	const struct kernel *twin = object_find_slowly(OBJECT_KERNEL, original);
	struct kernel *kernel =
		holding_add(OBJECT_KERNEL, sizeof *kernel, handle, creation,
	                    twin ? twin->holding.keeps.kept : (struct holding *)source, UINT64_MAX);
	cl_uint count = 0;

	kernel_end(creation->displaced);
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
		kernel->buffer_bytes = twin->buffer_bytes;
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
	kernel->buffer_bytes += (uint64_t)sign * argument->buffer_bytes;
	kernel->buffer_count += argument->kind == ARGUMENT_BUFFER ? (uint32_t)sign : 0;
}

static ALWAYS_INLINE void set(struct kernel *kernel, cl_uint index, struct argument value)
{
	struct argument *argument = &kernel->arguments[index];
	const struct buffer *buffer = value.storage.buffer;

	value.buffer_bytes = buffer ? buffer->holding.bytes : 0;
	if (value.kind != argument->kind || value.bytes != argument->bytes ||
	    value.buffer_bytes != argument->buffer_bytes) {
		POKE(kernel->ready_on, 0);
		add_to_totals(kernel, argument, -1);
		add_to_totals(kernel, &value, 1);
	}
	if (buffer) {
		POKE(kernel->ready_on,
		     PEEK(kernel->ready_on) & PEEK(PEEK(buffer->storage)->ready_on));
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

ALWAYS_INLINE void kernel_set_argument(cl_kernel handle, cl_uint index, size_t bytes,
                                       const void *value)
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
		cl_mem word;

		memcpy(&word, value, bytes);
		if (buffer_may_be(word))
			argument.storage = buffer_refer(buffer_find(thread, word));
		if (argument.storage.buffer)
			argument.kind = ARGUMENT_BUFFER;
	}
	set(kernel, index, argument);
}

void kernel_set_pointer(cl_kernel handle, cl_uint index, struct buffer *buffer)
{
	struct kernel *kernel = kernel_with(thread_enter(), handle, index);

	if (kernel)
		set(kernel, index,
		    (struct argument){ buffer_refer(buffer), sizeof(void *), 0,
		                       buffer ? ARGUMENT_BUFFER : ARGUMENT_VALUE });
}

/* From here on kernels may follow pointers. What the program lists for that, it needs. */
void kernel_set_execution_info(cl_uint name, size_t bytes, const void *value)
{
	bool is_list = name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == SVM_POINTERS_ARM ||
	               name == USM_POINTERS_INTEL || name == DEVICE_POINTERS_EXT;
	bool is_switch = name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM ||
	                 name == SYSTEM_SVM_ARM ||
	                 (name >= INDIRECT_HOST_INTEL && name <= INDIRECT_SHARED_INTEL);

	if (!value || !thread_enter())
		return;
	if (is_list || (is_switch && bytes >= sizeof(cl_bool) && *(const cl_bool *)value))
		traits_of_pointers |= LIFE_UNSEEN;
	for (size_t i = 0; is_list && i < bytes / sizeof(uint64_t); i++) {
		struct buffer *buffer =
			pointer_find(name == DEVICE_POINTERS_EXT ? SPACE_DEVICE : SPACE_SHARED,
		                     ((const uint64_t *)value)[i]);

		if (!buffer)
			continue;
		PEEK(buffer->storage)->life.traits |= LIFE_UNSEEN;
		object_note_use(&buffer->holding.object);
	}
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

	PUBLISH(kernel->stats, stats);
	return stats;
}
