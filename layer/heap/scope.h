/* What the allocator hooks know of the call that their thread is in. Each thread's own. */
#pragma once

#include "heap/account.h"

#define HEAP_LISTED_BLOCKS 384
#define HEAP_LARGE_BYTES (16 * KIB)
#define HEAP_SAMPLE_BYTES (32 * KIB)

struct heap_block {
	void *address;
	uint64_t requested_bytes;
	uint64_t bytes; /* with the allocator's overhead; 0 for an object in a device's memory */
};

struct heap_scope {
	const void *frame; /* the stack address of its call; NULL outside any call */
	/* Takes a sample of the blocks that are not listed. The large listed ones are followed, and
	 * the caller charges them afterwards. */
	struct account *account;
	struct account
		*small_account; /* where it is set, takes a sample of the small listed ones */
	struct heap_block *blocks;
	unsigned count;
	unsigned capacity;
	uint64_t regrown_bytes; /* what blocks that realloc has enlarged had before this call */
	/* Takes what the call maps from the node of a device that has memory of its own. */
	struct account *node_account;
	/* Where it is set, blocks that the list has no room for are all followed, in a child of it.
	 */
	struct account *spill_parent;
	struct account *spill;
	struct owner *spill_owner;
	unsigned first;    /* how much of the thread's room the scopes around it have filled */
	bool follow_small; /* the small listed blocks are followed as well */
	bool has_overflowed;
	bool is_command; /* an enqueue or a flush */
	bool has_mapped; /* something has gone to `node_account` */
};

/* It holds no pointer into the stack: cancellation, longjmp or an exception can end a call without
 * its heap_leave. */
struct heap_thread {
	struct heap_scope scope;
	const void *latest;
	int32_t until_sample_bytes;
};

extern FAST_THREAD_LOCAL struct heap_thread heap_thread;

static inline bool heap_follows(const struct heap_scope *scope, const struct heap_block *block)
{
	return scope->follow_small || block->bytes >= HEAP_LARGE_BYTES;
}
