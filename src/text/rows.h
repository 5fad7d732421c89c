/* Which rows of a long table are shown. Any thread. */
#pragma once

#include "base/util.h"

/* Rows past this many are left to the record, so that a usual report fits one screen. */
#define ROWS_SHOWN 6

/* Fills `chosen` with the `most` items of the highest rank, in their own order. */
size_t text_choose(const void **chosen, size_t most, const void *items, size_t count,
                   size_t item_bytes, uint64_t (*rank)(const void *));
