/* Takes samples, and keeps the highest. */
#pragma once

#include "monitor/sample.h"

/* Its census lives in `arena`. */
void sample_take(struct sample *sample, bool is_final, struct arena *arena);
const struct profile_memory *sample_peak(void);
uint64_t sample_first_rss_bytes(void);
