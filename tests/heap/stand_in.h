/* A library that stands in for a driver: it allocates in each way that a driver might. Any thread.
 */
#pragma once

#include <stddef.h>

struct way {
	const char *name; /* NULL ends the list */
	void *(*take)(size_t bytes);
	void (*give_back)(void *block, size_t bytes);
};

struct stand_in {
	const struct way *ways; /* malloc first */
	const struct way *mapping_ways;
	void (*map_again)(void *address, size_t bytes);
	void *(*remap)(void *address, size_t bytes, size_t new_bytes, int flags, void *wanted);
	int (*protect)(void *address, size_t bytes, int protection);
	void *(*load)(const char *path);
};
