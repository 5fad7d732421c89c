#include "cli/launch/loader.h"

#include "cli/launch/binary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A loader can read only the variables whose names are among its strings. */
struct loader loader_inspect(struct arena *arena, const char *path)
{
	struct binary binary = binary_open(path ? path : "");
	struct loader loader = {
		.path = path,
		.layers = binary_is_native(&binary) && binary_mentions(&binary, "OPENCL_LAYERS") &&
		          binary_mentions(&binary, "clGetLayerInfo"),
		.ocl_icd = binary_mentions(&binary, "OCL_ICD_PLATFORM_SORT"),
		.filenames = binary_mentions(&binary, "OCL_ICD_FILENAMES"),
		.vendors_directory = binary_find_path(arena, &binary, "/OpenCL/vendors"),
	};

	if (!loader.vendors_directory)
		loader.vendors_directory = "/etc/OpenCL/vendors";
	binary_close(&binary);
	return loader;
}

const char *loader_among(const struct strings *libraries)
{
	for (size_t i = 0; i < libraries->count; i++) {
		const char *name = path_base(libraries->items[i]);

		/* Python wheels bundle one as libOpenCL-HASH.so.1. */
		if (starts_with(name, LOADER_LINK_NAME) || starts_with(name, "libOpenCL-"))
			return libraries->items[i];
	}
	return NULL;
}

struct loader loader_with_layers(struct arena *arena)
{
	struct strings paths = cached_libraries(arena, LOADER_NAME);
	struct strings directories = strings_split(arena, variable("LD_LIBRARY_PATH"), ":;");
	const char *libc = program_resolve(arena, &(struct program){ 0 }, "libc.so.6");

	/* The cache may be out of date, or list a toolkit's loader alone. */
	if (libc)
		strings_add(arena, &paths,
		            arena_printf(arena, "%s/" LOADER_NAME, path_parent(arena, libc)));
	for (size_t i = 0; i < directories.count; i++)
		strings_add(arena, &paths,
		            arena_printf(arena, "%s/" LOADER_NAME, directories.items[i]));
	for (size_t i = 0; i < paths.count; i++) {
		struct loader loader = loader_inspect(arena, path_real(arena, paths.items[i]));

		if (loader.layers)
			return loader;
	}
	return loader_inspect(arena, NULL);
}

static void add_driver(struct arena *arena, struct drivers *drivers, const char *library,
                       const char *source)
{
	if (strings_contain(&drivers->libraries, library))
		return;
	strings_add(arena, &drivers->sources, source);
	strings_add(arena, &drivers->libraries, library);
}

static void add_file(struct arena *arena, struct drivers *drivers, const char *path)
{
	struct strings lines = strings_split(arena, path_read(arena, path), "\n");

	if (lines.count)
		add_driver(arena, drivers, lines.items[0], path);
}

static void add_directory(struct arena *arena, struct drivers *drivers, const char *directory)
{
	struct strings files = path_list(arena, directory, "*.icd");

	for (size_t i = 0; i < files.count; i++)
		add_file(arena, drivers, files.items[i]);
}

/* ocl-icd takes OCL_ICD_VENDORS for a directory, an .icd file or a library. */
static void add_ocl_icd_vendors(struct arena *arena, struct drivers *drivers, const char *directory)
{
	const char *vendors = variable("OCL_ICD_VENDORS");

	if (variable("OPENCL_VENDOR_PATH"))
		directory = variable("OPENCL_VENDOR_PATH");
	if (!vendors || path_is_directory(vendors)) {
		add_directory(arena, drivers, vendors ? vendors : directory);
	} else if (ends_with(vendors, ".icd")) {
		const char *registered = arena_printf(arena, "%s/%s", directory, vendors);
		bool is_registered = !strchr(vendors, '/') && access(registered, R_OK) == 0;

		add_file(arena, drivers, is_registered ? registered : vendors);
	} else {
		add_driver(arena, drivers, vendors, "OCL_ICD_VENDORS");
	}
}

struct drivers loader_drivers(struct arena *arena, const struct loader *loader)
{
	struct drivers drivers = { 0 };
	struct strings named = strings_split(arena, variable("OCL_ICD_FILENAMES"), ":");
	const char *vendors = variable("OCL_ICD_VENDORS");

	for (size_t i = 0; loader->filenames && i < named.count; i++)
		add_driver(arena, &drivers, named.items[i], "OCL_ICD_FILENAMES");
	if (loader->ocl_icd)
		add_ocl_icd_vendors(arena, &drivers, loader->vendors_directory);
	else
		add_directory(arena, &drivers, vendors ? vendors : loader->vendors_directory);
	return drivers;
}

bool loader_register(struct arena *arena, const char *directory, const struct strings *libraries)
{
	if (mkdir(directory, S_IRWXU) != 0)
		return false;
	for (size_t i = 0; i < libraries->count; i++)
		if (!path_write(arena_printf(arena, "%s/%03zu.icd", directory, i), "we", ""))
			return false;

	/* ocl-icd opens drivers in the directory's own order, which only reading it can tell. */
	struct strings files = path_list(arena, directory, "*.icd");

	for (size_t i = 0; i < min_u64(files.count, libraries->count); i++)
		if (!path_write(files.items[i], "we",
		                arena_printf(arena, "%s\n", libraries->items[i])))
			return false;

	/* CUDA's loader puts no slash of its own before a file's name. */
	return unsetenv("OCL_ICD_FILENAMES") == 0 &&
	       setenv("OCL_ICD_VENDORS", arena_printf(arena, "%s/", directory), 1) == 0;
}
