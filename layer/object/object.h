/* The program's handles, and how many references it holds. Drivers reuse a handle almost at once,
 * so one is forgotten before the release that ends it is forwarded. While another object keeps it,
 * it stays here with no reference, since a query can give it to the program again. A record may be
 * used by any thread that may use its handle. */
#pragma once

#include "core/alarm.h"
#include "object/pile.h"

/* Starts each kind's record. */
struct object {
	struct table_node node;
	struct owner *_Atomic owner; /* NULL for an event that is not in the sample */
	struct owner *retention;     /* counts it under the line that last retained it, or NULL */
	uint32_t references;         /* under its shard's lock, like `retains` */
	uint32_t serial;             /* within its pile */
	uint16_t weight;             /* how many it stands for */
	uint8_t kind;
	uint8_t shard;
	uint8_t retains;
	atomic_bool reused;
	bool is_plain;       /* an event whose end concerns nobody */
	uint8_t reserved_on; /* holding.c's, in room that would be padding: a device's index plus 1
	                      */
};

/* Of events, `created` is the threads' to count, and `live` includes their spares: see
 * object_totals. The other kinds' are holding.c's, under the lock of owners. */
struct object_counts {
	alignas(64) _Atomic uint64_t created;
	_Atomic uint64_t live;
	_Atomic uint64_t peak_live;
	_Atomic uint64_t live_bytes; /* buffers' sizes; for the others, what making them took */
};

extern struct object_counts object_counts[OBJECT_KINDS];

struct object_totals {
	uint64_t created;
	uint64_t live;
	/* Of events, the true peak lies between these, one apart for each further thread. */
	uint64_t peak_live;
	uint64_t peak_live_bound;
};

struct object_totals object_totals(enum object_kind kind);

/* It rises whenever a kernel or a queue comes or goes, and with each user event. */
extern _Atomic uint64_t objects_epoch;

/* Gives the new record, which has no owner yet; NULL if memory runs out. If the handle's old object
 * ended by a way that no hook saw, `stale` is set to it, for the caller to release. */
void *object_add(enum object_kind kind, size_t record_bytes, const void *handle,
                 struct object **stale);
void object_recycle(struct object *object);

/* Events, but sooner. The layer is on. The second gives the event after its last release, unless
 * its end concerns nobody. */
#define EVENT_RECORD_BYTES 96
void *object_add_event(const void *handle, struct object **stale);
struct object *object_release_event(const void *handle);

/* Counts it under the line that retained it, or with NULL under none. The caller has the lock of
 * owners. */
void object_count_retention(struct object *object, const struct site *site);

/* Has the monitor look at a kind whose objects have grown by `step`. */
void objects_watch(enum object_kind kind, enum alarm_step step);

void *object_find_slowly(enum object_kind kind, const void *handle);
void *object_find_and_cache(struct object **cached, enum object_kind kind, const void *handle);

/* The record with its shard locked, for a handle that another thread may release. The caller
 * unlocks `shard` whether or not there is one. */
void *object_lock(enum object_kind kind, const void *handle, struct table_shard **shard);
uint32_t object_references(enum object_kind kind, const void *handle);

/* Gives the object if the program had no reference to it until now. */
struct object *object_retain(enum object_kind kind, const void *handle);

/* Forgets its handle, unless that has been done. */
void object_unlist(struct object *object);

/* Whether a record that may have ended is still that of `handle`. */
static inline bool object_is(const struct object *object, const void *handle)
{
	return atomic_load_explicit(&object->node.key, memory_order_acquire) == (uintptr_t)handle;
}

/* Storage comes and goes so fast that it would drive the others out, and so has its own half. */
static inline struct object **object_cache_at(struct thread *thread, enum object_kind kind,
                                              const void *handle)
{
	return &thread->cache[(size_t)kind_is_storage(kind) << THREAD_CACHE_BITS |
	                      table_index((uintptr_t)handle, THREAD_CACHE_BITS)];
}

/* NULL unless the thread has met it lately. */
static inline void *object_recall(struct thread *thread, enum object_kind kind, const void *handle)
{
	struct object *object = *object_cache_at(thread, kind, handle);

	return object && handle && object_is(object, handle) && object->kind == kind ? object
	                                                                             : NULL;
}

/* Takes no lock for a handle that the thread has met lately. `handle` may be any value at all. */
static inline void *object_find(struct thread *thread, enum object_kind kind, const void *handle)
{
	void *object = object_recall(thread, kind, handle);

	return object ? object
	              : object_find_and_cache(object_cache_at(thread, kind, handle), kind, handle);
}

static inline const struct site *object_site(const struct object *object)
{
	const struct owner *owner = object->owner;

	return owner ? owner->key.site : NULL;
}

/* Says that the program has shown it to be no leak. */
void object_mark_reused(struct object *object);

/* One that is still used after newer ones have come from its line is no temporary. A leak may be
 * made in batches, each used before the next, but against the whole pile even a large batch is few.
 */
static ALWAYS_INLINE void object_note_use(struct object *object)
{
	const struct owner *owner = PEEK(object->reused) ? NULL : object->owner;
	const struct pile *pile = owner ? owner->key.pile : NULL;
	uint32_t newer = pile ? (uint32_t)PEEK(pile->created) - object->serial : 0;

	if (newer >= 2 && newer >= PEEK(pile->live) / 4)
		object_mark_reused(object);
}
