#include "command/event.h"

#include "core/settings.h"

/* Smaller arrays cannot pass the threshold in bytes before their events pass it in number. */
#define SMALLEST_RANGE_BYTES (4 * KIB)

struct range {
	struct table_node node;
	uint64_t events;
	uint64_t bytes;
};

struct event_counts event_counts;

static struct table ranges;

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
		review_request();
	return range != NULL;
}

static void end(void *record)
{
	struct event *event = record;
	uint32_t gate = event_set_user(event);

	if (gate)
		gate_abandon(gate);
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

static const struct object_class class = { OBJECT_EVENT, sizeof(struct event), 256, end };
_Static_assert(sizeof(struct event) <= OBJECT_RECORD_BYTES_MAX, "fits the copy");

struct event *event_add(cl_event handle, struct queue *queue, struct mark mark, const void *host,
                        uint64_t host_bytes)
{
	if (!host || host_bytes < SMALLEST_RANGE_BYTES)
		host_bytes = 0;

	struct event *event = object_add(&class, handle, host_bytes, host_bytes);

	if (!event)
		return NULL;
	event->queue = queue_refer(queue);
	event->mark = mark;
	if (event->object.site)
		counter_set(&event_counts.latest_queue, event->queue.id);
	if (host_bytes && hold_range(host, host_bytes)) {
		event->host_range = host;
		checkpoints_note_bulk(&queue->checkpoints, host_bytes);
	}
	return event;
}

void event_add_user(cl_event handle)
{
	struct event *event = object_add(&class, handle, 0, UINT64_MAX);

	if (!event)
		return;
	event->gate = gate_make(event->object.site);
	event->is_unset = true;
	counter_add(&event_counts.unset, 1);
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
