/* What the allocator hooks do with a block: list it, sample it or forget it. The usual cases are
 * inline, since they run several times for each command. Any thread. */
#pragma once

#include "core/layer.h"
#include "heap/blocks.h"

enum origin {
	ORIGIN_MALLOC,
	ORIGIN_NEW,
	ORIGIN_MMAP,
};

struct heap_allocator {
	size_t (*usable_size)(void *); /* NULL where the allocator in use has none */
	size_t header_bytes;
};

extern struct heap_allocator heap_allocator;

void note_slowly(void *address, size_t requested_bytes, enum origin origin, const void *caller);
/* As note_free. Gives the size of a block from before the call, if the call lists its blocks. */
uint64_t note_reallocation(void *address);
/* Lengths are whole pages. The range of a new mapping must have been noted as unmapped. */
void note_new_mapping(void *address, size_t length, const void *caller);
void note_unmapping(void *address, size_t length);

static inline void note_free(const void *address)
{
	struct heap_scope *scope = &heap_thread.scope;

	for (unsigned i = scope->count; i-- > 0;) {
		if (scope->blocks[i].address == address) {
			scope->blocks[i] = scope->blocks[--scope->count];
			break;
		}
	}
	if (blocks_may_follow(address) && layer_measures())
		blocks_forget(address);
}

/* A program may replace operator new with a pool, which malloc_usable_size must never see. Its
 * blocks are taken to be rounded as glibc rounds. */
static inline uint64_t footprint_bytes(void *address, size_t requested_bytes, enum origin origin)
{
	if (origin == ORIGIN_MMAP)
		return requested_bytes;
	if (origin == ORIGIN_MALLOC && heap_allocator.usable_size)
		return heap_allocator.usable_size(address) + heap_allocator.header_bytes;
	return max_u64(32, (requested_bytes + heap_allocator.header_bytes + 15) & ~UINT64_C(15));
}

static inline void *note_allocation(void *address, size_t requested_bytes, enum origin origin,
                                    const void *caller)
{
	struct heap_scope *scope = &heap_thread.scope;

	heap_thread.latest = address;
	if (!address)
		return NULL;
	if (requested_bytes < HEAP_LARGE_BYTES / 2 && !blocks_may_follow(address)) {
		if (!scope->capacity) {
			if (heap_thread.until_sample_bytes > (int32_t)requested_bytes + 16) {
				heap_thread.until_sample_bytes -= (int32_t)requested_bytes + 16;
				return address;
			}
		} else if (!scope->small_account && !scope->follow_small &&
		           scope->count < scope->capacity) {
			scope->blocks[scope->count++] =
				(struct heap_block){ address, requested_bytes,
				                     footprint_bytes(address, requested_bytes,
				                                     origin) };
			return address;
		}
	}
	note_slowly(address, requested_bytes, origin, caller);
	return address;
}
