/* Tells a module from another that lay at the same addresses before it was unloaded. Whatever is
 * kept by address is kept with a stamp, and so never has to be dropped. Any thread. */
#pragma once

#include "os/image.h"

/* It holds for `bytes` from `start`, for as long as a frame in them is on the caller's stack. */
struct stamp {
	uint64_t value;
	uintptr_t start;
	uintptr_t bytes;
};

/* From a module's place, path and build id. Never 0. */
uint64_t stamp_of(const struct image *image);

/* For any address. From glibc 2.35 on it takes no lock. */
struct stamp stamp_at(const void *address);

/* False where the address is in a module that is known never to be unloaded. */
bool stamp_is_needed(const void *address);
