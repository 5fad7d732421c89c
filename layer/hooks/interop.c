/* Objects that are shared with OpenGL and EGL. */
#include "command/command.h"
#include "hooks/hooks.h"

static cl_mem CL_API_CALL from_gl_buffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                                         cl_int *error)
{
	MAKE_MEMORY(OWNER_BUFFER, next.clCreateFromGLBuffer(context, flags, buffer, error),
	            .context = context, .is_foreign = true);
}

static cl_mem CL_API_CALL from_gl_texture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                                          cl_GLint level, cl_GLuint texture, cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE,
	            next.clCreateFromGLTexture(context, flags, target, level, texture, error),
	            .context = context, .is_foreign = true);
}

static cl_mem CL_API_CALL from_gl_texture_2d(cl_context context, cl_mem_flags flags,
                                             cl_GLenum target, cl_GLint level, cl_GLuint texture,
                                             cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE,
	            next.clCreateFromGLTexture2D(context, flags, target, level, texture, error),
	            .context = context, .is_foreign = true);
}

static cl_mem CL_API_CALL from_gl_texture_3d(cl_context context, cl_mem_flags flags,
                                             cl_GLenum target, cl_GLint level, cl_GLuint texture,
                                             cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE,
	            next.clCreateFromGLTexture3D(context, flags, target, level, texture, error),
	            .context = context, .is_foreign = true);
}

static cl_mem CL_API_CALL from_gl_renderbuffer(cl_context context, cl_mem_flags flags,
                                               cl_GLuint renderbuffer, cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE,
	            next.clCreateFromGLRenderbuffer(context, flags, renderbuffer, error),
	            .context = context, .is_foreign = true);
}

static cl_mem CL_API_CALL from_egl_image(cl_context context, CLeglDisplayKHR display,
                                         CLeglImageKHR image, cl_mem_flags flags,
                                         const cl_egl_image_properties_khr *properties,
                                         cl_int *error)
{
	MAKE_MEMORY(OWNER_IMAGE,
	            next.clCreateFromEGLImageKHR(context, display, image, flags, properties, error),
	            .context = context, .is_foreign = true);
}

static cl_int CL_API_CALL acquire_gl(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                     WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_INTEROP, .buffers = buffers, .buffer_count = count);
	return command_end(&command,
	                   next.clEnqueueAcquireGLObjects(queue, count, buffers, FORWARD(command)));
}

static cl_int CL_API_CALL release_gl(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                     WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_INTEROP, .buffers = buffers, .buffer_count = count);
	return command_end(&command,
	                   next.clEnqueueReleaseGLObjects(queue, count, buffers, FORWARD(command)));
}

static cl_int CL_API_CALL acquire_egl(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                      WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_INTEROP, .buffers = buffers, .buffer_count = count);
	return command_end(&command, next.clEnqueueAcquireEGLObjectsKHR(queue, count, buffers,
	                                                                FORWARD(command)));
}

static cl_int CL_API_CALL release_egl(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                      WAIT_LIST)
{
	struct command command;

	COMMAND_BEGIN(&command, COMMAND_INTEROP, .buffers = buffers, .buffer_count = count);
	return command_end(&command, next.clEnqueueReleaseEGLObjectsKHR(queue, count, buffers,
	                                                                FORWARD(command)));
}

void hooks_for_interop(struct _cl_icd_dispatch *table)
{
	INSTALL(clCreateFromGLBuffer, from_gl_buffer);
	INSTALL(clCreateFromGLTexture, from_gl_texture);
	INSTALL(clCreateFromGLTexture2D, from_gl_texture_2d);
	INSTALL(clCreateFromGLTexture3D, from_gl_texture_3d);
	INSTALL(clCreateFromGLRenderbuffer, from_gl_renderbuffer);
	INSTALL(clCreateFromEGLImageKHR, from_egl_image);
	INSTALL(clEnqueueAcquireGLObjects, acquire_gl);
	INSTALL(clEnqueueReleaseGLObjects, release_gl);
	INSTALL(clEnqueueAcquireEGLObjectsKHR, acquire_egl);
	INSTALL(clEnqueueReleaseEGLObjectsKHR, release_egl);
}
