/* Records that come and go. Their memory is never unmapped and never changes type, so a stale
 * pointer to one may be read, to see whether it is still the same. Any thread. All give NULL when
 * memory runs out. */
#pragma once

#include "os/lock.h"

/* Zeroed memory that lasts as long as the process. */
void *lasting_take(size_t bytes);
const char *lasting_copy(const char *text);

struct pool {
	size_t item_bytes;
	struct lock lock;
	void *spare;
};

/* A zeroed item. While it is spare, its first word is the pool's. */
void *pool_take(struct pool *pool);
void pool_give(struct pool *pool, void *item);
