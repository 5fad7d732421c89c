/* What the allocator hooks know of the call that their thread is in. Each thread's own. */
#pragma once

#include "heap/account.h"

#define HEAP_LISTED_BLOCKS 384
#define HEAP_LARGE_BYTES (16 * KIB)
#define HEAP_SAMPLE_BYTES (32 * KIB)
#define HEAP_GLANCE_BYTES ((int64_t)(64 * KIB))
/* No budget is larger, so that no large block passes. */
#define HEAP_BUDGET_BYTES ((int64_t)HEAP_LARGE_BYTES - 1)

struct heap_block {
	void *address;
	uint64_t requested_bytes;
	uint64_t bytes; /* with the allocator's overhead; 0 for an object in a device's memory */
};

/* Blocks pass unseen while `bytes` lasts. What overdraws it refills it from `reserve_bytes`, until
 * that is spent too. Between allocations, `bytes` is never negative. */
struct heap_budget {
	int64_t bytes;
	int64_t reserve_bytes;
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
	struct heap_budget outer_budget;
	uint64_t asked_bytes; /* by all its small blocks, freed or not; known once it has ended */
	/* Small blocks are treated as large ones if they fall short by no more than these. */
	uint16_t listed_short_bytes;   /* by a glance, which lists them */
	uint16_t followed_short_bytes; /* by a scope that lists all, and follows these */
	unsigned first;    /* how much of the thread's room the scopes around it have filled */
	bool follow_small; /* the small listed blocks are followed as well */
	bool is_command;   /* an enqueue or a flush */
	bool is_glance;    /* it lists only the large blocks */
	bool is_thinned;   /* a glance that samples the small ones, since it had no room for them */
	bool has_news;     /* a glance has met more than small blocks that passed */
	bool has_overflowed;
	bool has_mapped; /* something has gone to `node_account` */
};

/* It holds no pointer into the stack: cancellation, longjmp or an exception can end a call without
 * its heap_leave. */
struct heap_thread {
	struct heap_budget budget; /* a scope that lists small blocks keeps it empty */
	struct heap_scope scope;
	const void *latest;
	int64_t listed_budget_bytes; /* until the next that such a scope samples */
	bool has_sampled;
};

extern FAST_THREAD_LOCAL struct heap_thread heap_thread;

/* Of the listed blocks. */
static inline uint64_t heap_small_bytes(const struct heap_scope *scope)
{
	uint64_t bytes = 0;

	for (unsigned i = 0; i < scope->count; i++)
		bytes += scope->blocks[i].bytes < HEAP_LARGE_BYTES ? scope->blocks[i].bytes : 0;
	return bytes;
}

static inline bool heap_follows(const struct heap_scope *scope, const struct heap_block *block)
{
	return scope->follow_small ||
	       block->bytes + scope->followed_short_bytes >= HEAP_LARGE_BYTES;
}
