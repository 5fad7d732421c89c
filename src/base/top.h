/* The heaviest few of any number of items, for a list that has a cap. One thread at a time. */
#pragma once

#include "base/arena.h"

struct top_item {
	uint64_t weight;
	void *item;
};

struct top {
	struct top_item *items;
	size_t count;
	size_t capacity;
};

/* If memory runs out it keeps nothing. */
struct top top_start(struct arena *arena, size_t capacity);

/* Gives the item that no longer fits, which may be this one, or NULL. */
void *top_offer(struct top *top, void *item, uint64_t weight);

/* Puts the heaviest first, by the weights that they now have. Nothing may be offered after that. */
void top_sort(struct top *top);
