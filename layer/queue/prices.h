/* Prices: what a command of one kernel or type leaves behind in small blocks, by what all its small
 * blocks asked for. That sum is known of every command, at no cost, and so tells whether it is like
 * one that was measured. Any thread. */
#pragma once

#include "os/atomic.h"

#define PRICES 8

struct prices {
	_Atomic uint64_t entries[PRICES]; /* 0, or the sum plus 1 above the price */
	atomic_uint oldest;
};

/* False for a sum that has not been measured. Then `bytes` is a guess: the price of the nearest,
 * and all that this one asked for beyond it. */
bool price_find(const struct prices *prices, uint64_t asked_bytes, uint64_t *bytes);

/* Gives whether the measurement is as expected. */
bool price_learn(struct prices *prices, uint64_t asked_bytes, uint64_t bytes);
