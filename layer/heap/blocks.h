/* The followed blocks, by address. Any thread, from inside the allocator hooks. */
#pragma once

#include "heap/extents.h"
#include "heap/heap.h"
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

/* `account` may be NULL until heap_charge. False if memory ran out. */
bool blocks_follow(const void *address, struct account *account, uint64_t bytes);
void blocks_forget(const void *address);

/* Shares what a followed mapping stands for among what is left of it. False if memory ran out. */
bool blocks_cut(struct extent whole, struct extent head, struct extent tail);
