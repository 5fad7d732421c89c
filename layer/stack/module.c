#include "stack/module.h"

#include "store/pool.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static struct table modules;

static enum module_role role_of(const struct image *image)
{
	static const char *const entry_points[] = {
		"clGetLayerInfo",
		"clIcdGetPlatformIDsKHR",
		"clGetExtensionFunctionAddress",
	};

	if (!*image->path)
		return MODULE_PROGRAM;
	if (image_function(image, "gnu_get_libc_version") ||
	    image_function(image, "__sanitizer_print_stack_trace"))
		return MODULE_LIBC;
	for (size_t i = 0; i < ARRAY_LENGTH(entry_points); i++)
		if (image_function(image, entry_points[i]))
			return MODULE_OPENCL;
	return MODULE_LIBRARY;
}

/* The room for the path is not on the stack, which is the program's and may be small. */
static const char *absolute_path(const struct image *image)
{
	char *path = *image->path == '/' ? NULL : lasting_take(PATH_MAX);

	if (path && realpath(*image->path ? image->path : "/proc/self/exe", path))
		return path;
	return lasting_copy(image->path);
}

struct site_module *module_at(const void *address)
{
	struct image image;

	if (!image_at(&image, address))
		return NULL;

	uintptr_t key = hash_bytes(image.base, image.path, strlen(image.path)) | 1;
	struct table_shard *shard = table_lock(&modules, key);
	struct site_module *module = table_find(shard, key);

	if (!module) {
		module = table_add(shard, key, sizeof *module);
		if (module) {
			module->path = absolute_path(&image);
			module->base = image.base;
			module->role = role_of(&image);
			image_build_id(&image, module->build_id);
		}
	}
	table_unlock(shard);
	return module && module->path ? module : NULL;
}
