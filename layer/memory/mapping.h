/* Mappings that the program has opened and not yet closed. The program's threads. */
#pragma once

#include "memory/buffer.h"

struct mapping_counts {
	_Atomic uint64_t open;
	_Atomic uint64_t open_bytes;
	_Atomic uint64_t repeated_bytes;
	_Atomic uint64_t released;
	_Atomic uint64_t released_bytes;
	_Atomic uint64_t latest_queue;
};

extern struct mapping_counts mapping_counts;

/* Gives `address`, which is NULL where the map failed. */
void *mapping_open(cl_command_queue queue, cl_mem handle, void *address, uint64_t bytes);
void mapping_close(cl_mem handle, const void *address);

/* The buffer has had its last release. */
void mappings_abandon(struct buffer *buffer);
