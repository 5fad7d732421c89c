/* The devices that queues run on. Each is kept once and
 * for good, and is constant. Any thread that may call the driver can look one up. */
#pragma once

#include "driver/known.h"
#include "profile/gauge.h"
#include "store/table.h"

/* The memory of any more is not counted. */
#define DEVICES_COUNTED 32

struct device {
	size_t index; /* in order of first use; a sub-device has that of the device whose memory it
	                 shares */
	uint32_t bit; /* for that index; 0 where its memory is not counted */
	cl_device_id handle;
	cl_platform_id platform_handle;
	const char *name;
	const char *platform;
	const struct driver *driver;
	bool pollable; /* asking after a command does not flush its queue */
	bool has_own_memory;
	struct profile_limits limits;
	struct card_identity identity;
	/* By its driver's model; each is 0 where it is not known. */
	uint64_t threads; /* that it can hold at once */
	uint64_t context_bytes;
	uint64_t queue_bytes;
};

/* Asks the driver the first time. NULL only if memory runs out. */
const struct device *device_find(cl_device_id handle);

/* NULL past the last. */
const struct device *device_at(size_t index);

/* Asks the driver. 0 where it does not have it, or gives no versions. */
cl_version device_extension_version(const struct device *device, const char *name);
