#include "cli/analysis/replay.h"

#include "cli/base/compare.h"
#include "cli/base/message.h"

#include <stdlib.h>
#include <string.h>

#define STARTS_OF_A_LIFE 3

static int by_value(const void *one, const void *other)
{
	return compare_numbers(*(const uint64_t *)one, *(const uint64_t *)other);
}

size_t replay_slot(const struct replay *replay, uint64_t tick)
{
	size_t low = 0;

	for (size_t high = replay->slot_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (replay->ticks[middle] < tick)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void list_ticks(struct replay *replay, const struct profile_history *history,
                       uint64_t device, struct arena *arena)
{
	uint64_t *ticks = need_memory(arena_array(
		arena, STARTS_OF_A_LIFE * replay->count + history->floor_count + 1, sizeof *ticks));
	size_t count = 1;

	for (size_t i = 0; i < replay->count; i++) {
		ticks[count++] = replay->lives[i]->made;
		ticks[count++] = replay->lives[i]->first_use;
		ticks[count++] = replay->lives[i]->first_read;
	}
	for (size_t i = 0; i < history->floor_count; i++)
		if (history->floors[i].device == device)
			ticks[count++] = history->floors[i].tick;
	qsort(ticks, count, sizeof *ticks, by_value);
	replay->ticks = ticks;
	for (size_t i = 0; i < count; i++)
		if (!i || ticks[i] != ticks[i - 1])
			ticks[replay->slot_count++] = ticks[i];
}

/* Of several floors at one tick, the last holds. */
static void lay_floors(struct replay *replay, const struct profile_history *history,
                       uint64_t device)
{
	uint64_t bytes = 0;
	size_t next = 0;

	for (size_t slot = 0; slot < replay->slot_count; slot++) {
		for (; next < history->floor_count &&
		       (history->floors[next].device != device ||
		        history->floors[next].tick <= replay->ticks[slot]);
		     next++)
			if (history->floors[next].device == device)
				bytes = history->floors[next].bytes;
		replay->floors[slot] = bytes;
	}
}

struct replay replay_start(const struct profile_history *history, uint64_t device,
                           struct arena *arena)
{
	struct replay replay = { .lives = need_memory(arena_array(arena, history->life_count + 1,
		                                                  sizeof(void *))) };

	for (size_t i = 0; i < history->life_count; i++)
		if (history->lives[i].device == device)
			replay.lives[replay.count++] = &history->lives[i];
	list_ticks(&replay, history, device, arena);
	replay.stays = need_memory(arena_array(arena, replay.count + 1, sizeof *replay.stays));
	replay.floors = need_memory(arena_array(arena, replay.slot_count, sizeof *replay.floors));
	replay.levels =
		need_memory(arena_array(arena, replay.slot_count + 1, sizeof *replay.levels));
	lay_floors(&replay, history, device);
	for (size_t i = 0; i < replay.count; i++) {
		const struct profile_life *life = replay.lives[i];

		replay.stays[i] =
			(struct stay){ life->bytes, replay_slot(&replay, life->made),
			               replay_slot(&replay, life->ended ? life->ended : NEVER) };
	}
	return replay;
}

uint64_t replay_peak(struct replay *replay)
{
	uint64_t *levels = memset(replay->levels, 0, (replay->slot_count + 1) * sizeof *levels);
	uint64_t listed_bytes = 0;
	uint64_t peak_bytes = 0;

	for (const struct stay *stay = replay->stays; stay < END_OF(replay->stays, replay->count);
	     stay++) {
		levels[stay->from] += stay->bytes;
		levels[max_u64(stay->from, stay->to)] -= stay->bytes;
	}
	for (size_t slot = 0; slot < replay->slot_count; slot++) {
		listed_bytes += levels[slot];
		levels[slot] = listed_bytes + replay->floors[slot];
		peak_bytes = max_u64(peak_bytes, levels[slot]);
	}
	return peak_bytes;
}
