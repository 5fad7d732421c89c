/* Where each of the drivers' mappings starts and ends. A block is freed by its address, but any
 * range may be cut out of a mapping, so these are kept in order. Any thread, from inside the
 * allocator hooks. Adding and cutting give false if memory ran out. */
#pragma once

#include "base/util.h"

struct extent {
	char *start;
	char *end;
};

enum extent_kind {
	EXTENT_MAPPED,
	EXTENT_RESERVED,  /* addresses without access, which are not memory */
	EXTENT_COMMITTED, /* reserved, and then given access */
};

/* It must overlap none that is kept. */
bool extents_add(struct extent extent, enum extent_kind kind);

/* Finds the last part of `range` that is kept. False if there is none. */
bool extents_last(struct extent range, struct extent *part, enum extent_kind *kind);

/* Takes `range` out of all that overlap it. `on_cut` hears of each, with what is left before and
 * after the range; either may be empty. It runs under the lock, and gives false as these do. */
bool extents_cut(struct extent range,
                 bool (*on_cut)(struct extent whole, struct extent head, struct extent tail));

static inline size_t extent_bytes(struct extent extent)
{
	return (size_t)(extent.end - extent.start);
}
