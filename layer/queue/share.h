/* Shares: what one kernel or one call site adds to something of a queue's. There is no cap on
 * their number. Any thread; a share lasts until its set is cleared. */
#pragma once

#include "queue/tally.h"
#include "store/table.h"

#define SHARES_CACHE_BITS 2

struct share {
	struct table_node node;
	struct share *older;
	const void *key;
	struct sum count;
	_Atomic uint64_t bytes;
	_Atomic uint64_t batch;        /* the latest that it was counted in */
	_Atomic uint64_t before_batch; /* its count as that began */
};

struct shares {
	struct share *_Atomic newest;
	struct share *_Atomic cache[1 << SHARES_CACHE_BITS];
};

struct share *share_find_slowly(struct shares *shares, const void *key, size_t slot);

/* Makes it the first time. NULL only if memory runs out. */
static inline struct share *share_find(struct shares *shares, const void *key)
{
	size_t slot = table_index((uintptr_t)key, SHARES_CACHE_BITS);
	struct share *share = atomic_load_explicit(&shares->cache[slot], memory_order_acquire);

	return share && share->key == key ? share : share_find_slowly(shares, key, slot);
}

static ALWAYS_INLINE void share_count(struct share *share, uint64_t batch, uint64_t count,
                                      bool is_owner)
{
	if (PEEK(share->batch) != batch) {
		POKE(share->before_batch, sum_of(&share->count));
		POKE(share->batch, batch);
	}
	sum_add(&share->count, count, is_owner);
}

static inline uint64_t share_in_batch(const struct share *share, uint64_t batch)
{
	return PEEK(share->batch) == batch
	               ? excess(sum_of(&share->count), PEEK(share->before_batch))
	               : 0;
}

/* No other thread may be using them. */
void shares_clear(struct shares *shares);
