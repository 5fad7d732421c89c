#include "object/context.h"

#include "core/coverage.h"
#include "heap/nodes.h"

#define DEVICES_MAX 64

static void end(struct object *object, const void *handle)
{
	holding_release(object, handle);
	coverage_note_context_end();
}

static const struct object_class classes[OBJECT_KINDS] = {
	[OBJECT_CONTEXT] = { OBJECT_CONTEXT, sizeof(struct context), end },
	[OBJECT_SAMPLER] = { OBJECT_SAMPLER, sizeof(struct holding), holding_release },
	[OBJECT_SEMAPHORE] = { OBJECT_SEMAPHORE, sizeof(struct holding), holding_release },
};

void context_add(cl_context handle, struct creation *creation)
{
	static atomic_bool any_device_memory;
	static _Atomic uint32_t devices_met;
	cl_device_id handles[DEVICES_MAX] = { NULL };

	creation_end(creation);

	struct context *context =
		holding_add(&classes[OBJECT_CONTEXT], handle, creation, NULL, UINT64_MAX);

	if (!context)
		return;
	next.clGetContextInfo(handle, CL_CONTEXT_DEVICES, sizeof handles, handles, NULL);
	for (size_t i = 0; i < DEVICES_MAX && handles[i]; i++) {
		const struct device *device = device_find(handles[i]);

		context->only_device = i ? NULL : device;
		if (device && device->index < DEVICES_COUNTED)
			context->devices |= UINT32_C(1) << device->index;
		if (device && device->has_own_memory)
			any_device_memory = true;
	}
	heap_nodes_are_host = !any_device_memory;
	/* A context for each device is no leak. */
	if (context->devices & ~atomic_fetch_or(&devices_met, context->devices))
		holding_mark_cached(&context->holding);
	objects_watch(OBJECT_CONTEXT, STEP_LARGE);
}

void plain_add(enum object_kind kind, const void *handle, struct creation *creation,
               cl_context context)
{
	creation_end(creation);
	if (holding_add(&classes[kind], handle, creation, context_to_keep(creation, context),
	                UINT64_MAX))
		objects_watch(kind, STEP_LARGE);
}
