#include "memory/uses.h"

#include "core/thread.h"

/* Walking this many costs less than a lock. */
#define WALKED_USES 16

/* Found by its queue's record, which is reused, so passing queues do not add up. */
struct other_use {
	struct table_node node;
	struct other_use *older;
	struct uses *_Atomic uses; /* NULL while it is spare */
	struct use use;
	char apart[64]; /* from the next, which another thread may write */
};

static struct table table;

static __attribute__((noinline)) struct other_use *find_other(struct uses *uses,
                                                              struct queue *queue)
{
	struct other_use *other = uses->others;

	for (size_t i = 0; other && i < WALKED_USES; i++, other = other->older)
		if (PEEK(other->use.queue) == queue)
			return other;

	uintptr_t key = table_pair(uses, queue);
	struct table_shard *shard = table_lock(&table, key);

	other = table_find(shard, key);
	if (!other && (other = table_add(shard, key, sizeof *other))) {
		other->uses = uses;
		other->use.queue = queue;
		other->older = uses->others;
		while (!atomic_compare_exchange_weak(&uses->others, &other->older, other))
			;
	}
	table_unlock(shard);
	if (!other)
		layer_out_of_memory();
	return other;
}

/* A walk would read what the other queues' threads are writing, so each thread has a cache. */
struct use *uses_find_slowly(struct uses *uses, struct queue *queue)
{
	if (!PEEK(uses->first.queue))
		atomic_compare_exchange_strong(&uses->first.queue, &(struct queue *){ NULL },
		                               queue);
	if (PEEK(uses->first.queue) == queue)
		return &uses->first;

	struct other_use **cached =
		&this_thread.thread
			 ->uses[table_index((uintptr_t)uses + (uintptr_t)queue, THREAD_USE_BITS)];

	if (!*cached || PEEK((*cached)->uses) != uses || PEEK((*cached)->use.queue) != queue)
		*cached = find_other(uses, queue);
	return *cached ? &(*cached)->use : &uses->first;
}

/* 0 where it is proven to have ended, and 2 where it is known to be behind a gate. */
static ALWAYS_INLINE int staying_power(const struct use *use)
{
	const struct queue *queue = queue_follow((struct queue_ref){ use->queue, use->queue_id });

	if (!queue || PEEK(use->last) <= pin_horizon(&queue->progress, true))
		return 0;
	return gates_blocked(&queue->gates, PEEK(use->last)) ? 2 : 1;
}

static void swap(struct use *a, struct use *b)
{
	a->queue = atomic_exchange(&b->queue, a->queue);
	a->queue_id = atomic_exchange(&b->queue_id, a->queue_id);
	a->last = atomic_exchange(&b->last, a->last);
}

ALWAYS_INLINE struct queue *uses_pending_on(struct uses *uses)
{
	int best = staying_power(&uses->first);

	HOLDS_LOCK(RANK_PINS);
	for (struct other_use *other = uses->others; other; other = other->older) {
		int power = staying_power(&other->use);

		if (power > best) {
			swap(&uses->first, &other->use);
			best = power;
		}
	}
	return best ? PEEK(uses->first.queue) : NULL;
}

static __attribute__((noinline)) void remove_other(struct uses *uses)
{
	struct other_use *other = PEEK(uses->others);
	struct table_shard *shard = table_lock(&table, PEEK(other->node.key));

	POKE(uses->others, other->older);
	POKE(other->uses, NULL);
	table_remove(shard, &other->node);
	table_unlock(shard);
}

ALWAYS_INLINE struct queue_ref uses_take(struct uses *uses, uint64_t *last)
{
	struct use *use = PEEK(uses->first.queue) ? &uses->first : &PEEK(uses->others)->use;
	struct queue_ref queue = { PEEK(use->queue), PEEK(use->queue_id) };

	*last = PEEK(use->last);
	POKE(use->queue, NULL);
	if (use != &uses->first)
		remove_other(uses);
	return queue;
}

ALWAYS_INLINE void uses_clear(struct uses *uses)
{
	POKE(uses->first.queue, NULL);
	while (PEEK(uses->others))
		remove_other(uses);
}
