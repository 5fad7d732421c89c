/* Making buffers, images, pipes and samplers. */
#include "command/refusal.h"
#include "core/settings.h"
#include "hooks/hooks.h"
#include "object/context.h"

cl_mem memory_made(struct creation *creation, struct buffer_origin *origin, cl_int *error,
                   cl_mem handle)
{
	/* Only the driver knows an image's size, and whether the request is valid at all. */
	if (handle && settings.profile.device_bytes) {
		next.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof origin->bytes, &origin->bytes,
		                        NULL);
		if (!room_take(origin)) {
			next.clReleaseMemObject(handle);
			handle = no_room(error);
		}
	}
	buffer_add(&buffer_class, handle, origin, creation);
	room_let_go(origin);
	/* Only a buffer's size is known beforehand, and so only there can a wrong one be explained.
	 */
	if (!handle && origin->context &&
	    (origin->is_plain || *error == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
	     *error == CL_OUT_OF_HOST_MEMORY))
		refusal_note_buffer(origin->context, origin->bytes, *error);
	return handle;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                        void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, next.clCreateBuffer(context, flags, bytes, host, error),
	            .context = context, .flags = flags, .bytes = bytes, .is_plain = true);
}

static cl_mem CL_API_CALL create_buffer_with_properties(cl_context context,
                                                        const cl_mem_properties *properties,
                                                        cl_mem_flags flags, size_t bytes,
                                                        void *host, cl_int *error)
{
	MAKE_MEMORY(
		OWNER_BUFFER,
		next.clCreateBufferWithProperties(context, properties, flags, bytes, host, error),
		.context = context, .flags = flags, .bytes = bytes, .is_plain = true);
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags,
                                            cl_buffer_create_type type, const void *region,
                                            cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, next.clCreateSubBuffer(parent, flags, type, region, error),
	            .flags = flags, .parent = parent);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *shape,
                                       void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE, next.clCreateImage(context, flags, format, shape, host, error),
	            .context = context, .flags = flags, .parent = shape ? shape->buffer : NULL);
}

static cl_mem CL_API_CALL create_image_with_properties(
	cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
	const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE,
	            next.clCreateImageWithProperties(context, properties, flags, format, shape,
	                                             host, error),
	            .context = context, .flags = flags, .parent = shape ? shape->buffer : NULL);
}

static cl_mem CL_API_CALL create_image_2d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t row_pitch, void *host,
                                          cl_int *error)
{
	MAKE_MEMORY(
		OWNER_IMAGE,
		next.clCreateImage2D(context, flags, format, width, height, row_pitch, host, error),
		.context = context, .flags = flags);
}

static cl_mem CL_API_CALL create_image_3d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t depth, size_t row_pitch,
                                          size_t slice_pitch, void *host, cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE,
	            next.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
	                                 slice_pitch, host, error),
	            .context = context, .flags = flags);
}

static cl_mem CL_API_CALL create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_bytes,
                                      cl_uint packets, const cl_pipe_properties *properties,
                                      cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER,
	            next.clCreatePipe(context, flags, packet_bytes, packets, properties, error),
	            .context = context, .flags = flags);
}

static cl_sampler CL_API_CALL create_sampler(cl_context context, cl_bool normalized,
                                             cl_addressing_mode addressing, cl_filter_mode filter,
                                             cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_SAMPLER, OWNER_DRIVER, false);

	cl_sampler handle = next.clCreateSampler(context, normalized, addressing, filter, error);

	plain_add(OBJECT_SAMPLER, handle, &creation, context);
	return handle;
}

static cl_sampler CL_API_CALL create_sampler_with_properties(
	cl_context context, const cl_sampler_properties *properties, cl_int *error)
{
	struct creation creation;

	creation_begin(&creation, OBJECT_SAMPLER, OWNER_DRIVER, false);

	cl_sampler handle = next.clCreateSamplerWithProperties(context, properties, error);

	plain_add(OBJECT_SAMPLER, handle, &creation, context);
	return handle;
}

void hooks_for_memory(struct _cl_icd_dispatch *table)
{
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
