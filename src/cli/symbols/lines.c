#include "cli/symbols/lines.h"

#include "cli/base/message.h"
#include "cli/symbols/debug_file.h"
#include "cli/symbols/debug_lookup.h"
#include "profile/schema.h"

#include <string.h>

/* The headers of OpenCL's C++ bindings. The line for the user to change is never in them. */
static bool is_binding(const char *file)
{
	static const char *const headers[] = { "opencl.hpp", "cl2.hpp", "cl.hpp" };

	for (size_t i = 0; i < ARRAY_LENGTH(headers); i++)
		if (strcmp(basename(file), headers[i]) == 0 && strstr(file, "CL/"))
			return true;
	return strstr(file, "/boost/compute/") != NULL;
}

/* Leaves out the bindings, and whatever was inlined into them. */
static struct source_places past_bindings(struct source_places places)
{
	for (size_t i = places.count; i > 0; i--)
		if (is_binding(places.items[i - 1].file))
			return (struct source_places){ places.items + i, places.count - i };
	return places;
}

static struct debug_file find_file(const struct record *record, const struct profile_frame *frame)
{
	if (!frame->module || frame->line)
		return (struct debug_file){ 0 };
	return debug_file_find(frame, &record->profile.process);
}

static struct source_places find_places(const struct record *record,
                                        const struct profile_frame *frame)
{
	Dwarf *dwarf = find_file(record, frame).dwarf;

	return dwarf ? debug_lookup(dwarf, frame->offset) : (struct source_places){ 0 };
}

/* The recorded name is that of the outermost function, and has its class or namespace. */
static const char *choose_name(const char *recorded, const char *described, bool outermost)
{
	if (outermost && recorded && (!described || strstr(recorded, "::")))
		return recorded;
	return described;
}

/* Gives how many frames the site comes to, and fills `frames` with them unless that is NULL. */
static size_t expand_frames(const struct record *record, const struct profile_site *site,
                            struct profile_frame *frames)
{
	size_t count = 0;

	for (size_t i = 0; i < site->frame_count; i++) {
		const struct profile_frame *frame = &site->frames[i];
		struct source_places places = find_places(record, frame);
		struct source_places own = past_bindings(places);

		if (!places.count && frames)
			frames[count] = *frame;
		count += !places.count;
		if (own.count || count || i + 1 < site->frame_count)
			places = own;
		for (size_t j = 0; frames && j < places.count; j++) {
			frames[count + j] = *frame;
			frames[count + j].file = places.items[j].file;
			frames[count + j].line = places.items[j].line;
			frames[count + j].function = choose_name(
				frame->function, places.items[j].function, j + 1 == places.count);
		}
		count += places.count;
	}
	return count;
}

static void add_to_site(struct profile_site *site, void *context)
{
	struct record *record = context;
	size_t count = expand_frames(record, site, NULL);
	struct profile_frame *frames =
		need_memory(arena_array(&record->arena, count, sizeof *frames));

	expand_frames(record, site, frames);
	site->frames = frames;
	site->frame_count = count;
}

/* Why a site lacks lines, or NULL. Where some frame has a line, only a rebuilt file is reported. */
static const char *explain_site(struct record *record, const struct profile_site *site)
{
	bool has_line = false;

	for (size_t i = 0; i < site->frame_count; i++)
		has_line |= site->frames[i].line != 0;
	for (size_t i = site->frame_count; i-- > 0;) {
		struct debug_file file = find_file(record, &site->frames[i]);

		if (file.problem && (!has_line || file.rebuilt))
			return arena_printf(&record->arena, "No source lines for %s: %s.",
			                    site->frames[i].module, file.problem);
	}
	return NULL;
}

void lines_add(struct record_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		struct record *record = &set->records[i];
		struct profile *profile = &record->profile;

		schema_each_site(&profile_schema, profile, add_to_site, record);
		for (size_t j = 0; j < profile->finding_count && !record->lines_missing; j++)
			if (profile->findings[j].site_count)
				record->lines_missing =
					explain_site(record, profile->findings[j].sites);
	}
}
