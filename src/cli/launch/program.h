/* The program that a command names, and the libraries that the dynamic linker would give it, found
 * without running it. Main thread only. */
#pragma once

#include "cli/base/paths.h"

enum program_kind {
	PROGRAM_UNKNOWN, /* none was named, or it cannot be read */
	PROGRAM_DYNAMIC,
	PROGRAM_STATIC,
	PROGRAM_FOREIGN, /* for another processor or word size */
};

struct program {
	const char *path;       /* NULL if there is none */
	const char *executable; /* what the kernel would load: a script's interpreter */
	bool script;
	bool privileged; /* would run as another user or group, or with file capabilities */
	enum program_kind kind;
};

/* Searches PATH as the shell does. `name` may be NULL. */
struct program program_find(struct arena *arena, const char *name);

struct libraries {
	struct strings found;   /* paths, in the order of loading */
	struct strings missing; /* names */
};

/* What the program would load at its start, with `wanted` loaded as well unless that is NULL. For
 * a program that is not dynamic, it gives what clqmem itself would load. */
struct libraries program_libraries(struct arena *arena, const struct program *program,
                                   const char *wanted);

/* The file that dlopen(`name`) would get in the program, or NULL. */
const char *program_resolve(struct arena *arena, const struct program *program, const char *name);

/* Whether there is a file for dlopen(`library`), which may be a name or a path. */
bool program_has(struct arena *arena, const struct program *program, const char *library);

/* Every file called `name` that the dynamic linker's cache lists. */
struct strings cached_libraries(struct arena *arena, const char *name);
