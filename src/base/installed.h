/* Tells a library's code from the program's own, by where its file is installed. Any thread; it
 * does not allocate, and may change errno. */
#pragma once

#include "base/util.h"

/* A binary, a header or a Python file that lies where packages are installed. */
bool installed_file(const char *path);

/* The same for a Python frame, whose code may have been generated and have no file. */
bool installed_python_code(const char *file, const char *function);

/* By its name, a binary is CPython's executable or its shared library. */
bool installed_interpreter(const char *path);
