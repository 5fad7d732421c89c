/* What a call of mmap, mremap or mprotect means for the figures. Any thread, from inside the
 * allocator hooks. `caller` is the hook's return address. */
#pragma once

#include "heap/extents.h"

/* Each is told of a call that succeeded. */
void mappings_note_new(void *address, size_t length, int protection, int flags, int file,
                       const void *caller);
void mappings_note_protection(void *address, size_t length, int protection, const void *caller);

/* Before the call, since the addresses may be another thread's once it returns. */
void mappings_note_end(void *address, size_t length);

/* This one makes the call, through `real`. */
void *mappings_remap(void *(*real)(void *, size_t, size_t, int, ...), void *address, size_t length,
                     size_t new_length, int flags, void *wanted, const void *caller);
