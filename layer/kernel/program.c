#include "kernel/program.h"

#include "driver/device.h"

#include <string.h>

#define DEVICES_MAX 64
#define SOURCE_BITS (1U << 16)

_Atomic uint64_t programs_building;

const struct object_class context_class = { sizeof(struct context), NULL };
const struct object_class program_class = { sizeof(struct program), NULL };

void context_add(cl_context handle, uint64_t bytes)
{
	static atomic_bool any_device_memory;
	struct context *context = object_add(OBJECT_CONTEXT, handle, bytes, 0);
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

void program_add(cl_program handle, uint64_t source_hash)
{
	struct program *program = object_add(OBJECT_PROGRAM, handle, 0, 0);

	if (!program)
		return;
	program->source_hash = source_hash;
	program->identity = source_hash;
}

void program_note_build(cl_program handle, const char *options)
{
	static _Atomic uint64_t built[SOURCE_BITS / 64];
	struct program *program = object_find_slowly(OBJECT_PROGRAM, handle);

	if (!program)
		return;
	program->identity =
		hash_bytes(program->source_hash, options, options ? strlen(options) : 0);

	uint64_t bit = table_hash(program->identity) % SOURCE_BITS;
	uint64_t mask = UINT64_C(1) << bit % 64;

	/* Libraries keep one program for each source, as a cache. A leak builds the same again. */
	if (!(atomic_fetch_or(&built[bit / 64], mask) & mask))
		object_mark_reused(&program->object);
}
