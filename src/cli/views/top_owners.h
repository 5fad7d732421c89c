/* The part of `clqmem top` that lists the largest owners of each place. Main thread only. */
#pragma once

#include "base/strbuf.h"
#include "profile/profile.h"

/* Growth is shown only while the process `is_running`. It is taken from `earlier`, a record of the
 * same process, or from the timeline where that is NULL. Every line starts with a space. */
void top_owners(struct strbuf *out, const struct profile *profile, const struct profile *earlier,
                bool is_running);
