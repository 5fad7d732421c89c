/* Sees what the drivers allocate, and keeps it in accounts.
 *
 * An OpenCL call opens a scope on its thread. A listing scope knows exactly which blocks the call
 * allocated and still has at its end. Frees can come on any thread, so they are seen only for
 * followed blocks: every large one, and a sample of the small ones, each standing for the bytes
 * of those passed over. A glance lists only the large blocks, and adds up what the small ones ask
 * for, which costs a subtraction each. A scope belongs to its thread; accounts are anyone's to
 * read. */
#pragma once

#include "core/thread.h"
#include "heap/blocks.h"
#include "heap/callers.h"
#include "heap/drivers.h"

#define HEAP_GLANCE_BUDGET \
	((struct heap_budget){ HEAP_BUDGET_BYTES, HEAP_GLANCE_BYTES - HEAP_BUDGET_BYTES })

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
		.outer_budget = heap_thread.budget,
	};
	/* A scope that does not list goes on with the sample of the thread around it. */
	if (open->capacity || scope->frame)
		heap_thread.budget = (struct heap_budget){ 0 };
	return open;
}

/* Makes a glance of the listing scope that has just been entered. */
static inline void heap_glance(struct heap_scope *open)
{
	open->is_glance = open->capacity != 0;
	if (open->is_glance)
		heap_thread.budget = HEAP_GLANCE_BUDGET;
}

/* Has the glance that has just begun list the blocks from this size on, though they are small. */
static inline void heap_list_from(uint64_t bytes)
{
	if (bytes >= HEAP_LARGE_BYTES || !heap_thread.scope.is_glance)
		return;
	heap_thread.scope.listed_short_bytes = (uint16_t)(HEAP_LARGE_BYTES - bytes);
	heap_thread.budget =
		(struct heap_budget){ (int64_t)bytes, HEAP_GLANCE_BYTES - (int64_t)bytes };
}

/* As heap_enter and heap_glance, for a thread that is in no scope. `frame` is an address on the
 * caller's stack. Gives the open scope. */
static inline struct heap_scope *heap_glance_quickly(const void *frame, struct thread *thread)
{
	struct heap_scope *open = &heap_thread.scope;

	open->frame = frame;
	open->blocks = (struct heap_block *)thread->room;
	open->capacity = HEAP_LISTED_BLOCKS;
	open->outer_budget = heap_thread.budget;
	open->is_glance = true;
	heap_thread.budget = HEAP_GLANCE_BUDGET;
	return open;
}

static inline void heap_close_glance(struct heap_scope *open)
{
	heap_thread.budget = open->outer_budget;
	open->frame = NULL;
	open->capacity = 0;
	open->node_account = NULL;
	open->is_command = open->is_glance = false;
}

/* Ends that, if the call took only small blocks, and these have left `left_bytes` of its budget.
 * Otherwise it is for heap_leave to end, with a NULL frame in its `scope`. */
static inline bool heap_leave_quickly(int64_t left_bytes)
{
	struct heap_scope *open = &heap_thread.scope;

	if (heap_thread.budget.bytes != left_bytes || open->has_news)
		return false;
	heap_close_glance(open);
	return true;
}

/* What the small blocks of the open glance have asked for, or UINT64_MAX if there is more to it
 * than those. A block that has left its list again is no more. */
static inline uint64_t heap_asked_bytes(void)
{
	const struct heap_scope *open = &heap_thread.scope;

	if (open->count || open->regrown_bytes || open->has_mapped || open->has_overflowed)
		return UINT64_MAX;
	return open->asked_bytes + (uint64_t)(HEAP_GLANCE_BYTES - heap_thread.budget.bytes -
	                                      heap_thread.budget.reserve_bytes);
}

/* Ends a quick glance for which that has given a sum. */
static inline void heap_leave_glance(void)
{
	struct heap_scope *open = &heap_thread.scope;

	heap_close_glance(open);
	open->asked_bytes = open->listed_short_bytes = 0;
	open->has_news = false;
}

/* Takes a block out of the list of a scope, open or ended, as if the call had never asked for it.
 */
static inline void heap_unlist(struct heap_scope *scope, struct heap_block *block)
{
	scope->asked_bytes -=
		block->requested_bytes < HEAP_LARGE_BYTES ? block->requested_bytes : 0;
	*block = scope->blocks[--scope->count];
}

/* Gives the bytes listed, and leaves the list in `scope` until the thread enters another. */
static inline uint64_t heap_leave(struct heap_scope *scope)
{
	struct heap_scope ended = heap_thread.scope;
	uint64_t bytes = 0;
	int64_t left_bytes = heap_thread.budget.bytes + heap_thread.budget.reserve_bytes;

	if (ended.capacity || scope->frame)
		heap_thread.budget = ended.outer_budget;
	ended.asked_bytes += (uint64_t)((ended.is_glance ? HEAP_GLANCE_BYTES : 0) - left_bytes);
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
	heap_thread.budget = (struct heap_budget){ 0 };
}
