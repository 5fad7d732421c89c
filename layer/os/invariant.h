/* Checks of the layer's own logic. They end the program, so only debug and sanitizer builds have
 * them; elsewhere the condition is compiled but never evaluated. Any thread. */
#pragma once

#ifdef CLQMEM_INVARIANTS
#undef NDEBUG
#include <assert.h>
#define INVARIANT(condition) assert(condition)
#else
#define INVARIANT(condition) ((void)sizeof(condition))
#endif
