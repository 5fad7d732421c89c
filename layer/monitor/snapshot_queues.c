/* The profile's queues, and their batches. */
#include "base/sort.h"
#include "kernel/kernel_stats.h"
#include "monitor/snapshot.h"
#include "monitor/trends.h"
#include "queue/levels.h"
#include "queue/pin.h"

/* Past this many rows, queues with nothing pending are shown as one. */
#define ROWS_LISTED 256
#define ROWS_MAX 512
#define BATCH_SITES_MAX (2 * QUEUE_SITES + 2)

struct listing {
	struct profile *profile;
	const struct sample *sample;
	struct arena *arena;
	struct queue rest;
};

static uint64_t share_rank(const void *item)
{
	return ((const struct profile_share *)item)->launches;
}

static void describe_shares(const struct listing *listing, const struct queue *queue,
                            struct profile_batch *batch)
{
	batch->shares = arena_array(listing->arena, QUEUE_SHARES, sizeof *batch->shares);
	for (size_t i = 0; batch->shares && i < QUEUE_SHARES; i++) {
		const struct kernel_stats *stats = queue->shares[i].kernel;
		uint64_t launches = excess(sum_of(&queue->shares[i].launches),
		                           PEEK(queue->shares[i].before_batch));

		if (stats && launches && stats->index < listing->profile->kernel_count)
			batch->shares[batch->share_count++] =
				(struct profile_share){ stats->index, launches };
	}
	sort_by_rank(batch->shares, batch->share_count, sizeof *batch->shares, share_rank);
}

/* The sample gives the sites' proportions; the totals are known. */
static void add_sites(struct profile_batch *batch, const char *role, const struct queue_site *sites,
                      uint64_t count, uint64_t bytes)
{
	struct profile_site *first = &batch->sites[batch->site_count];
	struct queue_site sampled = { 0 };
	size_t added = 0;

	for (size_t i = 0; i < QUEUE_SITES; i++) {
		sampled.count += sites[i].count;
		sampled.bytes += sites[i].bytes;
	}
	for (size_t i = 0; i < QUEUE_SITES && sites[i].site; i++)
		first[added++] = (struct profile_site){
			.id = sites[i].site->id,
			.role = role,
			.count = scale(count, sites[i].count, sampled.count),
			.bytes = sampled.bytes ? scale(bytes, sites[i].bytes, sampled.bytes)
			                       : scale(bytes, sites[i].count, sampled.count),
			.sampled = true,
		};
	sort_by_rank(first, added, sizeof *first, site_rank);
	batch->site_count += added;
}

static void add_site(struct profile_batch *batch, const char *role, const struct site *site,
                     uint64_t count, uint64_t bytes)
{
	if (site)
		batch->sites[batch->site_count++] = (struct profile_site){
			.id = site->id, .role = role, .count = count, .bytes = bytes
		};
}

static void describe_batch(const struct listing *listing, const struct queue *queue,
                           const struct levels *levels, struct profile_batch *batch)
{
	const struct sample *sample = listing->sample;
	uint64_t stuck_since_ns = PEEK(queue->stuck_since_ns);
	bool polled = queue->polled_flushed == PEEK(queue->flushed) + 1;
	struct queue_site pinned[QUEUE_SITES] = { 0 };

	*batch = (struct profile_batch){
		.serial = PEEK(queue->id) << 32 | (uint32_t)queue->batch_serial,
		.commands = levels->commands - queue->batch_start,
		.pending = levels->pending,
		.pending_bytes = levels->pending_bytes,
		.pinned_buffers = queue->pins,
		.pinned_host_bytes = queue->pinned_host_bytes,
		.growth_bytes_per_s = queue->growth_bytes_per_s,
		.taken_bytes_per_s = trends_taken_bytes(queue->growth_bytes_per_s),
		.unexplained_bytes = scale(trends_unexplained_bytes(sample), levels->pending,
		                           max_u64(sample->pending, levels->pending)),
		.blocked = levels->blocked,
		.blocked_wait_ns =
			stuck_since_ns ? excess(sample->memory.time_ns, stuck_since_ns) : 0,
		.polls = polled ? queue->polls : 0,
		.polled_ns = polled ? queue->latest_poll_ns - queue->first_poll_ns : 0,
		.sites = arena_array(listing->arena, BATCH_SITES_MAX, sizeof *batch->sites),
	};
	describe_shares(listing, queue, batch);
	if (!batch->sites)
		return;
	pins_by_site(queue, pinned);
	add_sites(batch, ROLE_ENQUEUED, queue->batch_sites,
	          max_u64(levels->pending, levels->unflushed), levels->pending_bytes);
	add_sites(batch, ROLE_MADE, pinned, queue->pins, queue->pinned_bytes);
	add_site(batch, ROLE_GATE, queue->gate_site, levels->blocked, levels->pending_bytes);
	add_site(batch, ROLE_POLLED, polled ? queue->poll_site : NULL, batch->polls, 0);
}

