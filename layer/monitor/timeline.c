#include "monitor/timeline.h"

#include "base/sort.h"
#include "driver/device.h"
#include "memory/history.h"

#include <string.h>

#define POINTS_MAX 256

#define HOST_OWNERS 8
#define DEVICE_OWNERS 8

/* The owners of one moment. */
struct owned {
	uint64_t tick;
	uint64_t host_bytes;
	struct profile_place_bytes devices[DEVICES_COUNTED];
	size_t device_count;
	struct profile_owner_bytes owners[HOST_OWNERS + DEVICE_OWNERS];
	size_t owner_count;
};

struct point {
	uint64_t start_ns;
	struct owned owned;
	struct profile_memory memory;
	struct profile_level levels[SAMPLE_LEVELS];
	size_t level_count;
};

/* The newest sample is kept apart as well, so that the timeline ends where the run does. */
static struct point points[POINTS_MAX];
static struct point newest;
static size_t count;
static uint64_t width_ns;

static void merge_level(struct point *into, const struct profile_level *level)
{
	struct profile_level *slot = NULL;

	for (size_t i = 0; i < into->level_count && !(slot && slot->queue == level->queue); i++)
		if (!slot || into->levels[i].queue == level->queue ||
		    into->levels[i].held_bytes < slot->held_bytes)
			slot = &into->levels[i];
	if (slot && slot->queue == level->queue) {
		slot->depth = max_u64(slot->depth, level->depth);
		slot->unflushed = max_u64(slot->unflushed, level->unflushed);
		slot->held_bytes = max_u64(slot->held_bytes, level->held_bytes);
	} else if (into->level_count < SAMPLE_LEVELS) {
		into->levels[into->level_count++] = *level;
	} else if (slot && level->held_bytes > slot->held_bytes) {
		*slot = *level;
	}
}

/* The causes stay those of one moment, so that they still add up. */
static void merge(struct point *into, const struct point *later)
{
	const struct profile_memory *kept = &into->memory;

	if (2 * later->memory.rss_bytes - later->memory.freed_bytes + later->memory.device_bytes >
	    2 * kept->rss_bytes - kept->freed_bytes + kept->device_bytes) {
		into->memory = later->memory;
		into->owned = later->owned;
	}
	for (size_t i = 0; i < later->level_count; i++)
		merge_level(into, &later->levels[i]);
}

static void thin(void)
{
	size_t kept = 1;

	width_ns = max_u64(2 * width_ns, 2 * newest.start_ns / POINTS_MAX);
	for (size_t i = 1; i < count; i++) {
		if (points[i].start_ns < points[kept - 1].start_ns + width_ns)
			merge(&points[kept - 1], &points[i]);
		else
			points[kept++] = points[i];
	}
	count = kept;
}

static uint64_t row_rank(const void *item)
{
	const struct census_row *row = *(const struct census_row *const *)item;

	return row ? row->now.bytes : 0;
}

static void offer(const struct census_row **largest, size_t room, const struct census_row *row)
{
	if (row->now.bytes <= row_rank(&largest[room - 1]))
		return;
	largest[room - 1] = row;
	sort_by_rank(largest, room, sizeof(void *), row_rank);
}

static void take_owned(struct owned *owned, const struct census *census)
{
	const struct census_row *largest[HOST_OWNERS + DEVICE_OWNERS] = { NULL };

	*owned = (struct owned){ .tick = PEEK(history_clock) };
	for (const struct census_row *row = census->rows; row < END_OF(census->rows, census->count);
	     row++) {
		size_t device = census_device(row);

		if (row->place == &host_place && row->cause != OWNER_COMPILER) {
			owned->host_bytes += row->now.bytes;
			offer(largest, HOST_OWNERS, row);
		} else if (device != SIZE_MAX) {
			owned->devices[device].bytes += row->now.bytes;
			owned->device_count = max_u64(owned->device_count, device + 1);
			offer(largest + HOST_OWNERS, DEVICE_OWNERS, row);
		}
	}
	for (size_t i = 0; i < ARRAY_LENGTH(largest); i++) {
		const struct census_row *row = largest[i];

		if (!row)
			continue;
		owned->owners[owned->owner_count++] =
			(struct profile_owner_bytes){ row->id, row->now.bytes };
		census_note_charted(row);
	}
}

void timeline_add(const struct sample *sample)
{
	while (count == POINTS_MAX)
		thin();
	if (count && newest.start_ns < points[count - 1].start_ns + width_ns)
		merge(&points[count - 1], &newest);
	else if (newest.start_ns)
		points[count++] = newest;
	newest.start_ns = sample->memory.time_ns;
	newest.memory = sample->memory;
	take_owned(&newest.owned, &sample->census);
	newest.level_count = sample->level_count;
	memcpy(newest.levels, sample->levels, sizeof newest.levels);
}

/* An owner that has been folded since is left to the rest of its place. */
static void name_listed(struct profile_point *point, const struct owned *owned,
                        const struct profile *profile, struct arena *arena)
{
	point->owners = arena_array(arena, owned->owner_count, sizeof *point->owners);
	for (size_t i = 0; point->owners && i < owned->owner_count; i++) {
		size_t at = 0;

		while (at < profile->owner_count &&
		       profile->owners[at].id != owned->owners[i].owner)
			at++;
		if (at < profile->owner_count)
			point->owners[point->owner_count++] = owned->owners[i];
	}
}

void timeline_describe(struct profile *profile, struct arena *arena)
{
	profile->timeline = arena_array(arena, count + 1, sizeof *profile->timeline);
	profile->point_count = profile->timeline ? count + 1 : 0;
	for (size_t i = 0; i < profile->point_count; i++) {
		struct point *point = i < count ? &points[i] : &newest;
		struct owned *owned = &point->owned;

		/* Sampled bytes are rounded anew in each census. */
		profile->timeline[i] = (struct profile_point){
			.memory = point->memory,
			.levels = point->levels,
			.level_count = point->level_count,
			.tick = owned->tick,
			.host_bytes = min_u64(owned->host_bytes, profile->host.peak_bytes),
			.devices = owned->devices,
			.device_count = min_u64(owned->device_count, profile->device_count),
		};
		name_listed(&profile->timeline[i], owned, profile, arena);
	}
}
