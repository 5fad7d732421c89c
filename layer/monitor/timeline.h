/* The samples of the whole run, in bounded room. When it is full, neighbours are merged, and each
 * figure keeps its peak. */
#pragma once

#include "monitor/sample.h"

void timeline_add(const struct sample *sample);
void timeline_describe(struct profile *profile, struct arena *arena);
