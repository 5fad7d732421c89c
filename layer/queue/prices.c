#include "queue/prices.h"

#include "heap/scope.h"

static uint64_t asked_of(uint64_t entry)
{
	return (entry >> 32) - 1;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static SELDOM uint64_t guess(const struct prices *prices, uint64_t asked_bytes)
{
	uint64_t least = UINT64_MAX;
	uint64_t bytes = asked_bytes;

	for (size_t i = 0; i < PRICES; i++) {
		uint64_t entry = PEEK(prices->entries[i]);

		if (entry && distance(asked_of(entry), asked_bytes) < least) {
			least = distance(asked_of(entry), asked_bytes);
			bytes = excess((uint32_t)entry + asked_bytes, asked_of(entry));
		}
	}
	return bytes;
}

bool price_find(const struct prices *prices, uint64_t asked_bytes, uint64_t *bytes)
{
	for (size_t i = 0; i < PRICES; i++) {
		uint64_t entry = PEEK(prices->entries[i]);

		if (entry && asked_of(entry) == asked_bytes) {
			*bytes = (uint32_t)entry;
			return true;
		}
	}
	*bytes = guess(prices, asked_bytes);
	return false;
}

bool price_learn(struct prices *prices, uint64_t asked_bytes, uint64_t bytes)
{
	uint64_t learned = (asked_bytes + 1) << 32 | bytes;

	if (asked_bytes >= UINT32_MAX || bytes > UINT32_MAX)
		return false;
	for (size_t i = 0; i < PRICES; i++) {
		uint64_t entry = PEEK(prices->entries[i]);

		if (entry && asked_of(entry) == asked_bytes) {
			counter_set(&prices->entries[i], learned);
			return heap_is_alike((uint32_t)entry, bytes);
		}
	}
	POKE(prices->entries[prices->oldest++ % PRICES], learned);
	return false;
}
