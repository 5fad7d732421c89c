#include "command/learn.h"

#include "command/event.h"
#include "command/last_launch.h"
#include "command/refusal.h"
#include "core/settings.h"
#include "memory/pinning.h"
#include "queue/observe.h"
#include "store/pool.h"

/* Out of order, a poll goes on among the newer checkpoints until it has found this many pending. */
#define ROVING_MISSES 8
/* A poll comes with each new checkpoint, so this many drain the spent ones. */
#define SPENT_PER_POLL 2

static struct pool pool = { .item_bytes = sizeof(struct checkpoint) };

static void discard(struct checkpoint *checkpoint)
{
	event_release(checkpoint->event);
	pool_give(&pool, checkpoint);
}

/* Threads that share a queue come back from their waits together. If they then queued up to release
 * events, the device would stand idle meanwhile. The caller has the lock. */
static bool releases_later(struct queue *queue, struct checkpoint *checkpoint)
{
	return queue->device->driver->releases_events_slowly &&
	       PEEK(queue->counts.tally.count.by_others) && !queue->released && layer_on() &&
	       checkpoints_keep_spent(&queue->checkpoints, checkpoint);
}

static void release_up_to(struct queue *queue, uint64_t commands)
{
	while (PEEK(queue->checkpoints.count)) {
		lock_take(&queue->lock, RANK_QUEUE);

		struct checkpoint *passed = checkpoints_take_passed(&queue->checkpoints, commands);
		bool is_kept = passed && releases_later(queue, passed);

		lock_drop(&queue->lock);
		if (!passed)
			return;
		if (!is_kept)
			discard(passed);
	}
}

static void release_spent(struct queue *queue, uint64_t most)
{
	for (; most && PEEK(queue->checkpoints.spent_count); most--) {
		lock_take(&queue->lock, RANK_QUEUE);

		struct checkpoint *spent = checkpoints_take_spent(&queue->checkpoints);

		lock_drop(&queue->lock);
		if (spent)
			discard(spent);
	}
}

void learn_no_more(struct queue *queue)
{
	release_up_to(queue, UINT64_MAX);
	release_spent(queue, UINT64_MAX);
}

static void schedule(struct queue *queue, uint64_t commands)
{
	checkpoints_schedule(&queue->checkpoints, commands,
	                     PEEK(queue->counts.tally.latest_small_bytes) +
	                             PEEK(queue->estimated_bytes));
}

/* The caller has the lock. */
static void prove(struct queue *queue, struct mark mark, enum proof proof)
{
	struct progress *progress = &queue->progress;
	struct mark now = queue_mark(queue);
	uint64_t before = PEEK(progress->passed);

	progress_prove(progress, mark, proof, now);
	if (!progress_bound(progress, now.commands))
		last_launch_forget(queue);
	if (progress->out_of_order && !queue->released)
		progress_pass(progress, checkpoints_passed(&queue->checkpoints));

	uint64_t passed = PEEK(progress->passed);

	if (passed > before && passed >= now.commands && passed <= PEEK(queue->counts.flushed)) {
		batch_restart(&queue->batch, passed);
		schedule(queue, passed);
	}
}

static void let_go_of_passed(struct queue *queue)
{
	pinning_unpin(queue);
	if (!this_thread.callbacks)
		release_up_to(queue, PEEK(queue->progress.passed));
}

void learn_proof(struct queue *queue, struct mark mark, enum proof proof)
{
	lock_take(&queue->lock, RANK_QUEUE);
	prove(queue, mark, proof);
	lock_drop(&queue->lock);
	let_go_of_passed(queue);
}

/* Only a failure in its wait list, or in that of one before it, ends a command ahead of its turn.
 */
static enum proof proof_by(struct queue *queue, cl_int status, enum proof proof)
{
	if (status == CL_COMPLETE)
		return proof;
	refusal_note_failure(queue, status);
	if (queue->progress.out_of_order)
		return proof == PROOF_ONE ? PROOF_ONE : PROOF_FAILED;
	return PEEK(queue->counts.latest_wait_list) > PEEK(queue->progress.proven) ? PROOF_FAILED
	                                                                           : PROOF_AGAIN;
}

void learn_status(struct queue *queue, struct mark mark, cl_int status, enum proof proof)
{
	learn_proof(queue, mark, proof_by(queue, status, proof));
}

