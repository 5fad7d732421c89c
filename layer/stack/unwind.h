/* The walk of the calling thread's native stack. Any thread. */
#pragma once

#include "base/util.h"

/* Called once, so that no later walk has to load or allocate anything. */
void unwind_start(void);

/* Drops the rules that it keeps, once a module has been unloaded. */
void unwind_forget(void);

/* Return addresses, innermost first, starting within the layer. Gives how many. */
size_t unwind_stack(void **addresses, size_t most);

/* The same by rules that it keeps, starting in its caller. Gives 0 if it meets a frame that it does
 * not know, and on other processors than x86-64. */
size_t unwind_quickly(void **addresses, size_t most);
