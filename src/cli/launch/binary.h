/* What can be told of a program or a library by reading it. Nothing here runs the file's code.
 * Main thread only. */
#pragma once

#include "cli/base/paths.h"

#include <libelf.h>

/* A file's contents. One that could not be read is empty. */
struct binary {
	Elf *elf;
	const char *bytes;
	size_t size;
};

struct binary binary_open(const char *path);
void binary_close(struct binary *binary);

bool binary_is_elf(const struct binary *binary);

/* Whether it is built for the processor and word size that clqmem is. */
bool binary_is_native(const struct binary *binary);

/* The dynamic linker that it asks for; NULL if it is static. */
const char *binary_interpreter(struct arena *arena, const struct binary *binary);

/* Whether a string in it ends with `text`. */
bool binary_mentions(const struct binary *binary, const char *text);

/* The first of its strings that is an absolute path ending with `suffix`, or NULL. */
const char *binary_find_path(struct arena *arena, const struct binary *binary, const char *suffix);
