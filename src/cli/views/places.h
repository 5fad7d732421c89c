/* The places whose owners a view lists: the host, and each device with memory of its own. The
 * owners of any other device repeat the host's. Main thread only. */
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

#define PLACES_MAX 64

struct place {
	const char *title;                   /* "the host", or "device 0 (NVIDIA H200)" */
	const struct profile_device *device; /* NULL for the host */
	uint64_t device_index;
	uint64_t bytes;
	uint64_t peak_bytes;
};

/* The host comes first. Of too many devices, those with the highest peaks are kept. */
struct places {
	struct place *items;
	size_t count;
};

struct places places_list(struct arena *arena, const struct profile *profile);

bool place_has(const struct place *place, const struct profile_owner *owner);
