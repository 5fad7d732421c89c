/* The largest owners over all the processes of a job, as text. Main thread only. */
#pragma once

#include "base/strbuf.h"
#include "cli/record/set.h"

/* Starts with an empty line, or appends nothing at all. Gives whether it showed an estimate. */
bool job_owners(struct strbuf *out, const struct record_set *set);
