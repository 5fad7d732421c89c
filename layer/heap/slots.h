/* Points a module's global offset table at the hooks. One thread at a time. */
#pragma once

#include "os/image.h"

/* `handle` keeps the module loaded, and proves that it is fully relocated. */
void slots_hook(const struct image *image, void *handle);
