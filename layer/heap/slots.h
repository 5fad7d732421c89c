/* Points a module's global offset table at the hooks. One thread at a time. */
#pragma once

#include "os/image.h"

/* `handle` keeps the module loaded, and proves that it is fully relocated. `families` has a
 * bit for each family of hooks that it is to get. False if some were left out only because the
 * module has yet to show, by a first call, which allocator it binds to. */
bool slots_hook(const struct image *image, void *handle, unsigned families);
