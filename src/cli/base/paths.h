/* Paths, and small files. Every string given back lives in the arena. Any thread. */
#pragma once

#include "cli/base/strings.h"

const char *path_base(const char *path);
const char *path_parent(struct arena *arena, const char *path);

/* With every link resolved; NULL if there is no such file. */
const char *path_real(struct arena *arena, const char *path);
bool path_same_file(const char *a, const char *b);
bool path_is_directory(const char *path);

/* Ask before opening a path that a user gave: opening a device or a pipe can block or have effects.
 */
bool path_is_regular(const char *path);

/* The paths of a directory's entries that match a shell pattern, in the order it gives them. */
struct strings path_list(struct arena *arena, const char *directory, const char *pattern);

/* The first few kilobytes of a regular file; NULL if it cannot be read. */
const char *path_read(struct arena *arena, const char *path);

/* `mode` is fopen's. */
bool path_write(const char *path, const char *mode, const char *text);
