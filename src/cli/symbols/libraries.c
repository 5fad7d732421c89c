#include "cli/symbols/libraries.h"

#include "base/installed.h"
#include "profile/schema.h"

#include <string.h>

static void find_mark(struct profile_site *site, void *context)
{
	for (size_t i = 0; i < site->frame_count; i++)
		*(bool *)context |= site->frames[i].library;
}

/* The executable is the program's own wherever it lies; a shared object's name says what it is. */
static bool is_library(const char *module)
{
	const char *suffix = strstr(basename(module), ".so");

	return installed_interpreter(module) ||
	       (suffix && (!suffix[3] || suffix[3] == '.') && installed_file(module));
}

static void mark(struct profile_site *site, void *context)
{
	(void)context;
	for (size_t i = 0; i < site->frame_count; i++) {
		struct profile_frame *frame = &site->frames[i];

		if (frame->module)
			frame->library = is_library(frame->module);
		else if (frame->file)
			frame->library = installed_python_code(frame->file, frame->function);
	}
}

void libraries_mark(struct profile *profile)
{
	bool marked = false;

	schema_each_site(&profile_schema, profile, find_mark, &marked);
	if (!marked)
		schema_each_site(&profile_schema, profile, mark, NULL);
}
