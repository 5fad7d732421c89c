#include "queue/levels.h"

#include "core/settings.h"
#include "os/clock.h"
#include "queue/checkpoint.h"
#include "queue/phase.h"
#include "queue/pin.h"

#include <string.h>

/* Before any queue is this deep, the monitor's own ticks are samples enough. */
#define SAMPLED_DEPTH 300

/* A command that has failed says nothing of those before it. */
static bool is_sampled(const struct queue *queue)
{
	return !queue->out_of_order && queue->device->pollable &&
	       queue->proven >= PEEK(queue->likely);
}

static uint64_t unproven_of(const struct queue *queue)
{
	return queue->released ? 0 : excess(tally_bytes(&queue->tally), queue->likely_bytes);
}

static uint64_t alive_of(const struct queue *queue)
{
	uint64_t unfollowed_bytes = excess(tally_bytes(&queue->tally), PEEK(queue->followed_bytes));

	return PEEK(queue->account->bytes) + (queue->released ? 0 : unfollowed_bytes);
}

void queue_note_poll(struct queue *queue)
{
	queue->freed_early_bytes =
		is_sampled(queue) ? excess(unproven_of(queue), alive_of(queue)) : 0;
}

/* There are two views of held memory. The bytes of commands not known to be complete are exact,
 * but stale, and blind to what the driver keeps. The followed blocks see frees and leaks, but each
 * stands for many commands. So the second decides only where they differ by more than its grain.
 * While the host waits or idles, nothing is polled, and frees are all that lowers the depth. */
static void weigh(const struct queue *queue, struct levels *levels)
{
	uint64_t unproven_bytes = unproven_of(queue);
	uint64_t alive_bytes = alive_of(queue);
	uint64_t expected_bytes = excess(unproven_bytes, queue->freed_early_bytes);
	uint64_t grain_bytes = 3 * HEAP_SAMPLE_BYTES + alive_bytes / 64;

	levels->pending_bytes = min_u64(alive_bytes, unproven_bytes);
	levels->held_bytes =
		alive_bytes > unproven_bytes + grain_bytes ? alive_bytes : levels->pending_bytes;
	if (alive_bytes + grain_bytes < expected_bytes && !queue->device->frees_early)
		levels->pending = scale(levels->pending, alive_bytes, expected_bytes);
	levels->pending = max_u64(levels->pending, levels->blocked);
	levels->estimated_bytes = levels->pending * queue->estimated_bytes;

	uint64_t unseen_bytes = levels->estimated_bytes;

	if (queue->one_offs && levels->pending)
		unseen_bytes += queue->one_offs * tally_mean_bytes(&queue->tally);
	levels->pending_bytes += unseen_bytes;
	levels->held_bytes += unseen_bytes;
}

struct levels queue_levels(const struct queue *queue)
{
	struct levels levels = { .commands = tally_count(&queue->tally),
		                 .pinned_bytes = queue->pinned_bytes };
	uint64_t blocked_after = PEEK(queue->blocked_after);

	/* Nothing tells how far a released queue has come. */
	if (!queue->released) {
		levels.unflushed = excess(levels.commands, PEEK(queue->flushed));
		levels.depth = excess(levels.commands, queue->proven + queue->proven_singly);
		levels.pending =
			min_u64(levels.depth, excess(levels.commands, PEEK(queue->likely)));
		levels.blocked = min_u64(
			levels.depth,
			max_u64(blocked_after ? excess(levels.commands + 1, blocked_after) : 0,
		                PEEK(queue->blocked_commands)));
	}
	weigh(queue, &levels);
	if (queue->node_account)
		levels.mapped_bytes =
			excess(PEEK(queue->node_account->bytes), queue->first_mapped_bytes);
	if (levels.depth == levels.blocked)
		levels.basis = DEPTH_EXACT;
	else if (!is_sampled(queue))
		levels.basis = DEPTH_UPPER_BOUND;
	else
		levels.basis = DEPTH_SAMPLED;
	if (levels.basis == DEPTH_SAMPLED)
		levels.depth = levels.pending;
	return levels;
}

void queue_raise_peaks(struct queue *queue, const struct levels *levels)
{
	struct queue_peaks *peaks = &queue->peaks;
	struct profile_level *recent = &queue->recent;

	if (levels->depth > peaks->depth ||
	    (levels->depth == peaks->depth && levels->basis == DEPTH_EXACT))
		peaks->depth_basis = levels->basis;
	peaks->depth = max_u64(peaks->depth, levels->depth);
	peaks->pending = max_u64(peaks->pending, levels->pending);
	peaks->held_bytes =
		max_u64(peaks->held_bytes, levels->held_bytes - levels->estimated_bytes);
	peaks->pinned_bytes = max_u64(peaks->pinned_bytes, levels->pinned_bytes);
	peaks->mapped_bytes = max_u64(peaks->mapped_bytes, levels->mapped_bytes);
	recent->depth = max_u64(recent->depth, levels->depth);
	recent->unflushed = max_u64(recent->unflushed, levels->unflushed);
	recent->held_bytes = max_u64(recent->held_bytes, levels->held_bytes);
	counter_raise(&queue->peak_unflushed, levels->unflushed);
	phase_note_held(levels->held_bytes);
}

