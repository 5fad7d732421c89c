#include "monitor/sampler.h"

#include "base/pages.h"
#include "command/event.h"
#include "core/blocking.h"
#include "monitor/freed.h"
#include "monitor/outside.h"
#include "monitor/remainder.h"
#include "monitor/trends.h"
#include "object/gauge.h"
#include "object/holding.h"
#include "os/clock.h"
#include "profile/causes.h"
#include "queue/observe.h"
#include "queue/phase.h"
#include "queue/registry.h"

static struct profile_memory peak;
static uint64_t first_rss_bytes;
static uint64_t highest_rss_bytes;

static uint64_t level_rank(const struct profile_level *level)
{
	return level->held_bytes + level->depth + level->unflushed;
}

static void offer_level(struct sample *sample, const struct profile_level *level)
{
	struct profile_level *slot = &sample->levels[0];

	if (!level_rank(level))
		return;
	if (sample->level_count < SAMPLE_LEVELS) {
		sample->levels[sample->level_count++] = *level;
		return;
	}
	for (size_t i = 1; i < SAMPLE_LEVELS; i++)
		if (level_rank(&sample->levels[i]) < level_rank(slot))
			slot = &sample->levels[i];
	if (level_rank(level) > level_rank(slot))
		*slot = *level;
}

static void survey_queue(struct sample *sample, struct queue *queue)
{
	lock_take(&queue->lock, RANK_QUEUE);

	struct levels levels = queue_levels(queue);
	struct profile_level level = peaks_take_recent(&queue->peaks, &levels);

	queue->peaks.taken_ns = sample->memory.time_ns;
	lock_drop(&queue->lock);
	level.queue = PEEK(queue->id);
	offer_level(sample, &level);
	sample->commands += levels.commands;
	sample->pending += levels.pending;
	sample->pending_on_unknown += queue->device->pollable ? 0 : levels.pending;
	sample->unproven_events += min_u64(levels.bound, sum_of(&queue->counts.events));
	sample->measured_bytes += levels.pending_bytes - levels.estimated_bytes;
	sample->estimated_bytes += levels.estimated_bytes;
}

static void survey_queues(struct sample *sample)
{
	size_t count;

	queues_begin_survey();
	for (struct queue *queue = NULL; (queue = queues_next(queue));)
		survey_queue(sample, queue);
	for (const struct queue_summary *folds = queues_folded(&count); count--;) {
		sample->commands += folds[count].levels.commands;
		sample->unproven_events += folds[count].unproven_events;
	}
	queues_end_survey();
}

static struct backlog backlog_of(const struct sample *sample)
{
	uint64_t followed_bytes = PEEK(heap_accounts[ACCOUNT_COMMANDS].bytes);
	uint64_t finished_bytes = excess(followed_bytes, sample->measured_bytes);
	/* An event cannot keep more than the dearest kind of command takes. */
	uint64_t event_bytes =
		min_u64(finished_bytes, scale(sample->finished_events, trends_dearest_bytes(), 1));

	return (struct backlog){
		.event_bytes = event_bytes,
		.kept_bytes = finished_bytes - event_bytes,
		.unseen_bytes =
			excess(sample->measured_bytes, followed_bytes) + sample->estimated_bytes,
		.borrowed_bytes =
			min_u64(sample->estimated_bytes, PEEK(heap_accounts[ACCOUNT_DRIVER].bytes)),
	};
}

static void add_row(struct sample *sample, const struct census_row *row)
{
	const struct device *device = device_at(census_device(row));
	uint64_t bytes = row->now.bytes;

	if (device && device->has_own_memory && cause_is_storage(row->cause))
		sample->memory.device_bytes += bytes;
	if (row->place != &host_place)
		return;
	memory_add(&sample->memory, row->cause, bytes);
	sample->compiler_bytes += row->cause == OWNER_COMPILER ? bytes : 0;
	sample->context_bytes += row->cause == OWNER_CONTEXT ? bytes : 0;
	sample->kept_buffer_bytes +=
		row->cause == OWNER_DRIVER && cause_is_storage(row->key.cause) ? bytes : 0;
}

