#include "store/table.h"

#include "base/pages.h"
#include "store/pool.h"

#include <string.h>

#define MOST_YOUNG 6
#define FIRST_BUCKETS 512

static struct table_node **bucket_of(struct table_shard *shard, uintptr_t key)
{
	return &shard->buckets[table_hash(key) & shard->bucket_mask];
}

static void move_to_buckets(struct table_shard *shard, struct table_node **list)
{
	while (*list) {
		struct table_node *node = *list;
		struct table_node **bucket = bucket_of(shard, PEEK(node->key));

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

/* The link that leads to the key's node, or the one that ends the list. */
static struct table_node **link_to(struct table_node **link, uintptr_t key)
{
	while (*link && PEEK((*link)->key) != key)
		link = &(*link)->next;
	return link;
}

void *table_find(struct table_shard *shard, uintptr_t key)
{
	struct table_node *node = *link_to(&shard->young, key);

	return node || !shard->buckets ? node : *link_to(bucket_of(shard, key), key);
}

void *table_add(struct table_shard *shard, uintptr_t key, size_t record_bytes)
{
	struct table_node *node = shard->spare;

	if (shard->young_count == MOST_YOUNG) {
		if (shard->count >= 2 * shard->bucket_mask && !grow(shard))
			return NULL;
		move_to_buckets(shard, &shard->young);
		shard->young_count = 0;
	}
	if (node) {
		shard->spare = node->next;
		memset(node + 1, 0, record_bytes - sizeof *node);
	} else {
		node = lasting_take(record_bytes);
		if (!node)
			return NULL;
	}
	atomic_store_explicit(&node->key, key, memory_order_release);
	node->next = shard->young;
	shard->young = node;
	shard->young_count++;
	shard->count++;
	return node;
}

void table_unlink(struct table_shard *shard, struct table_node *node)
{
	uintptr_t key = PEEK(node->key);
	struct table_node **link = link_to(&shard->young, key);

	if (*link)
		shard->young_count--;
	else
		link = link_to(bucket_of(shard, key), key);
	link[0] = link[0]->next;
	POKE(node->key, 0);
	shard->count--;
}

void table_recycle(struct table_shard *shard, struct table_node *node)
{
	node->next = shard->spare;
	shard->spare = node;
}

void table_remove(struct table_shard *shard, struct table_node *node)
{
	table_unlink(shard, node);
	table_recycle(shard, node);
}

void *table_get(struct table *table, uintptr_t key)
{
	struct table_shard *shard = table_lock(table, key);
	void *record = table_find(shard, key);

	table_unlock(shard);
	return record;
}
