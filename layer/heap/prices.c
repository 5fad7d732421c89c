#include "heap/prices.h"

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* An allocator may give a slightly larger block for the same request. */
bool price_fits(uint64_t price, uint64_t asked_bytes, uint64_t left_bytes)
{
	return asked_bytes == price_asked_bytes(price) &&
	       distance(price_left_bytes(price), left_bytes) <= 48 + left_bytes / 32;
}

static SELDOM uint64_t guess(const struct prices *prices, uint64_t asked_bytes)
{
	uint64_t least = UINT64_MAX;
	uint64_t bytes = asked_bytes;

	for (size_t i = 0; i < PRICES; i++) {
		uint64_t entry = PEEK(prices->entries[i]);

		if (entry && distance(price_asked_bytes(entry), asked_bytes) < least) {
			least = distance(price_asked_bytes(entry), asked_bytes);
			bytes = price_adjusted_bytes(entry, asked_bytes);
		}
	}
	return bytes;
}

bool price_find(const struct prices *prices, uint64_t asked_bytes, uint64_t *bytes)
{
	for (size_t i = 0; i < PRICES; i++) {
		uint64_t entry = PEEK(prices->entries[i]);

		if (entry && price_asked_bytes(entry) == asked_bytes) {
			*bytes = price_left_bytes(entry);
			return true;
		}
	}
	*bytes = guess(prices, asked_bytes);
	return false;
}

bool price_learn(struct prices *prices, uint64_t asked_bytes, uint64_t bytes)
{
	uint64_t learned = price_make(asked_bytes, bytes);

	if (asked_bytes >= PRICE_KNOWN || bytes >= PRICE_KNOWN)
		return false;
	for (size_t i = 0; i < PRICES; i++) {
		uint64_t entry = PEEK(prices->entries[i]);

		if (entry && price_asked_bytes(entry) == asked_bytes) {
			counter_set(&prices->entries[i], learned);
			return price_fits(entry, asked_bytes, bytes);
		}
	}
	POKE(prices->entries[prices->oldest++ % PRICES], learned);
	return false;
}
