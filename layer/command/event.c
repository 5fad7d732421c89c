#include "command/event.h"

#include "core/settings.h"
#include "stack/site.h"

/* Smaller arrays cannot pass the threshold in bytes before their events pass it in number. */
#define SMALLEST_RANGE_BYTES (4 * KIB)
/* Events are cheap to make, and only a pile of them needs its lines known well. */
#define SPARSE_PERIOD 2048
#define DENSE_PERIOD 16

struct range {
	struct table_node node;
	uint64_t events;
	uint64_t bytes;
};

struct event_counts event_counts;

static struct table ranges;

/* Gives the bytes of the range as it was first seen; 0 if memory ran out. */
static __attribute__((noinline)) uint64_t hold_range(const void *host, uint64_t bytes)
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
	bytes = range ? range->bytes : 0;
	table_unlock(shard);
	if (!range)
		layer_out_of_memory();
	if (alarm_rings(&alarm, PEEK(event_counts.range_bytes), settings.profile.warn_bytes / 16,
	                STEP_SMALL))
		review_request();
	return bytes;
}

static uint64_t drop_range(const void *host)
{
	struct table_shard *shard = table_lock(&ranges, (uintptr_t)host);
	struct range *range = table_find(shard, (uintptr_t)host);
	uint64_t bytes = range->bytes;

	if (--range->events == 0) {
		counter_subtract(&event_counts.ranges, 1);
		counter_subtract(&event_counts.range_bytes, bytes);
		table_remove(shard, &range->node);
	}
	table_unlock(shard);
	return bytes;
}

static __attribute__((noinline)) void end(struct object *object)
{
	struct event *event = (struct event *)object;
	struct owner *owner = object->owner;
	uint32_t gate = event_set_user(event);
	uint64_t bytes = event->host_range ? drop_range(event->host_range) : 0;

	if (gate)
		gate_abandon(gate);
	if (owner && owner->key.pile) {
		lock_take(&owners_lock, RANK_OWNERS);
		if (object->retention)
			object_count_retention(object, NULL);
		owner_count_sample(owner, -1, object->weight, bytes);
		pile_remove(owner->key.pile, object->weight, bytes, false);
		lock_drop(&owners_lock);
	}
	object_recycle(object);
}

_Static_assert(sizeof(struct event) == EVENT_RECORD_BYTES, "as object.h has it");

void event_note_release(cl_event handle)
{
	struct object *ended = handle ? object_release_event(handle) : NULL;

	if (ended)
		end(ended);
}

static ALWAYS_INLINE struct event *list(cl_event handle)
{
	struct object *stale = NULL;
	struct event *event = handle ? object_add_event(handle, &stale) : NULL;

	if (stale)
		end(stale);
	return event;
}

/* An event's bytes are those of its transfer, which it may share with any number of others. */
static __attribute__((noinline)) void count_on_line(struct event *event, uint32_t weight,
                                                    uint64_t bytes)
{
	const struct site *site = site_capture();

	lock_take(&owners_lock, RANK_OWNERS);

	struct pile *pile = pile_find(OBJECT_EVENT, OWNER_EVENT, site);

	if (pile) {
		event->object.weight = (uint16_t)weight;
		event->object.owner = pile->owner;
		owner_count_sample(pile->owner, 1, weight, bytes);
		pile_add(pile, this_thread.thread, weight, bytes);
	}
	lock_drop(&owners_lock);
	if (!pile)
		layer_out_of_memory();
}

/* As thread_sample, with nothing to work out for those that it passes over. */
static inline uint32_t sample_sparsely(struct thread *thread)
{
	if (thread->events_to_skip) {
		thread->events_to_skip--;
		return 0;
	}

	uint32_t weight = thread->events_weight + 1;

	thread->events_seen += weight;
	thread->events_weight = (uint32_t)min_u64(thread->events_seen / 256, SPARSE_PERIOD - 1);
	thread->events_to_skip = (uint32_t)thread_random(thread, 2 * thread->events_weight + 1);
	return weight;
}

