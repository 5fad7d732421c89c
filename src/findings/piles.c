#include "findings/piles.h"

uint64_t pile_threshold(const struct profile_settings *settings, enum object_kind kind)
{
	bool heavy = kind == OBJECT_QUEUE || kind == OBJECT_PROGRAM || kind == OBJECT_CONTEXT;

	if (kind == OBJECT_EVENT)
		return settings->warn_commands;
	return max_u64(settings->warn_commands / (heavy ? 128 : 8), PILE_FEWEST);
}

enum pile_verdict pile_judge(const struct profile *profile, enum object_kind kind,
                             const struct profile_pile *pile)
{
	const struct profile_objects *objects = &profile->objects[kind];
	uint64_t count_limit = pile_threshold(&profile->settings, kind);
	uint64_t byte_limit = profile->settings.warn_bytes;
	uint64_t count = pile->site.count;

	/* The exact totals decide first, since a site's figures come from a sample. A leak that
	 * several sites share is judged by each site's part of the threshold. */
	if ((objects->live <= count_limit && objects->live_bytes <= byte_limit) ||
	    count < PILE_FEWEST || (8 * count <= count_limit && 8 * pile->site.bytes <= byte_limit))
		return PILE_SMALL;
	if (2 * pile->reused >= count)
		return PILE_LARGE;

	uint64_t idle = 0;
	uint64_t idle_bytes = 0;

	for (size_t i = 0; i < objects->pile_count; i++) {
		const struct profile_pile *other = &objects->piles[i];

		if (other->site.count >= PILE_FEWEST && 2 * other->reused < other->site.count) {
			idle += other->site.count;
			idle_bytes += other->site.bytes;
		}
	}
	if (idle <= count_limit && idle_bytes <= byte_limit)
		return PILE_LARGE;

	/* A pool is filled before the work starts; a leak grows as the work goes on. */
	bool amid_work = pile->amid_work >= PILE_FEWEST;
	bool piling_up = idle > 16 * count_limit || idle_bytes > 4 * byte_limit;
	bool near_limit = profile->process.available_bytes >= 0 &&
	                  (uint64_t)profile->process.available_bytes < idle_bytes / 2;

	return profile->complete || near_limit || (amid_work && piling_up) ? PILE_LEAK : PILE_LARGE;
}

bool piles_are_mapped(const struct profile *profile)
{
	const struct profile_objects *buffers = &profile->objects[OBJECT_BUFFER];
	uint64_t leaked = 0;

	for (size_t i = 0; i < buffers->pile_count; i++)
		if (pile_judge(profile, OBJECT_BUFFER, &buffers->piles[i]) == PILE_LEAK)
			leaked += buffers->piles[i].site.count;
	return leaked && 2 * profile->mappings.open > leaked;
}
