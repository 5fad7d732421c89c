/* Memory for a JSON tree that is read once and dropped. Its many small nodes then cost no call of
 * malloc or free. Any thread, for one tree at a time. */
#pragma once

#include <stddef.h>

/* All that Jansson makes on this thread from here on must be released before scratch_end. */
void scratch_begin(size_t text_bytes);
void scratch_end(void);
