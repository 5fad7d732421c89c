#include "object/object.h"

#include "core/settings.h"
#include "findings/piles.h"
#include "heap/account.h"

#include <string.h>

/* Events are cheap to make, and only a pile of them needs its sites known well. */
#define SPARSE_EVENT_PERIOD 2048

struct object_counts object_counts[OBJECT_KINDS];

static const struct object_class *_Atomic classes[OBJECT_KINDS];
static struct table tables[OBJECT_KINDS];
static struct alarm count_alarms[OBJECT_KINDS];
static struct alarm byte_alarms[OBJECT_KINDS];

static void watch_closely(enum object_kind kind, enum alarm_step step)
{
	const struct object_counts *counts = &object_counts[kind];
	bool rings = alarm_rings(&count_alarms[kind], PEEK(counts->live),
	                         pile_threshold(&settings.profile, kind), step);

	rings |= alarm_rings(&byte_alarms[kind], PEEK(counts->live_bytes),
	                     settings.profile.warn_bytes, step);
	if (rings)
		review_request();
	else
		heap_watch_total();
}

static inline void watch(enum object_kind kind, enum alarm_step step)
{
	if (kind != OBJECT_EVENT || PEEK(object_counts[kind].live) > settings.profile.warn_commands)
		watch_closely(kind, step);
}

static uint64_t counted_bytes(const struct object *object)
{
	/* An event's bytes are those of its transfer, which it may share with any number of others.
	 */
	return object->kind == OBJECT_EVENT ? 0 : object->bytes;
}

static void count_out(struct object *object)
{
	struct object_counts *counts = &object_counts[object->kind];

	counter_subtract(&counts->live, 1);
	if (counted_bytes(object))
		counter_subtract(&counts->live_bytes, object->bytes);
	if (object->site) {
		struct site_pile *pile = &object->site->piles[object->kind];

		site_tally_remove(&pile->live, object->weight, object->bytes);
		counter_subtract(&pile->reused, object->reused ? object->weight : 0);
		counter_subtract(&pile->amid_work, object->amid_work ? object->weight : 0);
	}
}

/* Unlocks the shard. */
static void end(struct table_shard *shard, struct object *object)
{
	const struct object_class *class = PEEK(classes[object->kind]);
	union {
		struct object object;
		char bytes[OBJECT_RECORD_BYTES_MAX];
	} copy;

	memcpy(&copy, object, class->record_bytes);
	table_remove(shard, &object->node);
	table_unlock(shard);
	/* The last look at a pile before it shrinks. */
	watch(copy.object.kind, STEP_SMALL);
	count_out(&copy.object);
	if (class->end)
		class->end(&copy);
}

static void count_in(struct thread *thread, struct object *object, uint64_t sample_bytes)
{
	enum object_kind kind = object->kind;
	struct object_counts *counts = &object_counts[kind];
	uint64_t longest = min_u64(PEEK(classes[kind])->longest_period,
	                           settings.profile.warn_commands / 32 + 1);

	uint64_t live = counter_add(&counts->live, 1);

	if (kind == OBJECT_EVENT && live < settings.profile.warn_commands / 16 && !sample_bytes)
		longest = SPARSE_EVENT_PERIOD;
	object->serial = (uint32_t)counter_add(&counts->created, 1);
	counter_raise(&counts->peak_live, live);
	if (counted_bytes(object))
		counter_add(&counts->live_bytes, object->bytes);
	object->amid_work = thread->launches != thread->launches_at_creation[kind];
	thread->launches_at_creation[kind] = thread->launches;
	object->weight =
		(uint16_t)site_sample(thread, &thread->objects_seen[kind], longest, sample_bytes);
	if (object->weight) {
		object->site = site_capture();
		site_tally_add(&object->site->piles[kind].live, object->weight, object->bytes);
		counter_add(&object->site->piles[kind].amid_work,
		            object->amid_work ? object->weight : 0);
	}
}

void *object_add(const struct object_class *class, const void *handle, uint64_t bytes,
                 uint64_t sample_bytes)
{
	struct thread *thread = handle ? thread_enter() : NULL;
	enum object_kind kind = class->kind;

	if (!thread)
		return NULL;
	if (!PEEK(classes[kind]))
		POKE(classes[kind], class);

	struct table_shard *shard = table_lock(&tables[kind], (uintptr_t)handle);

	/* The old owner of this handle ended by a way that no hook saw. */
	for (struct object *stale; (stale = table_find(shard, (uintptr_t)handle));) {
		end(shard, stale);
		shard = table_lock(&tables[kind], (uintptr_t)handle);
	}

	struct object *object = table_add(shard, (uintptr_t)handle, class->record_bytes);

	if (object) {
		object->kind = (uint8_t)kind;
		object->references = 1;
		object->bytes = bytes;
	}
	table_unlock(shard);
	if (!object) {
		layer_out_of_memory();
		return NULL;
	}
	count_in(thread, object, sample_bytes);
	watch(kind, STEP_LARGE);
	return object;
}

void *object_find_slowly(enum object_kind kind, const void *handle)
{
	return handle && layer_on() ? table_get(&tables[kind], (uintptr_t)handle) : NULL;
}

void *object_lock(enum object_kind kind, const void *handle, struct table_shard **shard)
{
	*shard = table_lock(&tables[kind], (uintptr_t)handle);
	return table_find(*shard, (uintptr_t)handle);
}

uint32_t object_references(enum object_kind kind, const void *handle)
{
	struct table_shard *shard;
	const struct object *object = object_lock(kind, handle, &shard);
	uint32_t references = object ? object->references : 0;

	table_unlock(shard);
	return references;
}

static void add_references(enum object_kind kind, const void *handle, int change)
{
	if (!handle || !layer_on())
		return;

	struct table_shard *shard;
	struct object *object = object_lock(kind, handle, &shard);

	if (object)
		object->references += (uint32_t)change;
	if (object && !object->references)
		end(shard, object);
	else
		table_unlock(shard);
}

void object_retain(enum object_kind kind, const void *handle)
{
	add_references(kind, handle, 1);
}

void object_release(enum object_kind kind, const void *handle)
{
	add_references(kind, handle, -1);
}

void object_mark_reused(struct object *object)
{
	if (object->site && !atomic_exchange(&object->reused, true))
		counter_add(&object->site->piles[object->kind].reused, object->weight);
}
