/* The walk of the calling thread's native stack. It loads and allocates nothing. Any thread. */
#pragma once

#include "base/util.h"

/* Return addresses, innermost first, starting within the layer. Gives how many. The walk ends at a
 * frame that it does not understand. The stamps of the modules that it passed are added to `hash`.
 */
size_t unwind_stack(void **addresses, size_t most, uint64_t *hash);
