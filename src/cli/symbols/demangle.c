#include "cli/symbols/demangle.h"

#include "base/function_name.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

const char *demangle(const char *name, struct arena *arena)
{
	if (!name || *name != '_')
		return NULL;

	bool is_rust = function_name_is_rust(name);
	char *plain = is_rust ? rust_demangle(name, DMGL_NO_OPTS)
	                      : cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);

	if (plain && !is_rust)
		function_name_shorten(plain);

	const char *copy = plain && *plain ? arena_copy(arena, plain) : NULL;

	free(plain);
	return copy;
}
