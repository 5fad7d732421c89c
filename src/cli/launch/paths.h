/* Paths, lists of them, and the small files that a launch leaves for its child. Every string
 * given back lives in the arena. Main thread only. */
#pragma once

#include "base/arena.h"

/* A zeroed list is empty. It stops growing, and its arena says `failed`, if memory runs out. */
struct strings {
	const char **items;
	size_t count;
};

void strings_add(struct arena *arena, struct strings *list, const char *text);
bool strings_contain(const struct strings *list, const char *text);

/* The parts of `text` between any of `separators`, less the empty ones. NULL has none. */
struct strings strings_split(struct arena *arena, const char *text, const char *separators);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* The value of an environment variable; NULL if it is unset or empty. */
const char *variable(const char *name);

const char *path_base(const char *path);
const char *path_parent(struct arena *arena, const char *path);

/* With every link resolved; NULL if there is no such file. */
const char *path_real(struct arena *arena, const char *path);
bool path_same_file(const char *a, const char *b);
bool path_is_directory(const char *path);

/* The paths of a directory's entries that match a shell pattern, in the order it gives them. */
struct strings path_list(struct arena *arena, const char *directory, const char *pattern);

/* The first few kilobytes of a regular file; NULL if it cannot be read. */
const char *path_read(struct arena *arena, const char *path);

/* `mode` is fopen's. */
bool path_write(const char *path, const char *mode, const char *text);

/* A new private directory whose path can stand in any search list; NULL with errno set. */
const char *scratch_create(struct arena *arena);
void scratch_remove(const char *directory);
