/* Finds a site's id again by the hash of a raw stack. It is a cache, and may forget. Any thread;
 * finding takes no lock and writes nothing. */
#pragma once

#include "base/util.h"

#define RECALL_ID_BITS 20

/* Adds a word to such a hash. */
static inline uint64_t recall_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* 0 where it is not known. */
uint64_t recall_find(uint64_t hash);
void recall_add(uint64_t hash, uint64_t id);
