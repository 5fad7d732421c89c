#include "object/context.h"

#include "driver/device.h"
#include "heap/nodes.h"

#define DEVICES_MAX 64

static const struct object_class class = { OBJECT_CONTEXT, sizeof(struct context), 1, NULL };

void context_add(cl_context handle, uint64_t bytes)
{
	static atomic_bool any_device_memory;
	struct context *context = object_add(&class, handle, bytes, 0);
	cl_device_id devices[DEVICES_MAX] = { NULL };

	if (!context)
		return;
	next.clGetContextInfo(handle, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL);
	for (size_t i = 0; i < DEVICES_MAX && devices[i]; i++) {
		const struct device *device = device_find(devices[i]);

		context->has_device_memory |= device && device->has_own_memory;
	}
	if (context->has_device_memory)
		any_device_memory = true;
	heap_nodes_are_host = !any_device_memory;
}
