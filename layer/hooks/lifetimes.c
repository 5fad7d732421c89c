/* Retains and releases. */
#include "hooks/hooks.h"
#include "track/object.h"

#define LIFETIME(Name, type, kind)                            \
	static cl_int CL_API_CALL retain_##Name(type handle)  \
	{                                                     \
		cl_int error = next.clRetain##Name(handle);   \
		if (error == CL_SUCCESS)                      \
			object_retain(kind, handle);          \
		return error;                                 \
	}                                                     \
	static cl_int CL_API_CALL release_##Name(type handle) \
	{                                                     \
		object_release(kind, handle);                 \
		return next.clRelease##Name(handle);          \
	}

#define INSTALL_LIFETIME(Name) \
	(INSTALL(clRetain##Name, retain_##Name), INSTALL(clRelease##Name, release_##Name))

LIFETIME(Context, cl_context, OBJECT_CONTEXT)
LIFETIME(CommandQueue, cl_command_queue, OBJECT_QUEUE)
LIFETIME(MemObject, cl_mem, OBJECT_BUFFER)
LIFETIME(Sampler, cl_sampler, OBJECT_SAMPLER)
LIFETIME(Program, cl_program, OBJECT_PROGRAM)
LIFETIME(Kernel, cl_kernel, OBJECT_KERNEL)
LIFETIME(Event, cl_event, OBJECT_EVENT)

void hooks_for_lifetimes(struct _cl_icd_dispatch *table)
{
	INSTALL_LIFETIME(Context);
	INSTALL_LIFETIME(CommandQueue);
	INSTALL_LIFETIME(MemObject);
	INSTALL_LIFETIME(Sampler);
	INSTALL_LIFETIME(Program);
	INSTALL_LIFETIME(Kernel);
	INSTALL_LIFETIME(Event);
}
