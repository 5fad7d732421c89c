/* The walk of the calling thread's native stack. It loads and allocates nothing. Any thread. */
#pragma once

#include "base/util.h"

#define READINGS_PER_FRAME 3
#define READINGS_MODULES 6

struct reading {
	uintptr_t address;
	uintptr_t value;
};

/* What a walk went by. */
struct readings {
	struct reading *words; /* the caller's: NULL, or room for their addresses */
	size_t word_count;
	struct reading modules[READINGS_MODULES]; /* an address in each, and its stamp */
	size_t module_count;
	bool are_whole;
};

/* Return addresses, innermost first, starting within the layer. Gives how many. The walk ends at a
 * frame that it does not understand. The stamps of the modules that it passed are added to `hash`.
 * `from` is 0, or the address of a caller's ordinary frame, where the walk may start to save time.
 */
size_t unwind_stack(uintptr_t from, void **addresses, size_t most, uint64_t *hash,
                    struct readings *readings);
