/* The followed blocks, by address. Any thread, from inside the allocator hooks. */
#pragma once

#include "heap/heap.h"
#include "store/table.h"

#define BLOCKS_FILTER_SIZE (1U << 16)

/* How many followed blocks share each hash. It spares nearly every free a lock. */
extern _Atomic uint8_t blocks_filter[BLOCKS_FILTER_SIZE];

static inline _Atomic uint8_t *blocks_filter_of(const void *address)
{
	/* The top bits, which choose the shard as well: its lock guards the count. */
	return &blocks_filter[table_hash((uintptr_t)address) >> 48];
}

static inline bool blocks_may_follow(const void *address)
{
	return PEEK(*blocks_filter_of(address)) != 0;
}

/* `account` may be NULL until heap_charge. False if memory ran out. */
bool blocks_follow(const void *address, struct account *account, uint64_t bytes);
void blocks_forget(const void *address);

/* Takes `cut_bytes` off a followed block, which then starts at `rest`. */
void blocks_trim(const void *address, const void *rest, uint64_t cut_bytes);
