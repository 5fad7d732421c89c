/* The profile's queues, and their batches. */
#include "base/sort.h"
#include "base/top.h"
#include "command/refusal.h"
#include "heap/nodes.h"
#include "kernel/kernel_stats.h"
#include "monitor/snapshot.h"
#include "monitor/trends.h"
#include "queue/registry.h"
#include "stack/site.h"

/* Past this many rows, the queues that weigh least are shown as one. */
#define ROWS_LISTED 256
#define KERNELS_PER_BATCH 32
#define SITES_PER_ROLE 8

struct listing {
	struct profile *profile;
	const struct sample *sample;
	struct arena *arena;
};

struct row {
	struct queue *queue; /* NULL for many */
	struct queue_summary summary;
	struct top kernels;
};

static bool has_batch(const struct levels *levels)
{
	return levels->pending || levels->unflushed || levels->pinned_bytes;
}

/* `batch` is 0 for shares that are counted in none. Gives the sum of all in `total`. */
static struct top heaviest_shares(const struct listing *listing, const struct shares *shares,
                                  uint64_t batch, size_t most, struct amount *total)
{
	struct top top = top_start(listing->arena, most);

	for (struct share *share = shares->newest; share; share = share->older) {
		uint64_t count = share_in_batch(share, batch);

		total->count += count;
		total->bytes += PEEK(share->bytes);
		if (count)
			top_offer(&top, share, count + PEEK(share->bytes));
	}
	top_sort(&top);
	return top;
}

static struct kernel_stats *kernel_of(struct top_item item)
{
	return (struct kernel_stats *)((const struct share *)item.item)->key;
}

static void choose_kernels(const struct listing *listing, struct row *row)
{
	row->kernels =
		heaviest_shares(listing, &row->queue->batch.kernels, row->summary.batch_serial,
	                        KERNELS_PER_BATCH, &(struct amount){ 0 });
	for (size_t i = 0; i < row->kernels.count; i++)
		kernel_of(row->kernels.items[i])->in_batch = true;
}

static void describe_shares(const struct listing *listing, const struct row *row,
                            struct profile_batch *batch)
{
	batch->shares = arena_array(listing->arena, row->kernels.count, sizeof *batch->shares);
	for (size_t i = 0; batch->shares && i < row->kernels.count; i++) {
		struct top_item item = row->kernels.items[i];

		if (kernel_of(item)->listed < listing->profile->kernel_count)
			batch->shares[batch->share_count++] =
				(struct profile_share){ kernel_of(item)->listed, item.weight };
	}
}

static void add_site(struct profile_batch *batch, const char *role, const struct site *site,
                     struct amount amount, uint64_t weight)
{
	if (site)
		batch->sites[batch->site_count++] = (struct profile_site){
			.id = site->id,
			.role = role,
			.count = amount.count,
			.bytes = amount.bytes,
			.sampled = weight > 1,
			.count_error = 2 * square_root(amount.count * excess(weight, 1)),
		};
}

/* The sample gives the sites' proportions; the totals are known. */
static void add_sites(const struct listing *listing, struct profile_batch *batch, const char *role,
                      const struct shares *shares, uint64_t serial, struct amount total,
                      uint64_t weight)
{
	struct amount sampled = { 0 };
	struct top top = heaviest_shares(listing, shares, serial, SITES_PER_ROLE, &sampled);

	for (size_t i = 0; i < top.count; i++) {
		const struct share *share = top.items[i].item;
		uint64_t count = share_in_batch(share, serial);
		struct amount part = {
			scale(total.count, count, sampled.count),
			sampled.bytes ? scale(total.bytes, PEEK(share->bytes), sampled.bytes)
				      : scale(total.bytes, count, sampled.count),
		};

		add_site(batch, role, share->key, part,
		         sampled.count == total.count ? weight : max_u64(weight, 2));
	}
}

static void describe_batch(const struct listing *listing, const struct row *row,
                           struct profile_batch *batch)
{
	const struct sample *sample = listing->sample;
	const struct queue_summary *summary = &row->summary;
	const struct levels *levels = &summary->levels;
	struct queue *queue = row->queue;

