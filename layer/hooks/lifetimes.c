/* Retains and releases. */
#include "command/leftovers.h"
#include "command/wait.h"
#include "hooks/hooks.h"
#include "object/object.h"

static ALWAYS_INLINE struct thread *release_begin(enum object_kind kind, void *handle)
{
	struct thread *thread = thread_enter();

	if (!thread) {
		leftovers_release();
		return NULL;
	}
	if (kind == OBJECT_EVENT)
		object_release_event(handle);
	else
		object_release(kind, handle);
	/* Ending a context takes long on any driver, and is no news. */
	if (kind == OBJECT_CONTEXT)
		return NULL;
	blocking_begin(thread);
	return thread;
}

static cl_int release_end(struct thread *thread, cl_int error)
{
	blocking_end_into(thread, &blocked_releasing_ns);
	return error;
}

#define LIFETIME(Name, type, kind)                                        \
	static cl_int CL_API_CALL retain_##Name(type handle)              \
	{                                                                 \
		cl_int error = next.clRetain##Name(handle);               \
		if (error == CL_SUCCESS)                                  \
			object_retain(kind, handle);                      \
		return error;                                             \
	}                                                                 \
	static cl_int CL_API_CALL release_##Name(type handle)             \
	{                                                                 \
		struct thread *thread = release_begin(kind, handle);      \
		return release_end(thread, next.clRelease##Name(handle)); \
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

static cl_int CL_API_CALL release_queue(cl_command_queue handle)
{
	return wait_release(handle, release_CommandQueue);
}

void hooks_for_lifetimes(struct _cl_icd_dispatch *table)
{
	INSTALL_LIFETIME(Context);
	INSTALL(clRetainCommandQueue, retain_CommandQueue);
	INSTALL(clReleaseCommandQueue, release_queue);
	INSTALL_LIFETIME(MemObject);
	INSTALL_LIFETIME(Sampler);
	INSTALL_LIFETIME(Program);
	INSTALL_LIFETIME(Kernel);
	INSTALL_LIFETIME(Event);
}
