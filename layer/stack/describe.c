/* Turns sites into a profile's frames, naming their functions the first time. */
#include "stack/site.h"
#include "stack/symbols.h"

#include <string.h>

#define MODULES_MAX 64

struct description {
	struct arena *arena;
	struct arena tables;
	struct site_module *opened[MODULES_MAX];
	size_t opened_count;
};

/* Thin wrappers around OpenCL, and the frames that every thread starts in. */
static bool says_nothing(const char *mangled)
{
	static const char *const prefixes[] = {
		"_ZN2cl",
		"_ZNK2cl",
		"_ZN5boost7compute",
		"_ZNK5boost7compute",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (strncmp(mangled, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return strcmp(mangled, "_start") == 0;
}

static void close_tables(struct description *description)
{
	while (description->opened_count)
		description->opened[--description->opened_count]->symbols = NULL;
	description->arena->failed |= description->tables.failed;
	arena_release(&description->tables);
}

static void name_frames(struct description *description, struct site *site)
{
	size_t kept = 0;

	for (size_t i = 0; i < site->frame_count; i++) {
		struct site_frame frame = site->frames[i];

		if (frame.module && !frame.module->symbols) {
			if (description->opened_count == MODULES_MAX)
				close_tables(description);
			description->opened[description->opened_count++] = frame.module;
		}
		if (frame.module) {
			const char *name =
				symbols_name(frame.module, frame.offset, &description->tables);

			if (name && says_nothing(name) && (kept || i + 1 < site->frame_count))
				continue;
			frame.function = name ? symbols_demangle(name) : NULL;
		}
		site->frames[kept++] = frame;
	}
	site->frame_count = kept;
	site->named = true;
}

static void describe(struct profile_site *described, void *context)
{
	struct description *description = context;
	struct site *site = site_with_id(described->id);

	if (described->frames)
		return;

	if (!site->named)
		name_frames(description, site);
	described->frames =
		arena_array(description->arena, site->frame_count, sizeof *described->frames);
	described->frame_count = described->frames ? site->frame_count : 0;
	for (size_t i = 0; i < described->frame_count; i++) {
		const struct site_frame *frame = &site->frames[i];
		struct profile_frame *out = &described->frames[i];

		out->function = frame->function;
		out->file = frame->file;
		if (frame->module) {
			out->module = frame->module->path;
			out->build_id = *frame->module->build_id ? frame->module->build_id : NULL;
			out->offset = frame->offset;
		} else {
			out->line = frame->offset;
		}
	}
}

void sites_describe(const struct schema *schema, void *item, struct arena *arena)
{
	struct description description = { .arena = arena };

	schema_each_site(schema, item, describe, &description);
	close_tables(&description);
}
