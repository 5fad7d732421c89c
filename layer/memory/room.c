#include "memory/room.h"

#include "core/settings.h"
#include "os/clock.h"

#define PAUSE_NS (100 * MICROSECOND_NS)
#define MOST_TRIES 10000

/* By allocations that are under way. Under the lock of owners. */
static uint64_t taken_bytes;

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
static bool decide(uint32_t devices, uint64_t bytes, bool *has_room)
{
	lock_take(&owners_lock, RANK_OWNERS);

	uint64_t free_bytes = most_free_bytes(devices);

	*has_room = bytes <= excess(free_bytes, taken_bytes);
	taken_bytes += *has_room ? bytes : 0;
	lock_drop(&owners_lock);
	return *has_room || bytes > free_bytes;
}

bool room_take(uint32_t devices, uint64_t bytes)
{
	bool has_room = false;

	/* Bounded, since this thread may be in a callback from the allocation that it waits for. */
	for (unsigned tries = 0; !decide(devices, bytes, &has_room) && tries < MOST_TRIES; tries++)
		clock_sleep(PAUSE_NS);
	return has_room;
}

void room_let_go(uint64_t bytes)
{
	if (!layer_on())
		return;
	lock_take(&owners_lock, RANK_OWNERS);
	taken_bytes -= bytes;
	lock_drop(&owners_lock);
}

cl_int room_take_for(struct buffer_origin *origin)
{
	if (!settings.profile.device_bytes || !layer_on() || origin->parent || !origin->context ||
	    buffer_parent(origin))
		return CL_SUCCESS;

	const struct device *only;
	uint32_t devices =
		buffer_devices(origin, object_find_slowly(OBJECT_CONTEXT, origin->context), &only);

	if (!devices || !storage_lies_on(&origin->wish, only))
		return CL_SUCCESS;
	origin->has_room = room_take(devices, origin->bytes);
	origin->is_refused = !origin->has_room;
	if (origin->has_room)
		return CL_SUCCESS;
	/* No allocation may be larger than the device. */
	return origin->is_plain && origin->bytes > settings.profile.device_bytes
	               ? CL_INVALID_BUFFER_SIZE
	               : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}
