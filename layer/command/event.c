#include "command/event.h"

#include "command/refusal.h"
#include "command/wait.h"
#include "core/settings.h"
#include "os/clock.h"
#include "queue/checkpoint.h"
#include "store/pool.h"

/* Smaller arrays cannot pass the threshold in bytes before their events pass it in number. */
#define SMALLEST_RANGE_BYTES (4 * KIB)
#define POLLS_BEFORE_SITE 8
#define POLL_PATIENCE_NS (250 * MILLISECOND_NS)

struct range {
	struct table_node node;
	uint64_t events;
	uint64_t bytes;
};

struct callback {
	void(CL_CALLBACK *function)(cl_event, cl_int, void *);
	void *data;
	struct queue_ref queue;
	struct mark mark;
	enum proof proof;
	cl_int awaited;
};

struct event_counts event_counts;

static struct table ranges;
static struct pool callbacks = { .item_bytes = sizeof(struct callback) };

static bool hold_range(const void *host, uint64_t bytes)
{
	static struct alarm alarm;
	struct table_shard *shard = table_lock(&ranges, (uintptr_t)host);
	struct range *range = table_find(shard, (uintptr_t)host);

	if (!range && (range = table_add(shard, (uintptr_t)host, sizeof *range))) {
		range->bytes = bytes;
		counter_add(&event_counts.ranges, 1);
		counter_add(&event_counts.range_bytes, bytes);
	}
	if (range)
		range->events++;
	table_unlock(shard);
	if (!range)
		layer_out_of_memory();
	if (alarm_rings(&alarm, PEEK(event_counts.range_bytes), settings.profile.warn_bytes / 16,
	                STEP_SMALL))
		monitor_review();
	return range != NULL;
}

static void end(void *record)
{
	const struct event *event = record;

	if (!event->host_range)
		return;

	struct table_shard *shard = table_lock(&ranges, (uintptr_t)event->host_range);
	struct range *range = table_find(shard, (uintptr_t)event->host_range);

	if (--range->events == 0) {
		counter_subtract(&event_counts.ranges, 1);
		counter_subtract(&event_counts.range_bytes, range->bytes);
		table_remove(shard, &range->node);
	}
	table_unlock(shard);
}

const struct object_class event_class = { sizeof(struct event), end };
_Static_assert(sizeof(struct event) <= OBJECT_RECORD_BYTES_MAX, "fits the copy");

struct event *event_add(cl_event handle, struct queue *queue, struct mark mark, const void *host,
                        uint64_t host_bytes)
{
	if (!host || host_bytes < SMALLEST_RANGE_BYTES)
		host_bytes = 0;

	struct event *event = object_add(OBJECT_EVENT, handle, host_bytes, host_bytes);

	if (!event)
		return NULL;
	event->queue = queue_refer(queue);
	event->mark = mark;
	if (event->object.site)
		counter_set(&event_counts.latest_queue, event->queue.id);
	if (host_bytes && hold_range(host, host_bytes)) {
		event->host_range = host;
		checkpoint_note_bulk(queue, host_bytes);
	}
	return event;
}

enum proof event_proof(struct event *event)
{
	if (event->covers_all_before)
		return PROOF_ALL_BEFORE;
	return atomic_exchange(&event->is_proven, true) ? PROOF_AGAIN : PROOF_ONE;
}

/* On a driver that runs without a flush, a command that stays queued is only waiting its turn. */
static void note_fruitless_poll(struct queue *queue)
{
	uint64_t now_ns = clock_now_ns();

	lock_take(&queue->lock);
	if (queue->polled_flushed != PEEK(queue->flushed) + 1) {
		queue->polled_flushed = PEEK(queue->flushed) + 1;
		queue->first_poll_ns = now_ns;
		queue->polls = 0;
	}

	uint64_t polls = ++queue->polls;
	bool impatient = polls > POLLS_BEFORE_SITE &&
	                 now_ns - queue->first_poll_ns >= POLL_PATIENCE_NS &&
	                 queue->latest_poll_ns < queue->first_poll_ns + POLL_PATIENCE_NS;

	queue->latest_poll_ns = now_ns;
	lock_drop(&queue->lock);
	if (polls == POLLS_BEFORE_SITE) {
		struct site *site = site_capture();

		lock_take(&queue->lock);
		queue->poll_site = site;
		lock_drop(&queue->lock);
	}
	if (impatient)
		monitor_review();
}

cl_int event_ask_status(cl_event handle, cl_int otherwise)
{
	cl_int status = otherwise;

	next.clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
	                    NULL);
	return status;
}

void event_note_status(cl_event handle, cl_int status)
{
	struct event *event = object_find_slowly(OBJECT_EVENT, handle);
	struct queue *queue = event ? queue_hold(event->queue) : NULL;

	if (!queue)
		return;
	if (status < 0)
		refusal_note_failure(queue, status);
	if (status == CL_COMPLETE)
		wait_learn(queue, event->mark, event_proof(event));
	else if (status == CL_QUEUED && event->mark.commands > PEEK(queue->flushed) &&
	         queue->device->submission != SUBMISSION_EAGER)
		note_fruitless_poll(queue);
	else if (status != CL_QUEUED && queue->device->submission != SUBMISSION_EAGER)
		queue_note_flush(queue, event->mark); /* the query itself must have flushed it */
	queue_let_go(queue);
}

cl_uint event_own_references(cl_event handle)
{
	const struct event *event = object_find_slowly(OBJECT_EVENT, handle);
	struct queue *queue = event ? queue_follow(event->queue) : NULL;

	return queue ? (cl_uint)checkpoints_hold(queue, handle) + timing_holds(queue, handle) : 0;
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
		wait_learn(queue, callback.mark, callback.proof);
	queue_let_go(queue);
	callback.function(handle, status, callback.data);
	this_thread.callbacks--;
}

cl_int event_set_callback(cl_event handle, cl_int status,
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
		callback->proof = event_proof(event);
	}

	cl_int error = next.clSetEventCallback(handle, status, call_back, callback);

	if (error != CL_SUCCESS)
		pool_give(&callbacks, callback);
	return error;
}
