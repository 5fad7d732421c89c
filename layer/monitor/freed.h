/* How much malloc keeps of what was freed. */
#pragma once

#include "os/process.h"

struct freed {
	uint64_t bytes; /* an upper bound */
	bool unknown;   /* malloc was not asked, and the bound is the size of its heaps */
};

struct freed freed_now(const struct process_usage *usage, bool is_final);

/* For the thread that ends the process, before it asks for the last review. */
void freed_note_exit(void);
