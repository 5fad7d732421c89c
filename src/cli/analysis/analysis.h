/* What is worked out from a record once its run is over. Main thread only. */
#pragma once

#include "cli/record/set.h"

/* Fills in each profile's `replays` and `savings`. It comes after lines_add, since advice has
 * lines. */
void analysis_add(struct record_set *set);
