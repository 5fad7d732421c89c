/* The extensions that allocate memory, and their commands. */
#include "hooks/wrappers.h"
#include "memory/svm.h"

/* The body of a wrapper that allocates by `call`. It needs a variable `error`. */
#define MAKE_POINTER(cause, call, ...)                                                     \
	struct buffer_origin origin = { .context = context, .bytes = bytes, __VA_ARGS__ }; \
	struct creation creation;                                                          \
	cl_int unwanted = CL_MEM_OBJECT_ALLOCATION_FAILURE;                                \
	error = error ? error : &unwanted;                                                 \
	creation_begin(&creation, OBJECT_SVM, cause, false);                               \
	return pointer_made(&creation, &origin, error, room_take(&origin) ? (call) : no_room(error))

#define DEVICE_ALLOCATOR(name)                                                                 \
	WRAPPER(void *, name, cl_context context, cl_device_id device, const void *properties, \
	        size_t bytes, cl_uint alignment, cl_int *error)                                \
	{                                                                                      \
		MAKE_POINTER(OWNER_USM,                                                        \
		             real(context, device, properties, bytes, alignment, error),       \
		             .device = device);                                                \
	}

#define DEALLOCATOR(name)                                        \
	WRAPPER(cl_int, name, cl_context context, void *address) \
	{                                                        \
		svm_free(address, NULL);                         \
		return real(context, address);                   \
	}

#define POINTER_SETTER(name)                                                        \
	WRAPPER(cl_int, name, cl_kernel kernel, cl_uint index, const void *address) \
	{                                                                           \
		cl_int error = real(kernel, index, address);                        \
		if (error == CL_SUCCESS)                                            \
			kernel_set_pointer(kernel, index, address);                 \
		return error;                                                       \
	}

/* clang-format off */
DEVICE_ALLOCATOR(usm_allocate_device)
DEVICE_ALLOCATOR(usm_allocate_shared)
DEALLOCATOR(usm_free)
DEALLOCATOR(usm_free_blocking)
POINTER_SETTER(usm_set_argument)
POINTER_SETTER(arm_set_argument)
ENQUEUE(usm_fill, (void *target, const void *pattern, size_t pattern_bytes, size_t bytes),
        (target, pattern, pattern_bytes, bytes), COMMAND_USM, .pointers = { target })
ENQUEUE(usm_set, (void *target, cl_int value, size_t bytes), (target, value, bytes), COMMAND_USM, .pointers = { target })
ENQUEUE(usm_copy, (cl_bool blocking, void *target, const void *source, size_t bytes),
        (blocking, target, source, bytes), COMMAND_USM, .blocking = blocking,
        .pointers = { target, source })
ENQUEUE(usm_advise, (const void *address, size_t bytes, cl_uint advice),
        (address, bytes, advice), COMMAND_USM)
ENQUEUE(usm_migrate, (const void *address, size_t bytes, cl_bitfield flags),
        (address, bytes, flags), COMMAND_USM)
ENQUEUE(arm_copy, (cl_bool blocking, void *target, const void *source, size_t bytes),
        (blocking, target, source, bytes), COMMAND_SVM, .blocking = blocking,
        .pointers = { target, source })
ENQUEUE(arm_fill, (void *target, const void *pattern, size_t pattern_bytes, size_t bytes),
        (target, pattern, pattern_bytes, bytes), COMMAND_SVM, .pointers = { target })
ENQUEUE(arm_map, (cl_bool blocking, cl_map_flags flags, void *address, size_t bytes),
        (blocking, flags, address, bytes), COMMAND_SVM, .blocking = blocking, .pointers = { address })
ENQUEUE(arm_unmap, (void *address), (address), COMMAND_SVM)
/* clang-format on */

WRAPPER(void *, usm_allocate_host, cl_context context, const void *properties, size_t bytes,
        cl_uint alignment, cl_int *error)
{
	MAKE_POINTER(OWNER_USM, real(context, properties, bytes, alignment, error),
	             .is_host_only = true);
}

WRAPPER(void *, unified_allocate, cl_context context, const void *properties, cl_uint type,
        size_t bytes, cl_int *error)
{
	MAKE_POINTER(OWNER_SVM, real(context, properties, type, bytes, error), .flags = 0);
}

WRAPPER(cl_int, unified_free, cl_context context, const void *properties, cl_bitfield flags,
        void *address)
{
	svm_free(address, NULL);
	return real(context, properties, flags, address);
}

