#include "heap/notes.h"

#include "core/settings.h"
#include "core/thread.h"
#include "heap/callers.h"
#include "heap/own.h"

FAST_THREAD_LOCAL struct heap_thread heap_thread;
struct heap_allocator heap_allocator;

void note_free(const void *address)
{
	struct heap_scope *scope = &heap_thread.scope;

	/* The large blocks that a glance has listed are followed. */
	if (scope->is_glance && !scope->listed_short_bytes && !blocks_may_follow(address))
		return;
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

static void follow(const void *address, struct charge charge)
{
	if (!blocks_follow(address, charge))
		layer_out_of_memory();
}

/* Without an account where the block is likely the program's own, and is not to be followed. */
static struct charge charge_for(const struct heap_scope *scope, const void *caller, uint64_t bytes,
                                uint64_t weight_bytes)
{
	enum caller_kind kind = caller_kind_at(caller);

	if (scope->frame && scope->account && scope->account->parent)
		return charge_to(scope->account, weight_bytes);
	if (kind == CALLER_COMPILER)
		return charge_to(&heap_accounts[ACCOUNT_COMPILE], weight_bytes);
	if (scope->frame && scope->account)
		return charge_to(scope->account, weight_bytes);
	if (scope->frame || kind == CALLER_DRIVER)
		return charge_to(&heap_accounts[ACCOUNT_DRIVER], weight_bytes);
	return settings.profile.heap ? own_charge(bytes, weight_bytes) : charge_to(NULL, 0);
}

/* For a small block that has overdrawn `budget_bytes`. Gives the bytes that it stands for. The gaps
 * vary, or a loop of allocations could be sampled on the same one each time. */
static uint64_t sample(const struct heap_block *block, int64_t *budget_bytes)
{
	static _Atomic uint64_t draws;
	uint64_t draw = table_hash(counter_add(&draws, 1) ^ (uintptr_t)block->address);
	bool is_first = !heap_thread.has_sampled;

	heap_thread.has_sampled = true;
	*budget_bytes += (int64_t)(HEAP_SAMPLE_BYTES / 2 + draw % HEAP_SAMPLE_BYTES);
	return is_first ? 0 : scale(HEAP_SAMPLE_BYTES, block->bytes, block->requested_bytes);
}

/* In a scope that lists, every block comes here, and so that sample has a budget of its own. */
static uint64_t weight_of(const struct heap_scope *scope, const struct heap_block *block)
{
	int64_t *budget_bytes = &heap_thread.listed_budget_bytes;

	if (block->bytes >= HEAP_LARGE_BYTES)
		return block->bytes;
	if (!scope->capacity || scope->is_thinned)
		return sample(block, &heap_thread.budget.reserve_bytes);
	*budget_bytes -= (int64_t)block->requested_bytes;
	return *budget_bytes < 0 ? sample(block, budget_bytes) : 0;
}

static __attribute__((noinline)) void place(const struct heap_block *block, bool listed,
                                            const void *caller)
{
	struct heap_scope *scope = &heap_thread.scope;

	if (!layer_measures()) {
		if (!scope->capacity)
			heap_thread.budget.reserve_bytes = HEAP_GLANCE_BYTES;
		return;
	}
	/* An address that is handed out again was freed where no hook saw it. */
	if (blocks_may_follow(block->address))
		blocks_forget(block->address);
	if (listed && heap_follows(scope, block)) {
		follow(block->address, charge_to(NULL, block->bytes));
		return;
	}
	if (listed && !scope->small_account)
		return;
	scope->has_overflowed |= !listed && scope->capacity;
	if (!listed && scope->spill_parent && caller_kind_at(caller) != CALLER_COMPILER &&
	    (scope->spill ||
	     (scope->spill = account_open(scope->spill_parent, scope->spill_owner)))) {
		follow(block->address, charge_to(scope->spill, block->bytes));
		return;
	}

	uint64_t bytes = weight_of(scope, block);

	if (!bytes)
		return;

	struct charge charge = listed ? charge_to(scope->small_account, bytes)
	                              : charge_for(scope, caller, block->bytes, bytes);

	if (charge.account)
		follow(block->address, charge);
}

/* In a glance. */
static inline uint64_t listed_from(const struct heap_scope *scope)
{
	return HEAP_LARGE_BYTES - scope->listed_short_bytes;
}

ALWAYS_INLINE bool note_overdraft(size_t requested_bytes)
{
	struct heap_budget *budget = &heap_thread.budget;
	struct heap_scope *scope = &heap_thread.scope;

	scope->has_news = scope->is_glance;
	if (requested_bytes >= HEAP_LARGE_BYTES) {
		budget->bytes = (int64_t)((uint64_t)budget->bytes + requested_bytes);
		return true;
	}

	int64_t left_bytes = budget->bytes + budget->reserve_bytes;
	bool is_noted = (scope->capacity && !scope->is_glance) || left_bytes < 0;

	budget->bytes = is_noted ? 0
	                         : (int64_t)min_u64((uint64_t)left_bytes,
	                                            min_u64(listed_from(scope), HEAP_BUDGET_BYTES));
	budget->reserve_bytes = left_bytes - budget->bytes;
	return is_noted || requested_bytes >= listed_from(scope);
}

/* NVIDIA's driver takes many thousands of blocks for a context, and each free would search a full
 * list. Where an account takes a sample of the rest, that may as well stand for them all. */
static SELDOM void thin(struct heap_scope *scope, const void *caller)
{
	for (unsigned i = scope->count; i-- > 0;) {
		struct heap_block block = scope->blocks[i];

		if (block.bytes && !heap_follows(scope, &block)) {
			scope->blocks[i] = scope->blocks[--scope->count];
			place(&block, false, caller);
		}
	}
	scope->is_glance = scope->is_thinned = true;
	heap_thread.budget = (struct heap_budget){ 0, HEAP_SAMPLE_BYTES / 2 };
}

void *note_block(void *address, size_t requested_bytes, enum origin origin, const void *caller)
{
	struct heap_scope *scope = &heap_thread.scope;
	bool is_small = requested_bytes < HEAP_LARGE_BYTES;

	heap_thread.latest = address;
	if (!address)
		return NULL;

	struct heap_block block = { address, requested_bytes,
		                    footprint_bytes(address, requested_bytes, origin) };
	bool listed = scope->count < scope->capacity &&
	              (!scope->is_glance || requested_bytes >= listed_from(scope));

	/* It is small or large by what was asked for, which is all that a hook knows beforehand. */
	if (is_small)
		block.bytes = min_u64(block.bytes, HEAP_LARGE_BYTES - 1);
	if (listed)
		scope->blocks[scope->count++] = block;
	/* It is given a copy, so that the usual path can keep `block` in registers. */
	if (!listed || !is_small || scope->follow_small || scope->small_account ||
	    blocks_may_follow(address))
		place(&(struct heap_block){ address, requested_bytes, block.bytes }, listed,
		      caller);
	if (!listed && scope->capacity && scope->account && !scope->is_thinned)
		thin(scope, caller);
	return address;
}

uint64_t note_reallocation(void *address)
{
	struct heap_scope *scope = &heap_thread.scope;
	unsigned listed = scope->count;

	note_free(address);
	if (!address || !scope->capacity || scope->count < listed)
		return 0;

	uint64_t bytes = footprint_bytes(address, 0, ORIGIN_MALLOC);

	/* A glance cannot tell whether a small one is from before the call. */
	if (scope->is_glance && bytes < HEAP_LARGE_BYTES)
		return 0;
	scope->has_news = true;
	return bytes;
}

void note_new_mapping(void *address, size_t length, const void *caller)
{
	if (layer_measures() &&
	    !extents_add((struct extent){ address, (char *)address + length }, EXTENT_MAPPED))
		layer_out_of_memory();
	note_allocation(address, length, ORIGIN_MMAP, caller);
}

static void list_part(struct heap_scope *scope, struct extent part)
{
	if (extent_bytes(part) && scope->count < scope->capacity)
		scope->blocks[scope->count++] =
			(struct heap_block){ part.start, extent_bytes(part), extent_bytes(part) };
}

static bool cut_mapping(struct extent whole, struct extent head, struct extent tail)
{
	struct heap_scope *scope = &heap_thread.scope;

	for (unsigned i = scope->count; i-- > 0;) {
		if (scope->blocks[i].address == whole.start) {
			scope->blocks[i] = scope->blocks[--scope->count];
			list_part(scope, head);
			list_part(scope, tail);
			break;
		}
	}
	return blocks_cut(whole, head, tail);
}

/* Unlike a block, a mapping may be given back in parts, and several in one call. */
void note_unmapping(void *address, size_t length)
{
	if (layer_measures() &&
	    !extents_cut((struct extent){ address, (char *)address + length }, cut_mapping))
		layer_out_of_memory();
}
