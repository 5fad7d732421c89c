/* Prices: what a call of one kind leaves behind in small blocks, by what all its small blocks asked
 * for. That sum is known of every call, at no cost, and so tells whether it is like one that was
 * measured. Any thread. */
#pragma once

#include "os/atomic.h"

#define PRICES 8
/* A price has both figures in one word, which this bit keeps from being 0. Both are below it. */
#define PRICE_KNOWN (UINT64_C(1) << 31)

static inline uint64_t price_make(uint64_t asked_bytes, uint64_t left_bytes)
{
	return asked_bytes << 32 | PRICE_KNOWN | left_bytes;
}

static inline uint64_t price_asked_bytes(uint64_t price)
{
	return price >> 32;
}

static inline uint64_t price_left_bytes(uint64_t price)
{
	return price % PRICE_KNOWN;
}

/* For a call that asked for another sum than the price's. All of the difference is taken to last.
 */
static inline uint64_t price_adjusted_bytes(uint64_t price, uint64_t asked_bytes)
{
	return excess(price_left_bytes(price) + asked_bytes, price_asked_bytes(price));
}

/* Whether a call that was measured is as the price says. */
bool price_fits(uint64_t price, uint64_t asked_bytes, uint64_t left_bytes);

/* Those of the commands of one kernel or type. */
struct prices {
	_Atomic uint64_t entries[PRICES]; /* 0 while unused */
	atomic_uint oldest;
};

/* False for a sum that has not been measured. Then `bytes` is a guess from the nearest. */
bool price_find(const struct prices *prices, uint64_t asked_bytes, uint64_t *bytes);

/* Gives whether the measurement is as expected. */
bool price_learn(struct prices *prices, uint64_t asked_bytes, uint64_t bytes);
