/* Which pages of a range have ever been touched, from the kernel's page map, which touches none. */
#pragma once

#include "base/util.h"

/* How far from its start the range has pages in memory or in swap; 0 where that cannot be told. Any
 * thread: it runs as an errand. */
uint64_t residence_extent(const void *start, uint64_t bytes);

/* Whether its page is in memory or in swap; true where that cannot be told. The monitor. */
bool residence_may_be_touched(uintptr_t address);
