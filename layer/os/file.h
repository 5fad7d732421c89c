/* Files. Those functions that give an int give 0, or an errno value, unless they say otherwise.
 * Any thread may call them, but opening is for the monitor and for errands: see os/errand.h. */
#pragma once

#include "base/util.h"

/* Gives this thread an empty table of descriptors, unless a sandbox refuses. The files that
 * `opener` then opens stay open, and serve later calls with the same path. Called once, by the
 * monitor. */
void files_leave_program(void (*opener)(void));

/* Gives a descriptor, or -1. It never blocks, and opens nothing once a sandbox has come. */
int file_open(const char *path, int flags);
int file_close(int descriptor);

/* In English: strerror opens files to translate it. */
const char *file_error_text(int error);

/* Both give the bytes read. The second reads what fits, and terminates it. */
size_t file_read_at(int descriptor, uint64_t offset, void *buffer, size_t bytes);
size_t file_read_text(int descriptor, uint64_t offset, char *buffer, size_t capacity);

/* Reads what fits of a small file, and terminates it. Gives its length; 0 on failure. */
size_t file_read(const char *path, char *buffer, size_t capacity);

/* Writes all of it, without the signal that a closed pipe or a size limit would raise. */
int file_write_all(int descriptor, const char *data, size_t length);

/* Opens with O_WRONLY | O_CREAT and `flags`, writes and closes. */
int file_write(const char *path, int flags, const char *data, size_t length);

/* Replaces a regular file in one step, or leaves it as it was. Once a sandbox has come, it can only
 * write over the file that it made last, and fills what is left of that with spaces. */
int file_replace(const char *path, const char *data, size_t length);
