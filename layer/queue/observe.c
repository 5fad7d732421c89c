#include "queue/observe.h"

#include "core/settings.h"
#include "heap/scope.h"
#include "os/clock.h"

/* Before any queue is this deep, the monitor's own ticks are samples enough. */
#define SAMPLED_DEPTH 300
#define FRESH_NS (20 * MILLISECOND_NS)

_Atomic uint64_t phase_peak_held_bytes;

/* Whether the checkpoints tell the depth. They do not after a command has been cancelled. */
static bool is_sampled(const struct queue *queue)
{
	const struct progress *progress = &queue->progress;

	return !progress->out_of_order && queue->device->pollable && !queue->released &&
	       PEEK(progress->proven) >= PEEK(progress->passed);
}

/* Only a poll lowers the depth where few frees are seen: with CLQMEM_TIMING, whose events keep
 * commands from being freed, and where few commands are followed. */
static bool is_stale(const struct queue *queue)
{
	return (settings.profile.timing || PEEK(queue->costs.coarse_bytes)) &&
	       clock_now_ns() > queue->batch.polled_ns + FRESH_NS;
}

/* The commands that nothing has shown to have ended, by proof or by sample. */
static struct amount unended_of(const struct queue *queue, struct mark now)
{
	struct mark passed = progress_passed(&queue->progress);
	uint64_t bound = progress_bound(&queue->progress, now.commands);
	struct amount unended = queue->progress.out_of_order && !queue->released
	                                ? checkpoints_pending(&queue->checkpoints, now, passed)
	                                : mark_since(now, passed);

	if (unended.count > bound)
		unended = (struct amount){ bound, scale(unended.bytes, bound, unended.count) };
	return unended;
}

static uint64_t alive_of(const struct queue *queue, struct mark now)
{
	return PEEK(queue->account->bytes) + excess(now.bytes, PEEK(queue->costs.followed_bytes));
}

void queue_note_poll(struct queue *queue)
{
	struct mark now = queue_mark(queue);

	batch_note_poll(
		&queue->batch,
		is_sampled(queue) ? excess(unended_of(queue, now).bytes, alive_of(queue, now)) : 0);
}

/* There are two views of held memory. The bytes of commands not known to have ended are exact, but
 * stale, and blind to what the driver keeps. The followed blocks see frees and leaks, but each
 * stands for many commands. So the second decides only where they differ by more than its grain.
 * While the host waits or idles, and once the queue is released, frees are all that is seen. */
static void weigh(const struct queue *queue, struct mark now, struct levels *levels)
{
	struct amount unended = unended_of(queue, now);
	uint64_t alive_bytes = alive_of(queue, now);
	uint64_t expected_bytes = excess(unended.bytes, queue->batch.freed_early_bytes);
	uint64_t grain_bytes =
		3 * max_u64(HEAP_SAMPLE_BYTES, PEEK(queue->costs.coarse_bytes)) + alive_bytes / 64;

	levels->pending = unended.count;
	levels->pending_bytes = min_u64(alive_bytes, unended.bytes);
	/* Out of order, the first view is only a sample too, and a coarser one. */
	bool is_exact = !queue->progress.out_of_order || !levels->bound;

	levels->held_bytes = alive_bytes > unended.bytes + (is_exact ? grain_bytes : 0)
	                             ? alive_bytes
	                             : levels->pending_bytes;
	if (queue->released)
		levels->pending = scale(unended.count, levels->pending_bytes, unended.bytes);
	else if (alive_bytes + grain_bytes < expected_bytes && !queue->device->driver->frees_early)
		levels->pending = scale(unended.count, alive_bytes, expected_bytes);
	levels->pending = max_u64(levels->pending, levels->blocked);
	levels->estimated_bytes = levels->pending * PEEK(queue->estimated_bytes);

	uint64_t unseen_bytes = levels->estimated_bytes;

	if (levels->pending && queue->costs.latest_one_off > PEEK(queue->progress.passed))
		unseen_bytes += queue->costs.one_offs * tally_mean_bytes(&queue->counts.tally);
	levels->pending_bytes += unseen_bytes;
	levels->held_bytes += unseen_bytes;
}

