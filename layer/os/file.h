/* Files, each opened for the length of one call: the program may close or reuse any descriptor.
 * Those that give an int give 0, or an errno value. Any thread. */
#pragma once

#include "base/util.h"

/* Reads what fits of a small file, and terminates it. Gives its length; 0 on failure. */
size_t file_read(const char *path, char *buffer, size_t capacity);

/* Writes all of it, without the signal that a closed pipe or a size limit would raise. */
int file_write_all(int descriptor, const char *data, size_t length);

/* Opens with O_WRONLY | O_CREAT and `flags`, writes and closes. */
int file_write(const char *path, int flags, const char *data, size_t length);

/* Replaces a regular file in one step, or leaves it as it was. */
int file_replace(const char *path, const char *data, size_t length);
