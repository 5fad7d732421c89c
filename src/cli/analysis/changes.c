#include "cli/analysis/changes.h"

#include "base/sort.h"
#include "cli/base/compare.h"
#include "cli/base/message.h"

#include <stdlib.h>
#include <string.h>

/* As many as the layer lists. */
#define MOST_LINES 256
#define FEWEST_POOLED 4
#define THREADS_TOLD_APART 256
/* A thread whose lives come to less than this part of the peak cannot upset a prediction. */
#define MINOR_THREAD_PART 20

static int by_queue_and_tick(const void *one_wait, const void *other_wait)
{
	const struct profile_wait *one = one_wait;
	const struct profile_wait *other = other_wait;

	return one->queue != other->queue ? compare_numbers(one->queue, other->queue)
	                                  : compare_numbers(one->tick, other->tick);
}

static void order_waits(struct profile_wait *waits, size_t count)
{
	qsort(waits, count, sizeof *waits, by_queue_and_tick);
	for (size_t i = 1; i < count; i++)
		if (waits[i].queue == waits[i - 1].queue)
			waits[i].commands = max_u64(waits[i].commands, waits[i - 1].commands);
}

static uint64_t find_proof(const struct profile_wait *waits, size_t count,
                           const struct profile_life *life)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		const struct profile_wait *wait = &waits[(low + high) / 2];

		if (wait->queue < life->queue ||
		    (wait->queue == life->queue &&
		     (wait->commands < life->command || wait->tick <= life->last_use)))
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	}
	return low < count && waits[low].queue == life->queue && !(life->traits & LIFE_QUEUES)
	               ? waits[low].tick
	               : NEVER;
}

static void find_proofs(struct study *study, struct arena *arena)
{
	const struct profile_history *history = &study->profile->history;
	struct profile_wait *waits =
		need_memory(arena_array(arena, history->wait_count + 1, sizeof *waits));

	for (size_t i = 0; i < history->wait_count; i++)
		waits[i] = history->waits[i];
	order_waits(waits, history->wait_count);
	study->proofs =
		need_memory(arena_array(arena, study->replay.count + 1, sizeof *study->proofs));
	for (size_t i = 0; i < study->replay.count; i++)
		study->proofs[i] = find_proof(waits, history->wait_count, study->replay.lives[i]);
}

static bool has_threads_side_by_side(struct replay *replay)
{
	struct {
		uint64_t first;
		uint64_t last;
		uint64_t bytes;
	} threads[THREADS_TOLD_APART] = { 0 };
	uint64_t minor_bytes = replay_peak(replay) / MINOR_THREAD_PART;
	size_t count = 0;

	for (size_t i = 0; i < replay->count; i++) {
		const struct profile_life *life = replay->lives[i];
		size_t at = min_u64(life->thread, THREADS_TOLD_APART - 1);

		threads[at].first = threads[at].bytes ? min_u64(threads[at].first, life->first_use)
		                                      : life->first_use;
		threads[at].last = max_u64(threads[at].last, life->last_use);
		threads[at].bytes += life->bytes;
		count = max_u64(count, at + 1);
	}
	for (size_t one = 1; one < count; one++)
		for (size_t other = 1; other < one && threads[one].bytes > minor_bytes; other++)
			if (threads[other].bytes > minor_bytes &&
			    threads[one].first <= threads[other].last &&
			    threads[other].first <= threads[one].last)
				return true;
	return threads[THREADS_TOLD_APART - 1].bytes > minor_bytes;
}

static bool names_pool(const struct profile_site *site)
{
	for (size_t i = 0; i < site->frame_count; i++)
		if (site->frames[i].function && (strcasestr(site->frames[i].function, "pool") &&
		                                 !strcasestr(site->frames[i].function, "thread")))
			return true;
	return false;
}

/* A pool that never trims keeps its blocks to the end. It asks for a new one when none of its sizes
 * fits. */
static void size_up(struct line *line, const struct replay *replay)
{
	uint64_t unmeasured_bytes = 0;
	size_t new_sizes = 0;
	size_t kept = 0;

	for (size_t i = 0; i < line->count; i++) {
		const struct profile_life *life = replay->lives[line->lives[i]];
		const struct profile_life *latest = replay->lives[line->lives[line->count - 1]];

		line->bytes += life->bytes;
		line->touched_bytes = max_u64(line->touched_bytes, life->touched_bytes);
		unmeasured_bytes = max_u64(unmeasured_bytes, life->touched_bytes ? 0 : life->bytes);
		new_sizes += !i || life->bytes != replay->lives[line->lives[i - 1]]->bytes;
		kept += !life->released || life->released > latest->last_use;
	}
	if (unmeasured_bytes > line->touched_bytes)
		line->touched_bytes = NEVER;
	line->is_pool = line->count >= FEWEST_POOLED && kept == line->count &&
	                (4 * new_sizes > 3 * line->count || names_pool(line->site)) &&
	                replay->lives[line->lives[line->count - 1]]->made >
	                        replay->lives[line->lives[0]]->last_use &&
	                replay->lives[line->lives[0]]->ended;
}

