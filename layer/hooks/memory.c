/* Making buffers, images, pipes and samplers. */
#include "command/refusal.h"
#include "hooks/hooks.h"
#include "memory/buffer.h"

static const struct object_class sampler_class = { OBJECT_SAMPLER, sizeof(struct object), 32,
	                                           NULL };

cl_mem memory_made(struct heap_scope *scope, const struct buffer_origin *origin, cl_mem handle)
{
	buffer_add(handle, origin, creation_end(scope), scope);
	return handle;
}

/* `error` is where the driver has answered. */
static cl_mem buffer_made(struct heap_scope *scope, const struct buffer_origin *origin,
                          const cl_int *error, cl_mem handle)
{
	if (!memory_made(scope, origin, handle))
		refusal_note_buffer(origin->context, origin->bytes, *error);
	return handle;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                        void *host, cl_int *error)
{
	struct buffer_origin origin = { context, flags, .bytes = bytes };
	struct heap_scope scope;
	cl_int unwanted = CL_SUCCESS;

	error = error ? error : &unwanted;
	creation_begin(&scope, ACCOUNT_BUFFERS);
	return buffer_made(&scope, &origin, error,
	                   next.clCreateBuffer(context, flags, bytes, host, error));
}

static cl_mem CL_API_CALL create_buffer_with_properties(cl_context context,
                                                        const cl_mem_properties *properties,
                                                        cl_mem_flags flags, size_t bytes,
                                                        void *host, cl_int *error)
{
	struct buffer_origin origin = { context, flags, .bytes = bytes };
	struct heap_scope scope;
	cl_int unwanted = CL_SUCCESS;

	error = error ? error : &unwanted;
	creation_begin(&scope, ACCOUNT_BUFFERS);
	return buffer_made(
		&scope, &origin, error,
		next.clCreateBufferWithProperties(context, properties, flags, bytes, host, error));
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags,
                                            cl_buffer_create_type type, const void *region,
                                            cl_int *error)
{
	struct buffer_origin origin = { .flags = flags, .parent = parent };
	struct heap_scope scope;

	creation_begin(&scope, ACCOUNT_BUFFERS);
	return memory_made(&scope, &origin,
	                   next.clCreateSubBuffer(parent, flags, type, region, error));
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *shape,
                                       void *host, cl_int *error)
{
	struct buffer_origin origin = { context, flags, .parent = shape ? shape->buffer : NULL };
	struct heap_scope scope;

	creation_begin(&scope, ACCOUNT_BUFFERS);
	return memory_made(&scope, &origin,
	                   next.clCreateImage(context, flags, format, shape, host, error));
}

static cl_mem CL_API_CALL create_image_with_properties(
	cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
	const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *error)
{
	struct buffer_origin origin = { context, flags, .parent = shape ? shape->buffer : NULL };
	struct heap_scope scope;

	creation_begin(&scope, ACCOUNT_BUFFERS);
	return memory_made(&scope, &origin,
	                   next.clCreateImageWithProperties(context, properties, flags, format,
	                                                    shape, host, error));
}

static cl_mem CL_API_CALL create_image_2d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t row_pitch, void *host,
                                          cl_int *error)
{
	struct buffer_origin origin = { .context = context, .flags = flags };
	struct heap_scope scope;

	creation_begin(&scope, ACCOUNT_BUFFERS);
	return memory_made(&scope, &origin,
	                   next.clCreateImage2D(context, flags, format, width, height, row_pitch,
	                                        host, error));
}

static cl_mem CL_API_CALL create_image_3d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t depth, size_t row_pitch,
                                          size_t slice_pitch, void *host, cl_int *error)
{
	struct buffer_origin origin = { .context = context, .flags = flags };
	struct heap_scope scope;

	creation_begin(&scope, ACCOUNT_BUFFERS);
	return memory_made(&scope, &origin,
	                   next.clCreateImage3D(context, flags, format, width, height, depth,
	                                        row_pitch, slice_pitch, host, error));
}

static cl_mem CL_API_CALL create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_bytes,
                                      cl_uint packets, const cl_pipe_properties *properties,
                                      cl_int *error)
{
	struct buffer_origin origin = { .context = context, .flags = flags };
	struct heap_scope scope;

	creation_begin(&scope, ACCOUNT_BUFFERS);
	return memory_made(
		&scope, &origin,
		next.clCreatePipe(context, flags, packet_bytes, packets, properties, error));
}

static cl_sampler CL_API_CALL create_sampler(cl_context context, cl_bool normalized,
                                             cl_addressing_mode addressing, cl_filter_mode filter,
                                             cl_int *error)
{
	cl_sampler handle = next.clCreateSampler(context, normalized, addressing, filter, error);

	object_add(&sampler_class, handle, 0, 0);
	return handle;
}

static cl_sampler CL_API_CALL create_sampler_with_properties(
	cl_context context, const cl_sampler_properties *properties, cl_int *error)
{
	cl_sampler handle = next.clCreateSamplerWithProperties(context, properties, error);

	object_add(&sampler_class, handle, 0, 0);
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
