/* A hash table of records, split into shards so that threads seldom meet. A record starts with a
 * node; like a pool's item, it stays readable after its removal, when its key reads 0. A zeroed
 * table is empty. Lock a key's shard around each use. */
#pragma once

#include "os/lock.h"

#include <stdalign.h>

#define TABLE_SHARD_BITS 5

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

static inline uint64_t table_hash(uintptr_t key)
{
	uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15);

	return hash ^ hash >> 32;
}

/* A key for two pointers. Two pairs in 2^63 share one. */
static inline uintptr_t table_pair(const void *a, const void *b)
{
	return table_hash(table_hash(table_hash((uintptr_t)a)) + (uintptr_t)b) | 1;
}

static inline struct table_shard *table_lock(struct table *table, uintptr_t key)
{
	struct table_shard *shard = &table->shards[table_hash(key) >> (64 - TABLE_SHARD_BITS)];

	lock_take(&shard->lock, RANK_TABLE);
	return shard;
}

static inline void table_unlock(struct table_shard *shard)
{
	lock_drop(&shard->lock);
}

void *table_find(struct table_shard *shard, uintptr_t key);

/* A zeroed record for a key that is not 0, or NULL. All in one table have the same size. */
void *table_add(struct table_shard *shard, uintptr_t key, size_t record_bytes);
void table_remove(struct table_shard *shard, struct table_node *node);

/* The two halves of that, for a record that outlives its key. */
void table_unlink(struct table_shard *shard, struct table_node *node);
void table_recycle(struct table_shard *shard, struct table_node *node);

/* Locks, finds and unlocks: for a record that no other thread may remove meanwhile. */
void *table_get(struct table *table, uintptr_t key);
