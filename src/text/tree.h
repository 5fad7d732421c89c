/* One place's owners at its peak, as a small tree that splits where their stacks part. Any thread.
 */
#pragma once

#include "base/strbuf.h"
#include "profile/profile.h"

/* `device` is an index, or SIZE_MAX for the host. The compiler is left out. Without `is_verbose`,
 * so are owners that are a small part of `peak_bytes`. */
void text_tree(struct strbuf *out, const struct profile *profile, size_t device,
               uint64_t peak_bytes, size_t most_rows, bool is_verbose);
