/* From an address to places in the source. Answers are kept until exit. Main thread only. */
#pragma once

#include "base/util.h"

#include <elfutils/libdw.h>

#define DEBUG_MAX_INLINED 64

struct source_place {
	const char *function;     /* may be NULL */
	const char *linkage_name; /* mangled; may be NULL */
	const char *file;
	uint64_t line;
};

/* Innermost first: the address's own line, then each call that it was inlined at. */
struct source_places {
	const struct source_place *items;
	size_t count; /* 0 where the address has no line */
};

struct source_places debug_lookup(Dwarf *dwarf, uint64_t address);
