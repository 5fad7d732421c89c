/* Ranges of addresses that stand for a buffer. Any thread, holding no lock. */
#pragma once

#include "store/tree.h"

enum address_space {
	SPACE_SHARED, /* SVM and USM */
	SPACE_DEVICE, /* as cl_ext_buffer_device_address gives them */
	SPACE_LOCKED, /* mappings of buffers that the driver has in page-locked memory */
	ADDRESS_SPACES,
};

struct buffer;
struct pointer;

/* `list` is the buffer's own. A range that it has already is not added again. */
void pointer_add(struct pointer **list, enum address_space space, uint64_t start, uint64_t bytes,
                 struct buffer *buffer);
void pointers_remove(struct pointer **list);

/* `address` may be any value at all. */
struct buffer *pointer_find(enum address_space space, uint64_t address);
