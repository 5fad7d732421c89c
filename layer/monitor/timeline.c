#include "monitor/timeline.h"

#include <string.h>

#define POINTS_MAX 256

struct point {
	uint64_t start_ns;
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

	if (2 * later->memory.rss_bytes - later->memory.freed_bytes >
	    2 * kept->rss_bytes - kept->freed_bytes)
		into->memory = later->memory;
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
	newest.level_count = sample->level_count;
	memcpy(newest.levels, sample->levels, sizeof newest.levels);
}

void timeline_describe(struct profile *profile, struct arena *arena)
{
	profile->timeline = arena_array(arena, count + 1, sizeof *profile->timeline);
	profile->point_count = profile->timeline ? count + 1 : 0;
	for (size_t i = 0; i < profile->point_count; i++) {
		struct point *point = i < count ? &points[i] : &newest;

		profile->timeline[i] = (struct profile_point){ point->memory, point->levels,
			                                       .level_count = point->level_count };
	}
}
