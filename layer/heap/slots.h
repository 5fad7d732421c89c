/* Points a module's global offset table at the hooks. One thread at a time. */
#pragma once

#include "os/image.h"

/* `handle` keeps the module loaded, and proves that it is fully relocated. `families` has a
 * bit for each family of hooks that it is to get. */
void slots_hook(const struct image *image, void *handle, unsigned families);