	*batch = (struct profile_batch){
		.serial = summary->id << 32 | (uint32_t)summary->batch_serial,
		.commands = summary->batch_commands,
		.pending = levels->pending,
		.pending_bytes = levels->pending_bytes,
		.pinned_buffers = levels->pins,
		.pinned_host_bytes = levels->pinned_host_bytes,
		.awaited_buffers = levels->awaited_pins,
		.pins_grow = !queue || PEEK(queue->pins.is_growing) || levels->awaited_pins,
		.growth_bytes_per_s = summary->growth_bytes_per_s,
		.taken_bytes_per_s = trends_taken_bytes(summary->growth_bytes_per_s),
		.unexplained_bytes = scale(trends_unexplained_bytes(sample), levels->pending,
		                           max_u64(sample->pending, levels->pending)),
		.blocked = levels->blocked,
		.blocked_wait_ns = summary->stuck_since_ns
		                           ? excess(sample->memory.time_ns, summary->stuck_since_ns)
		                           : 0,
		.polls = summary->polls.count,
		.polled_ns = summary->polls.latest_ns - summary->polls.first_ns,
		.sites = arena_array(listing->arena, 2 * SITES_PER_ROLE + 5, sizeof *batch->sites),
	};
	if (!batch->sites || !queue)
		return;
	describe_shares(listing, row, batch);
	add_sites(listing, batch, ROLE_ENQUEUED, &queue->batch.sites, summary->batch_serial,
	          (struct amount){ max_u64(levels->pending, levels->unflushed),
	                           levels->pending_bytes },
	          PEEK(queue->batch.heaviest_sample));
	add_sites(listing, batch, ROLE_MADE, &queue->pins.sites, 0,
	          (struct amount){ levels->pins - levels->awaited_pins,
	                           levels->pinned_bytes - levels->awaited_bytes },
	          1);
	add_site(batch, ROLE_MADE, levels->awaited_bytes ? queue->pins.awaited_site : NULL,
	         (struct amount){ levels->awaited_pins, levels->awaited_bytes }, 1);
	add_site(batch, ROLE_STUCK, summary->stuck_since_ns ? queue->waits.stuck_site : NULL,
	         (struct amount){ 1, 0 }, 1);
	add_site(batch, ROLE_CANCELLED, levels->blocked ? refusal_latest_cancel() : NULL,
	         (struct amount){ 1, 0 }, 1);
	add_site(batch, ROLE_GATE, levels->blocked ? gates_site(&queue->gates) : NULL,
	         (struct amount){ levels->blocked, levels->pending_bytes }, 1);
	add_site(batch, ROLE_POLLED, summary->polls.site, (struct amount){ batch->polls, 0 }, 1);
}

/* One word stands for both the depth and its peak, so it is the weaker of the two. */
static void describe_depth(struct profile_queue *out, const struct queue_summary *summary)
{
	const struct levels *levels = &summary->levels;
	const struct peaks *peaks = &summary->peaks;

	out->depth_basis = levels->basis > peaks->depth_basis ? levels->basis : peaks->depth_basis;
	out->depth = out->depth_basis == DEPTH_UPPER_BOUND ? levels->bound : levels->depth;
	out->peak_depth_bound = max_u64(summary->peak_bound, peaks->depth);
	out->peak_depth =
		out->depth_basis == DEPTH_UPPER_BOUND ? out->peak_depth_bound : peaks->depth;
}

