#include "queue/pin.h"

struct lock pins_lock;
_Atomic uint64_t all_pinned_bytes;

/* `sign` is 1, or its negative. */
static void count(struct pins *pins, const struct pin *pin, uint64_t sign)
{
	HOLDS_LOCK(RANK_PINS);
	POKE(pins->count, PEEK(pins->count) + sign);
	POKE(pins->bytes, PEEK(pins->bytes) + sign * pin->bytes);
	POKE(pins->host_bytes, PEEK(pins->host_bytes) + sign * pin->host_bytes);
	POKE(pins->peak_bytes, max_u64(PEEK(pins->peak_bytes), PEEK(pins->bytes)));
	POKE(all_pinned_bytes, PEEK(all_pinned_bytes) + sign * pin->bytes);
	INVARIANT(PEEK(pins->count) || !PEEK(pins->bytes));
	if (!pin->share)
		return;
	sum_add(&pin->share->count, sign, true);
	POKE(pin->share->bytes, PEEK(pin->share->bytes) + sign * pin->bytes);
}

void pins_add(struct pins *pins, struct pin *pin, uint64_t last_use)
{
	INVARIANT(!pin->pins);
	pin->pins = pins;
	if (!PEEK(pins->count))
		pins->first_released = pin->released;
	POKE(pins->is_growing,
	     PEEK(pins->count) && (PEEK(pins->is_growing) || pin->made > pins->first_released));
	pin->share = pin->site ? share_find(&pins->sites, pin->site) : NULL;
	tree_insert(&pins->roots[pin->is_watched], &pin->node, last_use);
	count(pins, pin, 1);
}

void pins_remove(struct pin *pin)
{
	tree_remove(&pin->pins->roots[pin->is_watched], &pin->node);
	count(pin->pins, pin, UINT64_MAX);
	pin->pins = NULL;
}

struct pin *pins_find_ended(const struct pins *pins, bool is_watched, uint64_t commands)
{
	return (struct pin *)tree_at_most(pins->roots[is_watched], commands);
}
