#include "monitor/trends.h"

#include "command/command.h"
#include "command/event.h"
#include "core/settings.h"
#include "kernel/program.h"
#include "memory/mapping.h"
#include "queue/registry.h"

#define SHALLOW 16
#define SHORTEST_RISE 64
#define SMALLEST_GROWTH_BYTES (4 * MIB)
#define OVERRULING_BYTES (32 * MIB)
/* A cache or a scratch area is a few blocks; memory for each command is many. */
#define FEWEST_BLOCKS 32
/* With less than this for each command, the hooks have seen nothing. */
#define BLIND_BYTES 64
#define EVENTS_IN_PASSING 8
#define BUILDS_IN_A_LOOP 16

/* The latest sample at which the queues were shallow, or had just drained. */
static struct {
	uint64_t pending;
	uint64_t driver_bytes;
	uint64_t driver_blocks;
	uint64_t unseen_bytes;
} shallow;

static struct {
	uint64_t pending;
	uint64_t commands;
	uint64_t bytes;
} estimate;

static struct {
	uint64_t unseen_bytes;
	uint64_t unseen_data_bytes;
} few_ranges;

/* The sample from which the driver's growth is counted. */
static struct {
	uint64_t handles;
	uint64_t events;
	uint64_t programs_made;
	uint64_t kept_bytes;
	uint64_t compile_bytes;
	uint64_t rss_bytes;
	uint64_t commands;
	uint64_t time_ns;
} balanced;

/* The latest stretch over which pending commands and their pins grew, and the sample that ends it.
 */
static struct {
	uint64_t allocated_bytes;
	uint64_t rss_bytes;
	uint64_t allocated_rise_bytes;
	uint64_t rss_rise_bytes;
} stretch;

static struct profile_growth growth;

uint64_t trends_dearest_bytes(void)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < COMMAND_TYPES; i++)
		bytes = max_u64(bytes, scale(tally_bytes(&command_tallies[i]), 1,
		                             tally_count(&command_tallies[i])));
	for (const struct kernel_stats *stats = kernel_stats_newest(); stats; stats = stats->older)
		bytes = max_u64(bytes, tally_mean_bytes(&stats->tally));
	return bytes;
}

/* A driver that visibly allocates in the call seldom does so elsewhere too, and may well be
 * compiling on a thread of its own. So it takes much more to overrule a measurement. */
static uint64_t unseen_per_command(const struct sample *sample, bool standing)
{
	const struct account *driver = &heap_accounts[ACCOUNT_DRIVER];
	uint64_t driver_bytes = excess(PEEK(driver->bytes), shallow.driver_bytes);
	uint64_t unseen_bytes = excess(sample->unseen_bytes, shallow.unseen_bytes);
	uint64_t rise = sample->pending - shallow.pending;
	bool blind = trends_dearest_bytes() < BLIND_BYTES;
	uint64_t least_bytes = blind ? SMALLEST_GROWTH_BYTES
	                             : max_u64(OVERRULING_BYTES, sample->measured_bytes / 2);

	if (driver_bytes >= least_bytes &&
	    excess(PEEK(driver->holders), shallow.driver_blocks) >= FEWEST_BLOCKS)
		return driver_bytes / rise;
	/* What the process takes while nothing is enqueued is no command's. Nor is it on the
	 * drivers that we know, whose commands really can cost nothing: NVIDIA's go into a ring. */
	return blind && !standing && 2 * sample->pending_on_unknown > sample->pending &&
	                       unseen_bytes >= least_bytes
	               ? unseen_bytes / rise
	               : 0;
}

static void apply_estimate(void)
{
	struct queue_summary summary;

	queues_begin_survey();
	for (struct queue *queue = NULL; (queue = queues_next(queue));) {
		queue_summarize(queue, &summary);
		if (summary.levels.pending >= max_u64(estimate.pending / 64, SHALLOW))
			POKE(queue->estimated_bytes, estimate.bytes);
	}
	queues_end_survey();
}

/* Only a rising depth gives a slope. While it stands still, a driver's thread may catch up. */
bool trends_estimate(const struct sample *sample)
{
	bool standing =
		sample->commands == estimate.commands && sample->pending >= estimate.pending;

	if (sample->pending <= max_u64(SHALLOW, shallow.pending) ||
	    sample->pending < estimate.pending / 2) {
		shallow.pending = estimate.pending = sample->pending;
		shallow.driver_bytes = PEEK(heap_accounts[ACCOUNT_DRIVER].bytes);
		shallow.driver_blocks = PEEK(heap_accounts[ACCOUNT_DRIVER].holders);
		shallow.unseen_bytes = sample->unseen_bytes;
		return false;
	}
	if (sample->pending < shallow.pending + SHORTEST_RISE ||
	    (sample->pending <= estimate.pending && !standing))
		return false;

	uint64_t bytes =
		max_u64(unseen_per_command(sample, standing), standing ? estimate.bytes : 0);
	bool changed = bytes != estimate.bytes;

	estimate.pending = sample->pending;
	estimate.commands = sample->commands;
	estimate.bytes = bytes;
	if (changed || bytes)
		apply_estimate();
	return changed;
}

