#include "queue/share.h"

#include "core/layer.h"

static struct table table;

struct share *share_find_slowly(struct shares *shares, const void *key, size_t slot)
{
	uintptr_t hash = table_pair(shares, key);
	struct table_shard *shard = table_lock(&table, hash);
	struct share *share = table_find(shard, hash);

	if (!share && (share = table_add(shard, hash, sizeof *share))) {
		share->key = key;
		share->older = shares->newest;
		while (!atomic_compare_exchange_weak(&shares->newest, &share->older, share))
			;
	}
	table_unlock(shard);
	if (!share)
		layer_out_of_memory();
	PUBLISH(shares->cache[slot], share);
	return share;
}

void shares_clear(struct shares *shares)
{
	for (struct share *share = shares->newest, *older; share; share = older) {
		struct table_shard *shard = table_lock(&table, PEEK(share->node.key));

		older = share->older;
		table_remove(shard, &share->node);
		table_unlock(shard);
	}
}
