#include "object/context.h"

#include "core/coverage.h"
#include "heap/nodes.h"
#include "object/gauge.h"

#define DEVICES_MAX 64

atomic_bool any_device_memory;

struct context_devices context_ask_devices(cl_context handle)
{
	cl_device_id handles[DEVICES_MAX] = { NULL };
	struct context_devices devices = { 0 };

	next.clGetContextInfo(handle, CL_CONTEXT_DEVICES, sizeof handles, handles, NULL);
	for (size_t i = 0; i < DEVICES_MAX && handles[i]; i++) {
		const struct device *device = device_find(handles[i]);

		if (!device)
			break;
		if (!i || device->limits.buffer_bytes > devices.roomiest->limits.buffer_bytes)
			devices.roomiest = device;
		devices.first = i ? devices.first : device;
		devices.all |= device->bit;
		if (device->has_own_memory)
			any_device_memory = true;
	}
	heap_nodes_are_host = !any_device_memory;
	return devices;
}

void context_add(cl_context handle, struct creation *creation)
{
	static _Atomic uint32_t devices_met;

	creation_end(creation);

	struct context *context =
		holding_add(OBJECT_CONTEXT, sizeof *context, handle, creation, NULL, UINT64_MAX);

	context_end(creation->displaced);
	if (!context)
		return;
	context->devices = context_ask_devices(handle);
	context->seats = card_open(&context->holding, context->devices.all);
	gauges_add(context->devices.all);
	/* A context for each device is no leak. */
	if (context->devices.all & ~atomic_fetch_or(&devices_met, context->devices.all))
		holding_mark_cached(&context->holding);
	objects_watch(OBJECT_CONTEXT, STEP_LARGE);
}

void context_end(struct holding *holding)
{
	if (holding && ((struct context *)holding)->seats)
		card_close(holding, ((struct context *)holding)->seats);
	holding_end(holding);
}

void context_release(cl_context handle)
{
	bool is_last = object_references(OBJECT_CONTEXT, handle) == 1;

	gauges_watch();
	context_end(holding_release(OBJECT_CONTEXT, handle));
	if (is_last)
		coverage_note_context_end();
}

void plain_add(const void *handle, struct creation *creation, cl_context context)
{
	creation_end(creation);
	if (holding_add(creation->kind, sizeof(struct holding), handle, creation,
	                context_to_keep(creation, context), UINT64_MAX))
		objects_watch(creation->kind, STEP_LARGE);
	plain_end(creation->displaced);
}

void plain_end(struct holding *holding)
{
	context_end(holding_end(holding));
}
