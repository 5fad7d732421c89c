/* The walk of the calling thread's native stack. It loads and allocates nothing. Any thread. */
#pragma once

#include "base/util.h"

struct trail;

/* Return addresses, innermost first, starting within the layer. Gives how many. The walk ends at a
 * frame that it does not understand. The stamps of the modules that it passed are added to `hash`,
 * and what it went by to `trail`, which may be NULL. */
size_t unwind_stack(void **addresses, size_t most, uint64_t *hash, struct trail *trail);
