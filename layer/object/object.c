#include "object/object.h"

#include "core/settings.h"
#include "findings/piles.h"
#include "heap/account.h"
#include "stack/site.h"

/* Bindings retain a handle each time that they copy it. */
#define RETAINS_TRACED 8

struct object_counts object_counts[OBJECT_KINDS];
_Atomic uint64_t objects_epoch = 1;

static struct table tables[OBJECT_KINDS];
static struct alarm count_alarms[OBJECT_KINDS];
static struct alarm byte_alarms[OBJECT_KINDS];

/* Most programs release one event before they take the next. So a thread that releases one leaves
 * it in the count as its spare, and threads need not share a counter. These are the threads that
 * have ever done so. */
static _Atomic uint64_t sparing_threads;

struct object_totals object_totals(enum object_kind kind)
{
	const struct object_counts *counts = &object_counts[kind];
	struct object_totals totals = { PEEK(counts->created), PEEK(counts->live), 0, 0 };
	uint64_t threads = 0;

	for (struct thread *thread = kind == OBJECT_EVENT ? threads_newest() : NULL; thread;
	     thread = thread->older) {
		totals.created += PEEK(thread->events_made);
		totals.live = excess(totals.live, PEEK(thread->has_spare_event));
		threads += PEEK(thread->events_made) || PEEK(thread->is_counted_as_sparing);
	}
	totals.peak_live = max_u64(PEEK(counts->peak_live), totals.live);
	/* count_event takes each other thread for one that has a spare, which it may have used. */
	totals.peak_live_bound = max_u64(
		totals.peak_live, min_u64(totals.peak_live + excess(threads, 1), totals.created));
	return totals;
}

static ALWAYS_INLINE void count_event(struct thread *thread)
{
	struct object_counts *counts = &object_counts[OBJECT_EVENT];

	POKE(thread->events_made, PEEK(thread->events_made) + 1);
	if (PEEK(thread->has_spare_event)) {
		POKE(thread->has_spare_event, false);
		return;
	}

	uint64_t others = PEEK(sparing_threads) - PEEK(thread->is_counted_as_sparing);

	counter_raise(&counts->peak_live, excess(counter_add(&counts->live, 1), others));
	objects_watch(OBJECT_EVENT, STEP_LARGE);
}

static ALWAYS_INLINE void count_event_end(void)
{
	struct thread *thread = this_thread.thread;

	if (thread && !PEEK(thread->has_spare_event)) {
		if (!PEEK(thread->is_counted_as_sparing))
			counter_add(&sparing_threads, 1);
		POKE(thread->is_counted_as_sparing, true);
		POKE(thread->has_spare_event, true);
		return;
	}
	/* The last look at a pile before it shrinks. */
	objects_watch(OBJECT_EVENT, STEP_SMALL);
	counter_subtract(&object_counts[OBJECT_EVENT].live, 1);
}

static void note_change(enum object_kind kind)
{
	if (kind == OBJECT_KERNEL || kind == OBJECT_QUEUE)
		counter_add(&objects_epoch, 1);
}

/* A thread's events lie together, so by going by the region, threads keep to their own shards. */
static inline struct table_shard *lock_shard(enum object_kind kind, const void *handle)
{
	return table_lock(&tables[kind], (uintptr_t)handle >> (kind == OBJECT_EVENT ? 20 : 0));
}

static __attribute__((noinline)) bool ring_alarms(enum object_kind kind, enum alarm_step step)
{
	const struct object_counts *counts = &object_counts[kind];
	bool rings = alarm_rings(&count_alarms[kind], PEEK(counts->live),
	                         pile_threshold(&settings.profile, kind), step);

	return rings | alarm_rings(&byte_alarms[kind], PEEK(counts->live_bytes),
	                           settings.profile.warn_bytes, step);
}

ALWAYS_INLINE void objects_watch(enum object_kind kind, enum alarm_step step)
{
	const struct object_counts *counts = &object_counts[kind];
	bool is_quiet = alarm_is_quiet(&count_alarms[kind], PEEK(counts->live),
	                               pile_threshold(&settings.profile, kind)) &&
	                alarm_is_quiet(&byte_alarms[kind], PEEK(counts->live_bytes),
	                               settings.profile.warn_bytes);

	if (!is_quiet && ring_alarms(kind, step))
		review_request();
	else if (kind != OBJECT_EVENT)
		heap_watch_total();
}

void object_count_retention(struct object *object, const struct site *site)
{
	owners_fold();
	if (object->retention)
		owner_count_sample(object->retention, -1, object->weight, 0);
	object->retention = site ? owner_find(&(struct owner_key){ .place = &counted_place,
	                                                           .site = site,
	                                                           .pile = object->owner->key.pile,
	                                                           .cause = OWNER_DRIVER,
	                                                           .state = STATE_RETAINED })
	                         : NULL;
	if (site)
		owner_count_sample(object->retention, 1, object->weight, 0);
}

