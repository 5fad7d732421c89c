#include "queue/pin.h"

struct lock pins_lock;
_Atomic uint64_t all_pinned_bytes;

/* `sign` is 1, or its negative. */
static ALWAYS_INLINE void count(struct pins *pins, const struct pin *pin, uint64_t sign)
{
	HOLDS_LOCK(RANK_PINS);
	POKE(pins->count, PEEK(pins->count) + sign);
	POKE(pins->bytes, PEEK(pins->bytes) + sign * pin->bytes);
	POKE(pins->host_bytes, PEEK(pins->host_bytes) + sign * pin->host_bytes);
	if (sign == 1 && PEEK(pins->bytes) > PEEK(pins->peak_bytes))
		POKE(pins->peak_bytes, PEEK(pins->bytes));
	POKE(all_pinned_bytes, PEEK(all_pinned_bytes) + sign * pin->bytes);
	INVARIANT(PEEK(pins->count) || !PEEK(pins->bytes));
	if (!pin->share)
		return;
	sum_add(&pin->share->count, sign, true);
	POKE(pin->share->bytes, PEEK(pin->share->bytes) + sign * pin->bytes);
}

ALWAYS_INLINE void pins_add(struct pins *pins, struct pin *pin, uint64_t last_use)
{
	struct ring *ring = &pins->in_order[pin->is_watched];

	INVARIANT(!pin->pins);
	pin->pins = pins;
	if (!PEEK(pins->count))
		pins->first_released = pin->released;
	POKE(pins->is_growing,
	     PEEK(pins->count) && (PEEK(pins->is_growing) || pin->made > pins->first_released));
	pin->share = pin->site ? share_find(&pins->sites, pin->site) : NULL;
	pin->node.key = last_use;
	if (ring_is_empty(ring) || ((struct pin *)ring->older)->node.key <= last_use) {
		ring_add(ring, &pin->link);
	} else {
		pin->link.newer = NULL;
		tree_insert(&pins->roots[pin->is_watched], &pin->node, last_use);
	}
	count(pins, pin, 1);
}

ALWAYS_INLINE void pins_remove(struct pin *pin)
{
	if (pin->link.newer)
		ring_remove(&pin->link);
	else
		tree_remove(&pin->pins->roots[pin->is_watched], &pin->node);
	count(pin->pins, pin, UINT64_MAX);
	pin->pins = NULL;
}

ALWAYS_INLINE struct pin *pins_find_ended(const struct pins *pins, bool is_watched,
                                          uint64_t commands)
{
	const struct ring *ring = &pins->in_order[is_watched];

	if (!ring_is_empty(ring) && ((struct pin *)ring->newer)->node.key <= commands)
		return (struct pin *)ring->newer;

	struct tree_node *node = tree_at_most(pins->roots[is_watched], commands);

	return node ? CONTAINER(node, struct pin, node) : NULL;
}
