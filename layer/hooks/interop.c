/* Objects that are shared with OpenGL and EGL. */
#include "hooks/hooks.h"

/* Defines the hook of clCreateFromNAME, whose parameters lie between a context and an error. */
#define SHARE(name, cause, parameters, arguments)                                             \
	static cl_mem CL_API_CALL from_##name(cl_context context, UNPACK parameters,          \
	                                      cl_int *error)                                  \
	{                                                                                     \
		MAKE_MEMORY(cause, next.clCreateFrom##name(context, UNPACK arguments, error), \
		            .wish.is_foreign = true);                                         \
	}
#define SHARE_TEXTURE(name)                                                              \
	SHARE(name, OWNER_IMAGE,                                                         \
	      (cl_mem_flags flags, cl_GLenum target, cl_GLint level, cl_GLuint texture), \
	      (flags, target, level, texture))
#define HAND_OVER(name)                                                                          \
	ENQUEUE(name, (cl_uint count, const cl_mem *buffers), (count, buffers), COMMAND_INTEROP, \
	        USING_LIST)

/* clang-format off */
SHARE(GLBuffer, OWNER_BUFFER, (cl_mem_flags flags, cl_GLuint buffer), (flags, buffer))
SHARE(GLRenderbuffer, OWNER_IMAGE, (cl_mem_flags flags, cl_GLuint buffer), (flags, buffer))
SHARE(EGLImageKHR, OWNER_IMAGE, (CLeglDisplayKHR display, CLeglImageKHR image, cl_mem_flags flags,
      const cl_egl_image_properties_khr *properties), (display, image, flags, properties))
SHARE_TEXTURE(GLTexture)
SHARE_TEXTURE(GLTexture2D)
SHARE_TEXTURE(GLTexture3D)
HAND_OVER(AcquireGLObjects)
HAND_OVER(ReleaseGLObjects)
HAND_OVER(AcquireEGLObjectsKHR)
HAND_OVER(ReleaseEGLObjectsKHR)
/* clang-format on */

void hooks_for_interop(struct _cl_icd_dispatch *table)
{
	INSTALL(clCreateFromGLBuffer, from_GLBuffer);
	INSTALL(clCreateFromGLRenderbuffer, from_GLRenderbuffer);
	INSTALL(clCreateFromEGLImageKHR, from_EGLImageKHR);
	INSTALL(clCreateFromGLTexture, from_GLTexture);
	INSTALL(clCreateFromGLTexture2D, from_GLTexture2D);
	INSTALL(clCreateFromGLTexture3D, from_GLTexture3D);
	INSTALL_ENQUEUE(AcquireGLObjects);
	INSTALL_ENQUEUE(ReleaseGLObjects);
	INSTALL_ENQUEUE(AcquireEGLObjectsKHR);
	INSTALL_ENQUEUE(ReleaseEGLObjectsKHR);
}
