/* An ICD loader that knows nothing of layers, with just the calls that one_queue.c makes. Like
 * CUDA's, it reads OCL_ICD_FILENAMES and then the directory in OCL_ICD_VENDORS, and keeps the
 * platforms in that order. */
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PLATFORMS 8
#define DISPATCH(handle) (*(const cl_icd_dispatch **)(handle))

static cl_platform_id known[MAX_PLATFORMS];
static cl_uint known_count;

static void add_driver(const char *name)
{
	void *library = dlopen(name, RTLD_LAZY);
	void *(*find)(const char *) = NULL;
	clIcdGetPlatformIDsKHR_fn list = NULL;

	if (library)
		*(void **)&find = dlsym(library, "clGetExtensionFunctionAddress");
	if (find)
		*(void **)&list = find("clIcdGetPlatformIDsKHR");
	if (list && known_count < MAX_PLATFORMS && list(1, &known[known_count], NULL) == CL_SUCCESS)
		known_count++;
}

static void add_drivers(void)
{
	const char *names = getenv("OCL_ICD_FILENAMES");
	const char *directory = getenv("OCL_ICD_VENDORS");
	char text[4096];
	glob_t files;

	snprintf(text, sizeof text, "%s", names ? names : "");
	for (char *rest = text; rest && *rest;)
		add_driver(strsep(&rest, ":"));
	snprintf(text, sizeof text, "%s/*.icd", directory ? directory : "/etc/OpenCL/vendors");
	if (glob(text, 0, NULL, &files) != 0)
		return;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "r");

		if (!file)
			continue;
		if (fscanf(file, "%4095[^\n]", text) == 1)
			add_driver(text);
		fclose(file);
	}
	globfree(&files);
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
	if (!known_count)
		add_drivers();
	for (cl_uint i = 0; i < num_entries && i < known_count; i++)
		platforms[i] = known[i];
	if (num_platforms)
		*num_platforms = known_count;
	return known_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
	return DISPATCH(platform)->clGetPlatformInfo(platform, param_name, param_value_size,
	                                             param_value, param_value_size_ret);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
	return DISPATCH(platform)->clGetDeviceIDs(platform, device_type, num_entries, devices,
	                                          num_devices);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void (*pfn_notify)(const char *, const void *, size_t, void *),
                           void *user_data, cl_int *errcode_ret)
{
	return DISPATCH(devices[0])
	        ->clCreateContext(properties, num_devices, devices, pfn_notify, user_data,
	                          errcode_ret);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
	return DISPATCH(context)->clCreateCommandQueue(context, device, properties, errcode_ret);
}

cl_int clFinish(cl_command_queue command_queue)
{
	return DISPATCH(command_queue)->clFinish(command_queue);
}