WRAPPER(void *, arm_allocate, cl_context context, cl_bitfield flags, size_t bytes,
        cl_uint alignment)
{
	cl_int *error = NULL;

	MAKE_POINTER(OWNER_SVM, real(context, flags, bytes, alignment), .flags = flags);
}

WRAPPER(void, arm_free, cl_context context, void *address)
{
	svm_free(address, NULL);
	real(context, address);
}

WRAPPER(cl_int, arm_free_later, cl_command_queue queue, cl_uint count, void *addresses[],
        void *function, void *data, WAIT_LIST)
{
	struct command command;

	for (cl_uint i = 0; addresses && !function && i < count; i++)
		svm_free(addresses[i], queue);
	COMMAND_BEGIN(&command, COMMAND_SVM);
	return command_end(&command,
	                   real(queue, count, addresses, function, data, FORWARD(command)));
}

WRAPPER(cl_int, arm_set_execution_info, cl_kernel kernel, cl_uint name, size_t bytes,
        const void *value)
{
	svm_is_indirect = true;
	return real(kernel, name, bytes, value);
}

WRAPPER(cl_mem, arm_import, cl_context context, cl_mem_flags flags, const void *properties,
        void *memory, size_t bytes, cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, real(context, flags, properties, memory, bytes, error),
	            .context = context, .is_foreign = true);
}

WRAPPER(cl_mem, intel_buffer, cl_context context, const void *properties, cl_mem_flags flags,
        size_t bytes, void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, real(context, properties, flags, bytes, host, error),
	            .context = context, .flags = flags, .bytes = bytes, .is_plain = true);
}

WRAPPER(cl_mem, intel_image, cl_context context, const void *properties, cl_mem_flags flags,
        const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE, real(context, properties, flags, format, shape, host, error),
	            .context = context, .flags = flags, .parent = shape ? shape->buffer : NULL);
}

/* The first of NVIDIA's flags puts the buffer on the host. */
WRAPPER(cl_mem, nvidia_buffer, cl_context context, cl_mem_flags flags, cl_bitfield nvidia_flags,
        size_t bytes, void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, real(context, flags, nvidia_flags, bytes, host, error),
	            .context = context, .flags = flags, .bytes = bytes,
	            .is_host_only = nvidia_flags & 1, .is_plain = true);
}

const struct wrapper memory_wrappers[] = {
	WRAPS("clHostMemAllocINTEL", usm_allocate_host),
	WRAPS("clDeviceMemAllocINTEL", usm_allocate_device),
	WRAPS("clSharedMemAllocINTEL", usm_allocate_shared),
	WRAPS("clMemFreeINTEL", usm_free),
	WRAPS("clMemBlockingFreeINTEL", usm_free_blocking),
	WRAPS("clSetKernelArgMemPointerINTEL", usm_set_argument),
	WRAPS("clEnqueueMemFillINTEL", usm_fill),
	WRAPS("clEnqueueMemsetINTEL", usm_set),
	WRAPS("clEnqueueMemcpyINTEL", usm_copy),
	WRAPS("clEnqueueMemAdviseINTEL", usm_advise),
	WRAPS("clEnqueueMigrateMemINTEL", usm_migrate),
	WRAPS("clCreateBufferWithPropertiesINTEL", intel_buffer),
	WRAPS("clCreateImageWithPropertiesINTEL", intel_image),
	WRAPS("clCreateBufferNV", nvidia_buffer),
	WRAPS("clSVMAllocWithPropertiesKHR", unified_allocate),
	WRAPS("clSVMFreeWithPropertiesKHR", unified_free),
	WRAPS("clImportMemoryARM", arm_import),
	WRAPS("clSVMAllocARM", arm_allocate),
	WRAPS("clSVMFreeARM", arm_free),
	WRAPS("clEnqueueSVMFreeARM", arm_free_later),
	WRAPS("clEnqueueSVMMemcpyARM", arm_copy),
	WRAPS("clEnqueueSVMMemFillARM", arm_fill),
	WRAPS("clEnqueueSVMMapARM", arm_map),
	WRAPS("clEnqueueSVMUnmapARM", arm_unmap),
	WRAPS("clSetKernelArgSVMPointerARM", arm_set_argument),
	WRAPS("clSetKernelExecInfoARM", arm_set_execution_info),
	{ NULL, NULL, 0 },
};