static uint64_t lightness(const void *line)
{
	return ~((const struct line *)line)->bytes;
}

static void find_lines(struct study *study, struct arena *arena)
{
	const struct profile_history *history = &study->profile->history;
	const struct replay *replay = &study->replay;
	size_t *lives = need_memory(arena_array(arena, replay->count + 1, sizeof *lives));
	bool *is_taken = need_memory(arena_array(arena, replay->count + 1, sizeof *is_taken));
	size_t count = min_u64(history->site_count, MOST_LINES);

	study->lines = need_memory(arena_array(arena, count + 1, sizeof *study->lines));
	for (const struct profile_site *site = history->sites; site < END_OF(history->sites, count);
	     site++) {
		struct line line = { site, .lives = lives };

		for (size_t i = 0; i < replay->count; i++) {
			if (replay->lives[i]->site == site->id && !is_taken[i]) {
				line.lives[line.count++] = i;
				is_taken[i] = true;
			}
		}
		lives += line.count;
		if (line.count) {
			size_up(&line, replay);
			study->lines[study->line_count++] = line;
		}
	}
	sort_by_rank(study->lines, study->line_count, sizeof *study->lines, lightness);
}

struct study study_start(const struct profile *profile, uint64_t device, struct arena *arena)
{
	struct study study = { profile, .replay = replay_start(&profile->history, device, arena) };

	find_proofs(&study, arena);
	find_lines(&study, arena);
	study.is_threaded = has_threads_side_by_side(&study.replay);
	return study;
}

static const char *unseen_use(const struct study *study, const struct profile_life *life)
{
	if (life->traits & LIFE_UNSEEN)
		return "it may be used where no command shows it";
	if (life->traits & LIFE_RECORDED)
		return "command buffers have it";
	return life->released || study->profile->complete ? NULL
	                                                  : "the record ends before it is released";
}

const char *study_obstacle(const struct study *study, const struct profile_life *life)
{
	if (unseen_use(study, life))
		return unseen_use(study, life);
	if (study->is_threaded || life->traits & LIFE_THREADS)
		return "several threads use the device at once";
	return life->traits & LIFE_GATED ? "a wait for it might never end" : NULL;
}

static size_t idle_slot(const struct study *study, size_t index, bool adds_waits)
{
	return replay_slot(&study->replay, adds_waits ? study->replay.lives[index]->last_use + 1
	                                              : study->proofs[index]);
}

struct stay study_change(const struct study *study, const struct line *line, size_t index,
                         struct change change)
{
	const struct profile_life *life = study->replay.lives[index];
	struct stay stay = study->replay.stays[index];

	if (stay.to <= stay.from || unseen_use(study, life))
		return stay;
	if (change.kind == SAVING_OVERSIZED) {
		stay.bytes = min_u64(stay.bytes, life->first_use ? line->touched_bytes : NEVER);
		return stay;
	}
	if (!life->first_read && (change.kind == SAVING_UNUSED || change.makes_later))
		stay.to = stay.from;
	if (!life->first_read || study_obstacle(study, life) ||
	    (change.kind == SAVING_TRIM_POOL && !line->is_pool))
		return stay;
	if (change.kind == SAVING_WAIT && life->released)
		stay.to = min_u64(stay.to, replay_slot(&study->replay, life->released));
	if (change.releases_earlier)
		stay.to = min_u64(stay.to, idle_slot(study, index, change.adds_waits));
	if (change.makes_later)
		stay.from = max_u64(stay.from, replay_slot(&study->replay, life->first_read));
	return stay;
}

bool study_needs_wait(const struct study *study, size_t index, struct stay stay)
{
	return stay.to > stay.from && stay.to < idle_slot(study, index, false);
}

/* A wait is for all of its queue's commands, so it frees what other released buffers were pinned
 * by. */
void study_add_waits(struct study *study, struct change change, const struct stay *before,
                     struct arena *arena)
{
	struct replay *replay = &study->replay;
	struct profile_wait *waits =
		need_memory(arena_array(arena, replay->count + 1, sizeof *waits));
	size_t count = 0;

	for (size_t i = 0; change.adds_waits && i < replay->count; i++) {
		const struct profile_life *life = replay->lives[i];

		if (life->first_read && replay->stays[i].to != before[i].to)
			waits[count++] = (struct profile_wait){
				change.kind == SAVING_WAIT ? life->released : life->last_use + 1,
				life->queue,
				.commands = change.kind == SAVING_WAIT ? NEVER : life->command
			};
	}
	order_waits(waits, count);
	for (size_t i = 0; i < replay->count; i++) {
		const struct profile_life *life = replay->lives[i];
		uint64_t proof = find_proof(waits, count, life);

		study->proofs[i] = min_u64(study->proofs[i], proof);
		if (life->released)
			replay->stays[i].to =
				min_u64(replay->stays[i].to,
			                replay_slot(replay, max_u64(proof, life->released)));
	}
}
