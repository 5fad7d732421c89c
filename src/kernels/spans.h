/* When each queue was busy, in a fixed number of spans: neighbours are merged more and more
 * coarsely as a run goes on. A zeroed list is empty. One thread at a time may use it. */
#pragma once

#include "profile/kernels.h"

#define SPANS_MAX 2048

struct spans {
	struct profile_span items[SPANS_MAX];
	size_t count;
	uint64_t grain_ns; /* neighbours merge while the result is no longer than this */
	bool closed;       /* so many queues have spans that merging makes no more room */
};

/* Spans should come in order of their start. Names are compared by address, and must last. */
void spans_add(struct spans *spans, struct profile_span span);
