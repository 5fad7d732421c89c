/* The extensions that allocate memory, and their commands. */
#include "hooks/wrappers.h"
#include "kernel/kernel.h"

/* From cl_khr_unified_svm. */
#define PLATFORM_SVM_TYPES 0x0909
#define SVM_ASSOCIATED_DEVICE 0x2078
#define SVM_DEVICE_OWNED (1 << 2)
#define SVM_HOST_OWNED (1 << 5)
#define SVM_HOST_READS (1 << 6)
#define SVM_TYPES_MAX 32

#define DEVICE_ALLOCATOR(name, is_its_own)                                                     \
	WRAPPER(void *, name, cl_context context, cl_device_id device, const void *properties, \
	        size_t bytes, cl_uint alignment, cl_int *error)                                \
	{                                                                                      \
		MAKE_POINTER(OWNER_USM,                                                        \
		             real(context, device, properties, bytes, alignment, error),       \
		             .device = device, .wish.stays = (is_its_own),                     \
		             .wish.is_shared = !(is_its_own));                                 \
	}

#define DEALLOCATOR(name)                                        \
	WRAPPER(cl_int, name, cl_context context, void *address) \
	{                                                        \
		buffer_free(address, NULL);                      \
		return real(context, address);                   \
	}

#define POINTER_SETTER(name, space)                                                      \
	WRAPPER(cl_int, name, cl_kernel kernel, cl_uint index, uint64_t address)         \
	{                                                                                \
		cl_int error = real(kernel, index, address);                             \
		if (error == CL_SUCCESS)                                                 \
			kernel_set_pointer(kernel, index, pointer_find(space, address)); \
		return error;                                                            \
	}

/* clang-format off */
DEVICE_ALLOCATOR(usm_allocate_device, true)
DEVICE_ALLOCATOR(usm_allocate_shared, false)
DEALLOCATOR(usm_free)
POINTER_SETTER(set_pointer, SPACE_SHARED)
POINTER_SETTER(set_device_pointer, SPACE_DEVICE)
ENQUEUE_WRAPPER(usm_fill, (void *target, const void *pattern, size_t pattern_bytes, size_t bytes),
                (target, pattern, pattern_bytes, bytes), COMMAND_USM, POINTING(target),
                .access = ACCESS_WRITE)
ENQUEUE_WRAPPER(usm_set, (void *target, cl_int value, size_t bytes), (target, value, bytes),
                COMMAND_USM, POINTING(target), .access = ACCESS_WRITE)
ENQUEUE_WRAPPER(usm_copy, (cl_bool blocking, void *target, const void *source, size_t bytes),
                (blocking, target, source, bytes), COMMAND_USM, COPYING_POINTERS(bytes))
ENQUEUE_WRAPPER(usm_advise, (const void *address, size_t bytes, cl_uint advice),
                (address, bytes, advice), COMMAND_USM)
ENQUEUE_WRAPPER(usm_migrate, (const void *address, size_t bytes, cl_bitfield flags),
                (address, bytes, flags), COMMAND_USM, POINTING(address), MIGRATING)
ENQUEUE_WRAPPER(arm_copy, (cl_bool blocking, void *target, const void *source, size_t bytes),
                (blocking, target, source, bytes), COMMAND_SVM, COPYING_POINTERS(bytes))
ENQUEUE_WRAPPER(arm_fill, (void *target, const void *pattern, size_t pattern_bytes, size_t bytes),
                (target, pattern, pattern_bytes, bytes), COMMAND_SVM, POINTING(target),
                .access = ACCESS_WRITE)
ENQUEUE_WRAPPER(arm_map, (cl_bool blocking, cl_map_flags flags, void *address, size_t bytes),
                (blocking, flags, address, bytes), COMMAND_SVM, POINTING(address),
                .blocking = blocking, .access = ACCESS_MAP)
ENQUEUE_WRAPPER(arm_unmap, (void *address), (address), COMMAND_SVM, POINTING(address),
                .access = ACCESS_UNMAP)
