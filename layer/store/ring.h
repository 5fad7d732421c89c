/* Records in the order in which they were added, any of which can be taken out at a constant cost.
 * A ring is known by a link that is no record's, and which is empty when zeroed. The caller locks.
 */
#pragma once

#include "base/util.h"

struct ring {
	struct ring *older; /* of the ring's own link, the newest record */
	struct ring *newer;
};

static inline bool ring_is_empty(const struct ring *ring)
{
	return !ring->older || ring->older == ring;
}

static inline void ring_add(struct ring *ring, struct ring *link)
{
	struct ring *newest = ring->older ? ring->older : ring;

	link->older = newest;
	link->newer = ring;
	newest->newer = link;
	ring->older = link;
}

static inline void ring_remove(struct ring *link)
{
	link->older->newer = link->newer;
	link->newer->older = link->older;
}
