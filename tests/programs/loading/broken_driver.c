/* A driver of one device that goes wrong. BROKEN_HOW is crash, hang or exit, and BROKEN_IN is
 * clGetDeviceIDs or clCreateContext. If neither happens, it refuses to make a context. */
#include <CL/cl_icd.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_icd_dispatch dispatch;
static const cl_icd_dispatch *handle = &dispatch; /* both the platform and the device */

static bool is_set(const char *name, const char *value)
{
	const char *setting = getenv(name);

	return setting && strcmp(setting, value) == 0;
}

static void go_wrong(const char *call)
{
	if (!is_set("BROKEN_IN", call))
		return;
	while (is_set("BROKEN_HOW", "hang"))
		pause();
	if (is_set("BROKEN_HOW", "crash")) {
		signal(SIGSEGV, SIG_DFL);
		raise(SIGSEGV);
	}
	_exit(7);
}

static cl_int answer(const char *text, size_t room, void *value, size_t *size)
{
	if (value)
		snprintf(value, room, "%s", text);
	if (size)
		*size = strlen(text) + 1;
	return CL_SUCCESS;
}

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room,
                            void *value, size_t *size)
{
	(void)platform;
	return answer(name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Broken", room, value, size);
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                          size_t *size)
{
	(void)device;
	return name == CL_DEVICE_NAME ? answer("broken \033[31mdevice", room, value, size)
	                              : CL_INVALID_VALUE;
}

static cl_int give_handle(cl_uint room, void *handles, cl_uint *count)
{
	if (room && handles)
		*(void **)handles = &handle;
	if (count)
		*count = 1;
	return CL_SUCCESS;
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                           cl_device_id *devices, cl_uint *count)
{
	(void)platform;
	(void)type;
	if (devices)
		go_wrong("clGetDeviceIDs");
	return give_handle(room, devices, count);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status)
{
	(void)properties, (void)count, (void)devices, (void)notify, (void)data;
	go_wrong("clCreateContext");
	if (status)
		*status = CL_DEVICE_NOT_AVAILABLE;
	return NULL;
}

static cl_int list_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	dispatch.clGetPlatformInfo = platform_info;
	dispatch.clGetDeviceIDs = list_devices;
	dispatch.clGetDeviceInfo = device_info;
	dispatch.clCreateContext = create_context;
	return give_handle(room, platforms, count);
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
	if (strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
		return (void *)list_platforms;
	return strcmp(func_name, "clGetPlatformInfo") == 0 ? (void *)platform_info : NULL;
}