ALWAYS_INLINE void *object_lock(enum object_kind kind, const void *handle,
                                struct table_shard **shard)
{
	*shard = lock_shard(kind, handle);
	return table_find(*shard, (uintptr_t)handle);
}

static ALWAYS_INLINE void *add(enum object_kind kind, size_t record_bytes, const void *handle,
                               struct object **stale)
{
	struct table_shard *shard;
	struct object *object = object_lock(kind, handle, &shard);

	*stale = object && object->references ? object : NULL;
	if (object)
		table_unlink(shard, &object->node);
	object = table_add(shard, (uintptr_t)handle, record_bytes);
	if (object) {
		object->kind = (uint8_t)kind;
		object->shard = (uint8_t)(shard - tables[kind].shards);
		object->references = 1;
	}
	table_unlock(shard);
	if (!object)
		layer_out_of_memory();
	return object;
}

ALWAYS_INLINE void *object_add(enum object_kind kind, size_t record_bytes, const void *handle,
                               struct object **stale)
{
	struct object *object = add(kind, record_bytes, handle, stale);

	note_change(kind);
	if (object)
		*object_cache_at(this_thread.thread, kind, handle) = object;
	return object;
}

void *object_add_event(const void *handle, struct object **stale)
{
	struct object *object = add(OBJECT_EVENT, EVENT_RECORD_BYTES, handle, stale);

	if (*stale)
		count_event_end();
	count_event(this_thread.thread);
	return object;
}

static struct table_shard *lock_shard_of(const struct object *object)
{
	struct table_shard *shard = &tables[object->kind].shards[object->shard];

	lock_take(&shard->lock, RANK_TABLE);
	return shard;
}

void object_unlist(struct object *object)
{
	struct table_shard *shard = lock_shard_of(object);

	if (PEEK(object->node.key))
		table_unlink(shard, &object->node);
	table_unlock(shard);
}

ALWAYS_INLINE void object_recycle(struct object *object)
{
	struct table_shard *shard = lock_shard_of(object);

	note_change(object->kind);
	table_recycle(shard, &object->node);
	table_unlock(shard);
}

void *object_find_slowly(enum object_kind kind, const void *handle)
{
	if (!handle || !layer_on())
		return NULL;

	struct table_shard *shard;
	void *object = object_lock(kind, handle, &shard);

	table_unlock(shard);
	return object;
}

/* Two handles that share a place in the cache have its neighbour too. */
void *object_find_and_cache(struct object **cached, enum object_kind kind, const void *handle)
{
	struct object **cache = this_thread.thread->cache;
	struct object **beside = &cache[(cached - cache) ^ 1];

	if (*beside && handle && object_is(*beside, handle) && (*beside)->kind == kind)
		return *beside;

	struct object *object = object_find_slowly(kind, handle);

	if (object && *cached && PEEK((*cached)->node.key))
		*beside = *cached;
	if (object)
		*cached = object;
	return object;
}

uint32_t object_references(enum object_kind kind, const void *handle)
{
	struct table_shard *shard;
	const struct object *object = object_lock(kind, handle, &shard);
	uint32_t references = object ? object->references : 0;

	table_unlock(shard);
	return references;
}

/* Which retain a release answers cannot be known. The latest that made a second reference is the
 * likeliest to be the one that is never given back. */
struct object *object_retain(enum object_kind kind, const void *handle)
{
	if (!handle || !layer_on())
		return NULL;

	struct table_shard *shard;
	struct object *object = object_lock(kind, handle, &shard);
	uint32_t references = object ? ++object->references : 0;
	bool is_traced = references == 2 && object->owner && object->retains < RETAINS_TRACED;

	if (is_traced)
		object->retains++;
	table_unlock(shard);
	if (is_traced) {
		const struct site *site = site_capture();

		lock_take(&owners_lock, RANK_OWNERS);
		object_count_retention(object, site);
		lock_drop(&owners_lock);
	}
	return references == 1 ? object : NULL;
}

struct object *object_release_event(const void *handle)
{
	struct table_shard *shard;
	struct object *object = object_lock(OBJECT_EVENT, handle, &shard);

	if (!object || --object->references) {
		table_unlock(shard);
		return NULL;
	}

	bool is_plain = object->is_plain;

	table_unlink(shard, &object->node);
	if (is_plain)
		table_recycle(shard, &object->node);
	table_unlock(shard);
	count_event_end();
	return is_plain ? NULL : object;
}

void object_mark_reused(struct object *object)
{
	lock_take(&owners_lock, RANK_OWNERS);

	const struct owner *owner = object->owner;

	if (owner && owner->key.pile && owner->key.state == STATE_LIVE &&
	    !atomic_exchange(&object->reused, true))
		pile_note_reuse(owner->key.pile);
	lock_drop(&owners_lock);
}
