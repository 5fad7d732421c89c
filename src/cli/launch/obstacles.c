#include "cli/launch/obstacles.h"

#include <dlfcn.h>

#define NVIDIA_DRIVER "libnvidia-opencl.so.1"

static const char *layer_obstacle(struct arena *arena, const struct plan *plan)
{
	if (!plan->layer)
		return "The layer, " LAYER_NAME ", is neither where this command was installed "
		       "with it nor in " CLQMEM_LIBDIR ". Build or install clqmem again.";

	/* Opening the layer does not start it. */
	if (!dlopen(plan->layer, RTLD_LAZY | RTLD_LOCAL))
		return arena_printf(arena,
		                    "The layer cannot be opened: %s. Build or install "
		                    "clqmem again, on this machine.",
		                    dlerror());
	return NULL;
}

static const char *program_obstacle(struct arena *arena, const struct plan *plan)
{
	const char *path = plan->program.executable;

	if (plan->program.kind == PROGRAM_STATIC)
		return arena_printf(arena,
		                    "%s is linked statically, so it has no use for the "
		                    "system's loader. Link it against " LOADER_NAME ".",
		                    path);
	if (plan->program.kind == PROGRAM_FOREIGN)
		return arena_printf(arena,
		                    "%s is built for another processor or word size than "
		                    "the layer. Use a clqmem built as it is.",
		                    path);
	if (plan->program.privileged)
		return arena_printf(arena,
		                    "%s is set-user-ID or set-group-ID, or has file "
		                    "capabilities, and the layer takes no settings in such a "
		                    "program. Run a plain copy of it.",
		                    path);
	if (plan->libraries.missing.count)
		return arena_printf(arena,
		                    "%s cannot start: it needs %s, which is not on the "
		                    "library path.",
		                    path, plan->libraries.missing.items[0]);
	return NULL;
}

static const char *loader_obstacle(struct arena *arena, const struct plan *plan)
{
	const char *remedy = "Install ocl-icd 2.3 or later (ocl-icd-libopencl1 on Debian and "
			     "Ubuntu), or name a loader with layers: clqmem run --loader FILE.";

	if (!plan->used.path)
		return arena_printf(arena, "There is no " LOADER_NAME " on the library path. %s",
		                    remedy);
	if (!plan->used.layers)
		return arena_printf(arena,
		                    "The loader %s ignores layers, and there is no other to "
		                    "preload. %s",
		                    plan->used.path, remedy);
	return NULL;
}

static const char *driver_obstacle(struct arena *arena, const struct plan *plan)
{
	struct drivers drivers = plan_drivers(arena, plan);
	const char *vendors = variable("OCL_ICD_VENDORS");
	const char *why = "A loader with no driver starts no layer.";

	for (size_t i = 0; i < drivers.libraries.count; i++)
		if (program_has(arena, &plan->program, drivers.libraries.items[i]))
			return NULL;
	if (drivers.libraries.count)
		return arena_printf(arena,
		                    "No registered driver exists: %s names %s, which cannot "
		                    "be found. %s",
		                    drivers.sources.items[0], drivers.libraries.items[0], why);
	if (vendors)
		return arena_printf(arena,
		                    "OCL_ICD_VENDORS=%s names no driver. %s Correct or "
		                    "unset the variable.",
		                    vendors, why);
	return arena_printf(arena,
	                    "No OpenCL driver is registered. %s Install one, such as "
	                    "pocl-opencl-icd.",
	                    why);
}

struct strings obstacles_list(struct arena *arena, const struct plan *plan)
{
	const char *const checks[] = {
		layer_obstacle(arena, plan),
		program_obstacle(arena, plan),
		loader_obstacle(arena, plan),
		driver_obstacle(arena, plan),
	};
	struct strings obstacles = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(checks); i++)
		if (checks[i])
			strings_add(arena, &obstacles, checks[i]);
	return obstacles;
}

/* GPU containers are given NVIDIA's library, and often not its .icd file. */
const char *obstacles_unregistered_driver(struct arena *arena, const struct plan *plan)
{
	struct strings libraries = plan_drivers(arena, plan).libraries;

	for (size_t i = 0; i < libraries.count; i++)
		if (starts_with(path_base(libraries.items[i]), "libnvidia-opencl."))
			return NULL;

	const char *path = program_resolve(arena, &plan->program, NVIDIA_DRIVER);

	if (!path)
		return NULL;
	return arena_printf(arena,
	                    "NVIDIA's driver %s is installed, but the loader is not told of "
	                    "it. Register it: echo " NVIDIA_DRIVER " > DIR/nvidia.icd, where "
	                    "DIR is /etc/OpenCL/vendors or a directory that OCL_ICD_VENDORS "
	                    "names.",
	                    path);
}
