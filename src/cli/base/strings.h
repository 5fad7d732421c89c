/* Strings, and lists of them that live in an arena. Main thread only. */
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
