#include "cli/views/naming.h"

#include "text/text.h"

#include <inttypes.h>

const char *naming_queue(struct arena *arena, const struct profile_queue *queue)
{
	if (queue->name)
		return arena_printf(arena, "queue %" PRIu64 " (%s)", queue->id, queue->name);
	if (queue->folded)
		return arena_printf(arena, "queue %" PRIu64 " (%" PRIu64 " folded)", queue->id,
		                    queue->folded);
	return arena_printf(arena, "queue %" PRIu64, queue->id);
}

const struct profile_frame *naming_frame(const struct profile_finding *finding)
{
	return finding->site_count ? text_own_frame(finding->sites) : NULL;
}

const char *naming_line(struct arena *arena, const struct profile_frame *frame)
{
	struct strbuf text = { 0 };

	text_frame(&text, frame);

	const char *name = arena_copy(arena, strbuf_text(&text));

	arena->failed |= text.failed;
	strbuf_release(&text);
	return name;
}

const char *naming_finding(struct arena *arena, const struct profile_finding *finding)
{
	const struct profile_frame *frame = naming_frame(finding);

	if (!frame)
		return finding->kind;
	return arena_printf(arena, "%s at %s", finding->kind, naming_line(arena, frame));
}