uint64_t trends_unexplained_bytes(const struct sample *sample)
{
	return excess(sample->unseen_bytes, shallow.unseen_bytes + sample->estimated_bytes);
}

/* An array that was there all along may become resident as it is filled, but it is not new. */
uint64_t trends_range_growth_bytes(const struct sample *sample)
{
	return min_u64(excess(sample->unseen_bytes, few_ranges.unseen_bytes),
	               excess(sample->unseen_data_bytes, few_ranges.unseen_data_bytes));
}

static void follow_driver(const struct sample *sample)
{
	const struct profile_memory *memory = &sample->memory;
	uint64_t programs_made = PEEK(object_counts[OBJECT_PROGRAM].created);
	uint64_t kept_bytes = memory->driver_bytes;
	uint64_t handles = PEEK(mapping_counts.open) + PEEK(mapping_counts.released);

	for (enum object_kind kind = OBJECT_BUFFER; kind < OBJECT_KINDS; kind++)
		handles += object_totals(kind).live;
	if (handles > balanced.handles ||
	    sample->finished_events > balanced.events + EVENTS_IN_PASSING ||
	    kept_bytes + settings.profile.warn_bytes / 16 < balanced.kept_bytes) {
		balanced.handles = max_u64(handles, balanced.handles);
		balanced.events = max_u64(sample->finished_events, balanced.events);
		balanced.programs_made = programs_made;
		balanced.kept_bytes = kept_bytes;
		balanced.compile_bytes = sample->compiler_bytes;
		balanced.rss_bytes = memory->rss_bytes;
		balanced.commands = sample->commands;
		balanced.time_ns = memory->time_ns;
		growth = (struct profile_growth){ 0 };
		return;
	}

	uint64_t bytes = excess(kept_bytes, balanced.kept_bytes);

	/* Compiling is a one-off, unless programs keep coming and going. */
	if (programs_made >= balanced.programs_made + BUILDS_IN_A_LOOP && sample->pending)
		return;
	if (programs_made >= balanced.programs_made + BUILDS_IN_A_LOOP)
		bytes += excess(sample->compiler_bytes, balanced.compile_bytes);
	growth.steps += bytes > growth.driver_bytes + growth.driver_bytes / 32;
	growth.largest_step_bytes =
		max_u64(growth.largest_step_bytes, excess(bytes, growth.driver_bytes));
	growth.driver_bytes = bytes;
	growth.rss_bytes = excess(memory->rss_bytes, balanced.rss_bytes);
	growth.commands = sample->commands - balanced.commands;
	growth.duration_ns = memory->time_ns - balanced.time_ns;
}

/* A driver may allocate far more than it touches, and the allocator may have free pages to give. */
static void follow_stretch(const struct profile_memory *memory)
{
	uint64_t allocated_bytes = memory->command_bytes + memory->pinned_bytes;
	uint64_t rise_bytes = excess(allocated_bytes, stretch.allocated_bytes);

	if (rise_bytes && rise_bytes < max_u64(MIB, allocated_bytes / 8) && stretch.rss_bytes)
		return;
	if (rise_bytes && stretch.rss_bytes) {
		stretch.allocated_rise_bytes = rise_bytes;
		stretch.rss_rise_bytes = excess(memory->rss_bytes, stretch.rss_bytes);
	}
	stretch.allocated_bytes = allocated_bytes;
	stretch.rss_bytes = memory->rss_bytes;
}

uint64_t trends_taken_bytes(uint64_t allocated_bytes)
{
	return min_u64(allocated_bytes, scale(allocated_bytes, stretch.rss_rise_bytes,
	                                      stretch.allocated_rise_bytes));
}

void trends_follow(const struct sample *sample)
{
	const struct profile_settings *limits = &settings.profile;
	uint64_t range_bytes = PEEK(event_counts.range_bytes);

	follow_stretch(&sample->memory);
	if (range_bytes <= limits->warn_bytes / 8) {
		few_ranges.unseen_bytes = sample->unseen_bytes;
		few_ranges.unseen_data_bytes = sample->unseen_data_bytes;
	}
	/* What a driver has during a build, or while commands are pending, may yet be given back.
	 */
	if (PEEK(programs_building))
		return;
	if (sample->pending <= SHALLOW ||
	    (sample->pending <= limits->warn_commands / 16 && !sample->estimated_bytes &&
	     sample->commands - balanced.commands > 64 * sample->pending))
		follow_driver(sample);
}

struct profile_growth trends_driver_growth(void)
{
	return growth;
}
