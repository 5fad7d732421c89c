/* Where each of the drivers' mappings starts and ends. A block is freed by its address, but any
 * range may be cut out of a mapping, so these are kept in order. Any thread, from inside the
 * allocator hooks. Both functions give false if memory ran out. */
#pragma once

#include "base/util.h"

struct extent {
	char *start;
	char *end;
};

/* It must overlap none that is kept. */
bool extents_add(struct extent extent);

/* Takes `range` out of all that overlap it. `on_cut` hears of each, with what is left before and
 * after the range; either may be empty. It runs under the lock, and gives false as these do. */
bool extents_cut(struct extent range,
                 bool (*on_cut)(struct extent whole, struct extent head, struct extent tail));

static inline size_t extent_bytes(struct extent extent)
{
	return (size_t)(extent.end - extent.start);
}
