/* Points a module's global offset table at the hooks. One thread at a time. */
#pragma once

#include "os/image.h"

enum hooking {
	HOOKING_DONE,
	HOOKING_TOO_EARLY, /* a dlopen is still relocating the module, so nothing was done */
	/* Some hooks were left out, since the module has yet to show by a first call which
	 * allocator it binds to. */
	HOOKING_UNSURE,
};

/* Asks the dynamic linker what only it knows, and so waits for its lock. Call it once, first. */
void slots_start(void);

/* `scope` is the module and then what it needs, nearest first, and ends with NULL. They must stay
 * loaded meanwhile. `families` has a bit for each family of hooks that the module is to get. */
enum hooking slots_hook(const struct image *const *scope, unsigned families);
