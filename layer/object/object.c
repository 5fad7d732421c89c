#include "object/object.h"

#include "core/settings.h"
#include "findings/piles.h"
#include "heap/account.h"
#include "stack/site.h"

/* Bindings retain a handle each time that they copy it. */
#define RETAINS_TRACED 8

struct object_counts object_counts[OBJECT_KINDS];

static const struct object_class *_Atomic classes[OBJECT_KINDS];
static struct table tables[OBJECT_KINDS];
static struct alarm count_alarms[OBJECT_KINDS];
static struct alarm byte_alarms[OBJECT_KINDS];

void objects_watch(enum object_kind kind, enum alarm_step step)
{
	const struct object_counts *counts = &object_counts[kind];
	bool rings = alarm_rings(&count_alarms[kind], PEEK(counts->live),
	                         pile_threshold(&settings.profile, kind), step);

	rings |= alarm_rings(&byte_alarms[kind], PEEK(counts->live_bytes),
	                     settings.profile.warn_bytes, step);
	if (rings)
		review_request();
	else if (kind != OBJECT_EVENT)
		heap_watch_total();
}

static void count_retention(struct object *object, const struct site *site)
{
	lock_take(&owners_lock, RANK_OWNERS);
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
	lock_drop(&owners_lock);
}

/* Unlocks the shard. */
static void end(struct table_shard *shard, struct object *object, const void *handle)
{
	enum object_kind kind = object->kind;

	table_unlink(shard, &object->node);
	table_unlock(shard);
	/* The last look at a pile before it shrinks. */
	objects_watch(kind, STEP_SMALL);
	counter_subtract(&object_counts[kind].live, 1);
	if (object->retention)
		count_retention(object, NULL);
	PEEK(classes[kind])->end(object, handle);
}

void *object_lock(enum object_kind kind, const void *handle, struct table_shard **shard)
{
	*shard = table_lock(&tables[kind], (uintptr_t)handle);
	return table_find(*shard, (uintptr_t)handle);
}

void *object_add(const struct object_class *class, const void *handle)
{
	struct object_counts *counts = &object_counts[class->kind];
	struct table_shard *shard;
	struct object *object;

	if (!PEEK(classes[class->kind]))
		POKE(classes[class->kind], class);
	/* The handle's old object ended by a way that no hook saw. */
	while ((object = object_lock(class->kind, handle, &shard)))
		end(shard, object, NULL);
	object = table_add(shard, (uintptr_t)handle, class->record_bytes);
	if (object) {
		object->kind = (uint8_t) class->kind;
		object->shard = (uint8_t)(shard - tables[class->kind].shards);
		object->references = 1;
	}
	table_unlock(shard);
	if (!object) {
		layer_out_of_memory();
		return NULL;
	}
	counter_add(&counts->created, 1);
	counter_raise(&counts->peak_live, counter_add(&counts->live, 1));
	return object;
}

void object_recycle(struct object *object)
{
	struct table_shard *shard = &tables[object->kind].shards[object->shard];

	lock_take(&shard->lock, RANK_TABLE);
	table_recycle(shard, &object->node);
	table_unlock(shard);
}

void *object_find_slowly(enum object_kind kind, const void *handle)
{
	return handle && layer_on() ? table_get(&tables[kind], (uintptr_t)handle) : NULL;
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
void object_retain(enum object_kind kind, const void *handle)
{
	if (!handle || !layer_on())
		return;

	struct table_shard *shard;
	struct object *object = object_lock(kind, handle, &shard);
	bool is_traced = object && ++object->references == 2 && object->owner &&
	                 object->retains < RETAINS_TRACED;

	if (is_traced)
		object->retains++;
	table_unlock(shard);
	if (is_traced)
		count_retention(object, site_capture());
}

void object_release(enum object_kind kind, const void *handle)
{
	if (!handle || !layer_on())
		return;

	struct table_shard *shard;
	struct object *object = object_lock(kind, handle, &shard);

	if (object && !--object->references)
		end(shard, object, handle);
	else
		table_unlock(shard);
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
