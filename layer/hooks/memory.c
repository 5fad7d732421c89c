/* Making buffers, images, pipes and samplers. */
#include "command/refusal.h"
#include "core/settings.h"
#include "hooks/hooks.h"
#include "object/context.h"

/* From cl_khr_external_memory and its kin, and cl_ext_buffer_device_address. */
#define DEVICE_LIST 0x2051
#define FIRST_EXTERNAL_HANDLE 0x2060
#define LAST_EXTERNAL_HANDLE 0x2069
#define DEVICE_ADDRESS 0x5001

static bool is_imported(const cl_mem_properties *properties)
{
	for (; properties && properties[0]; properties += 2) {
		if (properties[0] >= FIRST_EXTERNAL_HANDLE && properties[0] <= LAST_EXTERNAL_HANDLE)
			return true;
		for (bool is_list = properties[0] == DEVICE_LIST; is_list && properties[1];)
			properties++;
	}
	return false;
}

cl_mem memory_made(struct creation *creation, struct buffer_origin *origin, cl_int *error,
                   cl_mem handle)
{
	if (handle)
		origin->wish.is_foreign |= is_imported(origin->properties);
	/* Only the driver knows an image's size, and whether the request is valid at all. */
	if (handle && settings.profile.device_bytes) {
		next.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof origin->bytes, &origin->bytes,
		                        NULL);
		*error = room_take_for(origin);
		if (origin->is_refused) {
			next.clReleaseMemObject(handle);
			handle = NULL;
		}
	}
	buffer_add(OBJECT_BUFFER, handle, origin, creation);
	room_let_go_for(origin);
	/* Only a buffer's size is known beforehand, and so only there can a wrong one be explained.
	 */
	if (!handle && origin->context &&
	    (origin->is_plain || *error == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
	     *error == CL_OUT_OF_HOST_MEMORY))
		refusal_note_buffer(origin, *error);
	return handle;
}

/* A kernel can be given a buffer by an address that the program has asked for. */
static cl_int CL_API_CALL get_info(cl_mem handle, cl_mem_info name, size_t room, void *value,
                                   size_t *size)
{
	if (name != DEVICE_ADDRESS || !value)
		return next.clGetMemObjectInfo(handle, name, room, value, size);

	size_t unwanted = 0;
	size_t *bytes = size ? size : &unwanted;
	cl_int error = next.clGetMemObjectInfo(handle, name, room, value, bytes);
	struct buffer *buffer = error ? NULL : buffer_find_slowly(handle);

	for (size_t i = 0; buffer && i < min_u64(*bytes, room) / sizeof(cl_ulong); i++)
		pointer_add(&buffer->pointers, SPACE_DEVICE, ((cl_ulong *)value)[i],
		            buffer->holding.bytes, buffer);
	return error;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                        void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, next.clCreateBuffer(context, flags, bytes, host, error),
	            OF_BUFFER);
}

static cl_mem CL_API_CALL create_buffer_with_properties(cl_context context,
                                                        const cl_mem_properties *properties,
                                                        cl_mem_flags flags, size_t bytes,
                                                        void *host, cl_int *error)
{
	MAKE_MEMORY(
		OWNER_BUFFER,
		next.clCreateBufferWithProperties(context, properties, flags, bytes, host, error),
		OF_BUFFER, .properties = properties);
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags,
                                            cl_buffer_create_type type, const void *region,
                                            cl_int *error)
{
	cl_context context = NULL;

	MAKE_MEMORY(OWNER_BUFFER, next.clCreateSubBuffer(parent, flags, type, region, error),
	            .parent = parent);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *shape,
                                       void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE, next.clCreateImage(context, flags, format, shape, host, error),
	            OF_IMAGE);
}

static cl_mem CL_API_CALL create_image_with_properties(
	cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
	const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE,
	            next.clCreateImageWithProperties(context, properties, flags, format, shape,
	                                             host, error),
	            OF_IMAGE, .properties = properties);
}

static cl_mem CL_API_CALL create_image_2d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t row_pitch, void *host,
                                          cl_int *error)
{
	MAKE_MEMORY(
		OWNER_IMAGE,
		next.clCreateImage2D(context, flags, format, width, height, row_pitch, host, error),
		.wish.flags = flags);
}

static cl_mem CL_API_CALL create_image_3d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t depth, size_t row_pitch,
                                          size_t slice_pitch, void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE,
	            next.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
	                                 slice_pitch, host, error),
	            .wish.flags = flags);
}

static cl_mem CL_API_CALL create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_bytes,
                                      cl_uint packets, const cl_pipe_properties *properties,
                                      cl_int *error)
{
	/* A kernel may wait for another that is yet to be enqueued. */
	traits_of_all |= LIFE_GATED;
	MAKE_MEMORY(OWNER_BUFFER,
	            next.clCreatePipe(context, flags, packet_bytes, packets, properties, error),
	            .wish.flags = flags);
}

static cl_sampler CL_API_CALL create_sampler(cl_context context, cl_bool normalized,
                                             cl_addressing_mode addressing, cl_filter_mode filter,
                                             cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_SAMPLER, OWNER_DRIVER, false);

	cl_sampler handle = next.clCreateSampler(context, normalized, addressing, filter, error);

	plain_add(handle, &creation, context);
	return handle;
}

static cl_sampler CL_API_CALL create_sampler_with_properties(
	cl_context context, const cl_sampler_properties *properties, cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_SAMPLER, OWNER_DRIVER, false);

	cl_sampler handle = next.clCreateSamplerWithProperties(context, properties, error);

	plain_add(handle, &creation, context);
	return handle;
}

void hooks_for_memory(struct _cl_icd_dispatch *table)
{
	INSTALL(clGetMemObjectInfo, get_info);
	INSTALL(clCreateBuffer, create_buffer);
	INSTALL(clCreateBufferWithProperties, create_buffer_with_properties);
	INSTALL(clCreateSubBuffer, create_sub_buffer);
	INSTALL(clCreateImage, create_image);
	INSTALL(clCreateImageWithProperties, create_image_with_properties);
	INSTALL(clCreateImage2D, create_image_2d);
	INSTALL(clCreateImage3D, create_image_3d);
	INSTALL(clCreatePipe, create_pipe);
	INSTALL(clCreateSampler, create_sampler);
	INSTALL(clCreateSamplerWithProperties, create_sampler_with_properties);
}
