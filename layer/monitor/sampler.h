/* Takes samples, and keeps the highest. */
#pragma once

#include "monitor/sample.h"

void sample_take(struct sample *sample, bool is_final);
const struct profile_memory *sample_peak(void);

/* Those that suit the moment at which the host's owners had most. */
struct corrections sample_peak_corrections(void);
uint64_t sample_first_rss_bytes(void);
