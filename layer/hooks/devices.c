/* What devices say of their size, where CLQMEM_DEVICE_MEMORY pretends another. */
#include "core/settings.h"
#include "hooks/hooks.h"

#include <string.h>

/* In KiB: all that is free, and then the largest block of it. */
#define FREE_MEMORY_AMD 0x4039

static cl_int CL_API_CALL get_info(cl_device_id handle, cl_device_info name, size_t room,
                                   void *value, size_t *size)
{
	cl_int error = next.clGetDeviceInfo(handle, name, room, value, size);
	const struct device *device =
		!error && name == FREE_MEMORY_AMD && layer_on() ? device_find(handle) : NULL;
	uint64_t most = settings.profile.device_bytes;
	size_t count = !error &&
	               (name == CL_DEVICE_GLOBAL_MEM_SIZE || name == CL_DEVICE_MAX_MEM_ALLOC_SIZE);

	if (device && device->bit) {
		most = excess(most, placement_bytes(&placements[device->index])) / KIB;
		count = 2;
	}
	for (size_t i = 0; value && i < min_u64(count, room / sizeof most); i++) {
		uint64_t figure;

		memcpy(&figure, (char *)value + i * sizeof figure, sizeof figure);
		figure = min_u64(figure, most);
		memcpy((char *)value + i * sizeof figure, &figure, sizeof figure);
	}
	return error;
}

void hooks_for_devices(struct _cl_icd_dispatch *table)
{
	if (settings.profile.device_bytes)
		INSTALL(clGetDeviceInfo, get_info);
}
