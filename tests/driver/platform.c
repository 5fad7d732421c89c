/* The loader's way in; the platform, its devices, and contexts. */
#include "api.h"
#include "card.h"
#include "script.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define EXTENSIONS                                                      \
	"cl_khr_icd cl_khr_command_buffer cl_khr_create_command_queue " \
	"cl_intel_unified_shared_memory"
#define VERSION "OpenCL 3.0 scripted"

static struct object platform_object = { .dispatch = &dispatch };
static struct object device_objects[] = { { .dispatch = &dispatch }, { .dispatch = &dispatch } };
cl_device_id the_device = (cl_device_id)device_objects;

cl_int answer(const void *value, size_t bytes, INFO_PARAMETERS)
{
	if (out && room < bytes)
		return CL_INVALID_VALUE;
	if (out)
		memcpy(out, value, bytes);
	if (size_out)
		*size_out = bytes;
	return CL_SUCCESS;
}

static cl_int CL_API_CALL platform_info(cl_platform_id platform, cl_uint name, INFO_PARAMETERS)
{
	switch (name) {
	case CL_PLATFORM_NAME:
		return ANSWER_TEXT(script.platform);
	case CL_PLATFORM_VENDOR:
	case CL_PLATFORM_ICD_SUFFIX_KHR:
		return ANSWER_TEXT("clqmem");
	case CL_PLATFORM_VERSION:
		return ANSWER_TEXT(VERSION);
	case CL_PLATFORM_PROFILE:
		return ANSWER_TEXT("FULL_PROFILE");
	case CL_PLATFORM_EXTENSIONS:
		return ANSWER_TEXT(EXTENSIONS);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_device_type device_type(void)
{
	return script.buffers == BUFFERS_DEVICE ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
}

static cl_int CL_API_CALL device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                                     cl_device_id *devices, cl_uint *count)
{
	bool found = type & (device_type() | CL_DEVICE_TYPE_DEFAULT);

	for (size_t i = 0; found && devices && i < min_u64(room, script.devices); i++)
		devices[i] = (cl_device_id)&device_objects[i];
	if (count)
		*count = found ? (cl_uint)script.devices : 0;
	return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int card_info(cl_uint name, INFO_PARAMETERS)
{
	switch (name) {
	case CL_DEVICE_UUID_KHR:
		return answer("\0\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17", CL_UUID_SIZE_KHR, room,
		              out, size_out);
	case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
		return ANSWER(cl_uint, 9);
	case CL_DEVICE_MAX_COMPUTE_UNITS:
		return ANSWER(cl_uint, CARD_UNITS);
	case CL_DEVICE_GLOBAL_MEM_SIZE:
		return ANSWER(cl_ulong, CARD_BYTES);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int CL_API_CALL device_info(cl_device_id device, cl_uint name, INFO_PARAMETERS)
{
	static const size_t item_sizes[] = { 1024, 1024, 64 };

	if (script.is_card && card_info(name, room, out, size_out) == CL_SUCCESS)
		return CL_SUCCESS;
	switch (name) {
	case CL_DEVICE_NAME:
		return ANSWER_TEXT("simulated device");
	case CL_DEVICE_VENDOR:
		return ANSWER_TEXT("clqmem");
	case CL_DEVICE_VERSION:
	case CL_DRIVER_VERSION:
		return ANSWER_TEXT(VERSION);
	case CL_DEVICE_EXTENSIONS:
		return ANSWER_TEXT(EXTENSIONS);
	case CL_DEVICE_PLATFORM:
		return ANSWER(cl_platform_id, (cl_platform_id)&platform_object);
	case CL_DEVICE_TYPE:
		return ANSWER(cl_device_type, device_type());
	case CL_DEVICE_HOST_UNIFIED_MEMORY:
		return ANSWER(cl_bool, script.buffers != BUFFERS_DEVICE);
	case CL_DEVICE_AVAILABLE:
	case CL_DEVICE_COMPILER_AVAILABLE:
	case CL_DEVICE_MAX_COMPUTE_UNITS:
		return ANSWER(cl_uint, 1);
	case CL_DEVICE_IMAGE_SUPPORT:
		return ANSWER(cl_bool, CL_FALSE);
	case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
		return ANSWER(cl_uint, 3);
	case CL_DEVICE_MAX_WORK_ITEM_SIZES:
		return answer(item_sizes, sizeof item_sizes, room, out, size_out);
	case CL_DEVICE_MAX_WORK_GROUP_SIZE:
		return ANSWER(size_t, item_sizes[0]);
	case CL_DEVICE_LOCAL_MEM_SIZE:
		return ANSWER(cl_ulong, 32 * KIB);
	case CL_DEVICE_GLOBAL_MEM_SIZE:
	case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
		return ANSWER(cl_ulong, GIB);
	case CL_DEVICE_SVM_CAPABILITIES:
		return ANSWER(cl_bitfield, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
	case CL_DEVICE_QUEUE_PROPERTIES:
		return ANSWER(cl_bitfield,
		              CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int CL_API_CALL count_device(cl_device_id device)
{
	return CL_SUCCESS;
}

static void destroy_context(struct object *object)
{
	card_give(((cl_context)object)->card_bytes);
}

static cl_context CL_API_CALL
context_from_type(const cl_context_properties *properties, cl_device_type type,
                  void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data,
                  cl_int *status)
{
	driver_lock();

	cl_context context = object_new(KIND_CONTEXT, sizeof *context, NULL);

	context->devices[context->device_count++] = the_device;
	context->object.destroy = destroy_context;
	context->card_bytes = card_take(CARD_CONTEXT_BYTES) ? CARD_CONTEXT_BYTES : 0;
	driver_unlock();
	set_status(status, CL_SUCCESS);
	return context;
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *,
                                                                       size_t, void *),
                                             void *data, cl_int *status)
{
	cl_context context =
		context_from_type(properties, CL_DEVICE_TYPE_ALL, notify, data, status);

	context->device_count = (cl_uint)min_u64(count, ARRAY_LENGTH(context->devices));
	memcpy(context->devices, devices, context->device_count * sizeof(cl_device_id));
	return context;
}

static cl_int CL_API_CALL context_info(cl_context context, cl_uint name, INFO_PARAMETERS)
{
	switch (name) {
	case CL_CONTEXT_REFERENCE_COUNT:
		return ANSWER(cl_uint, api_references(context));
	case CL_CONTEXT_NUM_DEVICES:
		return ANSWER(cl_uint, context->device_count);
	case CL_CONTEXT_DEVICES:
		return answer(context->devices, context->device_count * sizeof(cl_device_id), room,
		              out, size_out);
	default:
		return CL_INVALID_VALUE;
	}
}

COUNTED(context, cl_context, KIND_CONTEXT)

static void *CL_API_CALL address_for_platform(cl_platform_id platform, const char *name)
{
	return extension_address(name);
}

static void start(void)
{
	script_read();
	dispatch.clGetPlatformInfo = platform_info;
	dispatch.clGetDeviceIDs = device_ids;
	dispatch.clGetDeviceInfo = device_info;
	dispatch.clRetainDevice = count_device;
	dispatch.clReleaseDevice = count_device;
	dispatch.clCreateContext = create_context;
	dispatch.clCreateContextFromType = context_from_type;
	dispatch.clGetContextInfo = context_info;
	dispatch.clRetainContext = retain_context;
	dispatch.clReleaseContext = release_context;
	dispatch.clGetExtensionFunctionAddress = extension_address;
	dispatch.clGetExtensionFunctionAddressForPlatform = address_for_platform;
	buffers_install();
	enqueue_install();
	events_install();
	kernels_install();
	queues_install();
}

static cl_int CL_API_CALL platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	if (platforms && room)
		platforms[0] = (cl_platform_id)&platform_object;
	if (count)
		*count = 1;
	return CL_SUCCESS;
}

EXPORTED void *CL_API_CALL clGetExtensionFunctionAddress(const char *name)
{
	if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
		return (void *)platform_ids;
	if (strcmp(name, "clGetPlatformInfo") == 0)
		return (void *)platform_info;
	return extension_address(name);
}
