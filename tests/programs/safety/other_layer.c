/* Someone else's layer. It counts launches, and reports any call that reaches it after exit has
 * begun or from a thread other than the main one. It suits only programs that make no such call. */
#include "layer_protocol.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch dispatch;
static unsigned long launches;
static bool exiting;

static void note_exit(void)
{
	exiting = true;
	printf("other_layer_launches=%lu\n", launches);
}

/* It aborts as well, since the thread of the layer above has no standard output. */
static void watch(const char *call)
{
	if (exiting || gettid() != getpid()) {
		dprintf(STDOUT_FILENO, "stray call: %s\n", call);
		abort();
	}
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 cl_uint waits, const cl_event *wait_list, cl_event *event)
{
	if (launches++ == 0)
		atexit(note_exit);
	return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
	                                    wait_list, event);
}

static cl_int CL_API_CALL event_info(cl_event event, cl_event_info name, size_t size, void *value,
                                     size_t *size_ret)
{
	watch("clGetEventInfo");
	return next->clGetEventInfo(event, name, size, value, size_ret);
}

static cl_int CL_API_CALL release_event(cl_event event)
{
	watch("clReleaseEvent");
	return next->clReleaseEvent(event);
}

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
	watch("clFinish");
	return next->clFinish(queue);
}

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_ret)
{
	const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

	if (name != CL_LAYER_API_VERSION || (value && size < sizeof version))
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, &version, sizeof version);
	if (size_ret)
		*size_ret = sizeof version;
	return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_ret,
                               const cl_icd_dispatch **dispatch_ret)
{
	next = target;
	dispatch.clEnqueueNDRangeKernel = launch;
	dispatch.clGetEventInfo = event_info;
	dispatch.clReleaseEvent = release_event;
	dispatch.clFinish = finish;
	*entries_ret = entries < DISPATCH_ENTRIES ? entries : DISPATCH_ENTRIES;
	*dispatch_ret = &dispatch;
	return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                             cl_uint *entries_ret,
                                             const cl_icd_dispatch **dispatch_ret,
                                             const cl_properties *properties)
{
	(void)properties;
	return clInitLayer(entries, target, entries_ret, dispatch_ret);
}

cl_int CL_API_CALL clDeinitLayer(void)
{
	return CL_SUCCESS;
}
