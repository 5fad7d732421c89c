/* Sorting that does not allocate, where glibc's qsort would. Any thread. */
#pragma once

#include "base/util.h"

/* Puts the items with the largest `rank` first. */
void sort_by_rank(void *items, size_t count, size_t item_bytes, uint64_t (*rank)(const void *));
