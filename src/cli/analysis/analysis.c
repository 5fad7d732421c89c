#include "cli/analysis/analysis.h"

#include "cli/analysis/replay.h"
#include "cli/base/message.h"

/* No layer counts more. */
#define MOST_DEVICES 32

static void analyse(struct record *record)
{
	struct profile *profile = &record->profile;

	profile->replay_count = min_u64(profile->device_count, MOST_DEVICES);
	profile->replays = need_memory(
		arena_array(&record->arena, profile->replay_count + 1, sizeof *profile->replays));
	for (size_t device = 0; device < profile->replay_count; device++) {
		struct arena arena = { 0 };
		struct replay replay = replay_start(&profile->history, device, &arena);

		profile->replays[device].needed_bytes = replay_peak(&replay);
		arena_release(&arena);
	}
}

void analysis_add(struct record_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->records[i].profile.history.ticks)
			analyse(&set->records[i]);
}
