/* Memory that a driver takes from its device node, which no allocator sees. Any thread, from inside
 * the hooks. */
#pragma once

#include "os/atomic.h"

/* Whether what drivers map from their device nodes is known to be host memory, in any call that
 * has no `node_account`. Otherwise it is passed over there. */
extern atomic_bool heap_nodes_are_host;

/* Whether a driver has been seen to make a GEM object. */
extern atomic_bool heap_sees_gem;

/* After a shared mapping of `file` has been made. `length` is whole pages. */
void nodes_note_mapping(void *address, size_t length, int file, const void *caller);

/* Before an ioctl, and after one that has succeeded. */
void nodes_note_request(int file, unsigned long request, const void *argument);
void nodes_note_answer(int file, unsigned long request, const void *argument, const void *caller);
