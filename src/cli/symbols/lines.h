/* Source lines for a record's call sites, from the debug information on this machine. Main thread
 * only. */
#pragma once

#include "cli/record/set.h"

/* Adds file and line to each native frame whose module is still the build that was recorded. A
 * frame in inlined code becomes several, innermost first. It also demangles names, and marks the
 * frames whose source or module is a library's. */
void lines_add(struct record_set *set);
