#include "heap/blocks.h"

struct followed {
	struct table_node node;
	struct charge charge;
	struct heap_watch *watch;
};

_Atomic uint8_t blocks_filter[1 << BLOCKS_FILTER_BITS];

static struct table table;

static void charge_block(struct followed *block, struct charge charge)
{
	block->charge = charge;
	if (charge.account)
		account_charge(&charge);
}

static void discharge(const struct followed *block)
{
	if (block->charge.account)
		account_discharge(&block->charge);
	if (block->watch)
		block->watch->freed(block->watch);
}

/* A count that has filled up stays so, since it no longer knows when it would reach 0. */
static void count_in_filter(const void *address, int change)
{
	_Atomic uint8_t *count = blocks_filter_at(address);
	uint8_t seen = PEEK(*count);

	while (seen != UINT8_MAX &&
	       !atomic_compare_exchange_weak(count, &seen, (uint8_t)(seen + change)))
		;
}

bool blocks_follow(const void *address, struct charge charge)
{
	struct table_shard *shard = table_lock(&table, (uintptr_t)address);
	struct followed *block = table_add(shard, (uintptr_t)address, sizeof *block);

	if (block) {
		count_in_filter(address, 1);
		charge_block(block, charge);
	}
	table_unlock(shard);
	return block != NULL;
}

/* The caller discharges what this gives. */
static struct followed take_out(const void *address)
{
	struct table_shard *shard = table_lock(&table, (uintptr_t)address);
	struct followed *block = table_find(shard, (uintptr_t)address);
	struct followed taken = { 0 };

	if (block) {
		taken.charge = block->charge;
		taken.watch = block->watch;
		count_in_filter(address, -1);
		table_remove(shard, &block->node);
	}
	table_unlock(shard);
	return taken;
}

void blocks_forget(const void *address)
{
	struct followed taken = take_out(address);

	discharge(&taken);
}

bool blocks_cut(struct extent whole, struct extent head, struct extent tail)
{
	const struct extent parts[] = { head, tail };
	struct followed taken = take_out(whole.start);
	bool good = true;

	/* First, or the parts would add to the whole and make a peak. */
	if (taken.charge.account)
		counter_add(&taken.charge.account->holders, 1);
	discharge(&taken);
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		struct charge part = taken.charge;

		part.amount = (struct amount){ 0, scale(part.amount.bytes, extent_bytes(parts[i]),
			                                extent_bytes(whole)) };
		if (part.amount.bytes)
			good &= blocks_follow(parts[i].start, part);
	}
	account_close(taken.charge.account);
	return good;
}

void heap_charge(const struct heap_block *block, struct charge charge)
{
	struct table_shard *shard = table_lock(&table, (uintptr_t)block->address);
	struct followed *followed = table_find(shard, (uintptr_t)block->address);

	if (followed && !followed->charge.account)
		charge_block(followed, charge);
	table_unlock(shard);
}

bool heap_watch_block(const void *address, struct heap_watch *watch)
{
	struct table_shard *shard = table_lock(&table, (uintptr_t)address);
	struct followed *followed = table_find(shard, (uintptr_t)address);
	bool watched = followed && !followed->watch;

	if (watched)
		followed->watch = watch;
	table_unlock(shard);
	return watched;
}
