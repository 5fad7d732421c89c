/* With CLQMEM_TIMING: the time of each kernel, how busy each queue was, and their overlap. */
#include "text/sections.h"

#include <inttypes.h>

static uint64_t kernel_rank(const void *item)
{
	return ((const struct profile_kernel *)item)->device_ns;
}

static uint64_t queue_rank(const void *item)
{
	int64_t busy_ns = ((const struct profile_queue *)item)->busy_ns;

	return busy_ns > 0 ? (uint64_t)busy_ns : 0;
}

static void write_kernels(struct strbuf *out, const struct profile *profile)
{
	struct table table = { .align = "lrrrr" };
	const void *kernels[ROWS_SHOWN];
	size_t count = text_choose(kernels, ROWS_SHOWN, profile->kernels, profile->kernel_count,
	                           sizeof *profile->kernels, kernel_rank);

	if (!count)
		return;
	table_headings(&table, "kernel|timed launches|device time|each|each queued");
	for (size_t i = 0; i < count; i++) {
		const struct profile_kernel *kernel = kernels[i];
		uint64_t launches = kernel->timed_launches;

		if (!launches)
			continue;
		table_cell(&table, "%s", or_unknown(kernel->name));
		table_cell(&table, "%s", COUNT(launches));
		table_cell(&table, "%s", DURATION(kernel->device_ns));
		table_cell(&table, "%s", DURATION(kernel->device_ns / launches));
		table_cell(&table, "%s", DURATION(kernel->queued_ns / launches));
	}
	table_finish(&table, out);
	strbuf_puts(out, "\n");
}

static void overlap_cell(struct table *table, const struct profile_timing *timing, uint64_t queue)
{
	const struct profile_pair *most = NULL;

	for (size_t i = 0; i < timing->pair_count; i++) {
		const struct profile_pair *pair = &timing->pairs[i];

		if ((pair->first_queue == queue || pair->second_queue == queue) &&
		    pair->overlap_ns > (most ? most->overlap_ns : 0))
			most = pair;
	}
	if (most)
		table_cell(table, "%s with queue %" PRIu64 "%s", DURATION(most->overlap_ns),
		           most->first_queue == queue ? most->second_queue : most->first_queue,
		           most->crowded_ns > most->overlap_ns / 2 ? ", sharing a full device"
		                                                   : "");
	else
		table_cell(table, "%s", timing->pair_count < TIMING_PAIRS_MAX ? "none" : "-");
}

static void write_queues(struct strbuf *out, const struct profile *profile)
{
	struct table table = { .align = "lrrl" };
	const void *queues[ROWS_SHOWN];
	size_t count = text_choose(queues, ROWS_SHOWN, profile->queues, profile->queue_count,
	                           sizeof *profile->queues, queue_rank);

	table_headings(&table, "queue|busy|share|most overlap");
	for (size_t i = 0; i < count; i++) {
		const struct profile_queue *queue = queues[i];

		if (queue->busy_ns < 0)
			continue;
		table_cell(&table, "%" PRIu64 "%s%s", queue->id, queue->name ? " " : "",
		           queue->name ? queue->name : "");
		table_cell(&table, "%s", DURATION(queue_rank(queue)));
		table_cell(&table, "%" PRIu64 "%%",
		           scale(queue_rank(queue), 100, profile->timing.duration_ns));
		overlap_cell(&table, &profile->timing, queue->id);
	}
	table_finish(&table, out);
}

void text_timing(struct strbuf *out, const struct profile *profile)
{
	const struct profile_timing *timing = &profile->timing;

	if (!profile->settings.timing || !(timing->timed_commands || timing->untimed_commands))
		return;
	strbuf_puts(out, "\n");
	if (!timing->timed_commands) {
		layout_wrap(out, 2,
		            "No command was timed: the driver gives no times, or none was seen to "
		            "end.");
		return;
	}
	write_kernels(out, profile);
	write_queues(out, profile);
	if (timing->untimed_commands)
		layout_printf(out, 2, "  %s more command%s not timed, so these are lower bounds",
		              COUNT(timing->untimed_commands),
		              timing->untimed_commands == 1 ? " was" : "s were");
	else if (timing->late_commands)
		layout_printf(out, 2, "  overlaps are lower bounds: %s timed too late to compare",
		              COUNT(timing->late_commands));
	layout_wrap(out, 2, "  with timing, a command's bytes include those of an event");
}
