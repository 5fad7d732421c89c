#include "memory/room.h"

#include "core/settings.h"
#include "object/context.h"
#include "os/clock.h"

#define PAUSE_NS (100 * MICROSECOND_NS)
#define MOST_TRIES 10000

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

/* The most that any of them has left. The caller has the lock. */
static uint64_t most_free_bytes(uint32_t devices)
{
	uint64_t least_bytes = UINT64_MAX;

	for (; devices; devices &= devices - 1)
		least_bytes =
			min_u64(least_bytes, placement_bytes(&placements[__builtin_ctz(devices)]));
	return excess(settings.profile.device_bytes, least_bytes);
}

/* Gives false if the answer depends on other threads' allocations. Those may yet fail, and each
 * counts twice from when its device has it until room_let_go. */
static bool decide(struct buffer_origin *origin, uint32_t devices)
{
	lock_take(&owners_lock, RANK_OWNERS);

	uint64_t free_bytes = most_free_bytes(devices);

	origin->has_room = origin->bytes <= excess(free_bytes, taken_bytes);
	taken_bytes += origin->has_room ? origin->bytes : 0;
	lock_drop(&owners_lock);
	return origin->has_room || origin->bytes > free_bytes;
}

bool room_take(struct buffer_origin *origin)
{
	uint32_t devices = settings.profile.device_bytes && layer_on() ? candidates(origin) : 0;

	if (!devices)
		return true;
	/* Bounded, since this thread may be in a callback from the allocation that it waits for. */
	for (unsigned tries = 0; !decide(origin, devices) && tries < MOST_TRIES; tries++)
		clock_sleep(PAUSE_NS);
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
