/* With CLQMEM_DEVICE_MEMORY, whether a device that is only so large has room for an allocation. The
 * program's threads, holding no lock. */
#pragma once

#include "memory/buffer.h"

/* Always true where no size is pretended. Keeps the room until room_let_go. */
bool room_take(struct buffer_origin *origin);

/* Once the allocation has been counted, or has failed. */
void room_let_go(const struct buffer_origin *origin);
