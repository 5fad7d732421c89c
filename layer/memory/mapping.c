#include "memory/mapping.h"

#include "core/alarm.h"
#include "core/settings.h"
#include "core/thread.h"
#include "findings/piles.h"
#include "heap/owner.h"
#include "stack/site.h"
#include "store/pool.h"
#include "store/table.h"
#include "store/tree.h"

#define LONGEST_PERIOD 64

struct mapping {
	struct tree_node node;
	uint64_t bytes;
	struct owner *line; /* NULL unless it is in the sample */
	uint64_t weight;
};

struct mapping_counts mapping_counts;

static struct pool pool = { .item_bytes = sizeof(struct mapping) };
static struct lock locks[16];

static struct lock *lock_of(const struct mappings *mappings)
{
	return &locks[table_hash((uintptr_t)mappings) % ARRAY_LENGTH(locks)];
}

static void set_mapped_bytes(struct mappings *mappings, uint64_t buffer_bytes, uint64_t bytes)
{
	counter_subtract(&mapping_counts.repeated_bytes, excess(mappings->bytes, buffer_bytes));
	counter_add(&mapping_counts.repeated_bytes, excess(bytes, buffer_bytes));
	counter_add(&mapping_counts.open_bytes, bytes - mappings->bytes);
	mappings->bytes = bytes;
}

static void count_on_line(const struct mapping *mapping, int sign)
{
	lock_take(&owners_lock, RANK_OWNERS);
	owner_count_sample(mapping->line, sign, mapping->weight, mapping->bytes);
	lock_drop(&owners_lock);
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
		review_request();
}

void mapping_open(struct mappings *mappings, uint64_t buffer_bytes, const void *address,
                  uint64_t bytes, uint64_t queue)
{
	struct thread *thread = this_thread.thread;
	struct mapping *mapping = pool_take(&pool);

	if (!mapping) {
		layer_out_of_memory();
		return;
	}
	mapping->bytes = bytes;
	mapping->weight = thread_sample(thread, &thread->mappings_seen, LONGEST_PERIOD, bytes);
	if (mapping->weight) {
		mapping->line =
			owner_of_line(&counted_place, OWNER_BUFFER, STATE_MAPPED, site_capture());
		count_on_line(mapping, 1);
	}
	counter_set(&mapping_counts.latest_queue, queue);
	counter_add(&mapping_counts.open, 1);
	lock_take(lock_of(mappings), RANK_LIST);
	tree_insert(&mappings->root, &mapping->node, (uintptr_t)address);
	set_mapped_bytes(mappings, buffer_bytes, mappings->bytes + bytes);
	lock_drop(lock_of(mappings));
	watch(STEP_LARGE);
}

void mapping_close(struct mappings *mappings, uint64_t buffer_bytes, const void *address)
{
	watch(STEP_SMALL);
	lock_take(lock_of(mappings), RANK_LIST);

	struct mapping *mapping =
		(struct mapping *)tree_at_most(mappings->root, (uintptr_t)address);

	if (mapping) {
		tree_remove(&mappings->root, &mapping->node);
		set_mapped_bytes(mappings, buffer_bytes, mappings->bytes - mapping->bytes);
	}
	lock_drop(lock_of(mappings));
	if (!mapping)
		return;
	counter_subtract(&mapping_counts.open, 1);
	if (mapping->line)
		count_on_line(mapping, -1);
	pool_give(&pool, mapping);
}

/* Their sites keep their counts, since these mappings can never be closed. */
void mappings_abandon(struct mappings *mappings, uint64_t buffer_bytes)
{
	if (!mappings->root)
		return;
	for (struct tree_node *node; (node = mappings->root);) {
		tree_remove(&mappings->root, node);
		counter_subtract(&mapping_counts.open, 1);
		pool_give(&pool, node);
	}
	set_mapped_bytes(mappings, buffer_bytes, 0);
	counter_add(&mapping_counts.released, 1);
	counter_add(&mapping_counts.released_bytes, buffer_bytes);
	watch(STEP_LARGE);
}
