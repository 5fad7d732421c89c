/* A step of saving in words, with its lines. */
#pragma once

#include "cli/analysis/changes.h"

/* The replay has the stays after the step, and `before` those before it. The result lives in
 * `arena`, and lacks its device and its need. */
struct profile_saving advice_for(const struct study *study, struct change change,
                                 const struct stay *before, struct arena *arena);