static void track_growth(struct queue *queue, uint64_t bytes)
{
	uint64_t now_ns = clock_now_ns();

	if (!queue->growth_start_ns || bytes <= queue->growth_start_bytes) {
		queue->growth_start_ns = now_ns;
		queue->growth_start_bytes = bytes;
	}
	queue->growth_bytes_per_s = scale(bytes - queue->growth_start_bytes, SECOND_NS,
	                                  now_ns - queue->growth_start_ns);
}

struct levels queue_observe(struct queue *queue, enum alarm_step step)
{
	static struct alarm deepest;
	const struct profile_settings *limits = &settings.profile;

	lock_take(&queue->lock);

	struct levels levels = queue_levels(queue);
	uint64_t bytes = levels.pending_bytes + levels.pinned_bytes;
	bool notable =
		bytes > limits->warn_bytes / 16 || levels.pending > limits->warn_commands / 16;
	uint64_t blocked_ns = excess(PEEK(queue->enqueue_blocked_ns), queue->waits.enqueue_ns);

	queue_raise_peaks(queue, &levels);
	queue->waits.enqueue_ns += blocked_ns;
	queue->waits.enqueue_depth_ns += (double)blocked_ns * (double)levels.depth;
	/* At the last look before a wait, the batch has stopped growing. */
	if (step == STEP_LARGE && notable)
		track_growth(queue, levels.pending_bytes + queue->pinned_host_bytes);
	else if (!notable)
		queue->growth_start_ns = queue->growth_bytes_per_s = 0;
	/* A few large commands could all fall between the usual samples. */
	if (notable && !queue->batch_sites[0].site)
		POKE(queue->wants_site, true);
	lock_drop(&queue->lock);

	const uint64_t figures[][2] = {
		{ levels.unflushed, limits->warn_commands },
		{ levels.pending, limits->warn_commands },
		{ levels.blocked, limits->warn_commands },
		{ bytes, limits->warn_bytes },
		{ levels.pinned_bytes, limits->warn_bytes },
	};
	bool rings = alarm_rings(&deepest, levels.pending, SAMPLED_DEPTH, STEP_LARGE);

	_Static_assert(ARRAY_LENGTH(figures) == ARRAY_LENGTH(queue->alarms), "an alarm for each");
	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++)
		rings |= alarm_rings(&queue->alarms[i], figures[i][0], figures[i][1], step);
	if (rings)
		monitor_review();
	else
		monitor_watch_heap();
	return levels;
}

void queue_note_flush(struct queue *queue, struct mark mark)
{
	counter_raise(&queue->peak_unflushed, excess(mark.commands, PEEK(queue->flushed)));
	counter_raise(&queue->flushed, mark.commands);
}

static void start_batch(struct queue *queue, uint64_t commands)
{
	queue->batch_serial++;
	queue->freed_early_bytes = 0;
	queue->batch_start = commands;
	queue->growth_start_ns = queue->growth_bytes_per_s = 0;
	if (queue->batch_sites[0].site)
		memset(queue->batch_sites, 0, sizeof queue->batch_sites);
	for (size_t i = 0; i < QUEUE_SHARES && PEEK(queue->shares[i].kernel); i++)
		POKE(queue->shares[i].before_batch, sum_of(&queue->shares[i].launches));
	checkpoint_schedule(queue, commands);
}

void queue_prove(struct queue *queue, struct mark mark, enum proof proof)
{
	if (proof == PROOF_ALL_BEFORE || (proof != PROOF_NONE && !queue->out_of_order)) {
		/* Which of the single ones lie before the mark is not known, so none is kept. */
		if (mark.commands > queue->proven + queue->proven_singly) {
			queue->proven = mark.commands;
			queue->proven_singly = 0;
		}
	} else if (proof == PROOF_ONE && mark.commands > queue->proven) {
		queue->proven_singly++;
	}
	if (mark.commands <= PEEK(queue->likely))
		return;
	POKE(queue->likely, mark.commands);
	queue->likely_bytes = max_u64(queue->likely_bytes, mark.bytes);
	if (mark.commands >= queue->latest_one_off)
		queue->one_offs = 0;
	pins_end(queue, mark.commands);
	if (mark.commands >= tally_count(&queue->tally) && mark.commands <= PEEK(queue->flushed))
		start_batch(queue, mark.commands);
}

void queue_sites_add(struct queue_site *sites, struct site *site, uint64_t count, uint64_t bytes)
{
	struct queue_site *chosen = &sites[0];

	for (size_t i = 1; i < QUEUE_SITES && chosen->site != site; i++)
		if (sites[i].site == site || sites[i].count < chosen->count)
			chosen = &sites[i];
	if (chosen->site != site)
		*chosen = (struct queue_site){ .site = site };
	chosen->count += count;
	chosen->bytes += bytes;
}

void queue_note_site(struct queue *queue, struct site *site, uint64_t weight)
{
	lock_take(&queue->lock);
	queue_sites_add(queue->batch_sites, site, weight, 0);
	lock_drop(&queue->lock);
}
