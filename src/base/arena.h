/* An arena owns many small things that end together, such as all of one profile. A zeroed arena
 * is empty. One thread at a time may use it. */
#pragma once

#include "base/util.h"

#include <stdarg.h>

struct arena {
	struct arena_chunk *chunks;
	size_t used_bytes; /* of the newest chunk */
	bool failed;       /* an allocation has failed, so what was built is not whole */
};

/* `count` zeroed items, or NULL with `failed` set. */
void *arena_array(struct arena *arena, size_t count, size_t item_bytes);

/* These give "" with `failed` set when memory runs out. A NULL text copies as NULL. */
const char *arena_copy(struct arena *arena, const char *text);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *arena_vprintf(struct arena *arena, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* Frees everything; the arena is empty again. */
void arena_release(struct arena *arena);
