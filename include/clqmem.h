/* clqmem.h: label a clqmem report from inside the program.
 *
 * There is nothing to link but OpenCL itself. Without the layer, the calls do nothing.
 * Any thread may call them. Names are copied, and cut at 63 bytes. */
#ifndef CLQMEM_H
#define CLQMEM_H

#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

/* Stores the layer's function `name` in `function`, and leaves it alone if there is no layer. */
static inline void clqmem_find_(const char *name, void *function)
{
	cl_platform_id platform;
	void *address;

	if (!getenv("OPENCL_LAYERS") || clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS)
		return;
#ifdef CL_VERSION_1_2
	address = clGetExtensionFunctionAddressForPlatform(platform, name);
#else
	address = clGetExtensionFunctionAddress(name);
#endif
	if (address)
		memcpy(function, &address, sizeof address);
}

/* Shows `queue` under `name` in warnings, the report and the record. */
static inline void clqmem_name_queue(cl_command_queue queue, const char *name)
{
	void (*function)(cl_command_queue, const char *) = NULL;

	clqmem_find_("clqmemNameQueue", &function);
	if (function)
		function(queue, name);
}

/* Shows `buffer` under `name` among the owners of memory. It is a cl_mem, or a pointer into SVM or
 * USM. A process has room for 4,096 different names. */
static inline void clqmem_name_buffer(const void *buffer, const char *name)
{
	void (*function)(const void *, const char *) = NULL;

	clqmem_find_("clqmemNameBuffer", &function);
	if (function)
		function(buffer, name);
}

/* Ends the current phase and starts the one called `name`. Phases of one name are added up. */
static inline void clqmem_phase(const char *name)
{
	void (*function)(const char *) = NULL;

	clqmem_find_("clqmemPhase", &function);
	if (function)
		function(name);
}

#endif
