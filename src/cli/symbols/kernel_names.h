/* Kernels' names as they were written, for the views that people read. Main thread only. */
#pragma once

#include "cli/record/set.h"

/* Demangles them, as SYCL's and C++ kernels' need, also within findings. */
void kernel_names_demangle(struct record_set *set);
