/* The sections of `clqmem doctor`'s answer that have a file of their own. Main thread only. */
#pragma once

#include "cli/commands/doctor/state.h"

/* The variables that are set and bear on loading, each with what is wrong with it. */
void doctor_variables(struct doctor *doctor);

/* One driver, and a live probe of each of its devices. */
void doctor_driver(struct doctor *doctor, const char *library, const char *source);
