/* With CLQMEM_DEVICE_MEMORY, whether a device that is only so large has room. The program's
 * threads, holding no lock. */
#pragma once

#include "memory/buffer.h"

/* Whether one of `devices`, a bit for each, has room for `bytes`. It is kept until room_let_go,
 * which is for when the storage has been counted, or has failed. */
bool room_take(uint32_t devices, uint64_t bytes);
void room_let_go(uint64_t bytes);

/* The same for a creation. Gives the error that such a device would, and always CL_SUCCESS where no
 * size is pretended. */
cl_int room_take_for(struct buffer_origin *origin);

static inline void room_let_go_for(const struct buffer_origin *origin)
{
	if (origin->has_room)
		room_let_go(origin->bytes);
}
