#include "memory/room.h"

#include "core/settings.h"
#include "object/context.h"

/* By allocations that are under way. Under the lock of owners. */
static uint64_t taken_bytes;

/* A bit for each device that might come to hold it. */
static uint32_t candidates(const struct buffer_origin *origin)
{
	const struct context *context = object_find_slowly(OBJECT_CONTEXT, origin->context);
	const struct device *device = origin->device ? device_find(origin->device)
	                              : context      ? context->only_device
	                                             : NULL;

	if (origin->parent || buffer_stays_on_host(origin, device))
		return 0;
	if (device)
		return device->index < DEVICES_COUNTED ? UINT32_C(1) << device->index : 0;
	return context ? context->devices : 0;
}

bool room_take(struct buffer_origin *origin)
{
	uint64_t size_bytes = settings.profile.device_bytes;
	uint32_t devices = size_bytes && layer_on() ? candidates(origin) : 0;

	if (!devices)
		return true;
	lock_take(&owners_lock, RANK_OWNERS);
	for (; devices && !origin->has_room; devices &= devices - 1)
		origin->has_room =
			origin->bytes <=
			excess(size_bytes,
		               taken_bytes + placement_bytes(&placements[__builtin_ctz(devices)]));
	taken_bytes += origin->has_room ? origin->bytes : 0;
	lock_drop(&owners_lock);
	return origin->has_room;
}

void room_let_go(const struct buffer_origin *origin)
{
	if (!origin->has_room || !layer_on())
		return;
	lock_take(&owners_lock, RANK_OWNERS);
	taken_bytes -= origin->bytes;
	lock_drop(&owners_lock);
}
