/* With CLQMEM_TIMING: queues are made with profiling, and the program is shown what it asked for.
 * These wrap the hooks in queues.c, and are not installed otherwise. */
#include "command/event.h"
#include "core/settings.h"
#include "hooks/hooks.h"
#include "queue/registry.h"

#include <string.h>

#define PROFILING ((cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE)

static __typeof__(next.clCreateCommandQueue) plain_create;
static __typeof__(next.clCreateCommandQueueWithProperties) plain_create_with_list;

struct probed_device {
	struct table_node node;
	bool gives_times;
};

static struct table probed_devices;

static struct queue_disguise *disguise_of(cl_command_queue handle)
{
	struct queue *queue = queue_find(thread_enter(), handle);

	return queue ? &queue->disguise : NULL;
}

static struct queue_disguise *hiding(cl_command_queue handle)
{
	struct queue_disguise *disguise = disguise_of(handle);

	return disguise && disguise->hides_profiling ? disguise : NULL;
}

/* Runs a marker on a queue of our own that has no profiling, and asks for its time. */
static bool probe_times(cl_context context, cl_device_id device)
{
	cl_command_queue queue = next.clCreateCommandQueue(context, device, 0, &(cl_int){ 0 });
	cl_event event = NULL;
	cl_ulong time;
	bool given = false;

	if (!queue)
		return false;
	if (next.clEnqueueMarker(queue, &event) == CL_SUCCESS) {
		given = next.clFinish(queue) == CL_SUCCESS &&
		        next.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time,
		                                     &time, NULL) == CL_SUCCESS;
		next.clReleaseEvent(event);
	}
	next.clReleaseCommandQueue(queue);
	return given;
}

/* The specification has an error for times that were not asked for, but some drivers answer. The
 * probe submits work, so any other driver is taken to follow the specification. */
static bool gives_times_anyway(cl_context context, const struct device *device)
{
	uintptr_t key = (uintptr_t)device | 1;

	if (!device->driver->may_profile_any_queue)
		return false;

	struct probed_device *probed = table_get(&probed_devices, key);

	if (probed)
		return probed->gives_times;

	bool gives_times = probe_times(context, device->handle);
	struct table_shard *shard = table_lock(&probed_devices, key);

	if (!table_find(shard, key) && (probed = table_add(shard, key, sizeof *probed)))
		probed->gives_times = gives_times;
	table_unlock(shard);
	return gives_times;
}

static void hide(struct queue *queue, cl_context context)
{
	queue->disguise.gives_times_anyway = gives_times_anyway(context, queue->device);
	queue->disguise.hides_profiling = true;
}

static cl_command_queue CL_API_CALL create(cl_context context, cl_device_id device,
                                           cl_command_queue_properties flags, cl_int *error)
{
	cl_command_queue handle = layer_on() && !(flags & PROFILING)
	                                  ? plain_create(context, device, flags | PROFILING, error)
	                                  : NULL;
	struct queue *queue = queue_find(thread_enter(), handle);

	if (queue)
		hide(queue, context);
	return handle ? handle : plain_create(context, device, flags, error);
}

/* Copies `own` with profiling added, and gives its length with the final 0. Gives false where it
 * is to be left alone. */
static bool add_profiling(const cl_queue_properties *own, cl_queue_properties *list, size_t *length)
{
	cl_queue_properties *flags = NULL;
	size_t end = 0;

	for (; own && own[end]; end += 2) {
		if (end + 2 >= OWN_PROPERTIES_MAX)
			return false;
		list[end] = own[end];
		list[end + 1] = own[end + 1];
		if (own[end] == CL_QUEUE_PROPERTIES)
			flags = &list[end + 1];
	}
	if (!flags) {
		list[end] = CL_QUEUE_PROPERTIES;
		flags = &list[end + 1];
	}
	if (*flags & (PROFILING | CL_QUEUE_ON_DEVICE))
		return false;
	*flags |= PROFILING;
	*length = own ? end + 1 : 0;
	return true;
}

