/* Mappings that the program has opened and not yet closed. The program's threads. */
#pragma once

#include "os/atomic.h"

/* One buffer's. */
struct mappings {
	struct tree_node *root; /* by address */
	uint64_t bytes;
};

struct mapping_counts {
	_Atomic uint64_t open;
	_Atomic uint64_t open_bytes;
	_Atomic uint64_t repeated_bytes;
	_Atomic uint64_t released;
	_Atomic uint64_t released_bytes;
	_Atomic uint64_t latest_queue;
};

extern struct mapping_counts mapping_counts;

void mapping_open(struct mappings *mappings, uint64_t buffer_bytes, const void *address,
                  uint64_t bytes, uint64_t queue);
void mapping_close(struct mappings *mappings, uint64_t buffer_bytes, const void *address);

/* The buffer has had its last release. */
void mappings_abandon(struct mappings *mappings, uint64_t buffer_bytes);
