#include "command/limit.h"

#include "base/format.h"
#include "command/learn.h"
#include "core/log.h"
#include "core/settings.h"
#include "os/clock.h"
#include "os/process.h"
#include "queue/observe.h"

#include <malloc.h>

#define TRIMMED_PINS_BYTES (4 * MIB)
#define PATIENCE_NS (2 * SECOND_NS)
#define SHORTEST_SLEEP_NS (20 * MICROSECOND_NS)
#define LONGEST_SLEEP_NS MILLISECOND_NS

/* What a driver keeps of finished commands is left out: no wait would bring it down. What it maps
 * from its node it reuses, so that is as much as the deepest backlog has needed. */
static uint64_t load_bytes(const struct levels *levels, uint64_t deepest)
{
	return levels->pending_bytes + levels->pinned_bytes + levels->unproven_bytes +
	       scale(levels->mapped_bytes, levels->pending, deepest);
}

static uint64_t finished_of(const struct levels *levels)
{
	return levels->commands - levels->pending;
}

/* Whether so much is behind a user event that the rest cannot make room. */
static bool is_gated(const struct levels *levels)
{
	return levels->blocked && 4 * levels->blocked > 3 * levels->pending;
}

/* Gives false if the queue stopped advancing. It waits until a quarter of the limit is free, so
 * that the device still has work when the host goes on. */
static bool drain(struct queue *queue, struct levels levels, uint64_t deepest)
{
	uint64_t target_bytes = settings.profile.limit_bytes - settings.profile.limit_bytes / 4;
	uint64_t progress_ns = clock_now_ns();
	uint64_t sleep_ns = SHORTEST_SLEEP_NS;

	for (;;) {
		struct levels before = levels;

		learn_by_polling(queue);
		lock_take(&queue->lock, RANK_QUEUE);
		levels = queue_levels(queue);
		lock_drop(&queue->lock);
		if (load_bytes(&levels, deepest) <= target_bytes ||
		    PEEK(queue->progress.passed) >= levels.commands || !layer_on())
			return true;
		if (finished_of(&levels) > finished_of(&before) ||
		    load_bytes(&levels, deepest) < load_bytes(&before, deepest))
			progress_ns = clock_now_ns();
		else if (clock_now_ns() - progress_ns > PATIENCE_NS)
			return false;
		/* At first, and again where other threads have enqueued more. */
		if (levels.unflushed && next.clFlush(queue->handle) == CL_SUCCESS)
			counts_flush(&queue->counts, levels.commands);
		clock_sleep(sleep_ns);
		sleep_ns = min_u64(2 * sleep_ns, LONGEST_SLEEP_NS);
	}
}

/* glibc cannot reuse a freed aligned block for the next of the same size, so with commands always
 * pending, its heap would grow well past the limit. */
static void return_freed_pages(void)
{
	static _Atomic uint64_t trimmed_bytes;
	uint64_t spare_bytes = excess(process_usage().rss_bytes, heap_total_bytes());

	if (PEEK(trimmed_bytes) &&
	    spare_bytes <= PEEK(trimmed_bytes) + settings.profile.limit_bytes / 8)
		return;
	if (PEEK(trimmed_bytes))
		malloc_trim(0);
	POKE(trimmed_bytes, excess(process_usage().rss_bytes, heap_total_bytes()) + 1);
}

void limit_apply(struct queue *queue, struct levels levels)
{
	static atomic_bool said;
	struct queue_limit *limit = &queue->limit;

	lock_take(&queue->lock, RANK_QUEUE);

	uint64_t deepest = queue->peaks.pending;
	bool stands_down =
		limit->stands_down && limit->stood_down_at == PEEK(queue->progress.passed);

	lock_drop(&queue->lock);
	if (stands_down || load_bytes(&levels, deepest) < settings.profile.limit_bytes)
		return;

	uint64_t start_ns = clock_now_ns();
	bool gated = is_gated(&levels);
	bool advanced = !gated && drain(queue, levels, deepest);

	if (levels.pinned_bytes >= TRIMMED_PINS_BYTES)
		return_freed_pages();

	lock_take(&queue->lock, RANK_QUEUE);
	limit->waits += !gated;
	limit->wait_ns += clock_now_ns() - start_ns;
	limit->stalls += !advanced;
	limit->stands_down = !advanced;
	limit->stood_down_at = PEEK(queue->progress.passed);
	lock_drop(&queue->lock);
	if (!advanced && !atomic_exchange(&said, true))
		log_line("queue %s %s; CLQMEM_LIMIT stands down until it advances",
		         COUNT(PEEK(queue->id)),
		         gated ? "is behind a user event" : "made no progress in 2 s");
}
