/* The picture that `clqmem top` shows, as lines of text. Main thread only. */
#pragma once

#include "base/strbuf.h"
#include "cli/views/watch.h"

/* `blocks` draws history with Unicode's block characters. A warning's line starts "  warning", and
 * a process's line is the only kind that starts without a space. */
void top_view(struct strbuf *out, const struct watch *watches, size_t count, bool blocks);
