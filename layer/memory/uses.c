#include "memory/uses.h"

/* Walking this many costs less than a lock. */
#define WALKED_USES 16

/* Found by its queue's record, which is reused, so passing queues do not add up. */
struct other_use {
	struct table_node node;
	struct other_use *older;
	struct use use;
};

static struct table table;

struct use *uses_find_slowly(struct uses *uses, struct queue *queue)
{
	struct other_use *other = uses->others;

	for (size_t i = 0; other && i < WALKED_USES; i++, other = other->older)
		if (PEEK(other->use.queue) == queue)
			return &other->use;
	if (!PEEK(uses->first.queue))
		atomic_compare_exchange_strong(&uses->first.queue, &(struct queue *){ NULL },
		                               queue);
	if (PEEK(uses->first.queue) == queue)
		return &uses->first;

	uintptr_t key = table_pair(uses, queue);
	struct table_shard *shard = table_lock(&table, key);

	other = table_find(shard, key);
	if (!other && (other = table_add(shard, key, sizeof *other))) {
		other->use.queue = queue;
		other->older = uses->others;
		while (!atomic_compare_exchange_weak(&uses->others, &other->older, other))
			;
	}
	table_unlock(shard);
	if (!other)
		layer_out_of_memory();
	return other ? &other->use : &uses->first;
}

/* 0 where it is proven to have ended, and 2 where it is known to be behind a gate. */
static int staying_power(const struct use *use)
{
	struct queue *queue = queue_hold((struct queue_ref){ use->queue, use->queue_id });
	int power = queue && PEEK(use->last) > pin_horizon(&queue->progress, true);

	power += power && gates_blocked(&queue->gates, PEEK(use->last));
	queue_let_go(queue);
	return power;
}

static void swap(struct use *a, struct use *b)
{
	a->queue = atomic_exchange(&b->queue, a->queue);
	a->queue_id = atomic_exchange(&b->queue_id, a->queue_id);
	a->last = atomic_exchange(&b->last, a->last);
}

bool uses_are_pending(struct uses *uses)
{
	int best = staying_power(&uses->first);

	for (struct other_use *other = uses->others; other; other = other->older) {
		int power = staying_power(&other->use);

		if (power > best) {
			swap(&uses->first, &other->use);
			best = power;
		}
	}
	return best > 0;
}

bool uses_take(struct uses *uses, struct queue_ref *queue, uint64_t *last)
{
	struct other_use *other = PEEK(uses->first.queue) ? NULL : PEEK(uses->others);
	struct use *use = other ? &other->use : &uses->first;

	*queue = (struct queue_ref){ PEEK(use->queue), PEEK(use->queue_id) };
	*last = PEEK(use->last);
	POKE(use->queue, NULL);
	if (other) {
		struct table_shard *shard = table_lock(&table, PEEK(other->node.key));

		POKE(uses->others, other->older);
		table_remove(shard, &other->node);
		table_unlock(shard);
	}
	return other || queue->queue;
}

void uses_clear(struct uses *uses)
{
	struct queue_ref queue;
	uint64_t last;

	POKE(uses->first.queue, NULL);
	while (PEEK(uses->others))
		uses_take(uses, &queue, &last);
}
