/* The followed blocks, by address. Any thread, from inside the allocator hooks. */
#pragma once

#include "heap/extents.h"
#include "heap/scope.h"
#include "store/table.h"

#define BLOCKS_FILTER_BITS 18

/* How many followed blocks have each place here. It spares nearly every free a lock. */
extern __attribute__((visibility("hidden"))) _Atomic uint8_t blocks_filter[1 << BLOCKS_FILTER_BITS];

/* Blocks that lie together do so here too, which helps it to stay in the cache. The second term
 * shifts threads' arenas against each other, since their blocks have the same low bits. */
static inline _Atomic uint8_t *blocks_filter_at(const void *address)
{
	uint64_t factor = (UINT64_C(1) << (60 - BLOCKS_FILTER_BITS)) + 0x9e3779b9;

	return &blocks_filter[(uintptr_t)address * factor >> (64 - BLOCKS_FILTER_BITS)];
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
