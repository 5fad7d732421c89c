/* With CLQMEM_HEAP: the lines of the program's own allocations. Any thread, from inside the
 * allocator hooks. */
#pragma once

#include "heap/account.h"

/* For a block of `bytes` that is in the sample, and stands for `weight_bytes`. The charge has no
 * account if the block is not to be followed after all. */
struct charge own_charge(uint64_t bytes, uint64_t weight_bytes);
