/* A hash table of records, split into shards so that threads seldom meet. A record starts with a
 * node; like a pool's item, it stays readable after its removal, when its key reads 0. A zeroed
 * table is empty. Lock a key's shard around each use. */
#pragma once

#include "os/lock.h"

#include <stdalign.h>
#include <string.h>

#define TABLE_SHARD_BITS 5
#define TABLE_MOST_YOUNG 6

struct table_node {
	struct table_node *next;
	_Atomic uintptr_t key;
};

struct table_shard {
	alignas(64) struct lock lock;
	size_t count;
	size_t bucket_mask;
	struct table_node **buckets; /* NULL while `young` is enough */
	struct table_node *young; /* the latest few, most of which go before they need a bucket */
	size_t young_count;
	struct table_node *spare;
};

struct table {
	struct table_shard shards[1 << TABLE_SHARD_BITS];
};

/* A place among 2^bits. */
static inline uint64_t table_index(uintptr_t key, unsigned bits)
{
	return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline uint64_t table_hash(uintptr_t key)
{
	uint64_t hash = table_index(key, 64);

	return hash ^ hash >> 32;
}

/* A key for two pointers. Two pairs in 2^63 share one. */
static inline uintptr_t table_pair(const void *a, const void *b)
{
	return table_hash(table_hash(table_hash((uintptr_t)a)) + (uintptr_t)b) | 1;
}

static inline struct table_shard *table_lock(struct table *table, uintptr_t key)
{
	struct table_shard *shard = &table->shards[table_index(key, TABLE_SHARD_BITS)];

	lock_take(&shard->lock, RANK_TABLE);
	return shard;
}

static inline void table_unlock(struct table_shard *shard)
{
	lock_drop(&shard->lock);
}

static inline struct table_node **table_bucket(struct table_shard *shard, uintptr_t key)
{
	return &shard->buckets[table_hash(key) & shard->bucket_mask];
}

/* The link that leads to the key's node, or the one that ends the list. */
static ALWAYS_INLINE struct table_node **table_link(struct table_node **link, uintptr_t key)
{
	while (*link && PEEK((*link)->key) != key)
		link = &(*link)->next;
	return link;
}

static ALWAYS_INLINE void *table_find(struct table_shard *shard, uintptr_t key)
{
	struct table_node *node = *table_link(&shard->young, key);

	return node || !shard->buckets ? node : *table_link(table_bucket(shard, key), key);
}

bool table_make_room(struct table_shard *shard, size_t record_bytes);

/* A zeroed record for a key that is not 0, or NULL. All in one table have the same size. */
static ALWAYS_INLINE void *table_add(struct table_shard *shard, uintptr_t key, size_t record_bytes)
{
	if ((shard->young_count == TABLE_MOST_YOUNG || !shard->spare) &&
	    !table_make_room(shard, record_bytes))
		return NULL;

	struct table_node *node = shard->spare;

	shard->spare = node->next;
	memset(node + 1, 0, record_bytes - sizeof *node);
	PUBLISH(node->key, key);
	node->next = shard->young;
	shard->young = node;
	shard->young_count++;
	shard->count++;
	return node;
}

/* The two halves of a removal, for a record that outlives its key. */
static ALWAYS_INLINE void table_unlink(struct table_shard *shard, struct table_node *node)
{
	uintptr_t key = PEEK(node->key);
	struct table_node **link = table_link(&shard->young, key);

	if (*link)
		shard->young_count--;
	else
		link = table_link(table_bucket(shard, key), key);
	*link = node->next;
	POKE(node->key, 0);
	shard->count--;
}

static inline void table_recycle(struct table_shard *shard, struct table_node *node)
{
	node->next = shard->spare;
	shard->spare = node;
}

static inline void table_remove(struct table_shard *shard, struct table_node *node)
{
	table_unlink(shard, node);
	table_recycle(shard, node);
}

/* Locks, finds and unlocks: for a record that no other thread may remove meanwhile. */
void *table_get(struct table *table, uintptr_t key);
