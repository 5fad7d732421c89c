/* The calling thread's Python frames, in a process that turns out to hold CPython. They stand still
 * while the thread is in a native call, so they are read from memory, with the GIL or without.
 * Nothing is allocated and no Python code runs. Any thread. */
#pragma once

#include "base/util.h"

/* Called once, before any hook can run. */
void python_start(void);

/* Whether there is an interpreter, even one whose frames cannot be read. */
bool python_present(void);

/* It is, and is of a version whose frames are not known. */
bool python_is_unreadable(void);

/* Mixes the thread's frames into `hash`. False where it has none, or they fail a check. */
bool python_hash(uint64_t *hash);

struct python_walk {
	const char *frame; /* the next one */
	size_t steps;
	bool probing; /* the layout is not proven yet, so each address is tested first */
	bool failed;
	/* Of the frame that was reached last. */
	const char *code;
	const char *file;
	const char *name;
	const char *lines;
	size_t offset;
};

/* Innermost first. Nothing is reached until the first step. */
void python_walk_start(struct python_walk *walk);
bool python_walk_next(struct python_walk *walk);

/* The first two give the bytes written, with the terminator, or 0 where the name does not fit. */
size_t python_file(const struct python_walk *walk, char *out, size_t room);
size_t python_function(const struct python_walk *walk, char *out, size_t room);
uint64_t python_line(const struct python_walk *walk);
