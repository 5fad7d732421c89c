#include "cli/symbols/lines.h"

#include "base/installed.h"
#include "cli/base/message.h"
#include "cli/symbols/debug_file.h"
#include "cli/symbols/debug_lookup.h"
#include "cli/symbols/demangle.h"
#include "cli/symbols/libraries.h"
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

/* Leaves out the innermost bindings, and the libraries' code that they call. */
static void pass_bindings(struct profile_site *site)
{
	size_t passed = 0;

	for (size_t i = 0; i + 1 < site->frame_count && site->frames[i].library; i++)
		if (site->frames[i].file && is_binding(site->frames[i].file))
			passed = i + 1;
	site->frames += passed;
	site->frame_count -= passed;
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

/* The recorded name is that of the outermost function, and has its class or namespace. So has the
 * linker's, which tells whose an inlined function of a library is. */
static const char *choose_name(struct record *record, const struct profile_frame *frame,
                               const struct source_place *place, bool outermost)
{
	if (outermost && frame->function && (!place->function || strstr(frame->function, "::")))
		return frame->function;

	const char *full = frame->library ? demangle(place->linkage_name, &record->arena) : NULL;

	return full ? full : place->function;
}

/* Gives how many frames the recorded one comes to. */
static size_t expand_frame(struct record *record, struct profile_frame frame,
                           struct profile_frame *out)
{
	struct source_places places = find_places(record, &frame);
	const char *plain = frame.module ? demangle(frame.function, &record->arena) : NULL;

	if (plain)
		frame.function = plain;
	out[0] = frame;
	for (size_t i = 0; i < places.count; i++) {
		out[i] = frame;
		out[i].file = places.items[i].file;
		out[i].line = places.items[i].line;
	}

	size_t count = max_u64(places.count, 1);

	for (size_t i = 0; i < count; i++) {
		if (out[i].module && out[i].file && !out[i].library)
			out[i].library = is_binding(out[i].file) || installed_file(out[i].file);
		if (places.count)
			out[i].function =
				choose_name(record, &out[i], &places.items[i], i + 1 == count);
	}
	return count;
}

static void add_to_site(struct profile_site *site, void *context)
{
	struct record *record = context;
	size_t count = 0;

	for (size_t i = 0; i < site->frame_count; i++)
		count += max_u64(find_places(record, &site->frames[i]).count, 1);

	struct profile_frame *frames =
		need_memory(arena_array(&record->arena, count, sizeof *frames));

	for (size_t i = 0, done = 0; i < site->frame_count; i++)
		done += expand_frame(record, site->frames[i], frames + done);
	site->frames = frames;
	site->frame_count = count;
	pass_bindings(site);
}

/* Why the program's own frames lack lines, or NULL. Where one has a line, only a rebuilt file is
 * reported. */
static const char *explain_site(struct record *record, const struct profile_site *site)
{
	bool has_line = false;
	bool has_own = false;

	for (size_t i = 0; i < site->frame_count; i++)
		has_own |= !site->frames[i].library;
	for (size_t i = 0; i < site->frame_count; i++)
		has_line |= site->frames[i].line && !(has_own && site->frames[i].library);
	for (size_t i = site->frame_count; i-- > 0;) {
		if (has_own && site->frames[i].library)
			continue;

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

		libraries_mark(profile);
		schema_each_site(&profile_schema, profile, add_to_site, record);
		for (size_t j = 0; j < profile->finding_count && !record->lines_missing; j++)
			if (profile->findings[j].site_count)
				record->lines_missing =
					explain_site(record, profile->findings[j].sites);
	}
}
