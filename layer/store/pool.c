#include "store/pool.h"

#include "base/pages.h"

#include <string.h>

#define CHUNK_BYTES (64 * KIB)
#define ALIGNMENT 8

void *lasting_take(size_t bytes)
{
	static struct lock lock;
	static char *room;
	static size_t room_bytes;
	char *taken = NULL;

	bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (bytes > CHUNK_BYTES / 4)
		return pages_map(bytes);
	lock_take(&lock, RANK_POOL);
	if (bytes > room_bytes) {
		room = pages_map(CHUNK_BYTES);
		room_bytes = room ? CHUNK_BYTES : 0;
	}
	if (room) {
		taken = room;
		room += bytes;
		room_bytes -= bytes;
	}
	lock_drop(&lock);
	return taken;
}

const char *lasting_copy(const char *text)
{
	size_t bytes = strlen(text) + 1;
	char *copy = lasting_take(bytes);

	return copy ? memcpy(copy, text, bytes) : NULL;
}

void *pool_take(struct pool *pool)
{
	lock_take(&pool->lock, RANK_POOL);

	void **item = pool->spare;

	if (item)
		pool->spare = *item;
	lock_drop(&pool->lock);
	return item ? memset(item, 0, pool->item_bytes) : lasting_take(pool->item_bytes);
}

void pool_give(struct pool *pool, void *item)
{
	lock_take(&pool->lock, RANK_POOL);
	*(void **)item = pool->spare;
	pool->spare = item;
	lock_drop(&pool->lock);
}
