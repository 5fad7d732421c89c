/* What changed between two records, as text. Main thread only. */
#pragma once

#include "base/strbuf.h"
#include "cli/record/record.h"

/* `all` adds the figures that did not change, and the owners that changed little. */
void diff_view(struct strbuf *out, const struct record *before, const struct record *after,
               bool all);
