#include "queue/checkpoint.h"

#include "command/event.h"
#include "command/refusal.h"
#include "core/settings.h"
#include "queue/levels.h"
#include "store/pool.h"

#define STRIDE 64
/* Past this many, the stride lengthens, so that their memory grows only as the root of depth. */
#define CHECKPOINTS_PER_STRIDE 8192

struct checkpoint {
	struct checkpoint *newer;
	cl_event event;
	struct mark mark;
};

static struct pool pool = { .item_bytes = sizeof(struct checkpoint) };

static uint64_t spacing_bytes(void)
{
	uint64_t limit_bytes = settings.profile.limit_bytes;

	return min_u64(settings.profile.warn_bytes, limit_bytes ? limit_bytes : UINT64_MAX) / 16;
}

uint64_t checkpoint_first_stride(void)
{
	return min_u64(STRIDE / 2, settings.profile.warn_commands / 32 + 1);
}

/* The stride varies, or a loop of two kernels would always be sampled on the same one. It is never
 * longer than its nominal length, in which the error of a depth is stated. */
void checkpoint_schedule(struct queue *queue, uint64_t commands)
{
	uint64_t stride =
		2 * checkpoint_first_stride() * (1 + queue->checkpoints / CHECKPOINTS_PER_STRIDE);
	uint64_t each_bytes = PEEK(queue->tally.latest_small_bytes) + queue->estimated_bytes;

	if (stride * each_bytes > spacing_bytes())
		stride = spacing_bytes() / each_bytes + 1;
	queue->peaks.stride = max_u64(queue->peaks.stride, stride);
	POKE(queue->bulk_bytes, 0);
	POKE(queue->next_checkpoint,
	     commands + stride - ((table_hash(commands) >> 32) * (stride / 4) >> 32));
}

bool checkpoint_claim_slowly(struct queue *queue, uint64_t commands)
{
	if (this_thread.callbacks)
		return false;
	lock_take(&queue->lock);

	bool claimed = commands + 1 >= PEEK(queue->next_checkpoint);

	if (claimed)
		checkpoint_schedule(queue, commands + 1);
	lock_drop(&queue->lock);
	return claimed;
}

void checkpoint_note_bulk(struct queue *queue, uint64_t bytes)
{
	if (counter_add(&queue->bulk_bytes, bytes) >= spacing_bytes())
		POKE(queue->next_checkpoint, 0);
}

static void discard(struct checkpoint *checkpoint)
{
	next.clReleaseEvent(checkpoint->event);
	pool_give(&pool, checkpoint);
}

/* Another thread's wait may have passed it while it was in this one's hands. */
static void put(struct queue *queue, struct checkpoint *checkpoint, bool as_oldest)
{
	lock_take(&queue->lock);

	bool passed = checkpoint->mark.commands <= PEEK(queue->likely) || !layer_on();

	if (as_oldest)
		queue_note_poll(queue);
	if (!passed) {
		checkpoint->newer = as_oldest ? queue->oldest_checkpoint : NULL;
		if (as_oldest || !queue->oldest_checkpoint)
			queue->oldest_checkpoint = checkpoint;
		else
			queue->newest_checkpoint->newer = checkpoint;
		if (!checkpoint->newer)
			queue->newest_checkpoint = checkpoint;
		queue->checkpoints++;
	}
	lock_drop(&queue->lock);
	if (passed)
		discard(checkpoint);
}

/* Whoever takes one out owns it, so no thread asks after an event that another releases. */
static struct checkpoint *take_oldest(struct queue *queue, uint64_t commands)
{
	lock_take(&queue->lock);

	struct checkpoint *checkpoint = queue->oldest_checkpoint;

	if (checkpoint && checkpoint->mark.commands <= commands) {
		queue->oldest_checkpoint = checkpoint->newer;
		queue->checkpoints--;
	} else {
		checkpoint = NULL;
	}
	lock_drop(&queue->lock);
	return checkpoint;
}

void checkpoint_add(struct queue *queue, cl_event event, struct mark mark)
{
	struct checkpoint *checkpoint = pool_take(&pool);

	if (!checkpoint) {
		next.clReleaseEvent(event);
		layer_out_of_memory();
		return;
	}
	checkpoint->event = event;
	checkpoint->mark = mark;
	put(queue, checkpoint, false);
	POKE(queue->poll_due, true);
}

/* A peak that is called an upper bound must be taken before a poll lowers it. */
static void bound_peaks(struct queue *queue)
{
	lock_take(&queue->lock);

	struct levels levels = queue_levels(queue);

	queue_raise_peaks(queue, &levels);
	lock_drop(&queue->lock);
}

/* On AMD's driver, asking after a pending command submits a marker. But the driver keeps a
 * reference to the event until the command has ended, and counting references is harmless. */
static cl_int ask(const struct queue *queue, const struct checkpoint *checkpoint)
{
	cl_uint references = 0;

	if (queue->device->query_submits && !settings.profile.timing) {
		next.clGetEventInfo(checkpoint->event, CL_EVENT_REFERENCE_COUNT, sizeof references,
		                    &references, NULL);
		if (references > 1 + object_references(OBJECT_EVENT, checkpoint->event))
			return CL_QUEUED;
	} else if (!queue_may_be_asked(queue, checkpoint->mark.commands)) {
		return CL_QUEUED;
	}
	return event_ask_status(checkpoint->event, CL_QUEUED);
}

void checkpoints_poll(struct queue *queue)
{
	if (this_thread.callbacks ||
	    !(queue->device->query_submits || queue_may_be_asked(queue, 0)))
		return;
	POKE(queue->poll_due, false);
	if (!queue->device->pollable)
		bound_peaks(queue);
	for (struct checkpoint *checkpoint; (checkpoint = take_oldest(queue, UINT64_MAX));) {
		cl_int status = ask(queue, checkpoint);

		if (status > CL_COMPLETE) {
			put(queue, checkpoint, true);
			return;
		}
		if (status < 0)
			refusal_note_failure(queue, status);
		lock_take(&queue->lock);
		queue_prove(queue, checkpoint->mark,
		            status == CL_COMPLETE ? PROOF_AGAIN : PROOF_NONE);
		lock_drop(&queue->lock);
		discard(checkpoint);
	}
}

void checkpoints_release(struct queue *queue, uint64_t commands)
{
	/* A queue that ends must let go of them wherever that happens. */
	if (this_thread.callbacks && commands != UINT64_MAX)
		return;
	for (struct checkpoint *checkpoint; (checkpoint = take_oldest(queue, commands));)
		discard(checkpoint);
}

bool checkpoints_hold(struct queue *queue, cl_event event)
{
	lock_take(&queue->lock);

	const struct checkpoint *checkpoint = queue->oldest_checkpoint;

	while (checkpoint && checkpoint->event != event)
		checkpoint = checkpoint->newer;
	lock_drop(&queue->lock);
	return checkpoint != NULL;
}
