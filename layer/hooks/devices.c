/* What devices say of their size, where CLQMEM_DEVICE_MEMORY pretends another. */
#include "core/settings.h"
#include "hooks/hooks.h"

#include <string.h>

static cl_int CL_API_CALL get_info(cl_device_id device, cl_device_info name, size_t room,
                                   void *value, size_t *size)
{
	cl_int error = next.clGetDeviceInfo(device, name, room, value, size);
	cl_ulong bytes;

	if (error != CL_SUCCESS || !value || room < sizeof bytes ||
	    (name != CL_DEVICE_GLOBAL_MEM_SIZE && name != CL_DEVICE_MAX_MEM_ALLOC_SIZE))
		return error;
	memcpy(&bytes, value, sizeof bytes);
	bytes = min_u64(bytes, settings.profile.device_bytes);
	memcpy(value, &bytes, sizeof bytes);
	return error;
}

void hooks_for_devices(struct _cl_icd_dispatch *table)
{
	if (settings.profile.device_bytes)
		INSTALL(clGetDeviceInfo, get_info);
}
