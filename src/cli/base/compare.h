/* For qsort and its like. Any thread. */
#pragma once

#include <stdint.h>

/* As strcmp does for text. */
static inline int compare_numbers(uint64_t one, uint64_t other)
{
	return (one > other) - (one < other);
}
