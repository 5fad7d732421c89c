#include "driver/device.h"

#include "base/arena.h"
#include "core/settings.h"
#include "kernels/occupancy.h"
#include "store/pool.h"

#define NAME_BYTES 256
#define DEVICE_UUID_KHR 0x106a
#define DEVICE_PCI_BUS_INFO_KHR 0x410f
#define DEVICE_TOPOLOGY_AMD 0x4037

struct entry {
	struct table_node node;
	struct device device;
};

static struct table devices;
static const struct device *_Atomic counted[DEVICES_COUNTED];
static _Atomic uint64_t device_count;

const struct device *device_at(size_t index)
{
	return index < DEVICES_COUNTED ? counted[index] : NULL;
}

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

static void ask_limits(struct device *device, cl_device_type type)
{
	struct profile_limits *limits = &device->limits;
	size_t work_items[8] = { 0 };

	limits->cpu = type & CL_DEVICE_TYPE_CPU;
	limits->compute_units = ask_count(device, CL_DEVICE_MAX_COMPUTE_UNITS);
	limits->work_group = ask_size(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
	limits->local_bytes = ask_size(device, CL_DEVICE_LOCAL_MEM_SIZE);
	limits->buffer_bytes = ask_size(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
	limits->global_bytes = ask_size(device, CL_DEVICE_GLOBAL_MEM_SIZE);
	if (settings.profile.device_bytes) {
		limits->global_bytes = min_u64(limits->global_bytes, settings.profile.device_bytes);
		limits->buffer_bytes = min_u64(limits->buffer_bytes, settings.profile.device_bytes);
	}
	next.clGetDeviceInfo(device->handle, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof work_items,
	                     work_items, NULL);
	for (size_t i = 0; i < ARRAY_LENGTH(limits->work_items); i++)
		limits->work_items[i] = min_u64(work_items[i], INT64_MAX);
	if (!device->driver->has_nvidia_queries)
		return;
	limits->registers = ask_count(device, CL_DEVICE_REGISTERS_PER_BLOCK_NV);
	limits->capability = 10 * ask_count(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
	                     ask_count(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
}

static bool tells(const struct device *device, cl_device_info name, void *value, size_t bytes)
{
	return next.clGetDeviceInfo(device->handle, name, bytes, value, NULL) == CL_SUCCESS;
}

static void ask_card(struct device *device)
{
	const struct card_model *card = device->driver->card;
	struct card_identity *identity = &device->identity;
	uint8_t topology[24]; /* it ends with the bus, the device and the function */

	if (device->driver->has_nvidia_queries) {
		identity->source =
			tells(device, DEVICE_UUID_KHR, identity->uuid, sizeof identity->uuid)
				? GAUGE_NVML
				: GAUGE_NONE;
	} else if (tells(device, DEVICE_PCI_BUS_INFO_KHR, identity->pci, sizeof identity->pci)) {
		identity->source = GAUGE_DRM;
	} else if (tells(device, DEVICE_TOPOLOGY_AMD, topology, sizeof topology)) {
		*identity =
			(struct card_identity){ GAUGE_DRM, .pci = { 0, topology[21], topology[22],
			                                            topology[23] } };
	}
	device->threads = card ? resident_work_items(&device->limits) : 0;
	if (card && card->capability == device->limits.capability) {
		device->context_bytes =
			card->context_bytes + card->free_frame_bytes * device->threads;
		device->queue_bytes = card->queue_bytes;
	}
}

static void ask(struct device *device, char *name, char *platform_name)
{
	cl_platform_id *platform = &device->platform_handle;
	cl_device_type type = 0;
	cl_bool unified = CL_TRUE;
	char version[NAME_BYTES] = "";

	next.clGetDeviceInfo(device->handle, CL_DEVICE_NAME, NAME_BYTES - 1, name, NULL);
	next.clGetDeviceInfo(device->handle, CL_DRIVER_VERSION, NAME_BYTES - 1, version, NULL);
	next.clGetDeviceInfo(device->handle, CL_DEVICE_TYPE, sizeof type, &type, NULL);
	next.clGetDeviceInfo(device->handle, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified,
	                     &unified, NULL);
	next.clGetDeviceInfo(device->handle, CL_DEVICE_PLATFORM, sizeof(void *), platform, NULL);
	if (*platform)
		next.clGetPlatformInfo(*platform, CL_PLATFORM_NAME, NAME_BYTES - 1, platform_name,
		                       NULL);
	device->driver = known_driver(platform_name, type, version);
	device->pollable = device->driver->submission != SUBMISSION_UNKNOWN;
	device->has_own_memory = !unified && !(type & CL_DEVICE_TYPE_CPU);
	ask_limits(device, type);
	if (device->has_own_memory)
		ask_card(device);
}

const struct device *device_find(cl_device_id handle)
{
	uintptr_t key = (uintptr_t)handle | 1;
	struct entry *entry = table_get(&devices, key);
	struct device device = { .handle = handle, .driver = known_driver("", 0, "") };
	char name[NAME_BYTES] = "unknown";
	char platform[NAME_BYTES] = "unknown";
	cl_device_id parent_handle = NULL;

	if (entry)
		return &entry->device;
	if (handle) {
		ask(&device, name, platform);
		next.clGetDeviceInfo(handle, CL_DEVICE_PARENT_DEVICE, sizeof(void *),
		                     &parent_handle, NULL);
	}

	const struct device *parent =
		parent_handle && parent_handle != handle ? device_find(parent_handle) : NULL;

	device.name = lasting_copy(name);
	device.platform = lasting_copy(platform);

	struct table_shard *shard = table_lock(&devices, key);

	entry = table_find(shard, key);
	if (!entry && device.name && device.platform &&
	    (entry = table_add(shard, key, sizeof *entry))) {
		device.index = parent ? parent->index : counter_add(&device_count, 1) - 1;
		device.bit = device.index < DEVICES_COUNTED ? UINT32_C(1) << device.index : 0;
		entry->device = device;
		if (device.bit && !parent)
			counted[device.index] = &entry->device;
	}
	table_unlock(shard);
	if (!entry)
		layer_out_of_memory();
	return entry ? &entry->device : NULL;
}

cl_version device_extension_version(const struct device *device, const char *name)
{
	struct arena arena = { 0 };
	cl_version version = 0;
	size_t bytes = 0;

	next.clGetDeviceInfo(device->handle, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, NULL, &bytes);

	size_t count = bytes / sizeof(cl_name_version);
	cl_name_version *all = arena_array(&arena, count, sizeof *all);

	if (all && count)
		next.clGetDeviceInfo(device->handle, CL_DEVICE_EXTENSIONS_WITH_VERSION,
		                     count * sizeof *all, all, NULL);
	for (size_t i = 0; all && i < count; i++)
		version = strncmp(all[i].name, name, sizeof all[i].name) == 0 ? all[i].version
		                                                              : version;
	arena_release(&arena);
	return version;
}
