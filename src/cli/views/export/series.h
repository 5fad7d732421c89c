/* The metrics of one process. Past each cap, its lightest devices and queues share one set of
 * labels. Main thread only. */
#pragma once

#include "cli/record/set.h"
#include "cli/views/export/metrics.h"

struct metrics series_start(void);

/* A process that is not listed shares its `labels` with others, and gets only what can be combined.
 */
void series_add(struct metrics *metrics, const struct record *record, const char *labels,
                bool is_listed);
