/* NVIDIA's log has the figures only when the driver's cache misses, and ends after 4 KiB. So the
 * program's build is left alone, and a copy of its PTX is built instead: cut down to one kernel,
 * and with a comment that no cache has seen. */
#include "kernel/resources.h"

#include "base/arena.h"
#include "core/thread.h"
#include "heap/heap.h"
#include "kernel/program.h"
#include "os/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COMMENT_BYTES 96

struct rebuild {
	struct arena arena;
	cl_program program;
	cl_device_id device;
};

/* With room for the comment, or NULL. */
static char *read_ptx(struct rebuild *rebuild)
{
	struct arena *arena = &rebuild->arena;
	cl_uint count = 0;
	size_t index = 0;

	next.clGetProgramInfo(rebuild->program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);

	cl_device_id *devices = arena_array(arena, count, sizeof *devices);
	size_t *sizes = arena_array(arena, count, sizeof *sizes);
	char **binaries = arena_array(arena, count, sizeof *binaries);

	if (!count || arena->failed ||
	    next.clGetProgramInfo(rebuild->program, CL_PROGRAM_DEVICES, count * sizeof *devices,
	                          devices, NULL) ||
	    next.clGetProgramInfo(rebuild->program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes,
	                          sizes, NULL))
		return NULL;
	/* Not every driver passes over a NULL entry, as it should. */
	for (size_t i = 0; i < count; i++)
		binaries[i] = arena_array(arena, sizes[i] + COMMENT_BYTES, 1);
	while (index < count && devices[index] != rebuild->device)
		index++;
	if (index == count || arena->failed ||
	    next.clGetProgramInfo(rebuild->program, CL_PROGRAM_BINARIES, count * sizeof *binaries,
	                          binaries, NULL))
		return NULL;
	return binaries[index];
}

/* Gives the log, or NULL. */
static const char *build(struct rebuild *rebuild, char *ptx, const char *options)
{
	const unsigned char *binary = (const unsigned char *)ptx;
	const char *verbose = arena_printf(&rebuild->arena, "%s -cl-nv-verbose", options);
	cl_context context = NULL;
	const char *log = NULL;

	snprintf(ptx + strlen(ptx), COMMENT_BYTES, "\n// clqmem %" PRIu64 " %d %" PRIu64 "\n",
	         clock_started_unix_ms(), getpid(), clock_now_ns());
	next.clGetProgramInfo(rebuild->program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);

	size_t bytes = strlen(ptx) + 1;
	cl_program copy = next.clCreateProgramWithBinary(context, 1, &rebuild->device, &bytes,
	                                                 &binary, NULL, &(cl_int){ 0 });

	if (!copy)
		return NULL;
	if (next.clBuildProgram(copy, 1, &rebuild->device, verbose, NULL, NULL) == CL_SUCCESS)
		log = program_build_text(copy, rebuild->device, CL_PROGRAM_BUILD_LOG,
		                         &rebuild->arena);
	next.clReleaseProgram(copy);
	return log;
}

static void ask_nvidia(struct resources *resources, cl_kernel handle, const char *name,
                       const struct device *device, int64_t private_bytes)
{
	struct rebuild rebuild = { .device = device->handle };
	struct heap_scope scope;

	if (next.clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof rebuild.program,
	                         &rebuild.program, NULL))
		return;
	heap_enter(&scope, &heap_accounts[ACCOUNT_COMPILE], NULL);

	const char *options = program_build_text(rebuild.program, rebuild.device,
	                                         CL_PROGRAM_BUILD_OPTIONS, &rebuild.arena);
	char *ptx = options ? read_ptx(&rebuild) : NULL;
	const char *log = ptx && nvidia_isolate(ptx, name) ? build(&rebuild, ptx, options) : NULL;

	heap_leave(&scope);
	/* The one figure that the driver also gives for the real kernel shows a copy that differs,
	 * as that of a linked program may, whose compile options cannot be asked for. */
	if (log && nvidia_read_log(log, name, &resources->compiled) &&
	    (int64_t)resources->compiled.stack_frame_bytes == private_bytes) {
		resources->has_compiled = true;
		resources->register_cap = nvidia_register_cap(options);
	}
	arena_release(&rebuild.arena);
}

void resources_find(struct resources *resources, cl_kernel handle, const char *name,
                    const struct device *device, int64_t private_bytes)
{
	if (PEEK(resources->claimed) || this_thread.callbacks ||
	    atomic_exchange(&resources->claimed, true))
		return;
	if (device->driver->resources == RESOURCES_NVIDIA_LOG)
		ask_nvidia(resources, handle, name, device, private_bytes);
	else if (device->driver->resources == RESOURCES_INTEL_QUERY)
		resources->has_spill_bytes =
			next.clGetKernelWorkGroupInfo(handle, device->handle,
		                                      CL_KERNEL_SPILL_MEM_SIZE_INTEL,
		                                      sizeof resources->spill_bytes,
		                                      &resources->spill_bytes, NULL) == CL_SUCCESS;
	resources->ready = true;
}

uint64_t resources_registers(const struct resources *resources)
{
	return resources->ready && resources->has_compiled ? resources->compiled.registers : 0;
}

void resources_describe(const struct resources *resources, struct profile_kernel *kernel)
{
	if (!resources->ready)
		return;
	if (resources->has_spill_bytes)
		kernel->spill_bytes = (int64_t)min_u64(resources->spill_bytes, INT64_MAX);
	if (!resources->has_compiled)
		return;
	kernel->registers = (int64_t)resources->compiled.registers;
	kernel->stack_frame_bytes = (int64_t)resources->compiled.stack_frame_bytes;
	kernel->spill_store_bytes = (int64_t)resources->compiled.spill_store_bytes;
	kernel->spill_load_bytes = (int64_t)resources->compiled.spill_load_bytes;
	kernel->register_cap = resources->register_cap;
}
