/* Where the scripted driver's memory comes from. Hold the driver's lock. Running out aborts. */
#pragma once

#include "base/util.h"

/* Blocks of one size that no allocation hook sees. The last one freed is the next one given, as
 * real drivers reuse handles. Its last word is overwritten meanwhile. */
struct pool {
	size_t block_bytes;
	void *freed;
	char *fresh;
	size_t fresh_bytes;
};

void *pool_take(struct pool *pool);
void pool_give(struct pool *pool, void *block);

void *unseen_map(size_t bytes);
void unseen_unmap(void *pages, size_t bytes);

/* From malloc, and resident. */
void *heap_take(size_t bytes);

/* What the script has one command hold, and leak. */
void *payload_take(void);
void payload_give(void *payload);

void start_thread(void *(*body)(void *));