/* An estimate is kept out of the peak as it is taken, since a later one may be better. */
static void add_row(const struct listing *listing, const struct queue *queue,
                    const struct levels *levels)
{
	struct profile *profile = listing->profile;
	struct profile_queue *row = &profile->queues[profile->queue_count++];
	const struct queue_peaks *peaks = &queue->peaks;
	const struct queue_waits *waits = &queue->waits;
	uint64_t peak_held_bytes = peaks->held_bytes + peaks->pending * queue->estimated_bytes;

	*row = (struct profile_queue){
		.id = PEEK(queue->id),
		.name = queue->name[0] ? arena_copy(listing->arena, queue->name) : NULL,
		.device = queue->device->name,
		.platform = queue->device->platform,
		.folded = queue->folded,
		.out_of_order = queue->out_of_order,
		.released = queue->released,
		.submission = queue->device->submission,
		.throttles = queue->device->throttles,
		.commands = tally_count(&queue->tally),
		.flushes = PEEK(queue->flushes),
		.waits = waits->count,
		.depth = levels->depth,
		.unflushed = levels->unflushed,
		.held_bytes = levels->held_bytes,
		.pinned_bytes = levels->pinned_bytes,
		.peak_depth = max_u64(peaks->depth, levels->depth),
		.peak_unflushed = max_u64(PEEK(queue->peak_unflushed), levels->unflushed),
		.peak_held_bytes = max_u64(peak_held_bytes, levels->held_bytes),
		.peak_pinned_bytes = peaks->pinned_bytes,
		.mapped_bytes = levels->mapped_bytes,
		.peak_mapped_bytes = max_u64(peaks->mapped_bytes, levels->mapped_bytes),
		.bytes_per_command = tally_mean_bytes(&queue->tally) + queue->estimated_bytes,
		.depth_basis = levels->depth > peaks->depth ? levels->basis : peaks->depth_basis,
		.bytes_basis = queue->estimated_bytes ? BYTES_ESTIMATE : BYTES_MEASURED,
		.bytes_incomplete = queue->device->uses_gem && !PEEK(heap_sees_gem),
		.checkpoint_stride = peaks->stride,
		.wait_ns = waits->wall_ns,
		.wait_cpu_ns = scale(waits->wall_ns, waits->timed_cpu_ns, waits->timed_wall_ns),
		.wait_cpu_sampled = waits->timed_wall_ns < waits->wall_ns,
		.enqueue_blocked_ns = PEEK(queue->enqueue_blocked_ns),
		.enqueue_blocked_depth = waits->enqueue_ns ? (uint64_t)(waits->enqueue_depth_ns /
		                                                        (double)waits->enqueue_ns)
		                                           : 0,
		.limit_waits = waits->limit_count,
		.limit_wait_ns = waits->limit_ns,
		.limit_stalls = waits->limit_stalls,
		.busy_ns = PROFILE_UNKNOWN,
	};
	if (levels->pending || levels->unflushed || levels->pinned_bytes)
		describe_batch(listing, queue, levels, &row->batch);
}

static void list_queue(struct queue *queue, void *data)
{
	struct listing *listing = data;
	size_t rows = listing->profile->queue_count;

	lock_take(&queue->lock);

	struct levels levels = queue_levels(queue);

	if (rows < ROWS_LISTED || (levels.pending && rows < ROWS_MAX)) {
		add_row(listing, queue, &levels);
	} else {
		bool is_first = !listing->rest.device;

		queue_fold(&listing->rest, queue);
		listing->rest.folded -= is_first;
		listing->rest.id = PEEK(queue->id);
		listing->rest.device = queue->device;
	}
	lock_drop(&queue->lock);
}

static uint64_t oldest_first(const void *item)
{
	return UINT64_MAX - ((const struct profile_queue *)item)->id;
}

void snapshot_queues(struct profile *profile, const struct sample *sample, struct arena *arena)
{
	struct listing listing = { profile, sample, arena, { 0 } };

	profile->queues = arena_array(arena, ROWS_MAX + 1, sizeof *profile->queues);
	if (!profile->queues)
		return;
	queues_each(list_queue, &listing);
	if (listing.rest.device)
		add_row(&listing, &listing.rest, &(struct levels){ 0 });
	sort_by_rank(profile->queues, profile->queue_count, sizeof *profile->queues, oldest_first);
}
