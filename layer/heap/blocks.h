/* The followed blocks, by address. Any thread, from inside the allocator hooks. */
#pragma once

#include "heap/extents.h"
#include "heap/scope.h"
#include "store/table.h"

#define BLOCKS_FILTER_SIZE (1U << 16)

/* How many followed blocks share each hash, up to 3. It spares nearly every free a lock. Each hook
 * reads it, so a count has only two bits, which helps it to stay in the cache. */
extern _Atomic uint8_t blocks_filter[BLOCKS_FILTER_SIZE / 4];

/* The top bits, which choose the shard as well: its lock guards that part of the filter. */
static inline size_t blocks_filter_index(const void *address)
{
	return table_hash((uintptr_t)address) >> 48;
}

static inline unsigned blocks_filter_count(size_t index)
{
	return PEEK(blocks_filter[index / 4]) >> index % 4 * 2 & 3;
}

static inline bool blocks_may_follow(const void *address)
{
	return blocks_filter_count(blocks_filter_index(address)) != 0;
}

/* False if memory ran out. */
bool blocks_follow(const void *address, struct charge charge);
void blocks_forget(const void *address);

/* Shares what a followed mapping stands for among what is left of it. False if memory ran out. */
bool blocks_cut(struct extent whole, struct extent head, struct extent tail);

/* Gives a followed block that has no account its charge. Nothing happens if it has been freed. */
void heap_charge(const struct heap_block *block, struct charge charge);

static inline struct charge charge_to(struct account *account, uint64_t bytes)
{
	return (struct charge){ account, NULL, { 0, bytes } };
}

/* Lets one party hear when a followed block is freed. */
struct heap_watch {
	/* Runs once, in the allocator hook of the thread that frees. */
	void (*freed)(struct heap_watch *watch);
};

/* False if the block is no longer followed. */
bool heap_watch_block(const void *address, struct heap_watch *watch);