bool learn_claim_checkpoint(struct queue *queue, uint64_t commands)
{
	if (this_thread.callbacks)
		return false;
	lock_take(&queue->lock, RANK_QUEUE);

	bool claimed = checkpoint_is_due(&queue->checkpoints, commands);

	if (claimed)
		schedule(queue, commands + 1);
	lock_drop(&queue->lock);
	return claimed;
}

/* Another thread's wait may have passed it while it was in this one's hands. */
static bool is_needless(const struct queue *queue, const struct checkpoint *checkpoint)
{
	return checkpoint->mark.commands <= PEEK(queue->progress.passed) || queue->released ||
	       !layer_on();
}

void learn_add_checkpoint(struct queue *queue, cl_event event, struct mark mark, bool is_own)
{
	struct checkpoint *checkpoint = pool_take(&pool);

	if (!checkpoint) {
		event_release(event);
		layer_out_of_memory();
		return;
	}
	*checkpoint = (struct checkpoint){ .event = event, .mark = mark, .is_own = is_own };
	lock_take(&queue->lock, RANK_QUEUE);

	bool needless = is_needless(queue, checkpoint);

	if (!needless)
		checkpoints_append(&queue->checkpoints, checkpoint,
		                   progress_passed(&queue->progress));
	lock_drop(&queue->lock);
	if (needless)
		discard(checkpoint);
}

/* On AMD's driver, asking after a pending command submits a marker. But the driver keeps a
 * reference to the event until the command has ended, and counting references is harmless. */
static cl_int ask(const struct queue *queue, const struct checkpoint *checkpoint)
{
	cl_uint references = 0;

	if (queue->device->driver->query_submits && !settings.profile.timing) {
		next.clGetEventInfo(checkpoint->event, CL_EVENT_REFERENCE_COUNT, sizeof references,
		                    &references, NULL);
		if (references > 1 + object_references(OBJECT_EVENT, checkpoint->event))
			return CL_QUEUED;
	} else if (!queue_may_be_asked(queue, checkpoint->mark.commands)) {
		return CL_QUEUED;
	}
	return event_ask_status(checkpoint->event, CL_QUEUED);
}

/* Gives whether it has asked after one that has ended. */
static bool poll_one(struct queue *queue, bool roving)
{
	lock_take(&queue->lock, RANK_QUEUE);

	struct checkpoint *checkpoint = checkpoints_lend(&queue->checkpoints, roving);

	if (!checkpoint && !roving)
		batch_note_poll(&queue->batch, queue->batch.freed_early_bytes);
	lock_drop(&queue->lock);
	if (!checkpoint)
		return false;

	cl_int status = ask(queue, checkpoint);
	bool ended = status <= CL_COMPLETE;
	enum proof proof = PROOF_AGAIN;

	/* With CLQMEM_TIMING the command's end is seen again as its times are taken. */
	if (ended && queue->progress.out_of_order &&
	    !(checkpoint->is_own && settings.profile.timing))
		proof = checkpoint->is_own ? PROOF_ONE : event_proof_of(checkpoint->event);
	if (ended)
		proof = proof_by(queue, status, proof);
	lock_take(&queue->lock, RANK_QUEUE);
	checkpoints_take_back(checkpoint);

	bool done = ended || is_needless(queue, checkpoint);

	if (done)
		checkpoints_remove(&queue->checkpoints, checkpoint);
	if (ended)
		prove(queue, checkpoint->mark, proof);
	else if (!roving)
		queue_note_poll(queue);
	done = done && !releases_later(queue, checkpoint);
	lock_drop(&queue->lock);
	if (done)
		discard(checkpoint);
	return ended;
}

void learn_by_polling(struct queue *queue)
{
	if (this_thread.callbacks ||
	    !(queue->device->driver->query_submits || queue_may_be_asked(queue, 0)))
		return;
	/* Such a driver is asked seldom, so its peak lies just before a poll. */
	if (!queue->device->pollable)
		queue_raise_peaks(queue);
	while (poll_one(queue, false))
		;
	for (uint64_t misses = 0;
	     queue->progress.out_of_order &&
	     misses < min_u64(ROVING_MISSES, excess(PEEK(queue->checkpoints.count), 1));)
		misses += !poll_one(queue, true);
	let_go_of_passed(queue);
	release_spent(queue, SPENT_PER_POLL);
}
