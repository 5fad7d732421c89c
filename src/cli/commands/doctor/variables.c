#include "cli/commands/doctor/sections.h"

#include <string.h>
#include <unistd.h>

#define FAULT "  problem"
#define NOTE "  note"

static void check_libraries(struct doctor *doctor, const char *value)
{
	struct strings names = strings_split(&doctor->arena, value, ":");

	for (size_t i = 0; i < names.count; i++)
		if (!program_has(&doctor->arena, &doctor->plan.program, names.items[i]))
			doctor_row(doctor, FAULT, "%s does not exist, and is skipped in silence",
			           names.items[i]);
}

static void check_layers(struct doctor *doctor, const char *value)
{
	if (doctor->plan.usual.path && !doctor->plan.usual.layers)
		doctor_row(doctor, FAULT, "%s ignores this variable", doctor->plan.usual.path);
	check_libraries(doctor, value);
}

static void check_filenames(struct doctor *doctor, const char *value)
{
	if (doctor->plan.usual.path && !doctor->plan.usual.filenames)
		doctor_row(doctor, FAULT, "%s ignores this variable; use OCL_ICD_VENDORS",
		           doctor->plan.usual.path);
	check_libraries(doctor, value);
}

static void check_directory(struct doctor *doctor, const char *value)
{
	if (!path_is_directory(value))
		doctor_row(doctor, FAULT, "there is no such directory, so it offers no driver");
	else if (!path_list(&doctor->arena, value, "*.icd").count)
		doctor_row(doctor, FAULT, "the directory holds no .icd file");
}

static void check_vendors(struct doctor *doctor, const char *value)
{
	const struct loader *loader = &doctor->plan.usual;

	if (path_is_directory(value) || ends_with(value, "/"))
		check_directory(doctor, value);
	else if (!loader->ocl_icd)
		doctor_row(doctor, FAULT, "this loader takes only a directory here");
	else if (!ends_with(value, ".icd"))
		check_libraries(doctor, value);
	else if (!loader_drivers(&doctor->arena, loader).libraries.count)
		doctor_row(doctor, FAULT, "that .icd file is missing or empty");
	if (path_is_directory(value) && !ends_with(value, "/") && !loader->ocl_icd &&
	    !loader->layers)
		doctor_row(doctor, NOTE,
		           "CUDA's loader finds no driver unless this ends with a slash");
	doctor_row(doctor, NOTE, "it takes the place of %s", loader->vendors_directory);
}

static void check_library_path(struct doctor *doctor, const char *value)
{
	struct arena *arena = &doctor->arena;
	struct strings directories = strings_split(arena, value, ":;");

	for (size_t i = 0; i < directories.count; i++) {
		const char *directory = directories.items[i];
		struct strings files = path_list(arena, directory, LOADER_LINK_NAME "*");

		if (!path_is_directory(directory) && !strchr(directory, '$'))
			doctor_row(doctor, NOTE, "%s does not exist", directory);
		else if (files.count && !loader_inspect(arena, files.items[0]).layers)
			doctor_row(doctor, FAULT, "%s holds a loader that ignores layers",
			           directory);
	}
}

static void check_preload(struct doctor *doctor, const char *value)
{
	struct strings names = strings_split(&doctor->arena, value, ": ");

	for (size_t i = 0; i < names.count; i++)
		if (starts_with(path_base(names.items[i]), "liboclgrind-rt."))
			doctor_row(doctor, FAULT,
			           "Oclgrind's wrapper bypasses the loader; set "
			           "OCL_ICD_VENDORS to liboclgrind-rt-icd.so");
}

static const struct {
	const char *prefix; /* of NAME=VALUE */
	void (*check)(struct doctor *doctor, const char *value);
} known[] = {
	{ "OPENCL_LAYERS=", check_layers },
	{ "OCL_ICD_VENDORS=", check_vendors },
	{ "OCL_ICD_FILENAMES=", check_filenames },
	{ "OPENCL_VENDOR_PATH=", check_directory },
	{ "LD_LIBRARY_PATH=", check_library_path },
	{ "LD_PRELOAD=", check_preload },
	{ "OPENCL_LAYER_PATH=", NULL },
	{ "OCL_ICD_", NULL },
	{ "CLQMEM_", NULL },
	{ "RUSTICL_ENABLE=", NULL },
	{ "POCL_DEVICES=", NULL },
	{ "CUDA_VISIBLE_DEVICES=", NULL },
	{ "ROCR_VISIBLE_DEVICES=", NULL },
	{ "GPU_DEVICE_ORDINAL=", NULL },
	{ "ZE_AFFINITY_MASK=", NULL },
};

void doctor_variables(struct doctor *doctor)
{
	const char *label = "variables";

	for (char **setting = environ; *setting; setting++) {
		const char *equals = strchr(*setting, '=');
		size_t i = 0;

		while (i < ARRAY_LENGTH(known) && !starts_with(*setting, known[i].prefix))
			i++;
		if (i == ARRAY_LENGTH(known) || !equals)
			continue;
		doctor_row(doctor, label, "%s", *setting);
		label = "";
		if (known[i].check && equals[1])
			known[i].check(doctor, equals + 1);
	}
	if (*label)
		doctor_row(doctor, label, "none that redirect OpenCL");
}
