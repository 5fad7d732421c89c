#include "base/arena.h"

#include "base/pages.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>

#define CHUNK_BYTES (64 * KIB)

struct arena_chunk {
	struct arena_chunk *older;
	size_t bytes;
	alignas(max_align_t) char data[];
};

static bool grow(struct arena *arena, size_t wanted_bytes)
{
	size_t bytes = max_u64(CHUNK_BYTES, sizeof(struct arena_chunk) + wanted_bytes);
	struct arena_chunk *chunk = pages_map(bytes);

	if (!chunk)
		return false;
	chunk->older = arena->chunks;
	chunk->bytes = bytes;
	arena->chunks = chunk;
	arena->used_bytes = sizeof *chunk;
	return true;
}

void *arena_array(struct arena *arena, size_t count, size_t item_bytes)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 2) {
		arena->failed = true;
		return NULL;
	}
	bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if ((!arena->chunks || bytes > arena->chunks->bytes - arena->used_bytes) &&
	    !grow(arena, bytes)) {
		arena->failed = true;
		return NULL;
	}
	arena->used_bytes += bytes;
	return (char *)arena->chunks + arena->used_bytes - bytes;
}

const char *arena_copy(struct arena *arena, const char *text)
{
	if (!text)
		return NULL;

	size_t bytes = strlen(text) + 1;
	char *copy = arena_array(arena, bytes, 1);

	return copy ? memcpy(copy, text, bytes) : "";
}

const char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
	va_list again;

	va_copy(again, args);
	int length = vsnprintf(NULL, 0, format, again);
	va_end(again);

	char *text = length < 0 ? NULL : arena_array(arena, (size_t)length + 1, 1);

	if (!text)
		return "";
	vsnprintf(text, (size_t)length + 1, format, args);
	return text;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *text = arena_vprintf(arena, format, args);
	va_end(args);
	return text;
}

void arena_release(struct arena *arena)
{
	while (arena->chunks) {
		struct arena_chunk *chunk = arena->chunks;

		arena->chunks = chunk->older;
		pages_unmap(chunk, chunk->bytes);
	}
	*arena = (struct arena){ 0 };
}
