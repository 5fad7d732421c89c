/* What the allocator hooks do with a block: list it, sample it or forget it. The usual case is
 * that it passes, which a hook learns in a few instructions. Any thread. */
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

/* Whether a block of this size needs no note. To be asked once for each. The comparison is
 * unsigned, or an absurd size would add to the budget. */
static inline bool note_passes(size_t requested_bytes)
{
	bool passes;

#ifdef __x86_64__ /* Compilers take four instructions for this one, in every hook. */
	__asm__("subq %2, %0"
	        : "+m"(heap_thread.budget.bytes), "=@cca"(passes)
	        : "r"(requested_bytes));
#else
	passes = (uint64_t)heap_thread.budget.bytes > requested_bytes;
	heap_thread.budget.bytes = (int64_t)((uint64_t)heap_thread.budget.bytes - requested_bytes);
#endif
	return __builtin_expect(passes, true);
}

static inline bool note_free_passes(const void *address)
{
	return __builtin_expect(!(heap_thread.scope.count | PEEK(*blocks_filter_at(address))),
	                        true);
}

/* For one that did not pass, before the allocator is called. Gives whether it is to be noted. */
bool note_overdraft(size_t requested_bytes);

/* Gives `address`, which may be NULL. */
void *note_block(void *address, size_t requested_bytes, enum origin origin, const void *caller);
void note_free(const void *address);
/* As note_free. Gives the size of a block from before the call, if the call lists its blocks. */
uint64_t note_reallocation(void *address);
/* Lengths are whole pages. The range of a new mapping must have been noted as unmapped. */
void note_new_mapping(void *address, size_t length, const void *caller);
void note_unmapping(void *address, size_t length);

static inline void *note_allocation(void *address, size_t requested_bytes, enum origin origin,
                                    const void *caller)
{
	return note_passes(requested_bytes) || !note_overdraft(requested_bytes)
	               ? address
	               : note_block(address, requested_bytes, origin, caller);
}