/* A driver need not call back for a command that fails. */
static void add_awaited(const struct queue *queue, struct levels *levels)
{
	uint64_t bytes = levels->bound ? PEEK(queue->pins.awaited_bytes) : 0;

	if (!PEEK(queue->pins.callbacks_release)) {
		levels->unproven_bytes = bytes;
		return;
	}
	levels->awaited_pins = bytes ? PEEK(queue->pins.awaited_count) : 0;
	levels->awaited_bytes = bytes;
	levels->pins += levels->awaited_pins;
	levels->pinned_bytes += bytes;
	levels->pinned_host_bytes += queue->device->has_own_memory ? 0 : bytes;
}

struct levels queue_levels(const struct queue *queue)
{
	struct mark now = queue_mark(queue);
	struct levels levels = {
		.commands = now.commands,
		.unflushed = excess(now.commands, PEEK(queue->counts.flushed)),
		.bound = progress_bound(&queue->progress, now.commands),
		.pins = PEEK(queue->pins.count),
		.pinned_bytes = PEEK(queue->pins.bytes),
		.pinned_host_bytes = PEEK(queue->pins.host_bytes),
	};

	HOLDS_LOCK(RANK_QUEUE);
	levels.blocked = min_u64(levels.bound, gates_blocked(&queue->gates, now.commands));
	weigh(queue, now, &levels);
	add_awaited(queue, &levels);
	if (queue->node_account)
		levels.mapped_bytes =
			excess(PEEK(queue->node_account->bytes), queue->costs.first_mapped_bytes);
	levels.basis = levels.bound == levels.blocked          ? DEPTH_EXACT
	               : is_sampled(queue) && !is_stale(queue) ? DEPTH_SAMPLED
	                                                       : DEPTH_UPPER_BOUND;
	levels.depth = levels.basis == DEPTH_SAMPLED ? levels.pending : levels.bound;
	INVARIANT(levels.blocked <= levels.pending && levels.pending <= levels.bound);
	INVARIANT(levels.pending_bytes <= levels.held_bytes);
	return levels;
}

static struct levels raise_peaks(struct queue *queue)
{
	struct levels levels = queue_levels(queue);

	peaks_raise(&queue->peaks, &levels, PEEK(queue->counts.blocked_ns));
	queue->peaks.pinned_bytes = max_u64(queue->peaks.pinned_bytes, levels.pinned_bytes);
	counter_raise(&phase_peak_held_bytes, levels.held_bytes);
	return levels;
}

void queue_raise_peaks(struct queue *queue)
{
	lock_take(&queue->lock, RANK_QUEUE);
	raise_peaks(queue);
	lock_drop(&queue->lock);
}

static bool ring_alarms(struct queue *queue, const struct levels *levels, enum alarm_step step)
{
	static struct alarm deepest;
	static struct alarm all_queues;
	const struct profile_settings *limits = &settings.profile;
	const uint64_t figures[][2] = {
		{ levels->unflushed, limits->warn_commands },
		{ levels->pending, limits->warn_commands },
		{ levels->blocked, limits->warn_commands },
		{ levels->pending_bytes + levels->pinned_bytes, limits->warn_bytes },
		{ levels->pinned_bytes, limits->warn_bytes },
	};
	uint64_t total_bytes = PEEK(heap_accounts[ACCOUNT_COMMANDS].bytes) + PEEK(all_pinned_bytes);
	bool rings = alarm_at_high(&deepest, levels->pending, SAMPLED_DEPTH, STEP_LARGE);

	rings |= alarm_rings(&all_queues, total_bytes, limits->warn_bytes,
	                     step == STEP_LARGE ? STEP_LARGE : STEP_SMALL);
	_Static_assert(ARRAY_LENGTH(figures) == ARRAY_LENGTH(queue->alarms), "an alarm for each");
	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++)
		rings |= alarm_rings(&queue->alarms[i], figures[i][0], figures[i][1], step);
	return rings;
}

struct levels queue_observe(struct queue *queue, enum alarm_step step)
{
	const struct profile_settings *limits = &settings.profile;

	lock_take(&queue->lock, RANK_QUEUE);

	struct levels levels = raise_peaks(queue);

	/* A smaller step is the last look before a wait, when the batch has stopped growing. */
	if (levels.pending_bytes + levels.pinned_bytes <= limits->warn_bytes / 16 &&
	    levels.pending <= limits->warn_commands / 16)
		batch_note_small(&queue->batch);
	else if (step == STEP_LARGE)
		batch_note_growth(&queue->batch, levels.pending_bytes + levels.pinned_host_bytes);
	lock_drop(&queue->lock);
	if (ring_alarms(queue, &levels, step))
		review_request();
	else
		heap_watch_total();
	return levels;
}
