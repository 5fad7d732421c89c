/* Small helpers that any file may use, on any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* An array of no items may be NULL, to which not even 0 may be added. */
#define END_OF(items, count) ((count) ? (items) + (count) : (items))
#define CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define SMALLEST_PAGE_BYTES (4 * KIB)
#define MICROSECOND_NS UINT64_C(1000)
#define MILLISECOND_NS (1000 * MICROSECOND_NS)
#define SECOND_NS (1000 * MILLISECOND_NS)

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* a - b, or 0 where b is the larger. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* value * numerator / denominator, rounded, without overflow; 0 where the denominator is. */
static inline uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
	double exact = denominator ? (double)value * (double)numerator / (double)denominator : 0;

	return exact < 0x1p63 ? (uint64_t)(exact + 0.5) : INT64_MAX;
}

/* Rounded down. The layer does not link libm. */
static inline uint64_t square_root(uint64_t value)
{
	uint64_t root = 0;

	for (uint64_t bit = UINT64_C(1) << 31; bit; bit >>= 1)
		if ((root + bit) * (root + bit) <= value)
			root += bit;
	return root;
}

/* Either may be NULL. */
static inline bool same_text(const char *one, const char *other)
{
	return one && other ? strcmp(one, other) == 0 : one == other;
}

/* FNV-1a. Start from HASH_START, or from the hash of what came before. */
static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
	return hash;
}
