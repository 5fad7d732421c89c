/* The followed blocks, by address. Any thread, from inside the allocator hooks. */
#pragma once

#include "heap/extents.h"
#include "heap/scope.h"
#include "store/table.h"

#define BLOCKS_FILTER_SIZE (1U << 18)

/* How many followed blocks share the low bits of each address. It spares nearly every free a lock.
 * Blocks that lie together do so here too, which helps it to stay in the cache. */
extern __attribute__((visibility("hidden"))) _Atomic uint8_t blocks_filter[BLOCKS_FILTER_SIZE];

static inline _Atomic uint8_t *blocks_filter_at(const void *address)
{
	return &blocks_filter[((uintptr_t)address >> 4) % BLOCKS_FILTER_SIZE];
}

static inline bool blocks_may_follow(const void *address)
{
	return PEEK(*blocks_filter_at(address)) != 0;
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