ENQUEUE_WRAPPER(pocl_copy, (cl_bool blocking, void *target, const void *source, const size_t *to,
                const size_t *from, const size_t *region, size_t to_row, size_t to_slice,
                size_t from_row, size_t from_slice),
                (blocking, target, source, to, from, region, to_row, to_slice, from_row, from_slice),
                COMMAND_SVM, COPYING_POINTERS(region ? region[0] * region[1] * region[2] : 0))
ENQUEUE_WRAPPER(pocl_fill, (void *target, const size_t *origin, const size_t *region, size_t row,
                size_t slice, const void *pattern, size_t pattern_bytes, size_t bytes),
                (target, origin, region, row, slice, pattern, pattern_bytes, bytes),
                COMMAND_SVM, POINTING(target), .access = ACCESS_WRITE)
/* clang-format on */

WRAPPER(void *, usm_allocate_host, cl_context context, const void *properties, size_t bytes,
        cl_uint alignment, cl_int *error)
{
	MAKE_POINTER(OWNER_USM, real(context, properties, bytes, alignment, error),
	             .wish.is_host_only = true);
}

/* The platform says what each of its types of SVM is. */
static struct wish unified_wish(cl_context handle, cl_uint type)
{
	const struct context *context = object_find_slowly(OBJECT_CONTEXT, handle);
	cl_bitfield types[SVM_TYPES_MAX] = { 0 };

	if (!context || !context->devices.first || type >= SVM_TYPES_MAX)
		return (struct wish){ 0 };
	next.clGetPlatformInfo(context->devices.first->platform_handle, PLATFORM_SVM_TYPES,
	                       sizeof types, types, NULL);
	return (struct wish){ .is_host_only = types[type] & SVM_HOST_OWNED,
		              .stays = types[type] & SVM_DEVICE_OWNED,
		              .is_shared = types[type] & SVM_HOST_READS };
}

WRAPPER(void *, unified_allocate, cl_context context, const cl_ulong *properties, cl_uint type,
        size_t bytes, cl_int *error)
{
	const cl_ulong *property = properties;

	while (property && property[0] && property[0] != SVM_ASSOCIATED_DEVICE)
		property += 2;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	cl_device_id device = property && property[0] ? (cl_device_id)property[1] : NULL;

	MAKE_POINTER(OWNER_SVM, real(context, properties, type, bytes, error), .device = device,
	             .wish = unified_wish(context, type));
}

WRAPPER(cl_int, unified_free, cl_context context, const void *properties, cl_bitfield flags,
        void *address)
{
	buffer_free(address, NULL);
	return real(context, properties, flags, address);
}

WRAPPER(void *, arm_allocate, cl_context context, cl_bitfield flags, size_t bytes,
        cl_uint alignment)
{
	cl_int *error = NULL;

	MAKE_POINTER(OWNER_SVM, real(context, flags, bytes, alignment), .wish.flags = flags);
}

WRAPPER(void, arm_free, cl_context context, void *address)
{
	buffer_free(address, NULL);
	real(context, address);
}

WRAPPER(cl_int, arm_free_later, cl_command_queue queue, cl_uint count, void *addresses[],
        void *function, void *data, WAIT_LIST)
{
	for (cl_uint i = 0; addresses && !function && i < count; i++)
		buffer_free(addresses[i], queue);
	FORWARD_COMMAND(real(queue, count, addresses, function, data, FORWARD(command)),
	                COMMAND_SVM);
}

WRAPPER(cl_int, arm_set_execution_info, cl_kernel kernel, cl_uint name, size_t bytes,
        const void *value)
{
	cl_int error = real(kernel, name, bytes, value);

	if (error == CL_SUCCESS)
		kernel_set_execution_info(name, bytes, value);
	return error;
}

WRAPPER(cl_mem, arm_import, cl_context context, cl_mem_flags flags, const void *properties,
        void *memory, size_t bytes, cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, real(context, flags, properties, memory, bytes, error),
	            .wish.is_foreign = true);
}

