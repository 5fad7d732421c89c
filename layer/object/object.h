/* The program's handles: how many references it holds, and where it made them. Drivers reuse a
 * handle almost at once, so one is forgotten before its last release is forwarded. A record may be
 * used by any thread that holds a reference to its handle. */
#pragma once

#include "core/alarm.h"
#include "stack/site.h"
#include "store/table.h"

/* Starts each kind's record. */
struct object {
	struct table_node node;
	struct site *site; /* NULL unless it is in the sample */
	uint64_t bytes;
	uint32_t references; /* under its shard's lock */
	uint32_t serial;
	uint16_t weight;
	uint8_t kind;
	bool amid_work;
	atomic_bool reused;
};

#define OBJECT_RECORD_BYTES_MAX 128
#define OBJECT_REUSE_DISTANCE 8

/* What each kind's tracker supplies. */
struct object_class {
	enum object_kind kind;
	size_t record_bytes;
	uint64_t longest_period;   /* of stack samples: the cheaper the object, the longer */
	void (*end)(void *record); /* gets a copy, and holds no lock; may be NULL */
};

struct object_counts {
	alignas(64) _Atomic uint64_t created;
	_Atomic uint64_t live;
	_Atomic uint64_t peak_live;
	_Atomic uint64_t live_bytes;
};

extern struct object_counts object_counts[OBJECT_KINDS];

/* Gives the new record, or NULL where the handle is NULL or the layer is off. `bytes` is what the
 * object costs. `sample_bytes` is what it could keep alive, which makes a sample likelier. */
void *object_add(const struct object_class *class, const void *handle, uint64_t bytes,
                 uint64_t sample_bytes);
void *object_find_slowly(enum object_kind kind, const void *handle);
/* The record with its shard locked, for a handle that another thread may release. The caller
 * unlocks `shard` whether or not there is one. */
void *object_lock(enum object_kind kind, const void *handle, struct table_shard **shard);
uint32_t object_references(enum object_kind kind, const void *handle);
void object_retain(enum object_kind kind, const void *handle);
void object_release(enum object_kind kind, const void *handle);

static inline bool object_is(const struct object *object, enum object_kind kind, const void *handle)
{
	return object && handle &&
	       atomic_load_explicit(&object->node.key, memory_order_acquire) == (uintptr_t)handle &&
	       object->kind == kind;
}

/* Takes no lock for a handle that the thread has met lately. `handle` may be any value at all. */
static inline void *object_find(struct thread *thread, enum object_kind kind, const void *handle)
{
	struct object **cached =
		&thread->cache[table_hash((uintptr_t)handle) >> (64 - THREAD_CACHE_BITS)];

	if (object_is(*cached, kind, handle))
		return *cached;

	struct object *object = object_find_slowly(kind, handle);

	if (object)
		*cached = object;
	return object;
}

/* Says that the program has shown it to be no leak. */
void object_mark_reused(struct object *object);

/* One that is still used after many newer ones have come is no temporary. A leak may be made in
 * batches, each used before the next, but against the whole pile even a large batch is few. */
static inline void object_note_use(struct object *object, enum object_kind kind)
{
	uint32_t newer = (uint32_t)PEEK(object_counts[kind].created) - object->serial;

	if (newer >= OBJECT_REUSE_DISTANCE && object->site && !PEEK(object->reused) &&
	    newer >= PEEK(object_counts[kind].live) / 4)
		object_mark_reused(object);
}
