#include "stack/module.h"

#include "base/installed.h"
#include "stack/stamp.h"
#include "store/pool.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static struct table modules;
_Atomic bool module_saw_pyopencl;

static enum module_role role_of(const struct image *image, const struct site_module *module)
{
	static const char *const entry_points[] = {
		"clGetLayerInfo",
		"clIcdGetPlatformIDsKHR",
		"clGetExtensionFunctionAddress",
	};

	if (module->is_executable)
		return installed_interpreter(module->path) ? MODULE_INTERPRETER : MODULE_PROGRAM;
	if (module->holds_python)
		return MODULE_INTERPRETER;
	if (image_function(image, "gnu_get_libc_version"))
		return MODULE_LIBC;
	if (image_function(image, "__sanitizer_print_stack_trace"))
		return MODULE_SANITIZER;
	for (size_t i = 0; i < ARRAY_LENGTH(entry_points); i++)
		if (image_function(image, entry_points[i]))
			return MODULE_OPENCL;
	if (strstr(module->path, "/pyopencl/") || strstr(module->path, "/lib-dynload/_ctypes") ||
	    image_function(image, "ffi_call"))
		return MODULE_BINDING;
	return MODULE_LIBRARY;
}

/* realpath may allocate, and takes much of the stack, which is the program's and may be small. */
static const char *absolute_path(const struct image *image)
{
	const char *name = image->path + (strncmp(image->path, "./", 2) == 0 ? 2 : 0);
	size_t bytes = strlen(name) + 1;
	char *path = *name == '/' ? NULL : lasting_take(PATH_MAX + bytes);

	if (path && !*name && readlink("/proc/thread-self/exe", path, PATH_MAX) > 0)
		return path;
	if (path && *name && getcwd(path, PATH_MAX)) {
		char *end = path + strlen(path);

		*end = '/';
		memcpy(end + 1, name, bytes);
		return path;
	}
	return lasting_copy(image->path);
}

static void describe(struct site_module *module, const struct image *image)
{
	module->base = image->base;
	module->is_executable = !*image->path;
	module->holds_python = image_function(image, "Py_IsInitialized") != NULL;
	module->role = role_of(image, module);
	module->library = module->role != MODULE_PROGRAM &&
	                  (module->role != MODULE_LIBRARY || installed_file(module->path));
	image_build_id(image, module->build_id);
	if (module->role == MODULE_BINDING && strstr(module->path, "/pyopencl/"))
		module_saw_pyopencl = true;
}

struct site_module *module_at(const void *address)
{
	struct image image;

	if (!image_at(&image, address))
		return NULL;

	uintptr_t key = stamp_of(&image);
	struct table_shard *shard = table_lock(&modules, key);
	struct site_module *module = table_find(shard, key);

	if (!module) {
		module = table_add(shard, key, sizeof *module);
		if (module && (module->path = absolute_path(&image)))
			describe(module, &image);
	}
	table_unlock(shard);
	return module && module->path ? module : NULL;
}
