#include "driver/device.h"

#include "store/pool.h"

#include <stdlib.h>
#include <string.h>

#define NAME_BYTES 256

enum {
	QUERY_SUBMITS = 1,
	FREES_EARLY = 2,
	RELEASE_FLUSHES = 4,
	BEARS_DESTRUCTOR = 8,
	USES_GEM = 16,
	THROTTLES = 32,
};

/* On the GPU drivers of Intel and AMD, a status query flushes the queue, and so would cure the
 * fault under study. Only drivers that are known not to do so are polled freely. The last row that
 * fits counts. */
static const struct {
	const char *platform;
	cl_device_type types;
	long first_version;
	enum submission submission;
	unsigned traits;
} known_drivers[] = {
	{ "Portable Computing Language", CL_DEVICE_TYPE_ALL, 0, SUBMISSION_EAGER,
	  RELEASE_FLUSHES | BEARS_DESTRUCTOR },
	{ "NVIDIA CUDA", CL_DEVICE_TYPE_ALL, 0, SUBMISSION_EAGER, RELEASE_FLUSHES | THROTTLES },
	{ "Intel(R) OpenCL", CL_DEVICE_TYPE_CPU, 0, SUBMISSION_EAGER,
	  RELEASE_FLUSHES | BEARS_DESTRUCTOR },
	{ "Intel(R) OpenCL", CL_DEVICE_TYPE_GPU, 0, SUBMISSION_UNKNOWN,
	  RELEASE_FLUSHES | FREES_EARLY | USES_GEM | THROTTLES },
	{ "AMD Accelerated", CL_DEVICE_TYPE_ALL, 0, SUBMISSION_UNKNOWN, QUERY_SUBMITS },
	/* Its launches keep a buffer's storage, but not the object with the destructor. */
	{ "rusticl", CL_DEVICE_TYPE_ALL, 0, SUBMISSION_ON_FLUSH, RELEASE_FLUSHES },
	{ "Oclgrind", CL_DEVICE_TYPE_ALL, 0, SUBMISSION_ON_FLUSH, BEARS_DESTRUCTOR },
	{ "clvk", CL_DEVICE_TYPE_ALL, 0, SUBMISSION_UNKNOWN, RELEASE_FLUSHES },
};

struct entry {
	struct table_node node;
	struct device device;
};

static struct table devices;

/* For a cl_ulong or a size_t. */
static uint64_t ask_size(const struct device *device, cl_device_info name)
{
	uint64_t value = 0;

	next.clGetDeviceInfo(device->handle, name, sizeof value, &value, NULL);
	return min_u64(value, INT64_MAX);
}

static uint64_t ask_count(const struct device *device, cl_device_info name)
{
	cl_uint value = 0;

	next.clGetDeviceInfo(device->handle, name, sizeof value, &value, NULL);
	return value;
}

static void ask_limits(struct device *device, const char *platform_name, cl_device_type type)
{
	struct profile_limits *limits = &device->limits;
	size_t work_items[8] = { 0 };

	limits->cpu = type & CL_DEVICE_TYPE_CPU;
	limits->compute_units = ask_count(device, CL_DEVICE_MAX_COMPUTE_UNITS);
	limits->work_group = ask_size(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
	limits->local_bytes = ask_size(device, CL_DEVICE_LOCAL_MEM_SIZE);
	limits->buffer_bytes = ask_size(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
	limits->global_bytes = ask_size(device, CL_DEVICE_GLOBAL_MEM_SIZE);
	next.clGetDeviceInfo(device->handle, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof work_items,
	                     work_items, NULL);
	for (size_t i = 0; i < ARRAY_LENGTH(limits->work_items); i++)
		limits->work_items[i] = min_u64(work_items[i], INT64_MAX);
	if (!strstr(platform_name, "NVIDIA CUDA"))
		return;
	limits->registers = ask_count(device, CL_DEVICE_REGISTERS_PER_BLOCK_NV);
	limits->capability = 10 * ask_count(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
	                     ask_count(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
}

static void ask(struct device *device, char *name, char *platform_name)
{
	cl_platform_id platform = NULL;
	cl_device_type type = 0;
	cl_bool unified = CL_TRUE;
	char version[NAME_BYTES] = "";

	next.clGetDeviceInfo(device->handle, CL_DEVICE_NAME, NAME_BYTES - 1, name, NULL);
	next.clGetDeviceInfo(device->handle, CL_DRIVER_VERSION, NAME_BYTES - 1, version, NULL);
	next.clGetDeviceInfo(device->handle, CL_DEVICE_TYPE, sizeof type, &type, NULL);
	next.clGetDeviceInfo(device->handle, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified,
	                     &unified, NULL);
	next.clGetDeviceInfo(device->handle, CL_DEVICE_PLATFORM, sizeof(void *), &platform, NULL);
	if (platform)
		next.clGetPlatformInfo(platform, CL_PLATFORM_NAME, NAME_BYTES - 1, platform_name,
		                       NULL);
	for (size_t i = 0; i < ARRAY_LENGTH(known_drivers); i++) {
		unsigned traits = known_drivers[i].traits;

		if (!strstr(platform_name, known_drivers[i].platform) ||
		    !(type & known_drivers[i].types) ||
		    strtol(version, NULL, 10) < known_drivers[i].first_version)
			continue;
		device->submission = known_drivers[i].submission;
		device->query_submits = traits & QUERY_SUBMITS;
		device->frees_early = traits & FREES_EARLY;
		device->throttles = traits & THROTTLES;
		device->uses_gem = traits & USES_GEM;
		device->release_flushes = traits & RELEASE_FLUSHES;
		device->bears_destructor = traits & BEARS_DESTRUCTOR;
	}
	ask_limits(device, platform_name, type);
	device->pollable = device->submission != SUBMISSION_UNKNOWN;
	device->has_own_memory = !unified && !(type & CL_DEVICE_TYPE_CPU);
	/* In Mesa 22 and 23, clFinish waits only for what it flushes itself. */
	device->finish_may_not_wait =
		strstr(platform_name, "rusticl") &&
		(strncmp(version, "22.", 3) == 0 || strncmp(version, "23.", 3) == 0);
	device->may_profile_any_queue =
		strstr(platform_name, "Oclgrind") || strstr(platform_name, "rusticl");
	/* PoCL gives one figure, or none, whatever the kernel. */
	device->private_size_is_real = !strstr(platform_name, "Portable Computing Language");
}

const struct device *device_find(cl_device_id handle)
{
	uintptr_t key = (uintptr_t)handle | 1;
	struct entry *entry = table_get(&devices, key);
	struct device device = { .handle = handle };
	char name[NAME_BYTES] = "unknown";
	char platform[NAME_BYTES] = "unknown";

	if (entry)
		return &entry->device;
	if (handle)
		ask(&device, name, platform);
	device.name = lasting_copy(name);
	device.platform = lasting_copy(platform);

	struct table_shard *shard = table_lock(&devices, key);

	entry = table_find(shard, key);
	if (!entry && device.name && device.platform &&
	    (entry = table_add(shard, key, sizeof *entry)))
		entry->device = device;
	table_unlock(shard);
	if (!entry)
		layer_out_of_memory();
	return entry ? &entry->device : NULL;
}