static void divide_resident(struct sample *sample, bool is_final)
{
	static uint64_t first_rest_bytes = UINT64_MAX;
	struct profile_memory *memory = &sample->memory;
	uint64_t allocated_bytes = memory_allocated_bytes(memory);

	memory->rss_bytes = sample->usage.rss_bytes;
	memory->file_bytes = sample->usage.file_bytes;

	uint64_t left_bytes = excess(memory->rss_bytes,
	                             memory->file_bytes + memory->clqmem_bytes + allocated_bytes);
	struct freed freed = freed_now(&sample->usage, is_final);

	memory->freed_bytes = min_u64(freed.bytes, left_bytes);
	memory->freed_unknown = freed.unknown;
	memory->rest_bytes = left_bytes - memory->freed_bytes;
	if (first_rest_bytes == UINT64_MAX)
		first_rest_bytes = freed.unknown ? left_bytes : memory->rest_bytes;
	memory->unattributed_bytes = excess(memory->rest_bytes, first_rest_bytes);
}

static void look(struct sample *sample)
{
	*sample = (struct sample){ .usage = process_usage(), .memory.time_ns = clock_now_ns() };

	/* First, so that no event which comes meanwhile is called finished. */
	uint64_t events = excess(object_totals(OBJECT_EVENT).live, PEEK(event_counts.unset));
	uint64_t seen_bytes = pages_mapped_bytes() + heap_total_bytes();

	survey_queues(sample);
	sample->finished_events = excess(events, sample->unproven_events);
	sample->backlog = backlog_of(sample);
	sample->memory.clqmem_bytes = pages_mapped_bytes();
	sample->unseen_bytes =
		excess(sample->usage.rss_bytes, sample->usage.file_bytes + seen_bytes);
	sample->unseen_data_bytes = excess(sample->usage.data_bytes, seen_bytes);
}

void sample_take(struct sample *sample, bool is_final, struct arena *arena)
{
	look(sample);
	if (trends_estimate(sample)) {
		look(sample);
		sample->has_news = true;
	}
	gauges_read(is_final ? GAUGING_LAST : GAUGING_ASIDE);
	sample->census = census_take(sample->backlog, arena);
	remainder_settle(&sample->census);
	census_tidy(&sample->census);
	for (size_t i = 0; i < sample->census.count; i++)
		add_row(sample, &sample->census.rows[i]);
	divide_resident(sample, is_final);
	/* The kernel's own peak lags behind. */
	highest_rss_bytes = max_u64(highest_rss_bytes, sample->usage.rss_bytes);
	sample->usage.peak_rss_bytes = max_u64(sample->usage.peak_rss_bytes, highest_rss_bytes);
	first_rss_bytes = first_rss_bytes ? first_rss_bytes : sample->usage.rss_bytes;
	trends_follow(sample);
	outside_follow(sample);
	blocking_find_calls();
	counter_raise(&phase_peak_rss_bytes, sample->memory.rss_bytes);
	/* The allocator keeps what a drained queue has freed, so the resident size stays about the
	 * same. The peak is the moment at which that memory was in use. */
	uint64_t used_bytes = sample->memory.rss_bytes - sample->memory.freed_bytes;
	uint64_t peak_used_bytes = peak.rss_bytes - peak.freed_bytes;

	if (used_bytes > peak_used_bytes ||
	    sample->memory.rss_bytes > peak.rss_bytes + peak.rss_bytes / 8 ||
	    (used_bytes + used_bytes / 100 > peak_used_bytes &&
	     sample->memory.pinned_bytes > peak.pinned_bytes))
		peak = sample->memory;
}

const struct profile_memory *sample_peak(void)
{
	return &peak;
}

uint64_t sample_first_rss_bytes(void)
{
	return first_rss_bytes;
}
