/* Finds a site's id again by the hash of a raw stack. It is a cache, and may forget. Any thread;
 * finding takes no lock and writes nothing. */
#pragma once

#include "os/atomic.h"

#include <string.h>

#define RECALL_ID_BITS 20

/* Adds a word to such a hash. */
static inline uint64_t recall_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static ALWAYS_INLINE uint64_t recall_mix_two(uint64_t hash, const char *first, const char *second)
{
	uint64_t words[2];

	memcpy(&words[0], first, sizeof *words);
	memcpy(&words[1], second, sizeof *words);

	__extension__ unsigned __int128 product =
		(unsigned __int128)(words[0] ^ hash) * (words[1] ^ UINT64_C(0x9e3779b97f4a7c15));

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Goes inwards from both ends, by `most_bytes` from each at most. Words may overlap where they
 * meet.
 */
static ALWAYS_INLINE uint64_t recall_mix_bytes(uint64_t hash, const char *bytes, size_t count,
                                               size_t most_bytes)
{
	hash = recall_mix(hash, count);
	if (count < sizeof hash)
		return hash_bytes(hash, bytes, count);

	const char *back = bytes + count - sizeof hash;

	for (const char *end = bytes + min_u64((count + 1) / 2, most_bytes); bytes < end;
	     bytes += sizeof hash, back -= sizeof hash)
		hash = recall_mix_two(hash, bytes, back);
	return hash;
}

/* 0 where it is not known. */
uint64_t recall_find(uint64_t hash);
void recall_add(uint64_t hash, uint64_t id);
