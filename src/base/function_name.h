/* Names of C++ and Rust functions. Any thread. */
#pragma once

#include "base/util.h"

bool function_name_is_rust(const char *mangled);

/* Cuts a demangled C++ name down, in place, to its scopes and its own name: the result, the
 * parameters and the arguments of templates would fill the screen. */
void function_name_shorten(char *name);
