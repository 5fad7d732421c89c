/* Retains and releases. */
#include "command/event.h"
#include "command/leftovers.h"
#include "command/queues.h"
#include "command/wait.h"
#include "hooks/hooks.h"
#include "kernel/kernel.h"
#include "object/object.h"

/* `release` counts the program's release of `handle`, and gives a pile whose calls may be timed.
 * Ending a context takes long on any driver, and is no news. */
#define LIFETIME(Name, type, kind, retain, release)                 \
	static cl_int CL_API_CALL retain_##Name(type handle)        \
	{                                                           \
		cl_int error = next.clRetain##Name(handle);         \
		if (error == CL_SUCCESS)                            \
			retain(kind, handle);                       \
		return error;                                       \
	}                                                           \
	static cl_int CL_API_CALL release_##Name(type handle)       \
	{                                                           \
		struct thread *thread = thread_enter();             \
		if (!thread) {                                      \
			leftovers_release();                        \
			return next.clRelease##Name(handle);        \
		}                                                   \
		struct handling handling = handling_begin(release); \
		if ((kind) == OBJECT_CONTEXT)                       \
			return next.clRelease##Name(handle);        \
		blocking_begin(thread);                             \
		cl_int error = next.clRelease##Name(handle);        \
		blocking_end_into(thread, &blocked_releasing_ns);   \
		handling_end(handling);                             \
		return error;                                       \
	}

#define UNTIMED(release) ((release), (struct pile *)NULL)
#define HOLDING(Name, type, kind, end) \
	LIFETIME(Name, type, kind, holding_retain, UNTIMED(end(holding_release(kind, handle))))

#define INSTALL_LIFETIME(Name) \
	(INSTALL(clRetain##Name, retain_##Name), INSTALL(clRelease##Name, release_##Name))

LIFETIME(Context, cl_context, OBJECT_CONTEXT, holding_retain, UNTIMED(context_release(handle)))
LIFETIME(MemObject, cl_mem, OBJECT_BUFFER, holding_retain, buffer_release(handle))
LIFETIME(Event, cl_event, OBJECT_EVENT, object_retain, UNTIMED(event_note_release(handle)))
HOLDING(CommandQueue, cl_command_queue, OBJECT_QUEUE, queues_end)
HOLDING(Sampler, cl_sampler, OBJECT_SAMPLER, plain_end)
HOLDING(Program, cl_program, OBJECT_PROGRAM, plain_end)
HOLDING(Kernel, cl_kernel, OBJECT_KERNEL, kernel_end)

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
