/* What `clqmem doctor` has found so far, and has yet to print. Main thread only. */
#pragma once

#include "base/strbuf.h"
#include "cli/launch/plan.h"

struct doctor {
	struct arena arena;
	struct plan plan;
	uint64_t limit_ns; /* for each child that runs a driver's code */
	struct strbuf out; /* what is yet to be shown */
	size_t devices;    /* that were found */
	size_t watched;    /* those on which the layer recorded the probe */
};

/* Adds a labelled line, wrapped beside its label. */
void doctor_row(struct doctor *doctor, const char *label, const char *format, ...)
	PRINTF_LIKE(3, 4);
