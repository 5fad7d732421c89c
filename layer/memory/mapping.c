#include "memory/mapping.h"

#include "core/settings.h"
#include "findings/piles.h"
#include "store/pool.h"

#define LONGEST_PERIOD 64
/* Unmapping the oldest of a great pile must not take a walk through all of it. */
#define SEARCH_DEPTH 64

struct mapping {
	struct mapping *older;
	const void *address;
	uint64_t bytes;
	struct site *site;
	uint64_t weight;
};

struct mapping_counts mapping_counts;

static struct pool pool = { .item_bytes = sizeof(struct mapping) };
static struct lock locks[16];

static struct lock *lock_of(cl_mem handle)
{
	return &locks[table_hash((uintptr_t)handle) % ARRAY_LENGTH(locks)];
}

static void set_mapped_bytes(struct buffer *buffer, uint64_t bytes)
{
	counter_subtract(&mapping_counts.repeated_bytes,
	                 excess(buffer->mapped_bytes, buffer->bytes));
	counter_add(&mapping_counts.repeated_bytes, excess(bytes, buffer->bytes));
	counter_add(&mapping_counts.open_bytes, bytes - buffer->mapped_bytes);
	buffer->mapped_bytes = bytes;
}

static void watch(enum alarm_step step)
{
	static struct alarm alarms[4];
	uint64_t count = pile_threshold(&settings.profile, OBJECT_BUFFER);
	uint64_t bytes = settings.profile.warn_bytes;
	bool rings = alarm_rings(&alarms[0], PEEK(mapping_counts.open), count, step);

	rings |= alarm_rings(&alarms[1], PEEK(mapping_counts.repeated_bytes), bytes, step);
	rings |= alarm_rings(&alarms[2], PEEK(mapping_counts.released), 0, STEP_LARGE);
	rings |= alarm_rings(&alarms[3], PEEK(mapping_counts.released_bytes), bytes, STEP_LARGE);
	if (rings)
		monitor_review();
}

void *mapping_open(cl_command_queue queue, cl_mem handle, void *address, uint64_t bytes)
{
	struct thread *thread = address ? thread_enter() : NULL;
	struct buffer *buffer = thread ? buffer_find(thread, handle) : NULL;
	const struct queue *mapper = queue_find(thread, queue);
	struct mapping *mapping = buffer ? pool_take(&pool) : NULL;

	if (buffer && !mapping)
		layer_out_of_memory();
	if (!mapping)
		return address;
	mapping->address = address;
	mapping->bytes = bytes;
	mapping->weight = site_sample(thread, &thread->mappings_seen, LONGEST_PERIOD, bytes);
	if (mapping->weight) {
		mapping->site = site_capture();
		site_tally_add(&mapping->site->mappings, mapping->weight, bytes);
	}
	counter_set(&mapping_counts.latest_queue, mapper ? PEEK(mapper->id) : 0);
	counter_add(&mapping_counts.open, 1);
	lock_take(lock_of(handle));
	mapping->older = buffer->mappings;
	buffer->mappings = mapping;
	set_mapped_bytes(buffer, buffer->mapped_bytes + bytes);
	lock_drop(lock_of(handle));
	watch(STEP_LARGE);
	return address;
}

void mapping_close(cl_mem handle, const void *address)
{
	struct buffer *buffer = object_find_slowly(OBJECT_BUFFER, handle);

	if (!buffer)
		return;
	watch(STEP_SMALL);
	lock_take(lock_of(handle));

	struct mapping **link = &buffer->mappings;

	for (size_t i = 0;
	     *link && (*link)->address != address && (*link)->older && i < SEARCH_DEPTH; i++)
		link = &(*link)->older;

	struct mapping *mapping = *link;

	if (mapping) {
		*link = mapping->older;
		set_mapped_bytes(buffer, buffer->mapped_bytes - mapping->bytes);
	}
	lock_drop(lock_of(handle));
	if (!mapping)
		return;
	counter_subtract(&mapping_counts.open, 1);
	if (mapping->site)
		site_tally_remove(&mapping->site->mappings, mapping->weight, mapping->bytes);
	pool_give(&pool, mapping);
}

/* Their sites keep their counts, since these mappings can never be closed. */
void mappings_abandon(struct buffer *buffer)
{
	if (!buffer->mappings)
		return;
	while (buffer->mappings) {
		struct mapping *mapping = buffer->mappings;

		buffer->mappings = mapping->older;
		counter_subtract(&mapping_counts.open, 1);
		pool_give(&pool, mapping);
	}
	set_mapped_bytes(buffer, 0);
	counter_add(&mapping_counts.released, 1);
	counter_add(&mapping_counts.released_bytes, buffer->bytes);
	watch(STEP_LARGE);
}
