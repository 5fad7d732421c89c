/* Contexts. The program's threads. */
#pragma once

#include "object/object.h"

struct context {
	struct object object;
	bool has_device_memory;
};

void context_add(cl_context handle, uint64_t bytes);
