/* C++ and Rust names as they are written. Main thread only. */
#pragma once

#include "base/arena.h"

/* Without parameters or the arguments of templates. NULL where `name` is not a mangled one. */
const char *demangle(const char *name, struct arena *arena);
