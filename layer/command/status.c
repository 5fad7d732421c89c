#include "command/status.h"

#include "command/event.h"
#include "command/refusal.h"
#include "command/wait.h"
#include "os/clock.h"
#include "queue/observe.h"
#include "stack/site.h"
#include "store/pool.h"

#define POLLS_BEFORE_SITE 8
#define POLL_PATIENCE_NS (250 * MILLISECOND_NS)

struct callback {
	void(CL_CALLBACK *function)(cl_event, cl_int, void *);
	void *data;
	struct queue_ref queue;
	struct mark mark;
	cl_int awaited;
	struct fresh storage; /* that it may be going to release */
};

static struct pool callbacks = { .item_bytes = sizeof(struct callback) };

/* On a driver that runs without a flush, a command that stays queued is only waiting its turn. */
static void note_fruitless_poll(struct queue *queue)
{
	struct queue_polls *polls = &queue->polls;
	uint64_t flushed = PEEK(queue->counts.flushed);
	uint64_t now_ns = clock_now_ns();

	lock_take(&queue->lock, RANK_QUEUE);
	if (!polls->count || polls->flushed != flushed)
		*polls = (struct queue_polls){ .flushed = flushed, .first_ns = now_ns };

	uint64_t count = ++polls->count;
	bool impatient = count > POLLS_BEFORE_SITE &&
	                 now_ns >= polls->first_ns + POLL_PATIENCE_NS &&
	                 polls->latest_ns < polls->first_ns + POLL_PATIENCE_NS;

	polls->latest_ns = max_u64(now_ns, polls->first_ns);
	lock_drop(&queue->lock);
	if (count == POLLS_BEFORE_SITE) {
		const struct site *site = site_capture();

		lock_take(&queue->lock, RANK_QUEUE);
		polls->site = site;
		lock_drop(&queue->lock);
	}
	if (impatient)
		review_request();
}

void status_note_query(cl_event handle, cl_int status)
{
	struct event *event = object_find_slowly(OBJECT_EVENT, handle);
	struct queue *queue = event ? queue_hold(event->queue) : NULL;

	if (!queue)
		return;
	if (status < 0)
		refusal_note_failure(queue, status);
	if (status == CL_COMPLETE)
		wait_learn(queue, event->mark, event_proof(event));
	else if (status == CL_QUEUED && event->mark.commands > PEEK(queue->counts.flushed) &&
	         queue->device->driver->submission != SUBMISSION_EAGER)
		note_fruitless_poll(queue);
	else if (status != CL_QUEUED && queue->device->driver->submission != SUBMISSION_EAGER)
		counts_flush(&queue->counts,
		             event->mark.commands); /* the query itself must have flushed it */
	queue_let_go(queue);
}

/* Storage that a callback releases piles up behind its command just as released storage does. What
 * a callback will do is not known, so that counts as pinned once one has been seen to. */
static struct fresh begin_awaiting(struct queue_ref reference)
{
	struct thread *thread = this_thread.thread;
	struct queue *queue = thread && thread->fresh.bytes ? queue_hold(reference) : NULL;

	if (!queue)
		return (struct fresh){ 0 };

	struct fresh storage = thread->fresh;

	thread->fresh = (struct fresh){ 0 };
	queue->pins.awaited_site = storage.site;
	counter_add(&queue->pins.awaited_count, storage.count);
	counter_add(&queue->pins.awaited_bytes, storage.bytes);
	checkpoints_note_bulk(&queue->checkpoints, storage.bytes);
	queue_let_go(queue);
	return storage;
}

/* `queue` may be NULL. */
static void end_awaiting(struct queue *queue, struct fresh storage, bool has_released)
{
	if (!queue || !storage.bytes || !layer_on())
		return;
	if (has_released && !atomic_exchange(&queue->pins.callbacks_release, true))
		queue_observe(queue, STEP_ANY);
	counter_subtract(&queue->pins.awaited_count, storage.count);
	counter_subtract(&queue->pins.awaited_bytes, storage.bytes);
}

static void CL_CALLBACK call_back(cl_event handle, cl_int status, void *data)
{
	struct callback callback = *(struct callback *)data;
	struct queue *queue = layer_on() ? queue_hold(callback.queue) : NULL;

	this_thread.callbacks++;
	if (layer_on())
		pool_give(&callbacks, data);
	/* Some drivers pass on the status that was asked for, not the one that was reached. */
	if (queue && status == CL_COMPLETE && callback.awaited == CL_COMPLETE)
		wait_learn(queue, callback.mark, event_proof_of(handle));

	unsigned releases = this_thread.storage_releases;

	callback.function(handle, status, callback.data);
	end_awaiting(queue, callback.storage, releases != this_thread.storage_releases);
	queue_let_go(queue);
	this_thread.callbacks--;
}

cl_int status_set_callback(cl_event handle, cl_int status,
                           void(CL_CALLBACK *function)(cl_event, cl_int, void *), void *data)
{
	struct callback *callback = function && layer_on() ? pool_take(&callbacks) : NULL;
	struct event *event = object_find_slowly(OBJECT_EVENT, handle);

	if (!callback) {
		if (function && layer_on())
			layer_out_of_memory();
		return next.clSetEventCallback(handle, status, function, data);
	}
	*callback = (struct callback){ .function = function, .data = data, .awaited = status };
	if (event && status == CL_COMPLETE) {
		callback->queue = event->queue;
		callback->mark = event->mark;
		callback->storage = begin_awaiting(event->queue);
	}

	cl_int error = next.clSetEventCallback(handle, status, call_back, callback);

	if (error == CL_SUCCESS)
		return error;

	struct queue *queue = queue_hold(callback->queue);

	end_awaiting(queue, callback->storage, false);
	queue_let_go(queue);
	pool_give(&callbacks, callback);
	return error;
}
