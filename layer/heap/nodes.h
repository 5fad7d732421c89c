/* Memory that a driver takes from its device node, which no allocator sees. Any thread, from inside
 * the hooks. */
#pragma once

#include "base/util.h"

/* After a shared mapping of `file` has been made. `length` is whole pages. */
void nodes_note_mapping(void *address, size_t length, int file, const void *caller);

/* Before an ioctl, and after one that has succeeded. */
void nodes_note_request(int file, unsigned long request, const void *argument);
void nodes_note_answer(int file, unsigned long request, const void *argument, const void *caller);
