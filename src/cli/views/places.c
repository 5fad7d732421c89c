#include "cli/views/places.h"

#include "base/top.h"
#include "cli/base/compare.h"
#include "cli/base/message.h"
#include "text/sections.h"

#include <stdlib.h>

static int by_index(const void *one, const void *other)
{
	return compare_numbers(((const struct place *)one)->device_index,
	                       ((const struct place *)other)->device_index);
}

struct places places_list(struct arena *arena, const struct profile *profile)
{
	struct top devices = top_start(arena, min_u64(profile->device_count, PLACES_MAX - 1));

	for (size_t i = 0; i < profile->device_count; i++)
		if (profile->devices[i].own_memory)
			top_offer(&devices, &profile->devices[i], profile->devices[i].peak_bytes);

	struct place *items = need_memory(arena_array(arena, devices.count + 1, sizeof *items));

	items[0] = (struct place){ "the host", NULL, 0, profile->host.bytes,
		                   profile->host.peak_bytes };
	for (size_t i = 0; i < devices.count; i++) {
		const struct profile_device *device = devices.items[i].item;
		size_t index = (size_t)(device - profile->devices);
		const char *title =
			arena_printf(arena, "device %zu (%s)", index, or_unknown(device->name));

		items[i + 1] =
			(struct place){ title, device, index, device->bytes, device->peak_bytes };
	}
	qsort(items + 1, devices.count, sizeof *items, by_index);
	return (struct places){ items, devices.count + 1 };
}

bool place_has(const struct place *place, const struct profile_owner *owner)
{
	if (!place->device)
		return owner->place == PLACE_HOST;
	return owner->place == PLACE_DEVICE && owner->device_index == place->device_index;
}
