#include "cli/record/scratch.h"

#include "base/util.h"

#include <jansson.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>

/* A tree takes about this many times its text. What does not fit comes from malloc. */
#define TREE_RATIO 16
#define MOST_BYTES (16 * MIB)

static _Thread_local struct {
	char *start;
	size_t used_bytes;
	size_t bytes;
} scratch;

static void *take(size_t bytes)
{
	size_t start = scratch.used_bytes;

	if (bytes >= scratch.bytes - start)
		return malloc(bytes);
	scratch.used_bytes += (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	return scratch.start + start;
}

static void give_back(void *block)
{
	if ((uintptr_t)block - (uintptr_t)scratch.start >= scratch.bytes)
		free(block);
}

static void install(void)
{
	json_set_alloc_funcs(take, give_back);
}

void scratch_begin(size_t text_bytes)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	size_t bytes = min_u64(text_bytes, MOST_BYTES / TREE_RATIO) * TREE_RATIO;

	pthread_once(&once, install);
	scratch.start = malloc(bytes);
	scratch.bytes = scratch.start ? bytes : 0;
}

void scratch_end(void)
{
	free(scratch.start);
	scratch.start = NULL;
	scratch.used_bytes = scratch.bytes = 0;
}