static void add_row(const struct listing *listing, const struct row *row)
{
	struct profile *profile = listing->profile;
	struct profile_queue *out = &profile->queues[profile->queue_count++];
	const struct queue_summary *summary = &row->summary;
	const struct driver *driver = summary->device->driver;
	const struct levels *levels = &summary->levels;
	const struct peaks *peaks = &summary->peaks;
	const struct wait_times *waits = &summary->waits;

	*out = (struct profile_queue){
		.id = summary->id,
		.name = summary->name[0] ? summary->name : NULL,
		.device = summary->device->name,
		.platform = summary->device->platform,
		.folded = summary->folded,
		.out_of_order = summary->out_of_order,
		.released = summary->released,
		.submission = driver->submission,
		.throttles = driver->throttles,
		.commands = levels->commands,
		.flushes = summary->flushes,
		.waits = waits->count,
		.unflushed = levels->unflushed,
		.held_bytes = levels->held_bytes,
		.pinned_bytes = levels->pinned_bytes,
		.peak_unflushed = summary->peak_unflushed,
		.peak_held_bytes = peaks->held_bytes + peaks->pending * summary->estimated_bytes,
		.peak_pinned_bytes = summary->peak_pinned_bytes,
		.mapped_bytes = levels->mapped_bytes,
		.peak_mapped_bytes = summary->peak_mapped_bytes,
		.bytes_per_command = scale(summary->measured_bytes, 1, summary->measured_commands) +
		                     summary->estimated_bytes,
		.bytes_basis = summary->estimated_bytes ? BYTES_ESTIMATE : BYTES_MEASURED,
		.bytes_incomplete = driver->uses_gem && !PEEK(heap_sees_gem),
		.checkpoint_stride = summary->stride,
		.wait_ns = waits->wall_ns,
		.wait_cpu_ns = scale(waits->wall_ns, waits->timed_cpu_ns, waits->timed_wall_ns),
		.wait_cpu_sampled = waits->timed_wall_ns < waits->wall_ns,
		.enqueue_blocked_ns = summary->blocked_ns,
		.enqueue_blocked_depth = peaks->blocked_ns ? (uint64_t)(peaks->blocked_depth_ns /
		                                                        (double)peaks->blocked_ns)
		                                           : 0,
		.limit_waits = summary->limit.waits,
		.limit_wait_ns = summary->limit.wait_ns,
		.limit_stalls = summary->limit.stalls,
		.busy_ns = PROFILE_UNKNOWN,
	};
	describe_depth(out, summary);
	if (has_batch(levels))
		describe_batch(listing, row, &out->batch);
}

/* A command counts as a kilobyte, about what one takes where a driver keeps it. A wait that is
 * stuck and a poll that is fruitless are faults at any size. */
static uint64_t weight_of(const struct queue_summary *summary)
{
	const struct levels *levels = &summary->levels;

	return summary->peaks.held_bytes + summary->peak_pinned_bytes +
	       KIB * (summary->peaks.pending + summary->peak_unflushed) +
	       4 * (levels->pending_bytes + levels->pinned_bytes +
	            KIB * max_u64(levels->pending, levels->unflushed)) +
	       (summary->stuck_since_ns || summary->polls.count ? GIB : 0);
}

/* Gives the rows that are kept. Those that are not go into `rest`. */
static struct top choose_rows(struct arena *arena, struct queue_summary *rest)
{
	struct top top = top_start(arena, ROWS_LISTED);
	struct row *row = NULL;

	for (struct queue *queue = NULL; (queue = queues_next(queue));) {
		if (!row && !(row = arena_array(arena, 1, sizeof *row)))
			break;
		row->queue = queue;
		queue_summarize(queue, &row->summary);
		row = top_offer(&top, row, weight_of(&row->summary));
		if (row)
			summary_merge(rest, &row->summary);
	}
	return top;
}

static void add_summary(const struct listing *listing, const struct queue_summary *summary)
{
	struct row *row = summary->device ? arena_array(listing->arena, 1, sizeof *row) : NULL;

	if (row) {
		row->summary = *summary;
		add_row(listing, row);
	}
}

static uint64_t oldest_first(const void *item)
{
	return UINT64_MAX - ((const struct profile_queue *)item)->id;
}

void snapshot_queues(struct profile *profile, const struct sample *sample, struct arena *arena)
{
	struct listing listing = { profile, sample, arena };
	struct queue_summary rest = { 0 };
	size_t fold_count;

	queues_begin_survey();

	const struct queue_summary *folds = queues_folded(&fold_count);
	struct top top = choose_rows(arena, &rest);

	for (size_t i = 0; i < top.count; i++) {
		struct row *row = top.items[i].item;

		top.items[i].weight = UINT64_MAX - row->summary.id;
		if (has_batch(&row->summary.levels))
			choose_kernels(&listing, row);
	}
	top_sort(&top);
	snapshot_kernels(profile, arena);
	profile->queues = arena_array(arena, top.count + fold_count + 1, sizeof *profile->queues);
	if (profile->queues) {
		for (size_t i = 0; i < fold_count; i++)
			add_summary(&listing, &folds[i]);
		for (size_t i = 0; i < top.count; i++)
			add_row(&listing, top.items[i].item);
		add_summary(&listing, &rest);
	}
	queues_end_survey();
	sort_by_rank(profile->queues, profile->queue_count, sizeof *profile->queues, oldest_first);
}
