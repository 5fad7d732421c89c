/* Turns sites into a profile's frames, naming their functions the first time. */
#include "stack/path.h"
#include "stack/site.h"
#include "stack/symbols.h"

#define PROFILE_FRAMES 20000
/* What is set aside for each later site, while earlier ones get all their frames. */
#define FRAMES_ASIDE 4
/* Past this, even frames that may be a header's go: the record has to stay readable. */
#define PROFILE_FRAMES_AT_WORST (3 * PROFILE_FRAMES)

struct description {
	struct arena *arena;
	size_t sites_left;
	size_t frames_given;
};

struct span {
	size_t first;
	size_t end;
};

static const struct path *path_to_describe(const struct profile_site *described)
{
	return described->id && !described->frames ? site_with_id(described->id)->path : NULL;
}

static void survey(struct profile_site *described, void *context)
{
	struct description *description = context;
	const struct path *path = path_to_describe(described);

	description->frames_given += described->frame_count;
	description->sites_left += path != NULL;
	for (; path; path = path->caller)
		symbols_want(path->frame);
}

/* From the program's innermost frame to the first that cannot have come from a library's header.
 * Only the command, which has the lines, can tell which of these is the user's. */
static struct span own_span(const struct site_frame *const *frames, size_t count)
{
	size_t first = 0;

	while (first < count && frames[first]->library)
		first++;
	if (first == count)
		return (struct span){ 0, 1 };

	size_t last = first;

	while (last + 1 < count && (frames[last]->weak || frames[last]->library))
		last++;
	return (struct span){ first, last + 1 };
}

static struct span choose(const struct description *description,
                          const struct site_frame *const *frames, size_t count)
{
	size_t left = excess(PROFILE_FRAMES, description->frames_given);
	size_t allowed = max_u64(excess(left, FRAMES_ASIDE * (description->sites_left - 1)),
	                         left / description->sites_left);
	struct span span = own_span(frames, count);

	if (description->frames_given > PROFILE_FRAMES_AT_WORST)
		span.first = span.end - 1;
	/* One caller says more than the library's insides do. */
	if (span.end < count && span.end - span.first < allowed)
		span.end++;
	span.first = min_u64(span.first, excess(span.end, allowed));
	span.end = max_u64(span.end, min_u64(count, span.first + allowed));
	return span;
}

static struct profile_frame profile_frame_of(const struct site_frame *frame)
{
	const struct site_module *module = frame->module;

	return (struct profile_frame){
		.module = module ? module->path : NULL,
		.build_id = module && *module->build_id ? module->build_id : NULL,
		.offset = module ? frame->offset : 0,
		.function = frame->function,
		.file = frame->file,
		.line = module ? 0 : frame->offset,
		.library = frame->library,
	};
}

static void describe(struct profile_site *described, void *context)
{
	struct description *description = context;
	const struct site_frame *frames[SITE_FRAMES];
	size_t count = 0;

	for (const struct path *path = path_to_describe(described); path; path = path->caller)
		if (count || !path->frame->binding || !path->caller)
			frames[count++] = path->frame;
	if (!count)
		return;

	struct span span = choose(description, frames, count);

	described->frames =
		arena_array(description->arena, span.end - span.first, sizeof *described->frames);
	described->frame_count = described->frames ? span.end - span.first : 0;
	for (size_t i = span.first; described->frames && i < span.end && i < count; i++)
		described->frames[i - span.first] = profile_frame_of(frames[i]);
	description->frames_given += described->frame_count;
	description->sites_left--;
}

void sites_describe(const struct schema *schema, void *item, struct arena *arena)
{
	struct description description = { .arena = arena };

	schema_each_site(schema, item, survey, &description);
	arena->failed |= !symbols_name_wanted();
	schema_each_site(schema, item, describe, &description);
}
