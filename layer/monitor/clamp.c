#include "monitor/clamp.h"

#include <string.h>

static uint64_t most_from_line(const struct profile *profile, uint64_t site)
{
	for (size_t i = 0; i < profile->site_count; i++)
		if (profile->sites[i].id == site && !profile->sites[i].count_error)
			return profile->sites[i].count;
	return UINT64_MAX;
}

/* A sampled block stands for many commands, and a first command may leave what set it up. Where
 * that is most of what commands had at the peak, it was the driver's. */
static void clamp_commands(struct profile *profile)
{
	struct profile_owner *end = END_OF(profile->owners, profile->owner_count);
	struct profile_owner *driver = NULL;
	uint64_t held_bytes = 0;
	uint64_t owned_bytes = 0;
	uint64_t depth = 0;

	for (size_t i = 0; i < profile->queue_count; i++) {
		const struct profile_queue *queue = &profile->queues[i];

		held_bytes += queue->peak_held_bytes * max_u64(queue->folded, 1);
		depth += max_u64(queue->peak_depth_bound, queue->peak_depth) *
		         max_u64(queue->folded, 1);
	}
	for (struct profile_owner *owner = profile->owners; owner < end; owner++) {
		owned_bytes += owner->cause == OWNER_COMMAND && owner->place == PLACE_HOST
		                       ? owner->peak_bytes
		                       : 0;
		if (owner->cause == OWNER_DRIVER && owner->place == PLACE_HOST && !owner->site.id)
			driver = owner;
	}
	for (struct profile_owner *owner = profile->owners; owner < end; owner++) {
		if (owner->cause != OWNER_COMMAND || owner->place != PLACE_HOST)
			continue;

		uint64_t most = min_u64(depth, most_from_line(profile, owner->site.id));
		uint64_t moved_bytes =
			driver && owned_bytes > held_bytes
				? scale(owner->peak_bytes, owned_bytes - held_bytes, owned_bytes)
				: 0;

		owner->site.count = owner->count = min_u64(owner->count, most);
		owner->peak_count = min_u64(owner->peak_count, most);
		owner->peak_bytes -= moved_bytes;
		if (driver)
			driver->peak_bytes += moved_bytes;
	}
}

void clamp_estimates(struct profile *profile)
{
	clamp_commands(profile);
	for (const struct profile_queue *queue = profile->queues;
	     queue < END_OF(profile->queues, profile->queue_count); queue++)
		for (struct profile_site *site = queue->batch.sites;
		     site < END_OF(queue->batch.sites, queue->batch.site_count); site++)
			if (site->sampled && strcmp(site->role, ROLE_ENQUEUED) == 0)
				site->count =
					min_u64(site->count, most_from_line(profile, site->id));
}
