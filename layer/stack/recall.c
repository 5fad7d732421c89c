#include "stack/recall.h"

#include "os/lock.h"
#include "store/pool.h"

#define FIRST_SLOTS 512
#define MOST_SLOTS (512 * 1024)
#define PROBES 16
#define ID_MASK ((UINT64_C(1) << RECALL_ID_BITS) - 1)

/* The low bits of a hash choose the slot, which holds the others and the id. Being one word, a slot
 * can be replaced under its readers. */
struct slots {
	size_t mask;
	_Atomic uint64_t items[];
};

static struct slots *_Atomic current;
static struct lock lock;
static size_t added;

uint64_t recall_find(uint64_t hash)
{
	struct slots *slots = atomic_load_explicit(&current, memory_order_acquire);

	for (size_t i = 0; slots && i < PROBES; i++) {
		uint64_t item = atomic_load_explicit(&slots->items[(hash + i) & slots->mask],
		                                     memory_order_acquire);

		if (!item || (item ^ hash) <= ID_MASK)
			return item & ID_MASK;
	}
	return 0;
}

/* A larger table starts empty. The old one stays mapped, since a thread may be reading it. */
static struct slots *with_room(void)
{
	struct slots *slots = current;
	size_t count = slots ? 4 * (slots->mask + 1) : FIRST_SLOTS;

	if (slots && (added <= slots->mask / 2 || count > MOST_SLOTS))
		return slots;

	struct slots *larger = lasting_take(sizeof *larger + count * sizeof *larger->items);

	if (!larger)
		return slots;
	larger->mask = count - 1;
	added = 0;
	current = larger;
	return larger;
}

void recall_add(uint64_t hash, uint64_t id)
{
	lock_take(&lock, RANK_LIST);

	struct slots *slots = with_room();

	if (slots) {
		size_t probe = 0;

		while (probe < PROBES && PEEK(slots->items[(hash + probe) & slots->mask]))
			probe++;
		if (probe == PROBES)
			probe = added % PROBES;
		slots->items[(hash + probe) & slots->mask] = (hash & ~ID_MASK) | id;
		added++;
	}
	lock_drop(&lock);
}
