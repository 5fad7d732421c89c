#include "heap/notes.h"

#include "core/settings.h"
#include "core/thread.h"
#include "heap/callers.h"
#include "heap/own.h"

FAST_THREAD_LOCAL struct heap_thread heap_thread;
struct heap_allocator heap_allocator;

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

/* Gives the bytes that this block stands for, or 0. The gaps vary, or a loop of allocations could
 * be sampled on the same one each time. */
static uint64_t sample(const void *address, size_t requested_bytes, uint64_t bytes)
{
	static _Atomic uint64_t draws;
	uint64_t charged_bytes = requested_bytes + 16;

	if (bytes >= HEAP_LARGE_BYTES)
		return bytes;
	if (heap_thread.until_sample_bytes > (int32_t)charged_bytes) {
		heap_thread.until_sample_bytes -= (int32_t)charged_bytes;
		return 0;
	}

	bool first = heap_thread.until_sample_bytes == 0;
	uint64_t draw = table_hash(counter_add(&draws, 1) ^ (uintptr_t)address);

	heap_thread.until_sample_bytes +=
		(int32_t)(HEAP_SAMPLE_BYTES / 2 + draw % HEAP_SAMPLE_BYTES + 17) -
		(int32_t)charged_bytes;
	return first ? 0 : scale(HEAP_SAMPLE_BYTES, bytes, charged_bytes);
}

void note_slowly(void *address, size_t requested_bytes, enum origin origin, const void *caller)
{
	struct heap_scope *scope = &heap_thread.scope;
	bool listed = scope->count < scope->capacity;

	if (!layer_measures())
		return;
	/* An address that is handed out again was freed where no hook saw it. */
	if (blocks_may_follow(address))
		blocks_forget(address);

	struct heap_block block = { address, requested_bytes,
		                    footprint_bytes(address, requested_bytes, origin) };

	if (listed)
		scope->blocks[scope->count++] = block;
	if (listed && heap_follows(scope, &block)) {
		follow(address, charge_to(NULL, block.bytes));
		return;
	}
	if (listed && !scope->small_account)
		return;
	scope->has_overflowed |= !listed && scope->capacity;
	if (!listed && scope->spill_parent && caller_kind_at(caller) != CALLER_COMPILER &&
	    (scope->spill ||
	     (scope->spill = account_open(scope->spill_parent, scope->spill_owner)))) {
		follow(address, charge_to(scope->spill, block.bytes));
		return;
	}

	uint64_t bytes = sample(address, requested_bytes, block.bytes);

	if (!bytes)
		return;

	struct charge charge = listed ? charge_to(scope->small_account, bytes)
	                              : charge_for(scope, caller, block.bytes, bytes);

	if (charge.account)
		follow(address, charge);
}

uint64_t note_reallocation(void *address)
{
	const struct heap_scope *scope = &heap_thread.scope;
	unsigned listed = scope->count;

	note_free(address);
	if (!address || !scope->capacity || scope->count < listed)
		return 0;
	return footprint_bytes(address, 0, ORIGIN_MALLOC);
}

void note_new_mapping(void *address, size_t length, const void *caller)
{
	if (layer_measures() && !extents_add((struct extent){ address, (char *)address + length }))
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
