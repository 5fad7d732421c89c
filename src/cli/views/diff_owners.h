/* The part of a diff that goes by owner. Both records must have owners. Main thread only. */
#pragma once

#include "base/strbuf.h"
#include "profile/profile.h"

/* Whether the two are of one process, at different times. */
bool diff_is_two_moments(const struct profile *before, const struct profile *after);

/* For two moments, what grew between them; for two runs, what changed at the peak. `all` adds the
 * owners that changed little or not at all. Gives whether it showed an estimate. */
bool diff_owners(struct strbuf *out, const struct profile *before, const struct profile *after,
                 bool all);
