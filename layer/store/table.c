#include "store/table.h"

#include "base/pages.h"
#include "store/pool.h"

#include <string.h>

#define FEW 6
#define FIRST_BUCKETS 512

static struct table_node **bucket_of(struct table_shard *shard, uintptr_t key)
{
	return shard->buckets ? &shard->buckets[table_hash(key) & shard->bucket_mask] : &shard->few;
}

static void link_node(struct table_shard *shard, struct table_node *node)
{
	struct table_node **bucket = bucket_of(shard, PEEK(node->key));

	node->next = *bucket;
	*bucket = node;
}

static bool grow(struct table_shard *shard)
{
	struct table_node **old = shard->buckets ? shard->buckets : &shard->few;
	size_t old_count = shard->bucket_mask + 1;
	size_t count = max_u64(FIRST_BUCKETS, 2 * old_count);
	struct table_node **buckets = pages_map(count * sizeof(void *));

	if (!buckets)
		return false;
	shard->buckets = buckets;
	shard->bucket_mask = count - 1;
	for (size_t i = 0; i < old_count; i++) {
		while (old[i]) {
			struct table_node *node = old[i];

			old[i] = node->next;
			link_node(shard, node);
		}
	}
	if (old != &shard->few)
		pages_unmap(old, old_count * sizeof(void *));
	return true;
}

void *table_find(struct table_shard *shard, uintptr_t key)
{
	struct table_node *node = *bucket_of(shard, key);

	while (node && PEEK(node->key) != key)
		node = node->next;
	return node;
}

void *table_add(struct table_shard *shard, uintptr_t key, size_t record_bytes)
{
	struct table_node *node = shard->spare;

	if (shard->count >= FEW + 2 * shard->bucket_mask && !grow(shard))
		return NULL;
	if (node) {
		shard->spare = node->next;
		memset(node + 1, 0, record_bytes - sizeof *node);
	} else {
		node = lasting_take(record_bytes);
		if (!node)
			return NULL;
	}
	atomic_store_explicit(&node->key, key, memory_order_release);
	link_node(shard, node);
	shard->count++;
	return node;
}

void table_remove(struct table_shard *shard, struct table_node *node)
{
	struct table_node **link = bucket_of(shard, PEEK(node->key));

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	POKE(node->key, 0);
	node->next = shard->spare;
	shard->spare = node;
	shard->count--;
}

void *table_get(struct table *table, uintptr_t key)
{
	struct table_shard *shard = table_lock(table, key);
	void *record = table_find(shard, key);

	table_unlock(shard);
	return record;
}
