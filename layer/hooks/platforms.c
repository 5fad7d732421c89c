/* The calls that a loader answers from its own list of drivers, and so each loader's own. */
#include "driver/known.h"
#include "hooks/hooks.h"
#include "monitor/monitor.h"
#include "object/context.h"

#define PLATFORMS_MAX 32

#define NOTIFY void(CL_CALLBACK * notify)(const char *, const void *, size_t, void *)

struct _cl_icd_dispatch loader_tables[LOADERS_MAX];

/* Every handle starts with its driver's table. That is done before the drivers first look for
 * devices, so that the libraries they load for it are seen to be theirs. */
static void find_drivers(size_t loader)
{
	static atomic_bool found[LOADERS_MAX];
	const struct _cl_icd_dispatch *below = &loader_tables[loader];
	cl_platform_id platforms[PLATFORMS_MAX] = { NULL };

	if (!layer_on())
		return;
	compiler_names = known_compilers;
	if (!atomic_exchange(&found[loader], true))
		below->clGetPlatformIDs(PLATFORMS_MAX, platforms, NULL);
	for (size_t i = 0; i < PLATFORMS_MAX && platforms[i]; i++) {
		const struct _cl_icd_dispatch *driver =
			*(const struct _cl_icd_dispatch **)platforms[i];

		heap_add_driver(driver, (const void *)below->clGetPlatformIDs);
		heap_add_driver((const void *)driver->clEnqueueNDRangeKernel, NULL);
	}
	heap_rescan();
}

static void context_begin(size_t loader, struct creation *creation)
{
	find_drivers(loader);
	monitor_start();
	creation_begin(creation, OBJECT_CONTEXT, OWNER_CONTEXT, true);
}

static cl_context context_made(struct creation *creation, cl_context handle)
{
	context_add(handle, creation);
	return handle;
}

/* A hook cannot tell who called it, so each loader gets a set of its own. */
#define HOOKS_OF_LOADER(n)                                                                         \
	static cl_int CL_API_CALL get_devices_##n(cl_platform_id platform, cl_device_type type,    \
	                                          cl_uint room, cl_device_id *devices,             \
	                                          cl_uint *count)                                  \
	{                                                                                          \
		find_drivers(n);                                                                   \
		return loader_tables[n].clGetDeviceIDs(platform, type, room, devices, count);      \
	}                                                                                          \
	static cl_context CL_API_CALL create_context_##n(                                          \
		const cl_context_properties *properties, cl_uint count,                            \
		const cl_device_id *devices, NOTIFY, void *data, cl_int *error)                    \
	{                                                                                          \
		struct creation creation;                                                          \
		context_begin(n, &creation);                                                       \
		return context_made(&creation,                                                     \
		                    loader_tables[n].clCreateContext(properties, count, devices,   \
		                                                     notify, data, error));        \
	}                                                                                          \
	static cl_context CL_API_CALL create_context_from_type_##n(                                \
		const cl_context_properties *properties, cl_device_type type, NOTIFY, void *data,  \
		cl_int *error)                                                                     \
	{                                                                                          \
		struct creation creation;                                                          \
		context_begin(n, &creation);                                                       \
		return context_made(&creation, loader_tables[n].clCreateContextFromType(           \
						       properties, type, notify, data, error));    \
	}                                                                                          \
	static void *CL_API_CALL get_extension_##n(const char *name)                               \
	{                                                                                          \
		return extension_wrap(name, loader_tables[n].clGetExtensionFunctionAddress(name)); \
	}                                                                                          \
	static void *CL_API_CALL get_platform_extension_##n(cl_platform_id platform,               \
	                                                    const char *name)                      \
	{                                                                                          \
		return extension_wrap(                                                             \
			name, loader_tables[n].clGetExtensionFunctionAddressForPlatform(platform,  \
		                                                                        name));    \
	}                                                                                          \
	static void install_##n(struct _cl_icd_dispatch *table)                                    \
	{                                                                                          \
		INSTALL(clGetDeviceIDs, get_devices_##n);                                          \
		INSTALL(clCreateContext, create_context_##n);                                      \
		INSTALL(clCreateContextFromType, create_context_from_type_##n);                    \
		INSTALL(clGetExtensionFunctionAddress, get_extension_##n);                         \
		INSTALL(clGetExtensionFunctionAddressForPlatform, get_platform_extension_##n);     \
	}

HOOKS_OF_LOADER(0)
HOOKS_OF_LOADER(1)
HOOKS_OF_LOADER(2)
HOOKS_OF_LOADER(3)

void hooks_for_platforms(struct _cl_icd_dispatch *table, size_t loader)
{
	static void (*const installers[LOADERS_MAX])(struct _cl_icd_dispatch *) = {
		install_0,
		install_1,
		install_2,
		install_3,
	};

	installers[loader](table);
}