static cl_command_queue CL_API_CALL create_with_list(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *own, cl_int *error)
{
	cl_queue_properties list[OWN_PROPERTIES_MAX + 2] = { 0 };
	size_t length = 0;
	cl_command_queue handle = layer_on() && add_profiling(own, list, &length)
	                                  ? plain_create_with_list(context, device, list, error)
	                                  : NULL;
	struct queue *queue = queue_find(thread_enter(), handle);

	if (queue) {
		struct queue_disguise *disguise = &queue->disguise;

		if (own)
			memcpy(disguise->own_list, own, length * sizeof *own);
		disguise->own_list_length =
			length == 1 && queue->device->driver->cuts_empty_list ? 0 : length;
		disguise->has_own_list = true;
		hide(queue, context);
	}
	return handle ? handle : plain_create_with_list(context, device, own, error);
}

static cl_int get_own_list(cl_command_queue handle, const struct queue_disguise *disguise,
                           size_t room, void *value, size_t *size)
{
	size_t bytes = disguise->own_list_length * sizeof disguise->own_list[0];
	cl_int error = next.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL,
	                                          &(size_t){ 0 });

	if (error != CL_SUCCESS)
		return error;
	if (value && room < bytes)
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, disguise->own_list, bytes);
	if (size)
		*size = bytes;
	return CL_SUCCESS;
}

static cl_int CL_API_CALL get_queue_info(cl_command_queue handle, cl_command_queue_info name,
                                         size_t room, void *value, size_t *size)
{
	const struct queue_disguise *disguise = disguise_of(handle);
	size_t unwanted = 0;

	if (name == CL_QUEUE_PROPERTIES_ARRAY && disguise && disguise->has_own_list)
		return get_own_list(handle, disguise, room, value, size);
	size = size ? size : &unwanted;

	cl_int error = next.clGetCommandQueueInfo(handle, name, room, value, size);
	cl_queue_properties *words = value;

	if (error != CL_SUCCESS || !value || !hiding(handle))
		return error;
	if (name == CL_QUEUE_PROPERTIES)
		*words &= ~PROFILING;
	/* Intel makes up a list for a queue that was made without one. */
	for (size_t i = 0; name == CL_QUEUE_PROPERTIES_ARRAY && i + 1 < *size / sizeof *words;
	     i += 2)
		if (words[i] == CL_QUEUE_PROPERTIES)
			words[i + 1] &= ~PROFILING;
	return error;
}

/* OpenCL 1.0's way to ask for profiling. */
static cl_int CL_API_CALL set_property(cl_command_queue handle, cl_command_queue_properties flags,
                                       cl_bool enable, cl_command_queue_properties *before)
{
	struct queue_disguise *disguise = hiding(handle);
	cl_int error = next.clSetCommandQueueProperty(handle, flags, enable, before);

	if (error == CL_SUCCESS && disguise && before)
		*before &= ~PROFILING;
	if (error == CL_SUCCESS && disguise && flags & PROFILING)
		disguise->hides_profiling = false;
	return error;
}

static cl_int CL_API_CALL get_times(cl_event handle, cl_profiling_info name, size_t room,
                                    void *value, size_t *size)
{
	const struct event *event = layer_on() ? object_find_slowly(OBJECT_EVENT, handle) : NULL;
	cl_command_queue queue = NULL;

	/* A callback may be given an event that the program has released. */
	if (!event && handle && this_thread.callbacks)
		next.clGetEventInfo(handle, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);

	const struct queue *owner = queue ? queue_find(thread_enter(), queue) : NULL;

	if (event ? event->hides_profiling : owner && queue_hides_times(owner))
		return CL_PROFILING_INFO_NOT_AVAILABLE;
	return next.clGetEventProfilingInfo(handle, name, room, value, size);
}

void hooks_for_profiling(struct _cl_icd_dispatch *table)
{
	if (!settings.profile.timing)
		return;
	plain_create = table->clCreateCommandQueue;
	plain_create_with_list = table->clCreateCommandQueueWithProperties;
	INSTALL(clCreateCommandQueue, create);
	INSTALL(clCreateCommandQueueWithProperties, create_with_list);
	INSTALL(clGetCommandQueueInfo, get_queue_info);
	INSTALL(clSetCommandQueueProperty, set_property);
	INSTALL(clGetEventProfilingInfo, get_times);
}
