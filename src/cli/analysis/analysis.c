/* Savings do not add up, because the peak moves. So each step is replayed on top of those before
 * it. */
#include "cli/analysis/analysis.h"

#include "cli/analysis/advice.h"
#include "cli/base/message.h"

#include <string.h>

/* No layer counts more. */
#define MOST_DEVICES 32
#define MOST_STEPS 6
#define MOST_LINES_IN_A_STEP 16
#define CURVE_POINTS 240
/* Of the peak: what a step must save, and what it may give up to be a simpler one. */
#define WORTHWHILE_PART 10
#define SLACK_PART 50
#define WORTHWHILE_BYTES MIB

/* In the order of trying, and within a kind from the least trouble. */
static const struct change changes[] = {
	{ .kind = SAVING_UNUSED },
	{ SAVING_TRIM_POOL, .releases_earlier = true },
	{ SAVING_WAIT, .adds_waits = true },
	{ SAVING_SHORTEN, .releases_earlier = true },
	{ SAVING_SHORTEN, .makes_later = true },
	{ SAVING_SHORTEN, .makes_later = true, .releases_earlier = true },
	{ SAVING_SHORTEN, .releases_earlier = true, .adds_waits = true },
	{ SAVING_SHORTEN, .makes_later = true, .releases_earlier = true, .adds_waits = true },
	{ .kind = SAVING_OVERSIZED },
};

struct search {
	struct study study;
	struct stay *before; /* as the steps so far have left them */
	uint64_t needed_bytes;
	uint64_t worthwhile_bytes;
	uint64_t slack_bytes;
};

/* Gives whether that changed anything. With a NULL `change` the line goes back to what it was. */
static bool set_line(struct search *search, const struct line *line, const struct change *change)
{
	struct stay *stays = search->study.replay.stays;
	bool differs = false;

	for (const size_t *index = line->lives; index < END_OF(line->lives, line->count); index++) {
		struct stay old = stays[*index];

		stays[*index] = search->before[*index];
		if (change)
			stays[*index] = study_change(&search->study, line, *index, *change);
		differs |= memcmp(&old, &stays[*index], sizeof old) != 0;
	}
	return differs;
}

static uint64_t set_all(struct search *search, const struct change *change)
{
	for (size_t i = 0; i < search->study.line_count; i++)
		set_line(search, &search->study.lines[i], change);
	return replay_peak(&search->study.replay);
}

/* Leaves out the lines that the saving can do without, and then the lightest of too many. */
static uint64_t prune(struct search *search, const struct change *change, uint64_t most_bytes)
{
	struct study *study = &search->study;
	size_t needed = 0;

	for (const struct line *line = study->lines; line < END_OF(study->lines, study->line_count);
	     line++)
		if (set_line(search, line, NULL) && replay_peak(&study->replay) > most_bytes)
			needed += set_line(search, line, change);
	for (const struct line *line = study->lines; needed > MOST_LINES_IN_A_STEP; line++)
		needed -= set_line(search, line, NULL);
	return replay_peak(&study->replay);
}

/* Applies the changes from `first` to before `end`, which are of one kind, in the simplest form
 * that saves nearly as much as any. Gives that, or NULL if it is not worth it. */
static const struct change *try_kind(struct search *search, const struct change *first,
                                     const struct change *end)
{
	uint64_t least_bytes = set_all(search, end - 1);
	uint64_t useful_bytes = search->needed_bytes - search->worthwhile_bytes;
	uint64_t most_bytes = min_u64(least_bytes + search->slack_bytes, useful_bytes);

	if (least_bytes <= useful_bytes) {
		while (first < end - 1 && set_all(search, first) > most_bytes)
			first++;
		set_all(search, first);
		least_bytes = prune(search, first, most_bytes);
	}
	if (least_bytes > useful_bytes) {
		set_all(search, NULL);
		return NULL;
	}
	return first;
}

