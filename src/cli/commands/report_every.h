/* clqmem report --every. Main thread only. */
#pragma once

#include "base/util.h"

/* Keeps the metrics of the records in `path` until SIGINT or SIGTERM, and gives an exit code. An
 * operand may be a shell pattern, which is matched anew each time. */
int report_every(uint64_t period_ns, const char *path, char *const *operands, size_t count);
