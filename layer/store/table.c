#include "store/table.h"

#include "base/pages.h"
#include "store/pool.h"

#define FIRST_BUCKETS 512

static void move_to_buckets(struct table_shard *shard, struct table_node **list)
{
	while (*list) {
		struct table_node *node = *list;
		struct table_node **bucket = table_bucket(shard, PEEK(node->key));

		*list = node->next;
		node->next = *bucket;
		*bucket = node;
	}
}

static bool grow(struct table_shard *shard)
{
	struct table_node **old = shard->buckets;
	size_t old_count = old ? shard->bucket_mask + 1 : 0;
	size_t count = max_u64(FIRST_BUCKETS, 2 * old_count);
	struct table_node **buckets = pages_map(count * sizeof(void *));

	if (!buckets)
		return false;
	shard->buckets = buckets;
	shard->bucket_mask = count - 1;
	for (size_t i = 0; i < old_count; i++)
		move_to_buckets(shard, &old[i]);
	if (old)
		pages_unmap(old, old_count * sizeof(void *));
	return true;
}

bool table_make_room(struct table_shard *shard, size_t record_bytes)
{
	if (shard->young_count == TABLE_MOST_YOUNG) {
		if (shard->count >= 2 * shard->bucket_mask && !grow(shard))
			return false;
		move_to_buckets(shard, &shard->young);
		shard->young_count = 0;
	}
	if (!shard->spare)
		shard->spare = lasting_take(record_bytes);
	return shard->spare != NULL;
}

void *table_get(struct table *table, uintptr_t key)
{
	struct table_shard *shard = table_lock(table, key);
	void *record = table_find(shard, key);

	table_unlock(shard);
	return record;
}