static const struct change *next_step(struct search *search)
{
	const struct change *taken = NULL;

	for (const struct change *first = changes, *end = changes;
	     !taken && search->needed_bytes >= search->worthwhile_bytes &&
	     first < changes + ARRAY_LENGTH(changes);
	     first = end) {
		while (end < changes + ARRAY_LENGTH(changes) && end->kind == first->kind)
			end++;
		taken = try_kind(search, first, end);
	}
	return taken;
}

/* The highest of each stretch of the replay's latest levels. */
static void draw(struct profile_replay *out, const struct study *study, bool is_after)
{
	const struct replay *replay = &study->replay;

	for (size_t slot = 0; slot < replay->slot_count; slot++) {
		struct profile_need *point =
			&out->curve[slot * out->curve_count / replay->slot_count];
		uint64_t *bytes = is_after ? &point->after_bytes : &point->bytes;

		point->tick = point->tick ? point->tick : replay->ticks[slot];
		*bytes = max_u64(*bytes, replay->levels[slot]);
	}
}

/* What no advice could touch, at the peak that is left. */
static void own_up(struct profile_replay *out, const struct study *study)
{
	const struct replay *replay = &study->replay;
	uint64_t largest_bytes = 0;
	size_t slot = 0;

	while (replay->levels[slot] != out->least_bytes)
		slot++;
	out->unjudged_bytes = largest_bytes = replay->floors[slot];
	out->unjudged = largest_bytes ? "it is in more buffers than the record lists" : NULL;
	for (size_t i = 0; i < replay->count; i++) {
		const char *obstacle = study_obstacle(study, replay->lives[i]);

		if (!obstacle || slot < replay->stays[i].from || slot >= replay->stays[i].to)
			continue;
		out->unjudged_bytes += replay->stays[i].bytes;
		if (replay->stays[i].bytes > largest_bytes)
			out->unjudged = obstacle;
		largest_bytes = max_u64(largest_bytes, replay->stays[i].bytes);
	}
}

static void analyse_device(struct record *record, size_t device)
{
	struct profile *profile = &record->profile;
	struct profile_replay *out = &profile->replays[device];
	struct arena arena = { 0 };
	struct search search = { .study = study_start(profile, device, &arena) };
	struct replay *replay = &search.study.replay;

	search.before = need_memory(arena_array(&arena, replay->count + 1, sizeof *search.before));
	search.needed_bytes = out->needed_bytes = replay_peak(replay);
	search.worthwhile_bytes = max_u64(out->needed_bytes / WORTHWHILE_PART, WORTHWHILE_BYTES);
	search.slack_bytes = out->needed_bytes / SLACK_PART;
	out->curve_count = min_u64(replay->slot_count, CURVE_POINTS);
	out->curve = need_memory(arena_array(&record->arena, out->curve_count, sizeof *out->curve));
	draw(out, &search.study, false);
	for (size_t steps = 0; steps < MOST_STEPS; steps++) {
		memcpy(search.before, replay->stays, replay->count * sizeof *search.before);

		const struct change *change = next_step(&search);

		if (!change)
			break;

		struct profile_saving *saving = &profile->savings[profile->saving_count++];

		*saving = advice_for(&search.study, *change, search.before, &record->arena);
		saving->device_index = device;
		study_add_waits(&search.study, *change, search.before, &arena);
		saving->needed_bytes = search.needed_bytes = replay_peak(replay);
	}
	out->least_bytes = replay_peak(replay);
	draw(out, &search.study, true);
	own_up(out, &search.study);
	arena_release(&arena);
}

void analysis_add(struct record_set *set)
{
	for (struct record *record = set->records; record < END_OF(set->records, set->count);
	     record++) {
		struct profile *profile = &record->profile;
		size_t count = min_u64(profile->device_count, MOST_DEVICES);

		if (!profile->history.ticks)
			continue;
		profile->replays = need_memory(
			arena_array(&record->arena, count + 1, sizeof *profile->replays));
		profile->savings = need_memory(arena_array(&record->arena, count * MOST_STEPS + 1,
		                                           sizeof *profile->savings));
		profile->saving_count = 0;
		for (profile->replay_count = 0; profile->replay_count < count;
		     profile->replay_count++)
			analyse_device(record, profile->replay_count);
	}
}
