#include "queue/summary.h"

#include "queue/observe.h"

#include <string.h>

void queue_summarize(struct queue *queue, struct queue_summary *summary)
{
	const struct counts *counts = &queue->counts;

	lock_take(&queue->lock, RANK_QUEUE);

	struct levels levels = queue_levels(queue);

	*summary = (struct queue_summary){
		.id = PEEK(queue->id),
		.device = queue->device,
		.site = queue->site,
		.out_of_order = queue->progress.out_of_order,
		.released = queue->released,
		.levels = levels,
		.peaks = queue->peaks,
		.waits = queue->waits.times,
		.limit = queue->limit,
		.measured_commands = tally_measured_count(&counts->tally),
		.measured_bytes = tally_measured_bytes(&counts->tally),
		.estimated_bytes = PEEK(queue->estimated_bytes),
		.flushes = PEEK(counts->flushes),
		.unproven_events = min_u64(levels.bound, sum_of(&counts->events)),
		.blocked_ns = PEEK(counts->blocked_ns),
		.stride = queue->checkpoints.longest_stride,
		.peak_bound = max_u64(queue->progress.peak_bound, levels.bound),
		.peak_unflushed = max_u64(PEEK(counts->peak_unflushed), levels.unflushed),
		.peak_pinned_bytes =
			max_u64(PEEK(queue->pins.peak_bytes), queue->peaks.pinned_bytes),
		.peak_mapped_bytes = max_u64(queue->costs.peak_mapped_bytes, levels.mapped_bytes),
		.batch_serial = PEEK(queue->batch.serial),
		.batch_commands = levels.commands - queue->batch.start,
		.growth_bytes_per_s = queue->batch.growth_bytes_per_s,
		.stuck_since_ns = PEEK(queue->waits.stuck_since_ns),
	};
	memcpy(summary->name, queue->name, sizeof queue->name);
	if (queue->polls.flushed == PEEK(counts->flushed))
		summary->polls = queue->polls;
	lock_drop(&queue->lock);
	peaks_raise(&summary->peaks, &levels, summary->peaks.blocked_ns);
}

void summary_merge(struct queue_summary *into, const struct queue_summary *from)
{
#define ADD(member) (into->member += from->member)
#define RAISE(member) (into->member = into->member > from->member ? into->member : from->member)
	if (!into->device) {
		*into = *from;
		return;
	}
	into->folded = max_u64(into->folded, 1) + max_u64(from->folded, 1);
	into->id = min_u64(into->id, from->id);
	into->out_of_order |= from->out_of_order;
	into->released &= from->released;
	if (strcmp(into->name, from->name) != 0)
		into->name[0] = '\0';
	peaks_raise_depth(&into->peaks, from->peaks.depth, from->peaks.depth_basis);
	ADD(levels.commands), ADD(levels.unflushed), ADD(levels.bound), ADD(levels.pending);
	ADD(levels.depth), ADD(levels.blocked), ADD(levels.held_bytes), ADD(levels.pending_bytes);
	ADD(levels.estimated_bytes), ADD(levels.pins), ADD(levels.pinned_bytes);
	ADD(levels.pinned_host_bytes), ADD(levels.mapped_bytes), RAISE(levels.basis);
	ADD(waits.count), ADD(waits.wall_ns), ADD(waits.timed_wall_ns), ADD(waits.timed_cpu_ns);
	ADD(limit.waits), ADD(limit.wait_ns), ADD(limit.stalls);
	ADD(measured_commands), ADD(measured_bytes), ADD(flushes), ADD(unproven_events);
	ADD(blocked_ns), ADD(batch_commands), ADD(growth_bytes_per_s);
	RAISE(peaks.pending), RAISE(peaks.held_bytes), RAISE(estimated_bytes), RAISE(stride);
	RAISE(peak_bound), RAISE(peak_unflushed), RAISE(peak_pinned_bytes),
		RAISE(peak_mapped_bytes);
}
