/* Memory straight from the kernel. Everything the layer owns comes from here, so it never shows
 * in the heap that it measures. Any thread may call these; they leave errno alone. */
#pragma once

#include "base/util.h"

/* Zeroed memory, or NULL. */
void *pages_map(size_t bytes);
void pages_unmap(void *pages, size_t bytes);

/* What is mapped now. */
uint64_t pages_mapped_bytes(void);
