/* The extensions for queues, launches, semaphores, and commands on memory objects. */
#include "hooks/wrappers.h"

/* clang-format off */
LIFETIME_WRAPPERS(semaphore, OBJECT_SEMAPHORE, plain_end(holding_release(OBJECT_SEMAPHORE, handle)))
ENQUEUE_WRAPPER(migrate, (cl_uint count, const cl_mem *buffers, cl_bitfield flags),
                (count, buffers, flags), COMMAND_MIGRATE, USING_LIST, MIGRATING)
ENQUEUE_WRAPPER(hand_over, (cl_uint count, const cl_mem *buffers), (count, buffers),
                COMMAND_INTEROP, USING_LIST)
ENQUEUE_WRAPPER(use_semaphores, (cl_uint count, const void *semaphores, const cl_ulong *payloads),
                (count, semaphores, payloads), COMMAND_INTEROP)
ENQUEUE_WRAPPER(amd_copy, (cl_mem source, cl_mem target, size_t from, size_t to, size_t bytes),
                (source, target, from, to, bytes), COMMAND_COPY, USING(source, target))
ENQUEUE_WRAPPER(amd_wait_signal, (cl_mem buffer, cl_uint value), (buffer, value),
                COMMAND_INTEROP, USING(buffer), .awaits_others = true)
ENQUEUE_WRAPPER(amd_write_signal, (cl_mem buffer, cl_uint value, cl_ulong offset),
                (buffer, value, offset), COMMAND_INTEROP, USING(buffer))
/* Other devices reach them from then on, as the host does a mapping. */
ENQUEUE_WRAPPER(amd_make_resident, (cl_uint count, cl_mem *buffers, cl_bool blocking, void *addresses),
                (count, buffers, blocking, addresses), COMMAND_MIGRATE, USING_LIST,
                .blocking = blocking, .access = ACCESS_MAP)
ENQUEUE_WRAPPER(img_mipmap, (cl_mem source, cl_mem target, cl_uint filter, const size_t *layers,
                const size_t *levels), (source, target, filter, layers, levels),
                COMMAND_COPY_IMAGE, USING(source, target))
ENQUEUE_WRAPPER(intel_host_pipe, (cl_program program, const char *name, cl_bool blocking, void *host,
                size_t bytes), (program, name, blocking, host, bytes),
                COMMAND_INTEROP, .blocking = blocking, .awaits_others = true)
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
	size_t global[3] = { 0 };

	for (size_t i = 0; groups && i < min_u64(dimensions, 3); i++)
		global[i] = groups[i] * (local ? local[i] : 1);
	FORWARD_COMMAND(real(queue, kernel, dimensions, offset, groups, local, FORWARD(command)),
	                COMMAND_KERNEL, .kernel = kernel, .dimensions = dimensions,
	                .global_size = global, .local_size = local);
}

WRAPPER(void *, create_semaphore, cl_context context, const void *properties, cl_int *error)
{
	struct creation creation;

	traits_of_all |= LIFE_GATED;
	creation_begin(&creation, OBJECT_SEMAPHORE, OWNER_DRIVER, false);

	void *handle = real(context, properties, error);

	plain_add(handle, &creation, context);
	return handle;
}

const struct wrapper command_wrappers[] = {
	WRAPS("clEnqueueMigrateMemObjectEXT", migrate),
	WRAPS("clEnqueueAcquireExternalMemObjectsKHR", hand_over),
	WRAPS("clEnqueueReleaseExternalMemObjectsKHR", hand_over),
	WRAPS("clEnqueueAcquireVA_APIMediaSurfacesINTEL", hand_over),
	WRAPS("clEnqueueReleaseVA_APIMediaSurfacesINTEL", hand_over),
	WRAPS("clEnqueueAcquireGrallocObjectsIMG", hand_over),
	WRAPS("clEnqueueReleaseGrallocObjectsIMG", hand_over),
	WRAPS("clEnqueueGenerateMipmapIMG", img_mipmap),
	WRAPS("clEnqueueCopyBufferP2PAMD", amd_copy),
	WRAPS("clEnqueueWaitSignalAMD", amd_wait_signal),
	WRAPS("clEnqueueWriteSignalAMD", amd_write_signal),
	WRAPS("clEnqueueMakeBuffersResidentAMD", amd_make_resident),
	WRAPS("clEnqueueReadHostPipeINTEL", intel_host_pipe),
	WRAPS("clEnqueueWriteHostPipeINTEL", intel_host_pipe),
	WRAPS("clEnqueueNDCountKernelINTEL", launch_groups),
	WRAPS("clCreateCommandQueueWithPropertiesKHR", create_queue),
	WRAPS("clCreateSemaphoreWithPropertiesKHR", create_semaphore),
	WRAPS("clRetainSemaphoreKHR", retain_semaphore),
	WRAPS("clReleaseSemaphoreKHR", release_semaphore),
	WRAPS("clEnqueueWaitSemaphoresKHR", use_semaphores),
	WRAPS("clEnqueueSignalSemaphoresKHR", use_semaphores),
	{ NULL, NULL, 0 },
};
