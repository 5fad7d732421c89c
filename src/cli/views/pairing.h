/* Tells which queues, kernels and findings of two runs are the same. Ids are only a hint: they
 * follow the order of creation, which a fix or a race between threads can change. One thread at a
 * time may use an arena. */
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

/* Either is NULL where only the other run has it. */
struct pair {
	const void *before;
	const void *after;
};

/* In the order of the first run, and then what is new in the second. */
struct pairs {
	struct pair *items;
	size_t count;
};

struct pairing {
	struct pairs queues;
	struct pairs kernels;
	struct pairs findings;
};

struct pairing pairing_make(const struct profile *before, const struct profile *after,
                            struct arena *arena);