WRAPPER(cl_mem, intel_surface, cl_context context, cl_mem_flags flags, void *surface, cl_uint plane,
        cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE, real(context, flags, surface, plane, error),
	            .wish.is_foreign = true);
}

WRAPPER(cl_mem, intel_buffer, cl_context context, const cl_mem_properties *properties,
        cl_mem_flags flags, size_t bytes, void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, real(context, properties, flags, bytes, host, error), OF_BUFFER,
	            .properties = properties);
}

WRAPPER(cl_mem, intel_image, cl_context context, const cl_mem_properties *properties,
        cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *shape, void *host,
        cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE, real(context, properties, flags, format, shape, host, error),
	            OF_IMAGE, .properties = properties);
}

/* The same image in another format, or one of its planes. */
WRAPPER(cl_mem, amd_view, cl_context context, cl_mem image, uintptr_t format_or_plane,
        cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE, real(context, image, format_or_plane, error), .parent = image);
}

/* The first of NVIDIA's flags puts the buffer on the host. */
WRAPPER(cl_mem, nvidia_buffer, cl_context context, cl_mem_flags flags, cl_bitfield nvidia_flags,
        size_t bytes, void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, real(context, flags, nvidia_flags, bytes, host, error), OF_BUFFER,
	            .wish.is_host_only = nvidia_flags & 1);
}

const struct wrapper memory_wrappers[] = {
	WRAPS("clHostMemAllocINTEL", usm_allocate_host),
	WRAPS("clDeviceMemAllocINTEL", usm_allocate_device),
	WRAPS("clSharedMemAllocINTEL", usm_allocate_shared),
	WRAPS("clMemFreeINTEL", usm_free),
	WRAPS("clMemBlockingFreeINTEL", usm_free),
	WRAPS("clSetKernelArgMemPointerINTEL", set_pointer),
	WRAPS("clEnqueueMemFillINTEL", usm_fill),
	WRAPS("clEnqueueMemsetINTEL", usm_set),
	WRAPS("clEnqueueMemcpyINTEL", usm_copy),
	WRAPS("clEnqueueMemAdviseINTEL", usm_advise),
	WRAPS("clEnqueueMigrateMemINTEL", usm_migrate),
	WRAPS("clCreateBufferWithPropertiesINTEL", intel_buffer),
	WRAPS("clCreateImageWithPropertiesINTEL", intel_image),
	WRAPS("clCreateFromVA_APIMediaSurfaceINTEL", intel_surface),
	WRAPS("clConvertImageAMD", amd_view),
	WRAPS("clGetPlaneFromImageAMD", amd_view),
	WRAPS("clCreateBufferNV", nvidia_buffer),
	WRAPS("clSetKernelArgDevicePointerEXT", set_device_pointer),
	WRAPS("clSVMAllocWithPropertiesKHR", unified_allocate),
	WRAPS("clSVMFreeWithPropertiesKHR", unified_free),
	WRAPS("clEnqueueSVMMemcpyRectPOCL", pocl_copy),
	WRAPS("clEnqueueSVMMemFillRectPOCL", pocl_fill),
	WRAPS("clImportMemoryARM", arm_import),
	WRAPS("clSVMAllocARM", arm_allocate),
	WRAPS("clSVMFreeARM", arm_free),
	WRAPS("clEnqueueSVMFreeARM", arm_free_later),
	WRAPS("clEnqueueSVMMemcpyARM", arm_copy),
	WRAPS("clEnqueueSVMMemFillARM", arm_fill),
	WRAPS("clEnqueueSVMMapARM", arm_map),
	WRAPS("clEnqueueSVMUnmapARM", arm_unmap),
	WRAPS("clSetKernelArgSVMPointerARM", set_pointer),
	WRAPS("clSetKernelExecInfoARM", arm_set_execution_info),
	{ NULL, NULL, 0 },
};
