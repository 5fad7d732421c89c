/* Sees what the drivers allocate, and keeps it in accounts.
 *
 * An OpenCL call opens a scope on its thread. A listing scope knows exactly which blocks the call
 * allocated and still has at its end. Frees can come on any thread, so they are seen only for
 * followed blocks: every large one, and a sample of the small ones, each standing for the bytes
 * of those passed over. A scope belongs to its thread; accounts are anyone's to read. */
#pragma once

#include "core/thread.h"
#include "heap/blocks.h"
#include "heap/callers.h"
#include "heap/drivers.h"

static inline struct heap_block *heap_room(struct thread *thread)
{
	_Static_assert(sizeof thread->room >= HEAP_LISTED_BLOCKS * sizeof(struct heap_block),
	               "fits");
	return thread ? (struct heap_block *)thread->room : NULL;
}

/* `blocks` is the thread's room for HEAP_LISTED_BLOCKS, or NULL to list nothing. `scope` must be on
 * the caller's stack, and keeps the scope around this one until heap_leave. Gives the open scope.
 */
static inline struct heap_scope *heap_enter(struct heap_scope *scope, struct account *account,
                                            struct heap_block *blocks)
{
	struct heap_scope *open = &heap_thread.scope;
	unsigned first = 0;

	/* A callback inside a call makes do with what is left of the room. An open scope that does
	 * not lie above this one on the stack was abandoned. */
	scope->frame = NULL;
	if ((uintptr_t)open->frame > (uintptr_t)scope) {
		*scope = *open;
		first = open->first + open->count;
	}
	*open = (struct heap_scope){
		.frame = scope,
		.account = account,
		.blocks = blocks ? blocks + first : NULL,
		.capacity = blocks ? HEAP_LISTED_BLOCKS - first : 0,
		.first = first,
	};
	return open;
}

/* Gives the bytes listed, and leaves the list in `scope` until the thread enters another. */
static inline uint64_t heap_leave(struct heap_scope *scope)
{
	struct heap_scope ended = heap_thread.scope;
	uint64_t bytes = 0;

	heap_thread.scope = scope->frame ? *scope : (struct heap_scope){ 0 };
	*scope = ended;
	for (unsigned i = 0; i < scope->count; i++)
		bytes += scope->blocks[i].bytes;
	if (PEEK(heap_rescans_due))
		heap_rescan();
	return excess(bytes, scope->regrown_bytes);
}

/* For a thread that gives its room back. */
static inline void heap_abandon(void)
{
	heap_thread.scope = (struct heap_scope){ 0 };
}