static ALWAYS_INLINE struct event *add(cl_event handle, struct queue *queue, struct mark mark,
                                       const void *host, uint64_t host_bytes)
{
	struct thread *thread = this_thread.thread;
	struct event *event = list(handle);
	uint64_t live = PEEK(object_counts[OBJECT_EVENT].live);
	uint64_t bytes = 0;

	counts_add_event(&queue->counts, thread);
	if (!event)
		return NULL;
	event->hides_profiling = queue_hides_times(queue);
	event->queue = queue_refer(queue);
	event->mark = mark;
	if (host && host_bytes >= SMALLEST_RANGE_BYTES && (bytes = hold_range(host, host_bytes))) {
		event->host_range = host;
		checkpoints_note_bulk(&queue->checkpoints, bytes);
	}

	bool piles_up = bytes || live >= settings.profile.warn_commands / 16;
	uint32_t weight = piles_up ? thread_sample(thread, &thread->events_seen,
	                                           min_u64(live / 2048 + 1, DENSE_PERIOD), bytes)
	                           : sample_sparsely(thread);

	if (weight) {
		count_on_line(event, weight, bytes);
		counter_set(&event_counts.latest_queue, event->queue.id);
	}
	event->object.is_plain = !weight && !bytes;
	return event;
}

struct event *event_add(cl_event handle, struct queue *queue, struct mark mark, const void *host,
                        uint64_t host_bytes)
{
	return add(handle, queue, mark, host, host_bytes);
}

void event_add_launch(cl_event handle, struct queue *queue, struct mark mark)
{
	add(handle, queue, mark, NULL, 0);
}

void event_add_user(cl_event handle)
{
	struct event *event = thread_enter() ? list(handle) : NULL;

	if (!event)
		return;
	count_on_line(event, 1, 0);
	event->gate = gate_make(object_site(&event->object));
	event->is_unset = true;
	counter_add(&event_counts.unset, 1);
	/* From here on a launch may be held up, and so is no repeat. */
	objects_epoch++;
}

uint32_t event_set_user(struct event *event)
{
	if (!PEEK(event->is_unset) || !atomic_exchange(&event->is_unset, false))
		return 0;
	counter_subtract(&event_counts.unset, 1);
	return event->gate;
}

enum proof event_proof(struct event *event)
{
	if (event->covers_all_before)
		return PROOF_ALL_BEFORE;
	return atomic_exchange(&event->is_proven, true) ? PROOF_AGAIN : PROOF_ONE;
}

enum proof event_proof_of(cl_event handle)
{
	struct table_shard *shard;
	struct event *event = object_lock(OBJECT_EVENT, handle, &shard);
	enum proof proof = event ? event_proof(event) : PROOF_AGAIN;

	table_unlock(shard);
	return proof;
}

cl_int event_ask_status(cl_event handle, cl_int otherwise)
{
	cl_int status = otherwise;

	HOLDS_NO_LOCK();
	next.clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
	                    NULL);
	return status;
}

/* Gives the new count. */
static cl_uint add_own_references(cl_event handle, int change)
{
	struct table_shard *shard;
	cl_uint count = 0;

	HOLDS_NO_LOCK();
	if (!layer_on())
		return 0;

	struct event *event = object_lock(OBJECT_EVENT, handle, &shard);

	if (event)
		count = event->own_references = (uint8_t)(event->own_references + change);
	table_unlock(shard);
	return count;
}

bool event_retain(cl_event handle)
{
	bool retained = next.clRetainEvent(handle) == CL_SUCCESS;

	add_own_references(handle, retained);
	return retained;
}

void event_release(cl_event handle)
{
	add_own_references(handle, -1);
	next.clReleaseEvent(handle);
}

cl_uint event_own_references(cl_event handle)
{
	return add_own_references(handle, 0);
}
